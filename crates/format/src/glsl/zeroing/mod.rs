//! Makes the user's variables start at zero, as they do in WebGL. OpenGL leaves them undefined.
//!
//! A variable gets an initialiser where one can be written. Arrays of unknown length, `out` parameters and a stage's
//! outputs are cleared by statements. A declaration that is not fully understood is left as it is.

#[cfg(test)]
mod tests;
mod variables;

use rustc_hash::FxHashSet;

use super::ShaderStage;
use super::dialect::Additions;
use super::edits::Edits;
use super::source::Source;
use super::tokens::{Token, Tokens};
use variables::{PRECISIONS, Type, Types, Variable};

/// The qualifiers that an output may have beside `out` and its layout.
const OUTPUT_QUALIFIERS: [&str; 10] =
    ["flat", "smooth", "noperspective", "centroid", "sample", "invariant", "highp", "mediump", "lowp", "precise"];

/// What the text between two brackets is.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Global,
    /// The statements of a function.
    Statements,
    /// The parentheses after `for`.
    LoopHeader,
    /// Anything else, such as the members of a block or the arguments of a macro.
    Other,
}

/// A bracket that has been opened. The brackets form a tree, so that an `#else` can go back to where its `#if` was.
#[derive(Clone, Copy)]
struct Bracket {
    scope: Scope,
    /// The index of the token that opened it.
    opening: usize,
    /// The index of the bracket around it.
    parent: usize,
}

/// A global variable or an output that has to be cleared before `main` runs.
struct Global<'a> {
    name: Token<'a>,
    semicolon: Token<'a>,
    statements: String,
}

/// The state of the walk through one stage.
struct Zeroer<'a, 'e> {
    source: &'a Source<'a>,
    edits: &'e mut Edits,
    types: Types<'a>,
    /// Whether some macro opens or closes a brace for the code around it, so that scopes cannot be trusted.
    has_hidden_braces: bool,
    /// The macros that start with `for`, `while` or `if`, so that a brace after them opens statements.
    control_macros: FxHashSet<&'a str>,
    globals: Vec<Global<'a>>,
    /// The `{` of each definition of `main`.
    main_bodies: Vec<Token<'a>>,
}

/// Adds the edits that zero a stage's variables. What has no place in the user's lines goes to `additions`.
pub(super) fn zero_variables<'a>(source: &'a Source<'a>, edits: &mut Edits, additions: &mut Additions) {
    let mut zeroer = Zeroer {
        source,
        edits,
        types: Types::new(source),
        has_hidden_braces: false,
        control_macros: FxHashSet::default(),
        globals: Vec::new(),
        main_bodies: Vec::new(),
    };
    for body in &source.macro_bodies {
        let count = |brace: &str| body.tokens.all.iter().filter(|token| token.text == brace).count();
        zeroer.has_hidden_braces |= count("{") != count("}");
        if matches!(body.tokens.text(0), "for" | "while" | "if") {
            zeroer.control_macros.insert(body.name);
        }
    }
    // Macros come first, while no struct is known, since a macro may be used where the struct's name means another.
    for body in &source.macro_bodies {
        zeroer.walk(&body.tokens, Scope::Other);
    }
    zeroer.main_bodies.clear();
    zeroer.walk(&source.code, if zeroer.has_hidden_braces { Scope::Other } else { Scope::Global });
    zeroer.clear_globals(additions);
}

