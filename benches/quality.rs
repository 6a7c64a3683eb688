//! How often the default search does as well as EM started from the truth, on made-up mixtures.

mod support;

use emscope::{Analysis, Covariance, Criterion, Fit, Init, Selection, Settings, Shape, Table, Watch};
use support::{Design, Outcome, heading, row};

const MIXTURES: u64 = 20;

/// A fit counts as good if its log L is no further than this under the truth's.
const CLOSE: f64 = 0.1;

fn fit(table: &Table, settings: Settings) -> Outcome<Fit> {
    let selection = Selection { truth: Some("component".to_owned()), ..Selection::default() };
    Ok(Analysis::new(table, &Settings { selection, ..settings })?.fit(&Watch::default())?)
}

fn main() -> Outcome {
    let plain = Design::plain;
    let cases = [
        ("well apart", 1000, Design { separation: 8.0, ..plain(2, 5) }),
        ("overlapping", 1000, Design { separation: 2.5, ..plain(2, 4) }),
        ("one column", 2000, Design { widths: 5.0, ..plain(1, 4) }),
        ("few rows", 100, plain(2, 3)),
        ("many rows", 100_000, Design { imbalance: 30.0, ..plain(3, 6) }),
        ("sizes 50 to 1", 3000, Design { imbalance: 50.0, ..plain(3, 5) }),
        ("widths 20 to 1", 2000, Design { widths: 20.0, ..plain(2, 6) }),
        ("units a million to 1", 1000, Design { units: 1e6, ..plain(4, 4) }),
        ("many components", 5000, Design { separation: 6.0, imbalance: 4.0, ..plain(2, 25) }),
        ("many columns", 3000, Design { separation: 5.0, imbalance: 4.0, ..plain(12, 5) }),
    ];
    heading(&[
        "Mixtures",
        "Rows × columns, K",
        "One k-means start",
        "Default search",
        "Worst shortfall",
        "BIC with K chosen",
    ]);
    for (name, rows, design) in cases {
        let (mut counts, mut worst) = ([0; 4], 0f64);
        for seed in 0..MIXTURES {
            let truth = design.model(seed)?;
            let table = truth.sample(rows, seed);
            let reference = fit(&table, Settings { start: Some(truth), ..Settings::default() })?;
            // Where EM from the truth itself collapses, there is nothing sound to match.
            if reference.notes.iter().any(|note| note.kind == "collapsed") {
                continue;
            }
            let given = Settings {
                k: Some(design.k.into()),
                covariance: Some(Covariance::Shape(Shape::FULL)),
                ..Settings::default()
            };
            let single =
                fit(&table, Settings { starts: Some(1), init: Some(Init::KMeans), ..given.clone() })?;
            let shortfall = reference.log_likelihood - fit(&table, given)?.log_likelihood;
            let chosen = fit(&table, Settings { criterion: Some(Criterion::Bic), ..Settings::default() })?;
            let good = [
                true,
                single.log_likelihood > reference.log_likelihood - CLOSE,
                shortfall < CLOSE,
                chosen.bic < reference.bic + 2.0 * CLOSE,
            ];
            counts.iter_mut().zip(good).for_each(|(count, good)| *count += u32::from(good));
            worst = worst.max(shortfall);
        }
        let [single, search, chosen] = [1, 2, 3].map(|index| format!("{} of {}", counts[index], counts[0]));
        row(&[
            name.to_owned(),
            format!("{rows} × {}, {}", design.columns, design.k),
            single,
            search,
            format!("{worst:.2}"),
            chosen,
        ]);
    }
    Ok(())
}
