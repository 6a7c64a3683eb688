//! A column's distribution as one line of bars, coloured by group.

use ratatui::text::{Line, Span};

use crate::explorer::state::tasks::columns::{
    ColumnStatistics, MAX_BIN_COUNT, TableStatistics, ValueSummary,
};
use crate::explorer::state::tasks::groups::GroupSummary;
use crate::explorer::widgets::surface::Surface;
use crate::figure::{ColorRole, select_cluster_color, sparkline};

/// Full-height bars would touch the row above.
const MAX_BAR_HEIGHT: f64 = 0.75;
/// The widest bar of a level, in bins.
const MAX_LEVEL_WIDTH: usize = 4;

pub struct Distribution<'a> {
    column: &'a ColumnStatistics,
    summary: Option<&'a GroupSummary>,
    /// Indexed by bin and then by group.
    weights: Vec<Vec<f64>>,
}

impl<'a> Distribution<'a> {
    pub fn new(
        table: &TableStatistics,
        column: &'a ColumnStatistics,
        summary: Option<&'a GroupSummary>,
    ) -> Self {
        // The two jobs end at different times, so after the rows change their samples may differ.
        let summary = summary.filter(|summary| summary.row_count == table.row_count);
        let mut weights =
            vec![vec![0.0; summary.map_or(1, |summary| summary.clauses.len())]; column.bin_count];
        for (index, (bin, weight)) in column.bins.iter().zip(&table.weights).enumerate() {
            let group = summary.and_then(|summary| summary.row_groups.get(index)).copied().unwrap_or(0);
            bin.iter().for_each(|&bin| weights[usize::from(bin)][group] += weight);
        }
        Self { column, summary, weights }
    }

    /// The rows of `group`, or else all rows, with each bar in the colour of the group that has most of it.
    pub fn build_line(&self, group: Option<usize>, width: usize, surface: &Surface) -> Line<'static> {
        let measure_bar = |weights: &Vec<f64>| match group.filter(|_| self.summary.is_some()) {
            Some(group) => weights.get(group).copied().unwrap_or(0.0),
            None => weights.iter().sum(),
        };
        let max_height = self.weights.iter().map(measure_bar).fold(f64::MIN_POSITIVE, f64::max);
        let max_bar_width = MAX_LEVEL_WIDTH * (width / MAX_BIN_COUNT).max(1);
        let bar_width = (width / self.weights.len().max(1)).clamp(1, max_bar_width);
        let gap = usize::from(bar_width > 1 && matches!(self.column.values, ValueSummary::Levels { .. }));
        let build_bar = |weights: &Vec<f64>| -> Span<'static> {
            let bar = sparkline(vec![MAX_BAR_HEIGHT * measure_bar(weights) / max_height; bar_width - gap]);
            surface.span(bar + &" ".repeat(gap), self.select_color(weights, group))
        };
        self.weights.iter().map(build_bar).collect()
    }

    fn select_color(&self, weights: &[f64], group: Option<usize>) -> ColorRole {
        let Some(summary) = self.summary else { return ColorRole::Muted };
        let largest = (0..weights.len()).max_by(|&left, &right| weights[left].total_cmp(&weights[right]));
        select_cluster_color(&summary.model, group.or(largest).unwrap_or(0))
    }
}
