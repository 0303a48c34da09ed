//! Loads and stores of up to 16 bytes of global memory, each one instruction.

use bytemuck::{Pod, cast};

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
use super::CachePolicy;
use crate::ptx;

/// How [`load`] uses the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Load {
    /// Keep the line in L1 and L2.
    Normal,
    /// Keep it in L2 only: `.cg`.
    L2,
    /// Evict it first, since it won't be read again soon: `.cs`.
    Streaming,
    /// This is its last use: `.lu`.
    LastUse,
    /// Fetch a line of the host's memory again, though it is cached: `.cv`.
    Fresh,
    /// Nothing writes there while the kernel runs, as for `__ldg`: `.nc`.
    ReadOnly,
    /// The same, and keep the line out of L1: `.nc.L1::no_allocate`.
    ReadOnlyOnce,
    /// Let a policy set its priority in L2: `.L2::cache_hint`.
    #[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
    Policy(CachePolicy),
}

/// How [`store`] uses the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Store {
    /// Write back later.
    Normal,
    /// Keep the line in L2 only: `.cg`.
    L2,
    /// Evict it first, since it won't be read soon: `.cs`.
    Streaming,
    /// Write through L2 to the host's memory: `.wt`.
    WriteThrough,
    /// Let a policy set its priority in L2: `.L2::cache_hint`.
    #[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
    Policy(CachePolicy),
}

/// Runs an access with the type that is as wide as `T`. `$bits` is declared with that type, and `$result` may use it.
macro_rules! sized {
    ([$($mnemonic:tt)+] $operands:tt, $bits:ident $(= $value:expr)? => $result:expr) => {
        match const { access_size::<T>() } {
            1 => { let $bits: u8 $(= $value)?; sized!([$($mnemonic)+.b8] $operands); $result }
            2 => { let $bits: u16 $(= $value)?; sized!([$($mnemonic)+.b16] $operands); $result }
            4 => { let $bits: u32 $(= $value)?; sized!([$($mnemonic)+.b32] $operands); $result }
            8 => { let $bits: u64 $(= $value)?; sized!([$($mnemonic)+.b64] $operands); $result }
            _ => { let $bits: [u32; 4] $(= $value)?; sized!([$($mnemonic)+.v4.b32] $operands); $result }
        }
    };
    ([$($mnemonic:tt)+] ($($operands:tt)+)) => {
        // SAFETY: the caller of `load` or `store` vouches for the address.
        unsafe { ptx! { $($mnemonic)+ $($operands)+; } }
    };
}

const fn access_size<T>() -> usize {
    assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8 | 16), "one access moves 1, 2, 4, 8 or 16 bytes");
    size_of::<T>()
}

/// Loads 1, 2, 4, 8 or 16 bytes with one `ld.global`, where Rust would load an array element by element.
///
/// `T` is a number, an array, or a type of your own that is bytemuck's [`Pod`].
///
/// ```
/// use ptx_runtime::memory::{Load, Store, load, store};
///
/// #[repr(align(16))]
/// struct Aligned([f32; 4]);
///
/// let mut data = Aligned([1.0, 2.0, 3.0, 4.0]);
/// unsafe {
///     let four = load(&raw const data.0, Load::Streaming);
///     store(&raw mut data.0, four.map(|x| x * 2.0), Store::Normal);
/// }
/// assert_eq!(data.0, [2.0, 4.0, 6.0, 8.0]);
/// ```
///
/// # Safety
///
/// `from` is valid for reads, in global memory, and aligned to the whole size of `T`. For [`Load::ReadOnly`] and
/// [`Load::ReadOnlyOnce`], nothing writes there while the kernel runs.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn load<T: Pod>(from: *const T, cache: Load) -> T {
    match cache {
        Load::Normal => sized!([ld.global] (bits, [from]), bits => cast(bits)),
        Load::L2 => sized!([ld.global.cg] (bits, [from]), bits => cast(bits)),
        Load::Streaming => sized!([ld.global.cs] (bits, [from]), bits => cast(bits)),
        Load::LastUse => sized!([ld.global.lu] (bits, [from]), bits => cast(bits)),
        Load::Fresh => sized!([ld.global.cv] (bits, [from]), bits => cast(bits)),
        Load::ReadOnly => sized!([ld.global.nc] (bits, [from]), bits => cast(bits)),
        Load::ReadOnlyOnce => sized!([ld.global.nc.L1::no_allocate] (bits, [from]), bits => cast(bits)),
        #[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
        Load::Policy(policy) => sized!([ld.global.L2::cache_hint] (bits, [from], policy.0), bits => cast(bits)),
    }
}

/// Stores 1, 2, 4, 8 or 16 bytes with one `st.global`. See [`load`] for an example.
///
/// # Safety
///
/// `to` is valid for writes, in global memory, and aligned to the whole size of `T`.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn store<T: Pod>(to: *mut T, value: T, cache: Store) {
    match cache {
        Store::Normal => sized!([st.global] ([to], bits), bits = cast(value) => ()),
        Store::L2 => sized!([st.global.cg] ([to], bits), bits = cast(value) => ()),
        Store::Streaming => sized!([st.global.cs] ([to], bits), bits = cast(value) => ()),
        Store::WriteThrough => sized!([st.global.wt] ([to], bits), bits = cast(value) => ()),
        #[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
        Store::Policy(policy) => sized!([st.global.L2::cache_hint] ([to], bits, policy.0), bits = cast(value) => ()),
    }
}
