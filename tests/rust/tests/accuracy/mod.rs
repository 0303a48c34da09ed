//! Measuring the error of `math`'s functions.

use ptx_rust_tests::math::FUNCTIONS;

/// Two arguments, and the correctly rounded value of each function.
pub type Row = ([f64; 2], Vec<f64>);

/// The rows that references.py has computed with 200 bits.
pub fn references() -> Vec<Row> {
    let row = |line: &str| {
        let numbers: Vec<_> =
            line.split(' ').map(|word| f64::from_bits(u64::from_str_radix(word, 16).unwrap())).collect();
        assert_eq!(numbers.len(), 2 + FUNCTIONS.len());
        ([numbers[0], numbers[1]], numbers[2..].to_vec())
    };
    include_str!("../../references.txt").lines().map(row).collect()
}

/// How many floats of `bits` bits lie from one to the other. A NaN is as far as can be from any number.
pub fn distance(a: f64, b: f64, bits: u32) -> u64 {
    let rank = |x: f64| {
        let magnitude = if bits == 32 { (x as f32).abs().to_bits().into() } else { x.abs().to_bits() };
        if x < 0.0 { -i128::from(magnitude) } else { magnitude.into() }
    };
    match (a.is_nan(), b.is_nan()) {
        (true, true) => 0,
        (false, false) => rank(a).abs_diff(rank(b)) as u64,
        _ => u64::MAX,
    }
}

/// Describes each function's worst result, where that is beyond `allowed(function)`.
pub fn excesses(rows: &[Row], results: &[Vec<f64>], bits: u32, allowed: impl Fn(usize) -> u64) -> Vec<String> {
    let worst = |(function, (name, _)): (usize, &(&str, _))| {
        // CUDA gives no bound around the zeros of `lgamma`.
        let is_bounded =
            |((arguments, _), _): &(&Row, _)| *name != "lgamma" || !(-23.001..-2.26).contains(&arguments[0]);
        let errors = rows.iter().zip(results).filter(is_bounded).map(|((arguments, expected), got)| {
            (distance(got[function], expected[function], bits), arguments, got[function], expected[function])
        });
        let (error, arguments, got, expected) = errors.max_by_key(|error| error.0).unwrap();
        (error > allowed(function)).then(|| format!("{name}{arguments:?} is {got:e}, {error} units from {expected:e}"))
    };
    FUNCTIONS.iter().enumerate().filter_map(worst).collect()
}
