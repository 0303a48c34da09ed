//! Builds do no needless work, and stay sound when they overlap, are interrupted or fail.

mod support;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use ptx_tests::{Module, Scratch, target_dir, workspace};
use support::{SEVEN, assert_has, cargo_ptx, cargo_ptx_in, exits, raw_crate};

#[test]
fn targets_do_not_evict_each_other() {
    let scratch = raw_crate("alternating", SEVEN, "");
    let build = |arch| exits(0, cargo_ptx_in(&scratch, "build").args(["--arch", arch])).1;
    let [_, _, again @ ..] = ["sm_80", "sm_90a", "sm_80", "sm_90a"].map(build);
    for progress in again {
        assert!(["Compiling", "Linked", "Checking"].iter().all(|step| !progress.contains(step)), "{progress}");
    }
}

#[test]
fn overlapping_builds_each_get_their_own_ptx() {
    let source = "#[cfg(feature = \"a\")] kernel!(a() {}); #[cfg(not(feature = \"a\"))] kernel!(b() {});";
    let scratch = raw_crate("overlapping", source, "[features]\ndefault = ['a']\na = []");
    let folder = tempfile::tempdir().unwrap();
    thread::scope(|scope| {
        for (arch, kernel) in [("sm_80", "a"), ("sm_80", "b"), ("sm_90", "a"), ("sm_90", "a")] {
            let build = scratch.build(arch).default_features(kernel == "a").target_dir(folder.path());
            scope.spawn(move || {
                let module = Module::build(&build);
                assert_eq!(module.kernels(), [kernel]);
                assert_has(&module.ptx, &[&format!(".target {arch}\n")]);
            });
        }
    });
}

#[test]
fn crates_of_one_name_share_a_target_folder() {
    let twins = ["first", "second"].map(|kernel| {
        let scratch = raw_crate(&format!("{kernel}-twin"), &format!("kernel!({kernel}() {{}});"), "");
        scratch.write("Cargo.toml", "[workspace]\n[package]\nname = 'twin'\nedition = '2024'");
        (kernel, scratch)
    });
    for (kernel, scratch) in &twins {
        assert_eq!(scratch.module("sm_80").kernels(), [*kernel]);
    }
}

#[test]
fn a_failed_build_leaves_the_last_output() {
    let scratch = raw_crate("failing", SEVEN, "");
    let build = |code| exits(code, cargo_ptx_in(&scratch, "build").args(["--out", "out/kernels.ptx"]));
    let written = || fs::read_to_string(scratch.path().join("out/kernels.ptx")).unwrap();
    build(0);
    let good = written();
    raw_crate("failing", "kernel!(odd() { asm!(\"frobnicate;\") });", "");
    build(1);
    assert_eq!(written(), good);
    assert_has(&good, &[".entry seven"]);
}

/// One test, because each empty cache costs a build of `core`.
#[test]
#[cfg(unix)]
fn a_cache_with_spaces_survives_a_kill_a_race_and_its_deletion() {
    use std::os::unix::process::CommandExt;

    let root = tempfile::Builder::new().prefix("with spaces ").tempdir().unwrap();
    let (cache, kernels) = (root.path().join("the cache"), root.path().join("the kernels"));
    fs::create_dir_all(&cache).unwrap();
    fs::create_dir_all(kernels.join("src")).unwrap();
    let original = raw_crate("spaces", SEVEN, "");
    for file in ["Cargo.toml", "src/lib.rs"] {
        fs::copy(original.path().join(file), kernels.join(file)).unwrap();
    }
    for tool in fs::read_dir(ptx_build::internal::cache_dir().unwrap()).into_iter().flatten().map(Result::unwrap) {
        if tool.file_name() != "core" {
            std::os::unix::fs::symlink(tool.path(), cache.join(tool.file_name())).unwrap();
        }
    }
    let build = |out: &str| {
        let mut command = cargo_ptx(&["build", "--offline", "--line-info", "--out", out]);
        command.current_dir(&kernels).env("PTX_CACHE_DIR", &cache).env_remove("CARGO_TARGET_DIR");
        command
    };

    let mut doomed = build("never.ptx").stderr(Stdio::piped()).process_group(0).spawn().unwrap();
    let first_step = BufReader::new(doomed.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    thread::sleep(Duration::from_millis(500));
    exits(0, Command::new("bash").args(["-c", &format!("kill -KILL -- -{}", doomed.id())]));
    assert!(!doomed.wait().unwrap().success());
    assert_has(&first_step, &["Compiling `core`"]);

    let outs = ["first one.ptx", "second one.ptx"];
    let progress = thread::scope(|scope| {
        outs.map(|out| scope.spawn(move || exits(0, &mut build(out)).1)).map(|racer| racer.join().unwrap()).concat()
    });
    assert_eq!(progress.matches("Compiling `core`").count(), 1, "{progress}");
    for out in outs {
        assert_eq!(Module::new(fs::read_to_string(kernels.join(out)).unwrap()).sass("seven").count("STG"), 1);
    }

    fs::remove_dir_all(cache.join("core")).unwrap();
    assert_has(&exits(0, &mut build("again.ptx")).1, &["Compiling `core`", "Compiling spaces"]);
}

#[test]
fn a_build_script_reruns_just_when_its_kernels_may_change() {
    let manifest = format!(
        "edition = '2024'\n[dependencies]\nvalue.path = 'the value'\n[build-dependencies]\n\
         ptx-build = {{ path = {:?} }}\n[profile.dev]\ndebug = false",
        workspace().join("ptx-build")
    );
    // The package is both host and kernel crate, which is the case most likely to deadlock.
    let source = r#"#![cfg_attr(target_os = "cuda", feature(abi_ptx))]
        #[cfg(target_os = "cuda")]
        #[unsafe(no_mangle)]
        pub extern "ptx-kernel" fn store(p: &mut usize, spare: u32) { *p = value::VALUE + env!("SUFFIX").len() }"#;
    let host = Scratch::with_manifest("host", source, &manifest);
    host.write("build.rs", r#"fn main() { ptx_build::Build::new(".", "sm_80").compile("k.ptx") }"#);
    host.write("src/main.rs", r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/k.ptx"))) }"#);
    let value = |features: &str| {
        host.write(
            "the value/Cargo.toml",
            &format!("[package]\nname = 'value'\nedition = '2024'\n[features]\n{features}"),
        );
    };
    let constant = |n: u32| format!("#![no_std] pub const VALUE: usize = {n} + cfg!(feature = \"ten\") as usize * 10;");
    let run = |suffix: &str| {
        let mut command = Command::new(env!("CARGO"));
        command.args(["run", "--offline", "--color=never", "--target-dir"]).arg(target_dir().with_file_name("hosts"));
        exits(0, command.current_dir(host.path()).env("SUFFIX", suffix))
    };

    value("ten = []");
    host.write("the value/src/lib.rs", &constant(4100));
    assert_has(&run("a").0, &["4101;"]);
    host.write("notes.txt", &format!("{:?}", std::time::SystemTime::now()));
    let (_, progress) = run("a");
    assert!(!progress.contains("Compiling") && progress.contains("unused variable: `spare`"), "{progress}");

    host.write("the value/src/lib.rs", &constant(4200));
    assert_has(&run("a").0, &["4201;"]);
    value("default = ['ten']\nten = []");
    assert_has(&run("a").0, &["4211;"]);
    assert_has(&run("abc").0, &["4213;"]);
}
