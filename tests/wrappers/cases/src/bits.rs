use ptx_runtime::bits;

host! {
    /// Bit `at` of `value`, which is sign-extended without end.
    fn bit(value: i128, at: u32) -> bool {
        value >> at.min(127) & 1 == 1
    }

    fn from_bits(bit: impl Fn(u32) -> bool) -> u64 {
        (0..64).map(|at| u64::from(bit(at)) << at).sum()
    }

    fn field(value: i128, start: u32, len: u32, signed: bool) -> u64 {
        from_bits(|at| if at < len { bit(value, start + at) } else { signed && len > 0 && bit(value, start + len - 1) })
    }

    fn nth_one(mask: u32, base: u32, offset: i32) -> u32 {
        let way: Vec<u32> = match offset {
            0 => vec![base],
            1.. => (base..32).collect(),
            _ => (0..=base).rev().collect(),
        };
        let mut ones = way.into_iter().filter(|&at| bit(mask.into(), at));
        ones.nth(offset.unsigned_abs().max(1) as usize - 1).unwrap_or(u32::MAX)
    }

    fn both(low: u32, high: u32) -> u64 {
        u64::from(high) << 32 | u64::from(low)
    }

    /// The word whose byte `i` is byte `source(i)` of `high:low`.
    fn bytes(low: u32, high: u32, source: impl Fn(u32) -> u32) -> u32 {
        u32::from_le_bytes([0, 1, 2, 3].map(|i| both(low, high).to_le_bytes()[source(i) as usize]))
    }

    fn permuted(low: u32, high: u32, selector: u32) -> u32 {
        let picked = bytes(low, high, |i| selector >> (4 * i) & 7).to_le_bytes();
        let sign_if_asked = |i: usize| if selector >> (4 * i) & 8 == 0 { picked[i] } else { (picked[i] as i8 >> 7) as u8 };
        u32::from_le_bytes(std::array::from_fn(sign_if_asked))
    }
}

case!(
    bfind, |x: T| bits::bfind::<T>(x) => i128::from(x).max(!i128::from(x)).checked_ilog2().unwrap_or(u32::MAX);
    u32: "bfind.u32", i32: "bfind.s32", u64: "bfind.u64", i64: "bfind.s64"
);
case!(
    bfe, |x: T, start: u8, len: u8| bits::bfe::<T>(x, start.into(), len.into())
        => field(x.into(), start.into(), len.into(), T::MIN != 0) as T;
    u32: "bfe.u32", i32: "bfe.s32", u64: "bfe.u64", i64: "bfe.s64"
);
case!(
    bfi, |insert: T, base: T, start: u8, len: u8| bits::bfi::<T>(insert, base, start.into(), len.into())
        => from_bits(|at| match at.checked_sub(start.into()).filter(|&at| at < len.into()) {
            Some(at) => bit(insert.into(), at),
            None => bit(base.into(), at),
        }) as T;
    u32: "bfi.b32", u64: "bfi.b64"
);
case!(clz, |x: T| bits::clz::<T>(x) => x.leading_zeros(); u32: "clz.b32", i32: "clz.b32", u64: "clz.b64", i64: "clz.b64");
case!(popc, |x: T| bits::popc::<T>(x) => x.count_ones(); u32: "popc.b32", i32: "popc.b32", u64: "popc.b64", i64: "popc.b64");
case!(brev, |x: T| bits::brev::<T>(x) => x.reverse_bits(); u32: "brev.b32", i32: "brev.b32", u64: "brev.b64", i64: "brev.b64");
case!(bmsk, |start: u32, len: u32| bits::bmsk(start, len) => from_bits(|at| at >= start && at - start < len) as u32; "bmsk.clamp");
case!(fns, |mask: u32, base: u32, offset: i32| bits::fns(mask, base, offset) => nth_one(mask, base % 32, offset); "fns.b32");
case!(fns_near, |mask: u32, base: u32, n: i32| bits::fns(mask, base, n % 9) => nth_one(mask, base % 32, n % 9); "fns.b32");
case!(
    lop3, |a: u32, b: u32, c: u32| bits::lop3::<{ 0xf0 & !0xcc ^ 0xaa }>(a, b, c) => a & !b ^ c;
    "lop3.b32"
);

macro_rules! of_three_words {
    (|$low:ident, $high:ident, $n:ident| $($name:ident, $instruction:literal => $reference:expr;)*) => {$(
        case!($name, |$low: u32, $high: u32, $n: u32| bits::$name($low, $high, $n) => $reference; $instruction);
    )*};
}

of_three_words! { |low, high, n|
    funnel_shift_left, "shf.l.wrap" => (both(low, high) << (n % 32) >> 32) as u32;
    funnel_shift_right, "shf.r.wrap" => (both(low, high) >> (n % 32)) as u32;
    funnel_shift_left_clamp, "shf.l.clamp" => (both(low, high) << n.min(32) >> 32) as u32;
    funnel_shift_right_clamp, "shf.r.clamp" => (both(low, high) >> n.min(32)) as u32;
    prmt, "prmt.b32" => permuted(low, high, n);
    prmt_forward_4_extract, "prmt.f4e" => bytes(low, high, |i| n % 4 + i);
    prmt_backward_4_extract, "prmt.b4e" => bytes(low, high, |i| (8 + n % 4 - i) % 8);
    prmt_replicate_8, "prmt.rc8" => bytes(low, high, |_| n % 4);
    prmt_replicate_16, "prmt.rc16" => bytes(low, high, |i| 2 * (n % 2) + i % 2);
    prmt_edge_clamp_left, "prmt.ecl" => bytes(low, high, |i| i.max(n % 4));
    prmt_edge_clamp_right, "prmt.ecr" => bytes(low, high, |i| i.min(n % 4));
}
