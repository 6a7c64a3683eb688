//! The clusters that the components were merged into, and how sure the groups are.

use super::numbers::format_weight;
use super::page::{Grid, Page};
use crate::analysis::{ColumnDescription, Description, Fit};
use crate::text::{Precision, format_count};

const MAX_COLUMNS: usize = 6;

/// Each cluster as its rows show it. Nothing is written where the table of components would say the same.
pub fn write_groups(page: &mut Page, fit: &Fit, description: &Description) {
    let model = &fit.model;
    let is_plain = model.product.spec.find_point_mass_group().is_none() && fit.uninformed_entries.is_empty();
    let count = format_count(model.count_clusters(), "cluster");
    match model.clusters() {
        Some(_) => page.heading(&format!("{count}, merged from {} components", model.mixture.k())),
        None if is_plain => return,
        None => page.heading("The rows of each component"),
    }
    let mut columns: Vec<_> = description
        .rank_columns()
        .into_iter()
        .filter(|column| column.is_fitted && column.levels.is_empty())
        .collect();
    columns.truncate(MAX_COLUMNS);
    let names = ["", "weight"].into_iter().chain(model.clusters().map(|_| "components"));
    let mut grid = Grid::new(names.chain(columns.iter().map(|column| column.name.as_str())));
    let (weights, plus_minus) = (model.list_cluster_weights(), page.symbol("±", "+/-"));
    for (index, &weight) in weights.iter().enumerate().take(model.count_clusters()) {
        let format_cell = |column: &&ColumnDescription| {
            let precision = Precision::from_spreads(column.deviations.iter().copied());
            column.estimates[0][index].map_or(".".to_owned(), |mean| {
                format!(
                    "{} {plus_minus} {}",
                    precision.format(mean.value),
                    precision.format(column.deviations[index])
                )
            })
        };
        let members = model.clusters().map(|clusters| format_ranges(&clusters[index]));
        grid.push(
            [(index + 1).to_string(), format_weight(weight, weights.len())]
                .into_iter()
                .chain(members)
                .chain(columns.iter().map(format_cell)),
        );
    }
    page.grid(&grid.turned_to_fit());
    if !columns.is_empty() {
        page.paragraph(&format!(
            "Mean {plus_minus} standard deviation of the rows, each weighted by its responsibility."
        ));
    }
    if model.clusters().is_some() {
        page.paragraph("Components with no valley between them merge; --clusters changes that.");
    }
}

/// The numbers of ascending component indices, as in `1-3,5`.
fn format_ranges(members: &[usize]) -> String {
    let format_range = |range: &[usize]| match range {
        [first, .., last] => format!("{}-{}", first + 1, last + 1),
        _ => (range[0] + 1).to_string(),
    };
    members.chunk_by(|a, b| a + 1 == *b).map(format_range).collect::<Vec<_>>().join(",")
}

pub fn write_stability(page: &mut Page, fit: &Fit) {
    let Some(stability) = fit.stability else { return };
    page.paragraph(&format!(
        "Stability {:.2}: the mean adjusted Rand index with fits to {}, each from new starts (1 is the same groups, 0 is chance).",
        stability.index,
        format_count(stability.replicates, "resample")
    ));
}
