//! Whether a fit's components are real. A fit with a degenerate component is *spurious*, and never beats a
//! *sound* one.

use super::config::SearchConfig;
use super::responsibilities::compute_removal_losses;
use crate::em::{Assignment, Precision, Run};
use crate::error::Result;
use crate::family::{Degeneracy, DegeneracyContext, Sharing};
use crate::watch::Watch;

/// Components closer than this, in standard deviations, are one.
const COINCIDENT_SEPARATION: f64 = 0.01;

/// Something to know about a component, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ComponentDiagnostic {
    /// It has no rows.
    Empty(usize),
    /// These two are the same.
    Coincident(usize, usize),
    /// It has no width in this entry, because many rows really share that value.
    PointMass { component: usize, entry: usize },
    /// It has no width in some direction, or is no better than the best chance alignment of as few rows.
    Degenerate(usize),
}

pub fn is_sound(run: &Run, watch: &Watch) -> Result<bool> {
    Ok(!find_degeneracies(run, watch)?.iter().any(|own| matches!(own, ComponentDiagnostic::Degenerate(_))))
}

pub fn is_empty(run: &Run, component: usize) -> bool {
    run.get_counts()[component] < 0.1f64.min(1e-3 * run.solver().data.total_weight)
}

/// Whether a component has too few rows to say anything of its own, and relies on what the others share.
/// Such a fit is sound for its K, but is no reason to choose that K, unless those rows are outliers and there
/// is no noise component to take them.
pub fn has_tiny_component(run: &Run) -> bool {
    let (solver, parameters, config) = (run.solver(), run.get_parameters(), SearchConfig::get());
    let has_own_axes = !solver.is_diagonal() && solver.options.shape().letters()[2] == Sharing::Varying;
    let axis_rows = if has_own_axes { solver.count_axes() - 1 } else { 0 };
    let is_tiny = |&index: &usize| {
        run.get_counts()[index] < config.min_component_rows + axis_rows as f64
            && !solver.data.is_labelled(index)
    };
    let (tiny, others): (Vec<usize>, Vec<usize>) = (0..run.k()).partition(is_tiny);
    if tiny.is_empty() || !solver.family().any(|properties| properties.scale.has_density()) {
        return false;
    }
    let get_moments = |index: usize| solver.family().compute_moments(parameters, index);
    let mut rest = get_moments(0).with_weight(0.0);
    others.into_iter().for_each(|index| rest.merge(&get_moments(index)));
    let is_outlier = |index: usize| {
        let differences = get_moments(index).subtract_from_mean(&rest.mean);
        differences
            .iter()
            .enumerate()
            .any(|(j, difference)| difference.abs() > config.degeneracy.isolation * rest.deviation(j))
    };
    solver.options.has_noise || rest.weight <= 0.8 || !tiny.into_iter().all(is_outlier)
}

/// All that there is to know about a run's current components.
pub fn diagnose_components(run: &Run, watch: &Watch) -> Result<Vec<ComponentDiagnostic>> {
    let pairs = run.solver().family().list_close_pairs(run.get_parameters(), COINCIDENT_SEPARATION);
    let (mut diagnostics, mut distinct) = (Vec::new(), Vec::new());
    for index in (0..run.k()).filter(|&index| !run.is_faded(index)) {
        let is_same = |&&earlier: &&usize| pairs.contains(&[earlier, index]);
        if is_empty(run, index) {
            diagnostics.push(ComponentDiagnostic::Empty(index));
        } else if let Some(&earlier) = distinct.iter().find(is_same) {
            diagnostics.push(ComponentDiagnostic::Coincident(earlier, index));
        } else {
            distinct.push(index);
        }
    }
    diagnostics.extend(find_degeneracies(run, watch)?);
    Ok(diagnostics)
}

/// The degenerate components that have under a twentieth of an equal share of the rows, or under 20 rows.
pub(super) fn list_collapsed_components(run: &Run) -> Vec<usize> {
    let max_rows = (0.05 * run.solver().data.total_weight / run.k() as f64).max(20.0);
    let mut small: Vec<usize> = (0..run.k()).filter(|&index| run.get_counts()[index] < max_rows).collect();
    if !small.is_empty() {
        let diagnostics = find_degeneracies(run, &Watch::default()).unwrap_or_default();
        small.retain(|&index| diagnostics.contains(&ComponentDiagnostic::Degenerate(index)));
    }
    small
}

