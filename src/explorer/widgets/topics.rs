//! Topics in text: each one's weight, its most distinctive words and its most typical documents.

use ratatui::layout::Rect;
use ratatui::style::Stylize;

use super::layout::{take_left, take_top};
use super::surface::{Surface, truncate_span};
use crate::explorer::action::ViewAction;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::find_visible_range;
use crate::explorer::state::tasks::rows::find_typical_documents;
use crate::figure::{ColorRole, gauge};
use crate::mixture::Model;
use crate::text::format_percent;

const DOCUMENT_INDENT: usize = 5;

pub fn draw(controller: &RunController, model: &Model, mut area: Rect, surface: &mut Surface) {
    let (topic_count, display) = (model.mixture.k(), &controller.display);
    let rows_per_topic = (usize::from(area.height + 1) / topic_count).clamp(1, 9);
    let document_count = rows_per_topic.saturating_sub(if rows_per_topic > 2 { 2 } else { 1 });
    let documents = find_typical_documents(&controller.dataset, model, document_count);
    for index in find_visible_range(
        topic_count,
        display.active_component(),
        usize::from(area.height + 1) / rows_per_topic,
    ) {
        let (mut topic_area, color) = (take_top(&mut area, rows_per_topic), ColorRole::Series(index));
        surface.add_click_target(topic_area, ViewAction::SelectComponent(index));
        let weight = model.components()[index].weight;
        let mut spans = vec![
            surface.tag(
                format!("{:<2}", model.component_name(index)),
                color,
                display.selected_component == Some(index),
            ),
            surface.span(
                format!(" {:>4} {:<8} ", format_percent(weight), gauge((16.0 * weight).min(8.0))),
                color,
            ),
        ];
        let mut used_width: usize = spans.iter().map(|span| span.width()).sum();
        let words =
            model.top_words(index, 24).into_iter().map(|word| surface.span(format!("{word} "), color).bold());
        spans.extend(words.take_while(|word| {
            used_width += word.width();
            used_width <= usize::from(topic_area.width)
        }));
        surface.draw_line(take_top(&mut topic_area, 1), 0, spans);
        take_left(&mut topic_area, DOCUMENT_INDENT);
        for (row, text) in documents[index].iter().enumerate() {
            surface.draw_line(
                topic_area,
                row,
                truncate_span(&surface.muted(text), usize::from(topic_area.width)),
            );
        }
    }
}
