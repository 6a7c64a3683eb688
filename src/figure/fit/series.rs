//! A hidden Markov model along time: the rows coloured by state, over a strip of the posteriors.

use std::ops::Range;

use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use super::series_window::SeriesWindow;
use crate::data::Units;
use crate::figure::{Axis, ColorRole, Mark, Plot, Point, Stroke, Ticks};
use crate::mixture::Scores;
use crate::numeric::sample_evenly;
use crate::text::format_percent;

/// A longer window is drawn as this many evenly spaced rows, and the extremes of each part of the strip.
const MAX_POINTS: usize = 2000;
const MAX_STRIP_PARTS: usize = 400;
/// Up to this many rows are joined by a line.
const MAX_JOINED_ROWS: usize = 120;

impl PlotData {
    /// It reads every row.
    pub(super) fn build_series_plot(&self, plot_options: &PlotOptions, window: SeriesWindow) -> Plot {
        let (model, groups) = (plot_options.model, &self.dataset.groups);
        let mut order = Vec::from_iter(0..self.dataset.rows() as u32);
        let sequences = Units::group_rows(&mut order, model.product.spec.get_subjects(groups));
        let (range, get_row) = (window.to_range(order.len()), |index: usize| order[index] as usize);
        let score_rows = |indices: Range<usize>| plot_options.judge?.score(groups, indices.map(get_row)).ok();
        let x_name = model.subject().map_or("row".to_owned(), |column| format!("row, in order of {column}"));
        let x = Axis::new(x_name, range.start as f64 + 0.5, range.end as f64 + 0.5).with_ticks(Ticks::Whole);
        let part_count = range.len().min(MAX_STRIP_PARTS);
        let parts = Vec::from_iter((0..part_count).map(|part| {
            range.start + part * range.len() / part_count..range.start + (part + 1) * range.len() / part_count
        }));

        // Categories have no axis, so the likeliest state takes its place.
        let entry = plot_options.axes.map(|[_, y]| if y < self.axis_columns.len() { y } else { 0 });
        let states = entry.is_none().then(|| score_rows(range.clone())).flatten();
        let get_value = |index: usize| match (entry.map(|entry| &self.axis_columns[entry]), &states) {
            (Some((column, scale)), _) => scale.to_position(column.values[get_row(index)]),
            (None, Some(scores)) => (scores.component(index - range.start) + 1) as f64,
            (None, None) => f64::NAN,
        };
        let state_axis =
            || Axis::new("likeliest state", 0.5, model.mixture.k() as f64 + 0.5).with_ticks(Ticks::Whole);
        let mut plot =
            Plot::new(x, entry.map_or_else(state_axis, |entry| self.projections[entry].axis.clone()));

        let mut indices =
            Vec::from_iter(sample_evenly(range.len(), MAX_POINTS).map(|index| range.start + index));
        for part in parts.iter().filter(|_| range.len() > MAX_POINTS) {
            let observed = part.clone().filter(|&index| !get_value(index).is_nan());
            let compare = |&left: &usize, &right: &usize| get_value(left).total_cmp(&get_value(right));
            indices.extend(observed.clone().min_by(compare).into_iter().chain(observed.max_by(compare)));
        }
        let locate = |index: usize| -> Point { [(index + 1) as f64, get_value(index)] };
        for sequence in sequences.list_ranges().filter(|_| range.len() <= MAX_JOINED_ROWS) {
            let shown = sequence.start.max(range.start)..sequence.end.min(range.end);
            plot.marks.extend(
                (shown.len() > 1)
                    .then(|| Mark::Line(shown.map(locate).collect(), ColorRole::Faint, Stroke::Hairline)),
            );
        }
        let sample = self.sample_rows(indices.iter().copied().map(get_row).collect());
        let colors = match self.get_shown_classes(plot_options) {
            Some(classes) => {
                let class_colors = self.choose_class_colors(classes, plot_options);
                plot.legend = class_colors.iter().copied().zip(classes.levels.iter().cloned()).collect();
                sample.color_classes(classes, &class_colors)
            }
            None => sample.color_rows(plot_options.judge, plot_options.hard),
        };
        plot.marks.push(Mark::Points(indices.into_iter().map(locate).zip(colors).collect()));
        if let Some(entry) = entry.filter(|_| model.response().is_none()) {
            for (state, moments) in model.list_moments().iter().enumerate() {
                let ends = [plot.x.low, plot.x.high].map(|x| [x, moments.mean[entry]]);
                plot.add_line(ends, plot_options.color(state), plot_options.select_stroke(state));
                plot_options.label_component(&mut plot, state, ends[0]);
            }
        }
        plot.strip = parts.into_iter().map(|part| average_posteriors(score_rows(part))).collect();
        // The last row has no later ones, so its posterior is the filtered one.
        let last_row = self.dataset.rows() - 1;
        let last = plot_options.judge.and_then(|judge| judge.score(groups, [last_row]).ok());
        if let Some(scores) = last.filter(|_| plot_options.available_size.is_some()) {
            let state = scores.component(0);
            let probability = format_percent(scores.responsibilities(0)[state]);
            plot.legend
                .push((plot_options.color(state), format!("last row: state {} ({probability})", state + 1)));
        }
        plot
    }
}

fn average_posteriors(scores: Option<Scores>) -> Vec<(ColorRole, f64)> {
    let Some(scores) = scores else { return vec![(ColorRole::Fill, 1.0)] };
    let mut sums = vec![0.0; scores.responsibilities(0).len()];
    for row in 0..scores.rows() {
        sums.iter_mut().zip(scores.responsibilities(row)).for_each(|(sum, posterior)| *sum += posterior);
    }
    sums.into_iter()
        .enumerate()
        .map(|(state, sum)| (ColorRole::Series(state), sum / scores.rows() as f64))
        .collect()
}
