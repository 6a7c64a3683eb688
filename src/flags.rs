//! The command-line flag of each setting, for the messages of the commands and the explorer.

use crate::error::{Error, Setting};

/// The message of `error`, with flags in place of the library's field names.
pub fn format_error(error: &Error) -> String {
    error.format_with(&get_flag)
}

pub fn get_flag(setting: Setting) -> &'static str {
    match setting {
        Setting::Columns => "-c",
        Setting::Exclude => "--exclude",
        Setting::Conditions => "--where",
        Setting::Within => "--within",
        Setting::Text => "--text",
        Setting::Weights => "--weights",
        Setting::Labels => "--labels",
        Setting::Truth => "--truth",
        Setting::Response => "--response",
        Setting::Covariates => "--covariates",

        Setting::Degree => "--degree",
        Setting::Subject => "--subject",
        Setting::Markov => "--markov",
        Setting::K => "-k",
        Setting::Family => "--family",
        Setting::Log => "--log",
        Setting::Df => "--df",
        Setting::Period => "--period",
        Setting::Censor => "--censor",
        Setting::Event => "--event",
        Setting::Upper => "--upper",
        Setting::Truncate => "--truncate",
        Setting::Artefacts => "--artefacts",
        Setting::Clusters => "--clusters",
        Setting::WeightType => "--weight-type",
        Setting::Covariance => "--covariance",
        Setting::Algorithm => "--algorithm",
        Setting::Criterion => "--criterion",
        Setting::Init => "--init",
        Setting::Starts => "--starts",
        Setting::Start => "--start",
        Setting::Means => "--means",
        Setting::Sds => "--sds",
        Setting::Proportions => "--proportions",
        Setting::Seed => "--seed",
        Setting::Tolerance => "--tol",
        Setting::MaxIterations => "--max-iter",
        Setting::Prior => "--prior",
        Setting::PriorStrength => "--prior-strength",
        Setting::Fixed => "--fix",
        Setting::Noise => "--noise",
        Setting::Bootstrap => "--bootstrap",
        Setting::TestK => "--test-k",

        Setting::Delimiter => "--delimiter",
        Setting::Decimal => "--decimal",
        Setting::Encoding => "--encoding",
        Setting::Sheet => "--sheet",
        Setting::Skip => "--skip",
        Setting::NoHeader => "--no-header",
        _ => setting.field_name(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_has_a_flag() {
        assert_eq!(Setting::ALL.iter().find(|&&setting| !get_flag(setting).starts_with('-')), None);
    }
}
