//! What comes out of a build: the PTX, the warnings and the errors.

mod support;

use ptx_isa::{Target, marker};
use ptx_tests::{Module, Scratch};
use support::{SEVEN, assert_has, raw_crate, with_runtime};

#[test]
fn every_target_builds_and_sets_the_cfgs_it_implies() {
    let gated = |target: Target| format!("#[cfg(ptx_sm = {:?})] kernel!({target}() {{}});", target.short_name());
    let named = format!("kernel!(named() {{ asm!(concat!(\"// for \", env!({:?}))) }});", marker::TARGET_VARIABLE);
    let scratch = raw_crate("targets", &(Target::ALL.map(gated).concat() + &named), "");
    let is_known = |target: &Target| {
        ptx_tests::assemble(&format!(".version {}\n.target {target}\n.address_size 64\n", target.version())).is_ok()
    };
    let known: Vec<Target> = Target::ALL.into_iter().filter(is_known).collect();
    assert!(known.len() >= 23, "ptxas 13.0 knows 23 targets, but this one only {known:?}");
    for target in known {
        let output = scratch.build(&target.to_string()).run().unwrap();
        assert_eq!(output.diagnostics(), "");
        assert_has(output.ptx(), &[&format!(".target {target}\n"), &format!("// for {target}\n")]);
        let module = Module::new(output.ptx());
        for other in Target::ALL {
            assert_eq!(module.kernels().contains(&&*other.to_string()), target.implies(other), "{target}, {other}");
        }
    }
}

#[test]
fn a_marker_raises_the_version() {
    let source = format!(
        r#"kernel!(transpose(p: *mut u32) {{
            asm!("{}7.8 movmatrix", "movmatrix.sync.aligned.m8n8.trans.b16 {{0}}, {{0}};", inout(reg32) *p)
        }});"#,
        marker::NEEDS_VERSION
    );
    let scratch = raw_crate("markers", &source, "");
    let module = scratch.module("sm_80");
    assert_has(&module.ptx, &[".version 7.8\n"]);
    assert_eq!(module.sass("transpose").count("MOVM"), 1);

    let error = scratch.build("sm_80").ptx_version("7.5").run().unwrap_err();
    assert_eq!(error.to_string(), "`movmatrix` needs PTX 7.8, but this build asks for PTX 7.5");
}

#[test]
fn a_panic_is_a_trap_with_no_call_or_stack() {
    let source = "kernel!(checked(p: &mut [u32; 8], i: usize) { assert_eq!(p[i], 1, \"at {i}\"); p[0] = 2 });";
    let module = raw_crate("panics", source, "").module("sm_80");
    assert!(module.entry("checked").contains("trap;") && !module.ptx.contains(".func"), "{}", module.ptx);
    assert_eq!(module.warnings, [""; 0]);
}

#[test]
fn a_crates_own_panic_handler_is_called() {
    let source = r#"
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! { unsafe { asm!("brkpt;", "trap;", options(noreturn)) } }
        kernel!(checked(p: &mut [u32; 8], i: usize) { p[i] = 2 });"#;
    let scratch = raw_crate("handler", source, "[lib]\ncrate-type = ['cdylib']");
    assert_has(&scratch.module("sm_80").ptx, &["brkpt;"]);
}

#[test]
fn slices_compare() {
    let source = "kernel!(compare(a: &[u8; 99], b: &[u8; 99], n: usize, out: &mut (bool, bool)) {
        *out = (a[..n] == b[..n], a[n..] < b[n..]);
    });";
    let module = raw_crate("compare", source, "").module("sm_80");
    assert!(!module.ptx.contains(".extern") && module.sass("compare").count("STG") > 0, "{}", module.ptx);
}

#[test]
fn a_profiles_choice_of_optimisation_changes_nothing() {
    let source = "kernel!(sum(p: *mut u32) { debug_assert!(*p > 5); *p = (1..=4).sum::<u32>() + *p });";
    let profile = "[profile.release]\nopt-level = 0\ndebug = 2
        lto = 'thin'\npanic = 'unwind'\nincremental = true\n[profile.release.package.profile]\nopt-level = 's'";
    let plain = raw_crate("no-profile", source, "").module("sm_80");
    assert_eq!(raw_crate("profile", source, profile).module("sm_80").ptx, plain.ptx);
    assert!(!plain.ptx.contains("trap"), "{}", plain.ptx);
}

#[test]
fn features_and_line_info_are_chosen() {
    let source = "#[cfg(feature = \"a\")] kernel!(a() {}); #[cfg(feature = \"b\")] kernel!(b() {});";
    let scratch = raw_crate("features", source, "[features]\ndefault = ['a']\na = []\nb = []");
    let build = scratch.build("sm_80");
    assert_eq!(Module::build(&build.clone().features(["b"])).kernels(), ["a", "b"]);
    let none = Module::build(&build.clone().default_features(false));
    assert_eq!(none.warnings, ["`features` has no kernel for sm_80; mark a function with `#[kernel]`"]);
    assert!(!Module::build(&build).ptx.contains(".loc"));
    assert_has(&Module::build(&build.line_info(true)).ptx, &[".loc", "lib.rs"]);
}

