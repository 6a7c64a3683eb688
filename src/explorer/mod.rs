//! The explorer: live EM in a terminal.
//!
//! A key becomes an action, which changes the state without any I/O. The state starts jobs for what it lacks,
//! and the views draw whatever it has by then. Each layer imports only those before it:
//!
//! ```text
//! terminal, graphics, action, jobs  <-  state  <-  widgets  <-  views, dialogs  <-  keymap  <-  app  <-  event_loop
//! ```

mod action;
mod app;
mod dialogs;
mod event_loop;
mod graphics;
mod jobs;
mod keymap;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod views;
mod widgets;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use app::App;
pub use app::{LessonState, Opening, Preferences};
use event_loop::{EventLoop, ExitReason};
use graphics::Compositor;
pub use graphics::GraphicsMode;
use jobs::JobSpawner;
pub use state::lesson::Lesson;
pub use state::options::{OptionList, OptionSpec};
pub use state::request::{OptionParser, Request};
use terminal::{Event, FramePacer, Screen};

use crate::error::{Error, InputError, Result};

/// How long loading may take before the screen opens to show its progress. Most errors come sooner.
const LOADING_GRACE_PERIOD: Duration = Duration::from_millis(40);

/// Runs the explorer until the user leaves it, and prints the fit and its command to the scrollback.
/// A signal or a hangup gives [`Error::Interrupted`].
pub fn explore(opening: Opening, preferences: Preferences) -> Result<()> {
    let (sender, events) = mpsc::channel();
    let mut app = App::new(opening, preferences, JobSpawner(sender.clone()));
    _ = events.recv_timeout(LOADING_GRACE_PERIOD);
    app.update();
    if let Some(error) = app.fatal_error {
        return Err(error);
    }
    let to_error =
        |error| InputError::operation_failed("use the terminal", error).with_remedy("try emscope fit");
    let mut screen = Screen::open().map_err(to_error)?;
    if preferences.theme.has_shades() || preferences.graphics != GraphicsMode::None {
        screen.query_background().map_err(to_error)?;
    }
    terminal::spawn_input_threads(&sender).map_err(to_error)?;
    let pacer = FramePacer::new(preferences.frames_per_second, Instant::now());
    let (get_variable, notify) =
        (|name: &str| std::env::var(name).ok(), move || _ = sender.send(Event::ImagesReady));
    let compositor = Compositor::new(pacer, preferences.graphics, get_variable, notify);
    let mut event_loop = EventLoop::new(screen, events, compositor);
    let (reason, fatal_error) = (event_loop.run(&mut app), app.fatal_error.take());
    let has_summary = fatal_error.is_none() && reason != ExitReason::JobPanicked;
    event_loop.close(reason, &if has_summary { app.finish() } else { Vec::new() });
    match (fatal_error, reason) {
        (Some(error), _) => Err(error),
        (None, ExitReason::JobPanicked) => {
            Err(InputError::operation_failed("continue", "the explorer stopped on the internal error above")
                .into())
        }
        (None, ExitReason::Quit) => Ok(()),
        (None, ExitReason::Terminated | ExitReason::Disconnected) => Err(Error::Interrupted),
    }
}
