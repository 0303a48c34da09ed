use ptx_runtime::mma::{self, E4m3, E5m2};
use ptx_runtime::{bf16, f16, kernel, shared, thread, warp};

use crate::matrices::*;

host! {
    /// Four 8 × 8 matrices, in which each element is its own index.
    fn numbered() -> Vec<u16> {
        (0..256).collect()
    }

    /// What `lane` holds of one of those.
    fn pair(matrix: u32, lane: u32, transposed: bool) -> u32 {
        let element = |column| 64 * matrix + if transposed { 8 * column + lane / 4 } else { 8 * (lane / 4) + column };
        element(lane % 4 * 2) | element(lane % 4 * 2 + 1) << 16
    }
}

macro_rules! load {
    ($kernel:ident, $wrapper:ident, $transposed:literal, $instructions:literal) => {
        #[kernel]
        pub unsafe fn $kernel(matrices: *const u8, out: *mut [u32; 7]) {
            let (rows, lane) = (shared!([u128; 32]), warp::lane_id() as usize);
            unsafe {
                stage(rows, matrices, 512);
                let ([a], [b, c], [d, e, f, g]) = (
                    mma::$wrapper(rows.at(lane ^ 24)),
                    mma::$wrapper(rows.at(lane ^ 16)),
                    mma::$wrapper(rows.at(lane)),
                );
                *out.add(lane) = [a, b, c, d, e, f, g];
            }
        }

        kernel_case! {
            $kernel gpu_only covers { concat!("mma::", stringify!($wrapper)) => $instructions }
            |device| {
                let (matrices, out) = (device.buffer(&numbered()), device.buffer(&[[0; 7]; 32]));
                launch!(device, $kernel[1, 32](matrices.ptr().cast(), out.ptr()));
                let expected = (0..32).map(|lane| [3, 2, 3, 0, 1, 2, 3].map(|matrix| pair(matrix, lane, $transposed)));
                assert_eq!(out.read(), expected.collect::<Vec<_>>());
            }
        }
    };
}

load!(load_matrices, ldmatrix, false, "ldmatrix.x1 ldmatrix.x2 ldmatrix.x4");
load!(load_transposed, ldmatrix_trans, true, "ldmatrix.trans.x1 ldmatrix.trans.x2 ldmatrix.trans.x4");

macro_rules! store {
    ($kernel:ident, $wrapper:ident, $transposed:literal, $instructions:literal) => {
        #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
        #[kernel]
        pub unsafe fn $kernel(fragments: *const [u32; 7], out: *mut u128) {
            let (rows, lane) = (shared!([u128; 56]), warp::lane_id() as usize);
            unsafe {
                let [a, b, c, d, e, f, g] = *fragments.add(lane);
                mma::$wrapper(rows.at(lane), [a]);
                mma::$wrapper(rows.at(8 + lane), [b, c]);
                mma::$wrapper(rows.at(24 + lane), [d, e, f, g]);
                thread::sync_threads();
                (lane..56).step_by(32).for_each(|row| *out.add(row) = rows.at(row).read());
            }
        }

        kernel_case! {
            $kernel gpu_only covers { concat!("mma::", stringify!($wrapper)) => $instructions }
            |device| {
                let fragments = (0..32).map(|lane| [0, 1, 2, 3, 4, 5, 6].map(|matrix| pair(matrix, lane, $transposed)));
                let (fragments, out) = (device.buffer(&fragments.collect::<Vec<_>>()), device.buffer(&[0_u16; 448]));
                launch!(device, $kernel[1, 32](fragments.ptr(), out.ptr().cast()));
                assert_eq!(out.read(), (0..448).collect::<Vec<_>>());
            }
        }
    };
}

store!(store_matrices, stmatrix, false, "stmatrix.x1 stmatrix.x2 stmatrix.x4");
store!(store_transposed, stmatrix_trans, true, "stmatrix.trans.x1 stmatrix.trans.x2 stmatrix.trans.x4");

#[kernel]
pub unsafe fn transpose(fragments: *mut u32) {
    let fragment = fragments.wrapping_add(warp::lane_id() as usize);
    unsafe { *fragment = mma::movmatrix(*fragment) };
}

