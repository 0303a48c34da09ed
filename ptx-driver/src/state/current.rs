//! Each host thread's stack of contexts.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::context::Context;
use super::handle::Handle;
use crate::status::Status;

thread_local! {
    // It is never dropped, since the destructors of the program's own thread-locals may still call the driver.
    static STACK: RefCell<ManuallyDrop<Vec<Handle>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

pub fn push(context: Handle) {
    STACK.with_borrow_mut(|stack| stack.push(context));
}

pub fn pop() -> Option<Handle> {
    STACK.with_borrow_mut(|stack| stack.pop())
}

/// The top of the stack, or null.
pub fn handle() -> Handle {
    STACK.with_borrow(|stack| stack.last().copied().unwrap_or(Handle::NULL))
}

/// The current context, unless a kernel has faulted in it.
pub fn context() -> Status<Arc<Context>> {
    let context = Context::of(handle())?;
    context.check().map(|()| context)
}
