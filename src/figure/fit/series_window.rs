//! The part of a series that is shown.

use std::ops::Range;

const MIN_WINDOW_ROWS: usize = 16;

/// Its rows are counted from the end, so that a growing log scrolls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SeriesWindow {
    len: usize,
    rows_after: usize,
}

impl SeriesWindow {
    pub const WHOLE: Self = Self { len: usize::MAX, rows_after: 0 };

    pub(super) fn to_range(self, row_count: usize) -> Range<usize> {
        let len = self.len.min(row_count);
        let end = row_count.saturating_sub(self.rows_after).max(len);
        end - len..end
    }

    /// Doubles the length for each step. A window at the end stays there, and any other keeps its centre.
    pub fn zoom(self, step: isize, row_count: usize) -> Self {
        let range = self.to_range(row_count);
        let len = ((range.len() as f64 * 2f64.powi(step as i32)) as usize).max(MIN_WINDOW_ROWS);
        let end = if range.end == row_count { row_count } else { range.start + range.len() / 2 + len / 2 };
        if len >= row_count { Self::WHOLE } else { Self { len, rows_after: row_count.saturating_sub(end) } }
    }

    /// Moves a quarter of the length for each step.
    pub fn pan(self, step: isize, row_count: usize) -> Self {
        let range = self.to_range(row_count);
        let offset = step.saturating_mul(range.len() as isize / 4);
        Self { rows_after: row_count.saturating_sub(range.end.saturating_add_signed(offset)), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_stays_inside_the_rows_and_follows_their_end() {
        let half = SeriesWindow::WHOLE.zoom(-1, 400);
        assert_eq!((half.to_range(400), half.to_range(500)), (200..400, 300..500));
        assert_eq!(half.pan(-1, 400).zoom(-1, 400).to_range(400), 200..300);
        assert_eq!((half.pan(-9, 400).to_range(400), half.pan(9, 400).to_range(400)), (0..200, 200..400));
        assert_eq!(half.pan(-9, 400).pan(1, 400).to_range(400), 50..250);
        assert_eq!(half.zoom(1, 400), SeriesWindow::WHOLE);
    }
}
