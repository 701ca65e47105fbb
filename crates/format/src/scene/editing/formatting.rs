//! Adding and removing entries so that the text looks as its writer would have left it.

use std::ops::Range;

use crate::scene::syntax::spans::{Item, SyntaxNode};
use crate::scene::syntax::tokens::Tokens;

/// A range of the text, and what takes its place.
pub type Splice = (Range<usize>, String);

/// Starts a line of new text that is indented one level more than the first.
const DEEPER: &str = "\n\u{1}";

/// A list element with the comments that go with it. Its lines end in `\n`, and are indented as if it stood at the margin.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    /// Whole lines.
    above: String,
    code: String,
    /// What follows its comma.
    beside: String,
}

impl From<String> for Element {
    fn from(code: String) -> Self {
        Self { code, ..Self::default() }
    }
}

impl Element {
    /// A list with a line for each.
    pub fn list(elements: &[Self]) -> String {
        format!("[{}]", Self::block(elements))
    }

    /// What goes between two brackets, so that each has its own line.
    pub fn block(elements: &[Self]) -> String {
        format!("\n{}", Self::lines(elements, ",")).replace('\n', DEEPER) + "\n"
    }

    fn lines(elements: &[Self], last_comma: &str) -> String {
        let line = |(index, Self { above, code, beside }): (usize, &Self)| {
            format!("{above}{code}{}{beside}", if index + 1 == elements.len() { last_comma } else { "," })
        };
        Vec::from_iter(elements.iter().enumerate().map(line)).join("\n")
    }

    fn has_comments(&self) -> bool {
        !self.above.is_empty() || !self.beside.is_empty()
    }
}

/// The text with all the splices. Removals may overlap.
pub fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| range.start);
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in splices {
        edited += &text[done..range.start.max(done)];
        edited += &replacement;
        done = done.max(range.end);
    }
    edited + &text[done..]
}

/// A text and its habits.
pub struct Formatting<'a> {
    pub text: &'a str,
    newline: &'static str,
    /// One level of indentation.
    step: &'a str,
}

impl<'a> Formatting<'a> {
    pub fn of(text: &'a str) -> Self {
        let code = text.lines().filter(|line| !line.trim_start().starts_with(['/', '*']) && !line.trim().is_empty());
        let step = code.map(leading_space).find(|space| space.len() > 1 || *space == "\t").unwrap_or("    ");
        Self { text, newline: if text.contains("\r\n") { "\r\n" } else { "\n" }, step }
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    /// The white space before `at`, if nothing else is before it on its line.
    fn indentation(&self, at: usize) -> Option<&'a str> {
        let before = self.text[..at].trim_end_matches([' ', '\t']);
        before.ends_with('\n').then(|| &self.text[before.len()..at])
    }

    /// Where the line that holds `at` ends, before its line break, if only a line comment or nothing lies between.
    fn bare_line_end(&self, at: usize) -> Option<usize> {
        let code = self.text[at..].trim_start_matches([' ', '\t', '\r']);
        let rest =
            if code.starts_with("//") || code.starts_with('\n') { self.text[at..].split_once('\n') } else { None };
        Some(at + rest?.0.trim_end_matches('\r').len())
    }

    /// New text as it must be written on the line that holds `at`.
    pub fn indented_like(&self, at: usize, new: &str) -> String {
        if !new.contains('\n') {
            return new.to_owned();
        }
        let (indent, mut lines) = (leading_space(&self.text[self.line_start(at)..]), new.split('\n'));
        let mut indented = lines.next().unwrap_or_default().to_owned();
        for line in lines {
            let code = line.trim_start_matches('\u{1}');
            indented += self.newline;
            if !code.is_empty() {
                indented.extend([indent, &self.step.repeat(line.len() - code.len()), code]);
            }
        }
        indented
    }

    /// The opposite of `indented_like`.
    fn unindented(&self, at: usize, written: &str) -> String {
        if !written.contains('\n') {
            return written.to_owned();
        }
        let indent = leading_space(&self.text[self.line_start(at)..]);
        let lines = written.split('\n').map(|line| line.strip_prefix(indent).unwrap_or(line).trim_end_matches('\r'));
        Vec::from_iter(lines).join("\n")
    }

    /// An item's text, with a splice inside it.
    pub fn code_of(&self, item: &Item, change: Option<Splice>) -> String {
        let from_start = |(range, new): Splice| (range.start - item.start..range.end - item.start, new);
        let code = spliced(&self.text[item.start..item.end], change.map(from_start).into_iter().collect());
        self.unindented(item.start, &code)
    }

    /// The lines of comment straight above an item that starts a line, and the comment at the end of its last line.
    fn comments_of(&self, item: &Item) -> [Range<usize>; 2] {
        let Some(indent) = self.indentation(item.start) else {
            return [item.start..item.start, item.after()..item.after()];
        };
        let end = item.start - indent.len();
        let is_comment = |line: &&str| line.trim_start().starts_with("//") && !line.contains("*/");
        let length: usize = self.text[..end].split_inclusive('\n').rev().take_while(is_comment).map(str::len).sum();
        [end - length..end, item.after()..self.bare_line_end(item.after()).unwrap_or(item.after())]
    }

