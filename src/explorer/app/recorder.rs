//! Recording a lesson from what the user does.
//!
//! Keys are recorded as they are. After anything that keys cannot repeat, such as a drag, a dialog or a pause in
//! the middle of a run, the step is rewritten to open the resulting state directly.

use std::path::Path;

use crate::data::Source;
use crate::error::{InputError, Result};
use crate::explorer::action::{Action, PlaybackAction, RunAction, ViewAction, ViewId};
use crate::explorer::keymap::find_key;
use crate::explorer::state::command::{quote_arguments, serialize_start};
use crate::explorer::state::lesson::{Lesson, LessonStep, format_keys};
use crate::explorer::state::options::OptionList;
use crate::explorer::state::player::Phase;
use crate::explorer::state::run_config::RunConfig;
use crate::explorer::terminal::Key;
use crate::explorer::views::ViewManager;
use crate::search::Init;

/// A seed further from the default than this is recorded as a start, instead of as presses of `r`.
const MAX_SEED_STEPS: u64 = 50;

/// In a typed caption, this separates the part that appears once the run has ended.
pub const THEN_SEPARATOR: &str = "//";

#[derive(Default)]
struct RecordedStep {
    /// Kept apart until the lesson is saved, since a path is written relative to the lesson's file.
    open: Option<(Source, OptionList)>,
    keys: Vec<Key>,
    step: LessonStep,
}

pub struct Recorder {
    pub title: String,
    steps: Vec<RecordedStep>,
    current: RecordedStep,
    /// Whether the recorded keys no longer lead to the state on screen.
    needs_capture: bool,
    /// Whether the recorded keys also lead to the seed, which the next restart depends on.
    has_seed: bool,
}

