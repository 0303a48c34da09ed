//! Building from a build script.

use std::env;
use std::path::{Path, PathBuf};

use crate::build::Build;
use crate::error::{Error, Result};
use crate::toolchain::TRIPLE;
use crate::tools;

impl Build {
    /// Builds the crate from a build script, into the file `name` in `OUT_DIR`, as [`Output::write`](crate::Output::write)
    /// does. If the crate is the script's own package, it has the features that the package is being built with.
    ///
    /// It passes warnings on to cargo, tells cargo when to run the script again, and never downloads. If the build
    /// fails, it prints why and ends the process.
    pub fn compile(&self, name: impl AsRef<Path>) {
        if let Err(error) = self.try_compile(name.as_ref()) {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }

    fn try_compile(&self, name: &Path) -> Result<()> {
        let out_dir = env::var_os("OUT_DIR").map(PathBuf::from);
        let out_dir = out_dir.ok_or_else(|| Error::new("`compile` is for build scripts; call `run` anywhere else"))?;
        // A package may hold both its kernels and their host. Then our own cargo runs this script again, for the GPU.
        if env::var("TARGET").is_ok_and(|target| target == TRIPLE) {
            println!("cargo::rerun-if-changed=Cargo.toml");
            return Ok(());
        }
        let target_dir = self.target_dir.clone().unwrap_or_else(|| shared_target_dir(&out_dir));
        self.check_output(name)?;
        let output = self.clone().with_own_features().offline(true).target_dir(target_dir).run()?;

        for line in output.diagnostics().lines().chain(output.warnings().iter().flat_map(|warning| warning.lines())) {
            println!("cargo::warning={line}");
        }
        for file in &output.inputs.files {
            println!("cargo::rerun-if-changed={}", file.display());
        }
        let read_by_kernels = output.inputs.variables.iter().map(String::as_str);
        for variable in read_by_kernels.chain(tools::TOOLKIT_VARIABLES) {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        output.write(out_dir.join(name))
    }

    /// Host and kernels in one package must agree on its features, unless the script has turned the defaults off.
    fn with_own_features(self) -> Self {
        let variable = |name: &str| env::var(name).unwrap_or_default();
        let is_here = |path: &Path| {
            ["", "Cargo.toml"].iter().any(|file| {
                path.canonicalize().ok() == Path::new(&variable("CARGO_MANIFEST_DIR")).join(file).canonicalize().ok()
            })
        };
        let is_own = self.package.as_ref().map_or(is_here(&self.path), |name| *name == variable("CARGO_PKG_NAME"));
        if !is_own || !self.default_features {
            return self;
        }
        self.default_features(false).features(variable("CARGO_CFG_FEATURE").split(',').filter(|name| !name.is_empty()))
    }
}

/// `target/ptx` for `target/debug/build/host-1234/out`, so that all profiles and packages share one build.
fn shared_target_dir(out_dir: &Path) -> PathBuf {
    let scripts = out_dir.ancestors().take(4).find(|folder| folder.ends_with("build"));
    scripts.and_then(|scripts| scripts.ancestors().nth(2)).unwrap_or(out_dir).join("ptx")
}
