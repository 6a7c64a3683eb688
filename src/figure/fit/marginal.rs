//! A mixture's densities along one direction.

use super::histogram::Histogram;
use super::plot_data::PlotData;
use super::projection::Projection;
use crate::family::Scale;
use crate::mixture::Model;
use crate::numeric::Moments;

pub const SAMPLE_COUNT: usize = 240;

pub struct Marginal<'a> {
    pub projection: &'a Projection,
    pub histogram: &'a Histogram,
    /// The entry, if the direction is one.
    entry: Option<usize>,
}

impl<'a> Marginal<'a> {
    /// Along the scene's direction at `index`.
    pub fn new(plot_data: &'a PlotData, index: usize) -> Self {
        let entry = Some(index).filter(|&index| index < plot_data.sample.column_count);
        Self { projection: &plot_data.projections[index], histogram: &plot_data.histograms[index], entry }
    }

    fn is_count(&self, model: &Model) -> bool {
        self.entry.is_some_and(|entry| model.product.get_scale(entry) == Scale::Count)
    }

    /// Each component's weighted probability of a range in the data's units.
    pub fn list_probabilities(&self, model: &Model, bounds: [f64; 2]) -> Vec<f64> {
        let parameters = model.get_parameters();
        let compute = |(index, weight): (usize, &f64)| {
            let entry = self.entry.filter(|_| index < parameters.k());
            let probability =
                entry.and_then(|entry| model.product.compute_probability(&parameters, index, entry, bounds));
            weight * probability.unwrap_or(0.0)
        };
        parameters.weights.iter().enumerate().map(compute).collect()
    }

    /// The weights among the rows that the histogram counts, which are those at no point mass of its column.
    pub fn list_weights(&self, model: &Model) -> Vec<f64> {
        let mut weights = model.get_parameters().weights.to_vec();
        let own_masses = model.product.list_point_masses().into_iter().find(|own| Some(own.0) == self.entry);
        if let Some((_, first_level, masses)) = own_masses {
            let other = first_level + masses.len();
            weights.iter_mut().zip(model.components()).for_each(|(weight, own)| *weight *= own.mean[other]);
            let total: f64 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
        weights
    }

    /// The log of each component's weighted density at each position, then of the noise's. The probability of a
    /// censored tail is spread evenly over its bar.
    pub fn evaluate_log_curves(&self, model: &Model, positions: &[f64]) -> Vec<Vec<f64>> {
        let (parameters, (loadings, intercept)) = (model.get_parameters(), self.projection.to_linear_form());
        let values: Vec<f64> =
            positions.iter().map(|&x| if self.is_count(model) { x.round() } else { x }).collect();
        let evaluate = |(index, weight): (usize, f64)| match &model.mixture.noise {
            Some(noise) if index == parameters.k() => {
                let span = self.entry.map_or(self.projection.axis.span(), |entry| {
                    noise.ranges[entry][1] - noise.ranges[entry][0]
                });
                vec![(weight / span).ln(); positions.len()]
            }
            _ => model
                .product
                .evaluate_density(&parameters, index, (&loadings, intercept), &values)
                .into_iter()
                .map(|own| own + weight.ln())
                .collect(),
        };
        let mut curves: Vec<Vec<f64>> =
            self.list_weights(model).into_iter().enumerate().map(evaluate).collect();
        for tail in &self.histogram.tails {
            let [left, right] = tail.extent;
            for (curve, probability) in curves.iter_mut().zip(self.list_probabilities(model, tail.bounds)) {
                for (value, &position) in curve.iter_mut().zip(positions).filter(|(_, x)| tail.contains(**x))
                {
                    let is_on_bar = (left..=right).contains(&position);
                    *value = if is_on_bar { (probability / (right - left)).ln() } else { f64::NEG_INFINITY };
                }
            }
        }
        curves
    }

    /// A log density as the rows that it puts in one bin.
    pub fn convert_to_rows(&self, log_curve: Vec<f64>) -> Vec<f64> {
        let rows_per_density = self.histogram.count_rows() * self.histogram.width;
        log_curve.into_iter().map(|log| rows_per_density * log.exp()).collect()
    }

    /// The rows in one bin at each position, for each component and the noise.
    pub fn evaluate_curves(&self, model: &Model, positions: &[f64]) -> Vec<Vec<f64>> {
        self.evaluate_log_curves(model, positions)
            .into_iter()
            .map(|curve| self.convert_to_rows(curve))
            .collect()
    }

    /// Where to evaluate the curves: evenly, again around each mean so that no spike falls between, and on both
    /// sides of each step.
    pub fn list_positions(&self, model: &Model, components: &[Moments]) -> Vec<f64> {
        let mut positions: Vec<f64> = self.projection.axis.bin_centers(SAMPLE_COUNT).collect();
        for component in components.iter().take(50) {
            let (mean, deviation) = (
                self.projection.of(&component.mean),
                self.projection.covariance(self.projection, component).sqrt(),
            );
            positions.extend([-4.0, -2.0, -1.0, 0.0, 1.0, 2.0, 4.0].map(|z| mean + z * deviation));
        }
        let margin = 1e-6 * self.projection.axis.span();
        let steps = self.histogram.tails.iter().flat_map(|tail| &tail.extent).chain(&self.histogram.limits);
        positions.extend(steps.flat_map(|step| [step - margin, step + margin]));
        if self.is_count(model) {
            let is_in_tail = |x: f64| self.histogram.tails.iter().any(|tail| tail.contains(x));
            positions.iter_mut().filter(|x| !is_in_tail(**x)).for_each(|x| *x = x.round().max(0.0));
        }
        positions.sort_by(f64::total_cmp);
        positions.dedup();
        positions
    }
}

/// The sum of the curves at each position.
pub fn sum_curves(curves: &[Vec<f64>]) -> Vec<f64> {
    (0..curves[0].len()).map(|index| curves.iter().map(|curve| curve[index]).sum()).collect()
}
