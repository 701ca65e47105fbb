//! Says which variables a range of tokens may change. Scopes are not told apart, so the answers err towards "it may".

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::glsl::source::Source;
use crate::glsl::symbols::DeclarationKind;
use crate::glsl::tokens::{ASSIGNMENTS, Tokens};

/// The built-in functions that write to an argument, apart from those whose names start with `atomic`.
const BUILT_IN_WRITERS: [&str; 6] = ["modf", "frexp", "uaddCarry", "usubBorrow", "umulExtended", "imulExtended"];

/// What a stage's functions and macros can change out of sight of the code that uses them.
pub(super) struct SideEffects<'a> {
    /// The functions and macros that may write to an argument.
    argument_writers: FxHashSet<&'a str>,
    /// The stage's functions, and its macros apart from plain numbers.
    callables: FxHashSet<&'a str>,
    /// The global variables that some function or macro writes.
    written_globals: FxHashSet<&'a str>,
    /// The names that some macro writes, apart from its parameters.
    written_by_macros: FxHashSet<&'a str>,
    pub functions: FxHashSet<&'a str>,
    pub unsigned_variables: FxHashSet<&'a str>,
}

/// Where things are changed in one list of tokens. Each list of positions is sorted.
pub(super) struct Writes<'a> {
    pub side_effects: &'a SideEffects<'a>,
    /// The places where each variable is written.
    positions_by_name: FxHashMap<&'a str, Vec<usize>>,
    /// The uses of the stage's functions and macros.
    calls: Vec<usize>,
    /// The uses of the macros and functions that may assign to something.
    writing_calls: Vec<usize>,
    /// The uses of the parameters of the macro that the tokens belong to. An argument may be any code.
    parameter_uses: Vec<usize>,
}

impl<'a> SideEffects<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        let symbols = &source.stage.symbols;
        let functions: FxHashSet<&str> =
            symbols.of_kind(DeclarationKind::Function).map(|function| function.name.as_str()).collect();
        let unsigned = symbols.declarations.iter().filter(|declaration| declaration.type_name == "uint");
        let mut effects = Self {
            argument_writers: BUILT_IN_WRITERS.into_iter().collect(),
            callables: functions.clone(),
            written_globals: FxHashSet::default(),
            written_by_macros: FxHashSet::default(),
            functions,
            unsigned_variables: unsigned.map(|declaration| declaration.name.as_str()).collect(),
        };
        effects.add_functions_with_out_parameters(source);
        effects.add_macros(source);
        effects.add_written_globals(&source.code);
        effects
    }

    fn add_functions_with_out_parameters(&mut self, source: &Source<'a>) {
        let code = &source.code;
        let mut callee = "";
        for (index, token) in code.all.iter().enumerate() {
            if token.text == "(" {
                callee = code.before(index);
            } else if matches!(source.unaliased(token.text), Some("out" | "inout")) && self.functions.contains(callee) {
                self.argument_writers.insert(callee);
            }
        }
    }

    fn add_macros(&mut self, source: &'a Source<'a>) {
        for body in &source.macro_bodies {
            let is_code = |word: &str| crate::glsl::is_identifier(word) || ASSIGNMENTS.contains(&word);
            if body.tokens.all.iter().any(|token| is_code(token.text)) {
                self.callables.insert(body.name);
            }
        }
        for body in &source.macro_bodies {
            let may_write = |word: &str| {
                ASSIGNMENTS.contains(&word)
                    || self.writes_arguments(word)
                    || (source.is_macro(word) && self.callables.contains(word))
            };
            if body.tokens.all.iter().any(|token| may_write(token.text)) {
                self.argument_writers.insert(body.name);
            }
        }
        for body in &source.macro_bodies {
            let parameters: FxHashSet<&str> = body.parameters.iter().copied().collect();
            for index in self.written_tokens(&body.tokens) {
                if !parameters.contains(body.tokens.text(index)) {
                    self.written_by_macros.insert(body.tokens.text(index));
                }
            }
        }
    }

    /// Takes every word outside all brackets for a global, and notes those that are written inside some.
    fn add_written_globals(&mut self, code: &Tokens<'a>) {
        let mut is_outside_brackets = vec![false; code.all.len()];
        let mut globals = FxHashSet::default();
        let mut index = 0;
        while index < code.all.len() {
            is_outside_brackets[index] = true;
            globals.insert(code.text(index));
            index = code.skip(index);
        }
        for index in self.written_tokens(code) {
            if !is_outside_brackets[index] && globals.contains(code.text(index)) {
                self.written_globals.insert(code.text(index));
            }
        }
        self.written_globals.extend(globals.intersection(&self.written_by_macros));
    }

    fn writes_arguments(&self, callee: &str) -> bool {
        self.argument_writers.contains(callee) || callee.starts_with("atomic")
    }

    /// Returns the indices of the names that are assigned to, or are passed to something that may assign to them.
    fn written_tokens(&self, tokens: &Tokens) -> Vec<usize> {
        let mut written = Vec::new();
        let mut callees = Vec::new();
        for (index, token) in tokens.all.iter().enumerate() {
            if token.text == "(" {
                callees.push(tokens.before(index));
            } else if token.text == ")" {
                callees.pop();
            } else if token.is_identifier() && tokens.before(index) != "." {
                let mut start = index;
                let mut end = tokens.after_selectors(index + 1);
                // Parentheses around the name, as in `(a).x = 1.0`, belong to what is written.
                while tokens.before(start) == "(" && tokens.text(end) == ")" && !is_call(tokens, start - 1) {
                    start -= 1;
                    end = tokens.after_selectors(end + 1);
                }
                let is_assigned =
                    ASSIGNMENTS.contains(&tokens.text(end)) || matches!(tokens.before(start), "++" | "--");
                let is_argument = matches!(tokens.before(start), "(" | ",") && matches!(tokens.text(end), ")" | ",");
                if is_assigned || (is_argument && callees.last().is_some_and(|callee| self.writes_arguments(callee))) {
                    written.push(index);
                }
            }
        }
        written
    }
}

