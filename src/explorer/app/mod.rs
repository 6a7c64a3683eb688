//! The whole state of the explorer, and the dispatch of input to it. It does no terminal I/O.

mod draw;
mod exports;
mod filtering;
mod guide;
mod guide_input;
mod input;
mod lesson_state;
mod lessons;
mod loading;
mod recorder;

use guide::Guide;
pub use lesson_state::LessonState;
use ratatui::layout::{Rect, Size};
use recorder::Recorder;

use super::action::ClickTarget;
use super::dialogs::Dialog;
use super::graphics::GraphicsMode;
use super::jobs::{Job, JobSpawner};
use super::state::export::ExportKind;
use super::state::filter::FilterChange;
use super::state::loader::{LoadJob, ReloadMode};
use super::state::request::{OptionParser, Request};
use super::views::ViewManager;
use crate::error::Error;
use crate::figure::Theme;

/// What the explorer opens with.
pub enum Opening {
    Data(Box<Request>),
    /// The default data, with the guide.
    Guide(Box<Request>),
    Lesson(LessonState),
}

/// The settings that do not depend on the data.
#[derive(Clone, Copy)]
pub struct Preferences {
    pub theme: Theme,
    pub starts_paused: bool,
    pub frames_per_second: u32,
    pub graphics: GraphicsMode,
    pub parser: &'static dyn OptionParser,
}

/// What only the event loop can do.
#[derive(Debug, PartialEq)]
pub enum Effect {
    Quit,
    Suspend,
    Redraw,
    CopyToClipboard(String),
}

struct Loading {
    job: LoadJob,
    mode: ReloadMode,
    /// Whether a lesson's step is being opened, which discards the views' state and the undo history.
    is_lesson_step: bool,
    /// Whether the job has delivered a dataset, and now only waits for its source to grow.
    is_following: bool,
}

struct PendingFilter {
    job: LoadJob,
    change: FilterChange,
}

enum ExportOutcome {
    Written { kind: ExportKind, path: std::path::PathBuf, run_id: u64 },
    SerializedModel(String),
}

pub struct App {
    jobs: JobSpawner,
    preferences: Preferences,
    /// `None` until the first dataset has loaded.
    pub views: Option<ViewManager>,
    loading: Option<Loading>,
    pending_filter: Option<PendingFilter>,
    /// A problem with a followed source, which stays on screen.
    source_alert: Option<String>,
    /// Whether a followed file has been replaced by one with no usable rows, so that `views` is out of date.
    is_source_empty: bool,
    dialog: Option<Box<dyn Dialog>>,
    guide: Option<Guide>,
    lesson: Option<LessonState>,
    recorder: Option<Recorder>,
    export_jobs: Vec<Job<ExportOutcome>>,
    /// From the last frame.
    click_targets: Vec<(Rect, ClickTarget)>,
    screen_area: Rect,
    /// The run's id when the mouse button went down, while a drag is in progress in the view.
    drag_run_id: Option<u64>,
    /// Whether the last action was a quit that unsaved work prevented.
    is_confirming_quit: bool,
    pub is_mouse_enabled: bool,
    pub has_light_background: bool,
    /// The size of a cell in pixels, if the terminal can show images.
    pub cell_size: Option<Size>,
    are_pixels_enabled: bool,
    pub effect: Option<Effect>,
    /// Why the first dataset could not be opened.
    pub fatal_error: Option<Error>,
}

impl App {
    pub fn new(opening: Opening, preferences: Preferences, jobs: JobSpawner) -> Self {
        let mut app = Self {
            jobs,
            preferences,
            views: None,
            loading: None,
            pending_filter: None,
            source_alert: None,
            is_source_empty: false,
            dialog: None,
            guide: matches!(opening, Opening::Guide(_)).then(Guide::default),
            lesson: None,
            recorder: None,
            export_jobs: Vec::new(),
            click_targets: Vec::new(),
            screen_area: Rect::new(0, 0, 80, 24),
            drag_run_id: None,
            is_confirming_quit: false,
            is_mouse_enabled: false,
            has_light_background: false,
            cell_size: None,
            are_pixels_enabled: true,
            effect: None,
            fatal_error: None,
        };
        match opening {
            Opening::Data(request) | Opening::Guide(request) => app.open_request(*request, false),
            Opening::Lesson(lesson) => app.start_lesson(lesson),
        }
        app
    }

    /// Takes the jobs' results, and starts the jobs that are now needed.
    pub fn update(&mut self) {
        self.poll_loading();
        self.poll_filter();
        self.poll_exports();
        self.views.iter_mut().for_each(ViewManager::update);
        self.run_lesson_script();
    }

    /// Whether any job is running, other than one that waits for a followed source to grow.
    pub fn is_busy(&mut self) -> bool {
        self.is_loading()
            || !self.export_jobs.is_empty()
            || self.views.as_mut().is_some_and(ViewManager::is_busy)
    }

    fn is_loading(&self) -> bool {
        self.pending_filter.is_some() || self.loading.as_ref().is_some_and(|loading| !loading.is_following)
    }

    fn notify(&mut self, notice: impl Into<String>) {
        if let Some(views) = &mut self.views {
            views.controller.notify(notice);
        }
    }
}
