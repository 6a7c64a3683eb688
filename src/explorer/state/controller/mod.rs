//! The displayed run and everything that determines it. Views read it, and actions change it.

mod columns;
mod data_edits;
mod edits;
mod filtering;
mod groups;
mod merging;
mod previous_end;
mod reload;
mod searches;
mod snapshot;
mod twins;

use std::sync::Arc;

use ratatui::layout::Size;

use super::dataset::LoadedDataset;
use super::frame::Frame;
use super::list::move_wrapping;
use super::loader::{LoadJob, ReloadMode};
use super::model_config::SearchCacheKey;
use super::optima::SharedCatalog;
use super::options::OptionList;
use super::player::{Phase, Player, PlayerSnapshot};
use super::request::EditedData;
use super::run_config::{RunConfig, StartOrigin};
use super::search::{SearchOutcome, SearchProgress};
use super::tasks::twins::TwinSearchOutcome;
use super::undo::UndoHistory;
use crate::cluster::MergeTree;
use crate::data::CategoryColumn;
use crate::em::Fixed;
use crate::error::Error;
use crate::explorer::action::{PlaybackAction, ViewAction};
use crate::explorer::jobs::{AsyncCache, Job, JobSpawner};
use crate::family::Shape;
use crate::figure::{Figure, Plot, PlotOptions, SeriesWindow, Subject};
use crate::flags::format_error;
use crate::mixture::{MixtureParameters, Model};
use crate::search::{Candidate, Start};

/// How the run is shown, in every view.
#[derive(Clone, Copy, PartialEq)]
pub struct DisplayOptions {
    /// Indices into the projections. Equal indices mean a histogram, and `None` the data's own picture.
    pub axes: Option<[usize; 2]>,
    pub selected_component: Option<usize>,
    pub shows_truth: bool,
    /// Whether censored times are a histogram and not survival curves, and a series is plotted without its order.
    pub prefers_histogram: bool,
    pub series_window: SeriesWindow,
    /// The index in the dataset's `colorings` of the column that colours the rows.
    pub coloring: Option<usize>,
}

/// An edit to the data that a job is preparing.
struct PendingEdit {
    job: LoadJob,
    data: Arc<EditedData>,
    mode: ReloadMode,
    /// Whether the undo history already has the state before it.
    is_recorded: bool,
}

/// A fit that a search has found, to be displayed.
struct FoundFit {
    mixture: MixtureParameters,
    covariance_type: Shape,
    fixed: Fixed,
    /// The search, if this is its answer.
    outcome: Option<Arc<SearchOutcome>>,
    /// False for the criterion's choice on opening, which is not a change to undo.
    is_requested: bool,
    /// The candidate, if this is the best so far of a selection that is still running.
    leader: Option<Candidate>,
}

/// What undo restores.
#[derive(Clone)]
struct Snapshot {
    dataset: Arc<LoadedDataset>,
    config: RunConfig,
    display: DisplayOptions,
    player: Option<PlayerSnapshot>,
    parent: Option<Arc<Self>>,
}

pub struct RunController {
    pub dataset: Arc<LoadedDataset>,
    /// Incremented when the dataset is replaced by one that the views' state does not apply to.
    pub generation: u64,
    pub jobs: JobSpawner,
    pub config: RunConfig,
    pub player: Player,
    pub display: DisplayOptions,
    /// Feedback on the last action, cleared by the next.
    pub notice: Option<String>,
    /// The name and the value of an option that a view has changed, until the app starts to prepare the data for it.
    pub requested_option: Option<(&'static str, Option<String>)>,
    /// The search for the best fit of the current model.
    best_fit: AsyncCache<SearchCacheKey, SearchProgress>,
    /// Whether to open the best fit as soon as it is known.
    awaits_best_fit: bool,
    /// The comparison of models, keyed by the dataset's id and the options of `fit`.
    pub selection: AsyncCache<(u64, OptionList), SearchProgress>,
    /// Whether to open the model that the criterion selects. The user's first change clears it.
    awaits_selection: bool,
    /// The id of the dataset whose selected model was last opened.
    opened_selection_id: Option<u64>,
    /// The candidate on display while the selection runs.
    displayed_leader: Option<Candidate>,
    catalog: (SearchCacheKey, SharedCatalog),
    pending_edit: Option<PendingEdit>,
    /// A fit of another family, and the job that prepares the rows for that family.
    pending_fit: Option<(FoundFit, Job<LoadedDataset>)>,
    /// A change to the number of merges, and the job that builds the tree for it.
    pending_merge: Option<(isize, Job<MergeTree>)>,
    pending_twins: Option<Job<TwinSearchOutcome>>,
    /// The seed of the last search for twins.
    twin_seed: u64,
    /// The last frame of the run that a reseed replaced.
    previous_end: Option<Arc<Frame>>,
    history: UndoHistory<Snapshot>,
    /// The state before the last filter was added.
    parent: Option<Arc<Snapshot>>,
    /// While set, changes join the last undo entry, as the motions of one drag do.
    pub merges_undo_entries: bool,
}

impl DisplayOptions {
    fn from_dataset(dataset: &LoadedDataset) -> Self {
        Self {
            axes: dataset.plot_data.usual_axes(),
            selected_component: None,
            shows_truth: false,
            prefers_histogram: false,
            series_window: SeriesWindow::WHOLE,
            coloring: None,
        }
    }

