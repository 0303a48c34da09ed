use ptx_runtime::pipeline::{Ring, Stages};
use ptx_runtime::{cluster, kernel, shared, thread, tma};

/// More than the ring has stages, and no multiple of them.
const CHUNKS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(16))]
pub struct Chunk([u32; 8]);

/// Two blocks each load half of a chunk for both, so a stage is used again only when both consumers have released it.
#[kernel(cluster = (2, 1, 1))]
pub unsafe fn copy_through_ring(chunks: *const Chunk, out: *mut Chunk) {
    let (mut ring, own, block) = (Ring::new(shared!(Stages<Chunk, 3>)), thread::thread_idx_x(), cluster::rank());
    unsafe {
        if own == 0 {
            ring.init(2);
        }
        cluster::sync();
        for index in 0..CHUNKS {
            if own == 0 {
                let stage = ring.next_empty();
                let half = 16 * block as usize;
                let (to, from) = (stage.buffer.byte_add(half), chunks.add(index).byte_add(half));
                tma::load_bytes_multicast(to, from, 16, stage.full, 0b11, None);
            } else if own == 32 {
                let stage = ring.next_full();
                *out.add(block as usize * CHUNKS + index) = stage.buffer.read();
                tma::fence_shared();
                stage.release_to(block ^ 1);
                stage.release();
            }
        }
        cluster::sync();
    }
}

kernel_case! {
    copy_through_ring gpu_only covers {
        "pipeline::Ring::init" => "mbarrier.init fence.mbarrier_init",
        "pipeline::Ring::next_empty" => "mbarrier.arrive.expect_tx",
        "pipeline::Ring::next_full" => "mbarrier.try_wait.parity",
        "pipeline::Stage::release" => "mbarrier.arrive",
        "pipeline::Stage::release_to" => "mbarrier.arrive.shared::cluster",
    }
    |device| {
        let chunks: Vec<_> = (0..CHUNKS as u32).map(|index| Chunk([index, 1, 2, 3, 4, 5, 6, index * index])).collect();
        let (from, out) = (device.buffer(&chunks), device.buffer(&[Chunk([0; 8]); 2 * CHUNKS]));
        launch!(device, copy_through_ring[2, 64](from.ptr(), out.ptr()));
        assert_eq!(out.read(), chunks.repeat(2));
    }
}
