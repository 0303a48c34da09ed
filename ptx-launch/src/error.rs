//! The one error.

use std::fmt;

/// Why a launch or a tensor map was refused, in a sentence.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub(crate) String);

/// What a launch returns.
pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// Says what was being done.
    pub(crate) fn during(self, task: impl fmt::Display) -> Self {
        Self(format!("can't {task}: {self}"))
    }
}

/// Returns an error with this message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::Error(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The sentence alone, since this is what `unwrap` and `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
