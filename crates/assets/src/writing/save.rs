//! Write-back: changing a file that the user also edits, so that neither a save of theirs nor the text is ever lost.
//!
//! The new text is written to a spare file, which then swaps places with the old one. An editor's save can land at
//! any moment before that swap, so the file that was swapped out is checked, and is swapped back if it has changed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use hotset_format::limits;
use hotset_format::text::file_name;
use hotset_platform::files::{self, retry_while_locked};
use hotset_platform::interruption::Shield;
use tempfile::TempPath;

use crate::files::read_from_disk;
use crate::{paths, staging};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A scene file's exact text, with its byte order mark set apart.
pub struct Saved {
    pub text: String,
    has_byte_order_mark: bool,
}

impl Saved {
    pub fn new(whole: &str) -> Self {
        let text = whole.strip_prefix(BYTE_ORDER_MARK);
        Self { has_byte_order_mark: text.is_some(), text: text.unwrap_or(whole).to_owned() }
    }

    /// Returns all that the file would hold with this text in it.
    pub fn as_on_disk(&self, text: &str) -> String {
        format!("{}{text}", if self.has_byte_order_mark { BYTE_ORDER_MARK } else { "" })
    }
}

pub fn read(path: &Path) -> Result<Saved, String> {
    let bytes = retry_while_locked(|| read_from_disk(path, limits::SCENE_BYTES))
        .map_err(|error| format!("it cannot be read: {error}"))?;
    let text = String::from_utf8(bytes)
        .map_err(|_| "it is not UTF-8, so its other bytes could not be kept; save it as UTF-8")?;
    Ok(Saved::new(&text))
}

/// Puts new text in place of `old`, through any symlink. If anything else was saved meanwhile, that stays.
pub fn replace(path: &Path, old: &Saved, text: &str) -> Result<(), String> {
    let old_bytes = old.as_on_disk(&old.text).into_bytes();
    let new_bytes = old.as_on_disk(text).into_bytes();
    let result = retry_while_locked(|| replace_bytes(&dunce::canonicalize(path)?, &old_bytes, &new_bytes, swap));
    result.map_err(|error| error.to_string())
}

/// Writes text into a file that is missing or empty, and fails if it holds anything.
pub fn fill_blank(path: &Path, text: &str) -> Result<(), String> {
    if path.exists() {
        return match read(path)? {
            saved if saved.text.is_empty() => replace(path, &saved, text),
            _ => Err("it exists, and holds something else".to_owned()),
        };
    }
    let write = || {
        let staged = staging::StagedFolder::new(paths::folder_of(path))?;
        staged.write(Path::new(&file_name(path)), text.as_bytes())?;
        staged.commit()
    };
    write().map_err(|error| error.to_string())
}

/// Makes a spare file and the file at a path change places.
type Swap = fn(&Path, &Path) -> io::Result<()>;

fn replace_bytes(path: &Path, old: &[u8], new: &[u8], swap: Swap) -> io::Result<()> {
    let permissions = fs::metadata(path)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    // A rename needs only the folder's permission, so the file's own is checked here.
    files::check_writable(path)?;

    let _shield = Shield::raise();
    let mut spare = tempfile::Builder::new().prefix(".hotset").tempfile_in(paths::folder_of(path))?;
    spare.write_all(new)?;
    spare.as_file().set_permissions(permissions)?;
    spare.as_file().sync_all()?;
    let spare = spare.into_temp_path();

    let has_hard_links = files::hard_links(&File::open(path)?)? > 1;
    if !holds(path, old) {
        return Err(changed_meanwhile());
    }
    let original = swap_if_unchanged(path, spare, old, new, swap)?;
    if has_hard_links {
        // The other names still lead to the original. It is rewritten while the whole new text stands in for it at
        // `path`, so that no failure can leave `path` with half a text.
        overwrite(&original, old.len(), new).map_err(|error| {
            io::Error::other(format!("the change is in this file, but did not reach its hard links: {error}"))
        })?;
        // The original and its stand-in now both hold the new text, and change places again.
        swap_if_unchanged(path, original, new, new, swap)?;
    }
    Ok(())
}

fn changed_meanwhile() -> io::Error {
    io::Error::other("it changed at that very moment")
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    retry_while_locked(|| read_from_disk(path, limits::SCENE_BYTES)).is_ok_and(|found| found == bytes)
}

/// Puts `spare`, which holds `new`, at `path` if that still holds `old`. Returns the file that was there.
fn swap_if_unchanged(path: &Path, spare: TempPath, old: &[u8], new: &[u8], swap: Swap) -> io::Result<TempPath> {
    swap(&spare, path)?;
    if holds(&spare, old) {
        return Ok(spare);
    }
    // `spare` now holds an editor's save, which goes back.
    if let Err(error) = swap(&spare, path) {
        let kept = spare.keep()?;
        return Err(io::Error::other(format!("{error}; your editor's last save is in `{}`", kept.display())));
    }
    // `spare` should be ours again. If it is yet another save, that is the newest text, and goes back in turn.
    if !holds(&spare, new) {
        spare.persist(path)?;
    }
    Err(changed_meanwhile())
}

fn swap(spare: &Path, path: &Path) -> io::Result<()> {
    if files::exchange(spare, path)? { Ok(()) } else { swap_by_renaming(spare, path, || {}) }
}

