//! Comparing things fairly on a machine whose speed drifts.

use anyhow::Result;

/// The median of `rounds` samples for each of `N` contenders, where `sample(i)` measures contender `i` once.
///
/// The contenders take turns, so that a change of clock speed or load falls on all of them alike.
pub fn medians<const N: usize>(rounds: usize, mut sample: impl FnMut(usize) -> Result<f64>) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, samples) in samples.iter_mut().enumerate() {
            samples.push(sample(contender)?);
        }
    }
    Ok(samples.map(|mut samples| *samples.select_nth_unstable_by(rounds / 2, f64::total_cmp).1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contenders_take_turns_and_outliers_do_not_count() {
        let mut samples = [900.0, 20.0, 1.0, 30.0, 2.0, 0.0].into_iter();
        assert_eq!(medians(3, |_| Ok(samples.next().unwrap())).unwrap(), [2.0, 20.0]);
    }
}
