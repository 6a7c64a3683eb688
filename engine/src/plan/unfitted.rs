//! The columns that take no part in a fit, in the form in which they can describe its components.

use std::sync::Arc;

use super::column_type::ColumnType;
use super::names::ColumnName;
use super::rating_codes::detect_reading;
use super::roles::is_code;
use super::thresholds::{FREQUENCY_SAMPLE_ROWS, MAX_CLASS_LEVELS};
use crate::data::{CategoryColumn, Column, NumberColumn, Table, UNKNOWN, distinct, unnamed};
use crate::error::Result;
use crate::numeric::map_parallel;
use crate::text::Precision;

/// A column that the model never saw.
#[derive(Debug, Clone)]
pub enum UnfittedColumn {
    Numbers(NumberColumn),
    Categories(CategoryColumn),
}

impl UnfittedColumn {
    /// The column itself if it is categorical, and otherwise its ranges between the quartiles.
    pub fn to_categories(&self) -> CategoryColumn {
        let NumberColumn { name, values, .. } = match self {
            Self::Categories(column) => return column.clone(),
            Self::Numbers(column) => column,
        };
        let observed = values.iter().copied().filter(|value| !value.is_nan());
        let stride = observed.clone().count().div_ceil(FREQUENCY_SAMPLE_ROWS).max(1);
        let mut sample: Vec<f64> = observed.step_by(stride).collect();
        sample.sort_unstable_by(f64::total_cmp);
        let mut limits: Vec<f64> =
            (1..4).filter_map(|quartile| sample.get(quartile * sample.len() / 4).copied()).collect();
        limits.dedup();
        let precision = Precision::from_spreads(limits.windows(2).map(|pair| pair[1] - pair[0])).coarser();
        let format_limit = |relation: &str, limit: &f64| format!("{relation} {}", precision.format(*limit));
        let levels = limits
            .iter()
            .map(|limit| format_limit("up to", limit))
            .chain(limits.last().map(|limit| format_limit("over", limit)));
        let find_range = |value: &f64| {
            if value.is_nan() { UNKNOWN } else { limits.partition_point(|limit| limit < value) as u32 }
        };
        CategoryColumn {
            name: name.clone(),
            levels: levels.collect(),
            codes: Arc::new(values.iter().map(find_range).collect()),
        }
    }
}

impl Table {
    /// Every column but those in `used_names`, identifiers, dates, free text and constants.
    pub(crate) fn list_unfitted_columns(&self, used_names: &[String]) -> Vec<UnfittedColumn> {
        let mut is_used = vec![false; self.columns().len()];
        self.find_positions(used_names).flatten().for_each(|index| is_used[index] = true);
        let unused = self.columns().iter().zip(is_used).filter(|(_, is_used)| !is_used);
        let table = self.with_columns(unused.map(|(column, _)| column.clone()).collect());
        let (table, _) = detect_reading(&table, None, |_| true).apply(&table);
        map_parallel(table.columns(), |column| table.convert_unfitted_column(column))
            .into_iter()
            .flatten()
            .collect()
    }

    fn convert_unfitted_column(&self, column: &Column) -> Option<UnfittedColumn> {
        let is_categorical = match ColumnType::detect(column, column.name == unnamed(0)) {
            ColumnType::Text
            | ColumnType::TwoNumbers
            | ColumnType::TwoWords(_)
            | ColumnType::Binary { varies: true } => true,
            ColumnType::Discrete(levels) => is_code(&ColumnName::parse(&column.name), &levels, true, false),
            ColumnType::Continuous => false,
            _ => return None,
        };
        if !is_categorical {
            return self.as_exact_numbers(column, &mut Vec::new()).ok().map(UnfittedColumn::Numbers);
        }
        distinct(column, MAX_CLASS_LEVELS.min(column.rows() / 2))?;
        let categories = self.as_categories(column).ok()?;
        (categories.levels.len() > 1).then_some(UnfittedColumn::Categories(categories))
    }

    /// The column with this name or position, as classes.
    pub(crate) fn read_classes(&self, name: &str) -> Result<CategoryColumn> {
        self.as_categories(&self.column(name)?)
    }
}
