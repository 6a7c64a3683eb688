//! The valley in the density of two clusters' rows, along the direction that separates them best.

use nalgebra::DMatrix;

use super::sample::ComponentSample;
use crate::numeric::{CovarianceMatrix, Moments, dot_product};
use crate::search::{SearchConfig, find_weighted_quantile};

/// The density is estimated at this many positions, from one cluster's median to the other's.
const GRID_SIZE: usize = 25;
/// The kernel is negligible beyond this many bandwidths.
const KERNEL_RADIUS: f64 = 4.0;

/// Some components' points.
pub struct Cluster {
    points: Vec<usize>,
    /// For each fold, the moments of the points outside it.
    training_moments: Vec<Moments>,
    pub weight: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Valley {
    /// Its density over that of the lower peak beside it; 1 if there is no valley.
    pub ratio: f64,
    /// Its depth in standard errors, which is negative for a shallow dip.
    pub depth: f64,
    /// The distance between the clusters, in their pooled standard deviations.
    pub distance: f64,
}

fn get_fold(point: usize) -> usize {
    point % SearchConfig::get().fold_count
}

impl Cluster {
    pub fn new(sample: &ComponentSample, points: &[usize]) -> Self {
        let compute_moments = |fold: usize| {
            let mut training: Vec<usize> =
                points.iter().copied().filter(|&point| get_fold(point) != fold).collect();
            if training.is_empty() {
                training = points.to_vec();
            }
            let weights: Vec<f64> = training.iter().map(|&point| sample.get_weight(point)).collect();
            let weight: f64 = weights.iter().sum();
            let mut offsets = sample.cloud.points.select_columns(&training);
            let mean = &offsets * DMatrix::from_column_slice(weights.len(), 1, &weights)
                / weight.max(f64::MIN_POSITIVE);
            for (offset, row_weight) in offsets.as_mut_slice().chunks_exact_mut(mean.len()).zip(&weights) {
                let factor = (row_weight / weight).sqrt();
                offset
                    .iter_mut()
                    .zip(mean.as_slice())
                    .for_each(|(value, mean)| *value = factor * (*value - mean));
            }
            Moments {
                weight,
                mean: mean.data.into(),
                covariance: CovarianceMatrix::Full(&offsets * offsets.transpose()),
            }
        };
        Self {
            points: points.to_vec(),
            training_moments: (0..SearchConfig::get().fold_count).map(compute_moments).collect(),
            weight: points.iter().map(|&point| sample.get_weight(point)).sum(),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.points.extend(other.points);
        self.training_moments
            .iter_mut()
            .zip(&other.training_moments)
            .for_each(|(moments, added)| moments.merge(added));
        self.weight += other.weight;
    }
}

/// Fisher's discriminant, scaled so that the first mean is at 0 and the second at 1.
struct Discriminant {
    direction: Vec<f64>,
    origin: f64,
}

impl Discriminant {
    fn new(sample: &ComponentSample, first: &Moments, second: &Moments) -> Self {
        let mut pooled = first.covariance.clone();
        pooled.interpolate(&second.covariance, second.weight / (first.weight + second.weight));
        let ridge = sample.cloud.rounding.iter().map(|rounding| rounding + sample.cloud.smoothing + 1e-9);
        pooled.add_to_diagonal(&ridge.collect::<Vec<_>>());
        let difference = second.subtract_from_mean(&first.mean);
        let direction = pooled.factorize().solve(&nalgebra::DVector::from_column_slice(&difference));
        let length = dot_product(direction.as_slice(), &difference).max(f64::MIN_POSITIVE);
        let direction: Vec<f64> = direction.iter().map(|loading| loading / length).collect();
        Self { origin: dot_product(&direction, &first.mean), direction }
    }
}

impl Valley {
    const NONE: Self = Self { ratio: 1.0, depth: 0.0, distance: 0.0 };

