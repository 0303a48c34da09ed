//! A device's global and constant memory.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use range_alloc::RangeAllocator;

use crate::error::MemoryError;

const ALIGNMENT: usize = 256;
/// The heap is cut into pieces of this many bytes, and one of them lies unused after each allocation.
const HEAP_UNIT: u64 = 16;
/// Freed memory is kept from reuse, so that a stale pointer faults, up to this many allocations and bytes.
const MOST_QUARANTINED: (usize, usize) = (4096, 256 << 20);

/// Memory of the host's allocator.
struct Storage {
    start: usize,
    layout: Layout,
}

impl Storage {
    /// Room for `bytes` aligned bytes, and for a gap after them, so that an overrun doesn't land in a neighbour.
    fn new(bytes: usize, alignment: usize) -> Option<(Arc<Self>, u64)> {
        // With a small alignment, the system gives zeros without touching the pages.
        let layout = Layout::from_size_align(bytes + alignment + bytes.clamp(1 << 10, 1 << 20), 8).ok()?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc_zeroed(layout) }.expose_provenance();
        (start != 0).then(|| (Arc::new(Self { start, layout }), start.next_multiple_of(alignment) as u64))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it so.
        unsafe { dealloc(std::ptr::with_exposed_provenance_mut(self.start), self.layout) };
    }
}

/// Who has made an allocation, and so who may end it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Allocated,
    Registered,
    Variable,
    Constant,
    Heap,
}

/// A range of addresses that kernels may use. Its memory lasts as long as any clone of it.
#[derive(Clone)]
pub(crate) struct Allocation {
    start: u64,
    len: usize,
    origin: Origin,
    storage: Option<Arc<Storage>>,
}

impl Allocation {
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.len as u64
    }

    pub fn is_constant(&self) -> bool {
        self.origin == Origin::Constant
    }

    pub fn pointer(&self, address: u64) -> *mut u8 {
        debug_assert!(address.wrapping_sub(self.start) <= self.len as u64);
        std::ptr::with_exposed_provenance_mut(address as usize)
    }
}

struct Table {
    allocations: BTreeMap<u64, Allocation>,
    allocated: usize,
    heap_size: usize,
    /// The memory behind `malloc`, its start, and its free units. It lasts as long as the device.
    heap: Option<(Arc<Storage>, u64, RangeAllocator<u64>)>,
    /// What has been freed and is not yet reused, oldest first, and its bytes.
    quarantine: VecDeque<Allocation>,
    quarantined: usize,
}

impl Table {
    /// Lets the memory that was freed longest ago be reused, and tells whether there was any.
    fn release_oldest(&mut self) -> bool {
        let Some(oldest) = self.quarantine.pop_front() else { return false };
        self.quarantined -= oldest.len;
        if let (Origin::Heap, Some((_, start, units))) = (oldest.origin, &mut self.heap) {
            let first = (oldest.start - *start) / HEAP_UNIT;
            units.free_range(first..first + heap_units(oldest.len as u64));
        }
        true
    }
}

impl Default for Table {
    fn default() -> Self {
        let (allocations, quarantine) = Default::default();
        Self { allocations, allocated: 0, heap_size: 8 << 20, heap: None, quarantine, quarantined: 0 }
    }
}

#[derive(Default)]
pub(crate) struct Global {
    table: RwLock<Table>,
    /// How many allocations have ended, so that a [`View`] knows when to forget what it has seen.
    ended: AtomicU64,
}

impl Global {
    pub const CAPACITY: usize = 16 << 30;

    fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn table_mut(&self) -> RwLockWriteGuard<'_, Table> {
        self.table.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocated(&self) -> usize {
        self.table().allocated
    }

    pub fn allocate(&self, bytes: usize) -> Result<u64, MemoryError> {
        self.add(bytes, ALIGNMENT, Origin::Allocated)
    }

    /// Allocates a module's variable, which only [`Self::free_variable`] ends.
    pub fn allocate_variable(&self, bytes: usize, alignment: usize, is_constant: bool) -> Result<u64, MemoryError> {
        self.add(bytes, alignment.max(ALIGNMENT), if is_constant { Origin::Constant } else { Origin::Variable })
    }

    fn add(&self, len: usize, alignment: usize, origin: Origin) -> Result<u64, MemoryError> {
        let mut table = self.table_mut();
        let fits = len <= Self::CAPACITY - table.allocated;
        let (storage, start) = fits.then(|| Storage::new(len, alignment)).flatten().ok_or(MemoryError::OutOfMemory)?;
        table.allocated += len;
        table.allocations.insert(start, Allocation { start, len, origin, storage: Some(storage) });
        Ok(start)
    }

    pub fn register(&self, start: u64, len: usize) -> Result<(), MemoryError> {
        let mut table = self.table_mut();
        let end = start.checked_add(len.max(1) as u64).ok_or(MemoryError::OutOfMemory)?;
        if table
            .allocations
            .range(..end)
            .next_back()
            .is_some_and(|(&last, known)| last == start || known.range().end > start)
        {
            return Err(MemoryError::Overlaps);
        }
        table.allocations.insert(start, Allocation { start, len, origin: Origin::Registered, storage: None });
        Ok(())
    }

    pub fn free(&self, address: u64) -> Result<(), MemoryError> {
        self.remove(address, &[Origin::Allocated, Origin::Registered]).map(drop)
    }

