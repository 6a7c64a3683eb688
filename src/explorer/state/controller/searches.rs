//! The searches that run behind the displayed run: for the best fit of its model, and for the best model.

use std::sync::Arc;

use super::{DisplayOptions, FoundFit, RunController};
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::run_config::StartOrigin;
use crate::explorer::state::search::{
    SearchOutcome, build_best_fit_options, build_comparison_options, capitalize_label, run_search,
};
use crate::flags::format_error;
use crate::mixture::ProductFamily;
use crate::search::Candidate;
use crate::text::format_count;

impl RunController {
    /// Takes the jobs' results, and starts the jobs that are now needed. Models are compared only until one is
    /// selected, or while `shows_comparison`. The search for the best fit waits while `is_view_busy`.
    pub fn update(&mut self, shows_comparison: bool, is_view_busy: bool) {
        self.poll_data_edit();
        self.poll_pending_fit();
        self.poll_merge_tree();
        self.poll_twins();
        self.update_selection(shows_comparison);
        self.update_best_fit(is_view_busy || self.selection.is_running() || self.is_finding_twins());
        self.player.update();
    }

    fn update_selection(&mut self, shows_comparison: bool) {
        self.selection.poll();
        let outcome = self.selection.final_value().and_then(|progress| progress.outcome.clone());
        if let Some(outcome) = outcome.filter(|_| self.awaits_selection && self.selection_is_current()) {
            self.open_selected_model(outcome);
        }
        if let Some(error) =
            self.selection.error().filter(|_| self.awaits_selection && self.selection_is_current())
        {
            (self.notice, self.awaits_selection) = (Some(format_error(error)), false);
        }
        self.open_leader();
        let dataset = self.dataset.comparison_dataset().clone();
        let options = if self.awaits_selection {
            // The run's first pass comes first, so that the data are drawn at once. A leader of another family
            // clears the frames again, which must not cancel the selection.
            (self.player.displayed_frame().is_some() || self.selection_is_current())
                .then(|| dataset.base_options())
        } else {
            shows_comparison.then(|| build_comparison_options(&dataset, &self.config.model))
        };
        let Some(options) = options else { return self.selection.discard_partial() };
        let key = (dataset.id, options.clone());
        let search = move |context: &_| run_search(&dataset, options, context);
        if self.dataset.request.follow {
            // Rows may arrive faster than a search can finish.
            self.selection.request_when_idle(key, &self.jobs, search);
        } else {
            self.selection.request(key, &self.jobs, search);
        }
    }

    /// Whether the selection is for the user's own options, and for these rows or the followed ones before them.
    fn selection_is_current(&self) -> bool {
        let dataset = self.dataset.comparison_dataset();
        self.selection.key().is_some_and(|(dataset_id, options)| {
            (*dataset_id == dataset.id || dataset.request.follow) && *options == dataset.base_options()
        })
    }

    /// Displays the best candidate so far, while the selection runs.
    fn open_leader(&mut self) {
        if !self.is_selecting_model() || !self.selection_is_current() {
            return self.displayed_leader = None;
        }
        // A followed source keeps its last answer, which is better than the first candidates of a new search.
        let keeps_answer = self.dataset.request.follow && self.opened_selection_id.is_some();
        if keeps_answer || self.pending_fit.is_some() || self.player.current_frame().is_none() {
            return;
        }
        let criterion = self.dataset.comparison_dataset().analysis.space.criterion;
        let candidates = self.selection.value.as_ref().map_or(&[][..], |progress| &progress.candidates);
        let Some(leader) = candidates.iter().min_by(|left, right| left.compare(right, criterion)) else {
            return;
        };
        let is_displayed = self.displayed_leader.as_ref().is_some_and(|displayed| {
            (displayed.k, displayed.shape, &displayed.product) == (leader.k, leader.shape, &leader.product)
        });
        // One component leads by default until a second has been tried.
        if !is_displayed && candidates.iter().any(|candidate| candidate.k > 1) {
            let fit = FoundFit {
                is_requested: false,
                leader: Some(leader.clone()),
                ..self.create_found_fit(leader)
            };
            self.open_fit(fit, leader.product.clone());
        }
    }

