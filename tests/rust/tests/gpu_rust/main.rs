//! The kernels on a GPU, against plain arithmetic and against the same functions run natively.

#[path = "../accuracy/mod.rs"]
mod accuracy;
mod device;
mod math;
mod reported;
mod services;

use std::array::from_fn;

use cust::module::Module;
use device::{Buffer, Gpu};
use ptx_rust_tests::memory::Particle;
use ptx_rust_tests::parameters::Aligned;
use ptx_rust_tests::{atomics, memory, numbers, shared};

/// Words with no pattern.
fn words(count: u64) -> Vec<u64> {
    (1..=count).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(index as u32)).collect()
}

#[test]
fn locks_exclude_each_other() {
    let gpu = Gpu::new();
    for kernel in ["swap_lock", "byte_lock", "ticket_lock", "exchange_lock"] {
        let (lock, count) = (Buffer::<u32>::zeroed(2), Buffer::<u32>::zeroed(1));
        gpu.run(kernel, (100, 32), &[&lock.address(), &count.address()]);
        assert_eq!(count.read(), [3200], "{kernel}");
    }
}

#[test]
fn atomics_work_in_every_kind_of_memory() {
    let gpu = Gpu::new();
    let (out, total) = (Buffer::<[u32; 2]>::zeroed(64), Buffer::<u32>::zeroed(1));
    gpu.run("atomic_on_stack", (1, 64), &[&out.address(), &total.address()]);
    assert_eq!((out.read(), total.read()), ((0..64).map(|index| [5, 5 + index]).collect(), vec![64]));

    let (cells, out) = (Buffer::new(&words(64)), Buffer::<[u64; 3]>::zeroed(64));
    gpu.run("every_operation", (1, 64), &[&cells.address(), &out.address()]);
    let native = |first: u64| [unsafe { atomics::operate(&mut { first }, !first) }; 3];
    assert_eq!(out.read(), words(64).into_iter().map(native).collect::<Vec<_>>());
}

fn check_remainders(gpu: &Gpu) {
    let pairs = [[4_294_967_296.0, 118.0], [1e300, 7.1], [-5.5, 2.0], [1e30, 1e-30], [-6.0, 3.0], [1.0, f64::INFINITY]];
    let (input, out) = (Buffer::new(&pairs), Buffer::<[f64; 2]>::zeroed(pairs.len()));
    gpu.run("remainders", (1, pairs.len() as u32), &[&input.address(), &out.address()]);
    assert_eq!(out.read()[0], [110.0; 2]);
    // As text, so that zeros differ and NaNs don't.
    assert_eq!(
        format!("{:?}", out.read()),
        format!("{:?}", pairs.map(|[a, b]| [f64::from(a as f32 % b as f32), a % b]))
    );
}

#[test]
fn remainders_are_exact() {
    check_remainders(&Gpu::new());
}

#[test]
fn a_fat_binary_loads() {
    check_remainders(&Gpu::with(|| {
        Module::from_fatbin(include_bytes!(concat!(env!("OUT_DIR"), "/remainders.fatbin")), &[]).unwrap()
    }));
}

#[test]
#[ignore = "needs a GPU, to run machine code; `make gpu-test` runs it"]
fn a_cubin_loads() {
    check_remainders(&Gpu::with(|| {
        Module::from_cubin(include_bytes!(concat!(env!("OUT_DIR"), "/remainders.cubin")), &[]).unwrap()
    }));
}

#[test]
fn a_widened_shift_keeps_its_sign() {
    let (gpu, out) = (Gpu::new(), Buffer::<[i64; 2]>::zeroed(1));
    gpu.run("widened_shift", (1, 1), &[&-1_i32, &out.address()]);
    assert_eq!(out.read(), [[-2_147_483_648, -32768]]);
}

#[test]
fn a_change_of_sign_keeps_a_nans_other_bits() {
    let (gpu, out) = (Gpu::new(), Buffer::<[u64; 8]>::zeroed(1));
    let (single, double) = (f32::from_bits(0xffc0_1234), f64::from_bits(0xfff0_0000_0000_1234));
    gpu.run("nan_signs", (1, 1), &[&single, &double, &out.address()]);
    assert_eq!(out.read()[0][0], 0x7fc0_1234);
    assert_eq!(out.read(), [numbers::signs(single, double)]);
}

