//! Builds the three sections of a worksheet: the parameters, one row's E-step, and the M-step.

use super::line::{Line, Section, format_datum, format_density, format_number, parenthesize};
use super::notation::{MAX_FACTOR_COUNT, Notation, join_truncated};
use super::sums::{ComponentSums, RowSource};
use crate::em::Algorithm;
use crate::error::Result;
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::frame::Frame;
use crate::explorer::state::model_config::ModelConfig;
use crate::explorer::state::parameters::ParameterId;
use crate::explorer::state::player::Phase;
use crate::explorer::state::tasks::rows::score_rows;
use crate::family::Scale;
use crate::mixture::MixtureParameters;
use crate::text::format_integer;
use crate::watch::Watch;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WorksheetSpec {
    pub phase: Phase,
    /// The row whose E-step is shown.
    pub row: usize,
    /// The entries of the mean that are shown, which are equal if there is only one.
    pub entries: [usize; 2],
}

pub struct Worksheet {
    /// The parameters, the E-step and the M-step.
    pub sections: [Section; 3],
    /// The parameters before the iteration, and after it once its M-step is done.
    pub old_parameters: MixtureParameters,
    pub new_parameters: Option<MixtureParameters>,
}

struct Builder<'a> {
    source: RowSource<'a>,
    config: &'a ModelConfig,
    notation: Notation,
    spec: WorksheetSpec,
    parameters: &'a MixtureParameters,
}

impl Worksheet {
    /// After an M-step this shows the iteration that has just ended, and otherwise the one that is beginning.
    pub fn compute(
        dataset: &LoadedDataset,
        config: &ModelConfig,
        frame: &Frame,
        spec: WorksheetSpec,
        watch: &Watch,
    ) -> Result<Self> {
        let previous = frame.previous.as_ref().filter(|_| spec.phase == Phase::AfterMStep);
        let (run, new_parameters) =
            (previous.unwrap_or(&frame.run), previous.map(|_| frame.run.get_parameters()));
        let model = dataset
            .create_model(config, run.solver().to_e_step_parameters(run.get_parameters()).into_owned());
        let source = RowSource { dataset, model: &model, is_hard: config.has_hard_assignment() };
        let builder = Builder {
            source,
            config,
            notation: Notation::from_family(dataset.family()),
            spec,
            parameters: run.get_parameters(),
        };
        let sums = new_parameters.map(|_| builder.source.compute_sums(spec.entries, watch)).transpose()?;
        let sections = [
            Section {
                title: format!("Parameters at iteration {}", run.iteration()),
                lines: builder.list_parameters(run.get_parameters()),
            },
            builder.build_e_step(previous.is_some() || spec.phase != Phase::AfterMStep),
            Section {
                title: format!("M-step, giving iteration {}", run.iteration() + 1),
                lines: builder.list_m_step(&sums.unwrap_or_default(), new_parameters),
            },
        ];
        Ok(Self {
            sections,
            old_parameters: run.get_parameters().clone(),
            new_parameters: new_parameters.cloned(),
        })
    }
}

