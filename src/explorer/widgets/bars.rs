//! The lines around every view: the title, the tabs, the status and the key hints.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::layout::take_left;
use super::surface::{Surface, truncate_span};
use crate::em::Stop;
use crate::explorer::action::{Action, ClickTarget, DialogId, PlaybackAction, ViewId};
use crate::explorer::state::controller::RunController;
use crate::explorer::terminal::Key;
use crate::family::FamilyKind;
use crate::figure::ColorRole;
use crate::text::{format_count, format_integer};

/// Keys, and a word for what they do.
#[derive(Clone)]
pub struct KeyHint {
    pub keys: Vec<Key>,
    pub label: &'static str,
}

/// A part of a bar that is shown whole or not at all.
struct Segment {
    /// The segments with the highest rank are dropped first when the bar is too narrow.
    drop_rank: u8,
    spans: Vec<(Span<'static>, Option<ClickTarget>)>,
}

impl KeyHint {
    pub fn new(keys: &[Key], label: &'static str) -> Self {
        Self { keys: keys.to_vec(), label }
    }
}

impl Segment {
    fn new(drop_rank: u8, spans: impl IntoIterator<Item = Span<'static>>, action: Option<Action>) -> Self {
        Self {
            drop_rank,
            spans: spans.into_iter().map(|span| (span, action.map(ClickTarget::Action))).collect(),
        }
    }

    fn width(&self) -> usize {
        self.spans.iter().map(|(span, _)| span.width()).sum()
    }
}

fn measure_segments(segments: &[Segment], gap: usize) -> usize {
    segments.iter().map(|segment| segment.width() + gap).sum::<usize>().saturating_sub(gap)
}

fn draw_segments(mut segments: Vec<Segment>, gap: usize, mut area: Rect, surface: &mut Surface) {
    while measure_segments(&segments, gap) > usize::from(area.width) && segments.len() > 1 {
        segments.remove((0..segments.len()).max_by_key(|&index| segments[index].drop_rank).unwrap_or(0));
    }
    for segment in segments {
        for (span, target) in segment.spans {
            let span_area = take_left(&mut area, span.width());
            surface.draw_line(span_area, 0, span);
            target.into_iter().for_each(|target| surface.add_click_target(span_area, target));
        }
        take_left(&mut area, gap);
    }
}

/// Opens the palette with `query` typed.
fn query_palette(query: &'static str) -> Option<Action> {
    Some(Action::ShowDialog(DialogId::PaletteQuery(query)))
}

/// The filters in order. The earliest are elided if they exceed `width`.
fn build_trail(controller: &RunController, width: usize, surface: &Surface) -> Span<'static> {
    let labels = controller.dataset.request.options.list_filter_labels();
    let format_from = |first: usize| {
        surface.accent(format!("{} › {}", if first > 0 { " › …" } else { "" }, labels[first..].join(" › ")))
    };
    let first = (0..labels.len()).find(|&first| format_from(first).width() <= width);
    truncate_span(&format_from(first.unwrap_or(labels.len() - 1)), width)
}

