//! The run so far: its objective as a chart, and each iteration's gain as a sparkline.

use ratatui::layout::Rect;

use super::format::format_gain;
use super::layout::{take_bottom, take_top};
use super::surface::Surface;
use super::table::TextTable;
use crate::em::Run;
use crate::explorer::action::{Action, ClickTarget, ViewId};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::search::SearchOutcome;
use crate::figure::{
    Axis, CandidateRanking, ColorRole, Plot, Point, Stroke, Ticks, name_objective, sparkline,
};
use crate::search::Criterion;
use crate::text::format_count;

/// A logarithmic axis, since the first few iterations gain the most.
pub fn build_iteration_axis(max_iteration: usize) -> Axis {
    let end = max_iteration.max(10);
    let ticks = [0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000].into_iter().filter(|&tick| tick <= end);
    let ticks = ticks.map(|tick| (locate_iteration(tick), tick.to_string())).collect();
    Axis::new("iterations", 0.0, locate_iteration(end)).with_ticks(Ticks::Named(ticks))
}

pub fn locate_iteration(iteration: usize) -> f64 {
    (iteration as f64).ln_1p()
}

/// As many of the iterations up to `last` as that axis can resolve.
fn thin_iterations(last: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(0), move |&iteration| {
        (iteration < last).then(|| (iteration + 1 + iteration / 10).min(last))
    })
}

pub fn build_curve(history: &[f64]) -> Vec<Point> {
    thin_iterations(history.len() - 1)
        .map(|iteration| [locate_iteration(iteration), history[iteration]])
        .collect()
}

pub fn draw(controller: &RunController, run: &Run, mut area: Rect, surface: &mut Surface) {
    if let Some(outcome) = controller.config.search_outcome().filter(|_| run.iteration() == 0) {
        return draw_search_summary(outcome, area, surface);
    }
    let sparkline_area = take_bottom(&mut area, 1);
    if area.height >= 24 {
        let row_count = usize::from(area.height) * 2 / 5;
        surface.draw_plot(take_bottom(&mut area, row_count), &build_gain_plot(run));
        take_bottom(&mut area, 1);
    }
    if area.height >= 3 {
        surface.draw_plot(area, &build_objective_plot(run, controller.best_objective()));
    }
    let history = run.history();
    let bar_count = usize::from(sparkline_area.width).saturating_sub(14);
    let gains: Vec<f64> = history[history.len().saturating_sub(bar_count + 1)..]
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .collect();
    let Some(&last_gain) = gains.last() else { return };
    // Gains fall by orders of magnitude, so the bars show their logarithms.
    let max_exponent = gains.iter().copied().fold(1.0, f64::max).log10();
    let bars =
        sparkline(gains.iter().map(|gain| ((gain.max(0.0).log10() + 5.0) / (max_exponent + 5.0)).max(0.01)));
    let spans = vec![
        surface.muted("gain "),
        surface.accent(bars),
        surface.muted(format!(" {}", format_gain(last_gain.max(0.0)))),
    ];
    surface.draw_line(sparkline_area, 0, spans);
}

/// A searched fit has no history of its own, so this shows the runners-up: other models, or else other optima.
fn draw_search_summary(outcome: &SearchOutcome, mut area: Rect, surface: &mut Surface) {
    let (result, criterion) = (&outcome.result, outcome.analysis.space.criterion);
    let row_count = usize::from(area.height).saturating_sub(2).min(8);
    let (title, view, mut table);
    if let Some(winner) = result.candidates.first() {
        (title, view) =
            (format!("best of {}", format_count(result.candidates.len(), "model")), ViewId::ChooseK);
        let ranking = CandidateRanking::new(&result.candidates, criterion);
        table = TextTable::new(&[1]).with_header(["K", "", name_score_column(criterion)], surface);
        for (rank, candidate) in
            result.candidates.iter().filter(|candidate| candidate.is_acceptable()).take(row_count).enumerate()
        {
            let score = format_score(rank, candidate.score(criterion), winner.score(criterion));
            let shape = match candidate.product.spec == winner.product.spec {
                true if outcome.has_covariances() => candidate.shape.name().to_owned(),
                true => String::new(),
                false => ranking.name_family(candidate).unwrap_or_default(),
            };
            table.push(vec![
                surface.plain(candidate.k.to_string()),
                surface.plain(shape),
                surface.plain(score),
            ]);
        }
    } else {
        (title, view) = (format!("best of {}", format_count(result.tally.starts, "start")), ViewId::Starts);
        table = TextTable::new(&[]).with_header(["optimum", "objective"], surface);
        for (rank, optimum) in
            result.optima.iter().filter(|optimum| optimum.sound).take(row_count).enumerate()
        {
            let score = format!("{:.2}", optimum.objective);
            table.push(vec![surface.muted((rank + 1).to_string()), surface.plain(score)]);
        }
    }
    surface.add_click_target(area, ClickTarget::Action(Action::ShowView(view)));
    surface.draw_line(take_top(&mut area, 1), 0, surface.muted(title));
    table.draw(area, surface);
}

/// A side panel has no room for the smoothed criterion's label.
pub fn name_score_column(criterion: Criterion) -> &'static str {
    if criterion == Criterion::Smoothed { "score" } else { criterion.get_label() }
}

/// The winner's score, or another's difference from it.
pub fn format_score(rank: usize, score: f64, best_score: f64) -> String {
    match rank {
        0 => format!("{score:.2}"),
        _ if score < best_score => format_gain(score - best_score),
        _ => format!("+{}", format_gain(score - best_score)),
    }
}

/// The axis grows in jumps, so that the curve does not shift on every frame.
fn build_run_axis(run: &Run) -> Axis {
    let end = [10, 30, 100, 300, 1000, 10_000].into_iter().find(|&end| end >= run.iteration());
    build_iteration_axis(end.unwrap_or_else(|| run.iteration().next_power_of_two()))
}

fn build_objective_plot(run: &Run, best_objective: Option<f64>) -> Plot {
    let history = run.history();
    let high = best_objective.unwrap_or(f64::MIN).max(run.objective());
    let name = name_objective(run).replace("log-likelihood", "log L");
    let y = Axis::new(name, history[0].min(high - 0.2), high).with_padding(0.05);
    let mut plot = Plot::new(Axis { name: String::new(), ..build_run_axis(run) }, y);
    if let Some(best) = best_objective {
        plot.add_line([[0.0, best], [plot.x.high, best]], ColorRole::Muted, Stroke::Dashed);
        plot.legend.push((ColorRole::Muted, "best found".to_owned()));
    }
    // The first point is repeated, so that iteration 0 alone is drawn as a dot.
    plot.add_line(
        [[0.0, history[0]]].into_iter().chain(build_curve(history)),
        ColorRole::Accent,
        Stroke::Solid,
    );
    plot
}

fn build_gain_plot(run: &Run) -> Plot {
    let history = run.history();
    let locate_gain = |iteration: usize| {
        [locate_iteration(iteration), (history[iteration] - history[iteration - 1]).max(1e-7).ln()]
    };
    let points: Vec<Point> = thin_iterations(run.iteration()).skip(1).map(locate_gain).collect();
    let y = Axis::from_values(
        "gain per iteration",
        points.iter().map(|point| point[1]).chain([1e-5f64.ln(), 11f64.ln()]),
    );
    let mut plot = Plot::new(build_run_axis(run), y.with_ticks(Ticks::Logarithmic));
    plot.add_line(points, ColorRole::Accent, Stroke::Solid);
    plot
}
