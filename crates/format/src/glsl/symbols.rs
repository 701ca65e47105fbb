//! What a stage declares, and which names it uses and writes.
//!
//! This is no parser. In GLSL two names in a row are a declaration, which holds inside functions too, and through
//! text that does not compile.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tokens::{Token, TokenRange, Tokens};
use super::{Expanded, Hint, ShaderStage};

/// A name may follow these and not be declared.
const STATEMENT_KEYWORDS: [&str; 6] = ["return", "else", "do", "case", "invariant", "precise"];
const ASSIGNMENTS: [&str; 13] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Input,
    Output,
    Uniform,
    /// Global, local or a parameter.
    Variable,
    /// Of a struct.
    Field,
    Function,
    Macro,
    /// A struct, or an interface block.
    Type,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// Without any array size. Empty for macros and types.
    pub type_name: String,
    pub name: String,
    /// Of the name.
    pub token_range: TokenRange,
    pub initialiser: Option<TokenRange>,
    pub location: Option<u32>,
    pub is_array: bool,
    /// It is a member or the instance of an interface block.
    pub is_in_block: bool,
    /// The words before its type, and those in its `layout`.
    pub qualifiers: Vec<String>,
    pub hint: Option<Hint>,
}

impl Declaration {
    pub fn has(&self, qualifier: &str) -> bool {
        self.qualifiers.iter().any(|word| word == qualifier)
    }

    pub fn is_image(&self) -> bool {
        self.type_name.starts_with("image") || self.type_name.get(1..).is_some_and(|rest| rest.starts_with("image"))
    }
}

#[derive(Debug, Default)]
pub struct Symbols {
    /// In the order of the text, but with macros first.
    pub declarations: Vec<Declaration>,
    by_name: FxHashMap<String, Vec<usize>>,
    /// Where each name first stands outside a declaration of it, and not after a dot.
    first_use: FxHashMap<String, TokenRange>,
    /// Those that stand after a dot.
    selected: FxHashSet<String>,
    /// Those that are assigned to, or handed to a function or macro that might do so.
    written: FxHashSet<String>,
}

impl Symbols {
    pub(super) fn scan(stage: &Expanded) -> Self {
        let (directives, code): (Vec<Token>, Vec<Token>) = stage.tokens().partition(|token| token.is_in_directive);
        let mut scanner = Scanner {
            stage,
            code: Tokens::new(code),
            aliases: FxHashMap::default(),
            declared_at: FxHashSet::default(),
            symbols: Self::default(),
        };
        for directive in directives.chunk_by(|a, b| a.line == b.line) {
            scanner.directive(directive);
        }
        scanner.declarations();
        scanner.uses();
        scanner.symbols
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Declaration> {
        self.by_name.get(name).into_iter().flatten().map(|&index| &self.declarations[index])
    }

    pub fn find(&self, kind: DeclarationKind, name: &str) -> Option<&Declaration> {
        self.named(name).find(|declaration| declaration.kind == kind)
    }

    pub fn of_kind(&self, kind: DeclarationKind) -> impl Iterator<Item = &Declaration> {
        self.declarations.iter().filter(move |declaration| declaration.kind == kind)
    }

    /// The declaration behind a name as OpenGL gives it, such as `lamps[1].power`.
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

    /// Whether some struct's or block's member of that name is used.
    pub fn selects(&self, name: &str) -> bool {
        self.selected.contains(name)
    }

    pub fn used_names(&self) -> impl Iterator<Item = &str> {
        self.first_use.keys().map(String::as_str)
    }

    pub fn may_write(&self, name: &str) -> bool {
        self.written.contains(name)
    }

    /// Where the name is first declared, or else first used.
    pub fn span_of(&self, name: &str) -> Option<&TokenRange> {
        self.named(name).next().map(|declaration| &declaration.token_range).or(self.first_use.get(name))
    }

    fn declare(&mut self, declaration: Declaration) {
        self.by_name.entry(declaration.name.clone()).or_default().push(self.declarations.len());
        self.declarations.push(declaration);
    }

    fn note_use(&mut self, token: &Token, may_write: bool) {
        if !self.uses(token.text) {
            self.first_use.insert(token.text.to_owned(), token.token_range());
        }
        if may_write && !self.may_write(token.text) {
            self.written.insert(token.text.to_owned());
        }
    }
}

/// The words before a declared name.
struct Head<'a> {
    words: Vec<&'a str>,
    layout: Vec<&'a str>,
    location: Option<u32>,
    is_array: bool,
    /// The index of the name, or of the last word.
    last: usize,
}

