//! What the user should know about a fit, in plain words.

use super::prepared::Analysis;
use crate::em::{StepOutcome, Stop};
use crate::error::Result;
use crate::mixture::Model;
use crate::note::Note;
use crate::search::{ComponentDiagnostic, SearchConfig, SearchResult, diagnose_components};
use crate::text::{format_count, format_list, quote_text};
use crate::watch::Watch;

/// `order` lists the run's components as `model` has them.
pub fn list_fit_notes(
    analysis: &Analysis,
    result: &SearchResult,
    model: &Model,
    order: &[usize],
) -> Result<Vec<Note>> {
    let (run, data) = (&result.run, &result.run.solver().data);
    let get_position = |index: usize| order.iter().take_while(|&&other| other != index).count();
    let number = |index: usize| model.format_component_number(get_position(index));
    let rows = |index: usize| format_count(run.get_counts()[index].round() as usize, "row");
    let describe_diagnostic = |diagnostic: ComponentDiagnostic| match diagnostic {
        ComponentDiagnostic::Empty(index) => Note::new(
            "empty",
            format!("Component {} has no rows. Try a smaller K or another start.", number(index)),
        ),
        ComponentDiagnostic::Coincident(a, b) => {
            let [a, b] = if get_position(a) < get_position(b) { [a, b] } else { [b, a] }.map(number);
            Note::new(
                "coincident",
                format!(
                    "Components {a} and {b} are the same, and EM never parts equal components. Try a smaller K or another start."
                ),
            )
        }
        ComponentDiagnostic::PointMass { component, entry } => {
            let (group, column) = data.family.locate_entry(entry);
            let mean = data.family.compute_moments(run.get_parameters(), component).mean[entry];
            let value = data
                .family
                .get_scale(entry)
                .to_data_units(data.profiles[group].columns[column].find_nearest_tie(mean));
            // Twelve digits undo the rounding of a logarithm.
            let value = format!("{value:.11e}").parse().unwrap_or(value) + 0.0;
            let (dataset, number, name) =
                (&analysis.dataset, number(component), quote_text(&model.get_entry_name(entry)));
            let values =
                dataset.groups[group].number_columns().get(column).map_or(&[][..], |column| &column.values);
            let tied_rows =
                (0..values.len()).filter(|&row| (values[row] - value).abs() <= 1e-11 * value.abs());
            let count: f64 = tied_rows
                .map(|row| if dataset.has_sampling_weights { 1.0 } else { dataset.get_weight(row) })
                .sum();
            let rows = format_count(count.round() as usize, "row");
            Note::new(
                "collapsed",
                format!(
                    "Component {number} is a point mass on the {rows} with {name} = {value}. Its width is only the data's resolution."
                ),
            )
        }
        ComponentDiagnostic::Degenerate(index) => Note::new(
            "collapsed",
            format!(
                "Component {} has collapsed on {}, so its likelihood is not to be believed. Try a smaller K, a simpler covariance or --prior.",
                number(index),
                rows(index)
            ),
        ),
    };
    // The smoothed criterion chose such components for what they are apart from their narrowness.
    let is_smoothed = result.candidates.first().is_some_and(|winner| winner.smoothed.is_some());
    let (mut narrow, mut notes) = (Vec::new(), Vec::new());
    for diagnostic in diagnose_components(run, &Watch::default())? {
        match diagnostic {
            ComponentDiagnostic::Degenerate(index) if is_smoothed => narrow.push(number(index)),
            _ => notes.push(describe_diagnostic(diagnostic)),
        }
    }
    notes.sort_by_cached_key(|note| {
        note.message
            .split(' ')
            .nth(1)
            .and_then(|number| number.trim_end_matches(char::is_alphabetic).parse::<usize>().ok())
    });
    if !narrow.is_empty() {
        narrow.sort_unstable();
        let message = format!(
            "Tied or derived values leave almost no width in some direction of component{} {}. That inflates log L and BIC, but not the smoothed BIC that chose the model.",
            if narrow.len() > 1 { "s" } else { "" },
            format_list(&narrow, 8)
        );
        notes.push(Note::new("collapsed", message));
    }
    let is_tiny =
        |index: &&usize| (0.5..SearchConfig::get().min_component_rows).contains(&run.get_counts()[**index]);
    for &index in order
        .iter()
        .filter(is_tiny)
        .filter(|_| data.family.any(|own| own.scale.has_density()) && data.total_weight > 20.0)
    {
        let advice = if data.has_labels() {
            "Check its label for a slip."
        } else {
            "If it holds outliers, try --noise."
        };
        notes.push(Note::new(
            "few-rows",
            format!("Component {} has only {}. {advice}", number(index), rows(index)),
        ));
    }

    if notes.iter().all(|note| note.kind != "collapsed") {
        notes.extend(note_coarse_columns(result, model));
    }
    if data.profiles.iter().any(|profile| profile.dependences.tight) && !run.solver().is_diagonal() {
        let message = "Some columns are combinations of others, to within their rounding. That inflates log L; leave one out with -c.";
        notes.push(Note::new("collinear", message));
    }
    if run.stop() == Some(Stop::MaxIter) && run.solver().stopping.tolerance > 0.0 {
        let iterations = format_count(run.iteration(), "iteration");
        notes.push(Note::new(
            "not-converged",
            format!("Stopped after {iterations}, still improving. Raise --max-iter."),
        ));
    }
    if run.stop() == Some(Stop::Plateau) {
        let message = format!(
            "K={} is more than the rows support, so the likelihood is nearly flat. EM stopped short of an optimum, where it was only fitting noise. Try a smaller K, or omit -k. To go on to an optimum, give the saved model to --start.",
            run.k()
        );
        notes.push(Note::new("not-converged", message));
    }
    if run.stop() == Some(Stop::Failed) {
        let cause = match run.get_last_outcome() {
            StepOutcome::Rejected { decrease } => format!("lowered the objective by {decrease:.2e}"),
            _ => "gave an objective that is not finite".to_owned(),
        };
        let message = format!(
            "Iteration {} {cause}, through the limits of floating point, so this is no optimum. Try --prior or a simpler model.",
            run.iteration()
        );
        notes.push(Note::new("not-converged", message));
    }
    let faded: Vec<String> =
        order.iter().filter(|&&index| run.is_faded(index)).map(|&index| number(index)).collect();
    if !faded.is_empty() {
        let message = format!(
            "The data need {} of the {} components. The rest ({}) have faded to the prior, and count as no parameters.",
            run.k() - faded.len(),
            run.k(),
            format_list(&faded, 12)
        );
        notes.push(Note::new("faded", message));
    }
    let (space, k) = (&analysis.space, run.k());
    if *space.ks.start() < k && k == space.max_k && k < data.len() {
        let criterion = space.criterion.get_label();
        let reason = match analysis.settings.k {
            Some(_) => "A wider -k may find more.",
            None => {
                "The search stops at 100, at 9 for a picture, and where components would have too few rows. Pass -k to go further."
            }
        };
        notes.push(Note::new(
            "k-at-limit",
            format!("The {criterion} is still improving at the largest K tried, {k}. {reason}"),
        ));
    }
    Ok(notes)
}

