//! Builds a worksheet, and its sections on the parameters and on one row's E-step.

use std::sync::Arc;

use super::equations::{derive_components, list_equation_lines};
use super::line::{Line, Section, format_datum, format_density, format_number};
use super::notation::{Notation, join_truncated};
use super::picture::{Picture, PictureBuilder};
use super::sums::{ComponentSums, RowSource};
use super::units::list_chain_lines;
use crate::em::Algorithm;
use crate::error::Result;
use crate::explorer::state::dataset::LoadedDataset;
use crate::explorer::state::frame::Frame;
use crate::explorer::state::model_config::ModelConfig;
use crate::explorer::state::parameters::ParameterId;
use crate::explorer::state::player::Phase;
use crate::explorer::state::tasks::rows::score_rows;
use crate::family::{Derivation, Equation, Scale, WeightedMean};
use crate::figure::{ColorRole, select_cluster_color};
use crate::mixture::{MixtureParameters, Model};
use crate::text::format_integer;
use crate::watch::Watch;

#[derive(Debug, Clone, PartialEq)]
pub struct WorksheetSpec {
    pub phase: Phase,
    /// The row whose E-step is shown.
    pub row: usize,
    /// The entries of the mean that are shown, which are equal if there is only one.
    pub entries: [usize; 2],
    /// Whether the M-step's sums are computed, which costs passes over all the rows.
    pub has_sums: bool,
    pub has_picture: bool,
    /// The components of each cluster, if any are merged.
    pub clusters: Option<Vec<Vec<usize>>>,
}

/// What the M-step needs of all the rows. It does not depend on the selected row.
#[derive(Default)]
pub struct Totals {
    pub(super) sums: Vec<ComponentSums>,
    pub(super) derivations: Vec<Derivation>,
}

pub struct Worksheet {
    pub sections: Vec<Section>,
    /// Each component's number and colour.
    pub labels: Vec<(String, ColorRole)>,
    pub picture: Option<Picture>,
    /// `None` until the M-step is done.
    pub totals: Option<Arc<Totals>>,
}

pub(super) struct Builder<'a> {
    pub source: RowSource<'a>,
    pub config: &'a ModelConfig,
    pub notation: Notation,
    pub spec: &'a WorksheetSpec,
    pub parameters: &'a MixtureParameters,
    /// For each component, without the sums. Empty unless the notation is `Other`.
    pub derivations: Vec<Derivation>,
}

