//! A model from JSON, checked so that nothing later can fail on it.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::Value;

use super::keys::{LATEST_FORMAT, ModelKeys, check_distinct};
use crate::data::{Predictors, SamplingUnit, Schema};
use crate::em::Algorithm;
use crate::error::{Error, InputError, Result};
use crate::family::{GroupParameters, Keys, Shape, check_range, read_key, read_numbers};
use crate::mixture::{Chain, MAX_COMPONENTS, MixtureParameters, Model, ModelSpec, ProductFamily};

/// A larger file is refused unread.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// Weights typed by hand, such as three times 0.33, may miss 1 by this much.
const WEIGHT_TOLERANCE: f64 = 0.02;

/// What is wrong with a model, as the end of a sentence.
type Checked<T> = std::result::Result<T, String>;

fn require(holds: bool, fault: impl Into<String>) -> Checked<()> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

impl Model {
    /// Reads a model file.
    ///
    /// # Errors
    /// If it cannot be read, is of a newer format, or does not describe a mixture.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let file = File::open(path)?;
            if file.metadata()?.len() > MAX_FILE_BYTES {
                return Err(std::io::Error::other("it is larger than the limit of 2 GB"));
            }
            let mut text = String::new();
            DecodeReaderBytesBuilder::new()
                .strip_bom(true)
                .build(file.take(MAX_FILE_BYTES))
                .read_to_string(&mut text)?;
            Ok(text)
        };
        let name = path.to_string_lossy();
        let text =
            read().map_err(|error| InputError::operation_failed(format!("read the model {name}"), error))?;
        Self::from_json(&text).map_err(|error| error.in_file(name))
    }

    /// Reads the text of a model file.
    ///
    /// # Errors
    /// If it is of a newer format, or does not describe a mixture.
    pub fn from_json(text: &str) -> Result<Self> {
        parse(text).map_err(|reason| InputError::InvalidModelFile { key: None, reason }.into())
    }
}

fn parse(text: &str) -> Checked<Model> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object")]
    struct Header {
        format: u64,
        #[serde(default)]
        fit: Value,
    }
    let broken =
        |error| format!("it is not a model file ({error}); make one with emscope fit DATA -o MODEL.json");
    let Header { format, fit } = serde_json::from_str(text).map_err(broken)?;
    require(
        format <= LATEST_FORMAT,
        format!("its format is {format}, newer than this emscope's {LATEST_FORMAT}; upgrade emscope"),
    )?;
    require(format > 0, "its format is 0, and formats start at 1")?;
    let keys: ModelKeys = serde_json::from_str(text).map_err(broken)?;

    let groups = if keys.groups.is_empty() { std::slice::from_ref(&keys.group) } else { &keys.groups };
    let spec = ModelSpec {
        groups: groups.iter().map(|group| group.to_spec()).collect::<Checked<_>>()?,
        covariates: keys.covariates.clone(),
        unit: SamplingUnit {
            subject: keys.subject.clone(),
            is_markov: keys.initial.is_some() || keys.transitions.is_some(),
        },
    };
    spec.covariates.iter().try_for_each(Predictors::validate)?;
    require(
        groups.len() == 1 || spec.groups.iter().all(|group| group.layout.predictors.is_none()),
        "a regression must be its only group",
    )?;
    check_point_masses(&spec)?;
    let product = ProductFamily::new(spec)?;
    check_distinct(&product.columns, "columns")?;
    let shape = keys
        .group
        .covariance
        .as_deref()
        .map_or(Ok(Shape::FULL), str::parse)
        .map_err(|error: Error| error.to_string())?;
    let shape =
        if product.any(|properties| properties.has_covariance_type) { shape } else { Shape::DIAGONAL };
    product.validate_shape(shape)?;
    require(
        (1..=MAX_COMPONENTS).contains(&keys.components.len()),
        format!("it needs from 1 to {MAX_COMPONENTS} components"),
    )?;
    let read_numbered = |(index, own)| {
        read_component(own, &product, shape).map_err(|fault| format!("component {} {fault}", index + 1))
    };
    let components: Vec<MixtureParameters> =
        keys.components.iter().enumerate().map(read_numbered).collect::<Checked<_>>()?;
    let mut parameters = components[0].concatenate(&components[1..]);
    read_noise(&keys, &product, &mut parameters)?;
    let total: f64 = parameters.weights.iter().sum();
    require(
        (total - 1.0).abs() <= WEIGHT_TOLERANCE,
        format!("its weights add up to {total}; make them add up to 1"),
    )?;
    if (total - 1.0).abs() > 1e-12 {
        parameters = parameters.normalize_weights(1.0);
    }
    // Before format 3, weights with covariates were also those before truncation.
    let mut parameters = if format < 3 {
        product.scale_by_retained_fractions(&parameters, 1)
    } else {
        product.convert_truncated_weights(&parameters, 1)
    };
    if let Some(gating) = &product.gating {
        require(parameters.noise_ranges.is_none(), "it cannot have both noise and covariates")?;
        let read_logit = |(index, own): (usize, &Keys)| {
            let logit = read_numbers(own, "log_odds", gating.terms.len() + 1);
            logit
                .and_then(|logit| check_range(&logit, "log_odds", -1e150..=1e150).map(|()| logit))
                .map_err(|fault| format!("component {} {fault}", index + 1))
        };
        gating.set_logits(
            &mut parameters,
            keys.components.iter().enumerate().map(read_logit).collect::<Checked<_>>()?,
        );
    }
    read_unit(&keys, &mut parameters)?;
    let (labels, classes) = read_labels(&keys.components);
    let mut model = Model::new(product, shape, MixtureParameters { classes, ..parameters });
    model.labels = labels;
    model.reading = keys.reading.map(Arc::new);
    model.variational_rows =
        fit.get("rows").and_then(Value::as_f64).filter(|_| fit["algorithm"] == Algorithm::Variational.name());
    let Some(clusters) = keys.clusters else { return Ok(model) };
    let mut numbers = clusters.concat();
    numbers.sort_unstable();
    require(
        numbers.into_iter().eq(1..=model.mixture.k()) && clusters.iter().all(|members| !members.is_empty()),
        "its clusters must list each component's number once",
    )?;
    Ok(model.with_clusters(
        clusters.iter().map(|members| members.iter().map(|number| number - 1).collect()).collect(),
    ))
}

