//! The Gaussian and lognormal families.

use std::sync::Arc;

use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::distribution::{Continuous, Normal};

use super::covariance_step::{CovarianceStep, compute_loss};
use super::factors::{
    detect_factor_collapse, fit_common_factors, fit_factors, project_onto_common_factors,
    project_onto_factors,
};
use super::parameters::GaussianParameters;
use super::pass::GaussianDensities;
use super::prior::ConjugatePrior;
use super::statistics::{FactorMoments, GaussianStatistics};
use crate::data::Features;
use crate::family::degeneracy::{CollapseTest, Degeneracy, DegeneracyContext};
use crate::family::distributions::location_scale::LocationScale;
use crate::family::erased::{AnyFamily, erase_family};
use crate::family::floor::VarianceFloor;
use crate::family::keys::{Keys, check_range};
use crate::family::layout::{GroupLayout, Properties, Scale, get_number_columns};
use crate::family::profile::Profile;
use crate::family::rows::{Block, RowCost, Rows};
use crate::family::shape::{Shape, Sharing};
use crate::family::support::{SupportError, check_support};
use crate::family::traits::{
    Constraints, Cost, Family, Kernel, Marginals, NamedParameter, Prior, SearchMoves, Statistics,
};
use crate::family::univariate::create_univariate;
use crate::numeric::{CovarianceMatrix, LowRankMatrix, Moments, SeededRng, dot_product, measure_separation};

/// Squares of larger values overflow.
const MAX_VALUE: f64 = 1e140;

pub struct Gaussian {
    pub columns: Vec<String>,
    /// Of the columns that the layout gives no other.
    default_scale: Scale,
    pub scales: Vec<Scale>,
    pub smoothing: Vec<f64>,
}

pub fn create_gaussian(layout: &GroupLayout) -> Result<Arc<dyn AnyFamily>, String> {
    if layout.is_incomplete() {
        return create_univariate(LocationScale::Normal, layout);
    }
    Gaussian::new(layout, Scale::Linear).map(erase_family)
}

pub fn create_lognormal(layout: &GroupLayout) -> Result<Arc<dyn AnyFamily>, String> {
    if layout.is_incomplete() {
        return create_univariate(LocationScale::Lognormal, layout);
    }
    Gaussian::new(layout, Scale::Logarithmic).map(erase_family)
}

impl Gaussian {
    pub fn new(layout: &GroupLayout, scale: Scale) -> Result<Self, String> {
        let columns = get_number_columns(&layout.schema)?.to_vec();
        let scales = (0..columns.len()).map(|column| layout.get_scale(column, scale)).collect();
        Ok(Self { columns, default_scale: scale, scales, smoothing: layout.smoothing.clone() })
    }

    /// The M-step. `counts` are the expected rows of each component, which differ from the weights of
    /// `samples` if rows have a latent scale.
    pub fn fit_components<P: AsRef<GaussianParameters>>(
        &self,
        mut samples: Vec<Moments>,
        counts: impl Iterator<Item = f64>,
        current: &[P],
        constraints: &Constraints,
    ) -> Vec<GaussianParameters> {
        let prior =
            constraints.prior.map(|prior| ConjugatePrior::new(prior, constraints.shape, current.len()));
        for (k, (sample, count)) in samples.iter_mut().zip(counts).enumerate() {
            let fixed_mean = constraints.fixed_means[k].then(|| current[k].as_ref().mean.clone());
            if let Some(mean) = fixed_mean.or_else(|| prior.as_ref().map(|prior| prior.compute_mean(sample)))
            {
                sample.recenter(mean);
            }
            if count != sample.weight && count > 0.0 {
                sample.covariance.scale(sample.weight / count);
                sample.weight = count;
            }
            prior.iter().for_each(|prior| prior.add_pseudo_observations(sample));
        }
        let previous: Vec<&CovarianceMatrix> = current.iter().map(|own| &own.as_ref().covariance).collect();
        let floor = VarianceFloor::new(constraints.profile, constraints.shape);
        let (covariances, is_exact) =
            CovarianceStep::new(&samples, &previous).fit(constraints.shape, Some(&floor));
        let is_improved = is_exact
            || compute_loss(&covariances, &samples) <= compute_loss(previous.iter().copied(), &samples);
        let assemble = |(k, (sample, covariance)): (usize, (Moments, CovarianceMatrix))| GaussianParameters {
            mean: sample.mean,
            covariance: if is_improved && !constraints.fixed_dispersions[k] {
                covariance
            } else {
                previous[k].clone()
            },
        };
        samples.into_iter().zip(covariances).enumerate().map(assemble).collect()
    }

