//! Writing files, copying to the clipboard, and the summary that is printed on exit.

use std::path::PathBuf;

use ratatui::layout::Rect;

use super::{App, Effect, ExportOutcome};
use crate::em::Stop;
use crate::error::{Result, UsageError};
use crate::explorer::jobs::Job;
use crate::explorer::state::command::build_command;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::export::{ExportKind, ExportSource};
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::{components, narration};
use crate::figure::{Theme, buffer_to_lines};
use crate::flags::format_error;
use crate::text::{escape_controls, format_count};

/// Terminals drop a longer OSC 52 sequence.
const MAX_CLIPBOARD_BYTES: usize = 74_000;
const MAX_SUMMARY_TABLE_HEIGHT: usize = 10;

impl App {
    pub(super) fn start_export(&mut self, kind: ExportKind, path: PathBuf) -> Result<()> {
        let Some((view, controller)) = self.views.as_mut().map(|views| views.split_borrow()) else {
            return Ok(());
        };
        let mut source = ExportSource::capture(controller)
            .filter(|_| !self.is_source_empty)
            .ok_or_else(|| UsageError::invalid_request("there is nothing to write yet"))?;
        source.figure = (kind == ExportKind::Figure).then(|| view.build_figure(controller)).flatten();
        source.k_table = view.list_k_table_rows();
        if let ExportKind::Animation { has_half_steps } = kind {
            source.animator = view.create_animator(controller, has_half_steps);
        }
        let run_id = controller.player.run_id;
        self.export_jobs.push(self.jobs.spawn(move |context| {
            source.write(kind, &path, &context.watch).map(|()| ExportOutcome::Written { kind, path, run_id })
        }));
        self.notify("Writing...");
        Ok(())
    }

    pub(super) fn copy_model(&mut self) {
        if let Some(source) = self.views.as_ref().and_then(|views| ExportSource::capture(&views.controller)) {
            self.export_jobs
                .push(self.jobs.spawn(move |_| source.serialize_model().map(ExportOutcome::SerializedModel)));
        }
    }

    pub(super) fn copy_command(&mut self) {
        let Some(command) = self.views.as_ref().map(|views| build_command(&views.controller)) else { return };
        self.copy_to_clipboard(command.text, "command");
        command.caveat.into_iter().for_each(|caveat| self.notify(format!("Copied. {caveat}")));
    }

    fn copy_to_clipboard(&mut self, text: String, description: &str) {
        if text.len() > MAX_CLIPBOARD_BYTES {
            return self.notify(format!(
                "The {description} is too long for a terminal's clipboard; w writes it to a file."
            ));
        }
        self.effect = Some(Effect::CopyToClipboard(text));
        self.notify(format!("The {description} is on your clipboard, if the terminal allows OSC 52."));
    }

    pub(super) fn poll_exports(&mut self) {
        let results: Vec<Result<ExportOutcome>> =
            self.export_jobs.iter().filter_map(Job::take_result).collect();
        self.export_jobs.retain(Job::is_pending);
        results.into_iter().for_each(|result| self.finish_export(result));
    }

    fn finish_export(&mut self, result: Result<ExportOutcome>) {
        match result {
            Ok(ExportOutcome::SerializedModel(text)) => self.copy_to_clipboard(text, "model"),
            Ok(ExportOutcome::Written { kind, path, run_id }) => {
                self.notify(format!("Wrote {}.", path.display()));
                let controller = self.views.as_mut().map(|views| &mut views.controller);
                if let Some(controller) = controller
                    .filter(|controller| kind == ExportKind::Start && controller.player.run_id == run_id)
                {
                    controller.config.set_start_path(path);
                }
            }
            Err(error) => self.notify(format_error(&error)),
        }
    }

    /// Cancels all jobs but the exports, waits for those, and returns the lines for the scrollback.
    pub fn finish(mut self) -> Vec<String> {
        let summary = self
            .views
            .take()
            .filter(|_| !self.is_source_empty)
            .map(|views| format_summary(&views.controller, self.preferences.theme));
        let errors =
            self.export_jobs.drain(..).filter_map(|job| job.join()?.err()).map(|error| format_error(&error));
        let messages = self
            .source_alert
            .take()
            .into_iter()
            .chain(errors)
            .map(|message| escape_controls(&message).into_owned());
        messages.chain(summary.into_iter().flatten()).collect()
    }
}

/// The fit, and the command that reproduces it.
fn format_summary(controller: &RunController, theme: Theme) -> Vec<String> {
    let Some(frame) = controller.player.current_frame() else { return Vec::new() };
    let (run, model, iterations) = (
        &frame.run,
        controller.create_model(frame.run.get_parameters()),
        format_count(frame.run.iteration(), "iteration"),
    );
    let state = match frame.stop {
        _ if controller.config.search_outcome().is_some() && run.iteration() == 0 => {
            "the best fit found".to_owned()
        }
        Some(Stop::Converged) => format!("converged after {iterations}"),
        _ => format!("left after {iterations}"),
    };
    let (name, log_likelihood) = (&controller.dataset.table().name, run.log_likelihood());
    let mut lines =
        vec![format!("{name}: K={}, log L {log_likelihood:.2}, BIC {:.2}, {state}", run.k(), run.bic())];
    let height = components::measure_height(&model).min(MAX_SUMMARY_TABLE_HEIGHT) as u16;
    let mut surface = Surface::new(Rect::new(0, 0, 78, height), theme);
    let row_count = components::draw(controller, &model, None, surface.buffer.area, &mut surface);
    lines.extend(buffer_to_lines(surface.buffer, theme).into_iter().take(row_count));
    let command = build_command(controller);
    let notes =
        narration::find_warning(controller).map(|warning| warning.text).into_iter().chain(command.caveat);
    lines.extend(notes.map(|note| format!("note: {note}")).chain([command.text]));
    lines
}
