//! Printing, panics, constant memory and the heap.

use cust::memory::CopyDestination;
use cust::module::Module;

use crate::device::{Argument, Buffer, Gpu, output_of};

fn printed(launch: impl FnOnce()) -> String {
    output_of(launch).0
}

#[test]
fn each_thread_prints_a_whole_line() {
    let text = printed(|| Gpu::new().run("print_numbers", (4, 64), &[&0.1_f32]));
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    let line = |thread: i64| format!("thread {thread:3}: {:#x} {} 0.1 0.03% %s%n", thread * 255, -thread);
    assert_eq!(lines, (0..256).map(line).collect::<Vec<_>>());
}

#[test]
fn any_type_and_a_long_string_print() {
    let long = "50% é ".repeat(700);
    let text = printed(|| {
        let (gpu, bytes) = (Gpu::new(), Buffer::new(long.as_bytes()));
        gpu.run("print_anything", (1, 1), &[&1500_u32, &bytes.address(), &long.len()]);
    });
    assert_eq!(text, format!("Point {{ x: 1500 }} 1.5e3 {long}\n\n"));
}

fn debug_build() -> Gpu {
    Gpu::with(|| Module::from_ptx(include_str!(concat!(env!("OUT_DIR"), "/debug.ptx")), &[]).unwrap())
}

/// What a debug build of `kernel` prints for these values, in three threads.
fn panic_message(kernel: &str, values: &[u8]) -> String {
    printed(|| {
        let gpu = debug_build();
        let buffer = Buffer::new(values);
        assert!(gpu.try_run(kernel, (1, 3), &[&buffer.address(), &values.len()]).is_err());
        // The context is lost, and what it held can't be freed.
        std::mem::forget((gpu, buffer));
    })
}

#[test]
fn a_debug_build_reports_an_overflow() {
    let message = panic_message("checked", &[1, 100, 1]);
    let start = "thread (1, 0, 0) of block (0, 0, 0) panicked at tests/rust/src/services.rs:";
    assert!(message.starts_with(start) && message.ends_with(":\nattempt to add with overflow\n"), "{message}");
}

#[test]
fn a_debug_build_reports_one_of_many_failed_assertions() {
    let message = panic_message("checked", &[5]);
    assert!(message.ends_with(":\nonly 1 value, of 2.5\n") && message.lines().count() == 2, "{message}");
}

#[test]
fn a_debug_build_reports_a_pointer_to_a_blocks_own_variable() {
    let message = panic_message("aliased", &[0; 4]);
    assert!(message.contains("reaches one of its variables through a pointer"), "{message}");
}

#[test]
fn a_debug_build_takes_a_pointer_to_any_other_variable() {
    let (gpu, buffer) = (debug_build(), Buffer::new(&[1_u8, 0]));
    gpu.run("aliased", (1, 1), &[&buffer.address(), &2_usize]);
    assert_eq!(buffer.read(), [1, 6]);
}

#[test]
fn one_threads_failed_check_fails_the_launch_and_prints_nothing() {
    let text = printed(|| {
        let (gpu, words) = (Gpu::new(), Buffer::<u32>::zeroed(32));
        let arguments: [&dyn Argument; 3] = [&words.address(), &31_usize, &words.address()];
        assert_eq!(
            gpu.try_run("checked_then_shuffled", (1, 32), &arguments),
            Err(cust::error::CudaError::LaunchFailed)
        );
        std::mem::forget((gpu, words));
    });
    assert_eq!(text, "");
}

#[test]
fn the_host_sets_a_constant_by_its_name() {
    let (gpu, out) = (Gpu::new(), Buffer::<u32>::zeroed(4));
    gpu.run("weigh", (1, 4), &[&out.address()]);
    assert_eq!(out.read(), [1001, 1010, 1100, 2000]);
    gpu.module.get_global::<[u32; 4]>(c"WEIGHTS").unwrap().copy_from(&[1, 2, 3, 40]).unwrap();
    gpu.run("weigh", (1, 4), &[&out.address()]);
    assert_eq!(out.read(), [41, 42, 43, 80]);
}

#[test]
fn vectors_and_boxes_are_on_the_drivers_heap() {
    let (gpu, out) = (Gpu::new(), Buffer::<[u32; 2]>::zeroed(64));
    gpu.run("allocate", (1, 64), &[&out.address()]);
    assert_eq!(out.read(), (0..64).map(|count| [(1..count).step_by(2).map(|n| n * n).sum(), 0]).collect::<Vec<_>>());
}
