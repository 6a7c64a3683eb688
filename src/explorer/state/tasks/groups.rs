//! What sets each group of a model apart, in the form that the views show.

use foldhash::HashMap;

use super::columns::list_sampled_rows;
use super::rows::score_rows;
use crate::analysis::Description;
use crate::explorer::jobs::AsyncCache;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::dataset::LoadedDataset;
use crate::mixture::Model;
use crate::report::sentences::{Clause, list_group_clauses};

pub struct GroupSummary {
    /// The model that is described, which lags behind the displayed one while a run plays.
    pub model: Model,
    pub description: Description,
    /// For each group and then any noise.
    pub clauses: Vec<Vec<Clause>>,
    /// By column name.
    pub associations: HashMap<String, f64>,
    pub row_count: usize,
    /// The likeliest group of each of [`list_sampled_rows`].
    pub row_groups: Vec<usize>,
}

#[derive(PartialEq)]
pub struct GroupSummaryKey {
    run_id: u64,
    /// `None` for a candidate of a running selection, which is described only once.
    iteration: Option<usize>,
    group_count: usize,
}

pub type GroupSummaryCache = AsyncCache<GroupSummaryKey, Option<GroupSummary>>;

impl GroupSummaryCache {
    /// Describes the displayed model, unless that is already done.
    pub fn request_summary(&mut self, controller: &RunController) {
        let (Some(frame_id), Some(model)) = (controller.player.frame_id(), controller.displayed_model())
        else {
            return *self = Self::default();
        };
        let key = GroupSummaryKey {
            run_id: frame_id.run_id,
            iteration: (!controller.is_selecting_model()).then_some(frame_id.iteration),
            group_count: model.count_clusters(),
        };
        let dataset = controller.dataset.clone();
        self.request_when_idle(key, &controller.jobs, move |_| Ok(summarize_groups(&dataset, model)));
    }

    pub fn get_summary(&self) -> Option<&GroupSummary> {
        self.value.as_ref()?.as_ref()
    }
}

fn summarize_groups(dataset: &LoadedDataset, model: Model) -> Option<GroupSummary> {
    let description = dataset.analysis.describe_components(&model)?;
    let scores = score_rows(dataset, &model, list_sampled_rows(dataset.table()))?;
    let columns = description.rank_columns().into_iter();
    Some(GroupSummary {
        associations: columns.map(|column| (column.name.clone(), column.association)).collect(),
        clauses: list_group_clauses(&model, &description),
        row_count: dataset.table().rows(),
        row_groups: (0..scores.rows()).map(|index| model.predict_cluster(&scores, index)).collect(),
        description,
        model,
    })
}
