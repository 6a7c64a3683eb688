//! From the emissions of one unit's rows to their responsibilities, in place.
//!
//! A unit is a slice with K + 1 numbers for each row: one for each component, and a log offset that all of them share.
//! Afterwards the offsets add up to the unit's log-likelihood.

use std::borrow::Cow;

use fearless_simd::dispatch;

use super::chain::Chain;
use crate::numeric::MIN_LOG_RATIO;
use crate::numeric::simd::get_simd_level;

/// The forward probabilities are rescaled once their sum is under this. With [`EMISSION_CUTOFF`] and the least
/// transition probability, no product is then subnormal.
const MIN_FORWARD_SUM: f64 = 1e-50;
/// An emission under this log ratio to its row's largest counts as zero. No transition probability makes up for it.
pub const EMISSION_CUTOFF: f64 = -115.0;

/// Calls `$function` with `$k` as a constant where it is small, which unrolls the loops over the states. It
/// passes two vectors and two matrices as scratch space, which are then on the stack.
macro_rules! specialize {
    ($function:ident($k:expr, $($argument:expr),+)) => {
        match $k {
            2 => $function(2, [[0.0; 2]; 2], [[0.0; 4]; 2], $($argument),+),
            3 => $function(3, [[0.0; 3]; 2], [[0.0; 9]; 2], $($argument),+),
            4 => $function(4, [[0.0; 4]; 2], [[0.0; 16]; 2], $($argument),+),
            5 => $function(5, [[0.0; 5]; 2], [[0.0; 25]; 2], $($argument),+),
            6 => $function(6, [[0.0; 6]; 2], [[0.0; 36]; 2], $($argument),+),
            7 => $function(7, [[0.0; 7]; 2], [[0.0; 49]; 2], $($argument),+),
            8 => $function(8, [[0.0; 8]; 2], [[0.0; 64]; 2], $($argument),+),
            9 => $function(9, [[0.0; 9]; 2], [[0.0; 81]; 2], $($argument),+),
            k => $function(k, [vec![0.0; k], vec![0.0; k]], [vec![0.0; k * k], vec![0.0; k * k]], $($argument),+),
        }
    };
}

/// `out` = `probabilities` × `transitions`, for `k` states.
#[inline(always)]
fn predict_states(k: usize, probabilities: &[f64], transitions: &[f64], out: &mut [f64]) {
    for from in 0..k {
        for (sum, transition) in out[..k].iter_mut().zip(&transitions[from * k..][..k]) {
            let term = probabilities[from] * transition;
            *sum = if from == 0 { term } else { *sum + term };
        }
    }
}

/// The scaled forward pass: from emission densities to the probabilities of the states given the rows so far. With
/// `is_normalized`, those add up to 1 and each offset is its row's log-density given the earlier rows; otherwise only their
/// ratios are kept, which saves a division and a logarithm for each row.
pub fn filter_states(chain: &Chain, values: &mut [f64], is_normalized: bool) {
    Sweep::forward(chain).filter(values, is_normalized);
}

/// The forward and backward passes: from emission densities to the probabilities given the whole sequence. It adds the
/// expected first states and transitions, times `weight`, to `counts`.
pub fn smooth_states(
    chain: &Chain,
    values: &mut [f64],
    is_normalized: bool,
    weight: f64,
    counts: &mut [f64],
) {
    let (k, sweep) = (chain.initial().len(), Sweep::forward(chain));
    sweep.filter(values, is_normalized);
    let transition_counts = sweep.smooth(values);
    add_counts(counts, weight, values[..k].iter().chain(&transition_counts));
}

/// [`smooth_states`] on two threads, for a sequence of at least two rows. Each filters from one end to the middle, and
/// then smooths its way back.
pub fn smooth_from_both_ends(chain: &Chain, values: &mut [f64], weight: f64, counts: &mut [f64]) {
    let (k, forward, backward) = (chain.initial().len(), Sweep::forward(chain), Sweep::backward(chain));
    let (left, right) = values.split_at_mut(values.len() / (k + 1) / 2 * (k + 1));
    rayon::join(|| forward.filter(left, false), || backward.filter(right, false));
    let last_start = left.len() - (k + 1);
    let (last, first) = (&mut left[last_start..], &mut right[..k]);
    let mut joint = Vec::from_iter(
        (0..k * k).map(|index| last[index / k] * forward.transitions[index] * first[index % k]),
    );
    let total: f64 = joint.iter().sum();
    joint.iter_mut().for_each(|probability| *probability /= total);
    last[k] += total.ln();
    for state in 0..k {
        (last[state], first[state]) =
            (joint[state * k..][..k].iter().sum(), joint[state..].iter().step_by(k).sum());
    }
    let (left_counts, right_counts) = rayon::join(|| forward.smooth(left), || backward.smooth(right));
    joint
        .iter_mut()
        .zip(left_counts)
        .zip(transpose(&right_counts, k))
        .for_each(|((sum, left), right)| *sum += left + right);
    add_counts(counts, weight, left[..k].iter().chain(&joint));
}

