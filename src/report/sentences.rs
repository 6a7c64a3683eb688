//! A sentence for each group, which says how its rows differ from the others.

use crate::analysis::{ColumnDescription, Description};
use crate::family::FamilyKind;
use crate::mixture::Model;
use crate::numeric::Moments;
use crate::text::{Precision, escape_controls, truncate_text};

const MAX_CLAUSES: usize = 3;
/// Cohen's medium effect, as a difference of means in standard deviations or of arcsine-transformed proportions.
const MIN_EFFECT: f64 = 0.5;
/// Below Cohen's small effect, a column says nothing about the groups.
pub const MIN_ASSOCIATION: f64 = 0.1;
/// A group is in the middle if at least this fraction of the other rows are in groups on each side of it.
const MIN_SIDE_FRACTION: f64 = 0.15;
pub const MAX_LEVEL_WIDTH: usize = 28;
const TOP_WORD_COUNT: usize = 8;

/// One way in which a group differs from the other rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    /// Such as `high calls`.
    pub finding: String,
    /// Such as `5.1 against 1.5`. It may be empty.
    pub evidence: String,
    /// In about standard deviations.
    effect: f64,
    is_fitted: bool,
}

/// For each cluster and then any noise, its clauses from the strongest.
pub fn list_group_clauses(model: &Model, description: &Description) -> Vec<Vec<Clause>> {
    let list_clauses = |group: usize| {
        let columns =
            description.rank_columns().into_iter().take_while(|column| column.association >= MIN_ASSOCIATION);
        let describe_column = |column: &ColumnDescription| {
            if column.levels.is_empty() {
                describe_mean(column, group)
            } else {
                describe_level(column, group)
            }
        };
        let mut clauses: Vec<Clause> = columns.filter_map(describe_column).collect();
        clauses.sort_by(|left, right| right.effect.total_cmp(&left.effect));
        // A weak difference is still the best description of a group that has no other.
        clauses.truncate(clauses.iter().filter(|clause| clause.effect >= MIN_EFFECT).count().max(1));
        clauses.splice(0..0, describe_parameters(model, group));
        // A column that the model never saw often names the group, so the strongest is always kept.
        if let Some(index) =
            clauses.iter().position(|clause| !clause.is_fitted).filter(|&index| index >= MAX_CLAUSES)
        {
            clauses.swap(MAX_CLAUSES - 1, index);
        }
        clauses.truncate(MAX_CLAUSES);
        clauses
    };
    (0..model.count_classes()).map(list_clauses).collect()
}

/// Such as `high calls (5.1 against 1.5), 70% churn = yes (against 12%)`.
pub fn format_sentence(clauses: &[Clause]) -> String {
    let format_clause = |Clause { finding, evidence, .. }: &Clause| {
        if evidence.is_empty() { finding.clone() } else { format!("{finding} ({evidence})") }
    };
    match clauses {
        [] => "no column sets it apart".to_owned(),
        _ => escape_controls(&clauses.iter().map(format_clause).collect::<Vec<_>>().join(", ")).into_owned(),
    }
}

/// What only the model shows: a topic's words, a regression's steepest slope, or that these are outliers.
fn describe_parameters(model: &Model, group: usize) -> Option<Clause> {
    let create_clause =
        |finding| Some(Clause { finding, evidence: String::new(), effect: f64::INFINITY, is_fitted: true });
    let Some(largest) = model.find_largest_component(group) else {
        return create_clause("outliers".to_owned());
    };
    if model.get_vocabulary().is_some() {
        return create_clause(model.top_words(largest, TOP_WORD_COUNT).join(", "));
    }
    let (response, terms) = (model.response()?, model.product.spec.get_predictors()?.list_terms());
    let slopes = model.product.list_coefficients(&model.get_parameters(), largest).into_iter().skip(1);
    let powers = model.product.spec.get_predictors()?.list_powers();
    if let Some((entry, _)) = powers.iter().flatten().find(|(_, power)| *power > 1) {
        // A polynomial has no one slope, so three of its values describe it.
        let term = &terms[*entry];
        let positions = [-1.5, 0.0, 1.5].map(|score| term.mean + score * term.deviation);
        let values = model.product.predict_along_term(&model.get_parameters(), largest, *entry, &positions);
        let format_all = |numbers: &[f64], spread: f64| {
            Vec::from_iter(
                numbers.iter().map(|&number| Precision::from_spreads([spread]).coarser().format(number)),
            )
            .join(", ")
        };
        return create_clause(format!(
            "{response} {} at {} {}",
            format_all(&values, values[0].abs().max(values[2].abs()) / 2.0),
            term.name,
            format_all(&positions, term.deviation)
        ));
    }
    let (term, slope) = terms
        .iter()
        .zip(slopes)
        .max_by(|a, b| (a.0.deviation * a.1.abs()).total_cmp(&(b.0.deviation * b.1.abs())))?;
    let scale = match model.family {
        FamilyKind::Poisson => "log of ",
        FamilyKind::Bernoulli => "log odds of ",
        _ => "",
    };
    let (direction, size) = (
        if slope < 0.0 { "falls" } else { "rises" },
        Precision::from_spreads([slope]).coarser().format(slope.abs()),
    );
    create_clause(format!(
        "{scale}{response} {direction} {size} {} {}",
        if term.is_indicator() { "with" } else { "per" },
        term.name
    ))
}

