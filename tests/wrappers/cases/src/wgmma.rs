use ptx_runtime::mma::{E4m3, E5m2, Register};
use ptx_runtime::wgmma::{self, Accumulators, Descriptor, Swizzle};
use ptx_runtime::{SharedPtr, bf16, dynamic_shared, f16, kernel, thread, unroll};

use crate::matrices::*;

/// Shared memory that starts where the swizzle does.
#[repr(align(1024))]
pub struct Tiles;

/// The bytes of A's tile, which B's follows.
const A_BYTES: usize = 64 * 128;

/// Multiplies rows of 128 bytes: first over the old sums with A in shared memory, then onto them with A in registers.
#[inline(always)]
unsafe fn twice<T: Copy, R: Register<T>, S: Copy, const LEN: usize>(
    [a, b]: [Descriptor<T>; 2],
    a_rows: *const u8,
    sums: *mut [S; LEN],
) where
    [S; LEN]: Accumulators<T> + wgmma::Registers,
    [R; 4]: wgmma::Registers,
{
    let (slice, out) = (32 / size_of::<T>(), sums.wrapping_add(thread::thread_idx_x() as usize));
    unsafe {
        let mut sums = *out;
        wgmma::fence(&mut sums);
        unroll::<4>(
            #[inline(always)]
            |k| wgmma::mma_async(&mut sums, a.add(k * slice), b.add(k * slice), k > 0),
        );
        for k in 0..4 {
            let mut a: [R; 4] = bytemuck::cast(fragment::<4>(a_rows.add(32 * k), 32, 2));
            wgmma::fence(&mut a);
            wgmma::mma_async_registers(&mut sums, &a, b.add(k * slice), true);
            wgmma::commit();
            wgmma::wait::<0>(&mut sums);
        }
        unroll::<LEN>(|i| (*out)[i] = sums[i]);
    }
}

macro_rules! multiply {
    ($($kernel:ident: $type:ident in $register:ty => $sum:ident, $k:literal, $name:literal;)*) => {$(
        #[kernel(max_threads = 128)]
        pub unsafe fn $kernel(tiles: *const u8, a_rows: *const u8, n64: *mut $sum, n128: *mut $sum, n256: *mut $sum) {
            let a = dynamic_shared::<Tiles>().cast::<$type>();
            let both = [Descriptor::swizzled(a, Swizzle::Bytes128), Descriptor::swizzled(a.byte_add(A_BYTES), Swizzle::Bytes128)];
            unsafe {
                stage(a, tiles, 5 * A_BYTES);
                twice::<_, $register, $sum, 32>(both, a_rows, n64.cast());
                twice::<_, u32, $sum, 64>(both, a_rows, n128.cast());
                twice::<_, u32, $sum, 128>(both, a_rows, n256.cast());
            }
        }

        kernel_case! {
            $kernel gpu_only covers {
                multiply!(@claim $type, $sum, 32) => concat!("wgmma.mma_async.m64n64k", $k, ".", $name),
                multiply!(@claim $type, $sum, 64) => concat!("wgmma.mma_async.m64n128k", $k, ".", $name),
                multiply!(@claim $type, $sum, 128) => concat!("wgmma.mma_async.m64n256k", $k, ".", $name),
                stringify!(wgmma::mma_async_registers<u32, $register, $type>()) => "wgmma.mma_async",
                "wgmma::fence<[_; 4]>" => "wgmma.fence",
                "wgmma::commit" => "wgmma.commit_group",
                "wgmma::wait<[_; 32]>" => "wgmma.wait_group",
            }
            |device| {
                let [a, b] = [64, 256].map(|rows| random::<$type>(rows, 4 * $k, rows as u64));
                let [a_rows, b_rows] = [&a, &b].map(|matrix| bytes::<$type>(matrix));
                let tiles = device.buffer(&swizzled(&[&a_rows[..], &b_rows].concat(), 128));
                let sums = [64, 128, 256].map(|n| device.buffer(&vec![$sum::from(100_u8); 64 * n]));
                let [n64, n128, n256] = sums.each_ref().map(|sums| sums.ptr());
                let a_rows = device.buffer(&a_rows);
                launch!(device, $kernel[1, 128, 5 * A_BYTES as u32](tiles.ptr(), a_rows.ptr(), n64, n128, n256));
                for (n, sums) in [64, 128, 256].into_iter().zip(sums) {
                    assert!(from_accumulators(&sums.read(), 64) == product(&doubled(&a), &b[..n], 0), "n = {n}");
                }
            }
        }
    )*};
    (@claim $type:ident, $sum:ident, $len:literal) => {
        stringify!(wgmma::mma_async<[$sum; $len], $type>() wgmma::mma_async_registers<[$sum; $len], $type>())
    };
}

