//! Special registers.

pub(crate) type Read = Box<dyn Fn() -> i128 + Send + Sync>;

pub(crate) fn decode(name: &str) -> Option<Read> {
    let value = match name.split_once('.').unwrap_or((name, "")) {
        ("%ntid" | "%nctaid", "x" | "y" | "z") => 1,
        ("%tid" | "%ctaid" | "%ntid" | "%nctaid" | "%laneid", _) => 0,
        _ => return None,
    };
    Some(Box::new(move || value))
}
