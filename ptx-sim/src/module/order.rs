//! Puts a function's steps in the order in which diverged lanes should run them.
//!
//! Compilers move rare paths to the end of a function, so the text's order would let the other lanes run on past the
//! join. In this order a join follows every path to it, and a loop's exits follow its whole body. It is Bourdoncle's
//! weak topological order: sort the strongly connected components, and then sort each again without its head.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::program::{Action, Step};

/// Loops that are nested more deeply than this keep the text's order.
const MOST_DEPTH: usize = 16;

/// Orders `steps`, of which the first has the index `first` in the module.
pub(super) fn assign(steps: &mut [Step], first: usize) {
    let jumps = |step: &Step| match &step.action {
        Action::Branch(target) => Some(vec![*target - first]),
        Action::BranchTable(_, targets) => Some(targets.iter().map(|target| target - first).collect()),
        Action::Return => Some(Vec::new()),
        _ => None,
    };
    let mut starts = vec![0];
    for (index, step) in steps.iter().enumerate() {
        starts.extend(jumps(step).into_iter().flat_map(|targets| targets.into_iter().chain([index + 1])));
    }
    starts.sort_unstable();
    starts.dedup();
    // The last step is a return, so the last start is the end of the function.
    let block_of = |step: usize| starts.partition_point(|&start| start <= step) - 1;
    let successors: Vec<Vec<usize>> = (starts[1..].iter())
        .map(|&end| {
            let targets = jumps(&steps[end - 1]);
            let falls_through = targets.is_none() || steps[end - 1].guard.is_some();
            targets.into_iter().flatten().chain(falls_through.then_some(end)).map(block_of).collect()
        })
        .collect();
    let mut blocks = Vec::new();
    sort(&successors, &Vec::from_iter(0..successors.len()), 0, &mut blocks);
    for (order, step) in blocks.into_iter().flat_map(|block| starts[block]..starts[block + 1]).enumerate() {
        steps[step].order = order as u32;
    }
}

/// Appends `blocks`, which are in the text's order, to `sorted`.
fn sort(successors: &[Vec<usize>], blocks: &[usize], depth: usize, sorted: &mut Vec<usize>) {
    if blocks.len() <= 1 || depth > MOST_DEPTH {
        return sorted.extend(blocks);
    }
    let mut graph = DiGraphMap::<usize, ()>::new();
    blocks.iter().for_each(|&block| _ = graph.add_node(block));
    for &block in blocks {
        for &next in successors[block].iter().filter(|next| blocks.binary_search(next).is_ok()) {
            graph.add_edge(block, next, ());
        }
    }
    for mut component in kosaraju_scc(&graph).into_iter().rev() {
        component.sort_unstable();
        // A loop's head is where it is entered.
        let is_entered = |&block: &usize| {
            let mut sources = graph.neighbors_directed(block, petgraph::Incoming);
            sources.any(|source| component.binary_search(&source).is_err())
        };
        let head = component.iter().position(is_entered).unwrap_or(0);
        sorted.push(component.remove(head));
        sort(successors, &component, depth + 1, sorted);
    }
}
