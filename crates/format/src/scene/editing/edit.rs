//! Changes to a scene's text that leave every other byte as it was.

use rustc_hash::FxHashMap;

pub use super::formatting::Element;
use super::formatting::{Formatting, Splice, spliced};
use crate::scene::syntax::spans::{Item, SyntaxNode};
use crate::scene::{Address, SceneFile, Step, literal};

/// A new field among these goes where a careful writer would put it.
const FIELD_ORDER: [&str; 5] = ["name", "model", "position", "rotation", "scale"];
const ODD: &str = "the file's layout is not understood";
const GONE: &str = "that entry is no longer in the file";

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// One number or a list. Where a list of that length is written, only the numbers that differ change.
    Numbers(Vec<f32>),
    /// Any value, as RON.
    Text(String),
    /// Gives an entry of a map another name.
    Key(String),
    /// Adds to the end of a list.
    Append(Vec<Element>),
    /// Takes the place of a list element and its comments.
    Replace(Element),
    /// Repeats a list element or a map's entry after itself, under a new name if it has one.
    Duplicate(Option<String>),
    /// Comments beside it stay.
    Remove,
    /// Removes a list element with its comments, since they go elsewhere.
    Cut,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub address: Address,
    pub change: Change,
}

impl Edit {
    /// The list element that it is in, or nothing for the scene's own fields.
    fn owner(&self) -> &[Step] {
        let last_index = self.address.iter().rposition(|step| matches!(step, Step::Index(_)));
        &self.address[..last_index.map_or(0, |at| at + 1)]
    }
}

/// The file after the edits, whose addresses all mean places in `file`.
///
/// Edits with different owners are made at once, so that the cost does not grow with their number. Those that make
/// others move come last.
pub fn apply_all(file: &SceneFile, edits: &[Edit]) -> Result<SceneFile, String> {
    let (mut rounds, mut last, mut counts) = (Vec::<Vec<&Edit>>::new(), Vec::new(), FxHashMap::default());
    for edit in edits {
        if matches!(edit.change, Change::Duplicate(_) | Change::Remove | Change::Cut) {
            last.push(edit);
            continue;
        }
        let round: &mut usize = counts.entry(edit.owner()).or_default();
        rounds.resize_with(rounds.len().max(*round + 1), Vec::new);
        rounds[*round].push(edit);
        *round += 1;
    }
    let mut edited = None;
    for round in rounds.into_iter().chain([last]).filter(|round| !round.is_empty()) {
        let so_far: &SceneFile = edited.as_ref().unwrap_or(file);
        let (formatting, root) = (Formatting::of(&so_far.text), so_far.spans().ok_or(ODD)?);
        let splices = round.into_iter().map(|edit| splices(&formatting, root, edit)).collect::<Result<Vec<_>, _>>()?;
        let text = spliced(&so_far.text, splices.concat());
        edited = Some(file.with_text(text).map_err(|error| format!("the scene would be broken: {}", error.message))?);
    }
    edited.ok_or_else(|| "there is nothing to change".to_owned())
}

/// The list elements at these addresses with their comments, as they would be after some edits to their fields.
pub fn excerpts(file: &SceneFile, addresses: &[Address], edits: &[Edit]) -> Result<Vec<Element>, String> {
    let edited = (!edits.is_empty()).then(|| apply_all(file, edits)).transpose()?;
    let file = edited.as_ref().unwrap_or(file);
    let (formatting, root) = (Formatting::of(&file.text), file.spans().ok_or(ODD)?);
    addresses.iter().map(|address| Ok(formatting.element(locate(&file.text, root, address)?.1))).collect()
}

/// Whether removing all that is at `address` would lose a comment that belongs to none of its elements.
pub fn has_comments_of_its_own(file: &SceneFile, address: &[Step], elements_take_theirs: bool) -> bool {
    let Some((list, [])) = file.spans().map(|root| root.walk(&file.text, address)) else { return true };
    let formatting = Formatting::of(&file.text);
    let remove =
        |item| if elements_take_theirs { formatting.cut(item) } else { vec![(item.start..item.end, String::new())] };
    let inside = list.items(&file.text).unwrap_or_default().iter().flat_map(remove);
    let from_start = |(range, text): Splice| (range.start - list.range.start..range.end - list.range.start, text);
    spliced(&file.text[list.range.clone()], inside.map(from_start).collect()).contains('/')
}

