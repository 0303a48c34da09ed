use bytemuck::{Pod, Zeroable};
use ptx_runtime::kernel;

use crate::index;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Particle(pub [u32; 24]);

#[kernel]
pub unsafe fn copy_struct(from: *const Particle, to: *mut Particle) {
    unsafe { *to.add(index()) = *from.add(index()) };
}

#[kernel]
pub unsafe fn zero_array(to: *mut [u64; 20]) {
    unsafe { *to.add(index()) = [0; 20] };
}

#[kernel]
pub unsafe fn copy_large(from: *const [Particle; 50], to: *mut [Particle; 50]) {
    unsafe { *to.add(index()) = *from.add(index()) };
}

/// Moves and fills of lengths and overlaps that depend on `n`.
#[inline(always)]
pub fn rearrange(words: &mut [u32; 64], n: usize) {
    words.copy_within(n % 8..n % 8 + n % 50, n / 8 % 8);
    words[50..50 + n % 13].fill(u32::MAX);
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
    bytes.copy_within(..n % 23, 7);
    bytes[100..100 + n % 19].fill(n as u8);
    words.copy_within(0..9, 2);
}

#[kernel]
pub unsafe fn move_within(words: *mut [u32; 64]) {
    rearrange(unsafe { &mut *words.add(index()) }, index());
}

#[repr(C, packed)]
pub struct Packed(u8, &'static u32);

static PACKED: [Packed; 2] = [Packed(1, &10), Packed(2, &20)];

#[kernel]
pub unsafe fn packed_static(out: *mut u32) {
    let Packed(tag, pointer) = PACKED[index() % 2];
    unsafe { *out.add(index()) = u32::from(tag) + *pointer };
}

static ODD: [i16; 2] = [1, 3];

#[kernel]
pub unsafe fn static_or_stack(even: i16, out: *mut i16) {
    let own = [even, even + 2];
    unsafe { *out.add(index()) = if index() & 2 == 0 { own[index() % 2] } else { ODD[index() / 4 % 2] } };
}
