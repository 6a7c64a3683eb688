//! Playback of the displayed run: stepping in either direction, and playing at a watchable speed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::frame::{Frame, is_exhausted};
use crate::em::{Run, Stop};
use crate::error::{Error, Result};
use crate::explorer::jobs::{Job, JobContext, JobSpawner, Throttle};
use crate::mixture::MixtureParameters;
use crate::watch::Watch;

/// The memory for past frames. A dropped frame is recomputed when the user steps back to it.
const MAX_FRAME_BYTES: usize = 32 << 20;
/// The recent frames that a snapshot keeps, besides the first.
const SNAPSHOT_FRAME_COUNT: usize = 6;

/// Iterations per second, as a function of the iteration number.
type SpeedFunction = fn(f64) -> f64;

const UNLIMITED: SpeedFunction = |_| f64::INFINITY;
const SPEEDS: [(&str, SpeedFunction); 5] = [
    ("1 iteration a second", |_| 1.0),
    ("3 iterations a second", |_| 3.0),
    ("6 iterations a second", |_| 6.0),
    ("slow at first, then ever faster", |iteration| 6.0 + iteration * iteration / 25.0),
    ("unlimited", UNLIMITED),
];
const DEFAULT_SPEED_INDEX: usize = 3;

/// How far the display is into the next iteration.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "`Phase::EStep` would not say whether the step is next or done")]
pub enum Phase {
    /// The parameters are new, and the responsibilities are still those of the previous ones.
    AfterMStep,
    /// The responsibilities are those of the current parameters.
    AfterEStep,
    /// Under ECM, the conditional step with this index is done.
    AfterConditionalStep(usize),
}

/// Identifies a displayed iteration, for cache keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FrameId {
    pub run_id: u64,
    pub iteration: usize,
}

#[derive(Clone)]
pub struct PlayerSnapshot {
    frames: Vec<Arc<Frame>>,
    phase: Phase,
    is_playing: bool,
}

impl PlayerSnapshot {
    pub fn size_bytes(&self) -> usize {
        self.frames.iter().map(|frame| frame.size_bytes()).sum()
    }
}

pub struct Player {
    jobs: JobSpawner,
    job: Option<Job<Frame>>,
    /// By ascending iteration, from 0 to the one displayed, with gaps.
    frames: Vec<Arc<Frame>>,
    /// Whether `frames` still belong to the previous run, which stays on screen to avoid flicker.
    is_stale: bool,
    /// The iteration to stop at while paused.
    target_iteration: usize,
    /// The last iteration of the runs that are stepped in lockstep with this one, or 0 if there are none.
    min_final_iteration: usize,
    /// The iteration that those runs have reached after this one ended, or else 0.
    lockstep_iteration: usize,
    /// Advances `lockstep_iteration` during playback.
    lockstep_job: Option<Job<usize>>,
    is_playing: bool,
    is_fast_forwarding: bool,
    speed_index: usize,
    pub phase: Phase,
    /// Incremented on each restart.
    pub run_id: u64,
    pub error: Option<Error>,
}

impl Player {
    pub fn new(jobs: JobSpawner, is_playing: bool) -> Self {
        Self {
            jobs,
            job: None,
            frames: Vec::new(),
            is_stale: true,
            target_iteration: 0,
            min_final_iteration: 0,
            lockstep_iteration: 0,
            lockstep_job: None,
            is_playing,
            is_fast_forwarding: false,
            speed_index: DEFAULT_SPEED_INDEX,
            phase: Phase::AfterMStep,
            run_id: 0,
            error: None,
        }
    }

    /// The frame on screen, which may belong to the previous run.
    pub fn displayed_frame(&self) -> Option<&Arc<Frame>> {
        self.frames.last()
    }

    /// The frames of the current run.
    pub fn frames(&self) -> &[Arc<Frame>] {
        if self.is_stale { &[] } else { &self.frames }
    }

    pub fn current_frame(&self) -> Option<&Arc<Frame>> {
        self.frames().last()
    }

    pub fn frame_id(&self) -> Option<FrameId> {
        self.current_frame().map(|frame| FrameId { run_id: self.run_id, iteration: frame.run.iteration() })
    }

    pub fn stop_reason(&self) -> Option<Stop> {
        self.current_frame()?.stop
    }

    /// Whether playback has no further to go.
    pub fn has_finished(&self) -> bool {
        self.stop_reason().is_some() && self.get_lockstep_iteration() >= self.min_final_iteration
    }

