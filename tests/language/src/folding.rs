//! What the macro computes itself: arithmetic, and the arms of `if`.

use ptx_runtime::{f16, ptx};

const FOUR: u32 = 4;

cases! { |a, b, t|
    a_suffix_types_the_arithmetic {
        let (signed, shifted, narrow, wide);
        ptx! {
            mov.s32 signed, (1i32 << 31 >> 31);
            mov.u32 shifted, ((0xffff_ffffu32 << 4) >> 8);
            mov.u32 narrow, (0xff_u8 << 4 >> 2);
            mov.u64 wide, (1u64 << 63 >> 1u8);
        }
        values![signed, shifted, narrow, wide]
    } == values![1_i32 << 31 >> 31, (0xffff_ffff_u32 << 4) >> 8, 0xff_u8 << 4 >> 2, 1_u64 << 62];

    without_a_suffix_the_slot_does {
        let (signed, unsigned, cut, inverted, named, short, exact, negative);
        ptx! {
            mov.s32 signed, (1 << 31 >> 31);
            mov.u32 unsigned, (1 << 31 >> 31);
            for i in 4..5 { mov.b32 cut, 0xffff_ffff << i >> 8; }
            mov.u32 inverted, const { !0 >> 4 };
            mov.s32 named, const { !0 >> FOUR };
            mov.u16 short, const { 0xffff << FOUR >> 8 };
            mov.u32 exact, ((1 << 32) - 1);
            mov.u32 negative, const { -2 };
        }
        values![signed, unsigned, cut, inverted, named, short, exact, negative]
    } == values![-1_i32, 1, 0xff_ffff, 0xfff_ffff, -1_i32, 0xff, u32::MAX, u32::MAX - 1];

    the_spelling_that_an_error_offers_for_a_literal_works {
        let (nibbles, scaled): ([f16; 2], [f16; 2]);
        ptx! {
            .reg .b32 word;
            lop3.b32 word, a, 0x000f000f, 0x64006400, 0xea;
            sub.f16x2 nibbles, word, const { 0x64086408_u32 };
            mul.f16x2 scaled, nibbles, const { [f16::from_f32_const(1.5); 2] };
        }
        values![nibbles[0].to_f32() as i32, (scaled[1].to_f32() * 2.0) as i32]
    } == values![(a & 15) as i32 - 8, 3 * ((a >> 16 & 15) as i32 - 8)];

    only_the_arm_that_holds_is_emitted {
        let (mut sum, halves, packed) = ([a, b, t], [a as u16, b as u16], &mut 0_u64);
        ptx! {
            for i in 0..3 {
                if i == 0 { add.cc.u32 sum[i], sum[i], b; }
                else if i < 2 && !(i % 2 != 1) { addc.cc.u32 sum[i], sum[i], a; }
                else { addc.u32 sum[i], sum[i], 0; }
                if i > 0 && 6 / i == 7 || false { no.such.instruction sum[i - 9]; }
            }
            mov.b64 *packed, {for i in 0..4 { if i < 2 { halves[i] } else { i } }};
        }
        values![sum[0], sum[1], sum[2], *packed]
    } == {
        let sum = (u128::from(t) << 64 | u128::from(b) << 32 | u128::from(a)) + (u128::from(a) << 32 | u128::from(b));
        values![sum as u32, (sum >> 32) as u32, (sum >> 64) as u32, 3 << 48 | 2 << 32 | u64::from(b << 16 | a & 0xffff)]
    };
}
