//! Tensor cores for a warpgroup: products of tiles in shared memory, which run while the threads go on (sm_90a).
//!
//! Each product adds A × Bᵀ to accumulators in registers. A has 64 rows, B has 64, 128 or 256, and each row is 32 bytes.
//! Warp `w` holds the 16 rows from `16 * w`; each four accumulators are 8 columns of them, laid out as in
//! [`mma`](crate::mma::mma).
//!
//! ```no_run
//! use ptx_runtime::wgmma::{self, Descriptor, Swizzle};
//! use ptx_runtime::{SharedPtr, bf16};
//!
//! /// A × Bᵀ, for A of 64 rows and B of 128. The rows have 64 elements, and TMA loaded them with its 128-byte swizzle.
//! unsafe fn product(a: SharedPtr<bf16>, b: SharedPtr<bf16>) -> [f32; 64] {
//!     let [a, b] = [a, b].map(|tile| Descriptor::swizzled(tile, Swizzle::Bytes128));
//!     let mut sums = [0.0; 64];
//!     unsafe {
//!         wgmma::fence(&mut sums);
//!         for k in 0..4 {
//!             wgmma::mma_async(&mut sums, a.add(16 * k), b.add(16 * k), true);
//!         }
//!         wgmma::commit();
//!         wgmma::wait::<0>(&mut sums);
//!     }
//!     sums
//! }
//! ```
//!
//! Other shapes, sparse products and `f16` sums are one line of `ptx!`, to which [`Descriptor::bits`] gives the operands.

use core::marker::PhantomData;

use crate::__private::Held;
use crate::mma::{E4m3, E5m2, Element, Register};
use crate::ptx;
use crate::{SharedPtr, bf16, f16};

/// How a tile's 16-byte pieces are shuffled over the banks, as in its tensor map. The number is the length of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    /// Rows of 128 bytes.
    Bytes128 = 1,
    /// Rows of 64 bytes.
    Bytes64 = 2,
    /// Rows of 32 bytes.
    Bytes32 = 3,
}

impl Swizzle {
    /// Where an element really is, given where it would be with no swizzle, in a tile that is aligned to eight rows.
    ///
    /// ```
    /// # use ptx_runtime::{SharedPtr, bf16, wgmma::Swizzle};
    /// let tile = SharedPtr::<[[bf16; 64]; 8]>::from_addr(1024);
    /// assert_eq!(Swizzle::Bytes128.locate(tile.at(1).at(0)), tile.at(1).at(8));
    /// ```
    #[inline(always)]
    pub const fn locate<T>(self, element: SharedPtr<T>) -> SharedPtr<T> {
        let pieces_in_row = 16 >> self as u32;
        SharedPtr::from_addr(element.addr() ^ (element.addr() / 128 % pieces_in_row * 16))
    }
}

/// Where a matrix is in shared memory, and how it is laid out. Unless it is `TRANSPOSED`, rows run along k.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor<T, const TRANSPOSED: bool = false> {
    /// The start and the leading offset. Kept apart from `high`, so that moving the start is a 32-bit addition.
    low: u32,
    /// The stride and the swizzle.
    high: u32,
    /// How far along m or n it is known to reach when it is transposed.
    columns: usize,
    element: PhantomData<T>,
}

impl<T: Element> Descriptor<T> {
    /// A tile whose rows follow one another, as TMA writes them. `tile` is aligned to eight rows.
    #[inline(always)]
    pub fn swizzled(tile: SharedPtr<T>, swizzle: Swizzle) -> Self {
        let row_bytes = 256 >> swizzle as u32;
        // The leading offset is unused until the tile is transposed and has several panels.
        Self { columns: row_bytes as usize / size_of::<T>(), ..Self::new(tile, 16, 8 * row_bytes, Some(swizzle)) }
    }