/// An item and what holds it.
fn locate<'a>(text: &str, root: &'a SyntaxNode, address: &[Step]) -> Result<(&'a SyntaxNode, &'a Item), String> {
    let (last, around) = address.split_last().ok_or(GONE)?;
    let (holder, missing) = root.walk(text, around);
    Ok((holder, holder.find(text, last).filter(|_| missing.is_empty()).ok_or(GONE)?))
}

fn splices(formatting: &Formatting, root: &SyntaxNode, edit: &Edit) -> Result<Vec<Splice>, String> {
    let text = formatting.text;
    let (node, missing) = root.walk(text, &edit.address);
    let (items, item) = (node.items(text).ok_or(ODD)?, || locate(text, root, &edit.address));
    Ok(match &edit.change {
        Change::Numbers(values) if missing.is_empty() && items.len() == values.len() => {
            items.iter().zip(values).filter_map(|(item, &value)| set_number(text, &item.value, value)).collect()
        }
        Change::Numbers(values) => set(formatting, node, missing, literal::numbers(values))?,
        Change::Text(value) => set(formatting, node, missing, value.clone())?,
        Change::Key(name) => vec![(item()?.1.key_range(text), literal::string(name))],
        Change::Append(elements) if missing.is_empty() => formatting.append(node, items.last(), elements),
        Change::Append(elements) => set(formatting, node, missing, Element::list(elements))?,
        Change::Replace(element) => formatting.replace(item()?.1, element),
        Change::Duplicate(name) => {
            let item = item()?.1;
            let written = match edit.address.last() {
                Some(Step::Key(_)) => Some(item.key_range(text)),
                _ => item.value.find(text, &Step::Field("name")).map(|field| field.value.range.clone()),
            };
            let rename = written.zip(name.as_deref().map(literal::string));
            formatting.insert_after(item, &[formatting.code_of(item, rename).into()])
        }
        Change::Remove => formatting.remove(item()?.1),
        Change::Cut => formatting.cut(item()?.1),
    })
}

fn set_number(text: &str, node: &SyntaxNode, value: f32) -> Option<Splice> {
    let same = ron::from_str::<f32>(&text[node.range.clone()]) == Ok(value);
    (!same).then(|| (node.range.clone(), literal::numbers(&[value])))
}

/// Replaces the value at `node`, or adds to it the fields that lead to the new one.
fn set(formatting: &Formatting, node: &SyntaxNode, missing: &[Step], mut value: String) -> Result<Vec<Splice>, String> {
    for (depth, step) in missing.iter().enumerate().rev() {
        let (entry, open, close) = match step {
            Step::Field(name) => (format!("{name}: {value}"), '(', ')'),
            Step::Key(name) => (format!("{}: {value}", literal::string(name)), '{', '}'),
            Step::Index(_) => return Err(GONE.to_owned()),
        };
        if depth == 0 && node.open.is_some() {
            let items = node.items(formatting.text).ok_or(ODD)?;
            return Ok(match (place_among(items, step).checked_sub(1), items.first()) {
                (Some(previous), _) => formatting.insert_after(&items[previous], &[entry.into()]),
                (None, Some(first)) => formatting.insert_before(first, &entry),
                (None, None) => formatting.insert_in_empty(node, &entry),
            });
        }
        // A view is too long to share a line with the next.
        let is_long = missing[..depth].last() == Some(&Step::Field("views"));
        value = format!("{open}{}{close}", if is_long { Element::block(&[entry.into()]) } else { entry });
    }
    Ok(vec![(node.range.clone(), formatting.indented_like(node.range.start, &value))])
}

/// How many of the items come before a new one. `children` stays last, since it is long.
fn place_among(items: &[Item], new: &Step) -> usize {
    let Step::Field(name) = new else { return items.len() };
    let rank = |name: &str| FIELD_ORDER.iter().position(|other| *other == name);
    match rank(name) {
        Some(own) => {
            let comes_first = |item: &Item| item.key.as_deref().and_then(rank).is_some_and(|other| other < own);
            items.iter().rposition(comes_first).map_or(0, |at| at + 1)
        }
        None => items.len() - usize::from(items.last().is_some_and(|last| last.key.as_deref() == Some("children"))),
    }
}
