//! A plane of starts: two coordinates of a mixture vary, and the other parameters stay fixed.

use std::sync::Arc;

use crate::data::Term;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::parameters::{format_component_number, move_mean, project_mean};
use crate::family::Scale;
use crate::figure::{Axis, PlotData, Point, Projection, Subject};
use crate::mixture::{MixtureParameters, ProductFamily};
use crate::text::Precision;

/// The distance of a rug from the edge of the plane, as a fraction of the axis.
const RUG_OFFSET: f64 = 0.01;

#[derive(Clone, PartialEq)]
pub struct Plane {
    /// The component whose mean varies along each axis.
    components: [usize; 2],
    pub projections: [Projection; 2],
    family: Arc<ProductFamily>,
    /// For a regression, a term and two of its values. The coordinates are the mean responses there.
    line_ends: Option<(usize, [f64; 2])>,
}

impl Plane {
    /// On a scatter, the selected mean moves over the plane. Otherwise it and the next mean move along one
    /// axis each. The error says why there is no plane.
    pub fn from_controller(controller: &RunController) -> Result<Self, &'static str> {
        let (dataset, component_count) = (&controller.dataset, controller.config.model.component_count);
        let (plot_data, first) = (&dataset.plot_data, controller.display.active_component());
        if let Some(predictors) = dataset.family().spec.get_predictors() {
            return Ok(Self::from_regression(controller, &predictors.list_terms()));
        }
        let pair = if component_count > 1 {
            Ok([first, (first + 1) % component_count])
        } else {
            Err("One component has one basin. Press + for more.")
        };
        let (components, mut projections) = match controller.display.axes.or(plot_data.plane()) {
            Some([x, y]) => (
                if x == y { pair? } else { [first; 2] },
                [x, y].map(|index| plot_data.projections[index].clone()),
            ),
            None if plot_data.subject == Subject::Topics => {
                return Err(
                    "Topics have no two coordinates that matter more than the rest. Press 2 for their optima.",
                );
            }
            None => {
                let entry = dataset.find_most_variable_entry();
                let axis = Axis::new(format!("P({})", dataset.template.get_entry_label(entry)), 0.0, 1.0);
                (pair?, [(); 2].map(|()| Projection::column(entry, axis.clone())))
            }
        };
        let model = controller.displayed_model();
        for (direction, component) in projections.iter_mut().zip(components) {
            direction.axis.name = format!(
                "mean {}: {}",
                format_component_number(model.as_ref(), component),
                direction.axis.name
            );
            if matches!(direction.to_linear_form().0[..], [(entry, _)] if dataset.family().get_scale(entry) == Scale::Count)
            {
                direction.axis.low = direction.axis.low.max(0.0);
            }
        }
        Ok(Self { components, projections, family: dataset.template.product.clone(), line_ends: None })
    }

    /// The two ends of the selected line move up and down, along the plotted term.
    fn from_regression(controller: &RunController, terms: &[Term]) -> Self {
        let (dataset, component) = (&controller.dataset, controller.display.active_component());
        let plotted = controller
            .display
            .axes
            .into_iter()
            .chain(dataset.plot_data.plane())
            .flatten()
            .find(|&axis| axis < terms.len());
        let entry = plotted.unwrap_or(0);
        let (term, axis) = (&terms[entry], &dataset.plot_data.projections[entry].axis);
        let ends = if term.is_indicator() {
            [0.0, 1.0]
        } else {
            [0.2, 0.8].map(|fraction| axis.denormalize(fraction))
        };
        let projections = ends.map(|position| {
            let mut direction = dataset.plot_data.projections[terms.len()].clone();
            direction.axis.name = format!(
                "line {} at {} = {}",
                format_component_number(controller.displayed_model().as_ref(), component),
                term.name,
                Precision::from_spreads([axis.span()]).coarser().format(position)
            );
            direction
        });
        Self {
            components: [component; 2],
            projections,
            family: dataset.template.product.clone(),
            line_ends: Some((entry, ends)),
        }
    }

    /// At most about `max_count` of the rows: where they lie if one mean moves over the plane, or else as a rug
    /// along each axis. Empty if the axes are not those of the data.
    pub fn locate_rows(&self, plot_data: &PlotData, max_count: usize) -> Vec<Point> {
        if self.line_ends.is_some() || plot_data.plane().is_none() {
            return Vec::new();
        }
        let stride = plot_data.sample.rows.len() / max_count.max(1) + 1;
        let rows = plot_data.sample.list_points().step_by(stride);
        let points = rows.map(|row| self.projections.each_ref().map(|projection| projection.of(row)));
        if self.components[0] == self.components[1] {
            return points.collect();
        }
        let [left, bottom] = self.denormalize([RUG_OFFSET; 2]);
        points.flat_map(|[x, y]| [[x, bottom], [left, y]]).collect()
    }

    /// Restricts each axis to a range of fractions of its extent.
    pub fn crop(mut self, ranges: [[f64; 2]; 2]) -> Self {
        for (Projection { axis, .. }, [low, high]) in self.projections.iter_mut().zip(ranges) {
            (axis.low, axis.high) = (axis.denormalize(low), axis.denormalize(high));
        }
        self
    }

    /// The point at these fractions of the axes.
    pub fn denormalize(&self, fractions: Point) -> Point {
        [0, 1].map(|index| self.projections[index].axis.denormalize(fractions[index]))
    }

    pub fn normalize(&self, point: Point) -> Point {
        [0, 1].map(|index| self.projections[index].axis.normalize(point[index]))
    }

    /// The center of a cell of a grid whose rows run from the top.
    pub fn locate_cell(&self, [column, row]: [usize; 2], [column_count, row_count]: [usize; 2]) -> Point {
        self.denormalize([
            (column as f64 + 0.5) / column_count as f64,
            1.0 - (row as f64 + 0.5) / row_count as f64,
        ])
    }

    pub fn project(&self, mixture: &MixtureParameters) -> Point {
        if let Some((entry, ends)) = self.line_ends.filter(|_| self.components[0] < mixture.k()) {
            let heights = self.family.predict_along_term(mixture, self.components[0], entry, &ends);
            return [heights[0], heights[1]];
        }
        [0, 1].map(|index| {
            project_mean(&self.family, mixture, self.components[index], &self.projections[index])
        })
    }

    /// `base`, moved to a point of the plane.
    pub fn create_mixture(&self, base: &MixtureParameters, point: Point) -> MixtureParameters {
        if let Some((entry, ends)) = self.line_ends {
            return self.family.place_line(
                base,
                self.components[0],
                entry,
                [0, 1].map(|end| [ends[end], point[end]]),
            );
        }
        let mut mixture = base.clone();
        for ((&component, direction), coordinate) in self.components.iter().zip(&self.projections).zip(point)
        {
            mixture = move_mean(&self.family, &mixture, component, direction, coordinate);
        }
        mixture
    }
}
