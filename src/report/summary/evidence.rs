//! Why this fit and no other: the models that it beat, and where the starts ended.

use super::k_table::write_k_table;
use super::page::{Grid, Page};
use super::shape::shape_name;
use crate::analysis::{Analysis, Fit, Settings};
use crate::em::{Algorithm, Stop};
use crate::search::{Candidate, Criterion, Optimum};
use crate::text::{format_count, format_integer, format_percent};

/// The leading models that are shown when all have the same K.
const LEADERS: usize = 4;
const MAX_OPTIMA: usize = 12;
/// A lead in the criterion below this is barely worth mentioning (Kass and Raftery, 1995).
const SLIGHT_LEAD: f64 = 2.0;

pub fn candidates(page: &mut Page, analysis: &Analysis, fit: &Fit) {
    let [winner, _, ..] = fit.candidates.as_slice() else { return };
    let criterion = fit.criterion.get_label();
    let ks = || fit.candidates.iter().map(|candidate| candidate.k);
    let range = match (ks().min(), ks().max()) {
        (Some(least), Some(most)) if least < most => format!(" with K from {least} to {most}"),
        _ => String::new(),
    };
    // The smoothed criterion keeps only the best model with each K, so the count would understate the search.
    let count = match fit.criterion {
        Criterion::Smoothed => String::new(),
        _ => format!(" of {}", format_count(fit.candidates.len(), "model")),
    };
    page.heading(&format!("Chosen by the lowest {criterion}{count}{range}"));

    let behind = |candidate: &Candidate| candidate.score(fit.criterion) - winner.score(fit.criterion);
    if let Some(rival) = fit.candidates.iter().find(|candidate| candidate.k != winner.k) {
        write_k_table(page, analysis, fit);
        if rival.is_acceptable() && behind(rival) < SLIGHT_LEAD {
            page.paragraph(&format!(
                "K={} is about as good: {criterion} cannot really tell the two apart.",
                rival.k
            ));
        }
        return;
    }
    let has_shapes = fit.model.product.any(|properties| properties.has_covariance_type);
    let columns = fit.model.product.get_covariance_dimension();
    let shape = if !has_shapes {
        ""
    } else if columns == 1 {
        "variances"
    } else {
        "covariance"
    };
    let mut grid =
        Grid::new(["K", shape, "params", "log L", "BIC", "AIC", "ICL", "behind"]).with_words_in(&[1]);
    for (rank, candidate) in fit.candidates.iter().enumerate().take(LEADERS) {
        let shape = if has_shapes { shape_name(candidate.shape, columns) } else { "" };
        let decimals = if winner.bic.abs() < 1e6 { 2 } else { 0 };
        let scores = [candidate.log_likelihood, candidate.bic, candidate.aic, candidate.icl]
            .map(|score| format!("{score:.decimals$}"));
        let gap = match (rank, candidate.sound) {
            (0, _) => "chosen".to_owned(),
            (_, false) => "spurious".to_owned(),
            _ if !candidate.eligible => "too few rows".to_owned(),
            _ => format!("{:+.decimals$}", behind(candidate)),
        };
        grid.push(
            [
                format!("{}{}", candidate.k, if candidate.is_lower_bound { "~" } else { "" }),
                shape.to_owned(),
                format_integer(candidate.parameters),
            ]
            .into_iter()
            .chain(scores)
            .chain([gap]),
        );
    }
    page.grid(&grid);
    if fit.candidates.iter().take(LEADERS).any(|candidate| candidate.is_lower_bound) {
        page.paragraph("~ log L is a lower bound.");
    }
}

pub fn search(page: &mut Page, fit: &Fit, settings: &Settings) {
    if fit.criterion == Criterion::Smoothed && !fit.candidates.is_empty() {
        return write_smoothed_search(page, fit);
    }
    let (tally, here) = (fit.tally, fit.optima.first().map_or(0, |best| best.starts));
    let is_searched = settings.start.is_none() && tally.starts > 1;
    let starts = format_count(tally.starts, "start");
    page.heading(&match (is_searched, here) {
        (false, _) => "Search".to_owned(),
        (true, 0) => format!("Search: a move found this fit, which none of {starts} reached"),
        (true, here) if here == tally.starts => format!("Search: all {starts} ended here"),
        (true, here) => format!("Search: {} of {starts} ended here", format_integer(here)),
    });
    if settings.starts.is_none() {
        rivals(page, fit);
    }
    if tally.dropped > 0 && tally.dropped < tally.starts {
        page.paragraph(&format!("Gave up {} that fell far behind.", format_count(tally.dropped, "start")));
    }
    if tally.moves > 0 {
        let better =
            if tally.improvements == 0 { "none".to_owned() } else { format_integer(tally.improvements) };
        page.paragraph(&format!(
            "Of {} to swap, split or merge components, {better} did better.",
            format_count(tally.moves, "attempt")
        ));
    }
    if let Some(rows) = tally.sampled_rows {
        page.paragraph(&format!(
            "Searched a sample of {}, then {} on all of them.",
            format_count(rows, "row"),
            if fit.stop == Stop::Interrupted { "scored the best fit" } else { "finished" }
        ));
    }
    page.paragraph(&format!("{} (seed {}).", run_in_words(fit), fit.seed));
    if settings.starts.is_some() && is_searched {
        optima(page, fit);
        initialisations(page, fit);
    }
}

