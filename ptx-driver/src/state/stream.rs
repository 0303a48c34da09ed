//! Streams and events. Neither ever has work outstanding.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::context::Context;
use super::handle::{Handle, Table};
use super::{current, device};
use crate::status::Status;

pub static STREAMS: Table<Stream> = Table::new();
pub static EVENTS: Table<Event> = Table::new();

#[derive(Clone, Copy, Default)]
pub struct Stream {
    pub flags: u32,
    pub priority: i32,
}

pub struct Event {
    pub is_timed: bool,
    pub recorded: Mutex<Option<Instant>>,
}

/// Whether a handle is null, `CU_STREAM_LEGACY` or `CU_STREAM_PER_THREAD`, which every context has.
fn is_default(stream: Handle) -> bool {
    stream.0 <= 2
}

pub fn get(stream: Handle) -> Status<Stream> {
    context(stream)?;
    Ok(if is_default(stream) { Stream::default() } else { *STREAMS.get(stream)? })
}

/// The context that a stream works in, unless a kernel has faulted in it.
pub fn context(stream: Handle) -> Status<Arc<Context>> {
    if is_default(stream) { current::context() } else { Ok(with_context(&STREAMS, stream)?.0) }
}

/// An object and its context, unless a kernel has faulted in that.
pub fn with_context<T>(table: &Table<T>, handle: Handle) -> Status<(Arc<Context>, Arc<T>)> {
    device::get()?;
    let (owner, object) = table.entry(handle)?;
    let context = Context::of(owner)?;
    context.check().map(|()| (context, object))
}
