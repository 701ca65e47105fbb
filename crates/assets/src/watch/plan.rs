//! Which folders to watch, so that every change on the way to a folder entry is reported.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hotset_platform::System;

/// macOS may allow as few as 21 watched trees, so the limit is well below that.
const MOST_TREES: usize = 8;

/// What the watch on a folder covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The folder and everything below it.
    Tree,
    /// The folder's own entries.
    Folder,
    /// The own entries of a folder that is only on the way to others. It is no error if it cannot be watched.
    Ancestor,
}

impl Reach {
    pub fn is_recursive(self) -> bool {
        self == Self::Tree
    }
}

/// Returns the folders to watch, parents before their children. `folders` hold the entries that matter, and `project`
/// is the opened file's root.
pub fn watches<'a>(system: System, folders: &BTreeSet<&'a Path>, project: &'a Path) -> BTreeMap<&'a Path, Reach> {
    if system.watches_trees { few_trees(system, folders, project) } else { each_folder(folders) }
}

/// Watches each folder and all its ancestors. A watch on a file would miss a rename over it, and one on its folder alone
/// would miss the folder being swapped.
fn each_folder<'a>(folders: &BTreeSet<&'a Path>) -> BTreeMap<&'a Path, Reach> {
    let above = folders.iter().flat_map(|folder| folder.ancestors()).filter(|folder| folder.parent().is_some());
    let mut watches: BTreeMap<_, _> = above.map(|folder| (folder, Reach::Ancestor)).collect();
    watches.extend(folders.iter().map(|&folder| (folder, Reach::Folder)));
    watches
}

/// Watches the project as one tree, so that no folder inside it is held open. The folders outside it are merged into a
/// few more trees.
fn few_trees<'a>(system: System, folders: &BTreeSet<&'a Path>, project: &'a Path) -> BTreeMap<&'a Path, Reach> {
    let mut roots = outermost(folders.iter().map(|&folder| if folder.starts_with(project) { project } else { folder }));
    while roots.len() > MOST_TREES {
        let Some(common_depth) = deepest_common_depth(&roots) else { break };
        roots =
            outermost(roots.iter().map(|&root| {
                if depth(root) > common_depth { merge_upwards(root, common_depth, &roots) } else { root }
            }));
    }
    let mut watches = BTreeMap::new();
    if system.watch_follows_folder {
        watches.extend(roots.iter().filter_map(|root| root.parent()).map(|parent| (parent, Reach::Ancestor)));
    }
    watches.extend(roots.iter().map(|&root| (root, Reach::Tree)));
    watches
}

/// Returns the folders that lie under none of the others, sorted.
fn outermost<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<&'a Path> {
    let mut outermost: Vec<&Path> = folders.collect();
    outermost.sort();
    outermost.dedup_by(|inner, outer| inner.starts_with(outer));
    outermost
}

fn depth(path: &Path) -> usize {
    path.components().count()
}

/// Returns the depth of the deepest folder that holds two of the sorted roots. Roots on different drives have none.
fn deepest_common_depth(roots: &[&Path]) -> Option<usize> {
    let common_names =
        |pair: &[&Path]| pair[0].components().zip(pair[1].components()).take_while(|(a, b)| a == b).count();
    roots.windows(2).map(common_names).max().filter(|&depth| depth > 0)
}

/// Returns the ancestor of `root` at that depth if it also holds another of the sorted roots, and otherwise `root`.
fn merge_upwards<'a>(root: &'a Path, common_depth: usize, roots: &[&Path]) -> &'a Path {
    let above = root.ancestors().nth(depth(root) - common_depth).unwrap_or(root);
    let first = roots.partition_point(|&other| other < above);
    if roots.get(first + 1).is_some_and(|second| second.starts_with(above)) { above } else { root }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(system: System, folders: &[impl AsRef<Path>]) -> String {
        let folders = folders.iter().map(AsRef::as_ref).collect();
        let watches = watches(system, &folders, Path::new("/me/work"));
        watches.iter().map(|(folder, reach)| format!("{} {reach:?}", folder.display())).collect::<Vec<_>>().join(", ")
    }

    const FOLDERS: [&str; 4] = ["/me/work/scenes", "/me/work/textures/wood", "/lib/glsl", "/lib/glsl/noise"];

    #[test]
    fn linux_watches_each_folder_on_the_way() {
        assert_eq!(
            plan(System::LINUX, &FOLDERS[..2]),
            "/me Ancestor, /me/work Ancestor, /me/work/scenes Folder, /me/work/textures Ancestor, \
             /me/work/textures/wood Folder"
        );
    }

    #[test]
    fn the_others_hold_nothing_inside_the_project_open() {
        assert_eq!(plan(System::MACOS, &FOLDERS), "/lib/glsl Tree, /me/work Tree");
        assert_eq!(plan(System::WINDOWS, &FOLDERS), "/lib Ancestor, /lib/glsl Tree, /me Ancestor, /me/work Tree");
    }

    #[test]
    fn many_folders_outside_are_joined_where_they_meet_and_no_higher() {
        let mut folders: Vec<_> = (0..500).map(|number| format!("/store/kit/{number}/textures")).collect();
        folders.extend(["/store/skies/day/hdr", "/me/work/scenes"].map(String::from));
        assert_eq!(plan(System::MACOS, &folders), "/me/work Tree, /store/kit Tree, /store/skies/day/hdr Tree");
    }
}
