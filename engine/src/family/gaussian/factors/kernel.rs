//! The part of a pass for factor-analytic components: the diagonal kernel for the noise, corrected for the factors.

use nalgebra::{DMatrix, DVector};

use super::posterior::FactorPosterior;
use super::tiles::{PackedRows, TILE, project_rows};
use crate::family::gaussian::kernel::{GaussianKernel, split_range};
use crate::family::gaussian::parameters::{Factorization, GaussianParameters};
use crate::family::gaussian::statistics::{FactorMoments, GaussianStatistics};
use crate::family::layout::Scale;
use crate::family::rows::{Block, Rows};
use crate::family::traits::Kernel;
use crate::numeric::simd::PADDING_ROWS;
use crate::numeric::{BlockBuffer, CovarianceMatrix, LowRankMatrix, Moments, dot_product};

/// The components, prepared for a pass.
pub struct FactorDensities {
    /// Each component without its factors.
    noise_parameters: Vec<GaussianParameters>,
    noise_factorizations: Vec<Factorization>,
    /// One for each component, or a single one if they share their covariance.
    posteriors: Vec<FactorPosterior>,
    /// With a shared covariance, what each component's scores exceed the first component's by.
    score_shifts: Vec<DVector<f64>>,
}

impl FactorDensities {
    /// `None` unless some covariances are of low rank and the others diagonal.
    pub fn new(parameters: &[GaussianParameters]) -> Option<Self> {
        if !parameters.iter().any(|own| own.covariance.as_low_rank().is_some()) {
            return None;
        }
        let is_shared = parameters.iter().all(|own| own.covariance == parameters[0].covariance);
        let create_posterior = |own: &GaussianParameters| match &own.covariance {
            CovarianceMatrix::LowRank(matrix) => Some(FactorPosterior::new(matrix)),
            CovarianceMatrix::Diagonal(variances) => {
                Some(FactorPosterior::new(&LowRankMatrix::new(variances, &vec![0.0; variances.len()])))
            }
            CovarianceMatrix::Full(_) => None,
        };
        let distinct = if is_shared { &parameters[..1] } else { parameters };
        let posteriors: Vec<FactorPosterior> =
            distinct.iter().map(create_posterior).collect::<Option<_>>()?;
        let noise_parameters: Vec<GaussianParameters> = (parameters.iter().zip(posteriors.iter().cycle()))
            .map(|(own, posterior)| GaussianParameters {
                mean: own.mean.clone(),
                covariance: CovarianceMatrix::Diagonal(posterior.noise.clone()),
            })
            .collect();
        let compute_shift = |own: &GaussianParameters| {
            let (first, posterior) = (&parameters[0].mean, &posteriors[0]);
            &posterior.regression
                * DVector::from_fn(first.len(), |j, _| (first[j] - own.mean[j]) / posterior.noise[j])
        };
        Some(Self {
            noise_factorizations: noise_parameters.iter().map(Factorization::new).collect(),
            score_shifts: parameters.iter().filter(|_| is_shared).map(compute_shift).collect(),
            noise_parameters,
            posteriors,
        })
    }

    fn get_posterior(&self, k: usize) -> &FactorPosterior {
        &self.posteriors[k % self.posteriors.len()]
    }
}

/// One component's sums. Each column and each score has Σwδ, Σwδ² and its Σwδ·t with every tile of scores t.
struct FactorSums {
    weight: f64,
    columns: DMatrix<f64>,
    scores: DMatrix<f64>,
}

pub struct FactorKernel<'a> {
    parameters: &'a [GaussianParameters],
    densities: &'a FactorDensities,
    noise_kernel: GaussianKernel<'a, GaussianParameters>,
    /// For each component, the mean scores of the last block, in whole tiles.
    scores: Vec<Vec<BlockBuffer>>,
    packed: Box<PackedRows>,
    sums: Vec<FactorSums>,
}

impl<'a> FactorKernel<'a> {
    pub fn new(
        parameters: &'a [GaussianParameters],
        densities: &'a FactorDensities,
        rows: &'a Rows,
        scales: &'a [Scale],
    ) -> Self {
        let FactorDensities { noise_parameters, noise_factorizations, .. } = densities;
        let create_scores =
            |k: usize| vec![BlockBuffer::ZERO; densities.get_posterior(k).rank().next_multiple_of(TILE)];
        Self {
            parameters,
            densities,
            noise_kernel: GaussianKernel::new(noise_parameters, noise_factorizations, rows, scales),
            scores: (0..parameters.len()).map(create_scores).collect(),
            packed: Box::new(PackedRows::new()),
            sums: Vec::new(),
        }
    }

