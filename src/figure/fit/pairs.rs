//! A pairs plot: a scatter of each two columns below the diagonal, and each column's histogram on it.

use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use super::{curves, scatter};
use crate::figure::{Axis, Figure, Plot};

/// `columns` are indices of the projections.
pub fn build_pairs_figure(plot_data: &PlotData, plot_options: &PlotOptions, columns: &[usize]) -> Figure {
    let build_panel = |index: usize| {
        let (row, column) = (index / columns.len(), index % columns.len());
        let mut plot = match column.cmp(&row) {
            std::cmp::Ordering::Less => {
                scatter::plot(plot_data, plot_options, [columns[column], columns[row]])
            }
            std::cmp::Ordering::Equal => curves::plot(plot_data, plot_options, columns[row]),
            std::cmp::Ordering::Greater => return Plot::blank(),
        };
        if row == column {
            // The counts are not on the scale of the row's other panels.
            plot.y = Axis::hidden(plot.y.low, plot.y.high);
            plot.strip.clear();
        }
        plot.marks.retain(|mark| !mark.is_text());
        plot
    };
    let plots = (0..columns.len().pow(2)).map(build_panel).collect();
    let figure = Figure::new(plot_data.format_title(plot_options.model), plots);
    Figure {
        legend: plot_options.list_legend_beside_numbers(),
        columns: Some(columns.len()),
        shares_axes: true,
        ..figure
    }
}
