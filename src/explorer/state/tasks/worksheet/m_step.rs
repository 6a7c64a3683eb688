//! The M-step's section of a worksheet: the sums over the rows, and the updates that follow from them.

use super::compute::{Builder, Totals};
use super::line::{Line, format_datum, format_number, parenthesize};
use super::notation::{MAX_FACTOR_COUNT, Notation, join_truncated};
use super::sums::{ComponentSums, RowSource};
use super::units::list_chain_lines;
use crate::em::Algorithm;
use crate::explorer::state::parameters::ParameterId;
use crate::explorer::state::tasks::rows::score_rows;
use crate::mixture::MixtureParameters;

impl Builder<'_> {
    /// A sum over the rows, substituted with its first terms. `format_factor` maps a component and a row to
    /// what multiplies the responsibility.
    fn create_sum_line(
        &self,
        line: Line,
        totals: Vec<f64>,
        format_factor: impl Fn(usize, usize) -> String,
    ) -> Line {
        let RowSource { dataset, model, .. } = self.source;
        let rows: Vec<usize> =
            self.source.list_rows(0..dataset.table().rows()).take(MAX_FACTOR_COUNT + 1).collect();
        let scores = score_rows(dataset, model, rows.iter().copied()).filter(|_| !totals.is_empty());
        line.with_cells(totals.len(), |component| {
            let format_term = |(scores, (index, &row))| {
                let weight = dataset
                    .plot_data
                    .dataset
                    .weights
                    .as_ref()
                    .map_or_else(String::new, |weights| format!("{}×", format_datum(weights[row])));
                format!(
                    "{weight}{:.4}{}",
                    self.source.get_responsibility(scores, index, row, component),
                    format_factor(component, row)
                )
            };
            let terms = scores.iter().cycle().zip(rows.iter().enumerate()).map(format_term);
            (format_number(totals[component]), join_truncated(terms, " + "))
        })
    }

    /// A parameter as the ratio of two sums, then the value that EM took instead, if that differs.
    fn list_update_lines(
        &self,
        line: Line,
        formula: String,
        ratios: Vec<[f64; 2]>,
        actual: Option<&MixtureParameters>,
    ) -> Vec<Line> {
        let get_actual = |component| {
            line.parameter
                .zip(actual)
                .map_or(f64::NAN, |(id, actual)| id.get(self.source.dataset.family(), actual, component))
        };
        let actual: Vec<f64> = (0..ratios.len()).map(get_actual).collect();
        let is_textbook = ratios.iter().zip(&actual).all(|([numerator, denominator], actual)| {
            (numerator / denominator - actual).abs() <= 1e-7 * actual.abs() + 1e-9
        });
        let adjusted = (!is_textbook).then(|| {
            Line::from_adjustment(
                &line.symbol,
                line.parameter,
                &self.explain_adjustment(line.parameter),
                &actual,
            )
        });
        let line = Line { formula, parameter: line.parameter.filter(|_| is_textbook), ..line }.with_cells(
            ratios.len(),
            |component| {
                let [numerator, denominator] = ratios[component];
                (
                    format_number(numerator / denominator),
                    format!("{} / {}", format_number(numerator), format_number(denominator)),
                )
            },
        );
        std::iter::once(line).chain(adjusted).collect()
    }

    pub(super) fn explain_adjustment(&self, parameter: Option<ParameterId>) -> String {
        let (is_covariance, config) = (matches!(parameter, Some(ParameterId::Covariance(_))), self.config);
        let shape = self.source.model.shape;
        let causes = [
            (!config.fixed.is_empty(), "the fixed parameters".to_owned()),
            (
                self.source.dataset.has_prior() && parameter != Some(ParameterId::Weight),
                "the prior".to_owned(),
            ),
            (
                !matches!(config.algorithm, Algorithm::Em | Algorithm::Hard),
                format!("the {} algorithm", config.algorithm),
            ),
            (is_covariance && shape != crate::family::Shape::FULL, format!("{} covariances", shape.name())),
        ];
        let causes: Vec<String> =
            causes.into_iter().filter(|(applies, _)| *applies).map(|(_, cause)| cause).collect();
        if causes.is_empty() {
            "missing cells, a limit on the step, or a bound such as the floor on a variance".to_owned()
        } else {
            causes.join(" and ")
        }
    }

    /// `totals` is empty, and `actual` is `None`, until the M-step is done.
    pub(super) fn list_m_step(&self, totals: &Totals, actual: Option<&MixtureParameters>) -> Vec<Line> {
        let sums = &totals.sums;
        let collect = |get: &dyn Fn(&ComponentSums) -> f64| sums.iter().map(get).collect::<Vec<f64>>();
        let pair = |get: &dyn Fn(&ComponentSums) -> [f64; 2]| sums.iter().map(get).collect::<Vec<[f64; 2]>>();
        let total_weight = self.source.dataset.analysis.solver.data.total_weight;
        let count_line = Line::new("Nₖ", "Σ γₖ", "the expected number of rows in component k");
        let mut lines =
            vec![self.create_sum_line(count_line, collect(&|sums| sums.count), |_, _| String::new())];
        lines.extend(match (&self.parameters.chain, self.source.model.subject()) {
            (Some(_), _) => list_chain_lines(actual, self.parameters.k(), true),
            (None, Some(_)) => {
                let weights = actual.map_or(&[][..], |actual| &actual.weights);
                let line =
                    Line { formula: "mean γₖ of the subjects".to_owned(), ..self.create_weight_line() };
                vec![line.with_cells(weights.len(), |component| {
                    (format_number(weights[component]), String::new())
                })]
            }
            (None, None) => self.list_update_lines(
                self.create_weight_line(),
                "Nₖ / N".to_owned(),
                pair(&|sums| [sums.count, total_weight]),
                actual,
            ),
        });
        let derivations = if sums.is_empty() { &self.derivations } else { &totals.derivations };
        lines.extend(self.list_derived_lines(
            derivations,
            |derivation| &derivation.updates,
            !sums.is_empty(),
        ));
        let denominator = if self.notation == Notation::Multinomial { "Σγₖn" } else { "Nₖ" };
        if self.notation == Notation::Multinomial {
            let line = Line::new(denominator, "", "the expected number of trials; n is a row's total");
            lines.push(self.create_sum_line(line, collect(&|sums| sums.denominators[0]), |_, row| {
                format!("×{}", self.source.count_trials(row, self.spec.entries[0]))
            }));
        }
        let format_value =
            |row: usize, slot: usize| format_datum(self.source.get_value(row, self.spec.entries[slot]));
        for slot in self.list_slots() {
            let symbol = format!("Σγₖy{}", self.format_subscript(&[slot]));
            let line = Line::new(&symbol, "", format!("the weighted total of {}", self.name_entry(slot)));
            lines.push(self.create_sum_line(line, collect(&|sums| sums.totals[slot]), |_, row| {
                format!("×{}", parenthesize(format_value(row, slot)))
            }));
            let ratios = pair(&|sums| [sums.totals[slot], sums.denominators[slot]]);
            lines.extend(self.list_update_lines(
                self.create_mean_line(slot),
                format!("{symbol} / {denominator}"),
                ratios,
                actual,
            ));
        }
        for [first, second] in self.list_slot_pairs() {
            let format_deviation = |component: usize, row: usize, slot: usize| {
                let mean = sums[component].totals[slot] / sums[component].denominators[slot];
                format!("({} - {})", format_value(row, slot), parenthesize(format_number(mean)))
            };
            let symbol = format!(
                "Sₖ{}",
                self.format_subscript(&[first, second][..if first == second { 1 } else { 2 }])
            );
            let formula = if first == second { "Σγₖ(y - μₖ)²" } else { "Σγₖ(y-μₖ)(y-μₖ)" };
            let line = Line::new(&symbol, formula, "the weighted scatter about the new means");
            lines.push(self.create_sum_line(
                line,
                collect(&|sums| sums.scatter[first][second]),
                |component, row| {
                    format_deviation(component, row, first)
                        + &if first == second {
                            "²".to_owned()
                        } else {
                            format_deviation(component, row, second)
                        }
                },
            ));
            let ratios = pair(&|sums| {
                [sums.scatter[first][second], sums.denominators[first].min(sums.denominators[second])]
            });
            lines.extend(self.list_update_lines(
                self.create_covariance_line([first, second]),
                format!("{symbol} / Nₖ"),
                ratios,
                actual,
            ));
        }
        lines
    }
}
