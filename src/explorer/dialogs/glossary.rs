//! The terms that the palette defines.

/// Each name may be followed by synonyms after `/`, which are searched but not displayed.
pub struct Term {
    english: &'static str,
    chinese: &'static str,
    pub definition: &'static str,
}

impl Term {
    const fn new(english: &'static str, chinese: &'static str, definition: &'static str) -> Self {
        Self { english, chinese, definition }
    }

    pub fn format_name(&self) -> String {
        [self.english, self.chinese]
            .map(|names| names.split_once('/').map_or(names, |(name, _)| name))
            .join(" ")
    }

    /// Whether every word of the lowercase `query` is in either name. "glossary" matches every term.
    pub fn matches(&self, query: &str) -> bool {
        let name = format!("{} {}", self.english, self.chinese).to_lowercase();
        query
            .split_whitespace()
            .all(|word| name.contains(word) || "glossary".starts_with(word) || word == "术语")
    }
}

#[rustfmt::skip]
pub const GLOSSARY: &[Term] = &[
    Term::new("EM", "期望最大化", "Expectation-maximization: fits a model with latent variables by alternating an E-step and an M-step."),
    Term::new("mixture", "混合模型", "A model in which each row comes from one of K components, and which one is not recorded."),
    Term::new("component", "分模型/分量", "One distribution of a mixture, such as a Gaussian. It stands for one hidden group."),
    Term::new("weight", "权重/混合系数", "The probability that a row comes from a component, before the row is seen. The weights sum to 1."),
    Term::new("latent variable", "隐变量", "A quantity that the model has and the data lack. Here it is the component that each row came from."),
    Term::new("responsibility", "响应度/责任", "γ, the probability that a row came from a component, given the row and the current parameters."),
    Term::new("E-step", "E步/期望步", "Holds the parameters fixed, and computes every row's responsibilities by Bayes' rule."),
    Term::new("M-step", "M步/极大步", "Holds the responsibilities fixed, and refits each component to the rows, weighted by them."),
    Term::new("likelihood", "似然", "The probability, or density, of the data under given parameters. EM looks for the parameters that maximize it."),
    Term::new("log L/log-likelihood", "对数似然", "The log-likelihood, or logarithm of the likelihood. Higher is a better fit, and a step of plain EM never lowers it."),
    Term::new("Q function", "Q函数", "The expected log-likelihood of the rows and their latent variables, under the responsibilities. The M-step maximizes it."),
    Term::new("ELBO", "证据下界", "The evidence lower bound on log L. The E-step makes it touch log L, and the M-step maximizes it."),
    Term::new("KL divergence", "KL散度", "How far one distribution is from another. Here it is the gap between log L and the ELBO, which the E-step closes."),
    Term::new("converged", "收敛", "A further iteration would gain less than the tolerance. It does not mean that the fit is the best one."),
    Term::new("local optimum", "局部最优", "A fit that no small change improves. EM stops at one, although another may be higher."),
    Term::new("start", "初值/初始化", "The parameters that EM begins with. They decide which local optimum it reaches."),
    Term::new("basin", "吸引域", "All the starts from which EM reaches one optimum."),
    Term::new("degenerate", "退化", "A fit in which a component has collapsed onto a few rows. Its likelihood is high, and means nothing."),
    Term::new("covariance/covariance type", "协方差/协方差类型", "A component's size, shape and orientation. The covariance type constrains them: full, tied, diagonal or spherical."),
    Term::new("prior", "先验", "A distribution of the parameters before the data are seen. With one, EM maximizes log L plus the log prior."),
    Term::new("BIC", "贝叶斯信息准则", "The Bayesian information criterion: -2 log L, plus ln(rows) for each parameter. The lowest chooses K."),
    Term::new("identifiable", "可识别", "Parameters are identifiable if no other values give the same distribution, apart from the order of the components."),
];