    /// The selected component, or else the first.
    pub fn active_component(&self) -> usize {
        self.selected_component.unwrap_or(0)
    }

    pub fn is_histogram(&self) -> bool {
        self.axes.is_some_and(|[x, y]| x == y)
    }
}

impl RunController {
    pub fn new(dataset: Arc<LoadedDataset>, jobs: JobSpawner, is_playing: bool) -> Self {
        let config = RunConfig::from_dataset(&dataset);
        let key = SearchCacheKey { dataset_id: dataset.id, model: config.model.clone() };
        let mut controller = Self {
            generation: 0,
            player: Player::new(jobs.clone(), is_playing),
            jobs,
            config,
            display: DisplayOptions::from_dataset(&dataset),
            notice: None,
            requested_option: None,
            best_fit: AsyncCache::default(),
            awaits_best_fit: false,
            selection: AsyncCache::default(),
            awaits_selection: dataset.selects_model(),
            opened_selection_id: None,
            displayed_leader: None,
            catalog: (key, SharedCatalog::default()),
            pending_edit: None,
            pending_fit: None,
            pending_merge: None,
            pending_twins: None,
            twin_seed: 0,
            previous_end: None,
            history: UndoHistory::default(),
            parent: None,
            merges_undo_entries: false,
            dataset,
        };
        controller.restart_run();
        controller
    }

    pub fn cache_key(&self) -> SearchCacheKey {
        SearchCacheKey { dataset_id: self.dataset.id, model: self.config.model.clone() }
    }

    /// The optima of the current model, under the names that all views share.
    pub fn catalog(&self) -> &SharedCatalog {
        &self.catalog.1
    }

    pub fn notify(&mut self, notice: impl Into<String>) {
        self.notice = Some(notice.into());
    }

    pub fn notify_error(&mut self, error: &Error) {
        self.notify(format_error(error));
    }

    /// Restarts with a changed configuration, as one undoable change. Returns false, with the reason in
    /// `notice`, if the data or the family rule it out.
    pub fn change_config(&mut self, change: impl FnOnce(&mut RunConfig)) -> bool {
        let mut config = self.config.clone();
        change(&mut config);
        if let Err(error) = self.dataset.validate_config(&config.model) {
            self.notify_error(&error);
            return false;
        }
        if config.model != self.config.model {
            config.merging = None;
        }
        let keeps_outcome = config
            .search_outcome()
            .zip(self.config.search_outcome())
            .is_some_and(|(new, old)| Arc::ptr_eq(new, old));
        if keeps_outcome && config.model != self.config.model {
            config.detach_from_search();
        }
        self.record_change();
        self.config = config;
        self.restart_run();
        true
    }

    pub fn start_from(&mut self, origin: StartOrigin, mixture: MixtureParameters) -> bool {
        self.change_config(|config| config.set_explicit_start(origin, mixture))
    }

    /// Pauses at iteration 0 of a seeded start.
    pub fn replay_start(&mut self, start: Start) {
        self.change_config(|config| config.set_seeded_start(start));
        self.player.set_playing(false);
    }

    fn restart_run(&mut self) {
        let (dataset, config) = (self.dataset.clone(), self.config.clone());
        self.player.restart(move |watch| {
            let run = dataset.create_run(&config.model, &config.create_start(&dataset, watch)?, watch)?;
            let stop = config.search_outcome().map_or(run.stop(), |outcome| outcome.result.run.stop());
            Frame::analyze(run, None, stop, watch)
        });
        if self.config.starts_from_fit() {
            self.player.phase = Phase::AfterEStep;
        }
        self.discard_stale_state();
    }

    fn discard_stale_state(&mut self) {
        (self.awaits_best_fit, self.pending_fit, self.pending_merge) = (false, None, None);
        (self.pending_twins, self.previous_end) = (None, None);
        self.display.selected_component.take_if(|index| *index >= self.config.model.component_count);
        let key = self.cache_key();
        if self.catalog.0 != key {
            self.catalog = (key, SharedCatalog::default());
        }
    }

    pub fn handle_playback(&mut self, action: PlaybackAction) {
        match action {
            PlaybackAction::Toggle => {
                self.player.set_playing(!self.player.is_playing());
                if self.player.has_finished() {
                    self.notify("This run has ended. R replays it, and r tries another start.");
                }
            }
            PlaybackAction::Step(count) => self.player.step(count),
            PlaybackAction::HalfStep => self.player.half_step(),
            PlaybackAction::ChangeSpeed(step) => {
                let speed = self.player.change_speed(step);
                return self.notify(format!("Speed: {speed}."));
            }
        }
        self.awaits_selection = false;
    }

