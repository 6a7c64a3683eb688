//! Rows as points in a space without units, in which neighbours and gaps can be measured.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use super::config::SearchConfig;
use crate::em::TrainingData;
use crate::numeric::{create_stream, dot_product, sample_evenly};

/// Rounds of subspace iteration. The leading components need only be approximate.
const POWER_ITERATIONS: usize = 3;
/// The rows whose neighbours are found. Only the median distance is used.
const QUERY_COUNT: usize = 200;

pub struct PointCloud {
    /// A column for each row: its standardised entries, or their leading principal components if they are many.
    pub points: DMatrix<f64>,
    /// The unit of each entry.
    pub scales: Vec<f64>,
    /// For each coordinate, the variance of its rounding.
    pub rounding: Vec<f64>,
    /// The variance of the noise that hides what is thinner than the distance between neighbours.
    pub smoothing: f64,
}

/// The variance of the rounding of each entry that is a column's, which leaves out the indicators of point masses.
pub fn list_rounding_variances(data: &TrainingData) -> Vec<f64> {
    let groups = data
        .family
        .groups
        .iter()
        .zip(data.profiles.iter())
        .take(data.family.spec.list_column_groups().count());
    let mut variances = Vec::new();
    for (group, profile) in groups {
        variances.extend(profile.columns.iter().map(|column| column.get_rounding_at(column.mean)));
        // Counts and categories have no profile, and a step of 1.
        variances.resize(group.entries.end, 1.0 / 12.0);
    }
    variances
}

/// The rows that are independent evidence. Equal rows are, if rounding explains them: the rows then fill much of the
/// lattice of possible values. Otherwise they are copies or weights, and only the distinct rows count.
pub fn count_independent_rows(data: &TrainingData) -> f64 {
    let (overall, distinct_count) = (data.family.compute_moments(&data.overall, 0), data.len() as f64);
    // Nearly all of a column lies within four standard deviations.
    let count_steps = |(entry, rounding): (usize, f64)| {
        (4.0 * overall.deviation(entry) / (12.0 * rounding).sqrt()).max(1.0)
    };
    let lattice_size: f64 = list_rounding_variances(data).into_iter().enumerate().map(count_steps).product();
    let is_filled = distinct_count > SearchConfig::get().min_lattice_fraction * lattice_size;
    if is_filled { data.total_weight } else { data.total_weight.min(distinct_count) }
}

impl PointCloud {
    /// Uses the first `rounding.len()` entries of each of `rows`, of which one that is not finite is put at the centre.
    /// `counts` says how many equal rows each stands for.
    pub fn new(rows: &[Vec<f64>], counts: &[f64], rounding: &[f64]) -> Self {
        let compute_moments = |entry: usize| {
            compute_winsorized_moments(rows.iter().zip(counts).map(|(row, &count)| (row[entry], count)))
        };
        let (centers, scales): (Vec<f64>, Vec<f64>) = (0..rounding.len()).map(compute_moments).unzip();
        let mut points = DMatrix::from_fn(rounding.len(), rows.len(), |entry, row| {
            Some((rows[row][entry] - centers[entry]) / scales[entry])
                .filter(|value| value.is_finite())
                .unwrap_or(0.0)
        });
        let mut rounding =
            DVector::from_fn(rounding.len(), |entry, _| rounding[entry] / scales[entry].powi(2));
        let config = SearchConfig::get();
        if points.nrows() > config.wide_columns {
            // Outliers would otherwise each take a principal component.
            let limit = config.max_standard_score;
            let axes = find_principal_axes(
                &points.map(|value| value.clamp(-limit, limit)),
                config.principal_components,
            );
            (points, rounding) = (&axes * points, axes.map(|loading| loading * loading) * rounding);
        }
        let smoothing =
            config.smoothing_fraction * measure_neighbour_distance(&points, counts) / points.nrows() as f64;
        Self { points, scales, rounding: rounding.data.into(), smoothing }
    }

    pub fn get_point(&self, row: usize) -> &[f64] {
        &self.points.as_slice()[row * self.points.nrows()..][..self.points.nrows()]
    }
}

