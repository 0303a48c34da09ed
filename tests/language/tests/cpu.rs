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
    _wide: u64,
}

#[test]
#[should_panic(expected = "are one place")]
fn two_fields_of_a_union_with_room_for_both_are_refused() {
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

#[test]
fn a_pointer_to_a_variable_of_the_block_is_refused() {
    let blocks: [fn() -> u32; 3] = [
        || {
            let (mut list, d) = ([1_u32, 2], &mut 0);
            let p = list.as_mut_ptr();
            unsafe {
                ptx! { st.u32 [p + 4], 5; mov.u32 *d, list[1]; }
            }
            *d
        },
        || {
            let (mut m, d) = (1_u32, &mut 0);
            let p = &raw const m;
            unsafe {
                ptx! { mov.u32 m, 5; ld.u32 *d, [p]; }
            }
            *d + m
        },
        || {
            let (mut m, mut d) = (1_u32, 0);
            let p = &raw mut m;
            unsafe {
                ptx! { mov.u32 *p, 5; add.u32 d, d, m; }
            }
            d
        },
    ];
    for block in blocks {
        let message = *std::panic::catch_unwind(block).unwrap_err().downcast::<&str>().unwrap();
        assert!(message.contains("reaches one of its variables through a pointer"), "{message}");
    }
}
