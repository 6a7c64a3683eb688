//! The lines that open the Columns and Fit views: the progress of the choice of a model, and then its verdict.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::layout::take_top;
use super::surface::{Surface, truncate_span};
use crate::cluster::Verdict;
use crate::explorer::state::controller::RunController;
use crate::figure::{ColorRole, gauge};
use crate::mixture::Model;
use crate::report::format_verdict;
use crate::text::format_count;

const BAR_WIDTH: usize = 20;
/// The rows of the view for each row that these lines may take.
const ROWS_PER_LINE: usize = 8;

/// Takes its lines from the top of `area`. `model` is the displayed one.
pub fn draw(controller: &RunController, model: &Model, area: &mut Rect, surface: &mut Surface) {
    let lines: Vec<Line> = if controller.is_selecting_model() {
        vec![build_progress_line(controller, surface)]
    } else {
        let wrap_text = |text: String| surface.wrap(&text, area.width, ColorRole::Plain);
        let spans = describe_verdict(controller, model).into_iter().flat_map(wrap_text);
        spans.map(|span| span.bold().into()).collect()
    };
    let row_count = lines.len().min(usize::from(area.height) / ROWS_PER_LINE);
    surface.draw_paragraph(take_top(area, row_count), lines);
}

/// The same in the first row of `area`, in terms of groups alone.
pub fn draw_short(controller: &RunController, area: Rect, surface: &mut Surface) {
    let line = match controller.displayed_model() {
        Some(model) if !controller.is_selecting_model() => {
            let span = surface.plain(format_short_verdict(controller, model.count_clusters())).bold();
            truncate_span(&span, usize::from(area.width)).into()
        }
        Some(_) => build_progress_line(controller, surface),
        None => surface.muted("choosing a start...").into(),
    };
    surface.draw_line(area, 0, line);
}

fn format_short_verdict(controller: &RunController, group_count: usize) -> String {
    let groups = format_count(group_count, "group");
    let outcome = controller.get_displayed_outcome().and_then(|outcome| outcome.verdict.as_ref());
    // The verdict is on the default cut of the tree.
    let Some((verdict, tree)) =
        outcome.filter(|(_, tree)| tree.list_clusters(tree.supported_count).len() == group_count)
    else {
        return format!("{groups} in the current fit.");
    };
    match (verdict, tree.list_separated_sets().len()) {
        (Verdict::Single, _) => "No evidence of groups: one component fits best.".to_owned(),
        _ if group_count == 1 => "No clear groups: this may be one population of another shape.".to_owned(),
        (Verdict::Overlapping, _) => {
            format!("{groups} that overlap: no gap is evident, so this may be one population.")
        }
        (_, set_count) if set_count == group_count => format!("{groups}, separated by gaps in the density."),
        (_, set_count) => {
            format!("{groups}, separated in part: gaps in the density divide them into {set_count} sets.")
        }
    }
}

/// `None` once the displayed run has left the search's answer.
fn describe_verdict(controller: &RunController, model: &Model) -> Option<String> {
    let outcome = controller.get_displayed_outcome()?;
    let (verdict, tree) = outcome.verdict.as_ref()?;
    Some(format_verdict(*verdict, tree, model.count_clusters(), &outcome.result.candidates))
}

fn build_progress_line(controller: &RunController, surface: &Surface) -> Line<'static> {
    let fraction = controller.selection.get_fraction();
    let filled = gauge(fraction * BAR_WIDTH as f64);
    let remainder = "─".repeat(BAR_WIDTH.saturating_sub(filled.chars().count()));
    let leader = controller.get_leader_component_count().map(|count| format_count(count, "component"));
    Line::from(vec![
        surface.plain("Choosing the model ").bold(),
        surface.accent(filled),
        surface.span(remainder, ColorRole::Faint),
        surface.plain(format!(" {:>3.0}%", 100.0 * fraction)),
        surface.plain(leader.map_or_else(String::new, |leader| format!("  Best so far: {leader}"))),
    ])
}
