//! Tensor maps, which tell the tensor memory accelerator of a tensor and of its tiles.

use std::marker::PhantomData;

use half::{bf16, f16};
use ptx_runtime::tma;

use crate::argument::{Argument, Arguments};
use crate::driver::{self, Handle, check};
use crate::error::{Result, ensure};
use crate::stream::Stream;

/// A type that a tensor can hold.
pub trait Element {
    /// Its `CUtensorMapDataType`.
    #[doc(hidden)]
    const CODE: u32;
}

macro_rules! elements {
    ($($type:ty = $code:literal),*) => {$(
        impl Element for $type {
            const CODE: u32 = $code;
        }
    )*};
}

elements!(u8 = 0, i8 = 0, u16 = 1, i16 = 1, u32 = 2, i32 = 3, u64 = 4, i64 = 5, f16 = 6, f32 = 7, f64 = 8, bf16 = 9);

/// Within how many bytes the 16-byte pieces of a tile's row change places in shared memory, to spread over its banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Swizzle {
    None,
    Bytes32,
    Bytes64,
    Bytes128,
}

/// The shape of a tensor of `T`, and that of the tile which one copy moves. Dimensions come innermost first.
///
/// ```
/// # #[cfg(feature = "cudarc")] mod example {
/// # use std::sync::Arc;
/// # use cudarc::driver::{CudaSlice, CudaStream};
/// use ptx_launch::{Result, Swizzle, TensorMap, Tiles};
///
/// /// A matrix with rows of 4096, in tiles of 64 rows of 32.
/// fn map(stream: &Arc<CudaStream>, matrix: &CudaSlice<f32>) -> Result<TensorMap> {
///     Tiles::new([4096, matrix.len() / 4096], [32, 64]).swizzle(Swizzle::Bytes128).map(stream, matrix)
/// }
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tiles<T, const RANK: usize> {
    sizes: [usize; RANK],
    strides: [usize; RANK],
    tile: [u32; RANK],
    swizzle: Swizzle,
    element: PhantomData<T>,
}

impl<T: Element, const RANK: usize> Tiles<T, RANK> {
    /// A tensor with no gaps and no swizzle. Outside it, a load gives zeros.
    pub fn new(sizes: [usize; RANK], tile: [u32; RANK]) -> Self {
        const { assert!(1 <= RANK && RANK <= 5, "a tensor map has 1 to 5 dimensions") };
        let strides = std::array::from_fn(|axis| sizes[..axis].iter().copied().fold(1, usize::saturating_mul));
        Self { sizes, strides, tile, swizzle: Swizzle::None, element: PhantomData }
    }

    /// The elements between neighbours along each dimension. The first must be 1.
    pub fn strides(self, strides: [usize; RANK]) -> Self {
        Self { strides, ..self }
    }

    /// How a tile lies in shared memory.
    pub fn swizzle(self, swizzle: Swizzle) -> Self {
        Self { swizzle, ..self }
    }

