//! A model or a fit as JSON.

use serde_json::{Value, json};

use super::formatter::format_json;
use super::keys::{GroupKeys, MIXED_FAMILY, ModelKeys};
use crate::analysis::{ColumnDescription, Fit};
use crate::cluster::Verdict;
use crate::data::Predictors;
use crate::family::{FamilyKind, Keys};
use crate::mixture::{CutOff, MixtureParameters, Model};
use crate::search::{Interval, KTest, Uncertainty};

const TOP_WORD_COUNT: usize = 12;

/// The families that a reader of format 1 knows.
const FORMAT_1_FAMILIES: [FamilyKind; 6] = {
    use FamilyKind::*;
    [Gaussian, Lognormal, Poisson, Bernoulli, Categorical, Multinomial]
};

impl Model {
    /// The model file for this model alone. Its numbers read back exactly.
    pub fn to_json(&self) -> String {
        format_json(&self.create_keys())
    }

    fn create_keys(&self) -> Value {
        let (parameters, noise, specs) =
            (self.get_parameters(), self.mixture.noise.as_ref(), &self.product.spec.groups);
        let (mut group, groups) = match &specs[..] {
            [only] => (GroupKeys::from_spec(only), Vec::new()),
            _ => (
                GroupKeys::new(MIXED_FAMILY, self.columns()),
                specs.iter().map(GroupKeys::from_spec).collect(),
            ),
        };
        group.covariance =
            self.product.any(|properties| properties.has_covariance_type).then(|| self.shape.to_string());
        let covariates = self.product.spec.covariates.clone();
        let components: Vec<Keys> =
            (0..parameters.k()).map(|index| self.create_component_keys(&parameters, index)).collect();
        let is_format_1 = groups.is_empty()
            && self.shape.get_factor_count().is_none()
            && (group.covariance.is_none() || components.iter().all(|keys| keys.contains_key("covariance")))
            && covariates.is_none()
            && self.response().is_none()
            && FORMAT_1_FAMILIES.contains(&specs[0].family)
            && specs[0].layout.observation == Default::default();
        let is_format_3 = !self.product.spec.unit.is_row()
            || self.product.spec.get_predictors().is_some_and(Predictors::has_polynomials)
            || !self.product.spec.list_log_columns().is_empty()
            || (covariates.is_some() && self.product.spec.is_truncated())
            || specs
                .iter()
                .filter_map(|spec| spec.layout.observation.event.as_ref())
                .any(|event| event.contains('='));
        let format = if is_format_3 {
            3
        } else if is_format_1 {
            1
        } else {
            2
        };
        json!(ModelKeys {
            format,
            group,
            groups,
            covariates,
            subject: self.product.spec.unit.subject.clone(),
            initial: parameters.chain.as_ref().map(|chain| chain.initial().to_vec()),
            transitions: parameters
                .chain
                .as_ref()
                .map(|chain| (0..parameters.k()).map(|from| chain.transitions(from).to_vec()).collect()),
            components,
            clusters: self.clusters().map(|clusters| clusters
                .iter()
                .map(|members| members.iter().map(|index| index + 1).collect())
                .collect()),
            noise_weight: noise.map(|noise| noise.weight),
            noise_range: noise.map(|noise| noise.ranges.to_vec()),
            reading: self.reading.as_deref().cloned(),
        })
    }

