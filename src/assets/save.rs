//! Writing users' files so that nothing is ever lost.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::format::limits;

const BOM: &str = "\u{feff}";

/// A scene file's exact text, with its byte order mark set apart.
pub struct Saved {
    pub text: String,
    has_bom: bool,
}

pub fn read(path: &Path) -> Result<Saved, String> {
    let bytes = super::jobs::read(path, limits::SCENE_BYTES).map_err(|error| format!("it cannot be read: {error}"))?;
    let text = String::from_utf8(bytes)
        .map_err(|_| "it is not UTF-8, so its other bytes could not be kept; save it as UTF-8")?;
    Ok(Saved { has_bom: text.starts_with(BOM), text: text.strip_prefix(BOM).unwrap_or(&text).to_owned() })
}

/// Swaps in the new text in one step, through any symlink and with the same permissions.
pub fn replace(path: &Path, old: &Saved, text: &str) -> Result<(), String> {
    let write = || {
        let real = fs::canonicalize(path)?;
        let permissions = fs::metadata(&real)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut temporary = tempfile::Builder::new().prefix(".hotset").tempfile_in(real.parent().unwrap_or(&real))?;
        write!(temporary, "{}{text}", if old.has_bom { BOM } else { "" })?;
        temporary.as_file().set_permissions(permissions)?;
        temporary.as_file().sync_all()?;
        if !read(&real).is_ok_and(|now| now.text == old.text) {
            return Err(io::Error::other("it changed at that very moment"));
        }
        temporary.persist(&real).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| error.to_string())
}

/// Writes `STEM.EXTENSION`, or `STEM-2.EXTENSION` and so on if that is taken.
pub fn create_numbered(folder: &Path, stem: &str, extension: &str, bytes: &[u8]) -> io::Result<std::path::PathBuf> {
    let mut number = 1;
    loop {
        let path = folder.join(if number == 1 {
            format!("{stem}.{extension}")
        } else {
            format!("{stem}-{number}.{extension}")
        });
        match fs::File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            file => return file?.write_all(bytes).map(|()| path),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_write_keeps_the_symlink_the_permissions_and_the_byte_order_mark() {
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real.ron"), folder.path().join("link.ron"));
        fs::write(&real, "\u{feff}()").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        replace(&link, &read(&link).unwrap(), "( )").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "\u{feff}( )");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn read_only_foreign_and_newer_files_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = create_numbered(folder.path(), "a", "ron", b"()").unwrap();
        let old = read(&path).unwrap();
        fs::write(&path, "(/* theirs */)").unwrap();
        assert_eq!(replace(&path, &old, "( )"), Err("it changed at that very moment".to_owned()));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
        assert_eq!(replace(&path, &read(&path).unwrap(), "( )"), Err("it is read-only".to_owned()));
        assert_eq!(fs::read_to_string(&path).unwrap(), "(/* theirs */)");

        let latin1 = create_numbered(folder.path(), "a", "ron", b"() // \xe4").unwrap();
        assert!(latin1.ends_with("a-2.ron") && read(&latin1).err().unwrap().contains("not UTF-8"));
    }
}
