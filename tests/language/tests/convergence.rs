//! Random control flow around barriers and shuffles. None may be duplicated, or moved under a branch.
//!
//! In the source, every thread reaches each collective equally often. So in the PTX it must lie on every path from the
//! entry to a `ret`. Peeling a loop puts a copy after it, which is harmless; copies that are alternatives are not.

use std::collections::HashSet;
use std::fmt::Write;

use fastrand::Rng;
use ptx_tests::{Module, Scratch};

const PRELUDE: &str = r#"
#![feature(asm_experimental_arch)]
#![allow(unused, unsafe_op_in_unsafe_fn)]
use ptx_runtime::{kernel, ptx, thread};

#[inline(always)]
unsafe fn inlined<const ID: u32>() { ptx! { bar.sync const { ID }; } }

macro_rules! outlined {
    ($($name:ident $id:literal)*) => { $(#[inline(never)] unsafe fn $name() { ptx! { bar.sync $id; } })* };
}
outlined!(outlined1 1 outlined2 2 outlined3 3);

trait Step { unsafe fn go(&self, id: u32); }
struct Barrier;
impl Step for Barrier { unsafe fn go(&self, id: u32) { ptx! { bar.sync id; } } }
unsafe fn wait(id: u32) { Barrier.go(id) }
"#;

struct Kernel {
    source: String,
    /// Text that marks each collective in the PTX.
    marks: Vec<String>,
}

/// A few conditions come up again and again, since that is what tempts LLVM to thread jumps.
fn condition(random: &mut Rng) -> &'static str {
    ["t < n", "t < n", "t >= n", "t & 1 == 0", "flag", "flag", "!flag", "t < n && flag"][random.usize(..8)]
}

fn divergent_work(random: &mut Rng, depth: u32) -> String {
    let slot = random.u32(..8);
    match random.u32(..if depth < 2 { 7 } else { 3 }) {
        0 => format!("v = v.wrapping_mul(3) ^ *p.add({slot});"),
        1 => format!("*p.add(t as usize + {slot}) = v;"),
        2 => format!("v = if {} {{ *p.add(t as usize) }} else {{ 0 }};", condition(random)),
        3 | 4 => format!("if {} {{ {} }}", condition(random), divergent_work(random, depth + 1)),
        5 => format!(
            "if {} {{ {} }} else {{ {} }}",
            condition(random),
            divergent_work(random, depth + 1),
            divergent_work(random, depth + 1)
        ),
        _ => format!(
            "flag = if {} {{ {} true }} else {{ false }};",
            condition(random),
            divergent_work(random, depth + 1)
        ),
    }
}

/// A collective that is the only one with `id`, and its mark.
fn collective(random: &mut Rng, id: u32) -> (String, String) {
    let (barrier, shuffle) = (format!("bar.sync {id};"), format!(", {id}, 31, -1;"));
    // An indirect call is marked by the number that it is passed.
    let (number, passed) = (7700 + id, format!(" {};", 7700 + id));
    match random.u32(..10) {
        6 | 7 => (format!("core::arch::asm!({barrier:?});"), barrier),
        8 => (format!("step.go({number});"), passed),
        9 => (format!("pointer({number});"), passed),
        0 => (format!("ptx! {{ {barrier} }}"), barrier),
        1 => (format!("inlined::<{id}>();"), barrier),
        2 => (format!("outlined{id}();"), format!("outlined{id}")),
        3 if id == 1 => ("thread::sync_threads();".into(), "barrier.sync 0;".into()),
        3 | 4 => (format!("ptx! {{ shfl.sync.bfly.b32 v, v{shuffle} }}"), shuffle),
        _ => (
            format!("let d: u32; ptx! {{ shfl.sync.down.b32 d, t{shuffle} }} if {} {{ *p = d; }}", condition(random)),
            shuffle,
        ),
    }
}

fn kernel(seed: u64) -> Kernel {
    let random = &mut Rng::with_seed(seed);
    let mut source = format!(
        "#[kernel] unsafe fn k{seed}(p: *mut u32, n: u32) {{ let t = thread::thread_idx_x(); let (mut v, mut flag) = (t, t > 7);
         let (step, pointer) = core::hint::black_box((&Barrier as &dyn Step, wait as unsafe fn(u32)));\n"
    );
    let mut marks = Vec::new();
    for id in 1..=random.u32(1..4) {
        let (call, mark) = collective(random, id);
        let step = format!("{} {call} {}", divergent_work(random, 0), divergent_work(random, 0));
        // A condition that doesn't change in a loop tempts LLVM to make a copy of the loop for each outcome.
        match random.u32(..4) {
            0 => writeln!(source, "loop {{ {step} if p.add(98).read_volatile() == 0 {{ break }} }}").unwrap(),
            _ => writeln!(source, "{step}").unwrap(),
        }
        marks.push(mark);
    }
    Kernel { source: source + "*p.add(99) = v; }\n", marks }
}

/// Whether every path from the entry to a line that `is_goal` passes line `mark`.
fn dominates(lines: &[&str], mark: usize, is_goal: impl Fn(usize) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![0], HashSet::from([mark]));
    while let Some(index) = pending.pop() {
        if !seen.insert(index) {
            continue;
        }
        let line = lines[index];
        if is_goal(index) {
            return false;
        }
        let is_branch = line.split_whitespace().any(|word| word == "bra" || word == "bra.uni");
        if is_branch {
            let label = line.split_whitespace().last().unwrap().replace(';', ":");
            pending.push(lines.iter().position(|line| line.starts_with(&label)).unwrap());
        }
        if !(is_branch || line == "ret;") || line.starts_with('@') {
            pending.push(index + 1);
        }
    }
    true
}

/// The source of each of 300 kernels in which `build` duplicates or moves a collective.
fn broken_kernels(name: &str, build: fn(&Scratch) -> Module) -> Vec<String> {
    let kernels: Vec<Kernel> = (0..300).map(kernel).collect();
    let source: String = [PRELUDE].into_iter().chain(kernels.iter().map(|kernel| kernel.source.as_str())).collect();
    let module = build(&Scratch::new(name, &source));
    let is_broken = |seed: usize, kernel: &Kernel| {
        let lines: Vec<&str> = module.entry(&format!("k{seed}")).lines().map(str::trim).collect();
        kernel.marks.iter().any(|mark| {
            let places: Vec<usize> = (0..lines.len()).filter(|&index| lines[index].contains(mark)).collect();
            let precedes = |a: usize, b: usize| dominates(&lines, a, |index| index == b);
            let are_in_line = places.iter().all(|&a| places.iter().all(|&b| precedes(a, b) || precedes(b, a)));
            !are_in_line || !places.iter().any(|&place| dominates(&lines, place, |index| lines[index] == "ret;"))
        })
    };
    kernels
        .iter()
        .enumerate()
        .filter(|(seed, kernel)| is_broken(*seed, kernel))
        .map(|(_, kernel)| kernel.source.clone())
        .collect()
}

#[test]
fn collectives_stay_where_they_are_written() {
    let broken = broken_kernels("convergence", |scratch| scratch.module("sm_90"));
    assert!(broken.is_empty(), "{} kernels are broken, first:\n{}", broken.len(), broken[0]);
}

/// Shows that the generator finds what it looks for.
#[test]
fn with_rustc_alone_they_do_not() {
    let broken = broken_kernels("divergence", |scratch| {
        let output = scratch.compile_without_ptx_build();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Module::new(std::fs::read_to_string(scratch.path().join("kernel.ptx")).unwrap())
    });
    println!("{} of 300 kernels are broken", broken.len());
    assert!(!broken.is_empty());
}