impl<'a> Writes<'a> {
    pub fn new(tokens: &Tokens<'a>, macro_parameters: &[&str], side_effects: &'a SideEffects<'a>) -> Self {
        let mut positions_by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for index in side_effects.written_tokens(tokens) {
            positions_by_name.entry(tokens.text(index)).or_default().push(index);
        }
        let positions_of = |names: &FxHashSet<&str>| -> Vec<usize> {
            (0..tokens.all.len()).filter(|&index| names.contains(tokens.text(index))).collect()
        };
        Self {
            side_effects,
            positions_by_name,
            calls: positions_of(&side_effects.callables),
            writing_calls: positions_of(&side_effects.argument_writers),
            parameter_uses: positions_of(&macro_parameters.iter().copied().collect()),
        }
    }

    /// Returns whether a range writes a variable exactly `count` times, and no function or macro in it may write it
    /// too.
    pub fn is_written_exactly(&self, count: usize, name: &str, range: &Range<usize>) -> bool {
        let positions = self.positions_by_name.get(name).map_or(&[][..], Vec::as_slice);
        let may_be_hidden = (self.side_effects.written_globals.contains(name) && count_in(&self.calls, range) > 0)
            || (self.side_effects.written_by_macros.contains(name) && count_in(&self.writing_calls, range) > 0);
        count_in(positions, range) == count && !may_be_hidden && count_in(&self.parameter_uses, range) == 0
    }
}

fn is_call(tokens: &Tokens, parenthesis: usize) -> bool {
    tokens.is_identifier(parenthesis.wrapping_sub(1)) && !matches!(tokens.before(parenthesis), "else" | "do" | "return")
}

fn count_in(sorted_positions: &[usize], range: &Range<usize>) -> usize {
    let count_before = |end: usize| sorted_positions.partition_point(|&position| position < end);
    count_before(range.end).saturating_sub(count_before(range.start))
}
