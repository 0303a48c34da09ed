//! Finding things in the text of a PTX module, as LLVM lays it out.

use std::ops::Range;

/// A function that a module defines.
#[derive(Debug)]
pub struct Function<'a> {
    /// Its symbol.
    pub name: &'a str,
    /// Whether it is an `.entry`.
    pub is_kernel: bool,
    /// The text between its braces.
    pub body: &'a str,
    /// Where in the module it is, from its header to its closing brace.
    pub span: Range<usize>,
}

/// The names, directives and numbers in `text`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || "_$.%".contains(c))).filter(|word| !word.is_empty())
}

fn without_comment(line: &str) -> &str {
    line.split("//").next().unwrap_or(line)
}

/// The symbol that a line such as `.extern .func (.param .b32 func_retval0) memcmp` declares.
fn declared_name(line: &str) -> Option<&str> {
    let after_result = line.split_once("func_retval0").map_or(line, |(_, rest)| rest);
    words(after_result).find(|word| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit()))
}

/// The functions that the module defines, in order.
pub fn functions(ptx: &str) -> Vec<Function<'_>> {
    let mut functions = Vec::new();
    let (mut header, mut opening, mut depth, mut end) = (None, 0, 0usize, 0);
    for whole_line in ptx.split_inclusive('\n') {
        let (start, line) = (end, without_comment(whole_line));
        end += whole_line.len();
        if depth == 0 {
            if let Some(kind) = words(line).take(2).find(|word| [".entry", ".func"].contains(word)) {
                header = declared_name(line).map(|name| (name, kind == ".entry", start));
            } else if line.trim_end().ends_with(';') {
                header = None;
            }
        }
        let Some((name, is_kernel, first)) = header else { continue };
        for (column, brace) in line.match_indices(['{', '}']) {
            if brace == "{" {
                opening = if depth == 0 { start + column } else { opening };
                depth += 1;
            } else if depth == 1 {
                let closing = start + column;
                functions.push(Function {
                    name,
                    is_kernel,
                    body: &ptx[opening + 1..closing],
                    span: first..closing + 1,
                });
                (header, depth) = (None, 0);
            } else {
                depth = depth.saturating_sub(1);
            }
        }
    }
    functions
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "\
.extern .func  (.param .align 16 .b8 func_retval0[16]) wide\n(\n\t.param .b64 wide_param_0\n)\n;
.extern .global .align 4 .b8 TABLE[16];
.extern .shared .align 16 .b8 dynamic[];
.global .align 1 .b8 text[2] = {107, 46};
.func  (.param .b32 func_retval0) helper()\n{\n\tret;\n}
.visible .entry first(\n\t.param .u32 first_param_0\n)\n{\n{ // }\nmov.b64 %rd1, {%r1, %r2};\n}\n\texit;\n}\n";

    #[test]
    fn finds_definitions_whatever_braces_they_hold() {
        let found: Vec<_> = functions(MODULE).iter().map(|f| (f.name, f.is_kernel, f.body.trim())).collect();
        let body = "{ // }\nmov.b64 %rd1, {%r1, %r2};\n}\n\texit;";
        assert_eq!(found, [("helper", false, "ret;"), ("first", true, body)]);
    }
}
