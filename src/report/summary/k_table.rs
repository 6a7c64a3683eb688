//! The best model with each K.

use super::page::{BODY, Grid, Page};
use crate::analysis::{Analysis, Fit};
use crate::report::k_table::{format_k_table, format_k_table_key};

/// Of more values of K than this, those up to a few beyond the chosen one are shown.
const MAX_ROWS: usize = 12;
const ROWS_BEYOND_CHOSEN: usize = 3;

pub fn write_k_table(page: &mut Page, analysis: &Analysis, fit: &Fit) {
    let chosen_k = fit.model.mixture.k();
    let min_k = fit.candidates.iter().map(|candidate| candidate.k).min().unwrap_or(1);
    let first_k = (chosen_k + ROWS_BEYOND_CHOSEN + 1).saturating_sub(MAX_ROWS).max(min_k);
    let shown: Vec<_> = fit
        .candidates
        .iter()
        .filter(|candidate| (first_k..first_k + MAX_ROWS).contains(&candidate.k))
        .cloned()
        .collect();
    let rows = analysis.tabulate_candidates(&shown, fit.criterion, &fit.k_tests);
    let mut lines = format_k_table(&rows, chosen_k, fit.criterion, BODY).into_iter();
    let mut grid = Grid::new(lines.next().unwrap_or_default()).with_words_in(&[1]);
    lines.for_each(|line| grid.push(line));
    page.grid(&grid);
    let hint = if shown.len() < fit.candidates.len() { " --table writes every K." } else { "" };
    page.paragraph(&format!("{}.{hint}", format_k_table_key(&rows)));
    if rows.iter().any(|row| row.smoothed.is_some()) {
        page.paragraph("Smoothed BIC is BIC on blurred rows, so thin shapes add no components.");
    }
}
