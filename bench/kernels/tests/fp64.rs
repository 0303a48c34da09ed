//! The FP64 Montgomery product on the CPU model, against num-bigint.

use num_bigint::BigUint;
use ptx_bench_kernels::fp64::{Limbs, multiply, reduce, split};
use ptx_example_kernels::montgomery::MODULUS;

const FULL: u64 = (1 << 52) - 1;

fn number(limbs: Limbs) -> BigUint {
    limbs.iter().rfold(BigUint::ZERO, |number, &limb| (number << 52) + limb)
}

#[test]
fn products_are_congruent_and_small() {
    let p = BigUint::from_slice(&MODULUS);
    let mut random = fastrand::Rng::with_seed(52);
    // Empty and full limbs give the extremes of the differences and of the columns.
    let mut limb = || [0, FULL, random.u64(..=FULL)][random.usize(..3)];
    for _ in 0..300 {
        let (a, b) = ([(); 5].map(|()| limb()), [(); 5].map(|()| limb()));
        let (exact, product) = (number(a) * number(b), number(multiply(a, b)));
        assert_eq!((&product << 260) % &p, &exact % &p, "{a:x?} {b:x?}");
        assert!(product < &p * 113u32 / 100u32 + (exact >> 260), "{a:x?} {b:x?}");
    }
}

#[test]
fn the_modulus_reduces_to_zero_and_less_is_kept() {
    let mut less = MODULUS;
    less[0] -= 1;
    assert_eq!(reduce(split(MODULUS, 0)), [0; 8]);
    assert_eq!(reduce(split(less, 0)), less);
    assert_eq!(number(split(less, 4)), BigUint::from_slice(&less) << 4);
}
