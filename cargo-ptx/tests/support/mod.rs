//! Kernel crates that need no macro, so that these tests are quick and test ptx-build alone.

#![allow(dead_code, reason = "each test file uses a part")]

use std::process::{Command, Output};

use ptx_tests::{Scratch, target_dir, workspace};

/// Stores 7.
pub const SEVEN: &str = "kernel!(seven(p: *mut u32) { *p = 7 });";

/// A crate with `asm!` and `kernel!(name(parameters) { body })`. `manifest` goes on from `[package]`.
pub fn raw_crate(name: &str, source: &str, manifest: &str) -> Scratch {
    let prelude = r#"
#![feature(abi_ptx, asm_experimental_arch, core_intrinsics)]
#![allow(internal_features, unused_features, unused_imports, unused_macros, unused_unsafe)]
use core::arch::{asm, global_asm};
macro_rules! kernel {
    ($name:ident $parameters:tt $body:block) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn $name $parameters { unsafe { $body } }
    };
}
"#;
    Scratch::with_manifest(name, &format!("{prelude}{source}\n"), &format!("edition = '2024'\n{manifest}"))
}

/// The part of a manifest that adds ptx-runtime.
pub fn with_runtime() -> String {
    format!("[dependencies]\nptx-runtime.path = {:?}\n", workspace().join("ptx-runtime"))
}

/// `cargo ptx`, as cargo runs it.
pub fn cargo_ptx(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-ptx"));
    command.arg("ptx").args(arguments).env_remove("CLICOLOR_FORCE").env_remove("CARGO_TERM_COLOR");
    command
}

/// `cargo ptx <subcommand>` in the folder of `scratch`.
pub fn cargo_ptx_in(scratch: &Scratch, subcommand: &str) -> Command {
    let mut command = cargo_ptx(&[subcommand, "--offline", "--target-dir"]);
    command.arg(target_dir()).current_dir(scratch.path());
    command
}

/// The standard output and standard error of a command that must exit with `code`.
#[track_caller]
pub fn exits(code: i32, command: &mut Command) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(code), "{stdout}\n{stderr}");
    (stdout, stderr)
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