impl Worksheet {
    /// After an M-step this shows the iteration that has just ended, and otherwise the one that is beginning.
    /// `cached_totals` must be of the same iteration and entries.
    pub fn compute(
        dataset: &LoadedDataset,
        config: &ModelConfig,
        frame: &Frame,
        spec: &WorksheetSpec,
        cached_totals: Option<Arc<Totals>>,
        watch: &Watch,
    ) -> Result<Self> {
        let previous = frame.previous.as_ref().filter(|_| spec.phase == Phase::AfterMStep);
        let (run, new_parameters) =
            (previous.unwrap_or(&frame.run), previous.map(|_| frame.run.get_parameters()));
        let (parameters, is_e_step_done) =
            (run.get_parameters(), previous.is_some() || spec.phase != Phase::AfterMStep);
        let model = dataset.create_model(config, run.solver().to_e_step_parameters(parameters).into_owned());
        let source = RowSource { dataset, model: &model, is_hard: config.has_hard_assignment() };
        let notation = Notation::from_entry(dataset.family(), spec.entries[0]);
        let derive = |source: &RowSource, watch: Option<&Watch>| match notation {
            Notation::Other => derive_components(
                source,
                [parameters, new_parameters.unwrap_or(parameters)],
                (spec.entries[0], spec.row),
                watch,
            ),
            _ => Ok(Vec::new()),
        };
        let totals = match cached_totals {
            None if spec.has_sums && new_parameters.is_some() => Some(Arc::new(Totals {
                sums: source.compute_sums(spec.entries, watch)?,
                derivations: derive(&source, Some(watch))?,
            })),
            totals => totals,
        };
        let builder =
            Builder { derivations: derive(&source, None)?, source, config, notation, spec, parameters };
        let suffix = builder.format_entry_suffix();
        let sections = vec![
            Section {
                title: format!("Parameters at iteration {}{suffix}", run.iteration()),
                lines: builder.list_parameters(parameters),
                edit_target: Some(parameters.clone()),
                selects_row: false,
            },
            builder.build_e_step(is_e_step_done),
            Section {
                title: format!("M-step, giving iteration {}{suffix}", run.iteration() + 1),
                lines: builder.list_m_step(totals.as_deref().unwrap_or(&Totals::default()), new_parameters),
                edit_target: new_parameters.cloned(),
                selects_row: false,
            },
        ];
        let create_displayed_model = |parameters: &MixtureParameters| {
            let model = dataset.create_model(config, parameters.clone());
            spec.clusters.iter().cloned().fold(model, Model::with_clusters)
        };
        let old_model = create_displayed_model(parameters);
        let picture = spec.has_picture.then(|| {
            let mut section = builder.build_e_step(is_e_step_done);
            section.lines.retain(|line| ["φₖ", "αₖφₖ", "γₖ", "uₖ"].contains(&line.symbol.as_str()));
            PictureBuilder {
                source: &builder.source,
                old_model: &old_model,
                new_model: new_parameters.map(create_displayed_model).as_ref(),
                entries: spec.entries,
                row: spec.row,
                is_e_step_done,
                weighted_means: &builder.list_weighted_means(totals.as_deref()),
                has_sums: totals.is_some(),
                adjustment_reason: &builder.explain_adjustment(Some(ParameterId::Mean(spec.entries[0]))),
            }
            .build(section)
        });
        let create_label = |component: usize| {
            (
                old_model.format_component_number(component),
                select_cluster_color(&old_model, old_model.find_cluster(component)),
            )
        };
        Ok(Self { sections, labels: (0..parameters.k()).map(create_label).collect(), picture, totals })
    }
}

