//! The profile plot of latent class and latent profile analysis: each group's means across the columns.

use super::groups::list_groups;
use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use crate::family::Scale;
use crate::figure::{Axis, ErrorBar, Figure, Mark, Marker, Plot, Stroke, Ticks};
use crate::numeric::Moments;
use crate::search::Uncertainty;

/// The components are moved apart over this fraction of the distance between columns, so that their bars show.
const MAX_DODGE: f64 = 0.5;
const DODGE_PER_COMPONENT: f64 = 0.07;
/// A group has no mean in a column if more of its weight is in components whose rows do not inform it.
const MAX_UNINFORMED_FRACTION: f64 = 0.9;

/// `entries` are those of the means to show. `uncertainty` has each component's bootstrap intervals, or is empty.
pub fn build_profile_figure(
    plot_data: &PlotData,
    plot_options: &PlotOptions,
    entries: &[usize],
    uncertainty: &[Uncertainty],
) -> Figure {
    let components = plot_options.model.list_moments();
    let (probabilities, means): (Vec<usize>, Vec<usize>) =
        entries.iter().partition(|&&entry| plot_options.model.product.get_scale(entry) == Scale::Probability);
    let bars = match (uncertainty.is_empty(), means.is_empty()) {
        (false, _) => "; 95% bootstrap intervals",
        (true, false) => "; means ± 1 SD",
        (true, true) => "",
    };
    // Bootstrap intervals are those of components, so with them a merged group is drawn as its members.
    let (series, legend): (Vec<Vec<usize>>, _) = if uncertainty.is_empty() {
        list_groups(plot_options.model).into_iter().zip(plot_options.list_legend()).unzip()
    } else {
        (0..components.len())
            .map(|index| (vec![index], (plot_options.color(index), plot_options.caption(index))))
            .unzip()
    };
    let profiles = Profiles { plot_data, plot_options, components: &components, series, uncertainty };
    let plots =
        [(means, true), (probabilities, false)].into_iter().filter(|(entries, _)| !entries.is_empty());
    let plots =
        plots.map(|(entries, is_standardized)| profiles.build_plot(&entries, is_standardized)).collect();
    Figure {
        legend,
        columns: Some(1),
        ..Figure::new(plot_data.format_title(plot_options.model) + bars, plots)
    }
}

struct Profiles<'a> {
    plot_data: &'a PlotData,
    /// The components that each line stands for.
    series: Vec<Vec<usize>>,
    plot_options: &'a PlotOptions<'a>,
    components: &'a [Moments],
    uncertainty: &'a [Uncertainty],
}

impl Profiles<'_> {
    /// The mean and the standard deviation of `entry` over the `members` whose rows inform it; NaN if there are none.
    fn measure_entry(&self, members: &[usize], entry: usize) -> (f64, f64) {
        let informed =
            members.iter().filter(|&&member| !self.plot_data.uninformed_entries.contains(&[member, entry]));
        let components = informed.map(|&member| &self.components[member]);
        let total_weight: f64 = components.clone().map(|component| component.weight).sum();
        let average = |get_value: &dyn Fn(&Moments) -> f64| {
            components.clone().map(|component| component.weight * get_value(component)).sum::<f64>()
                / total_weight
        };
        let mean = average(&|component| component.mean[entry]);
        let variance = average(&|component| {
            (component.mean[entry] - mean).powi(2) + component.covariance.get(entry, entry)
        });
        (mean, variance.sqrt().max(f64::MIN_POSITIVE))
    }

    /// [`Self::measure_entry`], or NaN if only a small part of the `members` informs it.
    fn measure_series(&self, members: &[usize], entry: usize) -> (f64, f64) {
        let (mut total_weight, mut uninformed_weight) = (0.0, 0.0);
        for &member in members {
            let weight = self.components[member].weight;
            total_weight += weight;
            uninformed_weight +=
                weight * f64::from(self.plot_data.uninformed_entries.contains(&[member, entry]));
        }
        if uninformed_weight > MAX_UNINFORMED_FRACTION * total_weight {
            (f64::NAN, f64::NAN)
        } else {
            self.measure_entry(members, entry)
        }
    }

    fn find_interval(&self, members: &[usize], entry: usize, is_standardized: bool) -> Option<[f64; 2]> {
        let (mean, deviation) =
            Some(self.measure_series(members, entry)).filter(|(mean, _)| mean.is_finite())?;
        match self.uncertainty.get(members[0]) {
            Some(uncertainty) => uncertainty.mean.get(entry).map(|interval| [interval.low, interval.high]),
            None => is_standardized.then_some([mean - deviation, mean + deviation]),
        }
    }

    fn build_plot(&self, entries: &[usize], is_standardized: bool) -> Plot {
        let scales: Vec<(f64, f64)> =
            entries
                .iter()
                .map(|&entry| {
                    if is_standardized {
                        self.measure_entry(&self.series.concat(), entry)
                    } else {
                        (0.0, 1.0)
                    }
                })
                .collect();
        let count = self.series.len() as f64;
        let (mut marks, mut heights) = (Vec::new(), vec![0.0]);
        for (index, members) in self.series.iter().enumerate() {
            let dodge = (index as f64 + 0.5 - count / 2.0) * DODGE_PER_COMPONENT.min(MAX_DODGE / count);
            let locate = |column: usize, value: f64| {
                [column as f64 + dodge, (value - scales[column].0) / scales[column].1]
            };
            let (columns, color) = (entries.iter().copied().enumerate(), self.plot_options.color(members[0]));
            let points: Vec<_> = columns
                .clone()
                .map(|(column, entry)| locate(column, self.measure_series(members, entry).0))
                .collect();
            let create_bar = |(column, entry)| {
                let ends =
                    self.find_interval(members, entry, is_standardized)?.map(|end| locate(column, end));
                Some(ErrorBar { ends, color })
            };
            let bars: Vec<ErrorBar> = columns.filter_map(create_bar).collect();
            heights.extend(points.iter().chain(bars.iter().flat_map(|bar| &bar.ends)).map(|point| point[1]));
            marks.extend([Mark::ErrorBars(bars), Mark::Line(points.clone(), color, Stroke::Solid)]);
            marks.push(Mark::Markers(points, Marker::from_series(index), color));
        }
        marks.sort_by_key(|mark| matches!(mark, Mark::Markers(..)));
        let names = entries
            .iter()
            .enumerate()
            .map(|(column, &entry)| (column as f64, self.plot_options.model.get_entry_label(entry)));
        let x = Axis::new("", -0.5, entries.len() as f64 - 0.5).with_ticks(Ticks::Named(names.collect()));
        let y = Axis::from_values(if is_standardized { "standardised mean" } else { "probability" }, heights);
        Plot { marks, ..Plot::new(x, y.with_padding(0.05)) }
    }
}
