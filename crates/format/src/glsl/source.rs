//! A stage's code apart from its macros, and the values of its simple constant expressions.
//!
//! A value is given only if it is the same however the driver decides the `#if`s, and in whichever scope it is read.

use rustc_hash::FxHashMap;

use super::symbols::DeclarationKind;
use super::tokens::{self, Token, Tokens};
use super::{Expanded, is_identifier};

/// An expression counts as unknown if it takes more tokens than this, with its macros and constants filled in.
const MOST_EXPRESSION_TOKENS: usize = 64;

/// A constant's value is not read from a longer line than this, and a macro with a longer word is not followed. Each is
/// read again at every use, which would otherwise take quadratic time in a hostile file.
const MOST_REREAD_BYTES: usize = 1024;

/// No more definitions of one macro are compared than this, and no longer chain of macros is followed.
const MOST_ALIASES: usize = 8;

/// One `#define`, or one macro from outside the shader.
pub(super) struct Macro<'a> {
    /// The names in the parentheses, if the macro is used like a function.
    pub parameters: Option<Vec<&'a str>>,
    pub words: Vec<&'a str>,
    /// Whether the definition is compiled, however the driver decides the `#if`s.
    is_certain: bool,
}

/// A stage's tokens, sorted into the code and the macros.
pub(super) struct Source<'a> {
    pub stage: &'a Expanded,
    /// The tokens outside directives.
    pub code: Tokens<'a>,
    /// The replacement text of each `#define`, in the order of the text.
    pub macro_bodies: Vec<MacroBody<'a>>,
    macros: FxHashMap<&'a str, Vec<Macro<'a>>>,
    /// The number of directives before each line.
    directives_before: Vec<usize>,
}

pub(super) struct MacroBody<'a> {
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    pub tokens: Tokens<'a>,
}

#[derive(Clone, Copy)]
struct Number {
    value: f64,
    is_integer: bool,
}

impl<'a> Source<'a> {
    pub fn new(stage: &'a Expanded) -> Self {
        let (directives, code): (Vec<Token>, Vec<Token>) = stage.tokens().partition(|token| token.is_in_directive);
        let mut source = Self {
            stage,
            code: Tokens::new(code),
            macro_bodies: Vec::new(),
            macros: FxHashMap::default(),
            directives_before: Vec::new(),
        };
        for (name, value) in &stage.defines {
            let words = tokens::split(value).map(|(_, word)| word).collect();
            source.macros.entry(name).or_default().push(Macro { parameters: None, words, is_certain: true });
        }
        for directive in directives.chunk_by(|first, second| first.line == second.line) {
            source.add_definition(directive);
        }
        let mut count = 0;
        for line in 0..stage.lines.len() {
            source.directives_before.push(count);
            count += usize::from(stage.line(line).directive().is_some());
        }
        source
    }

