//! Dispatch of keys, clicks and pastes to the dialog, the views and the controller.

use super::{App, Effect};
use crate::error::Result;
use crate::explorer::action::{Action, ClickTarget, DialogId, PlaybackAction, RunAction, ViewId};
use crate::explorer::dialogs::{
    DialogResult, ExportDialog, OpenDialog, PaletteDialog, PromptDialog, PromptId, TextDialog,
};
use crate::explorer::keymap;
use crate::explorer::state::filter::FilterChange;
use crate::explorer::state::lesson::Lesson;
use crate::explorer::state::list::{cycle_choice, move_wrapping};
use crate::explorer::state::options::OptionList;
use crate::explorer::state::request::Request;
use crate::explorer::terminal::{Key, Mouse};
use crate::explorer::views::Prompt;
use crate::explorer::widgets::narration::list_notes;
use crate::figure::Glyphs;
use crate::flags::format_error;
use crate::text::format_list;

impl App {
    pub fn handle_key(&mut self, key: Key) {
        self.views.iter_mut().for_each(|views| views.controller.notice = None);
        let action = keymap::find_action(key);
        match &mut self.dialog {
            // Bound control keys, such as Ctrl-C, work in a dialog too.
            Some(dialog) if !matches!((key, action), (Key::Control(_), Some(_))) => {
                let result = dialog.handle_key(key);
                self.handle_dialog_result(result);
            }
            _ => action.into_iter().for_each(|action| self.handle_user_action(action)),
        }
    }

    pub fn handle_paste(&mut self, text: &str) {
        match &mut self.dialog {
            Some(dialog) => dialog.handle_paste(text),
            None => {
                let is_editing = self.views.as_ref().is_some_and(|views| views.active == ViewId::Data);
                self.show_dialog(if is_editing { DialogId::AddRows } else { DialogId::NewData });
                self.dialog.iter_mut().for_each(|dialog| dialog.handle_paste(text));
            }
        }
    }

    pub fn handle_mouse(&mut self, mouse: Mouse) {
        if let Mouse::Press(position) = mouse {
            self.drag_run_id = None;
            if let Some(&(_, target)) = self.click_targets.iter().rfind(|(area, _)| area.contains(position)) {
                return self.handle_click(target);
            }
        }
        if self.dialog.is_some() {
            if let Mouse::Wheel(notches) = mouse {
                self.handle_key(if notches > 0 { Key::Down } else { Key::Up });
            }
            return;
        }
        let Some(views) = &mut self.views else { return };
        let run_id = views.controller.player.run_id;
        match (mouse, self.drag_run_id) {
            (Mouse::Press(_), _) => self.drag_run_id = Some(run_id),
            (Mouse::Drag(_), Some(pressed_run_id)) => {
                views.controller.merges_undo_entries = run_id != pressed_run_id
            }
            // The button went down on a click target.
            (Mouse::Drag(_), None) => return,
            (Mouse::Wheel(_), _) => {}
        }
        views.controller.notice = None;
        views.handle_mouse(mouse);
        views.controller.merges_undo_entries = false;
        self.mark_unscripted_change();
    }

    fn handle_click(&mut self, target: ClickTarget) {
        match target {
            ClickTarget::Key(key) => self.handle_key(key),
            ClickTarget::Action(action) => {
                self.views.iter_mut().for_each(|views| views.controller.notice = None);
                self.handle_user_action(action);
            }
            ClickTarget::DialogItem(index) => {
                let result = self.dialog.as_mut().and_then(|dialog| dialog.handle_click(index));
                self.handle_dialog_result(result);
            }
            ClickTarget::Ignore => {}
        }
    }

    /// For a change that no key makes: it departs from a lesson's step, and a recording cannot repeat it.
    fn mark_unscripted_change(&mut self) {
        self.lesson.iter_mut().for_each(|lesson| lesson.is_modified = true);
        self.recorder.iter_mut().for_each(|recorder| recorder.record_unrepeatable_change());
    }

