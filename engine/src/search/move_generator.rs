//! A close look at one fit: which components could be removed, which should be split, and which rows none of
//! them fits. Moves are chosen from this.

use std::sync::Arc;

use super::config::SearchConfig;
use super::diagnostics::list_collapsed_components;
use super::init::{Init, Initializer, Start};
use super::responsibilities::Responsibilities;
use super::trial::{NO_PRUNING, Trial};
use crate::em::{EmOptions, EmSolver, Run, Stopping, TrainingData};
use crate::error::Result;
use crate::mixture::{MixtureParameters, Scores};
use crate::numeric::{SeededRng, create_stream, try_map_parallel};
use crate::watch::Watch;

/// With many components the sample grows, so that each can be split.
const ROWS_PER_COMPONENT: usize = 80;

pub struct MoveGenerator {
    /// On a sample, if the rows are many.
    pub solver: EmSolver,
    pub parameters: MixtureParameters,
    scores: Arc<Responsibilities>,
    /// The components, from the one whose removal would cost least.
    pub removal_order: Vec<usize>,
    /// What the removal of each would cost, on the sample.
    pub losses: Vec<f64>,
    /// The rows among which a new component may be inserted, with their true weights.
    pub pool: TrainingData,
    pub pool_scores: Arc<Responsibilities>,
    /// The pool's indices, from the lowest density.
    pub pool_order: Vec<usize>,
    /// Of all the rows, sampled or not.
    pub total_weight: f64,
}

/// New components for some rows, and the gain in the objective on those rows.
#[derive(Clone)]
pub struct LocalFit {
    pub components: MixtureParameters,
    pub gain: f64,
}

impl MoveGenerator {
    pub fn new(run: &Run, rng: &mut SeededRng) -> Self {
        let (data, parameters) = (&run.solver().data, run.get_parameters().clone());
        let sample = data.subsample(count_sampled_rows(run.solver(), parameters.k()), rng);
        let scores = Arc::new(Responsibilities::new(&sample, &parameters));
        let (pool, pool_scores) = if sample.len() == data.len() {
            (sample.clone(), scores.clone())
        } else {
            let pool = select_worst_rows(data, &parameters);
            let scores = Arc::new(Responsibilities::new(&pool, &parameters));
            (pool, scores)
        };
        let mut pool_order: Vec<usize> = (0..pool.len()).collect();
        pool_order
            .sort_unstable_by(|&a, &b| pool_scores.log_densities[a].total_cmp(&pool_scores.log_densities[b]));

        let mut losses = scores.list_removal_losses(&sample, &parameters);
        // What a collapsed component adds to the likelihood is no reason to keep it.
        list_collapsed_components(run).into_iter().for_each(|index| losses[index] = 0.0);
        // A labelled component stands for its class, and must keep its index.
        let mut removal_order: Vec<usize> = (0..parameters.k()).filter(|_| !data.has_labels()).collect();
        removal_order.sort_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        let solver = run.solver().with_data(sample);
        Self {
            solver,
            parameters,
            scores,
            removal_order,
            losses,
            pool,
            pool_scores,
            pool_order,
            total_weight: data.total_weight,
        }
    }

    /// The cost of making it, with a split of each component.
    pub fn estimate_cost(&self) -> f64 {
        8.0 * self.solver.estimate_iteration_cost(self.parameters.k())
            + self.parameters.k() as f64 * 100_000.0
    }

    /// The other components, from the one that shares most rows with `component`.
    pub fn list_neighbours(&self, component: usize) -> Vec<usize> {
        let mut overlaps = vec![0.0; self.parameters.weights.len()];
        for (index, own) in self.scores.list_members(component) {
            let own_weight = own * self.solver.data.get_weight(index);
            self.scores
                .get_row(index)
                .iter()
                .for_each(|&(other, responsibility)| overlaps[other] += own_weight * responsibility);
        }
        let get_closeness = |other: usize| overlaps[other] / (self.parameters.weights[other] + 1e-9).sqrt();
        let mut others: Vec<usize> = (0..self.parameters.k()).filter(|&other| other != component).collect();
        others.sort_by(|&a, &b| get_closeness(b).total_cmp(&get_closeness(a)));
        others
    }

