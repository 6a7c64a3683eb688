//! The interface of a dialog, and the parts that all dialogs share.

use std::path::PathBuf;

use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::widgets::{Block, BorderType, Widget};

use crate::data::Source;
use crate::explorer::action::{Action, ClickTarget};
use crate::explorer::state::export::ExportKind;
use crate::explorer::terminal::Key;
use crate::explorer::widgets::bars::KeyHint;
use crate::explorer::widgets::surface::Surface;
use crate::figure::ColorRole;

/// What a prompt's text is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PromptId {
    LessonTitle,
    LessonCaption,
    RecordingPath,
    NewData,
    AddRows,
    /// Asked for by the active view.
    View,
}

/// What a dialog asks for. It closes unless the request fails.
#[derive(Clone)]
pub enum DialogResult {
    Cancel,
    Run(Action),
    OpenSource(Source),
    OpenLesson(PathBuf),
    SetOption { name: String, value: Option<String>, is_flag: bool },
    Export(ExportKind, PathBuf),
    Text(PromptId, String),
}

pub trait Dialog {
    /// Returns `None` while the dialog needs more input.
    fn handle_key(&mut self, key: Key) -> Option<DialogResult>;

    fn handle_paste(&mut self, _text: &str) {}

    /// A click on the list item with this index.
    fn handle_click(&mut self, _index: usize) -> Option<DialogResult> {
        None
    }

    /// Shows why the dialog's request failed. Returns false if it has no place for that.
    fn show_error(&mut self, _message: &str) -> bool {
        false
    }

    fn draw(&mut self, area: Rect, surface: &mut Surface);

    fn list_key_hints(&self) -> Vec<KeyHint>;
}

/// Draws an empty box whose inner size is at most `[width, height]`, and returns its inner area.
pub fn draw_frame(title: &str, [width, height]: [usize; 2], area: Rect, surface: &mut Surface) -> Rect {
    let [width, height] = [width + 4, height + 2].map(|side| Constraint::Length(side.min(1000) as u16));
    let outer = area.centered(width, height);
    // Narrow strips of the view at the sides would only be clutter.
    surface.clear(if outer.width + 12 > area.width {
        Rect { x: area.x, width: area.width, ..outer }
    } else {
        outer
    });
    // A click outside the box closes it, and one inside never reaches the view.
    surface.click_targets =
        vec![(surface.buffer.area, ClickTarget::Key(Key::Escape)), (outer, ClickTarget::Ignore)];
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(surface.theme.style(ColorRole::Muted));
    block.title(surface.accent(format!(" {title} ")).bold()).render(outer, &mut surface.buffer);
    outer.inner(Margin::new(2, 1))
}

/// The hints of a dialog that completes typed text from a list.
pub fn list_completion_hints(enter_label: &'static str) -> Vec<KeyHint> {
    vec![
        KeyHint::new(&[Key::Down, Key::Up], "choose"),
        KeyHint::new(&[Key::Tab], "complete"),
        KeyHint::new(&[Key::Enter], enter_label),
        KeyHint::new(&[Key::Escape], "cancel"),
    ]
}

/// How far a key moves the cursor of a list.
pub fn get_list_step(key: Key) -> isize {
    match key {
        Key::Up => -1,
        Key::Down => 1,
        Key::PageUp => -10,
        Key::PageDown => 10,
        Key::Home => isize::MIN,
        Key::End => isize::MAX,
        _ => 0,
    }
}
