//! The table of K as text cells, for the report and the explorer.

use crate::analysis::KTableRow;
use crate::search::Criterion;
use crate::text::{format_integer, format_percent};

/// The columns to leave out, in this order, until the table fits.
const OPTIONAL_COLUMNS: [&str; 6] = ["SABIC", "params", "AIC", "ICL", "BIC", "log L"];
/// The same where the smoothed BIC chose the model, and the other criteria are mostly bounds.
const OPTIONAL_COLUMNS_IF_SMOOTHED: [&str; 6] = ["SABIC", "AIC", "ICL", "params", "BIC", "log L"];

/// The header and then each row, in at most `max_width` cells if leaving out criteria can achieve that. The first
/// two columns are text. `*` marks `chosen_k`, `!` a K whose fits were all ruled out, and `~` one whose log L is a
/// lower bound.
pub fn format_k_table(
    rows: &[KTableRow],
    chosen_k: usize,
    criterion: Criterion,
    max_width: usize,
) -> Vec<Vec<String>> {
    let has_families = rows.iter().any(|row| row.family != rows[0].family);
    let decimals = usize::from(rows.iter().all(|row| row.bic.abs() < 1e4));
    let format_score = |score: f64| format!("{score:.decimals$}");
    let format_k = |row: &KTableRow| {
        let marker = if row.k == chosen_k {
            "*"
        } else if row.is_acceptable {
            ""
        } else {
            "!"
        };
        format!("{}{marker}{}", row.k, if row.is_lower_bound { "~" } else { "" })
    };
    let format_model = |row: &KTableRow| {
        let parts = [has_families.then_some(row.family.as_str()), row.covariance.map(|shape| shape.name())];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let create_column = |name: &str, format_cell: &dyn Fn(&KTableRow) -> String| -> Vec<String> {
        [name.to_owned()].into_iter().chain(rows.iter().map(format_cell)).collect()
    };
    // With one class there is nothing to classify.
    let create_quality_column = |name: &str, format_cell: &dyn Fn(&KTableRow) -> String| {
        create_column(name, &|row| {
            if row.classification.class_fractions.len() > 1 { format_cell(row) } else { String::new() }
        })
    };
    let mut columns = vec![
        create_column("K", &format_k),
        create_column(
            if rows.iter().any(|row| !format_model(row).is_empty()) { "model" } else { "" },
            &format_model,
        ),
        create_column("params", &|row| format_integer(row.parameters)),
        create_column("log L", &|row| format_score(row.log_likelihood)),
        create_column("AIC", &|row| format_score(row.aic)),
        create_column("BIC", &|row| format_score(row.bic)),
        create_column("SABIC", &|row| format_score(row.sabic)),
        create_column("ICL", &|row| format_score(row.icl)),
        create_quality_column("entropy", &|row| format!("{:.3}", row.classification.entropy)),
        create_quality_column("min n", &|row| format_percent(row.classification.get_min_class_fraction())),
        create_quality_column("min APP", &|row| {
            format!("{:.3}", row.classification.get_min_average_posterior())
        }),
    ];
    let has_smoothed = rows.iter().any(|row| row.smoothed.is_some());
    if has_smoothed {
        let label = Criterion::Smoothed.get_label();
        columns.insert(2, create_column(label, &|row| row.smoothed.map(format_score).unwrap_or_default()));
    }
    if rows.iter().any(|row| row.p_value.is_some()) {
        columns.push(create_column("p", &|row| row.p_value.map(|p| format!("{p:.3}")).unwrap_or_default()));
    }
    let measure_column = |column: &Vec<String>| column.iter().map(String::len).max().unwrap_or(0) + 1;
    let optional_columns = if has_smoothed { OPTIONAL_COLUMNS_IF_SMOOTHED } else { OPTIONAL_COLUMNS };
    for name in optional_columns.into_iter().filter(|name| !name.eq_ignore_ascii_case(criterion.name())) {
        if columns.iter().map(measure_column).sum::<usize>() > max_width + 1 {
            columns.retain(|column| column[0] != name);
        }
    }
    (0..=rows.len()).map(|row| columns.iter().map(|column| column[row].clone()).collect()).collect()
}

/// Defines the abbreviations and markers that the table of `rows` has.
pub fn format_k_table_key(rows: &[KTableRow]) -> String {
    let parts = [
        Some("* chosen"),
        rows.iter().any(|row| !row.is_acceptable).then_some("! degenerate"),
        rows.iter().any(|row| row.is_lower_bound).then_some("~ log L is a lower bound"),
        Some("min n: smallest class"),
        Some("APP: average posterior probability"),
        rows.iter()
            .any(|row| row.p_value.is_some())
            .then_some("p: bootstrap test of the model with K-1 against one more component"),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
