//! A sequence of figures, each made when it is needed, so that a long animation is never in memory.

use std::ops::Range;
use std::time::Duration;

use super::plot::Figure;
use super::size::FigureSize;
use crate::error::Result;
use crate::watch::Watch;

/// How long the frames between the first and the last take together, unless that makes each too fast or too slow.
const TARGET_DURATION: Duration = Duration::from_secs(8);
const MIN_FRAME_DURATION: Duration = Duration::from_millis(60);
const MAX_FRAME_DURATION: Duration = Duration::from_millis(600);
/// A viewer needs time to take in the start and the result.
const FIRST_FRAME_DURATION: Duration = Duration::from_millis(1200);
const LAST_FRAME_DURATION: Duration = Duration::from_millis(2500);
/// EM moves most in its first iterations, so each frame lasts this fraction of the one before, down to the common duration.
const DURATION_DECAY: f64 = 0.88;
/// Limits the frames in memory on a machine with many cores.
const MAX_BATCH_SIZE: usize = 16;
const PROGRESS_BAR_WIDTH: usize = 20;

type FrameFactory = Box<dyn Fn(usize) -> Result<Figure> + Send + Sync>;

pub struct Animation {
    pub frame_count: usize,
    /// The size of every frame. `None` chooses one that suits the plots.
    pub size: Option<FigureSize>,
    create_frame: FrameFactory,
}

impl Animation {
    /// `create_frame` takes a frame's index, and is called from several threads.
    pub fn new(
        frame_count: usize,
        create_frame: impl Fn(usize) -> Result<Figure> + Send + Sync + 'static,
    ) -> Self {
        Self { frame_count, size: None, create_frame: Box::new(create_frame) }
    }

    pub fn create_frame(&self, index: usize) -> Result<Figure> {
        Ok(Figure { size: self.size, ..(self.create_frame)(index)? })
    }

    pub(super) fn get_duration(&self, index: usize) -> Duration {
        match index {
            _ if index + 1 == self.frame_count => LAST_FRAME_DURATION,
            _ => (TARGET_DURATION / self.frame_count as u32)
                .clamp(MIN_FRAME_DURATION, MAX_FRAME_DURATION)
                .max(FIRST_FRAME_DURATION.mul_f64(DURATION_DECAY.powi(index as i32))),
        }
    }

    /// The frames in batches for the thread pool. Each is preceded by a progress bar and a check for cancellation.
    pub fn list_batches(&self, watch: &Watch) -> impl Iterator<Item = Result<Range<usize>>> {
        let batch_size = (2 * rayon::current_num_threads()).min(MAX_BATCH_SIZE);
        (0..self.frame_count).step_by(batch_size).map(move |first| {
            let bar = "#".repeat(PROGRESS_BAR_WIDTH * first / self.frame_count);
            watch.report(format!(
                "[{bar:.<PROGRESS_BAR_WIDTH$}] frame {} of {}",
                first + 1,
                self.frame_count
            ));
            watch.check().map(|()| first..self.frame_count.min(first + batch_size))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_iterations_last_longest() {
        let animation = Animation::new(150, |_| Ok(Figure::new("", Vec::new())));
        let durations = Vec::from_iter((0..149).map(|index| animation.get_duration(index)));
        assert!(durations.is_sorted_by(|earlier, later| earlier >= later));
        assert!(durations[5] > Duration::from_millis(600) && durations[50] == MIN_FRAME_DURATION);
    }
}
