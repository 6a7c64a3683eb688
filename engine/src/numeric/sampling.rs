//! Seeded random streams, and draws in proportion to weights.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Distribution};

/// The generator behind every seed. Unlike `StdRng`, its stream is the same in every release of `rand`.
pub type SeededRng = Xoshiro256PlusPlus;

/// Weights to draw indices by. Unlike `rand`'s, it takes weights that are all zero, and then gives the last.
pub struct WeightedIndex {
    running_totals: Vec<f64>,
}

impl WeightedIndex {
    pub fn new(weights: impl IntoIterator<Item = f64>) -> Self {
        let add = |total: &mut f64, weight: f64| {
            *total += weight;
            Some(*total)
        };
        Self { running_totals: weights.into_iter().scan(0.0, add).collect() }
    }

    fn total(&self) -> f64 {
        self.running_totals.last().copied().unwrap_or(0.0)
    }

    pub fn sample_index(&self, rng: &mut SeededRng) -> usize {
        let drawn = rng.random::<f64>() * self.total();
        self.running_totals.partition_point(|&total| total <= drawn).min(self.running_totals.len() - 1)
    }

    /// Draws from the multinomial, and emits each non-zero count with its index, by rising index.
    pub fn sample_counts(&self, mut trials: u64, rng: &mut SeededRng, mut emit: impl FnMut(usize, f64)) {
        if trials < self.running_totals.len() as u64 {
            let mut indices: Vec<usize> = (0..trials).map(|_| self.sample_index(rng)).collect();
            indices.sort_unstable();
            return indices.chunk_by(|a, b| a == b).for_each(|same| emit(same[0], same.len() as f64));
        }
        let mut previous_total = 0.0;
        for (index, &running_total) in self.running_totals.iter().enumerate() {
            let probability = (running_total - previous_total) / (self.total() - previous_total);
            let count = Binomial::new(trials, probability).map_or(0, |binomial| binomial.sample(rng));
            if count > 0 {
                emit(index, count as f64);
            }
            (trials, previous_total) = (trials - count, running_total);
        }
    }
}

const GOLDEN_RATIO_BITS: u64 = 0x9E37_79B9_7F4A_7C15;

/// The seed of the numbered `task` under `seed`. Task 0 keeps `seed` itself.
pub fn mix_seed(seed: u64, task: u64) -> u64 {
    seed ^ task.wrapping_mul(GOLDEN_RATIO_BITS).rotate_left(29)
}

/// The generator for one numbered task, so that no task depends on the order of the others.
pub fn create_stream(seed: u64, task: u64) -> SeededRng {
    SeededRng::seed_from_u64(mix_seed(seed, task))
}

/// At most `count` of `len` indices, spread evenly but with no fixed stride that a table's layout could match.
pub fn sample_evenly(len: usize, count: usize) -> impl Iterator<Item = usize> + Clone {
    let count = count.min(len);
    (0..count).map(move |index| {
        let (start, end) = (index * len / count, (index + 1) * len / count);
        start + ((index as u64).wrapping_mul(GOLDEN_RATIO_BITS) >> 33) as usize % (end - start)
    })
}
