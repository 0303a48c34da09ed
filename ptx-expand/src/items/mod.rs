//! The macros around `ptx!`.

mod angle;
mod kernel;

use std::sync::atomic::{AtomicU64, Ordering};

pub use angle::kernels;
pub use kernel::kernel;
use proc_macro2::{Literal, TokenStream, TokenTree};

/// A number that no earlier call in this crate's build has given. It tells `shared!` sites apart, where the line and
/// column can't: two in one macro have the same.
pub fn site() -> TokenStream {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    TokenTree::from(Literal::u64_suffixed(NEXT.fetch_add(1, Ordering::Relaxed))).into()
}
