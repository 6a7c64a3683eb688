//! Multivariate Student-t components: Gaussians whose rows each have a latent precision u = (ν + d)/(ν + δ),
//! where δ is the squared Mahalanobis distance. The M-step is the Gaussian's with rows weighted by u.
//!
//! EM's own update of the degrees of freedom ν needs thousands of iterations, so ν takes a Newton step on the
//! responsibility-weighted t density instead, as in ECME.

use std::sync::Arc;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use serde_json::json;

use super::degeneracy::{Degeneracy, DegeneracyContext};
use super::derivation::{Derivation, DerivationInput};
use super::distributions::location_scale::{
    DEGREES_OF_FREEDOM, INITIAL_DEGREES_OF_FREEDOM, LocationScale, compute_student_constant,
    differentiate_constant, sample_student_factor,
};
use super::erased::{AnyFamily, erase_family};
use super::gaussian::{Factorization, Gaussian, GaussianKernel, GaussianParameters};
use super::keys::{Keys, check_range, read_key};
use super::layout::{GroupLayout, Properties, Scale};
use super::profile::Profile;
use super::rows::{Block, RowCost, Rows};
use super::shape::Shape;
use super::student_derivation::{compute_log_df_step, derive_student};
use super::support::SupportError;
use super::traits::{
    Constraints, Cost, Family, Kernel, Marginals, NamedParameter, Prior, SearchMoves, Statistics,
};
use super::univariate::{Distribution, create_univariate};
use crate::data::Features;
use crate::numeric::simd::{get_simd_level, ln, offsets, splat};
use crate::numeric::{BlockBuffer, Moments, SeededRng};

struct Student {
    gaussian: Gaussian,
    fixed_df: Option<f64>,
}

pub fn create_family(layout: &GroupLayout) -> Result<Arc<dyn AnyFamily>, String> {
    if layout.is_incomplete() {
        return create_univariate(LocationScale::Student { fixed_df: layout.df }, layout);
    }
    Ok(erase_family(Student { gaussian: Gaussian::new(layout, Scale::Linear)?, fixed_df: layout.df }))
}

#[derive(Debug, Clone, PartialEq)]
struct StudentParameters {
    /// The location and the scale matrix.
    gaussian: GaussianParameters,
    df: f64,
}

impl AsRef<GaussianParameters> for StudentParameters {
    fn as_ref(&self) -> &GaussianParameters {
        &self.gaussian
    }
}

#[derive(Debug, Clone)]
struct StudentStatistics {
    count: f64,
    /// With each row weighted by its responsibility times u.
    moments: Moments,
    /// The ν of the E-step, and the first two derivatives there.
    df: f64,
    derivatives: [f64; 2],
    step_fraction: f64,
}

impl StudentStatistics {
    /// The Newton step in ln ν.
    fn find_log_df(&self) -> f64 {
        self.df.ln() + self.step_fraction * compute_log_df_step(self.df, self.derivatives)[2]
    }
}

impl Statistics for StudentStatistics {
    fn get_count(&self) -> f64 {
        self.count
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.moments.merge(&other.moments);
        self.derivatives = [0, 1].map(|order| self.derivatives[order] + other.derivatives[order]);
    }

    fn flatten(&self, values: &mut Vec<f64>) {
        let log_df = self.find_log_df().clamp(DEGREES_OF_FREEDOM[0].ln(), DEGREES_OF_FREEDOM[1].ln());
        values.extend([self.moments.weight / self.count.max(f64::MIN_POSITIVE), log_df]);
        self.moments.flatten(values);
    }

    fn list_precisions(&self, precisions: &mut Vec<f64>) {
        precisions.extend([self.count.sqrt(), self.count.sqrt() / self.df]);
        self.moments.list_precisions(precisions);
    }

    fn unflatten(&mut self, count: f64, values: &mut &[f64]) {
        let [mean_precision, log_df] = [values[0], values[1]];
        (self.count, self.df, self.derivatives, *values) = (count, log_df.exp(), [0.0; 2], &values[2..]);
        self.moments.unflatten(count * mean_precision, values);
    }
}

struct StudentKernel<'a> {
    gaussian: GaussianKernel<'a, StudentParameters>,
    parameters: &'a [StudentParameters],
    factorizations: &'a [Factorization],
    dimension: f64,
    /// The observed columns of each row.
    dimensions: BlockBuffer,
    /// For each component 1 + δ/ν, which accumulation replaces by the responsibility times u; and its logarithm.
    weights: Vec<BlockBuffer>,
    logarithms: Vec<BlockBuffer>,
    /// For each component, the constant of a complete row; then its count and two derivatives in ν.
    constants: Vec<f64>,
    sums: Vec<[f64; 3]>,
}

