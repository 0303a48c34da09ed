//! Puts the shared library of ptx-driver into the program that depends on it. This crate is internal to `ptx!`.
//!
//! `cargo install` installs only programs, so `cargo ptx` has to carry the library. Cargo builds it beside ptx-driver's
//! rlib, but on stable Rust it tells nobody but rustc where that is. A procedural macro runs inside rustc, and can read
//! its command line. So the simulator is compiled once, with the user's profile, whatever the build folder's layout.

use std::env::consts::DLL_EXTENSION;
use std::path::PathBuf;
use std::{env, fs};

use proc_macro::TokenStream;

/// The library's bytes, as an `Option<&'static [u8]>`. There are none in a build that links nothing, as `cargo check`.
#[proc_macro]
pub fn library(_: TokenStream) -> TokenStream {
    let expression = match library_path().as_deref().and_then(|path| path.to_str()) {
        Some(path) => format!("Some(include_bytes!({path:?}).as_slice())"),
        None => "None::<&[u8]>".into(),
    };
    expression.parse().expect("it is an expression")
}

fn library_path() -> Option<PathBuf> {
    let arguments = env::args_os().filter_map(|argument| argument.into_string().ok());
    // Cargo puts a command line that is too long in a file.
    let texts = arguments.map(|it| it.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok()).unwrap_or(it));
    let mut paths = texts.filter_map(|text| {
        let rlib = text.lines().filter_map(|line| line.strip_prefix("ptx_driver=")).find(|it| it.ends_with(".rlib"))?;
        Some(PathBuf::from(rlib).with_extension(DLL_EXTENSION))
    });
    std::path::absolute(paths.next()?).ok()
}
