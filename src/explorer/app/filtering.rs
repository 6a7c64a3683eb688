//! Changing the filters. The new rows are prepared beside the current ones, so that a failure changes nothing.

use super::{App, Loading, PendingFilter};
use crate::data::Source;
use crate::error::{Result, UsageError};
use crate::explorer::action::DialogId;
use crate::explorer::state::filter::FilterChange;
use crate::explorer::state::loader::{ReloadMode, spawn_load, spawn_prepare};
use crate::flags::format_error;

impl App {
    pub(super) fn change_filter(&mut self, change: FilterChange) -> Result<()> {
        let Some(controller) = self.views.as_mut().map(|views| &mut views.controller) else { return Ok(()) };
        // A filter that is still being prepared is the last one.
        if change == FilterChange::RemoveLast
            && (self.pending_filter.take().is_some() || controller.restore_parent())
        {
            return Ok(());
        }
        let request = controller.build_filter_request(&change)?;
        let table = controller.dataset.source_table.clone();
        self.check_not_loading()?;
        if request.follow && request.source == Source::Stdin {
            return Err(UsageError::invalid_request("a followed stdin cannot be filtered again")
                .with_remedy("give --where on the command line"));
        }
        let job = spawn_prepare(request, table, &self.jobs);
        self.pending_filter = Some(PendingFilter { job, change });
        Ok(())
    }

    pub(super) fn poll_filter(&mut self) {
        let Some(result) = self.pending_filter.as_ref().and_then(|filter| filter.job.take_result()) else {
            return;
        };
        let (Some(PendingFilter { change, .. }), Some(views)) = (self.pending_filter.take(), &mut self.views)
        else {
            return;
        };
        match (result.map(|state| state.dataset), change) {
            (Ok(None), _) => {}
            (Ok(Some(dataset)), _) => {
                // The follower's job holds the earlier filters, so another job replaces it.
                self.loading = dataset.request.follow.then(|| Loading {
                    job: spawn_load(dataset.request.clone(), &self.jobs),
                    mode: ReloadMode::NewRows,
                    is_lesson_step: false,
                    is_following: true,
                });
                views.controller.replace_dataset(dataset, &ReloadMode::Filter);
            }
            // The palette has room for the whole message, and lets the user correct the value.
            (Err(error), FilterChange::SetOption { name, value: Some(value) }) if self.dialog.is_none() => {
                self.show_dialog(DialogId::Palette);
                if let Some(dialog) = &mut self.dialog {
                    dialog.handle_paste(&format!("{name} {value}"));
                    dialog.show_error(&format_error(&error));
                }
            }
            (Err(error), _) => views.controller.notify_error(&error),
        }
    }
}
