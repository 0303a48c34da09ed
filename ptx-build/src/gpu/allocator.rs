//! The allocator of crates that use `alloc` and bring none: the driver's heap.

use core::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn malloc(size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
}

/// What `malloc` gives.
const ALIGNMENT: usize = 16;

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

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
