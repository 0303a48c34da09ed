use ptx_language_tests::{Case, THREADS, Values, cases};

/// Has `run` compute each case's values from some inputs, with so many blocks, and compares them with the reference.
pub fn check_all(blocks: u32, run: impl Fn(&Case, &[[u32; 2]]) -> Vec<Values>) {
    let edges = [0, 1, 2, 0x0403_0201, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, u32::MAX];
    let mut random = fastrand::Rng::with_seed(1);
    let pairs = edges.into_iter().flat_map(|a| edges.map(|b| [a, b]));
    let inputs: Vec<_> = pairs
        .chain(std::iter::repeat_with(|| [random.u32(..), random.u32(..)]))
        .take((blocks * THREADS) as usize)
        .collect();
    let mut wrong = Vec::new();
    for case in cases() {
        let values = run(case, &inputs);
        assert_eq!(values.len(), inputs.len());
        wrong.extend(inputs.iter().zip(values).zip(0..).find_map(|((&[a, b], got), index)| {
            let expected = (case.expected)(a, b, index % THREADS);
            (got != expected).then(|| format!("{}({a:#x}, {b:#x}) gives {got:x?}, not {expected:x?}", case.name))
        }));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
