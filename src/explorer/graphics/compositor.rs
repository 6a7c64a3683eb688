//! Turns frames into the bytes for the terminal: queries, changed cells, images and acknowledgement requests.

use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::Size;

use super::detection::{GraphicsMode, SupportDetector};
use super::presenter::{ImagePresenter, ScreenUpdate};
use super::tiles::PlacedPlot;
use crate::explorer::terminal::{DiffRenderer, FramePacer};
use crate::figure::GraphicsEncoder;

/// Synchronized output: the terminal shows what lies between these at once, so a replaced image does not flicker.
const BEGIN_UPDATE: &str = "\x1b[?2026h";
const END_UPDATE: &str = "\x1b[?2026l";

pub struct Compositor {
    pub pacer: FramePacer,
    pub detector: SupportDetector,
    renderer: DiffRenderer,
    presenter: ImagePresenter,
    encoder: Option<GraphicsEncoder>,
    has_probed_latency: bool,
}

impl Compositor {
    /// `get_variable` reads the environment. `notify` is called from another thread when images are ready.
    pub fn new(
        pacer: FramePacer,
        mode: GraphicsMode,
        get_variable: impl Fn(&str) -> Option<String>,
        notify: impl Fn() + Send + 'static,
    ) -> Self {
        let is_remote = ["SSH_CONNECTION", "SSH_TTY"].into_iter().any(|name| get_variable(name).is_some());
        Self {
            pacer,
            detector: SupportDetector::new(mode, get_variable),
            renderer: DiffRenderer::default(),
            presenter: ImagePresenter::new(is_remote, notify),
            encoder: None,
            has_probed_latency: false,
        }
    }

    /// The size of a cell in pixels, if the next frame's plots can be images.
    pub fn detect_cell_size(&mut self, tty_cell_size: Option<Size>) -> Option<Size> {
        self.encoder = self.detector.create_encoder(tty_cell_size);
        self.encoder.map(|encoder| encoder.cell_size)
    }

    pub fn acknowledge_frame(&mut self, now: Instant) {
        if let Some(frame) = self.pacer.acknowledge_frame() {
            self.presenter.link.record_round_trip(now - frame.send_time, frame.image_bytes);
        }
    }

    /// Makes the next frame clear the screen and send everything.
    pub fn invalidate_screen(&mut self) {
        self.renderer = DiffRenderer::default();
        self.presenter.forget_images();
    }

    /// The bytes that remove every image, for leaving the screen.
    pub fn erase_images(&mut self) -> String {
        self.presenter.take_erasures()
    }

    /// When [`Self::compose_images`] must be called even if no event comes.
    pub fn next_image_time(&self) -> Option<Instant> {
        self.presenter.next_update_time()
    }

    #[cfg(test)]
    pub fn is_rendering(&self) -> bool {
        self.presenter.worker.is_busy()
    }

    pub fn compose_frame(
        &mut self,
        frame: Buffer,
        plots: Vec<PlacedPlot>,
        is_input_response: bool,
        now: Instant,
    ) -> String {
        let cell_count = frame.area.area();
        self.presenter.set_frame(frame, plots, self.encoder, now);
        let (text, images) = self.render_update(now);
        let mut text = self.detector.take_queries() + &text;
        self.pacer.register_frame(&mut text, cell_count, is_input_response, now);
        self.append_images(text, &images, now)
    }

    /// The bytes for the images that have become ready since the last frame, or that the link now has room for.
    pub fn compose_images(&mut self, now: Instant) -> String {
        if !self.presenter.has_plots() {
            return String::new();
        }
        if !self.has_probed_latency && self.pacer.is_link_idle() {
            // A frame's round trip includes its own transfer, which would make images seem to take no time.
            let mut probe = String::new();
            self.pacer.register_images(&mut probe, now);
            self.has_probed_latency = true;
            return probe;
        }
        let (text, images) = self.render_update(now);
        self.append_images(text, &images, now)
    }

    fn render_update(&mut self, now: Instant) -> (String, String) {
        let can_send_images = !self.pacer.has_images_in_flight(now);
        let ScreenUpdate { erasures, cells, mut images } = self.presenter.create_update(can_send_images, now);
        // Erasing cells fills them with the current background color.
        let text = self.reset_style_before(erasures) + &self.renderer.render_diff(cells);
        images = self.reset_style_before(images);
        (text, images)
    }

    fn reset_style_before(&mut self, sequences: String) -> String {
        if sequences.is_empty() { sequences } else { self.renderer.reset_style() + &sequences }
    }

    fn append_images(&mut self, text: String, images: &str, now: Instant) -> String {
        if images.is_empty() {
            return text;
        }
        let mut output = [BEGIN_UPDATE, &text, images, END_UPDATE].concat();
        self.pacer.register_images(&mut output, now);
        output
    }
}
