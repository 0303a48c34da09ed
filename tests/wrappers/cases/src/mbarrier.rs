use ptx_runtime::mbarrier::{self, Mbarrier};
use ptx_runtime::{kernel, shared, thread};

/// Notes after each step whether the phases of parity 0 and 1 are over.
#[kernel]
pub unsafe fn step_through_phases(out: *mut [bool; 2]) {
    let barrier = shared!(Mbarrier);
    unsafe {
        mbarrier::init(barrier, 2);
        for step in 0..5 {
            *out.add(step) = [mbarrier::test(barrier, 0), mbarrier::test(barrier, 1)];
            mbarrier::arrive(barrier);
        }
        mbarrier::invalidate(barrier);
        mbarrier::init(barrier, 1);
        mbarrier::arrive(barrier);
        *out.add(5) = [mbarrier::test(barrier, 0), mbarrier::test(barrier, 1)];
    }
}

kernel_case! {
    step_through_phases gpu_only covers {
        "mbarrier::init" => "mbarrier.init",
        "mbarrier::arrive" => "mbarrier.arrive",
        "mbarrier::test" => "mbarrier.test_wait.parity",
        "mbarrier::invalidate" => "mbarrier.inval",
    }
    |device| {
        let out = device.buffer(&[[false; 2]; 6]);
        launch!(device, step_through_phases[1, 1](out.ptr()));
        assert_eq!(out.read(), [0, 0, 1, 1, 2, 1].map(|phase| [phase % 2 == 1, phase % 2 == 0]));
    }
}

const ROUNDS: u32 = 100;

/// One warp hands numbers to another through a single buffer.
#[kernel]
pub unsafe fn pass_through_buffer(out: *mut u32) {
    let (buffer, full, empty) = (shared!([u32; 32]), shared!(Mbarrier), shared!(Mbarrier));
    let own = thread::thread_idx_x();
    unsafe {
        if own == 0 {
            mbarrier::init(full, 32);
            mbarrier::init(empty, 32);
        }
        thread::sync_threads();
        for round in 0..ROUNDS {
            if own < 32 {
                mbarrier::wait(empty, !round & 1);
                buffer.at(own as usize).write(round * 32 + own);
                mbarrier::arrive(full);
            } else {
                mbarrier::wait(full, round & 1);
                *out.add((round * 32 + own - 32) as usize) = buffer.at(own as usize - 32).read();
                mbarrier::arrive(empty);
            }
        }
    }
}

kernel_case! {
    pass_through_buffer gpu_only covers { "mbarrier::wait" => "mbarrier.parity" }
    |device| {
        let out = device.buffer(&[0; ROUNDS as usize * 32]);
        launch!(device, pass_through_buffer[1, 64](out.ptr()));
        assert_eq!(out.read(), Vec::from_iter(0..ROUNDS * 32));
    }
}