    /// Each point is projected on a direction that was found without its fold. A direction always shows a valley in the
    /// points that chose it, if they are few beside their dimension.
    pub fn measure(sample: &ComponentSample, clusters: [&Cluster; 2]) -> Self {
        if clusters.iter().any(|cluster| cluster.points.is_empty()) {
            return Self::NONE;
        }
        let pairs = clusters[0].training_moments.iter().zip(&clusters[1].training_moments);
        let discriminants: Vec<_> =
            pairs.map(|(first, second)| Discriminant::new(sample, first, second)).collect();
        let positions = clusters.map(|cluster| {
            let project = |&point: &usize| {
                let Discriminant { direction, origin } = &discriminants[get_fold(point)];
                (dot_product(direction, sample.cloud.get_point(point)) - origin, sample.get_weight(point))
            };
            cluster.points.iter().map(project).collect::<Vec<_>>()
        });
        let [start, end] = [0, 1]
            .map(|side| find_weighted_quantile(&mut positions[side].clone(), clusters[side].weight / 2.0));
        let deviation = ((sum_squares(&positions[0]) + sum_squares(&positions[1]))
            / (clusters[0].weight + clusters[1].weight))
            .sqrt();
        let points = || clusters.iter().flat_map(|cluster| &cluster.points);
        let row_count: f64 = points().map(|&point| sample.counts[point]).sum();
        // Four rounding variances smooth a lattice to within 0.3%.
        let loadings = discriminants[0].direction.iter().zip(&sample.cloud.rounding);
        let lattice_variance =
            4.0 * loadings.map(|(loading, rounding)| loading * loading * rounding).fold(0.0, f64::max);
        let bandwidth = ((SearchConfig::get().bandwidth_factor * deviation * row_count.powf(-0.2)).powi(2)
            + lattice_variance)
            .sqrt();
        if !(start < end && bandwidth.is_finite()) {
            return Self::NONE;
        }
        let expansions = points().map(|&point| sample.expansions[point]);
        let counts =
            estimate_counts(positions.iter().flatten().zip(expansions), [start, end], bandwidth.max(1e-9));
        Self { distance: (end - start) / deviation.max(1e-9), ..find_deepest_valley(&counts) }
    }
}

fn sum_squares(positions: &[(f64, f64)]) -> f64 {
    let total: f64 = positions.iter().map(|(_, weight)| weight).sum();
    let mean = positions.iter().map(|(position, weight)| position * weight).sum::<f64>() / total;
    positions.iter().map(|(position, weight)| weight * (position - mean).powi(2)).sum()
}

/// At each position of the grid, the count of the rows under a Gaussian kernel, and that count's variance.
fn estimate_counts<'a>(
    points: impl Iterator<Item = (&'a (f64, f64), f64)>,
    [start, end]: [f64; 2],
    bandwidth: f64,
) -> [[f64; 2]; GRID_SIZE] {
    let (mut counts, step) = ([[0.0; 2]; GRID_SIZE], (end - start) / (GRID_SIZE - 1) as f64);
    for (&(position, weight), expansion) in points {
        let [first, last] = [-KERNEL_RADIUS, KERNEL_RADIUS]
            .map(|radius| ((position + radius * bandwidth - start) / step).ceil() as usize);
        for (index, [count, variance]) in counts.iter_mut().enumerate().take(last).skip(first) {
            let kernel = (-0.5 * ((start + step * index as f64 - position) / bandwidth).powi(2)).exp();
            *count += weight * kernel;
            *variance += weight * expansion * kernel * kernel;
        }
    }
    counts
}

fn find_deepest_valley(counts: &[[f64; 2]]) -> Valley {
    let find_peak = |side: &[[f64; 2]]| {
        side.iter().copied().fold([0.0; 2], |peak, next| if next[0] > peak[0] { next } else { peak })
    };
    let measure = |index: usize| {
        let ([count, variance], left, right) =
            (counts[index], find_peak(&counts[..=index]), find_peak(&counts[index..]));
        let [peak, peak_variance] = if left[0] < right[0] { left } else { right };
        // The square root of a Poisson count has a variance of 1/4, however small the count is.
        let dispersion = (variance + peak_variance) / (count + peak);
        let depth =
            ((SearchConfig::get().max_valley_ratio * peak).sqrt() - count.sqrt()) * (2.0 / dispersion).sqrt();
        Valley { ratio: count / peak, depth, distance: 0.0 }
    };
    (0..counts.len()).map(measure).fold(Valley::NONE, |deepest, next| {
        if (next.depth.max(0.0), -next.ratio) > (deepest.depth.max(0.0), -deepest.ratio) {
            next
        } else {
            deepest
        }
    })
}
