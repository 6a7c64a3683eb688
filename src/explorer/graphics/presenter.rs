//! Keeps the terminal's images in step with the frame's plots.
//!
//! On a fast link each plot is an image, replaced whenever the worker has a newer one. On a slow link a plot is
//! in cells while it changes, and is covered by its image band by band once it is still.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::bandwidth::BandwidthEstimator;
use super::tiles::{PlacedPlot, Tile, limit_tile_count};
use super::worker::{PlotKey, RenderRequest, RenderWorker, RenderedPlot};
use crate::figure::GraphicsEncoder;

/// How long a plot must be unchanged before its image is sent over a slow link.
const STILL_TIME: Duration = Duration::from_millis(500);
/// How long a frame waits for a plot that has no image yet, which would otherwise be blank for a moment.
const NEW_PLOT_TIMEOUT: Duration = Duration::from_millis(6);

struct TrackedPlot {
    key: PlotKey,
    plot: Arc<PlacedPlot>,
    change_time: Instant,
    /// The newest image with the same layout, whose content may be outdated.
    image: Option<Arc<RenderedPlot>>,
}

impl TrackedPlot {
    /// An image made for a fast link is too large a batch for a slow one.
    fn has_current_image(&self, is_fast: bool) -> bool {
        self.image.as_ref().is_some_and(|image| image.key == self.key && (is_fast || image.is_for_slow_link))
    }
}

/// A tile that the terminal is showing.
struct ShownTile {
    area: Rect,
    hash: u64,
    /// The sequence that removes it.
    erasure: String,
}

/// What to send, in this order.
pub struct ScreenUpdate {
    /// Removes the images that are no longer wanted.
    pub erasures: String,
    /// The frame, blank wherever there is an image.
    pub cells: Buffer,
    pub images: String,
}

pub struct ImagePresenter {
    pub(super) worker: RenderWorker,
    pub link: BandwidthEstimator,
    encoder: Option<GraphicsEncoder>,
    frame: Buffer,
    plots: Vec<TrackedPlot>,
    shown: Vec<ShownTile>,
    pending_erasures: String,
    /// The size of the latest images of one frame, if there have been any.
    frame_bytes: Option<usize>,
}

impl ImagePresenter {
    /// `notify` is called from another thread when [`Self::create_update`] has new images.
    pub fn new(is_remote: bool, notify: impl Fn() + Send + 'static) -> Self {
        Self {
            worker: RenderWorker::spawn(notify),
            link: BandwidthEstimator::new(is_remote),
            encoder: None,
            frame: Buffer::default(),
            plots: Vec::new(),
            shown: Vec::new(),
            pending_erasures: String::new(),
            frame_bytes: None,
        }
    }

    /// Takes a frame whose plots are drawn in cells. Without an `encoder` they stay so.
    pub fn set_frame(
        &mut self,
        frame: Buffer,
        plots: Vec<PlacedPlot>,
        encoder: Option<GraphicsEncoder>,
        now: Instant,
    ) {
        if frame.area != self.frame.area {
            self.forget_images();
        }
        let plots = encoder.map_or_else(Vec::new, |encoder| limit_tile_count(plots, &encoder));
        let track = |plot: PlacedPlot| {
            let key = PlotKey::new(&plot, encoder.as_ref()?);
            let previous = self.plots.iter().find(|previous| previous.key.layout == key.layout);
            let change_time =
                previous.filter(|previous| previous.key == key).map_or(now, |same| same.change_time);
            let image = previous.and_then(|previous| previous.image.clone());
            Some(TrackedPlot { key, plot: Arc::new(plot), change_time, image })
        };
        (self.plots, self.frame, self.encoder) =
            (plots.into_iter().filter_map(track).collect(), frame, encoder);
        self.poll_worker(Duration::ZERO, now);
        if self.link.is_fast() && self.plots.iter().any(|plot| plot.image.is_none()) {
            self.poll_worker(NEW_PLOT_TIMEOUT, now);
        }
    }

    pub fn has_plots(&self) -> bool {
        !self.plots.is_empty()
    }

    /// Call when the screen is about to be cleared. The next update erases every image and sends it again.
    pub fn forget_images(&mut self) {
        self.pending_erasures.extend(self.shown.drain(..).map(|tile| tile.erasure));
    }

