//! The errors and notes of a translation.

/// Something to say about a line of the C source.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub line: usize,
    pub text: String,
}

impl Remark {
    pub fn new(line: usize, text: impl Into<String>) -> Self {
        Self { line, text: text.into() }
    }
}
