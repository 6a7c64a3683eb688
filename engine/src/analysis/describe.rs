//! From a search to a `Fit`, with its notes and any inference.

use super::agreement::Agreement;
use super::fit::Fit;
use super::identification::{
    find_uninformed_entries, list_extrapolation_notes, note_unidentified_classes, note_uninformed_entries,
};
use super::notes::list_fit_notes;
use super::prepared::Analysis;
use super::separation::find_separation;
use crate::cluster::MergeTree;
use crate::em::{Algorithm, EmOptions, EmSolver, Expectation, Fixed, Part, Run, Stop};
use crate::error::{Error, Result};
use crate::note::Note;
use crate::search::{Candidate, SearchResult, run_bootstrap, run_hard_e_step, run_k_test};
use crate::text::format_count;
use crate::watch::Watch;

impl Analysis {
    /// The best fit that the settings allow. If `watch` is cancelled, the best so far, marked as such.
    ///
    /// # Errors
    /// [`Error::Interrupted`] if `watch` is cancelled before there is any fit.
    pub fn fit(&self, watch: &Watch) -> Result<Fit> {
        Ok(self.fit_with_run(watch)?.0)
    }

    /// [`Self::fit`], with the winning run. [`Self::order_components`] gives the fit's order of its components.
    #[doc(hidden)]
    pub fn fit_with_run(&self, watch: &Watch) -> Result<(Fit, Run)> {
        // Inside the pool, handing a chunk to another thread does not put this one to sleep.
        rayon::scope(|_| {
            let result = self.find(watch, &|_| {})?;
            let mut fit = self.describe(&result)?;
            fit.description = self.describe_components(&fit.model);
            fit.notes.extend(self.note_dependence(&fit.model));
            match self.add_inference(&result.run, &mut fit, watch) {
                Err(Error::Interrupted) if !result.is_interrupted => {
                    fit.notes.push(Note::new(
                        "interrupted",
                        "The fit is finished, but the work after it was interrupted.",
                    ));
                }
                Ok(()) | Err(Error::Interrupted) => {}
                Err(error) => return Err(error),
            }
            Ok((fit, result.run))
        })
    }

    /// The fit that a search, or with [`SearchResult::from_run`] any run, has come to, with its components in the
    /// order that they are reported in. It costs a few passes.
    #[doc(hidden)]
    pub fn describe(&self, result: &SearchResult) -> Result<Fit> {
        self.describe_in_order(result, &self.order_components(&result.run))
    }

    /// [`Self::describe`], with the run's components in the given `order`.
    #[doc(hidden)]
    pub fn describe_in_order(&self, result: &SearchResult, order: &[usize]) -> Result<Fit> {
        let (run, solver) = (&result.run, result.run.solver());
        let mut model = self.create_model(solver, run.get_parameters().select_components(order));
        model.variational_rows = solver.options.is_variational().then_some(solver.data.total_weight);
        let (model, merge_tree) = self.merge_components(model, result, order);
        // Even an interrupted search is described to the end.
        let hard = run_hard_e_step(run, &Watch::default())?;
        let Candidate { bic, aic, icl, .. } = Candidate::from_hard_e_step(run, &hard);
        let counts = &hard.statistics.counts;
        let mut notes = self.dataset.notes.clone();
        notes.extend(self.note_family(result));
        notes.extend(list_fit_notes(self, result, &model, order)?);
        let (name_count, group_count) = (self.settings.names.len(), model.count_clusters());
        if name_count > 0 && name_count != group_count {
            let message = format!(
                "There are {} for {}.",
                format_count(name_count, "name"),
                format_count(group_count, "group")
            );
            notes.push(Note::new("names", message));
        }
        let (separating_terms, separation_notes) = find_separation(&model, &self.dataset);
        notes.extend(separation_notes);
        notes.extend(note_unidentified_classes(&model, &self.dataset, run.parameters()));
        notes.extend(list_extrapolation_notes(&model, &self.dataset));
        let uninformed_entries = find_uninformed_entries(&model, &self.dataset);
        notes.extend(note_uninformed_entries(&model, &uninformed_entries));
        Ok(Fit {
            rows: solver.data.total_weight,
            log_likelihood: run.log_likelihood(),
            parameters: run.parameters(),
            bic,
            aic,
            icl,
            criterion: self.space.criterion,
            algorithm: solver.options.algorithm,
            history: run.history().to_vec(),
            passes: run.passes(),
            stop: run.stop().filter(|_| !result.is_interrupted).unwrap_or(Stop::Interrupted),
            seed: self.settings.seed,
            sizes: order.iter().map(|&index| counts[index]).chain(counts.get(run.k()).copied()).collect(),
            sum_of_squares: (solver.options.algorithm == Algorithm::KMeans)
                .then(|| compute_sum_of_squares(run, &hard)),
            agreement: Agreement::from_model(&model, &self.dataset),
            verdict: merge_tree
                .as_ref()
                .filter(|_| self.has_chosen_k(result) && !solver.data.is_text)
                .map(MergeTree::get_verdict),
            merge_tree,
            stability: None,
            description: None,
            uninformed_entries,
            separating_terms,
            notes,
            optima: result.optima.clone(),
            tally: result.tally,
            inits: result.inits.clone(),
            candidates: result.candidates.clone(),
            uncertainty: Vec::new(),
            cut_off_intervals: Vec::new(),
            k_test: None,
            k_tests: Vec::new(),
            model,
        })
    }

