//! Rust operands: places, types, literals, constants and addresses.

use ptx_runtime::{bf16, f16, ptx};

const TABLE: [u32; 3] = [3, 5, 7];

fn field<const START: u32>(a: u32) -> u32 {
    let d;
    ptx! { bfe.u32 d, a, const { START * 2 }, const { size_of::<u64>() }; }
    d
}

fn logic<const TRUTH: u8>(a: u32, b: u32) -> u32 {
    let d;
    ptx! { lop3.b32 d, a, b, 0, TRUTH; }
    d
}

#[repr(C, packed)]
struct Packed(u8, u32);

#[repr(align(16))]
struct Aligned<T>(T);

cases! { |a, b, t|
    places_of_every_shape_are_written {
        let (mut nested, mut list, mut plain, mut packed) = ((0, (0, 0)), [0; 4], 0, Packed(0, a));
        let (reference, k) = (&mut plain, t as usize % 2);
        ptx! {
            mov.u32 nested.1.0, a;
            for i in 0..2 { add.u32 list[2 * k + i], b, i; }
            xor.b32 *reference, a, b;
            not.b32 packed.1, packed.1;
        }
        values![nested.1.0, nested.1.1, list[2 * k], list[2 * k + 1], plain, packed.1, packed.0]
    } == values![a, 0, b, b.wrapping_add(1), a ^ b, !a, 0];

    equal_places_are_one_operand {
        let (mut list, k) = ([a, b], t as usize % 2);
        ptx! { add.u32 list[k], list[k], 1; add.u32 list[k], list[k], list[k]; }
        values![list[k]]
    } == values![[a, b][t as usize % 2].wrapping_add(1).wrapping_mul(2)];

    expressions_are_evaluated_once_and_in_order {
        let mut count = 0;
        let mut next = || { count += 1; count };
        let mut list = [a; 4];
        let d;
        ptx! { sub.u32 d, next(), next(); @(a > b) mov.u32 list[next() as usize], 0; }
        values![d, list[3], count]
    } == values![u32::MAX, if a > b { 0 } else { a }, 3];

    expressions_keep_their_meaning {
        let (d, e, f, g);
        let signed = a as i32 >> 1;
        ptx! { add.u32 d, (a | b), b.rotate_left(3); mov.s32 e, -signed; mov.u64 f, signed as u64; mov.u32 g, (!a); }
        values![d, e, f, g]
    } == values![(a | b).wrapping_add(b.rotate_left(3)), -(a as i32 >> 1), a as i32 >> 1, !a];

    untyped_variables_infer_from_the_slot {
        let (small, d, e, x);
        small = 5;
        ptx! { mad.wide.u32 d, a, small, 0; xor.b32 e, a, b; mov.f32 x, 1.5; }
        values![d.count_ones(), e.count_zeros(), x.to_bits(), size_of_val(&d)]
    } == values![(u64::from(a) * 5).count_ones(), (a ^ b).count_zeros(), 1.5_f32.to_bits(), 8];

    bools_are_predicates {
        let (c, d, both, neither, p, q);
        c = a > b;
        ptx! { selp.u32 d, 10, 20, c; and.pred both, c, (a & 1 == 1); and.pred neither, !c, !(a & 1 == 1); setp.lt.u32 p|q, a, b; }
        values![d, both, neither, p, q]
    } == values![if a > b { 10 } else { 20 }, a > b && a & 1 == 1, a <= b && a & 1 == 0, a < b, a >= b];

    bytes_unpack_and_pack {
        let (p, q, r, s): (u8, u8, i8, u8);
        let (packed, widened, signed);
        ptx! { mov.b32 {p, q, r, s}, a; mov.b32 packed, {s, r, q, p}; cvt.u32.u8 widened, b as u8; cvt.s32.s8 signed, b as i8; }
        values![p, q, r, s, packed, widened, signed]
    } == values![a as u8, (a >> 8) as u8, (a >> 16) as i8, a >> 24, a.swap_bytes(), b as u8, b as i8];

    wider_integers_extend_as_the_mnemonic_says {
        let memory = Aligned([a, b]);
        let p = memory.0.as_ptr();
        let (unsigned, signed, bits, mut kept, low, high): (u32, i64, i32, u32, u16, u64);
        let mut mixed = a;
        kept = b;
        unsafe {
            ptx! {
                ld.u8 unsigned, [p]; ld.s16 signed, [p + 2]; ld.b16 bits, [p + 4];
                @(t & 1 == 0) ld.u8 kept, [p + 1];
                ld.v2.u16 {low, high}, [p];
                add.u32 mixed, mixed, 1; ld.v2.u8 {mixed, low}, [p];
            }
        }
        values![unsigned, signed, bits, kept, low, high, mixed]
    } == values![a & 0xff, (a >> 16) as i16, b & 0xffff, if t & 1 == 0 { a >> 8 & 0xff } else { b }, a >> 8 & 0xff, a >> 16, a & 0xff];

    halves_keep_their_types {
        let (h, g) = (f16::from_bits(a as u16 & 0x3fff), bf16::from_bits(b as u16 & 0x3fff));
        let (twice, pair, raw, wide): (f16, [f16; 2], u32, f32);
        ptx! { add.f16 twice, h, h; add.f16x2 pair, ([h, f16::ONE]), ([h, h]); neg.f16x2 raw, pair; cvt.f32.bf16 wide, g; }
        values![twice.to_bits(), pair[0].to_bits(), pair[1].to_bits(), raw >> 16, wide.to_bits()]
    } == {
        let h = f16::from_bits(a as u16 & 0x3fff).to_f32();
        let [twice, more] = [h + h, h + 1.0].map(|sum| f16::from_f32(sum).to_bits());
        values![twice, twice, more, more ^ 0x8000, (b & 0x3fff) << 16]
    };

    values_of_128_bits_keep_their_halves_in_order {
        let (wide, lo, hi, literal): (u128, u64, u64, u128);
        ptx! { mov.b128 literal, -1; }
        ptx! { mov.b128 wide, {u64::from(a), u64::from(b)}; mov.b128 {lo, hi}, (u128::from(b) << 64 | 9); }
        values![wide, wide >> 64, lo, hi, literal, literal >> 64]
    } == values![a, b, 9, b, u64::MAX, 0];

    arrays_stand_for_vectors {
        let (mut memory, loaded, sunk): (_, [u32; 4], u32);
        memory = Aligned([0_u32; 4]);
        let (p, stored) = (memory.0.as_mut_ptr(), [a, b, t, 4]);
        unsafe { ptx! { st.v4.u32 [p], stored; ld.v4.u32 loaded, [p]; ld.v2.u32 {_, sunk}, [p + 8]; } }
        values![loaded[0], loaded[1], loaded[2], loaded[3], sunk, memory.0[1]]
    } == values![a, b, t, 4, 4, b];

    offsets_are_constant_bytes {
        let memory = [a, b, t, 4];
        let (middle, mut got) = (memory.as_ptr().wrapping_add(1), [0; 5]);
        unsafe {
            ptx! {
                ld.u32 got[0], [middle - 4];
                ld.u32 got[1], [middle - const { size_of::<u32>() }];
                for i in 0..2 { ld.u32 got[2 + i], [middle + 4 * i + 4]; }
                ld.u32 got[4], [middle.byte_add(4 * (t as usize % 2))];
            }
        }
        values![got[0], got[1], got[2], got[3], got[4]]
    } == values![a, a, t, 4, if t & 1 == 0 { b } else { t }];

    literals_have_ptx_and_rust_spellings {
        let (mut ints, mut floats) = ([0; 4], [0.0; 2]);
        let (double, bits);
        ptx! {
            mov.u32 ints[0], -1; mov.u32 ints[1], 0xffU; mov.u32 ints[2], 7u32; mov.u32 ints[3], WARP_SZ;
            mov.f32 floats[0], 0f3F800000; mov.f32 floats[1], -1.5e-3; mov.f64 double, 0d4000000000000000; mov.b32 bits, 0f40000000;
        }
        values![ints[0], ints[1], ints[2], ints[3], floats[0].to_bits(), floats[1].to_bits(), double.to_bits(), bits]
    } == values![u32::MAX, 255, 7, 32, 1_f32.to_bits(), (-1.5e-3_f32).to_bits(), 2_f64.to_bits(), 2_f32.to_bits()];

    constants_become_immediates {
        let (mut sum, big, negative, half, bits);
        sum = a;
        ptx! {
            for i in 0..3 { mad.lo.u32 sum, sum, const { TABLE[i] }, TABLE[2 - i]; }
            mov.u64 big, const { 1 << 40 }; mov.s64 negative, const { -3_i8 };
            mul.rn.f32 half, 3.0, const { 1.0 / 2.0 }; mov.b32 bits, const { 1.5_f32 };
        }
        values![sum, big, negative, half.to_bits(), bits, field::<2>(a), logic::<0x3c>(a, b)]
    } == {
        let sum = (0..3).fold(a, |sum, i| sum.wrapping_mul(TABLE[i]).wrapping_add(TABLE[2 - i]));
        values![sum, 1_u64 << 40, -3_i64, 1.5_f32.to_bits(), 1.5_f32.to_bits(), a >> 4 & 0xff, a ^ b]
    };

    selectors_pick_bytes_of_rust_values {
        let pair = (a, b);
        let d;
        ptx! { vadd.u32.u32.u32 d, a.b1, pair.1.h1; }
        values![d]
    } == values![(a >> 8 & 0xff) + (b >> 16)];
}
