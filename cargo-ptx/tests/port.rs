//! `cargo ptx port`.

mod support;

use std::io::{Seek, Write};

use ptx_tests::Scratch;
use support::{assert_has, cargo_ptx, exits};

/// The standard output and standard error for `source`, which must give the exit status `code`.
#[track_caller]
fn run(code: i32, arguments: &[&str], source: &[u8]) -> (String, String) {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(source).and_then(|()| file.rewind()).unwrap();
    exits(code, cargo_ptx(&["port"]).args(arguments).stdin(file))
}

/// What is left without comments, on one line.
fn code(output: &str) -> String {
    let lines = output.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn ports(source: &str, expected: &str) {
    let (stdout, stderr) = run(0, &[], source.as_bytes());
    assert_eq!((code(&stdout).as_str(), stderr.as_str()), (expected, ""));
}

#[track_caller]
fn reports(source: &str, message: &str) {
    let (stdout, stderr) = run(1, &[], source.as_bytes());
    assert_has(&stderr, &[&format!("<stdin>:{message}")]);
    assert_has(&stdout, &[&format!("// error: line {message}")]);
    assert_eq!(code(&stdout), "");
}

const MAD: &str = r#"// é
__device__ uint64_t mad(uint32_t a, uint32_t b, uint64_t c) {
    uint64_t d;
    asm("mad.wide.u32 %0, " \
        "%1, %2, %3;" : "=l"(d) : "r"(a), "r"(b), "l"(c));
    return d;
}
"#;

const MAD_PORTED: &str = "// <stdin>:4\n// d, c: `u64`\n// a, b: `u32`\nptx! { mad.wide.u32 d, a, b, c; }\n";

#[test]
fn files_are_read_as_people_save_them() {
    let utf16 = format!("\u{feff}{MAD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = MAD.chars().map(|character| character as u8).collect();
    let texts = [MAD.into(), MAD.replace('\n', "\r\n"), MAD.replace('\n', "\r"), format!("\u{feff}{MAD}")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        assert_eq!(run(0, &[], &bytes), (MAD_PORTED.into(), String::new()));
    }
}

#[test]
fn files_can_be_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mad.cu"), MAD).unwrap();
    let (stdout, _) = exits(0, cargo_ptx(&["port", "mad.cu"]).current_dir(&folder));
    assert_eq!(stdout, MAD_PORTED.replace("<stdin>", "mad.cu"));
    assert_has(&exits(1, cargo_ptx(&["port", "none.cu"]).current_dir(&folder)).1, &["can't read `none.cu`"]);
}

#[test]
fn statements_are_found_in_code_and_macros_but_not_in_comments_or_strings() {
    let source = r##"
        // asm("exit;");
        /* asm("exit;"); */ const char *s = "asm(\"exit;\");", *t = R"x(asm("exit;");)x";
        #define asm __asm__ __volatile__
        #define BUMP(X) __asm__ __volatile__("add.u32 %0, %0, 1;" /* in place */ \
            : "+r"(X))
        template <int N> __global__ void k() { CHECK_SOMETHING
            inner<<<1, 2>>>('"');
            asm volatile ("trap; // f();" : : : "memory");
        }"##;
    ports(source, "ptx! { add.u32 X, X, 1; } ptx! { trap; }");
    assert_has(&run(0, &[], b"int x;").1, &["there is no `asm` statement"]);
}

#[test]
fn the_template_becomes_bare_ptx() {
    ports(r#"asm("mov.u32 %0,%%laneid" : "=r"(lane));"#, "ptx! { mov.u32 lane, %laneid; }");
    ports(r#"asm("mov.u32 %[to], %laneid;" : [to] "=r"(lane));"#, "ptx! { mov.u32 lane, %laneid; }");
    ports(
        r#"asm("add.f32 %0, 1., .5; add.u32 %1, 010, 0xfU;" : "=f"(x), "=r"(y));"#,
        "ptx! { add.f32 x, 1.0, 0.5; add.u32 y, 0o10, 0xf; }",
    );
    ports(
        r#"asm(R"ptx({ .reg .pred %%p; /* count
                down */
            $L%=: sub.u32 %0, %0, 1; setp.ne.u32 %%p, %0, 0; @%%p bra $L%=;
        })ptx" : "+r"(n));"#,
        "ptx! { .reg .pred %p; $L: sub.u32 n, n, 1; setp.ne.u32 %p, n, 0; @%p bra $L; }",
    );
}

