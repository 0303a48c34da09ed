use ptx_runtime::carry::{self, Modulus};

host! {
    use num_bigint::BigUint;

    fn expected<const N: usize>(a: [u32; N], b: [u32; N], modulus: [u32; N]) -> [u32; N] {
        let [a, b, modulus] = [a, b, modulus].map(|limbs| BigUint::from_slice(&limbs));
        assert!(a < modulus, "the case breaks the wrapper's rule");
        let inverse_radix = (BigUint::from(1_u32) << (32 * N)).modinv(&modulus).expect("the modulus is odd");
        let digits = (a * b * inverse_radix % modulus).to_u32_digits();
        std::array::from_fn(|i| digits.get(i).copied().unwrap_or(0))
    }
}

/// A number below `modulus`, made from any `limbs`. By its `kind`, it is small or lies just under the modulus.
#[inline(always)]
fn element<const N: usize>(mut limbs: [u32; N], kind: u8, modulus: [u32; N]) -> [u32; N] {
    if !carry::sub(limbs, modulus).1 {
        limbs[N - 1] = limbs[N - 1].checked_rem(modulus[N - 1]).unwrap_or(0);
    }
    if kind & 2 != 0 {
        limbs[1..].fill(0);
    }
    if !carry::sub(limbs, modulus).1 {
        limbs = [0; N];
    }
    if kind & 1 != 0 { carry::sub_borrow(modulus, limbs, true).0 } else { limbs }
}

/// The second factor may be any number. Half of the time it is an element too.
#[inline(always)]
fn factor<const N: usize>(limbs: [u32; N], kind: u8, modulus: [u32; N]) -> [u32; N] {
    if kind & 4 == 0 { element(limbs, kind, modulus) } else { limbs }
}

macro_rules! constant_moduli {
    ($($name:ident: $count:literal = $limbs:expr;)*) => {$(
        const _: () = {
            const P: [u32; $count] = $limbs;
            case!(
                $name, |a: [u32; $count], b: [u32; $count], j: u8, k: u8|
                    carry::montgomery_mul(element(a, j, P), factor(b, k, P), &const { Modulus::new(P) })
                    => expected(element(a, j, P), factor(b, k, P), P);
                "madc.hi.cc.u32"
            );
        };
    )*};
}

constant_moduli! {
    montgomery_bn254: 8 =
        [0xd87cfd47, 0x3c208c16, 0x6871ca8d, 0x97816a91, 0x8181585d, 0xb85045b6, 0xe131a029, 0x30644e72];
    montgomery_bls12_381: 12 = [
        0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0,
        0xf38512bf, 0x64774b84, 0x434bacd7, 0x4b1ba7b6, 0x397fe69a, 0x1a0111ea,
    ];
    montgomery_mersenne_127: 4 = [0xffffffff, 0xffffffff, 0xffffffff, 0x7fffffff];
    // These have no spare bit.
    montgomery_prime_128: 4 = [0xffffff61, 0xffffffff, 0xffffffff, 0xffffffff];
    montgomery_secp256k1: 8 =
        [0xfffffc2f, 0xfffffffe, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff];
    montgomery_p384: 12 = [
        0xffffffff, 0x00000000, 0x00000000, 0xffffffff, 0xfffffffe, 0xffffffff,
        0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff,
    ];
    // These have an odd number of limbs.
    montgomery_baby_bear: 1 = [0x78000001];
    montgomery_p224: 7 = [0x00000001, 0x00000000, 0x00000000, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff];
    montgomery_p521: 17 = { let mut limbs = [u32::MAX; 17]; limbs[16] = 0x1ff; limbs };
}

#[inline(always)]
fn odd<const N: usize>(mut limbs: [u32; N]) -> [u32; N] {
    limbs[0] |= 1;
    limbs
}

/// Each thread has a modulus of its own, with a spare bit or without.
macro_rules! any_moduli {
    ($($name:ident: $count:literal),*) => {$(
        case!(
            $name, |a: [u32; $count], b: [u32; $count], p: [u32; $count], j: u8, k: u8|
                carry::montgomery_mul(element(a, j, odd(p)), factor(b, k, odd(p)), &Modulus::new(odd(p)))
                => expected(element(a, j, odd(p)), factor(b, k, odd(p)), odd(p));
            "madc.hi.cc.u32"
        );
    )*};
}

any_moduli!(montgomery_1: 1, montgomery_2: 2, montgomery_3: 3, montgomery_4: 4, montgomery_8: 8, montgomery_12: 12);
