//! Reading a scene again at the cost of what changed: placements whose text is the same are not parsed anew.
//!
//! The text is only cut up here, and every new piece still goes through the parser. At anything unusual or wrong this
//! gives up, and the whole text is parsed.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use crate::limits;
use crate::scene::syntax::spans::{Item, SyntaxNode};
use crate::scene::syntax::tokens::Tokens;
use crate::scene::{Placement, Scene, SceneFile, Step, parser_options};

/// Returns the scene that `text` describes, or `None` if the whole text has to be parsed. `root` is its syntax tree.
pub fn reread(earlier: &SceneFile, text: &str, root: &SyntaxNode) -> Option<Scene> {
    // An attribute holds for the whole text, so a piece that is parsed alone would lose it.
    let has_attribute = |text| Tokens { text, at: 0 }.next().is_some_and(|first| first.starts_with('#'));
    if has_attribute(&earlier.text) || has_attribute(text) {
        return None;
    }
    let texts = Texts { old: &earlier.text, new: text };
    let parent = Parent {
        old: earlier.spans()?,
        new: root,
        new_range: 0..text.len(),
        old_placements: &earlier.scene.models,
        level: 0,
    };
    let (scene, models) = texts.reread(&parent)?;
    Some(Scene { models, ..scene })
}

struct Texts<'a> {
    old: &'a str,
    new: &'a str,
}

/// A record that holds a list of placements: the scene with its `models`, or a placement with its `children`.
struct Parent<'a> {
    old: &'a SyntaxNode,
    new: &'a SyntaxNode,
    /// The record's bytes in the new text, with any `Some(..)` or comments around it.
    new_range: Range<usize>,
    old_placements: &'a [Arc<Placement>],
    /// The number of lists of placements that the record lies in, which is 0 for the scene.
    level: usize,
}

impl Texts<'_> {
    /// Returns the parent record with an empty list, and the placements that belong in that list.
    fn reread<T: DeserializeOwned>(&self, parent: &Parent) -> Option<(T, Vec<Arc<Placement>>)> {
        let field = Step::Field(if parent.level == 0 { "models" } else { "children" });
        let old_items = parent.old.find(self.old, &field)?.value.items(self.old)?;
        let new_list = &parent.new.find(self.new, &field)?.value;
        let new_items = new_list.items(self.new)?;

        let before_entries = &self.new[parent.new_range.start..=new_list.open?];
        let after_entries = &self.new[new_list.range.end - 1..parent.new_range.end];
        let record = parse(&[before_entries, after_entries].concat(), parent.level)?;

        let old_texts = old_items.iter().map(|item| &self.old[item.start..item.end]);
        let old_by_text = LazyCell::new(|| old_texts.zip(parent.old_placements).collect::<FxHashMap<_, _>>());
        let mut placements = Vec::with_capacity(new_items.len());
        for (index, item) in new_items.iter().enumerate() {
            let text = &self.new[item.start..item.end];
            let old = old_items.get(index).zip(parent.old_placements.get(index));
            placements.push(match old {
                Some((old_item, placement)) if self.old[old_item.start..old_item.end] == *text => placement.clone(),
                // Many entries change their index only when some come or go, so the map is rarely worth making.
                _ if old_items.len() != new_items.len() && old_by_text.contains_key(text) => old_by_text[text].clone(),
                _ => {
                    let reused = old.and_then(|(old_item, old)| self.reread_group(old_item, old, item, parent.level));
                    Arc::new(reused.or_else(|| parse(text, parent.level))?)
                }
            });
        }
        Some((record, placements))
    }

    /// Reads a changed placement that had children, and keeps those of them that have not changed.
    fn reread_group(&self, old_item: &Item, old: &Placement, new_item: &Item, level: usize) -> Option<Placement> {
        if old.children.is_empty() {
            return None;
        }
        let (placement, children) = self.reread(&Parent {
            old: &old_item.value,
            new: &new_item.value,
            new_range: new_item.start..new_item.end,
            old_placements: &old.children,
            level: level + 1,
        })?;
        Some(Placement { children, ..placement })
    }
}

/// Parses a piece that lies `level` lists deep, and so may itself nest that much less.
fn parse<T: DeserializeOwned>(text: &str, level: usize) -> Option<T> {
    parser_options(limits::DEPTH.checked_sub(level + 1)?).from_str(text).ok()
}
