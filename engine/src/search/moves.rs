//! Moves that EM cannot make: take a component from where it is least needed, and put one where it is most.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::init::{Init, Start, estimate_regularized};
use super::move_generator::{LocalFit, MoveGenerator};
use crate::error::Result;
use crate::family::fill_missing;
use crate::mixture::MixtureParameters;
use crate::numeric::{SeededRng, create_stream};
use crate::watch::Watch;

impl MoveGenerator {
    /// The mixture with some components removed and others added at the end.
    pub(super) fn replace_components(
        &self,
        removed: &[usize],
        added: &[MixtureParameters],
    ) -> MixtureParameters {
        let kept: Vec<usize> = (0..self.parameters.k()).filter(|index| !removed.contains(index)).collect();
        self.prepare_start(&self.parameters.select_components(&kept).concatenate(added))
    }

    fn prepare_start(&self, parameters: &MixtureParameters) -> MixtureParameters {
        let mut start = self.solver.family().release_boundaries(parameters, &self.solver.data.overall);
        if self.solver.options.is_weight_fixed(0) {
            start.weights.fill(1.0);
        }
        start.normalize_weights(1.0)
    }

    /// What goes and what comes when `component` is merged with its closest neighbour other than `excluded`.
    fn merge_with_neighbour(
        &self,
        component: usize,
        excluded: Option<usize>,
    ) -> (Vec<usize>, Vec<MixtureParameters>) {
        match self.list_neighbours(component).into_iter().find(|&other| Some(other) != excluded) {
            Some(other) => (
                vec![component, other],
                vec![self.solver.family().create_merged(&self.parameters, other, component)],
            ),
            None => (vec![component], Vec::new()),
        }
    }

    /// The best of some new components, each fitted to the neighbours of one row, and what it would gain at once.
    pub fn find_insertion(
        &self,
        attempt_count: usize,
        rng: &mut SeededRng,
        watch: &Watch,
    ) -> Result<Option<LocalFit>> {
        let mut best: Option<LocalFit> = None;
        for _ in 0..attempt_count {
            let pool_size = self.pool.len();
            let rank = if rng.random() {
                sample_log_uniform(1.0, pool_size as f64, rng) - 1
            } else {
                rng.random_range(0..pool_size)
            };
            let insertion = self.fit_neighbourhood(self.pool_order[rank], rng, watch)?;
            if best.as_ref().is_none_or(|best| insertion.gain > best.gain) {
                best = Some(insertion);
            }
        }
        Ok(best)
    }

    fn fit_neighbourhood(&self, pivot: usize, rng: &mut SeededRng, watch: &Watch) -> Result<LocalFit> {
        let (pool, family, k) = (&self.pool, self.solver.family(), self.parameters.k());
        let owner = self.pool_scores.get_row(pivot)[0].0.min(k - 1);
        let point =
            fill_missing(pool.get_point(pivot), &family.compute_moments(&self.parameters, owner).mean);
        let probe = family.create_at_point(&self.parameters, owner, &point).normalize_weights(1.0);
        let closeness = pool.score_rows(&probe, 0..pool.len());

        let min_rows = (self.solver.count_axes() as f64 + 3.0).max(4.0);
        let max_rows = (pool.len() as f64 / (k as f64).max(2.0)).max(min_rows);
        let (mut order, count): (Vec<usize>, _) =
            ((0..pool.len()).collect(), sample_log_uniform(min_rows, max_rows, rng).min(pool.len()));
        order.select_nth_unstable_by(count - 1, |&a, &b| {
            closeness.log_density(b).total_cmp(&closeness.log_density(a))
        });
        let neighbours: Vec<(usize, f64)> =
            order[..count].iter().map(|&index| (index, pool.get_weight(index))).collect();
        let anchor = family.scale_dispersion(&probe, 0, 0.01);
        let component = estimate_regularized(&pool.select_rows(&neighbours), &anchor, &self.solver, watch)?;
        let weight = component.weights[0] / self.total_weight * rng.random_range(0.4..0.9);
        let components = component.normalize_weights(weight / (1.0 - weight));

        let scores = pool.score_rows(&components, 0..pool.len());
        let compute_gain = |(index, row_weight): (usize, f64)| match scores.log_density(index)
            - self.pool_scores.log_densities[index]
        {
            log_odds if log_odds < -10.0 => 0.0,
            log_odds if log_odds > 30.0 => row_weight * log_odds,
            log_odds => row_weight * log_odds.exp().ln_1p(),
        };
        let gain = pool.list_weights().enumerate().map(compute_gain).sum::<f64>()
            + self.total_weight * (1.0 - weight).ln();
        Ok(LocalFit { components, gain })
    }

