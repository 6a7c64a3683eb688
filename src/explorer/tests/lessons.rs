//! Each bundled lesson played through, with the claims of its captions checked against the screen.

use super::driver::Driver;
use crate::explorer::state::lesson::Lesson;
use crate::search::ComponentDiagnostic;

impl Driver {
    fn next_step(&mut self) -> &mut Self {
        self.press("n")
    }

    /// The weight in percent, the mean and the standard deviation in the table's row for a component.
    fn read_component(&mut self, number: usize) -> [f64; 3] {
        let words = self.read_words_after(&format!("│ ● {number} "));
        let weight = words.iter().find_map(|word| word.strip_suffix('%')).unwrap();
        let (mean, deviation) = words.iter().find_map(|word| word.split_once('±')).unwrap();
        [weight, mean, deviation].map(|number| number.parse().unwrap())
    }

    fn read_log_likelihood(&mut self) -> f64 {
        let screen = self.read_screen();
        screen.rsplit_once("  log L ").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// Looks at the Rows view, and then restores the step.
    fn read_agreement(&mut self) -> f64 {
        let agreement = self.press("6 e").read_number_after("agreement ");
        self.press("Backspace");
        agreement
    }
}

#[test]
fn every_step_fits_four_lines_and_the_lessons_use_the_fields_terms() {
    let lessons = Lesson::list_bundled().unwrap();
    let steps = || lessons.iter().flat_map(|lesson| &lesson.steps);
    for step in steps() {
        let line_count: usize =
            step.then.iter().chain([&step.caption]).map(|text| textwrap::wrap(text, 78).len()).sum();
        assert!(line_count <= 4, "{}", step.caption);
    }
    for term in
        ["latent variable", "responsibility", "Jensen's inequality", "ELBO", "log prior", "identifiable"]
    {
        assert!(steps().any(|step| step.caption.contains(term)), "{term}");
    }
}

#[test]
fn heights() {
    let mut lesson = Driver::open_lesson("heights");
    let after_one_step = lesson.assert_shows("iter 1 ").read_log_likelihood();
    assert_eq!(lesson.press("s").read_log_likelihood(), after_one_step);
    let (guess, initial) = (lesson.next_step().read_component(1), lesson.read_log_likelihood());
    assert_eq!(lesson.next_step().assert_shows("E-step: ").read_component(1), guess);
    assert!(lesson.next_step().read_component(1) != guess && lesson.read_log_likelihood() > initial);
    lesson
        .next_step()
        .assert_shows("It has converged")
        .assert_shows("  converged")
        .next_step()
        .assert_shows("the truth");
    assert!(
        (lesson.read_component(1)[1] - 162.0).abs() < 2.0
            && (lesson.read_component(2)[1] - 178.0).abs() < 2.0
    );
    lesson.next_step().assert_hides("Heights of men");
}

#[test]
fn bound() {
    let mut lesson = Driver::open_lesson("bound");
    let mut previous_elbo = f64::MIN;
    for (index, is_touching) in [true, false, true, false].into_iter().enumerate() {
        assert_eq!(lesson.read_number_after("+ KL ") == 0.0, is_touching);
        assert!(lesson.assert_shows("ELBO by half step").read_number_after("= F ") > previous_elbo);
        assert_eq!(lesson.read_screen().lines().nth(1).unwrap().contains("old bound"), index >= 2);
        previous_elbo = lesson.read_number_after("= F ");
        lesson.next_step();
    }
    assert!(lesson.assert_shows("It never fell").run().history().is_sorted());
    // "Level": the plotted log L peaks in the middle of the chart, at the current parameters.
    let (view, controller) = lesson.app.views.as_mut().unwrap().split_borrow();
    for mark in view.build_figure(controller).unwrap().plots.remove(0).marks {
        if let crate::figure::Mark::Line(points, ..) = mark
            && points.len() > 2
        {
            let peak = (0..points.len())
                .max_by(|&left, &right| points[left][1].total_cmp(&points[right][1]))
                .unwrap();
            assert!(peak.abs_diff(points.len() / 2) <= 1, "{points:?}");
        }
    }
}

#[test]
fn symmetry() {
    let mut lesson = Driver::open_lesson("symmetry");
    assert_eq!([1, 2].map(|number| lesson.read_component(number)), [[50.0, 0.5, 30.0]; 2]);
    let stationary = lesson
        .next_step()
        .assert_shows("still identical")
        .assert_shows("1 and 2 are identical")
        .read_log_likelihood();
    assert_eq!(lesson.read_component(1), lesson.read_component(2));
    assert!(lesson.next_step().read_component(1)[1] < lesson.read_component(2)[1]);
    let [weight, mean, _] = lesson.next_step().assert_shows("One nudge").read_component(1);
    assert!(weight == 13.0 && mean < -48.0 && lesson.read_log_likelihood() > stationary + 1.0);
}

#[test]
fn optima() {
    let mut lesson = Driver::open_lesson("optima");
    let local = lesson.assert_shows("a better fit exists (+").read_log_likelihood();
    let [weight, mean, _] = lesson.next_step().assert_shows("three fastest").read_component(3);
    assert!(
        weight == (300.0_f64 / 82.0).round() && mean > 32_000.0 && lesson.read_log_likelihood() > local + 1.0
    );
    lesson.next_step().assert_shows("6 starts reach").assert_shows("different local optima");
    // No start on the plane of Basins reaches B.
    lesson.next_step().assert_shows("● B").next_step().assert_shows("● C");
}

#[test]
fn collapse() {
    let mut lesson = Driver::open_lesson("collapse");
    assert_eq!(lesson.read_component(3), [10.0, 75.0, 4.0]);
    let degenerate = lesson
        .next_step()
        .assert_shows("It has collapsed")
        .assert_shows("component 3 has collapsed")
        .read_log_likelihood();
    assert!(
        lesson.frame().diagnostics.contains(&ComponentDiagnostic::Degenerate(2))
            && lesson.read_component(3)[0] == 7.0
    );
    assert!(
        lesson
            .next_step()
            .assert_shows("No component has")
            .assert_shows("log posterior")
            .read_log_likelihood()
            < degenerate
    );
    assert!(!lesson.frame().is_degenerate() && lesson.read_component(3)[2] > 3.0);
}

#[test]
fn kmeans() {
    let mut lesson = Driver::open_lesson("kmeans");
    let soft_iteration_count = lesson.read_number_after("iter ");
    assert!(lesson.read_agreement() > 0.9);
    assert!(
        lesson.next_step().read_agreement() > 0.9 && lesson.read_number_after("iter ") < soft_iteration_count
    );
    let screen = lesson.next_step().next_step().read_screen();
    for line in screen.lines().skip(2).take(8) {
        let responsibilities: Vec<&str> = line.split_whitespace().skip(3).take(3).collect();
        assert!(responsibilities.iter().all(|value| ["0.00", "1.00"].contains(value)), "{screen}");
    }
    let head_counts: Vec<f64> =
        lesson.read_words_after("\n head ").iter().map(|count| count.parse().unwrap()).collect();
    assert!(head_counts[0] + head_counts[2] > 0.1 * head_counts[1], "{screen}");
}

#[test]
fn overlap() {
    let mut lesson = Driver::open_lesson("overlap");
    assert!(lesson.read_number_after("  iter ") >= 200.0);
    // A log L that is flatter than its bound rises by nearly twice as much.
    let gap = lesson.next_step().assert_shows("iter 6 ").read_number_after("log L is ");
    assert!(
        gap > 0.5
            * lesson.read_words_after("raise the bound by ")[0].trim_end_matches(',').parse::<f64>().unwrap()
    );
    lesson.next_step();
    let [em, gem, accelerated] =
        ["o em ", "+ gem ", "= accelerated "].map(|name| lesson.read_words_after(name));
    assert_eq!(em[2], accelerated[2]);
    let [em, gem, accelerated] = [em, gem, accelerated].map(|words| words[1].parse::<usize>().unwrap());
    assert!(gem > em && 10 * accelerated < em, "{em} {gem} {accelerated}");
}

#[test]
fn choose() {
    let mut lesson = Driver::open_lesson("choose");
    let two = lesson.assert_shows("K=2").read_log_likelihood();
    let nine =
        lesson.next_step().assert_shows("K=9").assert_shows("The likelihood is higher").read_log_likelihood();
    let five =
        lesson.next_step().assert_shows("prefers 5").next_step().assert_shows("K=5").read_log_likelihood();
    assert!(two < five && five < nine && lesson.press("6").read_number_after("agreement ") > 0.95);
}

#[test]
fn coins() {
    let mut lesson = Driver::open_lesson("coins");
    let read_heads = |lesson: &Driver| [0, 1].map(|coin| format!("{:.2}", lesson.component(coin).mean[0]));
    lesson.next_step().assert_shows("0.80  0.20").assert_shows("0.45  0.55");
    assert_eq!(read_heads(lesson.next_step()), ["0.71", "0.58"]);
    assert_eq!(read_heads(lesson.next_step()), ["0.80", "0.52"]);
}

#[test]
fn three_coins() {
    let mut lesson = Driver::open_lesson("three_coins");
    let read_estimates = |lesson: &Driver| {
        [lesson.component(0).weight, lesson.component(0).mean[0], lesson.component(1).mean[0]]
            .map(|value| format!("{value:.4}"))
    };
    assert!(lesson.assert_shows("ten tosses").assert_shows("max γ").read_screen().contains("heads  "));
    // The figures of the book's example 9.1.
    assert_eq!(
        read_estimates(lesson.next_step().assert_shows("log L -6.73")),
        ["0.5000", "0.6000", "0.6000"]
    );
    assert_eq!(
        read_estimates(lesson.next_step().assert_shows("log L -6.73")),
        ["0.4064", "0.5368", "0.6432"]
    );
    lesson.next_step().assert_shows("max -6.73");
    lesson
        .next_step()
        .assert_shows("end on a ridge: the parameters are not identifiable")
        .assert_hides("● B");
}

#[test]
fn topics() {
    let mut lesson = Driver::open_lesson("topics");
    assert!(lesson.read_agreement() < 0.2);
    assert!(lesson.next_step().assert_shows("one topic").next_step().read_number_after("agreement ") > 0.9);
}

#[test]
fn regression() {
    let list_slopes = |lesson: &mut Driver| {
        let (family, parameters) = (lesson.run().solver().family(), lesson.run().get_parameters());
        (0..parameters.k()).map(|index| family.list_coefficients(parameters, index)[1]).collect::<Vec<_>>()
    };
    let mut lesson = Driver::open_lesson("regression");
    assert!(list_slopes(lesson.assert_shows("almost level"))[0].abs() < 0.6);
    assert_eq!(list_slopes(lesson.next_step().assert_shows("intercept")), [0.2, -0.2]);
    assert!(list_slopes(lesson.next_step())[0] > 0.2);
    let slopes = list_slopes(lesson.next_step().assert_shows("One line rises"));
    assert!((slopes[0] - 1.55).abs() < 0.15 && (slopes[1] + 1.14).abs() < 0.15, "{slopes:?}");
}

#[test]
fn variational() {
    let count_occupied =
        |lesson: &mut Driver| lesson.run().get_counts().iter().filter(|&&rows| rows > 1.0).count();
    let mut lesson = Driver::open_lesson("variational");
    assert_eq!(count_occupied(lesson.assert_shows("keeps all six")), 6);
    assert_eq!(count_occupied(lesson.next_step().assert_shows("two are left")), 2);
    let elbo = lesson.next_step().read_number_after("= F ");
    assert!((elbo - lesson.run().objective()).abs() < 0.01 && elbo < lesson.run().log_likelihood());
}

#[test]
fn outlier() {
    let read_estimates =
        |lesson: &mut Driver| [lesson.component(0).mean[0], lesson.component(0).covariance(0, 0).sqrt()];
    let mut lesson = Driver::open_lesson("outlier");
    let [mean, deviation] = read_estimates(&mut lesson);
    assert!((mean - 10.0).abs() < 0.05 && (deviation - 1.0).abs() < 0.05);
    let [moved, widened] = read_estimates(lesson.next_step());
    assert!((moved - 11.0).abs() < 0.05 && widened > 4.0 * deviation);
    assert!((read_estimates(lesson.next_step().assert_shows("back at 10"))[0] - 10.0).abs() < 0.1);
    let gaussian = lesson.next_step().log_likelihood();
    assert!((lesson.next_step().log_likelihood() - gaussian - 16.0).abs() < 0.5);
}

#[test]
fn censoring() {
    let mut lesson = Driver::open_lesson("censoring");
    assert!(lesson.component(0).mean[0] > 1.65 && lesson.component(0).covariance(0, 0) < 0.6);
    lesson.next_step().assert_shows("12 censored").assert_shows("7 expected");
    let fitted = lesson.next_step().assert_shows("12 expected").component(0);
    assert!((fitted.mean[0] - 1.5).abs() < 0.05 && (fitted.covariance(0, 0) - 1.0).abs() < 0.1);
    assert!((lesson.next_step().component(0).mean[0] - 1.5).abs() < 0.1);
}

#[test]
fn photograph() {
    let mut lesson = Driver::open_lesson("photograph");
    lesson
        .assert_shows("4 segments")
        .next_step()
        .assert_shows("segment 1 alone")
        .next_step()
        .assert_shows("PC1");
    // "Mostly brightness": every channel raises the first principal component.
    let direction = &lesson.controller().dataset.plot_data.projections[3];
    for channel in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
        assert!(direction.of(&channel) > direction.of(&[0.0; 3]));
    }
}

#[test]
fn markov() {
    let mut lesson = Driver::open_lesson("markov");
    let read_bic = |lesson: &mut Driver| lesson.controller().player.current_frame().unwrap().run.bic();
    let (plain_bic, plain_agreement) = (read_bic(&mut lesson), lesson.read_agreement());
    lesson.next_step().next_step().next_step().assert_shows("converged");
    assert!(read_bic(&mut lesson) < plain_bic - 50.0);
    assert!(lesson.read_agreement() > 0.8 && plain_agreement < 0.6);
}

#[test]
fn subjects() {
    let mut lesson = Driver::open_lesson("subjects");
    assert!(lesson.read_agreement() < 0.7);
    assert!(lesson.next_step().next_step().read_agreement() > 0.999);
}
