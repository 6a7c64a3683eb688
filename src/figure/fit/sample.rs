//! The rows that a scatter draws, and their colours.

use crate::data::{CategoryColumn, Dataset, NumberColumn, UNKNOWN};
use crate::family::Scale;
use crate::figure::ColorRole;
use crate::mixture::Model;
use crate::numeric::sample_evenly;

/// Rows are scored this many at a time, which keeps the work on the calling thread and in its cache.
const CHUNK_ROWS: usize = 8192;

/// Evenly spaced rows, with their positions on each column's axis.
#[derive(Clone)]
pub struct RowSample {
    dataset: Dataset,
    pub rows: Vec<usize>,
    /// `rows.len()` × `column_count`, row by row.
    positions: Vec<f64>,
    pub column_count: usize,
}

impl RowSample {
    /// At most `max_count` of the rows that take part in the fit.
    pub fn new(dataset: &Dataset, columns: &[(&NumberColumn, Scale)], max_count: usize) -> Self {
        let is_fitted = |&row: &usize| dataset.is_fitted(row);
        let mut rows: Vec<usize> = sample_evenly(dataset.rows(), max_count).filter(is_fitted).collect();
        if rows.len() < max_count / 2 && dataset.rows() > max_count {
            let all: Vec<usize> = (0..dataset.rows()).filter(is_fitted).collect();
            rows = sample_evenly(all.len(), max_count).map(|index| all[index]).collect();
        }
        Self::from_rows(dataset, columns, rows)
    }

    pub fn from_rows(dataset: &Dataset, columns: &[(&NumberColumn, Scale)], rows: Vec<usize>) -> Self {
        let locate =
            |&row: &usize| columns.iter().map(move |(column, scale)| scale.to_position(column.values[row]));
        let positions = rows.iter().flat_map(locate).collect();
        Self { dataset: dataset.clone(), rows, positions, column_count: columns.len() }
    }

    pub fn list_points(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.positions.chunks_exact(self.column_count.max(1))
    }

    /// Each row's colour: its responsibilities under `model` given any known label, or else that label, or else grey.
    pub fn color_rows(&self, model: Option<&Model>, is_hard: bool) -> Vec<ColorRole> {
        let get_label = |row: usize| {
            Some(self.dataset.labels.as_ref()?.codes[row] as usize).filter(|&code| code != UNKNOWN as usize)
        };
        let mut colors: Vec<ColorRole> =
            self.rows.iter().map(|&row| get_label(row).map_or(ColorRole::Muted, ColorRole::Series)).collect();
        for (rows, colors) in self.rows.chunks(CHUNK_ROWS).zip(colors.chunks_mut(CHUNK_ROWS)) {
            let Some(model) = model else { break };
            let Ok(scores) = model.score(&self.dataset.groups, rows.iter().copied()) else { continue };
            for (index, color) in colors.iter_mut().enumerate() {
                let responsibilities = scores.responsibilities(index);
                let known =
                    get_label(rows[index]).map(|class| model.condition_on_class(responsibilities, class));
                let responsibilities = known.as_deref().unwrap_or(responsibilities);
                let merged = model.clusters().map(|_| model.sum_by_cluster(responsibilities));
                let blend = ColorRole::from_responsibilities(
                    merged.as_deref().unwrap_or(responsibilities),
                    model.count_clusters(),
                );
                *color = blend.series().filter(|_| is_hard).map_or(blend, ColorRole::Series);
            }
        }

        colors
    }

    /// Each row's colour by its level in `classes`, given the colour of each class.
    pub fn color_classes(&self, classes: &CategoryColumn, class_colors: &[ColorRole]) -> Vec<ColorRole> {
        let find_color = |row: usize| class_colors.get(classes.codes[row] as usize).copied();
        self.rows.iter().map(|&row| find_color(row).unwrap_or(ColorRole::Muted)).collect()
    }
}
