//! Files that the program writes, and the commands that print what is built in.

use crate::support::Scratch;

#[test]
fn no_output_replaces_an_input() {
    let scratch = Scratch::new();
    let data = scratch.stdout("samples faithful");
    scratch.write("data.csv", &data);
    scratch.stdout("fit data.csv -k 2 -o model.json");
    for arguments in [
        "fit data.csv -o ./data.csv",
        "fit data.csv --start model.json -o model.json",
        "predict model.json data.csv -o data.csv",
        "predict model.json data.csv -o model.json",
        "sample model.json -o model.json",
    ] {
        assert!(scratch.refusal(arguments).contains("is an input"), "{arguments}");
    }
    assert!(scratch.read("data.csv") == data && scratch.files() == ["data.csv", "model.json"]);
}

#[test]
fn a_failure_late_in_the_input_leaves_the_old_output() {
    let scratch = Scratch::new();
    scratch.stdout("fit @london_deaths -o model.json");
    scratch.write("data.csv", format!("value\n{}1,234\n", "3\n".repeat(600_000)));
    scratch.write("out.csv", "old");
    assert!(scratch.refusal("predict model.json data.csv -o out.csv").contains("line 600002"));
    assert!(scratch.read("out.csv") == "old" && scratch.files().len() == 3);
}

#[test]
fn outputs_that_cannot_be_written_are_refused_before_fitting() {
    let scratch = Scratch::new();
    for (options, cause) in [
        ("-o nowhere/model.json", "folder does not exist"),
        ("--plot figure.eps", "png"),
        ("--segments out.png", "needs a PNG or JPEG"),
        ("-o same.png --plot same.png", "same name"),
    ] {
        assert!(scratch.refusal(&format!("fit @faithful {options}")).contains(cause), "{options}");
    }
    assert!(scratch.files().is_empty());
}

#[test]
fn a_name_stays_text_in_the_report_and_the_figure() {
    let scratch = Scratch::new();
    scratch.write("data.csv", scratch.stdout("samples faithful").replace("waiting", "<b>&\x1b[2Jwait"));
    assert!(!scratch.stdout("fit data.csv -k 2 --plot figure.svg").contains('\x1b'));
    let figure = scratch.read("figure.svg");
    assert!(figure.contains("&lt;b&gt;&amp;") && !figure.contains("<b>") && !figure.contains('\x1b'));
}

#[test]
fn segments_have_the_mean_colours_of_their_pixels() {
    let scratch = Scratch::new();
    let create_pixels = |get_pixel: fn(usize, usize) -> [u8; 3]| -> Vec<u8> {
        (0..50 * 30).flat_map(|index| get_pixel(index % 50, index / 50)).collect()
    };
    let pixels = create_pixels(|x, y| {
        let [a, b, c] = [x % 5, y % 5, (x + 2 * y) % 5].map(|noise| noise as u8);
        if x < 20 { [200 + a, b, 10 + c] } else { [a, 100 + b, 220 + c] }
    });
    let mut encoder = png::Encoder::new(std::fs::File::create(scratch.path("in.png")).unwrap(), 50, 30);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    scratch.stdout("fit in.png -k 2 --segments out.png");
    let file = std::io::Cursor::new(std::fs::read(scratch.path("out.png")).unwrap());
    let mut segments = vec![0; pixels.len()];
    let frame = png::Decoder::new(file).read_info().unwrap().next_frame(&mut segments).unwrap();
    assert_eq!((frame.width, frame.height), (50, 30));
    assert!(segments == create_pixels(|x, _| if x < 20 { [202, 2, 12] } else { [2, 102, 222] }));
}

#[test]
fn a_printed_sample_fits_as_the_bundled_one_does() {
    let scratch = Scratch::new();
    assert!(scratch.stdout("samples").contains("@galaxies"));
    scratch.write("heights.csv", scratch.stdout("samples @heights"));
    assert_eq!(scratch.fit("heights.csv -k 2")["components"], scratch.fit("@heights")["components"]);
    assert!(scratch.refusal("samples galxies").contains("@galaxies"));
}

#[test]
fn the_manual_and_the_completions_cover_every_command() {
    let scratch = Scratch::new();
    let manual = scratch.stdout("man");
    assert!(
        ["EMSCOPE PREDICT", "impute", "bootstrap", "EXIT STATUS"].iter().all(|part| manual.contains(part))
    );
    assert!(
        ["bash", "zsh", "fish"]
            .iter()
            .all(|shell| scratch.stdout(&format!("completions {shell}")).contains("impute"))
    );
}

#[test]
fn a_typed_start_is_traced_from_iteration_0_to_the_fit() {
    let scratch = Scratch::new();
    let model =
        scratch.fit("@textbook --means 30,-30 --sds 10,20 --proportions 3,1 --algorithm em --trace t.csv");
    let trace = scratch.read("t.csv");
    let [weights, means, variances, log_likelihoods] = ["weight", "mean_y", "variance_y", "log_likelihood"]
        .map(|name| crate::support::numbers(&trace, name));
    assert_eq!([&weights[..2], &means[..2], &variances[..2]], [[0.75, 0.25], [30.0, -30.0], [100.0, 400.0]]);
    assert_eq!(means.last().copied(), model["components"][1]["mean"][0].as_f64());
    assert_eq!(log_likelihoods.last().copied(), model["fit"]["log_likelihood"].as_f64());
    assert_eq!(log_likelihoods.len(), 2 * model["fit"]["history"].as_array().unwrap().len());
}

#[test]
fn a_faulty_typed_start_is_refused_with_its_cause() {
    for (arguments, cause) in [
        ("@textbook --sds 1,2", "--means"),
        ("@textbook --means 1,2 --sds 1", "one has 1 value and the other 2"),
        ("@textbook --means 1,2 --sds 1,0", "above 0"),
        ("@textbook --means 1,nan", "--means"),
        ("@textbook --means 1,2 -k 3", "2 components"),
        ("@faithful --means 1,2", "one column"),
        ("@london_deaths --means=-1,2", "poisson"),
        ("@london_deaths --means 1,2 --sds 1,1", "determines"),
        ("@textbook --trace t.png", ".png"),
    ] {
        let message = Scratch::new().refusal(&format!("fit {arguments}"));
        assert!(message.contains(cause), "{message}");
    }
}
