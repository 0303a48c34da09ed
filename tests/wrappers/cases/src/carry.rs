use ptx_runtime::carry;

host! {
    use num_bigint::BigInt;

    use crate::harness::Value;

    /// Every type here is its limbs in memory, lowest first.
    fn big<T: Value>(value: T) -> BigInt {
        let bytes = unsafe { std::slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) };
        BigInt::from_bytes_le(num_bigint::Sign::Plus, bytes)
    }

    /// The low `T` of `value`'s two's complement.
    fn low<T: Value>(value: &BigInt) -> T {
        let mut bytes = value.to_signed_bytes_le();
        bytes.resize(size_of::<T>(), if *value < BigInt::ZERO { 0xff } else { 0 });
        unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
    }

    fn overflowing<T: Value>(value: BigInt) -> (T, bool) {
        (low(&value), value != big(low::<T>(&value)))
    }

    fn halves<T: Value>(value: BigInt) -> (T, T) {
        (low(&value), low(&(value >> (8 * size_of::<T>()))))
    }
}

macro_rules! every_width {
    ($name:ident, |$($arg:ident: $type:ty),+| $reference:expr; $narrow:literal, $wide:literal) => {
        case!($name, |$($arg: $type),+| carry::$name::<T>($($arg),+) => $reference; u32: $narrow, u64: $wide, u128: $narrow);
        every_width!(@arrays $name, ($($arg: $type),+), $reference, $narrow, 1 3 8);
    };
    (@arrays $name:ident, $args:tt, $reference:expr, $instructions:literal, $($limbs:literal)+) => {$(
        every_width!(@array $name, $args, $reference, $instructions, $limbs);
    )+};
    (@array $name:ident, ($($arg:ident: $type:ty),+), $reference:expr, $instructions:literal, $limbs:literal) => {
        const _: () = {
            type T = [u32; $limbs];
            case!(
                @one concat!(stringify!($name), "_", $limbs, "_limbs"), stringify!([u32; $limbs]), $instructions,
                ($($arg: $type),+), carry::$name::<T>($($arg),+), $reference
            );
        };
    };
}

every_width!(add_carry, |a: T, b: T, c: bool| overflowing::<T>(big(a) + big(b) + u8::from(c)); "addc.cc.u32", "addc.cc.u64");
every_width!(sub_borrow, |a: T, b: T, c: bool| overflowing::<T>(big(a) - big(b) - u8::from(c)); "addc.cc.u32", "addc.cc.u64");
every_width!(add, |a: T, b: T| overflowing::<T>(big(a) + big(b)); "addc.cc.u32", "addc.cc.u64");
every_width!(sub, |a: T, b: T| overflowing::<T>(big(a) - big(b)); "addc.cc.u32", "addc.cc.u64");
every_width!(mul, |a: T, b: T| halves::<T>(big(a) * big(b)); "madc.hi.u32", "mul.hi.u64");
every_width!(
    mad_wide_carry, |a: T, b: T, c: T, d: T| halves::<T>(big(a) * big(b) + big(c) + big(d));
    "madc.hi.u32", "madc.hi.u32"
);

// A carry that becomes a borrow, and the reverse: the hardware's flag has opposite senses for the two.
case!(
    carry_into_borrow, |a: u32, b: u32, c: u32| carry::sub_borrow::<u32>(c, a, carry::add::<u32>(a, b).1)
        => c.borrowing_sub(a, a.overflowing_add(b).1);
    "addc.cc"
);
case!(
    borrow_into_carry, |a: u32, b: u32, c: u32| carry::add_carry::<u32>(c, a, carry::sub::<u32>(a, b).1)
        => c.carrying_add(a, a < b);
    "addc.cc"
);