/// A column of few values gives most components no width in it, and so rules out most fits.
fn note_coarse_columns(result: &SearchResult, model: &Model) -> Option<Note> {
    let columns = &result.run.solver().data.profiles[0].columns;
    let coarse: Vec<&String> = model
        .columns()
        .iter()
        .zip(columns)
        .filter(|(_, column)| column.is_coarse())
        .map(|(name, _)| name)
        .collect();
    let spurious = result.candidates.iter().filter(|candidate| !candidate.sound).count();
    let is_outdone = result.optima.iter().any(|end| !end.sound && end.objective > result.run.objective());
    let has_ruled_out =
        if result.candidates.is_empty() { is_outdone } else { 4 * spurious > result.candidates.len() };
    (has_ruled_out && (1..columns.len()).contains(&coarse.len())).then(|| {
        let message = format!(
            "Fits that shrink onto the few values of {} were set aside as spurious. If those are codes, leave them out with -c.",
            format_list(coarse, 6)
        );
        Note::new("coarse-columns", message)
    })
}

impl Analysis {
    /// Says which family was chosen over the Gaussian, and by how much.
    pub(super) fn note_family(&self, result: &SearchResult) -> Option<Note> {
        let (winner, criterion, spec) =
            (result.candidates.first()?, self.space.criterion, &self.solver.family().spec);
        let gaussian = result
            .candidates
            .iter()
            .find(|other| other.product.spec == *spec && winner.product.spec != *spec)?;
        let choice = match winner.product.spec.list_log_columns() {
            names if names == spec.list_log_columns() => {
                format!("the {} family", winner.product.spec.format_families())
            }
            names => {
                format!("the logarithms of {}", format_list(names.iter().map(|name| quote_text(name)), 6))
            }
        };
        let lead = gaussian.score(criterion) - winner.score(criterion) - winner.score_offset
            + SearchConfig::get().family_lead;
        let message = format!(
            "Chose {choice}: the {} is {lead:.1} lower than that of the best Gaussian mixture, which has K={}. For that one, pass --family gaussian.",
            criterion.get_label(),
            gaussian.k,
        );
        Some(Note::new("family", message))
    }
}
