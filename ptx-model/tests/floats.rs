//! Floats against plain Rust arithmetic, and against values worked out by hand.

use ptx_model::Block;

/// The instruction as a function of its sources' bits.
fn instruction<const N: usize>(mnemonic: &str) -> impl Fn([u64; N]) -> u64 + use<N> {
    let sources: String = (1..=N).map(|index| format!(", r{index}")).collect();
    let block = Block::new(format!("{mnemonic} r0{sources}").leak(), N + 1);
    move |sources| {
        let mut registers: Vec<u128> = [0].into_iter().chain(sources).map(u128::from).collect();
        // SAFETY: nothing here touches memory.
        unsafe { block.run(&mut registers) };
        registers[0] as u64
    }
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

/// Triples of random bits. Every other one has exponents that are close, so that sums cancel.
fn samples() -> impl Iterator<Item = [u64; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..3000).map(move |index| {
        let keep = if index % 2 == 0 { u64::MAX } else { 0x803f_ffff_81ff_ffff };
        [(); 3].map(|()| random.u64(..) & keep | 0x4000_0000_4000_0000 & !keep)
    })
}

macro_rules! against_rust {
    ($test:ident, $float:ident, $bits:ident) => {
        #[test]
        fn $test() {
            let float = |bits: u64| $float::from_bits(bits as $bits);
            let check = |opcode: &str, run: &dyn Fn([u64; 3]) -> u64, rust: fn([$float; 3]) -> $float| {
                for sources in samples() {
                    let (found, expected) = (float(run(sources)), rust(sources.map(float)));
                    let same = found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan());
                    assert!(same, "{opcode} of {sources:x?} gave {found}, not {expected}");
                }
            };
            let nearest = |opcode| format!("{opcode}.rn.{}", stringify!($float));
            let binary = |opcode, rust| {
                let run = instruction(&nearest(opcode));
                check(opcode, &|[a, b, _]| run([a, b]), rust);
            };
            binary("add", |[a, b, _]| a + b);
            binary("sub", |[a, b, _]| a - b);
            binary("mul", |[a, b, _]| a * b);
            binary("div", |[a, b, _]| a / b);
            check("fma", &instruction(&nearest("fma")), |[a, b, c]| a.mul_add(b, c));
            let sqrt = instruction(&nearest("sqrt"));
            check("sqrt", &|[a, ..]| sqrt([a]), |[a, ..]| a.sqrt());
        }
    };
}

against_rust!(rounding_to_nearest_is_what_rust_does_in_f32, f32, u32);
against_rust!(rounding_to_nearest_is_what_rust_does_in_f64, f64, u64);

#[test]
fn directed_rounding_gives_the_neighbours_of_the_exact_product() {
    let [down, up, inward] = ["mul.rm.f32", "mul.rp.f32", "mul.rz.f32"].map(instruction);
    let value = |bits: u64| f32::from_bits(bits as u32);
    for [a, b, _] in samples() {
        let exact = f64::from(value(a)) * f64::from(value(b));
        if !exact.is_nan() {
            let [down, up, inward] = [&down, &up, &inward].map(|multiply| value(multiply([a, b])));
            assert!(f64::from(down) <= exact && exact < down.next_up().into(), "{down} is not just below {exact}");
            assert!(f64::from(up) >= exact && exact > up.next_down().into(), "{up} is not just above {exact}");
            assert_eq!(inward, if exact < 0.0 { up } else { down });
        }
    }
}

#[test]
fn conversions_are_what_rust_casts_do() {
    let [narrow, to_i32, to_u8, from_i64, floor] =
        ["cvt.rn.f32.f64", "cvt.rzi.s32.f32", "cvt.rzi.u8.f32", "cvt.rn.f32.s64", "cvt.rmi.f64.f64"].map(instruction);
    for [bits, ..] in samples() {
        let (float, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        assert_eq!(to_i32([bits]) as i32, float as i32);
        assert_eq!(to_u8([bits]) as u8, float as u8);
        assert_eq!(from_i64([bits]), single(bits as i64 as f32));
        if !double.is_nan() {
            assert_eq!(narrow([bits]), single(double as f32));
            assert_eq!(floor([bits]), double.floor().to_bits());
        }
    }
}

#[test]
fn a_difference_of_equals_is_negative_only_when_rounding_down() {
    assert_eq!(instruction("sub.rm.f32")([single(3.0); 2]), single(-0.0));
    assert_eq!(instruction("sub.rp.f32")([single(3.0); 2]), single(0.0));
}

#[test]
fn modifiers_flush_and_clamp() {
    assert_eq!(instruction("add.ftz.f32")([0x8000_0001, single(-0.0)]), single(-0.0));
    assert_eq!(instruction("add.sat.f32")([single(0.75); 2]), single(1.0));
    assert_eq!(instruction("add.sat.f32")([single(f32::NAN); 2]), 0);
    // [-1, 2] * [2, 2] + [1, 1]
    assert_eq!(instruction("fma.rn.relu.f16x2")([0x4000_bc00, 0x4000_4000, 0x3c00_3c00]), 0x4500_0000);
    assert_eq!(instruction("cvt.rn.f16.f32")([single(1e6)]), 0x7c00);
    assert_eq!(instruction("cvt.rn.satfinite.f16.f32")([single(1e6)]), 0x7bff);
}

#[test]
fn a_nan_is_skipped_or_made_canonical() {
    let sources = [single(-f32::NAN), single(2.0)];
    assert_eq!(instruction("min.f32")(sources), single(2.0));
    assert_eq!(instruction("min.NaN.f32")(sources), 0x7fff_ffff);
    assert_eq!(instruction("max.xorsign.abs.f32")([single(-3.0), single(2.0)]), single(-3.0));
    assert_eq!(instruction("cvt.rzi.s64.f32")([single(f32::NAN)]) as i64, i64::MIN);
}

#[test]
fn the_first_source_of_a_pair_goes_on_top() {
    assert_eq!(instruction("cvt.rn.bf16x2.f32")([single(1.0), single(-2.0)]), 0x3f80_c000);
    assert_eq!(instruction("cvt.rn.satfinite.e4m3x2.f32")([single(1000.0), single(-1.5)]), 0x7ebc);
    assert_eq!(instruction("cvt.rn.f16x2.e4m3x2")([0x7ebc]), 0x5f00_be00);
    assert_eq!(instruction("cvt.pack.sat.s8.s32.b32")([300, -300_i64 as u64, 0xabcd_1234]), 0x1234_7f80);
}

#[test]
fn tf32_keeps_ten_bits_of_the_fraction() {
    assert_eq!(instruction("cvt.rn.tf32.f32")([0x3f80_1000]), 0x3f80_0000);
    assert_eq!(instruction("cvt.rna.tf32.f32")([0x3f80_1000]), 0x3f80_2000);
}

#[test]
fn a_result_is_flushed_only_if_it_is_tiny_after_rounding() {
    let multiply = instruction("mul.rn.ftz.f32");
    assert_eq!(multiply([0x0080_0001, 0x3f7f_fffe]), single(f32::MIN_POSITIVE));
    assert_eq!(multiply([0x0080_0000, 0x3f7f_ffff]), 0);
}
