//! The kernels see what the host does of cargo's settings, and a build script follows all that they depend on.

mod support;

use std::process::Command;

use ptx_tests::{Scratch, target_dir, workspace};
use support::{assert_has, cargo_ptx_in, exits, raw_crate, with_runtime};

const WIDE_OR_NARROW: &str = "#[cfg(wide)] kernel!(wide() {}); #[cfg(not(wide))] kernel!(narrow() {});";

fn ptx(command: &mut Command) -> String {
    exits(0, command.args(["--quiet", "--out=-"])).0
}

#[test]
fn cfgs_come_from_rustflags_and_from_the_configuration() {
    let scratch = raw_crate("rustflags", WIDE_OR_NARROW, "");
    let build = || {
        let mut command = cargo_ptx_in(&scratch, "build");
        command.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
        command
    };
    scratch.write(".cargo/config.toml", "");
    assert_has(&ptx(&mut build()), &[".entry narrow"]);
    assert_has(&ptx(build().env("RUSTFLAGS", "-C target-cpu=native --cfg wide")), &[".entry wide"]);
    for table in ["build", "target.nvptx64-nvidia-cuda", "target.'cfg(unix)'"] {
        scratch.write(".cargo/config.toml", &format!("[{table}]\nrustflags = ['--cfg', 'wide']"));
        assert_has(&ptx(&mut build()), &[".entry wide"]);
    }
}

#[test]
fn settings_for_other_builds_do_no_harm() {
    let scratch = raw_crate("other-settings", "kernel!(k(p: &mut [u8; 4], i: usize) { p[i] = 1 });", "");
    scratch.write(".cargo/config.toml", "[unstable]\nbuild-std = ['core']\n[env]\nRUSTC_BOOTSTRAP = '0'");
    let mut build = cargo_ptx_in(&scratch, "build");
    build.env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true").env("CARGO_UNSTABLE_NO_EMBED_METADATA", "true");
    assert_has(&ptx(build.env("RUSTC_BOOTSTRAP", "1")), &[".entry k"]);
}

#[test]
fn a_nightly_cargos_settings_do_no_harm() {
    let scratch = raw_crate("nightly-settings", "kernel!(k(p: &mut [u8; 4], i: usize) { p[i] = 1 });", "");
    for setting in ["build-std = ['core']", "build-dir-new-layout = true", "no-embed-metadata = true"] {
        scratch.write(".cargo/config.toml", &format!("[unstable]\n{setting}"));
        let mut build = cargo_ptx_in(&scratch, "build");
        assert_has(&ptx(build.env("__CARGO_TEST_CHANNEL_OVERRIDE_DO_NOT_USE_THIS", "nightly")), &[".entry k"]);
    }
}

#[test]
fn the_release_profile_chooses_the_checks() {
    let source = "kernel!(adds(p: *mut u32) { *p += 1 }); kernel!(asserts(n: u32) { debug_assert!(n > 5) });";
    for (name, setting, traps) in [
        ("unchecked", "", [false, false]),
        ("overflow-checks", "overflow-checks = true", [true, false]),
        ("debug-assertions", "debug-assertions = true\nopt-level = 0", [false, true]),
    ] {
        let module = raw_crate(name, source, &format!("[profile.release]\n{setting}")).module("sm_80");
        assert_eq!(["adds", "asserts"].map(|kernel| module.entry(kernel).contains("trap")), traps, "{setting}");
    }
}

