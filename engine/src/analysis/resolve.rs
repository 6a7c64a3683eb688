//! From settings and a table to the rows, the method and the models to choose among.

use crate::data::{ColumnLimits, Dataset, Features, Limits, Table};
use crate::em::{Algorithm, EmOptions, TrainingData, list_active_components};
use crate::error::{Error, InputError, Result, Setting, UsageError, remedy};
use crate::family::{FamilyKind, INSIDE_TRUNCATION, Shape, SupportError};
use crate::mixture::{Model, ModelSpec, ProductFamily, RowError};
use crate::note::Note;
use crate::search::{Criterion, SearchConfig};
use crate::select::ModelSpace;
use crate::settings::{Clusters, Covariance, K, Settings};
use crate::text::format_count;

const MIN_RESAMPLED_UNITS: usize = 10;
/// With no K given, 1 to this many are compared...
const DEFAULT_COMPONENTS: usize = 9;
/// ...and more while the criterion improves, up to this many.
const MAX_CHOSEN_COMPONENTS: usize = 100;

/// `settings` with a start that lacks the components which variational Bayes left at their prior. Any other
/// algorithm would shrink each of them onto a row.
pub fn remove_faded_components(settings: &Settings) -> (Settings, Option<Note>) {
    let reduce = |start: &Model| {
        let parameters = start.get_parameters();
        let active = list_active_components(&parameters.weights, start.variational_rows?);
        let is_reduced = (1..parameters.k()).contains(&active.len())
            && settings.algorithm != Some(Algorithm::Variational)
            && start.labels.is_empty();
        is_reduced
            .then(|| start.with_parameters(parameters.select_components(&active).normalize_weights(1.0)))
    };
    let Some((start, reduced)) =
        settings.start.as_ref().and_then(|start| Some((start.mixture.k(), reduce(start)?)))
    else {
        return (settings.clone(), None);
    };
    let message = format!(
        "Left out the {} of the variational start that had no rows.",
        format_count(start - reduced.mixture.k(), "component")
    );
    let k = settings.k.clone().filter(|k| *k != start.into());
    (Settings { start: Some(reduced), k, ..settings.clone() }, Some(Note::new("faded", message)))
}

/// `error` with the change to `settings` that avoids it.
fn explain_support_error(error: &RowError, table: &Table, dataset: &Dataset, settings: &Settings) -> Error {
    let SupportError { column, value, expected, .. } = &error.cause;
    let is_named = settings.family_groups.iter().any(|group| group.family == error.family);
    let gaussian =
        (Setting::Family, if is_named { format!("gaussian:{column}") } else { "gaussian".to_owned() });
    let values =
        dataset.groups.iter().flat_map(Features::number_columns).filter(|other| other.name == *column);
    let (min, max) =
        (values.flat_map(|column| column.values.iter()).filter(|&&other| other != 0.0 && other != 1.0))
            .fold((1f64, 0f64), |(min, max), &other| (min.min(other), max.max(other)));
    let is_beta = error.family == FamilyKind::Beta;
    let is_at_edge = (*value == 0.0 || *value == 1.0)
        && error.family.is_continuous()
        && min > 0.0
        && (!is_beta || max < 1.0);
    error.to_input_error(table).with_remedy(match () {
        () if *expected == INSIDE_TRUNCATION => remedy!["widen the limits with ", Setting::Truncate],
        () if value.abs() > 1e100 => remedy!["try other units"],
        () if settings.start.is_some() => remedy!["leave out ", Setting::Start],
        () if is_at_edge => {
            let limits = Limits { low: Some(min / 2.0), high: is_beta.then_some(max.midpoint(1.0)) };
            let column = (dataset.list_columns().len() > 1).then(|| column.clone());
            remedy![
                "if it is rounded, pass ",
                (Setting::Censor, ColumnLimits { column, limits }),
                ", or else fit with ",
                gaussian,
                " instead"
            ]
        }
        () => remedy!["fit with ", gaussian, " instead"],
    })
}

