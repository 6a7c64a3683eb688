//! The options of one picture of a model, and the colours and labels that follow from them.

use std::hash::BuildHasher;

use ratatui::layout::Size;

use super::groups::list_group_captions;
use super::series_window::SeriesWindow;
use crate::data::CategoryColumn;
use crate::figure::{ColorRole, Mark, Plot, Point, Stroke};
use crate::mixture::Model;
use crate::text::format_percent;

/// The options of one figure of a model.
#[derive(Debug, Clone, Copy)]
pub struct PlotOptions<'a> {
    pub model: &'a Model,
    /// The model whose responsibilities colour the rows. Between half steps it is not the one drawn.
    pub judge: Option<&'a Model>,
    /// Two of the projections, or the same one twice for a histogram. Without them, the subject's own form.
    pub axes: Option<[usize; 2]>,
    /// The entry that is drawn as survival curves when it is on both axes.
    pub survival_entry: Option<usize>,
    /// The rows that are drawn along time, in place of the plot of `axes`.
    pub series: Option<SeriesWindow>,
    /// Whether each row belongs wholly to its likeliest component.
    pub hard: bool,
    pub truth: bool,
    /// A column whose levels colour the rows, in place of the responsibilities.
    pub coloring: Option<&'a CategoryColumn>,
    pub selected: Option<usize>,
    /// The cells that it will be drawn in, unless it is for paper.
    pub available_size: Option<Size>,
}

/// A number that changes with a model's parameters.
pub fn hash_model(model: &Model) -> u64 {
    let values =
        model.components().iter().flat_map(|own| own.mean.iter().chain(&own.spread).chain([&own.weight]));
    foldhash::fast::FixedState::default()
        .hash_one((values.map(|value| value.to_bits()).collect::<Vec<_>>(), model.clusters()))
}

/// The color of the cluster at this index, or of the noise after the last.
pub fn select_cluster_color(model: &Model, cluster: usize) -> ColorRole {
    if cluster < model.count_clusters() { ColorRole::Series(cluster) } else { ColorRole::Muted }
}

fn clamp_to_plot(plot: &Plot, [x, y]: Point) -> Point {
    [x.clamp(plot.x.low, plot.x.high), y.clamp(plot.y.low, plot.y.high)]
}

/// Writes a group's number at `anchor`, or at the nearest edge if that is outside the plot.
pub(super) fn label_group(plot: &mut Plot, group: usize, anchor: Point) {
    plot.add_label(clamp_to_plot(plot, anchor), (group + 1).to_string(), ColorRole::Series(group));
}

/// A legend of more would crowd out the plot.
const MAX_LEGEND_GROUPS: usize = 24;

impl PlotOptions<'_> {
    /// The entry of the times, if these options give survival curves.
    pub(super) fn get_time_entry(&self) -> Option<usize> {
        self.survival_entry.filter(|&entry| self.axes == Some([entry; 2]))
    }

    /// The color of the component at this index, which is its cluster's, or of the noise after the last.
    pub(super) fn color(&self, component: usize) -> ColorRole {
        select_cluster_color(self.model, self.model.find_cluster(component))
    }

    /// The name and weight of each cluster, then of the noise.
    pub(super) fn list_legend(&self) -> Vec<(ColorRole, String)> {
        let captions = list_group_captions(self.model).into_iter().enumerate();
        captions.map(|(group, caption)| (select_cluster_color(self.model, group), caption)).collect()
    }

    /// [`Self::list_legend`] for plots that number the groups, without them if they are many and have no other names.
    pub(super) fn list_legend_beside_numbers(&self) -> Vec<(ColorRole, String)> {
        let group_count = self.model.count_clusters();
        let is_named = (0..group_count).any(|group| self.model.get_group_name(group).is_some());
        self.list_legend().split_off(if is_named || group_count <= MAX_LEGEND_GROUPS {
            0
        } else {
            group_count
        })
    }

    /// Puts the name of the `coloring` column before the first of its levels in the legend.
    pub(super) fn name_coloring_column(&self, plot: &mut Plot) {
        if let (Some(column), Some((_, entry))) = (self.coloring, plot.legend.first_mut())
            && column.levels.first() == Some(entry)
        {
            *entry = format!("{}: {entry}", column.name);
        }
    }

    /// Whether the group of these `members` is drawn as its components: it has only one, or one is selected.
    pub(super) fn shows_components(&self, members: &[usize]) -> bool {
        members.len() == 1 || self.selected.is_some_and(|selected| members.contains(&selected))
    }

    /// The stroke of a component's line among points. Only the selected one covers them in cells.
    pub(super) fn select_stroke(&self, component: usize) -> Stroke {
        if self.selected == Some(component) { Stroke::Solid } else { Stroke::Outline }
    }

    /// Writes a component's number, such as `2` or `2b`, at `anchor`.
    pub(super) fn label_component(&self, plot: &mut Plot, component: usize, anchor: Point) {
        let (anchor, color) = (clamp_to_plot(plot, anchor), self.color(component));
        let number = self.model.format_component_number(component);
        plot.marks.push(match self.selected {
            Some(selected) if selected == component => Mark::Badge(anchor, format!(" {number} "), color),
            _ => Mark::Label(anchor, number, color),
        });
    }

    /// A component's number or label, and its share.
    pub(super) fn caption(&self, component: usize) -> String {
        format!(
            "{} · {}",
            self.model.component_name(component),
            format_percent(self.model.mixture.weights().nth(component).unwrap_or(0.0))
        )
    }
}
