//! The options that the explorer and `fit` share, and the settings that they stand for.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::family_option::{FamilyOption, FamilyParser};
use crate::analysis::{Artefacts, Clusters, Covariance, K, Membership, Settings, WeightType};
use crate::data::{ColumnLimits, Condition, Decimal, ReadOptions, Selection};
use crate::em::{Algorithm, Fixed};
use crate::error::Result;
use crate::mixture::Model;
use crate::search::{Criterion, Init};

/// A parser that lists an enum's names in the help and in completions.
macro_rules! one_of {
    ($type:ident) => {
        PossibleValuesParser::new($type::ALL.iter().map(|choice| choice.name()))
            .try_map(|name| name.parse::<$type>())
    };
}

#[derive(Debug, Clone, Args)]
pub struct FitOptions {
    /// Columns to fit, by name or by position from 1 [default: the measurements]
    #[arg(short, long, value_name = "A,B", value_delimiter = ',', help_heading = "Data")]
    pub columns: Option<Vec<String>>,
    /// Leave these out of the default columns, and out of the ranges of -c
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Data")]
    pub exclude: Vec<String>,
    /// Keep the rows that satisfy COL=VALUE, or the same with !=, <, <=, >, >=; COL= is a missing cell. Repeatable
    #[arg(long = "where", value_name = "CONDITION", help_heading = "Data")]
    pub conditions: Vec<Condition>,
    /// Keep the rows that a model, as a file or as JSON text, assigns to this group. Repeatable
    #[arg(long, value_name = "GROUP:MODEL", value_parser = parse_membership, help_heading = "Data")]
    pub within: Vec<(usize, PathBuf)>,
    /// The groups' names in figures and reports
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Data")]
    pub names: Vec<String>,
    /// Fit a mixture of regressions of this column on the -c columns: gaussian, poisson or bernoulli
    #[arg(long, value_name = "COL", help_heading = "Data")]
    pub response: Option<String>,
    /// With --response, a polynomial of this degree in each numeric predictor [default: 1]
    #[arg(long, value_name = "N", help_heading = "Data")]
    pub degree: Option<usize>,
    /// Rows with one value of this column share one component, or with --markov are one sequence
    #[arg(long, value_name = "COL", help_heading = "Data")]
    pub subject: Option<String>,
    /// The components of consecutive rows form a Markov chain: a hidden Markov model
    #[arg(long, help_heading = "Data")]
    pub markov: bool,
    /// Columns that the mixing weights depend on, by a multinomial logit
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Data")]
    pub covariates: Vec<String>,
    /// Cluster the documents in this column
    #[arg(long, value_name = "COL", help_heading = "Data")]
    pub text: Option<String>,
    /// A count for each row
    #[arg(long, value_name = "COL", help_heading = "Data")]
    pub weights: Option<String>,
    /// Whether the weights are counts, or relative and to be rescaled [default: frequency for whole numbers]
    #[arg(long, value_name = "TYPE", value_parser = one_of!(WeightType), ignore_case = true, help_heading = "Data")]
    pub weight_type: Option<WeightType>,
    /// Whether zeros, limits, imputed means and redundant columns are accounted for, or fitted as they are
    /// [default: model, unless there is a start, or one K with --family or --covariance]
    #[arg(long, value_name = "HOW", value_parser = one_of!(Artefacts), ignore_case = true, help_heading = "Data")]
    pub artefacts: Option<Artefacts>,
    /// Values at or beyond a limit are censored at it; either limit may be empty. Repeatable
    #[arg(long, value_name = "[COL=]LOW:HIGH", allow_hyphen_values = true, help_heading = "Data")]
    pub censor: Vec<ColumnLimits>,
    /// Values outside the limits were never recorded; either limit may be empty. Repeatable
    #[arg(long, value_name = "[COL=]LOW:HIGH", allow_hyphen_values = true, help_heading = "Data")]
    pub truncate: Vec<ColumnLimits>,
    /// 1 where the first fitted column is observed, and 0 where it is right-censored; or the VALUE that means observed
    #[arg(long, value_name = "COL[=VALUE]", help_heading = "Data")]
    pub event: Option<String>,
    /// Upper bounds, for lower bounds in the first fitted column; an empty bound is open
    #[arg(long, value_name = "COL", help_heading = "Data")]
    pub upper: Option<String>,
    /// Known classes for the fit to use; an empty cell is unknown
    #[arg(long, value_name = "COL", help_heading = "Data")]
    pub labels: Option<String>,
    /// Classes to compare the fit with, never used in fitting
    #[arg(long, value_name = "COL", help_heading = "Data")]
    pub truth: Option<String>,

