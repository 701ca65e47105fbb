//! What it means to open a file or a folder.

use std::path::{Path, PathBuf};

use super::paths;
use crate::format::table::FileKind;
use crate::format::text::file_name;

#[derive(Clone, Debug, PartialEq)]
pub enum Opening {
    /// A `.ron` or `.scene` file.
    Scene(PathBuf),
    /// Models or meshes, side by side. `names` are relative to the folder that holds `path`.
    Row { path: PathBuf, names: Vec<String> },
    /// A full-screen fragment shader.
    Effect(PathBuf),
}

impl Opening {
    /// A file that is missing opens too, since it may yet be made.
    pub fn choose(given: &Path) -> Result<Self, String> {
        let path = paths::absolute(given).map_err(|error| format!("cannot open `{}`: {error}", given.display()))?;
        if path.is_dir() {
            return Self::in_folder(&path);
        }
        match FileKind::of(&path) {
            Some(FileKind::Scene) => Ok(Self::Scene(path)),
            Some(FileKind::Model | FileKind::Mesh) => Ok(Self::Row { names: vec![file_name(&path)], path }),
            Some(FileKind::Shader) => Ok(Self::Effect(path)),
            _ if !path.exists() => Err(not_there(given)),
            _ => Err(format!(
                "cannot open `{}`: expected a folder, or a {} file",
                given.display(),
                FileKind::list_extensions(&[FileKind::Scene, FileKind::Model, FileKind::Shader, FileKind::Mesh])
            )),
        }
    }

    pub fn is_project(folder: &Path) -> bool {
        !scenes_in(folder).is_empty() || !listing(&folder.join("models"), FileKind::Model).is_empty()
    }

    fn in_folder(folder: &Path) -> Result<Self, String> {
        let models = listing(&folder.join("models"), FileKind::Model);
        match (&scenes_in(folder)[..], &models[..]) {
            ([only], _) => Ok(Self::Scene(only.clone())),
            ([], [first, ..]) => {
                Ok(Self::Row { path: first.clone(), names: models.iter().map(|path| file_name(path)).collect() })
            }
            ([], []) => Err(format!(
                "`{}` has no scene and no models/*.model; `hotset new DIR` starts a project",
                folder.display()
            )),
            (several, _) => {
                let list: String = several.iter().map(|path| format!("\n    {}", path.display())).collect();
                Err(format!("`{}` has several scenes; choose one:{list}", folder.display()))
            }
        }
    }

    pub fn path(&self) -> &Path {
        let (Self::Scene(path) | Self::Row { path, .. } | Self::Effect(path)) = self;
        path
    }

    pub fn title(&self) -> String {
        match self {
            Self::Row { names, .. } if names.len() > 1 => format!("{} models", names.len()),
            _ => file_name(self.path()),
        }
    }
}

pub fn not_there(path: &Path) -> String {
    format!("there is no file or folder `{}`", path.display())
}

/// A folder's `scene.ron` alone if it has one, or else all its scenes.
fn scenes_in(folder: &Path) -> Vec<PathBuf> {
    let folders = [folder.to_owned(), folder.join("scenes")];
    match folders.iter().map(|folder| folder.join("scene.ron")).find(|path| path.exists()) {
        Some(main) => vec![main],
        None => folders.iter().flat_map(|folder| listing(folder, FileKind::Scene)).collect(),
    }
}

fn listing(folder: &Path, kind: FileKind) -> Vec<PathBuf> {
    let all = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> =
        all.filter(|path| FileKind::of(path) == Some(kind) && !file_name(path).starts_with('.')).collect();
    paths.sort();
    paths
}
