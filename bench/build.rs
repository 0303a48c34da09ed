//! Builds the benchmarks' kernels.

use ptx_build::Build;

fn main() {
    let build = |path| Build::new(path, "sm_90a");
    build("kernels").compile("kernels.ptx");
    build("cycles").compile("cycles-short.ptx");
    build("cycles").features(["long"]).compile("cycles-long.ptx");
    build("attention").compile("attention.ptx");
    build("gemm").compile("gemm.ptx");
}
