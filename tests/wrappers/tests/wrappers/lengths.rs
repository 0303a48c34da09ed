//! The integer wrappers take no more machine instructions than the best other way to do their jobs.

use std::sync::LazyLock;

use ptx_tests::{Module, Scratch};

/// A name, the type of `x` and `y`, and the same step with a wrapper and in plain Rust.
const JOBS: [[&str; 4]; 11] = [
    [
        "mad_wide",
        "u64",
        "int::mad_wide((x >> 32) as u32, y as u32, x)",
        "((x >> 32) * (y & 0xffff_ffff)).wrapping_add(x)",
    ],
    [
        "mad_wide_signed",
        "i64",
        "int::mad_wide((x >> 32) as i32, y as i32, x)",
        "((x >> 32) * (y << 32 >> 32)).wrapping_add(x)",
    ],
    ["mul_hi", "u64", "int::mul_hi(x, y) ^ x", "x.carrying_mul(y, 0).1 ^ x"],
    ["sad", "u32", "int::sad(x, y, x)", "x.abs_diff(y).wrapping_add(x)"],
    ["mul_32", "u32", "mix(carry::mul(x, y))", "mix(x.carrying_mul(y, 0))"],
    ["mul_64", "u64", "mix(carry::mul(x, y))", "mix(x.carrying_mul(y, 0))"],
    ["mul_128", "u128", "carry::mul(x, y).0 ^ y", "x.wrapping_mul(y) ^ y"],
    ["mad_32", "u32", "mix(carry::mad_wide_carry(x, y, x, y))", "mix(x.carrying_mul_add(y, x, y))"],
    ["mad_64", "u64", "mix(carry::mad_wide_carry(x, y, x, y))", "mix(x.carrying_mul_add(y, x, y))"],
    ["add_128", "u128", "carry::add(x, y).0 ^ y", "x.wrapping_add(y) ^ y"],
    ["sub_128", "u128", "carry::sub(x, y).0 ^ y", "x.wrapping_sub(y) ^ y"],
];

const SOURCE: &str = "
use ptx_runtime::carry::{self, Modulus, montgomery_mul};
use ptx_runtime::{int, kernel, thread, unroll};

const BN254: Modulus<8> =
    Modulus::new([0xd87cfd47, 0x3c208c16, 0x6871ca8d, 0x97816a91, 0x8181585d, 0xb85045b6, 0xe131a029, 0x30644e72]);
const BLS12_381: Modulus<12> = Modulus::new([
    0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0,
    0xf38512bf, 0x64774b84, 0x434bacd7, 0x4b1ba7b6, 0x397fe69a, 0x1a0111ea,
]);

fn mix<T: core::ops::BitXor>((low, high): (T, T)) -> T::Output {
    low ^ high
}

macro_rules! chain {
    ($name:ident, $steps:literal, |$x:ident, $y:ident: $type:ty| $step:expr) => {
        #[kernel]
        pub unsafe fn $name(all: *mut [$type; 2]) {
            let pair = unsafe { &mut *all.add(thread::index_1d() as usize) };
            let [mut $x, $y] = *pair;
            unroll::<$steps>(#[inline(always)] |_| $x = $step);
            pair[0] = $x;
        }
    };
}

chain!(nothing, 1, |_x, y: [u32; 8]| y);
chain!(bn254, 1, |x, y: [u32; 8]| montgomery_mul(x, y, &BN254));
chain!(bls12_381, 1, |x, y: [u32; 12]| montgomery_mul(x, y, &BLS12_381));
";

static MODULE: LazyLock<Module> = LazyLock::new(|| {
    let chains = JOBS.map(|[name, ty, wrapper, plain]| {
        format!("chain!({name}, 8, |x, y: {ty}| {wrapper}); chain!(plain_{name}, 8, |x, y: {ty}| {plain});\n")
    });
    Scratch::new("wrapper-lengths", &(SOURCE.to_owned() + &chains.concat())).module("sm_90a")
});

/// The instructions that a kernel has beyond finding its data, loading it and storing it.
fn length(kernel: &str) -> usize {
    let [its, nothing] = [kernel, "nothing"].map(|name| {
        let sass = MODULE.sass(name);
        sass.instructions.len() - ["LDG", "STG", "NOP"].map(|name| sass.count(name)).iter().sum::<usize>()
    });
    its - nothing
}

#[test]
fn no_wrapper_is_longer_than_plain_rust() {
    for [name, ..] in JOBS {
        let (ours, plain) = (length(name), length(&format!("plain_{name}")));
        assert!(ours <= plain, "{name} takes {ours} instructions, and plain Rust {plain}:\n{}", MODULE.sass(name));
    }
}

#[test]
fn mad_wide_is_one_instruction() {
    assert_eq!([length("mad_wide"), length("mad_wide_signed")], [8, 8]);
}

/// sppark's counts are for sm_90a, with CUDA 13.0.
#[test]
fn a_montgomery_product_is_within_two_percent_of_spparks() {
    for (field, limbs, sppark) in [("bn254", 8, 183), ("bls12_381", 12, 376)] {
        let (sass, ours) = (MODULE.sass(field), length(field));
        println!("{field}: {ours} instructions, {} registers", sass.resources.registers);
        assert!((2 * limbs * limbs..=sppark * 102 / 100).contains(&ours), "{field} takes {ours}:\n{sass}");
        assert_eq!((sass.resources.stack, sass.resources.spill_stores), (0, 0), "{field}");
    }
}
