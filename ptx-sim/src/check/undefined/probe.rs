//! Finds which bits of an operation's results depend on undefined bits of its inputs.

use ptx_model::ops::Lanes;

use super::word::Words;

/// The bits of the results of `apply` that change when the undefined bits of `inputs` do.
///
/// It tries zeros, ones and a large positive number, and the first two inputs' own bits, which make an equality hold.
/// So a bit that is marked does depend on them, and nearly each that does is marked.
pub(super) fn undefined_results<R: AsRef<[Lanes]>>(
    inputs: &[Lanes],
    words: &[Option<&Words>],
    apply: impl Fn(&[Lanes]) -> R,
) -> Vec<Lanes> {
    let (results, mut tried) = (apply(inputs), inputs.to_vec());
    let mut undefined = vec![[0; 32]; results.as_ref().len()];
    for fill in [[0; 32], [u64::MAX; 32], [0x7b7b_7b7b_7b7b_7b7b; 32]].iter().chain(inputs.iter().take(2)) {
        for (input, words) in tried.iter_mut().zip(words).filter_map(|(input, words)| Some((input, (*words)?))) {
            for lane in 0..32 {
                input[lane] ^= (input[lane] ^ fill[lane]) & words[lane].undefined;
            }
        }
        for ((undefined, result), other) in undefined.iter_mut().zip(results.as_ref()).zip(apply(&tried).as_ref()) {
            (0..32).for_each(|lane| undefined[lane] |= result[lane] ^ other[lane]);
        }
    }
    undefined
}