    /// Any layout, by the manual's leading and stride byte offsets. They and `start` are multiples of 16.
    ///
    /// With no swizzle, a matrix is made of blocks of 8 rows by 16 bytes. The leading offset is from a block to the one
    /// beside it, and the stride to the one below.
    #[inline(always)]
    pub fn new(start: SharedPtr<T>, leading_bytes: u32, stride_bytes: u32, swizzle: Option<Swizzle>) -> Self {
        let field = |bytes: u32| bytes >> 4 & 0x3fff;
        Self {
            low: field(leading_bytes) << 16 | field(start.addr()),
            high: swizzle.map_or(0, |swizzle| swizzle as u32) << 30 | field(stride_bytes),
            columns: usize::MAX,
            element: PhantomData,
        }
    }

    /// The same tile, with its rows running along m or n. Only 16-bit elements can be read so.
    ///
    /// A [`swizzled`](Self::swizzled) tile is then as wide as one of its rows, which is 64 elements at most. For a wider
    /// matrix, use [`transposed_panels`](Self::transposed_panels).
    #[inline(always)]
    pub fn transposed(self) -> Descriptor<T, true> {
        const { assert!(size_of::<T>() == 2, "`wgmma` transposes only `f16` and `bf16`") };
        Descriptor { low: self.low, high: self.high, columns: self.columns, element: PhantomData }
    }

    /// [`transposed`](Self::transposed), for swizzled tiles that stand side by side along m or n, and follow one another
    /// in memory, as TMA loads them box by box. Each has so many `rows` along k, which is a multiple of 8.
    ///
    /// ```
    /// # use ptx_runtime::{SharedPtr, bf16, wgmma::*};
    /// # let tiles = SharedPtr::<bf16>::from_addr(1024);
    /// // 32 × 128 elements, in two boxes of 32 × 64.
    /// let b = Descriptor::swizzled(tiles, Swizzle::Bytes128).transposed_panels(32);
    /// let by_hand = Descriptor::new(tiles, 32 * 128, 8 * 128, Some(Swizzle::Bytes128)).transposed();
    /// assert_eq!(b.bits(), by_hand.bits());
    /// ```
    #[inline(always)]
    pub fn transposed_panels(self, rows: u32) -> Descriptor<T, true> {
        // The stride spans eight rows.
        let leading = (rows / 8 * (self.high & 0x3fff)) & 0x3fff;
        Descriptor { low: leading << 16 | self.low & 0xffff, columns: usize::MAX, ..self.transposed() }
    }
}

impl<T, const TRANSPOSED: bool> Descriptor<T, TRANSPOSED> {
    /// The matrix that starts `count` elements further on, before the swizzle. They make a multiple of 16 bytes.
    #[inline(always)]
    #[must_use]
    pub const fn add(mut self, count: usize) -> Self {
        self.low = self.low.wrapping_add((count * size_of::<T>() / 16) as u32);
        self
    }

    /// The operand for a product that reads `columns` along m or n. The check is of constants, and leaves no code.
    #[inline(always)]
    #[track_caller]
    const fn spanning(self, columns: usize) -> u64 {
        assert!(
            !TRANSPOSED || columns <= self.columns,
            "this transposed tile is narrower than the product; give its panels' rows to `transposed_panels`"
        );
        self.bits()
    }

    /// The operand that `wgmma.mma_async` takes.
    #[inline(always)]
    pub const fn bits(self) -> u64 {
        (self.high as u64) << 32 | self.low as u64
    }
}

/// One thread's sums of products of `T`: an array of 32, 64 or 128, for a B of twice as many rows.
///
/// They may also come as an array of arrays of 8, each of which is the thread's part of a 16 × 16 square.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't accumulate products of `{T}`",
    note = "accumulators are an array of 32, 64 or 128 `f32`, or `i32` for integers, which may be in arrays of 8"
)]
pub trait Accumulators<T>: sealed::Shape<T> {}

#[diagnostic::do_not_recommend]
impl<T, S, const N: usize> Accumulators<T> for [[S; 8]; N] where Self: sealed::Shape<T> {}

/// What a product in flight may own: an array of accumulators or of A's registers, or an array of such arrays.
///
/// A pair names two of them, as in `fence(&mut (&mut sums, &mut a))`.
pub trait Registers: Held {}

