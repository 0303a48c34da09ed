//! Prefetching, and eviction priorities in L2.

use crate::ptx;

/// Starts bringing a line into L1: `prefetch.global.L1`.
///
/// # Safety
///
/// `line` points into global memory.
#[inline(always)]
pub unsafe fn prefetch_l1<T>(line: *const T) {
    unsafe {
        ptx! { prefetch.global.L1 [line]; }
    }
}

/// Starts bringing a line into L2: `prefetch.global.L2`.
///
/// # Safety
///
/// `line` points into global memory.
#[inline(always)]
pub unsafe fn prefetch_l2<T>(line: *const T) {
    unsafe {
        ptx! { prefetch.global.L2 [line]; }
    }
}

/// How long L2 keeps the lines that an access touches. It is a hint, and never changes a result.
///
/// `u64::from` gives the operand of `.L2::cache_hint`.
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CachePolicy(pub(crate) u64);

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
impl From<CachePolicy> for u64 {
    #[inline(always)]
    fn from(policy: CachePolicy) -> Self {
        policy.0
    }
}

/// A policy for data that is used once: `createpolicy.fractional.L2::evict_first`.
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
pub fn evict_first() -> CachePolicy {
    let policy;
    ptx! { createpolicy.fractional.L2::evict_first.b64 policy; }
    CachePolicy(policy)
}

/// A policy that keeps a `fraction` of the lines, above 0 and up to 1: `createpolicy.fractional.L2::evict_last`.
///
/// Keep less than all when the data is larger than L2, so that it doesn't evict itself.
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
pub fn evict_last(fraction: f32) -> CachePolicy {
    let policy;
    ptx! { createpolicy.fractional.L2::evict_last.b64 policy, fraction; }
    CachePolicy(policy)
}
