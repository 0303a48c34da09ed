//! The cases on the CPU model.

mod common;

use ptx_language_tests::THREADS;
use ptx_runtime::{cpu, ptx};

#[test]
fn cases_agree_with_plain_rust() {
    common::check_all(3, |case, inputs| {
        let mut values = vec![[0; 8]; inputs.len()];
        let out = values.as_mut_ptr();
        cpu::launch(3, THREADS, || unsafe { (case.kernel)(inputs.as_ptr(), out) });
        values
    });
}

#[test]
#[should_panic(expected = "new.op.u32")]
fn an_unchecked_instruction_panics_with_its_name() {
    let d;
    unsafe {
        ptx! { #[unchecked] new.op.u32 out(d: u32), in(5: u32), 7; }
    }
    assert_eq!(d, 0);
}
