//! The actions that replace the run: by changing its configuration, or by editing its parameters.

use super::RunController;
use crate::em::{Algorithm, Fixed, Part};
use crate::explorer::action::RunAction;
use crate::explorer::state::list::cycle_choice;
use crate::explorer::state::parameters::{move_mean, project_mean, scale_width};
use crate::explorer::state::player::Phase;
use crate::explorer::state::run_config::{RunConfig, StartOrigin};
use crate::family::Shape;
use crate::figure::Axis;
use crate::mixture::{MixtureParameters, ProductFamily};
use crate::search::{Init, Start};

impl RunController {
    pub fn handle_run_action(&mut self, action: RunAction) {
        let start = self.config.seeded_start;
        match action {
            RunAction::Restart => {
                let end = self.previous_end.take();
                self.change_config(|_| {});
                self.previous_end = end;
            }
            RunAction::NextSeed => {
                let end = self.find_latest_end();
                self.change_config(|config| {
                    config.set_seeded_start(Start { seed: start.seed.wrapping_add(1), ..start })
                });
                self.previous_end = end;
            }
            RunAction::CycleInit => {
                self.change_config(|config| {
                    config.set_seeded_start(Start { init: cycle_choice(Init::ALL, start.init), ..start })
                });
            }
            RunAction::ChangeComponentCount(step) => {
                self.change_config(|config| {
                    config.model.component_count = config.model.component_count.saturating_add_signed(step);
                    config.explicit_start = None;
                });
            }
            RunAction::CycleAlgorithm => {
                self.cycle_setting(Algorithm::ALL, self.config.model.algorithm, |config, algorithm| {
                    config.model.algorithm = algorithm
                });
            }
            RunAction::CycleCovarianceType => self.cycle_covariance_type(),
            RunAction::CycleFixedParameters => self.cycle_fixed_parameters(),
            RunAction::OpenBestFit => self.request_best_fit(),
            RunAction::FindTwins => self.request_twins(),
        }
    }

    /// Applies the next of `choices` that the data and the rest of the configuration allow.
    fn cycle_setting<T: Copy + PartialEq>(
        &mut self,
        choices: &[T],
        current: T,
        apply: impl Fn(&mut RunConfig, T),
    ) {
        let following =
            std::iter::successors(Some(current), |&choice| Some(cycle_choice(choices, choice))).skip(1);
        if following.take(choices.len()).any(|choice| self.change_config(|config| apply(config, choice))) {
            self.notice = None;
        }
    }

    fn cycle_covariance_type(&mut self) {
        let model = &self.config.model;
        let Some(current) = model.covariance_type.filter(|_| model.has_free_covariance_type()) else {
            return self.notify("This model has no covariance type to choose.");
        };
        let mut types = vec![Shape::FULL, Shape::TIED];
        if self.dataset.template.columns().len() > 1 {
            types.extend([Shape::DIAGONAL, Shape::SPHERICAL]);
            types.extend(Shape::ALL.into_iter().filter(|shape| shape.name() == shape.code()));
        }
        self.cycle_setting(&types, current, |config, shape| config.model.covariance_type = Some(shape));
        self.notice = self.config.model.describe_covariance_type();
    }

    /// Fixes the next kind of parameter at its current value: of the selected component, or else of all.
    fn cycle_fixed_parameters(&mut self) {
        let (Some(mixture), selected) = (self.latest_mixture().cloned(), self.display.selected_component)
        else {
            return;
        };
        let parts = [None, Some(Part::Mean), Some(Part::Covariance), Some(Part::Weight)];
        let is_fixed = |&part: &Part| self.config.model.fixed.holds(part, self.display.active_component());
        self.cycle_setting(&parts, parts.into_iter().flatten().find(is_fixed), |config, part| {
            config.model.fixed =
                part.map_or_else(Fixed::default, |part| Fixed::default().and(part, selected));
            config.set_explicit_start(StartOrigin::Manual, mixture.clone());
        });
        let fixed = self.config.model.fixed.to_string();
        self.notify(if fixed.is_empty() {
            "Nothing is fixed.".to_owned()
        } else {
            format!("Fixed: {fixed}. F fixes the next kind.")
        });
    }

    /// The latest parameters, even if the player has not yet evaluated an edit.
    pub fn latest_mixture(&self) -> Option<&MixtureParameters> {
        match self.player.current_frame() {
            Some(_) => self.player.displayed_mixture(),
            None => self.config.explicit_start.as_ref().map(|start| &*start.mixture),
        }
    }

    /// Pauses at iteration 0 of edited parameters, with the responsibilities that they imply.
    pub fn apply_edit(&mut self, mixture: MixtureParameters) {
        if self.start_from(StartOrigin::Manual, mixture) {
            self.player.set_playing(false);
            self.player.phase = Phase::AfterEStep;
        }
    }

    fn edit_selected_component(
        &mut self,
        edit: impl FnOnce(&ProductFamily, &MixtureParameters, usize) -> MixtureParameters,
    ) {
        let index = *self.display.selected_component.get_or_insert(0);
        if let Some(mixture) = self.latest_mixture() {
            self.apply_edit(edit(self.dataset.family(), mixture, index));
        }
    }

    pub(super) fn split_component(&mut self) {
        self.edit_selected_component(ProductFamily::split_component);
    }

    pub(super) fn delete_component(&mut self) {
        if self.display.active_component() < self.dataset.template.labels.len() {
            return self.notify("This component stands for a known class, so it cannot be deleted.");
        }
        if self.config.model.component_count == 1 {
            return self.notify("There must be at least 1 component.");
        }
        self.edit_selected_component(|_, mixture, index| mixture.remove_component(index));
    }

    /// Moves the selected mean. `compute_target` maps an axis index, its axis and the current coordinate to
    /// the new coordinate.
    pub fn move_selected_mean(&mut self, compute_target: impl Fn(usize, &Axis, f64) -> f64) {
        let (Some(axes), dataset) = (self.display.axes, self.dataset.clone()) else { return };
        let axis_count = if self.display.is_histogram() { 1 } else { 2 };
        self.edit_selected_component(|family, mixture, component| {
            let mut mixture = mixture.clone();
            for (axis_index, &direction_index) in axes.iter().enumerate().take(axis_count) {
                let direction = &dataset.plot_data.projections[direction_index];
                let (axis, current) = (&direction.axis, project_mean(family, &mixture, component, direction));
                let target = compute_target(axis_index, axis, current)
                    .clamp(axis.low.min(current), axis.high.max(current));
                mixture = move_mean(family, &mixture, component, direction, target);
            }
            mixture
        });
    }

    pub fn scale_selected_width(&mut self, factor: f64) {
        if self.dataset.has_dispersion() {
            self.edit_selected_component(|family, mixture, index| {
                scale_width(family, mixture, index, factor)
            });
        } else {
            self.notify("These components have no width parameter.");
        }
    }
}
