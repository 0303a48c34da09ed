//! The kernel should also build with rustc_codegen_nvvm, which can't be installed on stable Rust. So these tests build the kernel with upstream rustc, but as
//! that back end would see it: without ptx-build's `cfg`s and its pass over the PTX, and beside another panic handler.

use std::fs;

use ptx_tests::{Module, Scratch};

/// What the kernel gets from `cuda_std`.
const STAND_IN: &str = "
mod cuda_std {
    pub use ptx_runtime::kernel;

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        loop {}
    }
}";

#[test]
fn the_kernel_needs_nothing_from_ptx_build() {
    let source = include_str!("../src/lib.rs").replace("#![no_std]", "");
    let scratch = Scratch::new("cuda-std-stand-in", &format!("{source}{STAND_IN}"));
    let output = scratch.compile_without_ptx_build();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let ir = fs::read_to_string(scratch.path().join("kernel.ll")).unwrap();
    assert!(!ir.contains("@llvm.nvvm."), "that back end has other intrinsics:\n{ir}");
    let blocks = ir.lines().filter(|line| line.contains(" asm "));
    let constraints: Vec<_> = blocks.flat_map(|line| line.split('"').nth(3).unwrap().split(',')).collect();
    // An operand that is both read and written is tied to its output by number.
    let lowered = ["h", "r", "l", "0", "~{memory}"];
    assert!(
        !constraints.is_empty() && constraints.iter().all(|c| lowered.contains(&c.trim_start_matches(['=', '&']))),
        "{ir}"
    );

    let module = Module::new(fs::read_to_string(scratch.path().join("kernel.ptx")).unwrap());
    let sass = module.sass("weighted_sums");
    assert_eq!([sass.count("IDP.4A"), sass.count("SHFL.BFLY"), sass.count("FLO")], [1, 5, 1], "{sass}");
}

#[test]
fn shared_memory_is_refused_with_what_to_write_instead() {
    let source = "
        #[ptx_runtime::kernel]
        pub unsafe fn tiles() {
            unsafe { ptx_runtime::shared!(u32).write(ptx_runtime::dynamic_shared::<u32>().read()) }
        }";
    let errors = String::from_utf8(Scratch::new("cuda-std-shared", source).compile_without_ptx_build().stderr).unwrap();
    assert!(errors.contains("shared_array!") && errors.contains("dynamic_shared_mem"), "{errors}");
}
