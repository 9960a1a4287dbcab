//! Success in the simulated target, against the episodes spent there and the width of the ranges.

use itertools::Itertools;
use realgap_results::{Success, Transfer};

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::look::{GREY, INK, Look};
use crate::document::Topic;
use crate::sections::BASELINES;

/// How far apart the methods' points at one budget are drawn, as a share of the largest budget.
const DODGE: f64 = 0.012;

pub fn charts(transfer: &Transfer) -> Vec<Chart> {
    let methods = methods(transfer);
    let most = transfer.successes.iter().map(|s| s.real_episodes).max().unwrap_or(0).max(1) as f64;
    let curves = methods.iter().enumerate().map(|(index, &method)| {
        let shift = (index as f64 - (methods.len() - 1) as f64 / 2.0) * DODGE * most;
        let points = transfer.successes.iter().filter(|success| success.method == method);
        (method, points.map(|success| (success.real_episodes as f64 + shift, success)).collect())
    });
    let spent = Axis::linear("target episodes spent").spanning([0.0, most]);
    let mut episodes = chart(transfer, "episodes", spent, curves.collect());
    episodes.remarks.push("Points at one budget are set slightly apart.".into());
    let mut charts = vec![episodes];
    if let Some((_, first)) = transfer.widths.first() {
        let points = transfer.widths.iter().map(|(width, success)| (*width, success)).collect();
        let axis = Axis::linear("width of the randomised ranges (1 is the default)");
        charts.push(chart(transfer, "width", axis, vec![(&first.method, points)]));
    }
    charts
}

fn methods(transfer: &Transfer) -> Vec<&str> {
    let names = transfer.successes.iter().map(|success| &*success.method).unique();
    names.filter(|method| !BASELINES.contains(method)).collect()
}

type Curve<'a> = (&'a str, Vec<(f64, &'a Success)>);

fn chart(transfer: &Transfer, against: &str, x: Axis, curves: Vec<Curve>) -> Chart {
    let title = format!("Success against {against} (sim-to-sim)");
    let mut chart = Chart::new(Topic::Transfer, &["transfer", against], title);
    let target = &transfer.target_engine;
    chart
        .remarks
        .push(format!("{target} stands in for reality. Bars and bands are 95% intervals."));
    let places = curves.iter().flat_map(|(_, points)| points).map(|point| point.0);
    let (from, to) = places.minmax().into_option().unwrap_or((0.0, 1.0));
    let mut marks = Vec::new();
    for (dash, name) in (1..).zip(BASELINES) {
        if let Some(baseline) = transfer.successes.iter().find(|success| success.method == name) {
            let (look, edges) =
                (Look::plain(INK).dashed(dash), baseline.interval.map(|e| e * 100.0));
            marks.push(Mark::Band(vec![(from, edges), (to, edges)], GREY));
            marks.push(Mark::Level(baseline.success_rate * 100.0, look));
            chart.key(name, Key::Line(look));
        }
    }
    let methods = methods(transfer);
    for (method, mut curve) in curves {
        curve.sort_by(|a, b| a.0.total_cmp(&b.0));
        let look = Look::nth(methods.iter().position(|known| *known == method).unwrap_or(0));
        let bar =
            |(x, s): &(f64, &Success)| Mark::Line(s.interval.map(|e| (*x, e * 100.0)).into(), look);
        marks.extend(curve.iter().map(bar));
        let points = curve.iter().map(|(x, s)| (*x, s.success_rate * 100.0)).collect_vec();
        marks.extend([Mark::Line(points.clone(), look), Mark::Markers(points, look)]);
        chart.key(method, Key::Line(look));
    }
    let y = Axis::linear("success in the target (%)").spanning([0.0, 100.0]);
    chart.panels.push(Panel::new(x, y, 280, marks));
    chart
}
