//! Where a kernel's shared variables lie.

use std::ops::Range;

/// A GPU keeps this much for itself, at the start.
const RESERVED: usize = 1024;
/// The room for gaps. With them, all of shared memory must still fit the 18 bits that a matrix descriptor has.
const ALL_GAPS: usize = 8 << 10;

/// A `.shared` variable of a module.
pub(crate) struct SharedVariable {
    pub name: String,
    /// An `.extern` array has no size. All of those start where dynamic shared memory does.
    pub size: Option<usize>,
    pub alignment: usize,
}

/// The places of the variables that one kernel can reach. Gaps between them catch an access just outside one.
pub(crate) struct SharedLayout {
    /// The offset of each of the module's variables. Those that the kernel can't reach are at 0, outside all.
    pub offsets: Vec<u32>,
    /// The bytes that a GPU needs for the static ones.
    pub static_bytes: usize,
    /// The static ones, by rising offset.
    statics: Vec<(Range<usize>, String)>,
    dynamic_start: usize,
}

impl SharedLayout {
    pub fn new(variables: &[SharedVariable], used: &[usize]) -> Self {
        let gap = (ALL_GAPS / used.len().max(1)).min(1024);
        let (mut offsets, mut statics) = (vec![0; variables.len()], Vec::new());
        let (mut next, mut static_bytes, mut dynamic_alignment) = (RESERVED, 0_usize, 1024);
        for &index in used {
            let SharedVariable { ref name, size, alignment } = variables[index];
            let Some(size) = size else {
                dynamic_alignment = alignment.max(dynamic_alignment);
                continue;
            };
            // Code often counts on the first variable being well aligned, and any may be the first on a GPU.
            let start = next.next_multiple_of(alignment.max(gap.min(128).next_power_of_two()));
            (offsets[index], next) = (start as u32, start + size + gap);
            static_bytes = static_bytes.next_multiple_of(alignment) + size;
            statics.push((start..start + size, name.clone()));
        }
        let dynamic_start = next.next_multiple_of(dynamic_alignment);
        used.iter()
            .filter(|&&index| variables[index].size.is_none())
            .for_each(|&index| offsets[index] = dynamic_start as u32);
        Self { offsets, static_bytes, statics, dynamic_start }
    }

    /// The bytes of a block's shared memory, with the gaps.
    fn extent(&self, dynamic_bytes: usize) -> usize {
        self.dynamic_start + dynamic_bytes
    }

    /// The same in words of 16 bytes.
    pub fn words(&self, dynamic_bytes: usize) -> usize {
        self.extent(dynamic_bytes).div_ceil(16)
    }

    /// The variable that holds `offset`, or else is nearest to it.
    #[inline(always)]
    pub fn around(&self, offset: usize, dynamic_bytes: usize) -> Range<usize> {
        match self.statics.get(self.statics.partition_point(|(range, _)| range.end <= offset)) {
            Some((range, _)) if range.start <= offset => range.clone(),
            None if self.dynamic_start <= offset && dynamic_bytes != 0 => {
                self.dynamic_start..self.extent(dynamic_bytes)
            }
            _ => self.nearest(offset, dynamic_bytes).0,
        }
    }

    /// The variable that holds `offset` or else is nearest to it, and its name unless it is dynamic shared memory.
    #[cold]
    pub fn nearest(&self, offset: usize, dynamic_bytes: usize) -> (Range<usize>, Option<&str>) {
        let variable = |index: usize| match self.statics.get(index) {
            Some((range, name)) => (range.clone(), Some(name.as_str())),
            None => (self.dynamic_start..self.extent(dynamic_bytes), None),
        };
        let index = self.statics.partition_point(|(range, _)| range.end <= offset);
        let (next, previous) = (variable(index), variable(index.saturating_sub(1)));
        let is_past_previous = offset < next.0.start && offset.saturating_sub(previous.0.end) < next.0.start - offset;
        if is_past_previous || next.0.is_empty() { previous } else { next }
    }
}