fn find_degeneracies(run: &Run, watch: &Watch) -> Result<Vec<ComponentDiagnostic>> {
    let overweighted = list_overweighted_components(run, watch)?;
    if overweighted.is_empty() {
        find_collapses(run, watch)
    } else {
        Ok(overweighted.into_iter().map(ComponentDiagnostic::Degenerate).collect())
    }
}

/// The components that are chance alignments of a few rows with large sampling weights. Each is tested on the scale of
/// its own effective sample size, on which those rows count once.
fn list_overweighted_components(run: &Run, watch: &Watch) -> Result<Vec<usize>> {
    let (solver, parameters) = (run.solver(), run.get_parameters());
    let is_testable = run.k() > 1
        && !solver.options.is_variational()
        && solver.family().any(|properties| properties.scale.has_density());
    let Some(data) = solver.data.with_squared_weights().filter(|_| is_testable) else {
        return Ok(Vec::new());
    };
    let squares = data
        .run_e_step(parameters, solver.options.shape(), Assignment::Soft, Precision::Double, watch)?
        .statistics
        .counts;
    let free_rows = solver.count_axes() as f64 + 1.0;
    let is_overweighted = |&index: &usize| {
        let (count, mean_weight) = (run.get_counts()[index], squares[index] / run.get_counts()[index]);
        let get_gain = || {
            run.get_removal_losses(|| compute_removal_losses(&solver.data, parameters))[index] / mean_weight
        };
        let rows = count / mean_weight;
        mean_weight > 1.0
            && rows < 2.0 * SearchConfig::get().degeneracy.small_rows_per_column * free_rows
            && is_chance_alignment(run, index, [rows, free_rows], get_gain)
    };
    Ok((0..run.k()).filter(is_overweighted).collect())
}

fn find_collapses(run: &Run, watch: &Watch) -> Result<Vec<ComponentDiagnostic>> {
    let (solver, statistics) = (run.solver(), &run.get_expectation().statistics);
    // One component with rows enough is the table's own mean and covariance.
    let has_enough_rows =
        solver.is_diagonal() || (solver.is_dense() && solver.data.len() > solver.count_axes());
    // The ELBO and the smoothed likelihood are bounded, so nothing is gained by a collapse.
    let is_bounded = solver.options.is_variational() || solver.family().spec.is_smoothed();
    if (run.k() == 1 && !solver.options.has_noise && has_enough_rows) || is_bounded {
        return Ok(Vec::new());
    }
    let counts: Vec<f64> =
        (0..run.k()).map(|index| if is_empty(run, index) { 0.0 } else { statistics.counts[index] }).collect();
    watch.check()?;
    let get_losses = || run.get_removal_losses(|| compute_removal_losses(&solver.data, run.get_parameters()));
    let mut diagnostics: Vec<Option<ComponentDiagnostic>> = vec![None; run.k()];
    for (number, group) in solver.family().groups.iter().enumerate() {
        let context = DegeneracyContext {
            thresholds: &SearchConfig::get().degeneracy,
            profile: &solver.data.profiles[number],
            shape: solver.options.shape(),
            has_prior: solver.options.priors.is_some(),
            counts: &counts,
            total_weight: solver.data.total_weight,
        };
        let degeneracies = group.family.detect_degeneracy(
            &run.get_parameters().groups[number],
            &statistics.groups[number],
            &context,
        );
        for (component, (degeneracy, diagnostic)) in
            degeneracies.into_iter().zip(&mut diagnostics).enumerate()
        {
            match degeneracy {
                Some(Degeneracy::PointMass { entry }) => {
                    diagnostic.get_or_insert(ComponentDiagnostic::PointMass {
                        component,
                        entry: group.entries.start + entry,
                    });
                }
                Some(Degeneracy::Thin { free_rows })
                    if !is_chance_alignment(run, component, [counts[component], free_rows], || {
                        get_losses()[component]
                    }) => {}
                Some(_) => *diagnostic = Some(ComponentDiagnostic::Degenerate(component)),
                None => {}
            }
        }
    }
    Ok(diagnostics.into_iter().flatten().collect())
}

/// Among n rows, the m that line up best by chance gain about m/(m − `free_rows`) times what BIC charges for a
/// component. A thin component on few rows has to do better than that. `get_gain` gives what this one gains.
fn is_chance_alignment(
    run: &Run,
    index: usize,
    [rows, free_rows]: [f64; 2],
    get_gain: impl FnOnce() -> f64,
) -> bool {
    let solver = run.solver();
    if run.k() == 1 || solver.data.is_labelled(index) {
        return false;
    }
    get_gain() * (rows - free_rows) < solver.compute_component_penalty(run.k()) * rows
}