    /// Fits `k` new components to the rows of the `replaced` ones, leaving the rest of the mixture alone: the
    /// partial EM of Ueda, Nakano, Ghahramani and Hinton (2000).
    pub fn fit_locally(
        &self,
        replaced: &[usize],
        k: usize,
        start: Start,
        watch: &Watch,
    ) -> Result<Option<LocalFit>> {
        let (config, data) = (SearchConfig::get(), &self.solver.data);
        let mut entries: Vec<(usize, f64)> =
            replaced.iter().flat_map(|&own| self.scores.list_members(own)).collect();
        entries.sort_by_key(|entry| entry.0);
        let totals = entries
            .chunk_by(|a, b| a.0 == b.0)
            .map(|own| (own[0].0, own.iter().map(|entry| entry.1).sum::<f64>()));
        let members: Vec<(usize, f64)> = totals
            .filter(|&(_, own)| own > 0.01)
            .map(|(index, own)| (index, own * data.get_weight(index)))
            .collect();
        if members.len() < 2 * k {
            return Ok(None);
        }
        let members = data.select_rows(&members);
        let max_rows = k * config.local_rows.max(10 * data.family.count_entries());
        let local = EmSolver {
            options: EmOptions { has_noise: false, ..self.solver.options.clone() },
            stopping: Stopping::new(0.1, config.local_iterations),
            data: members
                .subsample(max_rows, &mut create_stream(start.seed, 2))
                .without_labels()
                .with_own_overall(watch)?
                .into(),
        };
        let before = self.parameters.select_components(replaced).without_noise();
        let after = Trial::run_from(
            &local,
            &Initializer::new(&local).create_parameters(k, start, watch)?,
            NO_PRUNING,
            watch,
        )?;
        if !after.is_sound {
            return Ok(None);
        }
        let gain = after.run.objective() - Run::new(&local, &before, watch)?.objective();
        let components = after.run.get_parameters().clone().normalize_weights(before.weights.iter().sum());
        Ok(Some(LocalFit { components, gain: gain * members.total_weight / local.data.total_weight }))
    }

    /// A split of each component that has one, from the largest gain.
    pub fn fit_splits(&self, seed: u64, watch: &Watch) -> Result<Vec<(usize, LocalFit)>> {
        let inits = [Init::KMeans, Init::Whitened, Init::KMeans, Init::Random, Init::Concentric];
        let init = if self.solver.data.is_text {
            Init::Annealed
        } else {
            inits[(seed % inits.len() as u64) as usize]
        };
        let fit_split = |index: usize| {
            let start = Start { init, seed: crate::numeric::mix_seed(seed, index as u64) };
            Ok(self.fit_locally(&[index], 2, start, watch)?.map(|split| (index, split)))
        };
        let splits: Vec<Option<(usize, LocalFit)>> = try_map_parallel(0..self.parameters.k(), fit_split)?;
        let mut splits: Vec<_> = splits.into_iter().flatten().collect();
        splits.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
        Ok(splits)
    }
}

/// The size of the sample that moves from `k` components are chosen on.
pub fn count_sampled_rows(solver: &EmSolver, k: usize) -> usize {
    let (config, row_count) = (SearchConfig::get(), solver.data.len());
    // A sample of most of the rows would cost a second scoring, for the pool.
    if row_count <= config.search_rows || row_count < 2 * ROWS_PER_COMPONENT * k {
        row_count
    } else {
        config.count_search_rows(solver).max(ROWS_PER_COMPONENT * k)
    }
}

fn select_worst_rows(data: &TrainingData, parameters: &MixtureParameters) -> TrainingData {
    let row_count = SearchConfig::get().worst_rows;
    let keep_worst = |mut rows: Vec<(f64, usize)>| {
        if rows.len() > row_count {
            rows.select_nth_unstable_by(row_count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            rows.truncate(row_count);
            rows.shrink_to_fit();
        }
        rows
    };
    let chunks = Scores::map_chunks(data.len(), parameters.k(), |indices| {
        let scores = data.score_rows(parameters, indices.clone());
        keep_worst(indices.enumerate().map(|(row, index)| (scores.log_density(row), index)).collect())
    });
    let mut worst = chunks.fold(Vec::new(), |worst, chunk| keep_worst([worst, chunk].concat()));
    worst.sort_unstable_by_key(|&(_, index)| index);
    data.select_rows(&worst.into_iter().map(|(_, index)| (index, data.get_weight(index))).collect::<Vec<_>>())
}
