//! What the kernels become, read from their PTX and machine code. It needs no GPU.

#[path = "../accuracy/mod.rs"]
mod accuracy;
mod math;
mod reported;
mod services;

use std::sync::LazyLock;

use ptx_runtime::cpu;
use ptx_rust_tests::shared;
use ptx_tests::{Module, Scratch, build};

static MODULE: LazyLock<Module> = LazyLock::new(|| Module::build(&build("tests/rust", "sm_90a")));

#[track_caller]
fn assert_counts(kernel: &str, counts: &[(&str, usize)]) {
    let sass = MODULE.sass(kernel);
    let found: Vec<_> = counts.iter().map(|&(pattern, _)| (pattern, sass.count(pattern))).collect();
    assert_eq!(found, counts, "{sass}");
}

#[track_caller]
fn assert_ptx(kernel: &str, present: &[&str], absent: &[&str]) {
    let ptx = MODULE.entry(kernel);
    assert!(present.iter().all(|it| ptx.contains(it)) && !absent.iter().any(|it| ptx.contains(it)), "{ptx}");
}

/// The text from a kernel's name to its body.
fn header(kernel: &str) -> &'static str {
    MODULE.ptx.split_once(&format!(".entry {kernel}(")).unwrap().1.split_once('{').unwrap().0
}

#[test]
fn atomics_keep_their_ordering_and_scope() {
    assert_ptx("swap_lock", &["atom.acquire.sys.global.exch", "atom.release.sys.global.exch"], &[]);
    assert_ptx(
        "ticket_lock",
        &["atom.relaxed.sys.global.add", "ld.acquire.sys", "fence.sc.sys; atom.acq_rel.sys"],
        &[],
    );
    assert_ptx("exchange_lock", &["atom.acquire.sys.global.cas", "st.release.sys"], &[]);
    assert_ptx("byte_lock", &[".sys.global.cas", "fence."], &["atom.global", "atom.or", "atom.and"]);
    assert_ptx("every_operation", &["atom.acq_rel.sys.shared.max.s64", "isspacep.local"], &["atom.local"]);
}

#[test]
fn an_atomic_that_may_be_on_the_stack_is_tested_for_that() {
    let function = MODULE.ptx.rsplit_once("add_through").unwrap().0;
    let body = function.split(".func").find(|function| function.contains("add_through") && function.contains("atom."));
    assert!(body.unwrap().contains("isspacep.local"));
}

#[test]
fn arithmetic_avoids_the_instructions_that_are_wrong_for_it() {
    assert_ptx("remainders", &[], &["cvt.rzi.f32.f32", "cvt.rzi.f64.f64"]);
    assert_ptx("widened_shift", &[], &["mul.wide"]);
    assert_ptx("nan_signs", &[], &["abs.f", "neg.f"]);
    assert_counts("low_bits", &[("F2I", 0), ("STG", 4)]);
    assert_counts("bounded", &[("FMNMX", 0)]);
    assert_counts("sign_extended", &[("I2F.S16", 0), ("I2F.S8", 0)]);
    assert_counts("sign_in_arithmetic", &[("FMUL", 1), ("LOP3", 0), ("FADD", 0)]);
}

#[test]
fn copies_are_as_wide_as_their_alignment() {
    assert_counts("copy_struct", &[("LDG", 6), ("LDG.128", 6), ("STG", 6), ("STG.128", 6)]);
    assert_counts("zero_array", &[("STG", 20), ("STG.64", 20)]);
    let large = MODULE.sass("copy_large");
    assert!(large.count("LDG") == large.count("LDG.128") && large.resources.stack == 0, "{large}");
}

#[test]
fn pointers_from_the_host_are_global() {
    assert_counts("scale", &[("LDG.CONSTANT", 1), ("STG", 1), ("LD", 0), ("ST", 0)]);
    assert_counts("pointers_in_structs", &[("LD", 0), ("ST", 0), ("STG", 3), ("STL", 0)]);
}

#[test]
fn parameters_are_laid_out_as_in_cuda() {
    assert_eq!(header("scale").matches(".param").count(), 5, "{}", header("scale"));
    assert!(header("aligned").contains(".align 64 .b8 aligned_param_1[128]"), "{}", header("aligned"));
    assert_eq!(header("every_size").matches(".param").count(), 7, "{}", header("every_size"));
    for kernel in ["aligned", "large", "every_size"] {
        assert_counts(kernel, &[("STL", 0)]);
    }
    assert_eq!(build("tests/rust", "sm_90a").run().unwrap().diagnostics(), "");
}

#[test]
fn options_are_constant_expressions() {
    assert!(header("with_options").contains(".maxntid 128") && header("with_options").contains(".maxnreg 64"));
    assert!(header("fill_f32").contains(".maxntid 256") && header("fill_u8").contains(".maxntid 64"));
}

#[test]
fn only_what_needs_a_later_ptx_version_gets_one() {
    for (kernel, version) in [("scale", "7.0"), ("packed_static", "7.1"), ("aligned", "7.7"), ("large", "8.1")] {
        let module = Module::build(&build("tests/rust", "sm_80").kernels([kernel]));
        assert_eq!(module.kernels(), [kernel]);
        assert!(module.ptx.contains(&format!(".version {version}\n")), "{}", module.ptx);
    }
    let error = build("tests/rust", "sm_80").kernels(["large"]).ptx_version("8.0").run().unwrap_err();
    assert_eq!(
        error.to_string(),
        "`large`, with 8008 bytes of parameters, needs PTX 8.1, but this build asks for PTX 8.0"
    );
}