/// Its starts are on blurred rows, so they say nothing about the optima of the likelihood.
fn write_smoothed_search(page: &mut Page, fit: &Fit) {
    page.heading("Search");
    if let Some(rows) = fit.tally.sampled_rows {
        page.paragraph(&format!(
            "The model was chosen on a sample of {}, then {} all rows.",
            format_count(rows, "row"),
            if fit.stop == Stop::Interrupted { "scored on" } else { "fitted to" }
        ));
    }
    page.paragraph(&format!("{}. No seed affects this fit.", run_in_words(fit)));
}

fn rivals(page: &mut Page, fit: &Fit) {
    let Some((best, others)) = fit.optima.split_first() else { return };
    if let Some(next) = others.iter().find(|optimum| optimum.sound && optimum.objective < best.objective) {
        page.paragraph(&format!("The next best optimum is {:.2} lower.", best.objective - next.objective));
    }
    if others.iter().any(|optimum| !optimum.sound && optimum.objective > best.objective) {
        page.paragraph("Higher fits that rest on a spike or a few rows were set aside as spurious.");
    }
}

fn run_in_words(fit: &Fit) -> String {
    let algorithm = match fit.algorithm {
        Algorithm::Em => "EM",
        Algorithm::Gem => "Generalised EM",
        Algorithm::Ecm => "ECM",
        Algorithm::Hard => "Hard EM",
        Algorithm::KMeans => "k-means",
        Algorithm::Accelerated => "Accelerated EM",
        Algorithm::Variational => "Variational Bayes",
        other => other.name(),
    };
    let ending = match fit.stop {
        Stop::Converged => "converged in",
        Stop::Stationary => "reached a stationary point, which need not be an optimum, in",
        Stop::Failed => "failed after",
        Stop::Plateau => return format!("{algorithm} stopped on a plateau"),
        Stop::Interrupted => "was interrupted after",
        _ => "stopped after",
    };
    format!("{algorithm} {ending} {}", format_count(fit.iterations(), "iteration"))
}

fn optima(page: &mut Page, fit: &Fit) {
    let Some(best) = fit.optima.first() else { return };
    page.gap();
    let mut grid = Grid::new(["optimum", "log L", "from best", "starts", "share", ""]).with_words_in(&[5]);
    // The common ends matter as much as the high ones.
    let is_shown =
        |&(rank, optimum): &(usize, &Optimum)| rank < MAX_OPTIMA || 20 * optimum.starts >= fit.tally.starts;
    let (shown, rest): (Vec<_>, Vec<_>) = fit.optima.iter().enumerate().partition(is_shown);
    for (rank, optimum) in shown {
        grid.push([
            (rank + 1).to_string(),
            format!("{:.2}", optimum.log_likelihood),
            if rank == 0 {
                "best".to_owned()
            } else {
                format!("{:+.2}", optimum.log_likelihood - best.log_likelihood)
            },
            format_integer(optimum.starts),
            format_percent(optimum.starts as f64 / fit.tally.starts.max(1) as f64),
            if optimum.sound { "" } else { "spurious" }.to_owned(),
        ]);
    }
    if !rest.is_empty() {
        let starts = rest.iter().map(|(_, optimum)| optimum.starts).sum();
        let name = format!("{} more", format_integer(rest.len()));
        grid.push([
            name,
            String::new(),
            String::new(),
            format_integer(starts),
            format_percent(starts as f64 / fit.tally.starts.max(1) as f64),
            String::new(),
        ]);
    }
    page.grid(&grid);
}

fn initialisations(page: &mut Page, fit: &Fit) {
    if fit.inits.is_empty() {
        return;
    }
    page.gap();
    let mut grid = Grid::new(["initialisation", "starts", "found the best", "share", "median iterations"]);
    for record in &fit.inits {
        let counts = [
            format_integer(record.starts),
            format_integer(record.best),
            format_percent(record.best as f64 / record.starts.max(1) as f64),
            format_integer(record.iterations),
        ];
        grid.push([record.init.to_string()].into_iter().chain(counts));
    }
    page.grid(&grid);
}
