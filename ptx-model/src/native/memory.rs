//! Where an address leads. Every address is one of the host's, except that shared ones are offsets in a block's window.

use super::thread::{Thread, with_thread};
use crate::decode::Space;

/// Memory that is aligned for an access.
pub(super) struct Resolved {
    pub pointer: *mut u8,
    /// The space that it lies in.
    pub space: Space,
}

/// The space that a generic address lies in, for the thread that asks.
pub(super) fn space_of(thread: &Thread, address: usize) -> Space {
    if thread.shared().locate(address).is_some() {
        Space::Shared
    } else if thread.stack.contains(&address) {
        Space::Local
    } else {
        Space::Global
    }
}

/// Checks all that can be checked of an access to `bytes` bytes.
pub(super) fn resolve(space: Space, address: u64, bytes: usize) -> Result<Resolved, String> {
    with_thread(|thread| {
        let memory = thread.shared();
        let address = if space.is_shared() { memory.base() + address as u32 as usize } else { address as usize };
        let found = if space.is_shared() { Space::Shared } else { space_of(thread, address) };
        match (space, found) {
            (Space::Generic | Space::Shared | Space::SharedCluster, Space::Shared) => {
                memory.check(address - memory.base(), bytes)?;
            }
            (Space::Const, _) => {
                return Err(
                    "no address is in constant memory in `cpu::launch`. A plain static is in global memory, and \
                    one with `#[constant]` can be read this way on the simulator, with `cargo ptx sim`"
                        .into(),
                );
            }
            (_, Space::Shared) | (Space::Global, Space::Local) => {
                return Err(format!("the address is in {found} memory, not in `.{space}`"));
            }
            _ if address < 4096 => return Err(format!("the address is null: {address:#x}")),
            _ if !address.is_multiple_of(bytes) => {
                return Err(format!("the access is misaligned: {bytes} bytes at {address:#x}"));
            }
            (_, Space::Global) if thread.launch.is_in_a_stack(address) => {
                return Err("the address is in another thread's local memory".into());
            }
            _ => {}
        }
        Ok(Resolved { pointer: std::ptr::with_exposed_provenance_mut(address), space: found })
    })
}
