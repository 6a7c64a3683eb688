//! The choice of a family for the measurements, by the criterion. Gaussian stays unless another is clearly better.

use std::sync::Arc;

use super::prepared::Analysis;
use super::settings::Settings;
use crate::data::Dataset;
use crate::em::{Algorithm, Run};
use crate::error::{Error, Result};
use crate::family::{FamilyKind, Scale, Shape, select};
use crate::mixture::{MixtureParameters, ModelSpec, ProductFamily, select_features};
use crate::note::Note;
use crate::numeric::{map_parallel, sample_evenly};
use crate::search::{Candidate, SearchConfig, SearchResult, run_quick_fit};
use crate::watch::Watch;

/// The lead in the criterion that counts as very strong evidence (Kass and Raftery, 1995).
const CLEAR_LEAD: f64 = 10.0;

/// From this standard deviation, a density's values at the whole numbers sum to 1 within 1e-5, and so are a
/// probability mass function themselves.
const MIN_LATTICE_DEVIATION: f64 = 0.8;

/// The families are screened with up to this many components, and with as many as the Gaussian fit has.
const MAX_SCREENED_K: usize = 8;

/// For each K, the leading covariance types are tried in turn until one gives a sound fit.
const SCREENED_SHAPE_COUNT: usize = 3;

const LEADING_SHAPE_COUNT: usize = 2;

type Listener<'a> = &'a (dyn Fn(&Candidate) + Sync);

impl Analysis {
    /// The families that compete with the Gaussian. Any whose support excludes a value drops out later.
    pub(crate) fn list_rival_families(&self) -> Vec<FamilyKind> {
        use FamilyKind::*;
        let settings = &self.settings;
        let groups = self.solver.family().spec.groups.iter().zip(&self.dataset.groups);
        let columns: Vec<_> = groups
            .filter(|(group, _)| group.family == Gaussian)
            .flat_map(|(_, features)| features.number_columns())
            .collect();
        let is_open = settings.family.is_none()
            && settings.covariance.is_none()
            && settings.starts.is_none()
            && self.solver.family().spec.covariates.is_none()
            && *self.space.ks.start() < self.space.max_k
            && self.dataset.labels.is_none()
            && self.table.picture.is_none();
        let is_possible = settings.start.is_none()
            && !settings.algorithm.is_some_and(Algorithm::needs_gaussian)
            && self.solver.family().spec.get_predictors().is_none()
            && settings.family_groups.iter().all(|group| group.family != Gaussian);
        let are_counts = || {
            columns.iter().all(|column| {
                column.values.iter().all(|value| value.is_nan() || (*value >= 0.0 && value.fract() == 0.0))
            })
        };
        // On a few whole numbers, or on zeros, a skewed density gains only from summing to more than 1.
        let profiles = || self.solver.data.profiles.iter().flat_map(|profile| &profile.columns);
        let is_discrete =
            profiles().any(|column| column.is_coarse()) || profiles().any(|column| column.range[0] == 0.0);
        match columns.len() {
            count if count == 0 || !is_possible || !(is_open || settings.auto_family) => Vec::new(),
            _ if settings.auto_family && are_counts() => vec![Poisson, NegativeBinomial, StudentT],
            _ if is_discrete => vec![StudentT],
            count if count == 1 || settings.auto_family => {
                vec![StudentT, Lognormal, Exponential, Gamma, Weibull, Beta]
            }
            _ => vec![StudentT, Lognormal],
        }
    }

