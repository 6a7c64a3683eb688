//! The last few applications of the EM map, from statistics through parameters to new statistics.
//!
//! Their differences sample the map's Jacobian, which serves both to extrapolate and to tell a maximum from a
//! saddle point.

use std::collections::VecDeque;
use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use crate::mixture::MixtureStatistics;

/// The fewest steps from which either can be estimated.
pub const MIN_STEP_COUNT: usize = 3;

/// A difference that is this nearly a combination of later ones holds only curvature and rounding.
const MIN_INDEPENDENT_FRACTION: f64 = 3e-3;

pub struct Step {
    pub result: DVector<f64>,
    /// The result less the statistics that went in.
    pub residual: DVector<f64>,
}

#[derive(Clone, Default)]
pub struct StepHistory {
    /// The statistics that the current parameters were made from.
    source: Option<Arc<DVector<f64>>>,
    pub steps: VecDeque<Arc<Step>>,
}

impl StepHistory {
    /// Records the statistics of the latest E-step, which by default are the source of the next parameters.
    pub fn record_step(
        &mut self,
        statistics: &MixtureStatistics,
        max_step_count: impl FnOnce(usize) -> usize,
    ) {
        let result = flatten_statistics(statistics);
        if let Some(source) = self.source.replace(Arc::new(result.clone())) {
            let max_step_count = max_step_count(result.len());
            self.steps.push_back(Arc::new(Step { residual: &result - &*source, result }));
            self.steps.drain(..self.steps.len().saturating_sub(max_step_count));
        }
    }

    /// Takes over the steps of `earlier`, a history of a slightly different map that ended where this one starts.
    /// They are shifted by the difference between the maps, so that they still sample the Jacobian.
    pub fn continue_from(&mut self, earlier: &Self) {
        let (Some(latest), Some(earlier_latest)) = (&self.source, &earlier.source) else { return };
        let shift = &**latest - &**earlier_latest;
        let shift_step = |step: &Arc<Step>| {
            Arc::new(Step { result: &step.result + &shift, residual: &step.residual + &shift })
        };
        self.steps = earlier.steps.iter().map(shift_step).collect();
    }

    /// The next parameters are made from these statistics instead.
    pub fn set_source(&mut self, statistics: &MixtureStatistics) {
        self.source = Some(Arc::new(flatten_statistics(statistics)));
    }

    /// Whether EM contracts in every direction that the last steps span. Near a saddle point the gains can
    /// shrink for many iterations while one direction, still too small to show in them, grows.
    ///
    /// It projects I − Jacobian on those directions (Rayleigh–Ritz) and tests the signs of the pivots.
    pub fn is_contracting(&self, precisions: &DVector<f64>) -> bool {
        let mut basis: Vec<(DVector<f64>, DVector<f64>)> = Vec::new();
        for (later, earlier) in
            self.steps.iter().rev().zip(self.steps.iter().rev().skip(1)).take(MIN_STEP_COUNT + 1)
        {
            let mut image = (&earlier.residual - &later.residual).component_mul(precisions);
            let mut direction = (&later.result - &earlier.result).component_mul(precisions) + &image;
            let full_length = direction.norm();
            for (known_direction, known_image) in &basis {
                let overlap = known_direction.dot(&direction);
                direction.axpy(-overlap, known_direction, 1.0);
                image.axpy(-overlap, known_image, 1.0);
            }
            let length = direction.norm();
            if length <= MIN_INDEPENDENT_FRACTION * full_length || !length.is_normal() {
                break;
            }
            basis.push((direction / length, image / length));
        }
        let projected = DMatrix::from_fn(basis.len(), basis.len(), |i, j| basis[i].0.dot(&basis[j].1));
        (1..=basis.len())
            .all(|size| projected.view((0, 0), (size, size)).into_owned().lu().determinant() > 0.0)
    }
}

pub fn flatten_statistics(statistics: &MixtureStatistics) -> DVector<f64> {
    let mut values = [&statistics.counts[..], &statistics.unit_counts].concat();
    statistics.groups.iter().for_each(|group| group.flatten(&mut values));
    values.extend(statistics.gating.iter().flat_map(|system| system.solve()));
    DVector::from_vec(values)
}

/// The inverse of [`flatten_statistics`], for statistics laid out as `template` is.
pub fn unflatten_statistics(values: &[f64], template: &MixtureStatistics) -> MixtureStatistics {
    let (counts, rest) = values.split_at(template.counts.len());
    let (unit_counts, mut rest) = rest.split_at(template.unit_counts.len());
    // Many transition counts fall towards zero, and one that overshot would otherwise end every extrapolation.
    let unit_counts = unit_counts
        .iter()
        .zip(&template.unit_counts)
        .map(|(count, observed)| count.max(0.1 * observed))
        .collect();
    let mut groups = template.groups.clone();
    groups.iter_mut().for_each(|group| group.unflatten(counts, &mut rest));
    let mut gating = template.gating.clone();
    gating.iter_mut().for_each(|system| system.unflatten(&mut rest));
    MixtureStatistics { counts: counts.to_vec(), groups, gating, unit_counts }
}

/// About 1 / standard error for each flattened statistic, so that lengths do not depend on units.
pub fn list_precisions(statistics: &MixtureStatistics) -> DVector<f64> {
    let mut precisions: Vec<f64> = statistics
        .counts
        .iter()
        .chain(&statistics.unit_counts)
        .map(|count| (count + 1e-3).sqrt().recip())
        .collect();
    statistics.groups.iter().for_each(|group| group.list_precisions(&mut precisions));
    precisions.extend(statistics.gating.iter().flat_map(|system| system.list_precisions()));
    DVector::from_vec(precisions)
}
