//! SplitMix64. The recordings depend on every number that it gives, so it can't be a library's, which may change.

/// A stream of random numbers.
pub struct Random(u64);

impl Random {
    /// The stream that belongs to a name.
    pub fn named(name: &str) -> Self {
        name.bytes().fold(Self(0), |random, byte| random.absorb(byte.into()))
    }

    /// A generator that depends on all of this one's state and all of `word`.
    pub fn absorb(&self, word: u64) -> Self {
        Self(Self(self.0 ^ word).next())
    }

    /// The next 64 bits.
    #[allow(clippy::should_implement_trait, reason = "it never ends")]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// The next 128 bits.
    pub fn bits(&mut self) -> u128 {
        u128::from(self.next()) << 64 | u128::from(self.next())
    }

    /// A number from 0 up to `bound`.
    pub fn below(&mut self, bound: u32) -> u32 {
        (((self.next() >> 32) * u64::from(bound)) >> 32) as u32
    }

    /// One of `items`.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len() as u32) as usize]
    }
}
