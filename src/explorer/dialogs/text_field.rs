//! A line of text that is edited at its end.

use std::path::PathBuf;

use ratatui::style::Stylize;
use ratatui::text::Span;
use unicode_width::UnicodeWidthChar;

use crate::explorer::terminal::Key;
use crate::explorer::widgets::surface::Surface;

#[derive(Default)]
pub struct TextField {
    pub text: String,
}

impl TextField {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into() }
    }

    /// Returns whether the key was an editing key.
    pub fn handle_key(&mut self, key: Key) -> bool {
        match key {
            Key::Char(character) => self.text.push(character),
            Key::Backspace => _ = self.text.pop(),
            Key::Control('u') => self.text.clear(),
            Key::Control('w') => {
                self.text.truncate(self.text.trim_end().trim_end_matches(|character| character != ' ').len())
            }
            _ => return false,
        }
        true
    }

    /// Line breaks inside the text are kept, since they separate pasted rows.
    pub fn paste(&mut self, text: &str) {
        self.text.push_str(text.trim_end_matches(['\r', '\n']));
    }

    /// The label, as much of the text's end as fits in `width`, and the cursor.
    pub fn render(&self, label: &str, width: u16, surface: &Surface) -> Vec<Span<'static>> {
        let label = surface.muted(label);
        let (available, mut used) = (usize::from(width).saturating_sub(label.width() + 1), 0);
        let visible = self.text.char_indices().rev().take_while(|(_, character)| {
            used += character.width().unwrap_or(1);
            used <= available
        });
        let offset = visible.last().map_or(self.text.len(), |(offset, _)| offset);
        vec![label, surface.plain(&self.text[offset..]).bold(), surface.plain(" ").reversed()]
    }
}

/// A typed path, with `~/` for the home directory as in a shell.
pub fn expand_home(text: &str) -> PathBuf {
    text.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or_else(|| text.into(), |(rest, home)| home.join(rest))
}