    /// The map of the tensor that starts at the start of `buffer`. It waits for the stream.
    ///
    /// # Errors
    ///
    /// With the rule that the shape breaks, if the buffer is too short or is misaligned, and if the driver refuses.
    pub fn map<'a, S: Stream>(&self, stream: &'a S, buffer: impl Argument<'a, &'a [T], S>) -> Result<TensorMap>
    where
        T: 'a,
    {
        let mut arguments = Arguments::new(stream);
        buffer.pass(&mut arguments);
        let (address, length) = arguments.latest;
        let made = self.check(address, length).and_then(|()| self.encode(address, stream.enter()?));
        made.map_err(|error| error.during("make a tensor map"))
    }

    fn byte_strides(&self) -> [u64; RANK] {
        self.strides.map(|stride| stride.saturating_mul(size_of::<T>()) as u64)
    }

    fn check(&self, address: u64, length: usize) -> Result {
        let Self { sizes, strides, tile, swizzle, .. } = *self;
        ensure!(
            sizes.iter().all(|&size| (1..=1 << 32).contains(&(size as u64))),
            "each of the sizes {sizes:?} must be from 1 to 2^32"
        );
        ensure!(
            tile.iter().all(|size| (1..=256).contains(size)),
            "each of the tile's sizes {tile:?} must be from 1 to 256"
        );
        ensure!(strides[0] == 1, "the innermost stride is {}, and must be 1", strides[0]);
        for &bytes in &self.byte_strides()[1..] {
            ensure!(
                bytes.is_multiple_of(16) && bytes < 1 << 40,
                "a stride of {bytes} bytes must be a multiple of 16, and below 2^40"
            );
        }
        let (row, span) = (tile[0] as usize * size_of::<T>(), 16 << swizzle as u32);
        ensure!(row.is_multiple_of(16), "a tile's row of {row} bytes must be a multiple of 16");
        ensure!(
            swizzle == Swizzle::None || row <= span,
            "a tile's row of {row} bytes is wider than the swizzle of {span}"
        );
        let needed = 1 + (0..RANK).map(|axis| (sizes[axis] as u128 - 1) * strides[axis] as u128).sum::<u128>();
        ensure!(needed <= length as u128, "the tensor spans {needed} elements, but the buffer has {length}");
        ensure!(address.is_multiple_of(16), "the buffer must be aligned to 16 bytes");
        Ok(())
    }

    fn encode(&self, address: u64, stream: Handle) -> Result<TensorMap> {
        let (sizes, strides, steps) = (self.sizes.map(|size| size as u64), self.byte_strides(), [1; RANK]);
        let mut map = TensorMap { bytes: Encoded([0; 128]), on_device: 0 };
        let bytes = map.bytes.0.as_mut_ptr();
        // SAFETY: each array has as many elements as the rank asks for, and the copy ends before `bytes` moves.
        unsafe {
            let (sizes, strides, tile, steps) =
                (sizes.as_ptr(), strides[1..].as_ptr(), self.tile.as_ptr(), steps.as_ptr());
            let (rank, swizzle) = (RANK as u32, self.swizzle as u32);
            check(driver::cuTensorMapEncodeTiled(
                bytes,
                T::CODE,
                rank,
                address,
                sizes,
                strides,
                tile,
                steps,
                0,
                swizzle,
                0,
                0,
            )?)?;
            check(driver::cuMemAlloc_v2(&mut map.on_device, size_of::<Encoded>())?)?;
            check(driver::cuMemcpyHtoDAsync_v2(map.on_device, bytes, size_of::<Encoded>(), stream)?)?;
            check(driver::cuStreamSynchronize(stream)?)?;
        }
        Ok(map)
    }
}

#[derive(Debug)]
#[repr(C, align(64))]
struct Encoded([u8; 128]);

/// A tensor map, with a copy in device memory. Pass a reference to it for a kernel's [`tma::TensorMap`] or pointer to one.
///
/// It doesn't borrow its buffer, so the launch's caller vouches that the buffer is still there, and may be written if
/// the kernel stores to it. Drop it while its context is current.
#[derive(Debug)]
pub struct TensorMap {
    bytes: Encoded,
    on_device: u64,
}

impl Drop for TensorMap {
    fn drop(&mut self) {
        // SAFETY: the memory is this map's own. If the context has gone, so has the memory.
        unsafe { driver::cuMemFree_v2(self.on_device) }.ok();
    }
}

macro_rules! passes {
    ($($parameter:ty => $field:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, S> Argument<'a, $parameter, S> for &'a TensorMap {
            fn pass(self, arguments: &mut Arguments<'a, S>) {
                arguments.push(&self.$field);
            }
        }
    )*};
}

passes!(*const tma::TensorMap => on_device, &tma::TensorMap => on_device, tma::TensorMap => bytes);
