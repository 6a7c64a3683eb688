//! One line on what has just happened to the run, in its own numbers.

use super::format::{format_at_scale, format_gain};
use crate::em::{Algorithm, Stop};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::frame::Frame;
use crate::explorer::state::player::Phase;
use crate::family::Scale;
use crate::figure::name_objective;
use crate::mixture::Mixture;
use crate::search::ComponentDiagnostic;
use crate::text::{format_count, format_list};

/// An end this far below the best is another optimum, rather than the same one with an earlier stop.
const MIN_OPTIMUM_GAP: f64 = 0.05;

/// What the user must not miss about a run that has ended.
pub struct RunWarning {
    pub text: String,
    /// Whether `f` leads to a better fit.
    pub has_better_fit: bool,
}

pub fn find_warning(controller: &RunController) -> Option<RunWarning> {
    let frame = controller.player.current_frame().filter(|frame| frame.stop.is_some())?;
    // The smoothed criterion chose its components for what they are apart from their narrowness, so those are only noted.
    let winner = controller.get_displayed_outcome().and_then(|outcome| outcome.result.candidates.first());
    if winner.is_some_and(|winner| winner.smoothed.is_some()) {
        return None;
    }
    let diagnostic =
        frame.diagnostics.iter().find_map(|&diagnostic| describe_diagnostic(controller, diagnostic));
    let remedy = match controller.best_objective().map(|best| best - frame.run.objective()) {
        Some(_) if frame.is_degenerate() => Some("a non-degenerate fit exists".to_owned()),
        Some(gap) if gap > MIN_OPTIMUM_GAP.max(10.0 * frame.tolerance()) => Some(format!(
            "a better fit exists (+{})",
            if gap < 1.0 { format_gain(gap) } else { format!("{gap:.1}") }
        )),
        _ => None,
    };
    let has_better_fit = remedy.is_some();
    let clauses: Vec<String> = diagnostic.into_iter().chain(remedy).collect();
    (!clauses.is_empty()).then(|| RunWarning { text: clauses.join("; "), has_better_fit })
}

fn describe_diagnostic(controller: &RunController, diagnostic: ComponentDiagnostic) -> Option<String> {
    let model = controller.displayed_model()?;
    let format_number = |index: usize| model.format_component_number(index);
    Some(match diagnostic {
        ComponentDiagnostic::Empty(index) => format!("component {} is empty", format_number(index)),
        ComponentDiagnostic::Coincident(first, second) => {
            format!("components {} and {} are identical", format_number(first), format_number(second))
        }
        ComponentDiagnostic::Degenerate(index) => format!("component {} has collapsed", format_number(index)),
        ComponentDiagnostic::PointMass { .. } => return None,
    })
}

pub fn describe_last_step(controller: &RunController) -> String {
    let player = &controller.player;
    let Some(frame) = player.current_frame() else { return String::new() };
    if controller.config.search_outcome().is_some() && frame.run.iteration() == 0 {
        return "The best fit that the search found, as emscope fit reports it.".to_owned();
    }
    match (player.phase, &frame.previous, frame.stop) {
        (Phase::AfterEStep, ..) => describe_e_step(frame, controller.config.model.has_hard_assignment()),
        (Phase::AfterConditionalStep(index), ..) => {
            let step = &frame.conditional_steps[index];
            let gain = step
                .q_gain
                .map_or_else(String::new, |gain| format!(", and Q is up {} so far", format_gain(gain)));
            format!("CM-step {}: only the {}s move{gain}.", index + 1, step.part)
        }
        (.., Some(stop)) => describe_stop(controller, frame, stop),
        (_, None, _) if player.is_playing() => String::new(),
        (_, None, _) => "The start. Each row's component is a latent variable: e does the E-step.".to_owned(),
        (_, Some(previous), _) => {
            let largest_move = describe_largest_move(controller, previous.mixture(), frame.run.mixture());
            let gain = format_gain((frame.run.objective() - previous.objective()).max(0.0));
            let step = match controller.config.model.algorithm {
                Algorithm::Ecm => "Last CM-step",
                Algorithm::Gem => "Partial M-step",
                _ => "M-step",
            };
            let objective =
                if frame.run.objective() == frame.run.log_likelihood() { "log L" } else { "the objective" };
            match frame.q_gain {
                Some(q_gain) => {
                    format!("{step}: {largest_move}Q rose by {}, {objective} by {gain}.", format_gain(q_gain))
                }
                None => format!("{step}: {largest_move}the {} rose by {gain}.", name_objective(&frame.run)),
            }
        }
    }
}