    /// Draws rows whose deviation from the mean is multiplied by `draw_factor(component)`.
    pub fn sample_scaled_rows<P: AsRef<GaussianParameters>>(
        &self,
        parameters: &[P],
        components: &[u32],
        rng: &mut SeededRng,
        draw_factor: impl Fn(&P, &mut SeededRng) -> f64,
    ) -> Features {
        let d = self.columns.len();
        let factorize = |covariance: &CovarianceMatrix| {
            matches!(covariance, CovarianceMatrix::Full(_)).then(|| covariance.factorize().l().transpose())
        };
        let factors: Vec<Option<DMatrix<f64>>> =
            parameters.iter().map(|own| factorize(&own.as_ref().covariance)).collect();
        let (mut columns, mut normals) = (vec![Vec::with_capacity(components.len()); d], vec![0.0; d]);
        for k in components.iter().map(|&k| k as usize) {
            let (GaussianParameters { mean, covariance }, factor) =
                (parameters[k].as_ref(), draw_factor(&parameters[k], rng));
            let loadings = covariance.as_low_rank().into_iter().flat_map(LowRankMatrix::list_factors);
            let latent: Vec<(&[f64], f64)> = loadings.map(|own| (own, rng.sample(StandardNormal))).collect();
            for (j, column) in columns.iter_mut().enumerate() {
                normals[j] = rng.sample(StandardNormal);
                let deviation = match &factors[k] {
                    Some(upper) => dot_product(&upper.as_slice()[j * d..][..=j], &normals),
                    // Both other storages begin with the variances of the noise.
                    None => latent
                        .iter()
                        .fold(covariance.entries()[j].sqrt() * normals[j], |sum, (loadings, z)| {
                            sum + loadings[j] * z
                        }),
                };
                column.push(self.scales[j].to_data_units(mean[j] + factor * deviation));
            }
        }
        Features::from_numbers(&self.columns, columns)
    }

    /// [`Family::project_statistics`] for the moments alone.
    pub fn project_moments(&self, extrapolated: &mut Moments, observed: &Moments, profile: &Profile) -> bool {
        // An extrapolation may not collapse a component: that is for EM itself to find.
        let floor = VarianceFloor::new(profile, Shape::FULL);
        if floor.count_flat_directions(&extrapolated.covariance) > 0 {
            if floor.count_flat_directions(&observed.covariance) == 0 {
                return false;
            }
            extrapolated.covariance.clone_from(&observed.covariance);
        }
        true
    }

    /// [`SearchMoves::detect_degeneracy`] for covariances without factors, whose rows have the moments `samples`.
    pub fn detect_collapse(
        &self,
        parameters: &[GaussianParameters],
        samples: &[Moments],
        context: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>> {
        let fitted: Vec<Moments> = parameters.iter().map(|own| own.to_moments(1.0)).collect();
        // Where only the volume is shared, a flat sample gives a longer component that is no less an accident.
        let is_judged_by_sample = context.shape.letters()[1] == Sharing::Varying
            && !context.shape.is_independent()
            && !context.has_prior;
        CollapseTest { context, fitted: &fitted, samples, is_judged_by_sample }.detect_degeneracy()
    }
}

impl Family for Gaussian {
    type Parameters = GaussianParameters;
    type Statistics = GaussianStatistics;
    type Densities = GaussianDensities;

    fn get_properties(&self) -> Properties {
        Properties {
            scale: self.default_scale,
            has_dispersion: true,
            has_covariance_type: true,
            has_exact_m_step: true,
            has_prior: true,
            has_single_precision: true,
            allows_noise: true,
            heading: if self.default_scale == Scale::Logarithmic {
                "median ×/ geometric standard deviation"
            } else {
                "mean ± standard deviation"
            },
        }
    }

