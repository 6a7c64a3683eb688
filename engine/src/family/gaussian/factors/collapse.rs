//! Whether a factor-analytic component owes its likelihood to a collapse.

use crate::family::degeneracy::{CollapseTest, Degeneracy, DegeneracyContext};
use crate::family::floor::VarianceFloor;
use crate::family::gaussian::parameters::GaussianParameters;
use crate::numeric::Moments;

/// The tests of a diagonal component apply to each column. Besides, the factors may not pass through all the rows.
pub fn detect_factor_collapse(
    parameters: &[GaussianParameters],
    samples: &[Moments],
    rank: usize,
    context: &DegeneracyContext,
) -> Vec<Option<Degeneracy>> {
    let to_marginals = |own: &GaussianParameters| {
        Moments::from_variances(own.mean.clone(), own.covariance.variances().collect())
    };
    let fitted: Vec<Moments> = parameters.iter().map(to_marginals).collect();
    let mut verdicts =
        CollapseTest { context, fitted: &fitted, samples, is_judged_by_sample: false }.detect_degeneracy();
    let floor = VarianceFloor::new(context.profile, context.shape);
    for (k, verdict) in verdicts.iter_mut().enumerate().filter(|&(k, _)| context.counts[k] > 0.0) {
        let explained_count =
            floor.count_flat_directions(&fitted[k].covariance) + context.profile.dependences.count;
        let has_few_rows = context.shape.is_independent() && context.counts[k] < rank as f64 + 1.5;
        if has_few_rows || floor.count_flat_directions(&parameters[k].covariance) > explained_count {
            *verdict = Some(Degeneracy::Collapsed);
        }
    }
    verdicts
}
