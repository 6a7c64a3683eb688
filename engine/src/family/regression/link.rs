//! The canonical link of each response distribution.

/// Linear predictors are kept within this size, so that their exponentials can be summed and squared.
pub const MAX_LINEAR_PREDICTOR: f64 = 300.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// Gaussian.
    Identity,
    /// Poisson.
    Log,
    /// Bernoulli.
    Logit,
}

impl Link {
    pub fn to_mean(self, linear_predictor: f64) -> f64 {
        let bounded = linear_predictor.clamp(-MAX_LINEAR_PREDICTOR, MAX_LINEAR_PREDICTOR);
        match self {
            Self::Identity => linear_predictor,
            Self::Log => bounded.exp(),
            Self::Logit => (1.0 + (-bounded).exp()).recip(),
        }
    }

    /// The inverse of [`Self::to_mean`], for the nearest mean that is `margin` inside its range.
    pub fn to_linear_predictor(self, mean: f64, margin: f64) -> f64 {
        match self {
            Self::Identity => mean,
            Self::Log => mean.max(margin).ln(),
            Self::Logit => (mean.max(margin) / (1.0 - mean).max(margin)).ln(),
        }
    }

    /// The derivative of the mean. Under a canonical link it is also the variance, at a dispersion of 1.
    pub fn differentiate_mean(self, linear_predictor: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Log => self.to_mean(linear_predictor),
            Self::Logit => self.to_mean(linear_predictor) * self.to_mean(-linear_predictor),
        }
    }
}
