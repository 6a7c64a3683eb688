//! The four discrete distributions. Each has a log-density that is linear in a row's counts.

use std::sync::Arc;

use rand::RngExt;
use rand_distr::Distribution;
use statrs::function::factorial::ln_factorial;

use crate::data::Schema;
use crate::family::distributions::poisson;
use crate::family::erased::AnyFamily;
use crate::family::layout::{GroupLayout, Scale, get_number_columns};
use crate::family::univariate::create_univariate;
use crate::numeric::simd::take_logarithms;
use crate::numeric::{SeededRng, WeightedIndex};

/// A probability of zero is read as this, so that 0 × ln 0 is 0 and an impossible row is merely very unlikely.
pub const MIN_PROBABILITY: f64 = 1e-100;

/// What tells one discrete family from another.
///
/// A distribution describes one *range* of a mean's entries: all the columns or words, or the levels of one category.
pub trait DiscreteDistribution: Send + Sync + 'static {
    /// The values that it takes, for a `SupportError`.
    const SUPPORT: &'static str;
    const SCALE: Scale;
    const HEADING: &'static str;
    /// Whether a range's entries are probabilities that add up to one, rather than independent.
    const IS_NORMALIZED: bool;
    /// The largest count in a cell. A word's count in a document is cut to it.
    const MAX_COUNT: f64;

    /// Why it cannot describe these columns, if so.
    fn check_schema(schema: &Schema) -> Result<(), String>;

    /// The family for censored or truncated values.
    fn create_incomplete_family(_: &GroupLayout) -> Result<Arc<dyn AnyFamily>, String> {
        Err("cannot be censored or truncated, since its values have no order of their own".to_owned())
    }

    /// The log-density is Σⱼ (`slopes`ⱼ·xⱼ + `intercepts`ⱼ) plus [`Self::compute_constant`].
    fn linearize(mean: &[f64], slopes: &mut [f64], intercepts: &mut [f64]) {
        slopes.copy_from_slice(mean);
        take_logarithms(slopes, MIN_PROBABILITY);
        intercepts.fill(0.0);
    }

    /// The part of a row's log-density that no parameter touches, from its non-zero counts.
    fn compute_constant(_counts: impl Iterator<Item = f64> + Clone) -> f64 {
        0.0
    }

    /// How many pseudo rows go with each pseudo count of the prior.
    const ROWS_PER_PSEUDO_COUNT: f64 = 0.0;

    /// Draws a count for each entry of a range. `index` has the weights `mean`.
    fn sample_counts(
        mean: &[f64],
        index: &WeightedIndex,
        trials: u64,
        rng: &mut SeededRng,
        emit: impl FnMut(usize, f64),
    );
}

/// Counts are held in 32-bit floats, which are exact up to here.
const MAX_EXACT_COUNT: f64 = (1 << 24) as f64;

pub struct Bernoulli;

impl DiscreteDistribution for Bernoulli {
    const SUPPORT: &'static str = "0 and 1";
    const SCALE: Scale = Scale::Probability;
    const HEADING: &'static str = "probability of 1";
    const IS_NORMALIZED: bool = false;
    const MAX_COUNT: f64 = 1.0;
    const ROWS_PER_PSEUDO_COUNT: f64 = 2.0;

    fn check_schema(schema: &Schema) -> Result<(), String> {
        match schema {
            Schema::Categories { .. } => Err("takes 0 and 1 or documents, and no categories".to_owned()),
            _ => Ok(()),
        }
    }

    fn linearize(mean: &[f64], slopes: &mut [f64], intercepts: &mut [f64]) {
        slopes.copy_from_slice(mean);
        intercepts.iter_mut().zip(mean).for_each(|(absent, present)| *absent = 1.0 - present);
        take_logarithms(slopes, MIN_PROBABILITY);
        take_logarithms(intercepts, MIN_PROBABILITY);
        slopes.iter_mut().zip(intercepts).for_each(|(slope, intercept)| *slope -= *intercept);
    }

