//! Each subject's rows as a line.

use std::ops::Range;

use super::plot_options::PlotOptions;
use super::projection::Projection;
use super::sample::RowSample;
use crate::data::{Dataset, NumberColumn, Units};
use crate::family::Scale;
use crate::figure::{ColorRole, Mark, Point, Stroke};
use crate::numeric::sample_evenly;

/// More lines would hide each other.
const MAX_SUBJECTS: usize = 120;
const MAX_SUBJECT_ROWS: usize = 100;

/// The rows of evenly spaced subjects.
#[derive(Clone)]
pub struct Trajectories {
    sample: RowSample,
    subjects: Units,
}

impl Trajectories {
    pub fn new(dataset: &Dataset, columns: &[(&NumberColumn, Scale)], subjects: &NumberColumn) -> Self {
        let mut rows: Vec<u32> =
            (0..dataset.rows() as u32).filter(|&row| dataset.is_fitted(row as usize)).collect();
        let units = Units::group_rows(&mut rows, Some(subjects));
        let list_rows = |unit: usize| {
            let subject_rows = &rows[units.get_range(unit)];
            sample_evenly(subject_rows.len(), MAX_SUBJECT_ROWS)
                .map(move |index| (unit, subject_rows[index] as usize))
        };
        let (keys, rows): (Vec<usize>, Vec<usize>) =
            sample_evenly(units.len(), MAX_SUBJECTS).flat_map(list_rows).unzip();
        Self { sample: RowSample::from_rows(dataset, columns, rows), subjects: Units::from_keys(keys) }
    }

    /// A line along the first projection for each subject, or a point if it has one row. `color_classes` may
    /// replace the colours of the responsibilities.
    pub fn create_marks(
        &self,
        plot_options: &PlotOptions,
        projections: &[Projection; 2],
        color_classes: impl Fn(&RowSample) -> Option<Vec<ColorRole>>,
    ) -> Vec<Mark> {
        let colors = color_classes(&self.sample)
            .unwrap_or_else(|| self.sample.color_rows(plot_options.judge, plot_options.hard));
        let points: Vec<Point> = self.sample.project_points(projections).collect();
        let create_mark = |range: Range<usize>| {
            let (color, mut line) = (colors[range.start], points[range].to_vec());
            line.retain(|point| point.iter().all(|value| value.is_finite()));
            line.sort_by(|left, right| left[0].total_cmp(&right[0]));
            // In cells every line is as wide as a class's curve, which must stand out by its colour.
            let dimmed = color
                .series()
                .filter(|_| plot_options.available_size.is_some())
                .map_or(color, |series| ColorRole::Shade(series, 2));
            match line[..] {
                [point] => Mark::Points(vec![(point, color)]),
                _ => Mark::Line(line, dimmed, Stroke::Hairline),
            }
        };
        self.subjects.list_ranges().map(create_mark).collect()
    }
}
