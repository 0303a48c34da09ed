//! A new user follows the manual outside the checkout, from the packaged crates and from git. [`page`] says how.

mod page;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use ptx_tests::{target_dir, workspace};

use crate::page::Reader;

const PUBLISHED: [&str; 11] = [
    "ptx-isa",
    "ptx-expand",
    "ptx-macro",
    "ptx-model",
    "ptx-sim",
    "ptx-runtime",
    "ptx-build",
    "ptx-driver",
    "ptx-driver-embed",
    "ptx-launch",
    "cargo-ptx",
];
/// What docs.rs turns on for ptx-launch.
const DOCS_RS_FEATURES: &str = "--features=ptx-launch/cust,ptx-launch/cudarc,cudarc/cuda-13000,cudarc/dynamic-loading";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[track_caller]
fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
}

/// A program in `folder`, whose cargo has one target folder for all, so that other people's crates are compiled once.
fn program(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(name);
    command.current_dir(folder).env("CARGO_TARGET_DIR", target_dir().with_file_name("hosts"));
    command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    command
}

fn cargo(folder: &Path) -> Command {
    program(env!("CARGO"), folder)
}

fn package_options() -> [String; PUBLISHED.len()] {
    PUBLISHED.map(|name| format!("--package={name}"))
}

/// Installs `cargo ptx` in `root`, and follows the pages there. `source` gives cargo's options for one of our crates.
fn follow_the_manual(root: &Path, source: impl Fn(&str) -> String) {
    // `cargo install --git` takes our crates from an earlier run to be fresh, whatever has changed in them since.
    run(cargo(workspace()).arg("clean").args(package_options()));
    // Cargo would prefer a `cargo ptx` in its own home, if that came first or were not on the path at all.
    let path = env::var_os("PATH").unwrap_or_default();
    let cargo_bin = env::var_os("CARGO_HOME").map(|home| Path::new(&home).join("bin"));
    let path = env::join_paths([root.join("bin")].into_iter().chain(env::split_paths(&path)).chain(cargo_bin)).unwrap();
    let shell = |line: &str| {
        let with_source = |line: String, name| line.replace(&format!("--path \"$PTX/{name}\""), &source(name));
        let mut shell = program("bash", root);
        shell.args(["-o", "pipefail", "-c", &PUBLISHED.into_iter().fold(line.to_owned(), with_source)]);
        // A user has none of the checkout's settings.
        shell.env("PATH", &path).env_remove("CUDA_LIBRARY_PATH");
        shell
    };
    run(&mut shell("cargo install --debug --root . --path \"$PTX/cargo-ptx\""));

    Reader::new(&root.join("readme"), &shell).follow(include_str!("../../../README.md"));
    let mut reader = Reader::new(&root.join("guide"), &shell);
    reader.follow(include_str!("../../../docs/guide.md"));
    reader.follow(include_str!("../../../docs/publishing.md"));
}

#[test]
#[ignore = "compiles every crate three times; `make test-packages` runs it"]
fn from_the_packaged_crates() {
    let root = tempfile::tempdir().unwrap();
    run(cargo(workspace()).args(["package", "--allow-dirty", "--no-verify"]).args(package_options()));

    let packaged = root.path().join("packaged");
    fs::create_dir(&packaged).unwrap();
    let mut patches = "[patch.crates-io]\n".to_owned();
    for name in PUBLISHED {
        let folder = format!("{name}-{VERSION}");
        let archive = target_dir().with_file_name(format!("hosts/package/{folder}.crate"));
        run(Command::new("tar").arg("-xzmf").arg(archive).current_dir(&packaged));
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            let text = fs::read_to_string(packaged.join(&folder).join(file));
            assert!(text.is_ok_and(|text| text.lines().count() > 1), "{name} lacks {file}");
        }
        patches += &format!("{name}.path = 'packaged/{folder}'\n");
    }
    fs::create_dir(root.path().join(".cargo")).unwrap();
    fs::write(root.path().join(".cargo/config.toml"), patches).unwrap();

    fs::write(packaged.join("Cargo.toml"), "[workspace]\nresolver = '3'\nmembers = ['*-*']").unwrap();
    let documentation = ["doc", "--workspace", "--no-deps", DOCS_RS_FEATURES];
    run(cargo(&packaged).args(documentation).env("RUSTDOCFLAGS", "-D warnings"));

    follow_the_manual(root.path(), |name| format!("--path '{}/{name}-{VERSION}'", packaged.display()));
}

#[test]
#[ignore = "compiles every crate three times; `make test-packages` runs it"]
fn from_git() {
    let root = tempfile::tempdir().unwrap();
    // A repository of its own has the checkout as it is now, committed or not.
    let repository = root.path().join("ptx.git");
    run(Command::new("git").args(["init", "--bare"]).arg(&repository));
    for arguments in [&["add", "--all"][..], &["commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot"]] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments);
        run(git.current_dir(workspace()).env("GIT_DIR", &repository).env("GIT_WORK_TREE", workspace()));
    }
    follow_the_manual(root.path(), |name| format!("--git 'file://{}' {name}", repository.display()));
}
