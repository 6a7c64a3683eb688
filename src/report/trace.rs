//! A run's iterations as CSV or as a LaTeX table, with a row for each iteration and component.

use std::io::{self, Write};
use std::path::Path;

use super::csv::Csv;
use super::output::check_extension;
use crate::analysis::Trace;
use crate::error::Result;
use crate::text::escape_controls;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TraceFormat {
    Csv,
    Latex,
}

impl TraceFormat {
    pub fn from_path(path: &Path) -> Result<Self> {
        check_extension(path, &["csv", "tex"])?;
        Ok(if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tex")) {
            Self::Latex
        } else {
            Self::Csv
        })
    }

    pub fn write(self, trace: &Trace, writer: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Csv => write_csv(trace, writer),
            Self::Latex => write_latex(trace, writer),
        }
    }
}

/// The name and the values of each component, then of the noise, which has only a weight.
fn list_rows(trace: &Trace, iteration: usize) -> impl Iterator<Item = (String, &[f64])> {
    let state = &trace.iterations[iteration];
    let components =
        (1..).zip(&state.components).map(|(number, values): (usize, _)| (number.to_string(), &values[..]));
    components
        .chain(state.noise_weight.iter().map(|weight| ("noise".to_owned(), std::slice::from_ref(weight))))
}

fn write_csv(trace: &Trace, writer: &mut dyn Write) -> io::Result<()> {
    let names = ["iteration", "component", "log_likelihood", "weight"]
        .into_iter()
        .chain(trace.parameter_names.iter().map(String::as_str));
    writer.write_all(Csv::header(names).text.as_bytes())?;
    for (iteration, state) in trace.iterations.iter().enumerate() {
        let mut csv = Csv::default();
        for (component, values) in list_rows(trace, iteration) {
            csv.text(&iteration.to_string());
            csv.text(&component);
            std::iter::once(&state.log_likelihood).chain(values).for_each(|&value| csv.number(value));
            (values.len()..=trace.parameter_names.len()).for_each(|_| csv.text(""));
            csv.end_line();
        }
        writer.write_all(csv.text.as_bytes())?;
    }
    Ok(())
}

/// A `tabular` that needs no package.
fn write_latex(trace: &Trace, writer: &mut dyn Write) -> io::Result<()> {
    let names: String = trace
        .parameter_names
        .iter()
        .map(|name| format!(" & {}", escape_latex(&format_heading(name))))
        .collect();
    writeln!(writer, "\\begin{{tabular}}{{{}}}\n\\hline", "r".repeat(4 + trace.parameter_names.len()))?;
    writeln!(writer, "iteration & $\\log L$ & $k$ & weight{names} \\\\\n\\hline")?;
    for (iteration, state) in trace.iterations.iter().enumerate() {
        let mut prefix = format!("{iteration} & {}", format_latex_number(state.log_likelihood));
        for (component, values) in list_rows(trace, iteration) {
            let cells: String =
                values.iter().map(|&value| format!(" & {}", format_latex_number(value))).collect();
            writeln!(
                writer,
                "{} & {component}{cells} \\\\",
                std::mem::replace(&mut prefix, " &".to_owned())
            )?;
        }
    }
    writeln!(writer, "\\hline\n\\end{{tabular}}")
}

/// `mean_height` is the mean of the column `height`, but `residual_sd` names no column.
fn format_heading(parameter_name: &str) -> String {
    parameter_name.replacen('_', if parameter_name == "residual_sd" { " " } else { " of " }, 1)
}

/// Four decimals, of the mantissa where the number itself would show no digits or too many.
fn format_latex_number(number: f64) -> String {
    match format!("{number:.4e}").split_once('e') {
        Some((mantissa, exponent)) if number != 0.0 && !(1e-3..1e9).contains(&number.abs()) => {
            format!("${mantissa} \\times 10^{{{exponent}}}$")
        }
        _ => format!("${number:.4}$"),
    }
}

/// A column's name stays text, and never becomes a command.
fn escape_latex(text: &str) -> String {
    let escape = |character| match character {
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${character}$"),
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        _ => character.to_string(),
    };
    escape_controls(text).chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latex_names_and_numbers_are_inert() {
        assert_eq!(escape_latex("\\input{a_b} 5% <3"), "\\textbackslash{}input\\{a\\_b\\} 5\\% $<$3");
        assert_eq!(
            [-57.5, 0.0, 1.5e-7].map(format_latex_number),
            ["$-57.5000$", "$0.0000$", "$1.5000 \\times 10^{-7}$"]
        );
    }

    #[test]
    fn latex_headings_say_of_only_before_a_column() {
        assert_eq!(
            ["mean_body_mass", "residual_sd", "df"].map(format_heading),
            ["mean of body_mass", "residual sd", "df"]
        );
    }
}
