//! The best fit so far for each model, on one set of rows.

use std::collections::BTreeMap;

use super::families::{FamilySolver, compute_score_offset, convert_components};
use super::smoothing::compute_remaining_penalty;
use super::space::{ModelKey, ModelSpace};
use crate::em::{EmSolver, Run, Stop};
use crate::error::Result;
use crate::family::Scale;
use crate::mixture::MixtureParameters;
use crate::numeric::map_parallel;
use crate::search::{
    Candidate, Criterion, Rank, SearchConfig, SearchResult, Trial, has_tiny_component, is_sound,
};
use crate::watch::Watch;

/// Told of each candidate whenever it improves.
pub type Listener<'a> = &'a (dyn Fn(&Candidate) + Sync);

pub struct Entry {
    pub run: Run,
    pub candidate: Candidate,
}

pub struct CandidateTable<'a> {
    pub family_solvers: Vec<FamilySolver>,
    pub space: &'a ModelSpace,
    pub entries: BTreeMap<ModelKey, Entry>,
    listener: Listener<'a>,
}

impl<'a> CandidateTable<'a> {
    pub fn new(family_solvers: Vec<FamilySolver>, space: &'a ModelSpace, listener: Listener<'a>) -> Self {
        Self { family_solvers, space, entries: BTreeMap::new(), listener }
    }

    pub fn get_solver(&self, family: usize) -> &EmSolver {
        &self.family_solvers[family].solver
    }

    pub fn create_solver(&self, key: ModelKey) -> EmSolver {
        self.get_solver(key.family).with_shape(key.shape)
    }

    pub fn allows(&self, key: ModelKey) -> bool {
        self.space.allows(self.get_solver(key.family), key.k, key.shape)
    }

    /// The keys from the best candidate to the worst.
    pub fn rank_keys(&self) -> Vec<ModelKey> {
        let mut keys: Vec<ModelKey> = self.entries.keys().copied().collect();
        keys.sort_by(|a, b| {
            self.entries[a].candidate.compare(&self.entries[b].candidate, self.space.criterion)
        });
        keys
    }

    pub fn find_leader(&self) -> Option<ModelKey> {
        self.find_best(|_| true)
    }

    pub fn find_best(&self, is_included: impl Fn(ModelKey) -> bool) -> Option<ModelKey> {
        let included = self.entries.iter().filter(|(key, _)| is_included(**key));
        included
            .min_by(|a, b| a.1.candidate.compare(&b.1.candidate, self.space.criterion))
            .map(|(key, _)| *key)
    }

    /// How far one candidate is behind another. A degenerate one is infinitely far behind one that is not.
    pub fn measure_gap(&self, key: ModelKey, ahead: ModelKey) -> f64 {
        let [candidate, ahead] = [key, ahead].map(|key| &self.entries[&key].candidate);
        let get_score =
            |candidate: &Candidate| candidate.score(self.space.criterion) + candidate.score_offset;
        if ahead.is_acceptable() && !candidate.is_acceptable() {
            f64::INFINITY
        } else {
            get_score(candidate) - get_score(ahead)
        }
    }

    /// The parameters of an entry, as a start for a model of `family`.
    pub fn convert_entry(&self, key: ModelKey, family: usize) -> MixtureParameters {
        let run = &self.entries[&key].run;
        if key.family == family {
            run.get_parameters().clone()
        } else {
            convert_components(run, self.get_solver(family))
        }
    }

    /// Keeps a run of `family` if it is the best yet for its model.
    pub fn record_run(&mut self, family: usize, run: Run, watch: &Watch) -> Result<()> {
        let entry = self.create_entry(family, run, watch)?;
        self.record_entry(family, entry);
        Ok(())
    }

