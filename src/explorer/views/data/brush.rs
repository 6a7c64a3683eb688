//! The cursor of the Data view, and the edits that it makes.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::error::Result;
use crate::explorer::state::controller::RunController;
use crate::explorer::widgets::format::format_at_scale;
use crate::family::Scale;
use crate::figure::{Axis, ColorRole, Mark, Plot, Point, Stroke};
use crate::numeric::create_stream;

/// The fraction of each axis by which an arrow key moves the cursor. It is about one cell at 80×24.
const CURSOR_STEPS: [f64; 2] = [0.025, 0.06];
const SPRAY_POINT_COUNT: usize = 8;

pub struct Brush {
    /// The controller's generation that the rest is for.
    generation: u64,
    /// Columns, never principal components, which would turn as points are added. Equal for a histogram.
    columns: [usize; 2],
    scales: [Scale; 2],
    /// They grow with the data but never shrink, so that the picture stays still under the cursor.
    axes: [Axis; 2],
    cursor: Point,
    /// As a fraction of each axis.
    radius: f64,
}

impl Brush {
    /// Keeps `previous` if it is for the same columns. `None` for data that have no axes.
    pub fn fit_to_data(previous: Option<Self>, controller: &RunController) -> Option<Self> {
        let (dataset, projections) = (&controller.dataset, &controller.dataset.plot_data.projections);
        let last_column = dataset.plot_data.sample.column_count.checked_sub(1)?;
        let columns = controller
            .display
            .axes
            .filter(|axes| axes.iter().all(|&axis| axis <= last_column))
            .unwrap_or([0, last_column.min(1)]);
        let data_axes = columns.map(|column| projections[column].axis.clone());
        let Some(mut brush) =
            previous.filter(|brush| (brush.generation, brush.columns) == (controller.generation, columns))
        else {
            let axes = data_axes.map(|axis| axis.with_padding(0.15));
            let cursor = axes.each_ref().map(|axis| axis.denormalize(0.5));
            let scales = columns.map(|column| dataset.family().get_scale(column));
            return Some(Self {
                generation: controller.generation,
                columns,
                scales,
                axes,
                cursor,
                radius: 0.1,
            });
        };
        for (axis, data_axis) in brush.axes.iter_mut().zip(data_axes) {
            // The data's axis is padded, so only its core counts.
            let core = data_axis.with_padding(-0.07);
            (axis.low, axis.high) = (axis.low.min(core.low), axis.high.max(core.high));
        }
        Some(brush)
    }

    pub fn columns(&self) -> [usize; 2] {
        self.columns
    }

    /// The indices of the axes that stand for a column.
    fn list_axes(&self) -> std::ops::Range<usize> {
        0..if self.columns[0] == self.columns[1] { 1 } else { 2 }
    }

    pub fn move_cursor(&mut self, right: isize, up: isize) {
        let steps = [right, up];
        self.set_cursor([0, 1].map(|index| {
            self.cursor[index] + steps[index] as f64 * CURSOR_STEPS[index] * self.axes[index].span()
        }));
    }

    pub fn set_cursor(&mut self, point: Point) {
        self.cursor = [0, 1].map(|index| point[index].clamp(self.axes[index].low, self.axes[index].high));
    }

    pub fn scale_radius(&mut self, step: isize) {
        self.radius = (self.radius * 1.25f64.powi(step as i32)).clamp(0.02, 0.4);
    }

    pub fn format_cursor(&self) -> String {
        let format_coordinate = |index: usize| {
            let [value, nearby] = [0.0, self.axes[index].span() / 10.0]
                .map(|offset| self.scales[index].to_data_units(self.cursor[index] + offset));
            format_at_scale(value, nearby - value)
        };
        format!("({})", self.list_axes().map(format_coordinate).collect::<Vec<_>>().join(", "))
    }

    /// The distance of a point from the cursor, in fractions of the axes. NaN if a coordinate is missing.
    fn measure_distance(&self, get_coordinate: impl Fn(usize) -> f64) -> f64 {
        let offsets = self
            .list_axes()
            .map(|index| (get_coordinate(index) - self.cursor[index]) / self.axes[index].span());
        offsets.map(|offset| offset * offset).sum::<f64>().sqrt()
    }

