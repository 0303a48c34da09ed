//! Instructions that no wrapper has, written with `ptx!`, so that each family runs on the hardware.

mod accesses;
mod copies;
#[cfg(target_arch = "nvptx64")]
mod launches;
