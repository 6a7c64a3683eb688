//! One direction: a histogram under each component's curve and their sum, with a strip of responsibilities.

use super::groups::list_groups;
use super::marginal::{Marginal, SAMPLE_COUNT, sum_curves};
use super::plot_data::PlotData;
use super::plot_options::{PlotOptions, label_group, select_cluster_color};
use super::projection::Projection;
use crate::data::CategoryColumn;
use crate::family::evaluate_normal_density;
use crate::figure::{Axis, ColorRole, Mark, Plot, Stroke, Ticks};

const CLASS_BIN_COUNT: usize = 24;

pub fn plot(plot_data: &PlotData, plot_options: &PlotOptions, along: usize) -> Plot {
    let (marginal, components) = (Marginal::new(plot_data, along), plot_options.model.list_moments());
    let Marginal { projection, histogram, .. } = marginal;
    let name = if histogram.is_estimated { "rows, with the censored ones redistributed" } else { "rows" };
    // A tail has two lines of text above it.
    let headroom = if histogram.tails.is_empty() { 1.2 } else { 1.45 };
    let y = Axis::new(name, 0.0, headroom * histogram.tallest()).with_ticks(Ticks::Whole);
    let mut plot = Plot::new(projection.axis.clone(), y);
    plot.marks.push(Mark::Bars(histogram.bars()));
    for &limit in &histogram.limits {
        plot.add_line([[limit, 0.0], [limit, plot.y.high]], ColorRole::Muted, Stroke::Dashed);
    }

    let positions = marginal.list_positions(plot_options.model, &components);
    let curves = marginal.evaluate_curves(plot_options.model, &positions);
    // Tails are left out, or they would paint the foot of the plot in the last component's colour.
    let least = plot.y.high * if plot_options.available_size.is_some() { 0.006 } else { 0.001 };
    let traced = |curve: &[f64]| -> Vec<_> {
        let shown =
            |at: usize| curve[at.saturating_sub(1)..curve.len().min(at + 2)].iter().any(|&y| y > least);
        (0..curve.len()).map(|at| [positions[at], if shown(at) { curve[at] } else { f64::NAN }]).collect()
    };
    if curves.len() > 1 {
        plot.add_line(traced(&sum_curves(&curves)), ColorRole::Plain, Stroke::Solid);
    }
    let groups = list_groups(plot_options.model);
    let sum_members = |members: &Vec<usize>| {
        sum_curves(&Vec::from_iter(members.iter().map(|&member| curves[member].clone())))
    };
    let group_curves: Vec<Vec<f64>> = groups.iter().map(sum_members).collect();
    for (group, (members, curve)) in groups.iter().zip(&group_curves).enumerate() {
        // In cells, dashed components would obscure their sum.
        if members.len() > 1
            && (plot_options.available_size.is_none() || plot_options.shows_components(members))
        {
            for &member in members {
                plot.add_line(traced(&curves[member]), ColorRole::Series(group), Stroke::Dashed);
            }
        }
        plot.add_line(traced(curve), ColorRole::Series(group), Stroke::Solid);
    }
    // In cells a dashed curve is only a few marks, and the fitted curves would cover one that is drawn before them.
    let truth_stroke = if plot_options.available_size.is_some() { Stroke::Solid } else { Stroke::Reference };
    for class in plot_data.truth.iter().filter(|_| plot_options.truth) {
        let mut log_curve = evaluate_normal_density(
            projection.of(&class.mean),
            projection.covariance(projection, class),
            &positions,
        );
        log_curve.iter_mut().for_each(|value| *value += class.weight.ln());
        plot.add_line(traced(&marginal.convert_to_rows(log_curve)), ColorRole::Good, truth_stroke);
        plot.legend = vec![(ColorRole::Good, "the truth".into())];
    }
    if let Some(noise) = curves.get(components.len()) {
        plot.add_line(traced(noise), ColorRole::Muted, Stroke::Solid);
    }
    let clearance = plot_options
        .available_size
        .map_or(0.04, |available_size| 1.3 / f64::from(available_size.height.max(8)));
    for tail in &histogram.tails {
        let expected = histogram.count_rows()
            * marginal.list_probabilities(plot_options.model, tail.bounds).iter().sum::<f64>();
        let (x, top) = (tail.extent[0].midpoint(tail.extent[1]), plot.y.denormalize(0.97));
        plot.add_label([x, top], histogram.describe_tail(tail), ColorRole::Muted);
        plot.add_label(
            [x, top - clearance * plot.y.high],
            format!("{expected:.0} expected"),
            ColorRole::Plain,
        );
    }
    let label_offset = clearance * plot.y.high;
    // The mean of a skewed component is far from its peak.
    let locate_peak = |curve: &[f64], component: usize| {
        let mean = projection.of(&components[component].mean);
        let find_higher = |peak: [f64; 2], (&x, &y): (&f64, &f64)| if y > peak[1] { [x, y] } else { peak };
        let [x, y] = positions.iter().zip(curve).fold([mean, 0.0], find_higher);
        let tail = histogram.tails.iter().find(|tail| tail.contains(x));
        let x = tail.map_or(x, |tail| tail.extent[0].midpoint(tail.extent[1]));
        [x, y + label_offset]
    };
    for (group, (members, curve)) in groups.iter().zip(&group_curves).enumerate() {
        if plot_options.shows_components(members) {
            for &member in members {
                plot_options.label_component(&mut plot, member, locate_peak(&curves[member], member));
            }
        } else {
            label_group(&mut plot, group, locate_peak(curve, members[0]));
        }
    }
    // Without true curves, the strip shows the true classes.
    plot.strip = match if plot_data.truth.is_empty() {
        plot_data.get_shown_classes(plot_options)
    } else {
        plot_options.coloring
    } {
        Some(classes) => {
            let colors = plot_data.choose_class_colors(classes, plot_options);
            plot.legend.extend(colors.iter().copied().zip(classes.levels.iter().cloned()));
            create_class_strip(plot_data, projection, classes, &colors)
        }
        None => {
            let positions: Vec<f64> = projection.axis.bin_centers(SAMPLE_COUNT).collect();
            create_responsibility_strip(&marginal, plot_options, &positions)
        }
    };
    plot
}

