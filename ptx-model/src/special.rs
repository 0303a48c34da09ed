//! Special registers. Each block is a cluster of its own, as on a GPU when the launch names no cluster size.

use std::cell::Cell;

use crate::launch::Thread;

pub(crate) type Read = Box<dyn Fn(&Thread) -> u64 + Send + Sync>;

pub(crate) fn decode(name: &str) -> Option<Read> {
    if let Some((name, axis)) = name.split_once('.') {
        let vector: fn(&Thread) -> [u32; 3] = match name {
            "%tid" => |thread| thread.index,
            "%ntid" => |thread| thread.geometry.block,
            "%ctaid" | "%clusterid" => |thread| thread.block,
            "%nctaid" | "%nclusterid" => |thread| thread.geometry.grid,
            "%cluster_ctaid" => |_| [0; 3],
            "%cluster_nctaid" => |_| [1; 3],
            _ => return None,
        };
        let axis = "xyzw".find(axis)?;
        return Some(Box::new(move |thread| if axis < 3 { vector(thread)[axis].into() } else { 0 }));
    }
    let scalar: fn(&Thread) -> u64 = match name {
        "%laneid" => |thread| thread.lane().into(),
        "%lanemask_eq" => |thread| 1 << thread.lane(),
        "%lanemask_lt" => |thread| (1 << thread.lane()) - 1,
        "%lanemask_le" => |thread| (2 << thread.lane()) - 1,
        "%lanemask_gt" => |thread| !1 << thread.lane(),
        "%lanemask_ge" => |thread| !0 << thread.lane(),
        "%warpid" => |thread| thread.rank as u64 / 32,
        "%nwarpid" => |_| 64,
        "%smid" | "%cluster_ctarank" | "%is_explicit_cluster" | "%current_graph_exec" => |_| 0,
        "%nsmid" | "%cluster_nctarank" | "%gridid" => |_| 1,
        "%dynamic_smem_size" => |thread| thread.geometry.dynamic_shared as u64,
        "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => |_| tick(),
        "%clock_hi" | "%globaltimer_hi" => |_| tick() >> 32,
        _ => return None,
    };
    Some(Box::new(scalar))
}

/// Time passes only when it is read, so that runs repeat and timed waits end soon.
fn tick() -> u64 {
    thread_local!(static NOW: Cell<u64> = const { Cell::new(0) });
    NOW.set(NOW.get() + 1000);
    NOW.get()
}
