//! A finished run's objective and gains, for a file.

use crate::em::{Assignment, Run};
use crate::figure::{Axis, ColorRole, Figure, Mark, Marker, Plot, Point, Stroke, Ticks};

/// With more iterations than this, markers would merge into the line.
const MAX_MARKER_COUNT: usize = 60;

/// The name of the function that a run maximises.
pub fn name_objective(run: &Run) -> &'static str {
    let solver = run.solver();
    match solver.options.algorithm.get_assignment() {
        Assignment::Hard => "classification likelihood",
        _ if solver.options.is_variational() => "ELBO",
        _ if solver.options.priors.is_some() => "log posterior",
        _ if solver.data.has_labels() => "log-likelihood with labels",
        _ => "log-likelihood",
    }
}

pub fn build_history_figure(title: String, run: &Run) -> Figure {
    let history = run.history();
    let x = Axis::new("iteration", 0.0, run.iteration().max(1) as f64)
        .with_padding(0.02)
        .with_ticks(Ticks::Whole);
    let build_plot = |name: &str, ticks: Ticks, points: Vec<Point>| {
        let y =
            Axis::from_values(name, points.iter().map(|point| point[1])).with_padding(0.07).with_ticks(ticks);
        let mut plot = Plot::new(x.clone(), y);
        plot.add_line(points.clone(), ColorRole::Accent, Stroke::Solid);
        plot.marks.extend((points.len() <= MAX_MARKER_COUNT).then_some(Mark::Markers(
            points,
            Marker::Circle,
            ColorRole::Accent,
        )));
        plot
    };
    let objectives = history.iter().enumerate().map(|(iteration, &objective)| [iteration as f64, objective]);
    let mut plots = vec![build_plot(name_objective(run), Ticks::Round, objectives.collect())];
    let gains: Vec<Point> =
        (1..history.len()).map(|to| [to as f64, (history[to] - history[to - 1]).ln()]).collect();
    if gains.iter().any(|gain| gain[1].is_finite()) {
        plots.push(build_plot("gain", Ticks::Logarithmic, gains));
    }
    Figure { columns: Some(1), shares_axes: true, ..Figure::new(title, plots) }
}
