//! A value that a job computes, and recomputes whenever its key changes.

use super::job::{Job, JobContext, JobSpawner};
use crate::error::{Error, Result};
use crate::flags::format_error;

/// `K` holds everything that the value depends on.
pub struct AsyncCache<K, T> {
    key: Option<K>,
    job: Option<Job<T>>,
    /// The latest result, which is partial while the job runs.
    pub value: Option<T>,
    error: Option<Error>,
    /// Whether the user stopped the job, which leaves the value partial.
    is_stopped: bool,
}

impl<K, T> Default for AsyncCache<K, T> {
    fn default() -> Self {
        Self { key: None, job: None, value: None, error: None, is_stopped: false }
    }
}

impl<K: PartialEq, T: Send + 'static> AsyncCache<K, T> {
    pub fn with_value(key: K, value: T) -> Self {
        Self { key: Some(key), value: Some(value), ..Self::default() }
    }

    /// Discards the value and starts `work`, unless the cache already has `key`. Returns whether it started.
    pub fn request(
        &mut self,
        key: K,
        jobs: &JobSpawner,
        work: impl FnOnce(&JobContext<T>) -> Result<T> + Send + 'static,
    ) -> bool {
        let is_new = !self.has_key(&key);
        if is_new {
            *self = Self { key: Some(key), job: Some(jobs.spawn(work)), ..Self::default() };
        }
        is_new
    }

    /// For a key that changes faster than a job finishes: a running job is not cancelled, and the old value
    /// stays until there is a new one.
    pub fn request_when_idle(
        &mut self,
        key: K,
        jobs: &JobSpawner,
        work: impl FnOnce(&JobContext<T>) -> Result<T> + Send + 'static,
    ) {
        if self.job.is_none() {
            let previous = self.value.take();
            self.request(key, jobs, work);
            self.value = previous;
        }
    }

    pub fn key(&self) -> Option<&K> {
        self.key.as_ref()
    }

    pub fn has_key(&self, key: &K) -> bool {
        self.key.as_ref() == Some(key)
    }

    pub fn is_running(&self) -> bool {
        self.job.is_some()
    }

    /// The fraction of the work that the job reports as done, or 1 if no job is running.
    pub fn get_fraction(&self) -> f64 {
        self.job.as_ref().map_or(1.0, Job::get_fraction)
    }

    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// The text to show while there is no value.
    pub fn placeholder_text(&self, running_text: &str) -> String {
        match &self.error {
            Some(error) => format_error(error),
            None if self.is_stopped => "stopped; leave this view and come back to start again".to_owned(),
            None => running_text.to_owned(),
        }
    }

    /// The value, if the job ran to completion.
    pub fn final_value(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.job.is_none() && !self.is_stopped)
    }
}

/// The operations on an [`AsyncCache`] that do not depend on its types.
pub trait BackgroundWork {
    /// Takes the job's latest result.
    fn poll(&mut self);
    /// The job's progress message, if it is running.
    fn progress(&self) -> Option<String>;
    /// Cancels the job and keeps its partial value.
    fn stop(&mut self);
    /// Discards a partial value, so that the next request starts again.
    fn discard_partial(&mut self);
}

impl<K, T> BackgroundWork for AsyncCache<K, T> {
    fn poll(&mut self) {
        let Some(job) = &self.job else { return };
        match job.take_result() {
            Some(Ok(value)) => self.value = Some(value),
            Some(Err(error)) => (self.value, self.error) = (None, Some(error)),
            None => {}
        }
        self.job.take_if(|job| !job.is_pending());
    }

    fn progress(&self) -> Option<String> {
        self.job.as_ref().map(Job::progress)
    }

    fn stop(&mut self) {
        self.is_stopped |= self.job.take().is_some();
    }

    fn discard_partial(&mut self) {
        if self.job.is_some() || self.is_stopped {
            *self = Self::default();
        }
    }
}
