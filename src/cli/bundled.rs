//! The projects that the program carries: the demo, and the one that `hotset new` writes.

use std::io::{self, Write};
use std::path::Path;

use include_dir::{Dir, File, include_dir};

use super::{Failure, Outcome};
use crate::terminal;

static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/template");
static DEMO: [(&str, Dir); 5] = [
    ("scenes", include_dir!("$CARGO_MANIFEST_DIR/scenes")),
    ("models", include_dir!("$CARGO_MANIFEST_DIR/models")),
    ("meshes", include_dir!("$CARGO_MANIFEST_DIR/meshes")),
    ("shaders", include_dir!("$CARGO_MANIFEST_DIR/shaders")),
    ("textures", include_dir!("$CARGO_MANIFEST_DIR/textures")),
];

fn write_new(folder: &Path, file: &File) -> io::Result<()> {
    let path = folder.join(file.path());
    std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
    std::fs::File::create_new(path)?.write_all(file.contents())
}

pub fn unpack_demo() -> Result<tempfile::TempDir, Failure> {
    let unpack = || {
        let folder = tempfile::Builder::new().prefix("hotset-demo-").tempdir()?;
        for (name, contents) in &DEMO {
            contents.files().try_for_each(|file| write_new(&folder.path().join(name), file))?;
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

pub fn write_template(folder: &Path) -> Outcome {
    let files = || TEMPLATE.dirs().flat_map(Dir::files);
    if let Some(taken) = files().map(|file| folder.join(file.path())).find(|path| path.symlink_metadata().is_ok()) {
        return Err(Failure::Call(format!("`{}` exists, so nothing was written", taken.display())));
    }
    let written = files().try_for_each(|file| write_new(folder, file));
    written.map_err(|error| Failure::Call(format!("cannot write to `{}`: {error}", folder.display())))?;
    terminal::result(&format!(
        "Wrote a project. Open it with `hotset {}`, then edit and save its files.",
        folder.display()
    ));
    Ok(())
}
