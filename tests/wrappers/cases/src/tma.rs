use ptx_runtime::mbarrier::{self, Mbarrier};
use ptx_runtime::memory::{self, CachePolicy};
use ptx_runtime::tma::{self, TensorMap};
use ptx_runtime::{SharedPtr, cluster, kernel, shared, warp};

/// A tensor of each rank has the first so many of these extents. In the fifth dimension, the box hangs over its edge.
const EXTENTS: [u32; 5] = [12, 3, 4, 5, 3];
const BOX: [u32; 5] = [4, 2, 2, 2, 2];
const CORNER: [i32; 5] = [4, 1, 0, 3, 2];

/// Room for the box.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(128))]
pub struct Tile(pub [u32; 64]);

/// Evaluates `$call` with `$at` as the corner in `$rank` dimensions.
macro_rules! at_corner {
    ($rank:expr, |$at:ident| $call:expr) => { at_corner!($rank, |$at| $call; 1 2 3 4 5) };
    ($rank:expr, |$at:ident| $call:expr; $($each:literal)*) => {
        $(if $rank == $each {
            let $at: [i32; $each] = core::array::from_fn(|axis| CORNER[axis]);
            $call;
        })*
    };
}

#[inline(always)]
fn policy(hinted: u32) -> Option<CachePolicy> {
    (hinted == 1).then(memory::evict_first)
}

/// A cleared tile, and a barrier for one arrival, both ready for a copy from any block of the cluster.
#[inline(always)]
pub unsafe fn prepare() -> (SharedPtr<Tile>, SharedPtr<Mbarrier>) {
    let (tile, full) = (shared!(Tile), shared!(Mbarrier));
    unsafe {
        if warp::elect() {
            tile.write(Tile([0; 64]));
            mbarrier::init(full, 1);
            tma::fence_shared();
        }
        cluster::sync();
    }
    (tile, full)
}

host! {
    /// Each rank, without and with a policy.
    fn variants() -> impl Iterator<Item = (usize, u32)> {
        (1..=5).flat_map(|rank| [(rank, 0), (rank, 1)])
    }

    /// The elements of a tensor, which count up from 1.
    fn elements(rank: usize) -> Vec<u32> {
        (1..=EXTENTS[..rank].iter().product()).collect()
    }

    /// Where each element of the box lies in the tensor, if it does.
    fn places(rank: usize) -> Vec<Option<usize>> {
        (0..rank).rev().fold(vec![Some(0)], |outer, axis| {
            let along = (0..BOX[axis]).map(move |step| step + CORNER[axis] as u32);
            let place = move |outer: Option<usize>, at| {
                outer.filter(|_| at < EXTENTS[axis]).map(|outer| outer * EXTENTS[axis] as usize + at as usize)
            };
            outer.into_iter().flat_map(|outer| along.clone().map(move |at| place(outer, at))).collect()
        })
    }

    fn tile_of(values: impl IntoIterator<Item = u32>) -> Tile {
        let mut values = values.into_iter();
        Tile(std::array::from_fn(|_| values.next().unwrap_or(0)))
    }
}

/// Both blocks get the box: by a load each, or by one multicast.
#[kernel(cluster = (2, 1, 1))]
pub unsafe fn load_box(map: *const TensorMap, rank: usize, hinted: u32, multicast: u32, out: *mut Tile) {
    unsafe {
        let (tile, full) = prepare();
        if warp::elect() {
            tma::acquire_map(map);
            tma::prefetch_map(map);
            mbarrier::arrive_expect_tx(full, 8 << rank);
            if multicast == 0 {
                at_corner!(rank, |at| tma::load(tile, map, at, full, policy(hinted)));
            } else if cluster::rank() == 0 {
                at_corner!(rank, |at| tma::load_multicast(tile, map, at, full, 0b11, policy(hinted)));
            }
            mbarrier::wait(full, 0);
            *out.add(cluster::rank() as usize) = tile.read();
        }
        cluster::sync();
    }
}

