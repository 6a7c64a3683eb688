//! What a model with predictors or covariates says: its predictions, and its odds ratios.

use super::densities::MixtureDensities;
use super::model::Model;
use super::parameters::MixtureParameters;
use super::product::{ProductFamily, RowError};
use super::score::Scores;
use crate::data::{Features, Predictors};
use crate::family::Shape;
use crate::family::{Block, Rows};
use crate::numeric::dot_product;

impl ProductFamily {
    /// The mean response of the component at `index`, for each row of the terms and any response.
    pub fn predict_responses(&self, parameters: &MixtureParameters, index: usize, rows: &Rows) -> Vec<f64> {
        let (group, block) = (&self.groups[0], Block::Adjacent(0..rows.len()));
        let imputed = group.family.impute_rows((&parameters.groups[0], index), rows, &block);
        imputed.into_iter().map(|values| values[group.entries.end - 1]).collect()
    }

    /// The same at `positions` of the term `entry`, with its powers in step and the other terms at their means.
    pub fn predict_along_term(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        entry: usize,
        positions: &[f64],
    ) -> Vec<f64> {
        let powers = self.spec.get_predictors().map(Predictors::list_powers).unwrap_or_default();
        let create_column = |term: usize| match powers[term] {
            _ if term == entry => positions.to_vec(),
            Some((first, power)) if first == entry => {
                positions.iter().map(|position| position.powi(power)).collect()
            }
            _ => vec![f64::NAN; positions.len()],
        };
        let columns = (0..self.count_entries() - 1).map(|term| create_column(term).into());
        self.predict_responses(parameters, index, &Rows::Dense(columns.collect()))
    }

    /// Moves a regression component so that [`Self::predict_along_term`] passes through two `points`.
    pub fn place_line(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        entry: usize,
        points: [[f64; 2]; 2],
    ) -> MixtureParameters {
        let response = self.count_entries() - 1;
        // The intercept of a line that is translated through a point gives that point's height on the link's scale.
        let translate = |parameters: &MixtureParameters, [position, height]: [f64; 2]| {
            self.edit_moments(parameters, index, |moments| {
                (moments.mean[entry], moments.mean[response]) = (position, height)
            })
        };
        let [first, second] =
            points.map(|point| self.list_coefficients(&translate(parameters, point), index)[0]);
        let (own, mut coefficients) =
            ((&parameters.groups[0], index), self.list_coefficients(parameters, index));
        let turn = (second - first) / (points[1][0] - points[0][0]);
        (coefficients[0], coefficients[entry + 1]) =
            (first - turn * points[0][0], coefficients[entry + 1] + turn);
        let mut keys = self.groups[0].family.write_parameters(own, Shape::DIAGONAL);
        keys.insert("coefficients".to_owned(), coefficients.into());
        let mut component = parameters.select_components(&[index]);
        component.groups = self.groups[0]
            .family
            .read_parameters(&keys, Shape::DIAGONAL)
            .map_or(component.groups, |group| vec![group]);
        parameters.replace_component(index, component)
    }

    /// A regression component's intercept and slopes.
    pub fn list_coefficients(&self, parameters: &MixtureParameters, index: usize) -> Vec<f64> {
        self.list_parameters(parameters, index)
            .iter()
            .take(self.count_entries())
            .map(|own| own.value)
            .collect()
    }
}

impl Model {
    /// The response's column, if this is a mixture of regressions.
    pub fn response(&self) -> Option<&str> {
        self.product.spec.groups[0].layout.get_response()
    }

    /// For each term of the covariates, the factor by which one unit multiplies the odds of `component` against
    /// the first component. Empty if the weights have no covariates.
    pub fn odds_ratios(&self, component: usize) -> Vec<(String, f64)> {
        let parameters = self.get_parameters();
        let Some(gating) = self.product.gating.as_ref().filter(|_| component < parameters.k()) else {
            return Vec::new();
        };
        let slopes = gating.compute_contrast(&parameters, component, 0).into_iter().skip(1);
        gating
            .terms
            .iter()
            .zip(slopes)
            .map(|(term, slope)| (term.name.clone(), slope.min(700.0).exp()))
            .collect()
    }

    /// For each of the listed rows, each component's prediction and then their mean under the row's mixing
    /// weights. The response plays no part. A row that lacks a predictor has none.
    #[doc(hidden)]
    pub fn predict_rows(
        &self,
        features: &[Features],
        rows: &[u32],
    ) -> Result<Vec<Option<Vec<f64>>>, RowError> {
        let (parameters, mut encoded) = (self.get_parameters(), self.encode_listed_rows(features, rows)?);
        let mut columns = encoded.0[0].columns().to_vec();
        let term_count = columns.len() - 1;
        columns[term_count] = vec![f64::NAN; rows.len()].into();
        encoded.0[0] = Rows::Dense(columns.clone());
        let indices: Vec<u32> = (0..rows.len() as u32).collect();
        let weights = Scores::new(&MixtureDensities::new(&self.product, &parameters), &encoded, &indices);
        let means: Vec<Vec<f64>> = (0..parameters.k())
            .map(|index| self.product.predict_responses(&parameters, index, &encoded.0[0]))
            .collect();
        let predict_row = |row: usize| {
            let mut values: Vec<f64> = means.iter().map(|means| means[row]).collect();
            values.push(dot_product(&values, weights.responsibilities(row)));
            columns[..term_count].iter().all(|column| !column[row].is_nan()).then_some(values)
        };
        Ok((0..rows.len()).map(predict_row).collect())
    }

    /// Drawn groups with the terms of predictors and covariates turned back into the table's columns, each once.
    pub(crate) fn decode_terms(&self, mut groups: Vec<Features>) -> Vec<Features> {
        let spec = &self.product.spec;
        let subjects = spec.unit.subject.as_ref().and_then(|_| groups.pop());
        let covariates = spec.covariates.as_ref().zip(groups.split_off(spec.groups.len()).pop());
        if let Some(predictors) = spec.get_predictors() {
            let columns = groups.remove(0).number_columns().to_vec();
            groups = predictors.decode_terms(&columns);
            groups.push(Features::Numbers(columns[columns.len() - 1..].to_vec()));
        }
        for features in covariates.iter().flat_map(|(own, terms)| own.decode_terms(terms.number_columns())) {
            groups.extend(groups.iter().all(|other| other.schema() != features.schema()).then_some(features));
        }
        groups.splice(0..0, subjects);
        groups
    }
}
