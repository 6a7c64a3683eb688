//! The compositor against an emulated terminal, on a simulated clock and link.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};

use super::detection::SupportDetector;
use super::tiles::limit_tile_count;
use super::{Compositor, GraphicsMode, PlacedPlot};
use crate::explorer::terminal::FramePacer;
use crate::figure::{
    ColorDepth, ColorRole, Glyphs, GraphicsEncoder, GraphicsProtocol, PixelPlot, Plot, Stroke, Theme,
};

const SCREEN: Rect = Rect::new(0, 0, 60, 20);
const PLOT_AREA: Rect = Rect::new(2, 1, 50, 16);

struct Simulation {
    compositor: Compositor,
    notifications: Receiver<()>,
    now: Instant,
    bytes_per_second: f64,
    latency: Duration,
    text: vt100::Parser,
    /// The cells of each kitty image on the screen, by its identifier.
    images: BTreeMap<u32, Rect>,
    write_sizes: Vec<usize>,
}

impl Simulation {
    fn new(is_remote: bool, bytes_per_second: f64, latency_ms: u64) -> Self {
        let ((sender, notifications), now) = (mpsc::channel(), Instant::now());
        let get_variable = |name: &str| (is_remote && name == "SSH_TTY").then(String::new);
        let notify = move || _ = sender.send(());
        let mut compositor =
            Compositor::new(FramePacer::new(30, now), GraphicsMode::Kitty, get_variable, notify);
        compositor.detect_cell_size(None);
        let [rows, columns] = [SCREEN.height, SCREEN.width].map(|count| NonZeroU16::new(count).unwrap());
        let (text, latency) = (vt100::Parser::new(rows, columns, 0), Duration::from_millis(latency_ms));
        Self {
            compositor,
            notifications,
            now,
            bytes_per_second,
            latency,
            text,
            images: BTreeMap::new(),
            write_sizes: Vec::new(),
        }
    }

    fn receive(&mut self, output: &str) {
        let mut parts = output.split("\x1b_G");
        self.text.process(parts.next().unwrap().as_bytes());
        for (command, text) in parts.map(|part| part.split_once("\x1b\\").unwrap()) {
            let keys: BTreeMap<_, _> = command
                .split(';')
                .next()
                .unwrap()
                .split(',')
                .filter_map(|pair| pair.split_once('='))
                .collect();
            let (y, x) = self.text.screen().cursor_position();
            match keys.get("a") {
                Some(&"T") => {
                    _ = self.images.insert(
                        keys["i"].parse().unwrap(),
                        Rect::new(x, y, keys["c"].parse().unwrap(), keys["r"].parse().unwrap()),
                    )
                }
                Some(&"d") => _ = self.images.remove(&keys["i"].parse().unwrap()),
                _ => {}
            }
            self.text.process(text.as_bytes());
        }
        self.write_sizes.push(output.len());
        self.now += self.latency + Duration::from_secs_f64(output.len() as f64 / self.bytes_per_second);
        output.matches("\x1b[6n").for_each(|_| self.compositor.acknowledge_frame(self.now));
    }

    /// Shows a curve with this phase, under a dialog if there is one, and then whatever follows without a wait.
    fn show_frame(&mut self, phase: f64, dialog: Option<Rect>) {
        let (mut plot, mut buffer) = (Plot::blank(), Buffer::empty(SCREEN));
        let curve =
            (0..=200).map(|step| f64::from(step) / 200.0).map(|x| [x, 0.5 + 0.5 * (40.0 * x + phase).sin()]);
        plot.add_line(curve.chain([[f64::NAN; 2]]), ColorRole::Series(0), Stroke::Solid);
        let viewport = plot.draw(
            PLOT_AREA,
            &mut buffer,
            Theme { glyphs: Glyphs::Braille, color_depth: ColorDepth::True },
        );
        let mut plots: Vec<_> =
            PixelPlot::from_viewport(plot, &viewport).into_iter().map(PlacedPlot::new).collect();
        for area in dialog.into_iter() {
            plots[0].cover_area(area);
            area.positions().for_each(|position| _ = buffer[position].set_char('d'));
        }
        let output = self.compositor.compose_frame(buffer, plots, false, self.now);
        self.receive(&output);
        self.send_images();
    }

