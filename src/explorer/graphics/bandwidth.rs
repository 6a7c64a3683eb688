//! Estimates how fast images reach the screen, from the time that their acknowledgements take.
//!
//! A terminal that is slow to decode counts as a slow link.

use std::time::Duration;

/// The first estimates, in bytes per second: a local terminal, and 128 kbit/s.
const LOCAL_BANDWIDTH: f64 = 20e6;
const REMOTE_BANDWIDTH: f64 = 16e3;
/// A longer round trip shows a remote terminal, even if the environment does not.
const MAX_LOCAL_ROUND_TRIP: Duration = Duration::from_millis(40);
/// A shorter delay may be scheduling noise, so it can only raise the estimate.
const MIN_SIGNIFICANT_DELAY: Duration = Duration::from_millis(30);
/// Fewer bytes say nothing about the bandwidth.
const MIN_SAMPLE_BYTES: usize = 200;
/// Animation changes to cells when a frame's images take the first, and back when they take the second, in seconds.
const SLOW_FRAME_TIME: f64 = 0.15;
const FAST_FRAME_TIME: f64 = 0.06;
/// How long a key may wait behind one batch of a still image, in seconds.
const BATCH_TIME: f64 = 0.12;

pub struct BandwidthEstimator {
    is_remote: bool,
    min_round_trip: Option<Duration>,
    measured_bandwidth: Option<f64>,
    is_fast: bool,
}

impl BandwidthEstimator {
    pub fn new(is_remote: bool) -> Self {
        Self { is_remote, min_round_trip: None, measured_bandwidth: None, is_fast: !is_remote }
    }

    /// In bytes per second, or `None` for a terminal that has acknowledged nothing.
    fn bandwidth(&self) -> Option<f64> {
        let is_remote = self.is_remote || self.min_round_trip? > MAX_LOCAL_ROUND_TRIP;
        let initial = if is_remote { REMOTE_BANDWIDTH } else { LOCAL_BANDWIDTH };
        self.min_round_trip.map(|_| self.measured_bandwidth.unwrap_or(initial))
    }

    pub fn record_round_trip(&mut self, round_trip: Duration, image_bytes: usize) {
        let latency = self.min_round_trip.map_or(round_trip, |shortest| shortest.min(round_trip));
        self.min_round_trip = Some(latency);
        let Some(bandwidth) = self.bandwidth().filter(|_| image_bytes >= MIN_SAMPLE_BYTES) else { return };
        let delay = (round_trip - latency).max(Duration::from_millis(1));
        let sample = image_bytes as f64 / delay.as_secs_f64();
        if sample > bandwidth || delay >= MIN_SIGNIFICANT_DELAY {
            // The geometric mean moves quickly over orders of magnitude. The limits absorb a single stall.
            self.measured_bandwidth =
                Some((bandwidth * sample).sqrt().clamp(bandwidth / 2.0, 4.0 * bandwidth));
        }
    }

    /// Decides whether frames with images of this size can be animated. `None` is an unknown size.
    pub fn classify_link(&mut self, frame_bytes: Option<usize>) {
        const TYPICAL_FRAME_BYTES: usize = 100_000;
        let limit = if self.is_fast { SLOW_FRAME_TIME } else { FAST_FRAME_TIME };
        let frame_bytes = frame_bytes.unwrap_or(TYPICAL_FRAME_BYTES) as f64;
        self.is_fast = self.bandwidth().is_some_and(|bandwidth| frame_bytes / bandwidth < limit);
    }

    pub fn is_fast(&self) -> bool {
        self.is_fast
    }

    /// The bytes of images to send before waiting for their acknowledgement.
    pub fn batch_size(&self) -> usize {
        self.bandwidth()
            .filter(|_| !self.is_fast)
            .map_or(usize::MAX, |bandwidth| (BATCH_TIME * bandwidth) as usize)
    }
}
