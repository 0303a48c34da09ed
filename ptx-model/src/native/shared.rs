//! A block's shared memory.

use std::mem::MaybeUninit;

use crate::geometry::Geometry;

/// The size of the shared window in the generic address space, as on a GPU.
const WINDOW: usize = 1 << 24;
/// Buffers lie this far apart, so that an access beyond one doesn't land in the next.
const GAP: usize = 1 << 16;
/// What a new buffer is filled with. A GPU leaves garbage there, so zeros would hide a missing initialisation.
const GARBAGE: u8 = 0xcd;

/// Dynamic shared memory has one start for all types, and a swizzled tile asks the most of it.
const DYNAMIC_ALIGNMENT: usize = 1024;

pub(crate) struct SharedMemory {
    /// Owns the window. Only the pages of buffers are ever touched.
    _allocation: Vec<MaybeUninit<u8>>,
    window: *mut u8,
    buffers: Vec<Buffer>,
}

struct Buffer {
    /// The call site of `shared!`, or `None` for dynamic shared memory.
    site: Option<u64>,
    start: usize,
    size: usize,
}

impl SharedMemory {
    pub fn new(dynamic_bytes: usize) -> Self {
        let mut allocation: Vec<MaybeUninit<u8>> = Vec::with_capacity(WINDOW + GAP);
        let window = allocation.as_mut_ptr().cast::<u8>().map_addr(|address| address.next_multiple_of(GAP));
        let mut memory = Self { _allocation: allocation, window, buffers: Vec::new() };
        memory.buffer(None, dynamic_bytes, DYNAMIC_ALIGNMENT);
        memory
    }

    /// The address of a site's buffer, which is made when it is first asked for.
    pub fn buffer(&mut self, site: Option<u64>, size: usize, align: usize) -> u32 {
        // A site in a generic function has a buffer for each size.
        let known = self.buffers.iter().find(|known| known.site == site && (site.is_none() || known.size == size));
        if let Some(buffer) = known {
            return buffer.start as u32;
        }
        let end = self.buffers.last().map_or(0, |last| last.start + last.size);
        // An odd multiple of the alignment, so that code which counts on more shows itself.
        let start = (end + GAP).next_multiple_of(2 * align) + align;
        assert!(start.saturating_add(size) <= WINDOW, "{size} more bytes of shared memory don't fit in a block");
        // SAFETY: the range lies in the window.
        unsafe { self.window.add(start).write_bytes(GARBAGE, size) };
        self.buffers.push(Buffer { site, start, size });
        start as u32
    }

    /// Checks that a GPU has room for all the buffers.
    pub fn check_total(&self) -> Result<(), String> {
        match self.buffers.iter().map(|buffer| buffer.size).sum() {
            0..=Geometry::MOST_SHARED => Ok(()),
            total => Err(format!("no GPU gives a block {total} bytes of shared memory")),
        }
    }

    /// The generic address of shared address 0.
    pub fn base(&self) -> usize {
        self.window.expose_provenance()
    }

    /// The shared address of a generic one, if that lies in the window.
    pub fn locate(&self, generic: usize) -> Option<usize> {
        let address = generic.wrapping_sub(self.window.addr());
        (address < WINDOW).then_some(address)
    }

    /// Checks that `size` bytes at a shared address lie within one buffer.
    pub fn check(&self, address: usize, size: usize) -> Result<(), String> {
        let nearest = self.buffers.iter().rfind(|buffer| buffer.start <= address + GAP / 2).unwrap_or(&self.buffers[0]);
        let offset = address as i64 - nearest.start as i64;
        let problem = if offset < 0 || offset as usize + size > nearest.size {
            "out of bounds"
        } else if !address.is_multiple_of(size) {
            "misaligned"
        } else {
            return Ok(());
        };
        let kind = if nearest.site.is_some() { "a shared buffer" } else { "dynamic shared memory" };
        Err(format!("the access is {problem}: {size} bytes at offset {offset} in {kind} of {} bytes", nearest.size))
    }
}