    fn encode_rows(&self, features: &Features) -> Result<Rows, SupportError> {
        for (column, scale) in features.number_columns().chunks(1).zip(&self.scales) {
            let (min, max, expected) = match scale {
                Scale::Logarithmic => (f64::MIN_POSITIVE, f64::MAX, "positive values"),
                _ => (-MAX_VALUE, MAX_VALUE, "values under 1e140 in size"),
            };
            check_support(column, expected, |value| (value >= min) & (value <= max))?;
        }
        Ok(Rows::from_columns(features.number_columns()))
    }

    fn profile_rows(&self, rows: &Rows, weights: Option<&[f64]>) -> Profile {
        Profile::new(rows.columns(), weights, |column| self.scales[column])
    }

    fn prepare_densities(&self, parameters: &[GaussianParameters]) -> GaussianDensities {
        GaussianDensities::new(parameters, &self.smoothing)
    }

    fn create_kernel<'a>(
        &'a self,
        parameters: &'a [GaussianParameters],
        densities: &'a GaussianDensities,
        rows: &'a Rows,
    ) -> impl Kernel<Statistics = GaussianStatistics> + 'a {
        densities.create_pass(parameters, rows, &self.scales)
    }

    fn prepare_second_pass(
        &self,
        densities: &mut GaussianDensities,
        statistics: &[GaussianStatistics],
    ) -> bool {
        // The floor under the noise of factors is far above what cancellation loses.
        let GaussianDensities::Direct(factorizations) = densities else { return false };
        factorizations
            .iter_mut()
            .zip(statistics)
            .fold(false, |any, (own, sample)| own.recenter(&sample.moments) | any)
    }

    fn update_parameters(
        &self,
        statistics: &[GaussianStatistics],
        current: &[GaussianParameters],
        constraints: &Constraints,
    ) -> Vec<GaussianParameters> {
        if let Shape::CommonFactor(_) = constraints.shape {
            let floor = VarianceFloor::new(constraints.profile, constraints.shape);
            return fit_common_factors(statistics, current, &floor).unwrap_or_else(|| current.to_vec());
        }
        if constraints.shape.get_factor_count().is_some() {
            return fit_factors(statistics, current, constraints);
        }
        self.fit_components(
            statistics.iter().map(|own| own.moments.clone()).collect(),
            statistics.iter().map(|own| own.moments.weight),
            current,
            constraints,
        )
    }

    fn project_parameters(
        &self,
        parameters: &[GaussianParameters],
        weights: &[f64],
        constraints: &Constraints,
    ) -> Vec<GaussianParameters> {
        let (shape, d) = (constraints.shape, self.columns.len());
        if let Some(rank) = shape.get_factor_count() {
            let projected = project_onto_factors(parameters, weights, rank, constraints);
            let is_common = matches!(shape, Shape::CommonFactor(_));
            return if is_common { project_onto_common_factors(projected, weights) } else { projected };
        }
        let to_sample = |(own, &weight): (&GaussianParameters, &f64)| Moments {
            weight,
            mean: own.mean.clone(),
            covariance: own.covariance.to_storage(shape.is_diagonal(d)),
        };
        let samples: Vec<Moments> = parameters.iter().zip(weights).map(to_sample).collect();
        let given: Vec<&CovarianceMatrix> = samples.iter().map(|sample| &sample.covariance).collect();
        let is_unchanged = |sample: &Moments, covariance: &CovarianceMatrix| {
            measure_separation((&sample.mean, &sample.covariance), (&sample.mean, covariance)) <= 1e-9
        };
        let floor = VarianceFloor::new(constraints.profile, shape);
        let (covariances, is_exact) = CovarianceStep::new(&samples, &given).fit(shape, Some(&floor));
        // Types that put the floor under the samples can end below it, and such a fit must restart where it was.
        let is_feasible = !is_exact && given.iter().all(|own| own.is_positive_definite()) && {
            let (unclamped, _) = CovarianceStep::new(&samples, &given).fit(shape, None);
            samples.iter().zip(&unclamped).all(|(sample, covariance)| is_unchanged(sample, covariance))
        };
        let assemble = |(sample, covariance): (Moments, CovarianceMatrix)| {
            // A start that already has the shape keeps its very numbers.
            if is_feasible || is_unchanged(&sample, &covariance) {
                sample.into()
            } else {
                GaussianParameters { mean: sample.mean, covariance }
            }
        };
        samples.into_iter().zip(covariances).map(assemble).collect()
    }

    fn damp_statistics(
        &self,
        statistics: &mut GaussianStatistics,
        current: &GaussianParameters,
        multiple: f64,
        count: f64,
    ) {
        statistics.merge(&GaussianStatistics::from_parameters(current, multiple * count));
    }

    fn project_statistics(
        &self,
        extrapolated: &mut GaussianStatistics,
        observed: &GaussianStatistics,
        profile: &Profile,
    ) -> bool {
        let is_valid = |own: &FactorMoments| own.covariance.clone().cholesky().is_some();
        extrapolated.factors.as_ref().is_none_or(is_valid)
            && self.project_moments(&mut extrapolated.moments, &observed.moments, profile)
    }

    fn compute_log_prior(&self, parameters: &[GaussianParameters], shape: Shape, prior: &Prior) -> f64 {
        let prior = ConjugatePrior::new(prior, shape, parameters.len());
        parameters.iter().map(|own| prior.compute_log_density(own)).sum()
    }

    fn count_parameters(&self, mean_count: usize, dispersion_count: usize, shape: Shape) -> usize {
        let d = self.columns.len();
        let per_further_mean = if let Shape::CommonFactor(rank) = shape { rank.into() } else { d };
        mean_count.min(1) * d
            + mean_count.saturating_sub(1) * per_further_mean
            + shape.count_parameters(dispersion_count, d)
    }

    fn estimate_cost(&self, rows: &RowCost, shape: Shape) -> Cost {
        let (d, RowCost { pattern_change_rate, missing_per_row: missing, .. }) =
            (self.columns.len() as f64, *rows);
        if shape.is_diagonal(self.columns.len()) {
            let per_row = 0.12 * d + pattern_change_rate * 15.0 * missing + missing;
            return Cost { per_row, per_iteration: 300.0 + 25.0 * d, per_chunk: 80.0 * d };
        }
        if let Some(rank) = shape.get_factor_count().map(|rank| rank as f64) {
            let per_pattern = 500.0 + 0.5 * rank * rank * (rank + missing);
            return Cost {
                per_row: d * (0.25 + rank * if shape.is_independent() { 0.07 } else { 0.02 })
                    + pattern_change_rate * (per_pattern + 15.0 * missing)
                    + missing * rank,
                per_iteration: 3000.0 + d * (60.0 + 15.0 * rank + 0.5 * rank * rank),
                per_chunk: 30.0 * d * (4.0 + rank),
            };
        }
        Cost {
            per_row: 0.2 * d
                + 0.025 * d * d
                + pattern_change_rate * (60.0 + 20.0 * missing * missing)
                + missing,
            per_iteration: if shape.needs_eigenvectors() {
                1500.0 + 120.0 * d * d + 3.0 * d * d * d
            } else {
                800.0 + 40.0 * d * d + 0.25 * d * d * d
            },
            per_chunk: 40.0 * (d + d * d),
        }
    }

    fn get_max_rank(&self) -> usize {
        Shape::get_max_rank(self.columns.len())
    }

    fn sample_rows(
        &self,
        parameters: &[GaussianParameters],
        components: &[u32],
        rng: &mut SeededRng,
    ) -> Features {
        self.sample_scaled_rows(parameters, components, rng, |_, _| 1.0)
    }

    fn impute_rows(&self, parameters: &GaussianParameters, rows: &Rows, block: &Block) -> Vec<Vec<f64>> {
        let parameters = std::slice::from_ref(parameters);
        GaussianDensities::new(parameters, &self.smoothing)
            .create_pass(parameters, rows, &self.scales)
            .impute_rows(block)
    }

    fn validate_parameters(
        &self,
        GaussianParameters { mean, covariance }: &GaussianParameters,
    ) -> Result<(), String> {
        for (mean, &scale) in mean.chunks(1).zip(&self.scales) {
            let max_mean = if scale == Scale::Logarithmic { 710.0 } else { MAX_VALUE };
            check_range(mean, "mean", -max_mean..=max_mean)?;
        }
        check_range(&covariance.variances().collect::<Vec<_>>(), "variances", 1e-300..=1e290)?;
        let noise = covariance.as_low_rank().map_or(&[][..], LowRankMatrix::noise);
        if let Some((noise, _)) =
            noise.iter().zip(covariance.variances()).find(|(noise, total)| **noise < 1e-15 * total)
        {
            return Err(format!(
                "has {noise:?} in its noise_variances, under 1e-15 of that column's variance"
            ));
        }
        if !covariance.is_positive_definite() {
            return Err(
                "has a covariance that is not positive definite; try smaller entries off its diagonal"
                    .to_owned(),
            );
        }
        Ok(())
    }

    fn write_parameters(&self, parameters: &GaussianParameters, shape: Shape) -> Keys {
        parameters.write_keys("covariance", shape)
    }

    fn read_parameters(&self, keys: &Keys, shape: Shape) -> Result<GaussianParameters, String> {
        GaussianParameters::read_keys(keys, self.columns.len(), "covariance", shape)
    }
}