/// Swaps in three renames, for Windows and for the file systems that cannot do it in one. No rename replaces a file,
/// so a save is safe whenever it lands. `while_absent` is called at the moment when there is no file at `path`.
fn swap_by_renaming(spare: &Path, path: &Path, while_absent: impl FnOnce()) -> io::Result<()> {
    // Should the power fail in that moment, this name tells the user where the text is.
    let folder = paths::folder_of(path);
    let backup = folder.join(paths::free_name(folder, &file_name(path), ".bak"));
    fs::rename(path, &backup)?;
    while_absent();
    match files::rename_without_replacing(spare, path) {
        Ok(()) => retry_while_locked(|| fs::rename(&backup, spare)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            // An editor has just saved a newer text, which supersedes both of ours.
            fs::remove_file(&backup)?;
            Err(changed_meanwhile())
        }
        Err(error) => {
            retry_while_locked(|| files::rename_without_replacing(&backup, path))?;
            Err(error)
        }
    }
}

/// Writes over a file's own bytes. Spaces cover the end of a longer old text until the file is cut to its length, so
/// that it is a valid scene in between.
fn overwrite(path: &Path, old_length: usize, new: &[u8]) -> io::Result<()> {
    let mut padded = new.to_vec();
    padded.resize(new.len().max(old_length), b' ');
    let mut file = File::options().write(true).open(path)?;
    file.write_all(&padded)?;
    file.set_len(new.len() as u64)?;
    file.sync_all()
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::path::PathBuf;

    use super::*;

    const SWAPS: [Swap; 2] = [swap, |spare, path| swap_by_renaming(spare, path, || {})];

    /// A folder with the file `a.ron` in it.
    struct Folder {
        folder: tempfile::TempDir,
        file: PathBuf,
    }

    impl Folder {
        fn with(content: impl AsRef<[u8]>) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join("a.ron");
            fs::write(&file, content).unwrap();
            Self { folder, file }
        }

        fn text(&self) -> String {
            fs::read_to_string(&self.file).unwrap()
        }

        fn file_count(&self) -> usize {
            fs::read_dir(self.folder.path()).unwrap().count()
        }
    }

    #[test]
    fn a_write_keeps_the_symlink_the_permissions_and_the_byte_order_mark() {
        let folder = Folder::with("\u{feff}()");
        let link = folder.file.with_file_name("link.ron");
        fs::set_permissions(&folder.file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&folder.file, &link).unwrap();
        replace(&link, &read(&link).unwrap(), "( )").unwrap();
        assert!(link.is_symlink());
        assert_eq!(folder.text(), "\u{feff}( )");
        assert_eq!(fs::metadata(&folder.file).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(folder.file_count(), 2);
    }

    #[test]
    fn a_save_that_lands_after_the_last_look_is_swapped_back() {
        for swap in SWAPS {
            let folder = Folder::with("theirs");
            let spare = TempPath::try_from_path(folder.file.with_file_name("spare")).unwrap();
            fs::write(&spare, "ours").unwrap();
            assert!(swap_if_unchanged(&folder.file, spare, b"as last seen", b"ours", swap).is_err());
            assert_eq!(folder.text(), "theirs");
            assert_eq!(folder.file_count(), 1);
        }
    }

    #[test]
    fn a_save_that_lands_between_the_renames_stays() {
        let folder = Folder::with("old");
        let racing: Swap = |spare, path| swap_by_renaming(spare, path, || fs::write(path, "theirs").unwrap());
        assert!(replace_bytes(&folder.file, b"old", b"ours", racing).is_err());
        assert_eq!(folder.text(), "theirs");
        assert_eq!(folder.file_count(), 1);
    }

    #[test]
    fn hard_links_stay_one_file() {
        for swap in SWAPS {
            let folder = Folder::with("(   )");
            let twin = folder.file.with_file_name("twin");
            fs::hard_link(&folder.file, &twin).unwrap();
            replace_bytes(&folder.file, b"(   )", b"()", swap).unwrap();
            assert_eq!(fs::read_to_string(&twin).unwrap(), "()");
            assert_eq!(files::hard_links(&File::open(&folder.file).unwrap()).unwrap(), 2);
            assert_eq!(folder.file_count(), 2);
        }
    }

    #[test]
    fn a_hard_linked_file_has_the_whole_text_while_its_original_is_rewritten() {
        let folder = Folder::with("(old text)");
        fs::hard_link(&folder.file, folder.file.with_file_name("twin")).unwrap();
        // The program stops before the second swap, which is the one that brings a file with several links back.
        let stopping: Swap = |spare, path| match files::hard_links(&File::open(spare)?)? {
            1 => swap(spare, path),
            _ => Err(io::Error::other("stopped")),
        };
        assert!(replace_bytes(&folder.file, b"(old text)", b"(new)", stopping).is_err());
        assert_eq!(folder.text(), "(new)");
    }

    #[test]
    fn read_only_foreign_and_newer_files_are_left_alone() {
        let folder = Folder::with("()");
        let path = &folder.file;
        let old = read(path).unwrap();
        fs::write(path, "(/* theirs */)").unwrap();
        assert_eq!(replace(path, &old, "( )"), Err("it changed at that very moment".to_owned()));
        assert!(fill_blank(path, "( )").is_err());
        fs::set_permissions(path, fs::Permissions::from_mode(0o444)).unwrap();
        assert_eq!(replace(path, &read(path).unwrap(), "( )"), Err("it is read-only".to_owned()));
        assert_eq!(folder.text(), "(/* theirs */)");

        let latin1 = Folder::with(b"() // \xe4");
        assert!(read(&latin1.file).err().unwrap().contains("not UTF-8"));
    }
}
