//! Launches with a seed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use ptx_runtime::cpu::Launch;
use ptx_runtime::{ptx, shared};

use crate::{ctaid, tid};

#[test]
fn a_seed_gives_an_order_of_its_own_every_time() {
    let order = |seed| {
        let started = RefCell::new(Vec::new());
        Launch::new(6, 3).seed(seed).run(|| started.borrow_mut().push([ctaid(), tid()]));
        started.into_inner()
    };
    assert!((0..8).all(|seed| order(seed) == order(seed) && BTreeSet::from_iter(order(seed)).len() == 18));
    assert_eq!((0..8).map(order).collect::<BTreeSet<_>>().len(), 8);
}

#[test]
fn seeds_reach_every_outcome_of_store_buffering_that_an_interleaving_has() {
    let outcome = |launch: Launch| {
        let (flags, seen) = ([0_u32, 0].map(Cell::new), [0, 0].map(Cell::new));
        launch.run(|| {
            let own = (ctaid() + tid()) as usize;
            let (ours, theirs, value): (_, _, u32);
            (ours, theirs) = (flags[own].as_ptr(), flags[1 - own].as_ptr());
            unsafe {
                ptx! { st.relaxed.gpu.u32 [ours], 1; ld.relaxed.gpu.u32 value, [theirs]; }
            }
            seen[own].set(value);
        });
        seen.map(Cell::into_inner)
    };
    for launch in [Launch::new(1, 2), Launch::new(2, 1)] {
        let outcomes: BTreeSet<_> = (0..40).map(|seed| outcome(launch.seed(seed))).collect();
        assert_eq!(outcomes, BTreeSet::from([[0, 1], [1, 0], [1, 1]]));
    }
}

#[test]
fn barriers_and_waits_for_later_blocks_hold_in_any_order() {
    for seed in 0..5 {
        let arrived = Cell::new(0_u32);
        Launch::new(9, 40).seed(seed).run(|| unsafe {
            let (tile, t, count) = (shared!([u32; 40]), tid(), arrived.as_ptr());
            tile.at(t as usize).write(t + ctaid());
            ptx! { bar.sync 0; }
            assert_eq!(tile.at(39 - t as usize).read(), 39 - t + ctaid());
            ptx! { red.add.u32 [count], 1; }
            let mut seen = 0_u32;
            while t == 0 && seen < 9 * 40 {
                ptx! { ld.acquire.gpu.u32 seen, [count]; }
            }
        });
        assert_eq!(arrived.get(), 9 * 40);
    }
}