#[test]
fn an_indirect_call_is_not_copied_into_branches() {
    for kernel in ["barrier_through_dyn", "barrier_through_pointer"] {
        assert_eq!(MODULE.entry(kernel).matches("\tcall ").count(), 1, "{}", MODULE.entry(kernel));
    }
}

#[test]
fn a_bounds_check_leaves_a_warp_known_to_be_together() {
    assert_counts("checked_then_shuffled", &[("SHFL", 1), ("BRA.DIV", 0), ("BPT.TRAP", 1)]);
}

#[test]
fn loops_over_an_array_are_unrolled() {
    assert_eq!(MODULE.sass("accumulators").resources.stack, 0);
    assert_ptx("iterators", &[], &["bra", "local"]);
}

#[test]
fn a_long_loop_takes_eight_steps_in_a_turn() {
    let source = "#[ptx_runtime::kernel] fn pull(bodies: &[[f32; 4]; 256], here: [f32; 3], out: &mut f32) {
        use ptx_runtime::math::*;
        let square = |body: &[f32; 4]| (0..3).map(|axis| (body[axis] - here[axis]).powi(2)).sum::<f32>();
        *out = bodies.iter().map(|body| body[3] * square(body).rsqrt()).sum();
    }";
    let module = Scratch::new("long_loop", source).module("sm_90a");
    assert_eq!(module.entry("pull").matches("rsqrt").count(), 8, "{}", module.ptx);
}

#[test]
fn a_warning_about_a_frame_names_the_line() {
    let line = include_str!("../../src/parameters.rs").lines().position(|line| line.contains("element(&own")).unwrap();
    let warning = MODULE.warnings.iter().find(|warning| warning.contains("`changed`")).unwrap();
    assert!(warning.contains(&format!("tests/rust/src/parameters.rs:{};", line + 1)), "{warning}");
}

#[test]
fn each_shared_instance_has_a_buffer_on_both_machines() {
    let (mut statics, mut dynamic) = ([0; 7], [0; 2]);
    let pointers = (&raw mut statics, &raw mut dynamic);
    cpu::launch(1, 1, || unsafe { shared::shared_addresses(pointers.0, pointers.1) });
    shared::check_addresses(statics, dynamic);
    assert_eq!(
        MODULE.entry("shared_addresses").matches(".shared .align").count(),
        6,
        "{}",
        MODULE.entry("shared_addresses")
    );
    assert_eq!(
        MODULE.ptx.matches(".extern .shared .align 1024").count(),
        MODULE.ptx.matches(".extern .shared").count()
    );
}

#[test]
fn two_versions_of_a_crate_have_a_buffer_each() {
    let runtime = format!("ptx-runtime.path = {:?}", ptx_tests::workspace().join("ptx-runtime"));
    let source =
        "#[ptx_runtime::kernel] pub unsafe fn both() { unsafe { old::tile().write(1); new::tile().write(2) } }";
    let dependencies =
        "old = { path = '../tiles-1', package = 'tiles' }\nnew = { path = '../tiles-2', package = 'tiles' }";
    let scratch = Scratch::with_manifest(
        "two-versions",
        source,
        &format!("edition = '2024'\n[dependencies]\n{runtime}\n{dependencies}"),
    );
    for version in [1, 2] {
        let manifest = format!(
            "[workspace]\n[package]\nname = 'tiles'\nversion = '{version}.0.0'\nedition = '2024'\n[dependencies]\n{runtime}"
        );
        scratch.write(&format!("../tiles-{version}/Cargo.toml"), &manifest);
        let library = "#![no_std] #[inline] pub fn tile() -> ptx_runtime::SharedPtr<u32> { ptx_runtime::shared!(u32) }";
        scratch.write(&format!("../tiles-{version}/src/lib.rs"), library);
    }
    assert_eq!(scratch.module("sm_80").sass("both").resources.shared, 8);
}

#[test]
fn more_parameters_than_a_gpu_takes_are_refused() {
    let huge = Scratch::new("huge-parameter", "#[ptx_runtime::kernel] pub fn huge(_: [u8; 40_000]) {}").errors("sm_80");
    assert!(huge.contains("the parameters of `huge` take 40000 bytes"), "{huge}");
}

#[test]
fn a_tensor_map_is_used_where_it_lies_or_refused() {
    let kernel = |parameter: &str, map: &str| {
        format!(
            "use ptx_runtime::{{shared, tma::*}}; pub struct Maps(TensorMap); #[ptx_runtime::kernel] \
             pub unsafe fn copy({parameter}, at: usize) {{ unsafe {{ store({map}, [at as i32], shared!([u8; 128]), None) }} }}"
        )
    };
    for (name, parameter, map) in
        [("one", "map: TensorMap", "&map"), ("array", "maps: [TensorMap; 2]", "&maps[at % 2]")]
    {
        let module = Scratch::new(&format!("map-{name}"), &kernel(parameter, map)).module("sm_90");
        assert!(!module.ptx.contains(".local"), "{}", module.ptx);
    }
    let refused = [("not-copy", "maps: Maps", "&raw const maps.0"), ("changed", "mut map: TensorMap", "&raw mut map")];
    for (name, parameter, map) in refused {
        let errors = Scratch::new(&format!("map-{name}"), &kernel(parameter, map)).errors("sm_90");
        assert!(errors.contains("the tensor map at src/lib.rs:1 is a copy on the stack"), "{errors}");
    }
}
