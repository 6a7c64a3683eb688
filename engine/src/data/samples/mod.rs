//! The data sets inside the program, each with its credit and its own defaults.

mod dependent;
mod generated;
mod simulated;

use std::borrow::Cow;

use self::dependent::DependentSet;
pub use self::generated::Group;
use self::generated::Recipe;
use self::simulated::Simulation;
use super::observation::Limits;
use crate::error::{InputError, Result};
use crate::text::{find_nearest_choice, format_list, quote_text};

/// A bundled data set.
#[derive(Debug, PartialEq)]
pub struct Sample {
    /// What follows `@` on the command line.
    pub name: &'static str,
    /// What it holds, in a few words.
    pub about: &'static str,
    /// Who collected or made it.
    pub credit: &'static str,
    /// The number of components to open with.
    pub k: usize,
    /// The family, by its name on the command line, if it is not the one that the columns imply.
    pub family: Option<&'static str>,
    /// The kind of start for a single run, by its name, where the usual one would leave nothing to watch.
    pub init: Option<&'static str>,
    /// The columns to fit; if none, the usual choice.
    pub columns: &'static [&'static str],
    /// The column of counts.
    pub weights: Option<&'static str>,
    /// The column of true classes.
    pub truth: Option<&'static str>,
    /// The column of documents.
    pub text: Option<&'static str>,
    /// The column of upper bounds, for binned data.
    pub upper: Option<&'static str>,
    /// The range outside which no value was recorded.
    pub truncate: Option<Limits>,
    contents: Contents,
}

#[derive(Debug, PartialEq)]
enum Contents {
    File(&'static [u8]),
    Generated(&'static Recipe),
    Simulated(&'static Simulation),
    Dependent(DependentSet),
}

impl Sample {
    /// The set with this name, with or without its `@`.
    pub fn named(name: &str) -> Result<&'static Self> {
        let name = name.trim_start_matches('@');
        let names = || samples().iter().map(|sample| sample.name);
        samples().iter().find(|sample| sample.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let advice = match find_nearest_choice(name, names()) {
                Some(other) => format!("did you mean @{other}?"),
                None => format!("there are {}", format_list(names(), usize::MAX)),
            };
            InputError::unusable_data(format!("there is no bundled set {}", quote_text(name)))
                .with_remedy(advice)
        })
    }

    /// The Gaussians that a generated set was drawn from; none for real data or another model.
    pub fn groups(&self) -> &'static [Group] {
        match self.contents {
            Contents::File(_) | Contents::Simulated(_) | Contents::Dependent(_) => &[],
            Contents::Generated(recipe) => recipe.groups,
        }
    }

    /// Whether the set was drawn from a known model.
    pub fn is_generated(&self) -> bool {
        !matches!(self.contents, Contents::File(_))
    }

    /// The set as a file: CSV, or PNG for a photograph.
    pub fn contents(&self) -> Cow<'static, [u8]> {
        match self.contents {
            Contents::File(bytes) => bytes.into(),
            Contents::Generated(recipe) => recipe.csv().into_bytes().into(),
            Contents::Dependent(ref set) => set.generate_csv().into_bytes().into(),
            Contents::Simulated(simulation) => simulation.generate_csv().into_bytes().into(),
        }
    }
}

/// Every bundled set, the default first.
pub fn samples() -> &'static [Sample] {
    SAMPLES
}

const fn real(
    name: &'static str,
    k: usize,
    about: &'static str,
    credit: &'static str,
    file: &'static [u8],
) -> Sample {
    Sample {
        name,
        about,
        credit,
        k,
        family: None,
        init: None,
        columns: &[],
        weights: None,
        truth: None,
        text: None,
        upper: None,
        truncate: None,
        contents: Contents::File(file),
    }
}

const fn drawn(name: &'static str, about: &'static str, recipe: &'static Recipe) -> Sample {
    Sample {
        truth: Some("group"),
        contents: Contents::Generated(recipe),
        ..real(name, recipe.groups.len(), about, "generated", &[])
    }
}

const fn describe_simulation(
    name: &'static str,
    family: &'static str,
    about: &'static str,
    simulation: &'static Simulation,
) -> Sample {
    Sample {
        family: Some(family),
        truth: Some("group"),
        contents: Contents::Simulated(simulation),
        ..real(name, simulation.count_groups(), about, "generated", &[])
    }
}

macro_rules! asset {
    ($file:literal) => {
        include_bytes!(concat!("../../../assets/", $file))
    };
}

