//! `cargo ptx sass`, on crates and on saved files.

mod support;

use std::fs::{self, File};
use std::process::Command;

use ptx_tests::{CudaTool, Scratch, assemble};
use support::{SEVEN, assert_has, cargo_ptx, cargo_ptx_in, exits, raw_crate};

/// What `cargo ptx sass` prints for a file that holds `input`, with runs of spaces closed up.
fn sass(input: impl AsRef<[u8]>, arguments: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let (stdout, stderr) = exits(0, cargo_ptx(&["sass"]).arg(file.path()).args(arguments));
    assert_eq!(stderr, "");
    stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

fn formula(instruction: &str) -> String {
    sass(instruction, &["--explain"]).lines().next().unwrap().split_once("// ").unwrap().1.to_owned()
}

/// A kernel whose `%a`, `%b` and `%c` come from memory, and whose `%d` goes there. Likewise `%A` to `%D`, of 64 bits.
fn module(target: &str, body: &str) -> String {
    format!(
        ".version 8.0\n.target {target}\n.address_size 64\n.entry k(.param .u64 address) {{
        .reg .b32 %a, %b, %c, %d; .reg .b64 %p, %A, %B, %C, %D; .reg .pred %q, %r;
        ld.param.u64 %p, [address];
        ld.volatile.b32 %a, [%p]; ld.volatile.b32 %b, [%p+4]; ld.volatile.b32 %c, [%p+8];
        ld.volatile.b64 %A, [%p+16]; ld.volatile.b64 %B, [%p+24]; ld.volatile.b64 %C, [%p+32];
        mov.b32 %d, 0; mov.b64 %D, 0;
        {body}
        st.global.b32 [%p], %d; st.global.b64 [%p+16], %D;\n}}\n"
    )
}

#[test]
fn a_kernel_is_shown_under_its_source_lines() {
    let source =
        format!("{SEVEN}\nkernel!(ones(p: *mut u32) {{\n    asm!(\"popc.b32 {{0}}, {{0}};\", inout(reg32) *p);\n}});");
    let scratch = raw_crate("inspected", &source, "");
    let (all, _) = exits(0, cargo_ptx_in(&scratch, "sass").args(["--arch", "sm_80"]));
    assert_has(&all, &["ones (sm_80): ", "seven (sm_80): ", " registers, no shared memory, no stack, no spills\n"]);

    let (one, _) = exits(0, cargo_ptx_in(&scratch, "sass").arg("ones"));
    let above_popc = one.split_once("POPC").unwrap().0.lines().rfind(|line| line.starts_with("src/lib.rs:"));
    assert_has(above_popc.unwrap(), &["asm!(\"popc.b32 {0}, {0};\""]);
    assert!(!one.contains("seven") && !one.contains("NOP") && !one.contains("BRA"), "{one}");

    let (_, error) = exits(1, cargo_ptx_in(&scratch, "sass").arg("one"));
    assert_has(&error, &["there is no kernel `one`; the kernels are `ones`, `seven`"]);
}

#[test]
fn every_operand_of_a_comparison_is_explained() {
    assert_has(
        &sass("@!P1 ISETP.LT.U32.AND P0, PT, R0, 0x4, PT", &["--explain"]),
        &[
            "// if P1 is false: P0 = (R0 < 0x4, unsigned)\n",
            "\n.LT less than\n",
            "\nP0 receives the comparison",
            "\nPT receives the opposite comparison, combined in the same way; here it is thrown away\n",
            "\nR0 the left side\n0x4 the right side\n",
            "\nPT the predicate that the comparison is combined with; here always true\n",
            "Notation\n@!P0 runs the instruction only in threads where the predicate is false",
            "\nPT the predicate that is always true",
        ],
    );
}

