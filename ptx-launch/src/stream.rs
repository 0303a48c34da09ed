//! What a launch needs of a host library.

use crate::driver::Handle;
use crate::error::Result;

/// cust's `Stream`, or cudarc's `Arc<CudaStream>`. It decides whose module and buffers a launch takes.
pub trait Stream {
    /// cust's `Module`, or cudarc's `Arc<CudaModule>`.
    type Module;

    /// The `CUstream`, with its context made current if the library does that.
    #[doc(hidden)]
    fn enter(&self) -> Result<Handle>;

    /// The `CUfunction`, or the driver's code. It lasts as long as the module.
    #[doc(hidden)]
    fn function(module: &Self::Module, name: &str) -> std::result::Result<Handle, u32>;
}