    /// The default for an action that the active view ignores.
    pub fn handle_view_action(&mut self, action: ViewAction) {
        let (plot_data, count) = (&self.dataset.plot_data, self.config.model.component_count);
        let display = &mut self.display;
        match action {
            ViewAction::CycleComponent(step) => {
                // Index `count` stands for no selection.
                let index = move_wrapping(display.selected_component.unwrap_or(count), step, count + 1);
                display.selected_component = (index < count).then_some(index);
            }
            ViewAction::SelectComponent(index) => {
                display.selected_component = (index < count).then_some(index)
            }
            ViewAction::Cancel => (display.selected_component, self.pending_twins) = (None, None),
            ViewAction::CycleAxis { axis, step } => {
                display.axes = display.axes.or(plot_data.plane()).map(|mut axes| {
                    axes[axis] = move_wrapping(axes[axis], step, plot_data.projections.len());
                    axes
                });
            }
            ViewAction::ToggleTruth if plot_data.dataset.truth.is_some() => display.shows_truth ^= true,
            ViewAction::ToggleTruth => {
                self.notify("No true classes were given; name their column with --truth.")
            }
            ViewAction::CycleColoring if self.dataset.colorings.is_empty() => {
                self.notify("There is no column to colour by, besides the fitted ones.");
            }
            ViewAction::CycleColoring => {
                let next = display.coloring.map_or(0, |index| index + 1);
                display.coloring = (next < self.dataset.colorings.len()).then_some(next);
            }
            ViewAction::ChangeMergeCount(step) => self.change_merge_count(step),
            ViewAction::Split => self.split_component(),
            ViewAction::Delete => self.delete_component(),
            _ => {}
        }
    }

    /// Switches between the default picture of the data and the first two columns, or between the survival curves
    /// and the histogram of a single censored column, or between a series and its rows without their order.
    pub fn toggle_projection(&mut self) {
        if self.dataset.family().spec.unit.is_markov {
            return self.display.prefers_histogram ^= true;
        }
        let plot_data = &self.dataset.plot_data;
        self.display.prefers_histogram ^=
            plot_data.get_survival_entry().is_some() && plot_data.projections.len() == 1;
        let alternative = match plot_data.plane() {
            Some(plane) if plot_data.subject != Subject::Measurements => Some(plane),
            Some([0, 1]) => Some([0, 0]),
            Some([_, 0]) | None => plot_data.usual_axes(),
            Some(_) => Some([0, 1]),
        };
        self.display.axes =
            if self.display.axes == plot_data.usual_axes() { alternative } else { plot_data.usual_axes() };
    }

    pub fn create_model(&self, mixture: &MixtureParameters) -> Model {
        self.dataset.create_model(&self.config.model, mixture.clone())
    }

    pub fn displayed_model(&self) -> Option<Model> {
        self.player.displayed_mixture().map(|mixture| self.create_clustered_model(mixture))
    }

    /// The model that the responsibilities on screen come from, or `None` before the first E-step.
    pub fn responsibility_model(&self) -> Option<Model> {
        self.player.responsibility_run().map(|run| self.create_clustered_model(run.get_parameters()))
    }

    /// `None` unless the rows are drawn along time.
    pub fn get_series_window(&self) -> Option<SeriesWindow> {
        let is_shown = self.dataset.family().spec.unit.is_markov && !self.display.prefers_histogram;
        is_shown.then_some(self.display.series_window)
    }

    /// The column that colours the rows, unless the responsibilities do.
    pub fn get_coloring(&self) -> Option<&CategoryColumn> {
        self.dataset.colorings.get(self.display.coloring?)
    }

    /// The run on its data, for `available_size` cells or else for a file.
    pub fn build_figure(&self, available_size: Option<Size>) -> Option<Figure> {
        let (model, responsibility_model) = (self.displayed_model()?, self.responsibility_model());
        let plot_options = PlotOptions {
            judge: responsibility_model.as_ref(),
            truth: self.display.shows_truth,
            coloring: self.get_coloring(),
            selected: self.display.selected_component.filter(|_| available_size.is_some()),
            ..self.create_plot_options(&model, available_size)
        };
        let mut figure = self.dataset.plot_data.figure(&plot_options);
        if available_size.is_some() {
            self.add_previous_end(&mut figure, &plot_options);
        }
        Some(figure)
    }

    /// The options that show any model on the current axes.
    pub fn create_plot_options<'a>(&self, model: &'a Model, available_size: Option<Size>) -> PlotOptions<'a> {
        let hard = self.config.model.has_hard_assignment();
        PlotOptions {
            axes: self.display.axes,
            survival_entry: self
                .dataset
                .plot_data
                .get_survival_entry()
                .filter(|_| !self.display.prefers_histogram),
            series: self.get_series_window(),
            hard,
            available_size,
            ..self.dataset.plot_data.create_plot_options(model)
        }
    }

    pub fn build_titled_figure(&self, subject: &str, plots: Vec<Plot>) -> Figure {
        let title =
            format!("{}, K={}: {subject}", self.dataset.table().name, self.config.model.component_count);
        Figure::new(title, plots)
    }
}
