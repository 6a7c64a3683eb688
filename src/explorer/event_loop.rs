//! Waits for events, applies all that have arrived, and draws the latest state once the pacer allows it.

use std::io;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use ratatui::layout::Rect;

use super::app::{App, Effect};
use super::graphics::Compositor;
use super::terminal::{Event, Screen};

/// How long the response to input waits for the job that it started, so that a quick step is drawn once and not twice.
const INPUT_DEBOUNCE: Duration = Duration::from_millis(8);
/// The same while a lesson replays its earlier steps, which should not flash by.
const REPLAY_DEBOUNCE: Duration = Duration::from_millis(400);
/// How often progress is redrawn while a job posts nothing.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(150);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitReason {
    Quit,
    Terminated,
    Disconnected,
    JobPanicked,
}

pub struct EventLoop {
    screen: Screen,
    events: Receiver<Event>,
    compositor: Compositor,
    needs_redraw: bool,
    /// The time of the oldest input that no frame has responded to.
    input_time: Option<Instant>,
    /// Whether a job was running before that input. Its result is then no part of the response.
    was_busy: bool,
}

impl EventLoop {
    pub fn new(screen: Screen, events: Receiver<Event>, compositor: Compositor) -> Self {
        Self {
            screen,
            events,
            compositor,
            needs_redraw: true,
            input_time: Some(Instant::now()),
            was_busy: false,
        }
    }

    /// Leaves the alternate screen on return.
    pub fn run(&mut self, app: &mut App) -> ExitReason {
        let reason = self.run_until_exit(app).unwrap_or(ExitReason::Disconnected);
        if reason != ExitReason::Disconnected {
            _ = self.screen.write(&self.compositor.erase_images());
        }
        self.screen.leave();
        reason
    }

    /// Prints the summary and restores the terminal. The wait for replies comes last, because a terminal that
    /// never replies makes it last until the timeout.
    pub fn close(mut self, reason: ExitReason, summary: &[String]) {
        if reason != ExitReason::Disconnected && self.screen.print_lines(summary).is_ok() {
            self.drain_replies();
        }
    }

    fn run_until_exit(&mut self, app: &mut App) -> io::Result<ExitReason> {
        loop {
            let first = match self.compute_timeout(app) {
                Some(timeout) => self.events.recv_timeout(timeout).ok(),
                None => self.events.recv().ok(),
            };
            self.needs_redraw |= first.is_none();
            let events: Vec<Event> = first.into_iter().chain(self.events.try_iter()).collect();
            // Acknowledgements are counted first, since an earlier key may end the loop.
            events
                .iter()
                .filter(|event| **event == Event::FrameAcknowledged)
                .for_each(|_| self.compositor.acknowledge_frame(Instant::now()));
            let may_have_images =
                events.iter().any(|event| matches!(event, Event::ImagesReady | Event::FrameAcknowledged));
            if self.input_time.is_none() {
                self.was_busy = app.is_busy();
            }
            for event in events {
                if let Some(reason) = self.handle_event(event, app)? {
                    return Ok(reason);
                }
            }
            app.update();
            if let Some(reason) = self.apply_effect(app)? {
                return Ok(reason);
            }
            if self.needs_redraw && self.compute_frame_time(app) <= Instant::now() {
                self.draw(app)?;
            } else if may_have_images {
                self.screen.write(&self.compositor.compose_images(Instant::now()))?;
            }
        }
    }

    fn compute_frame_time(&self, app: &mut App) -> Instant {
        let earliest = self.compositor.pacer.next_frame_time(self.input_time.is_some(), Instant::now());
        let debounce = match (app.is_replaying_lesson(), self.was_busy) {
            (true, _) => REPLAY_DEBOUNCE,
            (false, true) => Duration::ZERO,
            (false, false) => INPUT_DEBOUNCE,
        };
        self.input_time
            .filter(|_| app.is_busy())
            .map_or(earliest, |input_time| earliest.max(input_time + debounce))
    }

    /// `None` when idle.
    fn compute_timeout(&self, app: &mut App) -> Option<Duration> {
        if self.needs_redraw {
            Some(self.compute_frame_time(app).saturating_duration_since(Instant::now()))
        } else {
            let image_timeout =
                self.compositor.next_image_time().map(|time| time.saturating_duration_since(Instant::now()));
            image_timeout.into_iter().chain(app.is_busy().then_some(PROGRESS_INTERVAL)).min()
        }
    }

    fn handle_event(&mut self, event: Event, app: &mut App) -> io::Result<Option<ExitReason>> {
        match &event {
            Event::FrameAcknowledged | Event::ImagesReady => return Ok(None),
            Event::Reply(reply) => self.compositor.detector.record_reply(reply),
            Event::Terminated => return Ok(Some(ExitReason::Terminated)),
            Event::Disconnected => return Ok(Some(ExitReason::Disconnected)),
            Event::JobPanicked => return Ok(Some(ExitReason::JobPanicked)),
            Event::Key(key) => app.handle_key(*key),
            Event::Mouse(mouse) => app.handle_mouse(*mouse),
            Event::Paste(text) => app.handle_paste(text),
            // A terminal may reflow or crop its contents, even if it ends at the size that it began with.
            Event::Resized => {
                self.compositor.invalidate_screen();
                self.compositor.detector.repeat_size_queries();
            }
            Event::Continued => {
                self.screen.enter_raw_mode()?;
                self.compositor.invalidate_screen();
            }
            // Green dominates luminance.
            Event::Background(rgb @ [_, green, _]) => {
                (app.has_light_background, self.compositor.detector.background) =
                    (*green >= 0x90, Some(*rgb));
            }
            Event::JobProgress => {}
        }
        self.needs_redraw = true;
        if event != Event::JobProgress {
            self.input_time.get_or_insert_with(Instant::now);
        }
        self.apply_effect(app)
    }

    fn apply_effect(&mut self, app: &mut App) -> io::Result<Option<ExitReason>> {
        match app.effect.take() {
            Some(Effect::Quit) => return Ok(Some(ExitReason::Quit)),
            Some(Effect::CopyToClipboard(text)) => self.screen.copy_to_clipboard(&text)?,
            Some(Effect::Redraw) => self.compositor.invalidate_screen(),
            Some(Effect::Suspend) => {
                self.screen.write(&self.compositor.erase_images())?;
                if !self.drain_replies() {
                    return Ok(Some(ExitReason::Terminated));
                }
                self.screen.suspend()?;
                self.compositor.invalidate_screen();
            }
            None => {}
        }
        Ok(None)
    }

    fn draw(&mut self, app: &mut App) -> io::Result<()> {
        let area = Rect::from(self.screen.size());
        app.cell_size = self.compositor.detect_cell_size(self.screen.cell_size());
        let ((cells, plots), is_input_response) = (app.draw(area), self.input_time.take().is_some());
        let frame = self.compositor.compose_frame(cells, plots, is_input_response, Instant::now());
        self.needs_redraw = false;
        self.screen.set_mouse_enabled(app.is_mouse_enabled)?;
        self.screen.write(&frame)
    }

    /// Consumes the replies that are still in flight, which the shell would otherwise receive as typing.
    /// Returns false if a signal or a hangup cut the wait short.
    fn drain_replies(&mut self) -> bool {
        while let Some(deadline) = self.compositor.pacer.reply_deadline() {
            match self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Event::FrameAcknowledged) => self.compositor.acknowledge_frame(Instant::now()),
                Ok(Event::Terminated | Event::Disconnected) => return false,
                Ok(_) if Instant::now() < deadline => {}
                _ => break,
            }
        }
        true
    }
}
