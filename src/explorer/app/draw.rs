//! The screen's layout. Below 80×24 the lines around the view are dropped one by one.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::App;
use super::guide::GuideMessage;
use super::lesson_state::LessonState;
use super::recorder::Recorder;
use crate::explorer::action::{Action, ClickTarget, LessonAction, RunAction, ViewAction, ViewId};
use crate::explorer::graphics::PlacedPlot;
use crate::explorer::keymap::{GLOBAL_HINT_COUNT, build_key_hint, find_key, list_key_hints, list_tabs};
use crate::explorer::views::ViewManager;
use crate::explorer::widgets::bars::{self, KeyHint};
use crate::explorer::widgets::layout::{draw_rule, take_bottom, take_left, take_top};
use crate::explorer::widgets::narration::find_warning;
use crate::explorer::widgets::surface::{Surface, truncate_span};
use crate::figure::{ColorDepth, ColorRole, Glyphs, adapt_to_light_background, to_ascii};
use crate::flags::format_error;

/// The title shares a row with the tabs if it has this many columns there.
const MIN_TITLE_WIDTH: u16 = 30;

impl App {
    /// The frame in cells, and the plots that images may replace.
    pub fn draw(&mut self, screen_area: Rect) -> (Buffer, Vec<PlacedPlot>) {
        let mut surface = Surface::new(screen_area, self.preferences.theme);
        surface.cell_size = self.cell_size.filter(|_| self.are_pixels_enabled);
        if surface.cell_size.is_some() && surface.theme.color_depth == ColorDepth::Basic {
            // The text must match the images, and a terminal with graphics has 256 colors whatever TERM says.
            surface.theme.color_depth = ColorDepth::Indexed;
        }
        let mut body = screen_area.inner(Margin::new(u16::from(screen_area.width >= 40), 0));
        let footer = take_bottom(&mut body, usize::from(screen_area.height >= 12));
        let mut hints = self.draw_body(body, &mut surface);
        let mut essential_count = GLOBAL_HINT_COUNT;
        if let Some(dialog) = &mut self.dialog {
            dialog.draw(body, &mut surface);
            (hints, essential_count) = (dialog.list_key_hints(), 2);
        }
        bars::draw_key_hints(&hints, essential_count, footer, &mut surface);
        if surface.theme.glyphs == Glyphs::Ascii {
            to_ascii(&mut surface.buffer);
        }
        if self.has_light_background {
            adapt_to_light_background(&mut surface.buffer);
        }
        (self.screen_area, self.click_targets) = (screen_area, surface.click_targets);
        (surface.buffer, surface.plots)
    }

    /// Draws everything above the key hints, and returns those.
    fn draw_body(&mut self, mut area: Rect, surface: &mut Surface) -> Vec<KeyHint> {
        let screen_area = surface.buffer.area;
        let progress = self
            .loading
            .as_ref()
            .filter(|loading| !loading.is_following)
            .map(|loading| loading.job.progress())
            .or_else(|| self.pending_filter.as_ref().map(|filter| filter.job.progress()))
            .or_else(|| {
                self.export_jobs.iter().map(|job| job.progress()).find(|progress| !progress.is_empty())
            });
        let Some(views) = self.views.as_mut().filter(|_| !self.is_source_empty) else {
            surface.draw_line(take_top(&mut area, 1), 0, surface.accent("emscope").bold());
            surface.draw_placeholder(area, &self.source_alert.clone().or(progress).unwrap_or_default());
            let hints = list_key_hints(ViewId::Fit);
            return hints[hints.len() - GLOBAL_HINT_COUNT..].to_vec();
        };
        let status_area = take_bottom(&mut area, 1);
        // At 80 columns the status needs the right margin too.
        bars::draw_status(
            &views.controller,
            Rect { width: screen_area.right() - area.x, ..status_area },
            surface,
        );
        let caption_area = take_bottom(&mut area, usize::from(screen_area.height >= 10));
        let guide_message = self
            .guide
            .as_ref()
            .filter(|_| screen_area.height >= 16)
            .and_then(|guide| guide.build_message(views));
        let has_panel = guide_message.is_some() || self.lesson.is_some() || self.recorder.is_some();
        draw_header(views, self.source_alert.as_deref(), has_panel, &mut area, surface);

        let mut hints = Vec::new();
        if let Some(lesson) = &self.lesson {
            hints = draw_lesson_panel(lesson, &mut area, surface);
        } else if let Some(recorder) = &self.recorder {
            hints = draw_recorder_panel(recorder, &mut area, surface);
        } else if let Some(message) = guide_message {
            draw_guide(message, &mut area, surface);
        }
        let (view, controller) = views.split_borrow();
        view.draw(controller, area, surface);
        // The view may have learned its size only now.
        view.request_work(controller);

        let (caption, color) =
            progress.map_or_else(|| select_caption(views), |progress| (progress, ColorRole::Accent));
        surface.draw_line(
            caption_area,
            0,
            truncate_span(&surface.span(caption, color), usize::from(caption_area.width)),
        );
        let mut view_hints = list_key_hints(views.active);
        if find_warning(&views.controller).is_some_and(|warning| warning.has_better_fit) {
            let action = Action::Run(RunAction::OpenBestFit);
            let hint = build_key_hint(
                action,
                if color == ColorRole::Warning { "best" } else { "a better fit exists" },
            );
            view_hints.retain(|other| other.keys != hint.keys);
            hints.push(hint);
            if color == ColorRole::Warning {
                surface.add_click_target(caption_area, ClickTarget::Action(action));
            }
        }
        hints.extend(list_drill_down_hints(views));
        // A key has one meaning at a time, and the earlier hints take precedence.
        view_hints.retain(|hint| hints.iter().all(|other| other.keys != hint.keys));
        [hints, view_hints].concat()
    }
}

