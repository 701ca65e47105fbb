//! Where each file goes in the copy.
//!
//! The files under the root that names are looked up in keep their paths relative to each other. The other files keep
//! theirs below `external`. Which files the user is warned of is a stricter question, which `outside` answers.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use hotset_assets::{editable, paths};
use hotset_format::table::FileKind;
use hotset_format::text::file_name;

use super::flags;
use super::plan::{Plan, PlannedFile, TOP};
use crate::{Source, outside};

/// Plans a copy of each file that the picture needs, and the scene file that opens them.
pub fn plan(source: &Source) -> Result<Plan, String> {
    let opened_folder = outside::opened_folder(source);
    let root = outside::stated_root(source)
        .unwrap_or_else(|| paths::root_of(&opened_folder).unwrap_or(&opened_folder).to_owned());
    let needed = needed_files(source);
    let (own, external): (Vec<&Path>, Vec<&Path>) = needed.keys().partition(|file| file.starts_with(&root));

    let mut plan = Plan::default();
    let own_base = common_folder(own.iter().map(|file| paths::folder_of(file)).chain([opened_folder.as_path()]));
    for file in own {
        plan.add(rebased(file, &own_base, Path::new(TOP)), needed[file].clone());
    }
    let external_base = common_folder(external.iter().map(|file| paths::folder_of(file)));
    let external_folder = plan.free_path(Path::new(TOP), "external", "");
    for file in external {
        plan.add(rebased(file, &external_base, &external_folder), needed[file].clone());
    }
    add_scene(&mut plan, source, &rebased(&opened_folder, &own_base, Path::new(TOP)))?;
    Ok(plan)
}

/// Returns the files to copy, by their paths in the project.
fn needed_files(source: &Source) -> BTreeMap<&Path, PlannedFile> {
    let opened = paths::in_real_folder(&source.snapshot.root.path);
    let mut needed = BTreeMap::new();
    for (name, kind) in source.needed_names() {
        // The opened scene goes as it is shown, and an export from Shadertoy as the scene that it stands for.
        if name.file != opened || !matches!(kind, FileKind::Scene | FileKind::Shadertoy) {
            let content = name.unsaved_text.as_deref().map(Vec::from);
            needed
                .insert(name.file.as_path(), PlannedFile { original: name.file.clone(), is_copy: true, kind, content });
        }
    }
    needed
}

/// Returns the deepest folder that holds all of these. It is empty if they are on several drives.
fn common_folder<'a>(mut folders: impl Iterator<Item = &'a Path>) -> PathBuf {
    let mut common = folders.next().unwrap_or(Path::new(""));
    for folder in folders {
        common = common.ancestors().find(|ancestor| folder.starts_with(ancestor)).unwrap_or(Path::new(""));
    }
    common.to_owned()
}

/// Returns the path with `new_base` in place of `old_base`. A drive such as `C:` becomes a folder `C`.
fn rebased(path: &Path, old_base: &Path, new_base: &Path) -> PathBuf {
    let mut rebased = new_base.to_owned();
    for component in path.strip_prefix(old_base).unwrap_or(path).components() {
        match component {
            Component::Prefix(drive) => rebased.push(drive.as_os_str().to_string_lossy().replace([':', '\\', '?'], "")),
            Component::Normal(name) => rebased.push(name),
            Component::RootDir | Component::CurDir | Component::ParentDir => {}
        }
    }
    rebased
}

/// Adds the opened scene, and the shaders that were made up for it.
fn add_scene(plan: &mut Plan, source: &Source, folder: &Path) -> Result<(), String> {
    let scene = &source.snapshot.root;
    let made_up = |kind: FileKind, text: &str| PlannedFile {
        original: paths::in_real_folder(&scene.path),
        is_copy: false,
        kind,
        content: Some(text.into()),
    };
    for shader in &scene.embedded {
        plan.add(folder.join(&shader.name), made_up(FileKind::Shader, &shader.file.text));
    }
    let text = editable::scene_text(&source.snapshot, &flags::as_named_from(folder, plan, source), Vec::new())?;
    plan.scene = match scene.translated_from {
        None => folder.join(file_name(&scene.path)),
        Some(_) => plan.free_path(folder, "scene", ".ron"),
    };
    plan.add(plan.scene.clone(), made_up(FileKind::Scene, &text));
    Ok(())
}
