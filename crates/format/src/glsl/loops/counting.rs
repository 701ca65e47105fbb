//! Recognises the loops that are sure to end: those that count in even steps towards a fixed bound.

use std::ops::Range;

use super::LoopSyntax;
use super::writes::Writes;
use crate::glsl::is_identifier;
use crate::glsl::source::Source;
use crate::glsl::tokens::Tokens;

/// A counter that is more steps from zero than this takes too long to get there, and as a float it may stall.
const MOST_STEPS: f64 = 1e6;

/// A loop with a longer header is doubtful, and so is one whose bound is longer with its macros filled in.
const MOST_HEADER_TOKENS: usize = 256;

/// The operators that bind less tightly than a comparison, apart from `&&`.
const LOOSE_OPERATORS: [&str; 10] = ["||", "^^", "?", ",", "=", "==", "!=", "|", "^", "&"];

/// A `for` loop, as ranges of tokens.
struct ForLoop<'a> {
    source: &'a Source<'a>,
    tokens: &'a Tokens<'a>,
    writes: &'a Writes<'a>,
    initialiser: Range<usize>,
    increment: Range<usize>,
    /// The tokens that run on each turn: the condition, the increment and the body.
    repeated: Range<usize>,
}

/// A condition of the form `counter < bound`, or with another comparison.
struct Comparison {
    counter: Range<usize>,
    bound: Range<usize>,
    /// Whether the loop goes on while the counter is below the bound.
    is_upper_bound: bool,
    is_strict: bool,
}

/// Returns whether the text alone shows that a loop ends. Of `while` and `do` loops, only `while (false)` does.
pub(super) fn is_sure_to_end<'a>(
    source: &'a Source<'a>,
    tokens: &'a Tokens<'a>,
    writes: &'a Writes<'a>,
    syntax: &LoopSyntax,
) -> bool {
    let header = syntax.header.clone();
    if tokens.text(syntax.keyword) != "for" {
        return header.len() == 1 && tokens.text(header.start) == "false";
    }
    if header.len() > MOST_HEADER_TOKENS
        || source.has_directive_between(&tokens.all[syntax.keyword], &tokens.all[syntax.before_body])
    {
        return false;
    }
    let Ok([initialiser, condition, increment]) = <[_; 3]>::try_from(tokens.split_at(header, ";")) else {
        return false;
    };
    let Some(end) = syntax.end else { return false };
    let has_alternatives = ["||", "^^", "?", ","].iter().any(|word| tokens.split_at(condition.clone(), word).len() > 1);
    if has_alternatives {
        return false;
    }
    let for_loop = ForLoop { source, tokens, writes, initialiser, increment, repeated: condition.start..end };
    // The loop ends as soon as one operand of `&&` is false.
    let mut operands = tokens.split_at(condition, "&&").into_iter();
    operands.any(|operand| for_loop.comparisons(operand).iter().any(|comparison| for_loop.becomes_false(comparison)))
}

impl<'a> ForLoop<'a> {
    /// Returns the two readings of a comparison, with the counter on either side. Any other condition has none.
    fn comparisons(&self, mut condition: Range<usize>) -> Vec<Comparison> {
        let tokens = self.tokens;
        while tokens.text(condition.start) == "(" && tokens.skip(condition.start) == condition.end {
            condition = condition.start + 1..condition.end - 1;
        }
        let mut operators = Vec::new();
        let mut index = condition.start;
        while index < condition.end {
            match tokens.text(index) {
                "<" | "<=" | ">" | ">=" => operators.push(index),
                word if word == "&&" || LOOSE_OPERATORS.contains(&word) => return Vec::new(),
                _ => {}
            }
            index = tokens.skip(index);
        }
        let [operator] = operators[..] else { return Vec::new() };
        let left = condition.start..operator;
        let right = operator + 1..condition.end;
        let is_less = tokens.text(operator).starts_with('<');
        let is_strict = !tokens.text(operator).ends_with('=');
        vec![
            Comparison { counter: left.clone(), bound: right.clone(), is_upper_bound: is_less, is_strict },
            Comparison { counter: right, bound: left, is_upper_bound: !is_less, is_strict },
        ]
    }

