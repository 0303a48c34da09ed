use ptx_runtime::{control, kernel, ptx, thread};

#[kernel]
pub unsafe fn exit_odd_threads(out: *mut u32) {
    let index = thread::index_1d();
    unsafe {
        if index % 2 == 1 {
            control::exit();
        }
        *out.add(index as usize) = 1;
    }
}

kernel_case! {
    exit_odd_threads covers { "control::exit" => "exit" }
    |device| {
        let out = device.buffer(&[0_u32; 64]);
        launch!(device, exit_odd_threads[1, 64](out.ptr()));
        assert_eq!(out.read(), [1, 0].repeat(32));
    }
}

#[kernel]
pub unsafe fn trap_in_thread(index: u32) {
    if thread::index_1d() == index {
        control::trap();
    }
}

kernel_case! {
    trap_in_thread covers { "control::trap" => "trap" }
    |device| {
        launch!(device, trap_in_thread[1, 32](32_u32));
        launch!(try device, trap_in_thread[1, 32](5_u32)).expect_err("the launch fails");
    }
}

#[kernel]
pub unsafe fn break_in_thread(index: u32) {
    if thread::index_1d() == index {
        control::breakpoint();
    }
}

kernel_case! {
    break_in_thread covers { "control::breakpoint" => "brkpt" }
    |device| {
        launch!(device, break_in_thread[1, 32](32_u32));
        launch!(try device, break_in_thread[1, 32](5_u32)).expect_err("with no debugger, the launch fails");
    }
}

#[kernel]
pub unsafe fn time_sleeps(nanos: u32, elapsed: *mut u64) {
    let (start, end): (u64, u64);
    ptx! { mov.u64 start, %globaltimer; }
    for _ in 0..100 {
        control::nanosleep(nanos);
    }
    ptx! { mov.u64 end, %globaltimer; }
    unsafe { *elapsed = end - start };
}

kernel_case! {
    time_sleeps gpu_only covers { "control::nanosleep" => "nanosleep.u32" }
    |device| {
        // One sleep may be of any length up to twice what was asked, so this only asks for a tenth on average.
        let elapsed = device.buffer(&[0_u64]);
        launch!(device, time_sleeps[1, 1](100_000_u32, elapsed.ptr()));
        assert!(elapsed.read()[0] > 1_000_000, "100 sleeps of 100 µs took {:?} ns", elapsed.read());
    }
}
