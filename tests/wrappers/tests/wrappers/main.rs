//! Everything about the wrappers that needs no GPU. `CASES=bits` narrows the cases, and the wrappers that must have one.

mod carry_chains;
mod coverage;
mod equivalents;
mod instructions;
mod lengths;
mod public_api;

use std::panic::catch_unwind;

use ptx_runtime::wgmma::{self, Descriptor, Swizzle};
use ptx_runtime::{SharedPtr, bf16};
use ptx_wrapper_cases::harness::{Cpu, cases};

#[test]
fn results_on_the_cpu_model() {
    let modelled = cases().into_iter().filter(|case| !case.needs_gpu);
    let failed = modelled.filter(|case| {
        let failed = catch_unwind(|| (case.run)(&Cpu)).is_err();
        println!("{} {}", if failed { "FAILED" } else { "ok" }, case.path());
        failed
    });
    let failed: Vec<_> = failed.map(|case| case.path()).collect();
    assert!(failed.is_empty(), "these cases fail: {failed:#?}");
}

#[test]
#[should_panic(expected = "give its panels' rows to `transposed_panels`")]
fn a_transposed_tile_that_is_too_narrow_is_refused() {
    let tile = Descriptor::swizzled(SharedPtr::<bf16>::from_addr(1024), Swizzle::Bytes128);
    unsafe { wgmma::mma_async(&mut [0.0; 64], tile, tile.transposed(), false) };
}
