//! Work on background threads, and caches of its results.

mod cache;
mod job;

pub use cache::{AsyncCache, BackgroundWork};
pub use job::{Job, JobContext, JobSpawner, Throttle};