    fn describe_unsaved_work(&self) -> Option<&'static str> {
        if self.recorder.as_ref().is_some_and(|recorder| recorder.step_count() > 0) {
            return Some("The recorded lesson is not saved. K saves it, and q again discards it.");
        }
        let has_unsaved_data =
            self.lesson.is_none() && self.views.as_ref()?.controller.dataset.request.has_unsaved_data();
        has_unsaved_data.then_some("The edited data are not saved. w saves them, and q again discards them.")
    }

    fn handle_user_action(&mut self, action: Action) {
        let was_confirming_quit = std::mem::take(&mut self.is_confirming_quit);
        if action == Action::Quit
            && !was_confirming_quit
            && let Some(warning) = self.describe_unsaved_work()
        {
            (self.is_confirming_quit, self.dialog) = (true, None);
            return self.notify(warning);
        }
        if action.is_scriptable() {
            let changes_step = !matches!(action, Action::Playback(PlaybackAction::ChangeSpeed(_)));
            self.lesson.iter_mut().for_each(|lesson| lesson.is_modified |= changes_step);
            if let (Some(recorder), Some(views)) = (&mut self.recorder, &self.views) {
                recorder.record_action(action, views);
            }
        }
        if !self.handle_guide_action(action) {
            self.execute(action);
        }
    }

    pub(super) fn execute(&mut self, action: Action) {
        // A change that is still being prepared is the last one.
        if matches!(action, Action::Undo | Action::Redo)
            && self.views.is_some()
            && self.cancel_pending_change()
        {
            return self.notify("The change that was being prepared is cancelled.");
        }
        match (action, &mut self.views) {
            (Action::Quit, _) => self.effect = Some(Effect::Quit),
            (Action::Suspend, _) => self.effect = Some(Effect::Suspend),
            (Action::Redraw, _) => self.effect = Some(Effect::Redraw),
            (Action::ShowDialog(id), _) => self.show_dialog(id),
            (Action::Lesson(action), _) => self.handle_lesson_action(action),
            (Action::CopyModel, _) => self.copy_model(),
            (Action::CopyCommand, _) => self.copy_command(),
            (Action::CycleGlyphs, _) if self.are_pixels_enabled && self.cell_size.is_some() => {
                self.are_pixels_enabled = false
            }
            (Action::CycleGlyphs, _) => {
                let theme = &mut self.preferences.theme;
                self.are_pixels_enabled = theme.glyphs == Glyphs::Ascii;
                theme.glyphs = cycle_choice(&[Glyphs::Braille, Glyphs::Blocks, Glyphs::Ascii], theme.glyphs);
            }
            (Action::ToggleMouse, _) => {
                self.is_mouse_enabled ^= true;
                self.notify(if self.is_mouse_enabled {
                    "The mouse is on: click anything, drag a component, and scroll to widen it."
                } else {
                    "The mouse is off, so text can be selected."
                });
            }
            (Action::TogglePrior, _) => {
                if let Err(error) = self.set_option("prior", None, true) {
                    self.notify(format_error(&error));
                }
            }
            (Action::EnterGroup | Action::RemoveFilter, _) => {
                let is_entering = action == Action::EnterGroup;
                match self.change_filter(if is_entering {
                    FilterChange::EnterGroup
                } else {
                    FilterChange::RemoveLast
                }) {
                    Ok(()) => self.mark_unscripted_change(),
                    Err(error) => self.notify(format_error(&error)),
                }
            }
            (_, None) => {}
            (Action::Playback(action), Some(views)) => views.controller.handle_playback(action),
            (Action::Run(action), Some(views)) => {
                views.controller.handle_run_action(action);
                if action == RunAction::FindTwins && views.controller.is_finding_twins() {
                    views.active = ViewId::Grid;
                }
            }
            (Action::View(action), Some(views)) => {
                if let Some(Prompt { title, help }) = views.handle_action(action) {
                    self.dialog = Some(Box::new(PromptDialog::new(PromptId::View, title, help, "")));
                }
            }
            (Action::ShowView(view), Some(views)) => views.active = view,
            (Action::CycleView(step), Some(views)) => {
                views.active = ViewId::ALL[move_wrapping(views.active as usize, step, ViewId::ALL.len())]
            }
            (Action::Undo, Some(views)) => views.controller.undo(),
            (Action::Redo, Some(views)) => views.controller.redo(),
        }
    }

    pub(super) fn show_dialog(&mut self, id: DialogId) {
        let create_palette = |query| {
            let (options, lessons) =
                (self.preferences.parser.list_options(), Lesson::list_bundled().unwrap_or_default());
            Box::new(PaletteDialog::new(keymap::list_palette_commands(), options, &lessons, query))
        };
        self.dialog = Some(match (id, &self.views) {
            (DialogId::Palette, _) => create_palette(""),
            (DialogId::PaletteQuery(query), _) => create_palette(query),
            (DialogId::Help, Some(views)) => Box::new(TextDialog::from_view(
                views.active,
                &views.controller,
                keymap::list_view_keys(views.active),
            )),
            (DialogId::Help | DialogId::AllKeys, _) => {
                Box::new(TextDialog::from_help(keymap::list_help_sections()))
            }
            (DialogId::Term(index), _) => Box::new(TextDialog::from_term(index)),
            (DialogId::Open, _) => Box::new(OpenDialog::with_text("")),
            (_, None) => return,
            (DialogId::Notes, Some(views)) => Box::new(TextDialog::from_notes(
                self.source_alert.iter().cloned().chain(list_notes(&views.controller)).collect(),
            )),
            (DialogId::NewData, _) => {
                let help = "Type or paste numbers: 1 2 3 for one column, or 1 2; 3 4 for rows. They replace the data on screen, and no file changes.";
                Box::new(PromptDialog::new(PromptId::NewData, "New data", help, ""))
            }
            (DialogId::AddRows, Some(views)) => {
                let help = format!(
                    "Type or paste a number for {} in each new row.",
                    format_list(views.controller.dataset.template.columns(), 4)
                );
                Box::new(PromptDialog::new(PromptId::AddRows, "Insert rows", help, ""))
            }
            (DialogId::Export, Some(views)) => Box::new(ExportDialog::new(&views.controller, views.active)),
        });
    }

    /// Closes the dialog, unless its request fails and it can show why.
    fn handle_dialog_result(&mut self, result: Option<DialogResult>) {
        let Some(result) = result else { return };
        let dialog = self.dialog.take();
        if let Err(error) = self.apply_dialog_result(result) {
            let message = format_error(&error);
            self.dialog = dialog;
            if self.dialog.take_if(|dialog| !dialog.show_error(&message)).is_some() {
                self.notify(message);
            }
        }
    }

    fn apply_dialog_result(&mut self, result: DialogResult) -> Result<()> {
        match result {
            DialogResult::Cancel => {}
            DialogResult::Run(action) => self.handle_user_action(action),
            DialogResult::OpenSource(source) => {
                self.open_request(
                    Request::new(source, OptionList::default(), self.preferences.parser)?,
                    false,
                );
                self.mark_unscripted_change();
                self.lesson = None;
            }
            DialogResult::OpenLesson(name) => self.open_lesson(&name)?,
            DialogResult::SetOption { name, value, is_flag } => {
                self.set_option(&name, value.as_deref(), is_flag)?;
                self.mark_unscripted_change();
            }
            DialogResult::Export(kind, path) => self.start_export(kind, path)?,
            DialogResult::Text(id @ (PromptId::NewData | PromptId::AddRows | PromptId::View), text) => {
                let Some((view, controller)) = self.views.as_mut().map(|views| views.split_borrow()) else {
                    return Ok(());
                };
                match id {
                    PromptId::NewData => controller.open_typed_data(&text)?,
                    PromptId::AddRows => controller.add_typed_rows(&text)?,
                    _ => view.handle_text(&text, controller)?,
                }
                self.mark_unscripted_change();
            }
            DialogResult::Text(PromptId::LessonTitle, title) => self.start_recording(title),
            DialogResult::Text(PromptId::LessonCaption, caption) => self.finish_recorded_step(&caption),
            DialogResult::Text(PromptId::RecordingPath, path) => self.save_recording(&path)?,
        }
        Ok(())
    }
}
