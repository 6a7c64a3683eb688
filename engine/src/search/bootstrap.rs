//! The bootstrap: how far the estimates would move with other rows.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::em::{Run, Stopping};
use crate::error::{Result, Setting, UsageError, remedy};
use crate::family::Scale;
use crate::mixture::{CutOff, MixtureParameters, Model};
use crate::numeric::{create_stream, solve_assignment, try_map_parallel};
use crate::watch::Watch;

/// The most numbers in all the replicates of a model, or in one drawn table.
pub(super) const MAX_NUMBERS: f64 = 1e8;

/// The spread of one estimate over the replicates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The standard deviation of the replicates.
    pub standard_error: f64,
    /// Their 2.5th percentile.
    pub low: f64,
    /// Their 97.5th percentile.
    pub high: f64,
}

impl Interval {
    pub(crate) fn from_replicates(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let variance =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
        let percentile = |fraction: f64| {
            let position = fraction * (count - 1.0);
            let (below, above) = (values[position as usize], values[position.ceil() as usize]);
            below + position.fract() * (above - below)
        };
        Self { standard_error: variance.sqrt(), low: percentile(0.025), high: percentile(0.975) }
    }
}

/// The spread of one component's estimates.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Uncertainty {
    /// Of its weight.
    pub weight: Interval,
    /// Of each entry of its mean.
    pub mean: Vec<Interval>,
    /// Of each column's standard deviation; empty for a family whose mean determines it.
    pub deviation: Vec<Interval>,
    /// Of each of [`Model::parameters`], in their order.
    pub parameters: Vec<Interval>,
    /// With covariates, of the intercept and each slope of its log odds against the first component.
    pub log_odds: Vec<Interval>,
}

/// Runs numbered replicates in parallel, with progress.
pub(super) fn run_replicates<T: Send>(
    what: &str,
    count: usize,
    watch: &Watch,
    one: impl Fn(u64) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let done = AtomicUsize::new(0);
    let reported = |index: usize| {
        let result = one(index as u64);
        watch.report(format!("{what}: {} of {count}", done.fetch_add(1, Ordering::Relaxed) + 1));
        result
    };
    try_map_parallel(0..count, reported)
}

