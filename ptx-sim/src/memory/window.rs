//! What an address means.
//!
//! Global and constant addresses are the host's own. The generic windows onto shared and local memory lie above all of
//! those. A shared address has its block's rank in the cluster above its low 24 bits, as on a GPU. A function's
//! parameters are in local memory, and the kernel's lie in the same window, above any stack.

use ptx_model::decode::Space;

const SHARED: u64 = 1 << 56;
const LOCAL: u64 = SHARED + (1 << 32);
/// The address of the first function. The others follow, and none can be read.
pub(crate) const CODE: u64 = LOCAL + (1 << 32);
/// The `.param` address of a kernel's first parameter.
pub(crate) const PARAMETERS: u64 = 1 << 30;
/// Where a shared address has the rank of its block.
pub(crate) const RANK_SHIFT: u32 = 24;

/// The generic address of a space's address 0.
pub(crate) fn start(space: Space) -> u64 {
    match space {
        Space::Generic | Space::Global | Space::Const => 0,
        Space::Shared | Space::SharedCluster => SHARED,
        Space::Local | Space::Param => LOCAL,
    }
}

/// The window that a generic address lies in. Outside the others, that is the global one.
pub(crate) fn of(generic: u64) -> Space {
    match generic {
        SHARED..LOCAL => Space::SharedCluster,
        LOCAL..CODE if generic - LOCAL < PARAMETERS => Space::Local,
        LOCAL..CODE => Space::Param,
        _ => Space::Global,
    }
}

/// The block's rank and the offset in its shared memory, for a shared address or a generic one.
pub(crate) fn split_shared(address: u64) -> (usize, u32) {
    ((address as u32 >> RANK_SHIFT) as usize, address as u32 & ((1 << RANK_SHIFT) - 1))
}

/// The same place as `address`, which is shared or generic, in the block that has this rank.
pub(crate) fn in_block(address: u64, rank: usize) -> u64 {
    address & !(0xff << RANK_SHIFT) | (rank as u64) << RANK_SHIFT
}