    pub fn element(&self, item: &Item) -> Element {
        let [above, beside] = self.comments_of(item).map(|range| &self.text[range]);
        let above = above.lines().map(|line| format!("{}\n", line.trim_start())).collect();
        Element { above, code: self.code_of(item, None), beside: beside.trim_end().to_owned() }
    }

    pub fn replace(&self, item: &Item, element: &Element) -> Vec<Splice> {
        let mut splices = Vec::from(self.comments_of(item).map(|range| (range, String::new())));
        splices.insert(1, (item.start..item.end, self.indented_like(item.start, &element.code)));
        splices
    }

    pub fn append(&self, list: &SyntaxNode, last: Option<&Item>, elements: &[Element]) -> Vec<Splice> {
        let (close, lines) = (list.range.end - 1, Element::list(elements));
        match last {
            Some(last) => self.insert_after(last, elements),
            None => {
                let start = self.text[..close].trim_end().len();
                vec![(start..close + 1, self.indented_like(list.range.start, &lines[1..]))]
            }
        }
    }

    /// Adds a field or entry to a struct or map that has none.
    pub fn insert_in_empty(&self, node: &SyntaxNode, entry: &str) -> Vec<Splice> {
        let close = node.range.end - 1;
        vec![match self.indentation(close) {
            Some(outer) => {
                let line = self.indented_like(close, &format!("\n{entry},").replace('\n', DEEPER));
                let at = close - outer.len();
                (at..at, format!("{}{}", &line[self.newline.len()..], self.newline))
            }
            None if entry.contains('\n') && node.range.end == self.text.trim_end().len() => {
                (close..close, self.indented_like(close, &Element::block(&[entry.to_owned().into()])))
            }
            None => (close..close, self.indented_like(close, entry)),
        }]
    }

    pub fn insert_before(&self, next: &Item, entry: &str) -> Vec<Splice> {
        let entry = self.indented_like(next.start, entry);
        vec![match self.indentation(next.start) {
            Some(indent) => {
                let at = self.comments_of(next)[0].start;
                (at..at, format!("{indent}{entry},{}", self.newline))
            }
            None => (next.start..next.start, format!("{entry}, ")),
        }]
    }

    /// Adds to a list, map or struct, laid out like `previous`.
    pub fn insert_after(&self, previous: &Item, elements: &[Element]) -> Vec<Splice> {
        let (after, comma) = (previous.after(), if previous.comma.is_some() { "," } else { "" });
        let mut splices = Vec::from_iter(previous.comma.is_none().then(|| (after..after, ",".to_owned())));
        let has_comments = elements.iter().any(Element::has_comments);
        let line_end = self.bare_line_end(after);
        // A field that starts a line may be the first of several on it.
        let starts_line = self.indentation(previous.start).is_some() && (line_end.is_some() || previous.key.is_none());
        splices.push(if starts_line || has_comments {
            let mut lines = self.indented_like(previous.start, &format!("\n{}", Element::lines(elements, comma)));
            if has_comments && line_end.is_none() {
                lines += self.newline;
            }
            (line_end.unwrap_or(after)..line_end.unwrap_or(after), lines)
        } else {
            let codes = Vec::from_iter(elements.iter().map(|element| &element.code[..])).join(", ");
            (after..after, self.indented_like(after, &format!(" {codes}{comma}")))
        });
        splices
    }

    /// Removes an item and its comma, and its line if that leaves it blank. Comments beside it stay.
    pub fn remove(&self, item: &Item) -> Vec<Splice> {
        let (text, mut range) = (self.text, item.start..item.end);
        match item.comma {
            Some(comma) if text[item.end..comma].trim().is_empty() => range.end = comma + 1,
            Some(comma) => return vec![(range, String::new()), (comma..comma + 1, String::new())],
            None => {}
        }
        let rest = text[range.end..].trim_start_matches([' ', '\t']);
        let next_line = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n'));
        match (self.indentation(item.start), next_line) {
            (Some(indent), Some(next_line)) => range = item.start - indent.len()..text.len() - next_line.len(),
            // The last on a line takes the comma before it.
            (None, _) if item.comma.is_none() => {
                range.start = text[..item.start].trim_end_matches(' ').strip_suffix(',').map_or(item.start, str::len);
            }
            _ => range.end = text.len() - rest.len(),
        }
        vec![(range, String::new())]
    }

    /// The same with its comments.
    pub fn cut(&self, item: &Item) -> Vec<Splice> {
        let [above, beside] = self.comments_of(item);
        let mut splices = self.remove(item);
        if !beside.is_empty() && self.text[item.end..item.after()].len() <= 1 {
            let next_line = beside.end + self.text[beside.end..].find('\n').map_or(0, |at| at + 1);
            splices = vec![(above.end..next_line, String::new())];
        } else {
            splices.push((beside, String::new()));
        }
        splices.push((above, String::new()));
        splices
    }
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl Item {
    /// Past its comma, if it has one.
    fn after(&self) -> usize {
        self.comma.map_or(self.end, |comma| comma + 1)
    }

    pub fn key_range(&self, text: &str) -> Range<usize> {
        self.start..self.start + Tokens { text, at: self.start }.next().map_or(0, str::len)
    }
}
