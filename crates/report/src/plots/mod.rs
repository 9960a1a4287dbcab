//! The figures: what each shows, one file for each kind of result, and one way to draw them.

mod axis;
mod bench;
mod chart;
mod diagnosis;
mod drift;
mod episodes;
mod figures;
mod joints;
mod look;
mod motion;
mod ranking;
mod svg;
mod sweep;
mod transfer;

use realgap_results::Results;

pub use look::Palette;

use crate::document::Topic;

/// A drawn figure.
pub struct Plot {
    pub topic: Topic,
    /// Its path within the report's folder.
    pub path: String,
    pub title: String,
    pub svg: String,
}

/// Every figure that these results have content for.
pub fn all(results: &Results) -> svg::Drawn<Vec<Plot>> {
    let palette = Palette::of(results);
    let mut charts = Vec::new();
    for (index, scenario) in results.scenarios.iter().enumerate() {
        let topic = Topic::Scenario(index);
        if let Some(plan) = &results.sweep {
            charts.extend(sweep::charts(topic, scenario, plan, &palette));
        } else {
            charts.extend(ranking::chart(topic, scenario, &palette));
            charts.extend(drift::chart(topic, scenario, &palette));
            charts.extend(episodes::horizon(topic, scenario, &palette));
            charts.extend(episodes::episodes(topic, scenario, &palette));
            // A probe's many bodies are summed up by their drift.
            if scenario.drifts.is_empty() {
                charts.extend(motion::charts(topic, scenario, &palette));
            }
            charts.extend(joints::charts(topic, scenario, &palette));
        }
    }
    charts.extend(diagnosis::chart(results));
    charts.extend(results.bench.iter().flat_map(|found| bench::charts(found, &palette)));
    charts.extend(results.transfer.iter().flat_map(transfer::charts));
    let draw = |chart: chart::Chart| {
        let (path, svg) = (format!("plots/{}.svg", chart.stem), svg::draw(&chart)?);
        Ok(Plot { topic: chart.topic, path, title: crate::names::printable(&chart.title), svg })
    };
    charts.into_iter().map(draw).collect()
}