    /// Adds a point at each offset from the cursor, in radii. The columns that are not plotted are drawn from
    /// the nearest component.
    fn add_points(&self, point_count: usize, spread: f64, controller: &mut RunController) -> Result<()> {
        let Some(components) = controller.displayed_model().map(|model| model.list_moments()) else {
            return Ok(());
        };
        let get_distance =
            |index: usize| self.measure_distance(|axis| components[index].mean[self.columns[axis]]);
        let nearest = &components[(0..components.len())
            .min_by(|&left, &right| get_distance(left).total_cmp(&get_distance(right)))
            .unwrap_or(0)];
        // Seeded by the table's size, so that a lesson sprays the same points every time.
        let mut random = create_stream(0, controller.copy_cells()?.rows.len() as u64);
        let mut draw_normal = || random.sample::<f64, _>(StandardNormal);
        let create_point = |_| {
            let mut point: Vec<f64> = nearest
                .mean
                .iter()
                .enumerate()
                .map(|(entry, mean)| mean + nearest.deviation(entry) * draw_normal())
                .collect();
            self.list_axes().for_each(|index| {
                point[self.columns[index]] =
                    self.cursor[index] + spread * self.axes[index].span() * draw_normal()
            });
            point
        };
        controller.add_points(&(0..point_count).map(create_point).collect::<Vec<_>>())
    }

    pub fn add_point(&self, controller: &mut RunController) -> Result<()> {
        self.add_points(1, 0.0, controller)
    }

    /// The brush's outline is at two standard deviations of the cloud, as a component's ellipse is.
    pub fn spray_points(&self, controller: &mut RunController) -> Result<()> {
        self.add_points(SPRAY_POINT_COUNT, self.radius / 2.0, controller)
    }

    /// `select` maps the rows' distances from the cursor to whether each is deleted.
    fn delete_points(
        &self,
        controller: &mut RunController,
        select: impl FnOnce(&[f64]) -> Vec<bool>,
    ) -> Result<()> {
        let (mut cells, positions) = (controller.copy_cells()?, controller.list_fitted_positions()?);
        let measure_row = |row: &Vec<String>| {
            self.measure_distance(|axis| {
                self.scales[axis].to_position(row[positions[self.columns[axis]]].parse().unwrap_or(f64::NAN))
            })
        };
        let is_deleted = select(&cells.rows.iter().map(measure_row).collect::<Vec<_>>());
        if !is_deleted.contains(&true) {
            return Ok(());
        }
        let mut is_deleted = is_deleted.into_iter();
        cells.rows.retain(|_| is_deleted.next() == Some(false));
        controller.replace_cells(cells)
    }

    pub fn erase_points(&self, controller: &mut RunController) -> Result<()> {
        self.delete_points(controller, |distances| {
            distances.iter().map(|&distance| distance <= self.radius).collect()
        })
    }

    pub fn delete_nearest_point(&self, controller: &mut RunController) -> Result<()> {
        self.delete_points(controller, |distances| {
            let minimum = distances.iter().copied().fold(f64::NAN, f64::min);
            let nearest = distances.iter().position(|&distance| distance == minimum);
            (0..distances.len()).map(|row| Some(row) == nearest).collect()
        })
    }

    /// Gives the plot the brush's axes, the cursor, and with `has_outline` the extent of the brush.
    pub fn add_to_plot(&self, plot: &mut Plot, has_outline: bool) {
        let is_histogram = self.list_axes().len() == 1;
        (plot.x.low, plot.x.high) = (self.axes[0].low, self.axes[0].high);
        // The strip was computed for the data's own axis.
        plot.strip.clear();
        if !is_histogram {
            (plot.y.low, plot.y.high) = (self.axes[1].low, self.axes[1].high);
        }
        let center = [self.cursor[0], if is_histogram { plot.y.denormalize(0.93) } else { self.cursor[1] }];
        let radii =
            [self.radius * plot.x.span(), if is_histogram { 0.0 } else { self.radius * plot.y.span() }];
        if is_histogram {
            plot.add_line([[center[0], plot.y.low], center], ColorRole::Plain, Stroke::Dashed);
        }
        if has_outline {
            let angles = (0..=36).map(|step| TAU * f64::from(step) / 36.0);
            plot.add_line(
                angles.map(|angle| [center[0] + radii[0] * angle.cos(), center[1] + radii[1] * angle.sin()]),
                ColorRole::Plain,
                Stroke::Solid,
            );
        }
        plot.marks.push(Mark::Badge(center, "+".to_owned(), ColorRole::Plain));
    }
}
