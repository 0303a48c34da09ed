//! Operands in memory: what Rust reads and writes for them, and when.

use ptx_runtime::ptx;

#[derive(Clone, Copy)]
struct Point {
    x: u32,
    y: u32,
}

#[repr(C, packed)]
struct Packed {
    tag: u8,
    low: u32,
    high: u32,
}

union Word {
    unsigned: u32,
    signed: i32,
}

/// A pointer to `value` if it is wanted, and otherwise one that faults.
fn only_if(is_wanted: bool, value: &mut u32) -> *mut u32 {
    core::hint::black_box(if is_wanted { value } else { core::ptr::null_mut() })
}

cases! { |a, b, t|
    a_guarded_write_touches_no_memory_elsewhere {
        let (go, mut first, mut second, mut third) = (t & 1 == 0, a, a, a);
        let (p, q, r) = (only_if(go, &mut first), only_if(!go, &mut second), only_if(go, &mut third));
        unsafe {
            ptx! { @go mov.u32 *p, b; }
            ptx! { .reg .pred odd; setp.ne.u32 odd, (t & 1), 0; @odd mov.u32 *q, b; }
            ptx! { @!go bra END; mov.u32 *r, b; END: }
        }
        values![first, second, third]
    } == if t & 1 == 0 { values![b, a, b] } else { values![a, b, a] };

    a_guarded_read_touches_no_memory_elsewhere {
        let (go, mut memory, mut d, mut e) = (t & 1 == 0, a, 0, 0);
        let p = only_if(go, &mut memory);
        unsafe {
            ptx! { @go xor.b32 *p, *p, b; }
            ptx! { @go mov.u32 d, *p; }
            ptx! { @!(t & 1 == 1) mov.u32 e, (*p >> 1); }
        }
        values![memory, d, e]
    } == if t & 1 == 0 { values![a ^ b, a ^ b, (a ^ b) >> 1] } else { values![a] };

    references_may_be_guarded_and_mixed_with_memory {
        let (mut x, mut y, mut memory) = (a, b, 0_u32);
        let (r, s, p) = (&mut x, &mut y, &raw mut memory);
        unsafe {
            ptx! {
                .reg .pred less;
                setp.lt.u32 less, *r, *s;
                st.u32 [p], *r;
                @less mov.u32 *r, *s;
                @(t & 1 == 0) not.b32 *s, *s;
            }
        }
        values![x, y, memory]
    } == values![a.max(b), if t & 1 == 0 { !b } else { b }, a];

    writes_to_one_place_land_in_order {
        let (mut memory, mut word) = (0, Word { unsigned: 0 });
        let (p, q) = (&raw mut memory, &raw mut memory);
        unsafe {
            ptx! { add.u32 *q, *p, a; mov.u32 *p, b; }
            ptx! { not.b32 word.unsigned, word.signed; mov.s32 word.signed, a as i32; }
            values![memory, word.unsigned]
        }
    } == values![b, a];

    a_store_beside_an_operand_is_no_clash {
        let (mut list, d);
        list = [a, 0];
        let p = list.as_mut_ptr();
        unsafe { ptx! { st.u32 [p + 4], b; mov.u32 d, list[0]; } }
        values![d, list[1]]
    } == values![a, b];

    a_raw_field_name_is_the_plain_one {
        let mut v = Point { x: 0, y: b };
        let d;
        ptx! { mov.u32 v.x, a; xor.b32 d, v.r#x, v.y; }
        values![d, v.x]
    } == values![a ^ b, a];

    fields_of_any_struct_are_apart {
        let (mut packed, cell) = (Packed { tag: 1, low: a, high: b }, core::cell::RefCell::new(Point { x: a, y: b }));
        let mut guard = cell.borrow_mut();
        ptx! { not.b32 packed.low, packed.low; xor.b32 packed.high, packed.high, packed.low; }
        ptx! { not.b32 guard.x, guard.x; xor.b32 guard.y, guard.y, guard.x; }
        values![packed.tag, packed.high, guard.y]
    } == values![1, b ^ !a, b ^ !a];

    any_rust_expression_is_an_operand {
        let (d, e, low, g);
        ptx! {
            .reg .f32 f<64>; .reg .u32 in, loop<2>;
            mov.u32 in, Point { x: a, y: b }.y;
            mov.u32 loop[1], core::convert::identity::<Result<u32, ()>>(Ok(a)).unwrap_or(0);
            xor.b32 d, in, loop1;
            mov.f32 e, (a >> 8) as f32;
            mov.u32 low, <u32 as From<u8>>::from(b as u8);
            mov.u32 g, ([a, b]).iter().map(|word| *word >> 1).sum::<u32>();
        }
        values![d, e.to_bits(), low, g]
    } == values![a ^ b, ((a >> 8) as f32).to_bits(), b & 0xff, (a >> 1) + (b >> 1)];
}
