//! The lines that open the Fit view: the progress of the choice of a model, and then its verdict.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::layout::take_top;
use super::surface::Surface;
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

/// `None` once the displayed run has left the search's answer.
fn describe_verdict(controller: &RunController, model: &Model) -> Option<String> {
    let frame = controller.player.current_frame()?;
    let outcome = controller.config.search_outcome().filter(|_| frame.run.iteration() == 0)?;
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