    fn sample_counts(
        mean: &[f64],
        _: &WeightedIndex,
        _: u64,
        rng: &mut SeededRng,
        mut emit: impl FnMut(usize, f64),
    ) {
        (0..mean.len()).filter(|&j| rng.random::<f64>() < mean[j]).for_each(|j| emit(j, 1.0));
    }
}

pub struct Poisson;

impl DiscreteDistribution for Poisson {
    const SUPPORT: &'static str = "whole counts from 0 to 16777216";
    const SCALE: Scale = Scale::Count;
    const HEADING: &'static str = "mean count";
    const IS_NORMALIZED: bool = false;
    const MAX_COUNT: f64 = MAX_EXACT_COUNT;
    const ROWS_PER_PSEUDO_COUNT: f64 = 0.01;

    fn check_schema(schema: &Schema) -> Result<(), String> {
        get_number_columns(schema).map(|_| ())
    }

    fn create_incomplete_family(layout: &GroupLayout) -> Result<Arc<dyn AnyFamily>, String> {
        create_univariate(poisson::Poisson, layout)
    }

    fn linearize(mean: &[f64], slopes: &mut [f64], intercepts: &mut [f64]) {
        Multinomial::linearize(mean, slopes, intercepts);
        intercepts.iter_mut().zip(mean).for_each(|(intercept, rate)| *intercept = -rate);
    }

    fn compute_constant(counts: impl Iterator<Item = f64> + Clone) -> f64 {
        -counts.map(|count| if count > 1.0 { ln_factorial(count as u64) } else { 0.0 }).sum::<f64>()
    }

    fn sample_counts(
        mean: &[f64],
        _: &WeightedIndex,
        _: u64,
        rng: &mut SeededRng,
        mut emit: impl FnMut(usize, f64),
    ) {
        for (j, &rate) in mean.iter().enumerate() {
            emit(j, rand_distr::Poisson::new(rate).map_or(0.0, |distribution| distribution.sample(rng)));
        }
    }
}

pub struct Multinomial;

impl DiscreteDistribution for Multinomial {
    const SUPPORT: &'static str = "whole counts from 0 to 16777216";
    const SCALE: Scale = Scale::Probability;
    const HEADING: &'static str = "share of a row's total";
    const IS_NORMALIZED: bool = true;
    const MAX_COUNT: f64 = MAX_EXACT_COUNT;

    fn check_schema(schema: &Schema) -> Result<(), String> {
        match schema {
            Schema::Numbers { columns } if columns.len() < 2 => {
                Err("needs two columns of counts or more".to_owned())
            }
            Schema::Categories { .. } => Err("takes counts or documents, and no categories".to_owned()),
            _ => Ok(()),
        }
    }

    fn compute_constant(counts: impl Iterator<Item = f64> + Clone) -> f64 {
        ln_factorial(counts.clone().sum::<f64>() as u64) + Poisson::compute_constant(counts)
    }

    fn sample_counts(
        _: &[f64],
        index: &WeightedIndex,
        trials: u64,
        rng: &mut SeededRng,
        emit: impl FnMut(usize, f64),
    ) {
        index.sample_counts(trials, rng, emit);
    }
}

pub struct Categorical;

impl DiscreteDistribution for Categorical {
    const SUPPORT: &'static str = "categories";
    const SCALE: Scale = Scale::Probability;
    const HEADING: &'static str = "probability of each level";
    const IS_NORMALIZED: bool = true;
    const MAX_COUNT: f64 = 1.0;

    fn check_schema(schema: &Schema) -> Result<(), String> {
        match schema {
            Schema::Categories { .. } => Ok(()),
            _ => Err("needs levels, with a list for each column".to_owned()),
        }
    }

    fn sample_counts(
        _: &[f64],
        index: &WeightedIndex,
        _: u64,
        rng: &mut SeededRng,
        mut emit: impl FnMut(usize, f64),
    ) {
        emit(index.sample_index(rng), 1.0);
    }
}