fn describe_e_step(frame: &Frame, is_hard: bool) -> String {
    let counts = frame
        .run
        .get_counts()
        .iter()
        .map(|&count| format!("{count:.*}", usize::from(!is_hard && count < 1e4)));
    let counts = format_list(counts, 3);
    if is_hard {
        format!("E-step: each row goes to its likeliest component; they get {counts}.")
    } else {
        format!("E-step: Bayes' rule gives responsibilities that sum to {counts}.")
    }
}

/// The mean that moved furthest relative to its column's range, as the opening of a sentence.
fn describe_largest_move(controller: &RunController, from: &Mixture, to: &Mixture) -> String {
    let (plot_data, family) = (&controller.dataset.plot_data, controller.dataset.family());
    let measure_change = |(entry, (to, from)): (usize, (&f64, &f64))| match family.get_scale(entry) {
        Scale::Circular { period } => to - from - period * ((to - from) / period).round(),
        _ => to - from,
    };
    let projections = &plot_data.projections[..plot_data.sample.column_count];
    let moves = from.components.iter().zip(&to.components).enumerate().flat_map(|(index, (from, to))| {
        let changes = to.mean.iter().zip(&from.mean).enumerate().map(measure_change).zip(projections);
        changes.map(move |(change, direction)| (index, change, change.abs() / direction.axis.span()))
    });
    let largest =
        moves.filter(|&(.., fraction)| fraction > 1e-12).max_by(|left, right| left.2.total_cmp(&right.2));
    largest.map_or_else(String::new, |(index, change, _)| {
        format!("mean {} moved by {}; ", index + 1, format_at_scale(change, change.abs()))
    })
}

fn describe_stop(controller: &RunController, frame: &Frame, stop: Stop) -> String {
    let iterations = format_count(frame.run.iteration(), "iteration");
    match (stop, controller.best_objective()) {
        _ if controller.is_selecting_model() => "The model is still being chosen.".to_owned(),
        (Stop::Converged, Some(_)) => {
            format!("Converged after {iterations}. A wider search found nothing better.")
        }
        (Stop::Converged, None) if controller.is_searching() => {
            format!("Converged after {iterations}. Searching for a better optimum...")
        }
        (Stop::Converged, None) => format!("Converged after {iterations}."),
        (Stop::Stationary, _) => {
            format!("A stationary point after {iterations}, which need not be an optimum.")
        }
        (Stop::Failed, _) => format!("A step failed after {iterations}, at the limits of floating point."),
        (Stop::Plateau, _) => "Stopped on a plateau: K is more than the rows support.".to_owned(),
        _ => {
            format!("The limit of {iterations} is reached, which --max-iter raises.")
        }
    }
}

/// Everything worth knowing about the data and the run.
pub fn list_notes(controller: &RunController) -> Vec<String> {
    let dataset = &controller.dataset;
    let credit = dataset
        .table()
        .sample
        .map(|sample| format!("@{}: {}. Source: {}.", sample.name, sample.about, sample.credit));
    let model = format!(
        "Columns: {}. Family: {}.",
        format_list(dataset.template.columns(), 12),
        dataset.family().spec.format_families()
    );
    let data_notes = dataset.plot_data.dataset.notes.iter().map(|note| note.message.clone());
    let diagnostics = controller.player.current_frame().into_iter().flat_map(|frame| &frame.diagnostics);
    let diagnostics = diagnostics.filter_map(|&diagnostic| describe_diagnostic(controller, diagnostic));
    let covariance_type = controller.config.model.describe_covariance_type();
    credit.into_iter().chain([model]).chain(covariance_type).chain(data_notes).chain(diagnostics).collect()
}
