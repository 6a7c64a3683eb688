//! The equations that a family derives, as lines of a worksheet.

use super::line::{Line, format_number, parenthesize};
use super::sums::RowSource;
use crate::error::Result;
use crate::explorer::state::parameters::ParameterId;
use crate::family::{Derivation, DerivationInput, Equation, MomentKind};
use crate::mixture::MixtureParameters;
use crate::watch::Watch;

/// The relative difference up to which an M-step agrees with an equation. Newton's method stops at about 1e-6.
const AGREEMENT_TOLERANCE: f64 = 1e-5;

/// Each component's derivation for `entry` and `row`, or none if the entry's family has none. The sums over the
/// rows are computed only with a `watch`, since they cost a pass for each component.
pub fn derive_components(
    source: &RowSource,
    [old, new]: [&MixtureParameters; 2],
    (entry, row): (usize, usize),
    watch: Option<&Watch>,
) -> Result<Vec<Derivation>> {
    let (group, entry) = source.dataset.family().locate_entry(entry);
    let family = &source.dataset.family().groups[group].family;
    let Ok(rows) = family.encode_rows(&source.dataset.plot_data.dataset.groups[group]) else {
        return Ok(Vec::new());
    };
    let mut derivations = Vec::new();
    for component in 0..old.k() {
        let weights = watch.map(|watch| source.list_row_weights(component, watch)).transpose()?;
        let input = DerivationInput { rows: &rows, weights: &weights.unwrap_or_default(), entry, row };
        derivations.extend(
            family.derive_iteration([old, new].map(|mixture| (&mixture.groups[group], component)), &input),
        );
    }
    Ok(derivations)
}

fn substitute_operands(equation: &Equation) -> String {
    equation.operands.iter().fold(equation.substitution.to_owned(), |text, &operand| {
        let number = format_number(operand);
        let is_argument =
            text.split("{}").next().is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('('));
        text.replacen("{}", &if is_argument { number } else { parenthesize(number) }, 1)
    })
}

/// A line for each equation, given each component's list. Its cells stay empty unless `is_done`. Where the
/// M-step produced another value, a second line gives that value and `explain_adjustment`'s reason.
pub fn list_equation_lines(
    components: &[&[Equation]],
    entry: usize,
    is_done: bool,
    explain_adjustment: impl Fn(Option<ParameterId>) -> String,
) -> Vec<Line> {
    let (mut lines, count) = (Vec::new(), if is_done { components.len() } else { 0 });
    for (index, first) in components.first().copied().unwrap_or_default().iter().enumerate() {
        let get_equation = |component: usize| &components[component][index];
        let parameter = first.moment.map(|moment| match moment {
            MomentKind::Mean => ParameterId::Mean(entry),
            MomentKind::Variance => ParameterId::Covariance([entry; 2]),
        });
        let is_adjusted = (0..count).map(get_equation).any(|equation| {
            equation.actual.is_some_and(|actual| {
                (actual - equation.value).abs() > AGREEMENT_TOLERANCE * actual.abs() + 1e-6
            })
        });
        let line = Line {
            parameter: parameter.filter(|_| !is_adjusted),
            ..Line::new(first.symbol, first.formula, first.meaning)
        };
        lines.push(line.with_cells(count, |component| {
            (format_number(get_equation(component).value), substitute_operands(get_equation(component)))
        }));
        if is_adjusted {
            let actual: Vec<f64> =
                (0..count).filter_map(|component| get_equation(component).actual).collect();
            lines.push(Line::from_adjustment(
                first.symbol,
                parameter,
                &explain_adjustment(parameter),
                &actual,
            ));
        }
    }
    lines
}
