//! What the tensor cores' cases share: random matrices, their product in plain Rust, and the layouts of fragments.
//!
//! The elements are small integers, so every type holds them and their sums exactly.

use ptx_runtime::{SharedPtr, thread};

/// Copies `bytes` to shared memory with the whole block.
#[inline(always)]
pub unsafe fn stage<T>(to: SharedPtr<T>, from: *const u8, bytes: usize) {
    for word in (thread::thread_idx_x() as usize..bytes / 4).step_by(thread::block_dim_x() as usize) {
        unsafe { to.cast::<u32>().add(word).write(*from.cast::<u32>().add(word)) };
    }
    #[cfg(ptx_sm = "90")]
    ptx_runtime::tma::fence_shared();
    thread::sync_threads();
}

/// This thread's registers of a matrix whose rows have `row_words`. They cover its 8 × 8 matrices column by column,
/// `down` to a column. Each further warp has the next 16 rows if `down` is 2.
#[inline(always)]
pub unsafe fn fragment<const N: usize>(matrix: *const u8, row_words: usize, down: usize) -> [u32; N] {
    let (warp, lane) = (thread::thread_idx_x() as usize / 32, thread::thread_idx_x() as usize % 32);
    let mut registers = [0; N];
    for (i, register) in registers.iter_mut().enumerate() {
        let (row, word) = (16 * warp + 8 * (i % down) + lane / 4, 4 * (i / down) + lane % 4);
        *register = unsafe { *matrix.cast::<u32>().add(row * row_words + word) };
    }
    registers
}

host! {
    use fastrand::Rng;
    use ptx_runtime::mma::{E4m3, E5m2};
    use ptx_runtime::{bf16, f16};

    pub type Matrix = Vec<Vec<i32>>;

    /// A type that holds the integers in `VALUES`.
    pub trait Exact {
        const VALUES: &[i32] = &[-3, -2, -1, 1, 2, 3];

        fn bytes(value: i32) -> Vec<u8>;
    }

    macro_rules! exact {
        ($($type:ty: $($values:expr)?, |$value:ident| $bytes:expr;)*) => {$(
            impl Exact for $type {
                $(const VALUES: &[i32] = &$values;)?

                fn bytes($value: i32) -> Vec<u8> {
                    $bytes.to_le_bytes().into()
                }
            }
        )*};
    }

    /// `magnitudes` has the bits of 1, 2 and 3.
    fn fp8(value: i32, magnitudes: [u8; 3]) -> u8 {
        u8::from(value < 0) << 7 | magnitudes[value.unsigned_abs() as usize - 1]
    }

    exact! {
        f16: , |value| f16::from_f32(value as f32);
        bf16: , |value| bf16::from_f32(value as f32);
        f32: , |value| (value as f32);
        f64: , |value| f64::from(value);
        E4m3: , |value| fp8(value, [0x38, 0x40, 0x44]);
        E5m2: , |value| fp8(value, [0x3c, 0x40, 0x42]);
        i8: [-128, -5, 1, 127], |value| (value as i8);
        u8: [1, 5, 128, 255], |value| (value as u8);
    }

    pub fn random<T: Exact>(rows: usize, columns: usize, seed: u64) -> Matrix {
        let mut rng = Rng::with_seed(seed);
        (0..rows).map(|_| (0..columns).map(|_| T::VALUES[rng.usize(..T::VALUES.len())]).collect()).collect()
    }

    /// The rows, one after another.
    pub fn bytes<T: Exact>(matrix: &[Vec<i32>]) -> Vec<u8> {
        matrix.concat().into_iter().flat_map(T::bytes).collect()
    }

    /// Rows of `row_bytes` as the swizzle of that size has them: bits 7 and up of an address flip bits 4 and up.
    pub fn swizzled(bytes: &[u8], row_bytes: usize) -> Vec<u8> {
        (0..bytes.len()).map(|at| bytes[at ^ (at / 128 % (row_bytes / 16) * 16)]).collect()
    }

    pub fn doubled(matrix: &[Vec<i32>]) -> Matrix {
        matrix.iter().map(|row| row.iter().map(|element| 2 * element).collect()).collect()
    }

    /// A × Bᵀ + `addend`.
    pub fn product(a: &[Vec<i32>], b: &[Vec<i32>], addend: i32) -> Matrix {
        let dot = |a: &Vec<i32>, b: &Vec<i32>| a.iter().zip(b).map(|(a, b)| a * b).sum::<i32>() + addend;
        a.iter().map(|a| b.iter().map(|b| dot(a, b)).collect()).collect()
    }

    /// The matrix whose accumulators are `sums`, which has all those of one thread and then the next's.
    pub fn from_accumulators<S: Copy + Into<f64>>(sums: &[S], rows: usize) -> Matrix {
        let per_thread = sums.len() / (2 * rows);
        let element = |row: usize, column: usize| {
            let thread = row / 16 * 32 + row % 8 * 4 + column % 8 / 2;
            let sum: f64 = sums[thread * per_thread + column / 8 * 4 + row % 16 / 8 * 2 + column % 2].into();
            assert_eq!(sum.fract(), 0.0);
            sum as i32
        };
        (0..rows).map(|row| (0..2 * per_thread).map(|column| element(row, column)).collect()).collect()
    }
}
