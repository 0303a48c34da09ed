use ptx_runtime::int::{self, Dot, Integer, Narrow};

type Unsigned<T> = <T as Integer>::Unsigned;
type Wide<T> = <T as Narrow>::Wide;
type Sum<A, B> = <A as Dot<B>>::Sum;

host! {
    /// The number in `width` bits of `word` from `start` on.
    fn part(word: impl Into<i64>, start: u32, width: u32, signed: bool) -> i64 {
        let value = word.into() >> start & ((1 << width) - 1);
        if signed && value >> (width - 1) == 1 { value - (1 << width) } else { value }
    }

    fn high_half(a: i128, b: i128, bits: u32) -> i128 {
        // Only a product of two large `u64`s wraps, and its bits are still right.
        a.wrapping_mul(b) >> bits
    }
}

case!(
    sad, |a: T, b: T, c: Unsigned<T>| int::sad::<T>(a, b, c) => a.abs_diff(b).wrapping_add(c);
    u16: "sad.u16", i16: "sad.s16", u32: "sad.u32", i32: "sad.s32", u64: "sad.u64", i64: "sad.s64"
);
case!(
    mul_hi, |a: T, b: T| int::mul_hi::<T>(a, b) => high_half(a.into(), b.into(), T::BITS) as T;
    u16: "mul.hi.u16", i16: "mul.hi.s16", u32: "mul.hi.u32", i32: "mul.hi.s32", u64: "mul.hi.u64", i64: "mul.hi.s64"
);
case!(
    mul_wide, |a: T, b: T| int::mul_wide::<T>(a, b) => a as Wide<T> * b as Wide<T>;
    u16: "mul.wide.u16", i16: "mul.wide.s16", u32: "mul.wide.u32", i32: "mul.wide.s32"
);
case!(
    mad_wide, |a: T, b: T, c: Wide<T>| int::mad_wide::<T>(a, b, c) => c.wrapping_add(a as Wide<T> * b as Wide<T>);
    u16: "mad.wide.u16", i16: "mad.wide.s16", u32: "madc.hi.u32", i32: "madc.hi.s32"
);
case!(
    mul24, |a: T, b: T| int::mul24::<T>(a, b) => (part(a, 0, 24, T::MIN != 0) * part(b, 0, 24, T::MIN != 0)) as T;
    u32: "mul.lo", i32: "mul.lo"
);

/// `a` holds `$count` numbers, which go with the bytes of `b` from `$first` on.
macro_rules! dot {
    ($($name:ident = $wrapper:ident::<T, $b:ident>, $count:literal from $first:literal, $unsigned:literal, $signed:literal;)*) => {$(
        case!(
            $name, |a: T, b: $b, c: Sum<T, $b>| int::$wrapper::<T, $b>(a, b, c) => {
                let width = 32 / $count;
                let product = |i| part(a, width * i, width, T::MIN != 0) * part(b, 8 * ($first + i), 8, $b::MIN != 0);
                c.wrapping_add((0..$count).map(product).sum::<i64>() as _)
            };
            u32: $unsigned, i32: $signed
        );
    )*};
}

dot! {
    dp4a_by_u32 = dp4a::<T, u32>, 4 from 0, "dp4a.u32", "dp4a.s32.u32";
    dp4a_by_i32 = dp4a::<T, i32>, 4 from 0, "dp4a.u32.s32", "dp4a.s32";
    dp2a_by_u32 = dp2a::<T, u32>, 2 from 0, "dp2a.lo.u32", "dp2a.lo.s32.u32";
    dp2a_by_i32 = dp2a::<T, i32>, 2 from 0, "dp2a.lo.u32.s32", "dp2a.lo.s32";
    dp2a_hi_by_u32 = dp2a_hi::<T, u32>, 2 from 2, "dp2a.hi.u32", "dp2a.hi.s32.u32";
    dp2a_hi_by_i32 = dp2a_hi::<T, i32>, 2 from 2, "dp2a.hi.u32.s32", "dp2a.hi.s32";
}

/// These wrappers are plain Rust, so the reference is the model of the instruction that each is named for.
macro_rules! video_shifts {
    ($($name:ident = $shift:ident.$then:ident, $instructions:literal;)*) => {$(
        case!($name, |x: u32, n: u32, c: u32| int::$name(x, n, c) => {
            let d: u32;
            ptx_runtime::ptx! { $shift.u32.u32.u32.clamp.$then d, x, n, c; }
            d
        }; $instructions);
    )*};
}

video_shifts! {
    vshl_add = vshl.add, "shl add";
    vshl_min = vshl.min, "shl min";
    vshl_max = vshl.max, "shl max";
    vshr_add = vshr.add, "shr add";
    vshr_min = vshr.min, "shr min";
    vshr_max = vshr.max, "shr max";
}
