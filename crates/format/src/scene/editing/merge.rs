//! A three-way merge of scene files, which lets undo and redo work on a file that was edited by hand since.
//!
//! The merge follows the structure of the text. It finds the values that differ between `base` and `ours`, finds the
//! same values in `theirs` by identity, and changes them there. It refuses if one cannot be found for certain, or no
//! longer is as it was in `base`.

use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::formatting::{Element, Formatting, Splice, spliced};
use super::identity::{Items, Match, content, content_without, label, match_items};
use crate::scene::Step;
use crate::scene::syntax::spans::{Item, SyntaxNode};
use crate::scene::syntax::tokens::comments_in;

/// Why a change cannot be made in the edited file. Each variant holds the user's name for what the change is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Conflict {
    Changed(String),
    Missing(String),
    Ambiguous(String),
    NameTaken(String),
}

impl Conflict {
    /// Returns the conflict for a file whose changes cannot be told apart in more detail.
    pub fn whole_file() -> Self {
        Self::Changed(Subject::default().to_string())
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Changed(subject) => write!(formatter, "{subject} has since been changed in your editor"),
            Self::Missing(subject) => {
                write!(formatter, "{subject} has since been removed, renamed or regrouped in your editor")
            }
            Self::Ambiguous(subject) => write!(
                formatter,
                "after the changes in your editor, {subject} cannot be told from its look-alikes, as it has no name of \
                 its own"
            ),
            Self::NameTaken(subject) => write!(formatter, "{subject} has since been added again in your editor"),
        }
    }
}

/// Returns `theirs` with the change from `base` to `ours` made in it. All three must be valid scenes.
///
/// Where `theirs` has the same bytes as `base`, the result has the same bytes as `ours`.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<String, Conflict> {
    if base == theirs {
        return Ok(ours.to_owned());
    }
    let root = |text| SyntaxNode::root(text).ok_or_else(Conflict::whole_file);
    let roots = Versions { base: &root(base)?, ours: &root(ours)?, theirs: &root(theirs)? };
    let files = Versions { base: &Formatting::of(base), ours: &Formatting::of(ours), theirs: &Formatting::of(theirs) };
    let mut merger = Merger { files, splices: Vec::new(), removals: Vec::new() };
    merger.merge_value(roots, &Subject::default())?;
    merger.finish()
}

/// The same thing in each of the three texts.
#[derive(Clone, Copy)]
struct Versions<T> {
    base: T,
    ours: T,
    theirs: T,
}

/// What a message calls a value, such as "the `position` of `crate 2`".
#[derive(Clone, Default)]
struct Subject {
    /// The innermost placement, light or pass around the value.
    owner: Option<String>,
    /// The innermost field or map key inside the owner.
    key: Option<String>,
}

impl Subject {
    /// Returns the subject of an item inside this one.
    fn inner(&self, text: &str, item: &Item) -> Self {
        if item.key.is_some() {
            return Self { owner: self.owner.clone(), key: item.key.clone() };
        }
        let Some(open) = item.value.open else { return self.clone() };
        let string = |field| {
            let value = &item.value.find(text, &Step::Field(field))?.value;
            ron::from_str::<String>(&text[value.range.clone()]).ok()
        };
        let owner = match string("name").or_else(|| string("model")).or_else(|| string("shader")) {
            Some(name) => format!("`{name}`"),
            None if self.key.as_deref() == Some("lights") => {
                format!("a {} light", text[item.value.range.start..open].trim().to_lowercase())
            }
            None => format!("an entry of `{}`", self.key.as_deref().unwrap_or_default()),
        };
        Self { owner: Some(owner), key: None }
    }

    fn changed(&self) -> Conflict {
        Conflict::Changed(self.to_string())
    }

    /// Returns the index that was found, or else why there is none.
    fn require(&self, found: Match) -> Result<usize, Conflict> {
        match found {
            Match::Found(index) => Ok(index),
            Match::Missing => Err(Conflict::Missing(self.to_string())),
            Match::Ambiguous => Err(Conflict::Ambiguous(self.to_string())),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.owner, &self.key) {
            (Some(owner), Some(key)) => write!(formatter, "the `{key}` of {owner}"),
            (Some(owner), None) => formatter.write_str(owner),
            (None, Some(key)) => write!(formatter, "`{key}`"),
            (None, None) => formatter.write_str("the scene"),
        }
    }
}

/// A list, struct or map whose items are being merged.
struct Container<'a> {
    nodes: Versions<&'a SyntaxNode>,
    items: Versions<&'a [Item]>,
    /// Where each item of `base` is in `theirs`.
    in_theirs: Vec<Match>,
    /// The line comments between the items.
    base_comments: FxHashSet<&'a str>,
    our_comments: FxHashSet<&'a str>,
    /// The keys and names that `theirs` has and `base` has not.
    their_new_labels: FxHashSet<String>,
    subject: Subject,
}

