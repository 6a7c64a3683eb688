//! The plot of a series, which needs a pass over all the rows for each iteration.

use ratatui::layout::Size;

use crate::explorer::jobs::AsyncCache;
use crate::explorer::state::controller::{DisplayOptions, RunController};
use crate::explorer::state::player::{FrameId, Phase};
use crate::figure::{Figure, PlotOptions};

pub type SeriesCache = AsyncCache<(FrameId, Phase, DisplayOptions), Figure>;

impl SeriesCache {
    /// Plots the displayed run along time, or clears the cache if it is not shown so.
    pub fn request_series(&mut self, controller: &RunController) {
        let (Some(frame_id), Some(model), Some(window)) =
            (controller.player.frame_id(), controller.displayed_model(), controller.get_series_window())
        else {
            return *self = Self::default();
        };
        let (dataset, display, judge) =
            (controller.dataset.clone(), controller.display, controller.responsibility_model());
        let hard = controller.config.model.has_hard_assignment();
        self.request_when_idle((frame_id, controller.player.phase, display), &controller.jobs, move |_| {
            Ok(dataset.plot_data.figure(&PlotOptions {
                judge: judge.as_ref(),
                axes: display.axes,
                series: Some(window),
                hard,
                truth: display.shows_truth,
                coloring: display.coloring.and_then(|index| dataset.colorings.get(index)),
                selected: display.selected_component,
                // A series is the same in any number of cells.
                available_size: Some(Size::default()),
                ..dataset.plot_data.create_plot_options(&model)
            }))
        });
    }
}
