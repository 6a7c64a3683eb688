//! Missing cells, marginalised exactly (Little and Rubin, *Statistical Analysis with Missing Data*, ch. 11).
//!
//! With P = Σ⁻¹ and δ = x − μ taken as zero where x is missing, a row's missing cells are Gaussian with
//! covariance C = Pₘₘ⁻¹ and mean μₘ − C(Pδ)ₘ. The marginal density is the full density at that mean, times
//! √|2πC|. So a block is filled in for each component and sent through the ordinary kernel, and C is added
//! to the scatter.

use std::f64::consts::TAU;
use std::ops::Range;

use nalgebra::{Const, DefaultAllocator, Dim, Dyn, OMatrix, allocator::Allocator};

use super::parameters::{Factorization, GaussianParameters};
use super::whitener::combine_columns;
use crate::family::layout::Scale;
use crate::numeric::CovarianceMatrix;
use crate::numeric::simd::{BlockBuffer, PADDING_ROWS, has_nan};

/// Neighbouring rows of a block that miss the same columns.
struct PatternRun {
    rows: Range<usize>,
    /// Its columns, as a range of [`MissingMask::columns`].
    missing: Range<usize>,
}

/// What one component makes of a block's missing cells, run after run.
#[derive(Default)]
pub struct Conditional {
    /// The conditional means, a missing column at a time.
    means: Vec<f64>,
    /// Each C, or only its diagonal for a diagonal component.
    covariances: Vec<f64>,
    /// Each ½ ln|2πC|.
    log_volumes: Vec<f64>,
    is_diagonal: bool,
}

/// The missing cells of one block.
#[derive(Default)]
pub struct MissingMask {
    runs: Vec<PatternRun>,
    columns: Vec<usize>,
    /// The columns that any row misses.
    incomplete_columns: Vec<usize>,
    /// Pδ, in those columns.
    residuals: Vec<BlockBuffer>,
    padded_len: usize,
}

