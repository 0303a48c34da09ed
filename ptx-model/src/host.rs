//! Accesses to the host's memory, which are atomic among the host's threads too.
//!
//! Values are given as operations take them: one word for each element, and two for one of 128 bits.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, fence};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::decode::{Access, Ordering};
use crate::ops::{Int, Update};

/// Evaluates `$body` with `$atomic` as the atomic integer of `$size` bytes at `$pointer`.
macro_rules! atomically {
    ($pointer:ident, $size:ident, |$atomic:ident| $body:expr) => {
        atomically!($pointer, $size, $atomic, $body, [1 AtomicU8] [2 AtomicU16] [4 AtomicU32] [_ AtomicU64])
    };
    ($pointer:ident, $size:ident, $atomic:ident, $body:expr, $([$pattern:tt $ty:ident])*) => {
        match $size {
            $($pattern => {
                // SAFETY: the caller vouches for the pointer.
                let $atomic = unsafe { $ty::from_ptr($pointer.cast()) };
                $body
            })*
        }
    };
}

/// Reads 1, 2, 4 or 8 bytes, with no ordering.
///
/// # Safety
///
/// `pointer` must be aligned to `size`, and valid for reading that many bytes.
#[inline(always)]
pub unsafe fn read(pointer: *mut u8, size: usize) -> u64 {
    atomically!(pointer, size, |atomic| atomic.load(Relaxed) as _)
}

/// Writes 1, 2, 4 or 8 bytes, with no ordering.
///
/// # Safety
///
/// `pointer` must be aligned to `size`, and valid for writing that many bytes.
#[inline(always)]
pub unsafe fn write(pointer: *mut u8, size: usize, value: u64) {
    atomically!(pointer, size, |atomic| atomic.store(value as _, Relaxed));
}

/// Stable Rust has no 128-bit atomics, so such accesses to one address take turns.
fn take_turn(pointer: *mut u8, size: usize) -> Option<MutexGuard<'static, ()>> {
    static LOCKS: [Mutex<()>; 4093] = [const { Mutex::new(()) }; 4093];
    (size == 16).then(|| LOCKS[pointer.addr() / 16 % LOCKS.len()].lock().unwrap_or_else(PoisonError::into_inner))
}

/// Runs `transfer` with the offset and the size of each word, as atomically and as ordered as `access` asks.
#[inline(always)]
fn for_each_word(pointer: *mut u8, access: &Access, mut transfer: impl FnMut(usize, *mut u8, usize)) {
    let is_strong = !matches!(access.ordering, Ordering::Weak);
    let _turn = if is_strong { take_turn(pointer, access.size) } else { None };
    if matches!(access.ordering, Ordering::Release) {
        fence(SeqCst);
    }
    let (size, mut index) = (access.size.min(8), 0);
    while index * size < access.bytes() {
        transfer(index, pointer.wrapping_add(index * size), size);
        index += 1;
    }
    if matches!(access.ordering, Ordering::Acquire) {
        fence(SeqCst);
    }
}

/// Does a load, and hands each word to `put` with its index.
///
/// # Safety
///
/// `pointer` must be aligned for `access`, and valid for it.
#[inline(always)]
pub unsafe fn load(pointer: *mut u8, access: &Access, mut put: impl FnMut(usize, u64)) {
    for_each_word(pointer, access, |index, word, size| {
        // SAFETY: the word is part of the access.
        put(index, access.word().extend(unsafe { read(word, size) }));
    });
}

/// Does a store of the words that `get` has.
///
/// # Safety
///
/// `pointer` must be aligned for `access`, and valid for it.
#[inline(always)]
pub unsafe fn store(pointer: *mut u8, access: &Access, mut get: impl FnMut(usize) -> Option<u64>) {
    for_each_word(pointer, access, |index, word, size| {
        if let Some(value) = get(index) {
            // SAFETY: the word is part of the access.
            unsafe { write(word, size, value) };
        }
    });
}

/// Changes one element of `size` bytes in one step. It gives the old bits and the new.
///
/// # Safety
///
/// `pointer` must be aligned to `size`, and valid for reading and writing that many bytes.
pub unsafe fn change(pointer: *mut u8, size: usize, new: &dyn Fn(u128) -> u128) -> [u128; 2] {
    let old = match take_turn(pointer, size) {
        // SAFETY: both words are part of the element.
        Some(_turn) => unsafe {
            let old = u128::from(read(pointer.add(8), 8)) << 64 | u128::from(read(pointer, 8));
            write(pointer, 8, new(old) as u64);
            write(pointer.add(8), 8, (new(old) >> 64) as u64);
            old
        },
        None => atomically!(pointer, size, |atomic| {
            atomic.fetch_update(SeqCst, SeqCst, |old| Some(new(old.into()) as _)).unwrap_or_else(|old| old).into()
        }),
    };
    [old, new(old)]
}

/// Does an atomic with these `operands`, and leaves the old words in `old`. It tells whether memory changed.
///
/// # Safety
///
/// `pointer` must be aligned for `access`, and valid for reading and writing it.
pub unsafe fn update(
    pointer: *mut u8,
    access: &Access,
    how: &Update,
    in_shared: bool,
    operands: &[u64],
    old: &mut [u64],
) -> bool {
    let (size, words) = (access.size, access.size.div_ceil(8));
    let operand = |index: usize| match operands.get(index * words..) {
        Some([low, high, ..]) if words == 2 => u128::from(*high) << 64 | u128::from(*low),
        Some([word, ..]) if words == 1 => Int::unsigned(8 * size as u32).cut(*word).into(),
        _ => 0,
    };
    let mut has_changed = false;
    for index in 0..access.len {
        let (b, c) = (operand(index), operand(1));
        // SAFETY: the element is part of the access.
        let [before, after] =
            unsafe { change(pointer.add(index * size), size, &|old| how.apply(old, b, c, in_shared)) };
        (0..words).for_each(|word| old[index * words + word] = (before >> (64 * word)) as u64);
        has_changed |= before != after;
    }
    has_changed
}
