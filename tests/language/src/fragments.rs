//! Invocations that `macro_rules!` put together.

use ptx_runtime::{kernels, ptx};

macro_rules! extract {
    ($type:ident, $a:expr, $start:literal) => {{
        let d;
        ptx! { bfe.$type d, $a, $start, 8; }
        d
    }};
}

macro_rules! binary {
    ($opcode:ident $(.$modifier:tt)*, $type:ty, $a:expr, $b:expr) => {{
        let d;
        ptx! { $opcode $(.$modifier)*.$type d, $a, $b; }
        d
    }};
}

macro_rules! pack {
    ($($part:expr),*) => {{
        let d;
        ptx! { mov.b64 d, {$($part),*}; }
        d
    }};
}

macro_rules! precedence {
    ($sum:expr, $flag:expr, $place:expr, $rounds:expr) => {{
        let (doubled, rotated, cast, chosen);
        ptx! {
            mov.u32 doubled, ($sum * 2);
            mov.u32 rotated, $sum.rotate_left(1);
            mov.u64 cast, $sum as u64;
            selp.u32 chosen, 1, 2, $flag;
            for i in $rounds { add.u32 $place, $place, ($sum * i); }
        }
        (doubled, rotated, cast, chosen)
    }};
}

macro_rules! define_in_kernels {
    ($name:ident($a:ident) = $sum:expr) => {
        kernels! {
            fn $name($a: u32) -> u32 {
                let d;
                ptx!< mov.u32 d, $sum >;
                d + $sum * 2
            }
        }
    };
}
define_in_kernels!(tripled(a) = (a & 0xff) + 1);

cases! { |a, b, t|
    fragments_are_opcodes_modifiers_and_operands {
        values![
            extract!(u32, a, 4), extract!(s32, a as i32, 4), binary!(mul.hi, u32, a, b), binary!(add, u32, a, -1),
            pack!(a, b), pack!(1, a as u16, 2, b as u16)
        ]
    } == values![
        a >> 4 & 0xff, (a >> 4) as i8, (u64::from(a) * u64::from(b)) >> 32, a.wrapping_sub(1),
        u64::from(b) << 32 | u64::from(a), u64::from(b) << 48 | 2 << 32 | u64::from(a & 0xffff) << 16 | 1
    ];

    fragments_keep_their_precedence {
        let (x, y, flag, mut total) = (a & 0xff, b & 0xff, a > b, [0]);
        let (doubled, rotated, cast, chosen) = precedence!(x + y, !flag, total[0], 1..3);
        values![doubled, rotated, cast, chosen, total[0], tripled(a)]
    } == {
        let sum = (a & 0xff) + (b & 0xff);
        values![sum * 2, sum * 2, sum, if a > b { 2 } else { 1 }, sum * 3, ((a & 0xff) + 1) * 3]
    };

    a_macros_names_stay_apart_from_its_users {
        let d = a;
        values![binary!(xor, b32, d, b)]
    } == values![a ^ b];
}