    fn create_component_keys(&self, parameters: &MixtureParameters, index: usize) -> Keys {
        let mut keys = Keys::from_iter(self.label(index).map(|label| ("label".to_owned(), json!(label))));
        keys.insert("weight".to_owned(), json!(self.components()[index].weight));
        let groups = self.product.groups.iter().zip(&parameters.groups);
        let mut group_keys: Vec<Keys> =
            groups.map(|(group, own)| group.family.write_parameters((own, index), self.shape)).collect();
        if group_keys.len() == 1 {
            keys.append(&mut group_keys[0]);
        } else {
            // For other programs: reading takes the parameters from `groups` alone.
            let numeric = || {
                group_keys
                    .iter()
                    .zip(&self.product.spec.groups)
                    .filter(|(_, spec)| matches!(spec.layout.schema, crate::data::Schema::Numbers { .. }))
            };
            keys.insert(
                "mean".to_owned(),
                numeric().filter_map(|(keys, _)| keys.get("mean")?.as_array().cloned()).flatten().collect(),
            );
            if let [(only, _)] = numeric().collect::<Vec<_>>()[..] {
                keys.extend(only.get("covariance").map(|matrix| ("covariance".to_owned(), matrix.clone())));
            }
            keys.insert("groups".to_owned(), json!(group_keys));
        }
        if let Some(gating) = &self.product.gating {
            keys.insert("log_odds".to_owned(), json!(gating.compute_contrast(parameters, index, 0)));
            keys.insert(
                "odds_ratios".to_owned(),
                self.odds_ratios(index).into_iter().map(|(_, ratio)| ratio).collect(),
            );
        }
        if self.get_vocabulary().is_some() {
            keys.insert("top_words".to_owned(), json!(self.top_words(index, TOP_WORD_COUNT)));
        }
        keys
    }
}

impl Fit {
    /// The model file: the model, then how it was fitted. It holds no time or path, so equal fits give equal bytes.
    pub fn to_json(&self) -> String {
        let mut file = self.model.create_keys();
        for (index, uncertainty) in self.uncertainty.iter().enumerate() {
            let coefficient_count = self.model.response().map_or(0, |_| self.model.product.count_entries());
            add_uncertainty(&mut file["components"][index], uncertainty, coefficient_count);
            self.add_parameter_uncertainty(&mut file["components"][index], index, coefficient_count);
        }
        file["fit"] = self.summarize();
        file["optima"] = (self.optima.iter())
            .map(
                |end| json!({"log_likelihood": end.log_likelihood, "starts": end.starts, "sound": end.sound}),
            )
            .collect();
        if !self.inits.is_empty() {
            file["initialisations"] = (self.inits.iter())
                .map(|own| json!({"init": own.init.name(), "starts": own.starts, "best": own.best, "iterations": own.iterations}))
                .collect();
        }
        file["candidates"] = (self.candidates.iter())
            .map(|own| {
                without_nulls(json!({
                    "k": own.k, "family": own.product.spec.format_families(),
                    "covariance": own.product.any(|properties| properties.has_covariance_type).then(|| own.shape.name()), "log_likelihood": own.log_likelihood,
                    "parameters": own.parameters, "bic": own.bic, "aic": own.aic, "icl": own.icl,
                    "smoothed": own.smoothed,
                    "log": Some(own.product.spec.list_log_columns()).filter(|names| !names.is_empty()), "lower_bound": own.is_lower_bound.then_some(true),
                    "sound": own.sound,
                    "eligible": (!own.eligible).then_some(false),
                }))
            })
            .collect();
        format_json(&file)
    }

    /// Adds `NAME_se` and `NAME_interval` beside each parameter that is no moment or coefficient, such as a shape.
    fn add_parameter_uncertainty(&self, component: &mut Value, index: usize, coefficient_count: usize) {
        let (groups, parameters) = (&self.model.product.groups, self.model.get_parameters());
        let mut intervals = self.uncertainty[index].parameters.iter();
        for (number, group) in groups.iter().enumerate() {
            let keys = if groups.len() > 1 { &mut component["groups"][number] } else { &mut *component };
            let listed = group
                .family
                .list_parameters((&parameters.groups[number], index))
                .into_iter()
                .zip(&mut intervals);
            for (parameter, interval) in
                listed.skip(coefficient_count).filter(|(parameter, _)| !parameter.is_moment())
            {
                for (suffix, value) in [
                    ("se", json!(interval.standard_error)),
                    ("interval", json!([interval.low, interval.high])),
                ] {
                    match &mut keys[format!("{}_{suffix}", parameter.name)] {
                        Value::Array(values) => values.push(value),
                        slot => *slot = if parameter.entry.is_some() { json!([value]) } else { value },
                    }
                }
            }
        }
    }

