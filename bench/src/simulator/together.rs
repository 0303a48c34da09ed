// Kernels whose 256 threads work together through shared memory. This file is built only for the GPU, after loops.rs.

/// What `dot` gives, by tiles of 16 by 16.
#[ptx_runtime::kernel]
unsafe fn run_tiled(words: &[u32; WORDS], out: *mut u32) {
    use ptx_runtime::thread::*;
    let (a, b) = (ptx_runtime::shared!([f32; 256]), ptx_runtime::shared!([f32; 256]));
    let (thread, block) = (thread_idx_x() as usize, block_idx_x() as usize);
    let (y, x) = (thread / 16 % 16, thread % 16);
    let (row, column, mut sum) = (block / 16 % 16 * 16 + y, block % 16 * 16 + x, -0.0_f32);
    unsafe {
        for first in (0..256).step_by(16) {
            a.at(16 * y + x).write(f32::from_bits(words[row * 256 + first + x]));
            b.at(16 * y + x).write(f32::from_bits(words[(first + y) * 256 + column]));
            sync_threads();
            for k in 0..16 {
                sum += a.at(16 * y + k).read() * b.at(16 * k + x).read();
            }
            sync_threads();
        }
        *out.add(row * 256 + column) = sum.to_bits();
    }
}

/// The running sums of each block's words, with two barriers for each addition.
#[ptx_runtime::kernel]
unsafe fn run_scan(words: &[u32; WORDS], out: *mut u32) {
    use ptx_runtime::thread::*;
    let (sums, thread) = (ptx_runtime::shared!([u32; 256]), thread_idx_x() as usize % 256);
    let index = block_idx_x() as usize * 256 + thread;
    let mut sum = words[index % WORDS];
    unsafe {
        for distance in (0..8).map(|round| 1 << round) {
            sums.at(thread).write(sum);
            sync_threads();
            if thread >= distance {
                sum = sum.wrapping_add(sums.at(thread - distance).read());
            }
            sync_threads();
        }
        *out.add(index) = sum;
    }
}
