//! State spaces, vector and cache-hinted accesses, scoped atomics and fences.

mod access;
mod atomic;
mod cache;

pub use access::{Load, Store, load, store};
pub use atomic::*;
/// What [`load`] and [`store`] move: any type with no padding, of which every bit pattern is a value.
#[doc(no_inline)]
pub use bytemuck::Pod as Plain;
pub use cache::*;

use crate::ptx;

/// The threads that an atomic or a fence synchronises with. A narrower scope is cheaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Those of this block: `.cta`.
    Block,
    /// Those of this cluster: `.cluster`. Atomics use `.gpu` for it, which is the same machine code.
    #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
    Cluster,
    /// Those of this GPU: `.gpu`.
    Device,
    /// Those of the host and of other GPUs too: `.sys`.
    System,
}

/// Orders this thread's earlier accesses before its later ones, with acquire and release semantics: `fence.acq_rel`.
#[inline(always)]
pub fn fence(scope: Scope) {
    match scope {
        Scope::Block => ptx! { fence.acq_rel.cta; },
        #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
        Scope::Cluster => ptx! { fence.acq_rel.cluster; },
        Scope::Device => ptx! { fence.acq_rel.gpu; },
        Scope::System => ptx! { fence.acq_rel.sys; },
    }
}

/// A [`fence`] that is also sequentially consistent with the others of its kind, as `__threadfence` is: `fence.sc`.
#[inline(always)]
pub fn fence_seq_cst(scope: Scope) {
    match scope {
        Scope::Block => ptx! { fence.sc.cta; },
        #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
        Scope::Cluster => ptx! { fence.sc.cluster; },
        Scope::Device => ptx! { fence.sc.gpu; },
        Scope::System => ptx! { fence.sc.sys; },
    }
}

macro_rules! is_in {
    ($($(#[$doc:meta])* $name:ident $space:ident)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: ?Sized>(pointer: *const T) -> bool {
            let address = pointer.cast::<u8>();
            let inside;
            ptx! { isspacep.$space inside, address; }
            inside
        }
    )*};
}

is_in! {
    /// Whether a pointer is to global memory: `isspacep.global`.
    is_in_global_memory global
    /// Whether a pointer is to this block's shared memory: `isspacep.shared`.
    is_in_shared_memory shared
    /// Whether a pointer is to this thread's stack: `isspacep.local`.
    is_in_local_memory local
    /// Whether a pointer is to constant memory: `isspacep.const`.
    is_in_const_memory const
}