#[test]
fn formulas_show_the_operands() {
    for (instruction, expected) in [
        ("@P0 EXIT ;", "if P0 is true: ends the thread"),
        ("ISETP.GE.OR P0, P1, R2, RZ, !P3", "P0 = (R2 >= 0, signed) or !P3; P1 = not (R2 >= 0, signed) or !P3"),
        ("PSETP.OR.AND P0, PT, P1, !P2, P3;", "P0 = (P1 or !P2) and P3"),
        ("PSETP.AND.AND P0, pt, !P0, pt, pt;", "P0 = (!P0)"),
        ("PLOP3.LUT P0, PT, PT, PT, PT, 0x8, 0x0 ;", "P0 = false"),
        ("IMAD.WIDE R2, R4.reuse, 0x4, c[0x0][0x160] ;", "R3:R2 = R4 * 0x4 + c[0x0][0x160], signed"),
        ("IADD3.X R5, P2, RZ, R7, ~R9, P0, !PT ;", "R5 = 0 + R7 + ~R9 + P0; P2 = a carry out"),
        ("IADD.X R3, R5, c[0x0][0x144];", "R3 = R5 + c[0x0][0x144] + the carry flag"),
        ("IMAD.IADD R1, R2, 0x1, -R3 ;", "R1 = R2 - R3"),
        ("STG.E.128 desc[UR4][R2.64+0x10], R4 ;", "global[R2.64+0x10] = R7:R6:R5:R4"),
    ] {
        assert_eq!(formula(instruction), expected);
    }
}

#[test]
fn what_is_unknown_gets_no_guess() {
    assert_eq!(formula("IADD9 R0, R1, R2;"), "(IADD9 is not in the glossary)");
    assert_eq!(formula("IADD3 R0, R1, R2, R3, R4, R5;"), "adds three integers");
    let explained = sass("IADD3.RS R0, R1, R2, R3;", &["--explain"]);
    assert_has(&explained, &["// adds three integers (leaving out .RS)\n", "\n.RS (not in the glossary)\n"]);
    assert!(!explained.contains("receives"), "{explained}");
}

/// Follows the loads of `module`'s inputs, and names each register in the formulas after what it holds.
fn formulas_by_input(body: &str) -> String {
    let explained = sass(module("sm_90", body), &["--explain"]);
    let (mut names, mut formulas) = (std::collections::HashMap::new(), String::new());
    for (targets, sources) in explained.lines().filter_map(|line| line.split_once("// ")?.1.split_once(" = ")) {
        if let Some(address) = sources.strip_prefix("memory[") {
            let offset = address.split_once(']').unwrap().0.split_once("+0x").map_or("0", |(_, offset)| offset);
            let inputs = [("0", "a"), ("4", "b"), ("8", "c"), ("10", "A1 A0"), ("18", "B1 B0"), ("20", "C1 C0")];
            let loaded = inputs.iter().find(|input| input.0 == offset).unwrap().1;
            names.extend(targets.split(':').zip(loaded.split(' ')));
            continue;
        }
        for piece in sources.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            formulas.extend([names.get(word).copied().unwrap_or(word), &piece[word.len()..]]);
        }
        formulas.push('\n');
        names.retain(|register, _| !targets.split(':').any(|target| target == *register));
    }
    formulas
}

#[test]
fn formulas_agree_with_the_ptx_that_ptxas_was_given() {
    for (ptx, expected) in [
        ("mul.wide.u32 %D, %a, %b;", &["a * b, unsigned"][..]),
        ("mul.wide.s32 %D, %a, %b;", &["a * b, signed"]),
        ("mul.hi.u32 %d, %a, %b;", &["the high word of a * b, unsigned"]),
        ("sub.u64 %D, %A, %B;", &["A0 - B0; P0 = a carry out", "A1 + ~B1 + P0"]),
        ("setp.gt.u32 %q, %a, %b; selp.b32 %d, %c, 9, %q;", &["(a > b, unsigned)", "if P0 then c else 0x9"]),
        ("setp.ltu.f32 %q, %a, %b; selp.b32 %d, %c, 9, %q;", &["(a >= b)", "if !P0 then c else 0x9"]),
        ("setp.gt.s64 %q, %A, %B; selp.b32 %d, %c, 9, %q;", &["(A0 > B0, unsigned)", "(A1 > B1 as high words, signed"]),
        ("not.b32 %d, %c; and.b32 %d, %d, %b; xor.b32 %d, %d, %a;", &["a ^ (b & ~c)"]),
        ("min.s32 %d, %a, %b;", &["min(a, b), signed"]),
        ("max.u32 %d, %a, %b;", &["max(a, b), unsigned"]),
        ("shl.b32 %d, %a, %b;", &["a << b"]),
        ("shr.s32 %d, %a, %b;", &["a >> b, signed"]),
        ("shl.b64 %D, %A, %b;", &["A0 << b", "the high word of (A1:A0 << b)"]),
        ("shf.r.clamp.b32 %d, %a, %b, %c;", &["the low word of (b:a >> c)"]),
        (
            "shl.b64 %D, %A, 3; add.u64 %D, %D, %B;",
            &["(A0 << 0x3) + B0; P0", "the high word of (A1:A0 << 0x3) + B1 + P0"],
        ),
        ("prmt.b32 %d, %a, %b, 0x4201;", &["the bytes of b:a that 0x4201 picks"]),
        ("bfind.shiftamt.u32 %d, %a;", &["31 - the position of the leading bit of a, unsigned"]),
        ("fma.rn.f64 %D, %A, %B, %C;", &["A1:A0 * B1:B0 + C1:C0"]),
        ("mov.u32 %d, %laneid; shfl.sync.up.b32 %d, %d, %b, 0, -1;", &[" of lane (mine - b)"]),
    ] {
        assert_has(&formulas_by_input(ptx), expected);
    }
}