multiply! {
    wgmma_of_f16: f16 in [f16; 2] => f32, 16, "f16";
    wgmma_of_bf16: bf16 in [bf16; 2] => f32, 16, "bf16";
    wgmma_of_tf32: f32 in f32 => f32, 8, "tf32";
    wgmma_of_e4m3: E4m3 in u32 => f32, 32, "e4m3";
    wgmma_of_e5m2: E5m2 in u32 => f32, 32, "e5m2";
    wgmma_of_i8: i8 in [i8; 4] => i32, 32, "s8";
    wgmma_of_u8: u8 in [u8; 4] => i32, 32, "u8";
}

/// The room for one matrix of 64 × 16 in any of the layouts.
const SLOT: usize = 4096;

/// Multiplies A and B in five ways. `tiles` has both in blocks, both with the 32-byte swizzle, both with the 64-byte
/// one, and both transposed.
#[kernel(max_threads = 128)]
pub unsafe fn wgmma_layouts(tiles: *const u8, a_rows: *const u8, out: *mut [f32; 32]) {
    let slot = |index: usize| -> SharedPtr<bf16> { dynamic_shared::<Tiles>().byte_add(index * SLOT).cast() };
    let in_blocks = |index| Descriptor::new(slot(index), 128, 256, None);
    let swizzled = |index, swizzle| Descriptor::swizzled(slot(index), swizzle);
    let transposed = |index| swizzled(index, Swizzle::Bytes128).transposed();
    let mut sums = [[[0.0; 8]; 4]; 5];
    unsafe {
        stage(slot(0), tiles, 8 * SLOT);
        let mut a = fragment::<4>(a_rows, 8, 2);
        wgmma::fence(&mut (&mut sums, &mut a));
        wgmma::mma_async(&mut sums[0], in_blocks(0), in_blocks(1), true);
        wgmma::mma_async(&mut sums[1], swizzled(2, Swizzle::Bytes32), swizzled(5, Swizzle::Bytes64), true);
        wgmma::mma_async(&mut sums[2], transposed(6), swizzled(3, Swizzle::Bytes32), true);
        wgmma::mma_async(&mut sums[3], swizzled(4, Swizzle::Bytes64), transposed(7), true);
        wgmma::mma_async_registers(&mut sums[4], &a, transposed(7), true);
        wgmma::commit();
        wgmma::wait::<0>(&mut (&mut sums, &mut a));
        for (way, &sums) in sums.iter().enumerate() {
            *out.add(128 * way + thread::thread_idx_x() as usize) = bytemuck::cast(sums);
        }
    }
}

