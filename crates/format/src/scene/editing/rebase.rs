//! Carrying an edit over to a file that was saved meanwhile.

use super::edit::{Change, Edit};
use crate::scene::{SceneFile, Step};

/// Moves an edit made against `old` to where the same things are in `new`, if that is plain to see.
pub fn rebase(edit: &Edit, old: &SceneFile, new: &SceneFile) -> Option<Edit> {
    // These carry text of the old file, which would undo what the other save did to it.
    if matches!(edit.change, Change::Cut | Change::Replace(_)) {
        return None;
    }
    let mut address = edit.address.clone();
    for depth in 1..address.len() {
        let Step::Index(index) = edit.address[depth] else { continue };
        let moved = match edit.address[depth - 1] {
            Step::Field("lights") => find_again(&old.scene.lights, index, &new.scene.lights, |a, b| a == b),
            Step::Field("post") => find_again(&old.scene.post, index, &new.scene.post, |a, b| a.shader == b.shader),
            Step::Field("passes" | "draw") => (old.scene.passes == new.scene.passes).then_some(index),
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
            let (node, []) = file.spans()?.walk(&file.text, address) else { return None };
            node.items(&file.text)?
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
