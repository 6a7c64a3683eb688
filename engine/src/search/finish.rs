//! Taking the winner of a search to convergence, where each pass is costly.

use super::config::SearchConfig;
use super::diagnostics::{is_sound, list_collapsed_components};
use super::plateau::PlateauDetector;
use crate::em::{EmSolver, Precision, RoundsEnd, Run, TruncatedRun, Truncation};
use crate::error::Result;
use crate::watch::Watch;

/// Exact EM is tested for a plateau after each this many iterations, about a round of truncated EM.
const ROUND_ITERATIONS: usize = 16;

/// Goes on from `run` under the limits of `solver`. If cancelled, `run` is still a valid fit.
pub fn finish_run(run: &mut Run, solver: &EmSolver, watch: &Watch) -> Result<()> {
    run.set_stopping(solver.stopping);
    replay_in_double_precision(run, watch)?;
    // A cheap search leaves collapsed components to its moves, and can afford a plateau.
    let is_costly = solver.estimate_iteration_cost(run.k()) > SearchConfig::get().costly_iteration_cost;
    let allows_repair = is_costly && solver.has_exchangeable_components() && !solver.options.is_variational();
    let create_detector = || PlateauDetector::new(solver, allows_repair && solver.stopping.allows_plateau);
    let repair = |run: &Run| if allows_repair { replace_collapsed_components(run, watch) } else { Ok(None) };
    if let Some(repaired) = repair(run)? {
        *run = repaired;
    }
    approach_optimum(run, create_detector(), watch)?;
    if let Some(mut repaired) = repair(run)? {
        approach_optimum(&mut repaired, create_detector(), watch)?;
        if repaired.objective() > run.objective() || is_sound(&repaired, watch)? {
            *run = repaired;
        }
    }
    run_exact_em(run, create_detector(), watch)
}

/// Replaces a cheap single-precision run by its replay from the start, so that the reported history shows EM at work.
fn replay_in_double_precision(run: &mut Run, watch: &Watch) -> Result<()> {
    let config = SearchConfig::get();
    if run.get_precision() == Precision::Single
        && run.solver().estimate_iteration_cost(run.k()) <= config.max_searched_iteration_cost
    {
        let mut replay = run.restart(watch)?;
        replay.finish(watch)?;
        // Rounding can lead the replay to another optimum.
        if replay.objective() > run.objective() - config.same_objective
            && (is_sound(&replay, watch)? || !is_sound(run, watch)?)
        {
            *run = replay;
        }
    }
    Ok(())
}

/// Runs to convergence or to a plateau, by truncated EM where that applies.
fn approach_optimum(run: &mut Run, mut detector: PlateauDetector, watch: &Watch) -> Result<()> {
    if !run.solver().allows_truncation(run.k()) {
        return run_exact_em(run, detector, watch);
    }
    let mut is_plateau = false;
    let mut is_done = |round: &Run| {
        is_plateau = detector.detect_plateau(round, round.iteration(), watch)?;
        Ok(is_plateau)
    };
    let mut truncated = TruncatedRun::new(run.solver(), run.get_parameters());
    let end =
        truncated.run_rounds(Truncation::Fine, run.solver().get_lowest_precision(), &mut is_done, watch)?;
    if end == RoundsEnd::Converged && truncated.pass_count > SearchConfig::get().min_slow_passes {
        truncated.run_rounds(Truncation::Finest, Precision::Double, &mut is_done, watch)?;
    }
    *run = truncated.continue_exactly()?;
    if is_plateau {
        run.stop_on_plateau();
    }
    Ok(())
}

fn run_exact_em(run: &mut Run, mut detector: PlateauDetector, watch: &Watch) -> Result<()> {
    *run = run.to_double_precision(watch)?;
    while run.stop().is_none() {
        run.step(watch)?;
        let is_round_over = run.iteration().is_multiple_of(ROUND_ITERATIONS) && run.stop().is_none();
        if is_round_over && detector.detect_plateau(run, ROUND_ITERATIONS, watch)? {
            run.stop_on_plateau();
        }
    }
    Ok(())
}

/// A run in which each component that has collapsed on a few rows is replaced by a split of one of the largest.
/// `None` if there is no such component.
fn replace_collapsed_components(run: &Run, watch: &Watch) -> Result<Option<Run>> {
    let (family, collapsed) = (run.solver().family(), list_collapsed_components(run));
    let kept: Vec<usize> = (0..run.k()).filter(|index| !collapsed.contains(index)).collect();
    let mut parameters = run.get_parameters().select_components(&kept);
    if !(1..run.k()).contains(&parameters.k()) {
        return Ok(None);
    }
    while parameters.k() < run.k() {
        let largest =
            (0..parameters.k()).max_by(|&a, &b| parameters.weights[a].total_cmp(&parameters.weights[b]));
        parameters = family.split_component(&parameters, largest.unwrap_or(0));
    }
    Run::with_precision(
        run.solver(),
        &parameters.normalize_weights(1.0),
        run.solver().get_lowest_precision(),
        watch,
    )
    .map(Some)
}
