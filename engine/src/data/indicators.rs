//! The encoding of point masses: a categorical *indicator* column, beside a measurement that is missing in those rows.

use std::sync::Arc;

use super::dataset::{CategoryColumn, Features, Schema, UNKNOWN};
use super::number_text::format_shortest;

/// The levels of the indicator of `masses`. The last is for the values that follow the density.
pub fn list_indicator_levels(masses: &[f64]) -> Vec<String> {
    masses.iter().map(|&mass| format_shortest(mass)).chain(["other".to_owned()]).collect()
}

/// Makes the point masses of `schema` missing in `groups`, and returns their indicators.
pub fn split_point_masses(groups: &mut [Features], schema: &Schema) -> Features {
    let Schema::Categories { columns, levels } = schema else { return Features::Categories(Vec::new()) };
    let row_count = groups.first().map_or(0, Features::rows);
    let split_column = |(name, levels): (&String, &Vec<String>)| {
        let masses = parse_point_masses(levels);
        let mut codes = vec![UNKNOWN; row_count];
        for (value, code) in find_values(groups, name)
            .into_iter()
            .flatten()
            .zip(&mut codes)
            .filter(|(value, _)| !value.is_nan())
        {
            let position = masses.iter().position(|mass| *mass == *value);
            *code = position.unwrap_or(levels.len() - 1) as u32;
            *value = position.map_or(*value, |_| f64::NAN);
        }
        CategoryColumn { name: name.clone(), levels: levels.clone(), codes: Arc::new(codes) }
    };
    Features::Categories(columns.iter().zip(levels).map(split_column).collect())
}

/// The inverse of [`split_point_masses`], for sampled rows.
pub fn join_point_masses(groups: &mut [Features], indicators: &Features) {
    let Features::Categories(indicators) = indicators else { return };
    for indicator in indicators {
        let masses = parse_point_masses(&indicator.levels);
        for (value, &code) in
            find_values(groups, &indicator.name).into_iter().flatten().zip(indicator.codes.iter())
        {
            *value = masses.get(code as usize).copied().unwrap_or(*value);
        }
    }
}

/// The values that the levels of an indicator stand for.
pub fn parse_point_masses(levels: &[String]) -> Vec<f64> {
    levels.iter().map_while(|level| level.parse().ok()).collect()
}

fn find_values<'a>(groups: &'a mut [Features], name: &str) -> Option<&'a mut Vec<f64>> {
    groups.iter_mut().find_map(|features| match features {
        Features::Numbers(columns) => columns
            .iter_mut()
            .find(|column| column.name == name)
            .map(|column| Arc::make_mut(&mut column.values)),
        _ => None,
    })
}
