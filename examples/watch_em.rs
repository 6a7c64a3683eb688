//! Steps one run of EM on the Old Faithful geyser, then compares it with the search's best fit.

use emscope::{Algorithm, Analysis, ReadOptions, Settings, Source, Table, Watch};

fn main() -> emscope::Result<()> {
    let watch = Watch::default();
    let table = Table::read(&Source::parse("@faithful".as_ref())?, &ReadOptions::default(), &watch)?;
    let settings = Settings { k: Some(3.into()), algorithm: Some(Algorithm::Em), ..Settings::default() };
    let analysis = Analysis::new(&table, &settings)?;

    let mut run = analysis.run(&watch)?;
    while run.stop().is_none() {
        run.step(&watch)?;
        if run.iteration().is_power_of_two() {
            println!("iteration {:>4}: log L {:.3}", run.iteration(), run.log_likelihood());
        }
    }

    let fit = analysis.fit(&watch)?;
    println!("one run ends at {:.3}, and the search at {:.3}", run.log_likelihood(), fit.log_likelihood);
    for component in fit.model.components() {
        println!("weight {:.2}, mean {:.2?}", component.weight, component.mean);
    }
    Ok(())
}