pub fn prepare_training_data(
    table: &Table,
    dataset: &Dataset,
    spec: ModelSpec,
    settings: &Settings,
) -> Result<TrainingData> {
    let family = ProductFamily::new(spec).map_err(UsageError::invalid_request)?;
    let data = TrainingData::new(dataset, family)
        .map_err(|error| explain_support_error(&error, table, dataset, settings))?;
    if data.len() == 0 {
        return Err(InputError::unusable_data("no row has both a value and a weight above zero")
            .with_remedy(remedy!["check ", Setting::Weights]));
    }
    let groups = data.family.spec.groups.iter().zip(data.profiles.iter());
    for (name, column) in
        groups.flat_map(|(group, profile)| group.layout.schema.columns().iter().zip(&profile.columns))
    {
        if column.range[0] == column.range[1] {
            return Err(InputError::invalid_column(
                name,
                "has only one distinct value, so it has no spread to fit",
            )
            .with_remedy(remedy!["choose other columns with ", Setting::Columns]));
        }
        if column.variance < 1e-250 {
            return Err(
                InputError::invalid_column(name, "varies by less than 1e-125").with_remedy("try other units")
            );
        }
    }
    Ok(data)
}

pub fn resolve_space(
    table: &Table,
    dataset: &Dataset,
    data: &TrainingData,
    settings: &Settings,
) -> Result<ModelSpace> {
    let classes = dataset.labels.as_ref().map(|labels| labels.levels.len());
    let given = settings.start.as_ref().map(|start| start.mixture.k().into()).or(settings.k.clone());
    let given = given
        .or(classes.filter(|&classes| classes > 0).map(K::from))
        .or(table.sample.map(|sample| sample.k.into()));
    // A photograph has pixels enough to pay for any number of components.
    let ceiling = if table.picture.is_some() { DEFAULT_COMPONENTS } else { MAX_CHOSEN_COMPONENTS };
    // A few rows can always be fitted better by giving each pair its own component.
    let ceiling =
        ceiling.min(data.count_observations() as usize / (3 + data.family.count_entries().min(5))).max(1);
    if let Some(count) = data
        .count_resampled_units()
        .filter(|&count| settings.bootstrap.is_some() && count < MIN_RESAMPLED_UNITS)
    {
        let reason = format!(
            "it needs {MIN_RESAMPLED_UNITS} subjects or blocks of a sequence to resample, and these rows give {count}"
        );
        return Err(UsageError::unsupported(Setting::Bootstrap, reason).into());
    }
    // Variational Bayes makes one fit at the largest K, and empties the components that it does not need.
    let is_variational = settings.algorithm == Some(Algorithm::Variational);
    let given = if is_variational {
        Some(given.map_or(DEFAULT_COMPONENTS.min(data.len()), |K(ks)| *ks.end()).into())
    } else {
        given
    };
    let is_k_open = given.is_none();
    let cluster_count = if let Some(Clusters::Count(count)) = settings.clusters { count } else { 1 };
    let default_range = (cluster_count..=DEFAULT_COMPONENTS.max(cluster_count), ceiling.max(cluster_count));
    let (ks, max_k) = given.map_or(default_range, |K(ks)| (ks.clone(), *ks.end()));

    let (min_k, distinct) = (*ks.start().max(&classes.unwrap_or(0)), data.len());
    if min_k > max_k {
        let reason = format!("the labels have {min_k} classes, which is more than K");
        return Err(UsageError::conflict(Setting::K, Setting::Labels, reason)
            .with_remedy(remedy!["try ", (Setting::K, min_k)]));
    }
    if min_k > distinct {
        let rows = format_count(distinct, "distinct row");
        return Err(InputError::unusable_data(format!("K={min_k} is too many for {rows}"))
            .with_remedy(remedy!["try ", (Setting::K, distinct), " or fewer"]));
    }
    let d = data.family.get_covariance_dimension();
    let max_k = max_k.min(distinct);
    let shape = match (settings.covariance, &settings.start) {
        (Some(Covariance::Shape(_) | Covariance::Factor), _) if d == 0 => {
            let reason = format!("the {} family has no covariance", data.family.spec.format_families());
            return Err(UsageError::unsupported(Setting::Covariance, reason).with_remedy("leave it out"));
        }
        _ if d == 0 => Some(Shape::DIAGONAL),
        (Some(covariance), _)
            if settings.algorithm == Some(Algorithm::KMeans)
                && !matches!(covariance, Covariance::Auto | Covariance::Shape(Shape::EII)) =>
        {
            let reason = "k-means has one spherical variance";
            return Err(UsageError::conflict(Setting::Covariance, Setting::Algorithm, reason)
                .with_remedy(remedy!["leave it out, or try ", (Setting::Algorithm, Algorithm::Hard)]));
        }
        _ if settings.algorithm == Some(Algorithm::KMeans) => Some(Shape::EII),
        (Some(Covariance::Shape(shape)), _) => Some(shape),
        (Some(_), _) if is_variational => {
            let reason = "variational Bayes has full or diagonal covariances";
            return Err(UsageError::conflict(Setting::Algorithm, Setting::Covariance, reason).into());
        }
        (None, None) if is_variational => Some(Shape::FULL),
        (Some(covariance), Some(_)) => {
            let reason = "a start makes one run, with one shape";
            return Err(UsageError::conflict(Setting::Covariance, Setting::Start, reason)
                .with_remedy(remedy!["leave out ", (Setting::Covariance, covariance)]));
        }
        (_, Some(start)) => Some(start.shape),
        (None, None) if min_k == max_k && defaults_to_full(data, min_k, settings) => Some(Shape::FULL),
        _ => None,
    };
    let max_k = max_k.min(find_max_k_in_memory(shape.unwrap_or(Shape::DIAGONAL), min_k, d)?);
    let ks = min_k..=max_k.min(*ks.end());
    let default_criterion = match () {
        // BIC charges for every word of every topic, which no corpus of short texts can pay.
        () if data.is_text => Criterion::Aic,
        () if is_k_open && settings.starts.is_none() && data.family.spec.unit.is_row() => Criterion::Smoothed,
        () => Criterion::Bic,
    };
    let criterion = settings.criterion.unwrap_or(default_criterion);
    let is_factor_only = settings.covariance == Some(Covariance::Factor);
    Ok(ModelSpace {
        ks,
        max_k,
        shape,
        families: Vec::new(),
        is_factor_only,
        criterion,
        has_default_iterations: settings.max_iterations.is_none() && settings.tolerance.is_none(),
    })
}

