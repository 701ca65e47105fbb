//! Finds the loops that may never end, which would freeze a GPU.
//!
//! `counting` tells the loops that are sure to end from the doubtful ones. `trial` writes a variant of a stage that
//! gives up after a number of turns and reports the loop to blame. The program that draws is never changed.

mod counting;
#[cfg(test)]
mod tests;
mod trial;
mod writes;

use std::ops::Range;

use super::Expanded;
use super::source::{MacroBody, Source};
use super::tokens::{Token, Tokens};
use crate::diagnostic::Span;
use writes::{SideEffects, Writes};

pub use trial::loop_at_depth;

/// One loop, as positions in a list of tokens.
struct LoopSyntax {
    /// The `for`, `while` or `do`.
    keyword: usize,
    /// The tokens between the parentheses. A `do` has none if its `while` was not found.
    header: Range<usize>,
    /// The token before the body.
    before_body: usize,
    /// The token after the loop. It is `None` if the loop goes on past the list, as it may in a macro.
    end: Option<usize>,
}

/// One loop of a stage.
struct Loop<'a> {
    keyword: Token<'a>,
    before_body: Token<'a>,
    /// Whether the loop is the user's and cannot be shown to end.
    is_doubtful: bool,
}

impl Expanded {
    /// Returns the loops in the user's files that cannot be shown to end. A loop's number is its index in the result.
    pub fn doubtful_loops(&self) -> Vec<Span> {
        self.doubtful_loops.get_or_init(|| self.find_doubtful_loops()).clone()
    }

    fn find_doubtful_loops(&self) -> Vec<Span> {
        let mut users_files = self.files.iter().filter(|file| !file.is_built_in());
        if !users_files.any(|file| ["for", "while", "do"].iter().any(|&keyword| file.names.contains(keyword))) {
            return Vec::new();
        }
        let source = Source::new(self);
        let mut spans = Vec::new();
        for found in find_loops(&source).iter().filter(|found| found.is_doubtful) {
            let mut token_range = found.keyword.token_range();
            if found.before_body.line == found.keyword.line {
                token_range.bytes.end = found.before_body.token_range().bytes.end;
            }
            spans.push(self.span(&token_range));
        }
        spans
    }
}

/// Returns the loops in the code and in the macros, in the order of the text.
///
/// Only the first [`trial::MOST_LOOPS`] that may not end are marked as doubtful, since a trial cannot name more.
fn find_loops<'a>(source: &'a Source<'a>) -> Vec<Loop<'a>> {
    let side_effects = SideEffects::new(source);
    let has_do_in_macro = source.macro_bodies.iter().any(|body| {
        let count = |keyword: &str| body.tokens.all.iter().filter(|token| token.text == keyword).count();
        count("do") > count("while")
    });
    let mut loops = Vec::new();
    let mut add_loops = |tokens: &Tokens<'a>, in_macro: Option<&MacroBody>| {
        let found = loop_syntax(tokens, has_do_in_macro);
        if found.is_empty() {
            return;
        }
        let parameters = in_macro.map_or(&[][..], |body| &body.parameters);
        let writes = Writes::new(tokens, parameters, &side_effects);
        for syntax in found {
            let keyword = tokens.all[syntax.keyword];
            let is_doubtful = source.is_users(&keyword) && !counting::is_sure_to_end(source, tokens, &writes, &syntax);
            loops.push(Loop { keyword, before_body: tokens.all[syntax.before_body], is_doubtful });
        }
    };
    add_loops(&source.code, None);
    for body in &source.macro_bodies {
        add_loops(&body.tokens, Some(body));
    }
    loops.sort_by_key(|found| (found.keyword.line, found.keyword.offset));
    for found in loops.iter_mut().filter(|found| found.is_doubtful).skip(trial::MOST_LOOPS) {
        found.is_doubtful = false;
    }
    loops
}

/// Returns the loops among some tokens. `has_open_do` says whether a `do` elsewhere lacks its `while`.
fn loop_syntax(tokens: &Tokens, mut has_open_do: bool) -> Vec<LoopSyntax> {
    let ends = statement_ends(tokens);
    let mut loops = Vec::new();
    let mut is_end_of_do = vec![false; tokens.all.len()];
    for (keyword, token) in tokens.all.iter().enumerate() {
        if token.text == "do" {
            let mut header = 0..0;
            match ends[keyword + 1].filter(|&tail| tokens.text(tail) == "while") {
                Some(tail) => {
                    is_end_of_do[tail] = true;
                    header = tail + 2..tokens.closing_bracket(tail + 1).unwrap_or(tail + 2);
                }
                None => has_open_do = true,
            }
            loops.push(LoopSyntax { keyword, header, before_body: keyword, end: ends[keyword] });
        } else if matches!(token.text, "for" | "while")
            && !is_end_of_do[keyword]
            && tokens.text(keyword + 1) == "("
            && let Some(closing) = tokens.closing_bracket(keyword + 1)
        {
            // Where macros hide the shape of a `do`, a `while` without a body is taken to be its end.
            let has_no_body = token.text == "while" && matches!(tokens.text(closing + 1), ";" | "");
            let follows_hidden_do = keyword == 1 && tokens.text(0) == "}";
            if !(has_no_body && (has_open_do || follows_hidden_do)) {
                let header = keyword + 2..closing;
                loops.push(LoopSyntax { keyword, header, before_body: closing, end: ends[keyword] });
            }
        }
    }
    loops
}

/// Returns, for each token, the index after a statement that starts there. Working backwards takes linear time.
fn statement_ends(tokens: &Tokens) -> Vec<Option<usize>> {
    // A keyword at the very end looks two tokens past it.
    let length = tokens.all.len() + 2;
    let mut ends = vec![None; length];
    // This has where a simple statement that starts at each token would end: after its `;`, or at the `}` around it.
    let mut semicolon_ends = vec![None; length];
    for index in (0..tokens.all.len()).rev() {
        semicolon_ends[index] = match tokens.text(index) {
            ";" => Some(index + 1),
            "}" => Some(index),
            _ => semicolon_ends[tokens.skip(index)],
        };
        ends[index] = match tokens.text(index) {
            "{" => tokens.closing_bracket(index).map(|closing| closing + 1),
            "for" | "while" | "switch" => ends[tokens.skip(index + 1)],
            "if" => match ends[tokens.skip(index + 1)] {
                Some(end) if tokens.text(end) == "else" => ends[end + 1],
                end => end,
            },
            "do" => ends[index + 1].and_then(|tail: usize| semicolon_ends[tail]),
            _ => semicolon_ends[index],
        };
    }
    ends
}
