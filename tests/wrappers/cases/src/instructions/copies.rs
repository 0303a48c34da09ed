use ptx_runtime::tma::{self, TensorMap};
use ptx_runtime::{cluster, kernel, mbarrier, ptx, shared, thread, warp};

use crate::tma::{Tile, prepare};

/// Each block sends 16 bytes to the other in each of three ways, and then a word. Words 4 to 12 start at 1000.
#[kernel(cluster = (2, 1, 1))]
pub unsafe fn send_to_peer(out: *mut Tile) {
    let rank = cluster::rank();
    unsafe {
        let (tile, full) = prepare();
        let (words, source) = (tile.cast::<u32>(), shared!(u128));
        let mine = [1, 2, 3, 4].map(|word| 10 * rank + word);
        source.cast::<[u32; 4]>().write(mine);
        words.add(4).cast::<[u32; 9]>().write([1000; 9]);
        tma::fence_shared();
        mbarrier::arrive_expect_tx(full, 52);
        cluster::sync();

        let [to, done] = [u32::from(cluster::map(tile, 1 - rank)), cluster::map(full, 1 - rank).into()];
        let owner: u32;
        ptx! {
            st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.u32 [to], mine, [done];
            cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [to + 16], [source], 16, [done];
            cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32
                [to + 32], [source], 16, [done];
            red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [to + 48], (rank + 5), [done];
            getctarank.shared::cluster.u32 owner, to;
        }
        mbarrier::wait_cluster(full, 0);
        words.add(13).write(owner);
        *out.add(rank as usize) = tile.read();
        cluster::sync();
    }
}

kernel_case! {
    send_to_peer gpu_only covers { "" => "st.async red.async cp.reduce.async.bulk getctarank" }
    |device| {
        let out = device.buffer(&[Tile([0; 64]); 2]);
        launch!(device, send_to_peer[2, 1](out.ptr()));
        for (tile, peer) in out.read().iter().zip([1, 0]) {
            let sent = [1, 2, 3, 4].map(|word| 10 * peer + word);
            assert_eq!(tile.0[..14], [&sent[..], &sent, &sent.map(|word| 1000 + word), &[1005 + peer, peer]].concat());
        }
    }
}

/// Every block reduces four numbers into global memory.
#[kernel]
pub unsafe fn reduce_in_bulk(sums: *mut f32, minima: *mut i32) {
    let (floats, integers, block) = (shared!(u128), shared!(u128), thread::block_idx_x() as i32);
    let mine = [block, -block, 7, block - 3];
    unsafe {
        floats.cast::<[f32; 4]>().write(mine.map(|x| x as f32));
        integers.cast::<[i32; 4]>().write(mine);
        ptx! {
            fence.proxy.async;
            cp.async.bulk.prefetch.L2.global [sums], 16;
            cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [sums], [floats], 16;
            cp.reduce.async.bulk.global.shared::cta.bulk_group.min.s32 [minima], [integers], 16;
            cp.async.bulk.commit_group;
            cp.async.bulk.wait_group 0;
        }
    }
}

kernel_case! {
    reduce_in_bulk gpu_only covers { "" => "cp.reduce.async.bulk.add.f32 cp.async.bulk.prefetch" }
    |device| {
        let (sums, minima) = (device.buffer(&[0.5_f32; 4]), device.buffer(&[5; 4]));
        launch!(device, reduce_in_bulk[100, 1](sums.ptr(), minima.ptr()));
        assert_eq!(sums.read(), [4950.5, -4949.5, 700.5, 4650.5]);
        assert_eq!(minima.read(), [0, -99, 5, -3]);
    }
}

/// Edits a map so that it has three rows of 16 words at `tensor`, in boxes of 8 by 4, and loads a box with it.
#[kernel]
pub unsafe fn edit_map(map: *mut TensorMap, tensor: *const u32, out: *mut Tile) {
    let (copy, lane) = (shared!(Tile), warp::lane_id() as usize);
    unsafe {
        let (tile, full) = prepare();
        copy.cast::<u32>().add(lane).write(*map.cast::<u32>().add(lane));
        thread::sync_threads();
        if lane == 0 {
            ptx! {
                tensormap.replace.tile.global_address.shared::cta.b1024.b64 [copy], tensor;
                tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [copy], 0, 16;
                tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [copy], 1, 3;
                tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [copy], 0, 64;
                tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [copy], 0, 8;
                tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [copy], 1, 4;
            }
        }
        thread::sync_threads();
        ptx! { tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [map], [copy], 128; }
        if lane == 0 {
            ptx! {
                fence.proxy.tensormap::generic.acquire.gpu [map], 128;
                cp.async.bulk.prefetch.tensor.2d.L2.global [map, {8, 0}];
            }
            mbarrier::arrive_expect_tx(full, 128);
            tma::load(tile, map, [8, 0], full, None);
            mbarrier::wait(full, 0);
            *out = tile.read();
        }
    }
}

kernel_case! {
    edit_map gpu_only covers { "" => "tensormap.replace tensormap.cp_fenceproxy cp.async.bulk.prefetch.tensor" }
    |device| {
        let (old, new) = (device.buffer(&[99_u32; 64]), device.buffer(&Vec::from_iter(1..=64_u32)));
        let (map, out) = (device.tensor_map(old.ptr(), &[8, 8], &[4, 2]), device.buffer(&[Tile([0; 64])]));
        launch!(device, edit_map[1, 32](map, new.ptr(), out.ptr()));
        let expected: Vec<u32> = (9..=16).chain(25..=32).chain(41..=48).chain([0; 8]).collect();
        assert_eq!(out.read()[0].0[..32], expected);
    }
}
