//! The public macros. They forward `$crate`, so that they work when the dependency is renamed.

/// Inline PTX, with Rust values as operands.
///
/// The body is PTX as NVIDIA's manual spells it. The mnemonics, the operands' Rust types and the target are checked;
/// constraints and effects are inferred. One invocation is one `asm!`, and has type `()`.
///
/// ```
/// # use ptx_runtime::ptx;
/// fn add_256(mut a: [u32; 8], b: [u32; 8]) -> ([u32; 8], bool) {
///     let carry;
///     ptx! {
///         .reg .u32 c;
///         add.cc.u32 a[0], a[0], b[0];
///         for i in 1..8 { addc.cc.u32 a[i], a[i], b[i]; }
///         addc.u32 c, 0, 0;
///         setp.ne.u32 carry, c, 0;
///     }
///     (a, carry)
/// }
///
/// assert_eq!(add_256([u32::MAX; 8], [1, 0, 0, 0, 0, 0, 0, 0]), ([0; 8], true));
/// ```
///
/// A block that only computes on registers is safe. One that touches memory or other threads needs `unsafe`:
///
/// ```
/// # use ptx_runtime::ptx;
/// let (source, pair): ([u64; 2], [u32; 2]);
/// source = [0, 5 << 32 | 4];
/// unsafe { ptx! { ld.v2.u32 pair, [source.as_ptr() + 8]; } }
/// assert_eq!(pair, [4, 5]);
/// ```
///
/// The project's `docs/language.md` describes the whole language.
#[macro_export]
// Line information then names the wrapper that holds a block, and not this macro.
#[collapse_debuginfo(yes)]
macro_rules! ptx {
    ($($body:tt)*) => {
        $crate::__private::ptx! { $crate { $($body)* } }
    };
}

/// Allows `ptx!< … >` in the items inside it, and changes nothing else.
///
/// Rust's parser takes only `()`, `[]` and `{}` after a macro's name, so angle brackets need a macro around them.
///
/// ```
/// use ptx_runtime::{kernels, ptx};
///
/// kernels! {
///     fn mad_wide(a: u32, b: u32, c: u64) -> u64 {
///         let d;
///         ptx!< mad.wide.u32 d, a, b, c >;
///         d
///     }
/// }
///
/// assert_eq!(mad_wide(2, 3, 4), 10);
/// ```
#[macro_export]
macro_rules! kernels {
    ($($items:tt)*) => {
        $crate::__private::kernels! { $($items)* }
    };
}

/// Reserves shared memory for a value of a type, and gives a [`SharedPtr`](crate::SharedPtr) to it.
///
/// Each block has one copy, which starts uninitialised. Like a `static`, it belongs to the place where it is written:
/// every call of the function gets the same memory. Each instance of a generic function has its own. A kernel may have
/// 48 KiB of it, or when it is built for a target such as sm_90a, all that the GPU can give a block.
///
/// ```
/// use ptx_runtime::{SharedPtr, shared};
///
/// let tile: SharedPtr<[f32; 256]> = shared!([f32; 256]);
/// unsafe {
///     tile.at(3).write(1.5);
///     assert_eq!(tile.at(3).read(), 1.5);
/// }
/// ```
#[macro_export]
macro_rules! shared {
    ($type:ty $(,)?) => {
        $crate::__private::shared::<$type, _>(|| ())
    };
}