#[test]
fn ptx_cubins_and_both_tools_listings_read_alike() {
    let ptx = module("sm_80", "popc.b32 %d, %a;");
    let (cubin, file) = (assemble(&ptx).unwrap().cubin, tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, &cubin).unwrap();
    let nvdisasm = CudaTool::Nvdisasm.find().unwrap();
    let listing = |tool: CudaTool, flag| {
        let mut command = Command::new(tool.find().unwrap());
        exits(0, command.env("NVDISASM_PATH", nvdisasm.parent().unwrap()).arg(flag).arg(file.path())).0.into_bytes()
    };
    let expected = sass(&ptx, &[]);
    assert_has(&expected, &["POPC"]);
    for input in [listing(CudaTool::Nvdisasm, "-hex"), listing(CudaTool::Cuobjdump, "-sass"), cubin] {
        let shown = sass(input, &["k"]);
        assert!(shown.starts_with("k (sm_80): "), "{shown}");
        assert_eq!(shown.split_once('\n').unwrap().1, expected.split_once('\n').unwrap().1);
    }
}

#[test]
fn old_listings_are_read() {
    let listing = "\u{feff}\tcode for sm_20\r
\t\tFunction : _Z5fermiPi\r
\t/*0000*/     /*0x00005de428004404*/ \tMOV R1, c [0x1] [0x100];\r
\t/*0008*/     /*0x1001dc03188ec000*/ \tISETP.LT.U32.AND P0, pt, R0, 0x4, pt;\r
\t/*0010*/     /*0x000021e780000000*/ \t@!P0 EXIT;\r
\t\t..........\r
\tcode for sm_52
\t\tFunction : maxwell
\t.headerflags    @\"EF_CUDA_SM52 EF_CUDA_PTX_SM(EF_CUDA_SM52)\"
                                                        /* 0x001fc400fe2007f6 */
        /*0008*/         {         IADD R2.CC, R0, R4 ; /* 0x5c10800000470002 */
        /*0010*/                   LDG.E R0, [R2]         }
                                                        /* 0xeed4200000070200 */
        /*0018*/                   DEPBAR {0,1} ;       /* 0xf0f0000000070003 */
        /*0028*/                   BRA 0x28;            /* 0xe2400fffff87000f */
        /*0030*/                   NOP;                 /* 0x50b0000000070f00 */";
    assert_eq!(
        sass(listing, &[]),
        "_Z5fermiPi (sm_20): 3 instructions\n0000 MOV R1, c [0x1] [0x100]\n0008 ISETP.LT.U32.AND P0, pt, R0, 0x4, pt\n\
         0010 @!P0 EXIT\n\n\
         maxwell (sm_52): 3 instructions\n0008 IADD R2.CC, R0, R4\n0010 LDG.E R0, [R2]\n0018 DEPBAR {0,1}\n\n"
    );
    assert_has(
        &sass(listing, &["--explain"]),
        &["// P0 = (R0 < 0x4, unsigned)\n", "// R2 = R0 + R4; sets the carry flag\n", "\n.CC the"],
    );
}

