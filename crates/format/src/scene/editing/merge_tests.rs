//! Tests that an undo in a file that was edited by hand changes the right thing or nothing.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::edit::{Conflict, merge};
use crate::scene::{Placement, parse};

const BASE: &str = r#"Scene(
    models: [
        (name: "a", position: (1, 0, 0)),
        (name: "b", position: (1, 0, 0)), // far
        (model: "x", scale: 2),
        (model: "x", scale: 3),
    ],
    lights: [Point(position: (0, 1, 0)), Point(position: (0, 2, 0))],
    views: {"top": (fov: 10), "side": (fov: 10)},
)
"#;
const LINE_A: &str = "        (name: \"a\", position: (1, 0, 0)),\n";

/// Merges two replacements in `BASE`.
fn merge_replacements(ours: [&str; 2], theirs: [&str; 2]) -> Result<String, String> {
    let replaced = |[old, new]: [&str; 2]| {
        assert!(BASE.contains(old), "{old}");
        BASE.replacen(old, new, 1)
    };
    merge(BASE, &replaced(ours), &replaced(theirs)).map_err(|conflict| conflict.to_string())
}

#[test]
fn changes_to_other_values_are_both_kept() {
    let ours = |text: &str| text.replace("\"a\", position: (1,", "\"a\", position: (0,");
    let others: [fn(&str) -> String; 6] = [
        |text| text.replace("far", "n\u{e4}her"),
        |text| text.replacen("0, 0)", "0, 1)", 1),
        |text| text.replacen("0)),", "0), scale: 2),", 1),
        |text| text.replace("[\n", "[\n    (name: \"c\", position: (1, 0, 0)),\n"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace("    ", "\t"),
    ];
    for theirs in others {
        assert_eq!(merge(BASE, &ours(BASE), &theirs(BASE)), Ok(theirs(&ours(BASE))));
    }
}

#[test]
fn a_line_goes_though_its_indentation_changed_but_not_if_it_was_edited() {
    let without_a = BASE.replace(LINE_A, "");
    assert_eq!(merge(BASE, &without_a, &BASE.replace("    ", "\t")), Ok(without_a.replace("    ", "\t")));
    assert_eq!(merge(BASE, &without_a, &BASE.replacen("(1,", "(2,", 1)), Err(Conflict::Changed("`a`".into())));
    assert!(merge(BASE, &without_a, &BASE.replacen("(1,", "(1, /* mine */", 1)).is_err());
    assert_eq!(
        merge_replacements(["(1,", "(3,"], ["(1,", "(2,"]).unwrap_err(),
        "the `position` of `a` has since been changed in your editor"
    );
}

#[test]
fn lights_and_views_are_found_after_a_swap() {
    let lights = ["(0, 1, 0)), Point(position: (0, 2, 0))", "(0, 2, 0)), Point(position: (0, 1, 0))"];
    let merged = merge_replacements(["(0, 1, 0)", "(5, 1, 0)"], lights).unwrap();
    assert!(merged.contains("[Point(position: (0, 2, 0)), Point(position: (5, 1, 0))]"), "{merged}");

    let views = [r#""top": (fov: 10), "side""#, r#""side": (fov: 10), "top""#];
    let merged = merge_replacements([r#""top": (fov: 10)"#, r#""top": (fov: 20)"#], views).unwrap();
    assert!(merged.contains(r#"{"side": (fov: 10), "top": (fov: 20)}"#), "{merged}");
    let merged = merge_replacements(["top", "above"], ["(fov: 10)", "(fov: 30)"]).unwrap();
    assert!(merged.contains(r#"{"above": (fov: 30), "side": (fov: 10)}"#), "{merged}");
}

#[test]
fn a_target_that_cannot_be_found_for_certain_is_refused() {
    let refusal = |ours, theirs| merge_replacements(ours, theirs).unwrap_err();
    let rescale = ["scale: 2", "scale: 4"];
    assert!(refusal(rescale, ["scale: 2", "scale: 2, visible: false"]).contains("`x` cannot be told from"));
    assert!(refusal(rescale, ["scale: 3", "scale: 2"]).contains("`x` cannot be told from"));
    assert!(refusal(["(1,", "(3,"], ["\"a\"", "\"c\""]).contains("`a` has since been removed, renamed"));
    let add_c = [LINE_A, &format!("{LINE_A}(name: \"c\"),\n")];
    assert!(refusal(add_c, ["scale: 3),", "scale: 3), (name: \"c\"),"]).contains("`c` has since been added again"));
}

#[test]
fn a_group_comes_apart_in_the_new_layout_with_its_comments() {
    let flat =
        "(\n    models: [\n        // Above.\n        (name: \"a\"), // Beside.\n        (name: \"b\"),\n    ],\n)";
    let grouped = "(\n    models: [\n        (name: \"group\", children: [\n            // Above.\n            \
                   (name: \"a\"), // Beside.\n        ]),\n        (name: \"b\"),\n    ],\n)";
    let relaid = |text: &str| text.replace("    ", "\t").replace('\n', "\r\n");
    assert_eq!(merge(grouped, flat, &relaid(grouped)), Ok(relaid(flat)));
    assert_eq!(merge(flat, grouped, &relaid(flat)), Ok(relaid(grouped)));
}

/// A placement whose `id` is not written, so that the test knows which one it is and the merge does not.
#[derive(Clone, Debug)]
struct Crate {
    id: usize,
    name: Option<String>,
    position: [usize; 3],
    /// The `id` of its parent.
    parent: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Style {
    indent: &'static str,
    newline: &'static str,
    has_trailing_commas: bool,
}

const PLAIN: Style = Style { indent: "    ", newline: "\n", has_trailing_commas: true };

fn write_list(crates: &[Crate], parent: Option<usize>, style: Style, depth: usize) -> String {
    let mut lines = Vec::new();
    for Crate { id, name, position: [x, y, z], .. } in crates.iter().filter(|item| item.parent == parent) {
        let mut fields = name.as_ref().map_or(String::new(), |name| format!("name: \"{name}\", "));
        fields += &format!("model: \"builtin:cube\", position: ({x}, {y}, {z})");
        if crates.iter().any(|child| child.parent == Some(*id)) {
            fields += &format!(", children: {}", write_list(crates, Some(*id), style, depth + 1));
        }
        lines.push(format!("{}{}({fields})", style.newline, style.indent.repeat(depth + 1)));
    }
    let comma = if style.has_trailing_commas && !lines.is_empty() { "," } else { "" };
    format!("[{}{comma}{}{}]", lines.join(","), style.newline, style.indent.repeat(depth))
}

fn write(crates: &[Crate], style: Style) -> String {
    let Style { indent, newline, .. } = style;
    format!("Scene({newline}{indent}models: {}{newline})", write_list(crates, None, style, 1))
}

/// Describes a scene in a way that does not depend on the order of its placements.
fn meaning(text: &str) -> String {
    fn describe(placements: &[std::sync::Arc<Placement>]) -> String {
        let describe_one =
            |item: &Placement| format!("{:?} {} [{}]", item.name, item.position, describe(&item.children));
        let mut lines: Vec<_> = placements.iter().map(|item| describe_one(item)).collect();
        lines.sort();
        lines.join("; ")
    }
    let file = parse(&Path::new("scene.ron").into(), text.to_owned());
    describe(&file.unwrap_or_else(|error| panic!("{} in\n{text}", error.message)).scene.models)
}

/// What undo or redo is to do to the crate with the id `TARGET`.
#[derive(Clone, Copy, Debug)]
enum WindowEdit {
    Lift,
    Rename,
    Delete,
    Duplicate,
    Reparent,
}

const TARGET: usize = 2;
const CRATES: usize = 6;

impl WindowEdit {
    fn applied_to(self, crates: &[Crate]) -> Vec<Crate> {
        let mut crates = crates.to_vec();
        let index = crates.iter().position(|item| item.id == TARGET).unwrap();
        let target = &mut crates[index];
        match self {
            Self::Lift => target.position[1] = 3,
            Self::Rename => target.name = Some("renamed".into()),
            Self::Delete => drop(crates.remove(index)),
            Self::Duplicate => {
                let copy = Crate { id: 100, name: target.name.as_ref().map(|_| "copy".into()), ..target.clone() };
                crates.insert(index + 1, copy);
            }
            Self::Reparent => {
                let moved = Crate { parent: target.parent.xor(Some(0)), ..target.clone() };
                crates.remove(index);
                crates.push(moved);
            }
        }
        crates
    }
}

#[derive(Clone, Debug)]
enum HandEdit {
    Swap(Index, Index),
    /// Inserts a copy of a crate that differs only in its name, and in its place if `is_moved`.
    AddLookAlike {
        original: Index,
        position: Index,
        is_moved: bool,
    },
    /// Changes a number that no edit in the window touches.
    Push(Index),
}

impl HandEdit {
    fn apply(&self, crates: &mut Vec<Crate>) {
        let count = crates.len();
        match self {
            Self::Swap(first, second) => crates.swap(first.index(count), second.index(count)),
            Self::AddLookAlike { original, position, is_moved } => {
                let mut copy = Crate { id: count, ..original.get(crates).clone() };
                copy.name = copy.name.map(|_| format!("crate{count}"));
                if *is_moved {
                    copy.position[0] = count;
                }
                crates.insert(position.index(count + 1), copy);
            }
            Self::Push(which) => which.get_mut(crates).position[2] += 1,
        }
    }
}

fn hand_edits() -> impl Strategy<Value = Vec<HandEdit>> {
    let edit = prop_oneof![
        3 => any::<(Index, Index)>().prop_map(|(first, second)| HandEdit::Swap(first, second)),
        2 => any::<(Index, Index, bool)>()
            .prop_map(|(original, position, is_moved)| HandEdit::AddLookAlike { original, position, is_moved }),
        1 => any::<Index>().prop_map(HandEdit::Push),
    ];
    prop::collection::vec(edit, 0..5)
}

fn styles() -> impl Strategy<Value = Style> {
    (select(&["    ", "  ", "\t"][..]), select(&["\n", "\r\n", ""][..]), any::<bool>())
        .prop_map(|(indent, newline, has_trailing_commas)| Style { indent, newline, has_trailing_commas })
}

proptest! {
    #![proptest_config(hotset_testing::seeded(2000))]

    #[test]
    fn the_right_placement_changes_or_none_does(
        is_named in prop::collection::vec(prop::bool::weighted(0.6), CRATES),
        is_child in prop::collection::vec(prop::bool::weighted(0.3), CRATES),
        edit in select(vec![
            WindowEdit::Lift, WindowEdit::Rename, WindowEdit::Delete, WindowEdit::Duplicate, WindowEdit::Reparent,
        ]),
        hand_edits in hand_edits(),
        style in styles(),
    ) {
        let new_crate = |id: usize| Crate {
            id,
            name: is_named[id].then(|| format!("crate{id}")),
            position: [id, 0, 0],
            parent: (is_child[id] && id > 0).then_some(0),
        };
        let base: Vec<_> = (0..CRATES).map(new_crate).collect();
        let mut theirs = base.clone();
        for hand_edit in &hand_edits {
            hand_edit.apply(&mut theirs);
        }
        let is_pushed = |id| theirs.iter().any(|item| item.id == id && item.position[2] > 0);
        // An exact copy of an unnamed crate that has since been pushed is, as far as the text shows, that crate.
        let has_stand_in = |id| {
            let is_stand_in = |item: &Crate| item.id != id && item.name.is_none() && item.position == [id, 0, 0];
            theirs.iter().any(is_stand_in) && (is_pushed(id) || id == 0)
        };
        prop_assume!(!has_stand_in(TARGET) && !has_stand_in(0));

        let their_text = write(&theirs, style);
        match merge(&write(&base, PLAIN), &write(&edit.applied_to(&base), PLAIN), &their_text) {
            Ok(merged) => {
                let mut expected = edit.applied_to(&theirs);
                // A duplicate that comes back has the values that it had when it went.
                if let Some(copy) = expected.iter_mut().find(|item| item.id == 100) {
                    copy.position[2] = 0;
                }
                let expected = write(&expected, style);
                // The user has added the very duplicate that was to come back.
                let is_made_already = meaning(&their_text) == meaning(&write(&edit.applied_to(&base), PLAIN));
                prop_assert!(meaning(&merged) == meaning(&expected) || is_made_already, "{their_text}\n{merged}");
                if matches!(edit, WindowEdit::Lift | WindowEdit::Rename) && is_named[TARGET] {
                    prop_assert_eq!(merged, expected);
                }
            }
            Err(conflict) => {
                let is_only_reordered = hand_edits.iter().all(|edit| matches!(edit, HandEdit::Swap(..)));
                let is_value_of_named = is_named[0] && is_named[TARGET] && matches!(edit, WindowEdit::Lift);
                prop_assert!(!is_only_reordered && !is_value_of_named, "{conflict} in\n{their_text}");
            }
        }
    }
}