/// A run of items in `base` that `ours` replaces with a run of its own. Either run may be empty.
struct Hunk {
    removed: Range<usize>,
    added: Range<usize>,
}

/// An item of `theirs` that is to go.
struct Removal {
    start: usize,
    takes_comments: bool,
}

struct Merger<'a> {
    files: Versions<&'a Formatting<'a>>,
    /// The changes to the text of `theirs`.
    splices: Vec<Splice>,
    /// Removals are made after the splices, since a removal may take the comma that an insertion needs.
    removals: Vec<Removal>,
}

impl<'a> Merger<'a> {
    /// Whether bytes can be copied from `ours` to `theirs` with no change of line ends or indentation.
    fn can_copy_bytes(&self) -> bool {
        self.files.base.is_laid_out_like(self.files.theirs)
    }

    fn merge_value(&mut self, nodes: Versions<&'a SyntaxNode>, subject: &Subject) -> Result<(), Conflict> {
        let Versions { base, ours, theirs } = self.files;
        let base_code = &base.text[nodes.base.range.clone()];
        let our_code = &ours.text[nodes.ours.range.clone()];
        let their_code = &theirs.text[nodes.theirs.range.clone()];
        if base_code == our_code {
            return Ok(());
        }
        if base_code == their_code && self.can_copy_bytes() {
            self.splices.push((nodes.theirs.range.clone(), our_code.to_owned()));
            return Ok(());
        }
        let our_content = content(our_code);
        if our_content == content(base_code) || our_content == content(their_code) {
            return Ok(());
        }

        if let Some(items) = self.items_of(nodes) {
            let is_vector =
                |items: &[Item], text: &str| !items.is_empty() && items.iter().all(|item| is_number(text, item));
            if !is_vector(items.base, base.text) && !is_vector(items.ours, ours.text) {
                return self.merge_items(nodes, items, subject);
            }
            if items.base.len() == items.ours.len() && items.base.len() == items.theirs.len() {
                for ((base, ours), theirs) in items.base.iter().zip(items.ours).zip(items.theirs) {
                    self.merge_value(
                        Versions { base: &base.value, ours: &ours.value, theirs: &theirs.value },
                        subject,
                    )?;
                }
                return Ok(());
            }
        }
        if !says_the_same(base_code, their_code) {
            return Err(subject.changed());
        }
        let code = ours.unindented(nodes.ours.range.start, our_code);
        self.splices.push((nodes.theirs.range.clone(), theirs.indented_like(nodes.theirs.range.start, &code)));
        Ok(())
    }

