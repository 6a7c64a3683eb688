//! A model's predictions for a table, compared with that table's true classes.

use crate::data::{Table, UNKNOWN};
use crate::error::{InputError, Result};
use crate::mixture::{Model, Scores};
use crate::numeric::compute_adjusted_rand_index;

/// Bounds the confusion table of a stream whose "classes" are identifiers.
const MAX_CLASSES: usize = 1000;

/// A confusion table. Rows with no true class are left out.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The true classes.
    pub classes: Vec<String>,
    /// What the model can predict: its labels if it has any, and otherwise its clusters.
    pub predictions: Vec<String>,
    /// For each true class, its rows with each prediction.
    pub counts: Vec<Vec<f64>>,
    /// How many of `predictions`, from the first, are labels.
    label_count: usize,
}

impl Model {
    /// Compares the predictions for `table` with its column `truth`, given as a name or a position.
    ///
    /// # Errors
    /// As for [`Self::predict`], or if there is no such column.
    pub fn evaluate(&self, table: &Table, truth: &str) -> Result<Evaluation> {
        let mut evaluation = Evaluation::default();
        evaluation.add_table(self, table, truth)?;
        Ok(evaluation)
    }

    /// The index among the labels of the class with the largest total responsibility for a row. `None` if the
    /// noise or a component with no label has more.
    pub(crate) fn predict_class(&self, responsibilities: &[f64]) -> Option<usize> {
        let (mut totals, mut unlabelled) = (vec![0.0; self.labels.len()], 0f64);
        for (component, &responsibility) in responsibilities.iter().enumerate() {
            match self.get_class(component) {
                Some(class) => totals[class] += responsibility,
                None => unlabelled = unlabelled.max(responsibility),
            }
        }
        let best =
            (0..totals.len()).reduce(|best, class| if totals[class] > totals[best] { class } else { best });
        best.filter(|&class| totals[class] >= unlabelled)
    }

    /// The likeliest class of a row of `scores`, with its components taken together, if the model has labels.
    pub fn predict_label(&self, scores: &Scores, row: usize) -> Option<&str> {
        self.predict_class(scores.responsibilities(row)).map(|class| self.labels[class].as_str())
    }
}

impl Evaluation {
    /// Adds the rows of one batch.
    #[doc(hidden)]
    pub fn add_table(&mut self, model: &Model, table: &Table, truth: &str) -> Result<()> {
        let (truth, features) = (table.read_classes(truth)?, model.features_in(table, &mut Vec::new())?);
        if self.predictions.is_empty() {
            (self.predictions, self.label_count) = (list_predictions(model), model.labels.len());
        }
        let indices: Vec<usize> = truth.levels.iter().map(|level| self.insert_class(level)).collect();
        if self.classes.len() > MAX_CLASSES {
            let reason = format!("has more than {MAX_CLASSES} distinct values, too many for classes");
            return Err(InputError::invalid_column(&truth.name, reason).with_remedy("choose another column"));
        }
        let chunks = model.map_chunks(table.rows(), |rows| {
            let scores = model.score(&features, rows).map_err(|error| error.locate(table))?;
            let predict_row = |row: usize| match self.label_count {
                0 => model.predict_cluster(&scores, row),
                count => model.predict_class(scores.responsibilities(row)).unwrap_or(count),
            };
            Ok((0..scores.rows()).map(predict_row).collect::<Vec<usize>>())
        });
        let predicted = chunks.collect::<Result<Vec<_>>>()?;
        for (&code, prediction) in truth.codes.iter().zip(predicted.into_iter().flatten()) {
            if code != UNKNOWN {
                self.counts[indices[code as usize]][prediction] += 1.0;
            }
        }
        Ok(())
    }

    fn insert_class(&mut self, name: &str) -> usize {
        self.classes.iter().position(|known| is_same_class(known, name)).unwrap_or_else(|| {
            self.classes.push(name.to_owned());
            self.counts.push(vec![0.0; self.predictions.len()]);
            self.classes.len() - 1
        })
    }

    /// The number of rows that have a true class.
    pub fn count_rows(&self) -> usize {
        self.counts.iter().flatten().sum::<f64>() as usize
    }

    /// The fraction of the rows whose predicted label is their class. `None` if no class is one of the labels.
    pub fn compute_accuracy(&self) -> Option<f64> {
        let count_correct = |(class, counts): (&String, &Vec<f64>)| {
            let labels = &self.predictions[..self.label_count];
            labels.iter().position(|label| is_same_class(label, class)).map(|index| counts[index])
        };
        let correct = self
            .classes
            .iter()
            .zip(&self.counts)
            .filter_map(count_correct)
            .reduce(|sum, count| sum + count)?;
        Some(correct / self.count_rows() as f64)
    }

    /// The adjusted Rand index, unless no row has a true class.
    pub fn compute_adjusted_rand_index(&self) -> Option<f64> {
        (self.count_rows() > 0).then(|| compute_adjusted_rand_index(&self.counts))
    }
}

fn list_predictions(model: &Model) -> Vec<String> {
    let mut components = 0..model.mixture.weights().count();
    if model.labels.is_empty() {
        let numbers = (1..=model.count_clusters()).map(|number| number.to_string());
        return numbers.chain(model.mixture.noise.as_ref().map(|_| "noise".to_owned())).collect();
    }
    let has_unlabelled = components.any(|component| model.label(component).is_none());
    model.labels.iter().cloned().chain(has_unlabelled.then(|| "no label".to_owned())).collect()
}

/// `1` and `1.0` are one class.
fn is_same_class(left: &str, right: &str) -> bool {
    left == right || left.parse::<f64>().is_ok_and(|number| right.parse() == Ok(number))
}
