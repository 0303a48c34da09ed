//! The undefined bits of a cluster's shared memory, or of a thread's stack.

use rustc_hash::FxHashMap;

use super::word::{Origin, Word};

#[derive(Default)]
pub(super) struct Bytes {
    /// Those past the end are undefined.
    undefined: Vec<u8>,
    /// Of the bytes where undefined bits have been stored.
    origins: FxHashMap<usize, Origin>,
}

impl Bytes {
    #[inline]
    pub fn are_defined(&self, offset: usize, len: usize) -> bool {
        match self.undefined.get(offset..offset + len) {
            Some([0, 0, 0, 0]) => true,
            bytes => bytes.is_some_and(|bytes| bytes.iter().fold(0, |all, byte| all | byte) == 0),
        }
    }

    #[inline]
    pub fn define(&mut self, offset: usize, len: usize) {
        if self.undefined.len() < offset + len {
            self.undefined.resize(offset + len, u8::MAX);
        }
        match &mut self.undefined[offset..offset + len] {
            word @ [_, _, _, _] => word.copy_from_slice(&[0; 4]),
            bytes => bytes.fill(0),
        }
    }

    /// Makes all from `offset` on undefined.
    pub fn forget_from(&mut self, offset: usize) {
        self.undefined.truncate(offset);
        self.origins.retain(|&at, _| at < offset);
    }

    /// Up to eight bytes. Those that nothing has written get the origin `fresh`.
    pub fn read(&self, offset: usize, len: usize, fresh: Origin) -> Word {
        let byte = |at: usize| self.undefined.get(at).copied().unwrap_or(u8::MAX);
        let undefined = (offset..offset + len).rfold(0, |word, at| word << 8 | u64::from(byte(at)));
        let stored = (offset..offset + len).filter(|&at| byte(at) != 0).filter_map(|at| self.origins.get(&at));
        Word { undefined, origin: stored.copied().max_by_key(|origin| origin.is_computed).unwrap_or(fresh) }
    }

    /// Up to eight bytes.
    pub fn write(&mut self, offset: usize, len: usize, word: Word) {
        self.define(offset, len);
        for (at, byte) in (offset..offset + len).zip(word.undefined.to_le_bytes()).filter(|&(_, byte)| byte != 0) {
            self.undefined[at] = byte;
            self.origins.insert(at, word.origin);
        }
    }
}
