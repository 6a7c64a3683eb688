//! The lines of a worksheet that differ when rows belong to subjects or to a sequence.

use super::line::{Line, format_density, format_number};
use super::notation::join_truncated;
use super::sums::RowSource;
use crate::explorer::state::tasks::rows::score_rows;
use crate::mixture::{Chain, Decoding, MixtureParameters};

/// A chain with more states has lines for the transitions to only this many.
const MAX_TARGET_STATES: usize = 8;

impl RowSource<'_> {
    /// The rows of the subject or the sequence of `row`, in order.
    fn list_unit_rows(&self, row: usize) -> Vec<usize> {
        let data = &self.dataset.plot_data.dataset;
        let subjects = self.model.product.spec.get_subjects(&data.groups);
        (0..data.rows())
            .filter(|&other| subjects.is_none_or(|column| column.values[other] == column.values[row]))
            .collect()
    }

    /// The lines from a subject's densities to its responsibilities. `sum_log_densities` takes a component and rows.
    pub fn list_subject_lines(
        &self,
        row: usize,
        weights: &[f64],
        sum_log_densities: impl Fn(usize, &[usize]) -> f64,
    ) -> Vec<Line> {
        let (rows, count) = (self.list_unit_rows(row), weights.len());
        let products = Vec::from_iter((0..count).map(|component| sum_log_densities(component, &rows)));
        let scores = score_rows(self.dataset, self.model, rows.iter().copied()).unwrap_or_default();
        let total: f64 = (0..scores.rows()).map(|index| scores.log_density(index)).sum();
        let meaning = format!("the density of all {} rows of this row's subject", rows.len());
        vec![
            Line::new("Lₖ", "Π φₖ", meaning)
                .with_cells(count, |component| (format_density(products[component]), String::new())),
            Line::new("γₖ", "αₖLₖ / Σ αL", "the responsibility, which the subject's rows share").with_cells(
                count,
                |component| {
                    let substitution = format!(
                        "{} × {} / {}",
                        format_number(weights[component]),
                        format_density(products[component]),
                        format_density(total)
                    );
                    (format!("{:.4}", self.get_responsibility(&scores, 0, row, component)), substitution)
                },
            ),
        ]
    }

    /// The forward and backward recursions at `row`, scaled as α = P(state | rows so far). `log_densities` has one for
    /// each state, or none before the E-step.
    pub fn list_recursion_lines(&self, chain: &Chain, row: usize, log_densities: &[f64]) -> Vec<Line> {
        let (rows, state_count) = (self.list_unit_rows(row), chain.initial().len());
        let index = rows.partition_point(|&other| other < row);
        let (previous, next) = (rows[..index].last(), rows.get(index + 1));
        let groups = &self.dataset.plot_data.dataset.groups;
        let filtered = (!log_densities.is_empty())
            .then(|| self.model.decode_rows(groups, Decoding::Filtered).ok())
            .flatten();
        let count = filtered.as_ref().map_or(0, |_| state_count);
        let get_forward = |row: usize, state: usize| {
            filtered.as_ref().map_or(0.0, |scores| scores.responsibilities(row)[state])
        };
        let predict = |row: usize, to: usize| {
            (0..state_count).map(|from| get_forward(row, from) * chain.transitions(from)[to]).sum::<f64>()
        };
        let get_prior =
            |state: usize| previous.map_or(chain.initial()[state], |&previous| predict(previous, state));
        // φβ / c in the next row, which is its posterior over its prior.
        let later = next.and_then(|&next| score_rows(self.dataset, self.model, [next]));
        let get_ratio = |to: usize| {
            later.as_ref().map_or(1.0, |scores| scores.responsibilities(0)[to] / predict(row, to))
        };
        let get_backward =
            |from: usize| (0..state_count).map(|to| chain.transitions(from)[to] * get_ratio(to)).sum::<f64>();
        let format_sum = |get_factors: &dyn Fn(usize) -> [f64; 2]| {
            join_truncated(
                (0..state_count).map(|other| get_factors(other).map(format_number).join("×")),
                " + ",
            )
        };
        let mut lines =
            vec![
                Line::new(
                    "pₖ",
                    if previous.is_some() { "Σ α'[j] A[j→k]" } else { "πₖ" },
                    "the state's probability given the earlier rows; α' is of the row before",
                )
                .with_cells(count, |state| {
                    let format_terms = |&previous: &usize| {
                        format_sum(&|from| [get_forward(previous, from), chain.transitions(from)[state]])
                    };
                    (format_number(get_prior(state)), previous.map(format_terms).unwrap_or_default())
                }),
                Line::new("αₖ", "pₖφₖ / c", "forward: the same given this row too; c = Σ pφ").with_cells(
                    count,
                    |state| {
                        let total = filtered.as_ref().map_or(0.0, |scores| scores.log_density(row));
                        let substitution = format!(
                            "{} × {} / {}",
                            format_number(get_prior(state)),
                            format_density(log_densities[state]),
                            format_density(total)
                        );
                        (format_number(get_forward(row, state)), substitution)
                    },
                ),
                Line::new(
                    "βₖ",
                    if next.is_some() { "Σ A[k→j] b[j]" } else { "1" },
                    "backward: the evidence of the later rows; b = φβ / c in the next row",
                )
                .with_cells(count, |state| {
                    let terms = next.map(|_| format_sum(&|to| [chain.transitions(state)[to], get_ratio(to)]));
                    (format_number(get_backward(state)), terms.unwrap_or_default())
                }),
                Line::new("γₖ", "αₖβₖ", "responsibility: the state's probability given all the rows")
                    .with_cells(count, |state| {
                        let factors = [get_forward(row, state), get_backward(state)];
                        (format!("{:.4}", factors[0] * factors[1]), factors.map(format_number).join(" × "))
                    }),
            ];
        lines.extend((0..state_count.min(MAX_TARGET_STATES)).filter(|_| next.is_some()).map(|to| {
            let (number, meaning) =
                (to + 1, format!("the probability of state k here and state {} in the next row", to + 1));
            Line::new(format!("ξ[k→{number}]"), format!("αₖ A[k→{number}] b[{number}]"), meaning).with_cells(
                count,
                |state| {
                    let factors = [get_forward(row, state), chain.transitions(state)[to], get_ratio(to)];
                    (
                        format!("{:.4}", factors.iter().product::<f64>()),
                        factors.map(format_number).join(" × "),
                    )
                },
            )
        }));
        lines
    }
}

