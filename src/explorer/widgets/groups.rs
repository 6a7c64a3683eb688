//! A sentence for each group, shortened until all of them fit.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::layout::{take_left, take_top};
use super::surface::Surface;
use crate::explorer::action::ViewAction;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::find_visible_range;
use crate::explorer::state::tasks::groups::GroupSummary;
use crate::figure::{ColorRole, select_cluster_color};
use crate::mixture::Model;
use crate::report::sentences::{Clause, format_sentence};
use crate::text::{format_count, format_percent, shorten_label};

/// In a narrower area the sentence starts below its group's label, and takes the whole width.
const MIN_HANGING_WIDTH: u16 = 40;
/// The number of clauses and how many of them keep their evidence, from the longest form of a sentence.
const SENTENCE_FORMS: [(usize, usize); 6] =
    [(usize::MAX, usize::MAX), (3, 2), (3, 1), (3, 0), (2, 0), (1, 0)];

/// The number, any name and the weight of each group, padded to one width.
pub fn build_labels(model: &Model, selected_group: Option<usize>, surface: &Surface) -> Vec<Line<'static>> {
    let build_tag = |(group, name): (usize, String)| {
        surface.tag(name, select_cluster_color(model, group), selected_group == Some(group))
    };
    let tags: Vec<Span> = model.list_cluster_names().into_iter().enumerate().map(build_tag).collect();
    let tag_width = tags.iter().map(Span::width).max().unwrap_or(0);
    let build_label = |(group, (tag, weight)): (usize, (Span<'static>, f64))| {
        let text = format!("{:>1$} ", format_percent(weight), tag_width - tag.width() + 5);
        Line::from(vec![tag, surface.span(text, select_cluster_color(model, group))])
    };
    tags.into_iter().zip(model.list_cluster_weights()).enumerate().map(build_label).collect()
}

/// Breaks lines between clauses where it can, and mutes the evidence so that the findings stand out.
fn wrap_clauses(
    clauses: &[Clause],
    evidence_count: usize,
    width: u16,
    surface: &Surface,
) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> = Vec::new();
    for (index, clause) in clauses.iter().enumerate() {
        let evidence =
            (index < evidence_count && !clause.evidence.is_empty()).then(|| format!("({})", clause.evidence));
        let separator = if index + 1 < clauses.len() { "," } else { "" };
        // One cell is reserved for the separator.
        let wrap_text = |text: &str, color| surface.wrap(text, width.saturating_sub(1), color);
        let mut spans = wrap_text(&clause.finding, ColorRole::Plain);
        spans.extend(evidence.iter().flat_map(|evidence| wrap_text(evidence, ColorRole::Muted)));
        if let Some(span) = spans.last_mut() {
            span.content.to_mut().push_str(separator);
        }
        for span in spans {
            match lines.last_mut().filter(|line| line.width() + 1 + span.width() <= usize::from(width)) {
                Some(line) => line.extend([Span::raw(" "), span]),
                None => lines.push(span.into()),
            }
        }
    }
    lines
}

/// The longest form of the sentence that fits in `line_count` lines, or else the shortest with its middle cut.
fn wrap_sentence(clauses: &[Clause], width: u16, line_count: usize, surface: &Surface) -> Vec<Line<'static>> {
    let wrap_form = |(clause_count, evidence_count): (usize, usize)| {
        let lines = wrap_clauses(&clauses[..clause_count.min(clauses.len())], evidence_count, width, surface);
        (1..=line_count).contains(&lines.len()).then_some(lines)
    };
    SENTENCE_FORMS.into_iter().find_map(wrap_form).unwrap_or_else(|| {
        let text = clauses.first().map_or_else(|| format_sentence(&[]), |clause| clause.finding.clone());
        vec![surface.plain(shorten_label(&text, usize::from(width))).into()]
    })
}

/// Takes at most `max_row_count` rows from the top of `area`.
pub fn draw(
    controller: &RunController,
    summary: &GroupSummary,
    max_row_count: usize,
    area: &mut Rect,
    surface: &mut Surface,
) {
    let (model, group_count) = (&summary.model, summary.clauses.len());
    if group_count < 2 || max_row_count == 0 {
        return;
    }
    let selected_group = controller.get_selected_group();
    let labels = build_labels(model, selected_group, surface);
    let (label_row_count, min_group_height) = if area.width < MIN_HANGING_WIDTH { (1, 3) } else { (0, 1) };
    let indent = if label_row_count == 0 { labels[0].width() } else { 0 };
    let width = area.width.saturating_sub(indent as u16);
    // If the groups need several pages, the last row says so.
    let mut remaining_row_count = max_row_count - usize::from(group_count * min_group_height > max_row_count);
    let page_size = group_count.min(remaining_row_count / min_group_height);
    let visible = find_visible_range(group_count, selected_group.unwrap_or(0), page_size);
    for group in visible.clone() {
        // The rows that a short sentence leaves go to the later ones.
        let line_count = remaining_row_count / (visible.end - group) - label_row_count;
        let lines = wrap_sentence(&summary.clauses[group], width, line_count, surface);
        let mut group_area = take_top(area, label_row_count + lines.len());
        remaining_row_count -= label_row_count + lines.len();
        if let Some(component) = model.find_largest_component(group) {
            surface.add_click_target(group_area, ViewAction::SelectComponent(component));
        }
        surface.draw_line(group_area, 0, labels[group].clone());
        take_top(&mut group_area, label_row_count);
        take_left(&mut group_area, indent);
        lines.into_iter().enumerate().for_each(|(row, line)| surface.draw_line(group_area, row, line));
    }
    if page_size < group_count {
        let text = format!("+{}: ] shows them", format_count(group_count - page_size, "group"));
        surface.draw_line(take_top(area, 1), 0, surface.muted(text));
    }
}
