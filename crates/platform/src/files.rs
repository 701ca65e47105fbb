//! What the standard library does not offer for files on every system.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::time::Duration;

use super::System;

/// Returns numbers that change when a file is replaced or written, even if its length and modification time do not.
#[cfg(unix)]
pub fn identity(metadata: &Metadata) -> [u64; 3] {
    use std::os::unix::fs::MetadataExt;
    [metadata.ino(), metadata.ctime() as u64, metadata.ctime_nsec() as u64]
}

#[cfg(not(unix))]
pub fn identity(_: &Metadata) -> [u64; 3] {
    [0; 3]
}

/// Returns how many names the file has.
#[cfg(unix)]
pub fn hard_links(file: &File) -> io::Result<u64> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?))
}

#[cfg(windows)]
pub fn hard_links(file: &File) -> io::Result<u64> {
    Ok(winapi_util::file::information(file)?.number_of_links())
}

/// Fails if the user may not write the file. Opening it to find out would count as a save with every watcher.
#[cfg(unix)]
pub fn check_writable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

#[cfg(windows)]
pub fn check_writable(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path).map(drop)
}

/// Swaps two files in one step. Returns false where the system or the file system cannot.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn exchange(one: &Path, other: &Path) -> io::Result<bool> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    match renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn exchange(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}

/// Renames a file, and fails with `AlreadyExists` if the new name is taken.
pub fn rename_without_replacing(from: &Path, to: &Path) -> io::Result<()> {
    let mut from = tempfile::TempPath::try_from_path(from)?;
    from.disable_cleanup(true);
    match from.persist_noclobber(to) {
        Ok(()) => Ok(()),
        // On Unix that takes a flag or a hard link, and some file systems, such as those of USB sticks, have neither.
        Err(refused) if cfg!(unix) && to.symlink_metadata().is_err() => std::fs::rename(&refused.path, to),
        Err(refused) => Err(refused.error),
    }
}

/// The pauses between tries, which add up to two seconds.
const RETRY_PAUSES_MS: [u64; 12] = [1, 4, 10, 20, 40, 75, 100, 150, 200, 400, 500, 500];

/// Whether the error may only mean that an editor, an indexer or a virus scanner has the file open.
fn is_sharing_violation(system: System, error: &io::Error) -> bool {
    // Windows says "access denied" of a rename over an open file, and of a file that is being deleted.
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    system.locks_open_files && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION | LOCK_VIOLATION))
}

/// Tries again for up to two seconds while another program has the file open. That happens only on Windows.
pub fn retry_while_locked<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry(System::HOST, std::thread::sleep, attempt)
}

fn retry<T>(
    system: System,
    mut sleep: impl FnMut(Duration),
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    for pause in RETRY_PAUSES_MS {
        match attempt() {
            Err(error) if is_sharing_violation(system, &error) => sleep(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    attempt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns whether `retry` succeeds when the first tries give these errors, and how many milliseconds it waits.
    fn outcome(system: System, errors: &[i32]) -> (bool, u128) {
        let mut errors = errors.iter();
        let mut waited = 0;
        let attempt = || errors.next().map_or(Ok(()), |&code| Err(io::Error::from_raw_os_error(code)));
        let result = retry(system, |pause| waited += pause.as_millis(), attempt);
        (result.is_ok(), waited)
    }

    #[test]
    fn only_a_sharing_violation_on_windows_is_retried_and_not_for_ever() {
        assert_eq!(outcome(System::WINDOWS, &[32, 5, 33]), (true, 15));
        assert_eq!(outcome(System::WINDOWS, &[32; 99]), (false, 2000));
        assert_eq!(outcome(System::WINDOWS, &[2]), (false, 0));
        assert_eq!(outcome(System::LINUX, &[32]), (false, 0));
        assert_eq!(outcome(System::MACOS, &[5]), (false, 0));
    }
}
