//! The picture of a step: its plot, and the few lines of the worksheet that explain it.

use super::line::{Line, Section, format_datum, format_number, parenthesize};
use super::sums::RowSource;
use crate::explorer::state::tasks::rows::score_rows;
use crate::family::WeightedMean;
use crate::figure::{MeanGeometry, Plot, PlotOptions, Point, StepGeometry};
use crate::mixture::Model;
use crate::text::format_integer;

pub struct Picture {
    /// `None` if the entries have no axes, as categories have none.
    pub plot: Option<Plot>,
    pub section: Section,
    pub has_pulls: bool,
    pub is_histogram: bool,
    /// The rows that are drawn, with their positions.
    pub points: Vec<(usize, Point)>,
    pub row_position: Point,
}

pub struct PictureBuilder<'a> {
    pub source: &'a RowSource<'a>,
    /// The models before the iteration and after its M-step, with the clusters that are on screen.
    pub old_model: &'a Model,
    pub new_model: Option<&'a Model>,
    pub entries: [usize; 2],
    pub row: usize,
    pub is_e_step_done: bool,
    /// For the first entry of each component. Empty if the M-step is not a weighted mean.
    pub weighted_means: &'a [WeightedMean],
    /// Whether `weighted_means` has the sums of this iteration.
    pub has_sums: bool,
    /// Why a new mean may differ from the balance point.
    pub adjustment_reason: &'a str,
}

impl PictureBuilder<'_> {
    /// `section` has the row's densities and responsibilities, to which the pulls are added.
    pub fn build(&self, mut section: Section) -> Picture {
        let plot_data = &self.source.dataset.plot_data;
        let axes = match plot_data.plane() {
            Some([_, response]) if self.old_model.response().is_some() => {
                [self.entries[0].min(response.saturating_sub(1)), response]
            }
            _ if self.entries[1] >= plot_data.sample.column_count => [self.entries[0]; 2],
            _ => self.entries,
        };
        let locate_row = |row: usize| axes.map(|entry| self.source.get_value(row, entry));
        let (row_position, row_responsibilities) =
            (locate_row(self.row), self.list_responsibilities(&[self.row]).concat());
        let locate_means = |model: &Model| -> Vec<Point> {
            model.list_moments().iter().map(|moments| axes.map(|entry| moments.mean[entry])).collect()
        };
        let (old_means, new_means) = (locate_means(self.old_model), self.new_model.map(locate_means));
        let create_mean = |(component, mean): (usize, &WeightedMean)| MeanGeometry {
            old: old_means[component],
            new: new_means.as_ref().map(|means| means[component]),
            pull_fraction: row_responsibilities
                .get(component)
                .map(|value| value * mean.row_factor.unwrap_or(1.0)),
        };
        let means: Vec<MeanGeometry> = self.weighted_means.iter().enumerate().map(create_mean).collect();
        section.lines.extend(self.list_pull_lines(&means, row_position[0]));
        let has_axes = axes.iter().all(|&entry| entry < plot_data.sample.column_count);
        let plot = has_axes.then(|| {
            let row = (row_position, format!("row {}", format_integer(self.row + 1)));
            let responsibilities = self.list_responsibilities(&plot_data.sample.rows);
            let plot_options = PlotOptions {
                judge: self.is_e_step_done.then_some(self.old_model),
                hard: self.source.is_hard,
                ..plot_data.create_plot_options(self.new_model.unwrap_or(self.old_model))
            };
            plot_data.build_step_plot(&plot_options, &StepGeometry { axes, row, means, responsibilities })
        });
        Picture {
            plot,
            section,
            has_pulls: !self.weighted_means.is_empty(),
            is_histogram: axes[0] == axes[1],
            points: plot_data.sample.rows.iter().map(|&row| (row, locate_row(row))).collect(),
            row_position,
        }
    }

    /// Each component's responsibility for each row, or nothing before the E-step.
    fn list_responsibilities(&self, rows: &[usize]) -> Vec<Vec<f64>> {
        let source = self.source;
        let scores = score_rows(source.dataset, source.model, rows.iter().copied());
        let Some(scores) = scores.filter(|_| self.is_e_step_done) else { return Vec::new() };
        let list_row = |(index, &row): (usize, &usize)| {
            (0..source.model.mixture.k())
                .map(|component| source.get_responsibility(&scores, index, row, component))
                .collect()
        };
        rows.iter().enumerate().map(list_row).collect()
    }

    /// The pulls along the first axis, where the row has `value`.
    fn list_pull_lines(&self, means: &[MeanGeometry], value: f64) -> Vec<Line> {
        let Some(first) = self.weighted_means.first() else { return Vec::new() };
        let (pull_formula, move_formula) = match first.row_factor {
            Some(_) => ("γₖuₖ(y - μₖ)", "μₖ + Σpull / Σγₖuₖ"),
            None => ("γₖ(y - μₖ)", "μₖ + Σpull / Nₖ"),
        };
        let name = self.old_model.get_entry_label(self.entries[0]);
        let pull_count = means.iter().filter(|mean| mean.pull_fraction.is_some() && !value.is_nan()).count();
        let pull =
            Line::new("pull", pull_formula, format!("along {name}")).with_cells(pull_count, |component| {
                let (fraction, mean) =
                    (means[component].pull_fraction.unwrap_or(0.0), means[component].old[0]);
                let offset = format!("{} - {}", format_datum(value), parenthesize(format_number(mean)));
                (format_number(fraction * (value - mean)), format!("{fraction:.4}({offset})"))
            });
        let balance_count = if self.has_sums { means.len() } else { 0 };
        let balance =
            Line::new("▲", move_formula, "where all pulls balance").with_cells(balance_count, |component| {
                let ([total, weight], mean) = (self.weighted_means[component].sums, means[component].old[0]);
                let [mean, pull, denominator] = [mean, total - weight * mean, weight].map(format_number);
                (format_number(total / weight), format!("{mean} + {}/{denominator}", parenthesize(pull)))
            });
        let actual: Vec<f64> =
            means.iter().take(balance_count).filter_map(|mean| Some(mean.new?[0])).collect();
        let is_balanced = |(actual, mean): (&f64, &WeightedMean)| {
            (mean.sums[0] / mean.sums[1] - actual).abs() <= 1e-7 * actual.abs() + 1e-9
        };
        if actual.iter().zip(self.weighted_means).all(is_balanced) {
            return vec![pull, balance];
        }
        vec![
            pull,
            Line { symbol: "balance".to_owned(), ..balance },
            Line::from_adjustment("▲", None, self.adjustment_reason, &actual),
        ]
    }
}
