//! Follows the bits that were never written, and reports them when they are used.
//!
//! To read such bits is no mistake: compilers copy padding, and kernels load a whole tile and select a part of it. So, as
//! in Valgrind's Memcheck (Seward and Nethercote, 2005), each bit of the registers and of shared and local memory has a
//! second one, which tells whether it is undefined. `values` keeps those, and `steps` and `accesses` move them as each
//! instruction moves its data. No operation has a rule of its own: `probe` runs it with other values in the undefined
//! bits, and sees what changes.

mod accesses;
mod memory;
mod probe;
mod steps;
mod values;
mod word;

pub(super) use values::Values;
