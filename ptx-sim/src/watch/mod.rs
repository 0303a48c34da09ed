//! The one interface through which a checker sees a launch. The machine tells it what happens, and knows no more of it.

mod events;
mod touch;

pub(crate) use events::{Accesses, Actor, Copying, Event, Manner, MbarrierAt, Places, ProductRead, Tracking, Watcher};
pub(crate) use touch::{Touch, Touches};