    fn create_entry(&self, family: usize, run: Run, watch: &Watch) -> Result<Entry> {
        let family_solver = &self.family_solvers[family];
        let is_eligible = run.k() == *self.space.ks.start() || !has_tiny_component(&run);
        let is_smoothed = self.space.criterion == Criterion::Smoothed;
        let compute_penalty =
            || 2.0 * compute_remaining_penalty(&run, family_solver, &self.family_solvers[0]);
        // Under any criterion, a density that competes with probabilities must pay for its rounding.
        let has_counts = self.family_solvers[1..]
            .iter()
            .any(|other| other.family.any(|properties| properties.scale == Scale::Count));
        let rounding_penalty = if has_counts && !is_smoothed { compute_penalty() } else { 0.0 };
        let candidate = Candidate {
            smoothed: is_smoothed.then(|| run.bic() + compute_penalty()),
            score_offset: compute_score_offset(family, family_solver) + rounding_penalty,
            product: family_solver.family.clone(),
            is_lower_bound: !matches!(run.stop(), Some(Stop::Converged | Stop::Stationary)),
            ..Candidate::from_run(&run, is_sound(&run, watch)?, is_eligible, watch)?
        };
        Ok(Entry { candidate, run })
    }

    fn record_entry(&mut self, family: usize, entry: Entry) {
        let key = ModelKey { k: entry.candidate.k, family, shape: entry.candidate.shape };
        if self.entries.get(&key).is_none_or(|known| entry.get_rank() > known.get_rank()) {
            (self.listener)(&entry.candidate);
            self.entries.insert(key, entry);
        }
    }

    /// Runs each model from each of its starts, the models in parallel.
    pub fn run_starts(
        &mut self,
        starts: Vec<(ModelKey, Vec<MixtureParameters>)>,
        watch: &Watch,
    ) -> Result<()> {
        let run_model = |(key, starts): (ModelKey, Vec<MixtureParameters>)| {
            let (solver, mut best) = (self.create_solver(key), None::<Entry>);
            for start in starts {
                let known =
                    best.iter().chain(self.entries.get(&key)).filter(|entry| entry.candidate.is_acceptable());
                let known_objective =
                    known.map(|entry| entry.run.objective()).fold(f64::NEG_INFINITY, f64::max);
                let min_objective = known_objective.max(self.compute_contending_objective(key, &solver));
                let run = Trial::run_from(&solver, &start, min_objective, watch)?.run;
                if run.objective() > known_objective {
                    let entry = self.create_entry(key.family, run, watch)?;
                    best = Some(best.filter(|best| best.get_rank() > entry.get_rank()).unwrap_or(entry));
                }
            }
            Ok(best.map(|entry| (key.family, entry)))
        };
        let entries: Vec<Result<Option<(usize, Entry)>>> = map_parallel(starts, run_model);
        entries.into_iter().flatten().flatten().for_each(|(family, entry)| self.record_entry(family, entry));
        watch.check()
    }

    /// The objective that brings a costly model near the leader. A run that cannot reach it is not worth finishing.
    fn compute_contending_objective(&self, key: ModelKey, solver: &EmSolver) -> f64 {
        let (config, criterion) = (SearchConfig::get(), self.space.criterion);
        let is_pruned = criterion != Criterion::Icl
            && solver.estimate_iteration_cost(key.k) > config.pruned_iteration_cost;
        let leader = self.find_leader().map(|leader| &self.entries[&leader]);
        leader.filter(|leader| is_pruned && leader.candidate.is_acceptable()).map_or(
            f64::NEG_INFINITY,
            |leader| {
                let added_count = solver.count_parameters(key.k) as f64 - leader.candidate.parameters as f64;
                let added_score_offset = compute_score_offset(key.family, &self.family_solvers[key.family])
                    - leader.candidate.score_offset;
                let added_penalty = added_count * criterion.get_penalty(solver.data.count_observations())
                    + added_score_offset;
                leader.run.objective() + (added_penalty - config.contender_margin) / 2.0
            },
        )
    }

    /// `result`, which is the fit of `winner`, with the candidates: every one of its family, and the best of each other.
    pub fn add_candidates(&self, result: SearchResult, winner: ModelKey) -> SearchResult {
        let mut ranking = self.rank_keys();
        ranking.retain(|&key| {
            key != winner
                && (key.family == winner.family
                    || self.find_best(|other| other.family == key.family) == Some(key))
        });
        let candidates = [winner].into_iter().chain(ranking).map(|key| self.entries[&key].candidate.clone());
        SearchResult { candidates: candidates.collect(), ..result }
    }
}

impl Entry {
    fn get_rank(&self) -> Rank {
        Rank::new(self.candidate.is_acceptable(), self.run.objective())
    }
}
