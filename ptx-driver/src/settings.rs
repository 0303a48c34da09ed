//! The environment variables through which `cargo ptx sim` sets up the library.

use std::env;

/// If it is set, launches stop only at faults.
pub const NO_CHECKS: &str = "PTX_SIM_NO_CHECKS";
/// The seed of every launch's schedule.
pub const SEED: &str = "PTX_SIM_SEED";
/// A file that gets a line for each fault or finding.
pub const FAULTS: &str = "PTX_SIM_FAULTS";

pub(crate) fn checks() -> bool {
    env::var_os(NO_CHECKS).is_none()
}

pub(crate) fn seed() -> Option<u64> {
    env::var(SEED).ok()?.parse().ok()
}
