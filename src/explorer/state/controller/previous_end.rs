//! The end of the run before a reseed, which stays on the plot for comparison.

use std::sync::Arc;

use super::RunController;
use crate::explorer::state::frame::Frame;
use crate::figure::{ColorRole, Figure, Mark, PlotOptions, Stroke};

impl RunController {
    /// The displayed frame if its run has ended, or else the end that is already kept.
    pub(super) fn find_latest_end(&self) -> Option<Arc<Frame>> {
        let ended = self.player.current_frame().filter(|frame| frame.stop.is_some());
        ended.or(self.previous_end.as_ref()).cloned()
    }

    /// Adds the previous end's outlines and log L to `figure`, which was built with `plot_options`.
    pub(super) fn add_previous_end(&self, figure: &mut Figure, plot_options: &PlotOptions) {
        let (Some(frame), [plot]) = (&self.previous_end, &mut figure.plots[..]) else { return };
        let mut description = format!("previous log L {:.2}", frame.run.log_likelihood());
        if frame.is_degenerate() {
            description += " (degenerate)";
        }
        plot.legend.push((ColorRole::Muted, description));
        if plot_options.axes.is_none() {
            return;
        }
        let model = self.create_model(frame.run.get_parameters());
        let options =
            PlotOptions { judge: None, ..self.create_plot_options(&model, plot_options.available_size) };
        let marks = self.dataset.plot_data.figure(&options).plots.into_iter().flat_map(|plot| plot.marks);
        let outlines = marks.filter_map(|mark| match mark {
            Mark::Line(points, ColorRole::Series(_), _) => {
                Some(Mark::Line(points, ColorRole::Muted, Stroke::Outline))
            }
            _ => None,
        });
        // Over the data, and under the lines of the displayed run.
        let is_component_line =
            |mark: &Mark| matches!(mark, Mark::Line(_, ColorRole::Series(_) | ColorRole::Plain, _));
        let index = plot.marks.iter().position(is_component_line).unwrap_or(plot.marks.len());
        plot.marks.splice(index..index, outlines);
    }
}
