use ptx_runtime::{kernel, ptx, shared, thread};

use crate::harness::Thread;

#[kernel]
pub unsafe fn positions(out: *mut [u32; 31]) {
    let vectors: [[u32; 3]; 9] = [
        [thread::thread_idx_x(), thread::thread_idx_y(), thread::thread_idx_z()],
        [thread::block_dim_x(), thread::block_dim_y(), thread::block_dim_z()],
        [thread::block_idx_x(), thread::block_idx_y(), thread::block_idx_z()],
        [thread::grid_dim_x(), thread::grid_dim_y(), thread::grid_dim_z()],
        thread::thread_idx().into(),
        thread::block_dim().into(),
        thread::block_idx().into(),
        thread::grid_dim().into(),
        thread::index_3d().into(),
    ];
    let out = unsafe { &mut *out.add(thread::index() as usize) };
    out[..27].copy_from_slice(vectors.as_flattened());
    [out[27], out[28]] = thread::index_2d().into();
    [out[29], out[30]] = [thread::index_1d(), thread::first().into()];
}

kernel_case! {
    positions covers {
        "thread::thread_idx_x thread::thread_idx_y thread::thread_idx_z thread::thread_idx" => "%tid.x %tid.y %tid.z",
        "thread::block_dim_x thread::block_dim_y thread::block_dim_z thread::block_dim" => "%ntid.x %ntid.y %ntid.z",
        "thread::block_idx_x thread::block_idx_y thread::block_idx_z thread::block_idx" => "%ctaid.x %ctaid.y %ctaid.z",
        "thread::grid_dim_x thread::grid_dim_y thread::grid_dim_z thread::grid_dim" => "%nctaid.x %nctaid.y %nctaid.z",
        "thread::index thread::index_1d thread::index_2d thread::index_3d thread::first" => "%tid.x %ctaid.x",
    }
    |device| {
        let (grid, block) = ([2, 3, 4], [7, 6, 5]);
        let points = |[xs, ys, zs]: [u32; 3]| (0..xs * ys * zs).map(move |i| [i % xs, i / xs % ys, i / xs / ys]);
        let out = device.buffer(&vec![[0_u32; 31]; 24 * 210]);
        launch!(device, positions[grid, block](out.ptr()));
        let threads = points(grid).flat_map(|b| points(block).map(move |t| (b, t)));
        for (index, ((b, t), found)) in threads.zip(out.read()).enumerate() {
            let [x, y, z] = [0, 1, 2].map(|axis| b[axis] * block[axis] + t[axis]);
            let rest = [x, y, z, x, y, x, (index == 0).into()];
            assert_eq!(found[..], [[t, block, b, grid].repeat(2).as_flattened(), &rest].concat());
        }
    }
}

/// What a thread brings to a barrier. In some blocks all bring 0, and in some none does.
#[inline(always)]
fn predicate(thread: u32) -> u32 {
    if thread % 64 < thread / 64 % 5 * 16 { thread + 1 } else { 0 }
}

host! {
    /// How many in `thread`'s block bring something else than 0. A `case!` has blocks of 64.
    fn voters(thread: Thread) -> u32 {
        (0..64).filter(|other| predicate(thread.0 / 64 * 64 + other) != 0).count() as u32
    }
}

case!(sync_threads_count, |t: Thread| unsafe { thread::sync_threads_count(predicate(t.0)) } => voters(t); "barrier.red.popc");
case!(sync_threads_and, |t: Thread| unsafe { thread::sync_threads_and(predicate(t.0)) } => u32::from(voters(t) == 64); "barrier.red.and");
case!(sync_threads_or, |t: Thread| unsafe { thread::sync_threads_or(predicate(t.0)) } => u32::from(voters(t) > 0); "barrier.red.or");

/// Passes each thread's number 100 times to the same lane of the next warp, with the barriers in divergent branches.
#[kernel]
pub unsafe fn pass_round(out: *mut u32) {
    let (tile, own) = (shared!([u32; 256]), thread::thread_idx_x() as usize);
    let mut number = own as u32;
    for _ in 0..100 {
        unsafe { tile.at((own + 32) % 256).write(number) };
        if own % 2 == 0 {
            thread::sync_threads();
            number = unsafe { tile.at(own).read() } + 1;
        } else {
            thread::nanosleep(own as u32);
            thread::sync_threads();
            number = unsafe { tile.at(own).read() };
        }
        thread::sync_threads();
    }
    unsafe { *out.add(own) = number };
}

kernel_case! {
    pass_round covers { "thread::sync_threads" => "barrier.sync" }
    |device| {
        let out = device.buffer(&[0_u32; 256]);
        launch!(device, pass_round[1, 256](out.ptr()));
        assert_eq!(out.read(), Vec::from_iter((0..256).map(|own| (own + 100 * 224) % 256 + 100 * (1 - own % 2))));
    }
}

/// The first warp hands 50 numbers to each lane of the second, which sums them. The third takes no part.
#[kernel]
pub unsafe fn hand_over(out: *mut u32) {
    const FULL: u32 = 1;
    const EMPTY: u32 = 2;
    let (warp, lane) = (thread::thread_idx_x() / 32, thread::thread_idx_x() % 32);
    let slot = shared!([u32; 32]).at(lane as usize);
    for round in 0..50 {
        match warp {
            0 => unsafe {
                thread::barrier_sync(EMPTY, 64);
                slot.write(round * lane);
                thread::barrier_arrive(FULL, 64);
            },
            1 => unsafe {
                thread::barrier_arrive(EMPTY, 64);
                thread::barrier_sync(FULL, 64);
                *out.add(lane as usize) += slot.read();
            },
            _ => {}
        }
    }
}

kernel_case! {
    hand_over covers { "thread::barrier_sync" => "bar.sync", "thread::barrier_arrive" => "bar.arrive" }
    |device| {
        let out = device.buffer(&[0_u32; 32]);
        launch!(device, hand_over[1, 96](out.ptr()));
        assert_eq!(out.read(), Vec::from_iter((0..32).map(|lane| lane * (0..50).sum::<u32>())));
    }
}

/// Each block publishes a number and counts itself; the last to do so sums them all.
macro_rules! last_block_sums {
    ($($fence:ident, $instruction:literal;)*) => {$(
        #[kernel]
        pub unsafe fn $fence(numbers: *mut u32, done: *mut u32, total: *mut u32) {
            let earlier: u32;
            let (block, blocks) = (thread::block_idx_x(), thread::grid_dim_x());
            unsafe {
                *numbers.add(block as usize) = block * block;
                thread::$fence();
                ptx! { atom.relaxed.gpu.add.u32 earlier, [done], 1; }
                thread::$fence();
                if earlier == blocks - 1 {
                    *total = (0..blocks as usize).map(|block| *numbers.add(block)).sum();
                }
            }
        }

        kernel_case! {
            $fence covers { concat!("thread::", stringify!($fence)) => $instruction }
            |device| {
                let [numbers, done, total] = [500, 1, 1].map(|len| device.buffer(&vec![0_u32; len]));
                launch!(device, $fence[500, 1](numbers.ptr(), done.ptr(), total.ptr()));
                assert_eq!(total.read(), [(0..500).map(|block| block * block).sum()]);
            }
        }
    )*};
}

last_block_sums! {
    grid_fence, "membar.gl";
    device_fence, "membar.gl";
    system_fence, "membar.sys";
}