/// The mean and the standard deviation of weighted values whose tails are winsorised, so that outliers set neither.
fn compute_winsorized_moments(cells: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let mut cells: Vec<(f64, f64)> = cells.filter(|cell| cell.0.is_finite()).collect();
    let last = cells.len().saturating_sub(1);
    let tail_count = (SearchConfig::get().winsorized_fraction * last as f64).ceil() as usize;
    let mut get_order_statistic = |rank: usize| {
        if cells.is_empty() {
            0.0
        } else {
            cells.select_nth_unstable_by(rank, |a, b| a.0.total_cmp(&b.0)).1.0
        }
    };
    let core = [tail_count, last - tail_count].map(&mut get_order_statistic);
    let [low, high] = if core[0] < core[1] { core } else { [f64::MIN, f64::MAX] };
    let total: f64 = cells.iter().map(|cell| cell.1).sum();
    let average = |get_term: &dyn Fn(f64) -> f64| {
        cells.iter().map(|&(value, weight)| weight / total * get_term(value.clamp(low, high))).sum::<f64>()
    };
    let mean = average(&|value| value);
    (
        mean,
        Some(average(&|value| (value - mean).powi(2)).sqrt())
            .filter(|scale| scale.is_normal())
            .unwrap_or(1.0),
    )
}

/// Up to `count` directions of most variance as rows, by subspace iteration (Halko, Martinsson and Tropp, 2011). Beyond
/// the first two, each has more variance than independent columns would give by chance (the Marchenko–Pastur edge).
fn find_principal_axes(points: &DMatrix<f64>, count: usize) -> DMatrix<f64> {
    let (rng, transposed) = (&mut create_stream(0, 10), points.transpose());
    let mut basis =
        DMatrix::from_fn(points.nrows(), count.min(points.ncols()), |_, _| rng.random_range(-1.0..1.0));
    for _ in 0..POWER_ITERATIONS {
        basis = (points * (&transposed * basis)).qr().q();
    }
    let scores = transposed * &basis;
    let (dimension, row_count) = (points.nrows() as f64, points.ncols() as f64);
    let edge = row_count * (1.0 + (dimension / row_count).sqrt()).powi(2);
    let eigen = (scores.transpose() * scores).symmetric_eigen();
    let mut order = Vec::from_iter(0..eigen.eigenvalues.len());
    order.sort_unstable_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    order.truncate(eigen.eigenvalues.iter().filter(|&&value| value > edge).count().max(2));
    (basis * eigen.eigenvectors.select_columns(&order)).transpose()
}

/// The median squared distance from a row to its `neighbour_rank`-th neighbour, with equal rows as neighbours.
fn measure_neighbour_distance(points: &DMatrix<f64>, counts: &[f64]) -> f64 {
    // In a small table, a higher rank would reach into the next group.
    let rank = SearchConfig::get().neighbour_rank.min((counts.iter().sum::<f64>() / 5.0) as usize).max(1);
    let dimension = points.nrows();
    let rows = || points.as_slice().chunks_exact(dimension);
    let mut difference = vec![0.0; dimension];
    let mut measure_row = |query: usize| {
        let center = &points.as_slice()[query * dimension..][..dimension];
        let measure = |(row, &count): (&[f64], &f64)| {
            difference.iter_mut().zip(row.iter().zip(center)).for_each(|(slot, (a, b))| *slot = a - b);
            (dot_product(&difference, &difference), count.max(1.0))
        };
        let mut distances: Vec<(f64, f64)> = rows().zip(counts).map(measure).collect();
        if distances.len() > rank + 1 {
            distances.select_nth_unstable_by(rank, |a, b| a.0.total_cmp(&b.0));
            distances.truncate(rank + 1);
        }
        (find_weighted_quantile(&mut distances, rank as f64 + 1.0), counts[query])
    };
    let mut distances: Vec<(f64, f64)> =
        sample_evenly(counts.len(), QUERY_COUNT).map(&mut measure_row).collect();
    let total: f64 = distances.iter().map(|distance| distance.1).sum();
    find_weighted_quantile(&mut distances, total / 2.0)
}

/// The least value with `weight` at or below it, or else the largest. Sorts `cells`, which are values with weights.
pub fn find_weighted_quantile(cells: &mut [(f64, f64)], mut weight: f64) -> f64 {
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let reached = cells.iter().find(|cell| {
        weight -= cell.1;
        weight <= 0.0
    });
    reached.or(cells.last()).map_or(0.0, |cell| cell.0)
}
