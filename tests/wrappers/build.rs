//! Builds the cases' kernels into the GPU test, so that it runs on a machine without Rust.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "gpu")]
    ptx_build::Build::new("cases", "sm_90a").compile("cases.ptx");
}
