//! The benchmark's GEMM, which has TMA with multicast, mbarriers, a cluster and `wgmma`.

use ptx_model_tests::random::Random;
use ptx_sim::{ElementType, Geometry, Interleave, Swizzle, TensorMap, Traversal};

use crate::samples::{Spread, fill};
use crate::{Argument, Case};

/// Whole tiles, a size that fills none, and one with more tiles than clusters.
pub const SIZES: [[u32; 3]; 3] = [[256, 256, 512], [100, 72, 40], [600, 520, 136]];

/// The kernel's PTX, as the present compiler makes it.
pub fn build() -> String {
    ptx_tests::Module::build(&ptx_tests::build("bench/gemm", "sm_90a")).ptx
}

/// A product of these sizes, on at most four clusters.
pub fn case(ptx: &str, [m, n, k]: [u32; 3]) -> Case {
    let name = format!("{m}x{n}x{k}");
    let random = &mut Random::named(&name);
    let map = |address, [columns, rows]: [u32; 2], height| TensorMap {
        element: ElementType::Bf16,
        address,
        sizes: vec![columns.into(), rows.into()],
        strides: vec![2 * u64::from(columns)],
        traversal: Traversal::Tiled(vec![64, height]),
        element_strides: vec![1; 2],
        interleave: Interleave::None,
        swizzle: Swizzle::Bytes128,
        fills_with_nan: false,
    };
    let mut arguments = [map(4, [k, m], 128), map(5, [k, n], 128), map(6, [n, m], 16)].map(Argument::Map).to_vec();
    arguments.push(Argument::Words(vec![m, n, k]));
    arguments.extend(
        [m, n].map(|rows| Argument::Input(fill(random, "bf16", Spread::Ordinary, (2 * rows * k) as usize).into())),
    );
    arguments.push(Argument::zeros((2 * m * n) as usize));
    let blocks = 2 * (m.div_ceil(256) * n.div_ceil(256)).min(4);
    let geometry = Geometry::new([blocks, 1, 1], [384, 1, 1]);
    Case { name, ptx: ptx.into(), kernel: "gemm".into(), geometry, arguments }
}
