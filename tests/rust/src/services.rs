//! Printing, constant memory and the heap.

use alloc::boxed::Box;
use alloc::vec::Vec;

use ptx_runtime::debug::{print, println};
use ptx_runtime::{constant, kernel, ptx};

use crate::index;

#[kernel]
pub fn print_numbers(x: f32) {
    let thread = index();
    println!("thread {thread:3}: {:#x} {} {x} {:.2}% {}", thread * 255, -(thread as i64), f64::from(x) / 3.0, "%s%n");
}

#[derive(Debug)]
pub struct Point {
    pub x: u32,
}

#[kernel]
pub fn print_anything(x: u32, long: &[u8]) {
    print!("{:?} {:e} ", Point { x }, x as f32);
    println!("{}", core::str::from_utf8(long).unwrap());
    println!();
}

#[kernel]
pub fn checked(values: &mut [u8]) {
    debug_assert!(values.len() > 1, "only {} value, of {}", values.len(), f32::from(values[0]) / 2.0);
    values[index()] += 200;
}

/// Stores through a pointer, which leads to the block's own variable if the first value is 0.
#[kernel]
pub fn aliased(values: &mut [u8]) {
    let (mut own, mut other, read) = (1_u32, 1_u32, &mut 0_u32);
    let pointer = if values[0] == 0 { &raw mut own } else { &raw mut other };
    unsafe {
        ptx! { st.u32 [pointer], 5; mov.u32 *read, own; }
    }
    values[1 + index()] = (*read + other) as u8;
}

#[constant]
pub static WEIGHTS: [u32; 4] = [1, 10, 100, 1000];

#[kernel]
pub unsafe fn weigh(out: *mut u32) {
    unsafe { *out.add(index()) = WEIGHTS[index() % 4] + WEIGHTS[3] };
}

#[repr(align(256))]
struct Aligned(u32);

#[kernel]
pub unsafe fn allocate(out: *mut [u32; 2]) {
    let squares: Vec<u32> = (0..index() as u32).filter(|n| n % 2 == 1).map(|n| n * n).collect();
    let boxed = core::hint::black_box(Box::new(Aligned(squares.iter().sum())));
    unsafe { *out.add(index()) = [boxed.0, (&raw const *boxed).addr() as u32 % 256] };
}
