//! What a stage declares, and which names it uses and writes. The `scanner` module finds these.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Hint;
use super::tokens::{Token, TokenRange};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Input,
    Output,
    Uniform,
    /// A global or local variable, or a parameter.
    Variable,
    /// A member of a struct.
    Field,
    Function,
    Macro,
    /// A struct or an interface block.
    Type,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// The type, without any array size. A function has its return type, and a macro or type has an empty string.
    pub type_name: String,
    pub name: String,
    /// Where the name is written.
    pub token_range: TokenRange,
    /// Where the expression after `=` is written.
    pub initialiser: Option<TokenRange>,
    /// The number in `layout(location = ..)`.
    pub location: Option<u32>,
    pub is_array: bool,
    /// Whether this is a member or the instance of an interface block.
    pub is_in_block: bool,
    /// The words before the type, and the words in its `layout(..)`.
    pub qualifiers: Vec<String>,
    pub hint: Option<Hint>,
}

impl Declaration {
    pub(super) fn new(kind: DeclarationKind, name: &Token) -> Self {
        Self {
            kind,
            type_name: String::new(),
            name: name.text.to_owned(),
            token_range: name.token_range(),
            initialiser: None,
            location: None,
            is_array: false,
            is_in_block: false,
            qualifiers: Vec::new(),
            hint: None,
        }
    }

    pub fn has(&self, qualifier: &str) -> bool {
        self.qualifiers.iter().any(|word| word == qualifier)
    }

    /// Returns whether the type is one such as `image2D`, `iimage2D` or `uimage2D`.
    pub fn is_image(&self) -> bool {
        ["image", "iimage", "uimage"].iter().any(|prefix| self.type_name.starts_with(prefix))
    }
}

/// What one use of a name does to the variable.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    MayWrite,
}

/// The names of one stage. Scopes are not told apart, so a local variable counts as a declaration of its name.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    /// The macros, and then all other declarations in the order of the text.
    pub declarations: Vec<Declaration>,
    /// The indices in `declarations` for each name.
    by_name: FxHashMap<String, Vec<usize>>,
    /// Where each name is first used. Declaring it, or selecting it after a dot, is not a use.
    first_use: FxHashMap<String, TokenRange>,
    /// The names that follow a dot.
    selected: FxHashSet<String>,
    /// The names that are assigned to, or handed to a function or macro that might do so.
    written: FxHashSet<String>,
}

impl Symbols {
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Declaration> {
        self.by_name.get(name).into_iter().flatten().map(|&index| &self.declarations[index])
    }

    pub fn find(&self, kind: DeclarationKind, name: &str) -> Option<&Declaration> {
        self.named(name).find(|declaration| declaration.kind == kind)
    }

    pub fn of_kind(&self, kind: DeclarationKind) -> impl Iterator<Item = &Declaration> {
        self.declarations.iter().filter(move |declaration| declaration.kind == kind)
    }

    /// Returns the declaration behind a name as OpenGL gives it, such as `lamps[1].power`.
    pub fn uniform(&self, reflected: &str) -> Option<&Declaration> {
        let names: Vec<&str> = reflected.split('.').filter_map(|part| part.split('[').next()).collect();
        let (&first, members) = names.split_first()?;
        let whole = self.find(DeclarationKind::Uniform, first);
        let Some(&last) = members.last() else { return whole };
        // OpenGL calls a block by the name of its type.
        let type_name = whole.map_or(first, |whole| &whole.type_name);
        if let Some(member) = self.member(type_name, members) {
            return Some(member);
        }
        // A macro may hide the type, and then only the member's name is left to go by.
        let by_name = self.find(DeclarationKind::Field, last).or_else(|| self.find(DeclarationKind::Uniform, last));
        by_name.filter(|_| self.declares(first) || self.uses(first))
    }

    /// Follows a path of member names down from a struct or an interface block.
    fn member(&self, type_name: &str, path: &[&str]) -> Option<&Declaration> {
        let (&name, rest) = path.split_first()?;
        let mut namesakes = self.by_name.get(type_name)?.iter();
        let start = *namesakes.find(|&&index| self.declarations[index].kind == DeclarationKind::Type)?;
        // A type's members are the declarations that follow it.
        let following = self.declarations[start + 1..].iter();
        let mut members = following.take_while(|next| next.kind == DeclarationKind::Field || next.is_in_block);
        let member = members.find(|member| member.name == name)?;
        if rest.is_empty() { Some(member) } else { self.member(&member.type_name, rest) }
    }

    pub fn declares(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn uses(&self, name: &str) -> bool {
        self.first_use.contains_key(name)
    }

    /// Returns whether some struct's or block's member of that name is used.
    pub fn uses_member(&self, name: &str) -> bool {
        self.selected.contains(name)
    }

    pub fn used_names(&self) -> impl Iterator<Item = &str> {
        self.first_use.keys().map(String::as_str)
    }

    pub fn may_write(&self, name: &str) -> bool {
        self.written.contains(name)
    }

    /// Returns where a name is first declared, or else where it is first used.
    pub(super) fn first_occurrence(&self, name: &str) -> Option<&TokenRange> {
        self.named(name).next().map(|declaration| &declaration.token_range).or(self.first_use.get(name))
    }

    pub(super) fn declare(&mut self, declaration: Declaration) {
        self.by_name.entry(declaration.name.clone()).or_default().push(self.declarations.len());
        self.declarations.push(declaration);
    }

    // These two look a name up before they insert it, because most are known already and inserting needs a copy.

    pub(super) fn note_use(&mut self, token: &Token, access: Access) {
        if !self.uses(token.text) {
            self.first_use.insert(token.text.to_owned(), token.token_range());
        }
        if access == Access::MayWrite && !self.may_write(token.text) {
            self.written.insert(token.text.to_owned());
        }
    }

    pub(super) fn note_selection(&mut self, member: &str) {
        if !self.uses_member(member) {
            self.selected.insert(member.to_owned());
        }
    }
}