impl Builder<'_> {
    /// Indices into `spec.entries`.
    fn list_slots(&self) -> std::ops::Range<usize> {
        0..if self.spec.entries[0] == self.spec.entries[1] { 1 } else { 2 }
    }

    /// The pairs of slots whose covariance is a parameter.
    fn list_slot_pairs(&self) -> Vec<[usize; 2]> {
        let is_full = self.list_slots().len() == 2 && !self.source.model.shape.is_diagonal(2);
        let pairs = self.list_slots().map(|slot| [slot; 2]).chain(is_full.then_some([0, 1]));
        pairs.filter(|_| self.notation == Notation::Normal).collect()
    }

    /// Such as `[2]`, or nothing if the mean has only one entry.
    fn format_subscript(&self, slots: &[usize]) -> String {
        let numbers: Vec<String> =
            slots.iter().map(|&slot| (self.spec.entries[slot] + 1).to_string()).collect();
        if self.source.dataset.family().count_entries() > 1 {
            format!("[{}]", numbers.join(","))
        } else {
            String::new()
        }
    }

    fn name_entry(&self, slot: usize) -> String {
        let (model, entry) = (self.source.model, self.spec.entries[slot]);
        let prefix = if model.product.get_scale(entry) == Scale::Logarithmic { "ln " } else { "" };
        format!("{prefix}{}", model.get_entry_label(entry))
    }

    /// What a normal density is divided by, where entries of y are logarithms of the data.
    fn format_jacobian(&self) -> String {
        let family = &self.source.model.product;
        let entries =
            (0..family.count_entries()).filter(|&entry| family.get_scale(entry) == Scale::Logarithmic);
        let terms: Vec<String> = entries.map(|entry| format!("y[{}]", entry + 1)).collect();
        match &terms[..] {
            _ if terms.is_empty() || self.notation != Notation::Normal => String::new(),
            _ if family.count_entries() == 1 => " / e^y".to_owned(),
            [term] => format!(" / e^{term}"),
            _ => format!(" / e^({})", join_truncated(terms.into_iter(), "+")),
        }
    }

    fn create_mean_line(&self, slot: usize) -> Line {
        let (symbol, noun) = self.notation.name_mean();
        let line = Line::new(
            format!("{symbol}{}", self.format_subscript(&[slot])),
            "",
            format!("{noun} of {}", self.name_entry(slot)),
        );
        Line { parameter: Some(ParameterId::Mean(self.spec.entries[slot])), ..line }
    }

    fn create_covariance_line(&self, [first, second]: [usize; 2]) -> Line {
        let line = if first == second {
            Line::new(
                format!("σ²ₖ{}", self.format_subscript(&[first])),
                "",
                format!("variance of {}", self.name_entry(first)),
            )
        } else {
            Line::new(format!("σₖ{}", self.format_subscript(&[first, second])), "", "covariance of the two")
        };
        Line {
            parameter: Some(ParameterId::Covariance([first, second].map(|slot| self.spec.entries[slot]))),
            ..line
        }
    }

    fn create_weight_line(&self) -> Line {
        Line { parameter: Some(ParameterId::Weight), ..Line::new("αₖ", "", "mixing weight") }
    }

    fn list_parameters(&self, parameters: &MixtureParameters) -> Vec<Line> {
        let (family, count) = (self.source.dataset.family(), parameters.k());
        let means = self.list_slots().map(|slot| self.create_mean_line(slot));
        let covariances = self.list_slot_pairs().into_iter().map(|slots| self.create_covariance_line(slots));
        let fill = |line: Line| match line.parameter {
            Some(id) => line.with_cells(count, |component| {
                (format_number(id.get(family, parameters, component)), String::new())
            }),
            None => line,
        };
        let mut lines: Vec<Line> =
            std::iter::once(self.create_weight_line()).chain(means).chain(covariances).map(fill).collect();
        if self.notation == Notation::Other {
            let named: Vec<_> =
                (0..count).map(|component| family.list_parameters(parameters, component)).collect();
            for (index, parameter) in
                named[0].iter().enumerate().filter(|(_, parameter)| parameter.name != "mean")
            {
                let slot = self.spec.entries.iter().position(|&entry| Some(entry) == parameter.entry);
                if slot.is_some() || parameter.entry.is_none() {
                    let line = Line::new(
                        format!(
                            "{}{}",
                            parameter.name,
                            slot.map_or_else(String::new, |slot| self.format_subscript(&[slot]))
                        ),
                        "",
                        "",
                    );
                    lines.push(line.with_cells(count, |component| {
                        (format_number(named[component][index].value), String::new())
                    }));
                }
            }
        }
        lines
    }

    fn build_e_step(&self, is_done: bool) -> Section {
        let (RowSource { dataset, model, .. }, row) = (&self.source, self.spec.row);
        let values: Vec<f64> =
            (0..model.product.count_entries()).map(|entry| self.source.get_value(row, entry)).collect();
        let datum = join_truncated(values.iter().map(|&value| format_datum(value)), ", ");
        let title = format!(
            "E-step for row {} of {}: y = {datum}",
            format_integer(row + 1),
            format_integer(dataset.table().rows())
        );
        let scores = score_rows(dataset, model, [row]).filter(|_| is_done).unwrap_or_default();
        let count = if scores.rows() > 0 { self.parameters.k() } else { 0 };
        let evaluate = |component: usize| {
            let single = model.with_parameters(self.parameters.extract_component(component));
            score_rows(dataset, &single, [row]).map_or(f64::NAN, |scores| scores.log_density(0))
        };
        let log_densities: Vec<f64> = (0..count).map(evaluate).collect();
        let weights = match (&model.product.gating, model.get_parameters()) {
            (Some(gating), parameters) => {
                let terms = dataset.plot_data.dataset.groups[model.product.groups.len()].number_columns();
                gating.compute_row_weights(&parameters, terms, row)
            }
            (None, parameters) => parameters.weights.clone(),
        };
        let format_joint =
            |component: usize| format_density(weights[component].ln() + log_densities[component]);
        let joint_meaning = match self.config.algorithm {
            _ if model.product.gating.is_some() => {
                "the joint density, with the weights at this row's covariates"
            }
            Algorithm::Variational => {
                "the joint density, with each weight lowered for its component's uncertainty"
            }
            _ => "the joint density of the row and component k",
        };
        let jacobian = &self.format_jacobian();
        let (formula, meaning) = match self.source.get_label(row) {
            Some(_) if model.get_parameters().classes.is_some() => {
                ("αₖφₖ / Σ αφ within the label", "this row belongs to one of the components of its class")
            }
            Some(_) => ("1 for the row's label", "this row's component is known"),
            None if self.source.is_hard => {
                ("1 for the largest αφ", "hard assignment gives the row to one component")
            }
            None => ("αₖφₖ / Σ αφ", "responsibility: the probability that the row's latent variable is k"),
        };
        let lines = vec![
            Line::new(
                "φₖ",
                self.notation.format_density(values.len()) + jacobian,
                "the row's density under component k",
            )
            .with_cells(count, |component| {
                let moments = model.product.compute_moments(self.parameters, component);
                (
                    format_density(log_densities[component]),
                    self.notation.substitute_density(&values, &moments) + jacobian,
                )
            }),
            Line::new("αₖφₖ", "", joint_meaning).with_cells(count, |component| {
                (
                    format_joint(component),
                    format!(
                        "{} × {}",
                        format_number(weights[component]),
                        format_density(log_densities[component])
                    ),
                )
            }),
            Line::new("γₖ", formula, meaning).with_cells(count, |component| {
                let is_soft = !self.source.is_hard && self.source.get_label(row).is_none();
                let ratio = is_soft.then(|| {
                    format!("{} / {}", format_joint(component), format_density(scores.log_density(0)))
                });
                (
                    format!("{:.4}", self.source.get_responsibility(&scores, 0, row, component)),
                    ratio.unwrap_or_default(),
                )
            }),
        ];
        Section { title, lines }
    }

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
            let meaning =
                format!("the value that EM takes, given {}", self.explain_adjustment(line.parameter));
            Line { parameter: line.parameter, ..Line::new(format!("{} used", line.symbol), "", meaning) }
                .with_cells(actual.len(), |component| (format_number(actual[component]), String::new()))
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

    fn explain_adjustment(&self, parameter: Option<ParameterId>) -> String {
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
            "missing cells, or the floor on a variance".to_owned()
        } else {
            causes.join(" and ")
        }
    }

    /// `sums` is empty, and `actual` is `None`, until the M-step is done.
    fn list_m_step(&self, sums: &[ComponentSums], actual: Option<&MixtureParameters>) -> Vec<Line> {
        let collect = |get: &dyn Fn(&ComponentSums) -> f64| sums.iter().map(get).collect::<Vec<f64>>();
        let pair = |get: &dyn Fn(&ComponentSums) -> [f64; 2]| sums.iter().map(get).collect::<Vec<[f64; 2]>>();
        let total_weight = self.source.dataset.analysis.solver.data.total_weight;
        let count_line = Line::new("Nₖ", "Σ γₖ", "the expected number of rows in component k");
        let mut lines =
            vec![self.create_sum_line(count_line, collect(&|sums| sums.count), |_, _| String::new())];
        if self.notation == Notation::Other {
            let maximized = self.list_parameters(actual.unwrap_or(self.parameters)).into_iter();
            let cleared = maximized.map(|line| Line {
                formula: "argmax Q".to_owned(),
                cells: if actual.is_some() { line.cells } else { Vec::new() },
                ..line
            });
            return lines.into_iter().chain(cleared).collect();
        }
        lines.extend(self.list_update_lines(
            self.create_weight_line(),
            "Nₖ / N".to_owned(),
            pair(&|sums| [sums.count, total_weight]),
            actual,
        ));
        let denominator = if self.notation == Notation::Multinomial { "Σγₖn" } else { "Nₖ" };
        if self.notation == Notation::Multinomial {
            let line = Line::new(denominator, "", "the expected number of trials; n is a row's total");
            lines.push(self.create_sum_line(line, collect(&|sums| sums.denominators[0]), |_, row| {
                format!("×{}", self.source.count_trials(row))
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