    /// Another mixture with as many components. The first `attempt`s from a fit take the most promising
    /// components, and later ones a wider choice.
    pub fn propose_move(
        &self,
        splits: &[(usize, LocalFit)],
        attempt: usize,
        rng: &mut SeededRng,
        watch: &Watch,
    ) -> Result<Option<MixtureParameters>> {
        if attempt == 0
            && let Some(exchanged) = self.propose_exchanges(splits, watch)?
        {
            return Ok(Some(exchanged));
        }
        let sample_rank = |count: usize, rng: &mut SeededRng| {
            sample_log_uniform(1.0, (count as f64).min(1.0 + attempt as f64 / 2.0) + 1.0, rng) - 1
        };
        let (split_index, inserted) = match if attempt < 2 { attempt } else { rng.random_range(0..3) } {
            0 if !splits.is_empty() => {
                let (index, split) = &splits[sample_rank(splits.len(), rng)];
                (Some(*index), split.components.clone())
            }
            2 => {
                let first = rng.random_range(0..self.parameters.k());
                let replaced: Vec<usize> = [first]
                    .into_iter()
                    .chain(self.list_neighbours(first))
                    .take(rng.random_range(2..=3))
                    .collect();
                let init = *Init::list_defaults(&self.solver.data).choose(rng).unwrap_or(&Init::Random);
                let refit =
                    self.fit_locally(&replaced, replaced.len(), Start { init, seed: rng.random() }, watch)?;
                return Ok(refit.map(|refit| self.replace_components(&replaced, &[refit.components])));
            }
            _ => {
                let attempt_count = if attempt < 2 { 8 } else { 1 << rng.random_range(0..4) };
                let Some(insertion) = self.find_insertion(attempt_count, rng, watch)? else {
                    return Ok(None);
                };
                (None, insertion.components)
            }
        };
        let removable: Vec<usize> =
            self.removal_order.iter().copied().filter(|&index| Some(index) != split_index).collect();
        let removed_index = removable[sample_rank(removable.len(), rng)];
        let (mut removed, mut added) = if attempt < 2 || rng.random() {
            self.merge_with_neighbour(removed_index, split_index)
        } else {
            (vec![removed_index], Vec::new())
        };
        removed.extend(split_index);
        added.insert(0, inserted);
        Ok(Some(self.replace_components(&removed, &added)))
    }

    /// Mixtures with `count` more components: by the best splits, and for one component also by the best insertion.
    pub fn propose_additions(
        &self,
        count: usize,
        seed: u64,
        watch: &Watch,
    ) -> Result<Vec<MixtureParameters>> {
        let splits = self.fit_splits(seed, watch)?;
        // One half takes the index of the whole, so that labelled components keep theirs.
        let apply_split = |parameters: MixtureParameters, (index, split): &(usize, LocalFit)| {
            parameters.replace_component(*index, split.components.clone())
        };
        let split = splits
            .get(..count)
            .map(|splits| self.prepare_start(&splits.iter().fold(self.parameters.clone(), apply_split)));
        let attempt_count = match self.solver.data.is_text || count > 1 {
            true => 0,
            // The smoothed criterion has few moves, so this is its one chance to find a small dense group.
            false if self.solver.family().spec.is_smoothed() => 128,
            false if self.total_weight > self.pool.total_weight => 64,
            false => 8,
        };
        let insertion = self.find_insertion(attempt_count, &mut create_stream(seed, 3), watch)?;
        Ok(split
            .into_iter()
            .chain(insertion.map(|own| self.replace_components(&[], &[own.components])))
            .collect())
    }

    /// Mixtures with one component fewer, by merging those that are least needed.
    pub fn propose_merges(&self) -> Vec<MixtureParameters> {
        let merges = self
            .removal_order
            .iter()
            .take(2)
            .filter(|_| self.parameters.k() > 1)
            .map(|&index| self.merge_with_neighbour(index, None));
        merges.map(|(removed, added)| self.replace_components(&removed, &added)).collect()
    }
}

/// A whole number from `low` up to `high`, as likely to fall in one doubling as in another.
fn sample_log_uniform(low: f64, high: f64, rng: &mut SeededRng) -> usize {
    (low * (high / low).powf(rng.random())) as usize
}