impl StudentKernel<'_> {
    /// Turns −½δ into `constant` − ½(ν + d) ln(1 + δ/ν).
    #[inline(always)]
    fn apply_tails<S: Simd>(
        &mut self,
        simd: S,
        k: usize,
        constant: f64,
        padded_len: usize,
        out: &mut BlockBuffer,
    ) {
        let (df, weights, logarithms) =
            (self.parameters[k].df, &mut self.weights[k], &mut self.logarithms[k]);
        for offset in offsets::<S>(padded_len, 1) {
            let base = out.load(simd, offset).mul_add(-2.0 / df, 1.0).min(1e300);
            let logarithm = ln(simd, base);
            weights.store::<S>(offset, base);
            logarithms.store::<S>(offset, logarithm);
            out.store::<S>(
                offset,
                self.dimensions.load(simd, offset).mul_add(-0.5, -0.5 * df).mul_add(logarithm, constant),
            );
        }
    }

    /// Weights the rows by u, and sums the count and the derivatives in ν of all but the constant.
    #[inline(always)]
    fn weigh_rows<S: Simd>(&mut self, simd: S, k: usize, responsibilities: &BlockBuffer, padded_len: usize) {
        let (df, weights, logarithms) = (self.parameters[k].df, &mut self.weights[k], &self.logarithms[k]);
        let [mut count, mut slope, mut curvature] = [splat(simd, 0.0); 3];
        for offset in offsets::<S>(padded_len, 1) {
            let (responsibility, ratio) = (
                responsibilities.load(simd, offset),
                self.dimensions.load(simd, offset).mul_add(df.recip(), 1.0),
            );
            let inverse = splat(simd, 1.0) / weights.load(simd, offset);
            let precision = ratio * inverse;
            weights.store::<S>(offset, responsibility * precision);
            count += responsibility;
            slope = responsibility.mul_add(ratio - precision - logarithms.load(simd, offset), slope);
            curvature = (responsibility * (inverse - 1.0)).mul_add(ratio + precision - 2.0, curvature);
        }
        let terms = [count.reduce_sum(), slope.reduce_sum() / 2.0, curvature.reduce_sum() / (2.0 * df)];
        self.sums[k].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }
}

impl Kernel for StudentKernel<'_> {
    type Statistics = StudentStatistics;

    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        self.gaussian.write_distances(block, |_| 0.0, out);
        self.dimensions.fill(self.dimension);
        for (rows, missing) in self.gaussian.mask.list_runs() {
            self.dimensions[rows].fill(self.dimension - missing.len() as f64);
        }
        for index in 0..self.gaussian.candidates.len() {
            let k = self.gaussian.candidates[index];
            let out = &mut out[k];
            let constant = offsets[k] + self.factorizations[k].log_normalizer + self.constants[k];
            dispatch!(get_simd_level(), simd => self.apply_tails(simd, k, constant, block.padded_len(), out));
            for (rows, _) in self.gaussian.mask.list_runs() {
                let correction = compute_student_constant(self.parameters[k].df, self.dimensions[rows.start])
                    - self.constants[k];
                out[rows].iter_mut().for_each(|value| *value += correction);
            }
        }
        self.gaussian.marginalize(out);
    }

    fn restrict_to(&mut self, components: &[u16]) {
        self.gaussian.restrict_to(components);
    }

    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        self.gaussian.get_shared_term()
    }

    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]) {
        for k in (0..self.parameters.len()).filter(|&k| is_active[k]) {
            dispatch!(get_simd_level(), simd => self.weigh_rows(simd, k, &responsibilities[k], block.padded_len()));
            // `finish` adds the constant's derivatives as if every row were complete.
            for (rows, _) in self.gaussian.mask.list_runs() {
                let [own, complete] = [self.dimensions[rows.start], self.dimension]
                    .map(|d| differentiate_constant(self.parameters[k].df, d));
                let count: f64 = responsibilities[k][rows].iter().sum();
                (0..2).for_each(|order| self.sums[k][1 + order] += count * (own[order] - complete[order]));
            }
        }
        self.gaussian.accumulate_weighted(block, &self.weights, responsibilities, is_active);
    }

    fn finish(self) -> Vec<StudentStatistics> {
        let assemble =
            |((moments, [count, slope, curvature]), own): ((Moments, [f64; 3]), &StudentParameters)| {
                let constant = differentiate_constant(own.df, self.dimension);
                StudentStatistics {
                    count,
                    moments,
                    df: own.df,
                    derivatives: [slope + count * constant[0], curvature + count * constant[1]],
                    step_fraction: 1.0,
                }
            };
        self.gaussian.finish().into_iter().zip(self.sums).zip(self.parameters).map(assemble).collect()
    }
}

