//! The wrappers' own `ptx!`.

/// Checks a block as strictly as the public macro does, but infers no types and leaves type errors in rustc's words.
/// Every user compiles the hundreds of blocks in this crate, and this halves the time that they take.
#[collapse_debuginfo(yes)]
macro_rules! plain_ptx {
    ($($body:tt)*) => {
        $crate::__private::ptx! { $crate { $($body)* } plain }
    };
}
pub(crate) use plain_ptx as ptx;