impl MissingMask {
    pub fn find_missing_cells(&mut self, x: &[BlockBuffer], rows: usize) {
        self.runs.clear();
        self.columns.clear();
        self.incomplete_columns.clear();
        self.incomplete_columns.extend((0..x.len()).filter(|&j| has_nan(&x[j][..rows])));
        self.padded_len = rows.next_multiple_of(PADDING_ROWS);
        if self.incomplete_columns.is_empty() {
            return;
        }
        let is_missing = |row: usize, column: usize| x[column][row].is_nan();
        for row in 0..rows {
            let from = self.columns.len();
            self.columns.extend(self.incomplete_columns.iter().filter(|&&j| is_missing(row, j)));
            let missing = from..self.columns.len();
            match self.runs.last_mut() {
                Some(last)
                    if last.rows.end == row && self.columns[last.missing.clone()] == self.columns[from..] =>
                {
                    last.rows.end += 1;
                    self.columns.truncate(from);
                }
                _ if missing.is_empty() => {}
                _ => self.runs.push(PatternRun { rows: row..row + 1, missing }),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Each run's rows and missing columns.
    pub fn list_runs(&self) -> impl Iterator<Item = (Range<usize>, &[usize])> {
        self.runs.iter().map(|run| (run.rows.clone(), &self.columns[run.missing.clone()]))
    }

    /// Works out a component's conditional distribution, and puts its means in the missing cells.
    pub fn condition(
        &mut self,
        component: &GaussianParameters,
        factorization: &Factorization,
        x: &mut [BlockBuffer],
        conditional: &mut Conditional,
    ) {
        let Conditional { means, covariances, log_volumes, is_diagonal } = conditional;
        let d = x.len();
        *is_diagonal = component.covariance.is_diagonal();
        for list in [&mut *means, &mut *covariances, &mut *log_volumes] {
            list.clear();
        }
        for (rows, missing) in self.list_runs() {
            missing.iter().for_each(|&j| x[j][rows.clone()].fill(component.mean[j]));
        }
        let precision =
            (!*is_diagonal).then(|| factorization.get_precision(&component.covariance).as_slice());
        if let Some(precision) = precision {
            self.residuals.resize(d, BlockBuffer::ZERO);
            for &j in &self.incomplete_columns {
                combine_columns(
                    x,
                    &component.mean,
                    &precision[j * d..][..d],
                    self.padded_len,
                    &mut self.residuals[j],
                );
            }
        }
        for (rows, missing) in self.list_runs() {
            let from = covariances.len();
            let log_determinant = if let Some(precision) = precision {
                invert_submatrix(|a, b| precision[missing[a] * d + missing[b]], missing.len(), covariances)
            } else {
                covariances.extend(missing.iter().map(|&j| component.covariance.get(j, j)));
                covariances[from..].iter().map(|variance| variance.ln()).sum()
            };
            log_volumes.push(0.5 * (missing.len() as f64 * TAU.ln() + log_determinant));
            for (index, &j) in missing.iter().enumerate() {
                let cells = &mut x[j][rows.clone()];
                if precision.is_some() {
                    for (&other, covariance) in
                        missing.iter().zip(&covariances[from + index * missing.len()..])
                    {
                        cells
                            .iter_mut()
                            .zip(&self.residuals[other][rows.clone()])
                            .for_each(|(cell, residual)| *cell -= covariance * residual);
                    }
                }
                means.extend_from_slice(cells);
            }
        }
    }

    /// Puts a component's conditional means back in the missing cells.
    pub fn fill_means(&self, conditional: &Conditional, x: &mut [BlockBuffer]) {
        let mut means = conditional.means.iter();
        for (rows, missing) in self.list_runs() {
            missing.iter().for_each(|&j| {
                x[j][rows.clone()].iter_mut().zip(&mut means).for_each(|(cell, mean)| *cell = *mean)
            });
        }
    }

    /// Turns log-densities of the filled rows into those of their observed cells.
    pub fn marginalize(&self, conditional: &Conditional, out: &mut BlockBuffer) {
        for ((rows, _), log_volume) in self.list_runs().zip(&conditional.log_volumes) {
            out[rows].iter_mut().for_each(|value| *value += log_volume);
        }
    }

    /// Each run's rows and missing columns, with its C.
    fn list_covariances<'a>(
        &'a self,
        conditional: &'a Conditional,
    ) -> impl Iterator<Item = (Range<usize>, &'a [usize], &'a [f64])> {
        self.list_runs().scan(&conditional.covariances[..], |rest, (rows, missing)| {
            let size = if conditional.is_diagonal { missing.len() } else { missing.len().pow(2) };
            Some((rows, missing, rest.split_off(..size)?))
        })
    }

    /// Adds half of its conditional variance to each missing logarithm: the mean of a lognormal is exp(μ + σ²/2).
    pub fn add_half_variances(&self, conditional: &Conditional, scales: &[Scale], x: &mut [BlockBuffer]) {
        for (rows, missing, covariance) in self.list_covariances(conditional) {
            let stride = if conditional.is_diagonal { 1 } else { missing.len() + 1 };
            for (&j, variance) in missing
                .iter()
                .zip(covariance.iter().step_by(stride))
                .filter(|(j, _)| scales[**j] == Scale::Logarithmic)
            {
                x[j][rows.clone()].iter_mut().for_each(|cell| *cell += variance / 2.0);
            }
        }
    }

    /// Adds the scatter that the missing cells have about their conditional means.
    pub fn add_conditional_scatter(
        &self,
        conditional: &Conditional,
        responsibilities: &BlockBuffer,
        scatter: &mut CovarianceMatrix,
    ) {
        let (d, sums) = (scatter.dimension(), scatter.entries_mut());
        for (rows, missing, covariance) in self.list_covariances(conditional) {
            let (count, mut entries) = (responsibilities[rows].iter().sum::<f64>(), covariance.iter());
            for &a in missing {
                let (offset, columns) =
                    if conditional.is_diagonal { (0, std::slice::from_ref(&a)) } else { (a * d, missing) };
                columns.iter().zip(&mut entries).for_each(|(&b, entry)| sums[offset + b] += count * entry);
            }
        }
    }
}

/// Appends the inverse of a small positive definite matrix, and returns the inverse's log-determinant.
fn invert_submatrix(entry: impl Fn(usize, usize) -> f64, size: usize, out: &mut Vec<f64>) -> f64 {
    fn sized<D: Dim>(entry: impl Fn(usize, usize) -> f64, size: D, out: &mut Vec<f64>) -> f64
    where
        DefaultAllocator: Allocator<D, D>,
    {
        let submatrix = OMatrix::<f64, D, D>::from_fn_generic(size, size, entry);
        let min_pivot =
            f64::EPSILON * (0..size.value()).map(|j| submatrix[(j, j)]).fold(f64::INFINITY, f64::min);
        let Some(factor) = nalgebra::Cholesky::new_with_substitute(submatrix, min_pivot) else {
            out.resize(out.len() + size.value().pow(2), 0.0);
            return 0.0;
        };
        out.extend(factor.inverse().iter());
        -factor.ln_determinant()
    }
    // Where most rows have a pattern of their own, matrices on the stack halve the cost of a pass.
    match size {
        1 => sized(entry, Const::<1>, out),
        2 => sized(entry, Const::<2>, out),
        3 => sized(entry, Const::<3>, out),
        4 => sized(entry, Const::<4>, out),
        _ => sized(entry, Dyn(size), out),
    }
}
