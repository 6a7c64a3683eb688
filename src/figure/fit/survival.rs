//! Right-censored times: the survival curves of the mixture and its components over the Kaplan–Meier estimate.

use super::curves::create_responsibility_strip;
use super::kaplan_meier::KaplanMeier;
use super::marginal::{Marginal, SAMPLE_COUNT, sum_curves};
use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use crate::family::Scale;
use crate::figure::{Axis, Bar, ColorRole, Mark, Plot, Point, Stroke};
use crate::mixture::Model;

/// Half the height of a mark of censoring, in units of survival.
const TICK_LENGTH: f64 = 0.015;
/// The space beyond the follow-up, as a fraction of its length, and above a survival of 1.
const MARGIN: f64 = 0.02;

/// For each component, the probability of an event after each of `times`.
fn evaluate_survival(model: &Model, entry: usize, times: &[f64]) -> Vec<Vec<f64>> {
    let (parameters, is_count) = (model.get_parameters(), model.product.get_scale(entry) == Scale::Count);
    let evaluate = |index: usize, time: f64| {
        // Bounds are inclusive, which matters only for counts.
        let bounds = [if is_count { time.floor() + 1.0 } else { time }, f64::INFINITY];
        model.product.compute_probability(&parameters, index, entry, bounds).unwrap_or(f64::NAN)
    };
    (0..parameters.k()).map(|index| times.iter().map(|&time| evaluate(index, time)).collect()).collect()
}

/// Shades the area under the estimate, as the bars of a histogram are shaded under a density.
fn add_estimate(plot: &mut Plot, estimate: &KaplanMeier, is_on_screen: bool) {
    let ([origin, end], vertices) = (estimate.get_range(), estimate.list_vertices());
    let area = Mark::Polygon([&vertices[..], &[[end, 0.0], [origin, 0.0]]].concat(), ColorRole::Fill);
    let ticks = estimate.censored.iter().flat_map(|&[time, survival]| {
        [[time, survival - TICK_LENGTH], [time, survival + TICK_LENGTH], [f64::NAN; 2]]
    });
    let outline = Mark::Line(vertices, ColorRole::Muted, Stroke::Solid);
    let ticks = Mark::Line(ticks.collect(), ColorRole::Muted, Stroke::Hairline);
    if !is_on_screen {
        return plot.marks.extend([area, outline, ticks]);
    }
    let create_bar = |pair: &[Point]| Bar {
        left: pair[0][0],
        right: pair[1][0],
        height: pair[0][1],
        color: ColorRole::Fill,
    };
    let bars = Mark::Bars(estimate.steps.windows(2).map(create_bar).collect());
    // In cells, the marks of censoring would blur the curve.
    let hidden_ticks =
        Mark::Bars(Vec::new()).with_detail(estimate.censored.len() as u64, move || ticks.clone());
    plot.marks.extend([bars.with_detail(0, move || area.clone()), outline, hidden_ticks]);
}

pub(super) fn build_survival_plot(
    plot_data: &PlotData,
    plot_options: &PlotOptions,
    entry: usize,
    estimate: &KaplanMeier,
) -> Plot {
    let (model, marginal) = (plot_options.model, Marginal::new(plot_data, entry));
    let ([origin, end], is_on_screen) = (estimate.get_range(), plot_options.available_size.is_some());
    let x = Axis::new(model.get_entry_name(entry), origin, end + MARGIN * (end - origin));
    let mut plot = Plot::new(x, Axis::new("survival", 0.0, 1.0 + MARGIN));
    add_estimate(&mut plot, estimate, is_on_screen);

    // The model is not drawn beyond the follow-up, where no row informs it.
    let times: Vec<f64> = (0..=2 * SAMPLE_COUNT)
        .map(|index| origin + (end - origin) * (index as f64 / (2 * SAMPLE_COUNT) as f64))
        .collect();
    let to_points =
        |curve: &[f64]| -> Vec<Point> { times.iter().zip(curve).map(|(&x, &y)| [x, y]).collect() };
    let curves = evaluate_survival(model, entry, &times);
    for (index, curve) in curves.iter().enumerate() {
        plot.add_line(to_points(curve), plot_options.color(index), Stroke::Solid);
    }
    if curves.len() > 1 {
        let apply_weight = |(curve, weight): (&Vec<f64>, f64)| curve.iter().map(|y| weight * y).collect();
        let weighted: Vec<Vec<f64>> =
            curves.iter().zip(marginal.list_weights(model)).map(apply_weight).collect();
        plot.add_line(to_points(&sum_curves(&weighted)), ColorRole::Plain, Stroke::Solid);
    }
    let clearance = plot_options.available_size.map_or(0.03, |size| 1.3 / f64::from(size.height.max(8)));
    for (index, curve) in curves.iter().enumerate() {
        // Each number is where its curve is three quarters of the way down, since all start at the same point.
        let level = 0.25 * curve[0] + 0.75 * curve[curve.len() - 1];
        let sample = curve.iter().position(|&y| y <= level).unwrap_or(0);
        let sample = if curve[0] - level < clearance { curve.len() * 3 / 4 } else { sample };
        let offset = if curve[sample] + clearance < 1.0 { clearance } else { -clearance };
        plot_options.label_component(
            &mut plot,
            index,
            [times[sample] + 0.01 * (end - origin), curve[sample] + offset],
        );
    }
    if is_on_screen {
        let scale = model.product.get_scale(entry);
        let positions: Vec<f64> =
            plot.x.bin_centers(SAMPLE_COUNT).map(|time| scale.to_position(time.min(end))).collect();
        plot.strip = create_responsibility_strip(&marginal, plot_options, &positions);
        plot.y.name.push_str(", over Kaplan-Meier (shaded)");
    }
    plot
}
