//! Splitting an area.

use ratatui::layout::Rect;

use super::surface::Surface;
use crate::figure::ColorRole;

const MIN_WIDTH_FOR_SIDE_PANEL: u16 = 64;

/// Splits an area into a main part and a side panel, and draws a rule between them. The panel takes `fraction`
/// of an 80-column screen and a quarter of any further width. On a narrow screen it is empty.
pub fn split_side_panel(area: Rect, fraction: f64, surface: &mut Surface) -> [Rect; 2] {
    if area.width < MIN_WIDTH_FOR_SIDE_PANEL {
        return [area, Rect { x: area.right(), width: 0, ..area }];
    }
    let panel_width = (fraction * 78.0 + 0.25 * (f64::from(area.width) - 78.0)) as u16;
    let main = Rect { width: area.width - panel_width - 3, ..area };
    let rule = Rect { x: main.right() + 1, width: 1, ..area };
    for row in 0..usize::from(area.height) {
        surface.draw_line(rule, row, surface.span("│", ColorRole::Faint));
    }
    [main, Rect { x: rule.x + 2, width: panel_width, ..area }]
}

/// Removes up to `row_count` rows from the top of `area`, and returns them.
pub fn take_top(area: &mut Rect, row_count: usize) -> Rect {
    let top = Rect { height: row_count.min(usize::from(area.height)) as u16, ..*area };
    (area.y, area.height) = (top.bottom(), area.height - top.height);
    top
}

pub fn take_bottom(area: &mut Rect, row_count: usize) -> Rect {
    let height = row_count.min(usize::from(area.height)) as u16;
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

pub fn take_left(area: &mut Rect, column_count: usize) -> Rect {
    let left = Rect { width: column_count.min(usize::from(area.width)) as u16, ..*area };
    (area.x, area.width) = (left.right(), area.width - left.width);
    left
}

pub fn take_right(area: &mut Rect, column_count: usize) -> Rect {
    let width = column_count.min(usize::from(area.width)) as u16;
    area.width -= width;
    Rect { x: area.right(), width, ..*area }
}

/// Draws a horizontal rule with a title in the first row of `area`.
pub fn draw_rule(area: Rect, title: Vec<ratatui::text::Span<'static>>, surface: &mut Surface) {
    let [lead, tail] = ["── ".to_owned(), format!(" {}", "─".repeat(usize::from(area.width)))]
        .map(|text| surface.span(text, ColorRole::Faint));
    surface.draw_line(area, 0, [vec![lead], title, vec![tail]].concat());
}
