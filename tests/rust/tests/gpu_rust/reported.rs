//! The reproducers of public reports, against the same functions run natively.

use std::array::from_fn;

use ptx_rust_tests::reported::{CASES, Case, Memory, negated_maximum};

use crate::device::{Buffer, Gpu};
use crate::words;

/// Shift counts, the least integers, and floats: 1.5, -1, and quiet and signalling NaNs.
const EDGES: [u64; 18] = [
    0,
    1,
    15,
    32,
    63,
    64,
    1 << 32,
    (1 << 32) + 3,
    0x8000,
    1 << 31,
    1 << 63,
    u64::MAX,
    0x3fc0_0000,
    0xbff0 << 48,
    0x7fc0_1234,
    0x7f80_1234,
    0x7ff8 << 48,
    (0x7ff0 << 48) + 5,
];

#[test]
fn reported_miscompilations_are_absent() {
    let gpu = Gpu::new();
    let values = [&EDGES[..], &words(14)].concat();
    let inputs: Vec<_> = values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect();
    let contents = words(40 * inputs.len() as u64);
    let before: Vec<_> = contents.chunks(40).map(|chunk| Memory(from_fn(|at| chunk[at]))).collect();
    let (on_gpu, side) = (Buffer::new(&inputs), values.len() as u32);

    let first_difference = |&(kernel, native): &(&str, Case)| {
        let memory = Buffer::new(&before);
        gpu.run(kernel, (side, side), &[&on_gpu.address(), &memory.address()]);
        inputs.iter().zip(before.clone()).zip(memory.read()).find_map(|((&[a, b], mut expected), found)| {
            native(a, b, &mut expected);
            let at = (0..40).find(|&at| found.0[at] != expected.0[at])?;
            Some(format!("{kernel}({a:#x}, {b:#x}): word {at} is {:#x}, not {:#x}", found.0[at], expected.0[at]))
        })
    };
    let differences: Vec<_> = CASES.iter().filter_map(first_difference).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_maximum_of_three_keeps_a_negation() {
    let (gpu, out) = (Gpu::new(), Buffer::<i32>::zeroed(1));
    gpu.run("negated_maximum_of_parameters", (1, 1), &[&32_i32, &-2_i32, &out.address()]);
    assert_eq!(out.read(), [negated_maximum(32, -2)]);
}
