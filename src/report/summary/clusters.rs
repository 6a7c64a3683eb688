//! The clusters that the components were merged into, and how sure the groups are.

use super::components::format_cells;
use super::numbers::format_weight;
use super::page::{Grid, Page};
use crate::analysis::Fit;
use crate::family::Scale;
use crate::numeric::Moments;
use crate::text::format_count;

const MAX_ENTRIES: usize = 6;

pub fn write_clusters(page: &mut Page, fit: &Fit) {
    let model = &fit.model;
    let Some(clusters) = model.clusters() else { return };
    page.heading(&format!(
        "{}, merged from {} components",
        format_count(clusters.len(), "cluster"),
        model.mixture.k()
    ));
    let components = model.list_moments();
    let merge_members = |members: &Vec<usize>| {
        let mut moments = components[members[0]].clone();
        members[1..].iter().for_each(|&member| moments.merge(&components[member]));
        moments
    };
    let moments: Vec<Moments> = clusters.iter().map(merge_members).collect();
    let entries = if model.get_vocabulary().is_some() {
        Vec::new()
    } else {
        model.list_distinguishing_entries(MAX_ENTRIES)
    };
    let format_column = |&entry: &usize| {
        let mark = if model.product.get_scale(entry) == Scale::Logarithmic {
            page.symbol("×/", "*/")
        } else {
            page.symbol("±", "+/-")
        };
        format_cells(model, &moments, entry, mark)
    };
    let columns: Vec<Vec<String>> = entries.iter().map(format_column).collect();
    let names = ["", "weight", "components"].map(str::to_owned).into_iter();
    let mut grid = Grid::new(names.chain(entries.iter().map(|&entry| model.get_entry_label(entry))));
    for (index, members) in clusters.iter().enumerate() {
        let cells = [
            (index + 1).to_string(),
            format_weight(moments[index].weight, moments.len()),
            format_ranges(members),
        ];
        grid.push(cells.into_iter().chain(columns.iter().map(|cells| cells[index].clone())));
    }
    page.grid(&grid.turned_to_fit());
    page.paragraph("Components with no valley between them merge; --clusters changes that.");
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
