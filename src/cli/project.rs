//! `hotset new`.

use std::path::{Path, PathBuf};

use super::arguments::New;
use super::headless::{finish_loading, report, start_loading};
use super::{Failure, Outcome, bundled};
use crate::assets::{editable, paths};
use crate::format::table::FileKind;
use crate::format::text::file_name;
use crate::terminal;

/// Each with its path in the project.
type Files = Vec<(PathBuf, Vec<u8>)>;

pub fn run(arguments: &New) -> Outcome {
    let folder = &arguments.folder;
    let (files, scene) = if arguments.from.is_empty() { (bundled::template(), None) } else { gather(arguments)? };
    if let Some(taken) = files.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(Failure::Call(format!("`{}` exists, so nothing was written", taken.display())));
    }
    let written = files.iter().try_for_each(|(name, contents)| bundled::write_new(&folder.join(name), contents));
    written.map_err(|error| Failure::Call(format!("cannot write to `{}`: {error}", folder.display())))?;
    let to_open = scene.map_or(folder.clone(), |scene| folder.join(scene));
    terminal::result(&format!(
        "Wrote a project. Open it with `hotset {}`, then edit and save its files.",
        to_open.display()
    ));
    Ok(())
}

/// A scene for what is opened, and every file that it uses, as they lie to each other. Also gives the scene's path,
/// unless opening the folder finds it.
fn gather(arguments: &New) -> Result<(Files, Option<PathBuf>), Failure> {
    let loader = start_loading(super::open(&arguments.from)?.0, &arguments.loading);
    let snapshot = finish_loading(&loader);
    report(&snapshot.diagnostics)?;
    let (root, flags) = (&snapshot.root, arguments.loading.options().textures);
    let home = paths::real(root.path.parent().unwrap_or(&root.path));
    let is_replaced = |path: &PathBuf| {
        *path == home.join(file_name(&root.path))
            && matches!(FileKind::of(path), Some(FileKind::Scene | FileKind::Shadertoy))
    };
    let is_from_flag = |path: &PathBuf| {
        !path.starts_with(&home) && flags.iter().any(|(_, image)| paths::real(image) == paths::real(path))
    };
    let used = Vec::from_iter(loader.files().into_iter().filter(|path| !is_replaced(path) && !is_from_flag(path)));
    let base = home.ancestors().find(|folder| used.iter().all(|path| path.starts_with(folder)));
    let base = base.ok_or_else(|| Failure::Call("its files are on more than one drive".to_owned()))?;
    let inside = |path: &Path| path.strip_prefix(base).unwrap_or(path).to_owned();

    let read = |path: &Path| {
        std::fs::read(path).map_err(|error| Failure::Call(format!("cannot read `{}`: {error}", path.display())))
    };
    let (mut files, mut textures) = (Files::new(), Vec::new());
    for path in &used {
        files.push((inside(path), read(path)?));
    }
    for (sampler, image) in &flags {
        let is_copied = used.contains(&paths::real(image));
        let name = if is_copied { paths::name_from(&home, image) } else { format!("{sampler}-{}", file_name(image)) };
        if !is_copied {
            files.push((inside(&home.join(&name)), read(image)?));
        }
        textures.push((sampler.clone(), name));
    }
    files.extend(
        root.embedded
            .iter()
            .map(|embedded| (inside(&home.join(&embedded.name)), embedded.file.text.clone().into_bytes())),
    );
    let is_free = |scene: &PathBuf| files.iter().all(|(name, _)| name != scene);
    let scene = (1..)
        .map(|number| inside(&home.join(if number == 1 { "scene.ron".into() } else { format!("scene-{number}.ron") })))
        .find(is_free);
    let scene = scene.expect("some number is free");
    files.push((
        scene.clone(),
        editable::scene_text(&snapshot, &textures, Vec::new()).map_err(Failure::Call)?.into_bytes(),
    ));
    Ok((
        files,
        Some(scene).filter(|scene| !["scene.ron", "scenes/scene.ron"].iter().any(|usual| scene == Path::new(usual))),
    ))
}
