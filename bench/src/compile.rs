//! What `ptx!` costs in compile time. These rows need no GPU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use tempfile::TempDir;
use wait4::Wait4;

use crate::report::{Goal, Row};
use crate::timing::medians;

/// The instructions that the functions use in turn, and their operands' type.
const FORMS: [(&str, &str); 5] =
    [("add.u32", "u32"), ("mul.hi.u32", "u32"), ("min.s32", "i32"), ("xor.b32", "u32"), ("add.u64", "u64")];

/// For the rows that have a goal. On a shared machine, single builds differ by a quarter.
const ROUNDS: usize = 15;

pub fn run() -> Result<Vec<Row>> {
    let runtime = format!("[dependencies]\nptx-runtime.path = {:?}", checkout().join("ptx-runtime"));
    let (ours, raw) = (Package::new(&runtime)?, Package::new("")?);
    let mut peaks = [0.0; 3];
    let contenders = [(&ours, functions(1000, true)), (&raw, functions(1000, false)), (&ours, functions(10_000, true))];
    let mut check = |index: usize| {
        let (package, source) = &contenders[index];
        let cost = package.check(source)?;
        peaks[index] = cost.megabytes;
        Ok(cost.seconds)
    };
    let [checked, unchecked] = medians(ROUNDS, &mut check)?;
    let [tenfold] = medians(3, |_| check(2))?;
    let [short, long] = medians(3, |index| Ok(ours.check(&one_block([5_000, 50_000][index]))?.seconds))?;
    let row =
        |work: &str, baseline, unit, ours, theirs, goal| Row { work: work.into(), baseline, unit, ours, theirs, goal };
    Ok(vec![
        row("check 1,000 invocations", "raw asm!", "s", checked, unchecked, Goal::AtMost(12.0)),
        row("check 1,000, peak memory", "raw asm!", "MB", peaks[0], peaks[1], Goal::None),
        row("check 10,000 invocations", "1,000", "s", tenfold, checked, Goal::None),
        row("check 10,000, peak memory", "1,000", "MB", peaks[2], peaks[0], Goal::None),
        row("check a block of 50,000", "5,000", "s", long, short, Goal::None),
    ])
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Functions of one instruction each. The check is for the host, where a raw template can only be a comment.
fn functions(count: usize, ours: bool) -> String {
    let function = |(index, (mnemonic, ty)): (usize, &(&str, &str))| {
        let body = match ours {
            true => format!("ptx_runtime::ptx! {{ {mnemonic} d, a, b; }}"),
            false => format!(
                "unsafe {{ core::arch::asm!(\"/* {mnemonic} {{}}, {{}}, {{}}; */\", out(reg) d, in(reg) a, in(reg) b, \
                 options(pure, nomem, nostack)) }};"
            ),
        };
        format!("pub fn f{index}(a: {ty}, b: {ty}) -> {ty} {{ let d; {body} d }}\n")
    };
    let functions = FORMS.iter().cycle().take(count).enumerate().map(function);
    std::iter::once("#![allow(asm_sub_register)]\n".to_owned()).chain(functions).collect()
}

fn one_block(statements: usize) -> String {
    let body = "mad.lo.u32 a, a, b, 1;\n".repeat(statements);
    format!("pub fn f(mut a: u32, b: u32) -> u32 {{ ptx_runtime::ptx! {{ {body} }} a }}")
}

struct Cost {
    /// User CPU time, which other work on the machine disturbs less than it does the clock.
    seconds: f64,
    megabytes: f64,
}

/// A library outside the checkout, with the checkout's versions of its dependencies.
struct Package(TempDir);

impl Package {
    fn new(manifest: &str) -> Result<Self> {
        let package = Self(TempDir::new()?);
        let head = "package = { name = 'measured', edition = '2024' }\nworkspace = {}";
        fs::write(package.path("Cargo.toml"), format!("{head}\n{manifest}"))?;
        fs::copy(checkout().join("Cargo.lock"), package.path("Cargo.lock"))?;
        fs::create_dir(package.path("src"))?;
        package.check("")?;
        Ok(package)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    /// Checks `source` with the dependencies ready, and nothing remembered of the crate itself.
    fn check(&self, source: &str) -> Result<Cost> {
        fs::write(self.path("src/lib.rs"), source)?;
        self.cargo(&["clean", "--package", "measured"])?;
        self.cargo(&["check"])
    }

    fn cargo(&self, arguments: &[&str]) -> Result<Cost> {
        let mut cargo = Command::new("cargo");
        cargo.args(arguments).arg("--quiet").current_dir(self.0.path()).env("CARGO_TARGET_DIR", self.path("target"));
        cargo.env_remove("CARGO_INCREMENTAL");
        let usage = cargo.stdin(Stdio::null()).spawn()?.wait4()?;
        ensure!(usage.status.success(), "`cargo {}` failed", arguments[0]);
        Ok(Cost { seconds: usage.rusage.utime.as_secs_f64(), megabytes: usage.rusage.maxrss as f64 / 1e6 })
    }
}
