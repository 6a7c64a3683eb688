//! The distinct values of a sample of one column.

/// Ascending values, each with its total weight.
pub struct ValueCounts(pub Vec<(f64, f64)>);

impl ValueCounts {
    pub fn from_weighted(cells: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut cells: Vec<_> = cells.filter(|&(value, weight)| !value.is_nan() && weight > 0.0).collect();
        cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let runs = cells.chunk_by(|a, b| a.0 == b.0);
        Self(runs.map(|run| (run[0].0 + 0.0, run.iter().map(|cell| cell.1).sum())).collect())
    }

    pub fn without(&self, index: usize) -> Self {
        Self([&self.0[..index], &self.0[index + 1..]].concat())
    }

    pub fn sum_weights(&self) -> f64 {
        self.0.iter().map(|entry| entry.1).sum()
    }

    /// The mean and the standard deviation.
    pub fn compute_moments(&self) -> (f64, f64) {
        let average = |map: &dyn Fn(f64) -> f64| {
            self.0.iter().map(|&(value, weight)| weight * map(value)).sum::<f64>() / self.sum_weights()
        };
        let mean = average(&|value| value);
        (mean, average(&|value| (value - mean).powi(2)).sqrt())
    }

    /// The smallest difference between two values, which is the resolution if they are rounded.
    pub fn find_resolution(&self) -> f64 {
        self.0.windows(2).map(|pair| pair[1].0 - pair[0].0).fold(f64::INFINITY, f64::min)
    }
}
