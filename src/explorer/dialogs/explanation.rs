//! What the picture in each view means, for the first page of the help.

use crate::explorer::action::ViewId;
use crate::explorer::state::controller::RunController;
use crate::figure::Subject;

pub fn explain_view(view: ViewId, controller: &RunController) -> String {
    let text = match view {
        ViewId::Fit => {
            return format!(
                "{} EM alternates two steps: the E-step shares each row among the components, and the M-step \
                 refits each component to its share. The log-likelihood, log L, measures the fit.",
                explain_fit_plot(controller)
            );
        }
        ViewId::Columns => {
            "Each line is a column of the table, with those that best separate the groups at the top. assoc is \
             the association with the groups, from 0 for none to 1. Each bar of a distribution has the colour \
             of the group with most of its rows. The last field says whether the column is fitted."
        }
        ViewId::Starts => {
            "EM is run from many starts on the same data. It only climbs, so each run ends at a local optimum \
             that depends on its start. Each optimum has a letter and a colour, and a higher log L is a better \
             fit. The fewer starts reach the best one, the less a single run can be trusted."
        }
        ViewId::Basins => {
            "This is a map of starts. Each cell is the current start with two coordinates changed, as the axes \
             say, and its colour is the optimum that EM reaches from there. A region of one colour is that \
             optimum's basin. At a border, two nearly identical starts end at different fits."
        }
        ViewId::Grid => {
            "Each panel is the same model on the same data, from a different start. All panels do each \
             iteration together, and a trail is the path of one mean. Panels that end with different letters \
             have reached different local optima."
        }
        ViewId::ChooseK => {
            "More components always raise log L, so log L cannot choose their number, K. A criterion such as \
             BIC adds a penalty for each parameter, and lower is better. Each line is one covariance type or \
             family, and the table lists the best model for each K."
        }
        ViewId::Rows => {
            "Each line is a row of the data. γ is its responsibility: the probability that it came from each \
             component, so a row's γ sum to 1. A low max γ marks a row between groups, and a low log p(x) a \
             row that no component explains."
        }
        ViewId::Math => {
            "This is one iteration, worked through with its own numbers. The E-step applies Bayes' rule to a \
             row: weight times density, divided by the sum over the components, is the responsibility γ. The \
             M-step then estimates each component from all the rows, weighted by γ. In the picture (v), a row \
             pulls each mean ● by γ times its offset, and the M-step moves the mean to ▲, where all pulls balance."
        }
        ViewId::Bound => {
            "This shows why log L never falls. One curve is log L along one direction of the parameters, and \
             the one below it is a lower bound, the ELBO. The E-step lifts the bound until it touches log L. \
             The M-step moves to the top of the bound, where log L is at least as high."
        }
        ViewId::Race => {
            "Every form of EM runs from the same start, and each line is the progress of one. They differ in \
             how much work an iteration does and in how many they need, and they may end at different optima."
        }
        ViewId::Data => {
            "Here you change the data while EM goes on. Move the cursor and apply a tool to add, spray, erase \
             or generate points, and watch the components follow. No file changes until you write one."
        }
    };
    text.to_owned()
}

fn explain_fit_plot(controller: &RunController) -> &'static str {
    let (plot_data, display) = (&controller.dataset.plot_data, &controller.display);
    if controller.get_series_window().is_some() {
        "The rows run along time, coloured by their hidden state, and the strip shows each state's probability. The \
         matrix has the probabilities of the next row's state, and how many rows a state lasts. ( ) zoom, ← → pan, \
         and v leaves out the order."
    } else if controller.dataset.template.subject().is_some()
        && controller.dataset.template.response().is_some()
    {
        "Each thin line is a subject, all of whose rows share one component. Each numbered curve is a component: one \
         hidden group. A line has the colour of its likeliest component."
    } else if display.axes.is_none() || plot_data.subject != Subject::Measurements {
        "Each colour is a component: one hidden group, drawn with what is typical of its rows. Its weight is \
         its fraction of the rows."
    } else if !display.is_histogram() {
        "Each dot is a row. Each numbered ellipse, or line in a regression, is a component: one hidden group. \
         A dot's colour shows its responsibilities, the probabilities that it came from each component."
    } else if plot_data.get_survival_entry().is_some() && !display.prefers_histogram {
        "The steps are the Kaplan–Meier estimate of the fraction that survives to each time. Each coloured \
         curve is a component: one hidden group."
    } else {
        "The bars count the rows. Each coloured curve is a component: one hidden group. The strip under the \
         axis shows the responsibilities, the probabilities that a row there came from each component."
    }
}