    fn send_images(&mut self) {
        loop {
            let output = self.compositor.compose_images(self.now);
            if !output.is_empty() {
                self.receive(&output);
            } else if self.compositor.is_rendering() {
                self.notifications.recv().unwrap();
            } else {
                return;
            }
        }
    }

    fn wait_until_still(&mut self) {
        self.now = self.now.max(self.compositor.next_image_time().unwrap());
        self.send_images();
    }

    fn count_image_cells(&self) -> u32 {
        self.images.values().map(|area| area.area()).sum()
    }

    fn has_braille(&self) -> bool {
        self.text.screen().contents().contains(|character| ('\u{2801}'..='\u{28ff}').contains(&character))
    }
}

#[test]
fn local_plot_is_one_image_that_is_sent_only_when_it_changes() {
    let mut simulation = Simulation::new(false, 1e8, 1);
    for phase in [0.0, 1.0, 2.0] {
        simulation.write_sizes.clear();
        simulation.show_frame(phase, None);
        assert!(simulation.images.values().eq([&PLOT_AREA]) && !simulation.has_braille());
        assert!(simulation.write_sizes.iter().sum::<usize>() > 5000);
    }
    simulation.write_sizes.clear();
    simulation.show_frame(2.0, None);
    assert_eq!((&simulation.write_sizes[..], simulation.compositor.next_image_time()), (&[0][..], None));
}

#[test]
fn slow_link_animates_in_braille_and_sends_small_batches_once_still() {
    // The second is a slow link that the environment does not reveal.
    for is_remote in [true, false] {
        let mut simulation = Simulation::new(is_remote, 16e3, 80);
        for phase in 0..5 {
            simulation.show_frame(f64::from(phase), None);
            assert!(simulation.images.is_empty() && simulation.has_braille());
        }
        simulation.write_sizes.clear();
        simulation.wait_until_still();
        assert!(simulation.count_image_cells() == PLOT_AREA.area() && !simulation.has_braille());
        assert!(
            simulation.write_sizes.len() >= 4 && simulation.write_sizes.iter().all(|&size| size < 8000),
            "{:?}",
            simulation.write_sizes
        );
        simulation.show_frame(9.0, None);
        assert!(simulation.images.is_empty() && simulation.has_braille());
    }
}

#[test]
fn fast_remote_link_animates_in_pixels_once_it_is_measured() {
    let mut simulation = Simulation::new(true, 1e8, 2);
    simulation.show_frame(0.0, None);
    simulation.wait_until_still();
    simulation.show_frame(1.0, None);
    assert!(simulation.count_image_cells() == PLOT_AREA.area() && !simulation.has_braille());
}

#[test]
fn no_image_covers_a_dialog_or_outlives_the_screen() {
    let (mut simulation, dialog) = (Simulation::new(false, 1e8, 1), Rect::new(10, 5, 20, 6));
    simulation.show_frame(0.0, None);
    simulation.show_frame(0.0, Some(dialog));
    assert!(simulation.images.values().all(|area| !area.intersects(dialog)));
    assert_eq!(simulation.count_image_cells(), PLOT_AREA.area() - dialog.area());
    assert_eq!(simulation.text.screen().contents().matches('d').count() as u32, dialog.area());

    let output = simulation.compositor.compose_frame(Buffer::empty(SCREEN), Vec::new(), true, simulation.now);
    simulation.receive(&output);
    assert!(simulation.images.is_empty());
    simulation.show_frame(0.0, None);
    let output = simulation.compositor.erase_images();
    simulation.receive(&output);
    assert!(simulation.images.is_empty());
}

/// The protocol chosen for a terminal that has these answers to queries, and all the queries that it was sent.
fn detect_protocol(term: &str, answers: &[(&str, &str)]) -> (Option<GraphicsProtocol>, String) {
    let mut detector =
        SupportDetector::new(GraphicsMode::Auto, |name| (name == "TERM").then(|| term.to_owned()));
    let mut sent = String::new();
    for _ in 0..3 {
        let queries = detector.take_queries();
        for query in queries.split('\x1b') {
            answers
                .iter()
                .filter(|answer| query.starts_with(answer.0))
                .for_each(|answer| detector.record_reply(answer.1));
        }
        sent += &queries;
    }
    (detector.create_encoder(None).map(|encoder| encoder.protocol), sent)
}