kernel_case! {
    load_box gpu_only covers {
        "tma::load" => "cp.async.bulk.tensor.1d cp.async.bulk.tensor.5d.L2::cache_hint",
        "tma::load_multicast" => "cp.async.bulk.tensor.2d.multicast::cluster",
        "tma::acquire_map" => "fence.proxy.tensormap::generic.acquire",
        "tma::prefetch_map" => "prefetch.tensormap",
        "mbarrier::arrive_expect_tx" => "mbarrier.arrive.expect_tx",
        "mbarrier::wait" => "mbarrier.try_wait.parity",
    }
    |device| {
        for ((rank, hinted), multicast) in variants().flat_map(|variant| [(variant, 0_u32), (variant, 1)]) {
            let (tensor, out) = (device.buffer(&elements(rank)), device.buffer(&[tile_of([]); 2]));
            let map = device.tensor_map(tensor.ptr(), &EXTENTS[..rank], &BOX[..rank]);
            launch!(device, load_box[2, 32](map, rank, hinted, multicast, out.ptr()));
            let expected = tile_of(places(rank).into_iter().map(|place| place.map_or(0, |place| place as u32 + 1)));
            assert_eq!(out.read(), [expected; 2], "rank {rank}, hinted {hinted}, multicast {multicast}");
        }
    }
}

#[kernel]
pub unsafe fn store_box(map: *const TensorMap, rank: usize, hinted: u32, add: u32, values: *const Tile) {
    let tile = shared!(Tile);
    unsafe {
        tma::acquire_map(map);
        tile.write(*values);
        tma::fence_shared();
        if add == 0 {
            at_corner!(rank, |at| tma::store(map, at, tile, policy(hinted)));
        } else {
            at_corner!(rank, |at| tma::store_add(map, at, tile, policy(hinted)));
        }
        tma::commit();
        tma::wait_read::<0>();
        tile.write(Tile([0; 64]));
        tma::wait::<0>();
    }
}

kernel_case! {
    store_box gpu_only covers {
        "tma::store" => "cp.async.bulk.tensor.1d.bulk_group cp.async.bulk.tensor.5d.bulk_group.L2::cache_hint",
        "tma::store_add" => "cp.reduce.async.bulk.tensor.add",
        "tma::fence_shared" => "fence.proxy.async.shared::cta",
        "tma::commit" => "cp.async.bulk.commit_group",
        "tma::wait tma::wait_read" => "cp.async.bulk.wait_group.read",
    }
    |device| {
        for ((rank, hinted), add) in variants().flat_map(|variant| [(variant, 0_u32), (variant, 1)]) {
            let mut expected = elements(rank);
            let (tensor, values) = (device.buffer(&expected), device.buffer(&[tile_of(10_000..)]));
            let map = device.tensor_map(tensor.ptr(), &EXTENTS[..rank], &BOX[..rank]);
            launch!(device, store_box[1, 1](map, rank, hinted, add, values.ptr()));
            for (place, value) in places(rank).into_iter().zip(10_000..) {
                if let Some(place) = place {
                    expected[place] = expected[place] * add + value;
                }
            }
            assert_eq!(tensor.read(), expected, "rank {rank}, hinted {hinted}, add {add}");
        }
    }
}

/// Each block fills a source in global memory. It then gathers half of its own and half of block 0's, and stores them.
#[kernel(cluster = (2, 1, 1))]
pub unsafe fn relay_bytes(hinted: u32, sources: *mut Tile, out: *mut Tile) {
    let rank = cluster::rank() as usize;
    unsafe {
        let (tile, full) = prepare();
        if warp::elect() {
            let source = sources.add(rank);
            for index in 0..64 {
                (*source).0[index] = (rank * 100 + index) as u32;
            }
            tma::fence_global();
            mbarrier::expect_tx(full, 128);
            mbarrier::arrive_expect_tx(full, 128);
            tma::load_bytes(tile, source, 128, full, policy(hinted));
            if rank == 0 {
                tma::load_bytes_multicast(tile.byte_add(128), source.byte_add(128), 128, full, 0b11, policy(hinted));
            }
            mbarrier::wait(full, 0);
            tma::store_bytes(out.add(rank), tile, 256, policy(hinted));
            tma::commit();
            tma::wait::<0>();
        }
        cluster::sync();
    }
}

kernel_case! {
    relay_bytes gpu_only covers {
        "tma::load_bytes" => "cp.async.bulk.shared::cluster.global",
        "tma::load_bytes_multicast" => "cp.async.bulk.multicast::cluster",
        "tma::store_bytes" => "cp.async.bulk.global.shared::cta.bulk_group",
        "tma::fence_global" => "fence.proxy.async.global",
        "mbarrier::expect_tx" => "mbarrier.expect_tx",
    }
    |device| {
        for hinted in [0_u32, 1] {
            let [sources, out] = [(); 2].map(|()| device.buffer(&[tile_of([]); 2]));
            launch!(device, relay_bytes[2, 32](hinted, sources.ptr(), out.ptr()));
            assert_eq!(out.read(), [tile_of(0..64), tile_of((100..132).chain(32..64))], "hinted {hinted}");
        }
    }
}
