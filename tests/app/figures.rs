//! Figures, animations and terminal graphics, through the real program.

use crate::support::Scratch;

const ONE_RUN: &str = "fit @faithful -k 2 --init random --starts 1 --algorithm em --max-iter 3";

#[test]
fn each_plot_type_names_what_it_shows() {
    let directory = Scratch::new();
    for (options, expected_texts) in [
        ("@iris -k 3", &["discriminant 1 (", ">1 · 33%<"][..]),
        ("@iris -k 3 --plot-projection pca", &["PC1 (73%)", "PC2 (23%)"]),
        ("@faithful -k 2 --plot-columns Waiting", &[">waiting<", ">mixture<"]),
        (
            "@penguins -k 2 -c bill_length_mm,island,body_mass_g --plot-type profiles --plot-columns island",
            &["island = Biscoe", "island = Torgersen"],
        ),
        ("@faithful -k 2 --plot-type pairs", &[">eruptions<", ">waiting<"]),
        ("@faithful -k 2 --plot-type profiles", &["standardised mean", "± 1 SD"]),
        ("@digits_binary -k 2 --starts 1 --plot-type profiles", &[">probability<"]),
        ("@faithful -k 1-3 --plot-type selection", &["BIC, lower is better", ">★<"]),
        ("@faithful -k 2 --init random --starts 1 --plot-type history", &[">log-likelihood<", ">gain<"]),
    ] {
        directory.stdout(&format!("fit {options} --plot figure.svg"));
        let svg = directory.read("figure.svg");
        assert!(expected_texts.iter().all(|text| svg.contains(text)), "{options}");
    }
}

#[test]
fn title_and_group_names_are_escaped_in_figures_and_frames() {
    let directory = Scratch::new();
    directory
        .stdout(&format!("{ONE_RUN} --plot figure.svg --animate run.svg --title <Geyser> --names short,a&b"));
    for svg in [directory.read("figure.svg"), directory.read("run-000.svg")] {
        assert!([">&lt;Geyser", ">1 short", ">2 a&amp;b"].iter().all(|text| svg.contains(text)));
        assert!(!svg.contains("@faithful"));
    }
}

#[test]
fn stacked_bars_name_every_level() {
    let directory = Scratch::new();
    for columns in ["island,sex", "bill_length_mm,island,sex"] {
        directory.stdout(&format!("fit @penguins -k 2 -c {columns} --plot figure.svg"));
        let svg = directory.read("figure.svg");
        for text in ["island", "Biscoe", "Dream", "Torgersen", "sex", "female", "male"] {
            assert!(svg.contains(&format!(">{text}<")), "{columns}: {text}");
        }
    }
}

#[test]
fn censored_times_are_drawn_as_survival_curves_by_default() {
    let directory = Scratch::new();
    // Kaplan-Meier leaves 9/10 × 4/6 × 2/4 of the total weight of 10 after the last event.
    directory.write("trial.csv", "days,died,n\n1,1,1\n2,0,3\n4,1,2\n6,1,2\n7,0,1\n9,0,1\n");
    let command = "fit trial.csv -c days --event died --weights n --family weibull -k 1 --plot figure.svg";
    assert!(directory.stdout(command).contains("Kaplan-Meier"));
    assert!(directory.read("figure.svg").contains(">Kaplan-Meier<"));
    directory.stdout(&format!("{command} --plot-type fit"));
    assert!(directory.read("figure.svg").contains(">3 beyond<"));
}

#[test]
fn impossible_figures_are_refused_with_their_cause() {
    let directory = Scratch::new();
    for (options, cause) in [
        ("@faithful --plot a.png --plot-columns wating", "did you mean \"waiting\""),
        ("@iris --plot a.png --plot-type history --plot-columns Petal.Width", "shows no columns"),
        ("@faithful -k 2 --plot a.png --plot-type selection", "more than one K"),
        ("@heights --plot a.png --plot-type pairs", "two numeric columns"),
        ("@faithful --plot a.png --plot-size 6x4", "add a unit"),
        ("@faithful --plot a.png --plot-type survival", "--event"),
        ("@faithful --animate a.mp4", ".gif"),
        ("@faithful --animate nowhere/a.png", "does not exist"),
        ("@faithful --plot a-001.png --animate a.png", "same name"),
        ("@faithful --plot-type pairs", "--plot"),
    ] {
        let message = directory.refusal(&format!("fit {options}"));
        assert!(message.contains(cause), "{options}: {message}");
    }
    assert!(directory.files().is_empty());
}

#[test]
fn numbered_frames_end_at_the_reported_fit() {
    let directory = Scratch::new();
    let model = directory.fit(&format!("{} --half-steps --animate run.svg", &ONE_RUN[4..]));
    let expected_files: Vec<String> = (0..8).map(|index| format!("run-{index:03}.svg")).collect();
    assert_eq!(directory.files(), expected_files);
    let log_likelihood = model["fit"]["log_likelihood"].as_f64().unwrap();
    assert!(
        directory
            .read("run-006.svg")
            .contains(&format!("iteration 3, M-step, log-likelihood {log_likelihood:.2}"))
    );
}

#[test]
fn no_numbered_frame_replaces_an_input() {
    let directory = Scratch::new();
    let data = directory.stdout("samples faithful");
    directory.write("run-002.svg", &data);
    let message = directory.refusal("fit run-002.svg -k 2 --animate run.svg");
    assert!(
        message.contains("is an input")
            && directory.read("run-002.svg") == data
            && directory.files().len() == 1
    );
}

#[test]
fn gif_has_a_frame_for_each_iteration_at_the_requested_size() {
    let directory = Scratch::new();
    directory.stdout(&format!("{ONE_RUN} --animate run.gif --plot-size 400x300"));
    let decoder = gif::Decoder::new(std::fs::File::open(directory.path("run.gif")).unwrap()).unwrap();
    assert_eq!((decoder.width(), decoder.height(), decoder.into_iter().count()), (400, 300, 4));
}

#[cfg(unix)]
#[test]
fn every_image_is_deleted_before_the_screen_is_left() {
    use std::collections::BTreeSet;

    use crate::terminal::Terminal;

    for ending in ["q", "TERM"] {
        let directory = Scratch::new();
        let mut terminal =
            Terminal::run(&directory, "exec $EMSCOPE @faithful -k 2 --paused --graphics kitty");
        terminal.wait_for_bytes(b"m=0;");
        if ending == "q" { terminal.press(ending) } else { terminal.signal(ending) }.ends();
        let output = String::from_utf8_lossy(&terminal.received).into_owned();
        let (before_leaving, mut shown) = (output.split("\x1b[?1049l").next().unwrap(), BTreeSet::new());
        for command in before_leaving.split("\x1b_Ga=").skip(1) {
            let id = command.split(',').find(|pair| pair.starts_with("i=")).unwrap();
            _ = if command.starts_with('T') { shown.insert(id) } else { shown.remove(id) };
        }
        assert!(terminal.is_restored() && shown.is_empty(), "{ending}: {shown:?}");
    }
}
