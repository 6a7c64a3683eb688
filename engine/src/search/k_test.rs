//! The bootstrap likelihood-ratio test of whether one more component is real.

use super::candidate::Candidate;
use super::config::SearchConfig;
use super::init::Initializer;
use super::move_generator::MoveGenerator;
use super::multistart::{MultistartSearch, SearchBudget};
use super::result::SearchOptions;
use super::trial::{NO_PRUNING, Trial};
use crate::data::Dataset;
use crate::em::{EmSolver, Run, TrainingData};
use crate::error::{InputError, Result, Setting, UsageError};
use crate::mixture::{MixtureParameters, Model};
use crate::numeric::{create_stream, mix_seed};
use crate::watch::Watch;

use super::bootstrap::{MAX_NUMBERS, run_replicates};

/// The moves that may fail in the search of one table.
const TEST_MOVE_COUNT: usize = 4;

/// The bootstrap likelihood-ratio test of K components against K + 1 (McLachlan, 1987).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct KTest {
    /// The K of the null hypothesis.
    pub k: usize,
    /// Twice what one more component gains in log L.
    pub statistic: f64,
    /// The tables that were drawn from the fitted model.
    pub replicates: usize,
    /// The fraction of those and the real one in which it gained as much.
    pub p_value: f64,
}

/// Tests a fit, which is `model`, against one with one more component. If one of `candidates` is such a fit, the
/// statistic is at least what that gains.
pub fn run_k_test(
    run: &Run,
    model: &Model,
    candidates: &[Candidate],
    replicates: usize,
    seed: u64,
    watch: &Watch,
) -> Result<KTest> {
    let (solver, k) = (run.solver(), run.k());
    if solver.data.total_weight * solver.data.get_cells_per_row().max(1.0) > MAX_NUMBERS {
        let reason = format!(
            "it would draw tables of {:.0} rows, past the limit of 100 million cells",
            solver.data.total_weight
        );
        return Err(UsageError::unsupported(Setting::TestK, reason).with_remedy("test a sample"));
    }
    let known_start = find_known_start(run, candidates);
    // A known start comes from a search with moves, so the drawn tables then get moves too.
    let has_moves = known_start.is_some();
    let statistic =
        compute_likelihood_ratio(solver, run.get_parameters(), (known_start, has_moves), seed, watch)?;
    let drawn = run_replicates("test of K", replicates, watch, |index| {
        let (mut features, _) = model.sample_features(
            solver.data.total_weight.round() as usize,
            &mut create_stream(seed, 4 << 32 | index),
        );
        if model.product.spec.groups.iter().any(|group| group.layout.has_intervals) {
            model.censor_samples(&mut features);
        }
        let data = TrainingData::new(&Dataset::new(features), model.product.clone()).map_err(|error| {
            InputError::unusable_data(format!(
                "the model draws {}, which its family cannot fit",
                error.cause.value
            ))
        })?;
        if data.len() == 0 {
            return Err(
                InputError::unusable_data("the model draws only empty rows, so K cannot be tested").into()
            );
        }
        compute_likelihood_ratio(
            &solver.with_data(data),
            run.get_parameters(),
            (None, has_moves),
            mix_seed(seed, index + 1),
            watch,
        )
    })?;
    let as_large = drawn.iter().filter(|&&ratio| ratio >= statistic - 1e-6).count();
    Ok(KTest { k, statistic, replicates, p_value: (as_large + 1) as f64 / (replicates + 1) as f64 })
}

/// The fit with one more component that the test of `run` finds on the real rows, unless it is degenerate.
pub fn search_alternative(
    run: &Run,
    candidates: &[Candidate],
    seed: u64,
    watch: &Watch,
) -> Result<Option<Run>> {
    let null = Trial::run_from(run.solver(), run.get_parameters(), NO_PRUNING, watch)?.run;
    search_larger_model(run.solver(), &null, (find_known_start(run, candidates), true), seed, watch)
}

fn find_known_start(run: &Run, candidates: &[Candidate]) -> Option<MixtureParameters> {
    let is_alternative = |candidate: &&Candidate| {
        (candidate.k, candidate.shape) == (run.k() + 1, run.solver().options.shape())
            && candidate.product == run.solver().data.family
            && candidate.sound
    };
    candidates.iter().find(is_alternative).map(|candidate| candidate.fitted_parameters.clone())
}

/// A further start, and whether the search makes moves.
type SearchExtent = (Option<MixtureParameters>, bool);

/// The real table and the drawn ones get the same light search, or the test would favour the real one.
fn compute_likelihood_ratio(
    solver: &EmSolver,
    start: &MixtureParameters,
    extent: SearchExtent,
    seed: u64,
    watch: &Watch,
) -> Result<f64> {
    let null = Trial::run_from(solver, start, NO_PRUNING, watch)?.run;
    let larger = search_larger_model(solver, &null, extent, seed, watch)?;
    Ok(larger.map_or(0.0, |larger| 2.0 * (larger.log_likelihood() - null.log_likelihood()).max(0.0)))
}

fn search_larger_model(
    solver: &EmSolver,
    null: &Run,
    (known_start, has_moves): SearchExtent,
    seed: u64,
    watch: &Watch,
) -> Result<Option<Run>> {
    let additions =
        MoveGenerator::new(null, &mut create_stream(seed, 6)).propose_additions(1, seed, watch)?;
    let mut search = MultistartSearch::new(
        Initializer::new(solver),
        null.k() + 1,
        &SearchOptions { seed, ..SearchOptions::default() },
    );
    let (quiet, max_failed_moves) = (watch.quiet(), if has_moves { TEST_MOVE_COUNT } else { 0 });
    search.run_given_starts(
        &additions.into_iter().chain(known_start).map(|start| (start, 0)).collect::<Vec<_>>(),
        &quiet,
    )?;
    search.run_search(
        SearchBudget { start_count: 3, max_failed_moves, max_cost: SearchConfig::get().trial_cost },
        &quiet,
    )?;
    Ok(search.best.filter(|best| best.is_sound).map(|best| best.run))
}
