//! A seeded sample of the agreement run. `make agreement` is the whole of it.

use ptx_agreement::{Deliberate, Effort, Ptxas, compare};
use ptx_isa::{Entry, Row, families};

#[test]
fn a_sample_of_every_row_agrees_with_ptxas() {
    let rows: Vec<&Row> = families().iter().flat_map(|family| &family.entries).flat_map(Entry::rows).collect();
    let ptxas = Ptxas::find();
    let report = compare(&rows, &Effort::SAMPLE, 0, &ptxas, &Deliberate::load(ptxas.release()));
    assert!(report.agrees(), "{}{report}", report.differences(2));
    // Both directions must have been put to the test.
    assert!(report.accepted > report.forms && report.forms > rows.len(), "{report}");
    assert!(report.accepted < report.mutants / 2, "{report}");
}