    fn summarize(&self) -> Value {
        let count = |rows: f64| if rows.fract() == 0.0 { json!(rows as u64) } else { json!(rows) };
        let cut_offs = self.model.cut_offs();
        let cut_off = |(index, cut): (usize, &CutOff)| {
            let interval = self.cut_off_intervals.get(index).copied().flatten();
            without_nulls(json!({
                "value": cut.value, "below": cut.below + 1, "above": cut.above + 1,
                "se": interval.map(|own| own.standard_error), "interval": interval.map(|own| [own.low, own.high]),
            }))
        };
        let format_test = |test: &KTest| json!({"k": test.k, "statistic": test.statistic, "replicates": test.replicates, "p_value": test.p_value});
        // The last digits of an association depend on the order of the rows, which the file must not.
        let rank_column = |column: &ColumnDescription| json!({"name": column.name, "association": (column.association * 1e6).round() / 1e6});
        let tally = self.tally;
        without_nulls(json!({
            "rows": count(self.rows),
            "log_likelihood": self.log_likelihood,
            "parameters": self.parameters,
            "bic": self.bic,
            "aic": self.aic,
            "icl": self.icl,
            "sum_of_squares": self.sum_of_squares,
            "algorithm": self.algorithm.name(),
            "iterations": self.iterations(),
            "passes": self.passes,
            "stop": self.stop.name(),
            "seed": self.seed,
            "history": self.history,
            "sizes": self.sizes.iter().copied().map(count).collect::<Value>(),
            "cut_offs": (!cut_offs.is_empty()).then(|| cut_offs.iter().enumerate().map(cut_off).collect::<Value>()),
            "search": without_nulls(json!({
                "starts": tally.starts, "dropped": tally.dropped, "moves": tally.moves,
                "improvements": tally.improvements, "sampled_rows": tally.sampled_rows,
            })),
            "verdict": self.verdict.map(Verdict::name),
            "column_ranking": self.description.as_ref().map(|description| description.rank_columns().into_iter().map(rank_column).collect::<Value>()),
            "agreement": self.agreement.as_ref().map(|agreement| agreement.index),
            "stability": self.stability.map(|stability| stability.index),
            "test_k": self.k_test.as_ref().map(format_test),
            "tests_k": (!self.k_tests.is_empty()).then(|| self.k_tests.iter().map(format_test).collect::<Value>()),
            "notes": self.notes,
        }))
    }
}

fn add_uncertainty(component: &mut Value, uncertainty: &Uncertainty, coefficient_count: usize) {
    let ends = |interval: &Interval| json!([interval.low, interval.high]);
    component["weight_se"] = json!(uncertainty.weight.standard_error);
    component["weight_interval"] = ends(&uncertainty.weight);
    // In a model of several groups, `mean` leaves out the levels of categories.
    let mean_count = component["mean"].as_array().map_or(0, Vec::len).min(uncertainty.mean.len());
    for (name, intervals) in [
        ("mean", &uncertainty.mean[..mean_count]),
        ("sd", &uncertainty.deviation[..mean_count.min(uncertainty.deviation.len())]),
        ("coefficients", &uncertainty.parameters[..coefficient_count]),
        ("log_odds", &uncertainty.log_odds),
    ] {
        if !intervals.is_empty() {
            component[format!("{name}_se")] =
                intervals.iter().map(|interval| interval.standard_error).collect();
            component[format!("{name}_interval")] = intervals.iter().map(ends).collect();
        }
    }
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|object| object.retain(|_, value| !value.is_null()));
    object
}
