//! What only a build for a GPU can show.

use ptx_tests::Scratch;

fn kernel(name: &str, body: &str) -> Scratch {
    Scratch::new(
        name,
        &format!(
            "use ptx_runtime::{{kernel, ptx}};\n#[kernel]\npub unsafe fn k(p: *mut u32) {{ unsafe {{\n{body}\n}} }}"
        ),
    )
}

#[test]
fn an_instruction_that_the_target_lacks_fails_on_its_mnemonic() {
    let scratch = kernel("wgmma-target", "ptx! { wgmma.fence.sync.aligned; } *p = 1;");
    for arch in ["sm_90", "sm_120"] {
        let errors = scratch.errors(arch);
        assert!(
            errors.contains(&format!("`wgmma.fence.sync.aligned` needs sm_90a, but this build is for {arch}")),
            "{errors}"
        );
        assert!(errors.contains("src/lib.rs:4:8") && errors.contains("1 previous error"), "{errors}");
    }
    assert!(scratch.module("sm_90a").ptx.contains("wgmma.fence"));
}

#[test]
fn special_registers_and_clusters_have_targets_too() {
    let errors = kernel("register-target", "ptx! { mov.u32 *p, %cluster_ctarank; }").errors("sm_75");
    assert!(errors.contains("`%cluster_ctarank` needs sm_90 or later, but this build is for sm_75"), "{errors}");
    let errors =
        Scratch::new("cluster-target", "#[ptx_runtime::kernel(cluster = (2, 1, 1))] pub fn k() {}").errors("sm_75");
    assert!(errors.contains("clusters need sm_90 or later, but this build is for sm_75"), "{errors}");
}

#[test]
fn the_ptx_version_rises_as_needed() {
    let module = kernel("version", "ptx! { movmatrix.sync.aligned.m8n8.trans.b16 *p, *p; }").module("sm_75");
    assert!(module.ptx.contains(".version 7.8"), "{}", module.ptx);
    assert_eq!(module.sass("k").count("MOVM"), 1);
}

/// rustc evaluates such a constant only when it generates code, so trybuild's `cargo check` can't see this.
#[test]
fn a_constant_out_of_range_fails_on_the_operand() {
    let errors = kernel("constant-range", "const START: u32 = 320;\nptx! { bfe.u32 *p, *p, const { START }, 8; }")
        .errors("sm_75");
    assert!(errors.contains("this constant is out of range: operand 3 of `bfe.u32` must be from 0 to 255"), "{errors}");
    assert!(errors.contains("src/lib.rs:5:24"), "{errors}");
}

#[test]
fn kernel_options_become_directives() {
    let source = "#[ptx_runtime::kernel(max_threads = 384, min_blocks = 1, max_registers = 64, cluster = (2, 1, 1))] pub fn k() {}";
    let ptx = Scratch::new("directives", source).module("sm_90").ptx;
    let header = ptx.split_once(".entry k").unwrap().1.split_once('{').unwrap().0;
    for directive in
        [".maxntid 384", ".minnctapersm 1", ".maxnreg 64", ".reqnctapercluster 2, 1, 1", ".explicitcluster"]
    {
        assert!(header.contains(directive), "{header}");
    }
}

/// This too is known only when rustc generates code.
#[test]
fn two_fields_of_a_union_fail_on_the_block() {
    for (name, binding) in [("union-fields", "mut u ="), ("union-behind-reference", "u = &mut")] {
        let block = "ptx! { mov.u32 u.a, 5; mov.u32 *p, u.b; }";
        let body = format!("union U {{ a: u32, b: u32 }}\nlet {binding} U {{ a: 0 }};\n{block}");
        let errors = kernel(name, &body).errors("sm_75");
        assert!(errors.contains("are one place, as a union's fields are"), "{errors}");
        assert!(errors.contains("src/lib.rs:6:"), "{errors}");
    }
}

/// `line` must give one error, which says `message` and starts at `culprit`.
#[track_caller]
fn assert_one_error(name: &str, line: &str, message: &str, culprit: &str) {
    let errors = Scratch::new(name, &format!("\n{line}")).errors("sm_75");
    let place = format!("src/lib.rs:2:{}\n", line.find(culprit).unwrap() + 1);
    assert!(errors.contains(message) && errors.contains(&place) && errors.contains("1 previous error"), "{errors}");
}

/// The GPU has a formatter of its own, so the errors in `cases/printing` say nothing of it.
#[test]
fn a_wrong_print_is_one_error() {
    for (index, (arguments, message, culprit)) in [
        (r#""{}", [x; 4]"#, "`[u32; 4]` doesn't implement `Display`", "[x; 4]"),
        (r#""{} {}", x"#, "2 positional arguments", "{} {}"),
        (r#""%d", -1 + x"#, "argument never used", "-1 + x"),
        (r#""{x} {lane}""#, "cannot find value `lane`", r#""{x}"#),
        (r#""{y}", y = x, y = 2"#, "duplicate argument named `y`", "y = 2"),
    ]
    .into_iter()
    .enumerate()
    {
        let line = format!("pub fn show(x: u32) {{ ptx_runtime::debug::println!({arguments}); }}");
        assert_one_error(&format!("wrong-print-{index}"), &line, message, culprit);
    }
}

#[test]
fn math_without_its_import_names_the_trait() {
    let line = "#[ptx_runtime::kernel] pub fn k(x: &mut [f32]) { x[0] = x[0].exp() }";
    assert_one_error("math-import", line, "use ptx_runtime::math::FloatMath;", "exp");
}

#[test]
fn constant_memory_that_a_kernel_could_change_is_refused() {
    let line =
        "use core::sync::atomic::*; #[ptx_runtime::constant] pub static N: [AtomicU32; 1] = [AtomicU32::new(0)];";
    assert_one_error("constant-atomic", line, "only the host can write constant memory", "[AtomicU32; 1]");
}

/// As with an operand, rustc evaluates the constant only when it generates code.
#[test]
fn an_option_that_is_a_wrong_constant_fails_on_it() {
    for (name, constant) in [("registers-too-few", "u32 = 8"), ("registers-not-whole", "f32 = 64.5")] {
        let line = format!("const N: {constant}; #[ptx_runtime::kernel(max_registers = N)] pub fn k() {{}}");
        assert_one_error(name, &line, "`max_registers` takes a number from 16 to 255", "N)");
    }
}