    /// Projects the observed cells of the loaded block for each component.
    fn project_block(&mut self, padded_len: usize) {
        let GaussianKernel { x, mask, .. } = &mut self.noise_kernel;
        let is_shifted = mask.is_empty() && !self.densities.score_shifts.is_empty();
        let projected_count = if is_shifted { 1 } else { self.parameters.len() };
        // A slice of a wide block stays in cache while all the components read it.
        for rows in split_range(padded_len, if mask.is_empty() { PADDING_ROWS } else { padded_len }) {
            for (k, scores) in self.scores.iter_mut().enumerate().take(projected_count) {
                let mean = &self.parameters[k].mean;
                for (run, missing) in mask.list_runs() {
                    missing.iter().for_each(|&j| x[j][run.clone()].fill(mean[j]));
                }
                project_rows(x, mean, &self.densities.get_posterior(k).tiles, rows.clone(), scores);
            }
        }
        let (projected, shifted) = self.scores.split_at_mut(projected_count);
        for (scores, shifts) in shifted.iter_mut().zip(self.densities.score_shifts.iter().skip(1)) {
            for ((scores, first), shift) in scores.iter_mut().zip(&projected[0]).zip(shifts.as_slice()) {
                scores.iter_mut().zip(&first[..padded_len]).for_each(|(score, first)| *score = first + shift);
            }
        }
    }

    /// Turns the projections of incomplete rows into scores, and corrects their log-densities.
    fn marginalize(&mut self, out: &mut [BlockBuffer]) {
        for (rows, missing) in self.noise_kernel.mask.list_runs() {
            let precisions: Vec<_> =
                self.densities.posteriors.iter().map(|own| own.factorize_precision(missing)).collect();
            for ((scores, out), precision) in
                self.scores.iter_mut().zip(&mut *out).zip(precisions.iter().cycle())
            {
                let (log_determinant, mut solution) =
                    (precision.ln_determinant(), DVector::zeros(precision.l_dirty().nrows()));
                for row in rows.clone() {
                    solution.iter_mut().zip(&*scores).for_each(|(entry, buffer)| *entry = buffer[row]);
                    precision.solve_mut(&mut solution);
                    out[row] -= 0.5 * log_determinant;
                    for (buffer, &score) in scores.iter_mut().zip(solution.as_slice()) {
                        out[row] += 0.5 * buffer[row] * (score - buffer[row]);
                        buffer[row] = score;
                    }
                }
            }
        }
    }

    /// Puts component `k`'s conditional means in the missing cells of the rows that have a weight. For each run
    /// of such rows, `visit` gets their total weight, their missing columns and the covariance of their scores.
    fn fill_missing_cells(
        &mut self,
        k: usize,
        weights: &BlockBuffer,
        mut visit: impl FnMut(f64, &[usize], DMatrix<f64>),
    ) {
        let (GaussianKernel { x, mask, .. }, posterior) =
            (&mut self.noise_kernel, self.densities.get_posterior(k));
        for (rows, missing) in mask.list_runs() {
            let weight: f64 = weights[rows.clone()].iter().sum();
            if weight <= 0.0 {
                continue;
            }
            for (row, &j) in rows.flat_map(|row| missing.iter().map(move |j| (row, j))) {
                let terms = posterior.get_slopes(j).iter().zip(&self.scores[k]);
                x[j][row] =
                    terms.fold(self.parameters[k].mean[j], |sum, (slope, scores)| sum + slope * scores[row]);
            }
            visit(weight, missing, posterior.factorize_precision(missing).inverse());
        }
    }

    /// Scoring needs no sums, so they are made on first use.
    fn take_sums(&mut self) -> Vec<FactorSums> {
        let create_zeros = |(own, scores): (&GaussianParameters, &Vec<BlockBuffer>)| FactorSums {
            weight: 0.0,
            columns: DMatrix::zeros(2 + scores.len(), own.mean.len()),
            scores: DMatrix::zeros(2 + scores.len(), scores.len()),
        };
        if self.sums.is_empty() {
            self.sums = self.parameters.iter().zip(&self.scores).map(create_zeros).collect();
        }
        std::mem::take(&mut self.sums)
    }

    /// For each row, the first component's mean of each column given the observed cells.
    pub fn impute_rows(mut self, block: &Block) -> Vec<Vec<f64>> {
        self.write_log_densities(block, &[0.0], &mut [BlockBuffer::ZERO]);
        let mut covariances = Vec::new();
        self.fill_missing_cells(0, &BlockBuffer::ONE, |_, _, covariance| covariances.push(covariance));
        let posterior = self.densities.get_posterior(0);
        let GaussianKernel { x, mask, scales, .. } = &mut self.noise_kernel;
        // The mean of a lognormal is exp(μ + σ²/2).
        for ((rows, missing), covariance) in mask.list_runs().zip(&covariances) {
            for &j in missing.iter().filter(|&&j| scales[j] == Scale::Logarithmic) {
                let variance = condition_column(posterior, covariance, j).0;
                x[j][rows.clone()].iter_mut().for_each(|cell| *cell += variance / 2.0);
            }
        }
        self.noise_kernel.list_rows_in_data_units(block)
    }
}

