//! Tensor maps.

use ptx_sim::{ElementType, Interleave, Swizzle, TensorMap, Traversal};

use crate::out::array;
use crate::report;
use crate::state::current;
use crate::status::{Error, Status, require};

/// In the order of `CUtensorMapDataType`.
const ELEMENTS: [ElementType; 13] = {
    use ElementType::*;
    [U8, U16, U32, S32, U64, S64, F16, F32, F64, Bf16, F32Ftz, Tf32, Tf32Ftz]
};
const INTERLEAVES: [Interleave; 3] = [Interleave::None, Interleave::Bytes16, Interleave::Bytes32];
const SWIZZLES: [Swizzle; 4] = [Swizzle::None, Swizzle::Bytes32, Swizzle::Bytes64, Swizzle::Bytes128];

type Encoded<'a> = Option<&'a mut [u8; 128]>;

/// The arguments that both kinds of map have.
struct Common {
    element: u32,
    rank: u32,
    address: u64,
    sizes: *const u64,
    strides: *const u64,
    steps: *const u32,
    interleave: u32,
    swizzle: u32,
    promotion: u32,
    fill: u32,
}

fn choose<T: Copy>(choices: &[T], index: u32) -> Status<T> {
    choices.get(index as usize).copied().ok_or(Error::INVALID_VALUE)
}

fn store(encoded: Encoded, map: &TensorMap) -> Status {
    let encoded = encoded.filter(|bytes| bytes.as_ptr().addr().is_multiple_of(64)).ok_or(Error::INVALID_VALUE)?;
    let refuse = |reason| report::refusal(Error::INVALID_VALUE, format_args!("a tensor map can't be made: {reason}"));
    *encoded = map.encode().map_err(refuse)?;
    Ok(())
}

impl Common {
    /// # Safety
    ///
    /// Each array must be as long as the rank asks for.
    unsafe fn encode(self, encoded: Encoded, traversal: impl FnOnce(usize) -> Status<Traversal>) -> Status {
        current::context()?;
        let rank = self.rank as usize;
        require((1..=5).contains(&rank) && self.promotion <= 3)?;
        let map = TensorMap {
            element: choose(&ELEMENTS, self.element)?,
            address: self.address,
            sizes: unsafe { array(self.sizes, rank) }?.to_vec(),
            strides: unsafe { array(self.strides, rank - 1) }?.to_vec(),
            traversal: traversal(rank)?,
            element_strides: unsafe { array(self.steps, rank) }?.to_vec(),
            interleave: choose(&INTERLEAVES, self.interleave)?,
            swizzle: choose(&SWIZZLES, self.swizzle)?,
            fills_with_nan: choose(&[false, true], self.fill)?,
        };
        store(encoded, &map)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuTensorMapEncodeTiled(
    encoded: Encoded,
    element: u32,
    rank: u32,
    address: u64,
    sizes: *const u64,
    strides: *const u64,
    box_sizes: *const u32,
    steps: *const u32,
    interleave: u32,
    swizzle: u32,
    promotion: u32,
    fill: u32,
) -> Status {
    let common = Common { element, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill };
    unsafe { common.encode(encoded, |rank| Ok(Traversal::Tiled(array(box_sizes, rank)?.to_vec()))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuTensorMapEncodeIm2col(
    encoded: Encoded,
    element: u32,
    rank: u32,
    address: u64,
    sizes: *const u64,
    strides: *const u64,
    lower: *const i32,
    upper: *const i32,
    channels: u32,
    pixels: u32,
    steps: *const u32,
    interleave: u32,
    swizzle: u32,
    promotion: u32,
    fill: u32,
) -> Status {
    let traversal = |rank: usize| {
        let corner = |offsets| unsafe { array(offsets, rank.saturating_sub(2)) }.map(<[i32]>::to_vec);
        Ok(Traversal::Im2col { lower: corner(lower)?, upper: corner(upper)?, channels, pixels })
    };
    let common = Common { element, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill };
    unsafe { common.encode(encoded, traversal) }
}

#[unsafe(no_mangle)]
extern "C" fn cuTensorMapReplaceAddress(encoded: Encoded, address: u64) -> Status {
    current::context()?;
    let map = encoded.as_deref().and_then(|bytes| TensorMap::decode(bytes).ok()).ok_or(Error::INVALID_VALUE)?;
    store(encoded, &TensorMap { address, ..map })
}
