//! The files that the explorer writes. All of them number the components as the screen does.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::controller::RunController;
use super::dataset::LoadedDataset;
use super::frame::Frame;
use super::search::SearchOutcome;
use super::tasks::rows::compare_with_truth;
use crate::analysis::KTableRow;
use crate::error::{Result, UsageError};
use crate::figure::{Animation, Figure, FigureFormat, ReplayFrame, replay_run};
use crate::mixture::Model;
use crate::report::animation::{list_animation_paths, write_animation};
use crate::report::output::{check_extension, write_whole};
use crate::report::{TraceFormat, write_description, write_k_table, write_predictions, write_table};
use crate::search::SearchResult;
use crate::watch::Watch;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExportKind {
    Model,
    Assignments,
    Figure,
    Animation { has_half_steps: bool },
    Start,
    Trace,
    KTable,
    Description,
    Data,
}

impl ExportKind {
    pub const ALL: [Self; 10] = [
        Self::Model,
        Self::Assignments,
        Self::Figure,
        Self::Animation { has_half_steps: false },
        Self::Animation { has_half_steps: true },
        Self::Start,
        Self::Trace,
        Self::KTable,
        Self::Description,
        Self::Data,
    ];

    pub fn description(self) -> &'static str {
        match self {
            Self::Model => "the model, as JSON",
            Self::Assignments => "each row with its component, as CSV",
            Self::Figure => "this view's figure, as .svg, .png or .pdf",
            Self::Animation { has_half_steps: false } => "this view's animation, as .gif or numbered frames",
            Self::Animation { has_half_steps: true } => "the same, in half steps",
            Self::Start => "this run's start, for --start",
            Self::Trace => "every iteration so far, as .csv or a .tex table",
            Self::KTable => "the table of K, as CSV",
            Self::Description => "the components in the other columns, as CSV",
            Self::Data => "the edited data, as CSV",
        }
    }

    /// The first file that an export to `path` writes, if its extension suits this kind.
    pub fn resolve_path(self, path: &Path) -> Result<PathBuf> {
        match self {
            Self::Animation { .. } => return Ok(list_animation_paths(path)?.swap_remove(0)),
            Self::Figure => FigureFormat::from_path(path).map(drop),
            Self::Model | Self::Start => check_extension(path, &["json"]),
            Self::Trace => TraceFormat::from_path(path).map(drop),
            Self::Assignments | Self::Data | Self::KTable | Self::Description => {
                check_extension(path, &["csv"])
            }
        }
        .map(|()| path.to_owned())
    }
}

/// Computes an animation, in an export's job.
pub type Animator = Box<dyn FnOnce(&Watch) -> Result<Animation> + Send>;

/// An animator that replays the displayed run and gives its frames to `animate`.
pub fn create_replay_animator(
    controller: &RunController,
    has_half_steps: bool,
    animate: impl FnOnce(Vec<ReplayFrame>, &Watch) -> Result<Animation> + Send + 'static,
) -> Option<Animator> {
    let (start, starts_from_fit) =
        (controller.player.frames().first()?.run.clone(), controller.config.starts_from_fit());
    Some(Box::new(move |watch| {
        if starts_from_fit {
            return Err(UsageError::invalid_request(
                "this run starts at a finished fit, so nothing would move",
            )
            .with_remedy("press r for a start"));
        }
        animate(replay_run(start, |run| run.stop().is_some(), has_half_steps, watch)?, watch)
    }))
}

/// The screen's state at the time of an export, for a job to write.
pub struct ExportSource {
    dataset: Arc<LoadedDataset>,
    frame: Arc<Frame>,
    model: Model,
    start: Model,
    seed: u64,
    /// The search whose unchanged answer is displayed.
    outcome: Option<Arc<SearchOutcome>>,
    pub figure: Option<Figure>,
    pub k_table: Vec<KTableRow>,
    pub animator: Option<Animator>,
}

