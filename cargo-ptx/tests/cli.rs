//! The manners of `cargo ptx`.

mod support;

use std::fs;
use std::process::Stdio;

use support::{SEVEN, assert_has, cargo_ptx, cargo_ptx_in, exits, raw_crate};

#[test]
fn help_and_version_go_to_standard_output() {
    assert_has(&exits(0, &mut cargo_ptx(&["--help"])).0, &["Usage: cargo ptx", "build", "sass"]);
    assert_has(&exits(0, &mut cargo_ptx(&["build", "--help"])).0, &["--manifest-path", "--arch", "--out"]);
    let version = format!("cargo-ptx {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(exits(0, &mut cargo_ptx(&["--version"])), (version, String::new()));
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    for (arguments, advice) in [
        (&[][..], "Usage:"),
        (&["biuld"], "'build'"),
        (&["build", "--arch", "sm_91"], "sm_90a"),
        (&["build", "--ptx-version", "8"], "such as `8.7`"),
    ] {
        let (stdout, stderr) = exits(2, &mut cargo_ptx(arguments));
        assert_eq!(stdout, "");
        assert_has(&stderr, &[advice]);
    }
}

#[test]
fn a_failure_exits_with_1_and_says_why_once() {
    let empty = tempfile::tempdir().unwrap();
    assert_has(&exits(1, cargo_ptx(&["build"]).current_dir(&empty)).1, &["error: there is no Cargo.toml"]);

    let broken = raw_crate("cli-broken", "kernel!(wrong(p: *mut u32) { *p = 1.5 });", "");
    for verbosity in [None, Some("--quiet")] {
        let (stdout, stderr) = exits(1, cargo_ptx_in(&broken, "build").args(verbosity));
        assert_eq!((stdout.as_str(), stderr.matches("error[E0308]").count()), ("", 1), "{stderr}");
    }
    let unwritable = raw_crate("cli-unwritable", SEVEN, "");
    assert_has(&exits(1, cargo_ptx_in(&unwritable, "build").args(["--out", "src"])).1, &["can't write `src`"]);
}

#[test]
fn the_ptx_goes_where_it_is_asked() {
    let scratch = raw_crate("cli-out", SEVEN, "");
    let (ptx, messages) = exits(0, cargo_ptx_in(&scratch, "build").args(["--quiet", "--out", "-"]));
    assert_has(&ptx, &[".target sm_75", ".entry seven"]);
    assert_eq!(messages, "");

    let (stdout, progress) = exits(0, cargo_ptx_in(&scratch, "build").current_dir(scratch.path().join("src")));
    let path = progress.split_once("Wrote ").unwrap().1.trim_end();
    assert!(stdout.is_empty() && path.ends_with("cli-out.sm_75.ptx") && !progress.contains('\x1b'), "{progress}");
    assert_eq!(fs::read_to_string(path).unwrap(), ptx);
}

#[test]
fn clippy_sees_the_code_for_the_gpu() {
    let scratch = raw_crate("cli-clippy", "#[cfg(ptx_sm = \"90\")] pub fn is_set(b: bool) -> bool { b == true }", "");
    let lint = |code, arch| exits(code, cargo_ptx_in(&scratch, "clippy").args(["--arch", arch, "--", "-Dwarnings"])).1;
    lint(0, "sm_80");
    assert_has(&lint(1, "sm_90"), &["equality checks against true"]);
}

#[test]
fn colour_is_for_terminals_and_those_who_ask() {
    let mut missing = cargo_ptx(&["sass", "no-such-file.txt"]);
    assert!(exits(1, &mut missing).1.starts_with("error: can't read `no-such-file.txt`"));
    assert!(exits(1, missing.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR")).1.starts_with('\x1b'));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let scratch = raw_crate("cli-pipe", SEVEN, "");
    for arguments in [&["build", "--out=-"][..], &["sass"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = cargo_ptx_in(&scratch, arguments[0]);
        assert_eq!(exits(0, command.args(&arguments[1..]).arg("--quiet").stdout(Stdio::from(writer))).1, "");
    }
}