kernel_case! {
    wgmma_layouts gpu_only covers {
        "wgmma::Descriptor::new, wgmma::Descriptor::swizzled, wgmma::Descriptor::transposed" => "wgmma.mma_async",
        "wgmma::mma_async_registers<[[f32; 8]; 4]>()" => "wgmma.mma_async",
    }
    |device| {
        let layouts: [fn(&Matrix) -> Vec<u8>; 4] = [
            |matrix| {
                let piece = |at: usize| matrix[at / 16 * 8 + at % 8][at / 8 % 2 * 8..][..8].to_vec();
                bytes::<bf16>(&(0..128).map(piece).collect::<Matrix>())
            },
            |matrix| swizzled(&bytes::<bf16>(matrix), 32),
            |matrix| swizzled(&bytes::<bf16>(&matrix.iter().map(|row| [&row[..], &[0; 16]].concat()).collect::<Matrix>()), 64),
            |matrix| {
                let column = |k: usize| matrix.iter().map(|row| row[k]).collect();
                swizzled(&bytes::<bf16>(&(0..16).map(column).collect::<Matrix>()), 128)
            },
        ];
        let [a, b] = [1, 2].map(|seed| random::<bf16>(64, 16, seed));
        let mut tiles = Vec::new();
        for tile in layouts.into_iter().flat_map(|layout| [&a, &b].map(layout)) {
            tiles.extend(tile);
            tiles.resize(tiles.len().next_multiple_of(SLOT), 0);
        }
        let (tiles, a_rows) = (device.buffer(&tiles), device.buffer(&bytes::<bf16>(&a)));
        let out = device.buffer(&vec![0.0_f32; 5 * 64 * 64]);
        launch!(device, wgmma_layouts[1, 128, 8 * SLOT as u32](tiles.ptr(), a_rows.ptr(), out.ptr().cast()));
        for (way, sums) in out.read().chunks(64 * 64).enumerate() {
            assert!(from_accumulators(sums, 64) == product(&a, &b, 0), "way {way}");
        }
    }
}

/// The rows along k of the matrices below, which makes two products.
const DEPTH: usize = 32;

/// A × B, where A has 64 columns in two panels of 64 bytes, and B has 256 in four of 128 bytes.
#[kernel(max_threads = 128)]
pub unsafe fn wgmma_panels(tiles: *const u8, out: *mut [f32; 128]) {
    let start = dynamic_shared::<Tiles>().cast::<bf16>();
    let a = Descriptor::swizzled(start, Swizzle::Bytes64).transposed_panels(DEPTH as u32);
    let b = Descriptor::swizzled(start.add(DEPTH * 64), Swizzle::Bytes128).transposed_panels(DEPTH as u32);
    let mut sums = [[0.0; 8]; 16];
    unsafe {
        stage(start, tiles, DEPTH * (64 + 256) * 2);
        wgmma::fence(&mut sums);
        for k in (0..DEPTH).step_by(16) {
            wgmma::mma_async(&mut sums, a.add(k * 32), b.add(k * 64), true);
        }
        wgmma::commit();
        wgmma::wait::<0>(&mut sums);
        *out.add(thread::thread_idx_x() as usize) = bytemuck::cast(sums);
    }
}

kernel_case! {
    wgmma_panels gpu_only covers {
        "wgmma::Descriptor::transposed_panels, wgmma::mma_async<[[f32; 8]; 16]>()" => "wgmma.mma_async.m64n256k16",
    }
    |device| {
        let in_panels = |matrix: &Matrix, columns: usize| {
            let rows = matrix.chunks(columns).flat_map(|panel| (0..DEPTH).map(move |k| panel.iter().map(|row| row[k]).collect()));
            swizzled(&bytes::<bf16>(&rows.collect::<Matrix>()), 2 * columns)
        };
        let [a, b] = [64, 256].map(|rows| random::<bf16>(rows, DEPTH, rows as u64));
        let tiles = [in_panels(&a, 32), in_panels(&b, 64)].concat();
        let (buffer, out) = (device.buffer(&tiles), device.buffer(&vec![0.0_f32; 64 * 256]));
        launch!(device, wgmma_panels[1, 128, tiles.len() as u32](buffer.ptr(), out.ptr().cast()));
        assert!(from_accumulators(&out.read(), 64) == product(&a, &b, 0));
    }
}