    /// Returns whether only the loop's own step changes the counter, and takes it past a fixed bound soon enough.
    fn becomes_false(&self, comparison: &Comparison) -> bool {
        let Some((counter, step)) = self.counter_and_step(comparison.counter.clone()) else { return false };
        let moves_towards_bound = if comparison.is_upper_bound { step > 0.0 } else { step < 0.0 };
        let mut remaining_tokens = MOST_HEADER_TOKENS;
        let bound_words = || self.tokens.texts(comparison.bound.clone());
        if !moves_towards_bound
            || self.source.is_macro(counter)
            || !self.writes.is_written_exactly(1, counter, &self.repeated)
            || !bound_words().all(|word| self.is_fixed(word, &mut remaining_tokens))
        {
            return false;
        }

        let bound = self.source.value(bound_words());
        if step < 0.0 && self.may_be_unsigned(counter) {
            // The counter wraps around unless the loop ends before a step takes it below zero.
            let lowest_value_in_loop = bound.unwrap_or(0.0) + if comparison.is_strict { 1.0 } else { 0.0 };
            if lowest_value_in_loop + step < 0.0 {
                return false;
            }
        }
        let farthest = [bound, self.start(counter)].into_iter().flatten().map(f64::abs).fold(1.0, f64::max);
        farthest <= MOST_STEPS && farthest / step.abs() <= MOST_STEPS
    }

    /// Returns the counter that one side of a comparison names, and what each turn adds to it.
    fn counter_and_step(&self, side: Range<usize>) -> Option<(&'a str, f64)> {
        match self.words(side)[..] {
            [counter] | ["float" | "int", "(", counter, ")"] => {
                let increments = self.tokens.split_at(self.increment.clone(), ",");
                let mut steps = increments.into_iter().filter_map(|increment| self.step(&self.words(increment)));
                steps.find(|&(name, _)| name == counter)
            }
            // Short shaders count in the condition, as in `i++ < 9.`.
            [first, second] => self.step(&[first, second]),
            _ => None,
        }
    }

    /// Returns the variable that an expression such as `i += 2` changes, and by how much.
    fn step(&self, expression: &[&'a str]) -> Option<(&'a str, f64)> {
        let value = |words: &[&'a str]| self.source.value(words.iter().copied());
        match *expression {
            [name, "++"] | ["++", name] => Some((name, 1.0)),
            [name, "--"] | ["--", name] => Some((name, -1.0)),
            [name, "+=", ref amount @ ..] => Some((name, value(amount)?)),
            [name, "-=", ref amount @ ..] => Some((name, -value(amount)?)),
            [name, "=", same_name, "+" | "-", ..] if name == same_name => Some((name, value(&expression[3..])?)),
            _ => None,
        }
    }

    /// Returns whether a word in the bound means the same on each turn. `remaining_tokens` limits how far macros are
    /// followed.
    fn is_fixed(&self, word: &str, remaining_tokens: &mut usize) -> bool {
        if *remaining_tokens == 0 {
            return false;
        }
        *remaining_tokens -= 1;
        if !is_identifier(word) {
            return !matches!(word, "||" | "^^");
        }
        if self.writes.side_effects.functions.contains(word) || !self.writes.is_written_exactly(0, word, &self.repeated)
        {
            return false;
        }
        self.source.definitions(word).iter().all(|definition| {
            !definition.words.is_empty() && definition.words.iter().all(|word| self.is_fixed(word, remaining_tokens))
        })
    }

    fn may_be_unsigned(&self, counter: &str) -> bool {
        match self.words(self.initialiser.clone())[..] {
            ["int" | "float", name, ..] if name == counter => false,
            _ => self.writes.side_effects.unsigned_variables.contains(counter),
        }
    }

    /// Returns the value that the loop's first clause gives to the counter, if that is known.
    fn start(&self, counter: &str) -> Option<f64> {
        self.tokens.split_at(self.initialiser.clone(), ",").into_iter().find_map(|part| {
            let equals = part.clone().find(|&index| self.tokens.text(index) == "=")?;
            if self.tokens.before(equals) != counter {
                return None;
            }
            self.source.value(self.tokens.texts(equals + 1..part.end))
        })
    }

    fn words(&self, range: Range<usize>) -> Vec<&'a str> {
        self.tokens.texts(range).collect()
    }
}
