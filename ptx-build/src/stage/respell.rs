//! Writing in other words the instructions that ptxas 13.0 assembles wrongly, or not at all.
//!
//! The back end makes these instructions out of many others, so they are found in its text. What an `asm` says is left
//! as its author wrote it.

use std::collections::HashSet;

pub(super) fn avoid_ptxas_faults(ptx: &str) -> String {
    // Each function numbers its registers anew.
    ptx.split_inclusive("\n}\n").map(respell_function).collect()
}

/// The registers of a function that some instructions read.
struct Uses<'a> {
    /// By a `min` or a `max`.
    ordered: HashSet<&'a str>,
    /// By a test for equality.
    equated: HashSet<&'a str>,
}

fn respell_function(function: &str) -> String {
    let read_by = |starts: &[&str]| {
        let readers = function.lines().filter_map(instruction);
        let readers = readers.filter(|(mnemonic, _)| starts.iter().any(|start| mnemonic.starts_with(start)));
        readers.flat_map(|(_, operands)| operands.into_iter().skip(1)).collect()
    };
    let uses = Uses { ordered: read_by(&["min.", "max."]), equated: read_by(&["setp.eq.", "setp.ne."]) };

    let (mut text, mut is_in_asm) = (String::new(), false);
    for line in function.split_inclusive('\n') {
        match line.trim() {
            "// begin inline asm" => is_in_asm = true,
            "// end inline asm" => is_in_asm = false,
            _ => {}
        }
        let found = instruction(line).filter(|_| !is_in_asm);
        match found.and_then(|(mnemonic, operands)| replacement(mnemonic, &operands, &uses)) {
            Some(replacement) => text += &format!("\t{replacement}\n"),
            None => text += line,
        }
    }
    text
}

/// A line's mnemonic and operands.
fn instruction(line: &str) -> Option<(&str, Vec<&str>)> {
    let (mnemonic, operands) = line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
    Some((mnemonic, operands.split(',').map(str::trim).collect()))
}

fn replacement(mnemonic: &str, operands: &[&str], uses: &Uses<'_>) -> Option<String> {
    Some(match (mnemonic, operands) {
        // ptxas works in 32 bits and doesn't wrap the result, so -32768 becomes 32768.
        ("neg.s16" | "abs.s16", [d, a]) => {
            let wide = mnemonic.replace("16", "32");
            format!("{{ .reg .b32 wide; cvt.s32.s16 wide, {a}; {wide} wide, wide; cvt.u16.u32 {d}, wide; }}")
        }
        // It can lose the sign when it joins two comparisons into one of three operands.
        ("neg.s32", [d, a]) if uses.ordered.contains(d) => format!("not.b32 {d}, {a}; add.s32 {d}, {d}, 1;"),
        // It takes a constant for zero when only half of the sum is used.
        ("add.s16x2", [d, a, b]) => format!(
            "{{ .reg .b16 half<4>; mov.b32 {{half0, half1}}, {a}; mov.b32 {{half2, half3}}, {b}; \
             add.s16 half0, half0, half2; add.s16 half1, half1, half3; mov.b32 {d}, {{half0, half1}}; }}"
        ),
        // After these, it converts an unsigned word to a float as if that were the narrow, signed number.
        ("bfe.s32", [d, a, start, width @ ("8" | "16")])
            if let (Ok(start), Ok(width)) = (start.parse::<u32>(), width.parse::<u32>())
                && start + width <= 32 =>
        {
            format!("shl.b32 {d}, {a}, {}; shr.s32 {d}, {d}, {};", 32 - start - width, 32 - width)
        }
        ("ld.param.s8" | "ld.param.s16", [d, address]) if d.trim_end_matches(char::is_numeric) == "%r" => {
            let bits = mnemonic.trim_start_matches("ld.param.s");
            format!("{{ .reg .b16 narrow; ld.param.b{bits} narrow, {address}; cvt.s32.s{bits} {d}, narrow; }}")
        }
        // It takes the upper half of the result's register for zero, and then keeps something else there. The back end
        // has already brought the float into range.
        ("cvt.rzi.u16.f32" | "cvt.rzi.s16.f32" | "cvt.rzi.u16.f64" | "cvt.rzi.s16.f64", [d, a]) => {
            format!("{{ .reg .b32 wide; {} wide, {a}; cvt.u16.u32 {d}, wide; }}", mnemonic.replace("16", "32"))
        }
        // It crashes on a branch that compares the result's bits with zero. These still become one instruction.
        ("copysign.f32", [d, sign, size]) if uses.equated.contains(d) => format!(
            "{{ .reg .b32 flip; xor.b32 flip, {sign}, {size}; and.b32 flip, flip, 0x80000000; \
             xor.b32 {d}, flip, {size}; }}"
        ),
        // It converts a float to an integer, where it should store some of the float's bits.
        (_, [address, value]) if let Some(held) = narrow_store(mnemonic, value) => {
            let other = if held == 32 { 16 } else { 32 };
            format!("{{ .reg .b{other} bits; cvt.u{other}.u{held} bits, {value}; {mnemonic} {address}, bits; }}")
        }
        _ => return None,
    })
}

/// The width of a store's register, if it stores less than that.
fn narrow_store(mnemonic: &str, value: &str) -> Option<u32> {
    let stored: u32 = mnemonic.strip_prefix("st.")?.rsplit('.').next()?.get(1..)?.parse().ok()?;
    let held = match value.trim_end_matches(char::is_numeric) {
        "%rs" => 16,
        "%r" => 32,
        "%rd" => 64,
        _ => return None,
    };
    (stored < held).then_some(held)
}

#[cfg(test)]
mod tests {
    use super::avoid_ptxas_faults;

    #[test]
    fn an_asm_is_left_alone() {
        let asm = "\t// begin inline asm\n\tneg.s16 %rs1, %rs2;\n\t// end inline asm\n";
        let respelled = avoid_ptxas_faults(&format!("{asm}\tneg.s16 \t%rs3, %rs1;\n"));
        assert!(!respelled.strip_prefix(asm).unwrap().contains("neg.s16"), "{respelled}");
    }

    #[test]
    fn only_a_negation_that_its_own_function_compares_is_respelled() {
        let plain = "{\n\tneg.s32 \t%r2, %r1;\n}\n";
        let respelled =
            avoid_ptxas_faults(&format!("{plain}{{\n\tneg.s32 \t%r2, %r1;\n\tmin.s32 \t%r3, %r4, %r2;\n}}\n"));
        assert!(!respelled.strip_prefix(plain).unwrap().contains("neg.s32"), "{respelled}");
    }
}