#[test]
fn standard_input_is_read_and_other_text_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let piped = |code, text: &str| {
        fs::write(&file, text).unwrap();
        exits(code, cargo_ptx(&["sass", "-"]).stdin(File::open(&file).unwrap()))
    };
    assert_eq!(piped(0, "MOV R0, RZ;").0.trim(), "MOV R0, RZ");
    for text in ["", "Dear reader, this is no listing; sorry.", "@\n/*\n@ ;\n/*0*/ é, {"] {
        assert_eq!(piped(1, text).1, "error: there is no machine code to show\n");
    }
    assert_has(&piped(1, "\0\x01\x02").1, &["neither UTF-8 text nor CUDA machine code"]);
}

#[test]
fn blocks_and_wrappers_are_shown_under_the_users_lines() {
    let source = "use ptx_runtime::{kernel, ptx, shared, thread};
        #[kernel(max_threads = 64)]
        pub unsafe fn count(p: &mut u32) {
            let tile = shared!([u32; 64]);
            unsafe { tile.at(thread::thread_idx_x() as usize).write(*p) };
            thread::sync_threads();
            let word = unsafe { tile.at(1).read() };
            ptx! { popc.b32 *p, word; }
        }";
    let (listing, _) = exits(0, &mut cargo_ptx_in(&Scratch::new("with-wrappers", source), "sass"));
    let heading = |opcode| listing.split_once(opcode).unwrap().0.lines().rfind(|line| !line.starts_with(' ')).unwrap();
    assert_has(&listing, &["256 bytes of shared memory"]);
    assert_eq!(heading("POPC"), "src/lib.rs:8  ptx! { popc.b32 *p, word; }");
    assert_eq!(heading("BAR"), "src/lib.rs:6  thread::sync_threads();");
}

#[test]
fn files_are_read_as_people_save_them() {
    for text in ["\tFunction : k\n/*0000*/ MOV R0, RZ;\n/*0010*/ EXIT;\n", &module("sm_80", "popc.b32 %d, %a;")] {
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        let utf16 = [u16::to_le_bytes, u16::to_be_bytes].map(|bytes| units().flat_map(bytes).collect::<Vec<u8>>());
        let line_ends = ["\r", "\r\n"].map(|end| text.replace('\n', end).into_bytes());
        let expected = sass(text, &[]);
        assert_has(&expected, &["EXIT"]);
        utf16.iter().chain(&line_ends).for_each(|bytes| assert_eq!(sass(bytes, &[]), expected));
    }
}

#[test]
fn source_lines_are_found_under_any_path_and_in_any_encoding() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("café.cu"), b"// \xe9\rtrap();\r").unwrap();
    let file = format!(".file 1 \"{}/caf\\303\\251.cu\"\n", folder.path().display());
    assert_has(&sass(module("sm_80", ".loc 1 2 0\ntrap;") + &file, &[]), &["café.cu:2 trap();\n"]);
}

#[test]
fn prefixes_and_bare_lines_are_read() {
    for (listing, expected) in [
        ("MOV R0, RZ\nBRA 0x40\nEXIT\nNOP", "MOV R0, RZ\nBRA 0x40\nEXIT\nNOP\n"),
        ("\x1b[34m0x0010\x1b[m: \x1b[32mEXIT\x1b[m", "0010 EXIT\n"),
        ("again: FADD R0, R1, R2; @P0 EXIT; // done; really", "again:\nFADD R0, R1, R2\n@P0 EXIT\n"),
        (
            "Dump of assembler code for function k:\n   0x0000000000a1b0 <+0>:\tMOV R1, RZ\n\
             => 0x0000000000a1c0 <k(int*)+16>:\tEXIT\nEnd of assembler dump.",
            "k: 2 instructions\n0000 MOV R1, RZ\n0010 EXIT\n",
        ),
        (
            "inspecting k(int) - num instrs 1\nInstr 25 @ 0x190 (400) - S2R R7, SR_TID.X &wr=0x0 ?trans1;",
            "k(int): 1 instruction\n0190 S2R R7, SR_TID.X\n",
        ),
        ("[B------:R-:W0:-:S01]  /*0010*/ @P0 S2R R2, SR_TID.X ;", "0010 @P0 S2R R2, SR_TID.X\n"),
        ("--:-:1:-:1  S2R tid, SR_TID.X;\n01:-:-:Y:d @!P0 EXIT;", "S2R tid, SR_TID.X\n@!P0 EXIT\n"),
    ] {
        assert_eq!(sass(listing, &[]), format!("{expected}\n"));
    }
}