/// The largest K whose covariances are within the limit, or an error if that is under `min_k`.
fn find_max_k_in_memory(shape: Shape, min_k: usize, d: usize) -> Result<usize> {
    let max_k = shape.get_max_k_in_memory(d);
    if min_k <= max_k {
        return Ok(max_k);
    }
    let max_columns = (1..d).take_while(|&d| shape.get_max_k_in_memory(d) >= min_k).count();
    let subject = format!("K={min_k} on {d} columns with {shape} covariances");
    let error = InputError::limit_exceeded(subject, max_columns, "columns");
    Err(if shape.is_diagonal(d) {
        error.with_remedy(remedy!["choose some with ", Setting::Columns])
    } else {
        error.with_remedy(remedy![
            "leave out ",
            Setting::Covariance,
            ", or choose some with ",
            Setting::Columns
        ])
    })
}

/// Whether `k` full components are the likely choice. On wide data factors are, if the search can try them.
fn defaults_to_full(data: &TrainingData, k: usize, settings: &Settings) -> bool {
    let prefers_factors = data.family.get_covariance_dimension() > SearchConfig::get().wide_columns
        && data.family.get_max_rank() > 0
        && settings.starts.is_none()
        && settings.prior.is_none_or(|strength| strength == 0.0);
    supports_full(data, k) && !prefers_factors
}

/// Whether there is a row for each parameter of `k` full components, and they are within the limit.
fn supports_full(data: &TrainingData, k: usize) -> bool {
    let d = data.family.get_covariance_dimension();
    d <= 1
        || (data.total_weight >= (k * (d + 1) * (d + 2) / 2) as f64
            && k <= Shape::FULL.get_max_k_in_memory(d))
}

pub fn resolve_options(data: &TrainingData, space: &ModelSpace, settings: &Settings) -> Result<EmOptions> {
    let k = *space.ks.start();
    let shape = match space.shape {
        Some(shape) => shape,
        None if space.is_factor_only => Shape::Factor(1),
        None if defaults_to_full(data, k, settings) => Shape::FULL,
        None => Shape::DIAGONAL,
    };
    let is_prior_diagonal = space.shape.is_some_and(|shape| !shape.is_dense(2))
        || Shape::FULL.get_max_k_in_memory(data.family.get_covariance_dimension()) == 0;
    let prior_shape = if is_prior_diagonal { Shape::DIAGONAL } else { Shape::FULL };
    let strength = settings.prior.or(data.is_text.then_some(1.0)).filter(|&strength| strength > 0.0);
    let is_variational = settings.algorithm == Some(Algorithm::Variational);
    let strength = strength.or(is_variational.then_some(1.0));
    let options = EmOptions {
        shape,
        algorithm: settings.algorithm.unwrap_or(Algorithm::Accelerated),
        priors: strength
            .map(|strength| data.create_priors(strength, prior_shape, is_variational))
            .transpose()?,
        fixed: settings.fixed.clone(),
        has_noise: settings.noise
            || settings.start.as_ref().is_some_and(|start| start.mixture.noise.is_some()),
    };
    options.validate(&data.family, k)?;
    Ok(options)
}
