//! Where a case runs: on the CPU model, or on a GPU.

use std::alloc::{Layout, alloc};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ptx_runtime::cpu;
use ptx_runtime::tma::TensorMap;

/// Memory, and a way to run kernels.
pub trait Device {
    /// Whether this is real hardware.
    fn is_gpu(&self) -> bool;

    /// Copies `bytes` to memory that is aligned to 256 and lasts as long as the process.
    ///
    /// # Safety
    ///
    /// `from` is valid for `bytes`.
    unsafe fn upload(&self, from: *const u8, bytes: usize) -> *mut u8;

    /// Copies back what [`upload`](Self::upload) gave.
    ///
    /// # Safety
    ///
    /// Both pointers are valid for `bytes`.
    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize);

    /// The driver's map of a dense tensor of `u32`, with its `extents` and those of a box given innermost first.
    fn tensor_map(&self, _tensor: *mut u32, _extents: &[u32], _box_extents: &[u32]) -> *mut TensorMap {
        unimplemented!("only a GPU has tensor maps")
    }

    /// The handles of a texture and of a surface, both on one image whose rows have `width` of the `texels`.
    fn image(&self, _width: usize, _texels: &[u32]) -> [u64; 2] {
        unimplemented!("only a GPU has textures")
    }

    /// Runs the kernel `name` with pointers to its `arguments`, or else `on_cpu`. Cases call it through `launch!`.
    fn launch(&self, name: &str, sizes: Launch, arguments: &[*const c_void], on_cpu: &dyn Fn()) -> Result<(), String>;
}

impl dyn Device + '_ {
    /// A copy of `values` on the device.
    pub fn buffer<T: Copy>(&self, values: &[T]) -> Buffer<'_, T> {
        let pointer = unsafe { self.upload(values.as_ptr().cast(), size_of_val(values)) };
        Buffer { device: self, pointer: pointer.cast(), len: values.len() }
    }
}

/// An array on a device.
pub struct Buffer<'a, T> {
    device: &'a dyn Device,
    pointer: *mut T,
    len: usize,
}

impl<T: Copy> Buffer<'_, T> {
    /// Its address, for a kernel.
    pub fn ptr(&self) -> *mut T {
        self.pointer
    }

    /// What it holds now.
    pub fn read(&self) -> Vec<T> {
        let mut values = Vec::<T>::with_capacity(self.len);
        unsafe {
            self.device.download(self.pointer.cast(), values.as_mut_ptr().cast(), self.len * size_of::<T>());
            values.set_len(self.len);
        }
        values
    }
}

/// The sizes of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared: u32,
}

impl From<(u32, u32)> for Launch {
    fn from((grid, block): (u32, u32)) -> Self {
        (grid, block, 0).into()
    }
}

impl From<(u32, u32, u32)> for Launch {
    fn from((grid, block, shared): (u32, u32, u32)) -> Self {
        Self { grid: [grid, 1, 1], block: [block, 1, 1], shared }
    }
}

impl From<([u32; 3], [u32; 3])> for Launch {
    fn from((grid, block): ([u32; 3], [u32; 3])) -> Self {
        Self { grid, block, shared: 0 }
    }
}

/// The CPU model.
pub struct Cpu;

impl Device for Cpu {
    fn is_gpu(&self) -> bool {
        false
    }

    unsafe fn upload(&self, from: *const u8, bytes: usize) -> *mut u8 {
        unsafe {
            let to = alloc(Layout::from_size_align(bytes.max(1), 256).expect("the size is modest"));
            to.copy_from(from, bytes);
            to
        }
    }

    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) {
        unsafe { to.copy_from(from, bytes) }
    }

    fn launch(&self, name: &str, sizes: Launch, _: &[*const c_void], on_cpu: &dyn Fn()) -> Result<(), String> {
        let [grid, block] = [sizes.grid, sizes.block].map(<(u32, u32, u32)>::from);
        catch_unwind(AssertUnwindSafe(|| cpu::launch_with_shared(grid, block, sizes.shared as usize, on_cpu)))
            .map_err(|_| format!("`{name}` panicked"))
    }
}
