//! The latest accesses to each byte.

use ptx_model::decode::Scope;
use rustc_hash::FxHashMap;

use super::clock::Stamp;

const PAGE: usize = 1024;

/// An access. With no agent, it is none.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Record {
    pub stamp: Stamp,
    pub step: u32,
    /// The scope of a strong access.
    pub scope: Option<Scope>,
    /// Whether a later read needs no order with this write, since the value is the one that it is meant to see.
    pub is_public: bool,
}

/// The last write to some bytes, and two of the reads since: the first that no later one follows, and the latest.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub write: Record,
    pub reads: [Record; 2],
}

/// Its cells are as large as the accesses to it allow.
struct Page {
    /// The logarithm of the bytes in a cell.
    grain: u32,
    cells: Vec<Cell>,
}

#[derive(Default)]
pub(super) struct Shadow {
    pages: Vec<Page>,
    /// The index of each page, by its number. The last one is kept at hand.
    indices: FxHashMap<usize, usize>,
    last: Option<(usize, usize)>,
}

impl Shadow {
    /// The cells of the bytes from `address` on: `len` of them, or those to the end of the page. It also gives how many
    /// bytes that is.
    #[inline]
    pub fn cells(&mut self, address: usize, len: usize) -> (&mut [Cell], usize) {
        let (number, start) = (address / PAGE, address % PAGE);
        let (len, index) = (len.min(PAGE - start), self.last.filter(|last| last.0 == number).map(|last| last.1));
        let grain = (start | len | 16).trailing_zeros();
        let index = index.unwrap_or_else(|| self.find(number, grain));
        let page = &mut self.pages[index];
        if grain < page.grain {
            let copies = 1 << (page.grain - grain);
            *page =
                Page { grain, cells: page.cells.iter().flat_map(|&cell| std::iter::repeat_n(cell, copies)).collect() };
        }
        (&mut page.cells[start >> page.grain..(start + len) >> page.grain], len)
    }

    fn find(&mut self, number: usize, grain: u32) -> usize {
        let index = *self.indices.entry(number).or_insert_with(|| {
            self.pages.push(Page { grain, cells: vec![Cell::default(); PAGE >> grain] });
            self.pages.len() - 1
        });
        self.last = Some((number, index));
        index
    }
}
