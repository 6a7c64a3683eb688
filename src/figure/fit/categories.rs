//! A categorical column as a stacked bar for each group, with every level.

use super::groups::{list_group_captions, list_group_probabilities};
use crate::figure::color::mix_colors;
use crate::figure::{Align, Axis, ColorRole, Gauge, Mark, Plot, Rgb, Ticks};
use crate::mixture::Model;
use crate::text::format_percent;

/// Up to this many levels are shades from `DARK` to `LIGHT`, which no group has. More need hues.
const MAX_SHADED_LEVELS: usize = 5;
const DARK: Rgb = [44, 62, 88];
const LIGHT: Rgb = [208, 216, 226];
/// A narrower segment has no room for its percentage.
const MIN_LABELLED_PROBABILITY: f64 = 0.14;

/// The name of each level of the column that holds `entry`, with its probability in each group.
fn list_levels(model: &Model, entry: usize) -> (String, Vec<(String, Vec<f64>)>) {
    let (group, group_entry) = model.product.locate_entry(entry);
    let schema = &model.product.spec.groups[group].layout.schema;
    let Some((column, _)) = schema.get_level(group_entry) else {
        let probabilities = list_group_probabilities(model, entry);
        let complements = probabilities.iter().map(|probability| 1.0 - probability).collect();
        return (
            model.get_entry_name(entry),
            vec![("yes".into(), probabilities), ("no".into(), complements)],
        );
    };
    let range = schema.list_entry_ranges().into_iter().find(|range| range.contains(&group_entry));
    let describe_level = |index: usize| {
        Some((
            schema.get_level(index)?.1.to_owned(),
            list_group_probabilities(model, entry - group_entry + index),
        ))
    };
    (column.to_owned(), range.into_iter().flatten().filter_map(describe_level).collect())
}

/// The colour of the level at `index`, and that of text on it.
fn select_level_colors(index: usize, level_count: usize) -> [ColorRole; 2] {
    if level_count > MAX_SHADED_LEVELS {
        return [ColorRole::Secondary(index), ColorRole::Rgb([255; 3])];
    }
    let lightness = index as f32 / (level_count.max(2) - 1) as f32;
    [mix_colors(DARK, LIGHT, lightness), if lightness > 0.55 { DARK } else { [255; 3] }].map(ColorRole::Rgb)
}

/// The plot of the column that holds `entry`.
pub fn build_stacked_bars(model: &Model, entry: usize) -> Plot {
    let ((column, levels), group_count) = (list_levels(model, entry), model.count_clusters());
    let captions = list_group_captions(model).into_iter().take(group_count).enumerate();
    let ticks = Ticks::Named(captions.map(|(group, caption)| (-(group as f64), caption)).collect());
    let y = Axis::new(column, 0.5 - group_count as f64, 0.5).with_ticks(ticks);
    let (mut plot, mut edges) = (Plot::new(Axis::hidden(0.0, 1.0), y), vec![0.0; group_count]);
    for (index, (level, probabilities)) in levels.iter().enumerate() {
        let [color, text_color] = select_level_colors(index, levels.len());
        for (group, (edge, &probability)) in edges.iter_mut().zip(probabilities).enumerate() {
            let (left, y) = (*edge, -(group as f64));
            *edge += probability;
            plot.marks.push(Mark::Gauges(vec![Gauge { left, right: *edge, y, color }]));
            if probability >= MIN_LABELLED_PROBABILITY {
                plot.marks.push(Mark::Text(
                    [left.midpoint(*edge), y],
                    format_percent(probability),
                    text_color,
                    Align::Center,
                ));
            }
        }
        plot.legend.push((color, level.clone()));
    }
    plot
}
