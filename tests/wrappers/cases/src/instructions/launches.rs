//! Kernels that need a special launch or special memory. `tests/gpu_driver.rs` runs them.

use ptx_runtime::{control, kernel, ptx};

/// Lets the next grid start, and only some milliseconds later writes its result.
#[kernel]
pub unsafe fn write_late(value: *mut u32) {
    ptx! { griddepcontrol.launch_dependents; }
    for _ in 0..20 {
        control::nanosleep(500_000);
    }
    unsafe {
        ptx! { st.relaxed.gpu.u32 [value], 42; }
    }
}

/// Reads that result before and after waiting for the grid.
#[kernel]
pub unsafe fn read_around_wait(value: *const u32, seen: *mut [u32; 2]) {
    let (before, after);
    unsafe {
        ptx! {
            ld.relaxed.gpu.u32 before, [value];
            griddepcontrol.wait;
            ld.relaxed.gpu.u32 after, [value];
        }
        *seen = [before, after];
    }
}

/// Stores 5 to every copy of a word, adds 2 to each, and gives their sum.
#[kernel]
pub unsafe fn use_multimem(word: *mut u32, sum: *mut u32) {
    unsafe {
        ptx! {
            multimem.st.relaxed.sys.global.u32 [word], 5;
            fence.sc.sys;
            multimem.red.relaxed.sys.global.add.u32 [word], 2;
            fence.sc.sys;
            multimem.ld_reduce.relaxed.sys.global.add.u32 *sum, [word];
        }
    }
}
