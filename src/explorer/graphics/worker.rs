//! The thread that renders plots to escape sequences, so that a key never waits for an image.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::tiles::{PlacedPlot, Tile, compute_hash};
use crate::figure::GraphicsEncoder;

/// Identifies the image of a plot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PlotKey {
    /// The hash of where and how it is shown. An outdated image with the same one can stand in for a moment.
    pub layout: u64,
    pub content: u64,
}

impl PlotKey {
    pub fn new(plot: &PlacedPlot, encoder: &GraphicsEncoder) -> Self {
        Self {
            layout: compute_hash((plot.plot.area, &plot.visible_areas, plot.band_height, encoder)),
            content: compute_hash(&plot.plot),
        }
    }
}

pub struct RenderRequest {
    pub plots: Vec<(PlotKey, Arc<PlacedPlot>)>,
    pub encoder: GraphicsEncoder,
    pub is_slow_link: bool,
}

pub struct RenderedPlot {
    pub key: PlotKey,
    pub is_for_slow_link: bool,
    pub tiles: Vec<Tile>,
}

/// Takes one request at a time, and ends when it is dropped.
pub struct RenderWorker {
    requests: Sender<RenderRequest>,
    results: Receiver<Vec<RenderedPlot>>,
    is_busy: bool,
}

impl RenderWorker {
    /// `notify` is called on the worker's thread after each result.
    pub fn spawn(notify: impl Fn() + Send + 'static) -> Self {
        let ((requests, request_receiver), (result_sender, results)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            for RenderRequest { plots, encoder, is_slow_link } in request_receiver {
                let render = |(key, plot): (PlotKey, Arc<PlacedPlot>)| {
                    // A plot that cannot be encoded has no tiles, and stays in cells.
                    let tiles = plot.render_tiles(&encoder, is_slow_link).unwrap_or_default();
                    RenderedPlot { key, is_for_slow_link: is_slow_link, tiles }
                };
                _ = result_sender.send(plots.into_iter().map(render).collect());
                notify();
            }
        });
        Self { requests, results, is_busy: false }
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub fn submit_request(&mut self, request: RenderRequest) {
        self.is_busy = self.requests.send(request).is_ok();
    }

    /// The plots of the open request, or none if they are not ready within `timeout`.
    pub fn receive_result(&mut self, timeout: Duration) -> Vec<RenderedPlot> {
        let result = self.is_busy.then(|| self.results.recv_timeout(timeout).ok()).flatten();
        self.is_busy &= result.is_none();
        result.unwrap_or_default()
    }
}