#[test]
fn the_low_bits_of_a_float_are_stored_unconverted() {
    let (gpu, out, half) = (Gpu::new(), Buffer::zeroed(1), ptx_runtime::f16::from_f32(1.7));
    gpu.run("low_bits", (1, 1), &[&2.5_f32, &2.5_f64, &half.to_bits(), &out.address()]);
    let bytes = [(2.5_f32 * 0.3).to_bits() as u8, (half * half).to_bits() as u8];
    let expected = numbers::LowBits((2.5_f64 + 0.1).to_bits() as u32, (2.5_f32 + 0.1).to_bits() as u16, bytes);
    assert_eq!([expected], *out.read());
}

#[test]
fn a_bound_keeps_the_sign_of_zero_and_the_bits_of_a_nan() {
    let (gpu, out) = (Gpu::new(), Buffer::<u32>::zeroed(2));
    gpu.run("bounded", (1, 1), &[&-0.0_f32, &0xffc0_1234_u32, &out.address()]);
    assert_eq!(out.read(), [0, 0xffc0_1234]);
}

#[test]
fn a_number_whose_sign_was_extended_converts_as_unsigned() {
    let (gpu, out) = (Gpu::new(), Buffer::<f32>::zeroed(3));
    gpu.run("sign_extended", (1, 1), &[&-1_i32, &out.address()]);
    assert_eq!(out.read(), [u32::MAX as f32; 3]);
}