    /// Adds what takes further fits: the stability, the bootstrap and the test of K.
    fn add_inference(&self, run: &Run, fit: &mut Fit, watch: &Watch) -> Result<()> {
        watch.check()?;
        self.add_stability(run, fit, watch)?;
        if let Some(replicate_count) = self.settings.bootstrap {
            let uncertainty;
            (uncertainty, fit.cut_off_intervals) = run_bootstrap(
                run,
                self.order_components(run)[0],
                replicate_count,
                self.settings.seed,
                watch,
            )?;
            fit.uncertainty =
                self.order_components(run).into_iter().map(|index| uncertainty[index].clone()).collect();
        }
        if let Some(replicate_count) = self.settings.test_k {
            self.improve_candidates(&mut fit.candidates, fit.criterion, watch)?;
            fit.k_test = Some(run_k_test(
                run,
                &self.model(run),
                &fit.candidates,
                replicate_count,
                self.settings.seed,
                watch,
            )?);
            fit.k_tests = self.test_each_k(&fit.candidates, fit.criterion, fit.k_test.as_slice(), watch)?;
        }
        Ok(())
    }

    /// The run's components in the order that they are reported in.
    #[doc(hidden)]
    pub fn order_components(&self, run: &Run) -> Vec<usize> {
        if self.settings.start.is_none()
            && !run.solver().options.fixed.needs_values()
            && run.get_parameters().classes.is_some()
        {
            let mut order = run.solver().family().sort_by_mean(run.get_parameters());
            order.sort_by_key(|&component| run.get_parameters().get_class(component));
            return order;
        }
        let is_given = self.settings.start.is_some()
            || self.dataset.labels.is_some()
            || run.solver().options.fixed.needs_values();
        if is_given {
            (0..run.k()).collect()
        } else {
            let mut order = run.solver().family().sort_by_mean(run.get_parameters());
            order.sort_by_key(|&index| run.is_faded(index));
            order
        }
    }
}

/// The M-step of k-means about fixed means gives the mean squared distance as the trace of its covariance.
fn compute_sum_of_squares(run: &Run, hard: &Expectation) -> f64 {
    let options = EmOptions {
        fixed: Fixed::default().and(Part::Mean, None),
        priors: None,
        ..run.solver().options.clone()
    };
    let solver = EmSolver { options, ..run.solver().clone() };
    let moments =
        solver.family().compute_moments(&solver.run_m_step(&hard.statistics, run.get_parameters()), 0);
    solver.data.total_weight * moments.covariance.variances().sum::<f64>()
}