    /// Returns `None` unless the value has brackets in all three texts.
    fn items_of(&self, nodes: Versions<&'a SyntaxNode>) -> Option<Versions<&'a [Item]>> {
        let items = |node: &'a SyntaxNode, file: &Formatting| node.open.and(node.items(file.text));
        Some(Versions {
            base: items(nodes.base, self.files.base)?,
            ours: items(nodes.ours, self.files.ours)?,
            theirs: items(nodes.theirs, self.files.theirs)?,
        })
    }

    fn merge_items(
        &mut self,
        nodes: Versions<&'a SyntaxNode>,
        items: Versions<&'a [Item]>,
        subject: &Subject,
    ) -> Result<(), Conflict> {
        let Versions { base, ours, theirs } = self.files;
        let base_items = Items { formatting: base, items: items.base };
        let mut their_new_labels = names_in(theirs.text, items.theirs);
        for name in names_in(base.text, items.base) {
            their_new_labels.remove(&name);
        }
        let container = Container {
            nodes,
            items,
            in_theirs: match_items(base_items, Items { formatting: theirs, items: items.theirs }),
            base_comments: comments_between(base.text, nodes.base, items.base),
            our_comments: comments_between(ours.text, nodes.ours, items.ours),
            their_new_labels,
            subject: subject.clone(),
        };

        let is_map = base.text[..nodes.base.range.end].ends_with('}');
        let pairs = kept_items(base_items, Items { formatting: ours, items: items.ours }, is_map);
        let mut hunk = Hunk { removed: 0..0, added: 0..0 };
        for (base_index, our_index) in pairs {
            hunk.removed.end = base_index;
            hunk.added.end = our_index;
            self.merge_hunk(&container, &hunk)?;
            self.merge_kept_item(&container, base_index, our_index)?;
            hunk.removed.start = base_index + 1;
            hunk.added.start = our_index + 1;
        }
        hunk.removed.end = items.base.len();
        hunk.added.end = items.ours.len();
        self.merge_hunk(&container, &hunk)
    }

    /// Merges an item that is in both `base` and `ours`.
    fn merge_kept_item(
        &mut self,
        container: &Container<'a>,
        base_index: usize,
        our_index: usize,
    ) -> Result<(), Conflict> {
        let Versions { base, ours, theirs } = self.files;
        let base_item = &container.items.base[base_index];
        let our_item = &container.items.ours[our_index];
        if base.text[base_item.span()] == ours.text[our_item.span()] {
            return Ok(());
        }
        let subject = container.subject.inner(base.text, base_item);
        let their_item = &container.items.theirs[subject.require(container.in_theirs[base_index])?];
        if label(base.text, base_item) != label(ours.text, our_item) {
            self.check_name_is_free(container, our_item)?;
        }
        if base_item.key != our_item.key {
            let key = &ours.text[our_item.key_range(ours.text)];
            self.splices.push((their_item.key_range(theirs.text), key.to_owned()));
        }
        self.merge_value(
            Versions { base: &base_item.value, ours: &our_item.value, theirs: &their_item.value },
            &subject,
        )
    }

    fn check_name_is_free(&self, container: &Container, our_item: &Item) -> Result<(), Conflict> {
        let text = self.files.ours.text;
        if container.their_new_labels.contains(&label(text, our_item)) {
            return Err(Conflict::NameTaken(container.subject.inner(text, our_item).to_string()));
        }
        Ok(())
    }

    fn merge_hunk(&mut self, container: &Container<'a>, hunk: &Hunk) -> Result<(), Conflict> {
        if hunk.removed.is_empty() && hunk.added.is_empty() {
            return Ok(());
        }
        let added = &container.items.ours[hunk.added.clone()];
        for item in added {
            self.check_name_is_free(container, item)?;
        }
        if let Some(splice) = self.exact_splice(container, hunk) {
            self.splices.push(splice);
            return Ok(());
        }
        for index in hunk.removed.clone() {
            self.remove(container, index)?;
        }
        if !added.is_empty() {
            self.insert(container, hunk);
        }
        Ok(())
    }

    /// Returns the splice that gives the very bytes of `ours`, if `theirs` has left the text between the hunk's two
    /// neighbours alone.
    fn exact_splice(&self, container: &Container, hunk: &Hunk) -> Option<Splice> {
        let Container { nodes, items, in_theirs, .. } = container;
        let their_start = match hunk.removed.start.checked_sub(1) {
            Some(previous) => in_theirs[previous].index()? + 1,
            None => 0,
        };
        let their_end = match in_theirs.get(hunk.removed.end) {
            Some(next) => next.index()?,
            None => items.theirs.len(),
        };
        if their_start + hunk.removed.len() != their_end || !self.can_copy_bytes() {
            return None;
        }
        let in_base = span_between_neighbours(nodes.base, items.base, hunk.removed.clone());
        let in_ours = span_between_neighbours(nodes.ours, items.ours, hunk.added.clone());
        let replaced = span_between_neighbours(nodes.theirs, items.theirs, their_start..their_end);
        let is_untouched = self.files.base.text[in_base] == self.files.theirs.text[replaced.clone()];
        is_untouched.then(|| (replaced, self.files.ours.text[in_ours].to_owned()))
    }

    /// Removes an item of `base` from `theirs`, unless that would lose something that was written since.
    fn remove(&mut self, container: &Container, base_index: usize) -> Result<(), Conflict> {
        let Versions { base, theirs, .. } = self.files;
        let base_item = &container.items.base[base_index];
        let subject = container.subject.inner(base.text, base_item);
        let their_item = &container.items.theirs[subject.require(container.in_theirs[base_index])?];
        if !says_the_same(&base.text[base_item.span()], &theirs.text[their_item.span()]) {
            return Err(subject.changed());
        }
        let comments = base.comment_lines(base_item);
        let takes_comments = comments == theirs.comment_lines(their_item)
            && !comments.iter().any(|comment| container.our_comments.contains(comment));
        self.removals.push(Removal { start: their_item.start, takes_comments });
        Ok(())
    }

    /// Inserts a hunk's new items beside one of the neighbours that they had, or else at the end.
    fn insert(&mut self, container: &Container, hunk: &Hunk) {
        let Versions { ours, theirs, .. } = self.files;
        let mut elements = Vec::new();
        for item in &container.items.ours[hunk.added.clone()] {
            // Deleting a placement leaves its comments in the file, whereas moving it takes them along.
            let has_left_comments = ours.comment_lines(item).iter().any(|line| container.base_comments.contains(line));
            elements.push(if has_left_comments { Element::from(ours.code_of(item, None)) } else { ours.element(item) });
        }
        let neighbour =
            |base_index: usize| Some(&container.items.theirs[container.in_theirs.get(base_index)?.index()?]);
        let splices = if let Some(previous) = hunk.removed.start.checked_sub(1).and_then(neighbour) {
            theirs.insert_after(previous, &elements)
        } else if let Some(next) = neighbour(hunk.removed.end) {
            theirs.insert_before(next, &elements)
        } else {
            theirs.append(container.nodes.theirs, container.items.theirs.last(), &elements)
        };
        self.splices.extend(splices);
    }

    fn finish(mut self) -> Result<String, Conflict> {
        self.splices.sort_by_key(|(range, _)| range.start);
        self.removals.sort_by_key(|removal| removal.start);
        let mut splices = self.splices.iter().peekable();
        let mut growth = 0;
        for removal in &mut self.removals {
            while let Some((range, new)) = splices.next_if(|(range, _)| range.end <= removal.start) {
                growth += new.len() as isize - range.len() as isize;
            }
            removal.start = removal.start.saturating_add_signed(growth);
        }

        let text = spliced(self.files.theirs.text, self.splices);
        let root = SyntaxNode::root(&text).ok_or_else(Conflict::whole_file)?;
        let formatting = Formatting::of(&text);
        let mut cuts = Vec::new();
        for removal in self.removals {
            let item = root.item_starting_at(&text, removal.start).ok_or_else(Conflict::whole_file)?;
            cuts.extend(if removal.takes_comments { formatting.cut(item) } else { formatting.remove(item) });
        }
        Ok(spliced(&text, cuts))
    }
}

/// Pairs the items that a change in the window kept, in order, as indices into `base` and `ours`.
///
/// Such a change never reorders a list. An item that is left unpaired counts as removed and added again, which can
/// only make the merge refuse more.
fn kept_items(base: Items, ours: Items, is_map: bool) -> Vec<(usize, usize)> {
    let base_text = base.formatting.text;
    let our_text = ours.formatting.text;
    if base.items.len() == ours.items.len() {
        let is_kept = |&index: &usize| {
            let old = &base.items[index];
            let new = &ours.items[index];
            let can_be_renamed = is_map || old.key.is_none();
            label(base_text, old) == label(our_text, new)
                || (can_be_renamed && content_without(base_text, old, "name") == content_without(our_text, new, "name"))
        };
        return (0..base.items.len()).filter(is_kept).map(|index| (index, index)).collect();
    }

    // Equal items at both ends are paired first, so that a duplicate of an unnamed placement is told from its original.
    let is_equal = |(old, new): &(&Item, &Item)| base_text[old.span()] == our_text[new.span()];
    let prefix = base.items.iter().zip(ours.items).take_while(is_equal).count();
    let suffix = base.items[prefix..].iter().rev().zip(ours.items[prefix..].iter().rev()).take_while(is_equal).count();
    let base_end = base.items.len() - suffix;
    let our_end = ours.items.len() - suffix;
    let middle = match_items(
        Items { items: &base.items[prefix..base_end], ..base },
        Items { items: &ours.items[prefix..our_end], ..ours },
    );

    let mut pairs: Vec<_> = (0..prefix).map(|index| (index, index)).collect();
    for (base_index, found) in middle.into_iter().enumerate() {
        if let Match::Found(our_index) = found
            && pairs.last().is_none_or(|&(_, previous)| previous < prefix + our_index)
        {
            pairs.push((prefix + base_index, prefix + our_index));
        }
    }
    pairs.extend((0..suffix).map(|index| (base_end + index, our_end + index)));
    pairs
}

/// Whether an item is a component of a vector. Those are merged by position.
fn is_number(text: &str, item: &Item) -> bool {
    item.key.is_none() && item.value.open.is_none() && !text[item.span()].contains('"')
}

/// Whether two pieces of RON have the same values and the same comments.
fn says_the_same(first: &str, second: &str) -> bool {
    let comment_words = |code| comments_in(code).flat_map(str::split_whitespace);
    content(first) == content(second) && comment_words(first).eq(comment_words(second))
}

/// Returns the labels of the items that have a key or a name.
fn names_in(text: &str, items: &[Item]) -> FxHashSet<String> {
    let is_named = |item: &&Item| item.key.is_some() || item.value.find(text, &Step::Field("name")).is_some();
    items.iter().filter(is_named).map(|item| label(text, item)).collect()
}

/// Returns the span from the end of the item before `run` to the start of the one after it, or to the brackets.
fn span_between_neighbours(container: &SyntaxNode, items: &[Item], run: Range<usize>) -> Range<usize> {
    let inside = container.inside();
    let start = items[..run.start].last().map_or(inside.start, |previous| previous.end);
    start..items.get(run.end).map_or(inside.end, |next| next.start)
}

/// Returns the line comments that lie between a container's items, and not inside them.
fn comments_between<'a>(text: &'a str, container: &SyntaxNode, items: &[Item]) -> FxHashSet<&'a str> {
    let gaps = (0..=items.len()).map(|index| &text[span_between_neighbours(container, items, index..index)]);
    gaps.flat_map(str::lines).filter_map(|line| Some(line[line.find("//")?..].trim_end())).collect()
}