#[test]
fn what_is_left_out_is_said_to_be() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "MOV R0, RZ;\n\nmov r1, r0;\nNOTE this, too\nEXIT; and more").unwrap();
    let (_, warnings) = exits(0, cargo_ptx(&["sass", "-"]).stdin(File::open(&file).unwrap()));
    let warning =
        |(line, text)| format!("warning: <stdin>:{line}: this is not understood, so it is left out: {text}\n");
    assert_eq!(warnings, [(3, "mov r1, r0"), (4, "NOTE this, too"), (5, "and more")].map(warning).concat());
}

#[test]
fn a_formula_is_whole_or_says_what_it_leaves_out() {
    for (instruction, expected) in [
        ("FADD.SAT R0, R1, R2;", "R0 = R1 + R2 (.SAT: clamps the result to between 0 and 1)"),
        ("FMUL.RZ R0, R1, R2;", "R0 = R1 * R2 (.RZ: rounds towards zero)"),
        ("LDS.S8 R0, [R1];", "R0 = shared[R1] (.S8: one byte, sign-extended)"),
        ("BRA.U !UP1, 0x40;", "go to 0x40 if !UP1"),
        ("BRA.DIV !UP1, 0x40;", "jumps (leaving out .DIV !UP1)"),
        ("ISUB R0, R1, R2;", "R0 = R1 - R2"),
        ("LDG.E.SYS R0, [R2+0x4];", "R0 = global[R3:R2+0x4] (.SYS: the scope is the whole system, the CPU included)"),
        ("CS2R R4, SRZ;", "R5:R4 = 0"),
        ("CS2R.32 R4, SR_CLOCKLO;", "R4 = SR_CLOCKLO"),
        ("IMAD.U32.U32 R4.CC, R0, R1, R2;", "R4 = R0 * R1 + R2; sets the carry flag"),
        ("IMAD.U32.U32.HI.X R5, R0, R1, R3;", "R5 = the high word of R0 * R1, unsigned, plus R3 and the carry flag"),
    ] {
        assert_eq!(formula(instruction), expected);
    }
}

#[test]
fn what_ptxas_makes_of_barriers_copies_and_tensor_cores_is_explained() {
    let hopper = "mbarrier.init.shared.b64 [%a], %b; fence.proxy.async; fence.sc.gpu;
        mbarrier.arrive.expect_tx.shared.b64 %A, [%a], %b; mbarrier.arrive_drop.shared.b64 %A, [%a];
        mbarrier.try_wait.shared.b64 %q, [%a], %A; selp.b32 %c, 1, 2, %q; barrier.cluster.arrive;
        cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%a], [%B, {%b, %c}], [%a];
        wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%c, %d}, %B, %C, 1, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;";
    let blackwell =
        "mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e5m2.f16 {%c, %d}, {%a, %b, %a, %b}, {%a, %b}, {%a, %b};
        mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0
            {%a, %b, %c, %d}, {%a, %b, %c, %d}, {%a, %b}, {%a, %b, %c, %d}, %a, {0, 0}, %b, {0, 0};";
    for (ptx, opcodes) in [
        (
            module("sm_90a", hopper),
            &["SYNCS.", "FENCE.", " ERRBAR", "CGAERRBAR", "UCGABAR_ARV", "UTMALDG.", "HGMMA."][..],
        ),
        (module("sm_120a", blackwell).replace(".version 8.0", ".version 8.7"), &["QMMA.", "OMMA."]),
    ] {
        let listing = sass(ptx, &[]);
        assert_has(&listing, opcodes);
        let wanted = listing.lines().filter(|line| opcodes.iter().any(|opcode| line.contains(opcode)));
        let explained = sass(wanted.chain(["UI2FP.F32.U32 UR4, UR4"]).collect::<Vec<_>>().join("\n"), &["--explain"]);
        assert!(!explained.contains("not in the glossary"), "{explained}");
    }
}
