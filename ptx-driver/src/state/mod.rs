//! What a process has made through the driver.

pub mod context;
pub mod current;
pub mod device;
pub mod function;
pub mod handle;
pub mod memory;
pub mod stream;

use self::handle::Handle;
use crate::status::Status;

/// Ends a context, and all that was made in it.
pub fn destroy(context: Handle) -> Status {
    context::CONTEXTS.remove(context)?;
    function::FUNCTIONS.remove_all_of(context);
    function::MODULES.remove_all_of(context);
    stream::STREAMS.remove_all_of(context);
    stream::EVENTS.remove_all_of(context);
    memory::free_all_of(context);
    Ok(())
}
