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
