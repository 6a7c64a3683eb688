//! The search for twins, whose first start becomes the displayed run.

use std::sync::Arc;

use super::RunController;
use crate::explorer::state::run_config::StartOrigin;
use crate::explorer::state::tasks::twins::{TwinSearchOutcome, Twins, find_twins};
use crate::text::format_count;

impl RunController {
    pub(super) fn request_twins(&mut self) {
        if !self.config.is_comparable_with_other_starts() {
            return self.notify("There are no twins while parameters are fixed; F frees them.");
        }
        // Each further request takes the next seed, and so finds another pair.
        let is_repeated = self.get_twins().is_some();
        self.twin_seed =
            if is_repeated { self.twin_seed.wrapping_add(1) } else { self.config.seeded_start.seed };
        let (dataset, config, seed) = (self.dataset.clone(), self.config.model.clone(), self.twin_seed);
        self.awaits_selection = false;
        self.pending_twins =
            Some(self.jobs.spawn(move |context| find_twins(&dataset, &config, seed, &context.watch)));
    }

    pub(super) fn poll_twins(&mut self) {
        let Some(result) = self.pending_twins.as_ref().and_then(|job| job.take_result()) else { return };
        self.pending_twins = None;
        match result {
            Ok(TwinSearchOutcome::Found(twins)) => {
                let start = twins.starts[0].clone();
                self.start_from(StartOrigin::Twin(self.cache_key(), twins), start);
                self.player.set_playing(true);
            }
            Ok(TwinSearchOutcome::SingleOptimum { start_count }) => self.notify(format!(
                "No twins: {} all reach one optimum. + adds a component, then W again.",
                format_count(start_count, "start")
            )),
            Err(error) => self.notify_error(&error),
        }
    }

    pub fn is_finding_twins(&self) -> bool {
        self.pending_twins.is_some()
    }

    /// The twins whose first start is the displayed run's, unless the model or the data have changed since.
    pub fn get_twins(&self) -> Option<&Arc<Twins>> {
        match self.config.origin()? {
            StartOrigin::Twin(key, twins) if *key == self.cache_key() => Some(twins),
            _ => None,
        }
    }
}
