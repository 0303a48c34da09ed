//! Turning a file's bytes into text, however it was saved.

/// The text of `bytes` with `\n` for each line end, or `None` if they are binary.
///
/// It is UTF-8, or what a byte-order mark says. Bytes that fit neither, such as a comment in Latin-1, become U+FFFD.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // A C string that was written out whole ends in a zero.
    let text = text.trim_end_matches('\0');
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}
