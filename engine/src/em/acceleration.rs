//! Anderson acceleration of EM (Walker and Ni, 2011), applied to the statistics rather than the parameters.
//!
//! The ordinary M-step then turns the extrapolated statistics into parameters, so every shape, floor, prior
//! and fixed parameter is respected. The run keeps an extrapolation only if it raises the objective.

use nalgebra::{DMatrix, DVector};

use super::step_history::{MIN_STEP_COUNT, StepHistory, list_precisions, unflatten_statistics};
use super::training_data::TrainingData;
use crate::mixture::MixtureStatistics;

/// Lengths are in plain EM steps.
#[derive(Clone, Copy)]
pub struct Accelerator {
    /// The trust region, which grows with success and shrinks with failure.
    max_length: f64,
    proposed_length: f64,
    /// About 1 / (1 − the slowest rate of plain EM).
    pub max_accepted_length: f64,
}

impl Default for Accelerator {
    fn default() -> Self {
        Self { max_length: 2.0, proposed_length: 0.0, max_accepted_length: 0.0 }
    }
}

impl Accelerator {
    /// Statistics beyond the latest. Plain steps come first, so that EM itself chooses the basin.
    pub fn extrapolate(
        &mut self,
        history: &StepHistory,
        observed: &MixtureStatistics,
        data: &TrainingData,
    ) -> Option<MixtureStatistics> {
        if history.steps.len() < MIN_STEP_COUNT {
            return None;
        }
        let (mut displacement, length) = compute_displacement(history, &list_precisions(observed))?;
        self.proposed_length = length.min(self.max_length);
        displacement *= self.proposed_length / length;
        let latest = &history.steps.back()?.result;
        for _ in 0..4 {
            let mut proposal = unflatten_statistics((latest + &displacement).as_slice(), observed);
            let keeps_counts = proposal
                .counts
                .iter()
                .zip(&observed.counts)
                .all(|(proposed, count)| *proposed >= 0.2 * count);
            let mut groups = data.family.groups.iter().zip(&mut proposal.groups).enumerate();
            if keeps_counts
                && groups.all(|(index, (group, own))| {
                    group.family.project_statistics(own, &observed.groups[index], &data.profiles[index])
                })
            {
                return Some(proposal);
            }
            displacement /= 3.0;
            self.proposed_length /= 3.0;
        }
        None
    }

    pub fn record_outcome(&mut self, is_accepted: bool) {
        if is_accepted {
            self.max_accepted_length = self.max_accepted_length.max(self.proposed_length);
            self.max_length = self.max_length.max(3.0 * self.proposed_length);
        } else {
            self.max_length = (self.proposed_length / 4.0).max(0.5);
        }
    }
}

/// The move from the latest statistics to where the residual would vanish, and its length.
fn compute_displacement(history: &StepHistory, precisions: &DVector<f64>) -> Option<(DVector<f64>, f64)> {
    let (latest, count) = (history.steps.back()?, history.steps.len() - 1);
    let residual = latest.residual.component_mul(precisions);
    let changes: Vec<DVector<f64>> = history
        .steps
        .range(..count)
        .map(|step| step.residual.component_mul(precisions) - &residual)
        .collect();
    let mut gram =
        DMatrix::from_fn(count, count, |i, j| if i >= j { changes[i].dot(&changes[j]) } else { 0.0 });
    (0..count).for_each(|i| gram[(i, i)] *= 1.0 + 1e-9);
    let coefficients = gram.cholesky()?.solve(&DVector::from_fn(count, |i, _| -changes[i].dot(&residual)));
    let mut displacement = DVector::zeros(residual.len());
    for (step, coefficient) in history.steps.iter().zip(&coefficients) {
        displacement.zip_zip_apply(&step.result, &latest.result, |sum, earlier, latest| {
            *sum += coefficient * (earlier - latest)
        });
    }
    let scaled = displacement.component_mul(precisions);
    let length = scaled.norm() / residual.norm();
    // A fixed point behind the run is a saddle point that it is leaving, so the way on is the opposite one.
    if scaled.dot(&residual) < -residual.norm_squared() {
        displacement.neg_mut();
    }
    (length.is_finite() && length > 0.0).then_some((displacement, length))
}
