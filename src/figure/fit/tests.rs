use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::outline::{Outline, list_outlines, trace_union};
use super::{PlaneKind, PlotData, PlotOptions, PlotRequest, PlotType, replay_run};
use crate::analysis::{Analysis, Fit, Settings};
use crate::data::{Selection, Table};
use crate::em::Run;
use crate::figure::{ColorRole, Figure, Mark};
use crate::numeric::SeededRng;
use crate::watch::Watch;

/// Two groups that differ only in `signal`, beside four correlated columns that take the principal components.
fn fit_hidden_groups(row_count: usize, settings: Settings) -> (Analysis, Fit, Run) {
    let mut rng = SeededRng::seed_from_u64(1);
    let create_row = |index: usize| {
        let [u, v, a, b, c, d, e]: [f64; 7] = std::array::from_fn(|_| rng.sample(StandardNormal));
        [u + 0.3 * a, 1000.0 * (u + 0.3 * b), v + 0.3 * c, v + 0.3 * d, 12.0 * (index % 2) as f64 + e]
    };
    let rows: Vec<[f64; 5]> = (0..row_count).map(create_row).collect();
    let names = ["a", "b", "c", "d", "signal"].into_iter().enumerate();
    let table =
        Table::from_columns(names.map(|(column, name)| (name, rows.iter().map(|row| row[column]).collect())));
    let analysis = Analysis::new(&table.unwrap(), &Settings { k: Some(2.into()), ..settings }).unwrap();
    let (fit, run) = analysis.fit_with_run(&Watch::default()).unwrap();
    (analysis, fit, run)
}

fn build_figure(
    (analysis, fit, run): &(Analysis, Fit, Run),
    plot_type: PlotType,
    columns: &[&str],
) -> Figure {
    let columns: Vec<String> = columns.iter().map(|&name| name.to_owned()).collect();
    PlotRequest { plot_type: Some(plot_type), columns: &columns, plane: PlaneKind::Discriminant }
        .build_figure(analysis, fit, run)
        .unwrap()
}

#[test]
fn discriminant_separates_groups_that_principal_components_hide() {
    let (analysis, fit, _) = fit_hidden_groups(400, Settings::default());
    let components = fit.model.list_moments();
    for (plane, expected_range) in [(PlaneKind::Discriminant, 10.0..14.0), (PlaneKind::Pca, 0.0..1.0)] {
        let request = PlotRequest { plot_type: None, columns: &[], plane };
        let (plot_data, axes) = request.prepare_scene(&analysis, &fit).unwrap();
        let [x, y] = axes.unwrap().map(|axis| &plot_data.projections[axis]);
        let distance = (x.of(&components[0].mean) - x.of(&components[1].mean)).abs();
        let separation = distance / x.covariance(x, &components[0]).sqrt();
        assert!(expected_range.contains(&separation), "{plane:?}: {separation}");

        let (mut point, y_before) = (components[0].mean.clone(), y.of(&components[0].mean));
        x.set_coordinate(&mut point, 1.5);
        assert!((x.of(&point) - 1.5).abs() < 1e-9 && (y.of(&point) - y_before).abs() < 1e-9);
    }
}

#[test]
fn pixels_get_every_row_and_cells_a_sample() {
    let figure = build_figure(&fit_hidden_groups(9000, Settings::default()), PlotType::Fit, &["signal", "A"]);
    assert_eq!((&*figure.plots[0].x.name, &*figure.plots[0].y.name, figure.legend.len()), ("signal", "a", 2));
    let Mark::Preview(preview, detail) = &figure.plots[0].marks[0] else { panic!("no preview") };
    let (Mark::Points(few), Mark::Points(all)) = (&**preview, detail.create_mark()) else {
        panic!("no points")
    };
    assert_eq!((few.len(), all.len()), (4000, 9000));
    let first_is_left = (all[0].0[0] < 6.0) == (all[0].1.series() == Some(0));
    assert!(all.iter().all(|([x, _], color)| ((*x < 6.0) == (color.series() == Some(0))) == first_is_left));
}

