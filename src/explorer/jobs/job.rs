//! Work on another thread, whose latest result waits in a one-element slot.
//!
//! Dropping a job cancels it and drops its slot, so a stale result never reaches the screen. A newer result
//! replaces one that has not been taken, so a fast job cannot flood a slow screen.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::explorer::terminal::Event;
use crate::watch::Watch;

struct ResultSlot<T> {
    latest: Mutex<Option<Result<T>>>,
    is_finished: AtomicBool,
}

impl<T> ResultSlot<T> {
    fn lock(&self) -> MutexGuard<'_, Option<Result<T>>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The worker's handle on a job.
pub struct JobContext<T> {
    pub watch: Watch,
    slot: Arc<ResultSlot<T>>,
    events: Sender<Event>,
}

impl<T> JobContext<T> {
    /// Publishes an intermediate result.
    pub fn post(&self, value: T) {
        if self.slot.lock().replace(Ok(value)).is_none() {
            _ = self.events.send(Event::JobProgress);
        }
    }
}

impl<T> Drop for JobContext<T> {
    fn drop(&mut self) {
        self.slot.is_finished.store(true, Ordering::SeqCst);
        _ = self.events.send(if thread::panicking() { Event::JobPanicked } else { Event::JobProgress });
    }
}

/// The main thread's handle on a job.
pub struct Job<T> {
    watch: Watch,
    slot: Arc<ResultSlot<T>>,
    thread: Option<thread::JoinHandle<()>>,
}

impl<T> Job<T> {
    /// Blocks until the job finishes, and returns its result unless that was already taken.
    pub fn join(mut self) -> Option<Result<T>> {
        self.thread.take()?.join().ok()?;
        self.take_result()
    }

    pub fn take_result(&self) -> Option<Result<T>> {
        self.slot.lock().take()
    }

    /// Whether the job is running, or has a result that has not been taken.
    pub fn is_pending(&self) -> bool {
        !self.slot.is_finished.load(Ordering::SeqCst) || self.slot.lock().is_some()
    }

    pub fn progress(&self) -> String {
        self.watch.progress()
    }

    pub fn get_fraction(&self) -> f64 {
        self.watch.get_fraction()
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.watch.cancel();
    }
}

/// Spawns jobs that wake the main thread through this channel.
#[derive(Clone)]
pub struct JobSpawner(pub Sender<Event>);

impl JobSpawner {
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce(&JobContext<T>) -> Result<T> + Send + 'static,
    ) -> Job<T> {
        let slot = Arc::new(ResultSlot { latest: Mutex::new(None), is_finished: AtomicBool::new(false) });
        let watch = Watch::default();
        let context = JobContext { watch: watch.clone(), slot: slot.clone(), events: self.0.clone() };
        let thread = thread::spawn(move || {
            let result = work(&context);
            *context.slot.lock() = Some(result);
        });
        Job { watch, slot, thread: Some(thread) }
    }
}

/// Limits how often a job copies its state to post it.
pub struct Throttle(Instant);

impl Throttle {
    const INTERVAL: Duration = Duration::from_millis(20);

    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// Whether the interval has elapsed. If so, the next interval starts.
    pub fn is_due(&mut self) -> bool {
        let is_due = self.0.elapsed() >= Self::INTERVAL;
        if is_due {
            *self = Self::start();
        }
        is_due
    }
}
