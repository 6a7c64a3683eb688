//! How much each pair of components overlaps, along the direction that separates the two best.
//!
//! Responsibilities understate overlap in many columns, since two halves of one group get covariances that tell
//! their rows apart. One projection does not have that freedom.

use nalgebra::DMatrix;

use crate::em::TrainingData;
use crate::family::{Scale, evaluate_normal_density};
use crate::mixture::{MixtureParameters, ProductFamily};
use crate::numeric::{CovarianceMatrix, Moments, dot_product, map_parallel};

/// Wider data are projected as if their columns were uncorrelated.
const MAX_CORRELATED_COLUMNS: usize = 64;
const MIN_RESPONSIBILITY: f64 = 1e-3;
const INTEGRATION_POINTS: usize = 200;
const PROFILE_POINTS: usize = 13;

/// Components with less overlap than this do not touch.
pub const MIN_CONTACT: f64 = 0.005;

/// A valley is a density under this fraction of the lower peak beside it, or this many standard errors under it.
const MAX_VALLEY_FRACTION: f64 = 0.7;
const MIN_VALLEY_SCORE: f64 = 4.0;

/// A component that is this much lower than its neighbour is a tail, which can span a valley between two groups.
const MAX_HEIGHT_RATIO: f64 = 3.0;

/// What lies between each pair of components.
pub struct Overlaps {
    /// The rows of each component.
    pub sizes: Vec<f64>,
    /// The rows of the pair that the best boundary between them misclassifies.
    pub confused_rows: DMatrix<f64>,
    /// Whether the pair touches, is of about one height, and the rows between its means show no valley.
    pub is_plateau: DMatrix<bool>,
}

/// Whether the model describes nothing but measurements on a line, for which overlap in space has a meaning.
pub fn is_spatial(family: &ProductFamily) -> bool {
    let mut groups = family.groups.iter().zip(&family.spec.groups);
    family.spec.get_predictors().is_none()
        && groups.all(|(group, spec)| {
            spec.layout.has_point_masses
                || matches!(group.properties.scale, Scale::Linear | Scale::Logarithmic)
        })
}

/// The rows that one component is responsible for.
struct ComponentRows {
    moments: Moments,
    /// Each with its weight. A missing cell is at the component's mean.
    points: Vec<(f64, Vec<f64>)>,
}

impl Overlaps {
    pub fn measure(data: &TrainingData, parameters: &MixtureParameters) -> Self {
        let (k, scores) = (parameters.k(), data.score_rows(parameters, 0..data.len()));
        let get_weight =
            |row: usize, index: usize| data.get_weight(row) * scores.responsibilities(row)[index];
        let sizes: Vec<f64> = (0..k)
            .map(|index| (0..data.len()).map(|row| get_weight(row, index)).sum::<f64>().max(1e-9))
            .collect();
        let collect_rows = |index: usize| {
            let rows =
                (0..data.len()).filter(|&row| scores.responsibilities(row)[index] > MIN_RESPONSIBILITY);
            ComponentRows::new(
                data,
                parameters,
                index,
                rows.map(|row| (get_weight(row, index), data.get_point(row))),
            )
        };
        let components: Option<Vec<ComponentRows>> =
            is_spatial(&data.family).then(|| map_parallel(0..k, collect_rows));
        let compare_pair = |&(a, b): &(usize, usize)| match &components {
            Some(components) => components[a].compare(&components[b]),
            None => ((0..data.len()).map(|row| get_weight(row, a).min(get_weight(row, b))).sum(), false),
        };
        let pairs: Vec<(usize, usize)> = (0..k).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
        let mut overlaps = Self {
            sizes,
            confused_rows: DMatrix::zeros(k, k),
            is_plateau: DMatrix::from_element(k, k, false),
        };
        for (&(a, b), (rows, is_plateau)) in pairs.iter().zip(map_parallel(&pairs, compare_pair)) {
            for index in [(a, b), (b, a)] {
                (overlaps.confused_rows[index], overlaps.is_plateau[index]) = (rows, is_plateau);
            }
        }
        overlaps
    }
}

impl ComponentRows {
    /// The moments are the rows' own, since a constrained covariance hides what the component leaves unexplained.
    fn new(
        data: &TrainingData,
        parameters: &MixtureParameters,
        index: usize,
        points: impl Iterator<Item = (f64, Vec<f64>)>,
    ) -> Self {
        let (family, fitted) = (&data.family, data.family.compute_moments(parameters, index));
        let width =
            (0..family.count_entries()).take_while(|&entry| family.get_scale(entry).has_density()).count();
        let (mut points, mut missing_weights): (Vec<_>, _) = (points.collect(), vec![0.0; width]);
        let total = points.iter().map(|own| own.0).sum::<f64>().max(1e-9);
        let mut mean = vec![0.0; width];
        for (weight, point) in &mut points {
            point.truncate(width);
            for (entry, value) in point.iter_mut().enumerate() {
                if value.is_nan() {
                    *value = fitted.mean[entry];
                    missing_weights[entry] += *weight;
                }
                mean[entry] += *weight / total * *value;
            }
        }
        let missing_variances = (0..width)
            .map(|entry| (1e-6 + missing_weights[entry] / total) * fitted.covariance.get(entry, entry));
        let covariance = CovarianceMatrix::Diagonal(missing_variances.collect())
            .to_storage(width > MAX_CORRELATED_COLUMNS);
        let mut moments = Moments { weight: total, mean, covariance };
        for (weight, point) in &points {
            let difference = moments.subtract_from_mean(point);
            moments.covariance.add_outer_product(weight / total, &difference);
        }
        Self { moments, points }
    }