impl Marginals for Gaussian {
    fn compute_moments(&self, parameters: &GaussianParameters) -> Moments {
        parameters.to_moments(1.0)
    }

    fn evaluate_marginal_density(
        &self,
        parameters: &GaussianParameters,
        entry: usize,
        positions: &[f64],
    ) -> Vec<f64> {
        evaluate_normal_density(parameters.mean[entry], parameters.covariance.get(entry, entry), positions)
    }

    fn list_parameters(&self, parameters: &GaussianParameters) -> Vec<NamedParameter> {
        let means = NamedParameter::list("mean", parameters.mean.iter().copied());
        means.chain(NamedParameter::list("variance", parameters.covariance.variances())).collect()
    }
}

/// The log of the normal density at each position.
pub fn evaluate_normal_density(mean: f64, variance: f64, positions: &[f64]) -> Vec<f64> {
    let normal = Normal::new(mean, variance.max(f64::MIN_POSITIVE).sqrt());
    positions.iter().map(|&x| normal.as_ref().map_or(f64::NEG_INFINITY, |normal| normal.ln_pdf(x))).collect()
}

impl SearchMoves for Gaussian {
    fn create_parameters(&self, profile: &Profile) -> GaussianParameters {
        profile.to_moments().into()
    }

    fn get_point(&self, rows: &Rows, row: usize) -> Vec<f64> {
        rows.columns()
            .iter()
            .zip(&self.scales)
            .map(|(column, scale)| scale.to_position(column[row]))
            .collect()
    }

    fn match_moments(&self, _: &GaussianParameters, moments: Moments) -> GaussianParameters {
        moments.into()
    }

    fn interpolate_parameters(
        &self,
        from: &GaussianParameters,
        to: &GaussianParameters,
        fraction: f64,
    ) -> GaussianParameters {
        let mut result = from.clone();
        result.mean.iter_mut().zip(&to.mean).for_each(|(mean, to)| *mean += fraction * (to - *mean));
        result.covariance.interpolate(&to.covariance, fraction);
        result
    }

    fn measure_separation(&self, first: &GaussianParameters, second: &GaussianParameters) -> f64 {
        measure_separation((&first.mean, &first.covariance), (&second.mean, &second.covariance))
    }

    fn detect_degeneracy(
        &self,
        parameters: &[GaussianParameters],
        statistics: &[GaussianStatistics],
        context: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>> {
        let samples: Vec<Moments> = statistics.iter().map(|own| own.moments.clone()).collect();
        match context.shape.get_factor_count() {
            Some(rank) => detect_factor_collapse(parameters, &samples, rank, context),
            None => self.detect_collapse(parameters, &samples, context),
        }
    }
}
