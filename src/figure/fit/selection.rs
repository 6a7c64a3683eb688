//! A criterion against K, with a line for each family and covariance type.

use std::collections::HashSet;

use crate::family::{FamilyKind, Shape};
use crate::figure::{Axis, ColorRole, Mark, Marker, Plot, Point, Stroke, Ticks};
use crate::search::{Candidate, Criterion};

/// The best lines get a colour. The rest are grey, or the lines could not be told apart.
const COLORED_LINE_COUNT: usize = 5;
/// The y axis reaches `MAX_GAP_RATIO` times the winner's lead over the K with this rank, or over the median K.
const REFERENCE_RANK: usize = 3;
const MAX_GAP_RATIO: f64 = 2.0;
/// Twice the difference in BIC that is very strong evidence (Kass and Raftery, 1995).
const MIN_SCORE_SPAN: f64 = 20.0;

/// The first family, and whether some of the columns are logarithms.
type FamilyKey = (FamilyKind, bool);
type LineKey = (FamilyKey, Shape);

fn get_family_key(candidate: &Candidate) -> FamilyKey {
    (candidate.family, candidate.product.spec.groups.iter().any(|group| !group.layout.log_columns.is_empty()))
}

fn get_line_key(candidate: &Candidate) -> LineKey {
    (get_family_key(candidate), candidate.shape)
}

/// Candidates from the best by one criterion.
pub struct CandidateRanking<'a> {
    pub criterion: Criterion,
    pub candidates: Vec<&'a Candidate>,
    /// The best candidate of each line, in the same order.
    leaders: Vec<&'a Candidate>,
}

impl<'a> CandidateRanking<'a> {
    pub fn new(candidates: impl IntoIterator<Item = &'a Candidate>, criterion: Criterion) -> Self {
        let mut candidates: Vec<&Candidate> = candidates.into_iter().collect();
        candidates.sort_by(|left, right| left.compare(right, criterion));
        let mut leaders: Vec<&Candidate> = Vec::new();
        for candidate in &candidates {
            if leaders.iter().all(|leader| get_line_key(leader) != get_line_key(candidate)) {
                leaders.push(candidate);
            }
        }
        Self { criterion, candidates, leaders }
    }

    pub fn select_color(&self, candidate: &Candidate) -> ColorRole {
        let mut colored = self.leaders.iter().take(COLORED_LINE_COUNT);
        colored
            .position(|leader| get_line_key(leader) == get_line_key(candidate))
            .map_or(ColorRole::Muted, ColorRole::Series)
    }

    pub fn locate(&self, candidate: &Candidate) -> Point {
        [candidate.k as f64, candidate.score(self.criterion)]
    }

    pub fn name_criterion(&self) -> String {
        self.criterion.get_label().to_owned()
    }

    /// The candidate's family, unless all candidates have the same one.
    pub fn name_family(&self, candidate: &Candidate) -> Option<String> {
        let key @ (family, has_log_columns) = get_family_key(candidate);
        let prefix = if has_log_columns { "log-" } else { "" };
        self.leaders.iter().any(|other| get_family_key(other) != key).then(|| format!("{prefix}{family}"))
    }

    /// Whether some scores are only upper bounds, since their fits were not run to convergence on all the rows.
    pub fn has_bounds(&self) -> bool {
        self.criterion != Criterion::Smoothed
            && self.candidates.iter().any(|candidate| candidate.is_lower_bound)
    }

