//! Changes to components, for the search's moves and for a user's own hand.

use std::ops::Range;

use super::parameters::MixtureParameters;
use super::product::ProductFamily;
use super::summary::Mixture;
use crate::family::{ComponentEdit, GroupParameters};
use crate::numeric::{Moments, SeededRng};

/// The `create_` methods return only the new components; the others return the whole mixture.
impl ProductFamily {
    /// Applies the edit that `create_edit(group index, entries)` gives to each group of one component.
    fn edit_groups<'a>(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        mut create_edit: impl FnMut(usize, Range<usize>) -> ComponentEdit<'a>,
    ) -> Vec<GroupParameters> {
        let groups = self.groups.iter().zip(&parameters.groups).enumerate();
        groups
            .map(|(number, (group, own))| {
                group.family.edit_component((own, index), create_edit(number, group.entries.clone()))
            })
            .collect()
    }

    fn create_edited<'a>(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        create_edit: impl FnMut(usize, Range<usize>) -> ComponentEdit<'a>,
    ) -> MixtureParameters {
        MixtureParameters {
            log_odds: parameters.select_log_odds(&[index]),
            ..MixtureParameters::new(
                vec![parameters.weights[index]],
                self.edit_groups(parameters, index, create_edit),
            )
        }
    }

    /// The component nearest to `moments`, with what those leave open taken from the one at `index`.
    pub fn create_from_moments(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        moments: &Moments,
    ) -> MixtureParameters {
        let groups = self.edit_groups(parameters, index, |_, entries| {
            ComponentEdit::MatchMoments(moments.select_range(entries))
        });
        MixtureParameters {
            log_odds: parameters.select_log_odds(&[index]),
            ..MixtureParameters::new(vec![moments.weight], groups)
        }
    }

    /// A component like the one at `index`, for the neighbourhood of `point`.
    pub fn create_at_point(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        point: &[f64],
    ) -> MixtureParameters {
        self.create_edited(parameters, index, |_, entries| ComponentEdit::InitializeAtPoint(&point[entries]))
    }

    /// The first component, with what few rows cannot estimate moved `fraction` of the way to `anchor`.
    pub fn create_regularized(
        &self,
        component: &MixtureParameters,
        anchor: &MixtureParameters,
        fraction: f64,
    ) -> MixtureParameters {
        self.create_edited(component, 0, |group, _| ComponentEdit::Regularize {
            anchor: &anchor.groups[group],
            fraction,
        })
    }

    pub fn create_merged(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        other_index: usize,
    ) -> MixtureParameters {
        let weight = parameters.weights[index] + parameters.weights[other_index];
        let fraction = if weight > 0.0 { parameters.weights[other_index] / weight } else { 0.5 };
        self.create_edited(parameters, index, |_, _| ComponentEdit::Merge { other_index, fraction })
            .normalize_weights(weight)
    }

    /// Splits a component in two. The second half comes last.
    pub fn split_component(&self, parameters: &MixtureParameters, index: usize) -> MixtureParameters {
        let groups = self.edit_groups(parameters, index, |_, _| ComponentEdit::Split);
        parameters.replace_component(
            index,
            MixtureParameters {
                log_odds: parameters.select_log_odds(&[index; 2]),
                ..MixtureParameters::new(vec![parameters.weights[index] / 2.0; 2], groups)
            },
        )
    }

    /// Changes a component's mean or covariance, as far as its family allows.
    pub fn edit_moments(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        edit: impl FnOnce(&mut Moments),
    ) -> MixtureParameters {
        let mut moments = self.compute_moments(parameters, index);
        edit(&mut moments);
        parameters.replace_component(index, self.create_from_moments(parameters, index, &moments))
    }

    /// Multiplies a component's covariance by `factor`, where its family has a dispersion.
    pub fn scale_dispersion(
        &self,
        parameters: &MixtureParameters,
        index: usize,
        factor: f64,
    ) -> MixtureParameters {
        self.edit_moments(parameters, index, |moments| moments.covariance.scale(factor))
    }

    /// Moves every component off any boundary that EM cannot leave.
    pub fn release_boundaries(
        &self,
        parameters: &MixtureParameters,
        overall: &MixtureParameters,
    ) -> MixtureParameters {
        self.map_components(parameters, |index| {
            self.create_edited(parameters, index, |group, _| ComponentEdit::ReleaseBoundary {
                overall: &overall.groups[group],
            })
        })
    }

    /// Moves every mean at random by up to `size` standard deviations.
    pub fn perturb_components(
        &self,
        parameters: &MixtureParameters,
        size: f64,
        rng: &mut SeededRng,
    ) -> MixtureParameters {
        self.map_components(parameters, |index| {
            let groups = self.groups.iter().zip(&parameters.groups);
            let perturbed = groups.map(|(group, own)| {
                group.family.edit_component((own, index), ComponentEdit::Perturb { size, rng })
            });
            MixtureParameters::new(vec![parameters.weights[index]], perturbed.collect())
        })
    }

    fn map_components(
        &self,
        parameters: &MixtureParameters,
        create_component: impl FnMut(usize) -> MixtureParameters,
    ) -> MixtureParameters {
        parameters
            .select_components(&[])
            .concatenate(&(0..parameters.k()).map(create_component).collect::<Vec<_>>())
    }

    /// The parameters `fraction` of the way from `from` to `to`. Outside 0 to 1 they may be invalid.
    pub fn interpolate_parameters(
        &self,
        from: &MixtureParameters,
        to: &MixtureParameters,
        fraction: f64,
    ) -> MixtureParameters {
        let groups = self.groups.iter().zip(from.groups.iter().zip(&to.groups));
        let mut result = from.with_groups(
            groups
                .map(|(group, (from, to))| group.family.interpolate_parameters(from, to, fraction))
                .collect(),
        );
        result
            .weights
            .iter_mut()
            .zip(&to.weights)
            .for_each(|(weight, to)| *weight += fraction * (to - *weight));
        result.chain = from
            .chain
            .as_ref()
            .zip(to.chain.as_ref())
            .map(|(from, to)| from.interpolate(to, fraction).into());
        if let Some(gating) = &self.gating {
            let interpolate = |index: usize| {
                let pairs = gating.get_logit(from, index).into_iter().zip(gating.get_logit(to, index));
                pairs.map(|(from, to)| from + fraction * (to - from)).collect()
            };
            gating.set_logits(&mut result, (0..from.k()).map(interpolate).collect());
        }
        result
    }

    /// The parameters that `mixture` summarises. What a summary leaves open is taken from `template`.
    pub fn match_summary(&self, mixture: &Mixture, template: &MixtureParameters) -> MixtureParameters {
        let match_component = |(index, component): (usize, &super::summary::Component)| {
            let index = index.min(template.k() - 1);
            self.create_from_moments(
                template,
                index,
                &component.to_moments(self.compute_moments(template, index)),
            )
        };
        let components: Vec<_> = mixture.components.iter().enumerate().map(match_component).collect();
        let MixtureParameters { groups, log_odds, .. } =
            template.select_components(&[]).concatenate(&components);
        let parameters = MixtureParameters {
            weights: mixture.weights().collect(),
            groups,
            log_odds,
            chain: template.chain.clone().filter(|_| template.k() == mixture.k()),
            noise_ranges: mixture.noise.as_ref().map(|noise| noise.ranges.clone()),
            classes: template.classes.clone().filter(|classes| classes.len() == mixture.k()),
        };
        self.convert_truncated_weights(&parameters, 1)
    }
}
