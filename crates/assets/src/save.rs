//! Writing users' files so that nothing is ever lost.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempPath;

use super::files::read_from_disk;
use hotset_format::limits;
use hotset_platform::files::{self, patiently};

const BOM: &str = "\u{feff}";

/// A scene file's exact text, with its byte order mark set apart.
pub struct Saved {
    pub text: String,
    has_bom: bool,
}

impl Saved {
    pub fn new(whole: &str) -> Self {
        Self { has_bom: whole.starts_with(BOM), text: whole.strip_prefix(BOM).unwrap_or(whole).to_owned() }
    }

    /// All that the file would hold with this text in it.
    pub fn holding(&self, text: &str) -> String {
        format!("{}{text}", if self.has_bom { BOM } else { "" })
    }
}

pub fn read(path: &Path) -> Result<Saved, String> {
    let bytes = patiently(|| read_from_disk(path, limits::SCENE_BYTES))
        .map_err(|error| format!("it cannot be read: {error}"))?;
    let text = String::from_utf8(bytes)
        .map_err(|_| "it is not UTF-8, so its other bytes could not be kept; save it as UTF-8")?;
    Ok(Saved::new(&text))
}

/// Puts new text in place of `old`, through any symlink. If anything else was saved meanwhile, that stays.
pub fn replace(path: &Path, old: &Saved, text: &str) -> Result<(), String> {
    let (old, new) = (old.holding(&old.text), old.holding(text));
    let outcome = patiently(|| replace_bytes(&dunce::canonicalize(path)?, old.as_bytes(), new.as_bytes()));
    outcome.map_err(|error| error.to_string())
}

fn changed_meanwhile() -> io::Error {
    io::Error::other("it changed at that very moment")
}

fn holds(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    Ok(read_from_disk(path, limits::SCENE_BYTES)? == bytes)
}

fn replace_bytes(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let permissions = fs::metadata(path)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    // A rename asks only the folder's leave, so the file's own is asked for here.
    files::check_writable(path)?;
    let mut spare = tempfile::Builder::new().prefix(".hotset").tempfile_in(path.parent().unwrap_or(path))?;
    spare.write_all(new)?;
    spare.as_file().set_permissions(permissions)?;
    spare.as_file().sync_all()?;
    let spare = spare.into_temp_path();
    let has_other_names = files::hard_links(&fs::File::open(path)?)? > 1;
    if !holds(path, old)? {
        return Err(changed_meanwhile());
    }
    if has_other_names {
        return overwrite(path, new, spare);
    }
    swap_in(path, spare, old, new)
}

/// A rename would part the file from its hard links. `spare` holds the same bytes, in case the write fails half way.
fn overwrite(path: &Path, bytes: &[u8], spare: TempPath) -> io::Result<()> {
    let mut file = fs::File::options().write(true).open(path)?;
    let written = file.write_all(bytes).and_then(|()| file.set_len(bytes.len() as u64)).and_then(|()| file.sync_all());
    match written {
        Ok(()) => Ok(()),
        Err(error) => Err(io::Error::other(format!("{error}; its whole text is in `{}`", spare.keep()?.display()))),
    }
}

/// `spare` holds `new`. A save can land after the last look, so what is swapped out is looked at too.
fn swap_in(path: &Path, spare: TempPath, old: &[u8], new: &[u8]) -> io::Result<()> {
    if !files::exchange(&spare, path)? {
        return Ok(spare.persist(path)?);
    }
    if holds(&spare, old).unwrap_or(false) {
        return Ok(());
    }
    // Theirs goes back. If yet another save has replaced ours since, that is the newest and goes back in turn.
    files::exchange(&spare, path)?;
    if !holds(&spare, new).unwrap_or(false) {
        spare.persist(path)?;
    }
    Err(changed_meanwhile())
}

/// Writes `STEM.EXTENSION`, or `STEM-2.EXTENSION` and so on if that is taken.
pub fn create_numbered(folder: &Path, stem: &str, extension: &str, bytes: &[u8]) -> io::Result<std::path::PathBuf> {
    for path in super::paths::numbered(stem, &format!(".{extension}")).map(|name| folder.join(name)) {
        match fs::File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return file?.write_all(bytes).map(|()| path),
        }
    }
    unreachable!("the numbers have no end")
}

/// Writes a file that is missing or empty. One that holds just this already is left as it is.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = fs::OpenOptions::new().append(true).create(true).open(path)?;
    match file.metadata()?.len() {
        0 => file.write_all(bytes),
        length if length == bytes.len() as u64 && fs::read(path)? == bytes => Ok(()),
        _ => Err(io::Error::other("it exists, and holds something else")),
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
    fn a_save_that_lands_after_the_last_look_is_swapped_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = create_numbered(folder.path(), "a", "ron", b"theirs").unwrap();
        let spare = TempPath::try_from_path(create_numbered(folder.path(), "spare", "ron", b"ours").unwrap()).unwrap();
        assert!(swap_in(&path, spare, b"as last seen", b"ours").is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn hard_links_stay_one_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, twin) = (create_numbered(folder.path(), "a", "ron", b"(   )").unwrap(), folder.path().join("twin"));
        fs::hard_link(&path, &twin).unwrap();
        replace(&path, &read(&path).unwrap(), "()").unwrap();
        assert_eq!(fs::read_to_string(&twin).unwrap(), "()");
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
