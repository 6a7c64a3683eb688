//! The plain alternative to the search: exactly so many independent starts, each run to its end.

use super::diagnostics::is_sound;
use super::init::{Initializer, Start};
use super::optima::{Optima, Rank};
use super::result::{InitRecord, SearchOptions, SearchResult, Tally};
use crate::em::Run;
use crate::error::{Error, Result};
use crate::numeric::map_parallel;
use crate::watch::Watch;

/// Starts run in parallel in batches of about this many nanoseconds an iteration, and are reported in order.
const BATCH_COST: f64 = 400_000.0;

/// One start, run to its end.
#[derive(Clone)]
pub struct FinishedStart {
    pub start: Start,
    pub run: Run,
    pub is_sound: bool,
}

/// Runs starts in parallel, and hands their endings to `visit` in the starts' order.
///
/// If it is interrupted, `visit` also gets the runs that were under way, which have no [`Run::stop`].
pub fn run_starts(
    initializer: &Initializer,
    k: usize,
    mut starts: impl Iterator<Item = Start>,
    watch: &Watch,
    mut visit: impl FnMut(FinishedStart),
) -> Result<()> {
    let batch = ((BATCH_COST / initializer.solver.estimate_iteration_cost(k)) as usize).clamp(2, 32)
        * rayon::current_num_threads();
    let finish = |start: Start| {
        let mut run = initializer.create_run(k, start, watch).ok()?;
        let sound = run.finish(watch).and_then(|()| is_sound(&run, watch)).unwrap_or(false);
        run.clear_step_history();
        Some(FinishedStart { start, run, is_sound: sound })
    };
    loop {
        let starts: Vec<Start> = starts.by_ref().take(batch).collect();
        if starts.is_empty() {
            return Ok(());
        }
        let endings: Vec<Option<FinishedStart>> = map_parallel(starts, finish);
        endings.into_iter().flatten().for_each(&mut visit);
        watch.check()?;
    }
}

/// The best of `count` starts.
pub fn find_best_start(
    initializer: &Initializer,
    k: usize,
    count: usize,
    options: &SearchOptions,
    watch: &Watch,
) -> Result<SearchResult> {
    let (mut optima, mut ends) = (Optima::default(), Vec::new());
    let mut best: Option<(Rank, Run)> = None;
    let starts = (0..count).map(|index| initializer.get_start(options.init, options.seed, index));
    let outcome =
        run_starts(initializer, k, starts, watch, |FinishedStart { start, run, is_sound: sound }| {
            if run.stop().is_some() {
                ends.push((start.init, run.iteration(), optima.record(&run, sound, 1)));
                watch.report(format!("K={k}: {} of {count} starts", ends.len()));
            }
            let rank = Rank::new(sound, run.objective());
            if best.as_ref().is_none_or(|(best, _)| rank > *best) {
                best = Some((rank, run));
            }
        });
    let (_, run) = best.ok_or(Error::Interrupted)?;
    let winner = optima.find_best_index();
    let inits = InitRecord::tabulate(
        ends.iter().map(|&(init, iterations, end)| (init, iterations, Some(end) == winner)),
    );
    let tally = Tally { starts: ends.len(), ..Tally::default() };
    Ok(SearchResult {
        is_interrupted: outcome.is_err(),
        optima: optima.to_ranked(),
        tally,
        inits,
        ..SearchResult::from_run(run)
    })
}
