//! The exported functions. NVIDIA's manual of the driver API is their documentation.

mod config;
mod context;
mod copy;
mod device;
mod event;
mod fill;
mod function;
mod launch;
mod lookup;
mod memory;
mod module;
mod occupancy;
mod pointer;
mod primary;
mod stream;
mod tensor_map;
mod unsupported;
