//! Lets `#[kernel]` use the unstable kernel ABI on behalf of its user, when ptx-build runs the build.

fn main() {
    println!("cargo::rerun-if-env-changed=RUSTC_BOOTSTRAP");
    println!("cargo::rustc-check-cfg=cfg(unstable_allowed)");
    if std::env::var("RUSTC_BOOTSTRAP").is_ok_and(|value| value == "1") {
        println!("cargo::rustc-cfg=unstable_allowed");
    }
}