#[test]
fn wide_integers_convert_and_divide() {
    let gpu = Gpu::new();
    let numbers: Vec<_> = words(64).into_iter().zip(0..).map(|(word, i)| u128::from(word).pow(2) >> (2 * i)).collect();
    let mut floats: Vec<_> = (0..64).map(|i| (-4.3_f64).powi(i)).collect();
    floats[..3].copy_from_slice(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
    let (a, b, out) = (Buffer::new(&numbers), Buffer::new(&floats), Buffer::<[u128; 8]>::zeroed(64));
    gpu.run("wide_numbers", (1, 64), &[&a.address(), &b.address(), &out.address()]);
    assert_eq!(out.read(), numbers.into_iter().zip(floats).map(|(a, b)| numbers::wide(a, b)).collect::<Vec<_>>());
}

#[test]
fn copies_and_fills_are_whole() {
    let gpu = Gpu::new();
    let particles: Vec<_> = (0..100).map(|index| Particle(from_fn(|word| index * 100 + word as u32))).collect();
    for (kernel, threads) in [("copy_struct", 100), ("copy_large", 2)] {
        let (from, to) = (Buffer::new(&particles), Buffer::<Particle>::zeroed(100));
        gpu.run(kernel, (1, threads), &[&from.address(), &to.address()]);
        assert_eq!(to.read(), particles, "{kernel}");
    }
    let arrays = Buffer::new(&[[7_u64; 20]; 3]);
    gpu.run("zero_array", (1, 2), &[&arrays.address()]);
    assert_eq!(arrays.read(), [[0; 20], [0; 20], [7; 20]]);

    let mut rows = [from_fn::<u32, 64, _>(|index| words(64)[index] as u32); 256];
    let on_gpu = Buffer::new(&rows);
    gpu.run("move_within", (1, 256), &[&on_gpu.address()]);
    rows.iter_mut().enumerate().for_each(|(index, row)| memory::rearrange(row, index));
    assert_eq!(on_gpu.read(), rows);
}

#[test]
fn a_packed_static_holds_a_pointer() {
    let (gpu, out) = (Gpu::new(), Buffer::<u32>::zeroed(2));
    gpu.run("packed_static", (1, 2), &[&out.address()]);
    assert_eq!(out.read(), [11, 22]);
}

#[test]
fn a_value_comes_from_a_static_or_from_the_stack() {
    let (gpu, out) = (Gpu::new(), Buffer::<i16>::zeroed(8));
    gpu.run("static_or_stack", (1, 8), &[&10_i16, &out.address()]);
    assert_eq!(out.read(), [10, 12, 1, 1, 10, 12, 3, 3]);
}

#[test]
fn a_slice_is_a_pointer_and_a_length() {
    let (gpu, from, to) = (Gpu::new(), Buffer::new(&[1.0_f32, 2.0, 3.0, 4.0]), Buffer::<f32>::zeroed(4));
    gpu.run("scale", (1, 32), &[&from.address(), &3_usize, &2.0_f32, &to.address(), &4_usize]);
    assert_eq!(to.read(), [2.0, 4.0, 6.0, 0.0]);
}

#[test]
fn structs_carry_pointers() {
    let (gpu, from, to) = (Gpu::new(), Buffer::new(&[1_u32, 2, 3]), Buffer::<u32>::zeroed(3));
    let pair = [from.address(), to.address()];
    gpu.run("pointers_in_structs", (1, 3), &[&pair, &pair, &[pair[0], pair[0], pair[0], pair[1]]]);
    assert_eq!(to.read(), [3, 6, 9]);
}

#[test]
fn parameters_of_any_size_and_alignment_arrive() {
    let gpu = Gpu::new();
    let (first, second) = (Aligned(from_fn(|i| i as u32)), Aligned(from_fn(|i| 50 + i as u32)));
    let out = Buffer::<[u32; 3]>::zeroed(32);
    gpu.run("aligned", (1, 32), &[&1_u8, &first, &second, &out.address()]);
    assert_eq!(out.read(), (0..32).map(|i| [i, 50 + i, 0]).collect::<Vec<_>>());

    let out = Buffer::<u32>::zeroed(64);
    gpu.run("large", (1, 64), &[&from_fn::<u32, 2000, _>(|i| i as u32 + 1), &out.address()]);
    assert_eq!(out.read(), (0..64).map(|i| i * 31 + 1).collect::<Vec<_>>());
    gpu.run("changed", (1, 64), &[&first, &out.address()]);
    assert_eq!(out.read(), (0..64).map(|i| i % 32 + 1000 + (i + 1) % 32).collect::<Vec<_>>());

    let out = Buffer::<[i128; 7]>::zeroed(1);
    let (wide, padded) = (-1_i128 << 100, [0xffff_ff04_u32, 5]);
    gpu.run(
        "every_size",
        (1, 1),
        &[&1_u8, &-2_i8, &[1_u8, 2, 3], &wide, &padded, &[2_u16, 3, 4, 5, 6], &out.address()],
    );
    assert_eq!(out.read(), [[1, -2, 3, wide, 4, 5, 6]]);
}

#[test]
fn each_instance_is_a_kernel_with_its_own_bounds() {
    let (gpu, floats, bytes) = (Gpu::new(), Buffer::<[f32; 4]>::zeroed(128), Buffer::<[u8; 16]>::zeroed(128));
    gpu.run("fill_f32", (1, 128), &[&1.5_f32, &floats.address()]);
    gpu.run("fill_u8", (2, 64), &[&9_u8, &bytes.address()]);
    assert_eq!((floats.read(), bytes.read()), (vec![[1.5; 4]; 128], vec![[9; 16]; 128]));
    assert!(gpu.try_run("fill_u8", (1, 128), &[&9_u8, &bytes.address()]).is_err());
}

#[test]
fn each_shared_instance_has_a_buffer_and_dynamic_memory_one_start() {
    let (gpu, statics, dynamic) = (Gpu::new(), Buffer::zeroed(1), Buffer::zeroed(1));
    gpu.run("shared_addresses", (1, 1), &[&statics.address(), &dynamic.address()]);
    shared::check_addresses(statics.read()[0], dynamic.read()[0]);
}

#[test]
fn a_barrier_behind_an_indirect_call_is_met_by_all() {
    let gpu = Gpu::new();
    for kernel in ["barrier_through_dyn", "barrier_through_pointer"] {
        let out = Buffer::<u32>::zeroed(64);
        gpu.run(kernel, (1, 64), &[&out.address()]);
        assert_eq!(out.read(), (0..64).map(|i| if i % 2 == 1 { 163 - i } else { 0 }).collect::<Vec<_>>(), "{kernel}");
    }
}

#[test]
fn a_bounds_check_before_a_shuffle_passes() {
    let (gpu, words, out) = (Gpu::new(), Buffer::new(&from_fn::<u32, 32, _>(|i| i as u32)), Buffer::<u32>::zeroed(32));
    gpu.run("checked_then_shuffled", (1, 32), &[&words.address(), &32_usize, &out.address()]);
    assert_eq!(out.read(), (0..32).map(|lane| lane ^ 1).collect::<Vec<_>>());
}

#[test]
fn unrolled_accumulators_are_right() {
    let (gpu, out) = (Gpu::new(), Buffer::<[[f32; 64]; 2]>::zeroed(32));
    gpu.run("accumulators", (1, 32), &[&3_u32, &out.address()]);
    let value =
        |lane: usize, r: usize, c: usize| (0..3).fold(0, |acc, step| acc * (step + lane % 2) + step + c % 2 + r) as f32;
    assert_eq!(
        out.read(),
        (0..32).map(|lane| from_fn(|r| from_fn(|c| value(lane, r, c)))).collect::<Vec<[[f32; 64]; 2]>>()
    );
}