fn add_counts<'a>(counts: &mut [f64], weight: f64, terms: impl Iterator<Item = &'a f64>) {
    counts.iter_mut().zip(terms).for_each(|(count, term)| *count += weight * term);
}

fn transpose(matrix: &[f64], k: usize) -> Vec<f64> {
    (0..k * k).map(|index| matrix[index % k * k + index / k]).collect()
}

/// A chain in one direction. The backward recursion is the forward one on the reversed rows, with transposed transitions.
struct Sweep<'a> {
    initial: Cow<'a, [f64]>,
    transitions: Cow<'a, [f64]>,
    is_reversed: bool,
}

impl<'a> Sweep<'a> {
    fn forward(chain: &'a Chain) -> Self {
        let (initial, transitions) = chain.get_probabilities().split_at(chain.initial().len());
        Self { initial: initial.into(), transitions: transitions.into(), is_reversed: false }
    }

    fn backward(chain: &Chain) -> Self {
        let k = chain.initial().len();
        Self {
            initial: vec![1.0; k].into(),
            transitions: transpose(&chain.get_probabilities()[k..], k).into(),
            is_reversed: true,
        }
    }

    /// The row that this sweep reaches at `step`, of `row_count`.
    #[inline(always)]
    fn get_row<'v>(&self, k: usize, values: &'v mut [f64], step: usize, row_count: usize) -> &'v mut [f64] {
        &mut values[(k + 1) * if self.is_reversed { row_count - 1 - step } else { step }..][..k + 1]
    }

    fn filter(&self, values: &mut [f64], is_normalized: bool) {
        dispatch!(get_simd_level(), _simd => specialize!(filter_with(self.initial.len(), self, values, is_normalized)));
    }

    /// From the result of [`Self::filter`], whose last row must be given all the rows, to the same for every row. Returns
    /// the expected transitions.
    ///
    /// It needs no emissions, since γₜ(i) = αₜ(i) Σⱼ Aᵢⱼ γₜ₊₁(j) / (αₜ A)ⱼ, whatever the scale of αₜ.
    fn smooth(&self, values: &mut [f64]) -> Vec<f64> {
        dispatch!(get_simd_level(), _simd => specialize!(smooth_with(self.initial.len(), self, values)))
    }
}

#[inline(always)]
fn filter_with(
    k: usize,
    [mut predicted, mut filtered]: [impl AsMut<[f64]>; 2],
    [mut transitions, _]: [impl AsMut<[f64]>; 2],
    sweep: &Sweep,
    values: &mut [f64],
    is_normalized: bool,
) {
    let (predicted, filtered, transitions) =
        (&mut predicted.as_mut()[..k], &mut filtered.as_mut()[..k], &mut transitions.as_mut()[..k * k]);
    let (row_count, min_sum) =
        (values.len() / (k + 1), if is_normalized { f64::INFINITY } else { MIN_FORWARD_SUM });
    predicted.copy_from_slice(&sweep.initial);
    transitions.copy_from_slice(&sweep.transitions);
    for step in 0..row_count {
        let (row, mut sum) = (sweep.get_row(k, values, step, row_count), 0.0);
        for state in 0..k {
            filtered[state] = predicted[state] * row[state];
            sum += filtered[state];
        }
        if sum < min_sum || step + 1 == row_count {
            filtered.iter_mut().for_each(|value| *value /= sum);
            row[k] += sum.ln();
        }
        row[..k].copy_from_slice(filtered);
        predict_states(k, filtered, transitions, predicted);
    }
}

