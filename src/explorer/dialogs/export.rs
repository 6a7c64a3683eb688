//! Choosing what to export and where, beside the command that reproduces the run.

use std::path::{Path, PathBuf};

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::dialog::{Dialog, DialogResult, draw_frame, get_list_step};
use super::text_field::{TextField, expand_home};
use crate::explorer::action::{ClickTarget, ViewId};
use crate::explorer::state::command::{DATA_FILE_NAME, FitCommand, START_FILE_NAME, build_command};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::export::ExportKind;
use crate::explorer::state::list::move_wrapping;
use crate::explorer::terminal::Key;
use crate::explorer::widgets::bars::KeyHint;
use crate::explorer::widgets::layout::take_top;
use crate::explorer::widgets::surface::{Surface, highlight_if};
use crate::figure::ColorRole;
use crate::flags::format_error;
use crate::report::output::check_output;

const WIDTH: u16 = 72;

pub struct ExportDialog {
    /// Each kind of export, with its file name.
    choices: Vec<(ExportKind, TextField)>,
    cursor: usize,
    command: FitCommand,
    input_paths: Vec<PathBuf>,
    /// Whether the user is being asked about replacing a file.
    is_confirming: bool,
    error: Option<String>,
}

impl ExportDialog {
    pub fn new(controller: &RunController, view: ViewId) -> Self {
        let table_name = controller.dataset.table().name.trim_start_matches('@');
        let stem =
            Path::new(table_name).file_stem().map_or_else(|| "data".into(), |stem| stem.to_string_lossy());
        let stem = stem.replace(['(', ')'], "").replace(' ', "-");
        let view_name = view.name().to_lowercase().replace(' ', "-");
        let suggest_name = |kind| match kind {
            ExportKind::Model => format!("{stem}-model.json"),
            ExportKind::Assignments => format!("{stem}-assignments.csv"),
            ExportKind::Figure => format!("{stem}-{view_name}.svg"),
            ExportKind::Animation { .. } => format!("{stem}-{view_name}.gif"),
            ExportKind::Start => START_FILE_NAME.to_owned(),
            ExportKind::Trace => format!("{stem}-trace.csv"),
            ExportKind::KTable => format!("{stem}-table.csv"),
            ExportKind::Description => format!("{stem}-description.csv"),
            ExportKind::Data => DATA_FILE_NAME.to_owned(),
        };
        let default_kind = match view {
            _ if controller.dataset.request.has_unsaved_data() => ExportKind::Data,
            ViewId::Fit | ViewId::Data => ExportKind::Model,
            ViewId::Math => ExportKind::Trace,
            ViewId::Rows => ExportKind::Assignments,
            _ => ExportKind::Figure,
        };
        let mut kinds = ExportKind::ALL.into_iter().filter(|&kind| match kind {
            ExportKind::Data => controller.dataset.request.edited_data.is_some(),
            ExportKind::KTable => view == ViewId::ChooseK,
            ExportKind::Description => view == ViewId::Fit && controller.get_coloring().is_some(),
            _ => true,
        });
        Self {
            choices: kinds.clone().map(|kind| (kind, TextField::new(suggest_name(kind)))).collect(),
            cursor: kinds.position(|kind| kind == default_kind).unwrap_or(0),
            command: build_command(controller),
            input_paths: controller.dataset.request.input_paths(),
            is_confirming: false,
            error: None,
        }
    }
}

impl Dialog for ExportDialog {
    fn handle_key(&mut self, key: Key) -> Option<DialogResult> {
        let (kind, path) = (self.choices[self.cursor].0, expand_home(&self.choices[self.cursor].1.text));
        self.error = None;
        if std::mem::take(&mut self.is_confirming) {
            return matches!(key, Key::Char('y' | 'Y')).then_some(DialogResult::Export(kind, path));
        }
        match key {
            Key::Escape => return Some(DialogResult::Cancel),
            Key::Enter => {
                match kind
                    .resolve_path(&path)
                    .and_then(|file| check_output(&file, &self.input_paths).map(|()| file))
                {
                    Err(error) => self.error = Some(format_error(&error)),
                    Ok(file) if file.symlink_metadata().is_ok() => self.is_confirming = true,
                    Ok(_) => return Some(DialogResult::Export(kind, path)),
                }
            }
            _ if self.choices[self.cursor].1.handle_key(key) => {}
            _ => {
                let step = get_list_step(key).signum() + isize::from(key == Key::Tab);
                self.cursor = move_wrapping(self.cursor, step, self.choices.len());
            }
        }
        None
    }

    fn handle_paste(&mut self, text: &str) {
        self.is_confirming = false;
        self.choices[self.cursor].1.paste(text);
    }

    fn handle_click(&mut self, index: usize) -> Option<DialogResult> {
        (self.cursor, self.is_confirming, self.error) = (index, false, None);
        None
    }

    fn draw(&mut self, area: Rect, surface: &mut Surface) {
        let width = WIDTH.min(area.width.saturating_sub(4));
        let warning = if self.is_confirming {
            "That file exists. Replace it? y or n"
        } else {
            self.error.as_deref().unwrap_or("")
        };
        let paragraphs = [
            (warning, ColorRole::Warning),
            ("This command gives the same fit:", ColorRole::Muted),
            (&self.command.text, ColorRole::Plain),
        ];
        let caveat = self.command.caveat.as_deref().map(|caveat| (caveat, ColorRole::Muted));
        let mut lines =
            vec![Line::default(), self.choices[self.cursor].1.render("to: ", width, surface).into()];
        lines.extend(
            paragraphs
                .into_iter()
                .chain(caveat)
                .flat_map(|(text, color)| surface.wrap(text, width, color))
                .map(Line::from),
        );

        let mut inner =
            draw_frame("Write", [usize::from(width), self.choices.len() + lines.len()], area, surface);
        for (index, (kind, _)) in self.choices.iter().enumerate() {
            let row_area = take_top(&mut inner, 1);
            surface.draw_line(
                row_area,
                0,
                highlight_if(surface.plain(format!(" {} ", kind.description())), index == self.cursor),
            );
            surface.add_click_target(row_area, ClickTarget::DialogItem(index));
        }
        surface.draw_paragraph(inner, lines);
    }

    fn list_key_hints(&self) -> Vec<KeyHint> {
        if self.is_confirming {
            return vec![KeyHint::new(&[Key::Char('y')], "replace"), KeyHint::new(&[Key::Char('n')], "keep")];
        }
        vec![
            KeyHint::new(&[Key::Down, Key::Up], "choose"),
            KeyHint::new(&[Key::Control('u')], "clear the name"),
            KeyHint::new(&[Key::Enter], "write"),
            KeyHint::new(&[Key::Escape], "cancel"),
        ]
    }
}