    /// The displayed iteration, which goes on for the runs in lockstep after this one has ended.
    pub fn get_lockstep_iteration(&self) -> usize {
        self.frame_id().map_or(0, |frame_id| frame_id.iteration.max(self.lockstep_iteration))
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some() || self.lockstep_job.is_some()
    }

    /// The parameters on screen, which may be part of the way through an M-step.
    pub fn displayed_mixture(&self) -> Option<&MixtureParameters> {
        let frame = self.displayed_frame()?;
        Some(match self.phase {
            Phase::AfterConditionalStep(index) => &frame.conditional_steps[index].mixture,
            _ => frame.run.get_parameters(),
        })
    }

    /// The run whose E-step gave the responsibilities on screen, or `None` before the first E-step.
    pub fn responsibility_run(&self) -> Option<&Run> {
        let frame = self.displayed_frame()?;
        match self.phase {
            // During playback, uncolored rows at iteration 0 would only flicker.
            Phase::AfterMStep if frame.stop.is_none() => {
                frame.previous.as_ref().or(self.is_playing.then_some(&frame.run))
            }
            _ => Some(&frame.run),
        }
    }

    /// Replaces the run. `create_frame` runs in a job.
    pub fn restart(&mut self, create_frame: impl FnOnce(&Watch) -> Result<Frame> + Send + 'static) {
        (self.is_stale, self.target_iteration, self.phase, self.error) = (true, 0, Phase::AfterMStep, None);
        (self.lockstep_iteration, self.lockstep_job) = (0, None);
        self.run_id += 1;
        self.job = Some(self.jobs.spawn(move |context| create_frame(&context.watch)));
    }

    /// Removes the previous run from the screen, because it cannot be drawn on the new data.
    pub fn clear_frames(&mut self) {
        self.frames.clear();
    }

    /// `None` while the run is being created.
    pub fn take_snapshot(&self) -> Option<PlayerSnapshot> {
        let (first, rest) = self.frames().split_first()?;
        let recent = &rest[rest.len().saturating_sub(SNAPSHOT_FRAME_COUNT)..];
        let frames = std::iter::once(first).chain(recent).cloned().collect();
        Some(PlayerSnapshot { frames, phase: self.phase, is_playing: self.is_playing })
    }

    pub fn restore_snapshot(&mut self, snapshot: PlayerSnapshot) {
        (self.frames, self.phase, self.is_playing) = (snapshot.frames, snapshot.phase, snapshot.is_playing);
        (self.is_stale, self.error) = (false, None);
        (self.lockstep_iteration, self.lockstep_job) = (0, None);
        self.run_id += 1;
        self.cancel_steps();
    }

    pub fn set_playing(&mut self, is_playing: bool) {
        if std::mem::replace(&mut self.is_playing, is_playing) != is_playing {
            self.cancel_steps();
        }
    }

    /// Ignores the speed setting, while a lesson replays its earlier steps.
    pub fn set_fast_forwarding(&mut self, is_fast_forwarding: bool) {
        if std::mem::replace(&mut self.is_fast_forwarding, is_fast_forwarding) != is_fast_forwarding
            && self.is_playing
        {
            self.cancel_steps();
        }
    }

    pub fn set_min_final_iteration(&mut self, iteration: usize) {
        if std::mem::replace(&mut self.min_final_iteration, iteration) > iteration
            && (self.lockstep_iteration > 0 || self.lockstep_job.is_some())
        {
            self.lockstep_iteration = 0;
            self.cancel_steps();
        }
    }

    /// Cancels the steps in progress, and stays at the displayed iteration.
    fn cancel_steps(&mut self) {
        if self.current_frame().is_some() {
            (self.job, self.lockstep_job, self.target_iteration) =
                (None, None, self.get_lockstep_iteration());
        }
    }

