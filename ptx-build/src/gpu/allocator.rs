//! The allocator of crates that use `alloc` and bring none: the driver's heap.

use core::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn malloc(size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
}

/// What `malloc` gives.
const ALIGNMENT: usize = 16;

struct Heap;

#[cfg_attr(allocator, global_allocator)]
static HEAP: Heap = Heap;

// These are for the stage to put in the place of another allocator's methods.

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe fn __ptx_alloc(_: &(), layout: Layout) -> *mut u8 {
    unsafe { HEAP.alloc(layout) }
}

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe fn __ptx_dealloc(_: &(), block: *mut u8, layout: Layout) {
    unsafe { HEAP.dealloc(block, layout) }
}

// SAFETY: a block that needs more alignment lies within a larger one, whose address is kept just before it.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if layout.align() <= ALIGNMENT {
                return malloc(layout.size());
            }
            let whole = malloc(layout.size() + layout.align());
            if whole.is_null() {
                return whole;
            }
            let block = whole.add(layout.align() - whole.addr() % layout.align());
            block.cast::<*mut u8>().sub(1).write(whole);
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { free(if layout.align() <= ALIGNMENT { block } else { block.cast::<*mut u8>().sub(1).read() }) }
    }
}
