//! Signs that the rows of a plain fit are not independent.

use super::prepared::Analysis;
use crate::mixture::Model;
use crate::note::Note;
use crate::numeric::sample_evenly;
use crate::plan::find_repeated_identifier;
use crate::text::{format_percent, quote_text};

/// Pairs of rows are sampled evenly, up to this many at each lag.
const MAX_PAIRS: usize = 20_000;
/// Cohen's kappa between consecutive rows must exceed this, and be this many standard errors above zero.
const MIN_KAPPA: f64 = 0.1;
const MIN_STANDARD_SCORE: f64 = 5.0;

impl Analysis {
    /// Suggests the sampling unit that the table seems to have.
    pub(super) fn note_dependence(&self, model: &Model) -> Option<Note> {
        if !model.product.spec.unit.is_row()
            || self.table.picture.is_some()
            || self.dataset.weights.is_some()
            || self.dataset.labels.is_some()
        {
            return None;
        }
        let Some(name) = find_repeated_identifier(&self.table) else { return self.note_persistence(model) };
        let message = format!(
            "Column {} repeats, so its rows may not be independent. --subject {} gives each one component.",
            quote_text(&name),
            quote_text(&name)
        );
        Some(Note::new("repeated-subjects", message))
    }

    /// A chain forgets its state, so its agreement falls with the lag. That of a sorted file stays high over a good
    /// part of each group's rows.
    fn note_persistence(&self, model: &Model) -> Option<Note> {
        let (row_count, class_count) = (self.dataset.rows(), model.count_classes());
        // The fraction of pairs in one class, the same by chance, and the number of pairs.
        let measure_agreement = |lag: usize| {
            let firsts = sample_evenly(row_count.checked_sub(lag)?, MAX_PAIRS.min(1_000_000 / class_count));
            let rows: Vec<usize> = firsts
                .map(|row| [row, row + lag])
                .filter(|pair| pair.iter().all(|&row| self.dataset.is_fitted(row)))
                .flatten()
                .collect();
            let scores = model.score_clusters(&self.dataset.groups, rows.iter().copied()).ok()?;
            let (classes, mut fractions) =
                (Vec::from_iter((0..rows.len()).map(|row| scores.component(row))), vec![0.0; class_count]);
            classes.iter().for_each(|&class| fractions[class] += (rows.len() as f64).recip());
            let (pair_count, same_count) =
                (rows.len() as f64 / 2.0, classes.chunks(2).filter(|pair| pair[0] == pair[1]).count());
            Some((
                same_count as f64 / pair_count,
                fractions.iter().map(|fraction| fraction * fraction).sum::<f64>(),
                pair_count,
            ))
        };
        let to_kappa = |(agreement, chance, _): (f64, f64, f64)| (agreement - chance) / (1.0 - chance);
        let adjacent @ (agreement, chance, pair_count) =
            (class_count > 1).then(|| measure_agreement(1))??;
        let kappa = to_kappa(adjacent);
        let is_persistent = kappa > MIN_KAPPA.max(MIN_STANDARD_SCORE / pair_count.sqrt());
        let message = format!(
            "Consecutive rows are in the same group {} of the time, where chance gives {}. If the rows are in order of time, --markov models that.",
            format_percent(agreement),
            format_percent(chance)
        );
        (is_persistent && to_kappa(measure_agreement(row_count / (5 * class_count).max(20))?) < kappa / 2.0)
            .then(|| Note::new("serial-dependence", message))
    }
}
