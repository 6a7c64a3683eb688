//! Which plots show a model of which data.

use ratatui::layout::Size;

use super::plot_data::{PlotData, Subject};
use super::plot_options::PlotOptions;
use super::rose::build_rose_plot;
use super::survival::build_survival_plot;
use super::{curves, photograph, profiles, scatter};
use crate::data::{Dataset, Table};
use crate::figure::{ColorRole, Figure, Plot};
use crate::mixture::Model;

/// The figure of a fit, for paper or for so many cells of a terminal.
pub fn fit_figure(table: &Table, dataset: &Dataset, model: &Model, available_size: Option<Size>) -> Figure {
    let mut plot_data = PlotData::new(table, dataset, &model.product);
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

    pub fn figure(&self, plot_options: &PlotOptions) -> Figure {
        let survival = self.survival.as_ref().filter(|_| plot_options.get_time_entry().is_some());
        let mut plots = match (plot_options.axes, self.subject) {
            (Some(axes), _) => vec![match (survival, plot_options.get_rose_period()) {
                (Some((entry, estimate)), _) => build_survival_plot(self, plot_options, *entry, estimate),
                (None, Some(period)) => build_rose_plot(self, plot_options, axes[0], period),
                (None, None) => self.build_cartesian_plot(plot_options, axes),
            }],
            (None, Subject::Photograph(size)) => photograph::plots(self, plot_options, size),
            (None, Subject::Bitmaps(side)) => profiles::bitmaps(plot_options, side),
            (None, Subject::Topics) => profiles::topics(plot_options),
            (None, Subject::Profiles | Subject::Measurements) => {
                vec![profiles::bars(plot_options).unwrap_or_else(|| profiles::table(plot_options))]
            }
        };
        let mut legend = Vec::new();
        // On screen, the table of components is the legend.
        if plot_options.available_size.is_none()
            && plot_options.axes.is_some()
            && plots.iter().all(|plot| plot.legend.is_empty())
        {
            legend = plot_options.list_legend_beside_numbers();
            let has_sum_curve =
                plot_options.model.count_classes() > 1 && plot_options.axes.is_some_and(|[x, y]| x == y);
            legend.extend(has_sum_curve.then(|| (ColorRole::Plain, "mixture".to_owned())));
            legend.extend(survival.map(|_| (ColorRole::Muted, "Kaplan-Meier".to_owned())));
        }
        // On screen the caller places the categories, in as few rows as they need.
        let categories =
            plot_options.available_size.is_none().then(|| self.build_category_plot(plot_options)).flatten();
        let columns = categories.is_some().then_some(if plot_options.model.mixture.k() <= 2 { 2 } else { 1 });
        plots.extend(categories);
        Figure { legend, columns, ..Figure::new(self.format_title(plot_options.model), plots) }
    }
}
