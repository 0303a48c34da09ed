//! File operations that stay sound when builds run at once or are interrupted.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use tempfile::TempDir;

use crate::error::{Error, Result};

pub(crate) fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(Error::io("read", path))
}

pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(Error::io("write", path))
}

pub(crate) fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(Error::io("create", path))
}

/// A new folder in `parent`, removed when dropped.
pub(crate) fn scratch_dir(parent: &Path) -> Result<TempDir> {
    create_dir(parent)?;
    TempDir::new_in(parent).map_err(Error::io("write in", parent))
}

/// Replaces `path` in one step, so that a reader sees the old text or the new. An equal file keeps its timestamp.
pub(crate) fn replace(path: &Path, text: &str) -> Result<()> {
    // A rename would put a file in the place of a device or a link.
    if path.exists() && !path.is_file() {
        return write(path, text);
    }
    let path = &fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(Error::io("write", path))?;
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let scratch = scratch_dir(path.parent().unwrap_or(path))?;
    let draft = scratch.path().join("draft");
    write(&draft, text)?;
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

/// The text that `make` gives, remembered in `path` for as long as `inputs` stay the same.
pub(crate) fn remembered<E: From<Error>>(
    path: &Path,
    inputs: impl Hash,
    make: impl FnOnce() -> std::result::Result<String, E>,
) -> std::result::Result<String, E> {
    let key = fingerprint(inputs) + "\n";
    if let Some(text) = fs::read_to_string(path).unwrap_or_default().strip_prefix(&key) {
        return Ok(text.to_owned());
    }
    let text = make()?;
    replace(path, &(key + &text))?;
    Ok(text)
}
