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
use crate::scene::{Placement, Scene, SceneFile, Step, options};

type List = Vec<Arc<Placement>>;

/// The old text and the new.
#[derive(Clone, Copy)]
struct Texts<'a>(&'a str, &'a str);

/// `root` is the span of `text`.
pub fn reread(earlier: &SceneFile, text: &str, root: &SyntaxNode) -> Option<Scene> {
    // An attribute holds for the whole text, and so would be lost on a piece.
    let has_attribute = |text| Tokens { text, at: 0 }.next().is_some_and(|first| first.starts_with('#'));
    if has_attribute(&earlier.text) || has_attribute(text) {
        return None;
    }
    let texts = Texts(&earlier.text, text);
    let (scene, models) = texts.around_list([earlier.spans()?, root], 0..text.len(), &earlier.scene.models, 0)?;
    Some(Scene { models, ..scene })
}

impl Texts<'_> {
    /// The scene, or further down a placement, without its list of placements; and that list. `whole` is its new text.
    fn around_list<T: DeserializeOwned>(
        &self,
        [old, new]: [&SyntaxNode; 2],
        whole: Range<usize>,
        kept: &List,
        level: usize,
    ) -> Option<(T, List)> {
        let (Self(old_text, new_text), field) = (*self, Step::Field(if level == 0 { "models" } else { "children" }));
        let (old, list) = (old.find(old_text, &field)?.value.items(old_text)?, &new.find(new_text, &field)?.value);
        let old_pieces = old.iter().map(|item| &old_text[item.start..item.end]).zip(kept);
        let (known, items) = (LazyCell::new(|| FxHashMap::from_iter(old_pieces)), list.items(new_text)?);
        let element = |(index, item): (usize, &Item)| {
            let in_parts = || {
                let children = &kept.get(index).filter(|kept| !kept.children.is_empty())?.children;
                let spans = [&old.get(index)?.value, &item.value];
                let (rest, children) = self.around_list(spans, item.start..item.end, children, level + 1)?;
                Some(Placement { children, ..rest })
            };
            let text = &new_text[item.start..item.end];
            let in_place =
                kept.get(index).filter(|_| old.get(index).is_some_and(|old| old_text[old.start..old.end] == *text));
            // Many move only when some come or go.
            let elsewhere = || (old.len() != items.len()).then(|| known.get(text).copied())?;
            in_place.or_else(elsewhere).cloned().or_else(|| in_parts().or_else(|| parse(text, level)).map(Arc::new))
        };
        let around = [&new_text[whole.start..=list.open?], &new_text[list.range.end - 1..whole.end]].concat();
        Some((parse(&around, level)?, items.iter().enumerate().map(element).collect::<Option<_>>()?))
    }
}

fn parse<T: DeserializeOwned>(text: &str, level: usize) -> Option<T> {
    options(limits::DEPTH.checked_sub(level + 1)?).from_str(text).ok()
}
