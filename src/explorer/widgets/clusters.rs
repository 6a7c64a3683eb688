//! The clusters, with a row for each of their components and the tree of merges beside those.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::layout::{draw_rule, take_left, take_top};
use super::surface::Surface;
use super::table::TextTable;
use crate::cluster::MergeTree;
use crate::explorer::action::ViewAction;
use crate::explorer::state::search::Merging;
use crate::figure::ColorRole;
use crate::mixture::Model;
use crate::text::{format_count, format_percent};

/// The cells of a row that come before its branches.
const LABEL_WIDTH: usize = 16;

/// The components in an order in which no branches cross, so that each cluster's are adjacent.
fn order_leaves(tree: &MergeTree) -> Vec<usize> {
    let mut leaves: Vec<Vec<usize>> = (0..=tree.merges.len()).map(|component| vec![component]).collect();
    for [first, second] in tree.merges.iter().map(|merge| merge.components) {
        let moved = std::mem::take(&mut leaves[second]);
        leaves[first].extend(moved);
    }
    leaves.concat()
}

/// For each of `leaves`, the two glyphs of each merge in turn.
fn list_branches(tree: &MergeTree, leaves: &[usize]) -> Vec<Vec<&'static str>> {
    let (mut rows, mut is_root) = (vec![Vec::new(); leaves.len()], vec![true; leaves.len()]);
    for merge in &tree.merges {
        let [top, bottom] =
            merge.components.map(|own| leaves.iter().take_while(|&&leaf| leaf != own).count());
        for (row, glyphs) in rows.iter_mut().enumerate() {
            glyphs.push(match row {
                _ if row == top => "─┬",
                _ if row == bottom => "─┘",
                _ if (top..bottom).contains(&row) => " │",
                _ if is_root[row] => "──",
                _ => "  ",
            });
        }
        is_root[bottom] = false;
    }
    rows
}

/// Draws in at most half of `area`, and takes the rows used from its top. Merges that are not made are faint.
pub fn draw(merging: &Merging, model: &Model, area: &mut Rect, surface: &mut Surface) {
    let leaves = order_leaves(&merging.tree);
    let row_count = leaves.len().min(usize::from(area.height) / 2);
    if row_count == 0 || leaves.len() != model.mixture.k() {
        return;
    }
    let title =
        [surface.plain(format_count(model.count_clusters(), "cluster")), surface.muted(": j J change")];
    draw_rule(take_top(area, 1), title.to_vec(), surface);
    let is_narrow = usize::from(area.width) < LABEL_WIDTH + 2 * leaves.len();
    let (branches, weights) = (list_branches(&merging.tree, &leaves), model.list_cluster_weights());
    let mut table = TextTable::new(&[0]);
    for (row, &component) in leaves.iter().enumerate() {
        let cluster = model.find_cluster(component);
        let color = ColorRole::Series(cluster);
        let mut cells = match row.checked_sub(1).map(|previous| model.find_cluster(leaves[previous])) {
            Some(previous) if previous == cluster => vec![Span::raw(""), Span::raw("")],
            _ => vec![
                surface.tag(cluster + 1, color, false),
                surface.span(format_percent(weights[cluster]), color),
            ],
        };
        cells.push(surface.span(model.format_component_number(component), color));
        table.push_clickable(cells, ViewAction::SelectComponent(component));
    }
    table.rows.truncate(row_count);
    let mut tree_area = take_top(area, row_count);
    table.draw(take_left(&mut tree_area, LABEL_WIDTH), surface);
    for (row, (glyphs, &component)) in branches.iter().zip(&leaves).enumerate().take(row_count) {
        let join = |glyphs: &[&str]| -> String {
            glyphs.iter().flat_map(|pair| pair.chars().skip(usize::from(is_narrow))).collect()
        };
        let (made, pending) = glyphs.split_at(merging.merge_count);
        let color = ColorRole::Series(model.find_cluster(component));
        let line =
            Line::from(vec![surface.span(join(made), color), surface.span(join(pending), ColorRole::Faint)]);
        surface.draw_line(tree_area, row, line);
    }
}