#[test]
fn pairs_put_each_column_on_one_row_and_one_column() {
    let figure =
        build_figure(&fit_hidden_groups(200, Settings::default()), PlotType::Pairs, &["d", "a", "signal"]);
    let names: Vec<String> =
        figure.plots.iter().map(|plot| format!("{}/{}", plot.x.name, plot.y.name)).collect();
    assert_eq!(names, ["d/", "/", "/", "d/a", "a/", "/", "d/signal", "a/signal", "signal/"]);
}

#[test]
fn profile_bars_are_deviations_or_bootstrap_intervals() {
    // The column has a standard deviation of √37, and each group one of 1 and 200 rows.
    let cases = [(None, "± 1 SD", 2.0), (Some(200), "95% bootstrap", 2.0 * 1.96 / 200f64.sqrt())];
    for (bootstrap, expected_title, expected_length) in cases {
        let figure = build_figure(
            &fit_hidden_groups(400, Settings { bootstrap, ..Settings::default() }),
            PlotType::Profiles,
            &["signal"],
        );
        let Mark::ErrorBars(bars) = &figure.plots[0].marks[0] else { panic!("no error bars") };
        let [low, high] = bars[0].ends.map(|end| end[1] * 37f64.sqrt());
        assert!(figure.title.contains(expected_title));
        assert!(
            ((high - low) / expected_length - 1.0).abs() < 0.25
                && (low.midpoint(high).abs() - 6.0).abs() < 0.3
        );
    }
}

#[test]
fn replay_ends_at_the_fit_and_half_steps_change_one_thing_each() {
    let settings = Settings { init: "random".parse().ok(), starts: Some(1), ..Settings::default() };
    let ((analysis, fit, run), watch) = (fit_hidden_groups(200, settings), Watch::default());
    let frames = replay_run(
        run.restart(&watch).unwrap(),
        |replay| replay.iteration() >= run.iteration(),
        true,
        &watch,
    )
    .unwrap();
    assert_eq!(frames.last().unwrap().run.history(), fit.history);

    let plot_data = PlotData::new(&analysis.table, &analysis.dataset, &fit.model.product);
    let animation = plot_data.animate_run(frames, Some([0, 4]), move |replay| analysis.model(replay));
    let [start, e_step, m_step] =
        [0, 1, 2].map(|index| animation.create_frame(index).unwrap().plots.remove(0));
    assert!(
        matches!(&start.marks[0], Mark::Points(points) if points.iter().all(|point| point.1 == ColorRole::Muted))
    );
    assert!(start.marks[0] != e_step.marks[0] && start.marks[1..] == e_step.marks[1..]);
    assert!(e_step.marks[0] == m_step.marks[0] && e_step.marks[1..] != m_step.marks[1..]);
    assert_eq!((&start.x, &start.y), (&m_step.x, &m_step.y));
}

#[test]
fn survival_curve_of_an_exponential_fit_has_its_closed_form() {
    let columns = [("days", vec![1.0, 2.0, 4.0, 6.0, 7.0]), ("died", vec![1.0, 0.0, 1.0, 0.0, 0.0])];
    let settings = Settings {
        k: Some(1.into()),
        selection: Selection { columns: Some(vec!["days".to_owned()]), ..Selection::default() },
        event: Some("died".to_owned()),
        family: "exponential".parse().ok(),
        ..Settings::default()
    };
    let analysis = Analysis::new(&Table::from_columns(columns).unwrap(), &settings).unwrap();
    let (fit, run) = analysis.fit_with_run(&Watch::default()).unwrap();
    let figure = build_figure(&(analysis, fit, run), PlotType::Survival, &[]);
    let Mark::Line(points, ColorRole::Series(0), _) = &figure.plots[0].marks[3] else { panic!("no curve") };
    // The rate is 2 events in 20 days.
    assert!(points.iter().all(|[time, survival]| (survival - (-0.1 * time).exp()).abs() < 1e-3));
    assert!(points[0][0] == 0.0 && (points[points.len() - 1][0] - 7.0).abs() < 1e-9);
}

