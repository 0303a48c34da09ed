//! The values that operations work on.

/// What a [`Pure`] operation reads, in the order of its operands. The carry flag comes last.
pub type Inputs = [u64; 5];
/// What it writes, in the same order.
pub type Outputs = [u64; 4];
/// One value in each lane of a warp.
pub type Lanes = [u64; 32];

/// An operation on one thread's registers.
pub trait Pure {
    /// Its results. Inputs and outputs beyond the instruction's own mean nothing.
    fn apply(&self, inputs: Inputs) -> Outputs;
}

/// The lanes of a mask, lowest first.
#[inline]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// An integer type of 1 to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    /// The width.
    pub bits: u32,
    /// Whether the top bit is a sign.
    pub signed: bool,
}

impl Int {
    /// The signed type of this width.
    #[inline(always)]
    pub const fn signed(bits: u32) -> Self {
        Self { bits, signed: true }
    }

    /// The unsigned type of this width.
    #[inline(always)]
    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, signed: false }
    }

    /// The type's bits of `value`, with zeros above them.
    #[inline(always)]
    pub const fn cut(self, value: u64) -> u64 {
        value & u64::MAX >> (64 - self.bits)
    }

    /// The type's bits of `value`, extended to 64 as the type says.
    #[inline(always)]
    pub const fn extend(self, value: u64) -> u64 {
        let excess = 64 - self.bits;
        if self.signed { ((value << excess) as i64 >> excess) as u64 } else { self.cut(value) }
    }

    /// The number that the type's bits of `value` stand for.
    #[inline(always)]
    pub const fn number(self, value: u64) -> i128 {
        if self.signed { self.extend(value) as i64 as i128 } else { self.cut(value) as i128 }
    }

    /// Element `index` of a value that is packed from this type.
    #[inline(always)]
    pub const fn element(self, value: u64, index: u32) -> i128 {
        self.number(value >> (index * self.bits))
    }

    /// The nearest number that the type holds.
    #[inline(always)]
    pub fn saturate(self, number: i128) -> i128 {
        let limit = 1 << (self.bits - self.signed as u32);
        number.clamp(if self.signed { -limit } else { 0 }, limit - 1)
    }
}

/// `mov`: copies up to 128 bits, lowest first, however each side divides them into elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repack {
    /// The width of each input.
    pub from: u32,
    /// The width of each output.
    pub to: u32,
    /// How many inputs there are.
    pub count: u32,
}

impl Pure for Repack {
    #[inline(always)]
    fn apply(&self, x: Inputs) -> Outputs {
        let (from, to) = (Int::unsigned(self.from), Int::unsigned(self.to));
        let placed = |index: u32| match index < self.count {
            true => (from.cut(x[index as usize]) as u128) << (index * from.bits),
            false => 0,
        };
        let whole = placed(0) | placed(1) | placed(2) | placed(3);
        let piece = |index: u32| to.cut(whole.wrapping_shr(index * to.bits) as u64);
        [piece(0), piece(1), piece(2), piece(3)]
    }
}
