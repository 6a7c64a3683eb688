//! The transition matrix of a hidden Markov model, with the expected duration of each state.

use super::page::{Grid, Page};
use crate::mixture::Model;
use crate::text::Precision;

pub fn write_chain(page: &mut Page, model: &Model) {
    let Some(chain) = model.chain().filter(|_| model.mixture.k() > 1) else { return };
    let names = model.list_cluster_names();
    page.heading("Transitions: the probability of the next row's group");
    let header = names.iter().map(|name| format!("to {name}"));
    let mut grid = Grid::new([String::new()].into_iter().chain(header).chain(["mean duration".to_owned()]));
    for (state, name) in names.iter().enumerate() {
        let probabilities =
            chain.transitions(state).iter().map(|&probability| Precision::PROBABILITY.format(probability));
        let duration = chain
            .compute_expected_duration(state)
            .map_or("never left".to_owned(), |rows| format!("{rows:.1} rows"));
        grid.push([format!("from {name}")].into_iter().chain(probabilities).chain([duration]));
    }
    page.grid(&grid);
}