#[inline(always)]
fn smooth_with(
    k: usize,
    [mut ratios, mut smoothed]: [impl AsMut<[f64]>; 2],
    [mut transposed, mut sums]: [impl AsMut<[f64]>; 2],
    sweep: &Sweep,
    values: &mut [f64],
) -> Vec<f64> {
    let (ratios, smoothed, transitions) =
        (&mut ratios.as_mut()[..k], &mut smoothed.as_mut()[..k], &sweep.transitions[..k * k]);
    let (transposed, sums, row_count) =
        (&mut transposed.as_mut()[..k * k], &mut sums.as_mut()[..k * k], values.len() / (k + 1));
    for index in 0..k * k {
        transposed[index] = transitions[index % k * k + index / k];
    }
    smoothed.copy_from_slice(&sweep.get_row(k, values, row_count - 1, row_count)[..k]);
    for step in (0..row_count - 1).rev() {
        let row = sweep.get_row(k, values, step, row_count);
        predict_states(k, row, transitions, ratios);
        // The reciprocal does not wait for the later row.
        for to in 0..k {
            ratios[to] = smoothed[to] * ratios[to].recip();
        }
        for from in 0..k {
            for to in 0..k {
                sums[from * k + to] += row[from] * ratios[to];
            }
        }
        predict_states(k, ratios, transposed, smoothed);
        for state in 0..k {
            smoothed[state] *= row[state];
        }
        row[..k].copy_from_slice(smoothed);
    }
    sums.iter().zip(transitions).map(|(sum, transition)| sum * transition).collect()
}

/// The Viterbi algorithm: from log emissions to 1 for the state of each row on the likeliest path, and 0 for the others.
/// The offsets then add up to the log-probability of the rows together with that path, whose `counts` are added.
pub fn decode_path(chain: &Chain, values: &mut [f64], weight: f64, counts: &mut [f64]) {
    let (k, logarithms) = (
        chain.initial().len(),
        Vec::from_iter(chain.get_probabilities().iter().map(|probability| probability.ln())),
    );
    let (mut scores, mut previous) = (logarithms[..k].to_vec(), vec![0.0; k]);
    for row in values.chunks_exact_mut(k + 1) {
        // Each row keeps the score of the best path to each state, less the best of those.
        (0..k).for_each(|state| previous[state] = scores[state] + row[state]);
        let best = previous.iter().copied().fold(f64::MIN, f64::max);
        (0..k).for_each(|state| row[state] = previous[state] - best);
        row[k] += best;
        for (to, score) in scores.iter_mut().enumerate() {
            *score = (0..k)
                .map(|from| row[from] + logarithms[k + from * k + to])
                .fold(f64::MIN, |best, next| if next > best { next } else { best });
        }
    }
    let mut later: Option<usize> = None;
    for row in values.chunks_exact_mut(k + 1).rev() {
        let state = find_largest(
            (0..k).map(|from| row[from] + later.map_or(0.0, |to| logarithms[k + from * k + to])),
        );
        row[..k].fill(0.0);
        row[state] = 1.0;
        later.replace(state).into_iter().for_each(|to| counts[k + state * k + to] += weight);
    }
    later.into_iter().for_each(|first| counts[first] += weight);
}

fn find_largest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
}

/// From log emissions to the responsibilities that all of a subject's rows share, which are added to `counts` times
/// `weight`. `scores` starts as the log weights. With `has_row_densities`, each offset is given the earlier rows.
pub fn pool_subject(
    scores: &mut [f64],
    values: &mut [f64],
    [is_hard, has_row_densities]: [bool; 2],
    weight: f64,
    counts: &mut [f64],
) {
    let (k, last) = (scores.len(), values.len() / (scores.len() + 1) - 1);
    for (index, row) in values.chunks_exact_mut(k + 1).enumerate() {
        scores.iter_mut().zip(&*row).for_each(|(score, emission)| *score += emission);
        if has_row_densities || index == last {
            let best = scores.iter().copied().fold(f64::MIN, f64::max);
            let log_total = best
                + if is_hard {
                    0.0
                } else {
                    scores.iter().map(|score| (score - best).exp()).sum::<f64>().ln()
                };
            scores.iter_mut().for_each(|score| *score -= log_total);
            row[k] += log_total;
        }
    }
    let likeliest = find_largest(scores.iter().copied());
    for (component, (score, count)) in scores.iter_mut().zip(counts).enumerate() {
        *score = if is_hard { f64::from(component == likeliest) } else { score.max(MIN_LOG_RATIO).exp() };
        *count += weight * *score;
    }
    values.chunks_exact_mut(k + 1).for_each(|row| row[..k].copy_from_slice(scores));
}