    /// Components, or a range such as 2-12 to choose from by BIC [default: 1-9, widened as needed, by the smoothed BIC]
    #[arg(short, value_name = "K", allow_negative_numbers = true, help_heading = "Model")]
    pub k: Option<K>,
    /// The components' distribution, or auto; with :A,B, that of those columns alone. Repeatable [default: by the data]
    #[arg(long, value_name = "FAMILY[:A,B]", value_parser = FamilyParser, help_heading = "Model")]
    pub family: Vec<FamilyOption>,
    /// Fit the logarithms of these columns, jointly with the others
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Model")]
    pub log: Vec<String>,
    /// Fix the degrees of freedom of every t component [default: estimated, from 1 to 200]
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Model")]
    pub df: Option<f64>,
    /// One turn of a von-mises angle, such as 24 for hours [default: 360]
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Model")]
    pub period: Option<f64>,
    /// full, tied, diagonal, spherical, one of mclust's 14 codes, factor, factor:RANK, tied-factor:RANK, common-factor:RANK, or auto [default: full with one K and up to 50 columns, else auto]
    #[arg(long, value_name = "SHAPE", help_heading = "Model")]
    pub covariance: Option<Covariance>,
    /// Merge components into clusters: auto (those with no valley in the density between them), none or a number [default: auto when K is chosen, else none]
    #[arg(long, value_name = "HOW", help_heading = "Model")]
    pub clusters: Option<Clusters>,
    /// What chooses the model; smoothed is BIC on a sample of blurred rows [default: smoothed; bic with -k or --starts; aic for text]
    #[arg(long, value_parser = one_of!(Criterion), ignore_case = true, help_heading = "Model")]
    pub criterion: Option<Criterion>,
    /// Add a uniform component for outliers
    #[arg(long, help_heading = "Model")]
    pub noise: bool,
    /// Find the posterior mode under a conjugate prior
    #[arg(long, help_heading = "Model")]
    pub prior: bool,
    /// A prior this many times as strong as the standard one
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Model")]
    pub prior_strength: Option<f64>,
    /// Hold weights, means or covariances at the start's values; mean:2 holds one component's
    #[arg(long, value_name = "PARTS", help_heading = "Model")]
    pub fix: Option<Fixed>,

    /// The form of EM [default: accelerated, or em in the explorer]
    #[arg(long, value_parser = one_of!(Algorithm), ignore_case = true, help_heading = "Search")]
    pub algorithm: Option<Algorithm>,
    /// The kind of start [default: a mix]
    #[arg(long, value_parser = one_of!(Init), ignore_case = true, help_heading = "Search")]
    pub init: Option<Init>,
    /// Exactly N independent starts, in place of the adaptive search
    #[arg(long, value_name = "N", help_heading = "Search")]
    pub starts: Option<usize>,
    /// One run from this model, as a file or as JSON text; it gives K, the family, the shape and the columns
    #[arg(long, value_name = "FILE", help_heading = "Search")]
    pub start: Option<PathBuf>,
    /// One run on one column from these means
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        allow_hyphen_values = true,
        help_heading = "Search"
    )]
    pub means: Option<Vec<f64>>,
    /// The standard deviations to go with --means [default: the column's]
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Search")]
    pub sds: Option<Vec<f64>>,
    /// The mixing weights to go with --means [default: equal]
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Search")]
    pub proportions: Option<Vec<f64>>,
    /// Equal seeds give equal results; the fit that the smoothed criterion chooses is the same for every seed
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Search")]
    pub seed: u64,
    /// Stop when the estimated remaining gain in log L is under X, and never on a plateau; 0 runs all the iterations [default: 1e-5]
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Search")]
    pub tol: Option<f64>,
    /// The most iterations in a run [default: 10000]
    #[arg(long, value_name = "N", help_heading = "Search")]
    pub max_iter: Option<usize>,

    /// Standard errors and 95% intervals from N resamples
    #[arg(long, value_name = "N", help_heading = "Inference")]
    pub bootstrap: Option<usize>,
    /// Test each K against K+1 on N tables drawn from the fit [default N: 199]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "199", help_heading = "Inference")]
    pub test_k: Option<usize>,

    #[command(flatten)]
    pub reading: ReadingOptions,
}

