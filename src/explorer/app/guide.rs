//! The guide of an explorer that is opened with no arguments: what is on screen, and which key to press next.
//!
//! Its text is a function of the displayed run, so it stays true after any key.

use crate::data::Source;
use crate::em::Stop;
use crate::explorer::action::{Action, DialogId, LessonAction, PlaybackAction, RunAction, ViewId};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::frame::Frame;
use crate::explorer::state::player::Phase;
use crate::explorer::views::ViewManager;
use crate::explorer::widgets::format::format_gain;
use crate::explorer::widgets::narration::find_warning;
use crate::text::format_count;

/// One column, on which the two steps are easy to see. With K=2 every start reaches the same optimum.
const STEPS_SAMPLE: &str = "heights";
/// Five visible groups, on which a local optimum is visibly wrong.
pub(super) const STARTS_SAMPLE: &str = "blobs";
/// On `STARTS_SAMPLE` this seed reaches the best optimum, and the next seed a worse one.
pub(super) const STARTS_SEED: u64 = 1;

pub(super) const HALF_STEP: Action = Action::Playback(PlaybackAction::HalfStep);
const PLAY: Action = Action::Playback(PlaybackAction::Toggle);
const RESEED: Action = Action::Run(RunAction::NextSeed);
pub(super) const NEXT: Action = Action::Lesson(LessonAction::NextStep);
const HELP: Action = Action::ShowDialog(DialogId::Help);
const LESSONS: (Action, &str) = (Action::ShowDialog(DialogId::PaletteQuery("lesson ")), "lists the lessons");
const SHOW_STARTS: (Action, &str) = (NEXT, "shows why the start matters");

#[derive(Default)]
pub struct Guide {
    /// The introduction is shown until the first half step.
    pub(super) has_half_stepped: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topic {
    Steps,
    Starts,
}

pub struct GuideMessage {
    /// `None` in a view that the guide does not cover.
    pub sentence: Option<String>,
    /// Actions and what they do, with the recommended one first.
    pub suggestions: Vec<(Action, &'static str)>,
}

impl GuideMessage {
    fn new(sentence: impl Into<String>, suggestions: &[(Action, &'static str)]) -> Self {
        Self { sentence: Some(sentence.into()), suggestions: suggestions.to_vec() }
    }
}

/// `None` for any data other than the guide's two samples.
pub(super) fn find_topic(controller: &RunController) -> Option<Topic> {
    let request = &controller.dataset.request;
    match (&request.source, &request.edited_data) {
        (Source::Sample(sample), None) if sample.name == STEPS_SAMPLE => Some(Topic::Steps),
        (Source::Sample(sample), None) if sample.name == STARTS_SAMPLE => Some(Topic::Starts),
        _ => None,
    }
}

impl Guide {
    pub fn build_message(&self, views: &ViewManager) -> Option<GuideMessage> {
        let (controller, topic) = (&views.controller, find_topic(&views.controller)?);
        let next = if topic == Topic::Steps { SHOW_STARTS } else { (NEXT, "closes this guide") };
        Some(match views.active {
            ViewId::Fit if self.is_introducing(views) => GuideMessage::new(
                format!(
                    "EM (expectation-maximization) finds the hidden groups in these {}.",
                    format_count(controller.dataset.table().rows(), "height")
                ),
                &[(HALF_STEP, "rewinds to a guess, and shows how"), LESSONS],
            ),
            ViewId::Fit => describe_run(controller, topic),
            ViewId::Basins => GuideMessage::new(
                "Each cell starts one mean there. Its colour is the optimum that EM reaches.",
                &if topic == Topic::Steps { [next, LESSONS] } else { [LESSONS, next] },
            ),
            _ => GuideMessage {
                sentence: None,
                suggestions: vec![
                    (HELP, "explains this view"),
                    (Action::ShowView(ViewId::Fit), "returns to the run"),
                    LESSONS,
                ],
            },
        })
    }

    pub(super) fn is_introducing(&self, views: &ViewManager) -> bool {
        !self.has_half_stepped
            && views.active == ViewId::Fit
            && find_topic(&views.controller) == Some(Topic::Steps)
    }
}

fn describe_run(controller: &RunController, topic: Topic) -> GuideMessage {
    let player = &controller.player;
    let shape = if controller.display.is_histogram() { "curve" } else { "ellipse" };
    let frame = player.current_frame();
    if let Some(frame) = frame.filter(|frame| frame.stop.is_some()) {
        return describe_end(controller, frame, topic);
    }
    if player.is_playing() {
        let faster = (Action::Playback(PlaybackAction::ChangeSpeed(1)), "plays it faster");
        return GuideMessage::new(
            "EM repeats the two steps. It only climbs from its start: where will it end?",
            &[if topic == Topic::Steps { SHOW_STARTS } else { faster }, (PLAY, "pauses")],
        );
    }
    let gain =
        frame.and_then(|frame| Some(frame.run.log_likelihood() - frame.previous.as_ref()?.log_likelihood()));
    match (player.phase, gain) {
        (Phase::AfterEStep, _) => GuideMessage::new(
            format!("E-step: each row is shared among the {shape}s. A share is a responsibility."),
            &[(HALF_STEP, "does the M-step, which refits each one to its share")],
        ),
        (Phase::AfterConditionalStep(_), _) => GuideMessage::new(
            "This M-step updates one kind of parameter at a time.",
            &[(HALF_STEP, "updates the next kind")],
        ),
        (Phase::AfterMStep, Some(gain)) => {
            let (verb, gain) = (if gain < 0.0 { "fell" } else { "rose" }, format_gain(gain.abs()));
            let suggestions = [SHOW_STARTS, (HALF_STEP, "repeats"), (PLAY, "runs to the end")];
            GuideMessage::new(
                format!("M-step: each {shape} moved to fit its share. The fit, log L, {verb} by {gain}."),
                &suggestions[usize::from(topic == Topic::Starts)..],
            )
        }
        (Phase::AfterMStep, None) => GuideMessage::new(
            format!("The start: each {shape} is a guess at one hidden group."),
            &[(HALF_STEP, "does the E-step"), (PLAY, "runs to the end")],
        ),
    }
}

fn describe_end(controller: &RunController, frame: &Frame, topic: Topic) -> GuideMessage {
    let (basins, reseed) =
        ((Action::ShowView(ViewId::Basins), "maps where each start ends"), (RESEED, "tries another start"));
    let next = if topic == Topic::Steps { SHOW_STARTS } else { reseed };
    let log_likelihood = frame.run.log_likelihood();
    match (find_warning(controller), controller.best_objective()) {
        _ if frame.is_degenerate() => GuideMessage::new(
            "A component has collapsed onto a few rows, so this fit is degenerate.",
            &[reseed, basins],
        ),
        _ if frame.stop != Some(Stop::Converged) => {
            GuideMessage::new("This run stopped before it converged.", &[reseed, basins])
        }
        (Some(warning), Some(best)) if warning.has_better_fit => GuideMessage::new(
            format!(
                "From this start EM is stuck at a local optimum, {} below the best log L.",
                format_gain(best - frame.run.objective())
            ),
            &[basins, reseed],
        ),
        (_, Some(_)) => GuideMessage::new(
            format!("This run ends at the best fit known, log L {log_likelihood:.2}. Does every start?"),
            &[next, LESSONS],
        ),
        (_, None) => {
            GuideMessage::new(format!("This run ends at log L {log_likelihood:.2}."), &[next, LESSONS])
        }
    }
}
