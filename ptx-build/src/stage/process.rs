//! Running the stage in a process of its own, since LLVM ends the process on an error.
//!
//! A build script has no program of ours to start. So the running program is started again, with a job in its
//! environment, and does that job before its `main` would begin.

use std::process::{Command, Stdio};
use std::{env, thread};

use super::{Job, Outcome};
use crate::error::{Error, Result};
use crate::llvm;

const JOB_VARIABLE: &str = "PTX_BUILD_STAGE_JOB";

/// LLVM recurses over the code, so the stack must be large.
const STACK_BYTES: usize = 256 << 20;

/// What the child prints. An error is its message and its diagnostics.
type Answer = std::result::Result<Outcome, (String, String)>;

/// Does `job` in a child process.
pub(crate) fn run(job: &Job) -> Result<Outcome> {
    let program = env::current_exe().map_err(Error::io("find", "this program".as_ref()))?;
    let job = serde_json::to_string(job).map_err(Error::new)?;
    let mut command = Command::new(&program);
    let output = command.env(JOB_VARIABLE, job).stdin(Stdio::null()).output().map_err(Error::io("run", &program))?;
    let printed = String::from_utf8_lossy(&output.stderr);
    match serde_json::from_slice::<Answer>(&output.stdout) {
        Ok(answer) => answer.map_err(|(message, diagnostics)| Error::new(message).with_diagnostics(diagnostics)),
        Err(_) => Err(crash(&printed)),
    }
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn serve() {
        if let Ok(job) = env::var(JOB_VARIABLE) {
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || answer(&job));
            let answered = worker.is_ok_and(|worker| worker.join().is_ok());
            std::process::exit(i32::from(!answered));
        }
    }
}

fn answer(job: &str) {
    let outcome =
        serde_json::from_str(job).map_err(Error::new).and_then(|job: Job| match llvm::load(&job.llvm.library) {
            Ok(major) if major == job.llvm.major => super::finish(&job),
            Ok(major) => Err(job.llvm.unusable(format!("it is LLVM {major}"))),
            Err(cause) => Err(job.llvm.unusable(std::error::Error::source(&cause).unwrap_or(&cause))),
        });
    let answer: Answer = outcome.map_err(Error::into_parts);
    println!("{}", serde_json::to_string(&answer).expect("an answer is plain data"));
}

/// The error for a child that printed this and gave no answer.
fn crash(printed: &str) -> Error {
    // The rest is a backtrace of LLVM itself.
    let report: Vec<_> = printed.lines().take_while(|line| !line.trim_start().starts_with('#')).collect();
    let mut names = report.iter().filter_map(|line| {
        let (_, rest) = line.split_once("on function ").or_else(|| line.split_once("in function "))?;
        rest.trim_start_matches(['\'', '"', '@']).split(['\'', '"', ' ']).next()
    });
    let subject =
        names.next_back().map_or("the kernels".to_owned(), |name| format!("`{:#}`", rustc_demangle::demangle(name)));
    let is_cause = |line: &&str| !["PLEASE submit", "Stack dump"].iter().any(|start| line.starts_with(start));
    let cause: Vec<_> = report.iter().copied().filter(is_cause).collect();
    Error::new(format!("LLVM can't compile {subject} for the GPU")).with_diagnostics(cause.join("\n"))
}

#[cfg(test)]
mod tests {
    use crate::toolchain::Llvm;

    #[test]
    fn a_missing_llvm_names_the_toolchains_that_have_one() {
        let job = super::Job {
            llvm: Llvm { library: "libLLVM.so.3.1".into(), major: 3 },
            archive: "kernels.a".into(),
            libdevice: None,
            cpu: "sm_80".into(),
            kernels: Vec::new(),
            line_info: false,
            uses_cuda_std: false,
        };
        let error = super::run(&job).err().unwrap().to_string();
        assert!(error.contains("libLLVM.so.3.1") && error.contains("rustup's, conda-forge's or Debian's"), "{error}");
    }
}
