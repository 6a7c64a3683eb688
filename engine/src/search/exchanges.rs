//! Many splits and merges in one move. One at a time, K components would need some K moves at a cost of K each.

use super::init::{Init, Start};
use super::move_generator::{LocalFit, MoveGenerator};
use crate::error::Result;
use crate::mixture::MixtureParameters;
use crate::numeric::try_map_parallel;
use crate::watch::Watch;

/// With fewer components, single moves are quick enough.
const MIN_COMPONENTS: usize = 12;

/// A way to do with one component fewer.
struct Reduction {
    removed: Vec<usize>,
    replacement: Option<MixtureParameters>,
    loss: f64,
}

impl MoveGenerator {
    /// Makes every split that gains more than some reduction elsewhere loses, if there are several.
    pub(super) fn propose_exchanges(
        &self,
        splits: &[(usize, LocalFit)],
        watch: &Watch,
    ) -> Result<Option<MixtureParameters>> {
        let k = self.parameters.k();
        // A split that is carried to convergence gains about half its parameters by chance, as a merge loses them.
        let chance_gain = self.solver.count_parameters(k) as f64 / k as f64 / 2.0;
        if k < MIN_COMPONENTS || splits.get(1).is_none_or(|(_, second)| second.gain < chance_gain) {
            return Ok(None);
        }
        let mut reductions = self.list_reductions(watch)?.into_iter();
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for (index, split) in splits {
            if removed.contains(index) {
                continue;
            }
            let is_free = |own: &Reduction| {
                own.removed.iter().all(|component| component != index && !removed.contains(component))
            };
            let Some(reduction) =
                reductions.find(is_free).filter(|own| own.loss.max(chance_gain) < split.gain)
            else {
                break;
            };
            removed.extend(reduction.removed.into_iter().chain([*index]));
            added.extend(reduction.replacement.into_iter().chain([split.components.clone()]));
        }
        Ok((removed.len() > 3 && removed.len() < k).then(|| self.replace_components(&removed, &added)))
    }

    /// For each component, its merge with its neighbour or else its removal, from the least loss.
    fn list_reductions(&self, watch: &Watch) -> Result<Vec<Reduction>> {
        let reduce = |&component: &usize| {
            let pair = vec![component, self.list_neighbours(component)[0]];
            let merged = self.fit_locally(&pair, 1, Start { init: Init::Partition, seed: 0 }, watch)?;
            Ok(match merged.filter(|merged| -merged.gain < self.losses[component]) {
                Some(merged) => {
                    Reduction { removed: pair, loss: -merged.gain, replacement: Some(merged.components) }
                }
                None => {
                    Reduction { removed: vec![component], loss: self.losses[component], replacement: None }
                }
            })
        };
        let mut reductions = try_map_parallel(&self.removal_order, reduce)?;
        reductions.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        Ok(reductions)
    }
}