/// A program that prints the PTX that its build script makes of the crate at `kernels`.
fn host(name: &str, kernels: &str, library: &str, manifest: &str) -> Scratch {
    let builder = format!("[build-dependencies]\nptx-build.path = {:?}\n", workspace().join("ptx-build"));
    let host = Scratch::with_manifest(
        name,
        library,
        &format!("edition = '2024'\n{builder}[profile.dev]\ndebug = false\n{manifest}"),
    );
    host.write("build.rs", &format!(r#"fn main() {{ ptx_build::Build::new({kernels:?}, "sm_80").compile("k.ptx") }}"#));
    host.write("src/main.rs", r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/k.ptx"))) }"#);
    host
}

fn run(host: &Scratch) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(["run", "--offline", "--color=never", "--target-dir"]).arg(target_dir().with_file_name("hosts"));
    command.current_dir(host.path());
    command
}

const KERNEL: &str = r#"#![cfg_attr(target_os = "cuda", feature(abi_ptx))]
    #[cfg(target_os = "cuda")] #[unsafe(no_mangle)] pub extern "ptx-kernel" fn store(p: &mut usize) { *p = VALUE }"#;

#[test]
fn a_package_of_host_and_kernels_has_one_set_of_features() {
    let value =
        r#"pub const VALUE: usize = 4000 + cfg!(feature = "a-b") as usize + cfg!(feature = "ten") as usize * 10;"#;
    let host =
        host("own-features", ".", &format!("{KERNEL}{value}"), "[features]\ndefault = ['ten']\nten = []\na-b = []");
    assert_has(&exits(0, run(&host).arg("--features=a-b")).0, &["4011;"]);
    assert_has(&exits(0, run(&host).arg("--no-default-features")).0, &["4000;"]);
}

#[test]
fn a_build_script_follows_the_kernel_crates_own() {
    let folder = "wide\u{3000}space";
    let host = host("follows", folder, "", "");
    host.write(".cargo/config.toml", "[build]\ndep-info-basedir = '..'");
    let write = |file: &str, text: &str| host.write(&format!("{folder}/{file}"), text);
    let library = |base: u32| {
        format!(r#"#![no_std] {KERNEL} const VALUE: usize = {base} + include!(concat!(env!("OUT_DIR"), "/n"));"#)
    };
    let script = |number: &str| {
        format!(
            r#"fn main() {{ std::fs::write(std::env::var("OUT_DIR").unwrap() + "/n", {number}.unwrap()).unwrap() }}"#
        )
    };
    let printed = |variable: &str| exits(0, run(&host).env("NUMBER", variable));
    write("Cargo.toml", "[workspace]\n[package]\nname = 'followed'\nedition = '2024'");
    write("src/lib.rs", &library(4000));
    write("build.rs", &script(r#"std::fs::read("data/number")"#));
    write("data/number", "1");
    assert_has(&printed("0").0, &["4001;"]);
    write("data/number", "2");
    assert_has(&printed("0").0, &["4002;"]);
    assert!(!printed("0").1.contains("Compiling"));

    write("build.rs", &script(r#"{ println!("cargo:rerun-if-env-changed=NUMBER"); std::env::var("NUMBER") }"#));
    assert_has(&printed("3").0, &["4003;"]);
    assert_has(&printed("4").0, &["4004;"]);
    write("src/lib.rs", &library(5000));
    assert_has(&printed("4").0, &["5004;"]);

    write("build.rs", &script(r#"{ println!("cargo::rerun-if-changed=data/number"); std::fs::read("data/number") }"#));
    assert_has(&printed("4").0, &["5002;"]);
    write("data/number", "5");
    assert_has(&printed("4").0, &["5005;"]);

    write("build.rs", &script(r#"option_env!("NUMBER")"#));
    assert_has(&printed("6").0, &["5006;"]);
    assert_has(&printed("7").0, &["5007;"]);
}

#[test]
fn a_runtime_of_another_version_is_named_with_ours() {
    let scratch = raw_crate("old-runtime", "", "[dependencies]\nptx-runtime.path = 'old'");
    scratch.write("old/Cargo.toml", "[package]\nname = 'ptx-runtime'\nversion = '0.1.3'\nedition = '2024'");
    scratch.write("old/src/lib.rs", "#![no_std]");
    assert_has(&scratch.errors("sm_80"), &[concat!("ptx-build ", env!("CARGO_PKG_VERSION")), "ptx-runtime 0.1.3"]);
}

#[test]
#[cfg(unix)]
fn a_ptxas_that_cannot_list_its_versions_still_limits_them() {
    use std::os::unix::fs::PermissionsExt;

    let source = "#[ptx_runtime::kernel] fn k() { unsafe { ptx_runtime::ptx! { #[unchecked] membar.gl; } } }";
    let scratch = raw_crate("older-ptxas", source, &with_runtime());
    let real = ptx_tests::CudaTool::Ptxas.find().unwrap();
    let older = format!(
        "#!/bin/bash\nset -o pipefail\n[[ $1 = --list-version ]] && exit 255\n\
         {{ {real:?} \"$@\" 2>&1 >&3 | sed \"s/version is '[0-9.]*'/version is '8.4'/\" >&2; }} 3>&1"
    );
    scratch.write("cuda/bin/ptxas", &older);
    std::fs::set_permissions(scratch.path().join("cuda/bin/ptxas"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_has(&ptx(cargo_ptx_in(&scratch, "build").env("CUDA_PATH", scratch.path().join("cuda"))), &[".version 8.4"]);
}