    pub fn free_variable(&self, address: u64) -> Result<(), MemoryError> {
        self.remove(address, &[Origin::Variable, Origin::Constant]).map(drop)
    }

    /// A kernel's `free`. It gives the allocation's length.
    pub fn free_on_heap(&self, address: u64) -> Result<usize, MemoryError> {
        self.remove(address, &[Origin::Heap])
    }

    fn remove(&self, address: u64, origins: &[Origin]) -> Result<usize, MemoryError> {
        let table = &mut *self.table_mut();
        let found = table.allocations.get(&address).filter(|found| origins.contains(&found.origin));
        let freed = found.cloned().ok_or(MemoryError::NotAllocated)?;
        let len = freed.len;
        table.allocations.remove(&address);
        table.allocated -= if freed.storage.is_some() { len } else { 0 };
        if freed.origin != Origin::Registered {
            table.quarantined += len;
            table.quarantine.push_back(freed);
        }
        while table.quarantine.len() > MOST_QUARANTINED.0 || table.quarantined > MOST_QUARANTINED.1 {
            table.release_oldest();
        }
        self.ended.fetch_add(1, Ordering::Release);
        Ok(len)
    }

    /// A kernel's `malloc`.
    pub fn allocate_on_heap(&self, bytes: u64) -> Option<u64> {
        let table = &mut *self.table_mut();
        if table.heap.is_none() {
            let (storage, start) = Storage::new(table.heap_size, ALIGNMENT)?;
            table.heap = Some((storage, start, RangeAllocator::new(0..table.heap_size as u64 / HEAP_UNIT)));
        }
        let start = loop {
            let (_, heap, units) = table.heap.as_mut()?;
            match units.allocate_range(heap_units(bytes)) {
                Ok(range) => break *heap + range.start * HEAP_UNIT,
                Err(_) => table.release_oldest().then_some(())?,
            }
        };
        table.allocations.insert(start, Allocation { start, len: bytes as usize, origin: Origin::Heap, storage: None });
        Some(start)
    }

    pub fn heap_size(&self) -> usize {
        self.table().heap_size
    }

    pub fn set_heap_size(&self, bytes: usize) -> Result<(), MemoryError> {
        match &mut *self.table_mut() {
            Table { heap: Some(_), .. } => Err(MemoryError::Overlaps),
            table if bytes > Self::CAPACITY - table.allocated => Err(MemoryError::OutOfMemory),
            table => {
                table.heap_size = bytes.max(HEAP_UNIT as usize);
                Ok(())
            }
        }
    }

    /// The allocation that holds `address`.
    pub fn find(&self, address: u64) -> Option<Allocation> {
        self.holding(address, 1).ok()
    }

    /// The allocation that holds all of a range.
    pub fn holding(&self, address: u64, bytes: usize) -> Result<Allocation, MemoryError> {
        let table = self.table();
        let (_, found) = table.allocations.range(..=address).next_back().ok_or(MemoryError::NotAllocated)?;
        let fits = address.checked_add(bytes as u64).is_some_and(|end| end <= found.range().end);
        fits.then(|| found.clone()).ok_or(MemoryError::NotAllocated)
    }

    /// The allocation that held `address`, if it has lately been freed.
    pub fn freed(&self, address: u64) -> Option<Range<u64>> {
        self.table().quarantine.iter().map(Allocation::range).find(|range| range.contains(&address))
    }

    /// The allocation that is nearest to `address`, if any is near enough to have been meant.
    pub fn nearest(&self, address: u64) -> Option<Range<u64>> {
        let table = self.table();
        let neighbours = table
            .allocations
            .range(..=address)
            .next_back()
            .into_iter()
            .chain(table.allocations.range(address..).next());
        let distance = |range: &Range<u64>| range.start.saturating_sub(address).max(address.saturating_sub(range.end));
        neighbours.map(|(_, known)| known.range()).min_by_key(distance).filter(|range| distance(range) < 1 << 20)
    }
}

fn heap_units(bytes: u64) -> u64 {
    bytes.div_ceil(HEAP_UNIT) + 1
}

/// One host thread's way to global memory during a launch. It needs no lock for what it has lately seen, and keeps all
/// that it has seen from being given back to the host.
pub(crate) struct View {
    pub device: Arc<Global>,
    ended: u64,
    /// Ranges, and whether each is constant.
    recent: Vec<(Range<u64>, bool)>,
    kept: BTreeMap<usize, Arc<Storage>>,
}

impl View {
    const MOST_RECENT: usize = 16;

    pub fn new(device: Arc<Global>) -> Self {
        Self { device, ended: 0, recent: Vec::new(), kept: BTreeMap::new() }
    }

    /// The allocation that holds `address`, and whether it is constant.
    #[inline]
    pub fn find(&mut self, address: u64) -> Option<(Range<u64>, bool)> {
        let ended = self.device.ended.load(Ordering::Acquire);
        if ended != self.ended || self.recent.len() > Self::MOST_RECENT {
            self.ended = ended;
            self.recent.clear();
        }
        self.recent.iter().find(|(range, _)| range.contains(&address)).cloned().or_else(|| self.look_up(address))
    }

    fn look_up(&mut self, address: u64) -> Option<(Range<u64>, bool)> {
        let allocation = self.device.find(address)?;
        self.recent.push((allocation.range(), allocation.is_constant()));
        self.kept.extend(allocation.storage.map(|storage| (storage.start, storage)));
        self.recent.last().cloned()
    }
}