#[test]
fn merged_group_has_one_number_until_a_component_is_selected() {
    let (analysis, fit, _) = fit_hidden_groups(200, Settings::default());
    let model = fit.model.with_clusters(vec![vec![0, 1]]);
    let plot_data = PlotData::new(&analysis.table, &analysis.dataset, &model.product);
    for axes in [[4, 0], [4, 4]] {
        let list_labels = |selected| -> Vec<String> {
            let plot_options = PlotOptions { selected, ..plot_data.create_plot_options(&model) };
            let get_text = |mark| match mark {
                Mark::Label(_, text, _) | Mark::Badge(_, text, _) => Some(text),
                _ => None,
            };
            plot_data
                .build_cartesian_plot(&plot_options, axes)
                .marks
                .into_iter()
                .filter_map(get_text)
                .collect()
        };
        assert_eq!(list_labels(None), ["1"]);
        assert_eq!(list_labels(Some(1)), ["1a", " 1b "]);
    }
}

#[test]
fn union_of_overlapping_squares_has_their_outer_perimeter() {
    let create_square = |offset: f64| {
        let corners = [[0.0, 0.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0], [0.0, 0.0]];
        Outline {
            vertices: corners.map(|[x, y]| [x + offset, y + offset]).to_vec(),
            center: [0.0; 2],
            weight: 0.5,
        }
    };
    let boundary = trace_union(&[&create_square(0.0), &create_square(1.0)]);
    let lengths = boundary.windows(2).map(|ends| (ends[0][0] - ends[1][0]).hypot(ends[0][1] - ends[1][1]));
    assert!((lengths.filter(|length| length.is_finite()).sum::<f64>() - 12.0).abs() < 0.15);
}

#[test]
fn uninformed_mean_is_not_drawn() {
    let (analysis, mut fit, run) = fit_hidden_groups(200, Settings::default());
    let mut plot_data = PlotData::new(&analysis.table, &analysis.dataset, &fit.model.product);
    fit.uninformed_entries.insert([0, 4]);
    plot_data.add_diagnostics(&fit);
    // The mean is moved too little to change any row's component, so the rows keep their centre.
    let parameters =
        fit.model.product.edit_moments(&fit.model.get_parameters(), 0, |moments| moments.mean[4] += 1.0);
    let model = fit.model.with_parameters(parameters);
    let outline =
        list_outlines(&plot_data, &plot_data.create_plot_options(&model), [4, 0]).remove(0).unwrap();
    assert!((outline.center[0] - fit.model.components()[0].mean[4]).abs() < 0.01);

    let figure = build_figure(&(analysis, fit, run), PlotType::Profiles, &["a", "signal"]);
    let Mark::Line(points, ..) = &figure.plots[0].marks[1] else { panic!("no profile") };
    assert!(points[0][1].is_finite() && points[1][1].is_nan());
}

#[test]
fn regression_is_drawn_against_its_strongest_predictor() {
    // With alternating signs the lines cross, and the response is uncorrelated with `dose`.
    for signs in [[1.0, 1.0], [1.0, -1.0]] {
        let mut rng = SeededRng::seed_from_u64(2);
        let dose: Vec<f64> = (0..400).map(|row| f64::from(row / 2 % 9) - 4.0).collect();
        let unrelated: Vec<f64> = (0..400).map(|_| rng.sample(StandardNormal)).collect();
        let response = (0..400).map(|row| signs[row % 2] * dose[row] + 0.2 * rng.random::<f64>()).collect();
        let table = Table::from_columns([("unrelated", unrelated), ("dose", dose), ("y", response)]).unwrap();
        let settings = Settings { k: Some(2.into()), response: Some("y".to_owned()), ..Settings::default() };
        let analysis = Analysis::new(&table, &settings).unwrap();
        let plot_data = PlotData::new(&table, &analysis.dataset, analysis.solver.family());
        assert_eq!(plot_data.projections[plot_data.usual_axes().unwrap()[0]].axis.name, "dose");
    }
}
