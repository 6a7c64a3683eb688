//! Two directions: the rows coloured by responsibility, with an outline for each group.

use super::groups::list_groups;
use super::outline::{Outline, list_outlines, trace_ellipse, trace_union};
use super::plot_data::PlotData;
use super::plot_options::{PlotOptions, hash_model, label_group};
use super::projection::Projection;
use super::regression::add_lines;
use super::sample::RowSample;
use crate::data::CategoryColumn;
use crate::figure::{ColorRole, Mark, Plot, Stroke};
use crate::mixture::Model;
use crate::numeric::solve_assignment;

/// A component with less of its group's weight holds a few outliers, and would distort the group's outline.
const MIN_OUTLINED_FRACTION: f64 = 0.01;

pub fn plot(plot_data: &PlotData, plot_options: &PlotOptions, axes: [usize; 2]) -> Plot {
    let projections = axes.map(|axis| &plot_data.projections[axis]);
    let mut plot = Plot::new(projections[0].axis.clone(), projections[1].axis.clone());
    let mut class_colors = Vec::new();
    let classes = plot_data.get_shown_classes(plot_options);
    if let Some(classes) = classes {
        class_colors = plot_data.choose_class_colors(classes, plot_options);
        plot.legend = class_colors.iter().copied().zip(classes.levels.iter().cloned()).collect();
    }
    let coloring = classes.map(|classes| (classes.clone(), class_colors.clone()));
    add_limits(&mut plot, plot_data, axes);
    match plot_data.trajectories.as_ref().filter(|_| axes[1] + 1 == plot_data.projections.len()) {
        Some(trajectories) => {
            let color_classes = |sample: &RowSample| Some(sample.color_classes(classes?, &class_colors));
            plot.marks.extend(trajectories.create_marks(
                plot_options,
                &projections.map(Projection::clone),
                color_classes,
            ));
        }
        None => plot.marks.push(create_points(
            plot_data,
            plot_options,
            projections.map(Projection::clone),
            coloring,
        )),
    }
    if plot_options.coloring.is_some() {
        // The true parameters do not belong to that column's levels.
        class_colors.clear();
    }
    if plot_options.model.response().is_some()
        && add_lines(&mut plot, plot_data, plot_options, axes, &class_colors)
    {
        return plot;
    }
    for (class, &color) in plot_data.truth.iter().zip(&class_colors) {
        plot.add_line(trace_ellipse(class, projections), color, Stroke::Reference);
    }
    add_outlines(&mut plot, plot_options, &list_outlines(plot_data, plot_options, axes));
    plot
}

/// One outline and one number for each group, or for each of its components if one of them is selected.
fn add_outlines(plot: &mut Plot, plot_options: &PlotOptions, outlines: &[Option<Outline>]) {
    for (group, members) in list_groups(plot_options.model).iter().enumerate() {
        let visible = members.iter().filter_map(|&member| Some((member, outlines[member].as_ref()?)));
        if plot_options.shows_components(members) {
            for (member, outline) in visible {
                plot.add_line(
                    outline.vertices.iter().copied(),
                    ColorRole::Series(group),
                    plot_options.select_stroke(member),
                );
                plot_options.label_component(plot, member, outline.center);
            }
        } else {
            let mut parts: Vec<&Outline> = visible.map(|(_, outline)| outline).collect();
            let group_weight: f64 = parts.iter().map(|outline| outline.weight).sum();
            parts.retain(|outline| outline.weight >= MIN_OUTLINED_FRACTION * group_weight);
            plot.add_line(trace_union(&parts), ColorRole::Series(group), Stroke::Outline);
            // The mean of a curved group may lie outside it, but that of its largest component cannot.
            if let Some(largest) = parts.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)) {
                label_group(plot, group, largest.center);
            }
        }
    }
}

/// The rows, coloured by a column and the colour of each of its levels if there is a `coloring`. Pixels get the larger sample.
fn create_points(
    plot_data: &PlotData,
    plot_options: &PlotOptions,
    projections: [Projection; 2],
    coloring: Option<(CategoryColumn, Vec<ColorRole>)>,
) -> Mark {
    let is_hard = plot_options.hard;
    let draw_sample = move |sample: &RowSample, judge: Option<&Model>| {
        let colors = match &coloring {
            Some((classes, class_colors)) => sample.color_classes(classes, class_colors),
            None => sample.color_rows(judge, is_hard),
        };
        Mark::Points(sample.project_points(&projections).zip(colors).collect())
    };
    let preview = draw_sample(&plot_data.sample, plot_options.judge);
    let Some(sample) = plot_data.large_sample.clone() else { return preview };
    let judge = plot_options.judge.cloned();
    preview
        .with_detail(plot_options.judge.map_or(0, hash_model), move || draw_sample(&sample, judge.as_ref()))
}

/// A dashed line at each limit of censoring or truncation, with the count of the rows that lie on it.
fn add_limits(plot: &mut Plot, plot_data: &PlotData, axes: [usize; 2]) {
    for side in 0..2 {
        let (histogram, other_axis) =
            (&plot_data.histograms[axes[side]], &plot_data.projections[axes[1 - side]].axis);
        let locate = |own: f64, fraction: f64| {
            let other = other_axis.denormalize(fraction);
            if side == 0 { [own, other] } else { [other, own] }
        };
        for &limit in &histogram.limits {
            plot.add_line([locate(limit, 0.0), locate(limit, 1.0)], ColorRole::Muted, Stroke::Dashed);
        }
        for tail in &histogram.tails {
            let anchor = locate(tail.extent[0].midpoint(tail.extent[1]), 0.95);
            plot.add_label(anchor, histogram.describe_tail(tail), ColorRole::Muted);
        }
    }
}

impl PlotData {
    /// The classes that colour the rows in place of the responsibilities.
    pub(super) fn get_shown_classes<'a>(
        &'a self,
        plot_options: &PlotOptions<'a>,
    ) -> Option<&'a CategoryColumn> {
        plot_options.coloring.or(self.dataset.truth.as_ref().filter(|_| plot_options.truth))
    }

    /// A colour for each level of `classes`.
    pub(super) fn choose_class_colors(
        &self,
        classes: &CategoryColumn,
        plot_options: &PlotOptions,
    ) -> Vec<ColorRole> {
        let colors = self.sample.color_rows(plot_options.judge, plot_options.hard);
        match_classes(classes, &self.sample.rows, &colors, plot_options.model.count_clusters())
    }
}

/// A colour for each true class: that of the component that it is matched with, while one is free.
fn match_classes(truth: &CategoryColumn, rows: &[usize], colors: &[ColorRole], k: usize) -> Vec<ColorRole> {
    let mut costs = vec![vec![0.0; k]; truth.levels.len()];
    for (&row, color) in rows.iter().zip(colors) {
        if let Some(cost) = costs
            .get_mut(truth.codes[row] as usize)
            .zip(color.series())
            .and_then(|(own, series)| own.get_mut(series))
        {
            *cost -= 1.0;
        }
    }
    let mut spare = k..;
    solve_assignment(&costs)
        .into_iter()
        .filter_map(|series| series.or_else(|| spare.next()))
        .map(ColorRole::Series)
        .collect()
}
