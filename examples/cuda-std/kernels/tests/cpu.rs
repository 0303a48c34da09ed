//! The kernel, built with the real `cuda_std`, runs on the CPU model.

use ptx_example_cuda_std_kernels::weighted_sums;
use ptx_runtime::cpu;

#[test]
fn each_warp_gets_its_sum() {
    let weights = [3, 200, 0, 41];
    let bytes: Vec<u8> = (0..512_u32).map(|i| (i * i % 251) as u8).collect();
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let mut sums = [[0; 2]; 4];
    let out = sums.as_mut_ptr();
    cpu::launch(2, 64, || unsafe { weighted_sums(&words, u32::from_le_bytes(weights), out) });

    for (warp, found) in bytes.chunks(128).zip(sums) {
        let sum: u32 = warp.iter().zip(weights.iter().cycle()).map(|(&a, &b)| u32::from(a) * u32::from(b)).sum();
        assert_eq!(found, [sum, sum.ilog2()]);
    }
}