#[test]
fn immediates_are_literals_or_constants() {
    ports(
        r#"asm("cp.async.cg.shared.global.L2::%3B [%0+%4], [%1], %2;" :: "r"(s), "l"(g), "n"(16u), "n"(128), "n"(N * 4));"#,
        "unsafe { ptx! { cp.async.cg.shared.global.L2::128B [s + const { N * 4 }], [g], 16; } }",
    );
    ports(r#"asm("add.f16x2 %0, %0, %1;" : "+r"(h) : "r"(0));"#, "ptx! { add.f16x2 h, h, 0 as u32; }");
    ports(r#"asm("add.f32 %0, %1, %2;" : "=f"(x) : "f"(2), "f"(1.f));"#, "ptx! { add.f32 x, 2.0, 1.0; }");
}

#[test]
fn expressions_keep_their_meaning() {
    for (c, rust) in [
        ("this->v.x[i + 1]", "self.v.x[i + 1]"),
        ("static_cast<unsigned>(x)", "x as u32"),
        ("(int)x", "x as i32 as u32"),
        ("uint32_t(x >> 4)", "(x >> 4) as u32"),
        ("~x", "(!x)"),
        ("(unsigned)!x", "(x as u64 == 0) as u32"),
        ("a & b == c", "(a & (b == c) as i32)"),
        ("a - (b - c) * 017", "(a - (b - c) * 0o17)"),
        ("x < 4 ? 1'000 : 0", "(if x < 4 { 1_000 } else { 0 })"),
        ("threadIdx.x % 32", "(thread::thread_idx_x() % 32)"),
        ("f<4>(type)", "f::<4>(r#type)"),
    ] {
        ports(
            &format!(r#"asm("add.u32 %0, %1, 1;" : "=r"(d) : "r"({c}));"#),
            &format!("ptx! {{ add.u32 d, {rust}, 1; }}"),
        );
    }
}

#[test]
fn pointers_and_reinterpreted_bits() {
    let store = |operands: &str| format!(r#"asm("st.global.b32 [%0], %1;" :: {operands});"#);
    for (c, rust) in [
        (r#""l"(&out[i]), "r"(*(uint32_t *)&x)"#, "[&raw mut out[i]], x"),
        (r#""l"((void *)p), "r"(reinterpret_cast<uint32_t const &>(x))"#, "[p], x"),
        (r#""l"(p + 4), "r"(q->x)"#, "[p.add(4)], (*q).x"),
        (r#""l"(p), "r"(((const int *)q)[1])"#, "[p], *(q as *const i32).add(1)"),
    ] {
        ports(&store(c), &format!("unsafe {{ ptx! {{ st.global.b32 {rust}; }} }}"));
    }
    ports(r#"asm("ld.shared.f32 %0, [%1];" : "=f"(x) : "l"(s));"#, "unsafe { ptx! { ld.shared.f32 x, [s as u32]; } }");
    ports(r#"asm("abs.f32 %0, %1;" : "=f"(x) : "r"(bits));"#, "ptx! { abs.f32 x, f32::from_bits(bits); }");
    ports(r#"asm("neg.s32 %0, %0;" : "+r"(*p));"#, "unsafe { ptx! { neg.s32 *p, *p; } }");
}

#[test]
fn declared_names_give_way_to_variables_and_keywords() {
    ports(
        r#"asm("{ .reg .pred p; .reg .b32 t<2>, in; setp.ne.b32 p, %1, 0; mov.b32 t1, %2; mov.b32 in, t1;"
               "selp.b32 %0, in, 0, p; }" : "=r"(d) : "r"(p), "r"(t1));"#,
        "ptx! { .reg .pred p_; .reg .b32 t_<2>, in_; setp.ne.b32 p_, p, 0; mov.b32 t_1, t1; mov.b32 in_, t_1; \
         selp.b32 d, in_, 0, p_; }",
    );
}

#[test]
fn operands_that_c_keeps_apart_are_copied() {
    ports(
        r#"asm("mov.u32 %0, %3; mov.u32 %1, %2;" : "=r"(a), "=r"(b) : "r"(a), "r"(b));"#,
        "ptx! { .reg .b32 op2; mov.b32 op2, a; mov.u32 a, b; mov.u32 b, op2; }",
    );
    ports(r#"asm("add.u32 %0, %1, 1;" : "=r"(a) : "r"(a));"#, "ptx! { add.u32 a, a, 1; }");
    ports(r#"asm("add.u32 %0, %1, 1;" : "=r"(a[i]) : "r"(a[j]));"#, "ptx! { add.u32 a[i], ({ a[j] }), 1; }");
    ports(
        r#"asm("mul.lo.u32 %0, %1, %1;" : "=r"(d) : "r"(next()));"#,
        "ptx! { .reg .b32 op1; mov.b32 op1, next(); mul.lo.u32 d, op1, op1; }",
    );
    ports(
        r#"asm("add.u32 %0, %1, 1;" : "=r"(d) : "0"(a));"#,
        "ptx! { .reg .b32 op0; mov.b32 op0, a; add.u32 op0, op0, 1; mov.b32 d, op0; }",
    );
}

#[test]
fn operands_of_a_wait_are_held() {
    ports(
        r#"asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(acc[0]), "+f"(acc[1]) :: "memory");"#,
        "unsafe { ptx! { #[holds(acc[0], acc[1])] wgmma.wait_group.sync.aligned 0; } }",
    );
}

#[test]
fn adjacent_statements_are_joined_only_if_they_must_be() {
    ports(
        r#"asm("not.b32 %0, %0;" : "+r"(b));
           asm("add.cc.u32 %0, %0, %1;" : "+r"(a[0]) : "r"(b));
           asm("addc.cc.u32 %0, %0, 0;" : "+r"(a[1])); // and the rest
           asm("addc.u32 %0, 0, 0;" : "=r"(carry));"#,
        "ptx! { not.b32 b, b; } ptx! { add.cc.u32 a[0], a[0], b; addc.cc.u32 a[1], a[1], 0; addc.u32 carry, 0, 0; }",
    );
    ports(
        r#"asm("{ .reg .pred %z;"); asm("setp.eq.u32 %z, %0, 0;" :: "r"(x)); asm("@%z mov.u32 %0, 1;" : "+r"(x)); asm("}");"#,
        "ptx! { { .reg .pred %z; setp.eq.u32 %z, x, 0; @%z mov.u32 x, 1; } }",
    );
    let (set, read) = (r#"asm("add.cc.u32 %0, %0, 1;" : "+r"(a));"#, r#"asm("addc.u32 %0, 0, 0;" : "=r"(c));"#);
    for apart in [format!("if (x) {set}\n{read}"), format!("{set}\nfor (;;) {read}"), format!("{set} a++;\n{read}")] {
        let (stdout, stderr) = run(1, &[], apart.as_bytes());
        assert_eq!(code(&stdout), "ptx! { add.cc.u32 a, a, 1; }");
        assert_has(&stderr, &["<stdin>:2: `addc.u32` reads the carry flag", "1 of 2"]);
    }
}

#[test]
fn constraints_are_checked_against_the_slots() {
    for (source, message) in [
        (MAD.replace("\"=l\"", "\"=r\""), r#":5: "=r"(d) needs "=l": operand 1 of `mad.wide.u32` is 64 bits wide"#),
        (MAD.replace("\"r\"(b)", "\"f\"(b)"), r#":5: "f"(b) needs "r""#),
        (r#"asm("ld.global.u32 %0, [%1];" : "=r"(x) : "r"(p));"#.into(), r#":1: "r"(p) needs "l""#),
        (r#"asm("not.b32 %0, %0;" :: "r"(x));"#.into(), r#":1: "r"(x) needs "+r""#),
        (r#"asm("cp.async.wait_group %0;" :: "r"(n));"#.into(), r#":1: "r"(n) needs "n""#),
    ] {
        assert_has(&run(1, &[], source.as_bytes()).1, &[message]);
    }
    ports(r#"asm("ld.u8 %0, [%1];" : "=r"(x) : "l"(p));"#, "unsafe { ptx! { ld.u8 x, [p]; } }");
}

#[test]
fn what_is_not_translated_is_named_with_its_line() {
    reports("asm(\"ld\"\n SPACE \".u32 %0, [%1];\" : \"=r\"(x) : \"l\"(p));", "2: `SPACE` needs the preprocessor");
    reports("asm(\n#if A\n\"trap;\"\n#endif\n);", "2: `#if` needs the preprocessor");
    reports("asm(\"not.b32 %0, %1;\" : \"=r\"(x)\n: \"r\"(a[i++]));", "2: `i++` has no Rust counterpart");
    let both = "#define BOTH(op) f##op() { asm(#op \";\"); \\\n asm(\"x\" : \"=\" LETTER(op) (x)); }";
    reports(both, "1: `#op` needs the preprocessor");
    reports(both, "2: `LETTER` needs the preprocessor");
    reports(r#"asm("ld.v%0.u32 {x}, [p];" :: "n"(N));"#, "1: `N` is pasted into the PTX");
    reports(r#"asm("not.b32 %0, %1;" : "=r"(x));"#, "1: there is no operand `%1`");
    reports(r#"asm("not.b32 %0, t;" : "=r"(t));"#, "1: `t` is not declared");
    reports(r#"asm("{ .reg .b32 t; } not.b32 %0, t;" : "=r"(x));"#, "1: `t` is not declared");
    reports("asm(\"trap;\"\n\"mul.wdie.u32 %0, 1, 2;\" : \"=l\"(x));", "2: `mul` has no modifier `.wdie`");
    reports(r#"asm("{ trap;");"#, "1: this brace has no partner");
    reports(r#"asm("" ::: "memory");"#, "1: this has no instruction");
    reports(r#"asm("trap;" "#, "1: this `asm(` is never closed");
}

#[test]
fn a_target_can_be_named() {
    let source = br#"asm("cp.async.wait_all;");"#;
    run(0, &["--arch", "sm_80"], source);
    assert_has(&run(1, &["--arch", "sm_75"], source).1, &["needs sm_80"]);
}

#[test]
fn rustc_and_ptxas_take_what_it_prints() {
    let source = r#"
        asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.u32 %0, [%1+%3]; }"
            : "+r"(a[0]) : "l"(p + i), "r"((int)!type), "n"(N * 4));
        asm("add.cc.u32 %0, %1, %2;" : "=r"(a[i]) : "r"(a[j]), "r"(~threadIdx.x));
        asm("addc.u32 %0, %1, %1;" : "=r"(b) : "r"(type < 4 ? twice(type) : 0x10u));
        asm("mov.u32 %0, %3; mov.u32 %1, %2;" : "=r"(a[1]), "=r"(b) : "r"(a[1]), "r"(b));
        asm("add.f16x2 %0, %1, %2;" : "=r"(*(uint32_t *)&pair) : "r"(reinterpret_cast<uint32_t &>(pair)), "r"(0));
        asm("ld.shared.v2.u32 {%0, %1}, [%2];"
            : "=r"(((uint32_t *)&wide)[0]), "=r"(((uint32_t *)&wide)[1]) : "l"(__cvta_generic_to_shared(tile)));
        asm("ld.shared.u32 %0, [%1];" : "=r"(b) : "r"(__cvta_generic_to_shared((int *)tile + i)));
        asm("red.global.add.u32 [%0], %1;" :: "l"((uint64_t)p + 4), "r"((uint8_t)b << 8));
        asm("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
            :: "l"((char *)p + sizeof(uint4_t)), "r"(a[1] + b), "f"(1.f), "r"(pair), "r"(uint32_t(wide >> 3)));"#;
    let (ported, _) = run(0, &[], source.as_bytes());
    let kernel = format!(
        "use ptx_runtime::{{SharedPtr, f16, kernel, ptx, shared, thread}};
        const N: usize = 3;
        #[allow(non_camel_case_types)] type uint4_t = [u32; 4];
        fn twice(x: u32) -> u32 {{ x << 1 }}
        #[kernel]
        pub unsafe fn ported(p: *mut u32, a: &mut [u32; 4], i: usize, j: usize, r#type: u32) {{
            let (mut b, mut pair, mut wide, tile) = (0_u32, [f16::ONE; 2], 0_u64, shared!([u64; 4]));
            {ported}
        }}"
    );
    let module = Scratch::new("ported", &kernel).module("sm_80");
    assert_has(module.entry("ported"), &["ld.global.u32", "addc.u32", "add.f16x2", "ld.shared.v2.u32", "st.global.v4"]);
    assert!(module.sass("ported").count("STG") > 0);
}

#[test]
fn a_load_that_loses_its_volatility_gets_a_note() {
    let has_note = |qualifier: &str, mnemonic: &str| {
        let source = format!(r#"asm {qualifier}("{mnemonic} %0, [%1];" : "=r"(d) : "l"(p));"#);
        run(0, &[], source.as_bytes()).0.contains("// note: this load is no longer volatile")
    };
    assert!(has_note("volatile", "ld.u32"));
    assert!(!has_note("", "ld.u32") && !has_note("volatile", "ld.volatile.u32"));
}

fn notes(source: &str) -> Vec<String> {
    run(0, &[], source.as_bytes())
        .0
        .lines()
        .filter_map(|line| line.strip_prefix("// note: "))
        .map(String::from)
        .collect()
}

#[test]
fn a_pointer_steps_by_elements_and_an_integer_by_bytes() {
    for (c, rust) in [
        ("(uint64_t)p + 4", "(p as u64 + 4)"),
        ("4 + (size_t)p - n", "(4 + p as usize - n)"),
        ("(int *)((uintptr_t)p + 4)", "(p as usize + 4)"),
        ("(uint64_t)(p + 4)", "p.add(4) as u64"),
        ("(int *)((uint64_t)p + 4) + 1", "((p as u64 + 4) as *const i32).add(1)"),
        ("4 + p", "p.add(4)"),
        ("i + (char *)p", "(p as *const i8).add(i)"),
        ("odd ? p + 1 : p", "(if odd { p.add(1) } else { p })"),
    ] {
        let source = format!(r#"asm("ld.global.u32 %0, [%1];" : "=r"(d) : "l"({c}));"#);
        ports(&source, &format!("unsafe {{ ptx! {{ ld.global.u32 d, [{rust}]; }} }}"));
    }
    for (c, rust) in [
        ("(tile + lane)", "SharedPtr::addr(tile.add(lane))"),
        ("(&tile[lane])", "SharedPtr::addr(tile.add(lane))"),
        ("((char *)tile + 4)", "SharedPtr::addr(tile.cast::<i8>().add(4))"),
        ("(tile) + 4", "(SharedPtr::addr(tile) + 4)"),
    ] {
        let source = format!(r#"asm("ld.shared.u32 %0, [%1];" : "=r"(d) : "r"(__cvta_generic_to_shared{c}));"#);
        ports(&source, &format!("unsafe {{ ptx! {{ ld.shared.u32 d, [{rust}]; }} }}"));
        assert_eq!(notes(&source).concat().contains("write `at`"), rust.contains(".add("), "{c}");
    }
}

#[test]
fn narrow_integers_are_widened_or_get_a_note() {
    let add = |c: &str| format!("asm(\"add.u32 %0, %1, 1;\" : \"=r\"(d)\n: \"r\"({c}));");
    for (c, rust) in [
        ("(uint8_t)a << 8", "((a as u8 as i32) << 8) as u32"),
        ("(short)a * (uint8_t)b", "(a as i16 as i32 * b as u8 as i32) as u32"),
        ("~(uint16_t)a", "(!(a as u16 as i32)) as u32"),
        ("(int8_t)a + 1u", "(a as i8 as u32 + 1u32)"),
    ] {
        ports(&add(c), &format!("ptx! {{ add.u32 d, {rust}, 1; }}"));
        assert_eq!(notes(&add(c)), [""; 0], "{c}");
    }
    for c in ["a + b", "(uint32_t)(a << 8)", "~a", "(a * b) >> 8", "a - 1 < b", "f(-a)"] {
        assert_has(&notes(&add(c)).concat(), &[&format!("line 2: in `{c}`, C widens a `char` or a `short`")]);
    }
    for c in ["a", "a & b", "a >> 4", "(unsigned)a << 8", "v[i + 1]", "threadIdx.x * 4", "1 << 4"] {
        assert_eq!(notes(&add(c)), [""; 0], "{c}");
    }
}

#[test]
fn a_carry_that_nothing_reads_gets_a_note() {
    let (set, read) = (r#"asm("add.cc.u32 %0, %0, 1;" : "+r"(a));"#, r#"asm("addc.u32 %0, 0, 0;" : "=r"(c));"#);
    let goes_on = r#"asm("madc.hi.cc.u32 %0, %0, 3, 1;" : "+r"(b));"#;
    assert_has(
        &notes(&format!("void f() {{\n{set} }}")).concat(),
        &["line 2: the carry out of `add.cc.u32`", "add_carry"],
    );
    assert_has(&notes(&format!("{set}\n{goes_on}")).concat(), &["line 2: the carry out of `madc.hi.cc.u32`"]);
    assert_eq!(notes(&format!("{set} {goes_on} {read}")), [""; 0]);
}

#[test]
fn long_chains_are_one_block_and_deep_nests_are_refused() {
    let chain = |links| {
        let link = |index| format!("asm(\"addc.cc.u32 %0, %0, 0;\" : \"+r\"(a{index}));\n");
        format!("asm(\"add.cc.u32 %0, %0, 1;\" : \"+r\"(a));\n{}", (0..links).map(link).collect::<String>())
    };
    assert_has(&run(0, &[], chain(1000).as_bytes()).0, &["1001 statements that must be one block"]);
    reports(&chain(4096), "1: more than 4096 statements must be one block");

    let (open, close) = ("{".repeat(20_000), "}".repeat(20_000));
    reports(&format!("asm(\"{open} trap; {close}\");"), "1: brackets nest more than 64 deep");
    reports(&format!("asm(\"mov.b32 %0, {open}1{close};\" : \"=r\"(d));"), "1: brackets nest more than 64 deep");
    let (opening, closing) = ("asm(\"{\");\n".repeat(100), "asm(\"}\");\n".repeat(100));
    reports(&format!("{opening}{closing}"), "65: brackets nest more than 64 deep");
    ports(&format!("void f() {open} asm(\"trap;\"); {close}"), "ptx! { trap; }");
}

#[test]
fn continued_lines_are_joined_anywhere() {
    let source =
        "#define F(x) as\\ \nm(\"not.b\\\t\n32 %0, %0;\" \\  \n : \"+r\"(lo\\\nng_name))\n// \\ \nasm(\"exit;\");";
    ports(source, "ptx! { not.b32 long_name, long_name; }");
    reports("asm(\"trap; \\ \n mul.wdie.u32 %0, 1, 2;\" : \"=l\"(x));", "2: `mul` has no modifier `.wdie`");
}

#[test]
fn no_statement_is_passed_over_in_silence() {
    reports("#define ASM asm volatile\nASM(\"trap;\");", "1: no `(` follows this `asm`");
    reports("\nasm QUALIFIER (\"trap;\");", "2: no `(` follows this `asm`");
    let no_mark: Vec<u8> = MAD.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_has(&run(1, &[], &no_mark).1, &["is not text; save it as UTF-8"]);
}
