//! The projects that the program carries: the demo, the one that `hotset new` writes, and the doctor's scenes.

use std::path::Path;
use std::{fs, io};

use include_dir::{Dir, File, include_dir};
use tempfile::TempDir;

use super::Failure;

static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/template");

static DOCTOR: Dir = include_dir!("$CARGO_MANIFEST_DIR/doctor");

/// The demo is the files at the top of these folders.
static DEMO: [(&str, Dir); 5] = [
    ("scenes", include_dir!("$CARGO_MANIFEST_DIR/scenes")),
    ("models", include_dir!("$CARGO_MANIFEST_DIR/models")),
    ("meshes", include_dir!("$CARGO_MANIFEST_DIR/meshes")),
    ("shaders", include_dir!("$CARGO_MANIFEST_DIR/shaders")),
    ("textures", include_dir!("$CARGO_MANIFEST_DIR/textures")),
];

pub fn unpack_demo() -> Result<TempDir, Failure> {
    let unpack = || -> io::Result<TempDir> {
        let demo = tempfile::Builder::new().prefix("hotset-demo-").tempdir()?;
        for (name, contents) in &DEMO {
            let folder = demo.path().join(name);
            fs::create_dir(&folder)?;
            for file in contents.files() {
                fs::write(folder.join(file.path()), file.contents())?;
            }
        }
        Ok(demo)
    };
    unpack().map_err(|error| Failure::System(format!("cannot unpack the demo into the temporary folder: {error}")))
}

pub fn unpack_doctor() -> Result<TempDir, Failure> {
    let unpack = || -> io::Result<TempDir> {
        let folder = tempfile::Builder::new().prefix("hotset-doctor-").tempdir()?;
        DOCTOR.extract(folder.path())?;
        Ok(folder)
    };
    unpack().map_err(|error| Failure::System(format!("cannot unpack the scenes into the temporary folder: {error}")))
}

/// Whether the user has changed, added or removed anything in the unpacked demo.
pub fn differs_from_demo(demo: &Path) -> bool {
    let entry_count = |folder: &Path| folder.read_dir().map_or(0, Iterator::count);
    let is_untouched = |(name, contents): &(&str, Dir)| {
        let folder = demo.join(name);
        let is_same = |file: &File| fs::read(folder.join(file.path())).is_ok_and(|bytes| bytes == file.contents());
        entry_count(&folder) == contents.files().count() && contents.files().all(is_same)
    };
    entry_count(demo) != DEMO.len() || !DEMO.iter().all(is_untouched)
}

/// The path of each file is relative to the project.
pub fn template_files() -> impl Iterator<Item = &'static File<'static>> {
    TEMPLATE.dirs().flat_map(Dir::files)
}
