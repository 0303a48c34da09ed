//! Tensor maps. A GPU's 128 bytes are opaque, so the simulator's have a layout of their own.

use ptx_model::ops::float::{Arithmetic, ArithmeticOp, Encoding, Format};
use ptx_model::ops::{Int, Reduction, Update};

use crate::program::Field;

/// The type of a tensor's elements, in the order of `tensormap.replace`. The driver's order differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ElementType {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    F32Ftz,
    F64,
    Bf16,
    Tf32,
    Tf32Ftz,
}

impl ElementType {
    const ALL: [Self; 13] = {
        use ElementType::*;
        [U8, U16, U32, S32, U64, S64, F16, F32, F32Ftz, F64, Bf16, Tf32, Tf32Ftz]
    };

    /// The bytes of one.
    pub fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::U64 | Self::S64 | Self::F64 => 8,
            _ => 4,
        }
    }

    fn encoding(self) -> Option<Encoding> {
        match self {
            Self::F16 => Some(Encoding::F16),
            Self::Bf16 => Some(Encoding::Bf16),
            Self::F32 | Self::F32Ftz | Self::Tf32 | Self::Tf32Ftz => Some(Encoding::F32),
            Self::F64 => Some(Encoding::F64),
            _ => None,
        }
    }

    /// What a reduction does to one, if it can take the type.
    pub(crate) fn update(self, reduction: Reduction) -> Option<Update> {
        let Some(encoding) = self.encoding() else {
            let ty = Int { bits: 8 * self.size() as u32, signed: matches!(self, Self::S32 | Self::S64) };
            return (ty.bits >= 32).then_some(Update::Integer(reduction, ty));
        };
        let op = match reduction {
            Reduction::Add => ArithmeticOp::Add,
            Reduction::Min | Reduction::Max if self.size() == 2 => ArithmeticOp::extremum(reduction == Reduction::Max),
            _ => return None,
        };
        let mut arithmetic = Arithmetic::plain(op, Format::single(encoding));
        arithmetic.modifiers.ftz = matches!(self, Self::F32Ftz | Self::Tf32Ftz);
        Some(Update::Float(arithmetic))
    }
}

/// How the channels of a tensor are interleaved. With an interleave, the innermost dimension counts slices of that many
/// bytes, and the last but one chooses the channels of a slice. A copy takes one slice of each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Interleave {
    None,
    Bytes16,
    Bytes32,
}

/// How the 16-byte pieces of a box are shuffled in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Swizzle {
    None,
    Bytes32,
    Bytes64,
    Bytes128,
}

impl Swizzle {
    /// The bytes among which pieces change places.
    pub(crate) fn span(self) -> u64 {
        16 << self as u32
    }

    /// Where the piece that would be at a shared address is. The pattern repeats from `first_row` times 128 bytes on.
    #[inline]
    pub(crate) fn apply(self, address: u64, first_row: u64) -> u64 {
        address ^ ((address >> 7).wrapping_sub(first_row) & (self.span() / 16 - 1)) << 4
    }
}

/// Which elements one copy moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Traversal {
    /// A box of these sizes, innermost first.
    Tiled(Vec<u32>),
    /// Some channels of a run of pixels.
    Im2col {
        /// The offsets of the bounding box's first corner from the tensor's, for each dimension but the outer two.
        lower: Vec<i32>,
        /// Those of its last corner from the tensor's.
        upper: Vec<i32>,
        /// The channels of each pixel.
        channels: u32,
        /// The pixels.
        pixels: u32,
    },
}

/// The arguments of `cuTensorMapEncodeTiled` or `cuTensorMapEncodeIm2col`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct TensorMap {
    pub element: ElementType,
    pub address: u64,
    /// The elements along each dimension, innermost first.
    pub sizes: Vec<u64>,
    /// The bytes between neighbours along each dimension but the innermost.
    pub strides: Vec<u64>,
    pub traversal: Traversal,
    /// The step along each dimension.
    pub element_strides: Vec<u32>,
    pub interleave: Interleave,
    pub swizzle: Swizzle,
    /// Whether a load gives NaN outside the tensor, rather than zero.
    pub fills_with_nan: bool,
}

/// The offset of the bounding box's six 16-bit offsets, and of the byte that tells an im2col map.
const CORNERS: usize = 100;
const IS_IM2COL: usize = 117;

