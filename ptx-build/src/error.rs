//! The one error type.

use std::fmt;
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a build failed, worded for its user. It displays the compiler's diagnostics too, unless they were shown already.
pub struct Error {
    message: String,
    diagnostics: String,
}

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), diagnostics: String::new() }
    }

    /// For `map_err`: "can't `verb` `path`: cause".
    pub(crate) fn io(verb: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::new(format!("can't {verb} `{}`: {cause}", path.display()))
    }

    pub(crate) fn with_diagnostics(self, diagnostics: impl Into<String>) -> Self {
        Self { diagnostics: diagnostics.into(), ..self }
    }

    /// The message, and the diagnostics.
    pub(crate) fn into_parts(self) -> (String, String) {
        (self.message, self.diagnostics)
    }

    /// What the failing tool printed, such as rustc's errors. It is empty if no tool failed, or if it was shown already.
    pub fn diagnostics(&self) -> &str {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.diagnostics.trim_end() {
            "" => f.write_str(&self.message),
            diagnostics => write!(f, "{}\n\n{diagnostics}", self.message),
        }
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` print something readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
