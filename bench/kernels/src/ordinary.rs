//! Everyday kernels in ordinary Rust, with no `ptx!`.
//!
//! Each takes an input, an output with room for its results, and a size. Each has an instance that reads as CUDA C++
//! does, and one that checks its indices.

#![allow(clippy::missing_safety_doc, reason = "it is the same for all, and stands above")]

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use ptx_runtime::math::*;
use ptx_runtime::thread::{self, block_idx_x, block_idx_y, sync_threads, thread_idx_x, thread_idx_y};
use ptx_runtime::{kernel, shared, warp};

/// A record of 96 bytes.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Record([u32; 24]);

/// A position and a mass.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Body([f32; 3], f32);

/// `slice[index]`, which panics if it is out of bounds only when `CHECKED`.
#[inline(always)]
pub(crate) unsafe fn read<const CHECKED: bool, T: Copy>(slice: &[T], index: usize) -> T {
    if CHECKED { slice[index] } else { unsafe { *slice.get_unchecked(index) } }
}

/// Copies the first `count` records.
#[kernel(instances(struct_copy = <false>, struct_copy_checked = <true>))]
pub unsafe fn struct_copy<const CHECKED: bool>(records: &[Record], out: *mut Record, count: u32) {
    let index = thread::index_1d();
    if index < count {
        unsafe { *out.add(index as usize) = read::<CHECKED, _>(records, index as usize) };
    }
}

/// One step of diffusion on the inside of a square.
#[kernel(instances(stencil = <false>, stencil_checked = <true>))]
pub unsafe fn stencil<const CHECKED: bool>(grid: &[f32], out: *mut f32, side: u32) {
    let place = thread::index_2d();
    if place.x == 0 || place.y == 0 || place.x >= side - 1 || place.y >= side - 1 {
        return;
    }
    let (at, value) = (place.y * side + place.x, |at: u32| unsafe { read::<CHECKED, _>(grid, at as usize) });
    let neighbours = value(at - side) + value(at - 1) + value(at + 1) + value(at + side);
    unsafe { *out.add(at as usize) = 0.5 * value(at) + 0.125 * neighbours };
}

/// Counts the bytes of the first `count` words, in blocks of 256.
#[kernel(instances(histogram = <false>, histogram_checked = <true>))]
pub unsafe fn histogram<const CHECKED: bool>(words: &[u32], out: &[AtomicU32; 256], count: u32) {
    let (bins, own) = (unsafe { &*shared!([AtomicU32; 256]).to_generic() }, thread_idx_x() as usize % 256);
    bins[own].store(0, Relaxed);
    sync_threads();
    for index in (thread::index_1d()..count).step_by(thread::grid_dim_x() as usize * 256) {
        for byte in unsafe { read::<CHECKED, _>(words, index as usize) }.to_le_bytes() {
            bins[usize::from(byte)].fetch_add(1, Relaxed);
        }
    }
    sync_threads();
    out[own].fetch_add(bins[own].load(Relaxed), Relaxed);
}

/// Transposes a square through tiles of 32, in blocks of 32 by 8.
#[kernel(instances(transpose = <false>, transpose_checked = <true>))]
pub unsafe fn transpose<const CHECKED: bool>(matrix: &[f32], out: *mut f32, side: u32) {
    let tile = shared!([[f32; 33]; 32]).to_generic();
    let (x, y, left, top) = (thread_idx_x() % 32, thread_idx_y() % 8, block_idx_x() * 32, block_idx_y() * 32);
    let values =
        [0, 8, 16, 24].map(|down| unsafe { read::<CHECKED, _>(matrix, ((top + y + down) * side + left + x) as usize) });
    for (step, value) in values.into_iter().enumerate() {
        unsafe { (*tile)[y as usize + 8 * step][x as usize] = value };
    }
    sync_threads();
    for row in [0, 8, 16, 24].map(|down| y + down) {
        unsafe { *out.add(((left + row) * side + top + x) as usize) = (*tile)[x as usize][row as usize] };
    }
}

fn warp_scan(mut value: u32) -> u32 {
    for distance in [1, 2, 4, 8, 16] {
        let (earlier, exists) = unsafe { warp::warp_shuffle_up(u32::MAX, value, distance, 32) };
        if exists {
            value = value.wrapping_add(earlier);
        }
    }
    value
}

/// The running sums within each block of 256.
#[kernel(instances(scan = <false>, scan_checked = <true>))]
pub unsafe fn scan<const CHECKED: bool>(numbers: &[u32], out: *mut u32, _: u32) {
    let (totals, index) = (shared!([u32; 8]).to_generic(), thread::index_1d() as usize);
    let (lane, warp) = (thread_idx_x() as usize % 32, thread_idx_x() as usize / 32 % 8);
    let sum = warp_scan(unsafe { read::<CHECKED, _>(numbers, index) });
    if lane == 31 {
        unsafe { (*totals)[warp] = sum };
    }
    sync_threads();
    let before = warp_scan(if lane < 8 { unsafe { (*totals)[lane] } } else { 0 });
    let (offset, _) = unsafe { warp::warp_shuffle_idx(u32::MAX, before, (warp as u32).wrapping_sub(1), 32) };
    unsafe { *out.add(index) = sum.wrapping_add(if warp == 0 { 0 } else { offset }) };
}

/// The pull of all bodies on each, through tiles of 256. `multiply_add` is how it computes `a * b + c`.
#[inline(always)]
unsafe fn attract<const CHECKED: bool>(
    bodies: &[Body],
    out: *mut Body,
    count: u32,
    multiply_add: impl Fn(f32, f32, f32) -> f32,
) {
    let (tile, own) = (shared!([Body; 256]).to_generic(), thread_idx_x() as usize % 256);
    let (Body(here, mass), mut pull) = (unsafe { read::<CHECKED, _>(bodies, thread::index_1d() as usize) }, [0.0; 3]);
    for start in (0..count as usize).step_by(256) {
        unsafe { (*tile)[own] = read::<CHECKED, _>(bodies, start + own) };
        sync_threads();
        for &Body(there, mass) in unsafe { &*tile } {
            let apart = [0, 1, 2].map(|axis| there[axis] - here[axis]);
            let inverse = apart.iter().fold(0.01, |sum, &d| multiply_add(d, d, sum)).rsqrt();
            let strength = mass * inverse * inverse * inverse;
            pull = [0, 1, 2].map(|axis| multiply_add(apart[axis], strength, pull[axis]));
        }
        sync_threads();
    }
    unsafe { *out.add(thread::index_1d() as usize) = Body(pull, mass) };
}

/// With `mul_add` where nvcc fuses by itself.
#[kernel(instances(n_body = <false>, n_body_checked = <true>))]
pub unsafe fn n_body<const CHECKED: bool>(bodies: &[Body], out: *mut Body, count: u32) {
    unsafe { attract::<CHECKED>(bodies, out, count, |a, b, c| a.mul_add(b, c)) };
}

/// With `a * b + c`, which Rust rounds twice.
#[kernel(instances(n_body_unfused = <false>, n_body_unfused_checked = <true>))]
pub unsafe fn n_body_unfused<const CHECKED: bool>(bodies: &[Body], out: *mut Body, count: u32) {
    unsafe { attract::<CHECKED>(bodies, out, count, |a, b, c| a * b + c) };
}