fn describe_mean(column: &ColumnDescription, group: usize) -> Option<Clause> {
    let get_moments = |index: usize| {
        let (mean, deviation) = (column.estimates[0][index]?.value, column.deviations[index]);
        deviation.is_finite().then(|| {
            Moments::from_variances(vec![mean], vec![deviation * deviation]).with_weight(column.counts[index])
        })
    };
    let moments = get_moments(group)?;
    let (mean, deviation) = (moments.mean[0], moments.deviation(0));
    let measure_effect = |other: &Moments| {
        (mean - other.mean[0])
            / (deviation.hypot(other.deviation(0)) / std::f64::consts::SQRT_2).max(f64::MIN_POSITIVE)
    };
    let pool = |is_included: &dyn Fn(f64) -> bool| {
        let others = (0..column.counts.len()).filter(|&index| index != group).filter_map(get_moments);
        others.filter(|other| is_included(measure_effect(other))).reduce(|mut pooled, other| {
            pooled.merge(&other);
            pooled
        })
    };
    let rest = pool(&|_| true)?;
    let precision =
        Precision::from_spreads([(mean - rest.mean[0]).abs().max(deviation.min(rest.deviation(0)))])
            .coarser();
    let sides = [pool(&|effect| effect > MIN_EFFECT), pool(&|effect| effect < -MIN_EFFECT)];
    // A mean that would round to zero keeps a digit.
    let format_mean = |mean: f64| match precision.format(mean) {
        text if text.parse() == Ok(0.0) && mean.abs() > 1e-3 * rest.deviation(0).max(deviation) => {
            Precision::from_spreads([100.0 * mean]).format(mean)
        }
        text => text,
    };
    let (name, value) = (&column.name, format_mean(mean));
    let (finding, evidence, effect) =
        match sides.map(|side| side.filter(|side| side.weight > MIN_SIDE_FRACTION * rest.weight)) {
            [Some(below), Some(above)] => {
                // The groups on neither side are as medium as this one.
                let fraction = (below.weight + above.weight) / rest.weight;
                (
                    format!("medium {name}"),
                    value,
                    fraction * fraction * measure_effect(&below).min(-measure_effect(&above)),
                )
            }
            _ if deviation < 1e-3 * rest.deviation(0) => (
                format!("{name} = {}", value.parse::<f64>().map_or(value, |value| value.to_string())),
                format!("against {}", format_mean(rest.mean[0])),
                measure_effect(&rest).abs(),
            ),
            _ => {
                let (effect, evidence) =
                    (measure_effect(&rest), format!("{value} against {}", format_mean(rest.mean[0])));
                (format!("{} {name}", if effect > 0.0 { "high" } else { "low" }), evidence, effect.abs())
            }
        };
    // Groups that share a centre differ in their spread.
    let ratio = deviation / rest.deviation(0);
    if effect < MIN_EFFECT && ratio.ln().abs() > MIN_EFFECT {
        let precision = Precision::from_spreads([deviation.max(rest.deviation(0))]).coarser();
        let finding = format!("{} {name}", if ratio > 1.0 { "variable" } else { "steady" });
        let evidence =
            format!("SD {} against {}", precision.format(deviation), precision.format(rest.deviation(0)));
        return Some(Clause { finding, evidence, effect: MIN_EFFECT, is_fitted: column.is_fitted });
    }
    Some(Clause { finding, evidence, effect, is_fitted: column.is_fitted })
}

fn describe_level(column: &ColumnDescription, group: usize) -> Option<Clause> {
    let compare_level = |level: usize| {
        let others = (0..column.counts.len()).filter(|&index| index != group);
        let others =
            others.filter_map(|index| Some((column.counts[index], column.estimates[level][index]?.value)));
        let (count, sum) = others
            .fold((0.0, 0.0), |(total, sum), (count, proportion)| (total + count, sum + count * proportion));
        let (proportion, rest) =
            (column.estimates[level][group]?.value, (count > 0.0).then_some(sum / count)?);
        let transform = |proportion: f64| 2.0 * proportion.clamp(0.0, 1.0).sqrt().asin();
        Some((level, proportion, rest, transform(proportion) - transform(rest)))
    };
    let (level, proportion, rest, effect) =
        (0..column.levels.len()).filter_map(compare_level).max_by(|a, b| a.3.total_cmp(&b.3))?;
    let subject = Model::format_level(&column.name, &truncate_text(&column.levels[level], MAX_LEVEL_WIDTH));
    let [finding, evidence] =
        [format!("{:.0}% {subject}", 100.0 * proportion), format!("against {:.0}%", 100.0 * rest)];
    Some(Clause { finding, evidence, effect: effect.abs(), is_fitted: column.is_fitted })
}
