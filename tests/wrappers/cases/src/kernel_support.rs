//! What is at the runtime's root: shared memory, `unroll` and launch bounds. Also `==`, which needs ptx-build's `memcmp`.

use ptx_runtime::{SharedPtr, dynamic_shared, kernel, shared, thread, unroll};

use crate::harness::Thread;

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Wide([u32; 8]);

/// Gives each thread of a block of 64 the value of the one opposite.
#[inline(always)]
unsafe fn mirror<T: Copy>(tile: SharedPtr<[T; 64]>, value: T) -> T {
    let own = thread::thread_idx_x() as usize;
    unsafe {
        tile.at(own).write(value);
        thread::sync_threads();
        tile.at(63 - own).read()
    }
}

host! {
    fn opposite(thread: Thread) -> u64 {
        number(thread.0 ^ 63)
    }
}

#[inline(always)]
fn number(thread: u32) -> u64 {
    u64::from(thread + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

case!(
    shared_scalar, |t: Thread| mirror(shared!([T; 64]), number(t.0) as T) => opposite(t) as T;
    u8: "st.shared.b8 ld.shared.b8", i16: "st.shared.b16 ld.shared.b16",
    u32: "st.shared.b32 ld.shared.b32", u64: "st.shared.b64 ld.shared.b64"
);
case!(
    shared_wide, |t: Thread| mirror(shared!([Wide; 64]), Wide(core::array::from_fn(|i| (number(t.0) >> i) as u32))).0
        => std::array::from_fn::<_, 8, _>(|i| (opposite(t) >> i) as u32);
    "st.shared.v4.b32 ld.shared.v4.b32"
);

/// Fills two static tiles and the last of the dynamic memory, each by another way, and reads them by the opposite.
#[kernel]
pub unsafe fn three_tiles(words: usize, out: *mut [u32; 3]) {
    let own = thread::thread_idx_x() as usize;
    let (first, second, dynamic) = (shared!([u32; 64]), shared!([u32; 64]), dynamic_shared::<u32>().add(words - 64));
    unsafe {
        first.at(own).write(own as u32);
        *second.at(own).to_generic() = 100 + own as u32;
        SharedPtr::from_generic(dynamic.to_generic().add(own)).write(200 + own as u32);
        thread::sync_threads();
        *out.add(own) = [*first.at(63 - own).to_generic(), second.at(63 - own).read(), dynamic.add(63 - own).read()];
    }
}

kernel_case! {
    three_tiles covers {
        "SharedPtr::write dynamic_shared" => "st.shared", "SharedPtr::read" => "ld.shared",
        "SharedPtr::to_generic" => "cvta.shared", "SharedPtr::from_generic" => "cvta.to.shared",
    }
    |device| {
        let out = device.buffer(&[[0_u32; 3]; 64]);
        launch!(device, three_tiles[1, 64, 100_000](25_000_usize, out.ptr()));
        assert_eq!(out.read(), Vec::from_iter((0..64).rev().map(|other| [other, 100 + other, 200 + other])));
    }
}

case!(
    unrolled, |x: u32| {
        let mut hash = x;
        unroll::<37>(|i| hash = hash.rotate_left(5) ^ i as u32);
        hash
    } => (0..37).fold(x, |hash, i| hash.rotate_left(5) ^ i);
    ""
);

#[kernel(max_threads = 128, min_blocks = 2)]
pub unsafe fn bounded(out: *mut u32) {
    unsafe { *out.add(thread::index_1d() as usize) = 1 };
}

kernel_case! {
    bounded covers {}
    |device| {
        let out = device.buffer(&[0_u32; 160]);
        launch!(device, bounded[1, 128](out.ptr()));
        assert_eq!(out.read().iter().sum::<u32>(), 128);
        if device.is_gpu() {
            launch!(try device, bounded[1, 160](out.ptr())).expect_err("the driver refuses more than `max_threads`");
        }
    }
}

/// `a`, and a copy that differs at `at` if that is within it.
#[inline(always)]
fn with_change<T: Copy + core::ops::Not<Output = T>, const N: usize>(a: [T; N], at: u8) -> [T; N] {
    core::array::from_fn(|i| if i == usize::from(at) { !a[i] } else { a[i] })
}

case!(equal_arrays, |a: [u32; 12], at: u8| a == with_change(a, at) => at >= 12; "");
case!(
    equal_slices, |a: [u8; 20], at: u8, len: u8| a[..usize::from(len % 21)] == with_change(a, at)[..usize::from(len % 21)]
        => at >= len % 21;
    ""
);
case!(ordered_slices, |a: [u8; 9], at: u8| a[..] < with_change(a, at)[..] => at < 9 && a[usize::from(at)] < 128; "");