    /// The best of `gaussian` and the searches of the rival families. Unless the settings ask for them all, only
    /// the one that leads a screening is searched.
    pub(super) fn choose_family(
        &self,
        gaussian: SearchResult,
        watch: &Watch,
        listener: Listener,
    ) -> Result<SearchResult> {
        let mut families = self.list_rival_families();
        if families.is_empty() || gaussian.is_interrupted {
            return Ok(gaussian);
        }
        let mut ks = self.space.ks.clone();
        if !self.settings.auto_family {
            let leader = self.screen_families(&families, &gaussian, watch);
            families = leader.iter().map(|leader| leader.0).collect();
            ks = *ks.start()..=leader.map_or(0, |leader| leader.1);
        }
        let mut results = vec![gaussian];
        for family in families {
            let Ok(mut rival) = self.with_family(family, &self.dataset) else { continue };
            if !self.settings.auto_family {
                rival.space.max_k = rival.space.max_k.min(results[0].run.k() + 1);
                rival.space.ks = ks.clone();
                rival.space.shortlist = list_leading_shapes(&results[0]);
            }
            watch.report(format!("trying the {family} family"));
            match rival.search_family(watch, listener) {
                Ok(result) => results.push(result),
                Err(Error::Interrupted) => break,
                Err(_) => {}
            }
        }
        self.combine_results(results, watch.is_cancelled())
    }

    /// This analysis on `dataset`, with `family` in place of the Gaussian.
    fn with_family(&self, family: FamilyKind, dataset: &Dataset) -> Result<Self> {
        let mut spec = self.solver.family().spec.clone();
        spec.groups
            .iter_mut()
            .filter(|group| group.family == FamilyKind::Gaussian)
            .for_each(|group| group.family = family);
        self.with_spec(spec, dataset)
    }

    pub(super) fn with_spec(&self, spec: ModelSpec, dataset: &Dataset) -> Result<Self> {
        let data = super::resolve::prepare_training_data(&self.table, dataset, spec)?;
        let covariance = self.settings.covariance.filter(|_| data.family.get_covariance_dimension() > 0);
        Self::from_data(
            &self.table,
            &Settings { covariance, ..self.settings.clone() },
            dataset.clone(),
            Arc::new(data),
        )
    }

