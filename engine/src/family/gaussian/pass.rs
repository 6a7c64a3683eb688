//! The choice of a kernel for a pass, by how the covariances are stored.

use super::factors::{FactorDensities, FactorKernel};
use super::kernel::GaussianKernel;
use super::parameters::{Factorization, GaussianParameters};
use super::statistics::GaussianStatistics;
use crate::family::layout::Scale;
use crate::family::profile::Profile;
use crate::family::rows::{Block, Rows};
use crate::family::traits::{Kernel, SinglePrecisionBlock};
use crate::numeric::BlockBuffer;

pub enum GaussianDensities {
    Direct(Vec<Factorization>),
    Factors(FactorDensities),
}

pub enum GaussianPass<'a> {
    Direct(GaussianKernel<'a, GaussianParameters>),
    Factors(FactorKernel<'a>),
}

impl GaussianDensities {
    /// `smoothing` has no effect on factor-analytic covariances.
    pub fn new(parameters: &[GaussianParameters], smoothing: &[f64]) -> Self {
        let factorize = |component| Factorization::new(component).with_smoothing(smoothing);
        FactorDensities::new(parameters)
            .map_or_else(|| Self::Direct(parameters.iter().map(factorize).collect()), Self::Factors)
    }

    pub fn create_pass<'a>(
        &'a self,
        parameters: &'a [GaussianParameters],
        rows: &'a Rows,
        scales: &'a [Scale],
    ) -> GaussianPass<'a> {
        match self {
            Self::Direct(own) => GaussianPass::Direct(GaussianKernel::new(parameters, own, rows, scales)),
            Self::Factors(own) => GaussianPass::Factors(FactorKernel::new(parameters, own, rows, scales)),
        }
    }
}

impl GaussianPass<'_> {
    pub fn impute_rows(self, block: &Block) -> Vec<Vec<f64>> {
        match self {
            Self::Direct(kernel) => kernel.impute_rows(block),
            Self::Factors(kernel) => kernel.impute_rows(block),
        }
    }
}

impl Kernel for GaussianPass<'_> {
    type Statistics = GaussianStatistics;

    fn write_log_densities(&mut self, block: &Block, offsets: &[f64], out: &mut [BlockBuffer]) {
        match self {
            Self::Direct(kernel) => kernel.write_log_densities(block, offsets, out),
            Self::Factors(kernel) => kernel.write_log_densities(block, offsets, out),
        }
    }

    fn restrict_to(&mut self, components: &[u16]) {
        if let Self::Direct(kernel) = self {
            kernel.restrict_to(components);
        }
    }

    fn get_shared_term(&self) -> Option<&BlockBuffer> {
        match self {
            Self::Direct(kernel) => kernel.get_shared_term(),
            Self::Factors(kernel) => kernel.get_shared_term(),
        }
    }

    fn accumulate_statistics(&mut self, block: &Block, responsibilities: &[BlockBuffer], is_active: &[bool]) {
        match self {
            Self::Direct(kernel) => Kernel::accumulate_statistics(kernel, block, responsibilities, is_active),
            Self::Factors(kernel) => kernel.accumulate_statistics(block, responsibilities, is_active),
        }
    }

    fn load_in_single_precision(
        &mut self,
        block: &Block,
        profile: &Profile,
    ) -> Option<&mut dyn SinglePrecisionBlock> {
        let Self::Direct(kernel) = self else { return None };
        kernel.load_in_single_precision(block, profile)
    }

    fn finish(self) -> Vec<GaussianStatistics> {
        match self {
            Self::Direct(kernel) => kernel.finish().into_iter().map(Into::into).collect(),
            Self::Factors(kernel) => kernel.finish(),
        }
    }
}
