//! Tensor copies with random maps and coordinates: loads, stores and reductions, of boxes and in im2col mode.

use ptx_model_tests::random::Random;
use ptx_sim::{ElementType, Geometry, Interleave, Swizzle, TensorMap, Traversal};

use crate::samples::{Spread, fill};
use crate::{Argument, Case};

/// The bytes of shared memory that each case fills, and that a load's output shows.
const SHARED: usize = 16 << 10;

const TYPES: [(ElementType, &str, &[&str]); 13] = {
    use ElementType::*;
    const WORD: &[&str] = &["add", "min", "max", "inc", "dec", "and", "or", "xor"];
    const ORDERED: &[&str] = &["add", "min", "max"];
    [
        (U8, "u8", &[]),
        (U16, "u16", &[]),
        (U32, "u32", WORD),
        (S32, "s32", ORDERED),
        (U64, "u64", ORDERED),
        (S64, "s64", &["min", "max"]),
        (F16, "f16", ORDERED),
        (Bf16, "bf16", ORDERED),
        (F32, "f32", &["add"]),
        (F32Ftz, "f32", &["add"]),
        (F64, "f64", &[]),
        (Tf32, "f32", &[]),
        (Tf32Ftz, "f32", &[]),
    ]
};

/// All the cases.
pub fn cases() -> Vec<Case> {
    let kinds = [("load", 160), ("store", 40), ("reduce", 80), ("im2col-load", 50), ("im2col-store", 10)];
    let plain = kinds.into_iter().flat_map(|(kind, count)| (0..count).map(move |number| case(kind, number, false)));
    let interleaved =
        kinds.into_iter().flat_map(|(kind, count)| (0..count / 4).map(move |number| case(kind, number, true)));
    plain.chain(interleaved).collect()
}

fn case(kind: &str, number: usize, is_interleaved: bool) -> Case {
    let name = format!("{}{kind}-{number}", if is_interleaved { "interleaved-" } else { "" });
    let (random, is_load, is_im2col) = (&mut Random::named(&name), kind.ends_with("load"), kind.starts_with("im2col"));
    let types: Vec<_> = TYPES.iter().filter(|ty| kind != "reduce" || !ty.2.is_empty()).collect();
    let &&(element, ty, reductions) = random.pick(&types);
    let map = random_map(random, element, ty, is_load, is_im2col, if is_im2col || is_interleaved { 3 } else { 1 });
    let map = if is_interleaved { interleave(random, map) } else { map };
    let (rank, per_piece) = (map.sizes.len(), if is_interleaved { 1 } else { 16 / element.size() as u32 });
    // With an interleave, a copy takes one slice of channels, from the last dimension but one.
    let slice = is_interleaved.then(|| (8 << map.interleave as u32) / element.size() as u32);
    let mut at: Vec<i64> = map
        .sizes
        .iter()
        .map(|&size| i64::from(random.below(size as u32)) - i64::from(is_load && random.below(3) == 0))
        .collect();
    at[0] = at[0].div_euclid(per_piece.into()) * i64::from(per_piece);
    let (bytes, offsets) = match &map.traversal {
        Traversal::Tiled(sizes) => {
            let count = |axis: usize| sizes[axis].div_ceil(map.element_strides[axis]);
            ((0..rank).map(|axis| slice.filter(|_| axis + 2 == rank).unwrap_or(count(axis))).product(), String::new())
        }
        Traversal::Im2col { lower, channels, pixels, .. } => {
            at[rank - 1] = at[rank - 1].max(0);
            let spatial = &mut at[usize::from(!is_interleaved)..];
            lower.iter().zip(spatial).for_each(|(&lower, at)| *at = i64::from(lower) + i64::from(random.below(2)));
            (
                slice.unwrap_or(*channels) * pixels,
                format!(", {{{}}}", list(lower.iter().map(|_| random.below(3).into()))),
            )
        }
    };
    let (bytes, tensor) = (bytes as usize * element.size(), format!("[map, {{{}}}]", list(at.into_iter())));
    let mode = [["tile", "tile"], ["im2col_no_offs", "im2col"]][usize::from(is_im2col)][usize::from(is_load)];
    let copy = match kind {
        // It stops waiting after a while, so that a wrong count of bytes shows in the output and doesn't hang.
        _ if is_load => format!(
            "mbarrier.init.shared.b64 [tile+{SHARED}], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [tile+{SHARED}], {bytes};
            cp.async.bulk.tensor.{rank}d.shared::cluster.global.{mode}.mbarrier::complete_tx::bytes [tile], {tensor}, [tile+{SHARED}]{offsets};
            mov.u32 at, 0;
            WAIT: nanosleep.u32 1000; mbarrier.test_wait.parity.shared.b64 p, [tile+{SHARED}], 0;
            add.u32 at, at, 1; setp.lt.and.u32 q, at, 1000, !p; @q bra WAIT;
            @!p st.shared.u32 [tile+{}], 0xbad;",
            SHARED - 4
        ),
        "reduce" => format!("cp.reduce.async.bulk.tensor.{rank}d.global.shared::cta.{}.bulk_group {tensor}, [tile];", random.pick(reductions)),
        _ => format!("cp.async.bulk.tensor.{rank}d.global.shared::cta.{mode}.bulk_group {tensor}, [tile];"),
    };
    let each_word = |label: &str, access: &str| {
        format!(
            "shl.b32 at, t, 2; {label}: mad.wide.u32 from, at, 1, image; add.u32 to, at, tile; {access}
            add.u32 at, at, 1024; setp.lt.u32 p, at, {SHARED}; @p bra {label}; fence.proxy.async; bar.sync 0;"
        )
    };
    let ptx = format!(
        ".version 9.0\n.target sm_90a\n.address_size 64
        .extern .shared .align 1024 .b8 tiles[];
        .entry k(.param .u64 in_map, .param .u64 in_image, .param .u64 in_tensor) {{
        .reg .b32 t, tile, at, to, x; .reg .b64 map, image, from; .reg .pred p, q;
        mov.u32 t, %tid.x; mov.u32 tile, tiles; ld.param.u64 map, [in_map]; ld.param.u64 image, [in_image];
        {}
        setp.ne.u32 p, t, 0; @p bra COPIED;
        {copy}
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
        COPIED: bar.sync 0;
        {} }}",
        each_word("FILL", "ld.global.b32 x, [from]; st.shared.b32 [to], x;"),
        each_word("SHOW", "ld.shared.b32 x, [to]; st.global.b32 [from], x;"),
    );
    let extent = map.strides.last().map_or(element.size() as u64, |stride| *stride) * map.sizes[rank - 1];
    let spread = *random.pick(&[Spread::Ordinary, Spread::Subnormal, Spread::Bits]);
    let [image, tensor] =
        [SHARED, (extent as usize).next_multiple_of(16)].map(|bytes| fill(random, ty, spread, bytes).into());
    let [image, tensor] = if is_load {
        [Argument::Output(image), Argument::Input(tensor)]
    } else {
        [Argument::Input(image), Argument::Output(tensor)]
    };
    let geometry = Geometry { dynamic_shared: SHARED + 8, ..Geometry::new([1; 3], [256, 1, 1]) };
    Case {
        name,
        ptx: ptx.into(),
        kernel: "k".into(),
        geometry,
        arguments: vec![Argument::Maps(vec![map]), image, tensor],
    }
}

