//! Kernels that use each part of cuda_std, written as its users write them. They are for the GPU alone.

#![cfg(target_os = "cuda")]
#![allow(unexpected_cfgs)]

extern crate alloc;

use core::sync::atomic::Ordering::{AcqRel, Relaxed, SeqCst};

use cuda_std::atomic::AtomicF32;
use cuda_std::prelude::*;
use cuda_std::ptr::{is_in_address_space, AddressSpace};
use cuda_std::{address_space, shared_array, warp, GpuFloat};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Line {
    slope: f32,
    offset: f64,
}

#[kernel]
pub unsafe fn apply(xs: &[f32], line: Line, out: *mut f32) {
    let index = thread::index_1d() as usize;
    if index < xs.len() {
        *out.add(index) = xs[index].sqrt().mul_add(line.slope, line.offset as f32) + xs[index].cos().powf(0.0);
    }
}

#[kernel]
pub unsafe fn indices(out: *mut [u32; 6]) {
    let (thread, block) = (thread::thread_idx(), thread::block_idx_x());
    let counts = [thread::sync_threads_count(thread.x % 2), thread::sync_threads_or((thread.x == 3).into())];
    warp::sync_warp(u32::MAX);
    *out.add(thread::index() as usize) = [thread.x, block, warp::lane_id(), thread::warp_size(), counts[0], counts[1]];
}

/// Each half of the block has the barrier between two tests of one condition, which tempts LLVM to copy it.
#[kernel]
pub unsafe fn reverse(values: *mut u32) {
    let (tile, spare) = (shared_array![u32; 64], cuda_std::shared::dynamic_shared_mem::<u32>());
    let index = thread::thread_idx_x() as usize;
    let is_even = index % 2 == 0;
    if is_even {
        *tile.add(index) = *values.add(index);
        *spare.add(index) = *values.add(index + 1);
    }
    thread::sync_threads();
    if is_even {
        let swapped: u32;
        ptx_runtime::ptx! { brev.b32 swapped, *tile.add(62 - index); }
        *values.add(index) = ptx_runtime::dynamic_shared::<u32>().add(62 - index).read();
        *values.add(index + 1) = swapped.reverse_bits();
    }
}

#[address_space(constant)]
static TABLE: [u32; 2] = [7, 8];

#[address_space(global)]
static mut COUNT: u32 = 0;

#[kernel]
pub unsafe fn spaces(out: *mut [u32; 5]) {
    let (tile, entry) = (shared_array![u32; 1], &TABLE[thread::thread_idx_x() as usize % 2]);
    *out = [
        is_in_address_space(tile, AddressSpace::Shared).into(),
        is_in_address_space(tile, AddressSpace::Global).into(),
        is_in_address_space(entry, AddressSpace::Constant).into(),
        is_in_address_space(&raw const COUNT, AddressSpace::Global).into(),
        *entry + cuda_std::mem::dynamic_smem_size(),
    ];
}

#[kernel]
pub unsafe fn atomics(total: &AtomicF32) {
    total.fetch_add(1.0, Relaxed);
    thread::nanosleep(10);
    thread::grid_fence();
    total.fetch_add(total.load(SeqCst).min(1.0) * 2.0, AcqRel);
    total.fetch_sub(0.5, SeqCst);
}

#[repr(align(128))]
struct Aligned(u32);

#[kernel]
pub unsafe fn allocate(out: *mut [u32; 2]) {
    let numbers: Vec<u32> = (0..thread::index_1d()).collect();
    let boxed = core::hint::black_box(Box::new(Aligned(numbers.iter().sum())));
    *out.add(thread::index_1d() as usize) = [boxed.0, &*boxed as *const Aligned as u32 % 128];
}

#[kernel]
pub unsafe fn report(number: u32) {
    println!("{}% of {:.1} is 100%d", number, 2.5_f32);
}

#[kernel]
pub unsafe fn check(number: u32) {
    cuda_std::assert_eq!(number, 7);
}
