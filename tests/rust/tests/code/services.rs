//! Printing, panics, constant memory and the heap.

use ptx_runtime::cpu;
use ptx_rust_tests::services;
use ptx_tests::{Module, Scratch, build};

use crate::{MODULE, assert_ptx};

fn alone(kernel: &str) -> Module {
    Module::build(&build("tests/rust", "sm_90a").kernels([kernel]))
}

#[test]
fn numbers_and_strings_print_without_core_fmt() {
    let module = alone("print_numbers");
    assert!(!module.ptx.contains("core3fmt") && !module.ptx.contains("callprototype"), "{}", module.ptx);
    assert!(module.sass("print_numbers").resources.registers < 100, "{:?}", module.sass("print_numbers").resources);
    assert_eq!(module.warnings, [""; 0]);
}

#[test]
fn only_a_debug_build_reports_a_panic() {
    let (plain, debug) =
        (alone("checked"), Module::build(&build("tests/rust", "sm_80").kernels(["checked"]).debug(true)));
    assert!(plain.entry("checked").contains("trap;") && !plain.ptx.contains(".func"), "{}", plain.ptx);
    assert!(debug.ptx.contains("vprintf") && debug.ptx.contains(".loc") && debug.warnings.is_empty());
}

#[test]
fn a_constant_is_read_from_constant_memory_each_time() {
    assert!(MODULE.ptx.contains(".visible .const .align 4 .b8 WEIGHTS[16] = {1, 0, 0, 0, 10,"));
    assert_ptx("weigh", &["ld.const", "[WEIGHTS+12]"], &["1000", "ld.global"]);
}

#[test]
fn too_much_constant_memory_and_two_of_one_name_are_refused() {
    let large = "#[ptx_runtime::constant] pub static A: [u8; 40_000] = [1; _]; #[ptx_runtime::constant] pub static B: [u8; 30_000] = [1; _];";
    let errors = Scratch::new("large-constants", large).errors("sm_80");
    assert!(errors.contains("take 70000 bytes") && errors.contains("`A` with 40000 bytes"), "{errors}");
    let twice =
        ["a", "b"].map(|name| format!("pub mod {name} {{ #[ptx_runtime::constant] pub static T: u8 = 1; }}")).concat();
    assert!(Scratch::new("twin-constants", &twice).errors("sm_80").contains("something else named `T`"));
}

#[test]
fn a_kernel_that_doesnt_allocate_has_no_heap() {
    assert!(alone("allocate").ptx.contains("malloc") && !alone("weigh").ptx.contains("malloc"));
}

#[test]
fn the_same_kernels_run_on_the_cpu() {
    let (mut weights, mut sums) = ([0; 4], [[0; 2]; 4]);
    let pointers = (weights.as_mut_ptr(), sums.as_mut_ptr());
    cpu::launch(1, 4, || unsafe {
        services::weigh(pointers.0);
        services::allocate(pointers.1);
        services::print_numbers(0.5);
    });
    assert_eq!((weights, sums), ([1001, 1010, 1100, 2000], [[0, 0], [0, 0], [1, 0], [1, 0]]));
}
