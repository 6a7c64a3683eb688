//! Which plots show a model of which data.

use std::collections::HashSet;

use ratatui::layout::Size;

use super::categories::build_stacked_bars;
use super::plot_data::{PlotData, Subject, get_entry_column};
use super::plot_options::PlotOptions;
use super::rose::build_rose_plot;
use super::series_window::SeriesWindow;
use super::survival::build_survival_plot;
use super::{curves, photograph, profiles, scatter};
use crate::analysis::{Analysis, Fit};
use crate::family::Scale;
use crate::figure::{ColorRole, Figure, Plot};
use crate::mixture::Model;

/// The most columns that a file draws as stacked bars: under a plot of the measurements, and alone.
const MAX_BREAKDOWNS_UNDER_PLOT: usize = 6;
const MAX_BREAKDOWNS: usize = 12;

/// The figure of a fit, for paper or for so many cells of a terminal.
pub fn fit_figure(analysis: &Analysis, fit: &Fit, available_size: Option<Size>) -> Figure {
    let model = &fit.model;
    let mut plot_data = PlotData::new(&analysis.table, &analysis.dataset, &model.product);
    plot_data.add_diagnostics(fit);
    plot_data.add_discriminants(model);
    let axes = plot_data.get_survival_entry().map(|entry| [entry; 2]).or(plot_data.usual_axes());
    plot_data.figure(&PlotOptions { available_size, axes, ..plot_data.create_plot_options(model) })
}

impl PlotData {
    /// The default options for a model.
    pub fn create_plot_options<'a>(&self, model: &'a Model) -> PlotOptions<'a> {
        PlotOptions {
            model,
            judge: Some(model),
            axes: self.usual_axes(),
            survival_entry: self.get_survival_entry(),
            series: model.product.spec.unit.is_markov.then_some(SeriesWindow::WHOLE),
            hard: false,
            truth: false,
            coloring: None,
            selected: None,
            available_size: None,
        }
    }

    /// A histogram or a scatter, whose coordinates are those of `axes`.
    pub fn build_cartesian_plot(&self, plot_options: &PlotOptions, axes @ [x, y]: [usize; 2]) -> Plot {
        if x == y { curves::plot(self, plot_options, x) } else { scatter::plot(self, plot_options, axes) }
    }

    /// The probabilities of a mixed model's categories, which its axes cannot show.
    pub fn build_category_plot(&self, plot_options: &PlotOptions) -> Option<Plot> {
        (plot_options.axes.is_some() && plot_options.model.count_probabilities() > 0)
            .then(|| profiles::table(plot_options))
    }

    /// An entry of each categorical column that a file draws as stacked bars, from the strongest.
    fn list_breakdown_entries(&self, plot_options: &PlotOptions) -> Vec<usize> {
        let (model, has_axes) = (plot_options.model, plot_options.axes.is_some());
        // On screen the caller places the categories, in as few rows as they need.
        if plot_options.available_size.is_some() || !(has_axes || self.subject == Subject::Profiles) {
            return Vec::new();
        }
        // Without a ranking the columns keep their order, so that they hold still in an animation.
        let mut entries =
            if self.ranked_columns.is_empty() { model.list_free_entries() } else { self.rank_entries(model) };
        let mut columns = HashSet::new();
        entries.retain(|&entry| {
            model.product.get_scale(entry) == Scale::Probability
                && columns.insert(get_entry_column(&model.product, entry))
        });
        // A line of the table is already a stacked bar of two levels, and takes less space.
        let is_binary = entries.len() == model.count_probabilities();
        if is_binary && !has_axes { Vec::new() } else { entries }
    }

    pub fn figure(&self, plot_options: &PlotOptions) -> Figure {
        let breakdown_entries = self.list_breakdown_entries(plot_options);
        let survival = self.survival.as_ref().filter(|_| plot_options.get_time_entry().is_some());
        let mut plots = match (plot_options.axes, self.subject) {
            _ if plot_options.series.is_some() => {
                Vec::from_iter(plot_options.series.map(|window| self.build_series_plot(plot_options, window)))
            }
            (Some(axes), _) => vec![match (survival, plot_options.get_rose_period()) {
                (Some((entry, estimate)), _) => build_survival_plot(self, plot_options, *entry, estimate),
                (None, Some(period)) => build_rose_plot(self, plot_options, axes[0], period),
                (None, None) => self.build_cartesian_plot(plot_options, axes),
            }],
            (None, Subject::Photograph(size)) => photograph::plots(self, plot_options, size),
            (None, Subject::Bitmaps(side)) => profiles::bitmaps(plot_options, side),
            (None, Subject::Topics) => profiles::topics(plot_options),
            (None, _) if !breakdown_entries.is_empty() => Vec::new(),
            (None, Subject::Profiles | Subject::Measurements) => {
                vec![profiles::bars(plot_options).unwrap_or_else(|| profiles::table(plot_options))]
            }
        };
        plots.iter_mut().for_each(|plot| plot_options.name_coloring_column(plot));
        let mut legend = Vec::new();
        // On screen, the table of components is the legend.
        if plot_options.available_size.is_none()
            && plot_options.axes.is_some()
            && plots.iter().all(|plot| plot.legend.is_empty())
        {
            legend = plot_options.list_legend_beside_numbers();
            let has_sum_curve = plot_options.model.count_classes() > 1
                && plot_options.series.is_none()
                && plot_options.axes.is_some_and(|[x, y]| x == y);
            legend.extend(has_sum_curve.then(|| (ColorRole::Plain, "mixture".to_owned())));
            legend.extend(survival.map(|_| (ColorRole::Muted, "Kaplan-Meier".to_owned())));
        }
        let max_count = if plots.is_empty() { MAX_BREAKDOWNS } else { MAX_BREAKDOWNS_UNDER_PLOT };
        let shown_entries = breakdown_entries.iter().take(max_count);
        let breakdowns = shown_entries.map(|&entry| build_stacked_bars(plot_options.model, entry)).collect();
        let mut title = self.format_title(plot_options.model);
        if breakdown_entries.len() > max_count {
            title += &format!("; {max_count} of {} categorical columns", breakdown_entries.len());
        }
        Figure { legend, breakdowns, ..Figure::new(title, plots) }
    }
}
