use bytemuck::{Pod, Zeroable};
use ptx_runtime::{kernel, ptx};

use crate::index;

#[kernel]
pub fn scale(from: &[f32], factor: f32, to: &mut [f32]) {
    if let (Some(from), Some(to)) = (from.get(index()), to.get_mut(index())) {
        *to = from * factor;
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Two(*const u32, *mut u32);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Many {
    from: [*const u32; 3],
    to: *mut u32,
}

#[kernel]
pub unsafe fn pointers_in_structs(two: Two, pair: [*mut u32; 2], many: Many) {
    unsafe {
        *two.1.add(index()) = *two.0.add(index());
        *pair[1].add(index()) += *pair[0].add(index());
        *many.to.add(index()) += *many.from[index() % 3].add(index());
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Aligned(pub [u32; 32]);

#[inline(never)]
fn element(of: &Aligned, index: usize) -> u32 {
    of.0[index % 32]
}

#[kernel]
pub unsafe fn aligned(_before: u8, borrowed: Aligned, raw: Aligned, out: *mut [u32; 3]) {
    let word: u32;
    unsafe {
        ptx! { ld.u32 word, [(&raw const raw).cast::<u32>().add(index() % 32)]; }
        *out.add(index()) = [element(&borrowed, index()), word, (&raw const raw).addr() as u32 % 64];
    }
}

#[kernel]
pub unsafe fn large(table: [u32; 2000], out: *mut u32) {
    unsafe { *out.add(index()) = table[index() * 31 % 2000] };
}

#[kernel]
pub unsafe fn changed(mut own: Aligned, out: *mut u32) {
    own.0[index() % 32] += 1000;
    unsafe { *out.add(index()) = element(&own, index()) + element(&own, index() + 1) };
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Padded(u8, u32);

#[kernel]
#[allow(clippy::too_many_arguments, reason = "they are the point")]
pub unsafe fn every_size(
    a: bool,
    b: i8,
    _: (),
    c: [u8; 3],
    d: i128,
    Padded(e, f): Padded,
    g: [u16; 5],
    out: *mut [i128; 7],
) {
    unsafe { *out = [a.into(), b.into(), c[2].into(), d, e.into(), f.into(), g[4].into()] };
}

const WARPS: usize = 4;

#[kernel(max_threads = WARPS * 32, max_registers = 8 << 3)]
#[allow(clippy::needless_lifetimes, clippy::mixed_attributes_style, reason = "it shows that a kernel may have these")]
pub fn with_options<'a>(out: &'a mut u32) {
    #![allow(unused)]
    let unused = 1;
    *out = 7;
}

#[kernel(instances(fill_f32 = <f32, 4>, fill_u8 = <u8, 16>), max_threads = 1024 / N)]
pub unsafe fn fill<T: Copy, const N: usize>(value: T, out: *mut [T; N]) {
    unsafe { *out.add(index()) = [value; N] };
}