impl ExportSource {
    /// `None` while the run is being created.
    pub fn capture(controller: &RunController) -> Option<Self> {
        let (first, frame) = (controller.player.frames().first()?, controller.player.current_frame()?);
        Some(Self {
            dataset: controller.dataset.clone(),
            frame: frame.clone(),
            model: controller.create_clustered_model(frame.run.get_parameters()),
            start: controller.create_model(first.run.get_parameters()),
            seed: controller.config.seeded_start.seed,
            outcome: controller.config.search_outcome().filter(|_| frame.run.iteration() == 0).cloned(),
            figure: None,
            k_table: Vec::new(),
            animator: None,
        })
    }

    /// The model file, as `fit --json` prints it. It costs a few passes.
    pub fn serialize_model(&self) -> Result<String> {
        let mut fit = match &self.outcome {
            Some(outcome) => outcome.analysis.describe(&outcome.result)?,
            None => {
                let (result, order) =
                    (SearchResult::from_run(self.frame.run.clone()), Vec::from_iter(0..self.frame.run.k()));
                let mut fit = self.dataset.analysis.describe_in_order(&result, &order)?;
                fit.seed = self.seed;
                fit
            }
        };
        if fit.model.clusters() != self.model.clusters() {
            let singletons = || (0..self.model.mixture.k()).map(|component| vec![component]).collect();
            fit.model = fit.model.with_clusters(self.model.clusters().map_or_else(singletons, <[_]>::to_vec));
            (fit.agreement, fit.stability) = (compare_with_truth(&self.dataset, &fit.model), None);
            fit.description = None;
        }
        fit.description = fit.description.or_else(|| self.dataset.analysis.describe_components(&fit.model));
        Ok(fit.to_json())
    }

    pub fn write(self, kind: ExportKind, path: &Path, watch: &Watch) -> Result<()> {
        let input_paths = self.dataset.request.input_paths();
        let bytes = match kind {
            ExportKind::Model => self.serialize_model()?.into_bytes(),
            ExportKind::Start => self.start.to_json().into_bytes(),
            ExportKind::Figure => {
                let figure = self
                    .figure
                    .as_ref()
                    .ok_or_else(|| UsageError::invalid_request("this view has no figure yet"))?;
                figure.encode(FigureFormat::from_path(path)?)?
            }
            ExportKind::Animation { .. } => {
                let animator =
                    self.animator.ok_or_else(|| UsageError::invalid_request("this view has no animation"))?;
                return write_animation(&animator(watch)?, path, &input_paths, watch);
            }
            ExportKind::Trace => {
                let trace = match &self.outcome {
                    Some(outcome) => outcome.analysis.trace_winner(&outcome.result.run, watch)?,
                    None => self.dataset.analysis.trace(&self.frame.run, watch)?,
                };
                let format = TraceFormat::from_path(path)?;
                return write_whole(path, &input_paths, |file| format.write(&trace, file));
            }
            ExportKind::KTable if self.k_table.is_empty() => {
                return Err(UsageError::invalid_request("the comparison of K is not finished").into());
            }
            ExportKind::KTable => {
                return write_whole(path, &input_paths, |file| write_k_table(&self.k_table, file));
            }
            ExportKind::Description => {
                let description = self.dataset.analysis.describe_components(&self.model);
                return write_whole(path, &input_paths, |file| {
                    write_description(&self.model, description.as_ref(), file)
                });
            }
            ExportKind::Data => {
                write_whole(path, &input_paths, |file| write_table(&self.dataset.source_table, file))?;
                self.dataset.request.edited_data.iter().for_each(|data| data.set_saved_path(path.to_owned()));
                return Ok(());
            }
            ExportKind::Assignments => {
                return write_whole(path, &input_paths, |file| {
                    write_predictions(&self.model, self.dataset.table(), file)
                });
            }
        };
        write_whole(path, &input_paths, |file| file.write_all(&bytes))
    }
}
