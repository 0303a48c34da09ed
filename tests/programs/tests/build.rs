//! The generator's programs compile for both machines, and the comparison can fail.

use ptx_programs::{Batch, SLOTS, THREADS};

#[test]
fn programs_build_and_wrong_results_are_noticed() {
    let batch = Batch::build(0..10, "sm_75").unwrap();
    assert_eq!(batch.differences(|_| Ok(vec![[0; SLOTS]; THREADS])).len(), 10);
}
