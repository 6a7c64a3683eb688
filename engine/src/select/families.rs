//! The families that compete, each prepared on the same rows, and the conversion of a fit from one to another.

use std::sync::Arc;

use crate::data::Dataset;
use crate::em::{EmOptions, EmSolver, Run, TrainingData};
use crate::family::{Scale, Shape, select};
use crate::mixture::{MixtureParameters, ModelSpec, ProductFamily, select_features};
use crate::numeric::{create_stream, map_parallel, sample_evenly};
use crate::search::SearchConfig;

/// Another way to describe the fitted columns.
#[derive(Debug, Clone, PartialEq)]
pub struct FamilyOption {
    pub spec: ModelSpec,
    /// The mean log of the width of the rows' intervals, where this family has a probability and the first a density.
    pub mean_log_width: f64,
}

#[derive(Clone)]
pub struct FamilySolver {
    pub solver: EmSolver,
    /// The family that the solver smooths, or else its own.
    pub family: Arc<ProductFamily>,
    pub mean_log_width: f64,
    /// Under the smoothed criterion, the variance of the noise in each entry, without that of its rounding.
    pub blur: Vec<f64>,
}

impl FamilySolver {
    pub fn new(solver: EmSolver) -> Self {
        Self { family: solver.data.family.clone(), solver, mean_log_width: 0.0, blur: Vec::new() }
    }
}

/// The solvers on all the rows. The first is the one that the settings gave.
pub struct Families<'a> {
    dataset: &'a Dataset,
    pub family_solvers: Vec<FamilySolver>,
}

impl<'a> Families<'a> {
    /// An option drops out if a value lies outside its support, or if the solver's options rule it out.
    pub fn new(dataset: &'a Dataset, solver: &EmSolver, options: &[FamilyOption]) -> Self {
        let prepare = |option: &FamilyOption| {
            let data = TrainingData::new(dataset, ProductFamily::new(option.spec.clone()).ok()?).ok()?;
            let shape = if data.family.get_covariance_dimension() > 0 {
                solver.options.shape
            } else {
                Shape::DIAGONAL
            };
            let mut options = EmOptions { shape, ..solver.options.clone() };
            options.validate(&data.family, crate::mixture::MAX_COMPONENTS).ok()?;
            if let Some(priors) = &solver.options.priors {
                let prior_shape =
                    if priors[0].overall.covariance.is_diagonal() { Shape::DIAGONAL } else { Shape::FULL };
                options.priors = Some(data.create_priors(priors[0].strength, prior_shape, false).ok()?);
            }
            let solver = EmSolver { data: Arc::new(data), options, stopping: solver.stopping };
            Some(FamilySolver { mean_log_width: option.mean_log_width, ..FamilySolver::new(solver) })
        };
        let others = map_parallel(options, prepare).into_iter().flatten();
        Self {
            dataset,
            family_solvers: [FamilySolver::new(solver.clone())].into_iter().chain(others).collect(),
        }
    }

    /// The solvers on one sample of about `row_count` rows, or on all the rows if they are no more. Labelled rows
    /// that are fewer than that are all kept.
    pub fn sample_rows(&self, row_count: usize) -> Vec<FamilySolver> {
        let dataset = self.dataset;
        if self.family_solvers[0].solver.data.len() <= row_count {
            return self.family_solvers.clone();
        }
        if !self.family_solvers[0].family.spec.unit.is_row() {
            // The draws depend only on the units, so every family gets the same rows.
            let subsample = |family_solver: &FamilySolver| {
                let data =
                    family_solver.solver.data.subsample(row_count, &mut create_stream(0, row_count as u64));
                FamilySolver { solver: family_solver.solver.with_data(data), ..family_solver.clone() }
            };
            return self.family_solvers.iter().map(subsample).collect();
        }
        let fitted: Vec<u32> =
            (0..dataset.rows() as u32).filter(|&row| dataset.is_fitted(row as usize)).collect();
        let is_labelled = |row: &&u32| {
            dataset.labels.as_ref().is_some_and(|labels| labels.codes[**row as usize] != crate::data::UNKNOWN)
        };
        let mut rows: Vec<u32> = fitted.iter().filter(is_labelled).copied().take(row_count).collect();
        rows.truncate(if rows.len() < row_count { row_count } else { 0 });
        rows.extend(sample_evenly(fitted.len(), row_count).map(|index| fitted[index]));
        rows.sort_unstable();
        rows.dedup();
        let mut sample =
            Dataset::new(dataset.groups.iter().map(|features| select_features(features, &rows)).collect());
        sample.weights = dataset.weights.as_ref().map(|weights| select(weights, &rows));
        sample.has_sampling_weights = dataset.has_sampling_weights;
        sample.labels = dataset
            .labels
            .clone()
            .map(|labels| crate::data::CategoryColumn { codes: select(&labels.codes, &rows), ..labels });
        let restrict = |family_solver: &FamilySolver| {
            let data = family_solver
                .solver
                .data
                .with_sample(&sample)
                .expect("the family has encoded every row of the dataset");
            FamilySolver { solver: family_solver.solver.with_data(data), ..family_solver.clone() }
        };
        self.family_solvers.iter().map(restrict).collect()
    }
}

/// The lead that another family needs over the first.
pub fn compute_score_offset(family_index: usize, family_solver: &FamilySolver) -> f64 {
    let lead = if family_index > 0 { SearchConfig::get().family_lead } else { 0.0 };
    lead + 2.0 * family_solver.mean_log_width * family_solver.solver.data.total_weight
}

/// Components of `target`'s family with about the moments of the run's.
pub fn convert_components(run: &Run, target: &EmSolver) -> MixtureParameters {
    let (source, family) = (run.solver().family(), target.family());
    let convert = |index: usize| {
        let mut moments = source.compute_moments(run.get_parameters(), index);
        let mut slopes = vec![1.0; moments.mean.len()];
        for (entry, slope) in slopes.iter_mut().enumerate() {
            let mean = moments.mean[entry];
            (moments.mean[entry], *slope) =
                match [source, family].map(|family| family.get_scale(entry) == Scale::Logarithmic) {
                    [false, true] => {
                        let mean = mean.max(moments.deviation(entry) / 2.0);
                        (mean.ln(), mean.recip())
                    }
                    [true, false] => (mean.exp(), mean.exp()),
                    _ => (mean, 1.0),
                };
        }
        moments.covariance.scale_entries(&slopes);
        family.create_from_moments(&target.data.overall, 0, &moments)
    };
    convert(0).concatenate(&(1..run.k()).map(convert).collect::<Vec<_>>()).normalize_weights(1.0)
}
