//! The assignment problem, by the Hungarian method with shortest augmenting paths in O(n²m).

/// For each row of `costs`, the column that it gets in the matching of least total cost.
/// Rows that outnumber the columns get `None`. Non-finite costs count as the largest finite one.
pub fn solve_assignment(costs: &[Vec<f64>]) -> Vec<Option<usize>> {
    let (row_count, column_count) = (costs.len(), costs.first().map_or(0, Vec::len));
    let max_cost = costs.iter().flatten().copied().filter(|cost| cost.is_finite()).fold(0.0, f64::max);
    // Columns of equal cost make the matrix at least square; index `width` is the root of each search.
    let width = column_count.max(row_count);
    let get_cost = |row: usize, column: usize| costs[row].get(column).map_or(0.0, |cost| cost.min(max_cost));
    let (mut row_potentials, mut column_potentials) = (vec![0.0; row_count], vec![0.0; width + 1]);
    let mut matched_rows: Vec<Option<usize>> = vec![None; width + 1];
    for new_row in 0..row_count {
        let (mut slacks, mut parents) = (vec![f64::INFINITY; width], vec![width; width]);
        let (mut is_visited, mut column) = (vec![false; width + 1], width);
        matched_rows[width] = Some(new_row);
        while let Some(row) = matched_rows[column] {
            is_visited[column] = true;
            let (mut min_slack, mut next_column) = (f64::INFINITY, width);
            for other in (0..width).filter(|&other| !is_visited[other]) {
                let slack = get_cost(row, other) - row_potentials[row] - column_potentials[other];
                if slack < slacks[other] {
                    (slacks[other], parents[other]) = (slack, column);
                }
                if slacks[other] < min_slack {
                    (min_slack, next_column) = (slacks[other], other);
                }
            }
            for other in 0..=width {
                match matched_rows[other].filter(|_| is_visited[other]) {
                    Some(row) => {
                        row_potentials[row] += min_slack;
                        column_potentials[other] -= min_slack;
                    }
                    None => slacks[other] -= min_slack,
                }
            }
            column = next_column;
        }
        while column != width {
            matched_rows[column] = matched_rows[parents[column]];
            column = parents[column];
        }
    }
    (0..row_count).map(|row| matched_rows[..column_count].iter().position(|&own| own == Some(row))).collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::numeric::create_stream;

    fn find_min_cost(costs: &[Vec<f64>], used_columns: u32) -> f64 {
        let Some((row, rest)) = costs.split_first() else { return 0.0 };
        let free_columns = (0..row.len()).filter(|column| used_columns >> column & 1 == 0);
        free_columns.map(|j| row[j] + find_min_cost(rest, used_columns | 1 << j)).fold(f64::MAX, f64::min)
    }

    #[test]
    fn matches_exhaustive_search() {
        let rng = &mut create_stream(1, 0);
        for (row_count, column_count) in [(1, 1), (3, 3), (4, 6), (6, 6)].repeat(10) {
            let costs: Vec<Vec<f64>> = (0..row_count)
                .map(|_| (0..column_count).map(|_| rng.random::<f64>() - 0.5).collect())
                .collect();
            let total: f64 =
                solve_assignment(&costs).iter().zip(&costs).map(|(j, row)| row[j.unwrap()]).sum();
            assert!((total - find_min_cost(&costs, 0)).abs() < 1e-12);
        }
    }

    #[test]
    fn surplus_rows_stay_unmatched() {
        assert_eq!(solve_assignment(&[vec![-1.0], vec![-3.0], vec![-2.0]]), [None, Some(0), None]);
    }
}
