//! The projects that the program carries: the demo, and the one that `hotset new` writes.

use std::io::{self, Write};
use std::path::Path;

use include_dir::{Dir, File, include_dir};

use super::Failure;

static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/template");
static DEMO: [(&str, Dir); 5] = [
    ("scenes", include_dir!("$CARGO_MANIFEST_DIR/scenes")),
    ("models", include_dir!("$CARGO_MANIFEST_DIR/models")),
    ("meshes", include_dir!("$CARGO_MANIFEST_DIR/meshes")),
    ("shaders", include_dir!("$CARGO_MANIFEST_DIR/shaders")),
    ("textures", include_dir!("$CARGO_MANIFEST_DIR/textures")),
];

fn write_new(path: &Path, contents: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    std::fs::File::create_new(path)?.write_all(contents)
}

pub fn unpack_demo() -> Result<tempfile::TempDir, Failure> {
    let unpack = || {
        let folder = tempfile::Builder::new().prefix("hotset-demo-").tempdir()?;
        for (name, contents) in &DEMO {
            contents
                .files()
                .try_for_each(|file| write_new(&folder.path().join(name).join(file.path()), file.contents()))?;
        }
        Ok(folder)
    };
    unpack().map_err(|error: io::Error| {
        Failure::System(format!("cannot unpack the demo into the temporary folder: {error}"))
    })
}

pub fn differs_from_demo(folder: &Path) -> bool {
    let count = |folder: &Path| folder.read_dir().map_or(0, Iterator::count);
    let is_same = |(name, contents): &(&str, Dir)| {
        let folder = folder.join(name);
        let has = |file: &File| std::fs::read(folder.join(file.path())).is_ok_and(|bytes| bytes == file.contents());
        count(&folder) == contents.files().count() && contents.files().all(has)
    };
    count(folder) != DEMO.len() || !DEMO.iter().all(is_same)
}

/// The path of each file is relative to the project.
pub fn template_files() -> impl Iterator<Item = &'static File<'static>> {
    TEMPLATE.dirs().flat_map(Dir::files)
}
