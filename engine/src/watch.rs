//! The line between long work and whoever waits for it: cancellation one way, progress the other.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};

/// A handle on long work. Clones share one state, so another thread can cancel it or read its progress.
#[derive(Debug, Clone, Default)]
pub struct Watch {
    cancelled: Arc<AtomicBool>,
    progress: Arc<Mutex<String>>,
    /// In thousandths.
    fraction: Arc<AtomicU32>,
}

impl Watch {
    /// Asks the work to stop. It does so within a fraction of one pass over the data.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether the work has been asked to stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// What the work is doing now, in a few words.
    pub fn progress(&self) -> String {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// About how much of the choice of a model is done, from 0 to 1. It never falls.
    pub fn get_fraction(&self) -> f64 {
        f64::from(self.fraction.load(Ordering::Relaxed)) / 1000.0
    }

    pub(crate) fn report_fraction(&self, fraction: f64) {
        self.fraction.fetch_max((1000.0 * fraction) as u32, Ordering::Relaxed);
    }

    /// The flag that [`Self::cancel`] sets, for a signal handler to set.
    #[doc(hidden)]
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.cancelled.clone()
    }

    /// A watch that is cancelled with this one, but whose progress goes nowhere.
    pub(crate) fn quiet(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), ..Self::default() }
    }

    #[doc(hidden)]
    pub fn report(&self, progress: String) {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