    /// The pair's entries of [`Overlaps::confused_rows`] and [`Overlaps::is_plateau`].
    fn compare(&self, other: &Self) -> (f64, bool) {
        let (first, second) = (&self.moments, &other.moments);
        let (width, rows) = (first.mean.len() as f64, first.weight + second.weight);
        let mut pooled = first.covariance.clone();
        pooled.interpolate(&second.covariance, 0.5);
        pooled.interpolate(&pooled.to_storage(true), width / (width + rows));
        let difference = second.subtract_from_mean(&first.mean);
        let direction = pooled.invert().multiply_vector(&difference);
        let distance = dot_product(&direction, &difference);
        let deviations = [first, second]
            .map(|own| dot_product(&direction, &own.covariance.multiply_vector(&direction)).sqrt());
        if !(distance > 0.0 && deviations.iter().all(|deviation| *deviation > 0.0)) {
            return (first.weight.min(second.weight), true);
        }
        // A direction that was fitted to these rows separates them by more than it would separate new ones.
        let noise_fraction = width * (first.weight.recip() + second.weight.recip()) / distance;
        let unbiased = distance * ((1.0 - noise_fraction).max(0.02) * (1.0 - width / rows).max(0.05)).sqrt();
        let confused_rows =
            integrate_minimum([(first.weight, 0.0, deviations[0]), (second.weight, unbiased, deviations[1])]);
        let touches = confused_rows > MIN_CONTACT * (first.weight * second.weight).sqrt();
        let origin = dot_product(&direction, &first.mean);
        let positions = self
            .points
            .iter()
            .chain(&other.points)
            .map(|(weight, point)| (*weight, dot_product(&direction, point) - origin));
        let bandwidth = 0.175 * distance.min(deviations[0] + deviations[1]);
        let height_ratio = (first.weight / deviations[0]) / (second.weight / deviations[1]);
        let is_level = (MAX_HEIGHT_RATIO.recip()..MAX_HEIGHT_RATIO).contains(&height_ratio);
        (confused_rows, touches && is_level && !has_valley(positions, distance, bandwidth))
    }
}

/// The integral of the lower of two normal densities, each given as its weight, mean and standard deviation.
fn integrate_minimum(normals: [(f64, f64, f64); 2]) -> f64 {
    // The integrand is negligible wherever either density is.
    let low = normals.iter().map(|(_, mean, deviation)| mean - 6.0 * deviation).fold(f64::MIN, f64::max);
    let high = normals.iter().map(|(_, mean, deviation)| mean + 6.0 * deviation).fold(f64::MAX, f64::min);
    if low >= high {
        return 0.0;
    }
    let step = (high - low) / INTEGRATION_POINTS as f64;
    let positions: Vec<f64> =
        (0..INTEGRATION_POINTS).map(|index| low + (index as f64 + 0.5) * step).collect();
    let [first, second] =
        normals.map(|(_, mean, deviation)| evaluate_normal_density(mean, deviation * deviation, &positions));
    step * first
        .iter()
        .zip(second)
        .map(|(a, b)| f64::min(normals[0].0 * a.exp(), normals[1].0 * b.exp()))
        .sum::<f64>()
}

/// Whether a kernel estimate of the density of weighted positions dips between 0 and `end`.
fn has_valley(positions: impl Iterator<Item = (f64, f64)>, end: f64, bandwidth: f64) -> bool {
    let mut counts = [0.0; PROFILE_POINTS];
    for (weight, position) in positions {
        for (index, count) in counts.iter_mut().enumerate() {
            *count += weight
                * (-0.5
                    * ((position - end * index as f64 / (PROFILE_POINTS - 1) as f64) / bandwidth).powi(2))
                .exp();
        }
    }
    let find_peak = |side: &[f64]| side.iter().copied().fold(0.0, f64::max);
    (1..PROFILE_POINTS - 1).any(|index| {
        let (count, peak) = (counts[index], find_peak(&counts[..index]).min(find_peak(&counts[index..])));
        // The variance of a count under a Gaussian kernel is 1/√2 of its mean.
        count < MAX_VALLEY_FRACTION * peak
            || peak - count > MIN_VALLEY_SCORE * ((peak + count) / 2f64.sqrt()).sqrt()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_overlap_of_equal_normals_is_twice_the_tail_at_their_midpoint() {
        // Φ(−1.5) = 0.0668072.
        assert!((integrate_minimum([(100.0, 0.0, 2.0), (100.0, 6.0, 2.0)]) - 13.36144).abs() < 0.01);
    }
}
