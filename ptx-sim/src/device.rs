//! A simulated GPU, and the modules that are loaded on it.

use std::ops::Range;
use std::sync::Arc;

use crate::error::{MemoryError, ReadError};
use crate::kernel::Kernel;
use crate::machine;
use crate::memory::Global;
use crate::module;
use crate::program::Program;

/// A GPU of the H100's class. Clones are the same device, and any of the host's threads may use it at any time.
///
/// Its addresses are the host's own, so the host can also reach an allocation through a pointer.
#[derive(Clone, Default)]
pub struct Device {
    memory: Arc<Global>,
}

impl Device {
    /// The bytes that can be allocated at once.
    pub const MEMORY: usize = Global::CAPACITY;
    /// How many multiprocessors it has, which limits the blocks that can wait for each other.
    pub const MULTIPROCESSORS: usize = machine::MULTIPROCESSORS;

    /// A device with nothing allocated.
    pub fn new() -> Self {
        Self::default()
    }

    /// The address of `bytes` new bytes, which are zero and aligned to 256.
    ///
    /// # Errors
    ///
    /// If the device or the host has no room for them.
    pub fn allocate(&self, bytes: usize) -> Result<u64, MemoryError> {
        self.memory.allocate(bytes)
    }

    /// Lets kernels use memory that the host owns, until it is [freed](Self::free).
    ///
    /// # Errors
    ///
    /// If a part of it is allocated or registered already.
    ///
    /// # Safety
    ///
    /// The bytes must be valid for reading and writing until they are freed, and every launch that began before then
    /// has ended.
    pub unsafe fn register(&self, start: *mut u8, bytes: usize) -> Result<(), MemoryError> {
        self.memory.register(start.expose_provenance() as u64, bytes)
    }

    /// Ends the allocation or the registration that starts at `address`.
    ///
    /// # Errors
    ///
    /// If none does.
    pub fn free(&self, address: u64) -> Result<(), MemoryError> {
        self.memory.free(address)
    }

    /// The allocation, the registered memory or the module's variable that holds `address`.
    pub fn allocation(&self, address: u64) -> Option<Range<u64>> {
        self.memory.find(address).map(|allocation| allocation.range())
    }

    /// The bytes of [`Self::MEMORY`] that are in use.
    pub fn allocated(&self) -> usize {
        self.memory.allocated()
    }

    /// Copies from the device.
    ///
    /// # Errors
    ///
    /// If the range is not within one allocation.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryError> {
        let allocation = self.memory.holding(address, bytes.len())?;
        // SAFETY: the allocation holds the range, and lives.
        unsafe { bytes.as_mut_ptr().copy_from(allocation.pointer(address), bytes.len()) };
        Ok(())
    }

    /// Copies to the device.
    ///
    /// # Errors
    ///
    /// If the range is not within one allocation.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        let allocation = self.memory.holding(address, bytes.len())?;
        // SAFETY: the allocation holds the range, and lives.
        unsafe { bytes.as_ptr().copy_to(allocation.pointer(address), bytes.len()) };
        Ok(())
    }

    /// The bytes that kernels can get from `malloc`, which are 8 MiB at first.
    pub fn heap_size(&self) -> usize {
        self.memory.heap_size()
    }

    /// Changes [`Self::heap_size`].
    ///
    /// # Errors
    ///
    /// With [`MemoryError::Overlaps`] if a kernel has called `malloc`, and if the device has no room.
    pub fn set_heap_size(&self, bytes: usize) -> Result<(), MemoryError> {
        self.memory.set_heap_size(bytes)
    }

    /// Reads a module, and allocates its variables. They last until it and all its kernels are dropped.
    ///
    /// # Errors
    ///
    /// If the text is not PTX, or passes a limit. An instruction with no model is no error until it is launched.
    pub fn load(&self, ptx: &str) -> Result<Module, ReadError> {
        module::read(ptx, &self.memory).map(|program| Module { program: Arc::new(program) })
    }
}

/// A PTX module on a device.
#[derive(Clone)]
pub struct Module {
    program: Arc<Program>,
}

impl Module {
    /// The first word of its `.target`, such as `sm_90a`.
    pub fn target(&self) -> &str {
        &self.program.target
    }

    /// The names of its kernels, in order.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.program.functions.iter().filter(|function| function.is_launchable()).map(|kernel| kernel.name.as_str())
    }

    /// One of its kernels.
    pub fn kernel(&self, name: &str) -> Option<Kernel> {
        let index =
            self.program.functions.iter().position(|function| function.is_launchable() && function.name == name)?;
        Some(Kernel::new(Arc::clone(&self.program), index))
    }

    /// The addresses of one of its `.global` or `.const` variables.
    pub fn global(&self, name: &str) -> Option<Range<u64>> {
        self.program.globals.get(name).cloned()
    }
}