impl<'a> Zeroer<'a, '_> {
    /// Visits each statement among some tokens.
    fn walk(&mut self, tokens: &Tokens<'a>, outermost: Scope) {
        let mut brackets = vec![Bracket { scope: outermost, opening: 0, parent: 0 }];
        let mut current = 0;
        // This has the bracket that was open at each `#if` around the current token.
        let mut brackets_at_ifs = Vec::new();
        let mut next_line = tokens.all.first().map_or(0, |token| token.line);
        let mut last_closed = brackets[0];
        let mut read_up_to = 0;
        for (index, token) in tokens.all.iter().enumerate() {
            for line in next_line..token.line {
                match self.source.stage.line(line).directive() {
                    Some(("if" | "ifdef" | "ifndef", _)) => brackets_at_ifs.push(current),
                    Some(("elif" | "else", _)) => current = brackets_at_ifs.last().copied().unwrap_or(0),
                    Some(("endif", _)) => brackets_at_ifs.truncate(brackets_at_ifs.len().saturating_sub(1)),
                    _ => {}
                }
            }
            next_line = token.line;

            let scope = brackets[current].scope;
            match token.text {
                "(" | "{" => {
                    let scope = self.scope_opened(tokens, index, scope, last_closed.opening);
                    brackets.push(Bracket { scope, opening: index, parent: current });
                    current = brackets.len() - 1;
                }
                ")" | "}" => {
                    last_closed = brackets[current];
                    current = last_closed.parent;
                }
                _ if index >= read_up_to && token.is_identifier() => {
                    read_up_to = self.visit_word(tokens, index, scope).unwrap_or(index);
                }
                _ => {}
            }
        }
    }

    /// Returns the scope that the bracket at `index` opens, and visits the function if it is the body of one.
    /// `last_parenthesis` is where the most recently closed bracket was opened.
    fn scope_opened(&mut self, tokens: &Tokens<'a>, index: usize, outer: Scope, last_parenthesis: usize) -> Scope {
        let before = tokens.before(index);
        if tokens.text(index) == "(" {
            return if before == "for" { Scope::LoopHeader } else { Scope::Other };
        }
        if before != ")" {
            let is_block = outer == Scope::Statements && matches!(before, ";" | "{" | "}" | ":");
            let follows_control = matches!(before, "else" | "do") || self.control_macros.contains(before);
            return if is_block || follows_control { Scope::Statements } else { Scope::Other };
        }
        let name = tokens.before(last_parenthesis);
        if self.source.unaliased(name).is_none() && !self.control_macros.contains(name) {
            // The macro may stand for the head of a struct or a block.
            return Scope::Other;
        }
        if tokens.closing_bracket(last_parenthesis) == Some(index - 1) && self.source.is_users(&tokens.all[index]) {
            self.clear_out_parameters(tokens, last_parenthesis, index);
            if name == "main" {
                self.main_bodies.push(tokens.all[index]);
            }
        }
        Scope::Statements
    }

    fn clear_out_parameters(&mut self, tokens: &Tokens<'a>, opening: usize, body: usize) {
        if self.source.has_directive_between(&tokens.all[opening], &tokens.all[body]) {
            return;
        }
        for parameter in tokens.split_at(opening + 1..body - 1, ",") {
            let qualifier = self.types.skip_qualifiers(tokens, parameter.start, &PRECISIONS);
            if self.source.unaliased(tokens.text(qualifier)) != Some("out") {
                continue;
            }
            let type_start = self.types.skip_qualifiers(tokens, qualifier + 1, &PRECISIONS);
            if let Some((base, name)) = self.types.read_type(tokens, type_start)
                && let Some((variable, end)) = self.types.read_variable(tokens, name, &base, self.edits)
                && end == parameter.end
            {
                let statements = self.types.zeroing_statements(&variable);
                self.edits.insert_after(&tokens.all[body], &statements);
            }
        }
    }

    /// Handles the declaration that starts with the word at `index`, if one does, and returns how far that was read.
    fn visit_word(&mut self, tokens: &Tokens<'a>, index: usize, scope: Scope) -> Option<usize> {
        let starts_statement = match scope {
            Scope::Global | Scope::Statements => matches!(tokens.before(index), "" | ";" | "{" | "}" | ":"),
            Scope::LoopHeader => tokens.before(index) == "(",
            Scope::Other => false,
        };
        let token = &tokens.all[index];
        let may_be_zeroed = starts_statement && self.source.is_users(token);
        if self.source.unaliased(token.text) == Some("struct") && !token.is_in_directive {
            let (base, first_name) = self.types.declare_struct(tokens, index, self.edits)?;
            return Some(if may_be_zeroed { self.initialise(tokens, first_name, &base, scope) } else { first_name });
        }
        if !may_be_zeroed {
            return None;
        }
        if scope == Scope::Global
            && let Some(type_start) = self.after_output_qualifiers(tokens, index)
        {
            let (base, first_name) = self.types.read_type(tokens, type_start)?;
            let variables = self.types.read_variables(tokens, first_name, &base, self.edits);
            for output in &variables.uninitialised {
                self.clear_by_statements(output, tokens, variables.end, scope);
            }
            return Some(variables.end);
        }
        let type_start = self.types.skip_qualifiers(tokens, index, &PRECISIONS);
        let (base, first_name) = self.types.read_type(tokens, type_start)?;
        Some(self.initialise(tokens, first_name, &base, scope))
    }

    /// If an output of a vertex or fragment stage is declared at `index`, returns where its type starts.
    fn after_output_qualifiers(&self, tokens: &Tokens<'a>, mut index: usize) -> Option<usize> {
        let stage = self.source.stage.stage;
        let mut is_output = false;
        loop {
            index = self.types.skip_qualifiers(tokens, index, &OUTPUT_QUALIFIERS);
            match (self.source.unaliased(tokens.text(index)), stage) {
                (Some("layout"), _) => index = tokens.skip(index + 1),
                (Some("out" | "varying"), ShaderStage::Vertex) | (Some("out"), ShaderStage::Fragment) => {
                    is_output = true;
                    index += 1;
                }
                _ => return is_output.then_some(index),
            }
        }
    }

    /// Zeroes the variables in the list that starts at `first_name`, and returns how far that was read.
    fn initialise(&mut self, tokens: &Tokens<'a>, first_name: usize, base: &Type<'a>, scope: Scope) -> usize {
        let variables = self.types.read_variables(tokens, first_name, base, self.edits);
        for variable in &variables.uninitialised {
            match self.types.zero(&variable.value_type) {
                Some(zero) => self.edits.insert_after(&variable.last_token, &format!(" = {zero}")),
                None => self.clear_by_statements(variable, tokens, variables.end, scope),
            }
        }
        variables.end
    }

    /// Clears a variable whose declaration ends at the token `end`.
    fn clear_by_statements(&mut self, variable: &Variable<'a>, tokens: &Tokens<'a>, end: usize, scope: Scope) {
        if tokens.text(end) != ";" || self.has_hidden_braces {
            return;
        }
        let semicolon = tokens.all[end];
        if self.source.has_directive_between(&variable.name, &semicolon) {
            return;
        }
        let statements = self.types.zeroing_statements(variable);
        match scope {
            Scope::Statements => self.edits.insert_after(&semicolon, &statements),
            Scope::Global => self.globals.push(Global { name: variable.name, semicolon, statements }),
            Scope::LoopHeader | Scope::Other => {}
        }
    }

    /// Clears each global at the top of `main` if that can see it, and otherwise before `main` is called.
    fn clear_globals(&mut self, additions: &mut Additions) {
        let main_body = match self.main_bodies[..] {
            [body] if self.source.is_certain(&body) => Some(body),
            _ => None,
        };
        if self.source.stage.uses_old_colour_output() && !self.source.stage.is_shadertoy() {
            let statement = " hotset_FragColor = vec4(0);";
            match &main_body {
                Some(body) => self.edits.insert_after(body, statement),
                None => additions.before_main += statement,
            }
        }
        for (number, Global { name, semicolon, statements }) in self.globals.iter().enumerate() {
            if !self.source.is_certain(name) {
                // The declaration may not be compiled. If it is, the call finds the overload beside it, which takes an
                // `int`. If it is not, the call falls back on the empty one.
                let function = format!("hotset_clear_global{number}");
                additions.declarations += &format!("void {function}(float hotset_unused) {{}}\n");
                self.edits.insert_after(semicolon, &format!(" void {function}(int hotset_unused) {{{statements} }}"));
                additions.before_main += &format!(" {function}(0);");
            } else if let Some(body) = main_body.filter(|body| (name.line, name.offset) < (body.line, body.offset)) {
                self.edits.insert_after(&body, statements);
            } else {
                additions.before_main += statements;
            }
        }
    }
}
