//! Mixture models fitted by EM: Gaussian, lognormal, Poisson, Bernoulli, categorical and multinomial.
//!
//! An [`Analysis`] joins a [`Table`] to some [`Settings`]. It gives the best [`Fit`], or one [`Run`] for you
//! to step. A fit's [`Model`] predicts, samples, and goes to and from a model file. With
//! `default-features = false` the crate has none of the terminal's dependencies.
//!
//! # Fit, predict and sample
//!
//! ```
//! use emscope::{Analysis, Model, Settings, Table, Watch};
//!
//! let minutes = vec![1.8, 2.0, 1.7, 2.2, 1.9, 2.1, 4.3, 4.6, 4.1, 4.4, 4.8, 4.2, 4.5];
//! let table = Table::from_columns([("minutes", minutes)])?;
//!
//! // With no K in the settings, BIC chooses it.
//! let fit = Analysis::new(&table, &Settings::default())?.fit(&Watch::default())?;
//! assert_eq!(fit.sizes, [6.0, 7.0]);
//!
//! let model = Model::from_json(&fit.to_json())?;
//! let scores = model.predict(&Table::from_columns([("minutes", vec![4.0])])?)?;
//! assert_eq!(scores.component(0), 1);
//! assert_eq!(model.sample(1000, 0).rows(), 1000);
//! # Ok::<(), emscope::Error>(())
//! ```
//!
//! # Step
//!
//! ```
//! use emscope::{Algorithm, Analysis, ReadOptions, Settings, Source, Table, Watch};
//!
//! let watch = Watch::default();
//! let table = Table::read(&Source::parse("@faithful".as_ref())?, &ReadOptions::default(), &watch)?;
//! let settings = Settings { k: Some(2.into()), algorithm: Some(Algorithm::Em), ..Settings::default() };
//! let mut run = Analysis::new(&table, &settings)?.run(&watch)?;
//! while run.stop().is_none() {
//!     run.step(&watch)?;
//! }
//! assert!((run.log_likelihood() + 1130.264).abs() < 0.001);
//! # Ok::<(), emscope::Error>(())
//! ```

#![cfg_attr(
    not(feature = "app"),
    allow(
        dead_code,
        unused_imports,
        reason = "the engine has parts, such as the bound, that only the program shows"
    )
)]

mod analysis;
mod choice;
#[cfg(feature = "app")]
mod cli;
mod data;
mod em;
mod error;
#[cfg(feature = "app")]
mod explorer;
mod family;
#[cfg(feature = "app")]
mod figure;
#[cfg(feature = "app")]
mod flags;
mod mixture;
mod note;
mod numeric;
mod report;
mod search;
mod text;
mod watch;

pub use analysis::{
    Agreement, Analysis, Artefacts, Classification, Clusters, ColumnDescription, Covariance, Description,
    Estimate, Evaluation, FamilyGroup, Fit, K, KTableRow, Settings, Trace, TraceIteration, WeightType,
};
#[cfg(feature = "app")]
#[doc(hidden)]
pub use cli::main;
pub use data::{
    Batches, CensoredCell, CensoredSide, Column, ColumnLimits, Decimal, FollowEvent, Follower, Group, Kind,
    Limits, ReadOptions, Sample, Selection, Source, Table, samples,
};
pub use em::{Algorithm, Fixed, Part, Run, Stop};
pub use error::{Error, InputError, Remedy, Result, Setting, SettingNamer, UsageError};
pub use family::{FamilyKind, Shape};
pub use mixture::{Component, CutOff, Mixture, Model, Noise, Scores};
pub use note::Note;
pub use search::{
    Candidate, Criterion, Init, InitRecord, Interval, KTest, Merge, MergeTree, Optimum, Stability, Tally,
    Uncertainty,
};
pub use watch::Watch;
