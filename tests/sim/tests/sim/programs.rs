//! Generated programs of ordinary Rust give on the simulator what they give natively.

use ptx_programs::{Batch, SLOTS, THREADS, inputs};
use ptx_sim::{Device, Geometry, Launch};

#[test]
fn generated_programs_give_their_native_results() {
    let (batch, device) = (Batch::build(0..200, "sm_90a").unwrap(), Device::new());
    let module = device.load(&batch.ptx).unwrap();
    let words: Vec<u8> = inputs().as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect();
    let input = device.allocate(words.len()).unwrap();
    device.write(input, &words).unwrap();
    let differences = batch.differences(|name| {
        let mut bytes = vec![0; 8 * SLOTS * THREADS];
        let out = device.allocate(bytes.len())?;
        let (geometry, parameters) =
            (Geometry::new([1; 3], [THREADS as u32, 1, 1]), [input, out].map(u64::to_le_bytes));
        module.kernel(name).unwrap().launch(&Launch::new(geometry, parameters.as_flattened()))?;
        device.read(out, &mut bytes)?;
        let words: Vec<u64> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        Ok(words.as_chunks().0.to_vec())
    });
    assert!(differences.is_empty(), "{differences:#?}");
}