/// The next steps from a fit to a group's rows and into the group, and the step back.
fn list_drill_down_hints(views: &ViewManager) -> Vec<KeyHint> {
    let (controller, enter) = (&views.controller, Action::View(ViewAction::Activate));
    let (is_selected, is_in_rows) =
        (controller.display.selected_component.is_some(), views.active == ViewId::Rows);
    let shows_series = views.active == ViewId::Fit && controller.get_series_window().is_some();
    let is_in_columns = views.active == ViewId::Columns;
    let has_groups = views.shows_groups() && controller.config.model.component_count > 1;
    // A run that is still being stepped needs the room for the playback hints.
    let is_finished = controller.config.search_outcome().is_some();
    let hints = [
        (has_groups && !is_selected && !is_in_columns && (is_finished || is_in_rows), enter, "group"),
        (has_groups && is_selected && !is_in_rows, enter, "rows"),
        (has_groups && is_selected, Action::EnterGroup, "fit inside"),
        (is_selected && is_in_rows, Action::View(ViewAction::CycleComponent(1)), "next"),
        (shows_series, Action::View(ViewAction::Widen(-1)), "zoom in"),
        (shows_series, Action::View(ViewAction::Move { right: -1, up: 0 }), "pan"),
        (controller.dataset.request.options.has_filters(), Action::RemoveFilter, "back"),
    ];
    hints.into_iter().filter(|hint| hint.0).map(|(_, action, label)| build_key_hint(action, label)).collect()
}

/// On a small screen, a lesson's panel takes the title's row.
fn draw_header(
    views: &ViewManager,
    alert: Option<&str>,
    has_panel: bool,
    area: &mut Rect,
    surface: &mut Surface,
) {
    let (tabs, height) = (list_tabs(), surface.buffer.area.height);
    let spare_width = area.width.saturating_sub(bars::measure_tabs(&tabs, surface));
    let has_trail = views.controller.dataset.request.options.has_filters();
    let is_inline = spare_width >= MIN_TITLE_WIDTH && alert.is_none() && !has_trail;
    let has_title_row = !is_inline && height >= if has_panel { 28 } else { 16 };
    let mut title_area = take_top(area, usize::from(has_title_row));
    let mut tab_area = take_top(area, usize::from(height >= 8));
    if is_inline {
        title_area = take_left(&mut tab_area, usize::from(spare_width));
        title_area.width -= 2;
    }
    bars::draw_title(&views.controller, alert, title_area, surface);
    bars::draw_tabs(&tabs, views.active, tab_area, surface);
    take_top(area, usize::from(height >= 30));
}

