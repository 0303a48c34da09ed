//! What LLVM may and may not do with a block, read from the PTX.

use std::sync::LazyLock;

use ptx_tests::{Module, Scratch, build};

const KERNELS: &str = r#"
use ptx_runtime::{SharedPtr, kernel, ptx, thread};

#[kernel]
unsafe fn shuffle(o: *mut u32) {
    let (t, d): (u32, u32);
    t = thread::thread_idx_x();
    unsafe {
        ptx! { shfl.sync.bfly.b32 d, t, 1, 31, -1; }
        if t == 0 { *o = d }
    }
}

#[kernel]
unsafe fn masks(o: *mut u32) {
    let mask: u32;
    unsafe {
        if thread::thread_idx_x() < 5 {
            ptx! { activemask.b32 mask; }
            *o = mask;
        } else {
            ptx! { activemask.b32 mask; }
            *o.add(1) = mask + 1;
        }
    }
}

#[kernel]
unsafe fn wait(o: *mut u32, bar: u32) {
    unsafe {
        let (u, ok): (u32, bool);
        u = *o;
        ptx! { mbarrier.try_wait.parity.shared.b64 ok, [bar], 0; }
        let v = *o;
        *o.add(1) = u ^ v << 1 ^ u32::from(ok);
    }
}

macro_rules! twice {
    ($($name:ident($o:ident, $d:ident) { $($block:tt)* })*) => {$(
        #[kernel]
        unsafe fn $name($o: *mut u32) {
            let once = || { let $d: u32; unsafe { ptx! { $($block)* } } $d };
            let (first, second) = (once(), once());
            unsafe { *$o = first.rotate_left(1) ^ second };
        }
    )*};
}
twice! {
    clocks(o, d) { mov.u32 d, %clock; }
    indices(o, d) { mov.u32 d, %tid.x; }
    sums(o, d) { popc.b64 d, o; }
    loads(o, d) { ld.u32 d, [o]; }
    volatile_loads(o, d) { ld.volatile.u32 d, [o]; }
    relaxed_loads(o, d) { ld.relaxed.gpu.u32 d, [o]; }
    atomics(o, d) { atom.add.u32 d, [o], 1; }
    loops(o, d) { .reg .pred p; popc.b64 d, o; L: shr.u32 d, d, 1; setp.gt.u32 p, d, 9; @p bra L; }
    unchecked(o, d) { #[unchecked] popc.b64 out(d: u32), in(o: *mut u32); }
}

#[kernel]
unsafe fn load_after_store(o: *mut u32) {
    let (before, after): (u32, u32);
    unsafe {
        ptx! { ld.u32 before, [o]; }
        *o = 5;
        ptx! { ld.u32 after, [o]; }
        *o.add(1) = before.rotate_left(1) ^ after;
    }
}

#[kernel]
unsafe fn unused(a: u32) {
    let _d;
    ptx! { brev.b32 _d, a; }
}

#[kernel]
unsafe fn accumulate(o: *mut [f32; 4], descriptor: u64) {
    let mut acc = [0.0_f32; 4];
    unsafe {
        ptx! { #[holds(acc)] wgmma.fence.sync.aligned; }
        ptx! {
            wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 acc, descriptor, descriptor, 1, 1, 1, 0, 0;
            wgmma.commit_group.sync.aligned;
        }
        ptx! { #[holds(acc)] wgmma.wait_group.sync.aligned 0; }
        *o = acc;
    }
}

#[kernel]
unsafe fn mixed(o: *mut u32, tile: SharedPtr<u32>) {
    let d;
    unsafe {
        ptx! {
            .reg .u32 x, y;
            #[unchecked] ld.shared.v2.u32 {x, out(d: u32)}, [in(tile: SharedPtr<u32>) + 8];
            add.u32 y, x, d;
            #[unchecked] st.u32 [in(o: *mut u32)], y;
        }
    }
}
"#;

static MODULE: LazyLock<Module> = LazyLock::new(|| Scratch::new("optimiser", KERNELS).module("sm_90a"));

fn count(kernel: &str, text: &str) -> usize {
    MODULE.entry(kernel).matches(text).count()
}

#[test]
fn a_barrier_between_equal_conditions_stays_single() {
    let module = Module::build(&build("tests/language", "sm_90"));
    assert_eq!(module.entry("a_barrier_between_equal_conditions").matches("bar.sync").count(), 1);
    assert_eq!(module.entry("a_barrier_in_a_function_that_is_not_inlined").matches("\tcall").count(), 1);
    assert!(module.kernels().len() > 30, "{:?}", module.kernels());
}

#[test]
fn a_shuffle_stays_above_the_branch() {
    let (before, after) = MODULE.entry("shuffle").split_once("shfl.sync").unwrap();
    assert!(!before.contains("bra") && after.contains("bra"), "{}", MODULE.entry("shuffle"));
}

#[test]
fn active_masks_stay_in_their_branches() {
    let (before, _) = MODULE.entry("masks").split_once("activemask").unwrap();
    assert!(before.contains("bra"), "{}", MODULE.entry("masks"));
    assert_eq!(count("masks", "activemask.b32 %"), 2, "{}", MODULE.entry("masks"));
}

#[test]
fn loads_are_repeated_after_a_wait_or_a_store() {
    assert_eq!(count("wait", "ld.global"), 2);
    assert_eq!(count("load_after_store", "ld.u32"), 2);
}

#[test]
fn what_can_change_is_read_each_time() {
    let kernels = [
        ("clocks", "%clock"),
        ("volatile_loads", "ld.volatile"),
        ("relaxed_loads", "ld.relaxed"),
        ("atomics", "atom.add"),
        ("loops", "shr.u32"),
        ("unchecked", "\tpopc"),
    ];
    for (kernel, instruction) in kernels {
        assert_eq!(count(kernel, instruction), 2, "{}", MODULE.entry(kernel));
    }
}

#[test]
fn what_cannot_change_is_merged_or_dropped() {
    for (kernel, instruction) in [("indices", "%tid.x"), ("sums", "popc"), ("loads", "ld.u32")] {
        assert_eq!(count(kernel, instruction), 1, "{}", MODULE.entry(kernel));
    }
    assert_eq!(count("unused", "brev"), 0);
}

#[test]
fn held_accumulators_are_read_after_the_wait() {
    let (before, after) = MODULE.entry("accumulate").split_once("wgmma.wait_group").unwrap();
    assert_eq!(after.split("st.global").next().unwrap().matches("// holds").count(), 4);
    assert!(!before.contains("st.global"));
    assert_eq!(MODULE.warnings, [""; 0]);
}

#[test]
fn checked_and_unchecked_statements_share_one_asm() {
    assert_eq!(count("mixed", "begin inline asm"), 1);
    assert_eq!(MODULE.sass("mixed").count("LDS"), 1);
}