    fn add_definition(&mut self, directive: &[Token<'a>]) {
        let [_hash, keyword, name, rest @ ..] = directive else { return };
        if keyword.text != "define" {
            return;
        }
        let mut body = rest;
        let mut parameters = None;
        if rest.first().is_some_and(|next| next.text == "(" && next.offset == name.offset + name.text.len()) {
            let Some(closing) = rest.iter().position(|token| token.text == ")") else { return };
            let names = rest[..closing].iter().filter(|token| token.is_identifier());
            parameters = Some(names.map(|token| token.text).collect::<Vec<_>>());
            body = &rest[closing + 1..];
        }
        self.macro_bodies.push(MacroBody {
            name: name.text,
            parameters: parameters.clone().unwrap_or_default(),
            tokens: Tokens::new(body.to_vec()),
        });
        let words =
            body.iter().map(|token| if token.text.len() > MOST_REREAD_BYTES { "?" } else { token.text }).collect();
        let is_certain = self.stage.lines[name.line].is_certain;
        self.macros.entry(name.text).or_default().push(Macro { parameters, words, is_certain });
    }

    /// Returns every definition of a macro. There are none if the name is not a macro's.
    pub fn definitions(&self, name: &str) -> &[Macro<'a>] {
        self.macros.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn is_macro(&self, name: &str) -> bool {
        self.macros.contains_key(name)
    }

    /// Follows macros of one word, as in `#define V vec3`. Returns `None` for any other macro, and for one whose
    /// definitions differ.
    pub fn unaliased(&self, mut word: &'a str) -> Option<&'a str> {
        for _ in 0..MOST_ALIASES {
            let meanings = self.one_word_meanings(word)?;
            let Some(&first) = meanings.first() else { return Some(word) };
            if meanings.iter().any(|&meaning| meaning != first) {
                return None;
            }
            word = first;
        }
        None
    }

    /// Returns the word that each definition of a macro stands for, or `None` if one of them is anything else.
    pub fn one_word_meanings(&self, name: &str) -> Option<Vec<&'a str>> {
        let definitions = self.definitions(name);
        if definitions.len() > MOST_ALIASES {
            return None;
        }
        let meaning = |definition: &Macro<'a>| match definition.words[..] {
            [word] if definition.parameters.is_none() => Some(word),
            _ => None,
        };
        definitions.iter().map(meaning).collect()
    }

    pub fn has_directive_between(&self, first: &Token, last: &Token) -> bool {
        self.directives_before[first.line] != self.directives_before[last.line]
    }

    pub fn is_users(&self, token: &Token) -> bool {
        !self.stage.files[self.stage.lines[token.line].file].is_built_in()
    }

    pub fn is_certain(&self, token: &Token) -> bool {
        self.stage.lines[token.line].is_certain
    }

    /// Returns the value of an expression made of numbers, macros, constants, casts and the four basic operators.
    pub fn value(&self, expression: impl IntoIterator<Item = &'a str>) -> Option<f64> {
        let mut words = Vec::new();
        let mut remaining_tokens = MOST_EXPRESSION_TOKENS;
        for word in expression {
            self.fill_in(word, &mut words, &mut remaining_tokens)?;
        }
        let mut parser = Parser { rest: &words };
        let number = parser.sum()?;
        (parser.rest.is_empty() && number.value.is_finite()).then_some(number.value)
    }

    /// Adds a word to `words`, or what it stands for if it names a macro or a constant.
    fn fill_in(&self, word: &'a str, words: &mut Vec<&'a str>, remaining_tokens: &mut usize) -> Option<()> {
        *remaining_tokens = remaining_tokens.checked_sub(1)?;
        let mut declarations = self.stage.symbols.named(word);
        let declaration = declarations.next();
        if declarations.next().is_some() {
            return None;
        }
        match (self.definitions(word), declaration) {
            ([], None) => words.push(word),
            ([Macro { parameters: None, words: body, is_certain: true }], _) => {
                for word in body {
                    self.fill_in(word, words, remaining_tokens)?;
                }
            }
            ([], Some(constant)) if constant.kind == DeclarationKind::Variable && constant.has("const") => {
                let initialiser = constant.initialiser.as_ref()?;
                let code = &self.stage.line(initialiser.line).code;
                // An initialiser that goes on in the next line is known only in part.
                if code.len() > MOST_REREAD_BYTES || !code[initialiser.bytes.end..].trim_start().starts_with([';', ','])
                {
                    return None;
                }
                words.extend([constant.type_name.as_str(), "("]);
                for (_, word) in tokens::split(&code[initialiser.bytes.clone()]) {
                    self.fill_in(word, words, remaining_tokens)?;
                }
                words.push(")");
            }
            _ => return None,
        }
        Some(())
    }
}

/// Evaluates an expression whose names have been filled in.
struct Parser<'a> {
    rest: &'a [&'a str],
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().copied()
    }

    fn take_one_of(&mut self, wanted: &[&str]) -> Option<&'a str> {
        if wanted.contains(self.rest.first()?) { self.take() } else { None }
    }

    fn sum(&mut self) -> Option<Number> {
        let mut sum = self.product()?;
        while let Some(operator) = self.take_one_of(&["+", "-"]) {
            let term = self.product()?;
            sum.value += if operator == "+" { term.value } else { -term.value };
            sum.is_integer &= term.is_integer;
        }
        Some(sum)
    }

    fn product(&mut self) -> Option<Number> {
        let mut product = self.operand()?;
        while let Some(operator) = self.take_one_of(&["*", "/"]) {
            let factor = self.operand()?;
            product.value = if operator == "*" { product.value * factor.value } else { product.value / factor.value };
            product.is_integer &= factor.is_integer;
            if product.is_integer {
                product.value = product.value.trunc();
            }
        }
        Some(product)
    }

    fn operand(&mut self) -> Option<Number> {
        match self.take()? {
            "+" => self.operand(),
            "-" => self.operand().map(|number| Number { value: -number.value, ..number }),
            "(" => {
                let number = self.sum()?;
                self.take_one_of(&[")"])?;
                Some(number)
            }
            "float" => Some(Number { value: self.operand()?.value, is_integer: false }),
            "int" | "uint" => Some(Number { value: self.operand()?.value.trunc(), is_integer: true }),
            word if is_identifier(word) => None,
            word => self.literal(word),
        }
    }

    fn literal(&mut self, word: &str) -> Option<Number> {
        let mut text = word.to_ascii_lowercase();
        let digits = text.trim_end_matches('u');
        let integer = match digits.strip_prefix("0x") {
            Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
            None if digits.starts_with('0') => u32::from_str_radix(digits, 8),
            None => digits.parse(),
        };
        if let Ok(integer) = integer {
            return Some(Number { value: f64::from(integer), is_integer: true });
        }
        // The sign of an exponent is a token of its own.
        if text.ends_with('e') {
            text += self.take_one_of(&["+", "-"])?;
            text += self.take()?;
        }
        Some(Number { value: text.trim_end_matches(['l', 'f']).parse().ok()?, is_integer: false })
    }
}
