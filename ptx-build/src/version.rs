//! Giving a module its target, and the lowest PTX version that suffices. LLVM knows neither the newest of these, nor
//! what the instructions in an `asm!` need.

use ptx_isa::{Target, Version, marker};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A version that something in a module needs.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Need {
    version: (u8, u8),
    /// It reads as the subject of "needs PTX 8.1".
    cause: String,
}

impl Need {
    pub fn new(version: Version, cause: impl Into<String>) -> Self {
        Self { version: (version.major, version.minor), cause: cause.into() }
    }

    pub fn version(&self) -> Version {
        Version::new(self.version.0, self.version.1)
    }
}

/// What bounds the module's PTX version.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    /// The version that the user asked for.
    pub chosen: Option<Version>,
    /// The newest that the installed ptxas takes.
    pub assembler: Option<Version>,
}

/// The finished module, with no marker left. `needs` are those that the stage found.
pub(crate) fn apply(ptx: &str, target: Target, needs: &[Need], limits: Limits) -> Result<String> {
    let version = version(ptx, target, needs, limits)?;
    let finish = |line: &str| match line.split_once(marker::NEEDS_VERSION) {
        Some((code, _)) if code.trim().is_empty() => String::new(),
        Some((code, _)) => format!("{code}\n"),
        None if line.starts_with(".version ") => format!(".version {version}\n"),
        None if line.starts_with(".target ") => format!(".target {target}\n"),
        None => format!("{line}\n"),
    };
    Ok(ptx.lines().map(finish).collect())
}

/// What an unchecked instruction gets when there is no ptxas to ask. Every driver of CUDA 13 loads it.
const NEWEST_WITHOUT_PTXAS: Version = Version::new(9, 0);

fn version(ptx: &str, target: Target, found: &[Need], limits: Limits) -> Result<Version> {
    let mut needs = [&[Need::new(target.version(), target.to_string())], found].concat();
    let from_llvm = ptx.lines().find_map(|line| line.strip_prefix(".version ")?.trim().parse().ok());
    needs.extend(from_llvm.map(|version| Need::new(version, format!("LLVM's code for {target}"))));
    for (_, marked) in ptx.lines().filter_map(|line| line.split_once(marker::NEEDS_VERSION)) {
        let (version, instruction) = marked.trim().split_once(' ').unwrap_or((marked, "an instruction"));
        let version = match version {
            marker::NEWEST_VERSION => limits.chosen.or(limits.assembler).unwrap_or(NEWEST_WITHOUT_PTXAS),
            number => number.parse().map_err(Error::new)?,
        };
        needs.push(Need::new(version, format!("`{instruction}`")));
    }
    // Of equals, the first is the one to name.
    let greatest = needs.into_iter().rev().max_by_key(Need::version).expect("the target is a need");
    let (needed, cause) = (greatest.version(), greatest.cause);

    let (version, cause) = match limits.chosen {
        Some(chosen) if chosen < needed => {
            return Err(Error::new(format!("{cause} needs PTX {needed}, but this build asks for PTX {chosen}")));
        }
        Some(chosen) if chosen > needed => (chosen, "this build".to_owned()),
        _ => (needed, cause),
    };
    match limits.assembler {
        Some(newest) if newest < version => Err(Error::new(format!(
            "{cause} needs PTX {version}, but the installed ptxas knows only up to {newest}; \
             set CUDA_PATH to a newer CUDA toolkit"
        ))),
        _ => Ok(version),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finish(body: &str, chosen: Option<&str>, assembler: Option<&str>) -> Result<String> {
        let ptx = format!(".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k()\n{{\n{body}\n}}\n");
        let parse = |version: Option<&str>| version.map(|version| version.parse().unwrap());
        apply(&ptx, "sm_86".parse().unwrap(), &[], Limits { chosen: parse(chosen), assembler: parse(assembler) })
    }

    fn needing(need: &str, chosen: Option<&str>, assembler: Option<&str>) -> String {
        match finish(&format!("\t{}{need}", marker::NEEDS_VERSION), chosen, assembler) {
            Ok(ptx) => ptx.lines().next().unwrap().to_owned(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_version_is_the_lowest_that_suffices() {
        assert_eq!(needing("6.5 cvt.pack", None, Some("9.0")), ".version 7.1");
        assert_eq!(needing("7.8 movmatrix", None, Some("9.0")), ".version 7.8");
        assert_eq!(needing("7.8 movmatrix", Some("8.2"), Some("9.0")), ".version 8.2");
        assert_eq!(needing("newest new.op", None, Some("9.3")), ".version 9.3");
        assert_eq!(needing("newest new.op", Some("8.2"), Some("9.3")), ".version 8.2");
        assert_eq!(needing("newest new.op", None, None), ".version 9.0");
    }

    #[test]
    fn a_version_out_of_reach_names_its_cause() {
        assert_eq!(
            needing("7.8 movmatrix", Some("7.5"), None),
            "`movmatrix` needs PTX 7.8, but this build asks for PTX 7.5"
        );
        assert_eq!(needing("6.5 cvt.pack", Some("7.0"), None), "sm_86 needs PTX 7.1, but this build asks for PTX 7.0");
        assert!(
            needing("7.8 movmatrix", None, Some("7.5")).starts_with("`movmatrix` needs PTX 7.8, but the installed")
        );
        assert!(needing("7.8 movmatrix", Some("9.9"), Some("9.0")).starts_with("this build needs PTX 9.9, but the"));
    }
}
