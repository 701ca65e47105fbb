//! Changes to a scene's text that leave every other byte as it was.

use std::ops::Range;

use super::spans::{Item, Span};
use super::{Address, SceneFile, Step, literal};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// One number or a list. Where a list of that length is written, only the numbers that differ change.
    Numbers(Vec<f32>),
    /// Any value, as RON.
    Text(String),
    /// Adds an element, given as RON, to a list.
    Append(String),
    /// Repeats a list element after itself.
    Duplicate,
    Remove,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub address: Address,
    pub change: Change,
}

type Splice = (Range<usize>, String);

/// The file after the edits, each of which sees the one before.
pub fn apply_all(file: &SceneFile, edits: &[Edit]) -> Result<SceneFile, String> {
    let mut edited = None;
    for edit in edits {
        let text = apply(edited.as_ref().unwrap_or(file), edit)?;
        edited = Some(file.with_text(text).map_err(|error| format!("the scene would be broken: {}", error.message))?);
    }
    edited.ok_or_else(|| "there is nothing to change".to_owned())
}

fn apply(file: &SceneFile, edit: &Edit) -> Result<String, String> {
    let text = &file.text[..];
    let root = file.spans().ok_or(ODD)?;
    let (span, missing) = root.walk(text, &edit.address);
    let items = span.items(text).ok_or(ODD)?;
    let mut splices = match &edit.change {
        Change::Numbers(values) if missing.is_empty() && items.len() == values.len() => {
            items.iter().zip(values).filter_map(|(item, &value)| set_number(text, &item.value, value)).collect()
        }
        Change::Numbers(values) => set(text, span, items.last(), missing, literal::numbers(values))?,
        Change::Text(value) => set(text, span, items.last(), missing, value.clone())?,
        Change::Append(value) if missing.is_empty() => insert(text, span, items.last(), value),
        Change::Append(value) => set(text, span, items.last(), missing, format!("[{value}]"))?,
        Change::Duplicate | Change::Remove => {
            let (last, around) = edit.address.split_last().ok_or(GONE)?;
            let list = root.walk(text, around).0;
            let item = list.find(text, last).filter(|_| missing.is_empty()).ok_or(GONE)?;
            match edit.change {
                Change::Duplicate => insert(text, list, Some(item), &text[item.start..item.end]),
                _ => remove(text, item),
            }
        }
    };
    let mut edited = text.to_owned();
    splices.sort_by_key(|(range, _)| range.start);
    for (range, replacement) in splices.into_iter().rev() {
        edited.replace_range(range, &replacement);
    }
    Ok(edited)
}

const ODD: &str = "the file's layout is not understood";
const GONE: &str = "that entry is no longer in the file";

fn set_number(text: &str, span: &Span, value: f32) -> Option<Splice> {
    let same = ron::from_str::<f32>(&text[span.range.clone()]) == Ok(value);
    (!same).then(|| (span.range.clone(), literal::numbers(&[value])))
}

/// Replaces the value at `span`, or adds after its `last` item the fields that lead to the new one.
fn set(text: &str, span: &Span, last: Option<&Item>, missing: &[Step], value: String) -> Result<Vec<Splice>, String> {
    let mut value = value;
    for (depth, step) in missing.iter().enumerate().rev() {
        let (entry, open, close) = match step {
            Step::Field(name) => (format!("{name}: {value}"), '(', ')'),
            Step::Key(name) => (format!("{}: {value}", literal::string(name)), '{', '}'),
            Step::Index(_) => return Err(GONE.to_owned()),
        };
        if depth == 0 && span.open.is_some() {
            return Ok(insert(text, span, last, &entry));
        }
        value = format!("{open}{entry}{close}");
    }
    Ok(vec![(span.range.clone(), value)])
}

/// The white space before `at`, if nothing else is before it on its line.
fn indentation(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    before.ends_with('\n').then(|| &text[before.len()..at])
}

/// Where the line that holds `at` ends, before its line break, if only a line comment or nothing lies between.
fn bare_line_end(text: &str, at: usize) -> Option<usize> {
    let rest = text[at..].split_once('\n')?.0.trim_end_matches('\r');
    let code = rest.trim_start();
    (code.is_empty() || code.starts_with("//")).then_some(at + rest.len())
}