static SAMPLES: &[Sample] = &[
    Sample {
        truth: Some("sex"),
        init: Some("random"),
        ..drawn("heights", "100 men and 100 women, in cm, sex not recorded", &generated::HEIGHTS)
    },
    real(
        "faithful",
        2,
        "eruptions of the Old Faithful geyser",
        "Azzalini and Bowman (1990); Härdle (1991)",
        asset!("faithful.csv"),
    ),
    Sample {
        truth: Some("Species"),
        ..real(
            "iris",
            3,
            "flowers of three species of iris",
            "Anderson (1935); Fisher (1936)",
            asset!("iris.csv"),
        )
    },
    real(
        "galaxies",
        3,
        "velocities of 82 galaxies: many local optima",
        "Postman et al. (1986); Roeder (1990)",
        asset!("galaxies.csv"),
    ),
    Sample {
        truth: Some("species"),
        columns: &["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"],
        ..real(
            "penguins",
            3,
            "three species of penguin",
            "Gorman, Williams and Fraser (2014); CC0",
            asset!("penguins.csv"),
        )
    },
    Sample {
        truth: Some("cultivar"),
        ..real(
            "wine",
            3,
            "13 measurements of wines of three cultivars",
            "Forina et al.; UCI",
            asset!("wine.csv"),
        )
    },
    Sample {
        columns: &["Ozone", "Solar.R", "Wind", "Temp"],
        ..real(
            "airquality",
            2,
            "New York's air in 1973, with missing cells",
            "Chambers et al. (1983)",
            asset!("airquality.csv"),
        )
    },
    real(
        "textbook",
        2,
        "15 numbers to work through by hand",
        "Li Hang, Statistical Learning Methods, exercise 9.3",
        asset!("textbook.csv"),
    ),
    drawn("overlap", "two groups so close that EM crawls", &generated::OVERLAP),
    drawn("mouse", "a head and two ears, where k-means fails", &generated::MOUSE),
    drawn("blobs", "five groups, for choosing K", &generated::BLOBS),
    drawn("outliers", "two groups among stray points: try --noise", &generated::OUTLIERS),
    Sample {
        init: Some("kmeans"),
        ..drawn("lines", "two crossing lines: try --response y", &generated::LINES)
    },
    Sample {
        family: Some("poisson"),
        columns: &["value"],
        weights: Some("count"),
        ..real(
            "london_deaths",
            2,
            "death notices per day in The Times",
            "Hasselblad (1969)",
            asset!("london_deaths.csv"),
        )
    },
    Sample {
        family: Some("multinomial"),
        columns: &["heads", "tails"],
        ..real(
            "coins",
            2,
            "five sets of ten tosses of one of two coins",
            "Do and Batzoglou (2008)",
            asset!("coins.csv"),
        )
    },
    real(
        "three_coins",
        2,
        "ten tosses of one of two coins: a ridge of optima",
        "Li Hang, Statistical Learning Methods, example 9.1",
        asset!("three_coins.csv"),
    ),
    Sample {
        family: Some("bernoulli"),
        truth: Some("digit"),
        ..real(
            "digits_binary",
            10,
            "handwritten digits of 8x8 black or white pixels",
            "Alpaydin and Kaynak (1998); UCI",
            asset!("digits_binary.csv"),
        )
    },
    Sample {
        truth: Some("topic"),
        text: Some("text"),
        ..real(
            "topics",
            4,
            "160 short documents on four topics",
            "model-written and model-labelled",
            asset!("topics.csv"),
        )
    },
    real(
        "chelsea",
        4,
        "a photograph of a cat, to segment by colour",
        "Stefan van der Walt; CC0",
        asset!("chelsea.png"),
    ),
    describe_simulation("tails", "t", "two groups with heavy tails: Student-t", &simulated::TAILS),
    describe_simulation("repairs", "gamma", "hours of minor and major repairs: gamma", &simulated::REPAIRS),
    describe_simulation("calls", "exponential", "seconds between calls: exponential", &simulated::CALLS),
    describe_simulation(
        "visits",
        "negative-binomial",
        "overdispersed counts: negative binomial",
        &simulated::VISITS,
    ),
    describe_simulation("methylation", "beta", "proportions between 0 and 1: beta", &simulated::METHYLATION),
    describe_simulation("wind", "von-mises", "wind directions in degrees: von Mises", &simulated::WIND),
    Sample {
        family: None,
        columns: &["age", "pressure", "smoker", "activity"],
        ..describe_simulation(
            "patients",
            "gaussian",
            "measurements and categories in one model",
            &simulated::PATIENTS,
        )
    },
    describe_simulation("assay", "gaussian", "levels censored at a detection limit", &simulated::ASSAY),
    describe_simulation(
        "lifetimes",
        "weibull",
        "failures, censored at 60 months: Weibull",
        &simulated::LIFETIMES,
    ),
    Sample {
        columns: &["length"],
        upper: Some("upper"),
        weights: Some("count"),
        truth: None,
        ..describe_simulation("fish", "gaussian", "lengths known only as a histogram", &simulated::FISH)
    },
    Sample {
        truncate: Some(Limits { low: Some(500.0), high: None }),
        ..describe_simulation(
            "claims",
            "lognormal",
            "insurance claims, truncated below 500",
            &simulated::CLAIMS,
        )
    },
    Sample {
        columns: &["ms"],
        truth: Some("state"),
        contents: Contents::Dependent(DependentSet::Latency),
        ..real("latency", 2, "a server's calm and busy spells: try --markov", "generated", &[])
    },
    Sample {
        columns: &["month", "score"],
        truth: Some("group"),
        contents: Contents::Dependent(DependentSet::Recovery),
        ..real("recovery", 3, "patients' visits: try --subject patient", "generated", &[])
    },
];
