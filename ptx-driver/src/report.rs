//! All that the library prints. There is nowhere to report a failure to print.

use std::collections::BTreeSet;
use std::env;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Mutex;

use crate::settings;
use crate::status::Error;

/// One write, so that the messages of several threads don't mix.
fn say(text: impl Display) {
    io::stderr().write_all(format!("cargo ptx sim: {text}\n").as_bytes()).ok();
}

/// Says something the first time that it comes up.
pub fn once(text: String) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap().insert(text.clone()) {
        say(text);
    }
}

/// Gives the reason for an error, which a code alone doesn't tell.
pub fn refusal(error: Error, reason: impl Display) -> Error {
    once(reason.to_string());
    error
}

/// Names something that a GPU's driver has, and this one lacks.
pub fn unsupported(what: impl Display) -> Error {
    refusal(Error::NOT_SUPPORTED, format_args!("{what} is not supported"))
}

/// Prints a kernel's fault, and lets `cargo ptx sim` know.
pub fn fault(kernel: &str, fault: impl Display) {
    say(format_args!("error in kernel `{kernel}`: {fault}"));
    if let Some(mut file) = env::var_os(settings::FAULTS).and_then(|path| File::options().append(true).open(path).ok())
    {
        file.write_all(format!("{kernel}\n").as_bytes()).ok();
    }
}

/// Passes on what a kernel prints, after whatever a C program has printed and not yet flushed.
pub fn print(text: &[u8]) {
    // SAFETY: null stands for every stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let mut output = io::stdout().lock();
    output.write_all(text).and_then(|()| output.flush()).ok();
}
