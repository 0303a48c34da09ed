//! Loops whose every index is a constant.

/// Calls `body` with each index below `N`, in order and with no loop.
///
/// An array stays in registers only while all its indices are constants. ptx-build sees to that for a plain `for` of
/// constant length. This is for other loops that must be unrolled, and for other back ends. `N` may be up to 256.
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
    if cfg!(target_arch = "nvptx64") {
        macro_rules! groups {
            ($($high:literal)*) => { $(if const { $high < N.div_ceil(16) } { sixteen_rounds::<N, $high>(&mut body) })* };
        }
        groups!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    } else {
        (0..N).for_each(body);
    }
}

/// The conditions are `const`, so that rounds which don't exist cost no compile time.
#[inline(always)]
fn sixteen_rounds<const N: usize, const HIGH: usize>(body: &mut impl FnMut(usize)) {
    macro_rules! rounds {
        ($($low:literal)*) => { $(if const { 16 * HIGH + $low < N } { body(16 * HIGH + $low) })* };
    }
    rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}