/// Where a field lies: its offset, the bytes of each of its values, and how many it has.
fn place(field: Field) -> (usize, usize, usize) {
    match field {
        Field::Address => (0, 8, 1),
        Field::Stride => (8, 8, 4),
        Field::Size => (40, 4, 5),
        Field::BoxSize => (60, 4, 5),
        Field::ElementStride => (80, 4, 5),
        Field::Rank => (112, 1, 1),
        Field::ElementType => (113, 1, 1),
        Field::Interleave => (114, 1, 1),
        Field::Swizzle => (115, 1, 1),
        Field::Fill => (116, 1, 1),
    }
}

/// `tensormap.replace`.
pub(crate) fn replace(bytes: &mut [u8; 128], field: Field, axis: usize, value: u64) {
    let (offset, size, count) = place(field);
    if axis < count {
        bytes[offset + axis * size..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
}

impl TensorMap {
    /// The bytes that a kernel is given.
    ///
    /// # Errors
    ///
    /// With the reason, if the driver refuses these arguments.
    pub fn encode(&self) -> Result<[u8; 128], String> {
        self.check()?;
        let mut bytes = [0; 128];
        let box_sizes = match &self.traversal {
            Traversal::Tiled(sizes) => sizes.clone(),
            Traversal::Im2col { lower, upper, channels, pixels } => {
                bytes[IS_IM2COL] = 1;
                for (index, &corner) in lower.iter().enumerate().chain((3..).zip(upper)) {
                    bytes[CORNERS + 2 * index..][..2].copy_from_slice(&(corner as i16).to_le_bytes());
                }
                vec![*channels, *pixels]
            }
        };
        let widen = |values: &[u32]| values.iter().map(|&value| value.into()).collect();
        let fields: [(Field, Vec<u64>); 10] = [
            (Field::Address, vec![self.address]),
            (Field::Stride, self.strides.clone()),
            (Field::Size, self.sizes.clone()),
            (Field::BoxSize, widen(&box_sizes)),
            (Field::ElementStride, widen(&self.element_strides)),
            (Field::Rank, vec![self.sizes.len() as u64 - 1]),
            (Field::ElementType, vec![self.element as u64]),
            (Field::Interleave, vec![self.interleave as u64]),
            (Field::Swizzle, vec![self.swizzle as u64]),
            (Field::Fill, vec![self.fills_with_nan.into()]),
        ];
        for (field, values) in fields {
            values.into_iter().enumerate().for_each(|(axis, value)| replace(&mut bytes, field, axis, value));
        }
        Ok(bytes)
    }

    /// The map that has these bytes.
    ///
    /// # Errors
    ///
    /// With the reason, if they are no valid map.
    pub fn decode(bytes: &[u8; 128]) -> Result<Self, String> {
        let read = |field: Field, count: usize| {
            let (offset, size, most) = place(field);
            let values = bytes[offset..].chunks(size).take(count.min(most));
            values.map(|value| value.iter().rfold(0, |whole, &byte| whole << 8 | u64::from(byte)))
        };
        let byte = |field| usize::from(bytes[place(field).0]);
        let rank = byte(Field::Rank) + 1;
        let boxes = |count| read(Field::BoxSize, count).map(|size| size as u32).collect::<Vec<_>>();
        let corners = |first: usize| {
            let corners = bytes[CORNERS + 2 * first..].chunks(2).take(rank.saturating_sub(2).min(3));
            corners.map(|corner| i16::from_le_bytes([corner[0], corner[1]]).into()).collect()
        };
        let interleaves = [Interleave::None, Interleave::Bytes16, Interleave::Bytes32];
        let swizzles = [Swizzle::None, Swizzle::Bytes32, Swizzle::Bytes64, Swizzle::Bytes128];
        let map = Self {
            element: *ElementType::ALL.get(byte(Field::ElementType)).ok_or("its element type is unknown")?,
            address: read(Field::Address, 1).sum(),
            // 2^32 is stored as 0.
            sizes: read(Field::Size, rank).map(|size| u64::from((size as u32).wrapping_sub(1)) + 1).collect(),
            strides: read(Field::Stride, rank - 1).collect(),
            traversal: match bytes[IS_IM2COL] {
                0 => Traversal::Tiled(boxes(rank)),
                _ => Traversal::Im2col {
                    lower: corners(0),
                    upper: corners(3),
                    channels: boxes(2)[0],
                    pixels: boxes(2)[1],
                },
            },
            element_strides: read(Field::ElementStride, rank).map(|stride| stride as u32).collect(),
            interleave: *interleaves.get(byte(Field::Interleave)).ok_or("its interleave is unknown")?,
            swizzle: *swizzles.get(byte(Field::Swizzle)).ok_or("its swizzle is unknown")?,
            fills_with_nan: byte(Field::Fill) != 0,
        };
        map.check().map(|()| map)
    }

    /// The map with no interleave that gives the same elements for a copy at `at`, and the coordinates in it.
    pub(crate) fn without_interleave(&self, at: &[i64]) -> (Self, Vec<i64>) {
        let bytes = 8 << self.interleave as u32;
        let (mut map, mut at, axis) = (self.clone(), at.to_vec(), self.sizes.len() - 2);
        let channels = bytes / self.element.size() as u32;
        let (slice, slices) = (at.remove(axis) as u64, map.sizes.remove(axis));
        map.address = map.address.wrapping_add(slice.wrapping_mul(map.strides.remove(axis - 1)));
        map.element_strides.remove(axis);
        at.insert(0, 0);
        map.sizes.insert(0, if slice < slices { channels.into() } else { 0 });
        map.strides.insert(0, bytes.into());
        map.element_strides.insert(0, 1);
        match &mut map.traversal {
            Traversal::Tiled(sizes) => {
                sizes.remove(axis);
                sizes.insert(0, channels);
            }
            Traversal::Im2col { channels: own, .. } => *own = channels,
        }
        (Self { interleave: Interleave::None, ..map }, at)
    }

    fn check(&self) -> Result<(), String> {
        let (rank, is_plain) = (self.sizes.len(), self.interleave == Interleave::None);
        let alignment = if self.interleave == Interleave::Bytes32 { 32 } else { 16 };
        let (inner, has_good_box) = match &self.traversal {
            Traversal::Tiled(sizes) => (
                sizes.first().copied().unwrap_or(0),
                sizes.len() == rank && sizes.iter().all(|size| (1..=256).contains(size)),
            ),
            Traversal::Im2col { lower, upper, channels, pixels } => {
                let limit = [1 << 15, 1 << 7, 1 << 4].get(rank.wrapping_sub(3)).copied().unwrap_or(0);
                let fits = |corner: &[i32]| {
                    corner.len() + 2 == rank && corner.iter().all(|offset| (-limit..limit).contains(offset))
                };
                let spatial = &self.sizes[usize::from(is_plain).min(rank)..];
                let has_area = |axis: usize| spatial[axis] as i64 + i64::from(upper[axis]) > lower[axis].into();
                let has_corners = rank >= 3 && fits(lower) && fits(upper) && (0..rank - 2).all(has_area);
                (*channels, has_corners && (1..=256).contains(channels) && (1..=1024).contains(pixels))
            }
        };
        let inner = u64::from(inner) * self.element.size() as u64;
        let rules = [
            (
                (if is_plain { 1 } else { 3 }..=5).contains(&rank),
                "it must have 1 to 5 dimensions, and with an interleave at least 3",
            ),
            (
                self.strides.len() + 1 == rank && self.element_strides.len() == rank,
                "its strides don't match its dimensions",
            ),
            (self.address.is_multiple_of(alignment), "its address is misaligned"),
            (self.sizes.iter().all(|size| (1..=1 << 32).contains(size)), "each size must be from 1 to 2^32"),
            (
                self.strides.iter().all(|&stride| stride < 1 << 40 && stride % alignment == 0),
                "each stride must be aligned, and below 2^40",
            ),
            (has_good_box, "a size of its box is out of range"),
            (inner.is_multiple_of(16), "a row of its box must be a multiple of 16 bytes"),
            (
                self.element_strides.iter().all(|stride| (1..=8).contains(stride)),
                "each element stride must be from 1 to 8",
            ),
            (
                !is_plain || self.swizzle == Swizzle::None || inner <= self.swizzle.span(),
                "a row of its box is wider than its swizzle",
            ),
            (
                self.interleave != Interleave::Bytes32 || self.swizzle == Swizzle::Bytes32,
                "its interleave needs the 32-byte swizzle",
            ),
            (!self.fills_with_nan || self.element.encoding().is_some(), "only floats can be filled with NaN"),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, reason)| Err(reason.to_string()))
    }
}