impl Recorder {
    pub fn new(title: String) -> Self {
        Self {
            title,
            steps: Vec::new(),
            current: RecordedStep::default(),
            needs_capture: true,
            has_seed: false,
        }
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    pub fn format_current_keys(&self) -> String {
        if self.needs_capture { String::new() } else { format_keys(&self.current.keys) }
    }

    pub fn record_unrepeatable_change(&mut self) {
        self.needs_capture = true;
    }

    /// Call before the action takes effect.
    pub fn record_action(&mut self, action: Action, views: &ViewManager) {
        let player = &views.controller.player;
        // A lesson presses each key only when the run is at rest, and it has no undo history.
        // Edits to the data depend on a cursor that a captured step does not have.
        let is_edit = views.active == ViewId::Data && matches!(action, Action::View(_));
        let needs_seed = matches!(action, Action::Run(_)) && (self.needs_capture || !self.has_seed);
        let is_repeatable = !(is_edit
            || needs_seed
            || matches!(action, Action::Undo | Action::Redo)
            || (player.is_playing() && player.is_busy()));
        match find_key(action).filter(|_| is_repeatable) {
            Some(key) => {
                self.capture_if_needed(views);
                self.current.keys.push(key);
            }
            None => self.needs_capture = true,
        }
    }

    pub fn finish_step(&mut self, caption: &str, views: &ViewManager) {
        self.capture_if_needed(views);
        let (caption, then) = caption
            .split_once(&format!(" {THEN_SEPARATOR} "))
            .map_or((caption, None), |(caption, then)| (caption, Some(then)));
        (self.current.step.caption, self.current.step.then) =
            (caption.trim().to_owned(), then.map(|then| then.trim().to_owned()));
        self.steps.push(std::mem::take(&mut self.current));
    }

    fn capture_if_needed(&mut self, views: &ViewManager) {
        if !std::mem::take(&mut self.needs_capture) {
            return;
        }
        let (controller, config) = (&views.controller, &views.controller.config);
        let seed_actions = list_seed_actions(&RunConfig::from_dataset(&controller.dataset), config);
        self.has_seed = seed_actions.is_some();
        let mut options = controller.dataset.build_model_options(&config.model);
        let first_mixture = controller.player.frames().first().map(|frame| frame.run.get_parameters());
        let start = first_mixture
            .or(controller.latest_mixture())
            .filter(|_| !self.has_seed)
            .map(|mixture| serialize_start(controller, mixture));
        if start.is_some() {
            options = options.without(&["init", "starts"]);
        }
        let keys = seed_actions
            .into_iter()
            .flatten()
            .chain(list_restoring_actions(views))
            .filter_map(find_key)
            .collect();
        let request = &controller.dataset.request;
        let data = request.edited_data.as_ref();
        let open = Some((
            data.map_or_else(
                || request.source.clone(),
                |data| Source::Path(data.name.trim_start_matches('@').into()),
            ),
            options,
        ));
        let data = data.map(|data| data.cells.clone());
        self.current = RecordedStep { open, keys, step: LessonStep { start, data, ..LessonStep::default() } };
    }

    /// The lesson file, for saving at `path`.
    pub fn serialize(&self, path: &Path) -> Result<String> {
        let fail = |error| InputError::operation_failed("save the lesson", error);
        let lesson_path = std::path::absolute(path).map_err(fail)?;
        let mut lesson = Lesson::default();
        lesson.title = self.title.clone();
        for RecordedStep { open, keys, step } in &self.steps {
            let open = open.as_ref().map(|(source, options)| {
                let (Source::Path(data_path), None) = (source, &step.data) else {
                    return quote_arguments(&source.argument(), options);
                };
                let data_path = std::path::absolute(data_path).unwrap_or_else(|_| data_path.clone());
                let relative =
                    lesson_path.parent().and_then(|directory| data_path.strip_prefix(directory).ok());
                quote_arguments(&relative.unwrap_or(&data_path).to_string_lossy(), options)
            });
            lesson.steps.push(LessonStep { open, keys: format_keys(keys), ..step.clone() });
        }
        Ok(serde_json::to_string_pretty(&lesson).map_err(|error| fail(error.into()))? + "\n")
    }
}

/// The actions that lead from the default start to that of `config`, if a few keys can.
fn list_seed_actions(default: &RunConfig, config: &RunConfig) -> Option<Vec<Action>> {
    let [from, to] = [default, config].map(|config| config.seeded_start);
    let seed_count = to
        .seed
        .checked_sub(from.seed)
        .filter(|&count| count <= MAX_SEED_STEPS && config.explicit_start.is_none())?;
    let init_count =
        Init::ALL.iter().cycle().skip_while(|&&init| init != from.init).position(|&init| init == to.init)?;
    let repetitions = [(RunAction::NextSeed, seed_count as usize), (RunAction::CycleInit, init_count)];
    Some(
        repetitions
            .into_iter()
            .flat_map(|(action, count)| std::iter::repeat_n(Action::Run(action), count))
            .collect(),
    )
}

/// The actions that lead from iteration 0 in the Fit view to the state on screen.
fn list_restoring_actions(views: &ViewManager) -> Vec<Action> {
    let (controller, plot_data) = (&views.controller, &views.controller.dataset.plot_data);
    let (player, display) = (&controller.player, &controller.display);
    let half_step_count = match player.phase {
        Phase::AfterMStep => 0,
        Phase::AfterEStep => 1,
        Phase::AfterConditionalStep(index) => index + 2,
    };
    let count_axis_steps = |axis: usize| {
        let (axes, default_axes) =
            display.axes.zip(plot_data.plane()).filter(|_| display.axes != plot_data.usual_axes())?;
        // A full cycle of x leaves the data's own picture for the default plane.
        let count = plot_data.projections.len();
        Some(
            (axes[axis] + count - default_axes[axis]) % count
                + if axis == 0 && plot_data.usual_axes().is_none() { count } else { 0 },
        )
    };
    let repetitions = [
        // A run that is playing is played from iteration 0, since steps would skip its animation.
        (
            Action::Playback(PlaybackAction::Step(1)),
            player.frame_id().filter(|_| !player.is_playing()).map_or(0, |frame_id| frame_id.iteration),
        ),
        (Action::Playback(PlaybackAction::HalfStep), half_step_count),
        (
            Action::View(ViewAction::CycleComponent(1)),
            display.selected_component.map_or(0, |index| index + 1),
        ),
        (Action::View(ViewAction::CycleAxis { axis: 0, step: 1 }), count_axis_steps(0).unwrap_or(0)),
        (Action::View(ViewAction::CycleAxis { axis: 1, step: 1 }), count_axis_steps(1).unwrap_or(0)),
        (Action::View(ViewAction::CycleMode), usize::from(display.prefers_histogram)),
        (Action::View(ViewAction::ToggleTruth), usize::from(display.shows_truth)),
        (Action::View(ViewAction::CycleColoring), display.coloring.map_or(0, |index| index + 1)),
        (Action::ShowView(views.active), usize::from(views.active != ViewId::Fit)),
        (Action::Playback(PlaybackAction::Toggle), usize::from(player.is_playing())),
    ];
    repetitions.into_iter().flat_map(|(action, count)| std::iter::repeat_n(action, count)).collect()
}
