//! New rows drawn from a model.

use std::sync::Arc;

use rand::RngExt;

use super::model::Model;
use crate::data::{Features, Units};
use crate::numeric::{SeededRng, WeightedIndex, create_stream};

impl Model {
    /// Draws each group's features, with the index of the component behind each row. The noise's follows the
    /// last component's.
    pub(crate) fn sample_features(&self, row_count: usize, rng: &mut SeededRng) -> (Vec<Features>, Vec<u32>) {
        let parameters = self.get_parameters();
        let (index, k) = (WeightedIndex::new(parameters.weights.iter().copied()), parameters.k() as u32);
        // A regression takes the same seed for its predictors, so that a column in both roles is drawn once.
        let seed = rng.clone().random();
        let units = self.create_units(row_count);
        let mut covariates =
            self.product.spec.covariates.as_ref().map(|predictors| predictors.sample_terms(row_count, seed));
        for values in covariates.iter_mut().flatten().map(|term| Arc::make_mut(&mut term.values)) {
            units.list_ranges().for_each(|range| {
                (range.start + 1..range.end).for_each(|row| values[row] = values[range.start])
            });
        }
        let (gating_rng, mut components) =
            (&mut create_stream(seed, 1), Vec::<u32>::with_capacity(row_count));
        for (first, row) in
            units.list_ranges().flat_map(|range| range.clone().map(move |row| (range.start, row)))
        {
            let previous = components.last().filter(|_| row > first).map(|&component| component as usize);
            components.push(match (
                &parameters.chain,
                previous,
                self.product.gating.as_ref().zip(covariates.as_ref()),
            ) {
                (Some(chain), ..) => chain.sample_state(previous, rng),
                (None, Some(previous), _) => previous,
                (None, None, Some((gating, terms))) => {
                    WeightedIndex::new(gating.compute_row_weights(&parameters, terms, row))
                        .sample_index(gating_rng)
                }
                (None, None, None) => index.sample_index(rng),
            } as u32);
        }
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
        let list_subjects = || {
            (1..)
                .zip(units.list_ranges())
                .flat_map(|(number, range)| range.map(move |_| f64::from(number)))
                .collect()
        };
        groups.extend(
            self.subject().map(|name| Features::from_numbers(&[name.to_owned()], vec![list_subjects()])),
        );
        (groups, components)
    }

    /// Subjects with as many rows as the fitted ones had on average, or one sequence, or else single rows.
    fn create_units(&self, row_count: usize) -> Units {
        let unit = &self.product.spec.unit;
        let unit_rows = unit
            .subject
            .as_ref()
            .map_or(if unit.is_markov { f64::INFINITY } else { 1.0 }, |subject| subject.mean_rows);
        Units::from_keys((0..row_count).map(|row| (row as f64 / unit_rows) as usize))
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
