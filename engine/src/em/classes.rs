//! Which known class each component belongs to, when there are more components than classes.

use super::training_data::TrainingData;
use crate::data::UNKNOWN;
use crate::mixture::MixtureParameters;
use crate::numeric::sample_evenly;

/// The labelled rows that decide the class of a further component.
const MAX_VOTING_ROWS: usize = 2048;

/// A component with less responsibility than this for labelled rows may be a class that no label names.
const MIN_LABELLED_ROWS: f64 = 0.5;

impl TrainingData {
    /// `start` with a component for every class. Unless it already has that, the first components are the classes
    /// in order, and each further one joins the class whose rows it has most responsibility for. The classes then
    /// stay fixed for the run, so different starts try different allocations.
    pub(super) fn assign_classes(&self, mut start: MixtureParameters) -> MixtureParameters {
        let (k, class_count) = (start.k(), self.class_count);
        let is_complete = |classes: &[u32]| {
            classes.len() == k && (0..class_count as u32).all(|class| classes.contains(&class))
        };
        if class_count == 0 || k <= class_count {
            start.classes = None;
        } else if !start.classes.as_deref().is_some_and(is_complete) {
            let further = self.choose_further_classes(&start);
            start.classes = Some((0..class_count as u32).chain(further).collect());
        }
        start
    }

    fn choose_further_classes(&self, start: &MixtureParameters) -> Vec<u32> {
        let labelled: Vec<usize> = (0..self.len()).filter(|&index| self.get_label(index).is_some()).collect();
        let selected = sample_evenly(labelled.len(), MAX_VOTING_ROWS).map(|index| labelled[index]);
        let voters =
            self.select_rows(&selected.map(|index| (index, self.get_weight(index))).collect::<Vec<_>>());
        let scores = voters.score_rows(start, 0..voters.len());
        let choose_class = |component: usize| {
            let mut votes = vec![0.0; self.class_count];
            for (index, class) in
                (0..voters.len()).filter_map(|index| Some((index, voters.get_label(index)?)))
            {
                votes[class] += voters.get_weight(index) * scores.responsibilities(index)[component];
            }
            let is_new_class = labelled.len() < self.len() && votes.iter().sum::<f64>() < MIN_LABELLED_ROWS;
            let best = (0..votes.len()).max_by(|&left, &right| votes[left].total_cmp(&votes[right]));
            best.filter(|_| !is_new_class).map_or(UNKNOWN, |class| class as u32)
        };
        (self.class_count..start.k()).map(choose_class).collect()
    }
}
