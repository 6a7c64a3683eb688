//! The responsibilities that matter, stored sparsely so that many components need no rows × K matrix.

use crate::em::TrainingData;
use crate::mixture::{MixtureParameters, Scores};

/// A smaller responsibility is kept only if it is a row's second largest, which names a component's neighbours.
const MIN_RESPONSIBILITY: f64 = 1e-6;

pub struct Responsibilities {
    /// Row after row, its components with their responsibilities, the likeliest first.
    entries: Vec<(usize, f64)>,
    /// Where each row's entries start, and last where all end.
    row_starts: Vec<usize>,
    /// For each component, the indices of the rows that have an entry for it.
    members: Vec<Vec<u32>>,
    pub log_densities: Vec<f64>,
}

impl Responsibilities {
    pub fn new(data: &TrainingData, parameters: &MixtureParameters) -> Self {
        let chunks = Scores::map_chunks(data.len(), parameters.k(), |indices| {
            let scores = data.score_rows(parameters, indices);
            let select_row = |row| (select_entries(scores.responsibilities(row)), scores.log_density(row));
            (0..scores.rows()).map(select_row).collect::<Vec<_>>()
        });
        let mut sparse = Self {
            entries: Vec::new(),
            row_starts: vec![0],
            members: vec![Vec::new(); parameters.weights.len()],
            log_densities: Vec::new(),
        };
        for (index, (entries, log_density)) in chunks.flatten().enumerate() {
            entries.iter().for_each(|&(component, _)| sparse.members[component].push(index as u32));
            sparse.entries.extend(entries);
            sparse.row_starts.push(sparse.entries.len());
            sparse.log_densities.push(log_density);
        }
        sparse
    }

    /// For each component, the log L that is lost without it.
    pub fn list_removal_losses(&self, data: &TrainingData, parameters: &MixtureParameters) -> Vec<f64> {
        let mut losses = list_weight_terms(data, parameters);
        for (index, weight) in data.list_weights().enumerate() {
            add_row_losses(self.get_row(index).iter().copied(), weight, &mut losses);
        }
        losses
    }

    pub fn get_row(&self, index: usize) -> &[(usize, f64)] {
        &self.entries[self.row_starts[index]..self.row_starts[index + 1]]
    }

    /// The indices, ascending, that `component` has some responsibility for, each with that responsibility.
    pub fn list_members(&self, component: usize) -> impl Iterator<Item = (usize, f64)> {
        self.members[component].iter().filter_map(move |&index| {
            let entry = self.get_row(index as usize).iter().find(|entry| entry.0 == component)?;
            Some((index as usize, entry.1))
        })
    }
}

/// The entries of one row that are kept, the likeliest first.
fn select_entries(values: &[f64]) -> Vec<(usize, f64)> {
    let (mut top_two, mut entries) = ([(0, -1.0); 2], Vec::new());
    for entry in values.iter().copied().enumerate() {
        if entry.1 > top_two[1].1 {
            top_two = if entry.1 > top_two[0].1 { [entry, top_two[0]] } else { [top_two[0], entry] };
        }
        entries.extend((entry.1 >= MIN_RESPONSIBILITY).then_some(entry));
    }
    entries.retain(|entry| !top_two.contains(entry));
    top_two.into_iter().filter(|leader| leader.1 >= 0.0).chain(entries).collect()
}

/// Adds to each component what a row of this weight loses without it: the row keeps the rest of its density.
fn add_row_losses(entries: impl Iterator<Item = (usize, f64)> + Clone, weight: f64, losses: &mut [f64]) {
    for (component, own) in entries.clone().filter(|entry| entry.1 >= MIN_RESPONSIBILITY) {
        // Near 1, 1 − r would lose the small responsibilities that are left.
        let sum_others =
            || entries.clone().filter(|other| other.0 != component).map(|other| other.1).sum::<f64>();
        let rest = if own < 0.999 { 1.0 - own } else { sum_others().max(f64::MIN_POSITIVE) };
        losses[component] -= weight * rest.ln();
    }
}

/// What the other components regain when their weights grow to replace each one's.
fn list_weight_terms(data: &TrainingData, parameters: &MixtureParameters) -> Vec<f64> {
    parameters.weights.iter().map(|weight| data.total_weight * (1.0 - weight).max(1e-9).ln()).collect()
}

/// [`Responsibilities::list_removal_losses`], without storing any rows.
pub fn compute_removal_losses(data: &TrainingData, parameters: &MixtureParameters) -> Vec<f64> {
    let chunks = Scores::map_chunks(data.len(), parameters.k(), |indices| {
        let (scores, mut losses) =
            (data.score_rows(parameters, indices.clone()), vec![0.0; parameters.weights.len()]);
        for (row, index) in indices.enumerate() {
            let entries = scores.responsibilities(row).iter().copied().enumerate();
            add_row_losses(entries, data.get_weight(index), &mut losses);
        }
        losses
    });
    let add_chunk = |totals: Vec<f64>, losses: Vec<f64>| {
        totals.iter().zip(losses).map(|(total, loss)| total + loss).collect()
    };
    chunks.fold(list_weight_terms(data, parameters), add_chunk)
}