fn list_gaussians(parameters: &[StudentParameters]) -> Vec<GaussianParameters> {
    parameters.iter().map(|own| own.gaussian.clone()).collect()
}

impl Student {
    fn assemble(&self, gaussian: GaussianParameters, df: f64) -> StudentParameters {
        StudentParameters {
            gaussian,
            df: self.fixed_df.unwrap_or(df.clamp(DEGREES_OF_FREEDOM[0], DEGREES_OF_FREEDOM[1])),
        }
    }
}

impl Family for Student {
    type Parameters = StudentParameters;
    type Statistics = StudentStatistics;
    type Densities = Vec<Factorization>;

    fn get_properties(&self) -> Properties {
        Properties {
            has_exact_m_step: false,
            has_single_precision: false,
            heading: "location ± scale",
            ..self.gaussian.get_properties()
        }
    }

    fn encode_rows(&self, features: &Features) -> Result<Rows, SupportError> {
        self.gaussian.encode_rows(features)
    }

    fn profile_rows(&self, rows: &Rows, weights: Option<&[f64]>) -> Profile {
        self.gaussian.profile_rows(rows, weights)
    }

    fn prepare_densities(&self, parameters: &[StudentParameters]) -> Vec<Factorization> {
        parameters
            .iter()
            .map(|own| Factorization::new(&own.gaussian).with_smoothing(&self.gaussian.smoothing))
            .collect()
    }

    fn create_kernel<'a>(
        &'a self,
        parameters: &'a [StudentParameters],
        factorizations: &'a Vec<Factorization>,
        rows: &'a Rows,
    ) -> impl Kernel<Statistics = StudentStatistics> + 'a {
        let (k, dimension) = (parameters.len(), self.gaussian.columns.len() as f64);
        StudentKernel {
            gaussian: GaussianKernel::new(parameters, factorizations, rows, &self.gaussian.scales),
            parameters,
            factorizations,
            dimension,
            dimensions: BlockBuffer::ZERO,
            weights: vec![BlockBuffer::ZERO; k],
            logarithms: vec![BlockBuffer::ZERO; k],
            constants: parameters.iter().map(|own| compute_student_constant(own.df, dimension)).collect(),
            sums: vec![[0.0; 3]; k],
        }
    }

    fn prepare_second_pass(
        &self,
        densities: &mut Vec<Factorization>,
        statistics: &[StudentStatistics],
    ) -> bool {
        densities
            .iter_mut()
            .zip(statistics)
            .fold(false, |any, (own, statistics)| own.recenter(&statistics.moments) | any)
    }

    fn update_parameters(
        &self,
        statistics: &[StudentStatistics],
        current: &[StudentParameters],
        constraints: &Constraints,
    ) -> Vec<StudentParameters> {
        let samples = statistics.iter().map(|own| own.moments.clone()).collect();
        let fitted = self.gaussian.fit_components(
            samples,
            statistics.iter().map(|own| own.count),
            current,
            constraints,
        );
        let get_df = |k: usize| {
            if constraints.fixed_dispersions[k] { current[k].df } else { statistics[k].find_log_df().exp() }
        };
        fitted.into_iter().enumerate().map(|(k, gaussian)| self.assemble(gaussian, get_df(k))).collect()
    }

    fn project_parameters(
        &self,
        parameters: &[StudentParameters],
        weights: &[f64],
        constraints: &Constraints,
    ) -> Vec<StudentParameters> {
        let projected = self.gaussian.project_parameters(&list_gaussians(parameters), weights, constraints);
        projected.into_iter().zip(parameters).map(|(gaussian, own)| self.assemble(gaussian, own.df)).collect()
    }

    fn damp_statistics(
        &self,
        statistics: &mut StudentStatistics,
        current: &StudentParameters,
        multiple: f64,
        count: f64,
    ) {
        statistics.moments.merge(&current.gaussian.to_moments(multiple * count));
        statistics.count += multiple * count;
        statistics.step_fraction /= 1.0 + multiple;
    }

    fn project_statistics(
        &self,
        extrapolated: &mut StudentStatistics,
        observed: &StudentStatistics,
        profile: &Profile,
    ) -> bool {
        extrapolated.moments.weight >= 0.2 * observed.moments.weight
            && self.gaussian.project_moments(&mut extrapolated.moments, &observed.moments, profile)
    }

    fn compute_log_prior(&self, parameters: &[StudentParameters], shape: Shape, prior: &Prior) -> f64 {
        self.gaussian.compute_log_prior(&list_gaussians(parameters), shape, prior)
    }

    fn count_parameters(&self, mean_count: usize, dispersion_count: usize, shape: Shape) -> usize {
        self.gaussian.count_parameters(mean_count, dispersion_count, shape)
            + if self.fixed_df.is_none() { dispersion_count } else { 0 }
    }

    fn estimate_cost(&self, rows: &RowCost, shape: Shape) -> Cost {
        let cost = self.gaussian.estimate_cost(rows, shape);
        Cost {
            per_row: cost.per_row + 0.5 + 200.0 * rows.pattern_change_rate,
            per_iteration: cost.per_iteration + 400.0,
            ..cost
        }
    }

    fn sample_rows(
        &self,
        parameters: &[StudentParameters],
        components: &[u32],
        rng: &mut SeededRng,
    ) -> Features {
        self.gaussian
            .sample_scaled_rows(parameters, components, rng, |own, rng| sample_student_factor(own.df, rng))
    }

    fn impute_rows(&self, parameters: &StudentParameters, rows: &Rows, block: &Block) -> Vec<Vec<f64>> {
        self.gaussian.impute_rows(&parameters.gaussian, rows, block)
    }

    fn validate_parameters(&self, parameters: &StudentParameters) -> Result<(), String> {
        check_range(&[parameters.df], "df", DEGREES_OF_FREEDOM[0]..=DEGREES_OF_FREEDOM[1])?;
        self.gaussian.validate_parameters(&parameters.gaussian)
    }

    fn write_parameters(&self, parameters: &StudentParameters, shape: Shape) -> Keys {
        let mut keys = parameters.gaussian.write_keys("scale", shape);
        keys.insert("df".to_owned(), json!(parameters.df));
        keys
    }

    fn read_parameters(&self, keys: &Keys, shape: Shape) -> Result<StudentParameters, String> {
        Ok(StudentParameters {
            gaussian: GaussianParameters::read_keys(keys, self.gaussian.columns.len(), "scale", shape)?,
            df: read_key(keys, "df", "a number")?,
        })
    }
}