kernel_case! {
    transpose gpu_only covers { "mma::movmatrix" => "movmatrix.trans" }
    |device| {
        let fragments = |transposed| (0..32).map(|lane| pair(0, lane, transposed)).collect::<Vec<_>>();
        let buffer = device.buffer(&fragments(false));
        launch!(device, transpose[1, 32](buffer.ptr()));
        assert_eq!(buffer.read(), fragments(true));
    }
}

macro_rules! multiply {
    ($($kernel:ident, $sm:literal: $type:ident in $register:ty => $sum:ident, $instruction:literal;)*) => {$(
        #[cfg(any(ptx_sm = $sm, not(ptx_build = "2")))]
        #[kernel]
        pub unsafe fn $kernel(a: *const u8, b: *const u8, sums: *mut [$sum; 4]) {
            let sums = sums.wrapping_add(warp::lane_id() as usize);
            unsafe {
                let (a, b): ([u32; 4], [u32; 2]) = (fragment(a, 8, 2), fragment(b, 8, 1));
                let (typed_a, typed_b): ([$register; 4], [$register; 2]) = (bytemuck::cast(a), bytemuck::cast(b));
                *sums = mma::mma::<$type>(a, typed_b, mma::mma::<$type>(typed_a, b, *sums));
            }
        }

        kernel_case! {
            $kernel gpu_only covers { stringify!(mma::mma<$type, u32>() mma::mma<$register, $type>()) => $instruction }
            |device| {
                let [a, b] = [16, 8].map(|rows| random::<$type>(rows, 32 / size_of::<$type>(), rows as u64));
                let [a_bytes, b_bytes] = [&a, &b].map(|matrix| device.buffer(&bytes::<$type>(matrix)));
                let sums = device.buffer(&[$sum::from(100_u8); 128]);
                launch!(device, $kernel[1, 32](a_bytes.ptr(), b_bytes.ptr(), sums.ptr().cast()));
                assert_eq!(from_accumulators(&sums.read(), 16), product(&doubled(&a), &b, 100));
            }
        }
    )*};
}

multiply! {
    mma_of_f16, "80": f16 in [f16; 2] => f32, "mma.m16n8k16.f16";
    mma_of_bf16, "80": bf16 in [bf16; 2] => f32, "mma.m16n8k16.bf16";
    mma_of_tf32, "80": f32 in f32 => f32, "mma.m16n8k8.tf32";
    mma_of_i8, "80": i8 in [i8; 4] => i32, "mma.m16n8k32.s8";
    mma_of_u8, "80": u8 in [u8; 4] => i32, "mma.m16n8k32.u8";
    mma_of_e4m3, "89": E4m3 in u32 => f32, "mma.m16n8k32.e4m3";
    mma_of_e5m2, "89": E5m2 in u32 => f32, "mma.m16n8k32.e5m2";
}

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[kernel]
pub unsafe fn mma_of_f64(a: *const f64, b: *const f64, sums: *mut [f64; 2]) {
    let lane = warp::lane_id() as usize;
    unsafe { *sums.add(lane) = mma::mma_f64(*a.add(lane), *b.add(lane), *sums.add(lane)) };
}

kernel_case! {
    mma_of_f64 gpu_only covers { "mma::mma_f64" => "mma.m8n8k4.f64" }
    |device| {
        let [a, b] = [1, 2].map(|seed| random::<f64>(8, 4, seed));
        let [a_bytes, b_bytes] = [&a, &b].map(|matrix| device.buffer(&bytes::<f64>(matrix)));
        let sums = device.buffer(&bytes::<f64>(&[vec![100; 64]]));
        launch!(device, mma_of_f64[1, 32](a_bytes.ptr().cast(), b_bytes.ptr().cast(), sums.ptr().cast()));
        let sums = sums.read().as_chunks().0.iter().map(|&sum| f64::from_le_bytes(sum)).collect::<Vec<_>>();
        assert_eq!(sums, product(&a, &b, 100).concat().into_iter().map(f64::from).collect::<Vec<_>>());
    }
}