fn list(values: impl Iterator<Item = i64>) -> String {
    values.map(|value| value.to_string()).collect::<Vec<_>>().join(", ")
}

fn random_map(
    random: &mut Random,
    element: ElementType,
    ty: &str,
    is_load: bool,
    is_im2col: bool,
    least_rank: u32,
) -> TensorMap {
    let (rank, size) = ((least_rank + random.below(6 - least_rank)) as usize, element.size() as u32);
    let swizzle = *random.pick(&[Swizzle::None, Swizzle::Bytes32, Swizzle::Bytes64, Swizzle::Bytes128]);
    let pieces = if swizzle == Swizzle::None { 5 } else { 1 << swizzle as u32 };
    let inner = 16 * if random.below(3) == 0 { 1 + random.below(pieces) } else { pieces } / size;
    let mut sizes = vec![u64::from(1 + random.below(3 * inner))];
    sizes.extend((1..rank).map(|_| u64::from(3 + random.below(if rank > 3 { 3 } else { 12 }))));
    let mut stride = u64::from(size);
    let padded = |size: &u64| {
        stride = (stride * size).next_multiple_of(16) + 16 * u64::from(random.below(2));
        stride
    };
    let strides = sizes[..rank - 1].iter().map(padded).collect();
    let mut corner = |least: i32| (2..rank).map(|_| if is_load { least + random.below(2) as i32 } else { 0 }).collect();
    let traversal = match is_im2col {
        true => {
            Traversal::Im2col { lower: corner(-1), upper: corner(-1), channels: inner, pixels: 1 + random.below(100) }
        }
        false => Traversal::Tiled(
            [inner].into_iter().chain((1..rank).map(|_| 1 + random.below(if rank > 3 { 3 } else { 11 }))).collect(),
        ),
    };
    let is_strided = |axis: usize| axis > 0 && (!is_im2col || axis + 1 < rank);
    TensorMap {
        element,
        address: 2,
        sizes,
        strides,
        traversal,
        element_strides: (0..rank)
            .map(|axis| if is_strided(axis) && random.below(4) == 0 { 2 + random.below(2) } else { 1 })
            .collect(),
        interleave: Interleave::None,
        swizzle,
        fills_with_nan: ty.contains('f') && random.below(2) == 0,
    }
}

/// A map like `map`, whose innermost dimension counts slices of channels.
fn interleave(random: &mut Random, mut map: TensorMap) -> TensorMap {
    map.interleave = *random.pick(&[Interleave::Bytes16, Interleave::Bytes32]);
    map.swizzle = if map.interleave == Interleave::Bytes32 { Swizzle::Bytes32 } else { map.swizzle };
    (map.sizes[0], map.element_strides[0]) = ((3 + random.below(12)).into(), 1 + random.below(2));
    let mut stride = 8 << map.interleave as u32;
    for (padded, size) in map.strides.iter_mut().zip(&map.sizes) {
        stride = (stride * size).next_multiple_of(32) + 32 * u64::from(random.below(2));
        *padded = stride;
    }
    if let Traversal::Tiled(sizes) = &mut map.traversal {
        let rank = sizes.len();
        (sizes[0], sizes[rank - 2]) = (16 / map.element.size() as u32, 1 + random.below(40));
    }
    map
}
