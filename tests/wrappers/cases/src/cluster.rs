use ptx_runtime::mbarrier::{self, Mbarrier};
use ptx_runtime::{cluster, kernel, shared, thread};

#[kernel(cluster = (2, 3, 1))]
pub unsafe fn locate_blocks(out: *mut [u32; 8]) {
    let ([x, y, z], [nx, ny, nz]) = (cluster::index(), cluster::count());
    unsafe { *out.add(thread::index() as usize) = [cluster::rank(), cluster::size(), x, y, z, nx, ny, nz] };
}

kernel_case! {
    locate_blocks gpu_only covers {
        "cluster::rank" => "%cluster_ctarank",
        "cluster::size" => "%cluster_nctarank",
        "cluster::index" => "%clusterid.x %clusterid.y %clusterid.z",
        "cluster::count" => "%nclusterid.x %nclusterid.y %nclusterid.z",
    }
    |device| {
        let out = device.buffer(&[[0; 8]; 8 * 6 * 5]);
        launch!(device, locate_blocks[[8, 6, 5], [1, 1, 1]](out.ptr()));
        let blocks = (0..8 * 6 * 5).map(|block| (block % 8, block / 8 % 6, block / 48));
        let expected = blocks.map(|(x, y, z)| [x % 2 + y % 3 * 2, 6, x / 2, y / 3, z, 4, 2, 5]);
        assert_eq!(out.read(), expected.collect::<Vec<_>>());
    }
}

/// Each block writes its index to the next one's shared memory, and reads what the one after that was given.
#[kernel(cluster = (4, 1, 1))]
pub unsafe fn pass_around(out: *mut [u32; 2]) {
    let (inbox, block) = (shared!(u32), thread::block_idx_x());
    let ahead = |steps| cluster::to_generic(cluster::map(inbox, (cluster::rank() + steps) % 4));
    unsafe {
        cluster::arrive_relaxed();
        cluster::wait();
        *ahead(1) = block;
        cluster::arrive();
        cluster::wait();
        *out.add(block as usize) = [inbox.read(), *ahead(2)];
        cluster::sync();
    }
}

kernel_case! {
    pass_around gpu_only covers {
        "cluster::map" => "mapa.shared::cluster",
        "cluster::to_generic" => "cvta.shared::cluster",
        "cluster::arrive cluster::wait cluster::sync" => "barrier.cluster.arrive barrier.cluster.wait",
        "cluster::arrive_relaxed" => "barrier.cluster.arrive.relaxed",
    }
    |device| {
        let out = device.buffer(&[[0; 2]; 64]);
        launch!(device, pass_around[64, 1](out.ptr()));
        let expected = (0..64).map(|block| [3, 1].map(|steps| block / 4 * 4 + (block + steps) % 4));
        assert_eq!(out.read(), expected.collect::<Vec<_>>());
    }
}

const ROUNDS: u32 = 100;

/// One block hands numbers to the other in the receiver's memory. The answer only sets the pace, so it orders nothing.
#[kernel(cluster = (2, 1, 1))]
pub unsafe fn hand_across(out: *mut u32) {
    let (inbox, full, empty) = (shared!([u32; ROUNDS as usize]), shared!(Mbarrier), shared!(Mbarrier));
    unsafe {
        mbarrier::init(full, 1);
        mbarrier::init(empty, 1);
        mbarrier::fence_init();
        cluster::arrive_relaxed();
        cluster::wait();
        for round in 0..ROUNDS {
            if cluster::rank() == 0 {
                mbarrier::wait(empty, !round & 1);
                *cluster::to_generic(cluster::map(inbox.at(round as usize), 1)) = round + 1;
                mbarrier::arrive_remote_release(cluster::map(full, 1));
            } else {
                mbarrier::wait_cluster(full, round & 1);
                *out.add(round as usize) = inbox.at(round as usize).read();
                mbarrier::arrive_remote(cluster::map(empty, 0));
            }
        }
        cluster::sync();
    }
}

kernel_case! {
    hand_across gpu_only covers {
        "mbarrier::fence_init" => "fence.mbarrier_init",
        "mbarrier::arrive_remote" => "mbarrier.arrive.shared::cluster",
        "mbarrier::arrive_remote_release" => "mbarrier.arrive.release.cluster.shared::cluster",
        "mbarrier::wait_cluster" => "mbarrier.try_wait.parity.acquire.cluster",
    }
    |device| {
        let out = device.buffer(&[0; ROUNDS as usize]);
        launch!(device, hand_across[2, 1](out.ptr()));
        assert_eq!(out.read(), Vec::from_iter(1..=ROUNDS));
    }
}
