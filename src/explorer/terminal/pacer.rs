//! Flow control for frames.
//!
//! SSH buffers megabytes, so a successful write says nothing about the link. Each frame therefore ends with a
//! cursor position query, whose reply acknowledges it. While too many bytes are unacknowledged no frame is
//! rendered at all, so a key never waits behind old frames.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const CURSOR_QUERY: &str = "\x1b[6n";
/// The bandwidth for animation: 14 kB/s at 80×24.
const BYTES_PER_SECOND_PER_CELL: f64 = 7.3;
/// Unacknowledged bytes that block animation: 60 ms of a 128 kbit/s link.
const ANIMATION_WINDOW_BYTES: usize = 1000;
/// Unacknowledged bytes that also block the response to a key, as when one is held down.
const INPUT_WINDOW_BYTES: usize = 6000;
const ACK_TIMEOUT: Duration = Duration::from_secs(3);
/// For a terminal that has not replied yet, and may never. It exceeds the round trip of a satellite link.
const FIRST_ACK_TIMEOUT: Duration = Duration::from_millis(1500);

pub struct SentFrame {
    pub send_time: Instant,
    text_bytes: usize,
    pub image_bytes: usize,
}

pub struct FramePacer {
    min_frame_interval: Duration,
    /// The unacknowledged frames.
    in_flight: VecDeque<SentFrame>,
    /// The Windows console is never queried.
    has_queried: bool,
    /// Until the first acknowledgement, only the bandwidth limits frames.
    has_acknowledged: bool,
    next_animation_time: Instant,
}

impl FramePacer {
    pub fn new(frames_per_second: u32, now: Instant) -> Self {
        Self {
            min_frame_interval: Duration::from_secs(1) / frames_per_second.max(1),
            in_flight: VecDeque::new(),
            has_queried: !cfg!(unix),
            has_acknowledged: false,
            next_animation_time: now,
        }
    }

    /// The earliest time for the next frame. A response to input is exempt from the bandwidth limit.
    pub fn next_frame_time(&self, is_input_response: bool, now: Instant) -> Instant {
        let (window_bytes, earliest) = if is_input_response {
            (INPUT_WINDOW_BYTES, now)
        } else {
            (ANIMATION_WINDOW_BYTES, self.next_animation_time)
        };
        let mut pending = self
            .in_flight
            .iter()
            .filter(|frame| self.has_acknowledged && now < frame.send_time + ACK_TIMEOUT);
        let is_blocked = pending.clone().map(|frame| frame.text_bytes).sum::<usize>() >= window_bytes;
        pending
            .next()
            .filter(|_| is_blocked)
            .map_or(earliest, |frame| earliest.max(frame.send_time + ACK_TIMEOUT))
    }

    /// Records a frame that is about to be sent, and appends the cursor query to it.
    pub fn register_frame(
        &mut self,
        frame: &mut String,
        cell_count: u32,
        is_input_response: bool,
        now: Instant,
    ) {
        if !frame.is_empty() && (self.has_acknowledged || !self.has_queried) {
            self.has_queried = true;
            frame.push_str(CURSOR_QUERY);
            self.in_flight.retain(|frame| now < frame.send_time + ACK_TIMEOUT);
            self.in_flight.push_back(SentFrame { send_time: now, text_bytes: frame.len(), image_bytes: 0 });
        }
        let bandwidth = BYTES_PER_SECOND_PER_CELL * f64::from(cell_count.max(80 * 24));
        let interval = Duration::from_secs_f64(frame.len() as f64 / bandwidth).max(self.min_frame_interval);
        self.next_animation_time = if is_input_response { now } else { now + interval };
    }

    /// The same for images. They are outside the limits on text, and wait only for earlier images.
    pub fn register_images(&mut self, images: &mut String, now: Instant) {
        if self.has_acknowledged {
            images.push_str(CURSOR_QUERY);
            self.in_flight.push_back(SentFrame { send_time: now, text_bytes: 0, image_bytes: images.len() });
        }
    }

    /// Whether the terminal acknowledges frames, and has done so for all.
    pub fn is_link_idle(&self) -> bool {
        self.has_acknowledged && self.in_flight.is_empty()
    }

    pub fn has_images_in_flight(&self, now: Instant) -> bool {
        self.in_flight.iter().any(|frame| frame.image_bytes > 0 && now < frame.send_time + ACK_TIMEOUT)
    }

    pub fn acknowledge_frame(&mut self) -> Option<SentFrame> {
        self.has_acknowledged = true;
        self.in_flight.pop_front()
    }

    /// Until when a reply may still arrive. One that arrived after exit would be typed into the shell.
    pub fn reply_deadline(&self) -> Option<Instant> {
        let timeout = if self.has_acknowledged { ACK_TIMEOUT } else { FIRST_ACK_TIMEOUT };
        self.in_flight.back().map(|frame| frame.send_time + timeout)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Animates for ten simulated seconds. Returns the bytes per second, and the longest queueing delay.
    fn simulate_link(frame_size: usize, bandwidth: f64, acknowledges: bool) -> (usize, Duration) {
        let (start, latency) = (Instant::now(), Duration::from_millis(200));
        let mut pacer = FramePacer::new(30, start);
        let (mut total_bytes, mut max_delay, mut idle_time) = (0, Duration::ZERO, start);
        let mut reply_times = VecDeque::new();
        for now in (0..10_000).map(|tick| start + Duration::from_millis(tick)) {
            while acknowledges && reply_times.front().is_some_and(|&time| time <= now) {
                reply_times.pop_front();
                pacer.acknowledge_frame();
            }
            if pacer.next_frame_time(false, now) <= now {
                let mut frame = "x".repeat(frame_size);
                pacer.register_frame(&mut frame, 80 * 24, false, now);
                total_bytes += frame.len();
                if now > start + Duration::from_secs(5) {
                    max_delay = max_delay.max(idle_time.saturating_duration_since(now));
                }
                idle_time = idle_time.max(now) + Duration::from_secs_f64(frame.len() as f64 / bandwidth);
                reply_times.extend(frame.ends_with(CURSOR_QUERY).then_some(idle_time + latency));
            }
        }
        (total_bytes / 10, max_delay)
    }

    #[test]
    fn animation_respects_the_bandwidth_limit_without_acknowledgements() {
        for frame_size in [600, 3000, 9000] {
            assert!((12_000..16_000).contains(&simulate_link(frame_size, 1e9, false).0));
        }
    }

    #[test]
    fn frames_do_not_queue_on_a_slow_link() {
        let (bytes_per_second, max_delay) = simulate_link(1500, 4000.0, true);
        assert!(bytes_per_second > 2000);
        assert_eq!(max_delay, Duration::ZERO);
    }

    #[test]
    fn the_first_reply_is_awaited_for_a_long_round_trip() {
        let now = Instant::now();
        let mut pacer = FramePacer::new(30, now);
        pacer.register_frame(&mut "x".to_owned(), 80 * 24, true, now);
        assert!(pacer.reply_deadline().unwrap() > now + Duration::from_millis(800));
        pacer.acknowledge_frame();
        assert_eq!(pacer.reply_deadline(), None);
    }
}
