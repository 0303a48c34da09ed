//! Small `ptx!` programs, each beside the plain Rust that gives the same values. They run on both machines.

#![no_std]

/// Up to eight values that a case computes.
pub type Values = [u64; 8];

/// A program and its reference.
pub struct Case {
    /// The name of its kernel.
    pub name: &'static str,
    /// Gives each thread of some blocks of [`THREADS`] its `[a, b]`, and collects its values.
    #[cfg(not(target_arch = "nvptx64"))]
    pub kernel: unsafe fn(*const [u32; 2], *mut Values),
    /// The values for `a`, `b` and the thread's index in its block.
    pub expected: fn(u32, u32, u32) -> Values,
}

/// Declares cases as `name { program } == reference;`, where both are lists of values made with `values!`.
macro_rules! cases {
    (|$a:ident, $b:ident, $t:ident| $($name:ident $program:block == $expected:expr;)*) => {
        $(
            #[ptx_runtime::kernel]
            #[allow(unused_variables)]
            unsafe fn $name(inputs: *const [u32; 2], out: *mut crate::Values) {
                let index = ptx_runtime::thread::index_1d() as usize;
                let ([$a, $b], $t) = (unsafe { *inputs.add(index) }, ptx_runtime::thread::thread_idx_x());
                let values = $program;
                unsafe { *out.add(index) = values };
            }
        )*

        #[allow(unused_variables)]
        pub const CASES: &[crate::Case] = &[$(
            crate::Case {
                name: stringify!($name),
                #[cfg(not(target_arch = "nvptx64"))]
                kernel: $name,
                expected: |$a, $b, $t| $expected,
            }
        ),*];
    };
}

macro_rules! values {
    ($($value:expr),*) => {{
        let (mut all, mut count) = ([0_u64; 8], 0);
        $(
            count += 1;
            all[count - 1] = $value as u64;
        )*
        all
    }};
}

mod blocks;
mod folding;
mod fragments;
mod operands;
mod places;
mod threads;

pub use threads::THREADS;

/// Every case.
pub fn cases() -> impl Iterator<Item = &'static Case> {
    [blocks::CASES, folding::CASES, fragments::CASES, operands::CASES, places::CASES, threads::CASES]
        .into_iter()
        .flatten()
}
