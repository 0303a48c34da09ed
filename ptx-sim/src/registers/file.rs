//! Where values are read from and written to.

use ptx_model::ops::Lanes;

/// Up to 64 bits in each lane, by their place in a function's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register(pub u32);

/// A register, or one of the module's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source(u32);

impl Source {
    const CONSTANT: u32 = 1 << 31;
    /// Every module's first constant.
    pub const ZERO: Self = Self::constant(0);

    pub const fn constant(index: u32) -> Self {
        Self(Self::CONSTANT | index)
    }

    #[inline]
    pub fn register(self) -> Option<Register> {
        (self.0 & Self::CONSTANT == 0).then_some(Register(self.0))
    }
}

impl From<Register> for Source {
    fn from(register: Register) -> Self {
        Self(register.0)
    }
}

/// The registers of the function that some lanes are in.
pub(crate) struct Registers<'a> {
    pub frame: &'a mut [Lanes],
    pub constants: &'a [Lanes],
}

impl Registers<'_> {
    #[inline(always)]
    pub fn read(&self, source: Source) -> &Lanes {
        self.get(source).expect("the reader gives each operand a place")
    }

    #[inline(always)]
    pub(super) fn get(&self, Source(index): Source) -> Option<&Lanes> {
        let bank = if index & Source::CONSTANT == 0 { &*self.frame } else { self.constants };
        bank.get((index & !Source::CONSTANT) as usize)
    }

    /// The lanes in which a predicate is true.
    #[inline(always)]
    pub fn predicate(&self, source: Source) -> u32 {
        mask_where(self.read(source), |value| value & 1 == 1)
    }

    /// The 32 bits that one lane has in a source, and all the lanes that have the same.
    #[inline]
    pub fn alike(&self, source: Source, lane: usize) -> (u32, u32) {
        let (values, own) = (self.read(source), self.read(source)[lane] as u32);
        (own, source.register().map_or(u32::MAX, |_| mask_where(values, |value| value as u32 == own)))
    }

    /// The target's lanes, unless it is the sink.
    #[inline(always)]
    pub fn get_mut(&mut self, target: Option<Register>) -> Option<&mut Lanes> {
        target.map(|Register(index)| &mut self.frame[index as usize])
    }

    /// Writes the lanes of `mask`.
    #[inline(always)]
    pub fn write(&mut self, target: Option<Register>, values: &Lanes, mask: u32) {
        let Some(register) = self.get_mut(target) else { return };
        if mask == u32::MAX {
            *register = *values;
        } else {
            for lane in 0..32 {
                register[lane] = values[lane] & all_if_in(mask, lane) | register[lane] & !all_if_in(mask, lane);
            }
        }
    }

    #[inline(always)]
    pub fn write_lane(&mut self, target: Option<Register>, lane: usize, value: u64) {
        if let Some(Register(index)) = target {
            self.frame[index as usize][lane % 32] = value;
        }
    }
}

/// All ones if `mask` has the lane, and else zero. Unlike a branch, this is vectorised.
#[inline(always)]
pub(crate) fn all_if_in(mask: u32, lane: usize) -> u64 {
    (u64::from(mask) >> lane & 1).wrapping_neg()
}

/// The mask of the lanes whose value passes `test`.
#[inline(always)]
pub(crate) fn mask_where(values: &Lanes, test: impl Fn(u64) -> bool) -> u32 {
    let mut mask = 0;
    for (lane, &value) in values.iter().enumerate() {
        mask |= u64::from(test(value)) << lane;
    }
    mask as u32
}
