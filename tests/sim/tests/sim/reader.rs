//! What the reader takes, and what it says about the rest.

use ptx_isa::{Form, Operand, Shape};
use ptx_model_tests::random::Random;
use ptx_sim::{Device, Geometry, Launch, LaunchError, Refusal};

use crate::support::{HEADER, Snippet, assert_has, snippet};

#[test]
fn constants_scopes_and_initialisers_mean_what_they_say() {
    let items = "/* a\ncomment */ .global .u32 grid[][3] = {{1}, {4, 5}}; .global .u64 into = generic(grid) + 16;
        .global .align 8 .u8 pieces[8] = {0xFF(grid), 0xFF00(grid), 0xFF0000(grid), 0xFF000000(grid), 0xFF00000000(grid),
            0xFF0000000000(grid), 0xFF000000000000(grid), 0xFF00000000000000(grid)};
        .const .f32 half = 0.5;";
    let body = ".reg .v2 .u32 pair; .reg .b128 wide;
        st.u32 [out], (1 << 4) + 010 * 0b11 - WARP_SZ / -2U;
        { .reg .b32 t; mov.u32 t, -7 >> 1; bra SAME; trap; SAME: st.u32 [out + 2*2], t; } { bra SAME; trap; SAME: }
        ld.global.u64 a, [into]; ld.u32 pair.x, [a]; ld.global.u64 a, [pieces]; ld.u32 pair.y, [a+12]; st.v2.u32 [out+8], pair;
        ld.const.f32 x, [half]; add .f32 x, x, 0d3FF0000000000000; st.f32 [out+16], x;
        mov.b128 wide, {r1, r1, x, r1}; mov.b128 {a, b}, wide; st.u32 [out+20], b;";
    let words = Snippet { items, ..snippet(body) }.run();
    assert_eq!(words[..6], [40, -4_i32 as u32, 5, 4, 1.5_f32.to_bits(), 1.5_f32.to_bits()]);
}

#[test]
fn bad_ptx_gets_one_error_with_its_line() {
    let nested = |open: &str| open.repeat(100_000);
    for (body, message) in [
        ("ad.u32 x, x, x;", "`ad.u32`: "),
        ("add.u32 x, x;", "the operands don't fit `add.u32 d: u32, a: u32, b: u32`"),
        ("add.u64 a, x, a;", "`a` is a `.u64`, but `x` has 32 bits"),
        ("add.u32 5, x, x;", "must be a register"),
        ("add.u32 x, x, 1.5;", "can't be a float"),
        ("add.u32 x, r8, 1;", "`r8` is not declared"),
        ("add.u32 x, x, 1 / 0;", "`/` can't take these constants"),
        ("@x ret;", "expected a predicate"),
        ("bra NOWHERE;", "there is no label `NOWHERE`"),
        ("L: L:", "`L` is declared twice"),
        ("tcgen05.fence::before_thread_sync;", "but the module is for sm_90a"),
        (".local .b8 big[1 << 20];", "at most 512 KiB"),
        (".global .b64 huge[1 << 40][1 << 40];", "larger than the device"),
        (".global .b8 small[1] = {1, 2};", "more values than room"),
        ("mov.u32 x, \u{7};", "found `\\u{7}`"),
        ("/* open", "expected an instruction"),
        (&nested("{"), "nested at most 128 deep"),
        (&format!("mov.u32 x, {}", nested("(")), "nested at most 128 deep"),
    ] {
        assert_has(Device::new().load(&snippet(body).text()).err().expect(body), &["line 4: ", message]);
    }
    assert_has(Device::new().load("").err().unwrap(), &["line 1: expected `.version`, but the text ends"]);
}

#[test]
fn damaged_modules_are_read_or_refused_with_no_panic() {
    let (mut random, mut refused) = (Random::named("damage"), 0);
    for text in [include_str!("../../kernels/hopper.ptx"), include_str!("../../kernels/calls.ptx")] {
        let words: Vec<&str> = text.split_inclusive([' ', '\n', '\t', ',', '.']).collect();
        for _ in 0..300 {
            let (mut damaged, place) = (words.clone(), random.below(words.len() as u32) as usize);
            damaged[place] = if random.below(3) == 0 { "" } else { *random.pick(&words) };
            let module = Device::new().load(&damaged.concat());
            refused += usize::from(module.is_err());
            module.iter().for_each(|module| module.kernels().for_each(|name| assert!(module.kernel(name).is_some())));
        }
    }
    assert!((100..600).contains(&refused), "{refused} are refused");
}

fn operand(operand: &Operand) -> String {
    let register = |bits: u32| format!("x{}", if bits == 1 { 1 } else { bits.max(8) });
    match &operand.shape {
        Shape::Scalar(slot) => register(slot.ty.bits),
        Shape::Vector { slot, len, .. } => format!("{{{}}}", vec![register(slot.ty.bits); *len].join(", ")),
        Shape::Address { rest, .. } => {
            format!("[x64{}]", rest.iter().map(|part| format!(", {}", self::operand(part))).collect::<String>())
        }
        Shape::Pair(pair) => format!("{}|{}", self::operand(&pair[0]), self::operand(&pair[1])),
        Shape::Label => "END".into(),
        Shape::Sink => "_".into(),
    }
}

/// Each is also run, on operands that are all zero, which must end in a result or a fault.
#[test]
fn every_form_up_to_sm_90a_has_a_model_but_for_textures_surfaces_and_multimem() {
    let (target, newest, mut lacking, mut count) = ("sm_90a".parse().unwrap(), "9.0".parse().unwrap(), Vec::new(), 0);
    for family in ptx_isa::families()
        .iter()
        .filter(|family| !["texture", "surface", "multimem", "special_registers"].contains(&family.file))
    {
        let mut forms: Vec<Form> = match family.file {
            // The recordings have each product.
            "wgmma" => Vec::new(),
            // These have too many spellings for all to be tried.
            "load_store" | "atomic" => ptx_model_tests::forms::of(family.file).into_values().flatten().collect(),
            _ => family
                .entries
                .iter()
                .flat_map(|entry| entry.rows())
                .flat_map(|row| row.mnemonics().flat_map(|words| row.forms(&words)))
                .collect(),
        };
        forms.retain(|form| form.targets.contains(target) && form.version <= newest);
        for form in forms {
            let operands = form.operands.iter().map(operand).collect::<Vec<_>>().join(", ");
            let registers: String = [8, 16, 32, 64, 128].map(|bits| format!(".reg .b{bits} x{bits};")).concat();
            let text =
                format!("{HEADER}.entry k() {{ .reg .pred x1; {registers} {} {operands}; END: }}", form.mnemonic);
            let kernel =
                Device::new().load(&text).unwrap_or_else(|error| panic!("{form}: {error}")).kernel("k").unwrap();
            if let Err(LaunchError::Refused(Refusal::Unmodelled, _)) =
                kernel.launch(&Launch::new(Geometry::new([1; 3], [32, 1, 1]), &[]))
            {
                lacking.push(form.mnemonic);
            }
            count += 1;
        }
    }
    assert!(count > 10_000 && lacking.is_empty(), "of {count} forms, these have no model: {lacking:#?}");
}