impl<T: Held, const N: usize> Registers for [T; N] {}
impl<A: Registers, B: Registers> Registers for (&mut A, &mut B) {}

#[diagnostic::do_not_recommend]
impl<A: Held, B: Held> Held for (&mut A, &mut B) {
    #[inline(always)]
    fn hold(&mut self) {
        self.0.hold();
        self.1.hold();
    }
}

/// Starts `sums += A × Bᵀ`, or unless `accumulate`, `sums = A × Bᵀ`: `wgmma.mma_async`.
///
/// # Panics
///
/// If a [`transposed`](Descriptor::transposed) tile is narrower than the product.
///
/// # Safety
///
/// - The whole warpgroup makes this same call, with the same descriptors.
/// - A [`fence`] on `sums` has come since they were last touched, other than by these products.
/// - The tiles were written by TMA, or their writers have called [`fence_shared`](crate::tma::fence_shared).
/// - Until a [`wait`] covers the product, nothing else touches or moves `sums`, and nothing writes to the tiles.
#[inline(always)]
pub unsafe fn mma_async<T, const TRANS_A: bool, const TRANS_B: bool>(
    sums: &mut impl Accumulators<T>,
    a: Descriptor<T, TRANS_A>,
    b: Descriptor<T, TRANS_B>,
    accumulate: bool,
) {
    let (a, b) = (a.spanning(64), b.spanning(rows_of_b(sums)));
    unsafe { sums.start::<TRANS_A, TRANS_B>(a, b, accumulate) }
}

/// Each thread has two rows' worth of sums, shared among four lanes.
#[inline(always)]
const fn rows_of_b<S>(_: &S) -> usize {
    2 * size_of::<S>() / size_of::<f32>()
}

/// [`mma_async`] with A in registers, each warp's 16 rows laid out as for [`mma`](crate::mma::mma): `wgmma.mma_async`.
///
/// # Safety
///
/// As for [`mma_async`]. The [`fence`] and the [`wait`] cover `a` too.
#[inline(always)]
pub unsafe fn mma_async_registers<T, const TRANS_B: bool>(
    sums: &mut impl Accumulators<T>,
    a: &[impl Register<T>; 4],
    b: Descriptor<T, TRANS_B>,
    accumulate: bool,
) {
    let b = b.spanning(rows_of_b(sums));
    unsafe { sums.start_from_registers::<TRANS_B>(&bytemuck::cast(*a), b, accumulate) }
}