/// The probabilities of a chain of `state_count` states, which are blank without `parameters`. With `is_update` they
/// have the formulas of the M-step.
pub fn list_chain_lines(
    parameters: Option<&MixtureParameters>,
    state_count: usize,
    is_update: bool,
) -> Vec<Line> {
    let chain = parameters.and_then(|parameters| parameters.chain.as_ref());
    let create_line =
        |symbol: String, formula: String, meaning: String, get_value: &dyn Fn(&Chain, usize) -> f64| {
            let format_cell = |state: usize| {
                (chain.map(|chain| format_number(get_value(chain, state))).unwrap_or_default(), String::new())
            };
            Line::new(symbol, if is_update { formula } else { String::new() }, meaning)
                .with_cells(chain.map_or(0, |_| state_count), format_cell)
        };
    let initial = create_line(
        "πₖ".into(),
        "γₖ of first rows".into(),
        "the probability of the first row's state".into(),
        &|chain, state| chain.initial()[state],
    );
    let transitions = (1..=state_count.min(MAX_TARGET_STATES)).map(|to| {
        let (symbol, formula) = (format!("A[k→{to}]"), format!("Σξ[k→{to}] / Σξ[k→any]"));
        create_line(
            symbol,
            formula,
            format!("the probability that state {to} follows state k"),
            &|chain, from| chain.transitions(from)[to - 1],
        )
    });
    [initial].into_iter().chain(transitions).collect()
}
