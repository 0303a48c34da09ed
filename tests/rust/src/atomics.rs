use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicI16, AtomicI32, AtomicI64, AtomicU8, AtomicU32, AtomicU64, compiler_fence};

use ptx_runtime::{kernel, shared, thread};

#[kernel]
pub unsafe fn swap_lock(lock: &AtomicU32, count: *mut u32) {
    while lock.swap(1, Acquire) == 1 {}
    unsafe { *count += 1 };
    lock.swap(0, Release);
}

#[kernel]
pub unsafe fn byte_lock(lock: &AtomicU8, count: *mut u32) {
    while lock.fetch_or(1, Acquire) == 1 {}
    unsafe { *count += 1 };
    lock.fetch_and(0, Release);
}

#[kernel]
pub unsafe fn ticket_lock(lock: &[AtomicU32; 2], count: *mut u32) {
    let ticket = lock[0].fetch_add(1, Relaxed);
    while lock[1].load(Acquire) != ticket {}
    unsafe { *count += 1 };
    lock[1].fetch_sub(u32::MAX, SeqCst);
}

#[kernel]
pub unsafe fn exchange_lock(lock: &AtomicU32, count: *mut u32) {
    while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    unsafe { *count += 1 };
    lock.store(0, Release);
}

#[inline(never)]
fn add_through(cell: &AtomicU32, amount: u32) -> u32 {
    cell.fetch_add(amount, AcqRel)
}

#[kernel]
pub unsafe fn atomic_on_stack(out: *mut [u32; 2], total: &AtomicU32) {
    let cell = AtomicU32::new(5);
    let old = add_through(&cell, crate::index() as u32);
    add_through(total, 1);
    compiler_fence(SeqCst);
    unsafe { *out.add(crate::index()) = [old, cell.load(Acquire)] };
}

/// Every operation on an atomic of each width, which lie in `memory`.
#[inline(always)]
pub unsafe fn operate(memory: *mut u64, operand: u64) -> u64 {
    let mut digest = 0_u64;
    macro_rules! on {
        ($($atomic:ident)*) => {$(
            let cell = unsafe { $atomic::from_ptr(memory.cast()) };
            on!(cell: fetch_add fetch_nand fetch_max fetch_sub fetch_xor fetch_min fetch_or fetch_and swap);
        )*};
        ($cell:ident: $($method:ident)*) => {$(
            digest = digest.rotate_left(7) ^ $cell.$method((operand ^ digest) as _, AcqRel) as u64;
        )*};
    }
    on!(AtomicU8 AtomicI16 AtomicU32 AtomicI32 AtomicU64 AtomicI64);
    digest ^ unsafe { *memory }
}

#[kernel]
pub unsafe fn every_operation(cells: *mut u64, out: *mut [u64; 3]) {
    let index = thread::thread_idx_x() as usize;
    unsafe {
        let (first, in_shared) = (*cells.add(index), shared!([u64; 64]).at(index).to_generic());
        let mut on_stack = first;
        *in_shared = first;
        let places = [cells.add(index), in_shared, core::hint::black_box(&raw mut on_stack)];
        *out.add(index) = [operate(places[0], !first), operate(places[1], !first), operate(places[2], !first)];
    }
}
