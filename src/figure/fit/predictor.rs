//! The choice of the predictor that a regression is drawn against.

use super::sample::RowSample;
use crate::figure::Point;

/// The number of quantile bins of a term, over which the response is compared.
const BIN_COUNT: usize = 8;

/// The one of the first `term_count` columns on which the response, the last column, depends most. A term with two
/// values shows no slope, so it is chosen only if all are such.
pub fn find_strongest_term(sample: &RowSample, term_count: usize) -> usize {
    let score_term = |term: usize| {
        let pairs = sample.list_points().map(|point| [point[term], point[sample.column_count - 1]]);
        let mut pairs: Vec<Point> = pairs.filter(|pair| pair.iter().all(|value| value.is_finite())).collect();
        pairs.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mean = pairs.iter().map(|pair| pair[1]).sum::<f64>() / pairs.len() as f64;
        // Lines that cross leave the mean flat, and change only the spread.
        let distances: Vec<Point> = pairs.iter().map(|&[x, y]| [x, (y - mean).abs()]).collect();
        let has_slope = pairs.chunk_by(|a, b| a[0] == b[0]).nth(2).is_some();
        (has_slope, compute_explained_fraction(&pairs).max(compute_explained_fraction(&distances)))
    };
    let scores = (0..term_count).rev().map(|term| (term, score_term(term)));
    scores.max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map_or(0, |(term, _)| term)
}

/// The fraction of the variance of y that lies between bins of x. `pairs` are sorted by x.
fn compute_explained_fraction(pairs: &[Point]) -> f64 {
    let mean = pairs.iter().map(|pair| pair[1]).sum::<f64>() / pairs.len() as f64;
    let (mut bins, mut rank) = ([(0.0, 0.0); BIN_COUNT], 0);
    for ties in pairs.chunk_by(|a, b| a[0] == b[0]) {
        let (sum, count) = &mut bins[(rank + ties.len() / 2) * BIN_COUNT / pairs.len()];
        *sum += ties.iter().map(|pair| pair[1] - mean).sum::<f64>();
        *count += ties.len() as f64;
        rank += ties.len();
    }
    let between: f64 = bins.iter().map(|&(sum, count)| sum * sum / f64::max(count, 1.0)).sum();
    between / pairs.iter().map(|pair| (pair[1] - mean).powi(2)).sum::<f64>().max(f64::MIN_POSITIVE)
}
