//! From the emissions of one unit's rows to their responsibilities, in place.
//!
//! A unit is a slice with K + 1 numbers for each row: one for each component, and a log offset that all of them share.
//! Afterwards the offsets add up to the unit's log-likelihood.

use super::chain::Chain;

/// The forward probabilities are rescaled once their sum is under this. With [`EMISSION_CUTOFF`] and the least
/// transition probability, no product is then subnormal.
const MIN_FORWARD_SUM: f64 = 1e-50;
/// An emission under this log ratio to its row's largest counts as zero. No transition probability makes up for it.
pub const EMISSION_CUTOFF: f64 = -115.0;

/// Calls `$function` with `$k` as a constant where it is small, which unrolls the loops over the states.
macro_rules! specialize {
    ($function:ident($k:expr, $($argument:expr),+)) => {
        match $k {
            2 => $function(2, [[0.0; 2]; 2], $($argument),+),
            3 => $function(3, [[0.0; 3]; 2], $($argument),+),
            4 => $function(4, [[0.0; 4]; 2], $($argument),+),
            5 => $function(5, [[0.0; 5]; 2], $($argument),+),
            6 => $function(6, [[0.0; 6]; 2], $($argument),+),
            k => $function(k, [vec![0.0; k], vec![0.0; k]], $($argument),+),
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
    specialize!(filter_with(chain.initial().len(), chain, values, is_normalized));
}

#[inline(always)]
fn filter_with(
    k: usize,
    [mut predicted, mut filtered]: [impl AsMut<[f64]>; 2],
    chain: &Chain,
    values: &mut [f64],
    is_normalized: bool,
) {
    let (predicted, filtered, transitions) =
        (&mut predicted.as_mut()[..k], &mut filtered.as_mut()[..k], &chain.get_probabilities()[k..][..k * k]);
    let (last, min_sum) =
        (values.len() / (k + 1) - 1, if is_normalized { f64::INFINITY } else { MIN_FORWARD_SUM });
    predicted.copy_from_slice(chain.initial());
    for (index, row) in values.chunks_exact_mut(k + 1).enumerate() {
        (0..k).for_each(|state| filtered[state] = predicted[state] * row[state]);
        let sum: f64 = filtered.iter().sum();
        if sum < min_sum || index == last {
            filtered.iter_mut().for_each(|value| *value /= sum);
            row[k] += sum.ln();
        }
        row[..k].copy_from_slice(filtered);
        predict_states(k, filtered, transitions, predicted);
    }
}

/// The backward pass: from the result of [`filter_states`] to the probabilities given the whole sequence. It adds the
/// expected first states and transitions, times `weight`, to `counts`.
///
/// It needs no emissions, since γₜ(i) = αₜ(i) Σⱼ Aᵢⱼ γₜ₊₁(j) / (αₜ A)ⱼ, whatever the scale of αₜ.
pub fn smooth_states(chain: &Chain, values: &mut [f64], weight: f64, counts: &mut [f64]) {
    specialize!(smooth_with(chain.initial().len(), chain, values, weight, counts));
}

#[inline(always)]
fn smooth_with(
    k: usize,
    [mut ratios, mut smoothed]: [impl AsMut<[f64]>; 2],
    chain: &Chain,
    values: &mut [f64],
    weight: f64,
    counts: &mut [f64],
) {
    let (ratios, smoothed, transitions) =
        (&mut ratios.as_mut()[..k], &mut smoothed.as_mut()[..k], &chain.get_probabilities()[k..][..k * k]);
    let (initial_counts, transition_counts) = counts[..k + k * k].split_at_mut(k);
    let mut rows = values.chunks_exact_mut(k + 1).rev();
    rows.next().into_iter().for_each(|last| smoothed.copy_from_slice(&last[..k]));
    for row in rows {
        predict_states(k, row, transitions, ratios);
        // The reciprocal does not wait for the later row.
        (0..k).for_each(|to| ratios[to] = smoothed[to] * ratios[to].recip());
        for from in 0..k {
            let mut sum = 0.0;
            for to in 0..k {
                let joint = row[from] * transitions[from * k + to] * ratios[to];
                transition_counts[from * k + to] += weight * joint;
                sum = if to == 0 { joint } else { sum + joint };
            }
            smoothed[from] = sum;
        }
        row[..k].copy_from_slice(smoothed);
    }
    initial_counts.iter_mut().zip(smoothed).for_each(|(count, probability)| *count += weight * *probability);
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
        *score = if is_hard {
            f64::from(component == likeliest)
        } else {
            score.max(crate::numeric::MIN_LOG_RATIO).exp()
        };
        *count += weight * *score;
    }
    values.chunks_exact_mut(k + 1).for_each(|row| row[..k].copy_from_slice(scores));
}
