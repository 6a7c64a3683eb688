//! A sample of the rows as points in space, for the starts that need distances.

use std::sync::OnceLock;

use nalgebra::{DMatrix, DVector};

use crate::em::TrainingData;
use crate::family::{Scale, fill_missing};
use crate::numeric::{Moments, SeededRng, WeightedIndex, create_stream};

/// A larger sample has no points, for their memory, and starts fall back on random rows.
const MAX_CELLS: usize = 1 << 23;

/// With fewer groups, moves soon mend what the metric of a start got wrong.
const MIN_GROUPS_FOR_RAW_METRIC: usize = 16;

/// How distances are measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    /// In the data's units, as a spherical shape does.
    Raw,
    /// In each column's standard deviations.
    Scaled,
    /// With correlations removed too, which separates long parallel groups.
    Whitened,
}

pub struct InitSubsample {
    pub data: TrainingData,
    overall: Moments,
    /// The points under each metric, a row for each index, made on first use.
    matrices: [OnceLock<DMatrix<f64>>; 3],
}

impl InitSubsample {
    pub fn new(data: &TrainingData, row_count: usize) -> Self {
        let (overall, data) = (
            data.family.compute_moments(&data.overall, 0),
            data.subsample(row_count, &mut create_stream(0, 0)),
        );
        Self { data, overall, matrices: Default::default() }
    }

    /// The row at an index, with the overall mean in any missing cell.
    pub fn get_point(&self, index: usize) -> Vec<f64> {
        fill_missing(self.data.get_point(index), &self.overall.mean)
    }

    pub fn get_points(&self, metric: Metric) -> Option<PointSet<'_>> {
        let has_points = !self.data.is_text && self.data.len() * self.overall.mean.len() <= MAX_CELLS;
        has_points.then(|| PointSet { points: self.get_matrix(metric), data: &self.data })
    }

    /// Each row's group under k-means. Scaling magnifies a column that has no groups, and many centres then slice it,
    /// so the data's own units compete, and win if their groups are clearly smaller.
    pub fn find_partition(&self, metric: Metric, k: usize, rng: &mut SeededRng) -> Vec<usize> {
        let mut run_kmeans = |metric| {
            let points = PointSet { points: self.get_matrix(metric), data: &self.data };
            points.run_kmeans(&points.choose_seeds(k, rng), 8)
        };
        let partition = run_kmeans(metric);
        let deviations = (0..self.overall.mean.len()).map(|j| self.overall.deviation(j));
        let are_scales_equal =
            deviations.clone().fold(0.0, f64::max) < 1.5 * deviations.fold(f64::MAX, f64::min);
        if metric != Metric::Scaled || k < MIN_GROUPS_FOR_RAW_METRIC || are_scales_equal {
            return partition;
        }
        let (raw, points) =
            (run_kmeans(Metric::Raw), PointSet { points: self.get_matrix(metric), data: &self.data });
        if points.measure_log_volume(&raw, k) + 1.0 < points.measure_log_volume(&partition, k) {
            raw
        } else {
            partition
        }
    }

    fn get_matrix(&self, metric: Metric) -> &DMatrix<f64> {
        let (data, overall) = (&self.data, &self.overall);
        let width = overall.mean.len();
        let scales: Vec<Scale> = (0..width).map(|entry| data.family.get_scale(entry)).collect();
        self.matrices[metric as usize].get_or_init(|| match metric {
            Metric::Raw => {
                // The square root of a count has about the same variance at any rate.
                let stabilize =
                    |value: f64, j: usize| if scales[j] == Scale::Count { value.sqrt() } else { value };
                let cells = (0..data.len()).flat_map(|index| self.get_point(index).into_iter().enumerate());
                DMatrix::from_row_iterator(
                    data.len(),
                    width,
                    cells.map(|(j, value)| stabilize(value, j) - stabilize(overall.mean[j], j)),
                )
            }
            Metric::Scaled => self.get_matrix(Metric::Raw).map_with_location(|_, j, value| {
                if scales[j].has_density() { value / overall.deviation(j) } else { value }
            }),
            Metric::Whitened => {
                let scaled = self.get_matrix(Metric::Scaled);
                let scatter = scaled.transpose() * scaled / data.len() as f64;
                let ridge = DMatrix::identity(width, width) * 1e-9;
                let factor = (scatter + ridge)
                    .cholesky()
                    .and_then(|factor| factor.l().solve_lower_triangular(&scaled.transpose()));
                factor.map_or_else(|| scaled.clone(), |whitened| whitened.transpose())
            }
        })
    }
}

