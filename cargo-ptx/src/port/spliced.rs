//! Joins the lines that end in a backslash, as a C compiler does first of all.

/// A file's text with its continued lines joined. Places in it still know the line that they were on.
pub struct Spliced {
    pub text: String,
    /// The offset in `text` at which each line of the file starts.
    line_starts: Vec<usize>,
}

impl Spliced {
    pub fn new(file: &str) -> Self {
        let mut spliced = Self { text: String::with_capacity(file.len()), line_starts: Vec::new() };
        for line in file.split_inclusive('\n') {
            spliced.line_starts.push(spliced.text.len());
            // Compilers overlook blanks after the backslash, since an editor doesn't show them.
            spliced.text.push_str(line.trim_ascii_end().strip_suffix('\\').unwrap_or(line));
        }
        spliced
    }

    /// The text from the start of a line on.
    pub fn line_from(&self, line: usize) -> &str {
        &self.text[self.line_starts[line - 1]..]
    }

    /// The line of the file, counted from 1, that holds the byte at `offset` of the text.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }
}