    /// Returns the name of the new speed.
    pub fn change_speed(&mut self, step: isize) -> &'static str {
        let index = self.speed_index.saturating_add_signed(step).min(SPEEDS.len() - 1);
        if std::mem::replace(&mut self.speed_index, index) != index && self.is_playing {
            self.cancel_steps();
        }
        SPEEDS[self.speed_index].0
    }

    pub fn step(&mut self, iteration_count: isize) {
        self.set_playing(false);
        self.target_iteration = self.target_iteration.saturating_add_signed(iteration_count);
        self.phase = Phase::AfterMStep;
        if iteration_count < 0 && !self.is_stale {
            self.job = None;
            self.lockstep_iteration = 0;
            self.frames.retain(|frame| frame.run.iteration() <= self.target_iteration);
        }
    }

    pub fn half_step(&mut self) {
        self.set_playing(false);
        let next_index = match self.phase {
            Phase::AfterMStep => return self.phase = Phase::AfterEStep,
            Phase::AfterEStep => 0,
            Phase::AfterConditionalStep(index) => index + 1,
        };
        if !self.is_busy()
            && self.current_frame().is_some_and(|frame| next_index < frame.conditional_steps.len())
        {
            self.phase = Phase::AfterConditionalStep(next_index);
        } else {
            self.step(1);
        }
    }

    /// Takes the job's latest frame, and starts a job if there are steps left to do.
    pub fn update(&mut self) {
        match self.job.as_ref().and_then(Job::take_result) {
            Some(Ok(frame)) => self.push_frame(frame),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        self.job.take_if(|job| !job.is_pending());
        if let Some(Ok(iteration)) = self.lockstep_job.as_ref().and_then(Job::take_result) {
            self.lockstep_iteration = iteration;
        }
        self.lockstep_job.take_if(|job| !job.is_pending());
        let Some(frame) = self.current_frame().filter(|_| !self.is_busy() && self.error.is_none()).cloned()
        else {
            return;
        };
        let (iteration, is_in_lockstep) = (frame.run.iteration(), self.min_final_iteration > 0);
        if is_in_lockstep && frame.stop.is_some() {
            self.advance_lockstep(iteration);
        } else if is_exhausted(&frame.run) {
            self.target_iteration = iteration;
        } else if self.is_playing && !self.has_finished() {
            self.phase = Phase::AfterMStep;
            self.spawn_steps(&frame.run, self.get_speed(), |run| run.stop().is_some());
        } else if !self.is_playing && iteration < self.target_iteration {
            let target = self.target_iteration;
            self.spawn_steps(&frame.run, UNLIMITED, move |run| {
                run.iteration() >= target || (is_in_lockstep && run.stop().is_some())
            });
        }
    }

    fn get_speed(&self) -> SpeedFunction {
        if self.is_fast_forwarding { UNLIMITED } else { SPEEDS[self.speed_index].1 }
    }

    /// Moves the runs in lockstep on from `end_iteration`, where this run stays.
    fn advance_lockstep(&mut self, end_iteration: usize) {
        let (first, last) = (self.get_lockstep_iteration(), self.min_final_iteration.max(end_iteration));
        if !self.is_playing {
            self.target_iteration = self.target_iteration.clamp(end_iteration, last);
            self.lockstep_iteration = self.target_iteration;
        } else if first < last {
            let speed = self.get_speed();
            self.lockstep_job = Some(self.jobs.spawn(move |context| {
                let mut due_time = Instant::now();
                for iteration in first..last {
                    wait_for_iteration(&mut due_time, speed, iteration, &context.watch)?;
                    context.post(iteration + 1);
                }
                Ok(last)
            }));
        }
    }

    fn spawn_steps(
        &mut self,
        run: &Run,
        speed: SpeedFunction,
        is_done: impl Fn(&Run) -> bool + Send + 'static,
    ) {
        let run = run.clone();
        self.job = Some(self.jobs.spawn(move |context| step_until(run, speed, is_done, context)));
    }

    fn push_frame(&mut self, frame: Frame) {
        if std::mem::take(&mut self.is_stale) {
            self.frames.clear();
        }
        let max_frame_count = (MAX_FRAME_BYTES / frame.size_bytes()).clamp(4, 200);
        while self.frames.len() >= max_frame_count {
            self.frames.remove(self.frames.len() / 2);
        }
        self.frames.push(Arc::new(frame));
    }
}

/// Sleeps until the step from `iteration` is due, and updates `due_time` to then.
fn wait_for_iteration(
    due_time: &mut Instant,
    speed: SpeedFunction,
    iteration: usize,
    watch: &Watch,
) -> Result<()> {
    *due_time += Duration::from_secs_f64(speed(iteration as f64).recip());
    std::thread::sleep(due_time.saturating_duration_since(Instant::now()));
    watch.check()
}

/// Steps at least once.
fn step_until(
    mut run: Run,
    speed: SpeedFunction,
    is_done: impl Fn(&Run) -> bool,
    context: &JobContext<Frame>,
) -> Result<Frame> {
    let (mut due_time, mut throttle) = (Instant::now(), Throttle::start());
    loop {
        wait_for_iteration(&mut due_time, speed, run.iteration(), &context.watch)?;
        let previous = Some(run.clone());
        run.step(&context.watch)?;
        let stop = run.stop();
        if is_done(&run) || is_exhausted(&run) {
            return Frame::analyze(run, previous, stop, &context.watch);
        }
        if throttle.is_due() {
            context.post(Frame::transient(run.clone(), previous));
        }
    }
}
