//! Loads and stores. Every address is one of the host's, except that shared addresses are offsets in a block's window.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, fence};
use std::sync::{Mutex, PoisonError};

use ptx_isa::{Gather, Space};

use crate::instruction::Instruction;
use crate::launch::{self, with_thread};
use crate::listing::Term;
use crate::semantics::{Fault, Semantics};

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let strong = instruction.find(&["volatile", "relaxed", "acquire", "release", "cv"]).is_some();
    Some(match instruction.opcode() {
        "ld" | "ldu" => {
            let access = Access::new(instruction);
            Semantics::effect(move |inputs, outputs, site| {
                let place = access.resolve(inputs[0])?;
                let mut saw = 0;
                for (index, output) in outputs[..access.len].iter_mut().enumerate() {
                    *output = if strong { place.load_atomic(index) } else { place.load(index) };
                    saw = output.wrapping_add(saw);
                }
                if strong { launch::poll(place.address, saw, site) } else { Ok(()) }
            })
        }
        "st" if instruction.find(&["async", "bulk"]).is_none() => {
            let access = Access::new(instruction);
            let is_stored = |&index: &usize| !matches!(instruction.inputs[1 + index].term, Term::Sink);
            let stored: Vec<usize> = (0..access.len).filter(is_stored).gather();
            Semantics::effect(move |inputs, _, _| {
                let place = access.resolve(inputs[0])?;
                for &index in &stored {
                    let value = inputs[1 + index];
                    if strong { _ = place.update(index, &|_| value) } else { place.store(index, value) }
                }
                Ok(())
            })
        }
        "prefetch" | "prefetchu" | "applypriority" | "discard" => Semantics::nothing(),
        // A policy is opaque, and only hints take it.
        "createpolicy" => Semantics::unary(|_| 0),
        _ => return None,
    })
}

/// How an instruction reaches memory.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    space: Space,
    /// The bytes in an element.
    size: usize,
    pub len: usize,
}

impl Access {
    pub fn new(instruction: &Instruction) -> Self {
        Self { space: instruction.space(), size: instruction.types[0].bits as usize / 8, len: instruction.vector_len() }
    }

    /// Checks all that can be checked of an address. The caller of [`crate::Block::run`] vouches for the rest.
    pub fn resolve(self, address: i128) -> Result<Place, Fault> {
        let (address, bytes) = (address as usize, self.size * self.len);
        with_thread(|thread| {
            let memory = thread.shared();
            let shared = if self.space == Space::Shared { Some(address) } else { memory.locate(address) };
            match shared {
                Some(_) if !matches!(self.space, Space::Shared | Space::Generic) => {
                    Err(format!("the address is in shared memory, not in `.{}`", self.space))
                }
                Some(address) => {
                    memory.check(address, bytes)?;
                    Ok(Place { address: memory.base() + address, size: self.size, is_shared: true })
                }
                None if address < 4096 => Err(format!("the address is null: {address:#x}")),
                None if !address.is_multiple_of(bytes) => {
                    Err(format!("the access is misaligned: {bytes} bytes at {address:#x}"))
                }
                None => Ok(Place { address, size: self.size, is_shared: false }),
            }
        })
    }
}

/// The elements of one access, which are aligned and valid for it.
pub(crate) struct Place {
    pub address: usize,
    size: usize,
    pub is_shared: bool,
}

/// Stable Rust has no 128-bit atomics, so such accesses to one address take turns.
fn wide_lock(address: usize) -> &'static Mutex<()> {
    static LOCKS: [Mutex<()>; 4093] = [const { Mutex::new(()) }; 4093];
    &LOCKS[address / 16 % LOCKS.len()]
}

/// Evaluates `$narrow` with `$atomic` as an element's atomic integer, or `$wide` under its lock.
macro_rules! atomically {
    ($place:ident[$index:ident], |$atomic:ident| $narrow:expr, $wide:expr) => {
        atomically!($place, $index, $atomic, $narrow, $wide, 1 AtomicU8 2 AtomicU16 4 AtomicU32 8 AtomicU64)
    };
    ($place:ident, $index:ident, $atomic:ident, $narrow:expr, $wide:expr, $($size:literal $ty:ident)*) => {
        match $place.size {
            $($size => {
                // SAFETY: the element is aligned and valid.
                let $atomic = unsafe { $ty::from_ptr($place.element($index).cast()) };
                i128::from($narrow)
            })*
            _ => {
                let _turn = wide_lock($place.element($index).addr()).lock().unwrap_or_else(PoisonError::into_inner);
                $wide
            }
        }
    };
}

impl Place {
    fn element(&self, index: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address + index * self.size)
    }

    fn load(&self, index: usize) -> i128 {
        let mut bytes = [0; 16];
        // SAFETY: the element is valid, and has at most 16 bytes.
        unsafe { self.element(index).copy_to_nonoverlapping(bytes.as_mut_ptr(), self.size) };
        i128::from_le_bytes(bytes)
    }

    fn store(&self, index: usize, value: i128) {
        // SAFETY: the element is valid, and has at most 16 bytes.
        unsafe { self.element(index).copy_from_nonoverlapping(value.to_le_bytes().as_ptr(), self.size) };
    }

    fn load_atomic(&self, index: usize) -> i128 {
        // Only a relaxed load is sure to work on read-only memory.
        let value = atomically!(self[index], |atomic| atomic.load(Relaxed), self.load(index));
        fence(SeqCst);
        value
    }

    /// Changes an element in one step, and gives its old bits.
    pub fn update(&self, index: usize, change: &dyn Fn(i128) -> i128) -> i128 {
        atomically!(
            self[index],
            |atomic| atomic.fetch_update(SeqCst, SeqCst, |old| Some(change(old.into()) as _)).unwrap_or_else(|old| old),
            {
                let old = self.load(index);
                self.store(index, change(old));
                old
            }
        )
    }
}
