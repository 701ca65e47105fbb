//! Reads the types and names in a declaration, and writes the GLSL that sets such a variable to zero.

use rustc_hash::FxHashMap;

use crate::glsl::edits::Edits;
use crate::glsl::source::Source;
use crate::glsl::symbols::DeclarationKind;
use crate::glsl::tokens::{Token, Tokens};

/// The qualifiers that say nothing about where a variable's value comes from.
pub(super) const PRECISIONS: [&str; 4] = ["highp", "mediump", "lowp", "precise"];

/// An array with more elements than this is cleared by a loop, not by a constructor.
const MOST_LISTED_ELEMENTS: usize = 128;

/// The most text that is written for all of a stage's arrays and structs, which a hostile file can nest to any size.
const MOST_BYTES: usize = 1 << 20;

/// Members of members are followed to this depth, and arrays may have this many dimensions.
const MOST_DEPTH: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Element<'a> {
    /// A scalar, vector or matrix, with the name of its type.
    Numeric(&'a str),
    /// A struct, with its index in [`Types::structs`].
    Struct(usize),
}

#[derive(Clone)]
pub(super) struct Type<'a> {
    pub element: Element<'a>,
    /// The length of each dimension of an array, where that is known.
    pub lengths: Vec<Option<usize>>,
}

/// One name in a declaration such as `float a, b[2], c = 1.0;`.
#[derive(Clone)]
pub(super) struct Variable<'a> {
    pub name: Token<'a>,
    /// The name as it is compiled, which the dialect may have changed.
    pub spelling: String,
    pub value_type: Type<'a>,
    /// The token after which an initialiser belongs.
    pub last_token: Token<'a>,
}

/// The variables of one declaration that have no initialiser.
pub(super) struct Variables<'a> {
    pub uninitialised: Vec<Variable<'a>>,
    /// The index of the token at which reading stopped. That is the `;` if the declaration was understood.
    pub end: usize,
}

struct Struct<'a> {
    /// The name of its constructor, if it has one that we know all the arguments of.
    constructor: Option<&'a str>,
    members: Vec<Variable<'a>>,
}

/// The types that have been declared so far.
pub(super) struct Types<'a> {
    source: &'a Source<'a>,
    structs: Vec<Struct<'a>>,
    /// The index of the struct with each name. A name that two structs have is mapped to `None`.
    struct_indices: FxHashMap<&'a str, Option<usize>>,
    remaining_bytes: usize,
}

