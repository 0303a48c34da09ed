//! The flags that rustc gets for the GPU: ours, and those of the user's that change what the code means.

use std::env;
use std::path::Path;

use cargo_config2::{Config, ResolveOptions};
use ptx_isa::{Target, marker};

use crate::error::{Error, Result};
use crate::toolchain::{self, TRIPLE, Toolchain};

/// These come after a profile's own flags on rustc's command line, and so win over them.
const CODEGEN_FLAGS: [&str; 7] = [
    // rustc prepares the code for the highest level, and leaves LLVM's passes to the stage.
    "-Copt-level=3",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    // It must be the same in `core` as in every crate. The stage gives LLVM the real one.
    "-Ctarget-cpu=sm_75",
    // Warnings name lines, so these are always there. ptxas refuses any fuller debug information.
    "-Cdebuginfo=line-directives-only",
    "-Zunstable-options",
    // This pass of rustc's own would copy a call that holds a barrier into both arms of a branch.
    "-Zmir-enable-passes=-JumpThreading",
];

/// The starts of the user's flags that are passed on. The others are about the host's machine, or about lints.
const FORWARDED: [&str; 5] =
    ["--cfg=", "--check-cfg=", "--remap-path-prefix=", "-Coverflow-checks", "-Cdebug-assertions"];

/// What a panic does. `core` and every crate must agree on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Panics {
    /// It traps on the spot. With a handler, any bounds check would cost its kernel a call and a stack frame.
    Trap,
    /// It calls a `#[panic_handler]`.
    CallHandler,
}

/// The flags of the sysroot's crates, which all others have too.
pub(crate) fn common(panics: Panics) -> Vec<String> {
    let panic = match panics {
        Panics::Trap => "-Cpanic=immediate-abort",
        Panics::CallHandler => "-Cpanic=abort",
    };
    CODEGEN_FLAGS.into_iter().chain([panic]).map(String::from).collect()
}

/// rustc's inlining would hide the functions of `half` and `libm` that the stage has faster ones for.
pub(crate) const KEEP_CALLS: &str = "-Zinline-mir=no";

/// The `cfg`s by which code knows that we build it, and for what.
pub(crate) fn cfgs(target: Target) -> Vec<String> {
    let quoted = |target: Target| format!("\"{}\"", target.short_name());
    let mut flags = vec![
        format!("--cfg=ptx_build=\"{}\"", marker::BUILD_VERSION),
        "--check-cfg=cfg(ptx_build,values(any()))".to_owned(),
        format!("--check-cfg=cfg(ptx_sm,values({}))", Target::ALL.map(quoted).join(",")),
        "-Aexplicit_builtin_cfgs_in_flags".to_owned(),
    ];
    for implied in toolchain::implied(target) {
        // rustc would set the second, if it were told the target.
        flags.extend([format!("--cfg=ptx_sm={}", quoted(implied)), format!("--cfg=target_feature=\"{implied}\"")]);
    }
    flags
}

/// From `RUSTFLAGS` or cargo's configuration in `folder`: what the host's code gets, and what is set for the GPU alone.
pub(crate) fn from_user(folder: &Path, toolchain: &Toolchain) -> Result<Vec<String>> {
    let read = |options: ResolveOptions, triple: &str| -> std::result::Result<_, cargo_config2::Error> {
        let config = Config::load_with_options(folder, options.host_triple(&toolchain.host))?;
        Ok(config.rustflags(triple)?.unwrap_or_default().flags)
    };
    let all = || {
        // Cargo sets this variable for every build script, and it would hide the configuration.
        let configured =
            || ResolveOptions::default().env(env::vars_os().filter(|it| it.0 != "CARGO_ENCODED_RUSTFLAGS"));
        let for_gpu = read(configured(), TRIPLE)?;
        let is_for_gpu_alone = for_gpu != read(configured(), &toolchain.host)?;
        Ok([read(ResolveOptions::default(), &toolchain.host)?, if is_for_gpu_alone { for_gpu } else { Vec::new() }])
    };
    let all =
        all().map_err(|error: cargo_config2::Error| Error::new(format!("can't read cargo's settings: {error}")))?;
    Ok(forwarded(all.concat()))
}

fn forwarded(flags: Vec<String>) -> Vec<String> {
    let (mut flags, mut kept) = (flags.into_iter(), Vec::new());
    while let Some(flag) = flags.next() {
        let mut flag = match &*flag {
            "-C" | "--codegen" => format!("-C{}", flags.next().unwrap_or_default()),
            "--cfg" | "--check-cfg" | "--remap-path-prefix" => format!("{flag}={}", flags.next().unwrap_or_default()),
            _ => flag.strip_prefix("--codegen=").map_or(flag.clone(), |option| format!("-C{option}")),
        };
        if flag.starts_with("-C") {
            flag = flag.replace('_', "-");
        }
        kept.extend(FORWARDED.iter().any(|start| flag.starts_with(start)).then_some(flag));
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_flags_that_change_the_meaning_are_passed_on() {
        let flags =
            "--cfg a -C target-cpu=native --cfg=b_c -D warnings -C overflow_checks=on --codegen=debug-assertions -Clto";
        let kept = super::forwarded(flags.split(' ').map(String::from).collect());
        assert_eq!(kept, ["--cfg=a", "--cfg=b_c", "-Coverflow-checks=on", "-Cdebug-assertions"]);
    }
}
