//! The latest accesses to each byte.

use std::ops::Range;

use ptx_model::decode::Scope;
use rustc_hash::FxHashMap;

use super::clock::Stamp;
use crate::watch::Touch;

const PAGE: usize = 1024;

/// An access. With no lanes, it is none.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Record {
    pub stamp: Stamp,
    pub step: u32,
    /// The scope of a strong access.
    pub scope: Option<Scope>,
    /// Whether a later read needs no order with this write, since the value is the one that it is meant to see.
    pub is_public: bool,
}

impl Record {
    pub fn weak(stamp: Stamp, step: usize) -> Self {
        Self { stamp, step: step as u32, scope: None, is_public: false }
    }
}

/// The logarithm of the bytes in a cell.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Grain(u32);

impl Grain {
    /// The cells of some bytes in their page.
    #[inline(always)]
    pub fn cells(self, address: usize, len: usize) -> Range<usize> {
        (address % PAGE) >> self.0..(address % PAGE + len) >> self.0
    }

    /// The cells of a touch in its page, and the element that has the cell with each index among those.
    #[inline(always)]
    pub fn touched(self, touch: &Touch) -> (Range<usize>, impl Fn(usize) -> usize + use<>) {
        let shift = touch.len.next_power_of_two().trailing_zeros().saturating_sub(self.0);
        (self.cells(touch.address, touch.bytes()), move |index: usize| index >> shift)
    }
}

/// Two of the reads of a cell since its last write: the first that no later one follows, and the latest.
pub(super) type Reads = [Record; 2];

/// The cells of some bytes, which are as large as the accesses to them allow. Each list is empty until it is needed.
pub(super) struct Page {
    grain: Grain,
    /// The last to each cell.
    writes: Vec<Record>,
    /// The sets of readers that have read each cell since then.
    read_by: Vec<u32>,
    /// For each set of readers. Those of a cell that it has not read are stale.
    reads: Vec<Vec<Reads>>,
}

impl Page {
    pub fn grain(&self) -> Grain {
        self.grain
    }

    /// The writes, if it has any, who has read each cell, and the reads of one set of readers.
    #[inline(always)]
    pub fn for_reading(&mut self, readers: usize) -> (&mut [Record], &mut [u32], &mut [Reads]) {
        if self.reads.get(readers).is_none_or(Vec::is_empty) {
            self.reads.resize(self.reads.len().max(readers + 1), Vec::new());
            self.reads[readers] = vec![Reads::default(); PAGE >> self.grain.0];
            self.read_by.resize(PAGE >> self.grain.0, 0);
        }
        (&mut self.writes, &mut self.read_by, &mut self.reads[readers])
    }

    /// The writes, who has read each cell if any has, and the reads of each set of readers.
    #[inline(always)]
    pub fn for_writing(&mut self) -> (&mut [Record], &mut [u32], &[Vec<Reads>]) {
        if self.writes.is_empty() {
            self.writes = vec![Record::default(); PAGE >> self.grain.0];
        }
        (&mut self.writes, &mut self.read_by, &self.reads)
    }

    #[cold]
    fn refine(&mut self, grain: Grain) {
        fn split<T: Copy>(cells: &mut Vec<T>, parts: usize) {
            *cells = cells.iter().flat_map(|&cell| std::iter::repeat_n(cell, parts)).collect();
        }
        let parts = 1 << (std::mem::replace(&mut self.grain, grain).0 - grain.0);
        split(&mut self.writes, parts);
        split(&mut self.read_by, parts);
        self.reads.iter_mut().for_each(|reads| split(reads, parts));
    }
}

/// The address and the length of the part of some bytes that each page has.
#[inline(always)]
pub(super) fn pieces(mut address: usize, mut len: usize) -> impl Iterator<Item = (usize, usize)> {
    std::iter::from_fn(move || {
        let piece = (address, len.min(PAGE - address % PAGE));
        (address, len) = (address + piece.1, len - piece.1);
        (piece.1 != 0).then_some(piece)
    })
}

#[derive(Default)]
pub(super) struct Shadow {
    pages: Vec<Page>,
    /// The index of each page, by its number. The last one is kept at hand.
    indices: FxHashMap<usize, usize>,
    last: Option<(usize, usize)>,
}

impl Shadow {
    /// The page of an address, with cells whose size divides `edges`.
    #[inline(always)]
    pub fn page(&mut self, address: usize, edges: usize) -> &mut Page {
        let (number, grain) = (address / PAGE, Grain((edges | 16).trailing_zeros()));
        let index = match self.last {
            Some((last, index)) if last == number => index,
            _ => self.find(number, grain),
        };
        let page = &mut self.pages[index];
        if grain < page.grain {
            page.refine(grain);
        }
        page
    }

    /// The page that has all of `touches`, if one has, with cells that are small enough for them.
    #[inline(always)]
    pub fn page_of_all(&mut self, touches: &[Touch]) -> Option<&mut Page> {
        let (first, mut apart, mut edges) = (touches.first()?.address, 0, 0);
        for touch @ &Touch { address, len, .. } in touches {
            apart |= (address ^ first) | ((address + touch.bytes() - 1) ^ first);
            edges |= address | len;
        }
        (apart < PAGE).then(|| self.page(first, edges))
    }

    /// The last writes to some bytes of one page.
    pub fn writes(&mut self, address: usize, len: usize) -> &[Record] {
        let page = self.page(address, address | len);
        page.writes.get(page.grain.cells(address, len)).unwrap_or_default()
    }

    /// Forgets all accesses to these bytes.
    pub fn clear(&mut self, address: usize, len: usize) {
        for (address, len) in pieces(address, len) {
            let page = self.page(address, address | len);
            let cells = page.grain.cells(address, len);
            page.writes.get_mut(cells.clone()).unwrap_or_default().fill(Record::default());
            page.read_by.get_mut(cells).unwrap_or_default().fill(0);
        }
    }

    fn find(&mut self, number: usize, grain: Grain) -> usize {
        let index = *self.indices.entry(number).or_insert_with(|| {
            self.pages.push(Page { grain, writes: Vec::new(), read_by: Vec::new(), reads: Vec::new() });
            self.pages.len() - 1
        });
        self.last = Some((number, index));
        index
    }
}
