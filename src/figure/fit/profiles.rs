//! Discrete components, shown by their probabilities: as a table of bars, as small pictures or as words.

use super::groups::{list_group_captions, list_group_probabilities};
use super::plot_options::PlotOptions;
use crate::family::Scale;
use crate::figure::{Axis, Bar, ColorRole, Gauge, Mark, Plot, Raster, Ticks};

/// Lines of a table and words of a topic on paper.
const LINES: usize = 24;
const WORDS: usize = 10;
/// The most components that get a plot of their own.
const MAX_PLOTS: usize = 36;

/// An axis of so many lines, with the names spread over them from the top. Name `i` is at `-i`.
fn lines_axis(heading: String, names: Vec<String>, lines: usize) -> Axis {
    let line = 1.0 / (lines / names.len().max(1)).clamp(1, 3) as f64;
    let named = names.into_iter().enumerate().map(|(line, name)| (-(line as f64), name)).collect();
    Axis::new(heading, (0.5 - lines as f64) * line, 0.5 * line).with_ticks(Ticks::Named(named))
}

/// Upright bars, grouped by column or level, if there are few enough of them.
pub fn bars(plot_options: &PlotOptions) -> Option<Plot> {
    let model = plot_options.model;
    let (width, slots) = (model.product.count_entries(), model.count_clusters() + 1);
    if width > 6
        || 5 * width * slots
            > plot_options.available_size.map_or(80, |available_size| usize::from(available_size.width))
    {
        return None;
    }
    let name = |entry: usize| (entry as f64 + 0.5, plot_options.model.get_entry_label(entry));
    let ticks = Ticks::Named((0..width).map(name).collect());
    let mut plot =
        Plot::new(Axis::new("", 0.0, width as f64).with_ticks(ticks), Axis::new("probability", 0.0, 1.1));
    for entry in 0..width {
        for (index, height) in list_group_probabilities(model, entry).into_iter().enumerate() {
            let color = ColorRole::Series(index);
            let at = |share: f64| entry as f64 + (index as f64 + 0.5 + share) / slots as f64;
            plot.marks.push(Mark::Bars(vec![Bar { left: at(0.08), right: at(0.92), height, color }]));
            plot.add_label([at(0.5), height + 0.08], format!("{height:.2}"), color);
        }
    }
    plot.legend = plot_options.list_legend();
    plot.legend.truncate(model.count_clusters());
    Some(plot)
}

/// A line for each column or level, and a bar on it for each group.
pub fn table(plot_options: &PlotOptions) -> Plot {
    let group_count = plot_options.model.count_clusters();
    let available_size = plot_options
        .available_size
        .map_or(LINES, |available_size| usize::from(available_size.height.saturating_sub(3)).max(1));
    let mut entries = plot_options.model.rank_entries();
    entries.retain(|&entry| plot_options.model.product.get_scale(entry) == Scale::Probability);
    let all = entries.len();
    entries.truncate(available_size);
    entries.sort_unstable();
    let heading = match all - entries.len() {
        0 => "probability in each group".to_owned(),
        _ => format!("probability: the {} of {all} that differ most", entries.len()),
    };
    let captions = list_group_captions(plot_options.model).into_iter().take(group_count).enumerate();
    let ticks = Ticks::Named(captions.map(|(group, caption)| (group as f64 + 0.4, caption)).collect());
    let x = Axis::new("", 0.0, group_count as f64).with_ticks(ticks);
    let lines = if plot_options.available_size.is_some() { available_size } else { entries.len() };
    let mut plot = Plot::new(
        x,
        lines_axis(
            heading,
            entries.iter().map(|&entry| plot_options.model.get_entry_label(entry)).collect(),
            lines,
        ),
    );
    let widest =
        entries.iter().map(|&entry| plot_options.model.get_entry_label(entry).len()).max().unwrap_or(0);
    let available_width = plot_options.available_size.map_or(60, |size| usize::from(size.width));
    let figures_fit = available_width >= 12 * group_count + widest.min(available_width / 2);
    let length = if figures_fit { 0.54 } else { 0.88 };
    for (line, &entry) in entries.iter().enumerate() {
        for (index, probability) in
            list_group_probabilities(plot_options.model, entry).into_iter().enumerate()
        {
            let (left, y) = (index as f64 + 0.04, -(line as f64));
            let gauge = |share: f64, color| Gauge { left, right: left + length * share, y, color };
            plot.marks.push(Mark::Gauges(vec![
                gauge(1.0, ColorRole::Fill),
                gauge(probability.min(1.0), ColorRole::Series(index)),
            ]));
            if figures_fit {
                plot.add_label([left + 0.72, y], format!("{probability:.2}"), ColorRole::Series(index));
            }
        }
    }
    plot
}

/// Each component's probabilities as a square picture.
pub fn bitmaps(plot_options: &PlotOptions, side: usize) -> Vec<Plot> {
    let picture = |index: usize| {
        let shade = |probability: &f64| {
            let lit = (8.0 + 10.0 * (23.0 * probability).round()) as u8;
            Some(ColorRole::Rgb(
                [if plot_options.available_size.is_some() { lit } else { 255 - (255.0 * probability) as u8 };
                    3],
            ))
        };
        let raster = Raster {
            width: side,
            pixels: plot_options.model.components()[index].mean.iter().map(shade).collect(),
        };
        Plot {
            heading_color: plot_options.color(index),
            ..Plot::from_raster(plot_options.caption(index), raster)
        }
    };
    (0..plot_options.model.mixture.k().min(MAX_PLOTS)).map(picture).collect()
}

/// Each topic's most distinctive words, with bars for how common they are in it.
pub fn topics(plot_options: &PlotOptions) -> Vec<Plot> {
    let Some(vocabulary) = plot_options.model.get_vocabulary() else { return Vec::new() };
    let topic = |index: usize| {
        let words = plot_options.model.top_words(index, WORDS);
        let probability = |word: &&str| {
            vocabulary
                .iter()
                .position(|known| known == word)
                .map_or(0.0, |at| plot_options.model.components()[index].mean[at])
        };
        let gauge =
            |(line, right)| Gauge { left: 0.0, right, y: -(line as f64), color: plot_options.color(index) };
        let gauges: Vec<Gauge> = words.iter().map(probability).enumerate().map(gauge).collect();
        let x = Axis::from_values("probability", gauges.iter().map(|gauge| gauge.right).chain([0.0]));
        let y = lines_axis(
            plot_options.caption(index),
            words.iter().map(|&word| word.to_owned()).collect(),
            WORDS,
        );
        Plot {
            heading_color: plot_options.color(index),
            marks: vec![Mark::Gauges(gauges)],
            ..Plot::new(x, y)
        }
    };
    (0..plot_options.model.mixture.k().min(MAX_PLOTS)).map(topic).collect()
}
