//! The functions that a GPU's driver gives every module.

use ptx_model::decode::Space;
use ptx_model::host;

use super::context::{Active, Context};
use super::printf::{self, Arguments};
use crate::error::{FaultKind, Outcome, fault};
use crate::memory::Use;
use crate::program::Builtin;
use crate::watch::{Accesses, Event, Manner, Touch};

/// Runs one in one lane, and gives its result.
pub(super) fn run(
    context: &mut Context,
    active: &mut Active,
    builtin: Builtin,
    arguments: [u64; 5],
    lane: usize,
) -> Outcome<u64> {
    let mut reader = Reader { context, active, lane, next: arguments[1] };
    match builtin {
        Builtin::Printf if arguments[0] == 0 => Ok(u32::MAX.into()),
        Builtin::Printf => {
            let (text, count) = printf::format(&reader.string(arguments[0])?, &mut reader)?;
            (reader.context.plan.launch.print)(&text);
            Ok(count)
        }
        Builtin::Malloc => {
            let Some(address) = reader.context.memory.global.device.allocate_on_heap(arguments[0]) else {
                return Ok(0);
            };
            let fresh = Touch::by(lane, address as usize, arguments[0] as usize);
            reader.active.tell(reader.context, 1 << lane, Event::Fresh(fresh)).map(|()| address)
        }
        Builtin::Free if arguments[0] == 0 => Ok(0),
        Builtin::Free => {
            let Ok(len) = reader.context.memory.global.device.free_on_heap(arguments[0]) else {
                let message = format!("{:#x} is freed, but is no live result of `malloc`", arguments[0]);
                return fault(FaultKind::Address, message);
            };
            // It must follow every use, as a write must.
            let all = [Touch::by(lane, arguments[0] as usize, len)];
            let accesses = Accesses::weak(Manner::Store, Space::Global, &all);
            reader.active.tell(reader.context, 1 << lane, Event::Access(&accesses)).map(|()| 0)
        }
        Builtin::AssertFail => {
            let mut text = |index: usize| {
                reader.string(arguments[index]).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            };
            let (condition, file, line) = (text(0)?, text(1)?, arguments[2] as u32);
            fault(FaultKind::Assertion, format!("an assertion has failed at {file}:{line}: {condition}"))
        }
    }
}

/// Reads memory as one thread does.
struct Reader<'a, 'c, 'w> {
    context: &'a mut Context<'c>,
    active: &'a mut Active<'w>,
    lane: usize,
    /// The address of `vprintf`'s next argument.
    next: u64,
}

impl Arguments for Reader<'_, '_, '_> {
    fn next(&mut self, size: u64) -> Outcome<u64> {
        let address = self.next.wrapping_add(size - 1) & !(size - 1);
        let pointer = self.context.pointer(self.active, Space::Generic, address, (size, size), Use::Read, self.lane)?;
        self.next = address + size;
        // SAFETY: the pointer has been checked.
        Ok(unsafe { host::read(pointer, size as usize) })
    }

    fn string_up_to(&mut self, address: u64, most: usize) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < most {
            let at = address.wrapping_add(bytes.len() as u64);
            // SAFETY: the pointer has been checked.
            match unsafe {
                host::read(self.context.pointer(self.active, Space::Generic, at, (1, 1), Use::Read, self.lane)?, 1)
            } {
                0 => break,
                byte => bytes.push(byte as u8),
            }
        }
        Ok(bytes)
    }
}

impl Reader<'_, '_, '_> {
    fn string(&mut self, address: u64) -> Outcome<Vec<u8>> {
        self.string_up_to(address, usize::MAX)
    }
}
