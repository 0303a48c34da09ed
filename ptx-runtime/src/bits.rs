//! Bit fields, bit counts, byte permutations and funnel shifts.
//!
//! ```
//! use ptx_runtime::bits::{bfe, bfi};
//!
//! let word = bfi(0xab_u32, 0x1111_1111, 8, 8);
//! assert_eq!((word, bfe(word, 8, 8)), (0x1111_ab11, 0xab));
//! ```

use crate::number::{Number, cast, implement, ternary};
use crate::ptx;

/// An integer of 32 or 64 bits.
pub trait Word: Number {}

/// An unsigned integer of 32 or 64 bits.
pub trait UnsignedWord: Word {}

implement!(Word for u32, i32, u64, i64);
implement!(UnsignedWord for u32, u64);

/// Runs an instruction whose mnemonic ends in the type of `T`. Within it, `Rust` is that type, or its unsigned twin.
macro_rules! typed {
    (bits $($rest:tt)+) => {
        match T::BITS {
            32 => typed!(@b32 u32, $($rest)+),
            _ => typed!(@b64 u64, $($rest)+),
        }
    };
    (integer $($rest:tt)+) => {
        match (T::SIGNED, T::BITS) {
            (false, 32) => typed!(@u32 u32, $($rest)+),
            (true, 32) => typed!(@s32 i32, $($rest)+),
            (false, _) => typed!(@u64 u64, $($rest)+),
            (true, _) => typed!(@s64 i64, $($rest)+),
        }
    };
    (@$ptx:ident $rust:ty, $opcode:ident($($value:ident),+ $(; $($plain:ident),+)?) -> $result:ty) => {{
        type Rust = $rust;
        let result: $result;
        ptx! { $opcode.$ptx result, $(cast::<T, Rust>($value)),+ $($(, $plain)+)?; }
        cast(result)
    }};
}

/// The position of the highest bit that is not a sign bit, or `u32::MAX` if there is none: `bfind`.
///
/// ```
/// # use ptx_runtime::bits::bfind;
/// assert_eq!([bfind(0b1010_u32), bfind(-5_i64), bfind(0_u32), bfind(-1_i32)], [3, 2, u32::MAX, u32::MAX]);
/// ```
#[inline(always)]
pub fn bfind<T: Word>(value: T) -> u32 {
    typed!(integer bfind(value) -> u32)
}

/// The `len` bits of `value` from bit `start` on, sign-extended if `T` is signed: `bfe`.
///
/// A field that runs past the top is cut there. Keep `start` and `len` below 256: above that, the 32-bit forms take
/// their low 8 bits and the 64-bit forms don't.
///
/// ```
/// # use ptx_runtime::bits::bfe;
/// assert_eq!((bfe(0x0f0_u32, 4, 4), bfe(0x0f0_i32, 4, 4)), (15, -1));
/// ```
#[inline(always)]
pub fn bfe<T: Word>(value: T, start: u32, len: u32) -> T {
    typed!(integer bfe(value; start, len) -> Rust)
}

/// `base`, with its `len` bits from bit `start` on replaced by the low bits of `insert`: `bfi`.
///
/// `start` and `len` are as for [`bfe`].
///
/// ```
/// assert_eq!(ptx_runtime::bits::bfi(0xab_u64, 0xffff, 4, 4), 0xffbf);
/// ```
#[inline(always)]
pub fn bfi<T: UnsignedWord>(insert: T, base: T, start: u32, len: u32) -> T {
    typed!(bits bfi(insert, base; start, len) -> Rust)
}

/// The number of leading zeros: `clz`.
///
/// ```
/// assert_eq!(ptx_runtime::bits::clz(0xff_u64), 56);
/// ```
#[inline(always)]
pub fn clz<T: Word>(value: T) -> u32 {
    typed!(bits clz(value) -> u32)
}

/// The number of ones: `popc`.
///
/// ```
/// assert_eq!(ptx_runtime::bits::popc(0b1011_u32), 3);
/// ```
#[inline(always)]
pub fn popc<T: Word>(value: T) -> u32 {
    typed!(bits popc(value) -> u32)
}

/// The bits in reverse order: `brev`.
///
/// ```
/// assert_eq!(ptx_runtime::bits::brev(0b11_u32), 0xc000_0000);
/// ```
#[inline(always)]
pub fn brev<T: Word>(value: T) -> T {
    typed!(bits brev(value) -> Rust)
}

/// A mask of `len` ones from bit `start` on, cut at the top: `bmsk.clamp`.
///
/// ```
/// # use ptx_runtime::bits::bmsk;
/// assert_eq!([bmsk(4, 8), bmsk(28, 8), bmsk(0, 32)], [0xff0, 0xf000_0000, u32::MAX]);
/// ```
#[inline(always)]
pub fn bmsk(start: u32, len: u32) -> u32 {
    let mask;
    ptx! { bmsk.clamp.b32 mask, start, len; }
    mask
}

