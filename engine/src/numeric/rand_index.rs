//! The agreement between two partitions.

/// The adjusted Rand index (Hubert and Arabie, 1985) of a contingency table.
pub fn compute_adjusted_rand_index(counts: &[Vec<f64>]) -> f64 {
    let pairs = |count: f64| count * (count - 1.0) / 2.0;
    let together: f64 = counts.iter().flatten().copied().map(pairs).sum();
    let by_class: f64 = counts.iter().map(|row| pairs(row.iter().sum())).sum();
    let by_component: f64 = (0..counts[0].len()).map(|k| pairs(counts.iter().map(|row| row[k]).sum())).sum();
    let expected = by_class * by_component / pairs(counts.iter().flatten().sum());
    let index = (together - expected) / (by_class.midpoint(by_component) - expected);
    // Only two trivial and equal partitions leave nothing to divide by.
    if index.is_finite() { index } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_matches_a_table_worked_by_hand() {
        // Pairs together 7, by class 13, by component 14, in all 45.
        let counts = [vec![1.0, 1.0, 0.0], vec![1.0, 2.0, 1.0], vec![0.0, 0.0, 4.0]];
        let expected = 13.0 * 14.0 / 45.0;
        assert!((compute_adjusted_rand_index(&counts) - (7.0 - expected) / (13.5 - expected)).abs() < 1e-12);
        assert_eq!(compute_adjusted_rand_index(&[vec![0.0, 5.0], vec![3.0, 0.0]]), 1.0);
    }
}