    /// The K of the best candidate so far, if that is on display.
    pub fn get_leader_component_count(&self) -> Option<usize> {
        self.displayed_leader.as_ref().map(|leader| leader.k)
    }

    fn open_selected_model(&mut self, outcome: Arc<SearchOutcome>) {
        // A followed source keeps selecting as it grows.
        self.awaits_selection = self.dataset.request.follow;
        if self.opened_selection_id.replace(outcome.dataset_id) == Some(outcome.dataset_id) {
            return;
        }
        let criterion = capitalize_label(outcome.analysis.space.criterion);
        let models = format_count(outcome.result.candidates.len(), "model");
        let origin = self.dataset.comparison_dataset();
        let choice = if origin.selects_component_count() {
            format_count(outcome.result.run.k(), "component")
        } else if origin.settings().auto_family {
            "the family".to_owned()
        } else {
            "the covariance type".to_owned()
        };
        self.open_outcome(outcome, false);
        self.notify(format!("{criterion} chose {choice} among {models}. Press 5 to compare."));
    }

    /// Opens one of the compared models.
    pub fn open_candidate(&mut self, candidate: &Candidate) {
        self.open_fit(self.create_found_fit(candidate), candidate.product.clone());
    }

    fn create_found_fit(&self, candidate: &Candidate) -> FoundFit {
        let outcome = self.selection.final_value().and_then(|progress| progress.outcome.clone());
        FoundFit {
            mixture: candidate.fitted_parameters.clone(),
            covariance_type: candidate.shape,
            outcome: outcome.filter(|outcome| outcome.is_answer(candidate)),
            fixed: self.dataset.comparison_dataset().list_portable_fixed(),
            is_requested: true,
            leader: None,
        }
    }

    fn open_outcome(&mut self, outcome: Arc<SearchOutcome>, is_requested: bool) {
        let run = &outcome.result.run;
        let (mixture, family) = (run.get_parameters().clone(), run.solver().data.family.clone());
        self.open_fit(
            FoundFit {
                mixture,
                fixed: run.solver().options.fixed.clone(),
                covariance_type: outcome.covariance_type(),
                outcome: Some(outcome),
                is_requested,
                leader: None,
            },
            family,
        );
    }

    fn open_fit(&mut self, fit: FoundFit, family: Arc<ProductFamily>) {
        if self.dataset.has_family(&family) {
            return self.display_fit(fit, self.dataset.clone());
        }
        if self.dataset.comparison_dataset().has_family(&family) {
            return self.display_fit(fit, self.dataset.comparison_dataset().clone());
        }
        let (dataset, component_count) = (self.dataset.clone(), fit.mixture.k());
        self.pending_fit =
            Some((fit, self.jobs.spawn(move |_| dataset.with_family(&family, component_count))));
        self.awaits_best_fit = false;
    }

    fn poll_pending_fit(&mut self) {
        let Some(result) = self.pending_fit.as_ref().and_then(|(_, job)| job.take_result()) else { return };
        match (result, self.pending_fit.take()) {
            // The user has taken over the run since.
            (_, Some((fit, _))) if fit.leader.is_some() && !self.awaits_selection => {}
            (Ok(dataset), Some((fit, _))) => self.display_fit(fit, Arc::new(dataset)),
            (result, _) => result.err().into_iter().for_each(|error| self.notify_error(&error)),
        }
    }