/// Adds `entry` to a list, map or struct, after `previous` and laid out like it.
fn insert(text: &str, span: &Span, previous: Option<&Item>, entry: &str) -> Vec<Splice> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let at = |offset: usize, added: String| (offset..offset, added);
    let Some(previous) = previous else {
        let close = span.range.end - 1;
        return vec![match indentation(text, close) {
            Some(outer) => {
                let step = if text.contains("\n\t") { "\t" } else { "    " };
                at(close - outer.len(), format!("{outer}{step}{entry},{newline}"))
            }
            None => at(close, entry.to_owned()),
        }];
    };
    let after = previous.comma.map_or(previous.end, |comma| comma + 1);
    let comma = if previous.comma.is_some() { "," } else { "" };
    let mut splices = Vec::from_iter(previous.comma.is_none().then(|| at(after, ",".to_owned())));
    splices.push(match indentation(text, previous.start) {
        Some(indent) => at(bare_line_end(text, after).unwrap_or(after), format!("{newline}{indent}{entry}{comma}")),
        None => at(after, format!(" {entry}{comma}")),
    });
    splices
}

/// Removes an item and its comma, and its line if that leaves it blank. Comments beside it stay.
fn remove(text: &str, item: &Item) -> Vec<Splice> {
    let mut range = item.start..item.end;
    match item.comma {
        Some(comma) if text[item.end..comma].trim().is_empty() => range.end = comma + 1,
        Some(comma) => return vec![(range, String::new()), (comma..comma + 1, String::new())],
        None => {}
    }
    let rest = text[range.end..].trim_start_matches([' ', '\t']);
    let next_line = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n'));
    match (indentation(text, item.start), next_line) {
        (Some(indent), Some(next_line)) => range = item.start - indent.len()..text.len() - next_line.len(),
        _ => range.end = text.len() - rest.len(),
    }
    vec![(range, String::new())]
}

/// Moves an edit made against `old` to where the same things are in `new`, if that is plain to see.
pub fn rebase(edit: &Edit, old: &SceneFile, new: &SceneFile) -> Option<Edit> {
    let mut address = edit.address.clone();
    for depth in 1..address.len() {
        let Step::Index(index) = edit.address[depth] else { continue };
        let moved = match edit.address[depth - 1] {
            Step::Field("lights") => find_again(&old.scene.lights, index, &new.scene.lights, |a, b| a == b),
            Step::Field("post") => find_again(&old.scene.post, index, &new.scene.post, |a, b| a.shader == b.shader),
            _ => {
                let before = old.placement(&edit.address[..depth - 1]).map_or(&old.scene.models, |p| &p.children);
                let after = new.placement(&address[..depth - 1]).map_or(&new.scene.models, |p| &p.children);
                find_again(before, index, after, |a, b| a.name == b.name && (a.name.is_some() || a.model == b.model))
            }
        };
        address[depth] = Step::Index(moved?);
    }
    let mut change = edit.change.clone();
    if let (Change::Numbers(ours), Some(before), Some(theirs)) =
        (&mut change, numbers_at(old, &edit.address), numbers_at(new, &address))
        && [before.len(), theirs.len()] == [ours.len(); 2]
    {
        // The numbers that the edit left alone are the other save's.
        for at in 0..ours.len() {
            ours[at] = if ours[at] == before[at] { theirs[at] } else { ours[at] };
        }
    }
    Some(Edit { address, change })
}

/// A placement's transform, which has defaults, or else whatever numbers are written.
fn numbers_at(file: &SceneFile, address: &[Step]) -> Option<Vec<f32>> {
    match (file.placement(address), address.last()?) {
        (Some(placement), Step::Field("position")) => Some(placement.position.to_array().into()),
        (Some(placement), Step::Field("rotation")) => Some(placement.rotation.to_array().into()),
        (Some(placement), Step::Field("scale")) => Some(placement.scale.to_array().into()),
        _ => {
            let (span, []) = file.spans()?.walk(&file.text, address) else { return None };
            span.items(&file.text)?
                .iter()
                .map(|item| ron::from_str(&file.text[item.value.range.clone()]).ok())
                .collect()
        }
    }
}

/// An element is plainly the same if it is the only one of its kind, or the only equal one, before and after.
fn find_again<T: PartialEq>(before: &[T], index: usize, after: &[T], alike: impl Fn(&T, &T) -> bool) -> Option<usize> {
    if before == after {
        return Some(index);
    }
    let wanted = before.get(index)?;
    let only = |list: &[T], test: &dyn Fn(&T) -> bool| {
        let mut found = list.iter().enumerate().filter(|(_, other)| test(other)).map(|(index, _)| index);
        found.next().filter(|_| found.next().is_none())
    };
    let tests: [&dyn Fn(&T) -> bool; 2] = [&|other| alike(wanted, other), &|other| wanted == other];
    tests.into_iter().find_map(|test| only(before, test).and(only(after, test)))
}