/// The variance of a missing `column`, and its covariance with the scores, when those have `score_covariance`.
fn condition_column(
    posterior: &FactorPosterior,
    score_covariance: &DMatrix<f64>,
    column: usize,
) -> (f64, Vec<f64>) {
    let slopes = posterior.get_slopes(column);
    let cross: Vec<f64> =
        score_covariance.as_slice().chunks_exact(slopes.len()).map(|row| dot_product(row, slopes)).collect();
    (posterior.noise[column] + dot_product(&cross, slopes), cross)
}

impl Kernel for FactorKernel<'_> {
    type Statistics = GaussianStatistics;

    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        let (padded_len, densities) = (block.padded_len(), self.densities);
        let offsets: Vec<f64> =
            (0..self.parameters.len()).map(|k| offsets[k] - densities.get_posterior(k).log_volume).collect();
        self.noise_kernel.write_log_densities(block, &offsets, out);
        self.project_block(padded_len);
        for (k, (scores, out)) in self.scores.iter().zip(&mut *out).enumerate() {
            for scores in &scores[..densities.get_posterior(k).rank()] {
                out.iter_mut()
                    .zip(&scores[..padded_len])
                    .for_each(|(sum, score)| *sum += 0.5 * score * score);
            }
        }
        self.marginalize(out);
        // A row so distant that both squares overflow has no density, rather than an undefined one.
        for out in out.iter_mut().take(self.parameters.len()) {
            out[..padded_len].iter_mut().for_each(|value| *value = value.max(f64::NEG_INFINITY));
        }
    }

    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        self.noise_kernel.get_shared_term()
    }

    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]) {
        let (mut all_sums, densities) = (self.take_sums(), self.densities);
        for (k, sums) in all_sums.iter_mut().enumerate().filter(|&(k, _)| is_active[k]) {
            let (posterior, weights) = (densities.get_posterior(k), &responsibilities[k]);
            // What incomplete rows add to the covariances of a complete row's scores, which `finish` counts.
            self.fill_missing_cells(k, weights, |weight, missing, covariance| {
                for (i, j) in (0..posterior.rank()).flat_map(|i| (0..posterior.rank()).map(move |j| (i, j))) {
                    sums.scores[(2 + i, j)] += weight * (covariance[(i, j)] - f64::from(u8::from(i == j)));
                }
                for &j in missing {
                    let (variance, cross) = condition_column(posterior, &covariance, j);
                    sums.columns[(1, j)] += weight * variance;
                    cross
                        .iter()
                        .enumerate()
                        .for_each(|(i, cross)| sums.columns[(2 + i, j)] += weight * cross);
                }
            });
            let scores = &self.scores[k];
            sums.weight += self.packed.pack(&weights[..block.len()], scores);
            self.packed.add_sums(&self.noise_kernel.x, &self.parameters[k].mean, sums.columns.as_mut_slice());
            self.packed.add_sums(scores, &vec![0.0; scores.len()], sums.scores.as_mut_slice());
        }
        self.sums = all_sums;
    }

    fn finish(mut self) -> Vec<GaussianStatistics> {
        let sums = self.take_sums();
        let convert = |(k, FactorSums { weight, columns, scores }): (usize, FactorSums)| {
            let (parameters, posterior) = (&self.parameters[k], self.densities.get_posterior(k));
            if weight <= f64::MIN_POSITIVE {
                return GaussianStatistics::from_parameters(parameters, 0.0);
            }
            let (d, rank, inverse_root) = (parameters.mean.len(), posterior.rank(), &posterior.inverse_root);
            let (columns, scores) = (columns / weight, scores / weight);
            let cross =
                DMatrix::from_fn(d, rank, |j, i| columns[(2 + i, j)] - columns[(0, j)] * scores[(0, i)]);
            let covariance = DMatrix::from_fn(rank, rank, |i, j| {
                scores[(2 + i, j)] - scores[(0, i)] * scores[(0, j)] + f64::from(u8::from(i == j))
            });
            let to_factors = inverse_root.transpose();
            let mean = (0..d).map(|j| parameters.mean[j] + columns[(0, j)]).collect();
            let variances = (0..d).map(|j| columns[(1, j)] - columns[(0, j)].powi(2)).collect();
            GaussianStatistics {
                moments: Moments::from_variances(mean, variances).with_weight(weight),
                factors: Some(FactorMoments {
                    mean: &to_factors * DVector::from_fn(rank, |i, _| scores[(0, i)]),
                    covariance: &to_factors * covariance * inverse_root,
                    cross: cross * inverse_root,
                }),
            }
        };
        sums.into_iter().enumerate().map(convert).collect()
    }
}