    /// `dataset` is the current one, or the same rows prepared for the fit's family.
    fn display_fit(&mut self, fit: FoundFit, dataset: Arc<LoadedDataset>) {
        if fit.is_requested {
            self.record_change();
            self.player.set_playing(true);
        }
        if dataset.id != self.dataset.id {
            self.display = DisplayOptions::from_dataset(&dataset);
            self.set_dataset(dataset.clone());
        }
        self.displayed_leader = fit.leader;
        let model = &mut self.config.model;
        model.covariance_type = dataset.default_model_config().covariance_type.and(Some(fit.covariance_type));
        model.fixed = fit.fixed;
        // A search of a followed source may be for fewer rows than there are now.
        let is_current = |outcome: &Arc<SearchOutcome>| {
            [dataset.id, dataset.comparison_dataset().id].contains(&outcome.dataset_id)
        };
        let origin = fit.outcome.filter(is_current).map_or(StartOrigin::PreviousFit, StartOrigin::Search);
        let mixture = dataset.sort_components(model, &dataset.adapt_mixture(&fit.mixture));
        if matches!(origin, StartOrigin::Search(_))
            && !fit.is_requested
            && self.display.axes == dataset.plot_data.usual_axes()
        {
            self.display.axes = dataset.find_separating_axes(&mixture).or(self.display.axes);
        }
        self.config.set_explicit_start(origin, mixture);
        self.restart_run();
    }

    fn update_best_fit(&mut self, is_pool_busy: bool) {
        self.best_fit.poll();
        let key = self.cache_key();
        if !self.config.is_comparable_with_other_starts() {
            return self.best_fit = AsyncCache::default();
        }
        if !self.best_fit.has_key(&key) {
            // A selected model is already the best fit of its kind.
            let outcome = self.config.search_outcome().cloned();
            self.best_fit = outcome.map_or_else(AsyncCache::default, |outcome| {
                AsyncCache::with_value(key.clone(), outcome.into())
            });
        }
        if self.player.is_busy() && self.dataset.has_parallel_passes(&key.model) && !self.awaits_best_fit {
            // A search would keep the displayed run's passes waiting for the threads.
            self.best_fit.discard_partial();
        } else if (!is_pool_busy || self.awaits_best_fit) && self.player.current_frame().is_some() {
            let (dataset, options) =
                (self.dataset.clone(), build_best_fit_options(&self.dataset, &key.model));
            self.best_fit.request(key, &self.jobs, move |context| run_search(&dataset, options, context));
        }
        if !self.awaits_best_fit {
            return;
        }
        if let Some(outcome) = self.best_outcome().cloned() {
            self.open_outcome(outcome, true);
        } else if let Some(error) = self.best_fit.error() {
            (self.notice, self.awaits_best_fit) = (Some(format_error(error)), false);
        }
    }

    pub(super) fn request_best_fit(&mut self) {
        if !self.config.is_comparable_with_other_starts() {
            self.notify("There is no search while parameters are fixed; F frees them.");
        } else if !self.is_selecting_model() {
            self.awaits_best_fit = true;
        }
    }

    fn best_outcome(&self) -> Option<&Arc<SearchOutcome>> {
        self.best_fit.final_value().filter(|_| self.best_fit.has_key(&self.cache_key()))?.outcome.as_ref()
    }

    /// The objective of the best non-degenerate fit, once the search has finished.
    pub fn best_objective(&self) -> Option<f64> {
        self.best_outcome()
            .filter(|outcome| !outcome.is_degenerate())
            .map(|outcome| outcome.result.run.objective())
    }

    pub fn is_searching(&self) -> bool {
        self.best_fit.is_running()
    }

    pub fn awaits_best_fit(&self) -> bool {
        self.awaits_best_fit
    }

    /// Whether the displayed run is provisional: a first run, or the best candidate so far.
    pub fn is_selecting_model(&self) -> bool {
        self.awaits_selection && self.selection.is_running()
    }

    /// Whether the last action is still changing the run. The search behind the run does not count.
    pub fn is_changing(&self) -> bool {
        self.player.is_busy()
            || self.awaits_best_fit
            || self.pending_edit.is_some()
            || self.pending_fit.is_some()
            || self.pending_merge.is_some()
            || self.is_finding_twins()
            || self.selection.is_running()
    }
}