    /// The sequences that remove every image, for leaving the screen.
    pub fn take_erasures(&mut self) -> String {
        self.forget_images();
        std::mem::take(&mut self.pending_erasures)
    }

    /// When a plot becomes still, and so needs an update although no event has come.
    pub fn next_update_time(&self) -> Option<Instant> {
        let is_waiting = |plot: &&TrackedPlot| !self.link.is_fast() && !plot.has_current_image(false);
        let times = self.plots.iter().filter(is_waiting).map(|plot| plot.change_time + STILL_TIME);
        times.min().filter(|_| !self.worker.is_busy())
    }

    /// Collects the worker's images, and gives it the plots that lack theirs.
    fn poll_worker(&mut self, timeout: Duration, now: Instant) {
        let results = self.worker.receive_result(timeout);
        let has_results = !results.is_empty();
        for image in results {
            if let Some(plot) = self.plots.iter_mut().find(|plot| plot.key.layout == image.key.layout) {
                plot.image = Some(Arc::new(image));
            }
        }
        if has_results && self.plots.iter().all(|plot| plot.image.is_some()) {
            let tiles = self.plots.iter().flat_map(|plot| &plot.image).flat_map(|image| &image.tiles);
            self.frame_bytes = Some(tiles.map(|tile| tile.sequence.len()).sum());
        }
        self.link.classify_link(self.frame_bytes);
        let (Some(encoder), false) = (self.encoder, self.worker.is_busy()) else { return };
        let is_fast = self.link.is_fast();
        let needs_image = |plot: &&TrackedPlot| {
            !plot.has_current_image(is_fast) && (is_fast || now >= plot.change_time + STILL_TIME)
        };
        let plots: Vec<_> =
            self.plots.iter().filter(needs_image).map(|plot| (plot.key, plot.plot.clone())).collect();
        if !plots.is_empty() {
            self.worker.submit_request(RenderRequest { plots, encoder, is_slow_link: !is_fast });
        }
    }

    /// The changes since the last update. It has no new images unless `can_send_images`.
    pub fn create_update(&mut self, can_send_images: bool, now: Instant) -> ScreenUpdate {
        self.poll_worker(Duration::ZERO, now);
        let is_fast = self.link.is_fast();
        let is_usable =
            |plot: &&TrackedPlot| is_fast || plot.image.as_ref().is_some_and(|image| image.key == plot.key);
        let images = self.plots.iter().filter(is_usable).flat_map(|plot| &plot.image);
        let tiles: Vec<(&Tile, bool)> = images
            .flat_map(|image| image.tiles.iter().map(|tile| (tile, is_fast || image.is_for_slow_link)))
            .collect();

        let mut erasures = std::mem::take(&mut self.pending_erasures);
        let is_current = |shown: &ShownTile| {
            tiles.iter().any(|(tile, _)| tile.area == shown.area && (is_fast || tile.hash == shown.hash))
        };
        erasures.extend(self.shown.extract_if(.., |shown| !is_current(shown)).map(|shown| shown.erasure));

        let (mut images, batch_size) =
            (String::new(), if can_send_images { self.link.batch_size() } else { 0 });
        for (tile, _) in tiles.into_iter().filter(|&(_, can_send)| can_send) {
            let is_shown = self.shown.iter().any(|shown| shown.hash == tile.hash);
            if let Some(encoder) = self.encoder.filter(|_| !is_shown && images.len() < batch_size) {
                images.push_str(&tile.sequence);
                self.shown.retain(|shown| shown.area != tile.area);
                self.shown.push(ShownTile {
                    area: tile.area,
                    hash: tile.hash,
                    erasure: encoder.erase_image(tile.area),
                });
            }
        }

        // On a fast link the image is about to come, and cells in its place would flicker.
        let has_failed = |plot: &TrackedPlot| plot.image.as_ref().is_some_and(|image| image.tiles.is_empty());
        let expected = self.plots.iter().filter(|plot| is_fast && !has_failed(plot));
        let expected_areas = expected.flat_map(|plot| plot.plot.visible_areas.iter().copied());
        let mut cells = self.frame.clone();
        for position in
            self.shown.iter().map(|tile| tile.area).chain(expected_areas).flat_map(Rect::positions)
        {
            cells[position].reset();
        }
        ScreenUpdate { erasures, cells, images }
    }
}