/// The position of the `offset`-th one of `mask`, or `u32::MAX` if there is none: `fns`.
///
/// It counts from bit `base % 32` inclusive: upwards if `offset` is positive, and downwards if it is negative. An
/// `offset` of 0 looks at that bit alone.
///
/// ```
/// # use ptx_runtime::bits::fns;
/// assert_eq!([fns(0b1010_1010, 3, 2), fns(0b1010_1010, 3, -2), fns(0b1010_1010, 2, 0)], [5, 1, u32::MAX]);
/// ```
#[inline(always)]
pub fn fns(mask: u32, base: u32, offset: i32) -> u32 {
    let position;
    // SAFETY: the base is below 32. The offset is clamped because the hardware gives 0 for `i32::MIN`.
    unsafe {
        ptx! { fns.b32 position, mask, (base % 32), offset.max(-i32::MAX); }
    }
    position
}

/// Any bitwise function of three words: `lop3`. `TABLE` is that function of `0xf0`, `0xcc` and `0xaa`.
///
/// ```
/// const MAJORITY: u8 = 0xf0 & 0xcc | 0xf0 & 0xaa | 0xcc & 0xaa;
/// assert_eq!(ptx_runtime::bits::lop3::<MAJORITY>(0b1100, 0b1010, 0b0110), 0b1110);
/// ```
#[inline(always)]
pub fn lop3<const TABLE: u8>(a: u32, b: u32, c: u32) -> u32 {
    let d;
    ptx! { lop3.b32 d, a, b, c, const { TABLE as u32 }; }
    d
}

ternary! {
    /// The high half of `high:low << shift % 32`: `shf.l.wrap`. With equal halves, it rotates.
    funnel_shift_left(low, high, shift) = [shf.l.wrap.b32], (0xab00_0000, 0x12, 40) => 0x12ab;
    /// The low half of `high:low >> shift % 32`: `shf.r.wrap`. With equal halves, it rotates.
    funnel_shift_right(low, high, shift) = [shf.r.wrap.b32], (0xab00, 0x12, 40) => 0x1200_00ab;
    /// The high half of `high:low << shift.min(32)`: `shf.l.clamp`.
    funnel_shift_left_clamp(low, high, shift) = [shf.l.clamp.b32], (0xab, 0x12, 40) => 0xab;
    /// The low half of `high:low >> shift.min(32)`: `shf.r.clamp`.
    funnel_shift_right_clamp(low, high, shift) = [shf.r.clamp.b32], (0xab, 0x12, 40) => 0x12;

    /// Four of the eight bytes of `high:low`: `prmt`.
    ///
    /// Each of the low four nibbles of `selector` makes one byte of the result. Its low three bits pick a byte, and its
    /// top bit asks for that byte's sign in all eight bits.
    prmt(low, high, selector) = [prmt.b32], (0x3322_1100, 0xf766_5544, 0xf401) => 0xff44_0011;
    /// The four bytes of `high:low` from byte `selector % 4` upwards: `prmt.f4e`.
    prmt_forward_4_extract(low, high, selector) = [prmt.b32.f4e], (0x3322_1100, 0x7766_5544, 1) => 0x4433_2211;
    /// The four bytes of `high:low` from byte `selector % 4` downwards, going on from 0 to 7: `prmt.b4e`.
    prmt_backward_4_extract(low, high, selector) = [prmt.b32.b4e], (0x3322_1100, 0x7766_5544, 1) => 0x6677_0011;
    /// Byte `selector % 4` of `low`, four times: `prmt.rc8`. `high` is not used.
    prmt_replicate_8(low, high, selector) = [prmt.b32.rc8], (0x3322_1100, 0, 2) => 0x2222_2222;
    /// Half `selector % 2` of `low`, twice: `prmt.rc16`. `high` is not used.
    prmt_replicate_16(low, high, selector) = [prmt.b32.rc16], (0x3322_1100, 0, 1) => 0x3322_3322;
    /// `low`, with byte `selector % 4` copied over those below it: `prmt.ecl`. `high` is not used.
    prmt_edge_clamp_left(low, high, selector) = [prmt.b32.ecl], (0x3322_1100, 0, 2) => 0x3322_2222;
    /// `low`, with byte `selector % 4` copied over those above it: `prmt.ecr`. `high` is not used.
    prmt_edge_clamp_right(low, high, selector) = [prmt.b32.ecr], (0x3322_1100, 0, 1) => 0x1111_1100;
}
