//! Heaps: values that stand far above a level background, as round numbers do when people estimate.

/// One of a row of heaps.
#[derive(Debug, Clone)]
pub struct Heap {
    pub value: f64,
    /// The fraction of the rows by which it exceeds its neighbours.
    pub fraction: f64,
    /// The distance to the next heap.
    pub spacing: f64,
}

/// The heaps among a column's distinct values, given rising and with their counts.
pub fn find_heaps(values: &[(f64, f64)]) -> Vec<Heap> {
    let beside = |index: usize| values[index - 1].1.max(values[index + 1].1);
    let stands_out = |&index: &usize| {
        let [far_left, left, count, right, far_right] =
            std::array::from_fn(|offset| values[index + offset - 2].1);
        let beside = beside(index);
        // A narrow group has sloping shoulders where a heap has level ones.
        count > 1.15 * beside
            && count - beside > 3.0 * (count + beside).sqrt()
            && far_left + far_right > 0.5 * (left + right)
    };
    let peaks: Vec<usize> = (2..values.len().saturating_sub(2)).filter(stands_out).collect();
    let total: f64 = values.iter().map(|value| value.1).sum();
    let mut heaps = Vec::new();
    for pair in peaks.windows(2) {
        let (low, spacing) = (values[pair[0]].0, values[pair[1]].0 - values[pair[0]].0);
        let between = &values[pair[0] + 1..pair[1]];
        let is_midway = |value: &&(f64, f64)| ((value.0 - low) / spacing - 0.5).abs() < 0.26;
        let midway: f64 = between.iter().filter(is_midway).map(|value| value.1).sum();
        // With a valley between them, two peaks are two groups.
        if midway >= 0.3 * between.iter().map(|value| value.1).sum::<f64>() {
            let heap = |&index: &usize| Heap {
                value: values[index].0,
                fraction: (values[index].1 - beside(index)) / total,
                spacing,
            };
            heaps.extend(pair.iter().map(heap));
        }
    }
    // One pair may be two favourite values. A habit of rounding makes more.
    if heaps.len() > 2 { heaps } else { Vec::new() }
}
