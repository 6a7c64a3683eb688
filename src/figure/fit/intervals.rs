//! The profile plot of latent class and latent profile analysis: each component's means across the columns.

use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use crate::family::Scale;
use crate::figure::{Axis, ColorRole, ErrorBar, Figure, Mark, Marker, Plot, Stroke, Ticks};
use crate::numeric::Moments;
use crate::search::Uncertainty;

/// The components are moved apart over this fraction of the distance between columns, so that their bars show.
const MAX_DODGE: f64 = 0.5;
const DODGE_PER_COMPONENT: f64 = 0.07;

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
    let profiles = Profiles { plot_options, components: &components, uncertainty };
    let plots =
        [(means, true), (probabilities, false)].into_iter().filter(|(entries, _)| !entries.is_empty());
    let plots =
        plots.map(|(entries, is_standardized)| profiles.build_plot(&entries, is_standardized)).collect();
    let mut legend = plot_options.list_legend();
    legend.truncate(components.len());
    Figure {
        legend,
        columns: Some(1),
        ..Figure::new(plot_data.format_title(plot_options.model) + bars, plots)
    }
}

struct Profiles<'a> {
    plot_options: &'a PlotOptions<'a>,
    components: &'a [Moments],
    uncertainty: &'a [Uncertainty],
}

impl Profiles<'_> {
    /// The mean and the standard deviation of one entry over all the components.
    fn measure_entry(&self, entry: usize) -> (f64, f64) {
        let total_weight: f64 = self.components.iter().map(|own| own.weight).sum();
        let average = |get_value: &dyn Fn(&Moments) -> f64| {
            self.components.iter().map(|own| own.weight * get_value(own)).sum::<f64>() / total_weight
        };
        let mean = average(&|own| own.mean[entry]);
        let variance = average(&|own| (own.mean[entry] - mean).powi(2) + own.covariance.get(entry, entry));
        (mean, variance.sqrt().max(f64::MIN_POSITIVE))
    }

    fn find_interval(&self, component: usize, entry: usize, is_standardized: bool) -> Option<[f64; 2]> {
        let own = &self.components[component];
        match self.uncertainty.get(component) {
            Some(uncertainty) => uncertainty.mean.get(entry).map(|interval| [interval.low, interval.high]),
            None => {
                is_standardized.then(|| [-1.0, 1.0].map(|sign| own.mean[entry] + sign * own.deviation(entry)))
            }
        }
    }

    fn build_plot(&self, entries: &[usize], is_standardized: bool) -> Plot {
        let scales: Vec<(f64, f64)> = entries
            .iter()
            .map(|&entry| if is_standardized { self.measure_entry(entry) } else { (0.0, 1.0) })
            .collect();
        let count = self.components.len() as f64;
        let (mut marks, mut heights) = (Vec::new(), vec![0.0]);
        for (index, component) in self.components.iter().enumerate() {
            let dodge = (index as f64 + 0.5 - count / 2.0) * DODGE_PER_COMPONENT.min(MAX_DODGE / count);
            let locate = |column: usize, value: f64| {
                [column as f64 + dodge, (value - scales[column].0) / scales[column].1]
            };
            let (columns, color) = (entries.iter().copied().enumerate(), ColorRole::Series(index));
            let points: Vec<_> =
                columns.clone().map(|(column, entry)| locate(column, component.mean[entry])).collect();
            let create_bar = |(column, entry)| {
                let ends = self.find_interval(index, entry, is_standardized)?.map(|end| locate(column, end));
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
