//! What kernels on cuda_std become, and the errors for what can't work. It needs no GPU.

use std::sync::LazyLock;

use ptx_tests::{Module, Scratch, build};

static MODULE: LazyLock<Module> = LazyLock::new(|| Module::build(&build("tests/cuda-std/kernels", "sm_75")));

fn errors(name: &str, source: &str) -> String {
    Scratch::with_manifest(name, source, "edition = '2021'\n[dependencies]\ncuda_std = '0.2.2'").errors("sm_75")
}

#[test]
fn every_part_builds_and_assembles() {
    assert_eq!(MODULE.kernels(), ["allocate", "apply", "atomics", "check", "indices", "report", "reverse", "spaces"]);
    assert_eq!(build("tests/cuda-std/kernels", "sm_75").run().unwrap().diagnostics(), "");
    assert!(MODULE.sass("atomics").count("NANOSLEEP") > 0);
}

#[test]
fn a_slice_is_two_parameters_and_a_struct_one() {
    let header = MODULE.ptx.split_once(".entry apply(").unwrap().1.split_once('{').unwrap().0;
    assert!(header.matches(".param").count() == 4 && header.contains(".align 8 .b8 apply_param_2[16]"), "{header}");
    assert!(MODULE.entry("apply").contains("sqrt.rn.f32") && !MODULE.entry("apply").contains("call"));
}

#[test]
fn a_barrier_stays_single_and_shared_memory_is_shared() {
    let sass = MODULE.sass("reverse");
    assert_eq!(MODULE.entry("reverse").matches("barrier.sync").count(), 1);
    assert_eq!((sass.resources.shared, sass.count("STS"), sass.count("LDS")), (256, 2, 2), "{sass}");
    assert_eq!(MODULE.ptx.matches(".extern .shared").count(), 1);
}

#[test]
fn a_debug_build_reports_panics_although_cuda_std_has_a_handler() {
    let debug = Module::build(&build("tests/cuda-std/kernels", "sm_75").kernels(["apply", "spaces"]).debug(true));
    assert!(debug.ptx.contains("vprintf"), "{}", debug.ptx);
}

#[test]
fn what_cannot_work_is_named_with_what_to_use() {
    let source = "#[cuda_std::kernel] pub unsafe fn k(n: u32, p: *mut f32) {
        cuda_std::misc::profiler_counter(n);
        cuda_std::atomic::intrinsics::atomic_fetch_inc_relaxed_u32_device(p.cast());
    }";
    let refused = errors("cuda-std-refused", source);
    for part in [
        "`cuda_std::misc::profiler_counter`",
        "ptx! { pmevent 3; }",
        "atomic_fetch_inc_relaxed_u32_device",
        "core::sync::atomic",
    ] {
        assert!(refused.contains(part), "{refused}");
    }
    let filled =
        errors("cuda-std-filled", "#[cuda_std::address_space(shared)] pub static mut TILE: [u32; 4] = [1; 4];");
    assert!(filled.contains("TILE` is in shared memory") && filled.contains("MaybeUninit"), "{filled}");
    let old = errors(
        "cuda-std-old",
        r#"#![cfg_attr(target_os = "cuda", feature(register_attr), register_attr(nvvm_internal))]"#,
    );
    assert!(old.contains("delete `feature(register_attr)`"), "{old}");
}
