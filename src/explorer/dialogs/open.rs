//! Opening a bundled set or a file, from a list that narrows as its name is typed.

use std::ffi::OsStr;
use std::path::is_separator;

use ratatui::layout::Rect;

use super::dialog::{Dialog, DialogResult, draw_frame, get_list_step, list_completion_hints};
use super::text_field::{TextField, expand_home};
use crate::data::{Source, samples};
use crate::explorer::action::ClickTarget;
use crate::explorer::state::list::{find_visible_range, move_clamped};
use crate::explorer::terminal::Key;
use crate::explorer::widgets::bars::KeyHint;
use crate::explorer::widgets::layout::take_top;
use crate::explorer::widgets::surface::{Surface, highlight_if};
use crate::explorer::widgets::table::TextTable;

/// Only this many entries of a directory are read, so that a key is never slow.
const MAX_DIRECTORY_ENTRIES: usize = 2000;

pub struct OpenDialog {
    field: TextField,
    /// Paths and bundled names, each with a description.
    completions: Vec<(String, &'static str)>,
    cursor: usize,
}

impl OpenDialog {
    pub fn with_text(text: &str) -> Self {
        Self { field: TextField::new(text), completions: list_completions(text), cursor: 0 }
    }
}

fn list_completions(text: &str) -> Vec<(String, &'static str)> {
    let (directory, prefix) = text.split_at(text.rfind(is_separator).map_or(0, |offset| offset + 1));
    let entries = expand_home(if directory.is_empty() { "." } else { directory }).read_dir();
    let describe = |entry: std::fs::DirEntry| {
        let name = entry
            .file_name()
            .into_string()
            .ok()
            .filter(|name| name.starts_with(prefix) && !name.starts_with('.'))?;
        Some(if entry.path().is_dir() {
            (format!("{directory}{name}/"), "directory")
        } else {
            (format!("{directory}{name}"), "")
        })
    };
    let mut files: Vec<_> =
        entries.into_iter().flatten().flatten().take(MAX_DIRECTORY_ENTRIES).filter_map(describe).collect();
    files.sort();
    let bundled = samples().iter().filter(|sample| sample.name.starts_with(text.trim_start_matches('@')));
    let bundled = bundled.map(|sample| (format!("@{}", sample.name), sample.about));
    // A name that is typed in full means the file, even if a bundled set begins with it.
    let (exact, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|(name, _)| name == text);
    let whole_directory =
        (prefix.is_empty() && !directory.is_empty()).then(|| (directory.to_owned(), "the whole directory"));
    exact.into_iter().chain(bundled).chain(others).chain(whole_directory).collect()
}

impl Dialog for OpenDialog {
    fn handle_key(&mut self, key: Key) -> Option<DialogResult> {
        let chosen = self.completions.get(self.cursor).map_or(&self.field.text, |(name, _)| name).clone();
        match key {
            Key::Escape => return Some(DialogResult::Cancel),
            Key::Tab => *self = Self::with_text(&chosen),
            Key::Enter if chosen.ends_with(is_separator) && chosen != self.field.text => {
                *self = Self::with_text(&chosen)
            }
            Key::Enter => {
                let sample = Source::parse(OsStr::new(&chosen))
                    .ok()
                    .filter(|source| matches!(source, Source::Sample(_)));
                return Some(DialogResult::OpenSource(
                    sample.unwrap_or_else(|| Source::Path(expand_home(&chosen))),
                ));
            }
            _ if self.field.handle_key(key) => *self = Self::with_text(&self.field.text),
            _ => self.cursor = move_clamped(self.cursor, get_list_step(key), self.completions.len()),
        }
        None
    }

    fn handle_paste(&mut self, text: &str) {
        self.field.paste(text);
        *self = Self::with_text(&self.field.text);
    }

    fn handle_click(&mut self, index: usize) -> Option<DialogResult> {
        self.cursor = index;
        self.handle_key(Key::Enter)
    }

    fn draw(&mut self, area: Rect, surface: &mut Surface) {
        let mut inner = draw_frame("Open", [70, 24], area, surface);
        surface.draw_line(
            take_top(&mut inner, 1),
            0,
            self.field.render("file or @name: ", inner.width, surface),
        );
        let mut table = TextTable::new(&[0, 1]);
        table.push(Vec::new());
        for index in find_visible_range(
            self.completions.len(),
            self.cursor,
            usize::from(inner.height).saturating_sub(1),
        ) {
            let (path, description) = &self.completions[index];
            let name = surface
                .plain(path.trim_end_matches(is_separator).rsplit(is_separator).next().unwrap_or(path));
            table.push_clickable(
                vec![highlight_if(name, index == self.cursor), surface.muted(description)],
                ClickTarget::DialogItem(index),
            );
        }
        table.draw(inner, surface);
    }

    fn list_key_hints(&self) -> Vec<KeyHint> {
        list_completion_hints("open")
    }
}
