//! Playing and recording lessons.

use std::path::Path;

use super::App;
use super::lesson_state::LessonState;
use super::recorder::{Recorder, THEN_SEPARATOR};
use crate::data::Source;
use crate::error::{Result, UsageError};
use crate::explorer::action::{Action, LessonAction};
use crate::explorer::dialogs::{PromptDialog, PromptId, expand_home};
use crate::explorer::state::lesson::Lesson;
use crate::report::output::{check_extension, write_whole};
use crate::text::format_count;

impl App {
    pub(super) fn open_lesson(&mut self, name: &Path) -> Result<()> {
        if self.recorder.is_some() {
            return Err(UsageError::invalid_request("a lesson is being recorded").with_remedy("K saves it"));
        }
        self.start_lesson(LessonState::new(Lesson::find(name)?, self.preferences.parser)?);
        Ok(())
    }

    pub(super) fn start_lesson(&mut self, lesson: LessonState) {
        (self.guide, self.lesson) = (None, Some(lesson));
        self.go_to_lesson_step(0);
    }

    fn go_to_lesson_step(&mut self, index: usize) {
        if let Some(request) = self.lesson.as_mut().and_then(|lesson| lesson.go_to_step(index)) {
            self.open_request(request, true);
        }
    }

    pub(super) fn handle_lesson_action(&mut self, action: LessonAction) {
        let prompt = match (action, &self.lesson, &self.recorder) {
            (LessonAction::ToggleRecording, _, None) => return self.prompt_for_title(),
            (LessonAction::ToggleRecording, _, Some(recorder)) if recorder.step_count() == 0 => {
                self.recorder = None;
                return self.notify("The recording is cancelled, since no step had a caption.");
            }
            (LessonAction::ToggleRecording, _, Some(recorder)) => {
                let help = format!(
                    "Saves the {} that you have captioned.",
                    format_count(recorder.step_count(), "step")
                );
                PromptDialog::new(PromptId::RecordingPath, "Save the lesson", help, "lesson.json")
            }
            (LessonAction::NextStep, _, Some(recorder)) => {
                let help = format!(
                    "What to say about this screen. Any text after {THEN_SEPARATOR} appears once the run has ended."
                );
                PromptDialog::new(
                    PromptId::LessonCaption,
                    format!("Caption of step {}", recorder.step_count() + 1),
                    help,
                    "",
                )
            }
            (LessonAction::NextStep, Some(lesson), _) if lesson.is_at_last_step() => {
                return self.lesson = None;
            }
            (LessonAction::NextStep, Some(lesson), _) => {
                return self.go_to_lesson_step(lesson.step_index() + 1);
            }
            (LessonAction::PreviousStep, Some(lesson), _) => {
                return self.go_to_lesson_step(lesson.step_index().saturating_sub(1));
            }
            (LessonAction::RestoreStep, Some(lesson), _) => {
                return self.go_to_lesson_step(lesson.step_index());
            }
            (_, None, _) => return self.notify("No lesson is open. l lists them."),
        };
        self.dialog = Some(Box::new(prompt));
    }

    fn prompt_for_title(&mut self) {
        if self.views.as_ref().is_some_and(|views| {
            views.controller.dataset.request.source == Source::Stdin
                && views.controller.dataset.request.edited_data.is_none()
        }) {
            return self.notify("A lesson cannot open stdin. Open a file or a bundled set first.");
        }
        let help =
            "The lesson's title. Then set up each step with the usual keys, and press n to caption it.";
        self.dialog = Some(Box::new(PromptDialog::new(PromptId::LessonTitle, "Record a lesson", help, "")));
    }

    pub(super) fn start_recording(&mut self, title: String) {
        (self.guide, self.lesson, self.recorder) = (None, None, Some(Recorder::new(title)));
    }

    pub(super) fn finish_recorded_step(&mut self, caption: &str) {
        if let (Some(recorder), Some(views)) = (&mut self.recorder, &self.views) {
            recorder.finish_step(caption, views);
        }
    }

    pub(super) fn save_recording(&mut self, path_text: &str) -> Result<()> {
        let (Some(recorder), path) = (&self.recorder, expand_home(path_text)) else { return Ok(()) };
        check_extension(&path, &["json"])?;
        if path.symlink_metadata().is_ok() {
            return Err(UsageError::invalid_request("that file exists").with_remedy("choose another name"));
        }
        let text = recorder.serialize(&path)?;
        write_whole(&path, &[], |file| file.write_all(text.as_bytes()))?;
        self.recorder = None;
        self.notify(format!("Saved. Play it with :lesson {path_text}"));
        Ok(())
    }

    /// Runs the lesson's actions, each once the previous one has taken effect.
    pub(super) fn run_lesson_script(&mut self) {
        while let Some(action) = self.take_lesson_action() {
            // A view may answer a key with a prompt, which a script must not leave open.
            let dialog = self.dialog.take();
            self.execute(action);
            self.dialog = dialog;
            if let Some(views) = &mut self.views {
                views.update();
                // The caption explains the step, so the keys' own notices would only distract.
                views.controller.notice = None;
            }
        }
        let (is_loading, is_replaying) = (self.is_loading(), self.is_replaying_lesson());
        let Some(views) = &mut self.views else { return };
        views.controller.player.set_fast_forwarding(is_replaying);
        views.controller.player.update();
        if let Some(lesson) =
            self.lesson.as_mut().filter(|lesson| !lesson.is_modified && !is_loading && !is_replaying)
        {
            let is_at_rest = lesson.peek_action().is_none() && !views.controller.is_changing();
            lesson.has_run_ended |= is_at_rest && views.controller.player.stop_reason().is_some();
        }
    }

    fn take_lesson_action(&mut self) -> Option<Action> {
        let needs_view =
            matches!(self.lesson.as_ref()?.peek_action(), Some(Action::View(_) | Action::Playback(_)));
        if self.is_loading() || self.views.as_ref()?.controller.is_changing() {
            return None;
        }
        if needs_view {
            // A view learns its size, and so what work it needs, by being drawn.
            self.draw(self.screen_area);
            self.views.as_mut().filter(|views| !views.controller.is_changing())?.update();
            if self.views.as_mut()?.is_view_busy() {
                return None;
            }
        }
        self.lesson.as_mut()?.take_action()
    }

    /// Whether the screen shows an intermediate state of a lesson's earlier steps.
    pub fn is_replaying_lesson(&self) -> bool {
        self.lesson.as_ref().is_some_and(LessonState::is_replaying)
    }
}
