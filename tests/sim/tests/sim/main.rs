//! The simulator's tests, in one program, since each takes a while to link.

mod accesses;
mod faults;
mod gemm;
mod idioms;
mod litmus;
mod machine;
mod mistakes;
mod programs;
mod races;
mod reader;
mod recorded;
mod reports;
mod support;
mod undefined;