/// `alert` is a warning that stays until its cause is gone.
pub fn draw_title(controller: &RunController, alert: Option<&str>, area: Rect, surface: &mut Surface) {
    let (table, show) = (controller.dataset.table(), |dialog| Some(Action::ShowDialog(dialog)));
    let name = truncate_span(&surface.plain(&table.name).bold(), usize::from(area.width).min(32));
    let mut rows = format_count(controller.dataset.source_table.rows(), "row");
    let mut trail = Vec::new();
    if controller.dataset.request.options.has_filters() {
        rows = format!("{} of {rows}", format_integer(table.rows()));
        let width = usize::from(area.width).saturating_sub(name.width() + rows.len() + 2);
        trail
            .push((build_trail(controller, width, surface), Some(ClickTarget::Action(Action::RemoveFilter))));
    }
    let mut segments = vec![
        Segment::new(3, [surface.accent("emscope").bold()], show(DialogId::Help)),
        Segment::new(0, [name], show(DialogId::Open)),
        Segment::new(1, [surface.muted(rows)], Some(Action::ShowView(ViewId::Columns))),
    ];
    segments[1].spans.extend(trail);
    let note_count = controller.dataset.plot_data.dataset.notes.len();
    let notes = (note_count > 0).then(|| format!("N: {}", format_count(note_count, "note")));
    for (drop_rank, text) in [(2, notes.as_deref()), (1, alert)] {
        let available = usize::from(area.width).saturating_sub(measure_segments(&segments[1..3], 2) + 2);
        let span = text.map(|text| truncate_span(&surface.span(text, ColorRole::Warning), available));
        segments.extend(span.map(|span| Segment::new(drop_rank, [span], show(DialogId::Notes))));
    }
    draw_segments(segments, 2, area, surface);
}

fn build_tabs(
    tabs: &[(Key, ViewId)],
    active: ViewId,
    is_abbreviated: bool,
    surface: &Surface,
) -> Vec<Segment> {
    let build_tab = |&(key, view): &(Key, ViewId)| {
        let spans = match view {
            _ if view == active => vec![surface.accent(format!("{key} {}", view.name())).bold().reversed()],
            _ if is_abbreviated => vec![surface.accent(key.to_string())],
            _ => vec![surface.accent(key.to_string()), surface.muted(format!(" {}", view.name()))],
        };
        Segment::new(u8::from(view != active), spans, Some(Action::ShowView(view)))
    };
    let mut segments: Vec<Segment> = Vec::new();
    for tab @ &(_, view) in tabs {
        match segments.last_mut().filter(|_| view.get_parent() != view) {
            None => segments.push(build_tab(tab)),
            Some(parent) if view.get_parent() == active.get_parent() => {
                parent.drop_rank = 0;
                parent.spans.push((surface.muted("/"), None));
                parent.spans.extend(build_tab(tab).spans);
            }
            Some(_) => {}
        }
    }
    segments
}

/// The greatest width of the tabs with their names and full spacing, so that no view changes the layout.
pub fn measure_tabs(tabs: &[(Key, ViewId)], surface: &Surface) -> u16 {
    let widths = tabs.iter().map(|&(_, view)| measure_segments(&build_tabs(tabs, view, false, surface), 2));
    widths.max().unwrap_or(0) as u16
}

/// On a narrow screen the inactive tabs show only their digits.
pub fn draw_tabs(tabs: &[(Key, ViewId)], active: ViewId, area: Rect, surface: &mut Surface) {
    let named = build_tabs(tabs, active, false, surface);
    match [2, 1].into_iter().find(|&gap| measure_segments(&named, gap) <= usize::from(area.width)) {
        Some(gap) => draw_segments(named, gap, area, surface),
        None => draw_segments(build_tabs(tabs, active, true, surface), 1, area, surface),
    }
}

