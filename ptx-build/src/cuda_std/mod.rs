//! Building kernels that are written for cuda_std, in the place of its own back end, rustc_codegen_nvvm.
//!
//! That back end gives cuda_std some attributes, some functions and some leniency. Here they come from a macro crate,
//! from the stage and from a wrapper of rustc. None of it is used for a crate without cuda_std.

mod functions;
mod spaces;
mod strings;
mod templates;
mod unsupported;
mod wrapper;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use ptx_isa::Target;
pub(crate) use unsupported::check_supported;

use crate::build::Build;
use crate::cargo::KernelCrate;
use crate::error::{Error, Result};
use crate::llvm::Module;
use crate::toolchain::{self, Toolchain};
use crate::{files, tools};

const ATTRIBUTES: &str = include_str!("nvvm_internal.rs");

/// What a build needs if its crate uses cuda_std.
pub(crate) struct CudaStd {
    /// The library of the macro crate.
    attributes: PathBuf,
    wrapper: PathBuf,
}

impl CudaStd {
    pub fn new(kernel_crate: &KernelCrate, toolchain: &Toolchain) -> Result<Self> {
        let root = std::fs::read_to_string(&kernel_crate.source).unwrap_or_default();
        if root.lines().any(|line| line.split("//").next().is_some_and(|code| code.contains("register_attr("))) {
            return Err(Error::new(format!(
                "Rust no longer has `register_attr`, and this build doesn't need it; in `{}`, delete \
                 `feature(register_attr)` and `register_attr(nvvm_internal)`",
                kernel_crate.source.display()
            )));
        }
        let wrapper = std::env::current_exe().map_err(Error::io("find", "this program".as_ref()))?;
        Ok(Self { attributes: build_attributes(toolchain)?, wrapper })
    }

    /// What cuda_builder gives every crate.
    pub fn flags(&self, target: Target) -> Vec<String> {
        let folder = self.attributes.parent().unwrap_or(Path::new(""));
        let mut flags = vec![
            format!("--extern=nvvm_internal={}", self.attributes.display()),
            format!("-Ldependency={}", folder.display()),
            "-Zcrate-attr=no_std".into(),
            // Most crates say `no_std` themselves.
            "-Aunused_attributes".into(),
        ];
        let older = ["50", "52", "53", "60", "61", "62", "70", "72"].map(String::from);
        let capabilities = older.into_iter().chain(toolchain::implied(target).map(Target::short_name));
        flags.extend(capabilities.map(|name| format!("--cfg=target_feature=\"compute_{name}\"")));
        flags
    }

    /// Sets up a cargo command that compiles the crate.
    pub fn prepare(&self, cargo: &mut Command, target: Target) {
        // Version 0.2.2 knows of nothing later.
        cargo.env("CUDA_ARCH", if target == Target::ALL[0] { "750" } else { "800" });
        wrapper::install(cargo, &self.wrapper);
    }
}

/// Gives the linked crates what cuda_std expects of its back end, before they are optimised.
pub(crate) fn adapt(module: &Module) -> Result<()> {
    spaces::place_statics(module)?;
    functions::define(module)?;
    strings::make_safe(module)?;
    templates::repair(module);
    unsupported::mark(module);
    Ok(())
}

/// Whether the crate depends on cuda_std, directly or not.
pub(crate) fn is_used(kernel_crate: &KernelCrate, build: &Build) -> bool {
    // A lock file that is newer than the manifest saves asking cargo.
    let lock = kernel_crate.workspace.join("Cargo.lock");
    let is_current = files::modified(&lock) >= files::modified(&kernel_crate.manifest);
    if is_current && std::fs::read_to_string(&lock).is_ok_and(|text| !text.contains("name = \"cuda_std\"")) {
        return false;
    }
    // If this fails then so will the build, which explains it.
    let mut command = kernel_crate.cargo("tree", build);
    command.args(["--edges=normal,no-proc-macro", "--prefix=none"]).stderr(std::process::Stdio::null());
    tools::run(&mut command, "").is_ok_and(|tree| tree.stdout.lines().any(|line| line.starts_with("cuda_std v")))
}

fn build_attributes(toolchain: &Toolchain) -> Result<PathBuf> {
    let folder = tools::cache_dir()?.join("cuda_std").join(files::fingerprint((&toolchain.version, ATTRIBUTES)));
    let library = folder.join(format!("{DLL_PREFIX}nvvm_internal{DLL_SUFFIX}"));
    let _lock = files::lock(&folder, || {})?;
    if !library.exists() {
        let (source, draft) = (folder.join("nvvm_internal.rs"), folder.join("draft"));
        files::write(&source, ATTRIBUTES)?;
        let mut command = toolchain.host_rustc();
        command.arg(source).args(["--crate-type=proc-macro", "--extern=proc_macro", "-o"]).arg(&draft);
        tools::run(&mut command, "the attributes that cuda_std needs don't compile")?;
        std::fs::rename(draft, &library).map_err(Error::io("create", &library))?;
    }
    Ok(library)
}
