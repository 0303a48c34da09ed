//! Which bytes a tensor copy moves, and where to.

use super::tensor_map::{Interleave, Swizzle, TensorMap, Traversal};
use crate::error::{FaultKind, Outcome, fault};
use ptx_model::Geometry;

/// Bytes that lie together in both memories.
pub(crate) struct Run {
    pub shared: u64,
    /// `None` outside the tensor.
    pub global: Option<u64>,
    pub len: u64,
}

/// The runs of a copy at the coordinates `at`, whose box starts at the shared address `start`.
///
/// A copy in im2col mode has `offsets`, which are empty for a store.
pub(crate) fn runs(
    map: &TensorMap,
    start: u64,
    at: &[i64],
    offsets: Option<&[i64]>,
    is_store: bool,
) -> Outcome<Vec<Run>> {
    let size = map.element.size() as i64;
    let wrong = |reason: &str| fault(FaultKind::Operands, reason);
    if at.len() != map.sizes.len() {
        return wrong("the tensor map has another number of dimensions");
    }
    let plain = (map.interleave != Interleave::None).then(|| map.without_interleave(at));
    let (map, at) = plain.as_ref().map_or((map, at), |(map, at)| (map, at));
    let (inner, rows) = match (&map.traversal, offsets) {
        _ if at[0] * size % 16 != 0 => return wrong("the box must start at a multiple of 16 bytes in its row"),
        (Traversal::Tiled(sizes), None) => (sizes[0].div_ceil(map.element_strides[0]), tiled_rows(map, sizes, at)?),
        (Traversal::Im2col { lower, upper, channels, pixels }, Some(offsets)) => {
            (*channels, im2col_rows(map, [lower, upper], *pixels, at, offsets))
        }
        _ => return wrong("of the tensor map and the instruction, only one is for im2col"),
    };
    let bytes = i64::from(inner) * size;
    // A swizzled row takes its whole span, unless it is a slice.
    let pitch = if map.swizzle == Swizzle::None || plain.is_some() { bytes as u64 } else { map.swizzle.span() };
    let inside = [-at[0], map.sizes[0] as i64 - at[0]].map(|end| (end * size).clamp(0, bytes) as u64);
    // A store writes whole pieces of 16 bytes, even past the end of a row.
    let inside = [inside[0], if is_store { inside[1].next_multiple_of(16) } else { inside[1] }];
    let mut runs = Vec::new();
    for (index, row) in rows.into_iter().enumerate() {
        let mut offset = 0;
        while offset < bytes as u64 {
            let is_inside = (inside[0]..inside[1]).contains(&offset);
            let end = if offset < inside[0] {
                inside[0]
            } else if is_inside {
                inside[1]
            } else {
                bytes as u64
            };
            let end = if map.swizzle == Swizzle::None { end } else { end.min((offset | 15) + 1) };
            let global =
                row.filter(|_| is_inside).map(|row| row.wrapping_add((at[0] * size) as u64).wrapping_add(offset));
            runs.push(Run {
                shared: map.swizzle.apply(start + index as u64 * pitch + offset, 0),
                global,
                len: end - offset,
            });
            offset = end;
        }
    }
    Ok(runs)
}

/// The address of the row that has these coordinates in all dimensions but the innermost, if it is in the tensor.
fn row_address(map: &TensorMap, coordinates: impl Iterator<Item = i64>) -> Option<u64> {
    coordinates.zip(&map.sizes[1..]).zip(&map.strides).try_fold(
        map.address,
        |address, ((coordinate, &size), &stride)| {
            ((coordinate as u64) < size).then(|| address.wrapping_add(stride.wrapping_mul(coordinate as u64)))
        },
    )
}

fn tiled_rows(map: &TensorMap, sizes: &[u32], at: &[i64]) -> Outcome<Vec<Option<u64>>> {
    let counts: Vec<i64> =
        sizes.iter().zip(&map.element_strides).map(|(size, &step)| size.div_ceil(step).into()).collect();
    let rows: i64 = counts[1..].iter().product();
    if rows as usize * 16 > Geometry::MOST_SHARED {
        return fault(FaultKind::Address, "the access is out of bounds: the box is larger than any shared memory");
    }
    let row = |mut index: i64| {
        let coordinate = |axis: usize| {
            let place = index % counts[axis];
            index /= counts[axis];
            at[axis] + place * i64::from(map.element_strides[axis])
        };
        row_address(map, (1..at.len()).map(coordinate))
    };
    Ok((0..rows).map(row).collect())
}

/// The filter's corner walks through the bounding box, and then on to the next image.
fn im2col_rows(
    map: &TensorMap,
    [lower, upper]: [&[i32]; 2],
    pixels: u32,
    at: &[i64],
    offsets: &[i64],
) -> Vec<Option<u64>> {
    let mut corner = at[1..].to_vec();
    let next = |_| {
        let row = row_address(map, corner.iter().enumerate().map(|(axis, at)| at + offsets.get(axis).unwrap_or(&0)));
        for (axis, at) in corner.iter_mut().enumerate() {
            let is_spatial = axis < lower.len();
            *at += if is_spatial { map.element_strides[axis + 1].into() } else { 1 };
            if !is_spatial || *at < map.sizes[axis + 1] as i64 + i64::from(upper[axis]) {
                break;
            }
            *at = lower[axis].into();
        }
        row
    };
    (0..pixels).map(next).collect()
}
