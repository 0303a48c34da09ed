use ptx_runtime::mbarrier::{self, Mbarrier};
use ptx_runtime::{cp_async, kernel, shared, thread};

const THREADS: usize = 64;

/// Each thread has two slots of 16 bytes. It copies a whole `T` to the first, and the start of one to the second.
#[inline(always)]
unsafe fn copy_both<T>(from: *const u128, out: *mut u128) {
    let (slots, own) = (shared!([u128; 2 * THREADS]), thread::thread_idx_x() as usize);
    let [whole, partial] = [slots.at(2 * own), slots.at(2 * own + 1)];
    unsafe {
        whole.write(u128::MAX);
        partial.write(u128::MAX);
        cp_async::copy(whole.cast::<T>(), from.add(own).cast());
        cp_async::commit();
        cp_async::copy_partial(partial.cast::<T>(), from.add(own).cast(), (own % (size_of::<T>() + 1)) as u32);
        cp_async::commit();
        cp_async::wait::<1>();
        *out.add(2 * own) = whole.read();
        cp_async::wait_all();
        *out.add(2 * own + 1) = partial.read();
    }
}

#[kernel]
pub unsafe fn copy_in_groups(size: usize, from: *const u128, out: *mut u128) {
    unsafe {
        match size {
            4 => copy_both::<u32>(from, out),
            8 => copy_both::<u64>(from, out),
            _ => copy_both::<[f32; 4]>(from, out),
        }
    }
}

kernel_case! {
    copy_in_groups gpu_only covers {
        "cp_async::copy cp_async::copy_partial" => "cp.async.ca.shared.global cp.async.cg.shared.global",
        "cp_async::commit" => "cp.async.commit_group",
        "cp_async::wait" => "cp.async.wait_group",
        "cp_async::wait_all" => "cp.async.wait_all",
    }
    |device| {
        let values = crate::harness::samples::<u128>(THREADS, 0);
        let low = |bytes: usize| u128::MAX.unbounded_shr(128 - 8 * bytes as u32);
        for size in [4_usize, 8, 16] {
            let (from, out) = (device.buffer(&values), device.buffer(&[0; 2 * THREADS]));
            launch!(device, copy_in_groups[1, THREADS as u32](size, from.ptr(), out.ptr()));
            let slots = |own: usize| [size, own % (size + 1)].map(|bytes| values[own] & low(bytes) | !low(size));
            assert_eq!(out.read(), (0..THREADS).flat_map(slots).collect::<Vec<_>>(), "{size} bytes");
        }
    }
}

#[kernel]
pub unsafe fn reverse_through_copies(from: *const u32, out: *mut u32) {
    let (tile, full, own) = (shared!([u32; THREADS]), shared!(Mbarrier), thread::thread_idx_x() as usize);
    unsafe {
        if own == 0 {
            mbarrier::init(full, THREADS as u32);
        }
        thread::sync_threads();
        cp_async::copy(tile.at(own), from.add(own));
        cp_async::arrive_when_done(full);
        mbarrier::wait(full, 0);
        *out.add(own) = tile.at(THREADS - 1 - own).read();
    }
}

kernel_case! {
    reverse_through_copies gpu_only covers { "cp_async::arrive_when_done" => "cp.async.mbarrier.arrive.noinc" }
    |device| {
        let (from, out) = (device.buffer(&Vec::from_iter(1..=THREADS as u32)), device.buffer(&[0; THREADS]));
        launch!(device, reverse_through_copies[1, THREADS as u32](from.ptr(), out.ptr()));
        assert_eq!(out.read(), Vec::from_iter((1..=THREADS as u32).rev()));
    }
}
