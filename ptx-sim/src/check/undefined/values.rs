//! The undefined bits of one cluster's registers and memory.

use std::ops::Range;

use ptx_model::decode::Space;
use ptx_model::ops::{Lanes, lanes};

use super::memory::Bytes;
use super::word::{Origin, Reason, Word, Words};
use crate::error::Outcome;
use crate::registers::{Register, Source};
use crate::watch::{Actor, Places};

#[derive(Default)]
struct Warp {
    /// A register is here only while some lane has undefined bits in it.
    registers: Vec<Option<Box<Words>>>,
    /// One for each lane, once any is used.
    stacks: Vec<Bytes>,
}

/// One cluster's state.
pub(in crate::check) struct Values {
    /// The host's addresses of `shared`.
    pub(super) addresses: Range<usize>,
    pub(super) shared: Bytes,
    warps: Vec<Warp>,
    has_undefined: bool,
}

impl Values {
    pub fn new(addresses: Range<usize>, warps: usize) -> Self {
        let warps = (0..warps).map(|_| Warp::default()).collect();
        Self { addresses, shared: Bytes::default(), warps, has_undefined: false }
    }

    /// Whether any register has held undefined bits. Until then, steps need not be followed.
    pub fn has_undefined(&self) -> bool {
        self.has_undefined
    }

    #[inline]
    pub(super) fn get(&self, actor: Actor, source: Source) -> Option<&Words> {
        self.warps[actor.warp].registers.get(actor.frame + source.register()?.0 as usize)?.as_deref()
    }

    pub(super) fn word(&self, actor: Actor, source: Source, lane: usize) -> Word {
        self.get(actor, source).map_or(Word::default(), |words| words[lane])
    }

    /// Writes the actor's lanes of a register. With no words, they are defined.
    pub(super) fn set(&mut self, actor: Actor, register: Register, words: Option<&Words>) {
        let (registers, index) = (&mut self.warps[actor.warp].registers, actor.frame + register.0 as usize);
        let words = words.filter(|words| lanes(actor.lanes).any(|lane| words[lane].undefined != 0));
        if words.is_some() {
            registers.resize(registers.len().max(index + 1), None);
            registers[index].get_or_insert_default();
            self.has_undefined = true;
        }
        if let Some(slot) = registers.get_mut(index) {
            slot.take_if(|own| {
                lanes(actor.lanes).for_each(|lane| own[lane] = words.map_or(Word::default(), |words| words[lane]));
                own.iter().all(|word| word.undefined == 0)
            });
        }
    }

    /// A lane's shared or local memory, the address of its first byte, and the origin of what is unwritten there.
    #[inline]
    pub(super) fn memory(&mut self, actor: Actor, space: Space, lane: usize) -> (&mut Bytes, usize, Origin) {
        if space == Space::Shared {
            return (&mut self.shared, self.addresses.start, Origin::new(Reason::Shared, actor, lane));
        }
        let stacks = &mut self.warps[actor.warp].stacks;
        if stacks.is_empty() {
            stacks.resize_with(32, Bytes::default);
        }
        (&mut stacks[lane], 0, Origin::new(Reason::Local, actor, lane))
    }

    /// Reports any undefined bit that the actor's lanes have in `sources`.
    pub(super) fn require(&self, actor: Actor, sources: &[Source], usage: &str) -> Outcome {
        for words in sources.iter().filter_map(|&source| self.get(actor, source)) {
            if let Some(lane) = lanes(actor.lanes).find(|&lane| words[lane].undefined != 0) {
                return words[lane].origin.report(Actor { lanes: 1 << lane, ..actor }, usage);
            }
        }
        Ok(())
    }

    pub(super) fn set_results(
        &mut self,
        actor: Actor,
        outputs: &[Option<Register>],
        results: &[Lanes],
        origins: &[Origin; 32],
    ) {
        for (index, register) in outputs.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))) {
            let word = |undefined: &Lanes, lane: usize| Word { undefined: undefined[lane], origin: origins[lane] };
            let words = results.get(index).map(|undefined| std::array::from_fn(|lane| word(undefined, lane)));
            self.set(actor, register, words.as_ref());
        }
    }

    /// Starts a function's frame, whose registers count as defined and whose variables don't.
    pub(super) fn enter(&mut self, actor: Actor, Places { registers, locals, .. }: Places) {
        for index in registers..self.warps[actor.warp].registers.len() {
            self.set(Actor { frame: index, ..actor }, Register(0), None);
        }
        lanes(actor.lanes).for_each(|lane| self.memory(actor, Space::Local, lane).0.forget_from(locals));
    }
}