    /// A candidate's family if the families differ, and its covariance type if it has one.
    pub fn name_line(&self, candidate: &Candidate) -> String {
        let has_shape = candidate.product.any(|properties| properties.has_covariance_type);
        let parts = [self.name_family(candidate), has_shape.then(|| candidate.shape.name().to_owned())];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn list_line_points(&self, leader: &Candidate) -> Vec<Point> {
        // With one component many covariance types are the same model, which is fitted under one name only.
        let count_parameters =
            |shape: Shape| shape.count_parameters(1, leader.product.get_covariance_dimension().max(1));
        let is_on_line = |candidate: &&&Candidate| {
            let is_equivalent =
                candidate.k == 1 && count_parameters(candidate.shape) == count_parameters(leader.shape);
            candidate.is_acceptable()
                && get_family_key(candidate) == get_family_key(leader)
                && (candidate.shape == leader.shape || is_equivalent)
        };
        let mut points: Vec<Point> =
            self.candidates.iter().filter(is_on_line).map(|own| self.locate(own)).collect();
        points.sort_by(|left, right| left[0].total_cmp(&right[0]));
        points
    }

    /// Joins the values of K of each family, whatever their covariance types.
    fn add_family_lines(&self, plot: &mut Plot) {
        let mut families: Vec<FamilyKey> = Vec::new();
        for family in self.leaders.iter().map(|leader| get_family_key(leader)) {
            if families.contains(&family) {
                continue;
            }
            families.push(family);
            let members = self
                .candidates
                .iter()
                .filter(|candidate| candidate.is_acceptable() && get_family_key(candidate) == family);
            let mut points: Vec<Point> = members.map(|candidate| self.locate(candidate)).collect();
            points.sort_by(|left, right| left[0].total_cmp(&right[0]));
            plot.add_line(points, ColorRole::Muted, Stroke::Solid);
        }
    }

    /// The non-degenerate candidates that the y axis spans. Those far behind would flatten the differences between them.
    fn list_competitive_candidates(&self) -> Vec<&Candidate> {
        let mut candidates = self.candidates.clone();
        candidates.retain(|candidate| candidate.is_acceptable());
        let Some(best_score) = candidates.first().map(|best| best.score(self.criterion)) else {
            return candidates;
        };
        let get_gap = |candidate: &Candidate| candidate.score(self.criterion) - best_score;
        let mut seen_ks = HashSet::new();
        let best_per_k: Vec<&Candidate> =
            candidates.iter().copied().filter(|candidate| seen_ks.insert(candidate.k)).collect();
        let reference = best_per_k.get(REFERENCE_RANK.min(best_per_k.len() / 2).max(1)).or(candidates.get(1));
        let max_gap =
            reference.map_or(0.0, |reference| MAX_GAP_RATIO * get_gap(reference)).max(MIN_SCORE_SPAN);
        candidates.retain(|candidate| get_gap(candidate) <= max_gap);
        candidates
    }

    /// Marks the top of the plot at each K whose non-degenerate candidates are all above it.
    fn add_off_scale_marks(&self, plot: &mut Plot) {
        let mut seen_ks = HashSet::new();
        for candidate in self.candidates.iter().filter(|candidate| candidate.is_acceptable()) {
            let [k, score] = self.locate(candidate);
            if seen_ks.insert(candidate.k) && score > plot.y.high {
                plot.marks.push(Mark::Label([k, plot.y.denormalize(0.98)], "↑".to_owned(), ColorRole::Muted));
            }
        }
    }

    /// The y axis spans the competitive candidates and `selected`. Degenerate ones are not drawn.
    pub fn build_plot(&self, selected: Option<&Candidate>) -> Plot {
        let x = Axis::from_values("components", self.candidates.iter().map(|candidate| candidate.k as f64));
        let selected = selected.filter(|candidate| candidate.is_acceptable());
        let visible = self.list_competitive_candidates().into_iter().chain(selected);
        let y = Axis::from_values(
            format!(
                "{}{}, lower is better",
                self.name_criterion(),
                if self.has_bounds() { " or its upper bound" } else { "" }
            ),
            visible.map(|own| self.locate(own)[1]),
        );
        let mut plot = Plot::new(x.with_padding(0.04).with_ticks(Ticks::Whole), y.with_padding(0.07));
        // The smoothed criterion keeps only the best covariance type with each K, so a type has no line of its own.
        let is_best_per_k = self.candidates.iter().any(|candidate| candidate.is_lower_bound);
        if is_best_per_k {
            self.add_family_lines(&mut plot);
        }
        for leader in self.leaders.iter().rev() {
            let (points, color) = (self.list_line_points(leader), self.select_color(leader));
            if is_best_per_k {
                // Equivalent types with one component would each put a marker on the same point.
                let members = self.candidates.iter().filter(|candidate| {
                    candidate.is_acceptable() && get_line_key(candidate) == get_line_key(leader)
                });
                let points = members.map(|candidate| self.locate(candidate)).collect();
                plot.marks.push(Mark::Markers(
                    points,
                    Marker::from_series(color.series().unwrap_or(0)),
                    color,
                ));
                continue;
            }
            let Some(series) = color.series() else {
                plot.add_line(points, ColorRole::Faint, Stroke::Hairline);
                continue;
            };
            plot.add_line(points.clone(), color, Stroke::Solid);
            plot.marks.push(Mark::Markers(points, Marker::from_series(series), color));
        }
        self.add_off_scale_marks(&mut plot);
        let entries = self
            .leaders
            .iter()
            .take(COLORED_LINE_COUNT)
            .map(|own| (self.select_color(own), self.name_line(own)));
        plot.legend = entries.filter(|(_, name)| !name.is_empty()).collect();
        plot.legend.extend(
            (self.leaders.len() > COLORED_LINE_COUNT).then(|| (ColorRole::Faint, "others".to_owned())),
        );
        plot
    }

    /// The plot for a file, with a star on the winner.
    pub fn build_starred_plot(&self) -> Plot {
        let mut plot = self.build_plot(None);
        if let Some(winner) = self.candidates.first() {
            plot.marks.push(Mark::Badge(self.locate(winner), "★".to_owned(), self.select_color(winner)));
        }
        plot
    }
}
