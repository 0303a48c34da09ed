//! On a GPU, `cuda_std` builds only with rustc_codegen_nvvm. So these tests build the kernel with upstream rustc, but as
//! that back end would see it: without ptx-build's `cfg`s and its pass over the PTX, and beside another panic handler.

use std::fs;
use std::process::{Command, Output};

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

/// Compiles `scratch` alone, and leaves `kernel.ll` and `kernel.ptx` in its folder.
fn compile(scratch: &Scratch) -> Output {
    let mut flags = scratch.build("sm_75").rustc_flags().unwrap();
    flags.retain(|flag| !flag.starts_with("--cfg=ptx_sm"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(scratch.path()).args(["rustc", "--offline", "--release", "--target=nvptx64-nvidia-cuda"]);
    cargo.arg("--target-dir").arg(ptx_tests::target_dir()).args(["--", "--emit=llvm-ir=kernel.ll,asm=kernel.ptx"]);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env("RUSTC_BOOTSTRAP", "1");
    // As ptx-build has them, so that the macro isn't compiled again.
    cargo.env("CARGO_INCREMENTAL", "0").env("CARGO_PROFILE_RELEASE_LTO", "false").output().unwrap()
}

#[test]
fn the_kernel_needs_nothing_from_ptx_build() {
    let source = include_str!("../src/lib.rs").replace("#![no_std]", "");
    let scratch = Scratch::new("cuda-std-stand-in", &format!("{source}{STAND_IN}"));
    let output = compile(&scratch);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let ir = fs::read_to_string(scratch.path().join("kernel.ll")).unwrap();
    assert!(!ir.contains("@llvm.nvvm."), "that back end has other intrinsics:\n{ir}");
    let blocks = ir.lines().filter(|line| line.contains(" asm "));
    let constraints: Vec<_> = blocks.flat_map(|line| line.split('"').nth(3).unwrap().split(',')).collect();
    let lowered = ["h", "r", "l", "~{memory}"];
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
    let errors = String::from_utf8(compile(&Scratch::new("cuda-std-shared", source)).stderr).unwrap();
    assert!(errors.contains("shared_array!") && errors.contains("dynamic_shared_mem"), "{errors}");
}
