//! The wrappers' own `ptx!`.

/// Checks a block as strictly as the public macro does, but infers no types and leaves type errors in rustc's words.
/// Every user compiles the hundreds of blocks in this crate, and this halves the time that they take.
///
/// This compiles, but not with a narrower operand, nor without `unsafe`:
///
/// ```
/// # use ptx_runtime::__private::ptx;
/// # let mut word = 0_u64;
/// let (p, a) = (&raw mut word, 1_u64);
/// unsafe { ptx! { ptx_runtime { st.b64 [p], a; } plain } }
/// ```
///
/// ```compile_fail
/// # use ptx_runtime::__private::ptx;
/// # let mut word = 0_u64;
/// let (p, a) = (&raw mut word, 1_u32);
/// unsafe { ptx! { ptx_runtime { st.b64 [p], a; } plain } }
/// ```
///
/// ```compile_fail
/// # use ptx_runtime::__private::ptx;
/// # let mut word = 0_u64;
/// let (p, a) = (&raw mut word, 1_u64);
/// ptx! { ptx_runtime { st.b64 [p], a; } plain }
/// ```
#[collapse_debuginfo(yes)]
macro_rules! plain_ptx {
    ($($body:tt)*) => {
        $crate::__private::ptx! { $crate { $($body)* } plain }
    };
}
pub(crate) use plain_ptx as ptx;
