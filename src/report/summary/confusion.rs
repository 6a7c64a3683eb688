//! True classes against predictions.

use super::numbers::amount;
use super::page::{Grid, Page};
use crate::analysis::Evaluation;
use crate::figure::Theme;
use crate::text::{Precision, format_count, quote_text};

/// The most classes on either side of a confusion table.
const MAX_CLASSES: usize = 20;

/// `header` has the corner cell and then the predictions. `counts` has a row for each of `classes`.
pub fn write_confusion_table(page: &mut Page, header: Vec<String>, classes: &[String], counts: &[Vec<f64>]) {
    if classes.len().max(header.len() - 1) > MAX_CLASSES {
        return;
    }
    let mut grid = Grid::new(header);
    for (class, counts) in classes.iter().zip(counts) {
        let cells = counts.iter().map(|&count| if count > 0.0 { amount(count) } else { ".".to_owned() });
        grid.push([class.clone()].into_iter().chain(cells));
    }
    page.grid(&grid);
}

/// What `predict --truth` prints.
pub fn format_evaluation(evaluation: &Evaluation, truth: &str, theme: Theme) -> String {
    let mut page = Page::new(theme);
    let Some(index) = evaluation.compute_adjusted_rand_index() else {
        page.heading(&format!(
            "Column {} has no class in any row, so there is nothing to score.",
            quote_text(truth)
        ));
        return page.finish();
    };
    let (rows, index) = (format_count(evaluation.count_rows(), "row"), Precision::PROBABILITY.format(index));
    page.heading(&match evaluation.compute_accuracy() {
        Some(accuracy) => {
            format!("Accuracy against {truth}: {accuracy:.3} on {rows} (adjusted Rand index {index})")
        }
        None => format!("Agreement with {truth}: {index} on {rows} (adjusted Rand index; 0 is chance)"),
    });
    let header = ["predicted".to_owned()].into_iter().chain(evaluation.predictions.iter().cloned());
    write_confusion_table(&mut page, header.collect(), &evaluation.classes, &evaluation.counts);
    page.finish()
}
