//! A lesson in progress.
//!
//! Entering a step replays the lesson from its last `open`, unless the screen is still as the previous step
//! left it. Runs are deterministic, so a step always shows what its caption describes.

use std::collections::VecDeque;

use crate::error::{InputError, Result, UsageError};
use crate::explorer::action::Action;
use crate::explorer::keymap::find_action;
use crate::explorer::state::lesson::{Lesson, LessonStep, parse_keys};
use crate::explorer::state::request::{OptionParser, Request};
use crate::flags::format_error;

struct Script {
    request: Option<Request>,
    actions: Vec<Action>,
}

pub struct LessonState {
    lesson: Lesson,
    scripts: Vec<Script>,
    step_index: usize,
    /// The actions of earlier steps that remain to be replayed. `None` once they have all taken effect.
    replay_queue: Option<VecDeque<Action>>,
    /// The actions of the current step that remain.
    step_queue: VecDeque<Action>,
    /// Whether the user has changed the run or the view since the step began.
    pub is_modified: bool,
    /// Whether the step's run has ended, so that `then` is shown.
    pub has_run_ended: bool,
}

impl LessonState {
    /// Checks every step, so that a mistake is reported before the lesson begins.
    pub fn new(lesson: Lesson, parser: &'static dyn OptionParser) -> Result<Self> {
        let compile = |(index, step): (usize, &LessonStep)| {
            let script = lesson
                .build_request(step, parser)
                .and_then(|request| Ok(Script { request, actions: parse_actions(&step.keys)? }));
            script.map_err(|error| {
                InputError::unusable_data(format!("step {}: {}", index + 1, format_error(&error))).into()
            })
        };
        let scripts = lesson
            .steps
            .iter()
            .enumerate()
            .map(compile)
            .collect::<Result<_>>()
            .map_err(|error| error.in_file(&lesson.name))?;
        Ok(Self {
            lesson,
            scripts,
            step_index: 0,
            replay_queue: None,
            step_queue: VecDeque::new(),
            is_modified: false,
            has_run_ended: false,
        })
    }

    pub fn step_index(&self) -> usize {
        self.step_index
    }

    pub fn is_at_last_step(&self) -> bool {
        self.step_index + 1 == self.scripts.len()
    }

    pub fn current_step(&self) -> &LessonStep {
        &self.lesson.steps[self.step_index]
    }

    pub fn format_heading(&self) -> String {
        format!("{} · {} of {}", self.lesson.title, self.step_index + 1, self.scripts.len())
    }

    /// Enters a step, and returns the request that must be opened for it, if any.
    pub fn go_to_step(&mut self, index: usize) -> Option<Request> {
        let base_index = (0..=index).rfind(|&index| self.scripts[index].request.is_some()).unwrap_or(0);
        let continues = base_index < index && index == self.step_index + 1 && !self.is_modified;
        self.replay_queue = Some(if continues {
            self.replay_queue.take().into_iter().flatten().chain(self.step_queue.drain(..)).collect()
        } else {
            self.scripts[base_index..index].iter().flat_map(|script| &script.actions).copied().collect()
        });
        self.step_queue = self.scripts[index].actions.iter().copied().collect();
        (self.step_index, self.is_modified, self.has_run_ended) = (index, false, false);
        self.scripts[base_index].request.clone().filter(|_| !continues)
    }

    pub fn is_replaying(&self) -> bool {
        self.replay_queue.is_some()
    }

    pub fn peek_action(&self) -> Option<Action> {
        self.replay_queue.iter().flatten().chain(&self.step_queue).next().copied()
    }

    /// Call only when the previous action has taken effect.
    pub fn take_action(&mut self) -> Option<Action> {
        self.replay_queue.take_if(|queue| queue.is_empty());
        self.replay_queue.as_mut().unwrap_or(&mut self.step_queue).pop_front()
    }
}

/// A lesson file may come from anyone, so its keys cannot write files or use the clipboard.
fn parse_actions(keys: &str) -> Result<Vec<Action>> {
    let to_action = |key| {
        let action = find_action(key).filter(|action| action.is_scriptable());
        action.ok_or_else(|| UsageError::invalid_request(format!("a lesson cannot press {key}")).into())
    };
    parse_keys(keys)?.into_iter().map(to_action).collect()
}
