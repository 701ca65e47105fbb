//! Which folders to watch, so that every change on the way to a folder entry is reported.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hotset_platform::System;

/// Well under the 21 that macOS may allow.
const MOST_TREES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The folder and everything below it.
    Tree,
    /// The folder's own entries.
    Folder,
    /// The same, for a folder that is only on the way to others and may be closed to us.
    Passage,
}

/// `folders` hold the entries, and `project` is the opened file's root. Parents come before their children.
pub fn watches<'a>(system: System, folders: &BTreeSet<&'a Path>, project: &'a Path) -> BTreeMap<&'a Path, Reach> {
    if system.watches_trees { few_trees(system, folders, project) } else { each_folder(folders) }
}

/// A watch on a file would miss a rename over it, and one on its folder alone would miss the folder being swapped.
fn each_folder<'a>(folders: &BTreeSet<&'a Path>) -> BTreeMap<&'a Path, Reach> {
    let above = folders.iter().flat_map(|folder| folder.ancestors()).filter(|folder| folder.parent().is_some());
    let mut watches: BTreeMap<_, _> = above.map(|folder| (folder, Reach::Passage)).collect();
    watches.extend(folders.iter().map(|&folder| (folder, Reach::Folder)));
    watches
}

/// The project is one tree, so nothing inside it is held open. What lies outside is gathered into few more.
fn few_trees<'a>(system: System, folders: &BTreeSet<&'a Path>, project: &'a Path) -> BTreeMap<&'a Path, Reach> {
    let mut roots = outermost(folders.iter().map(|&folder| if folder.starts_with(project) { project } else { folder }));
    while roots.len() > MOST_TREES {
        let Some(joint) = deepest_joint(&roots) else { break };
        roots = outermost(roots.iter().map(|&root| if depth(root) > joint { lift(root, joint, &roots) } else { root }));
    }
    let mut watches = BTreeMap::new();
    if system.watch_follows_folder {
        watches.extend(roots.iter().filter_map(|root| root.parent()).map(|parent| (parent, Reach::Passage)));
    }
    watches.extend(roots.iter().map(|&root| (root, Reach::Tree)));
    watches
}

/// Those that lie under no other, in order.
fn outermost<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<&'a Path> {
    let mut kept = Vec::from_iter(BTreeSet::from_iter(folders));
    kept.dedup_by(|inner, outer| inner.starts_with(outer));
    kept
}

fn depth(path: &Path) -> usize {
    path.components().count()
}

/// The depth of the deepest folder that holds two of the sorted roots. Those on different drives have none.
fn deepest_joint(roots: &[&Path]) -> Option<usize> {
    let shared = |pair: &[&Path]| pair[0].components().zip(pair[1].components()).take_while(|(a, b)| a == b).count();
    roots.windows(2).map(shared).max().filter(|&depth| depth > 0)
}

/// The folder at that depth above `root`, if it holds another of the sorted roots too.
fn lift<'a>(root: &'a Path, joint: usize, roots: &[&Path]) -> &'a Path {
    let above = root.ancestors().nth(depth(root) - joint).unwrap_or(root);
    let first = roots.partition_point(|&other| other < above);
    if roots.get(first + 1).is_some_and(|second| second.starts_with(above)) { above } else { root }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(system: System, folders: &[impl AsRef<Path>]) -> String {
        let folders = folders.iter().map(AsRef::as_ref).collect();
        let watches = watches(system, &folders, Path::new("/me/work"));
        Vec::from_iter(watches.iter().map(|(folder, reach)| format!("{} {reach:?}", folder.display()))).join(", ")
    }

    const FOLDERS: [&str; 4] = ["/me/work/scenes", "/me/work/textures/wood", "/lib/glsl", "/lib/glsl/noise"];

    #[test]
    fn linux_watches_each_folder_on_the_way() {
        assert_eq!(
            plan(System::LINUX, &FOLDERS[..2]),
            "/me Passage, /me/work Passage, /me/work/scenes Folder, /me/work/textures Passage, \
             /me/work/textures/wood Folder"
        );
    }

    #[test]
    fn the_others_hold_nothing_inside_the_project_open() {
        assert_eq!(plan(System::MACOS, &FOLDERS), "/lib/glsl Tree, /me/work Tree");
        assert_eq!(plan(System::WINDOWS, &FOLDERS), "/lib Passage, /lib/glsl Tree, /me Passage, /me/work Tree");
    }

    #[test]
    fn many_folders_outside_are_joined_where_they_meet_and_no_higher() {
        let mut folders: Vec<_> = (0..500).map(|number| format!("/store/kit/{number}/textures")).collect();
        folders.extend(["/store/skies/day/hdr", "/me/work/scenes"].map(String::from));
        assert_eq!(plan(System::MACOS, &folders), "/me/work Tree, /store/kit Tree, /store/skies/day/hdr Tree");
    }
}
