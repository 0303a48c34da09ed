//! A new project outside the checkout follows the README's quick start, from the packaged crates and from git.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use ptx_tests::{Module, target_dir, workspace};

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
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The README's first block of code with this tag.
fn from_readme(tag: &str) -> &'static str {
    let (_, rest) =
        include_str!("../../README.md").split_once(&format!("```{tag}\n")).expect("the README has the block");
    rest.split_once("```").unwrap().0
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Cargo in `folder`, with one target folder for all, so that other people's crates are compiled once.
fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder).env("CARGO_TARGET_DIR", target_dir().with_file_name("hosts"));
    command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    command
}

/// Installs `cargo ptx` from `tool`, and builds and tests a project that gets each of our crates as `source` says.
fn quick_start(root: &Path, tool: &[&str], source: impl Fn(&str) -> Vec<String>) {
    run(cargo(root).args(["install", "--debug", "--root", "."]).args(tool));
    run(cargo(root).args(["new", "--lib", "--vcs=none", "first-kernel"]));
    let project = root.join("first-kernel");
    fs::write(project.join("src/lib.rs"), from_readme("rust,test_harness")).unwrap();
    // The checkout's versions of other crates are already downloaded.
    fs::copy(workspace().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    run(cargo(&project).arg("add").args(source("ptx-runtime")));

    // Cargo would prefer a `cargo ptx` in its own home, if that came first or were not on the path at all.
    let path = env::var_os("PATH").unwrap_or_default();
    let cargo_bin = env::var_os("CARGO_HOME").map(|home| Path::new(&home).join("bin"));
    let path = env::join_paths([root.join("bin")].into_iter().chain(env::split_paths(&path)).chain(cargo_bin)).unwrap();
    run(cargo(&project).env("PATH", &path).args(["ptx", "build", "--arch", "sm_90a", "--out", "kernels.ptx"]));
    let module = Module::new(fs::read_to_string(project.join("kernels.ptx")).unwrap());
    assert!(module.entry("reverse_bits").contains("brev.b32"), "{}", module.ptx);

    let report = run(cargo(&project).arg("test"));
    assert!(report.contains("test reverses_every_word ... ok"), "{report}");

    run(cargo(&project).args(["add", "--dev", "cust@0.3.2"]));
    run(cargo(&project).args(["add", "--dev", "--features=cust"]).args(source("ptx-launch")));
    fs::create_dir(project.join("tests")).unwrap();
    fs::write(project.join("tests/launch.rs"), from_readme("rust,ignore")).unwrap();
    let report = run(cargo(&project).env("PATH", path).args(["ptx", "sim", "cargo", "test"]));
    assert!(report.contains("test reverses_on_the_device ... ok"), "{report}");
}

#[test]
#[ignore = "compiles every crate three times; `make test-packages` runs it"]
fn from_the_packaged_crates() {
    let root = tempfile::tempdir().unwrap();
    let packages = PUBLISHED.map(|name| format!("--package={name}"));
    run(cargo(workspace()).args(["package", "--allow-dirty", "--no-verify"]).args(packages));

    let mut patches = "[patch.crates-io]\n".to_owned();
    for name in PUBLISHED {
        let folder = format!("{name}-{VERSION}");
        let archive = target_dir().with_file_name(format!("hosts/package/{folder}.crate"));
        run(Command::new("tar").arg("-xzmf").arg(archive).current_dir(&root));
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            let text = fs::read_to_string(root.path().join(&folder).join(file));
            assert!(text.is_ok_and(|text| text.lines().count() > 1), "{name} lacks {file}");
        }
        patches += &format!("{name}.path = '{folder}'\n");
    }
    fs::create_dir(root.path().join(".cargo")).unwrap();
    fs::write(root.path().join(".cargo/config.toml"), patches).unwrap();
    let tool = format!("--path=cargo-ptx-{VERSION}");
    quick_start(root.path(), &[&tool, "--offline"], |name| vec![format!("--path=../{name}-{VERSION}")]);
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
    let url = format!("--git=file://{}", repository.display());
    quick_start(root.path(), &[&url, "--locked", "cargo-ptx"], |name| vec![url.clone(), name.to_owned()]);
}
