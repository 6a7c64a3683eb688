//! The Kaplan–Meier estimate of survival from weighted, right-censored times.

use crate::data::{Dataset, NumberColumn};
use crate::family::Scale;
use crate::figure::Point;
use crate::mixture::ProductFamily;

/// Steps smaller than this fraction of both axes are merged, so that drawing does not depend on the row count.
const STEP_RESOLUTION: f64 = 1e-3;
/// The least distance between two marks of censoring, as a fraction of the range of the times.
const CENSORING_RESOLUTION: f64 = 6e-3;

#[derive(Debug, Clone, Copy)]
struct Observation {
    time: f64,
    is_censored: bool,
    weight: f64,
}

#[derive(Debug, Clone)]
pub(super) struct KaplanMeier {
    /// Each time and the survival from then on, from the time origin to the end of the follow-up.
    pub steps: Vec<Point>,
    /// The points of the curve at which rows are censored.
    pub censored: Vec<Point>,
}

impl KaplanMeier {
    /// A row with a finite upper bound counts as an event at its value. `None` if no row has a time.
    pub fn from_column(dataset: &Dataset, column: &NumberColumn) -> Option<Self> {
        let read_row = |row: usize| Observation {
            time: column.values[row],
            is_censored: column.get_interval(row).is_some_and(|[_, upper]| upper.is_infinite()),
            weight: dataset.get_weight(row),
        };
        Self::from_observations((0..dataset.rows()).map(read_row).collect())
    }

    fn from_observations(mut rows: Vec<Observation>) -> Option<Self> {
        rows.retain(|row| row.time.is_finite() && row.weight > 0.0);
        // A row that is censored at the time of an event is still at risk of it.
        rows.sort_unstable_by(|a, b| a.time.total_cmp(&b.time).then(a.is_censored.cmp(&b.is_censored)));
        let (origin, end) = (rows.first()?.time.min(0.0), rows.last()?.time);
        let later_weights = sum_later_weights(rows.iter().map(|row| row.weight));
        let (mut steps, mut censored, mut survival) = (vec![[origin, 1.0]], Vec::<Point>::new(), 1.0);
        for (index, (row, later_weight)) in rows.iter().zip(later_weights).enumerate() {
            if !row.is_censored {
                survival *= later_weight / (later_weight + row.weight);
            }
            let is_apart = |[time, _]: Point, resolution: f64| row.time - time > resolution * (end - origin);
            if row.is_censored && censored.last().is_none_or(|&last| is_apart(last, CENSORING_RESOLUTION)) {
                censored.push([row.time, survival]);
            }
            let (last, next) = (steps[steps.len() - 1], rows.get(index + 1));
            let is_visible = |next: &Observation| {
                let is_held = next.time - last[0] > STEP_RESOLUTION * (end - origin);
                next.time > row.time
                    && survival < last[1]
                    && (is_held || last[1] - survival > STEP_RESOLUTION)
            };
            if next.is_none_or(is_visible) {
                steps.push([row.time, survival]);
            }
        }
        Some(Self { steps, censored })
    }

    /// The time origin and the end of the follow-up.
    pub fn get_range(&self) -> [f64; 2] {
        [self.steps[0][0], self.steps[self.steps.len() - 1][0]]
    }

    /// The corners of the staircase.
    pub fn list_vertices(&self) -> Vec<Point> {
        let corners = self.steps.windows(2).flat_map(|pair| [[pair[1][0], pair[0][1]], pair[1]]);
        std::iter::once(self.steps[0]).chain(corners).collect()
    }
}

/// The entry whose values `--event` censors.
pub(super) fn find_time_entry(family: &ProductFamily) -> Option<usize> {
    let has_events = |&entry: &usize| {
        let layout = &family.spec.groups[family.locate_entry(entry).0].layout;
        layout.observation.event.is_some() && layout.is_incomplete()
    };
    (0..family.count_entries())
        .take_while(|&entry| family.get_scale(entry) != Scale::Probability)
        .find(has_events)
}

/// The sum of the weights after each one. Summing from the end makes the last exactly 0.
pub(super) fn sum_later_weights(weights: impl DoubleEndedIterator<Item = f64>) -> Vec<f64> {
    let accumulate = |sum: &mut f64, weight: f64| Some(std::mem::replace(sum, *sum + weight));
    let mut sums: Vec<f64> = weights.rev().scan(0.0, accumulate).collect();
    sums.reverse();
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimate_survival(rows: impl IntoIterator<Item = (f64, bool, f64)>) -> KaplanMeier {
        let rows =
            rows.into_iter().map(|(time, is_censored, weight)| Observation { time, is_censored, weight });
        KaplanMeier::from_observations(rows.collect()).unwrap()
    }

    #[test]
    fn weights_count_and_a_tied_censored_row_is_at_risk() {
        let estimate = estimate_survival([
            (9.0, true, 1.0),
            (2.0, true, 2.0),
            (2.0, false, 2.0),
            (5.0, false, 3.0),
            (7.0, false, 0.0),
        ]);
        assert_eq!(estimate.steps, [[0.0, 1.0], [2.0, 0.75], [5.0, 0.1875], [9.0, 0.1875]]);
        assert_eq!(estimate.censored, [[2.0, 0.75], [9.0, 0.1875]]);
    }

    #[test]
    fn many_rows_give_few_steps_on_the_same_curve() {
        let steps = estimate_survival((1..=50_000).map(|time| (f64::from(time), false, 1.0))).steps;
        assert!((500..2500).contains(&steps.len()));
        assert!(steps.iter().all(|[time, survival]| (1.0 - time / 50_000.0 - survival).abs() < 1e-9));
    }
}
