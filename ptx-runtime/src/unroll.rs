//! Loops whose every index is a constant.

/// Calls `body` with each index below `N`, in order and with no loop.
///
/// An array stays in registers only while all its indices are constants. LLVM unrolls short loops by itself, but one
/// over many accumulators may be left as a loop, which moves them all to local memory. `N` may be up to 256.
///
/// ```
/// let mut accumulators = [1.0_f32; 128];
/// ptx_runtime::unroll::<128>(|i| accumulators[i] += i as f32);
/// assert_eq!(accumulators[127], 128.0);
/// ```
///
/// Mark a long closure `#[inline(always)]`, or it may become a call.
#[inline(always)]
pub fn unroll<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 256, "`unroll` takes at most 256 rounds; nest two calls") };
    up_to_sixteen(
        N.div_ceil(16),
        #[inline(always)]
        |high| {
            up_to_sixteen(
                N - 16 * high,
                #[inline(always)]
                |low| body(16 * high + low),
            )
        },
    );
}

#[inline(always)]
fn up_to_sixteen(count: usize, mut body: impl FnMut(usize)) {
    macro_rules! rounds {
        ($($index:literal)*) => { $(if $index < count { body($index) })* };
    }
    rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}