/// Orders earlier accesses to `registers` before the products that follow: `wgmma.fence`.
///
/// # Safety
///
/// The whole warpgroup makes this same call.
#[inline(always)]
pub unsafe fn fence(registers: &mut impl Registers) {
    unsafe {
        ptx! { #[holds(*registers)] wgmma.fence.sync.aligned; }
    }
}

/// Closes the products started since the last call into a group: `wgmma.commit_group`.
///
/// # Safety
///
/// The whole warpgroup makes this same call.
#[inline(always)]
pub unsafe fn commit() {
    unsafe {
        ptx! { wgmma.commit_group.sync.aligned; }
    }
}

/// Waits for all groups but the newest `PENDING`, and keeps uses of `registers` behind the wait: `wgmma.wait_group`.
///
/// # Safety
///
/// The whole warpgroup makes this same call.
#[inline(always)]
pub unsafe fn wait<const PENDING: u32>(registers: &mut impl Registers) {
    unsafe {
        ptx! { #[holds(*registers)] wgmma.wait_group.sync.aligned PENDING; }
    }
}

mod sealed {
    use bytemuck::{Pod, cast_mut};

    /// The methods are overridden only on a GPU. The CPU has no model of them, so its builds are spared expanding them.
    pub trait Shape<T> {
        unsafe fn start<const TRANS_A: bool, const TRANS_B: bool>(&mut self, _a: u64, _b: u64, _accumulate: bool) {
            panic!("`wgmma.mma_async` runs only on a GPU");
        }

        unsafe fn start_from_registers<const TRANS_B: bool>(&mut self, _a: &[u32; 4], _b: u64, _accumulate: bool) {
            panic!("`wgmma.mma_async` runs only on a GPU");
        }
    }

    /// Accumulators in arrays of 8, and the same in one array.
    pub trait Squares: Pod {
        type Flat: Pod;
    }

    macro_rules! squares {
        ($($count:literal)*) => {$(
            impl<S: Pod> Squares for [[S; 8]; $count] {
                type Flat = [S; 8 * $count];
            }
        )*};
    }

    squares!(4 8 16);

    impl<T, S, const N: usize> Shape<T> for [[S; 8]; N]
    where
        Self: Squares<Flat: Shape<T>>,
    {
        #[inline(always)]
        unsafe fn start<const TRANS_A: bool, const TRANS_B: bool>(&mut self, a: u64, b: u64, accumulate: bool) {
            unsafe { cast_mut::<_, <Self as Squares>::Flat>(self).start::<TRANS_A, TRANS_B>(a, b, accumulate) }
        }

        #[inline(always)]
        unsafe fn start_from_registers<const TRANS_B: bool>(&mut self, a: &[u32; 4], b: u64, accumulate: bool) {
            unsafe { cast_mut::<_, <Self as Squares>::Flat>(self).start_from_registers::<TRANS_B>(a, b, accumulate) }
        }
    }
}

/// Each line gives an element and its sum, their types in the mnemonic, and the shapes. Then come the operands that scale
/// A and B, and the constants that transpose them, where the instruction has those.
macro_rules! shapes {
    ($($element:ty => $sum:ty, $types:tt, $n64:ident $n128:ident $n256:ident, $scales:tt, $trans:tt;)+) => {$(
        shapes!(@ $element, [$sum; 32], $n64, $types, $scales, $trans);
        shapes!(@ $element, [$sum; 64], $n128, $types, $scales, $trans);
        shapes!(@ $element, [$sum; 128], $n256, $types, $scales, $trans);
    )+};
    (@ $element:ty, $sums:ty, $shape:ident, [$($type:ident).+], [$($scale:tt)*], [$($trans_a:ident $trans_b:ident)?]) => {
        impl Accumulators<$element> for $sums {}

        impl sealed::Shape<$element> for $sums {
            #[cfg(ptx_sm = "90a")]
            #[inline(always)]
            unsafe fn start<const TRANS_A: bool, const TRANS_B: bool>(&mut self, a: u64, b: u64, accumulate: bool) {
                unsafe {
                    ptx! {
                        wgmma.mma_async.sync.aligned.$shape.$($type).+
                            *self, a, b, accumulate $(, $scale)* $(, $trans_a as u32, $trans_b as u32)?;
                    }
                }
            }

            #[cfg(ptx_sm = "90a")]
            #[inline(always)]
            unsafe fn start_from_registers<const TRANS_B: bool>(&mut self, a: &[u32; 4], b: u64, accumulate: bool) {
                unsafe {
                    ptx! {
                        wgmma.mma_async.sync.aligned.$shape.$($type).+
                            *self, {a[0], a[1], a[2], a[3]}, b, accumulate $(, $scale)* $(, $trans_b as u32)?;
                    }
                }
            }
        }
    };
}

shapes! {
    f16 => f32, [f32.f16.f16], m64n64k16 m64n128k16 m64n256k16, [1 1], [TRANS_A TRANS_B];
    bf16 => f32, [f32.bf16.bf16], m64n64k16 m64n128k16 m64n256k16, [1 1], [TRANS_A TRANS_B];
    f32 => f32, [f32.tf32.tf32], m64n64k8 m64n128k8 m64n256k8, [1 1], [];
    E4m3 => f32, [f32.e4m3.e4m3], m64n64k32 m64n128k32 m64n256k32, [1 1], [];
    E5m2 => f32, [f32.e5m2.e5m2], m64n64k32 m64n128k32 m64n256k32, [1 1], [];
    i8 => i32, [s32.s8.s8], m64n64k32 m64n128k32 m64n256k32, [], [];
    u8 => i32, [s32.u8.u8], m64n64k32 m64n128k32 m64n256k32, [], [];
}
