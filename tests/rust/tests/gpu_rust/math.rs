//! `math`, and the arithmetic of other crates that the build replaces.

use ptx_rust_tests::math::{self, FROM_LIBM, FUNCTIONS};

use crate::accuracy::{distance, excesses, references};
use crate::device::{Buffer, Gpu};

/// What each thread of `kernel` writes, for its element of `inputs`.
fn map<In: bytemuck::Pod, Out: bytemuck::Pod>(kernel: &str, inputs: &[In]) -> Vec<Out> {
    let (gpu, input, out) = (Gpu::new(), Buffer::new(inputs), Buffer::zeroed(inputs.len()));
    let block = if inputs.len().is_multiple_of(32) { 32 } else { 1 };
    gpu.run(kernel, (inputs.len() as u32 / block, block), &[&input.address(), &out.address()]);
    out.read()
}

/// Every pair of edge values, and random ones from several ranges.
fn singles() -> Vec<[f32; 2]> {
    let edges = [
        0.0,
        1e-45,
        f32::MIN_POSITIVE,
        0.499_999_97,
        0.5,
        1.0,
        2.0,
        88.7,
        103.5,
        1e9,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    let edges: Vec<f32> = edges.into_iter().flat_map(|edge| [edge, -edge]).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = move || match random.usize(..5) {
        4 => f32::from_bits(random.u32(..)),
        range => (random.f32() * 2.0 - 1.0) * [1.0, 2.0, 10.0, 100.0][range],
    };
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b]));
    pairs.chain(std::iter::repeat_with(|| [number(), number()])).take(8192).collect()
}

#[test]
fn functions_of_f64_are_within_cudas_bounds() {
    let mut rows = references();
    // At these the host's functions are exact.
    let special = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(|a| [a, 2.0]);
    rows.extend(special.map(|[a, b]| ([a, b], math::every_function(a, b).to_vec())));
    let pairs: Vec<_> = rows.iter().map(|row| row.0).collect();
    let results: Vec<_> = map::<_, [f64; FUNCTIONS.len()]>("math_f64", &pairs).into_iter().map(Vec::from).collect();
    assert_eq!(excesses(&rows, &results, 64, |function| FUNCTIONS[function].1[1]), [""; 0]);
}

#[test]
fn functions_of_f32_are_within_cudas_bounds() {
    let wide = |pair: [f32; 2]| pair.map(f64::from);
    let rows: Vec<_> =
        singles().into_iter().map(wide).map(|[a, b]| ([a, b], math::every_function(a, b).to_vec())).collect();
    let results = map::<_, [f32; FUNCTIONS.len()]>("math_f32", &singles());
    let results: Vec<_> = results.into_iter().map(|row| row.map(f64::from).to_vec()).collect();
    assert_eq!(excesses(&rows, &results, 32, |function| FUNCTIONS[function].1[0]), [""; 0]);

    for ([a, b], [quotient, sine, cosine]) in singles().into_iter().zip(map::<_, [f32; 3]>("composed", &singles())) {
        assert_eq!(distance(quotient.into(), a.div_euclid(b).into(), 32), 0, "{a} by {b}");
        assert!(!a.is_finite() || sine == 0.0 && cosine == 0.0, "{a}");
    }
}

#[test]
fn libm_is_as_accurate_as_it_promises() {
    for ([a, b], results) in singles().into_iter().zip(map::<_, [f32; FROM_LIBM.len()]>("libm_singles", &singles())) {
        for (((name, allowed), got), expected) in
            FROM_LIBM.iter().zip(results).zip(math::libm_doubles(a.into(), b.into()))
        {
            // libm's own `acosh` gives numbers for some arguments below its domain.
            let expected = if *name == "acoshf" && a < 1.0 { f64::NAN } else { expected };
            assert!(
                distance(got.into(), expected, 32) <= *allowed,
                "{name}({a:e}, {b:e}) is {got:e}, not {expected:e}"
            );
        }
    }
}

#[test]
fn a_crate_from_the_registry_gives_its_native_results() {
    let pairs: Vec<_> = (0..64).map(|index| [(index % 8) as f32 * 0.7 - 2.5, (index / 8) as f32 * 0.9 - 3.0]).collect();
    for ([re, im], got) in pairs.iter().zip(map::<_, [f32; 4]>("complex_numbers", &pairs)) {
        let expected = math::complex(*re, *im);
        assert!(got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-5), "{got:?}, {expected:?}");
    }
}

#[test]
fn the_operators_of_half_give_the_crates_own_results() {
    let mut random = fastrand::Rng::with_seed(1);
    // Every number is a first operand once.
    let bits: Vec<u32> = (0..1 << 16).map(|low| random.u32(..) << 16 | low).collect();
    for (bits, got) in bits.iter().zip(map::<_, [f32; 14]>("half_arithmetic", &bits)) {
        let expected = math::halves(bytemuck::cast(*bits), f32::from_bits(*bits));
        let is_same = |(a, b): (&f32, f32)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        assert!(got.iter().zip(expected).all(is_same), "for {bits:#x}: {got:?}, {expected:?}");
    }
}
