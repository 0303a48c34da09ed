use ptx_runtime::{control, dynamic_shared, kernel, shared, special, thread};

use crate::harness::Thread;

host! {
    fn lanes_that(thread: Thread, relation: fn(&u32, &u32) -> bool) -> u32 {
        (0..32).filter(|lane| relation(lane, &(thread.0 % 32))).map(|lane| 1 << lane).sum()
    }
}

case!(lanemask_eq, |thread: Thread| special::lanemask_eq() => lanes_that(thread, u32::eq); "%lanemask_eq");
case!(lanemask_lt, |thread: Thread| special::lanemask_lt() => lanes_that(thread, u32::lt); "%lanemask_lt");
case!(lanemask_le, |thread: Thread| special::lanemask_le() => lanes_that(thread, u32::le); "%lanemask_le");
case!(lanemask_gt, |thread: Thread| special::lanemask_gt() => lanes_that(thread, u32::gt); "%lanemask_gt");
case!(lanemask_ge, |thread: Thread| special::lanemask_ge() => lanes_that(thread, u32::ge); "%lanemask_ge");

#[kernel]
pub unsafe fn placement(out: *mut [u64; 5]) {
    let [sm, sms, warp, warps] = [special::smid(), special::nsmid(), special::warpid(), special::nwarpid()];
    unsafe {
        *out.add(thread::index_1d() as usize) = [sm.into(), sms.into(), warp.into(), warps.into(), special::gridid()]
    };
}

kernel_case! {
    placement covers {
        "special::smid" => "%smid", "special::nsmid" => "%nsmid", "special::warpid" => "%warpid",
        "special::nwarpid" => "%nwarpid", "special::gridid" => "%gridid",
    }
    |device| {
        let out = device.buffer(&[[0_u64; 5]; 512]);
        let [first, second] = [(); 2].map(|()| {
            launch!(device, placement[8, 64](out.ptr()));
            out.read()
        });
        for block in first.chunks(64) {
            let [sm, sms, _, _, grid] = block[0];
            assert!(sm < sms && grid == first[0][4], "{:?}", block[0]);
            for (thread, &found) in block.iter().enumerate() {
                // Hopper has 64 warp slots.
                assert_eq!(found, [sm, sms, block[thread / 32 * 32][2], 64, grid]);
            }
            assert!(block[0][2] != block[32][2] && block[0][2].max(block[32][2]) < 64);
        }
        if device.is_gpu() {
            assert!(first.iter().any(|found| found[0] != first[0][0]), "the blocks are spread over multiprocessors");
            assert!(second[0][4] > first[0][4], "launches are numbered in order");
        }
    }
}

/// Reads the halves of each clock between two reads of the whole, and then the whole again after a pause.
#[kernel]
pub unsafe fn clocks(out: *mut [[u64; 5]; 2]) {
    let cycles = (special::clock64(), special::clock(), special::clock_hi(), special::clock64());
    let nanos = (special::globaltimer(), special::globaltimer_lo(), special::globaltimer_hi(), special::globaltimer());
    for _ in 0..20 {
        control::nanosleep(500_000);
    }
    let readings = [(cycles, special::clock64()), (nanos, special::globaltimer())];
    unsafe {
        *out = readings.map(|((before, low, high, after), later)| [before, low.into(), high.into(), after, later])
    };
}

kernel_case! {
    clocks covers {
        "special::clock64" => "%clock64", "special::clock" => "%clock", "special::clock_hi" => "%clock_hi",
        "special::globaltimer" => "%globaltimer", "special::globaltimer_lo" => "%globaltimer_lo",
        "special::globaltimer_hi" => "%globaltimer_hi",
    }
    |device| {
        let out = device.buffer(&[[[0_u64; 5]; 2]]);
        let start = std::time::Instant::now();
        launch!(device, clocks[1, 1](out.ptr()));
        let host_nanos = start.elapsed().as_nanos() as u64;
        let [cycles, nanos] = out.read()[0].map(|[before, low, high, after, later]| {
            assert!(before <= after && after < later, "{:?}", out.read());
            assert!(u64::from((low as u32).wrapping_sub(before as u32)) <= after - before, "{:?}", out.read());
            assert!((before >> 32..=after >> 32).contains(&high), "{:?}", out.read());
            later - after
        });
        if device.is_gpu() {
            assert!(nanos <= host_nanos, "{nanos} ns passed within {host_nanos}");
            assert!((0.1..4.0).contains(&(cycles as f64 / nanos as f64)), "{cycles} cycles took {nanos} ns");
        }
    }
}

#[kernel]
pub unsafe fn shared_sizes(out: *mut [u32; 4]) {
    let (fixed, dynamic) = (shared!([u8; 4096]), dynamic_shared::<u8>());
    unsafe { *out = [special::dynamic_smem_size(), special::total_smem_size(), fixed.addr(), dynamic.addr()] };
}

kernel_case! {
    shared_sizes gpu_only covers {
        "special::dynamic_smem_size" => "%dynamic_smem_size", "special::total_smem_size" => "%total_smem_size",
    }
    |device| {
        let out = device.buffer(&[[0_u32; 4]]);
        launch!(device, shared_sizes[1, 1, 8192](out.ptr()));
        let [dynamic, total, fixed_start, dynamic_start] = out.read()[0];
        assert_eq!([dynamic, total], [8192, 8192 + 4096]);
        // PTX doesn't say where variables lie, and the simulator leaves gaps between them to catch overruns.
        assert!(dynamic_start >= fixed_start + 4096);
    }
}
