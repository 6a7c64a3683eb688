//! Mixture models fitted by EM: Gaussian, lognormal, Poisson, Bernoulli, categorical and multinomial.
//!
//! An [`Analysis`] joins a [`Table`] to some [`Settings`]. It gives the best [`Fit`], or one [`Run`] for you
//! to step. A fit's [`Model`] predicts, samples, and goes to and from a model file. With
//! `default-features = false` the crate has none of the terminal's dependencies, and reads delimited text and
//! JSON. The features `parquet`, `xlsx`, `npy` and `images` add the other formats, and `formats` adds them all.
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

#[cfg(feature = "app")]
mod cli;
#[cfg(feature = "app")]
mod explorer;
#[cfg(feature = "app")]
mod figure;
#[cfg(feature = "app")]
mod flags;
#[cfg(feature = "app")]
mod report;

#[cfg(feature = "app")]
#[doc(hidden)]
pub use cli::main;
pub use emscope_engine::analysis::{
    Agreement, Analysis, Artefacts, Classification, Clusters, ColumnDescription, Covariance, Description,
    Estimate, Evaluation, FamilyGroup, Fit, K, KTableRow, Membership, Settings, Trace, TraceIteration,
    WeightType,
};
pub use emscope_engine::cluster::{Merge, MergeTree, Stability, Verdict};
pub use emscope_engine::data::{
    Batches, CensoredCell, CensoredSide, Column, ColumnLimits, Condition, Decimal, FollowEvent, Follower,
    Group, Kind, Limits, ReadOptions, Sample, Selection, Source, Table, samples,
};
pub use emscope_engine::em::{Algorithm, Fixed, Part, Run, Stop};
pub use emscope_engine::error::{Error, InputError, Remedy, Result, Setting, SettingNamer, UsageError};
pub use emscope_engine::family::{FamilyKind, Shape};
pub use emscope_engine::mixture::{Chain, Component, CutOff, Mixture, Model, Noise, Scores};
pub use emscope_engine::note::Note;
pub use emscope_engine::plan::{Artefact, ArtefactKind, ColumnPlan, Plan, Role};
pub use emscope_engine::search::{
    Candidate, Criterion, Init, InitRecord, Interval, KTest, Optimum, Tally, Uncertainty,
};
pub use emscope_engine::watch::Watch;
#[cfg(feature = "app")]
use emscope_engine::{
    analysis, cluster, data, em, error, family, mixture, note, numeric, plan, search, text, watch,
};
