//! Finding what a build has read, so that a build script is run again when one of those things changes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript};

use crate::cargo::{file, is_outer};

/// What the user might change that would change the PTX.
#[derive(Debug, Default)]
pub(crate) struct Inputs {
    /// Files and folders.
    pub files: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
}

impl Inputs {
    /// Adds the variables that a crate reads with `env!`, and a local crate's manifest and sources.
    pub fn add_crate(&mut self, artifact: &Artifact, workspace: &Path) {
        let rules = dep_info(artifact).and_then(|file| fs::read_to_string(file).ok());
        let lines = || rules.iter().flat_map(|rules| rules.lines());
        self.add_variables(lines().filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next()));
        if is_local(artifact) {
            self.files.insert(artifact.manifest_path.clone().into());
            // Each source has a rule of its own, with nothing after the colon.
            let read = lines().filter(|line| !line.starts_with("# ")).filter_map(|line| line.strip_suffix(':'));
            self.files.extend(read.map(|source| workspace.join(source.replace("\\ ", " "))));
            if rules.is_none() {
                self.files.extend(sources(package_folder(artifact)));
            }
        }
    }

    /// Adds what a build script watches. One that watches nothing may have read any file of its package.
    pub fn add_script(&mut self, script: &BuildScript, program: &Artifact) {
        // Cargo keeps what the script printed in one of these, by the layout of its build folder.
        let kept = ["output", "run/stdout"].map(|name| script.out_dir.with_file_name(name));
        let printed = kept.iter().find_map(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        let instructions =
            printed.lines().filter_map(|line| line.strip_prefix("cargo:")).map(|it| it.trim_start_matches(':'));
        let watches: Vec<_> = instructions.filter_map(|instruction| instruction.strip_prefix("rerun-if-")).collect();
        self.add_variables(watches.iter().filter_map(|watch| watch.strip_prefix("env-changed=")));
        if is_local(program) {
            let folder = package_folder(program);
            self.files.extend(watches.iter().filter_map(|watch| Some(folder.join(watch.strip_prefix("changed=")?))));
            if watches.is_empty() {
                self.files.extend(sources(folder));
            }
        }
    }

    fn add_variables<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        self.variables.extend(names.filter(|name| !is_outer(name)).map(String::from));
    }
}

/// Where rustc listed what it read for a crate, as a Makefile. Cargo's own list of these is not always written.
fn dep_info(artifact: &Artifact) -> Option<PathBuf> {
    let product = file(artifact, "rmeta").or(artifact.filenames.first().map(AsRef::as_ref))?;
    if artifact.target.is_custom_build() {
        // Cargo may rename a build script, but gives it a folder of its own.
        let mut beside = fs::read_dir(product.parent()?).ok()?.flatten().map(|entry| entry.path());
        return beside.find(|file| file.extension().is_some_and(|extension| extension == "d"));
    }
    let stem = product.file_stem()?.to_str()?;
    Some(product.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(stem))))
}

fn package_folder(artifact: &Artifact) -> &Path {
    artifact.manifest_path.parent().unwrap_or(&artifact.manifest_path).as_std_path()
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
