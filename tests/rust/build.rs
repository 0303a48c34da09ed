//! Builds this crate's own kernels, for the GPU test.

use ptx_build::Build;

fn main() {
    Build::new(".", "sm_80").compile("kernels.ptx");
    Build::new(".", "sm_80").kernels(["checked", "aliased"]).debug(true).compile("debug.ptx");
    Build::new(".", "sm_90").kernels(["remainders"]).compile("remainders.cubin");
    Build::new(".", "sm_80,sm_90").kernels(["remainders"]).compile("remainders.fatbin");
}