/// Each item opens its option in the palette when clicked.
pub fn draw_status(controller: &RunController, area: Rect, surface: &mut Surface) {
    let (config, player, dataset) = (&controller.config, &controller.player, &controller.dataset);
    let run = player.current_frame().map(|frame| &frame.run);
    let word =
        |drop_rank, text: &str, query| Segment::new(drop_rank, [surface.plain(text)], query_palette(query));
    let pair = |drop_rank, name: &str, value: String, action| {
        Segment::new(drop_rank, [surface.muted(name), surface.plain(value).bold()], action)
    };
    let format_number =
        |value: Option<f64>| value.map_or_else(|| "...".to_owned(), |value| format!("{value:.2}"));
    let (state, color) = match player.stop_reason() {
        _ if controller.is_selecting_model() => ("choosing", ColorRole::Accent),
        Some(Stop::Converged) => ("converged", ColorRole::Good),
        Some(Stop::Stationary) => ("stationary", ColorRole::Warning),
        Some(Stop::Plateau) => ("plateau", ColorRole::Warning),
        Some(Stop::Failed) => ("failed", ColorRole::Warning),
        Some(_) => ("stopped", ColorRole::Warning),
        None if player.is_playing() => ("running", ColorRole::Accent),
        None => ("paused", ColorRole::Plain),
    };
    let family =
        Some(dataset.family().spec.format_families()).filter(|name| name != FamilyKind::Gaussian.name());
    let covariance_type = config.model.covariance_type.filter(|_| config.model.has_free_covariance_type());
    let [step, toggle] =
        [PlaybackAction::Step(1), PlaybackAction::Toggle].map(|action| Some(Action::Playback(action)));
    // A search's answer is the best of many starts and algorithms, so it has neither a seed nor an algorithm.
    let is_single_run = controller.get_displayed_outcome().is_none() && !controller.is_selecting_model();
    let is_algorithm_shown = is_single_run || config.model.search_algorithm().is_some();
    let component_count = match config.merging.as_ref().filter(|merging| merging.merge_count > 0) {
        Some(merging) => {
            format!(
                "{} in {}",
                config.model.component_count,
                format_count(merging.list_clusters().len(), "group")
            )
        }
        None => config.model.component_count.to_string(),
    };
    let segments = [
        Some(pair(0, "K=", component_count, query_palette("k "))),
        family.map(|family| word(5, &family, "family ")),
        covariance_type.map(|shape| word(4, shape.name(), "covariance ")),
        is_algorithm_shown.then(|| word(4, config.model.algorithm.name(), "algorithm ")),
        dataset.has_prior().then(|| word(4, "prior", "prior")),
        (!config.model.fixed.is_empty()).then(|| word(4, "fixed", "fix ")),
        Some(word(6, config.describe_origin(), "init ")),
        is_single_run.then(|| pair(3, "seed ", config.seeded_start.seed.to_string(), query_palette("seed "))),
        // A search's answer is displayed without the iterations that led to it.
        controller
            .get_displayed_outcome()
            .is_none()
            .then(|| pair(2, "iter ", run.map_or(0, |run| run.iteration()).to_string(), step)),
        Some(pair(1, "log L ", format_number(run.map(|run| run.log_likelihood())), None)),
        Some(Segment::new(
            7,
            [surface.muted("BIC "), surface.plain(format_number(run.map(|run| run.bic())))],
            Some(Action::ShowView(ViewId::ChooseK)),
        )),
        Some(Segment::new(2, [surface.span(state, color).bold()], toggle)),
    ];
    draw_segments(segments.into_iter().flatten().collect(), 2, area, surface);
}

/// On a narrow screen hints are dropped from the end, except for the last `essential_count`.
pub fn draw_key_hints(hints: &[KeyHint], essential_count: usize, area: Rect, surface: &mut Surface) {
    let build_segment = |(index, hint): (usize, &KeyHint)| {
        let mut spans = Vec::new();
        for (key_index, &key) in hint.keys.iter().enumerate() {
            let arrow = [(Key::Left, "←"), (Key::Right, "→"), (Key::Up, "↑"), (Key::Down, "↓")]
                .into_iter()
                .find(|(arrow, _)| *arrow == key);
            spans.extend((key_index > 0 && arrow.is_none()).then(|| (surface.plain(" "), None)));
            let name = arrow.map_or_else(|| key.to_string(), |(_, symbol)| symbol.to_owned());
            spans.push((surface.accent(name).bold(), Some(ClickTarget::Key(key))));
        }
        spans.push((
            surface.muted(format!(" {}", hint.label)),
            hint.keys.first().copied().map(ClickTarget::Key),
        ));
        Segment { drop_rank: u8::from(index + essential_count < hints.len()), spans }
    };
    draw_segments(hints.iter().enumerate().map(build_segment).collect(), 2, area, surface);
}
