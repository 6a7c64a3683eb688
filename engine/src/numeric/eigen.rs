//! Eigendecompositions of covariance matrices, and the plane rotations behind them.

use nalgebra::{DMatrix, DVector};

/// Past this ratio of variances, the QR algorithm's error in a small eigenvalue exceeds a part in 10⁸.
const MAX_QR_VARIANCE_RATIO: f64 = 1e8;
const MAX_SWEEP_COUNT: usize = 30;

/// The eigenvalues of a covariance matrix, and its eigenvectors as columns. Jacobi's method is slower than the QR
/// algorithm, but its accuracy does not depend on the units of the columns (Demmel and Veselić, 1992).
pub fn decompose_covariance(mut matrix: DMatrix<f64>) -> (DVector<f64>, DMatrix<f64>) {
    let (d, variances) = (matrix.nrows(), matrix.diagonal());
    if variances.max() <= MAX_QR_VARIANCE_RATIO * variances.min() {
        let eigen = matrix.symmetric_eigen();
        return (eigen.eigenvalues, eigen.eigenvectors);
    }
    let mut axes = DMatrix::identity(d, d);
    for _ in 0..MAX_SWEEP_COUNT {
        let mut is_diagonal = true;
        for (p, q) in (0..d).flat_map(|q| (0..q).map(move |p| (p, q))) {
            let (first, second, covariance) = (matrix[(p, p)], matrix[(q, q)], matrix[(p, q)]);
            if covariance.abs() > f64::EPSILON * first.abs().sqrt() * second.abs().sqrt() {
                let rotation = ((2.0 * covariance / (first - second)).atan() / 2.0).sin_cos();
                rotate_columns(&mut axes, p, q, rotation);
                rotate_both_sides(&mut matrix, p, q, rotation);
                (matrix[(p, q)], matrix[(q, p)], is_diagonal) = (0.0, 0.0, false);
            }
        }
        if is_diagonal {
            break;
        }
    }
    (matrix.diagonal(), axes)
}

/// Rotates columns p < q into each other.
pub fn rotate_columns(matrix: &mut DMatrix<f64>, p: usize, q: usize, (sin, cos): (f64, f64)) {
    let d = matrix.nrows();
    let (before, after) = matrix.as_mut_slice().split_at_mut(q * d);
    for (a, b) in before[p * d..][..d].iter_mut().zip(after) {
        (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
    }
}

/// Rotates the columns and the rows of a symmetric matrix, whose rows need only be copied from its columns.
pub fn rotate_both_sides(matrix: &mut DMatrix<f64>, p: usize, q: usize, (sin, cos): (f64, f64)) {
    rotate_columns(matrix, p, q, (sin, cos));
    let (d, entries) = (matrix.nrows(), matrix.as_mut_slice());
    for column in [p * d, q * d] {
        let (a, b) = (entries[column + p], entries[column + q]);
        (entries[column + p], entries[column + q]) = (cos * a + sin * b, cos * b - sin * a);
    }
    for j in 0..d {
        (entries[j * d + p], entries[j * d + q]) = (entries[p * d + j], entries[q * d + j]);
    }
}
