//! Takes each barrier, fence and wait out of the benchmark's GEMM, one line of its source at a time.

use std::collections::BTreeMap;

use ptx_sim::LaunchError;
use ptx_sim_tests::{Simulator, gemm};
use ptx_tests::Module;
use rayon::prelude::*;

/// Two tiles, each of more steps than the ring has stages.
const SIZE: [u32; 3] = [8, 512, 320];

/// The lines of PTX that synchronise, by the line of Rust that they come from and their mnemonic.
fn synchronisations<'a>(lines: &[&'a str]) -> BTreeMap<(Vec<&'a str>, &'a str), Vec<usize>> {
    let (mut found, mut source) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        let mut words = line.split_whitespace().skip_while(|word| word.ends_with(':'));
        match words.next().map(|word| word.trim_end_matches(';')) {
            Some(".loc") => source = words.take(2).collect(),
            Some(word)
                if !word.starts_with('.')
                    && ["bar.", "barrier.", "fence", "wait", "commit"].iter().any(|part| word.contains(part)) =>
            {
                found.entry((source.clone(), word)).or_default().push(index);
            }
            _ => {}
        }
    }
    found
}

#[test]
fn each_is_reported_but_those_of_a_warp_that_meets_anyway() {
    let ptx = Module::build(&ptx_tests::build("bench/gemm", "sm_90a").line_info(true)).ptx;
    let lines: Vec<&str> = ptx.lines().collect();
    let is_reported = |removed: &[usize]| {
        let line = |(index, &line): (usize, &&str)| match line.split_once("try_wait") {
            _ if !removed.contains(&index) => line.to_owned(),
            // A wait for an mbarrier succeeds at once.
            Some((label, rest)) => {
                format!(
                    "{}mov.pred {} 1;",
                    label.trim_end_matches("mbarrier."),
                    rest.split_whitespace().nth(1).unwrap()
                )
            }
            None => String::new(),
        };
        let mut case = gemm::case(&Vec::from_iter(lines.iter().enumerate().map(line)).join("\n"), SIZE);
        case.geometry.grid[0] = 2;
        let outcome = case.run(&mut Simulator::default());
        outcome.is_err_and(|error| matches!(error.downcast_ref(), Some(LaunchError::Fault(_))))
    };
    let all = synchronisations(&lines);
    let quiet: Vec<&str> =
        all.par_iter().filter(|(_, lines)| !is_reported(lines)).map(|((_, name), _)| *name).collect();
    assert!(all.len() > 15 && !is_reported(&[]));
    // Each stands beside a `stmatrix` or the cluster's barrier, at which the lanes wait for each other too.
    assert_eq!(quiet, ["bar.warp.sync"; 3]);
}