/// The fraction of each level of `classes` among the rows in each bin along `direction`.
fn create_class_strip(
    plot_data: &PlotData,
    projection: &Projection,
    classes: &CategoryColumn,
    colors: &[ColorRole],
) -> Vec<Vec<(ColorRole, f64)>> {
    let mut counts = vec![vec![0.0; colors.len()]; CLASS_BIN_COUNT];
    for (point, &row) in plot_data.sample.list_points().zip(&plot_data.sample.rows) {
        let position = projection.axis.normalize(projection.of(point)) * CLASS_BIN_COUNT as f64;
        let bin = counts.get_mut(position as usize).filter(|_| position >= 0.0);
        if let Some(count) = bin.and_then(|bin| bin.get_mut(classes.codes[row] as usize)) {
            *count += plot_data.dataset.get_weight(row);
        }
    }
    let normalize_bin = |bin: Vec<f64>| match bin.iter().sum::<f64>() {
        0.0 => vec![(ColorRole::Fill, 1.0)],
        total => colors.iter().zip(bin).map(|(&color, count)| (color, count / total)).collect(),
    };
    counts.into_iter().map(normalize_bin).collect()
}

pub(super) fn create_responsibility_strip(
    marginal: &Marginal,
    plot_options: &PlotOptions,
    positions: &[f64],
) -> Vec<Vec<(ColorRole, f64)>> {
    let Some(judge) = plot_options.judge else { return vec![vec![(ColorRole::Fill, 1.0)]] };
    let curves = marginal.evaluate_log_curves(judge, positions);
    let shares = |at: usize| {
        let largest = curves.iter().map(|curve| curve[at]).fold(f64::MIN, f64::max);
        if largest == f64::MIN {
            return vec![(ColorRole::Fill, 1.0)];
        }
        let part = |curve: &Vec<f64>| {
            if plot_options.hard { f64::from(curve[at] == largest) } else { (curve[at] - largest).exp() }
        };
        let parts = judge.sum_by_cluster(&curves.iter().map(part).collect::<Vec<_>>());
        let total = parts.iter().sum::<f64>().max(1.0);
        parts
            .iter()
            .enumerate()
            .map(|(cluster, part)| (select_cluster_color(judge, cluster), part / total))
            .collect()
    };
    (0..positions.len()).map(shares).collect()
}