impl FitOptions {
    /// The model files that are read, which no output may replace.
    pub fn list_model_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.start.iter().chain(self.within.iter().map(|(_, model)| model)).cloned()
    }

    /// The settings, with any start read from its file.
    pub fn settings(&self) -> Result<Settings> {
        let Self { columns, text, weights, labels, truth, k, fix, means, sds, proportions, .. } =
            self.clone();
        let settings = Settings {
            selection: Selection { columns, text, weights, labels, truth, ..Selection::default() },
            exclude: self.exclude.clone(),
            conditions: self.conditions.clone(),
            within: self
                .within
                .iter()
                .map(|(group, model)| Ok(Membership { model: load_model(model)?, group: *group }))
                .collect::<Result<_>>()?,
            names: self.names.clone(),
            k,
            family: self.family.iter().rev().find_map(FamilyOption::get_family),
            auto_family: self.family.contains(&FamilyOption::Auto),
            family_groups: self.family.iter().filter_map(FamilyOption::get_group).collect(),
            response: self.response.clone(),
            degree: self.degree,
            subject: self.subject.clone(),
            markov: self.markov,
            covariates: self.covariates.clone(),
            log: self.log.clone(),
            df: self.df,
            period: self.period,
            censor: self.censor.clone(),
            truncate: self.truncate.clone(),
            event: self.event.clone(),
            upper: self.upper.clone(),
            weight_type: self.weight_type,
            artefacts: self.artefacts,
            clusters: self.clusters,
            covariance: self.covariance,
            algorithm: self.algorithm,
            criterion: self.criterion,
            init: self.init,
            starts: self.starts,
            start: self.start.as_deref().map(load_model).transpose()?,
            means,
            sds,
            proportions,
            seed: self.seed,
            tolerance: self.tol,
            max_iterations: self.max_iter,
            prior: self.prior_strength.or(self.prior.then_some(1.0)),
            fixed: fix.unwrap_or_default(),
            noise: self.noise,
            bootstrap: self.bootstrap,
            test_k: self.test_k,
        };
        settings.check()?;
        Ok(settings)
    }
}

fn parse_membership(text: &str) -> std::result::Result<(usize, PathBuf), &'static str> {
    let parts = text.split_once(':').and_then(|(group, model)| Some((group.parse().ok()?, model.into())));
    parts.ok_or("give the number of a group and a model file, as in 2:model.json")
}

/// The explorer prints a model that has no file as its JSON text.
fn load_model(argument: &Path) -> Result<Model> {
    argument
        .to_str()
        .filter(|text| text.starts_with('{'))
        .map_or_else(|| Model::load(argument), Model::from_json)
}

/// Overrides for what is otherwise worked out from the file.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadingOptions {
    /// One character, or tab, space, comma, semicolon or pipe
    #[arg(long, value_name = "CHAR")]
    pub delimiter: Option<String>,
    /// The decimal mark: . or ,
    #[arg(long, value_name = "CHAR")]
    pub decimal: Option<Decimal>,
    /// The text's encoding, such as windows-1252 or gbk [default: UTF-8, or as a byte-order mark says]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// A worksheet, by name or by position from 1
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Ignore the first N lines
    #[arg(long, value_name = "N")]
    pub skip: Option<usize>,
    /// The first row holds data, not names
    #[arg(long)]
    pub no_header: bool,
    /// Cells that mean a missing value; '' for none [default: fill values such as -999, far from the rest]
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    pub na: Option<Vec<String>>,
}

impl ReadingOptions {
    pub fn options(&self) -> ReadOptions {
        let Self { delimiter, decimal, encoding, sheet, skip, no_header, na } = self.clone();
        ReadOptions { delimiter, decimal, encoding, sheet, skip: skip.unwrap_or(0), no_header, na }
    }
}
