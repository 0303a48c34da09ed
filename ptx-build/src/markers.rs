//! Acting on the markers that the macros leave in the PTX, for what rustc can't express.

use std::fmt::Write;

use ptx_isa::{Target, Version, marker};

use crate::error::{Error, Result};
use crate::module;

/// What bounds the module's PTX version.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    /// The version that the user asked for.
    pub chosen: Option<Version>,
    /// The newest that the installed ptxas takes.
    pub assembler: Option<Version>,
}

/// The finished module: with its target, its version, and each marker's text moved to where it belongs.
pub(crate) fn apply(ptx: &str, target: Target, limits: Limits) -> Result<String> {
    let version = version(ptx, target, limits)?;
    let declarations = marked(ptx, marker::MODULE_DECLARATION);
    let mut finished = String::with_capacity(ptx.len());
    for line in hoist_directives(ptx)?.lines() {
        let markers = [marker::NEEDS_VERSION, marker::ENTRY_DIRECTIVE, marker::MODULE_DECLARATION];
        let written = if let Some((code, _)) = markers.iter().find_map(|marker| line.split_once(marker)) {
            if code.trim().is_empty() { Ok(()) } else { writeln!(finished, "{code}") }
        } else if line.starts_with(".version ") {
            writeln!(finished, ".version {version}")
        } else if line.starts_with(".target ") {
            writeln!(finished, ".target {target}")
        } else if line.starts_with(".address_size ") {
            [line].iter().chain(&declarations).try_for_each(|line| writeln!(finished, "{line}"))
        } else {
            writeln!(finished, "{line}")
        };
        written.expect("a string takes any text");
    }
    Ok(finished)
}

/// What follows `marker` on each line that has it, once each: inlining and unrolling copy markers.
fn marked<'a>(text: &'a str, marker: &str) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    text.lines().filter_map(|line| Some(line.split_once(marker)?.1.trim())).filter(|rest| seen.insert(*rest)).collect()
}

fn version(ptx: &str, target: Target, limits: Limits) -> Result<Version> {
    let mut needs = vec![(target.version(), target.to_string())];
    let from_llvm = ptx.lines().find_map(|line| line.strip_prefix(".version ")?.trim().parse().ok());
    needs.extend(from_llvm.map(|version| (version, format!("rustc's code for {target}"))));
    for need in marked(ptx, marker::NEEDS_VERSION) {
        let (version, instruction) = need.split_once(' ').unwrap_or((need, "an instruction"));
        let version = match version {
            marker::NEWEST_VERSION => limits.chosen.or(limits.assembler).unwrap_or(Version::NEWEST),
            number => number.parse().map_err(Error::new)?,
        };
        needs.push((version, format!("`{instruction}`")));
    }
    // Of equals, the first is the one to name.
    let (needed, cause) = needs.into_iter().rev().max_by_key(|need| need.0).expect("the target is a need");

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

/// Copies each entry directive to just before the body of its kernel.
fn hoist_directives(ptx: &str) -> Result<String> {
    let (mut hoisted, mut copied) = (String::with_capacity(ptx.len()), 0);
    for function in module::functions(ptx) {
        hoisted += &ptx[copied..function.opening];
        copied = function.opening;
        for directive in marked(function.body, marker::ENTRY_DIRECTIVE) {
            if !function.is_kernel {
                let name = rustc_demangle::demangle(function.name);
                return Err(Error::new(format!("`{directive}` is for kernels, but it is in the function `{name:#}`")));
            }
            hoisted.extend([directive, "\n"]);
        }
    }
    Ok(hoisted + &ptx[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finish(body: &str, chosen: Option<&str>, assembler: Option<&str>) -> Result<String> {
        let ptx = format!(".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k()\n{{\n{body}\n}}\n");
        let parse = |version: Option<&str>| version.map(|version| version.parse().unwrap());
        apply(&ptx, "sm_86".parse().unwrap(), Limits { chosen: parse(chosen), assembler: parse(assembler) })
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

    #[test]
    fn copied_markers_are_moved_once() {
        let markers =
            format!("\t{}.maxntid 384\n{}.shared .b8 s[4];\n", marker::ENTRY_DIRECTIVE, marker::MODULE_DECLARATION);
        assert_eq!(
            finish(&(markers.repeat(2) + "ret;"), None, None).unwrap(),
            ".version 7.1\n.target sm_86\n.address_size 64\n.shared .b8 s[4];\n.visible .entry k()\n.maxntid 384\n{\nret;\n}\n"
        );
    }
}
