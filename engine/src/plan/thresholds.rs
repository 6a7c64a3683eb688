//! Every threshold of the plan, with its reason.

// Column types and roles

/// This many equal steps, or values in one order, do not arise by chance.
pub const MIN_PATTERN_LENGTH: usize = 20;
/// A shorter column is a row number if it is exactly 1, 2, 3..., which five measurements can be.
pub const MIN_ROW_NUMBER_LENGTH: usize = 6;
/// A column keeps its type despite this fraction of exceptions: the restarts of a counter, or the bad values that
/// a family should report.
pub const MAX_EXCEPTION_FRACTION: f64 = 0.1;
/// Integers that never repeat are identifiers if uniform draws from their range would give this many equal pairs.
/// The chance of none is then e^-10.
pub const MIN_EXPECTED_COLLISIONS: f64 = 10.0;
/// Postal and district codes have this many digits. Shorter zero-padded numbers include bearings and times.
pub const MIN_PADDED_CODE_WIDTH: usize = 5;
/// In a tiny table every column has few values, so a value counts as a level only with this many rows.
pub const MIN_LEVEL_ROWS: usize = 5;
/// The rarest class has at least this fraction of the rows of an average one. The tail of a count has less.
pub const MIN_CLASS_BALANCE: f64 = 1.0 / 3.0;
/// Integers with more distinct values are measurements, and such text is too fine to describe components.
pub const MAX_CLASS_LEVELS: usize = 50;
/// Text with more distinct values identifies rows, even for `--family categorical`.
pub const MAX_CATEGORY_LEVELS: usize = 100;
/// The highest rating on the usual scales, and so the most levels of one answer in a questionnaire.
pub const MAX_RATING: usize = 10;
/// This many columns on one scale are the items of a questionnaire. Latent classes need three to be identifiable.
pub const MIN_ITEM_COUNT: usize = 3;
/// Neighbouring bins of a histogram have similar counts, and consecutive observations do not.
pub const MIN_HISTOGRAM_AUTOCORRELATION: f64 = 0.3;
/// The end bins of a histogram have under this fraction of the highest count, and those of a time series need not.
pub const MAX_HISTOGRAM_TAIL: f64 = 0.25;
/// Frequency weights with a lower mean are fractions or densities, for which BIC would count hardly any rows.
pub const MIN_MEAN_FREQUENCY: f64 = 0.1;
/// A shorter table of large counts is a summary, and no survey.
pub const MIN_SURVEY_ROWS: f64 = 100.0;
/// Frequency weights include small counts. Integer weights that are all this large may be survey weights.
pub const MIN_SURVEY_WEIGHT: f64 = 10.0;

// Point masses and censored cells

/// Frequencies are estimated from this many rows, in which `MIN_MASS_FRACTION` is 200 rows.
pub const FREQUENCY_SAMPLE_ROWS: usize = 8192;
/// A point mass has this many times the rows of the values that it is compared with. A heap on a round number has
/// two or three times the rows of the next heap.
pub const MIN_MASS_DOMINANCE: f64 = 4.0;
/// The distinct values that form the neighbourhood of a mass. It spans one period of heaping on multiples of ten.
pub const NEIGHBOUR_COUNT: usize = 10;
/// Fewer equal values arise by chance in a small table.
pub const MIN_MASS_ROWS: f64 = 10.0;
/// The fraction of the rows, for each column of the table, from which a mass pays for a component of its own.
/// That component needs parameters in every column, and gains in one.
pub const MIN_MASS_FRACTION: f64 = 0.025;
/// A mass this many standard deviations from the other values looks like a group, so `MIN_MASS_FRACTION` of the rows
/// is enough. That ends at the width at which even all the rows would not pay for a component.
pub const MIN_MASS_DISTANCE: f64 = 2.0;
/// An imputed value is within this many standard deviations of the mean or the median, since it was rounded.
pub const MAX_IMPUTATION_OFFSET: f64 = 0.03;
/// Amounts whose ninth decile is this many times their first need a family of positive values.
pub const MIN_AMOUNT_DECILE_RATIO: f64 = 4.0;
/// Counts with a lower mean have many zeros of their own: a Poisson with this mean has 5%.
pub const MIN_INFLATED_COUNT_MEAN: f64 = 3.0;
/// Substituting the limit for up to this fraction of a column biases its moments less than losing its correlations.
pub const MAX_SUBSTITUTED_FRACTION: f64 = 0.1;

// Redundant columns

/// Functions are proposed from this many rows, and then verified on all.
pub const REDUNDANCY_SAMPLE_ROWS: usize = 1024;
/// Wider tables are not checked, since the cost grows with the square of the width.
pub const MAX_REDUNDANCY_COLUMNS: usize = 256;
/// A residual variance within this multiple of the variance of the rounding errors is rounding alone.
pub const MAX_ROUNDING_MULTIPLE: f64 = 2.0;
/// The residual is also under this fraction of the column's variance, which that of correlated ratings never is.
pub const MAX_RESIDUAL_FRACTION: f64 = 0.01;
/// A row contradicts a function if its residual is this many standard deviations, which rounding cannot reach.
pub const MAX_RESIDUAL_DEVIATIONS: f64 = 6.0;
/// The relative error that storage as text and floating-point arithmetic leave in equal quantities.
pub const ARITHMETIC_TOLERANCE: f64 = 1e-9;
/// Sampling weights are refused if they leave fewer effective rows than this, and under one row in this many.
pub const MIN_EFFECTIVE_ROWS: f64 = 10.0;