/// The most urgent thing to say.
fn select_caption(views: &mut ViewManager) -> (String, ColorRole) {
    let active = views.active;
    let (view, controller) = views.split_borrow();
    // The other views need the line for themselves, and leave the warning to the key hints.
    let warning = find_warning(controller).filter(|_| {
        matches!(active, ViewId::Columns | ViewId::Fit | ViewId::Bound | ViewId::Rows | ViewId::Math)
    });
    if let Some(error) = &controller.player.error {
        (format_error(error), ColorRole::Warning)
    } else if let Some(notice) = &controller.notice {
        (notice.clone(), ColorRole::Accent)
    } else if controller.awaits_best_fit() {
        ("Searching for the best fit...".to_owned(), ColorRole::Accent)
    } else if controller.is_selecting_model() && matches!(active, ViewId::Columns | ViewId::Fit) {
        ("This fit is provisional. Press 5 to watch the models being compared.".to_owned(), ColorRole::Accent)
    } else if let Some(warning) = warning {
        (warning.text + if warning.has_better_fit { ": press f" } else { "" }, ColorRole::Warning)
    } else {
        (view.build_caption(controller), ColorRole::Muted)
    }
}

fn draw_panel(title: Vec<Span<'static>>, lines: Vec<Line<'static>>, area: &mut Rect, surface: &mut Surface) {
    let mut panel_area = take_bottom(area, (lines.len() + 1).min(usize::from(area.height / 2)));
    draw_rule(take_top(&mut panel_area, 1), title, surface);
    surface.draw_paragraph(panel_area, lines);
}

/// The first suggestion is highlighted, and the others are shown if they fit.
fn draw_guide(message: GuideMessage, area: &mut Rect, surface: &mut Surface) {
    let mut keys_area = take_bottom(area, 1);
    if let Some(sentence) = message.sentence {
        let span = truncate_span(&surface.plain(sentence).bold(), usize::from(area.width));
        surface.draw_line(take_bottom(area, 1), 0, span);
    }
    for (index, (action, label)) in message.suggestions.into_iter().enumerate() {
        let Some(key) = find_key(action) else { continue };
        let line = Line::from(if index == 0 {
            vec![surface.accent(format!(" {key} ")).bold().reversed(), surface.plain(format!(" {label}"))]
        } else {
            vec![surface.accent(format!("   {key}")).bold(), surface.muted(format!(" {label}"))]
        });
        if index == 0 || line.width() <= usize::from(keys_area.width) {
            let suggestion_area = take_left(&mut keys_area, line.width());
            surface.draw_line(suggestion_area, 0, line);
            surface.add_click_target(suggestion_area, ClickTarget::Action(action));
        }
    }
}

fn draw_lesson_panel(lesson: &LessonState, area: &mut Rect, surface: &mut Surface) -> Vec<KeyHint> {
    let step = lesson.current_step();
    // A dimmed caption may no longer describe the screen.
    let color = if lesson.is_modified { ColorRole::Muted } else { ColorRole::Plain };
    let mut lines: Vec<Line> =
        surface.wrap(&step.caption, area.width, color).into_iter().map(Line::from).collect();
    // The lines of `then` are reserved from the start, so that the view does not change size.
    let then_lines = step.then.iter().flat_map(|then| surface.wrap(then, area.width, color));
    lines.extend(
        then_lines.map(|span| if lesson.has_run_ended { span.bold().into() } else { Line::default() }),
    );
    let mut title = vec![surface.accent(lesson.format_heading()).bold()];
    title.extend(lesson.is_modified.then(|| surface.span(" (changed by you)", ColorRole::Warning)));
    draw_panel(title, lines, area, surface);

    let hints = [
        Some((LessonAction::NextStep, if lesson.is_at_last_step() { "end the lesson" } else { "next" })),
        (lesson.step_index() > 0).then_some((LessonAction::PreviousStep, "back")),
        lesson.is_modified.then_some((LessonAction::RestoreStep, "restore")),
    ];
    hints.into_iter().flatten().map(|(action, label)| build_key_hint(Action::Lesson(action), label)).collect()
}

fn draw_recorder_panel(recorder: &Recorder, area: &mut Rect, surface: &mut Surface) -> Vec<KeyHint> {
    let heading = format!(" {} · step {}", recorder.title, recorder.step_count() + 1);
    let title = vec![surface.span("● Recording", ColorRole::Warning).bold(), surface.accent(heading).bold()];
    let line = vec![
        surface.muted("Set up this step, then n captions it.  "),
        surface.plain(recorder.format_current_keys()),
    ];
    draw_panel(title, vec![line.into()], area, surface);
    let hints = [(LessonAction::NextStep, "caption"), (LessonAction::ToggleRecording, "save")];
    hints.map(|(action, label)| build_key_hint(Action::Lesson(action), label)).to_vec()
}
