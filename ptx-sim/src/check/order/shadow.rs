//! The latest accesses to each byte.

use std::ops::Range;

use ptx_model::decode::Scope;
use rustc_hash::FxHashMap;

use super::clock::Stamp;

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

/// The cells of some bytes, which are as large as the accesses to them allow. Each list is empty until it is needed.
#[derive(Default)]
pub(super) struct Page {
    /// The logarithm of the bytes in a cell.
    grain: u32,
    /// The last write to each cell.
    pub writes: Vec<Record>,
    /// For each set of readers, two of its reads since: the first that no later one follows, and the latest.
    pub reads: Vec<Vec<[Record; 2]>>,
}

impl Page {
    #[inline]
    pub fn make_room_for_writes(&mut self) {
        if self.writes.is_empty() {
            self.writes = vec![Record::default(); PAGE >> self.grain];
        }
    }

    #[inline]
    pub fn make_room_for_reads(&mut self, readers: usize) {
        if self.reads.get(readers).is_none_or(Vec::is_empty) {
            self.reads.resize(self.reads.len().max(readers + 1), Vec::new());
            self.reads[readers] = vec![Default::default(); PAGE >> self.grain];
        }
    }

    #[cold]
    fn refine(&mut self, grain: u32) {
        fn split<T: Copy>(cells: &mut Vec<T>, parts: usize) {
            *cells = cells.iter().flat_map(|&cell| std::iter::repeat_n(cell, parts)).collect();
        }
        let parts = 1 << (std::mem::replace(&mut self.grain, grain) - grain);
        split(&mut self.writes, parts);
        self.reads.iter_mut().for_each(|reads| split(reads, parts));
    }
}

#[derive(Default)]
pub(super) struct Shadow {
    pages: Vec<Page>,
    /// The index of each page, by its number. The last one is kept at hand.
    indices: FxHashMap<usize, usize>,
    last: Option<(usize, usize)>,
}

impl Shadow {
    /// Calls `visit` with each page that has some of these bytes, and with their cells there.
    #[inline(always)]
    pub fn visit<E>(
        &mut self,
        mut address: usize,
        mut len: usize,
        mut visit: impl FnMut(&mut Page, Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        while len > 0 {
            let (number, start) = (address / PAGE, address % PAGE);
            let part = len.min(PAGE - start);
            let grain = (start | part | 16).trailing_zeros();
            let index = match self.last {
                Some((last, index)) if last == number => index,
                _ => self.find(number, grain),
            };
            let page = &mut self.pages[index];
            if grain < page.grain {
                page.refine(grain);
            }
            let cells = start >> page.grain..(start + part) >> page.grain;
            visit(page, cells)?;
            (address, len) = (address + part, len - part);
        }
        Ok(())
    }

    /// Forgets all accesses to these bytes.
    pub fn clear(&mut self, address: usize, len: usize) {
        let Ok(()) = self.visit(address, len, |page, cells| {
            page.writes.get_mut(cells.clone()).unwrap_or_default().fill(Record::default());
            let reads = page.reads.iter_mut().filter_map(|reads| reads.get_mut(cells.clone()));
            reads.for_each(|reads| reads.fill(Default::default()));
            Ok::<_, std::convert::Infallible>(())
        });
    }

    fn find(&mut self, number: usize, grain: u32) -> usize {
        let index = *self.indices.entry(number).or_insert_with(|| {
            self.pages.push(Page { grain, ..Page::default() });
            self.pages.len() - 1
        });
        self.last = Some((number, index));
        index
    }
}
