//! Each kind of mistake is reported at its lines in any schedule, and its right twin is quiet.

use std::collections::BTreeSet;

use ptx_sim::LaunchError;
use ptx_sim_tests::Simulator;
use ptx_sim_tests::mistakes::{self, Mistake};

const SEEDS: [Option<u64>; 5] = [None, Some(1), Some(2), Some(3), Some(4)];

fn assert_none(complain: impl Fn(&Mistake, Option<u64>) -> Option<String>) {
    let first = |mistake: &Mistake| {
        SEEDS
            .iter()
            .find_map(|&seed| Some(format!("{}, with seed {seed:?}: {}", mistake.name, complain(mistake, seed)?)))
    };
    let complaints: Vec<String> = mistakes::all().iter().filter_map(first).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn each_wrong_kernel_is_reported_at_its_lines() {
    assert_none(|mistake, seed| {
        let Err(error) = mistake.case(true, false).run(&mut Simulator { seed, ..Simulator::default() }) else {
            return Some("it passes".into());
        };
        let Some(LaunchError::Fault(fault)) = error.downcast_ref() else { return Some(error.to_string()) };
        let (named, blamed) =
            (BTreeSet::from_iter(fault.places.iter().map(|place| place.line)), mistake.blamed_lines());
        let is_right = fault.to_string().contains(mistake.report) && named.iter().eq(&blamed);
        (!is_right).then(|| format!("expected `{}` at {blamed:?}, but got {fault}", mistake.report))
    });
}

#[test]
fn each_right_twin_is_quiet() {
    assert_none(|mistake, seed| {
        let outcome = mistake.case(false, false).run(&mut Simulator { seed, ..Simulator::default() });
        outcome.err().map(|error| error.to_string())
    });
}

#[test]
fn ptxas_takes_both() {
    for (mistake, is_wrong) in mistakes::all().iter().flat_map(|mistake| [(mistake, true), (mistake, false)]) {
        if let Err(error) = ptx_tests::assemble(&mistake.case(is_wrong, true).ptx) {
            panic!("{}: {error}", mistake.name);
        }
    }
}
