//! A report on a kernel in Rust names the user's own lines.

use ptx_sim::{Device, Geometry, Launch, LaunchError};
use ptx_tests::{Module, Scratch};

const SOURCE: &str = "use ptx_runtime::{kernel, shared, thread};
#[kernel]
pub unsafe fn reverse(out: *mut u32) {
    let (tile, t) = (shared!([u32; 64]), thread::thread_idx_x() as usize);
    unsafe {
        tile.at(t).write(t as u32);
        let other = tile.at(63 - t).read();
        out.add(t).write(other);
    }
}";

#[test]
fn a_missing_barrier_is_one_race_between_two_lines() {
    let ptx = Module::build(&Scratch::new("reported", SOURCE).build("sm_90a").line_info(true)).ptx;
    let device = Device::new();
    let (kernel, out) = (device.load(&ptx).unwrap().kernel("reverse").unwrap(), device.allocate(256).unwrap());
    let outcome = kernel.launch(&Launch::new(Geometry::new([1; 3], [64, 1, 1]), &out.to_le_bytes()));
    let Err(LaunchError::Fault(fault)) = outcome else { panic!("it should fault") };
    assert_eq!(fault.message, "a data race in shared memory");
    let lines = fault.places.iter().flat_map(|place| &place.source);
    assert!(lines.clone().all(|line| line.file.ends_with("reported/src/lib.rs")), "{fault}");
    assert_eq!(Vec::from_iter(lines.map(|line| line.line)), [7, 6], "{fault}");
}