impl Head<'_> {
    /// `but` is how many of its last words are none.
    fn qualifiers(&self, but: usize) -> Vec<String> {
        self.words[..self.words.len() - but].iter().chain(&self.layout).map(|word| (*word).to_owned()).collect()
    }
}

/// A struct or interface block that is being read.
struct Body<'a> {
    name: &'a str,
    /// What its variables are.
    storage: DeclarationKind,
    is_block: bool,
    /// The index after its `}`.
    end: usize,
}

struct Scanner<'a> {
    stage: &'a Expanded,
    code: Tokens<'a>,
    /// Macros that stand for one word, as in `#define IN in`.
    aliases: FxHashMap<&'a str, &'a str>,
    /// The tokens of `code` that are declared names.
    declared_at: FxHashSet<usize>,
    symbols: Symbols,
}

fn plain(kind: DeclarationKind, name: &Token) -> Declaration {
    Declaration {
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

impl<'a> Scanner<'a> {
    fn directive(&mut self, tokens: &[Token<'a>]) {
        let [_, directive, name, body @ ..] = tokens else { return };
        if directive.text != "define" {
            return;
        }
        self.symbols.declare(plain(DeclarationKind::Macro, name));
        if let [word] = body {
            self.aliases.insert(name.text, word.text);
        }
        for token in body.iter().filter(|token| token.is_identifier()) {
            self.symbols.note_use(token, true);
        }
    }

    fn declarations(&mut self) {
        let (mut index, mut brackets_end) = (0, 0);
        let mut body: Option<Body> = None;
        while index < self.code.all.len() {
            if let Some(ended) = body.take_if(|body| index >= body.end) {
                self.instances(&ended, index);
            }
            if self.code.text(index) == "(" {
                brackets_end = brackets_end.max(self.code.skip(index));
            }
            let Some(head) = self.head(index) else {
                index += 1;
                continue;
            };
            let storage = if index < brackets_end { DeclarationKind::Variable } else { self.storage(&head, &body) };
            match (&head.words[..], self.code.text(head.last + 1)) {
                ([.., before], _) if STATEMENT_KEYWORDS.contains(before) => {}
                ([.., before], "{") => {
                    let name = plain(DeclarationKind::Type, &self.code.all[head.last]);
                    self.declare(head.last, Declaration { qualifiers: head.qualifiers(0), ..name });
                    let (name, end) = (self.code.text(head.last), self.code.skip(head.last + 1));
                    body = Some(Body { name, storage, is_block: *before != "struct", end });
                }
                ([.., returned], "(") => {
                    let function = plain(DeclarationKind::Function, &self.code.all[head.last]);
                    self.declare(head.last, Declaration { type_name: (*returned).to_owned(), ..function });
                }
                (["precision", ..], _) => {}
                ([.., type_name], ";" | "," | "=" | "[" | ")") => {
                    let is_field = body.as_ref().is_some_and(|body| !body.is_block);
                    let first = Declaration {
                        type_name: (*type_name).to_owned(),
                        location: head.location,
                        is_array: head.is_array,
                        qualifiers: head.qualifiers(1),
                        is_in_block: body.as_ref().is_some_and(|body| body.is_block),
                        ..plain(if is_field { DeclarationKind::Field } else { storage }, &self.code.all[head.last])
                    };
                    self.declarators(head.last, &first);
                }
                _ => {}
            }
            index = head.last + 1;
        }
    }

    /// Reads a run of names, with any `layout(..)` and array sizes between them.
    fn head(&self, mut index: usize) -> Option<Head<'a>> {
        let (mut words, mut layout) = (Vec::new(), Vec::new());
        let (mut location, mut is_array, mut last) = (None, false, None);
        while self.code.is_identifier(index) {
            let (word, next) = (self.code.text(index), self.code.text(index + 1));
            if word == "layout" && next == "(" {
                let end = self.code.skip(index + 1);
                let key = (index..end).take(32).find(|&at| self.code.text(at) == "location");
                location = key.and_then(|at| self.unaliased(self.code.text(at + 2)).parse().ok()).or(location);
                layout.extend(
                    (index + 1..end).take(32).filter(|&at| self.code.is_identifier(at)).map(|at| self.code.text(at)),
                );
                index = end;
                continue;
            }
            words.push(self.unaliased(word));
            last = Some(index);
            index += 1;
            if next == "[" && self.code.is_identifier(self.code.skip(index)) {
                (is_array, index) = (true, self.code.skip(index));
            }
        }
        words.pop();
        Some(Head { words, layout, location, is_array, last: last? })
    }

    fn unaliased(&self, word: &'a str) -> &'a str {
        self.aliases.get(word).unwrap_or(&word)
    }

    fn storage(&self, head: &Head, body: &Option<Body>) -> DeclarationKind {
        for word in &head.words {
            match *word {
                "uniform" => return DeclarationKind::Uniform,
                "varying" if self.stage.stage == ShaderStage::Vertex => return DeclarationKind::Output,
                "in" | "attribute" | "varying" => return DeclarationKind::Input,
                "out" => return DeclarationKind::Output,
                _ => {}
            }
        }
        body.as_ref().map_or(DeclarationKind::Variable, |body| body.storage)
    }

    /// The names after a body's `}`.
    fn instances(&mut self, body: &Body, index: usize) {
        if self.code.is_identifier(index) && !self.code.is_identifier(index + 1) {
            let instance = plain(body.storage, &self.code.all[index]);
            self.declarators(
                index,
                &Declaration { type_name: body.name.to_owned(), is_in_block: body.is_block, ..instance },
            );
        }
    }

    /// The name at `index` and those after commas, which are all like `first`.
    fn declarators(&mut self, mut index: usize, first: &Declaration) {
        loop {
            let name = self.code.all[index];
            let mut next = index + 1;
            let is_array = first.is_array || self.code.text(next) == "[";
            while self.code.text(next) == "[" {
                next = self.code.skip(next);
            }
            let start = next + 1;
            if self.code.text(next) == "=" {
                next = self.expression_end(start);
            }
            let initialiser = (next > start).then(|| self.code.token_range(start..next));
            // A comment shapes what is named on its line, or ends there.
            let last_line = self.code.all.get(next).map_or(name.line, |end| end.line);
            let hint = self.stage.line(name.line).hint.clone().or_else(|| self.stage.line(last_line).hint.clone());
            let (token_range, name) = (name.token_range(), name.text.to_owned());
            self.declare(index, Declaration { name, token_range, initialiser, is_array, hint, ..first.clone() });
            index = next + 1;
            if self.code.text(next) != "," || !self.code.is_identifier(index) || self.starts_declaration(index) {
                return;
            }
        }
    }

    fn starts_declaration(&self, index: usize) -> bool {
        let after_size = if self.code.text(index + 1) == "[" { self.code.skip(index + 1) } else { index + 1 };
        self.code.is_identifier(index) && self.code.is_identifier(after_size)
    }

    fn expression_end(&self, mut index: usize) -> usize {
        while !matches!(self.code.text(index), "," | ";" | ")" | "}" | "") && !self.starts_declaration(index) {
            index = self.code.skip(index);
        }
        index
    }

    fn declare(&mut self, index: usize, declaration: Declaration) {
        self.declared_at.insert(index);
        self.symbols.declare(declaration);
    }

    fn uses(&mut self) {
        for (index, token) in self.code.all.iter().enumerate() {
            let before = self.code.before(index);
            // After a macro, what looks like a declaration may be a statement.
            let follows_macro = self.symbols.find(DeclarationKind::Macro, before).is_some();
            let is_declared =
                self.declared_at.contains(&index) && (!follows_macro || self.aliases.contains_key(before));
            if before == "." && !self.symbols.selects(token.text) {
                self.symbols.selected.insert(token.text.to_owned());
            }
            if !token.is_identifier() || before == "." || is_declared {
                continue;
            }
            let mut next = index + 1;
            while matches!(self.code.text(next), "." | "[") {
                next = if self.code.text(next) == "." { next + 2 } else { self.code.skip(next) };
            }
            let is_argument = matches!(before, "(" | ",") && matches!(self.code.text(next), ")" | ",");
            let is_assigned = ASSIGNMENTS.contains(&self.code.text(next)) || matches!(before, "++" | "--");
            self.symbols.note_use(token, is_assigned || is_argument);
        }
    }
}