/// Weighted points under one metric.
pub struct PointSet<'a> {
    points: &'a DMatrix<f64>,
    data: &'a TrainingData,
}

impl PointSet<'_> {
    fn compute_distances(&self, center: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut squares = vec![0.0; self.data.len()];
        for (j, column) in self.points.as_slice().chunks_exact(self.data.len()).enumerate() {
            let center = center(j);
            squares
                .iter_mut()
                .zip(column)
                .for_each(|(square, value)| *square += (value - center) * (value - center));
        }
        squares
    }

    /// Greedy k-means++ (Arthur and Vassilvitskii, 2007): each seed is the best of a few indices drawn in
    /// proportion to their squared distance from the seeds so far.
    pub fn choose_seeds(&self, k: usize, rng: &mut SeededRng) -> Vec<usize> {
        let weights: Vec<f64> = (0..self.data.len()).map(|index| self.data.get_weight(index)).collect();
        let mut seeds = vec![WeightedIndex::new(weights.iter().copied()).sample_index(rng)];
        let mut nearest = self.compute_distances(|j| self.points[(seeds[0], j)]);
        while seeds.len() < k {
            let index_by_distance =
                WeightedIndex::new(nearest.iter().zip(&weights).map(|(square, weight)| square * weight));
            let trials = (0..1 + k.ilog2()).map(|_| {
                let seed = index_by_distance.sample_index(rng);
                let mut after = self.compute_distances(|j| self.points[(seed, j)]);
                after
                    .iter_mut()
                    .zip(&nearest)
                    .for_each(|(new, &old)| *new = if old < *new { old } else { *new });
                (after.iter().zip(&weights).map(|(square, weight)| square * weight).sum::<f64>(), seed, after)
            });
            let Some((_, seed, after)) = trials.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            seeds.push(seed);
            nearest = after;
        }
        seeds
    }

    /// Each row's group after some rounds of Lloyd's k-means from the seeds. One round is the nearest seed.
    fn run_kmeans(&self, seeds: &[usize], rounds: usize) -> Vec<usize> {
        let mut centers = self.points.select_rows(seeds);
        let mut groups = Vec::new();
        for _ in 0..rounds {
            let (mut min_square, mut nearest) =
                (vec![f64::INFINITY; self.data.len()], vec![0; self.data.len()]);
            for group in 0..seeds.len() {
                for ((min_square, nearest), square) in min_square
                    .iter_mut()
                    .zip(&mut nearest)
                    .zip(self.compute_distances(|j| centers[(group, j)]))
                {
                    (*min_square, *nearest) =
                        if square < *min_square { (square, group) } else { (*min_square, *nearest) };
                }
            }
            if nearest == groups {
                break;
            }
            groups = nearest;
            centers = self.compute_centers(&groups, seeds.len());
        }
        groups
    }

    fn compute_centers(&self, groups: &[usize], k: usize) -> DMatrix<f64> {
        let mut sizes = vec![f64::MIN_POSITIVE; k];
        groups.iter().enumerate().for_each(|(index, &group)| sizes[group] += self.data.get_weight(index));
        let mut centers = DMatrix::zeros(k, self.points.ncols());
        for (mut centers, column) in centers.column_iter_mut().zip(self.points.column_iter()) {
            for (index, (&group, value)) in groups.iter().zip(column).enumerate() {
                centers[group] += value * self.data.get_weight(index);
            }
            centers.iter_mut().zip(&sizes).for_each(|(center, size)| *center /= size);
        }
        centers
    }

    /// The sum over the columns of the logarithm of the variance within groups.
    fn measure_log_volume(&self, groups: &[usize], k: usize) -> f64 {
        let centers = self.compute_centers(groups, k);
        let measure_column = |j: usize| {
            let compute_square = |(index, &group): (usize, &usize)| {
                self.data.get_weight(index) * (self.points[(index, j)] - centers[(group, j)]).powi(2)
            };
            (groups.iter().enumerate().map(compute_square).sum::<f64>() / self.data.total_weight + 1e-6).ln()
        };
        (0..self.points.ncols()).map(measure_column).sum()
    }

    /// Each row's position along the direction of most variance, found by power iteration.
    pub fn project_on_principal_axis(&self) -> Vec<f64> {
        let mut axis = DVector::from_fn(self.points.ncols(), |j, _| 1.0 + (j as f64 + 2.0).recip());
        for _ in 0..20 {
            axis = self.points.tr_mul(&(self.points * &axis));
            axis.try_normalize_mut(0.0);
        }
        (self.points * axis).data.into()
    }
}
