use ptx_runtime::memory::{self, Load};
use ptx_runtime::{kernel, thread, unroll, warpgroup};

/// More values than the 168 registers that each of 384 threads starts with.
const HELD: usize = 200;

#[kernel(max_threads = 384, min_blocks = 1)]
pub unsafe fn hold_many_values(values: *const u32, out: *mut u32) {
    let own = thread::thread_idx_x() as usize;
    unsafe {
        if own < 128 {
            warpgroup::shrink_registers::<40>();
        } else {
            warpgroup::grow_registers::<232>();
            let mut held = [0; HELD];
            unroll::<HELD>(|index| held[index] = memory::load(values.add(own + index), Load::Fresh));
            let mut hash = 0_u32;
            unroll::<HELD>(|index| hash = hash.wrapping_mul(31) ^ held[HELD - 1 - index]);
            *out.add(own - 128) = hash;
        }
    }
}

kernel_case! {
    hold_many_values gpu_only covers {
        "warpgroup::grow_registers" => "setmaxnreg.inc",
        "warpgroup::shrink_registers" => "setmaxnreg.dec",
    }
    |device| {
        let values = crate::harness::samples::<u32>(384 + HELD, 0);
        let (from, out) = (device.buffer(&values), device.buffer(&[0; 256]));
        launch!(device, hold_many_values[1, 384](from.ptr(), out.ptr()));
        let hash = |own: usize| values[own..][..HELD].iter().rfold(0_u32, |hash, value| hash.wrapping_mul(31) ^ value);
        assert_eq!(out.read(), (128..384).map(hash).collect::<Vec<_>>());
    }
}
