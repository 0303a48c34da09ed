//! Launches that work, and those that are refused before they start. ui-tests has those that don't compile.

use cudarc::driver::CudaContext;
use cust::prelude::*;
use ptx_launch::{Swizzle, Tiles, Unchecked, launch};
use ptx_launch_tests::{self as kernels, Padded, scale as renamed};
use ptx_runtime::f16;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// The context comes last, so that it is dropped last.
fn start() -> (Module, Stream, Context) {
    let context = cust::quick_init().unwrap();
    (Module::from_ptx(PTX, &[]).unwrap(), Stream::new(StreamFlags::DEFAULT, None).unwrap(), context)
}

fn buffer<T: cust::memory::DeviceCopy>(values: &[T]) -> DeviceBuffer<T> {
    DeviceBuffer::from_slice(values).unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: ptx_launch::Result<T>, reason: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn slices_of_cust_have_their_lengths() {
    let (module, stream, _context) = &start();
    let (input, mut output) = (buffer(&[1.0, 2.0, 3.0]), buffer(&[9.0; 4]));
    unsafe { launch!(module, stream, renamed[2, 2](&input.index(1..), &mut output, 0.5)) }.unwrap();
    unsafe { launch!(module, stream, renamed[1, 4](&buffer(&[]), &mut output, 0.0)) }.unwrap();
    assert_eq!(output.as_host_vec().unwrap(), [1.0, 1.5, 9.0, 9.0]);
}

#[test]
fn cudarc_orders_the_streams_that_share_a_buffer() {
    let context = CudaContext::new(0).unwrap();
    let module = context.load_module(PTX.into()).unwrap();
    let [first, second] = [(); 2].map(|()| context.new_stream().unwrap());
    let (mut wide, mut values) = (first.alloc_zeros::<f64>(100_000).unwrap(), first.alloc_zeros(3).unwrap());
    let input = first.clone_htod(&[1.0, 2.0, 3.0]).unwrap();
    unsafe {
        launch!(&module, &first, kernels::fill::<f64> as fill_f64[1, 1](&mut wide, 0.25)).unwrap();
        launch!(&module, &first, kernels::scale[1, 32](&input.slice(..2), &mut values.slice_mut(1..), 3.0)).unwrap();
    }
    assert_eq!(second.clone_dtoh(&values).unwrap(), [0.0, 3.0, 6.0]);
    assert_eq!(second.clone_dtoh(&wide).unwrap(), [0.25; 100_000]);
}

#[test]
fn values_of_every_layout_arrive() {
    let (module, stream, _context) = &start();
    let (first, mut sum) = (buffer(&[1 << 40]), UnifiedBuffer::new(&0, 1).unwrap());
    let (half, padded) = (f16::from_bits(20), Unchecked(Padded { small: 200, large: 50_000 }));
    unsafe { launch!(module, stream, kernels::add_up[1, 1](first.as_device_ptr(), &mut sum, true, (), half, [7, 7, 4000], padded)) }.unwrap();
    stream.synchronize().unwrap();
    assert_eq!(sum[0], (1 << 40) + 54_221);
}

#[test]
fn a_kernel_brings_its_cluster() {
    let (module, stream, _context) = &start();
    let mut counts = buffer(&[0_u32; 2]);
    let odd = unsafe { launch!(module, stream, kernels::count_ranks[3, 1](&mut counts)) };
    assert_refused(
        odd,
        "can't launch `count_ranks`: the grid, [3, 1, 1], is no multiple of the kernel's cluster, [2, 1, 1]",
    );
    unsafe { launch!(module, stream, kernels::count_ranks[(2, 3), 5](&mut counts)) }.unwrap();
    assert_eq!(counts.as_host_vec().unwrap(), [15, 15]);
}

#[test]
fn large_shared_memory_is_asked_for() {
    let (module, stream, _context) = &start();
    let mut value = buffer(&[41]);
    let mut with = |bytes: usize| unsafe {
        launch!(module, stream, kernels::through_shared[1, 1, bytes](&mut value, bytes / 4 - 1))
    };
    with(200 << 10).unwrap();
    assert_refused(with(1 << 20), "the GPU can't give it 1048576 bytes");
    assert_refused(with(1 << 32), "the GPU can't give it 4294967296 bytes");
    assert_eq!(value.as_host_vec().unwrap(), [42]);
}

#[test]
fn sizes_are_checked() {
    let (module, stream, _context) = &start();
    let (input, mut output) = (buffer(&[1.0]), buffer(&[0.0]));
    let mut with = |grid: u32, block: u32| unsafe {
        launch!(module, stream, kernels::scale[grid, block](&input, &mut output, 1.0))
    };
    assert_refused(with(1, 129), "the block has 129 threads, but the kernel takes at most 128");
    assert_refused(with(0, 1), "no GPU launches a grid of [0, 1, 1]");
}

#[test]
fn ptx_that_is_not_the_functions_is_refused() {
    fn scale(_: &mut [u8], _: f32) {}
    let (module, stream, _context) = &start();
    let mut bytes = buffer(&[0_u8]);
    let stale = unsafe { launch!(module, stream, scale[1, 1](&mut bytes, 1.0)) };
    assert_refused(stale, "its parameters have [8, 8, 8, 8, 4] bytes in the module, but the arguments have [8, 8, 4]");
    let mixed_up = unsafe { launch!(module, stream, kernels::fill::<u8> as fill_f64[1, 1](&mut bytes, 1)) };
    assert_refused(mixed_up, "[8, 8, 8] bytes in the module, but the arguments have [8, 8, 1]");
    let unnamed = unsafe { launch!(module, stream, kernels::fill::<u8>[1, 1](&mut bytes, 1)) };
    assert_refused(unnamed, "can't launch `fill`: the module has no such kernel");
}

#[test]
fn a_tensor_map_gives_its_tiles() {
    let (module, stream, _context) = &start();
    let (matrix, mut tile) = (buffer(&Vec::from_iter(0..36_u32)), buffer(&[[0; 8]]));
    let map = Tiles::new([7, 3], [4, 2]).strides([1, 12]).map(stream, &matrix).unwrap();
    unsafe { launch!(module, stream, kernels::load_tile[1, 1](&map, 4, 1, &mut tile)) }.unwrap();
    assert_eq!(tile.as_host_vec().unwrap(), [[16, 17, 18, 0, 28, 29, 30, 0]]);
}

#[test]
fn a_wrong_tensor_map_names_its_rule() {
    let (_, stream, _context) = &start();
    let matrix = buffer(&[0.0_f32; 64]);
    for (tiles, reason) in [
        (Tiles::new([8, 9], [4, 2]), "the tensor spans 72 elements, but the buffer has 64"),
        (Tiles::new([8, 0], [4, 2]), "must be from 1 to 2^32"),
        (Tiles::new([7, 8], [4, 2]), "a stride of 28 bytes"),
        (Tiles::new([8, 8], [4, 2]).strides([2, 16]), "the innermost stride is 2"),
        (Tiles::new([8, 8], [3, 2]), "a tile's row of 12 bytes"),
        (Tiles::new([8, 8], [4, 257]), "must be from 1 to 256"),
        (Tiles::new([8, 8], [16, 2]).swizzle(Swizzle::Bytes32), "wider than the swizzle of 32"),
    ] {
        assert_refused(tiles.map(stream, &matrix), reason);
    }
    assert_refused(Tiles::new([8], [4]).map(stream, &matrix.index(1..)), "aligned to 16 bytes");
}
