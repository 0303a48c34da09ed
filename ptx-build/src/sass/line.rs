//! Takes one line of a listing apart, whichever tool printed it.

/// Something that a line says.
pub(super) enum Item {
    /// The functions that follow are for this GPU.
    Target(String),
    /// A function starts.
    Function(String),
    /// The instructions that follow came from this file and line.
    Source(String, usize),
    /// The next instruction has this label.
    Label(String),
    /// What should be an instruction. It is marked if it has an address, a prefix or a semicolon.
    Statement { address: Option<u64>, code: String, is_marked: bool },
}

/// How the lines start that hold no code: directives, and the headings of cuobjdump and cuda-gdb.
const NO_CODE: [&str; 15] = [
    ".",
    "#",
    "==",
    "Fatbin ",
    "member ",
    "arch = ",
    "code version = ",
    "producer = ",
    "host = ",
    "compile_size = ",
    "identifier = ",
    "ptxasOptions =",
    "compressed",
    "has debug info",
    "End of assembler dump",
];

/// All that `line` says, in order.
pub(super) fn items(line: &str) -> Vec<Item> {
    let line = line.trim();
    if let Some(heading) = heading(line) {
        return vec![heading];
    }
    let (mut rest, mut address, mut has_prefix, mut items) = (line, None, false, Vec::new());
    loop {
        if let Some((offset, after)) = prefix(rest) {
            (address, has_prefix, rest) = (address.or(offset), true, after.trim_start());
        } else if let (word, after) = first_word(rest)
            && let Some(label) = word.strip_suffix(':')
        {
            items.push(Item::Label(label.to_owned()));
            rest = after;
        } else {
            break;
        }
    }
    if NO_CODE.iter().any(|start| rest.starts_with(start)) {
        return items;
    }
    for statement in without_comments(rest).split_inclusive(';') {
        // Braces mark the pairs that Maxwell and Pascal issue together.
        let code = statement.trim_end_matches(';').trim().trim_start_matches(['{', '}']).trim_start();
        let code = if code.contains('{') { code } else { code.trim_end_matches('}').trim_end() };
        if !code.is_empty() {
            let is_marked = has_prefix || statement.ends_with(';');
            items.push(Item::Statement { address: address.take(), code: code.to_owned(), is_marked });
        }
    }
    items
}

fn heading(line: &str) -> Option<Item> {
    let between = |start: &str, end: &str| Some(line.strip_prefix(start)?.rsplit_once(end)?.0);
    let function = (line.strip_prefix("Function : ").or_else(|| between(".text.", ":")))
        .or_else(|| between("Dump of assembler code for function ", ":"))
        .or_else(|| between("inspecting ", " - num instrs"));
    let target = line.strip_prefix("code for ").or_else(|| line.strip_prefix(".target"));
    let source = || {
        let (file, rest) = line.strip_prefix("//## File \"")?.split_once("\", line ")?;
        Some(Item::Source(path(file), rest.split(' ').next()?.parse().ok()?))
    };
    (function.map(|name| Item::Function(name.to_owned())))
        .or_else(|| Some(Item::Target(target?.trim().to_owned())))
        .or_else(source)
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// If `text` starts with something that a tool puts before an instruction: the offset that it gives, and the rest.
fn prefix(text: &str) -> Option<(Option<u64>, &str)> {
    let hex = |digits: &str| u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok();
    let (word, after) = first_word(text);
    // nvdisasm's `/*0010*/`. The oldest listings then have the encoding, which later ones put last.
    if let Some((comment, rest)) = text.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
        return Some((hex(comment), rest));
    }
    // CuAssembler's `[B------:R-:W0:-:S01]`, maxas's `--:-:1:-:6`, and cuda-gdb's arrows.
    if word.matches(':').nth(3).is_some() {
        return Some((None, word.find(']').map_or(after, |close| &text[close + 1..])));
    }
    if matches!(word, "=>" | "*>" | "=>*" | "*=>") {
        return Some((None, after));
    }
    // NVBit's `Instr 1 @ 0x10 (16) - `.
    if word == "Instr" {
        let (place, rest) = after.split_once(" - ")?;
        return Some((place.split_whitespace().nth(2).and_then(hex), rest));
    }
    // A bare address, which cuda-gdb follows with `<+16>:` or `<kernel+16>:`. `FADD` is hexadecimal too.
    let address = hex(word.trim_end_matches(':')).filter(|_| word.len() >= 4 && word.as_bytes()[0].is_ascii_digit())?;
    Some(match after.strip_prefix('<').and_then(|rest| rest.split_once(">:")) {
        Some((place, rest)) => (place.rsplit('+').next()?.parse().ok().or(Some(0)), rest),
        None => (Some(address), after),
    })
}

fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    let opens = |text: &str, at: usize| {
        let pairs = [("/*", "*/"), ("(*", "*)"), ("//", "\n")];
        pairs.into_iter().find(|(open, _)| text[at..].starts_with(open)).map(|(_, close)| (at, close))
    };
    while let Some((at, close)) = text.match_indices(['/', '(']).find_map(|(at, _)| opens(text, at)) {
        code.push_str(&text[..at]);
        text = text[at + 2..].split_once(close).map_or("", |(_, rest)| rest);
    }
    code + text
}

/// The path that nvdisasm means. Each byte beyond ASCII is an escape such as `\303`.
fn path(written: &str) -> String {
    // ptxas takes the last backslash for the end of the folder, and makes it a slash, even if it starts an escape.
    let with_backslash = || written.rsplit_once('/').and_then(|(folder, name)| unescape(&format!("{folder}\\{name}")));
    // If neither is text, those were no escapes: Windows has folders such as `C:\2024`.
    unescape(written).or_else(with_backslash).unwrap_or_else(|| written.to_owned())
}

fn unescape(path: &str) -> Option<String> {
    let mut pieces = path.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()).filter(|byte| !byte.is_ascii()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[3..])),
            None => bytes.extend([b'\\'].iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8(bytes).ok()
}
