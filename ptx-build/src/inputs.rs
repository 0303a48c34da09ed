//! Finding what a build has read, so that a build script is run again when one of those things changes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript};

use crate::cargo::{file, is_outer};
use crate::error::Result;
use crate::files;

/// What the user might change that would change the PTX.
#[derive(Debug, Default)]
pub(crate) struct Inputs {
    /// Files and folders.
    pub files: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
}

impl Inputs {
    /// Adds the sources and the watched files of the local packages, which cargo lists as a Makefile rule.
    pub fn add_rule(&mut self, dep_info: &Path, base: &Path) -> Result<()> {
        let rule = files::read(dep_info)?.replace("\\ ", "\0");
        let words = rule.split([' ', '\n']).skip(1).filter(|word| !word.is_empty());
        self.files.extend(words.map(|word| base.join(word.replace('\0', " "))));
        Ok(())
    }

    /// Adds a crate's manifest, and the variables that it reads with `env!`.
    pub fn add_crate(&mut self, artifact: &Artifact) {
        if is_local(artifact) {
            self.files.insert(artifact.manifest_path.clone().into());
        }
        // rustc lists them in `NAME.d`, beside `libNAME.rmeta` or, for a macro or a build script, beside its program.
        let Some(product) = file(artifact, "rmeta").or(artifact.filenames.first().map(AsRef::as_ref)) else { return };
        let stem = product.file_stem().unwrap_or_default().to_string_lossy();
        let dep_info = product.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(&stem)));
        let text = files::read(&dep_info).unwrap_or_default();
        self.add_variables(text.lines().filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next()));
    }

    /// Adds the variables that a build script watches. One that watches nothing may have read any file of its package.
    pub fn add_script(&mut self, script: &BuildScript, program: &Artifact) {
        // Cargo keeps what the script printed in one of these, by the layout of its build folder.
        let kept = ["output", "run/stdout"].map(|name| script.out_dir.with_file_name(name));
        let printed = kept.iter().find_map(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        let instructions =
            printed.lines().filter_map(|line| line.strip_prefix("cargo:")).map(|it| it.trim_start_matches(':'));
        let watches: Vec<_> = instructions.filter_map(|instruction| instruction.strip_prefix("rerun-if-")).collect();
        self.add_variables(watches.iter().filter_map(|watch| watch.strip_prefix("env-changed=")));
        if watches.is_empty() && is_local(program) {
            self.files.extend(program.manifest_path.parent().into_iter().flat_map(|folder| sources(folder.as_ref())));
        }
    }

    fn add_variables<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        self.variables.extend(names.filter(|name| !is_outer(name)).map(String::from));
    }
}

fn is_local(artifact: &Artifact) -> bool {
    artifact.package_id.repr.starts_with("path+")
}

/// The fewest paths that cover `path` but for build folders and git's, which change all the time.
fn sources(path: &Path) -> Vec<PathBuf> {
    if path.ends_with(".git") || path.join("CACHEDIR.TAG").exists() {
        return Vec::new();
    }
    let entries = fs::read_dir(path).into_iter().flatten().flatten().filter(|_| !path.is_symlink());
    let entries: Vec<_> = entries.map(|entry| entry.path()).collect();
    let covered: Vec<_> = entries.iter().flat_map(|entry| sources(entry)).collect();
    if covered == entries { vec![path.to_owned()] } else { covered }
}
