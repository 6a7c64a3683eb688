//! Opening data, and preparing them again under other options.

use std::sync::Arc;

use super::{App, Effect, Loading};
use crate::data::Source;
use crate::error::{Result, UsageError};
use crate::explorer::action::ViewId;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::filter::{FILTER_OPTIONS, FilterChange};
use crate::explorer::state::loader::{ReloadMode, SourceState, spawn_load, spawn_prepare};
use crate::explorer::state::request::Request;
use crate::explorer::views::ViewManager;
use crate::flags::format_error;

impl App {
    pub(super) fn open_request(&mut self, request: Request, is_lesson_step: bool) {
        let job = spawn_load(request, &self.jobs);
        self.pending_filter = None;
        self.loading = Some(Loading { job, mode: ReloadMode::Open, is_lesson_step, is_following: false });
    }

    /// See [`RunController::build_option_request`].
    pub(super) fn set_option(&mut self, name: &str, value: Option<&str>, is_flag: bool) -> Result<()> {
        if FILTER_OPTIONS.contains(&name) {
            let (name, value) = (name.to_owned(), value.map(str::to_owned));
            return self.change_filter(FilterChange::SetOption { name, value });
        }
        let Some(ViewManager { controller, .. }) = &self.views else { return Ok(()) };
        self.check_not_loading()?;
        let (dataset, request) =
            (&controller.dataset, controller.build_option_request(name, value, is_flag)?);
        let job = if request.edited_data.is_some()
            || (!request.follow && request.read_options == dataset.request.read_options)
        {
            spawn_prepare(request, dataset.source_table.clone(), &self.jobs)
        } else if request.source == Source::Stdin {
            return Err(UsageError::invalid_request("stdin cannot be read again")
                .with_remedy("give the option on the command line"));
        } else {
            spawn_load(request, &self.jobs)
        };
        let mode = ReloadMode::SetOption(name.to_owned());
        self.loading = Some(Loading { job, mode, is_lesson_step: false, is_following: false });
        Ok(())
    }

    /// A change is relative to the displayed dataset, so it would discard one that is still being prepared.
    pub(super) fn check_not_loading(&self) -> Result<()> {
        if self.is_loading() {
            let error = UsageError::invalid_request("the last change is still being prepared");
            return Err(error.with_remedy("repeat this one when it is shown"));
        }
        Ok(())
    }

    /// Returns whether a change was being prepared. The job of a followed source is kept.
    pub(super) fn cancel_pending_change(&mut self) -> bool {
        let is_following = self.views.as_ref().is_some_and(|views| views.controller.dataset.request.follow);
        self.pending_filter.take().is_some()
            || self.loading.take_if(|loading| !is_following && !loading.is_lesson_step).is_some()
    }

    pub(super) fn poll_loading(&mut self) {
        let requested_option = self.views.as_mut().and_then(|views| views.controller.requested_option.take());
        if let Some(Err(error)) =
            requested_option.map(|(name, value)| self.set_option(name, value.as_deref(), false))
        {
            self.notify(format_error(&error));
        }
        let Some(loading) = &self.loading else { return };
        match (loading.job.take_result(), &mut self.views) {
            (None, _) => {}
            (Some(Ok(SourceState { dataset, alert })), _) => {
                (self.source_alert, self.is_source_empty) = (alert, dataset.is_none());
                dataset.into_iter().for_each(|dataset| self.accept_dataset(dataset));
            }
            (Some(Err(error)), None) => (self.fatal_error, self.effect) = (Some(error), Some(Effect::Quit)),
            (Some(Err(error)), Some(views)) => {
                // The job that was following has ended or been replaced, so the rows on screen are no longer current.
                if views.controller.dataset.request.follow {
                    self.source_alert = Some(format!("no longer following: {}", format_error(&error)));
                }
                self.lesson.take_if(|_| loading.is_lesson_step);
                views.controller.notify_error(&error);
            }
        }
        self.loading.take_if(|loading| !loading.job.is_pending());
    }

    fn accept_dataset(&mut self, dataset: Arc<LoadedDataset>) {
        let Some(loading) = &mut self.loading else { return };
        let mode = std::mem::replace(&mut loading.mode, ReloadMode::NewRows);
        loading.is_following = dataset.request.follow;
        let opens_columns = mode == ReloadMode::Open && !loading.is_lesson_step && dataset.is_wide_table();
        match &mut self.views {
            // A follower posts the same dataset again when only its alert has changed.
            Some(views) if views.controller.dataset.id == dataset.id => {}
            Some(views) if !loading.is_lesson_step => views.controller.replace_dataset(dataset, &mode),
            _ => {
                let is_playing = !self.preferences.starts_paused && !loading.is_lesson_step;
                self.views =
                    Some(ViewManager::new(RunController::new(dataset, self.jobs.clone(), is_playing)));
            }
        }
        self.views.iter_mut().filter(|_| opens_columns).for_each(|views| views.active = ViewId::Columns);
    }
}