impl Marginals for Student {
    fn derive_iteration(
        &self,
        parameters: [&StudentParameters; 2],
        input: &DerivationInput,
    ) -> Option<Derivation> {
        let components = parameters.map(|component| (self.compute_moments(component), component.df));
        Some(derive_student(components, self.fixed_df.is_none(), input, |row| {
            self.get_point(input.rows, row)
        }))
    }

    /// The location and the scale matrix, since a t distribution need not have a mean or a covariance.
    fn compute_moments(&self, parameters: &StudentParameters) -> Moments {
        parameters.gaussian.to_moments(1.0)
    }

    fn evaluate_marginal_density(
        &self,
        StudentParameters { gaussian, df }: &StudentParameters,
        entry: usize,
        positions: &[f64],
    ) -> Vec<f64> {
        let (theta, mut out) =
            ([gaussian.mean[entry], gaussian.covariance.get(entry, entry), *df], vec![0.0; positions.len()]);
        LocationScale::Student { fixed_df: None }.write_log_densities(theta, [positions; 2], &mut out);
        out
    }

    fn list_parameters(&self, parameters: &StudentParameters) -> Vec<NamedParameter> {
        let mut list = self.gaussian.list_parameters(&parameters.gaussian);
        list.push(NamedParameter { name: "df", entry: None, value: parameters.df });
        list
    }
}

impl SearchMoves for Student {
    fn create_parameters(&self, profile: &Profile) -> StudentParameters {
        self.assemble(self.gaussian.create_parameters(profile), INITIAL_DEGREES_OF_FREEDOM)
    }

    fn get_point(&self, rows: &Rows, row: usize) -> Vec<f64> {
        self.gaussian.get_point(rows, row)
    }

    fn match_moments(&self, template: &StudentParameters, moments: Moments) -> StudentParameters {
        StudentParameters { gaussian: moments.into(), df: template.df }
    }

    fn interpolate_parameters(
        &self,
        from: &StudentParameters,
        to: &StudentParameters,
        fraction: f64,
    ) -> StudentParameters {
        self.assemble(
            self.gaussian.interpolate_parameters(&from.gaussian, &to.gaussian, fraction),
            from.df * (to.df / from.df).powf(fraction),
        )
    }

    fn measure_separation(&self, first: &StudentParameters, second: &StudentParameters) -> f64 {
        self.gaussian
            .measure_separation(&first.gaussian, &second.gaussian)
            .max((first.df.recip() - second.df.recip()).abs())
    }

    fn detect_degeneracy(
        &self,
        parameters: &[StudentParameters],
        statistics: &[StudentStatistics],
        context: &DegeneracyContext,
    ) -> Vec<Option<Degeneracy>> {
        let samples: Vec<Moments> = statistics.iter().map(|own| own.moments.clone()).collect();
        self.gaussian.detect_collapse(&list_gaussians(parameters), &samples, context)
    }
}
