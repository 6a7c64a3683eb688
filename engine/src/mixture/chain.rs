//! The Markov chain of the components of consecutive rows.

use crate::numeric::{SeededRng, WeightedIndex};

/// No probability is estimated lower, which keeps the recursions clear of underflow.
pub const MIN_PROBABILITY: f64 = 1e-30;
/// The extra probability of staying that a new chain has. EM reaches persistent and alternating chains from it.
const INITIAL_PERSISTENCE: f64 = 0.5;

/// The probabilities of the first row's component, and of each row's given the last.
#[derive(Debug, Clone, PartialEq)]
pub struct Chain {
    /// Row 0 is the initial distribution, and row 1 + i the transitions from state i.
    probabilities: Vec<f64>,
    state_count: usize,
}

impl Chain {
    /// From K + 1 rows of K relative frequencies, laid out as the probabilities are. A row of zeros becomes uniform.
    #[doc(hidden)]
    pub fn from_counts(mut counts: Vec<f64>, state_count: usize) -> Self {
        for row in counts.chunks_exact_mut(state_count) {
            let total: f64 = row.iter().sum();
            // A model file's probabilities read back exactly.
            let total = if (total - 1.0).abs() < 1e-12 { 1.0 } else { total };
            row.iter_mut().for_each(|count| {
                *count = if total > 0.0 {
                    (*count / total).max(MIN_PROBABILITY)
                } else {
                    (state_count as f64).recip()
                }
            });
        }
        Self { probabilities: counts, state_count }
    }

    /// A chain whose stationary distribution is `weights`.
    #[doc(hidden)]
    pub fn from_weights(weights: &[f64]) -> Self {
        let create_row = |from: usize| {
            weights.iter().enumerate().map(move |(to, weight)| {
                (1.0 - INITIAL_PERSISTENCE) * weight + INITIAL_PERSISTENCE * f64::from(from == to)
            })
        };
        Self::from_counts(
            weights.iter().copied().chain((0..weights.len()).flat_map(create_row)).collect(),
            weights.len(),
        )
    }

    /// The probability of each state in a sequence's first row.
    pub fn initial(&self) -> &[f64] {
        &self.probabilities[..self.state_count]
    }

    /// The probability of each state in the row after one in state `from`.
    pub fn transitions(&self, from: usize) -> &[f64] {
        &self.probabilities[(1 + from) * self.state_count..][..self.state_count]
    }

    /// The mean number of consecutive rows in a state. `None` if it is in effect never left.
    pub fn compute_expected_duration(&self, state: usize) -> Option<f64> {
        let leaving: f64 = self
            .transitions(state)
            .iter()
            .enumerate()
            .filter(|&(to, _)| to != state)
            .map(|(_, probability)| probability)
            .sum();
        (leaving > 1e-9).then(|| leaving.recip())
    }

    #[doc(hidden)]
    pub fn get_probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// The same transitions from another initial distribution.
    pub(crate) fn with_initial(&self, initial: &[f64]) -> Self {
        Self::from_counts([initial, &self.probabilities[self.state_count..]].concat(), self.state_count)
    }

    /// The chain on the listed states, in that order.
    pub(super) fn select_states(&self, states: &[usize]) -> Self {
        let rows = [self.initial()].into_iter().chain(states.iter().map(|&from| self.transitions(from)));
        Self::from_counts(rows.flat_map(|row| states.iter().map(|&to| row[to])).collect(), states.len())
    }

    pub(super) fn interpolate(&self, other: &Self, fraction: f64) -> Self {
        let pairs = self.probabilities.iter().zip(&other.probabilities);
        Self::from_counts(
            pairs.map(|(from, to)| (from + fraction * (to - from)).max(0.0)).collect(),
            self.state_count,
        )
    }

    /// The state after `previous`, or the first.
    pub(super) fn sample_state(&self, previous: Option<usize>, rng: &mut SeededRng) -> usize {
        let row = previous.map_or(self.initial(), |from| self.transitions(from));
        WeightedIndex::new(row.iter().copied()).sample_index(rng)
    }
}
