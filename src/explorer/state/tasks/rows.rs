//! Scores of the table's rows.

use crate::analysis::Agreement;
use crate::data::Features;
use crate::explorer::state::dataset::LoadedDataset;
use crate::mixture::{Model, Scores};

/// This bounds the cost of a frame, since typical documents are found while drawing.
const MAX_SEARCHED_DOCUMENTS: usize = 500;

/// `None` if a row is outside the family's support.
pub fn score_rows(
    dataset: &LoadedDataset,
    model: &Model,
    rows: impl IntoIterator<Item = usize>,
) -> Option<Scores> {
    model.score(&dataset.plot_data.dataset.groups, rows).ok()
}

pub fn compare_with_truth(dataset: &LoadedDataset, model: &Model) -> Option<Agreement> {
    Agreement::from_model(model, &dataset.plot_data.dataset)
}

/// For each topic, the openings of up to `count` documents whose words have the highest mean log lift under it.
pub fn find_typical_documents(dataset: &LoadedDataset, model: &Model, count: usize) -> Vec<Vec<String>> {
    let (plot_data, mut typical) = (&dataset.plot_data, vec![Vec::new(); model.mixture.k()]);
    let Features::Documents(documents) = &plot_data.dataset.groups[0] else { return typical };
    let rows: Vec<usize> = plot_data
        .sample
        .rows
        .iter()
        .copied()
        .step_by(plot_data.sample.rows.len() / MAX_SEARCHED_DOCUMENTS + 1)
        .collect();
    let (Ok(texts), Some(scores)) =
        (dataset.table().column(&documents.name), score_rows(dataset, model, rows.iter().copied()))
    else {
        return typical;
    };
    let compute_lift = |row: usize, topic: usize| {
        let words = documents.counts.row(row);
        let log_lift = |&(word, _): &(u32, f32)| {
            let overall: f64 = model
                .components()
                .iter()
                .map(|component| component.weight * component.mean[word as usize])
                .sum();
            (model.components()[topic].mean[word as usize] / overall).ln()
        };
        // The offset keeps one-word documents from winning.
        words.iter().map(log_lift).sum::<f64>() / (words.len() + 5) as f64
    };
    let rank_row = |(index, &row): (usize, &usize)| {
        (compute_lift(row, scores.component(index)), scores.component(index), row)
    };
    let mut ranked: Vec<(f64, usize, usize)> = rows.iter().enumerate().map(rank_row).collect();
    ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
    for (_, topic, row) in ranked {
        if typical[topic].len() < count {
            typical[topic].push(texts.cell(row).trim_start().chars().take(400).collect());
        }
    }
    typical
}