/// The distinct labels, and each component's index among them unless every component has its own or none has any.
fn read_labels(components: &[Keys]) -> (Vec<String>, Option<Arc<[u32]>>) {
    let mut labels: Vec<String> = Vec::new();
    let mut find_class = |keys: &Keys| {
        let label = keys.get("label")?.as_str()?;
        let class = labels.iter().take_while(|known| *known != label).count();
        labels.extend((class == labels.len()).then(|| label.to_owned()));
        Some(class as u32)
    };
    let classes: Arc<[u32]> =
        components.iter().map(|keys| find_class(keys).unwrap_or(crate::data::UNKNOWN)).collect();
    let is_needed = (1..classes.len()).contains(&labels.len());
    (labels, is_needed.then_some(classes))
}

fn check_point_masses(spec: &ModelSpec) -> Checked<()> {
    let Some(index) = spec.find_point_mass_group() else {
        return Ok(());
    };
    let (schema, columns) = (&spec.groups[index].layout.schema, spec.list_columns());
    require(
        index + 1 == spec.groups.len()
            && matches!(schema, Schema::Categories { .. })
            && schema.columns().iter().all(|name| columns.contains(name)),
        "its point_masses must be the last group, with levels, and name columns of the other groups",
    )
}

fn read_component(keys: &Keys, product: &ProductFamily, shape: Shape) -> Checked<MixtureParameters> {
    let weight: f64 = read_key(keys, "weight", "a number")?;
    require(weight >= 0.0, "has a negative weight")?;
    let groups: Vec<GroupParameters> = if let [only] = &product.groups[..] {
        vec![only.family.read_parameters(keys, shape)?]
    } else {
        let expected = format!("{} objects", product.groups.len());
        let group_keys: Vec<Keys> = read_key(keys, "groups", &expected)?;
        require(group_keys.len() == product.groups.len(), format!("needs {expected} in its groups"))?;
        product
            .groups
            .iter()
            .zip(&group_keys)
            .map(|(group, keys)| group.family.read_parameters(keys, shape))
            .collect::<Checked<_>>()?
    };
    Ok(MixtureParameters::new(vec![weight], groups))
}

fn read_unit(keys: &ModelKeys, parameters: &mut MixtureParameters) -> Checked<()> {
    let (k, is_markov) = (parameters.k(), keys.initial.is_some() || keys.transitions.is_some());
    require(
        keys.subject.iter().all(|subject| subject.mean_rows >= 1.0),
        "its subject needs mean_rows of at least 1",
    )?;
    require(
        keys.noise_weight.is_none() || (keys.subject.is_none() && !is_markov),
        "it cannot have noise beside a subject or transitions",
    )?;
    if is_markov {
        require(keys.covariates.is_none(), "it cannot have both transitions and covariates")?;
        let rows: Vec<&Vec<f64>> = keys.initial.iter().chain(keys.transitions.iter().flatten()).collect();
        let is_distribution = |row: &&Vec<f64>| {
            row.len() == k
                && row.iter().all(|&value| value >= 0.0)
                && (row.iter().sum::<f64>() - 1.0).abs() <= WEIGHT_TOLERANCE
        };
        require(
            keys.initial.is_some() && rows.len() == k + 1 && rows.iter().all(is_distribution),
            format!(
                "its initial and each of the {k} rows of its transitions need {k} probabilities that add up to 1"
            ),
        )?;
        parameters.chain =
            Some(Arc::new(Chain::from_counts(rows.into_iter().flatten().copied().collect(), k)));
    }
    Ok(())
}

fn read_noise(keys: &ModelKeys, product: &ProductFamily, parameters: &mut MixtureParameters) -> Checked<()> {
    let Some(weight) = keys.noise_weight else { return Ok(()) };
    require(
        product.all(|properties| properties.allows_noise),
        format!("the {} family cannot have noise", product.spec.format_families()),
    )?;
    require(weight >= 0.0, "its noise_weight is negative")?;
    let is_range = |&[low, high]: &[f64; 2]| low < high && (high - low).is_finite();
    let ranges = keys
        .noise_range
        .as_ref()
        .filter(|ranges| ranges.len() == product.count_entries() && ranges.iter().all(is_range));
    parameters.noise_ranges = Some(
        ranges.ok_or("its noise needs a noise_range, with [low, high] for each column")?.as_slice().into(),
    );
    parameters.weights.push(weight);
    Ok(())
}
