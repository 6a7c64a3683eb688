//! New rows drawn from a model.

use std::sync::Arc;

use rand::RngExt;

use super::model::Model;
use crate::data::Features;
use crate::numeric::{SeededRng, WeightedIndex, create_stream};

impl Model {
    /// Draws each group's features, with the index of the component behind each row. The noise's follows the
    /// last component's.
    pub(crate) fn sample_features(&self, row_count: usize, rng: &mut SeededRng) -> (Vec<Features>, Vec<u32>) {
        let parameters = self.get_parameters();
        let (index, k) = (WeightedIndex::new(parameters.weights.iter().copied()), parameters.k() as u32);
        // A regression takes the same seed for its predictors, so that a column in both roles is drawn once.
        let seed = rng.clone().random();
        let covariates = self.product.spec.covariates.as_ref().map(|own| own.sample_terms(row_count, seed));
        let components: Vec<u32> = match self.product.gating.as_ref().zip(covariates.as_ref()) {
            Some((gating, terms)) => {
                let rng = &mut create_stream(seed, 1);
                let sample_row = |row| {
                    WeightedIndex::new(gating.compute_row_weights(&parameters, terms, row)).sample_index(rng)
                        as u32
                };
                (0..row_count).map(sample_row).collect()
            }
            None => (0..row_count).map(|_| index.sample_index(rng) as u32).collect(),
        };
        // Rows of noise are drawn from the last component first, and then overwritten.
        let sources: Vec<u32> = components.iter().map(|&component| component.min(k - 1)).collect();
        let mut groups = Vec::new();
        for (group, own) in self.product.groups.iter().zip(&parameters.groups) {
            let mut features = group.family.sample_rows(own, &sources, rng);
            if let (Some(ranges), Features::Numbers(columns)) = (&parameters.noise_ranges, &mut features) {
                for (column, entry) in columns.iter_mut().zip(group.entries.clone()) {
                    let ([low, high], scale) = (ranges[entry], self.product.get_scale(entry));
                    for (value, _) in Arc::make_mut(&mut column.values)
                        .iter_mut()
                        .zip(&components)
                        .filter(|(_, own)| **own == k)
                    {
                        *value = scale.to_data_units(rng.random_range(low..=high));
                    }
                }
            }
            groups.push(features);
        }
        // A row at a point mass has no value under the density.
        self.product.spec.remove_indicators(&mut groups);
        self.product.spec.add_indicators(&mut groups);
        groups.extend(covariates.map(Features::Numbers));
        (groups, components)
    }

    /// Censors drawn values at the limits that the fitted ones had.
    pub(crate) fn censor_samples(&self, groups: &mut [Features]) {
        for (features, spec) in groups.iter_mut().zip(&self.product.spec.groups) {
            if let (Features::Numbers(columns), Some(limits)) = (features, spec.layout.observation.censoring)
            {
                columns.iter_mut().for_each(|column| *column = column.censor(limits));
            }
        }
    }
}
