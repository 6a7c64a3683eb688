//! A dialog that asks for one line of text.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::dialog::{Dialog, DialogResult, PromptId, draw_frame};
use super::text_field::TextField;
use crate::explorer::terminal::Key;
use crate::explorer::widgets::bars::KeyHint;
use crate::explorer::widgets::surface::Surface;
use crate::figure::ColorRole;

const WIDTH: u16 = 68;

pub struct PromptDialog {
    id: PromptId,
    title: String,
    help: String,
    field: TextField,
    error: Option<String>,
}

impl PromptDialog {
    pub fn new(id: PromptId, title: impl Into<String>, help: impl Into<String>, initial_text: &str) -> Self {
        Self { id, title: title.into(), help: help.into(), field: TextField::new(initial_text), error: None }
    }
}

impl Dialog for PromptDialog {
    fn handle_key(&mut self, key: Key) -> Option<DialogResult> {
        self.error = None;
        self.field.handle_key(key);
        match key {
            Key::Escape => Some(DialogResult::Cancel),
            Key::Enter if !self.field.text.trim().is_empty() => {
                Some(DialogResult::Text(self.id, self.field.text.trim().to_owned()))
            }
            _ => None,
        }
    }

    fn handle_paste(&mut self, text: &str) {
        self.field.paste(text);
    }

    fn show_error(&mut self, message: &str) -> bool {
        self.error = Some(message.to_owned());
        true
    }

    fn draw(&mut self, area: Rect, surface: &mut Surface) {
        let width = WIDTH.min(area.width.saturating_sub(4));
        let (message, color) =
            self.error.as_ref().map_or((&self.help, ColorRole::Muted), |error| (error, ColorRole::Warning));
        let mut lines = vec![Line::from(self.field.render("> ", width, surface))];
        lines.extend(surface.wrap(message, width, color).into_iter().map(Line::from));
        let inner = draw_frame(&self.title, [usize::from(width), lines.len()], area, surface);
        surface.draw_paragraph(inner, lines);
    }

    fn list_key_hints(&self) -> Vec<KeyHint> {
        vec![
            KeyHint::new(&[Key::Control('u')], "clear"),
            KeyHint::new(&[Key::Enter], "accept"),
            KeyHint::new(&[Key::Escape], "cancel"),
        ]
    }
}