    /// The family and K that clearly beat the Gaussian on a sample, when each starts from the Gaussian fits.
    fn screen_families(
        &self,
        families: &[FamilyKind],
        gaussian: &SearchResult,
        watch: &Watch,
    ) -> Option<(FamilyKind, usize)> {
        let (sample, chosen_k) = (self.sample_dataset(), gaussian.run.k());
        let list_starts = |k: usize| -> Vec<&Candidate> {
            gaussian.candidates.iter().filter(|own| own.k == k).take(SCREENED_SHAPE_COUNT).collect()
        };
        let smaller_ks = 1..chosen_k.min(MAX_SCREENED_K + 1);
        let starts: Vec<_> = [chosen_k].into_iter().chain(smaller_ks).map(list_starts).collect();
        let screen = |family: FamilyKind, starts: &[Vec<&Candidate>]| {
            let solver = self.with_family(family, &sample).ok()?.solver;
            let fit = |start: &&Candidate| {
                let shape = if solver.family().get_covariance_dimension() > 0 {
                    start.shape
                } else {
                    solver.options.shape
                };
                solver.family().validate_shape(shape).ok()?;
                let parameters = convert_components(start, solver.family(), &solver.data.overall);
                let run = run_quick_fit(&solver.with_shape(shape), &parameters, watch)?;
                Some((self.space.criterion.forecast(&run, self.solver.data.total_weight), family, start.k))
            };
            map_parallel(starts, |candidates| candidates.iter().find_map(fit))
                .into_iter()
                .flatten()
                .min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let baseline = screen(FamilyKind::Gaussian, starts.get(..1)?).map_or(f64::INFINITY, |own| own.0);
        let (score, family, k) = families
            .iter()
            .filter_map(|&family| screen(family, &starts))
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        (score < baseline - CLEAR_LEAD / 2.0).then_some((family, k))
    }

    fn sample_dataset(&self) -> Dataset {
        let rows: Vec<u32> = sample_evenly(self.dataset.rows(), SearchConfig::get().search_rows)
            .map(|row| row as u32)
            .collect();
        let groups = self.dataset.groups.iter().map(|features| select_features(features, &rows)).collect();
        Dataset {
            weights: self.dataset.weights.as_ref().map(|weights| select(weights, &rows)),
            ..Dataset::new(groups)
        }
    }

    /// The winner, with the best candidate of each other family among its own. The first result is the Gaussian's.
    fn combine_results(&self, mut results: Vec<SearchResult>, is_interrupted: bool) -> Result<SearchResult> {
        let criterion = self.space.criterion;
        for result in results.iter_mut().filter(|result| result.candidates.is_empty()) {
            let is_sound = result.optima.first().is_none_or(|best| best.sound);
            result.candidates.push(Candidate::from_run(&result.run, is_sound, true, &Watch::default())?);
        }
        let is_discrete =
            |result: &SearchResult| !result.run.solver().family().any(|own| own.scale.has_density());
        let has_discrete = results.iter().any(is_discrete);
        let mut results: Vec<(f64, SearchResult)> = (results.into_iter().enumerate())
            .filter(|(_, result)| !has_discrete || is_mass_function(&result.run))
            .map(|(index, result)| {
                let best = &result.candidates[0];
                let bonus = if index == 0 && !has_discrete { CLEAR_LEAD } else { 0.0 };
                (if best.is_acceptable() { best.score(criterion) - bonus } else { f64::INFINITY }, result)
            })
            .collect();
        results.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut winner = results.remove(0).1;
        winner.candidates.extend(results.into_iter().map(|(_, result)| result.candidates[0].clone()));
        winner.candidates[1..].sort_by(|a, b| a.compare(b, criterion));
        Ok(SearchResult { is_interrupted, ..winner })
    }

    /// Says which family was chosen over the Gaussian, and by how much.
    pub(super) fn note_family(&self, result: &SearchResult) -> Option<Note> {
        let (winner, criterion) = (result.candidates.first()?, self.space.criterion);
        let gaussian = result.candidates.iter().find(|own| {
            own.product.spec == self.solver.family().spec && own.product.spec != winner.product.spec
        })?;
        let message = format!(
            "Chose the {} family: its {} is {:.1} lower than that of the best Gaussian mixture, which has K={}. For that one, pass --family gaussian{}.",
            winner.product.spec.format_families(),
            criterion.name().to_uppercase(),
            gaussian.score(criterion) - winner.score(criterion),
            gaussian.k,
            if self.has_artefacts() { " --artefacts model" } else { "" }
        );
        Some(Note::new("family", message))
    }
}

/// The covariance types that did best for the Gaussian, and the two that have a closed form whatever the axes.
fn list_leading_shapes(gaussian: &SearchResult) -> Vec<Shape> {
    let mut shapes = vec![Shape::TIED, Shape::FULL];
    for candidate in &gaussian.candidates {
        shapes.extend(
            (shapes.len() < 2 + LEADING_SHAPE_COUNT && !shapes.contains(&candidate.shape))
                .then_some(candidate.shape),
        );
    }
    shapes
}

/// Whether the likelihood of whole numbers under a run is their probability.
fn is_mass_function(run: &Run) -> bool {
    let family = run.solver().family();
    (0..run.k()).map(|index| family.compute_moments(run.get_parameters(), index)).all(|moments| {
        (0..moments.mean.len()).all(|entry| {
            !family.get_scale(entry).has_density() || moments.deviation(entry) >= MIN_LATTICE_DEVIATION
        })
    })
}

/// Components of `family` with about the moments of a Gaussian candidate's.
fn convert_components(
    source: &Candidate,
    family: &ProductFamily,
    template: &MixtureParameters,
) -> MixtureParameters {
    let convert = |index: usize| {
        let mut moments = source.product.compute_moments(&source.fitted_parameters, index);
        let mut slopes = vec![1.0; moments.mean.len()];
        for entry in (0..slopes.len()).filter(|&entry| family.get_scale(entry) == Scale::Logarithmic) {
            let mean = moments.mean[entry].max(moments.deviation(entry) / 2.0);
            (moments.mean[entry], slopes[entry]) = (mean.ln(), mean.recip());
        }
        moments.covariance.scale_entries(&slopes);
        family.create_from_moments(template, 0, &moments)
    };
    convert(0).concatenate(&(1..source.k).map(convert).collect::<Vec<_>>()).normalize_weights(1.0)
}
