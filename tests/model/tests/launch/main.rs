//! Kernels on the CPU, through `ptx!` and `cpu::launch`.

mod faults;
mod memory;
mod seeds;
mod threads;

use std::cell::RefCell;

use ptx_runtime::{cpu, ptx};

fn tid() -> u32 {
    let t;
    ptx! { mov.u32 t, %tid.x; }
    t
}

fn ctaid() -> u32 {
    let block;
    ptx! { mov.u32 block, %ctaid.x; }
    block
}

/// What each thread of one block returns.
fn per_thread<T: Clone + Default>(threads: u32, kernel: impl Fn(u32) -> T) -> Vec<T> {
    let results = RefCell::new(vec![T::default(); threads as usize]);
    cpu::launch(1, threads, || {
        let result = kernel(tid());
        results.borrow_mut()[tid() as usize] = result;
    });
    results.into_inner()
}

/// What `function` gives for each index below `count`.
fn each<T>(count: u32, function: impl Fn(u32) -> T) -> Vec<T> {
    (0..count).map(function).collect()
}
