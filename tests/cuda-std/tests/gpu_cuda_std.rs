//! The kernels on a GPU, with their arguments as cust's `launch!` passes them.

#[path = "../../rust/tests/gpu_rust/device.rs"]
#[allow(dead_code, reason = "this test uses a part")]
mod device;

use device::{Buffer, Gpu, output_of};

#[test]
fn slices_structs_and_floats() {
    let (gpu, xs, out) = (Gpu::new(), Buffer::new(&[4.0_f32, 9.0, 16.0]), Buffer::<f32>::zeroed(3));
    let line = [u64::from(10_f32.to_bits()), 0.5_f64.to_bits()];
    gpu.run("apply", (1, 32), &[&xs.address(), &2_usize, &line, &out.address()]);
    assert_eq!(out.read(), [21.5, 31.5, 0.0]);
}

#[test]
fn threads_and_warps() {
    let (gpu, out) = (Gpu::new(), Buffer::<[u32; 6]>::zeroed(128));
    gpu.run("indices", (2, 64), &[&out.address()]);
    assert_eq!(out.read(), (0..128).map(|i| [i % 64, i / 64, i % 32, 32, 32, 1]).collect::<Vec<_>>());
}

#[test]
fn shared_memory_beside_ptx() {
    let (gpu, values) = (Gpu::new(), Buffer::new(&Vec::from_iter(0..64_u32)));
    gpu.run("reverse", (1, 64), &[&values.address()]);
    assert_eq!(values.read(), Vec::from_iter((0..64).rev()));
}

#[test]
fn address_spaces() {
    let (gpu, out) = (Gpu::new(), Buffer::<[u32; 5]>::zeroed(1));
    gpu.run("spaces", (1, 1), &[&out.address()]);
    assert_eq!(out.read(), [[1, 0, 1, 1, 7 + 1024]]);
}

#[test]
fn atomic_floats() {
    let (gpu, total) = (Gpu::new(), Buffer::<f32>::zeroed(1));
    gpu.run("atomics", (4, 64), &[&total.address()]);
    assert_eq!(total.read(), [256.0 * 2.5]);
}

#[test]
fn allocation() {
    let (gpu, out) = (Gpu::new(), Buffer::<[u32; 2]>::zeroed(32));
    gpu.run("allocate", (1, 32), &[&out.address()]);
    assert_eq!(out.read(), (0..32).map(|count| [(0..count).sum(), 0]).collect::<Vec<_>>());
}

#[test]
fn printed_text_stays_text() {
    assert_eq!(output_of(|| Gpu::new().run("report", (1, 1), &[&40_u32])).0, "40% of 2.5 is 100%d\n");
}

#[test]
fn a_failed_assertion_says_what_and_where() {
    let (_, errors) = output_of(|| {
        let gpu = Gpu::new();
        gpu.run("check", (1, 1), &[&7_u32]);
        assert!(gpu.try_run("check", (1, 1), &[&8_u32]).is_err());
        std::mem::forget(gpu);
    });
    assert!(errors.contains("kernels/src/lib.rs:"), "{errors}");
    // NVIDIA's driver ends the message with a quote, and the simulator with the line.
    let after = errors.split_once("(number == 7)\nleft : 8\nright: 7").map(|(_, after)| after);
    assert!(after.is_some_and(|after| after.starts_with(['`', '\n'])), "{errors}");
}
