//! Dialogs that are only read: the help, the notes and the glossary's definitions.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::dialog::{Dialog, DialogResult, draw_frame, get_list_step};
use super::explanation::explain_view;
use super::glossary::GLOSSARY;
use crate::explorer::action::{Action, ClickTarget, DialogId, ViewId};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::move_clamped;
use crate::explorer::terminal::Key;
use crate::explorer::widgets::bars::KeyHint;
use crate::explorer::widgets::surface::Surface;
use crate::figure::ColorRole;

pub struct HelpSection {
    pub title: &'static str,
    /// Keys, and what they do.
    pub rows: Vec<(&'static str, &'static str)>,
}

/// A row of a view's help.
pub struct ViewKey {
    pub keys: &'static str,
    /// What the keys do in this view, as its key hint says.
    pub label: &'static str,
    pub summary: &'static str,
}

/// The keys that turn from a view's help to the list of all keys.
const NEXT_PAGE_KEYS: [Key; 4] = [Key::Char('?'), Key::PageDown, Key::Right, Key::Tab];

enum Content {
    /// A paragraph, and the keys that go with it.
    Article {
        title: String,
        text: String,
        keys: Vec<ViewKey>,
    },
    Help(Vec<HelpSection>),
    Notes(Vec<String>),
}

pub struct TextDialog {
    content: Content,
    scroll: usize,
}

impl TextDialog {
    pub fn from_help(sections: Vec<HelpSection>) -> Self {
        Self { content: Content::Help(sections), scroll: 0 }
    }

    pub fn from_view(view: ViewId, controller: &RunController, keys: Vec<ViewKey>) -> Self {
        let (title, text) = (format!("The {} view", view.name()), explain_view(view, controller));
        Self { content: Content::Article { title, text, keys }, scroll: 0 }
    }

    pub fn from_term(index: usize) -> Self {
        let (title, text) = (GLOSSARY[index].format_name(), GLOSSARY[index].definition.to_owned());
        Self { content: Content::Article { title, text, keys: Vec::new() }, scroll: 0 }
    }

    fn has_next_page(&self) -> bool {
        matches!(&self.content, Content::Article { keys, .. } if !keys.is_empty())
    }

    pub fn from_notes(notes: Vec<String>) -> Self {
        Self { content: Content::Notes(notes), scroll: 0 }
    }
}

fn format_sections(sections: &[HelpSection], surface: &Surface) -> Vec<Line<'static>> {
    let key_width =
        sections.iter().flat_map(|section| &section.rows).map(|(keys, _)| keys.len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for section in sections {
        lines.extend((!lines.is_empty()).then(Line::default));
        lines.push(surface.muted(section.title).bold().into());
        let format_row = |(keys, summary): &(&str, &str)| {
            Line::from(vec![surface.plain(format!("{keys:<key_width$} ")).bold(), surface.plain(summary)])
        };
        lines.extend(section.rows.iter().map(format_row));
    }
    lines
}

/// Returns the columns of lines, and their area.
fn lay_out_help(
    sections: &[HelpSection],
    area: Rect,
    surface: &mut Surface,
) -> (Vec<Vec<Line<'static>>>, Rect) {
    let column_count = if area.width >= 78 { 2 } else { 1 };
    let columns: Vec<_> = sections
        .chunks(sections.len().div_ceil(column_count))
        .map(|sections| format_sections(sections, surface))
        .collect();
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    if area.width >= 90 && usize::from(area.height) >= height + 2 {
        return (columns, draw_frame("Keys", [84, height], area, surface));
    }
    surface.clear(Rect { width: surface.buffer.area.right() - area.x, ..area });
    surface.add_click_target(area, ClickTarget::Key(Key::Escape));
    (columns, area)
}

fn lay_out_article(
    title: &str,
    text: &str,
    keys: &[ViewKey],
    area: Rect,
    surface: &mut Surface,
) -> (Vec<Vec<Line<'static>>>, Rect) {
    let width = area.width.saturating_sub(4).clamp(20, 74);
    let mut lines: Vec<Line> =
        surface.wrap(text, width, ColorRole::Plain).into_iter().map(Line::from).collect();
    if !keys.is_empty() {
        lines.extend([Line::default(), surface.muted("Keys of this view").bold().into()]);
    }
    let label_width = keys.iter().map(|row| row.label.len()).max().unwrap_or(0);
    lines.extend(keys.iter().map(|ViewKey { keys, label, summary }| {
        Line::from(vec![
            surface.accent(format!("{keys:<7} ")).bold(),
            surface.plain(format!("{label:<label_width$}  ")),
            surface.muted(summary),
        ])
    }));
    let inner = draw_frame(title, [usize::from(width), lines.len()], area, surface);
    (vec![lines], inner)
}

fn lay_out_notes(notes: &[String], area: Rect, surface: &mut Surface) -> (Vec<Vec<Line<'static>>>, Rect) {
    let width = area.width.saturating_sub(4).clamp(20, 90);
    let format_note = |note: &String| {
        let lines = surface.wrap(note, width - 2, ColorRole::Plain).into_iter().enumerate();
        lines
            .map(|(index, text)| Line::from(vec![surface.muted(if index == 0 { "• " } else { "  " }), text]))
            .collect::<Vec<_>>()
    };
    let lines: Vec<Line> = notes.iter().flat_map(format_note).collect();
    let inner = draw_frame("Notes", [usize::from(width), lines.len()], area, surface);
    (vec![lines], inner)
}

impl Dialog for TextDialog {
    fn handle_key(&mut self, key: Key) -> Option<DialogResult> {
        if self.has_next_page() && NEXT_PAGE_KEYS.contains(&key) {
            return Some(DialogResult::Run(Action::ShowDialog(DialogId::AllKeys)));
        }
        self.scroll = move_clamped(self.scroll, get_list_step(key), usize::MAX);
        (get_list_step(key) == 0).then_some(DialogResult::Cancel)
    }

    fn draw(&mut self, area: Rect, surface: &mut Surface) {
        let (columns, inner) = match &self.content {
            Content::Article { title, text, keys } => lay_out_article(title, text, keys, area, surface),
            Content::Help(sections) => lay_out_help(sections, area, surface),
            Content::Notes(notes) => lay_out_notes(notes, area, surface),
        };
        let height = columns.iter().map(Vec::len).max().unwrap_or(0);
        self.scroll = self.scroll.min(height.saturating_sub(usize::from(inner.height)));
        let column_areas = Layout::horizontal(vec![Constraint::Fill(1); columns.len()]).split(inner);
        for (lines, &column_area) in columns.into_iter().zip(column_areas.iter()) {
            lines
                .into_iter()
                .skip(self.scroll)
                .enumerate()
                .for_each(|(row, line)| surface.draw_line(column_area, row, line));
        }
    }

    fn list_key_hints(&self) -> Vec<KeyHint> {
        let mut hints = vec![KeyHint::new(&[Key::Down, Key::Up], "scroll")];
        hints.extend(self.has_next_page().then(|| KeyHint::new(&NEXT_PAGE_KEYS[..1], "all the other keys")));
        hints.push(KeyHint::new(&[Key::Escape], "close"));
        hints
    }
}