/// The nonparametric bootstrap: refits from the run's end on rows drawn again with replacement.
/// Log odds are against the component at `reference`.
/// Returns the spread of each component, and of each of the [`Model::cut_offs`].
pub fn run_bootstrap(
    run: &Run,
    reference: usize,
    replicate_count: usize,
    seed: u64,
    watch: &Watch,
) -> Result<(Vec<Uncertainty>, Vec<Option<Interval>>)> {
    let (data, fitted, family) = (&run.solver().data, run.get_parameters(), run.solver().family());
    let max_count = MAX_NUMBERS as usize / (fitted.k() * family.count_entries() * 4);
    if replicate_count > max_count {
        return Err(UsageError::unsupported(
            Setting::Bootstrap,
            "so many replicates of this model would not fit in memory",
        )
        .with_remedy(remedy!["try ", (Setting::Bootstrap, max_count)]));
    }
    // A gain of 10⁻³ is a few percent of a standard error, and adds nothing to one that can be seen.
    let solver = run.solver().with_stopping(Stopping::new(1e-3, 1000));
    let (d, has_dispersion) = (family.count_entries(), family.any(|properties| properties.has_dispersion));
    let fitted_means: Vec<Vec<f64>> =
        (0..fitted.k()).map(|index| family.compute_moments(fitted, index).mean).collect();
    // The weight, the means, any standard deviations, any log odds, then the family's own parameters.
    // `component` stands for the fitted one at `original`.
    let list_estimates =
        |parameters: &MixtureParameters, (original, component): (usize, usize), reference: usize| {
            let moments = family.compute_moments(parameters, component);
            // An angle is taken within half a turn of the fitted one, or one near zero would vary by a whole turn.
            let unwrap_mean = |(entry, mean): (usize, f64)| match family.get_scale(entry) {
                Scale::Circular { period } => {
                    mean - period * ((mean - fitted_means[original][entry]) / period).round()
                }
                _ => mean,
            };
            let deviations = moments.covariance.variances().filter(|_| has_dispersion).map(f64::sqrt);
            let own = family.list_parameters(parameters, component).into_iter().map(|own| {
                own.entry
                    .filter(|_| own.name == "mean")
                    .map_or(own.value, |entry| unwrap_mean((entry, own.value)))
            });
            [moments.weight]
                .into_iter()
                .chain(moments.mean.iter().copied().enumerate().map(unwrap_mean))
                .chain(deviations)
                .chain(
                    family
                        .gating
                        .iter()
                        .flat_map(|gating| gating.compute_contrast(parameters, component, reference)),
                )
                .chain(own)
                .collect::<Vec<f64>>()
        };
    let list_cut_offs =
        |parameters| Model::new(data.family.clone(), run.solver().options.shape(), parameters).cut_offs();
    let cut_offs = list_cut_offs(fitted.clone());
    let replicates = run_replicates("bootstrap", replicate_count, watch, |number| {
        let resample = data.resample_rows(&mut create_stream(seed, 3 << 32 | number));
        let mut refit = Run::new(&solver.with_data(resample), &fitted.with_stationary_start(), watch)?;
        refit.finish(watch)?;
        let order = match_components(run, refit.get_parameters());
        let reported = family.convert_truncated_weights(refit.get_parameters(), -1);
        let estimates: Vec<_> = order
            .iter()
            .copied()
            .enumerate()
            .map(|pair| list_estimates(&reported, pair, order[reference]))
            .collect();
        let own_cut_offs = if cut_offs.is_empty() {
            Vec::new()
        } else {
            list_cut_offs(refit.get_parameters().select_components(&order))
        };
        Ok((estimates, own_cut_offs))
    })?;
    let (replicates, cut_off_replicates): (Vec<_>, Vec<_>) = replicates.into_iter().unzip();
    let reported = family.convert_truncated_weights(fitted, -1);
    let summarize = |component: usize| {
        let original = list_estimates(&reported, (component, component), reference);
        // A resample in which the component has no rows says nothing about its parameters.
        let mut occupied: Vec<&Vec<f64>> = replicates
            .iter()
            .map(|all| &all[component])
            .filter(|own| own[0] * data.total_weight > 0.01)
            .collect();
        occupied.extend(occupied.is_empty().then_some(&original));
        let mut intervals = (1..original.len())
            .map(|index| Interval::from_replicates(occupied.iter().map(|own| own[index]).collect()));
        Uncertainty {
            weight: Interval::from_replicates(replicates.iter().map(|all| all[component][0]).collect()),
            mean: intervals.by_ref().take(d).collect(),
            deviation: intervals.by_ref().take(if has_dispersion { d } else { 0 }).collect(),
            log_odds: intervals
                .by_ref()
                .take(family.gating.as_ref().map_or(0, |gating| gating.terms.len() + 1))
                .collect(),
            parameters: intervals.collect(),
        }
    };
    let intervals = cut_offs.iter().map(|cut_off| summarize_cut_off(cut_off, &cut_off_replicates));
    Ok(((0..fitted.k()).map(summarize).collect(), intervals.collect()))
}

/// The spread of the cut-off between the same two components, if at least half of the replicates have one.
fn summarize_cut_off(cut_off: &CutOff, replicates: &[Vec<CutOff>]) -> Option<Interval> {
    let find_value = |replicate: &Vec<CutOff>| {
        let same = replicate.iter().filter(|own| (own.below, own.above) == (cut_off.below, cut_off.above));
        same.map(|own| own.value)
            .min_by(|a, b| (a - cut_off.value).abs().total_cmp(&(b - cut_off.value).abs()))
    };
    let values: Vec<f64> = replicates.iter().filter_map(find_value).collect();
    (2 * values.len() >= replicates.len()).then(|| Interval::from_replicates(values))
}

/// For each of the run's components, the one of `other` that stands for it.
fn match_components(run: &Run, other: &MixtureParameters) -> Vec<usize> {
    let compute_cost = |i: usize, j: usize| {
        run.solver().family().measure_separation((run.get_parameters(), i), (other, j)).powi(2)
    };
    let costs: Vec<Vec<f64>> =
        (0..run.k()).map(|i| (0..other.k()).map(|j| compute_cost(i, j)).collect()).collect();
    solve_assignment(&costs).into_iter().flatten().collect()
}
