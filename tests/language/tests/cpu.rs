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

static mut COUNT: u32 = 0;

union Word {
    unsigned: u32,
    signed: i32,
}

#[test]
#[should_panic(expected = "are one place")]
fn two_fields_of_a_union_behind_a_reference_are_refused() {
    let (word, d) = (&mut Word { unsigned: 0 }, &mut 0);
    unsafe {
        ptx! { mov.u32 word.unsigned, 5; mov.s32 *d, word.signed; }
    }
}

#[test]
#[should_panic(expected = "are one place")]
fn a_static_under_two_names_is_refused() {
    use self::COUNT as TOTAL;
    let d = &mut 0;
    unsafe {
        ptx! { mov.u32 COUNT, 5; mov.u32 *d, TOTAL; }
    }
}