impl Builder<'_> {
    /// Names the entry of a derivation, whose symbols have no subscript for it.
    fn format_entry_suffix(&self) -> String {
        let model = self.source.model;
        // A regression's last entry is its response, which has no slope.
        let entry_count = model.product.count_entries() - usize::from(model.response().is_some());
        if self.derivations.is_empty() || model.product.count_entries() == 1 {
            return String::new();
        }
        format!(", for {}", model.get_entry_label(self.spec.entries[0].min(entry_count - 1)))
    }

    pub(super) fn list_derived_lines(
        &self,
        derivations: &[Derivation],
        get_equations: fn(&Derivation) -> &[Equation],
        is_done: bool,
    ) -> Vec<Line> {
        let components: Vec<&[Equation]> = derivations.iter().map(get_equations).collect();
        list_equation_lines(&components, self.spec.entries[0], is_done, |parameter| {
            self.explain_adjustment(parameter)
        })
    }

    /// Empty if the M-step for the first entry's mean is not a weighted mean of the rows.
    fn list_weighted_means(&self, totals: Option<&Totals>) -> Vec<WeightedMean> {
        let create_mean = |component: usize| match self.notation {
            Notation::Other => {
                let summed = totals.and_then(|totals| totals.derivations.get(component)?.weighted_mean);
                let mean = self.derivations.get(component)?.weighted_mean?;
                Some(WeightedMean { sums: summed.unwrap_or(mean).sums, ..mean })
            }
            Notation::Multinomial => None,
            _ => {
                let sums = totals.map(|totals| totals.sums[component]).unwrap_or_default();
                Some(WeightedMean { row_factor: None, sums: [sums.totals[0], sums.denominators[0]] })
            }
        };
        (0..self.parameters.k()).filter_map(create_mean).collect()
    }

    /// Indices into `spec.entries`.
    pub(super) fn list_slots(&self) -> std::ops::Range<usize> {
        let [first, second] = self.spec.entries.map(|entry| self.source.dataset.family().locate_entry(entry));
        match self.notation {
            Notation::Other => 0..0,
            _ if first == second || first.0 != second.0 => 0..1,
            _ => 0..2,
        }
    }

    /// The pairs of slots whose covariance is a parameter.
    pub(super) fn list_slot_pairs(&self) -> Vec<[usize; 2]> {
        let is_full = self.list_slots().len() == 2 && !self.source.model.shape.is_diagonal(2);
        let pairs = self.list_slots().map(|slot| [slot; 2]).chain(is_full.then_some([0, 1]));
        pairs.filter(|_| self.notation == Notation::Normal).collect()
    }

    /// Such as `[2]`, or nothing if the mean has only one entry.
    pub(super) fn format_subscript(&self, slots: &[usize]) -> String {
        let numbers: Vec<String> =
            slots.iter().map(|&slot| (self.spec.entries[slot] + 1).to_string()).collect();
        if self.source.dataset.family().count_entries() > 1 {
            format!("[{}]", numbers.join(","))
        } else {
            String::new()
        }
    }

    pub(super) fn name_entry(&self, slot: usize) -> String {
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

    pub(super) fn create_mean_line(&self, slot: usize) -> Line {
        let (symbol, noun) = self.notation.name_mean();
        let line = Line::new(
            format!("{symbol}{}", self.format_subscript(&[slot])),
            "",
            format!("{noun} of {}", self.name_entry(slot)),
        );
        Line { parameter: Some(ParameterId::Mean(self.spec.entries[slot])), ..line }
    }

    pub(super) fn create_covariance_line(&self, [first, second]: [usize; 2]) -> Line {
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

    pub(super) fn create_weight_line(&self) -> Line {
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
        if parameters.chain.is_some() {
            lines.splice(..1, list_chain_lines(Some(parameters), count, false));
        }
        lines.extend(self.list_derived_lines(&self.derivations, |derivation| &derivation.parameters, true));
        lines
    }

    fn build_e_step(&self, is_done: bool) -> Section {
        let (RowSource { dataset, model, .. }, row) = (&self.source, self.spec.row);
        let values: Vec<f64> =
            (0..model.product.count_entries()).map(|entry| self.source.get_value(row, entry)).collect();
        let datum = join_truncated(values.iter().map(|&value| format_datum(value)), ", ");
        let title = format!(
            "E-step for row {} of {}: {}y = {datum}",
            format_integer(row + 1),
            format_integer(dataset.table().rows()),
            if model.response().is_some() { "x, " } else { "" }
        );
        let scores = score_rows(dataset, model, [row]).filter(|_| is_done).unwrap_or_default();
        let count = if scores.rows() > 0 { self.parameters.k() } else { 0 };
        let sum_log_densities = |component: usize, rows: &[usize]| {
            let single = model.with_parameters(self.parameters.extract_component(component));
            let scores = score_rows(dataset, &single, rows.iter().copied());
            scores.map_or(f64::NAN, |scores| (0..rows.len()).map(|index| scores.log_density(index)).sum())
        };
        let log_densities: Vec<f64> =
            (0..count).map(|component| sum_log_densities(component, &[row])).collect();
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
        let is_single_group = model.product.groups.len() == 1;
        let density = match self.derivations.first() {
            _ if !is_single_group => "Π p(column | k)".to_owned(),
            Some(derivation)
                if values.len() == 1
                    || model.product.get_covariance_dimension() > 0
                    || model.response().is_some() =>
            {
                derivation.density.to_owned()
            }
            Some(derivation) => format!("Π {}", derivation.density),
            None => self.notation.format_density(values.len()) + jacobian,
        };
        let mut lines = vec![
            Line::new("φₖ", density, "the row's density under component k").with_cells(count, |component| {
                let moments = model.product.compute_moments(self.parameters, component);
                let substitution =
                    is_single_group.then(|| self.notation.substitute_density(&values, &moments) + jacobian);
                (format_density(log_densities[component]), substitution.unwrap_or_default())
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
        if let Some(chain) = model.chain() {
            lines.splice(1.., self.source.list_recursion_lines(&chain, row, &log_densities));
        } else if model.subject().is_some() {
            lines.splice(1.., self.source.list_subject_lines(row, &weights[..count], sum_log_densities));
        }
        lines.extend(self.list_derived_lines(&self.derivations, |derivation| &derivation.row_terms, is_done));
        Section { title, lines, edit_target: None, selects_row: true }
    }
}