#[test]
fn slow_kernels_are_named_in_warnings() {
    let source = format!(
        r#"{SEVEN}
        kernel!(indexes(p: *mut u32, i: usize) {{
            let mut table = [0; 64];
            table[i % 64] = *p;
            *p = table[*p as usize % 64];
        }});
        #[ptx_runtime::kernel(max_registers = 24)]
        fn spills(p: *mut u64) {{ unsafe {{
            macro_rules! hold {{ ($($v:ident)*) => {{ $(let $v = p.read_volatile();)* $(p.write_volatile($v);)* }} }}
            hold!(a b c d e f g h i j k l m n o q r s t u v w x y z);
        }} }}
        #[inline(never)] fn commit() {{ unsafe {{ asm!("wgmma.commit_group.sync.aligned;") }} }}
        kernel!(serial(p: *mut [f32; 4], a: u64, b: u64) {{
            let [mut w, mut x, mut y, mut z] = *p;
            asm!("wgmma.fence.sync.aligned;");
            for _ in 0..b {{
                asm!("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{{{{{}}, {{}}, {{}}, {{}}}}}}, {{}}, {{}}, 1, 1, 1, 0, 0;",
                     inout(reg32) w, inout(reg32) x, inout(reg32) y, inout(reg32) z, in(reg64) a, in(reg64) b);
                // This touches an accumulator that is still in use.
                w += x;
            }}
            commit();
            asm!("wgmma.wait_group.sync.aligned 0;");
            *p = [w, x, y, z];
        }});"#
    );
    let scratch = raw_crate("slow", &source, &with_runtime());
    let warnings = scratch.module("sm_90a").warnings;
    assert_eq!(warnings.len(), 7, "{warnings:#?}");
    assert_has(&warnings[0], &["kernel `indexes` has a stack frame of 256 bytes", "used at src/lib.rs:14;"]);
    assert_has(&warnings[1], &["kernel `spills` spills registers"]);
    assert_has(&warnings[2], &["function `slow::commit`"]);
    assert_has(&warnings[3], &["kernel `serial`", "so ptxas adds a fence"]);
    assert_has(&warnings[5], &["kernel `serial`", "so ptxas adds a wait"]);
    assert_has(&warnings[6], &["kernel `serial` runs its wgmma instructions one at a time, due to "]);
    assert_eq!(scratch.module("sm_90a").warnings, warnings, "a build with nothing to do warns again");
}

#[test]
fn unresolved_symbols_are_explained() {
    let source = "unsafe extern \"C\" { fn sinf(x: f32) -> f32; fn helper(); static TABLE: u32; }
        kernel!(calls() { helper() });
        kernel!(reads(p: *mut u32) { *p = TABLE });";
    let errors = raw_crate("unresolved", source, "").errors("sm_80");
    assert_has(&errors, &["`helper` is used by `calls`, but nothing defines it", "`TABLE` is used by `reads`"]);
}

#[test]
fn a_fatal_error_of_llvms_names_the_function() {
    let source = r#"
        kernel!(fine() {});
        #[inline(never)] fn awkward(x: f32) -> f32 { core::intrinsics::log10f32(x) }
        kernel!(caller(p: *mut f32) { *p = awkward(*p) });"#;
    let errors = raw_crate("fatal", source, "").errors("sm_80");
    assert_has(&errors, &["LLVM can't compile `fatal::awkward` for the GPU"]);
}

#[test]
fn what_ptxas_refuses_is_quoted() {
    let errors = raw_crate("refused", "kernel!(odd() { asm!(\"frobnicate.u32 1;\") });", "").errors("sm_80");
    assert_has(&errors, &["ptxas refuses the PTX", "in `odd`: frobnicate.u32 1;"]);
}

#[test]
fn rustcs_diagnostics_come_through() {
    let scratch = raw_crate("warns", "kernel!(idle(unused: u32) {});", "");
    for _ in ["compiled", "fresh"] {
        assert_has(scratch.build("sm_80").run().unwrap().diagnostics(), &["unused variable: `unused`", "src/lib.rs"]);
    }
    let errors = raw_crate("mistyped", "kernel!(wrong(p: *mut u32) { *p = 1.5 });", "").errors("sm_80");
    assert_has(&errors, &["`mistyped` doesn't compile for sm_80", "error[E0308]"]);
    assert_has(&raw_crate("with-std", "extern crate std;", "").errors("sm_80"), &["must be `#![no_std]`"]);
    let unfetched = raw_crate("unfetched", SEVEN, "[dependencies]\nnot-on-this-machine = '1'");
    assert_has(&unfetched.errors("sm_80"), &["run `cargo fetch`"]);
}

#[test]
fn what_is_no_kernel_crate_is_refused() {
    let error = |build: ptx_build::Build| build.run().unwrap_err().to_string();
    assert_has(&error(ptx_tests::build("no-such-crate", "sm_80")), &["there is no kernel crate", "no-such-crate"]);
    assert_has(&error(ptx_tests::build(".", "sm_80").package("typo")), &["say which package", "`ptx-build`"]);
    assert_has(&error(ptx_tests::build(".", "sm90")), &["unknown target `sm90`", "sm_90a"]);

    let program = Scratch::with_manifest("program", "", "edition = '2024'\nautolib = false");
    program.write("src/main.rs", "fn main() {}");
    assert_has(&program.errors("sm_80"), &["`program` has no library"]);
}
