//! What a fitted model says in the user's terms: a topic's words, and where one component gives way to the next.

use super::model::Model;
use crate::family::Scale;
use crate::numeric::Moments;

/// Where one component gives way to another as the likeliest, in a model of one column.
#[derive(Debug, Clone, PartialEq)]
pub struct CutOff {
    /// The index of the likeliest component just below.
    pub below: usize,
    /// The index of the likeliest component from here up.
    pub above: usize,
    /// In the data's units.
    pub value: f64,
}

impl Model {
    /// The words that most set a component of text apart, best first. Empty for other models.
    pub fn top_words(&self, component: usize, count: usize) -> Vec<&str> {
        let (Some(vocabulary), Some(own)) = (self.get_vocabulary(), self.components().get(component)) else {
            return Vec::new();
        };
        let rest = (1.0 - own.weight).max(f64::MIN_POSITIVE);
        // Lift alone favours rare words and probability alone favours "the"; this needs both.
        let merit = |word: usize| {
            let others = self.components().iter().enumerate().filter(|&(index, _)| index != component);
            let elsewhere = others.map(|(_, other)| other.weight * other.mean[word]).sum::<f64>() / rest;
            let lift = if elsewhere > 0.0 { own.mean[word] / elsewhere } else { 4.0 };
            own.mean[word].sqrt() * (lift.clamp(1e-9, 30.0).ln() - 0.5)
        };
        let mut ranked: Vec<(f64, usize)> = (0..vocabulary.len()).map(|word| (merit(word), word)).collect();
        let best_first = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if count < ranked.len() {
            ranked.select_nth_unstable_by(count, best_first);
            ranked.truncate(count);
        }
        ranked.sort_by(best_first);
        ranked.into_iter().map(|(_, word)| vocabulary[word].as_str()).collect()
    }

    /// Where the likeliest component changes, from low to high. Empty unless there is one column of measurements
    /// or counts. A wide component can be the likeliest on both sides of a narrow one.
    pub fn cut_offs(&self) -> Vec<CutOff> {
        let (scale, parameters) = (self.product.get_scale(0), self.get_parameters());
        if matches!(scale, Scale::Probability | Scale::Circular { .. })
            || self.product.groups[0].entries.len() != 1
            || self.columns().len() != 1
            || self.product.gating.is_some()
            || !self.product.spec.unit.is_row()
        {
            return Vec::new();
        }
        let round = |position: f64| if scale == Scale::Count { position.floor().max(0.0) } else { position };
        let find_likeliest = |positions: &[f64]| -> Vec<usize> {
            let positions: Vec<f64> = positions.iter().copied().map(round).collect();
            let mut best = vec![(f64::NEG_INFINITY, 0); positions.len()];
            for index in 0..parameters.k() {
                let log_densities =
                    self.product.evaluate_density(&parameters, index, (&[(0, 1.0)], 0.0), &positions);
                for (best, value) in
                    best.iter_mut().zip(log_densities.iter().map(|own| own + parameters.weights[index].ln()))
                {
                    *best = if value > best.0 { (value, index) } else { *best };
                }
            }
            best.into_iter().map(|(_, index)| index).collect()
        };
        // Three standard deviations around each component; further out, a change concerns hardly any row.
        let list_nearby =
            |own: Moments| (-24..=24).map(move |step| own.mean[0] + own.deviation(0) * f64::from(step) / 8.0);
        let mut points: Vec<f64> =
            self.list_moments().into_iter().filter(|own| own.weight > 0.0).flat_map(list_nearby).collect();
        points.sort_by(f64::total_cmp);
        let log_densities = self.product.evaluate_density(
            &parameters,
            0,
            (&[(0, 1.0)], 0.0),
            &Vec::from_iter(points.iter().copied().map(round)),
        );
        let supported = points.iter().zip(log_densities).filter(|(_, log_density)| log_density.is_finite());
        let points: Vec<f64> = supported.map(|(&point, _)| point).collect();
        let owners = find_likeliest(&points);
        let mut cut_offs = Vec::new();
        for (ends, owners) in points.windows(2).zip(owners.windows(2)) {
            let (mut low, mut below) = (ends[0], owners[0]);
            while below != owners[1] {
                let (mut high, mut above) = (ends[1], owners[1]);
                for _ in 0..50 {
                    let middle = low.midpoint(high);
                    match find_likeliest(&[middle])[0] {
                        owner if owner == below => low = middle,
                        owner => (high, above) = (middle, owner),
                    }
                }
                cut_offs.push(CutOff { below, above, value: scale.to_data_units(round(high)) });
                (low, below) = (high, above);
            }
        }
        cut_offs
    }
}