#[test]
fn protocol_is_chosen_only_on_the_terminals_own_replies() {
    let (plain, with_sixel, cell_size) = (("[c", "[?62;22c"), ("[c", "[?63;1;2;4;6c"), ("[16t", "[6;20;10t"));
    let kitty = [plain, ("[>0q", "P>|kitty(0.26.5)"), ("_G", "_Gi=31;OK")];
    assert_eq!(detect_protocol("xterm-kitty", &kitty).0, Some(GraphicsProtocol::Kitty));
    assert_eq!(detect_protocol("tmux-256color", &kitty), (None, String::new()));

    let xterm = [with_sixel, cell_size, ("[?1;1", "[?1;0;16S"), ("[?2;1", "[?2;0;1000;800S")];
    let sixel = GraphicsProtocol::Sixel { max_colors: 16, max_size: Size::new(1000, 800), max_count: 16 };
    assert_eq!(detect_protocol("xterm", &xterm).0, Some(sixel));
    assert_eq!(detect_protocol("xterm", &[with_sixel]).0, None, "the cell size is unknown");
    assert_eq!(detect_protocol("xterm", &[with_sixel, cell_size, ("[>0q", "P>|tmux 3.4")]).0, None);
    for (version, expected) in [
        ("P>|iTerm2 3.5.14", None),
        ("P>|iTerm2 3.6.10", Some(GraphicsProtocol::Kitty)),
        ("P>|WezTerm 20240203", Some(GraphicsProtocol::Iterm2)),
    ] {
        assert_eq!(
            detect_protocol("xterm", &[with_sixel, cell_size, ("[>0q", version), kitty[2]]).0,
            expected
        );
    }

    // Such a terminal might print the kitty query.
    let (protocol, sent) = detect_protocol("xterm-kitty", &[("[c", "[?4;6c"), cell_size]);
    assert!(protocol.is_none() && !sent.contains("\x1b_G"));
    assert_eq!(detect_protocol("xterm-kitty", &[]).0, None);
}

#[test]
fn only_sixel_can_be_forced_inside_tmux() {
    for mode in [GraphicsMode::Kitty, GraphicsMode::Iterm2, GraphicsMode::Sixel] {
        let local = SupportDetector::new(mode, |name| (name == "TMUX").then(String::new));
        let mut remote = SupportDetector::new(mode, |_| None);
        remote.record_reply("P>|tmux 3.4");
        for detector in [local, remote] {
            assert_eq!(detector.create_encoder(None).is_some(), mode == GraphicsMode::Sixel, "{mode:?}");
        }
    }
}

#[test]
fn xterm_gets_no_more_images_than_it_keeps() {
    let protocol = GraphicsProtocol::Sixel { max_colors: 16, max_size: Size::new(1000, 1000), max_count: 16 };
    let encoder = GraphicsEncoder { protocol, cell_size: Size::new(4, 8), background: None };
    let (area, theme) =
        (Rect::new(0, 0, 10, 40), Theme { glyphs: Glyphs::Braille, color_depth: ColorDepth::True });
    let mut plot = Plot::blank();
    plot.add_line([[0.0, 0.0], [1.0, 1.0]], ColorRole::Plain, Stroke::Solid);
    let viewport = plot.draw(area, &mut Buffer::empty(area), theme);
    let plot = PlacedPlot::new(PixelPlot::from_viewport(plot, &viewport).remove(0));
    for (plot_count, expected_count) in [(1, 14), (2, 16), (16, 16), (17, 0)] {
        let plots = limit_tile_count(vec![plot.clone(); plot_count], &encoder);
        let tiles = plots.iter().flat_map(|plot| plot.render_tiles(&encoder, true).unwrap());
        assert_eq!(tiles.count(), expected_count);
    }
}
