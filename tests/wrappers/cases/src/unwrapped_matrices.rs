//! The matrix instructions that have no wrapper: `wmma`, and padded and sparse products.

use ptx_runtime::{f16, kernel, ptx, thread};

use crate::matrices::*;

#[kernel]
pub unsafe fn wmma_product(a: *const u8, b: *const u8, c: *mut f32) {
    unsafe {
        ptx! {
            .reg .b32 x<8>, y<8>;
            .reg .f32 s<8>;
            wmma.load.a.sync.aligned.row.m16n16k16.f16 {for i in 0..8 { x[i] }}, [a];
            wmma.load.b.sync.aligned.col.m16n16k16.global.f16 {for i in 0..8 { y[i] }}, [b], 16;
            wmma.load.c.sync.aligned.row.m16n16k16.f32 {for i in 0..8 { s[i] }}, [c];
            wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32
                {for i in 0..8 { s[i] }}, {for i in 0..8 { x[i] }}, {for i in 0..8 { y[i] }}, {for i in 0..8 { s[i] }};
            wmma.store.d.sync.aligned.row.m16n16k16.f32 [c], {for i in 0..8 { s[i] }};
        }
    }
}

kernel_case! {
    wmma_product gpu_only covers { "" => "wmma.load.a wmma.load.b wmma.load.c wmma.mma wmma.store.d" }
    |device| {
        let [a, b] = [1, 2].map(|seed| random::<f16>(16, 16, seed));
        let [a_bytes, b_bytes] = [&a, &b].map(|matrix| device.buffer(&bytes::<f16>(matrix)));
        let c = device.buffer(&[100.0; 256]);
        launch!(device, wmma_product[1, 32](a_bytes.ptr(), b_bytes.ptr(), c.ptr()));
        assert_eq!(c.read(), product(&a, &b, 100).concat().into_iter().map(|sum| sum as f32).collect::<Vec<_>>());
    }
}

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[kernel]
pub unsafe fn padded_mma(a: *const u8, b: *const u8, sums: *mut [f32; 4]) {
    unsafe {
        let (a, b, sums) = (fragment::<2>(a, 8, 1), fragment::<2>(b, 8, 1), sums.add(thread::thread_idx_x() as usize));
        ptx! { mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 *sums, {a[0], 0, a[1], 0}, b, {0.0, 0.0, 0.0, 0.0}; }
    }
}

kernel_case! {
    padded_mma gpu_only covers { "" => "mma.m16n8k16" }
    |device| {
        let [a, b] = [1, 2].map(|seed| random::<f16>(8, 16, seed));
        let [a_bytes, b_bytes] = [&a, &b].map(|matrix| device.buffer(&bytes::<f16>(matrix)));
        let sums = device.buffer(&[100.0_f32; 128]);
        launch!(device, padded_mma[1, 32](a_bytes.ptr(), b_bytes.ptr(), sums.ptr().cast()));
        assert_eq!(from_accumulators(&sums.read(), 16), [product(&a, &b, 0), vec![vec![0; 8]; 8]].concat());
    }
}

/// This thread's metadata, when `indices` has 16 bits for each half of each row of 32. Even lanes give the left halves.
#[inline(always)]
unsafe fn metadata(indices: *const [u16; 2]) -> u32 {
    let thread = thread::thread_idx_x() as usize;
    let half = |row: usize| u32::from(unsafe { (*indices.add(thread / 32 * 16 + thread % 32 / 4 + row))[thread % 2] });
    half(0) | half(8) << 16
}

host! {
    /// A random A of `rows` × 32 with two zeros in each four: as it is, without those zeros, and where the others are.
    fn sparse(rows: usize) -> (Matrix, Matrix, Vec<[u16; 2]>) {
        let (kept, mut rng) = (random::<f16>(rows, 16, 1), fastrand::Rng::with_seed(2));
        let (mut whole, mut indices) = (vec![vec![0; 32]; rows], vec![[0; 2]; rows]);
        for (row, four) in (0..rows).flat_map(|row| (0..8).map(move |four| (row, four))) {
            let first = rng.usize(..3);
            let second = rng.usize(first + 1..4);
            whole[row][4 * four + first] = kept[row][2 * four];
            whole[row][4 * four + second] = kept[row][2 * four + 1];
            indices[row][four / 4] |= ((second << 2 | first) as u16) << (four % 4 * 4);
        }
        (whole, kept, indices)
    }
}

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[kernel]
pub unsafe fn sparse_mma(a: *const u8, indices: *const [u16; 2], b: *const u8, sums: *mut [f32; 4]) {
    unsafe {
        let (a, b, sums) = (fragment::<4>(a, 8, 2), fragment::<4>(b, 16, 1), sums.add(thread::thread_idx_x() as usize));
        ptx! {
            mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 *sums, a, b, *sums, metadata(indices), 0;
        }
    }
}

kernel_case! {
    sparse_mma gpu_only covers { "" => "mma.sp::ordered_metadata" }
    |device| {
        let ((a, kept, indices), b) = (sparse(16), random::<f16>(8, 32, 3));
        let [kept, b_bytes] = [&kept, &b].map(|matrix| device.buffer(&bytes::<f16>(matrix)));
        let (indices, sums) = (device.buffer(&indices), device.buffer(&[100.0_f32; 128]));
        launch!(device, sparse_mma[1, 32](kept.ptr(), indices.ptr(), b_bytes.ptr(), sums.ptr().cast()));
        assert_eq!(from_accumulators(&sums.read(), 16), product(&a, &b, 100));
    }
}

#[cfg(any(ptx_sm = "90a", not(ptx_build = "2")))]
#[kernel]
pub unsafe fn sparse_wgmma(a: *const u8, indices: *const [u16; 2], b: *const u8, out: *mut [f32; 4]) {
    use ptx_runtime::wgmma::{self, Descriptor, Swizzle};

    let tile = ptx_runtime::dynamic_shared::<crate::wgmma::Tiles>().cast::<f16>();
    let mut sums = [0.0; 4];
    unsafe {
        stage(tile, b, 512);
        let (a, metadata) = (fragment::<4>(a, 8, 2), metadata(indices));
        let b = Descriptor::swizzled(tile, Swizzle::Bytes64).bits();
        wgmma::fence(&mut sums);
        // B is negated.
        ptx! { wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 sums, a, b, metadata, 0, 1, 1, -1, 0; }
        wgmma::commit();
        wgmma::wait::<0>(&mut sums);
        *out.add(thread::thread_idx_x() as usize) = sums;
    }
}

kernel_case! {
    sparse_wgmma gpu_only covers { "" => "wgmma.mma_async.sp" }
    |device| {
        let ((a, kept, indices), b) = (sparse(64), random::<f16>(8, 32, 3));
        let (kept, tile) = (device.buffer(&bytes::<f16>(&kept)), device.buffer(&swizzled(&bytes::<f16>(&b), 64)));
        let (indices, sums) = (device.buffer(&indices), device.buffer(&[0.0_f32; 512]));
        launch!(device, sparse_wgmma[1, 128, 512](kept.ptr(), indices.ptr(), tile.ptr(), sums.ptr().cast()));
        let negated: Vec<_> = sums.read().into_iter().map(|sum| -sum).collect();
        assert_eq!(from_accumulators(&negated, 64), product(&a, &b, 0));
    }
}