impl<'a> Types<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        Self { source, structs: Vec::new(), struct_indices: FxHashMap::default(), remaining_bytes: MOST_BYTES }
    }

    /// Returns the index of the first token from `index` on that is not one of some qualifiers.
    pub fn skip_qualifiers(&self, tokens: &Tokens<'a>, mut index: usize, qualifiers: &[&str]) -> usize {
        while self.source.unaliased(tokens.text(index)).is_some_and(|word| qualifiers.contains(&word)) {
            index += 1;
        }
        index
    }

    /// Reads a type such as `vec3` or `float[2]`, and returns it with the index of the token after it.
    pub fn read_type(&self, tokens: &Tokens<'a>, index: usize) -> Option<(Type<'a>, usize)> {
        let word = tokens.text(index);
        let element = match self.source.unaliased(word) {
            Some(name) if is_numeric(name) => Element::Numeric(name),
            Some(name) => Element::Struct((*self.struct_indices.get(name)?)?),
            // Whichever type the driver's preprocessor picks, the macro names its constructor too.
            None if self.source.one_word_meanings(word)?.into_iter().all(is_numeric) => Element::Numeric(word),
            None => return None,
        };
        let (lengths, end) = self.read_lengths(tokens, index + 1)?;
        Some((Type { element, lengths }, end))
    }

    /// Reads any array sizes, and returns them with the index of the token after them. An empty `[]` gives `None`.
    fn read_lengths(&self, tokens: &Tokens<'a>, mut index: usize) -> Option<(Vec<Option<usize>>, usize)> {
        let mut lengths = Vec::new();
        while tokens.text(index) == "[" {
            let closing = tokens.closing_bracket(index)?;
            if closing == index + 1 || lengths.len() == MOST_DEPTH {
                return None;
            }
            let length = self.source.value(tokens.texts(index + 1..closing));
            let is_plain = !self.source.has_directive_between(&tokens.all[index], &tokens.all[closing]);
            lengths.push(length.filter(|&length| is_plain && length >= 1.0).map(|length| length as usize));
            index = closing + 1;
        }
        Some((lengths, index))
    }

    /// Reads a name with its array sizes, and returns it with the index of the token after it.
    pub fn read_variable(
        &self,
        tokens: &Tokens<'a>,
        index: usize,
        base: &Type<'a>,
        edits: &Edits,
    ) -> Option<(Variable<'a>, usize)> {
        let name = *tokens.all.get(index).filter(|token| token.is_identifier())?;
        // A macro in place of the name may hold an initialiser, a size or further names.
        if !crate::glsl::is_identifier(self.source.unaliased(name.text)?) || name.text.starts_with("gl_") {
            return None;
        }
        let (mut lengths, end) = self.read_lengths(tokens, index + 1)?;
        lengths.extend(&base.lengths);
        let variable = Variable {
            name,
            spelling: edits.spelling(&name).to_owned(),
            value_type: Type { element: base.element, lengths },
            last_token: tokens.all[end - 1],
        };
        Some((variable, end))
    }

    /// Reads the list of names that follows a type.
    pub fn read_variables(&self, tokens: &Tokens<'a>, start: usize, base: &Type<'a>, edits: &Edits) -> Variables<'a> {
        let mut uninitialised = Vec::new();
        let mut index = start;
        while let Some((variable, end)) = self.read_variable(tokens, index, base, edits) {
            index = end;
            if tokens.text(index) == "=" {
                while !matches!(tokens.text(index), "," | ";" | ")" | "}" | "") {
                    index = tokens.skip(index);
                }
            } else if matches!(tokens.text(index), "," | ";")
                && !self.source.has_directive_between(&tokens.all[start - 1], &tokens.all[index])
            {
                uninitialised.push(variable);
            }
            if tokens.text(index) != "," {
                break;
            }
            index += 1;
        }
        Variables { uninitialised, end: index }
    }

    /// Reads the struct whose keyword is at `keyword`, and returns its type with the index of the token after its `}`.
    pub fn declare_struct(&mut self, tokens: &Tokens<'a>, keyword: usize, edits: &Edits) -> Option<(Type<'a>, usize)> {
        let name = tokens.is_identifier(keyword + 1).then(|| tokens.text(keyword + 1));
        let opening = keyword + 1 + usize::from(name.is_some());
        let closing = tokens.closing_bracket(opening).filter(|_| tokens.text(opening) == "{")?;
        let has_directives = self.source.has_directive_between(&tokens.all[keyword], &tokens.all[closing]);

        let mut members = Vec::new();
        let mut is_understood = !has_directives;
        let mut index = opening + 1;
        while index < closing {
            index = self.skip_qualifiers(tokens, index, &PRECISIONS);
            let mut has_names = false;
            if let Some((base, first_name)) = self.read_type(tokens, index) {
                let variables = self.read_variables(tokens, first_name, &base, edits);
                has_names = !variables.uninitialised.is_empty();
                members.extend(variables.uninitialised);
                index = variables.end;
            }
            is_understood &= has_names && tokens.text(index) == ";";
            while index < closing && tokens.text(index) != ";" {
                index = tokens.skip(index);
            }
            index += 1;
        }
        members.retain(|member| !has_directives || self.source.is_certain(&member.name));

        let struct_index = self.structs.len();
        let constructor = name.filter(|name| is_understood && !self.may_be_hidden(name));
        self.structs.push(Struct { constructor, members });
        if let Some(name) = name {
            self.struct_indices.entry(name).and_modify(|index| *index = None).or_insert(Some(struct_index));
        }
        Some((Type { element: Element::Struct(struct_index), lengths: Vec::new() }, closing + 1))
    }

    /// Returns whether something else has the name of a struct, and so may hide its constructor.
    fn may_be_hidden(&self, name: &str) -> bool {
        let mut declarations = self.source.stage.symbols.named(name);
        declarations.next().is_some_and(|first| first.kind != DeclarationKind::Type) || declarations.next().is_some()
    }

    /// Returns a constant expression for the zero of a type, if one can be written.
    pub fn zero(&mut self, value_type: &Type) -> Option<String> {
        self.nested_zero(value_type.element, &value_type.lengths, 0)
    }

    fn nested_zero(&mut self, element: Element, lengths: &[Option<usize>], depth: usize) -> Option<String> {
        if let (Element::Numeric(name), [], 0) = (element, lengths, depth) {
            return Some(format!("{name}(0)"));
        }
        let constructor = match element {
            Element::Numeric(name) => name,
            Element::Struct(index) => self.structs[index].constructor?,
        };
        self.spend(constructor.len(), depth)?;
        match (element, lengths) {
            (Element::Numeric(_), []) => Some(format!("{constructor}(0)")),
            (Element::Struct(index), []) => {
                let mut arguments = Vec::new();
                for member in 0..self.structs[index].members.len() {
                    let Type { element, lengths } = self.structs[index].members[member].value_type.clone();
                    arguments.push(self.nested_zero(element, &lengths, depth + 1)?);
                }
                Some(format!("{constructor}({})", arguments.join(", ")))
            }
            (_, &[Some(length)]) if length <= MOST_LISTED_ELEMENTS => {
                let zero = self.nested_zero(element, &[], depth + 1)?;
                self.spend(zero.len() * length, depth)?;
                Some(format!("{constructor}[{length}]({})", vec![zero; length].join(", ")))
            }
            _ => None,
        }
    }

    /// Returns statements that set a variable to zero, or as many of its members as are understood.
    pub fn zeroing_statements(&mut self, variable: &Variable) -> String {
        let Type { element, lengths } = &variable.value_type;
        self.nested_statements(&variable.spelling, *element, lengths, 0).unwrap_or_default()
    }

    fn nested_statements(
        &mut self,
        target: &str,
        element: Element,
        lengths: &[Option<usize>],
        depth: usize,
    ) -> Option<String> {
        if let Some(zero) = self.nested_zero(element, lengths, depth) {
            self.spend(target.len(), depth)?;
            return Some(format!(" {target} = {zero};"));
        }
        self.spend(target.len(), depth)?;
        if let [_, inner_lengths @ ..] = lengths {
            let index = format!("hotset_index{depth}");
            let body = self.nested_statements(&format!("{target}[{index}]"), element, inner_lengths, depth + 1)?;
            return Some(format!(" for (int {index} = 0; {index} < {target}.length(); {index}++) {{{body} }}"));
        }
        let Element::Struct(index) = element else { return None };
        let mut statements = String::new();
        for member in 0..self.structs[index].members.len() {
            let Variable { spelling, value_type, .. } = self.structs[index].members[member].clone();
            let target = format!("{target}.{spelling}");
            statements += &self.nested_statements(&target, value_type.element, &value_type.lengths, depth + 1)?;
        }
        Some(statements)
    }

    /// Counts text against [`MOST_BYTES`], and returns `None` if that or [`MOST_DEPTH`] is passed.
    fn spend(&mut self, bytes: usize, depth: usize) -> Option<()> {
        self.remaining_bytes = self.remaining_bytes.saturating_sub(bytes);
        (self.remaining_bytes > 0 && depth <= MOST_DEPTH).then_some(())
    }
}

fn is_numeric(name: &str) -> bool {
    let is_size = |size: &str| matches!(size, "2" | "3" | "4");
    let vector_size = ["vec", "ivec", "uvec", "bvec", "dvec"].iter().find_map(|prefix| name.strip_prefix(prefix));
    let matrix_size = name.strip_prefix("mat").or_else(|| name.strip_prefix("dmat"));
    matches!(name, "float" | "int" | "uint" | "bool" | "double")
        || vector_size.is_some_and(is_size)
        || matrix_size.is_some_and(|size| size.splitn(2, 'x').all(is_size))
}
