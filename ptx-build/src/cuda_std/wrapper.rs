//! Giving cuda_std 0.2.2 a crate root that today's rustc takes, without editing cargo's copy.
//!
//! Cargo runs this very program as its `RUSTC_WRAPPER`. As for the stage, it then never reaches its `main`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// It holds the wrapper's path, since cargo passes it on to build scripts, which may hold this code too.
const WRAPPER_VARIABLE: &str = "PTX_BUILD_RUSTC_WRAPPER";

/// What shows that a root is written for a Rust of 2021.
const OLD_ATTRIBUTE: &str = "register_attr(nvvm_internal)";

/// What is replaced in such a root. Its own attributes can't expand to ours, so ours are exported in their place.
const EDITS: [(&str, &str); 4] = [
    (OLD_ATTRIBUTE, ""),
    ("register_attr,", ""),
    (" asm,", ""),
    (
        "extern crate alloc;",
        "extern crate alloc;
         pub use nvvm_internal::{addrspace as address_space, kernel, used as externally_visible};
         macro_rules! asm { ($($all:tt)*) => { core::arch::asm!($($all)*) } }",
    ),
];

pub(super) fn install(cargo: &mut Command, this_program: &Path) {
    cargo.env("RUSTC_WRAPPER", this_program).env(WRAPPER_VARIABLE, this_program);
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn wrap() {
        if env::var_os(WRAPPER_VARIABLE).is_some_and(|wrapper| env::current_exe().is_ok_and(|this| this == wrapper)) {
            let status = run_rustc(env::args_os().skip(1).collect()).inspect_err(|error| eprintln!("error: {error}"));
            std::process::exit(status.unwrap_or(1));
        }
    }
}

fn run_rustc(mut words: Vec<OsString>) -> io::Result<i32> {
    let value = |flag: &str| words.iter().skip_while(|word| *word != flag).nth(1).map(PathBuf::from);
    if value("--crate-name").is_some_and(|name| name == Path::new("cuda_std"))
        && let Some(out_dir) = value("--target").and(value("--out-dir"))
        && let Some(root) = words.iter_mut().find(|word| Path::new(word).ends_with("lib.rs"))
        && fs::read_to_string(&root)?.contains(OLD_ATTRIBUTE)
    {
        let copy = out_dir.join("cuda_std-source");
        copy_edited(&Path::new(root).with_file_name(""), &copy)?;
        *root = copy.join("lib.rs").into();
    }
    let (rustc, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    Ok(Command::new(rustc).args(arguments).status()?.code().unwrap_or(1))
}

/// A file that is already right is left alone, lest cargo take it for a change.
fn copy_edited(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy_edited(&from.join(&name), &to.join(&name))
        });
    }
    let mut text = fs::read_to_string(from)?.replace("#[nvvm_internal(addrspace(3))]", "");
    if text.contains(OLD_ATTRIBUTE) {
        text = EDITS.iter().fold(text, |text, (old, new)| text.replacen(old, new, 1));
    }
    if fs::read_to_string(to).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::write(to, text)?;
    fs::File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?)
}
