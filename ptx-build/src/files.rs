//! File operations that stay sound when builds run at once or are interrupted.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::SystemTime;

use tempfile::TempDir;

use crate::error::{Error, Result};

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(Error::io("read", path))
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).map_err(Error::io("write", path))
}

pub(crate) fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(Error::io("create", path))
}

/// A new folder in `parent`, removed when dropped.
pub(crate) fn scratch_dir(parent: &Path) -> Result<TempDir> {
    create_dir(parent)?;
    TempDir::new_in(parent).map_err(Error::io("write in", parent))
}

/// Replaces `path` in one step, so that a reader sees the old contents or the new. An equal file keeps its timestamp.
///
/// As with `cp`, a file keeps its permissions and a link is followed, while a read-only file or a link to nothing is
/// refused.
pub(crate) fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let refuse = |cause: &str| Err(Error::new(format!("can't write `{}`: {cause}", path.display())));
    let old = match fs::metadata(path) {
        Err(_) if path.is_symlink() => return refuse("it is a link to nothing"),
        Err(_) => None,
        // A rename would put a file in the place of a device.
        Ok(old) if !old.is_file() => return write(path, contents),
        Ok(old) if old.permissions().readonly() => return refuse("it is read-only"),
        Ok(old) => Some(old),
    };
    let path = &fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(Error::io("write", path))?;
    if fs::read(path).is_ok_and(|old| old == contents.as_ref()) {
        return Ok(());
    }
    let scratch = scratch_dir(path.parent().unwrap_or(path))?;
    let draft = scratch.path().join("draft");
    write(&draft, contents)?;
    if let Some(old) = old {
        // A rename asks only for the folder's permission, and the file may be another user's.
        File::options().write(true).open(path).map_err(Error::io("write", path))?;
        fs::set_permissions(&draft, old.permissions()).map_err(Error::io("write", path))?;
    }
    fs::rename(draft, path).map_err(Error::io("write", path))
}

/// Holds `folder` until the result is dropped or the process ends. Calls `on_wait` first if someone else has it.
pub(crate) fn lock(folder: &Path, on_wait: impl FnOnce()) -> Result<File> {
    create_dir(folder)?;
    let path = folder.join("ptx-build.lock");
    let file = File::create(&path).map_err(Error::io("create", &path))?;
    if file.try_lock().is_err() {
        on_wait();
        file.lock().map_err(Error::io("lock", &path))?;
    }
    Ok(file)
}

/// A short name for `inputs`.
pub(crate) fn fingerprint(inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The bytes that `make` gives, remembered in `path` for as long as `inputs` stay the same.
pub(crate) fn remembered(path: &Path, inputs: impl Hash, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let key = fingerprint(inputs) + "\n";
    if let Some(bytes) = fs::read(path).unwrap_or_default().strip_prefix(key.as_bytes()) {
        return Ok(bytes.to_owned());
    }
    let bytes = make()?;
    replace(path, [key.as_bytes(), &bytes].concat())?;
    Ok(bytes)
}

/// When `path` last changed, if that can be told.
pub(crate) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}
