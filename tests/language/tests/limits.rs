//! The limits sit well above real use.

use num_bigint::BigUint;
use ptx_runtime::ptx;

fn multiply(a: [u32; 128], b: [u32; 128]) -> [u32; 256] {
    let mut t = [0; 256];
    ptx! {
        for i in 0..128 {
            mad.lo.cc.u32 t[i], a[0], b[i], t[i];
            for j in 1..128 { madc.lo.cc.u32 t[i + j], a[j], b[i], t[i + j]; }
            addc.u32 t[i + 128], 0, 0;
            mad.hi.cc.u32 t[i + 1], a[0], b[i], t[i + 1];
            for j in 1..128 { madc.hi.cc.u32 t[i + j + 1], a[j], b[i], t[i + j + 1]; }
        }
    }
    t
}

#[test]
fn a_4096_bit_product_fits_in_one_block() {
    let mut random = fastrand::Rng::with_seed(1);
    for [a, b] in [[[u32::MAX; 128]; 2], [(); 2].map(|()| std::array::from_fn(|_| random.u32(..)))] {
        assert_eq!(BigUint::from_slice(&multiply(a, b)), BigUint::from_slice(&a) * BigUint::from_slice(&b));
    }
}
