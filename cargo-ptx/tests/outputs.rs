//! Choosing kernels and targets, and the files that they are written to.

mod support;

use std::fs;

use ptx_build::internal::{disassemble, parse_listing};
use ptx_tests::{Module, Scratch};
use support::{SEVEN, assert_has, cargo_ptx_in, exits, raw_crate, with_runtime};

/// A crate with the kernels `sum` and `own`, which depends on one with `sum` and `scan`.
fn with_dependency(name: &str, kernel: fn(&str) -> String) -> Scratch {
    let source = format!("extern crate library;\n{}\n{}", kernel("sum"), kernel("own"));
    let scratch = raw_crate(name, &source, &format!("{}library.path = 'library'", with_runtime()));
    // The crates share a target folder, where cargo would take one library for the other.
    let package = format!("[package]\nname = 'library'\nversion = '0.0.0-{name}'\nedition = '2024'\n");
    scratch.write("library/Cargo.toml", &(package + &with_runtime()));
    let features = "#![no_std] #![feature(abi_ptx)] #![allow(unused_features)]";
    scratch.write("library/src/lib.rs", &format!("{features}\n{}\n{}", kernel("sum"), kernel("scan")));
    scratch
}

#[test]
fn kernels_are_chosen_by_name_or_by_path() {
    let scratch = with_dependency("chosen", |name| {
        format!("#[ptx_runtime::kernel] pub fn {name}(p: &mut u32) {{ *p = line!() }}")
    });
    let both = [
        "two kernels are named `sum`",
        "`chosen::sum` at src/lib.rs:",
        "`library::sum` at library/src/lib.rs:2",
        "--kernel",
    ];
    assert_has(&scratch.errors("sm_80"), &both);

    let build =
        |code, kernels| exits(code, cargo_ptx_in(&scratch, "build").args(["-q", "--out=-", "--kernel", kernels]));
    assert_eq!(Module::new(build(0, "scan,own").0).kernels(), ["own", "scan"]);
    assert_has(Module::new(build(0, "library::sum").0).entry("sum"), &[", 2;"]);
    assert_has(&build(1, "smu").1, &["there is no kernel `smu`", "`own`, `scan`"]);
}

#[test]
fn two_raw_kernels_of_one_name_are_both_named() {
    let scratch = with_dependency("raw-twice", |name| {
        format!(r#"#[unsafe(no_mangle)] pub extern "ptx-kernel" fn {name}() {{}}"#)
    });
    assert_has(&scratch.errors("sm_80"), &["two crates define `sum`", "library/src/lib.rs:2", " src/lib.rs:"]);
}

#[test]
fn the_extension_picks_the_format() {
    let scratch = raw_crate("formats", SEVEN, "");
    let build = |code, arch, out| exits(code, cargo_ptx_in(&scratch, "build").args(["--arch", arch, "--out", out])).1;
    let listing = |file: &str| disassemble(&fs::read(scratch.path().join(file)).unwrap()).unwrap();
    build(0, "sm_90a", "k.CUBIN");
    assert_eq!(parse_listing(&listing("k.CUBIN"))[0].name, "seven");
    build(0, "sm_80,sm_90a", "k.fatbin");
    assert_has(&listing("k.fatbin"), &["sm_80", "sm_90a"]);
    assert_eq!(parse_listing(&listing("k.fatbin")).len(), 2);

    for out in ["k.ptx", "k.cubin", "-"] {
        let messages = build(1, "sm_80,sm_90a", out);
        assert!(messages.contains("ends in `.fatbin`") && !messages.contains("Finished"), "{messages}");
    }
}

#[test]
#[cfg(unix)]
fn an_existing_file_is_treated_as_by_cp() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (scratch, folder) = (raw_crate("like-cp", SEVEN, ""), tempfile::tempdir().unwrap());
    let build =
        |code, name: &str| exits(code, cargo_ptx_in(&scratch, "build").arg("--out").arg(folder.path().join(name))).1;
    let file = |name: &str, mode| {
        fs::write(folder.path().join(name), "old").unwrap();
        fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(mode)).unwrap();
        folder.path().join(name)
    };
    let (locked, private) = (file("locked", 0o444), file("private", 0o600));
    symlink(&private, folder.path().join("link")).unwrap();
    symlink("nowhere", folder.path().join("dangling")).unwrap();

    assert_has(&build(1, "locked"), &["it is read-only"]);
    assert_has(&build(1, "dangling"), &["it is a link to nothing"]);
    build(0, "link");
    assert_eq!(fs::read_to_string(locked).unwrap(), "old");
    assert_has(&fs::read_to_string(&private).unwrap(), &[".entry seven"]);
    assert_eq!(private.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[cfg(unix)]
fn without_ptxas_even_a_quiet_build_says_so() {
    let scratch = raw_crate("no-ptxas", SEVEN, "");
    let (cache, own) = (ptx_build::internal::cache_dir().unwrap(), tempfile::tempdir().unwrap());
    scratch.module("sm_75");
    for part in fs::read_dir(cache).unwrap().map(Result::unwrap).filter(|part| part.file_name() != "cuda") {
        std::os::unix::fs::symlink(part.path(), own.path().join(part.file_name())).unwrap();
    }
    let path = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths(std::env::split_paths(&path).filter(|folder| !folder.join("ptxas").exists())).unwrap();
    let build = |code, out| {
        let mut command = cargo_ptx_in(&scratch, "build");
        command.env("PTX_CACHE_DIR", own.path()).env("PATH", &path).args(["--quiet", "--out", out]);
        exits(code, command.env_remove("CUDA_PATH").env_remove("CUDA_HOME").env_remove("CUDA_ROOT")).1
    };
    // This one can't be hidden.
    if std::path::Path::new("/usr/local/cuda/bin/ptxas").exists() {
        return assert_eq!(build(0, "k.cubin"), "");
    }
    assert_has(&build(0, "k.ptx"), &["warning: the PTX was not checked: `ptxas` is not installed"]);
    assert_has(&build(1, "k.cubin"), &["error: `ptxas` is not installed"]);
}
