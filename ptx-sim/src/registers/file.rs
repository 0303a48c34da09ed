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
    pub fn read(&self, Source(index): Source) -> &Lanes {
        let bank = if index & Source::CONSTANT == 0 { &*self.frame } else { self.constants };
        &bank[(index & !Source::CONSTANT) as usize]
    }

    /// Writes the lanes of `mask`, unless the target is the sink.
    #[inline(always)]
    pub fn write(&mut self, target: Option<Register>, values: &Lanes, mask: u32) {
        let Some(Register(index)) = target else { return };
        let register = &mut self.frame[index as usize];
        if mask == u32::MAX {
            *register = *values;
        } else {
            for lane in 0..32 {
                let chosen = (u64::from(mask) >> lane & 1).wrapping_neg();
                register[lane] = values[lane] & chosen | register[lane] & !chosen;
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

/// The mask of the lanes whose value passes `test`.
#[inline(always)]
pub(crate) fn mask_where(values: &Lanes, test: impl Fn(u64) -> bool) -> u32 {
    let mut mask = 0;
    for (lane, &value) in values.iter().enumerate() {
        mask |= u64::from(test(value)) << lane;
    }
    mask as u32
}
