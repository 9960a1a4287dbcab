//! The benchmark's tables.

use itertools::Itertools;
use realgap_model::Value;
use realgap_results::{Bench, Scaling, Speed};

use super::wording::mode_name;
use crate::document::{Line, Section, Topic};
use crate::names::listed;
use crate::numbers::{mm, percent, setting, significant};

pub fn section(bench: &Bench) -> Section {
    let mut section = Section::new(Topic::Bench, "Speed");
    section.text(format!("Medians on one thread of {}.", bench.hardware));
    for scenario in bench.speeds.iter().map(|speed| &speed.scenario).unique() {
        let speeds = bench.speeds.iter().filter(|speed| speed.scenario == *scenario);
        section.table(scenario, speeds.map(line));
    }
    for axis in bench.scaling.iter().map(|curve| &curve.axis).unique() {
        let curves = bench.scaling.iter().filter(|curve| curve.axis == *axis).collect_vec();
        section.table(&format!("Steps a second against {axis}"), scaling(&curves));
    }
    bench.notes.iter().for_each(|note| section.note(note));
    section
}

/// Names the fastest engine of each scenario, with its error beside it.
pub fn findings(bench: &Bench, answer: &mut Section) {
    for scenario in bench.speeds.iter().map(|speed| &speed.scenario).unique() {
        let speeds = bench.speeds.iter().filter(|speed| speed.scenario == *scenario);
        let fastest = speeds.sorted_by(|a, b| b.steps_per_s.total_cmp(&a.steps_per_s));
        let fastest = fastest.unique_by(|speed| mode_name(speed.mode)).map(|speed| {
            let ratio = speed.times_mujoco.map(|x| format!(", {}× MuJoCo", significant(x, 2)));
            let error = speed.mean_mm.map(|error| format!(", error {} mm", mm(error)));
            let (mode, rate) = (mode_name(speed.mode), rate(speed.steps_per_s));
            let details = ratio.into_iter().chain(error).join("");
            format!("{} in {mode} mode ({rate} steps/s{details})", speed.engine)
        });
        answer.finding(&format!("Fastest on {scenario}"), format!("{}.", listed(fastest)));
    }
}

fn rate(steps_per_s: f64) -> String {
    match steps_per_s {
        1e6.. => format!("{}M", significant(steps_per_s / 1e6, 3)),
        1e3.. => format!("{}k", significant(steps_per_s / 1e3, 3)),
        _ => significant(steps_per_s, 3),
    }
}

fn line(speed: &Speed) -> Line {
    (Line::default().text("engine", &speed.engine).text("mode", mode_name(speed.mode)))
        .number("dt", "ms", significant(speed.dt * 1e3, 3))
        .number("speed", "steps/s", rate(speed.steps_per_s))
        .number("speed", "× MuJoCo", speed.times_mujoco.map(|ratio| significant(ratio, 3)))
        .number("mean error", "mm", speed.mean_mm.map(mm))
        .number("step error", "mm", speed.step_error_mm.map(mm))
        .number("adapter", "overhead", speed.overhead.map(percent))
        .text("settings", &speed.settings)
}

fn scaling(curves: &[&Scaling]) -> Vec<Line> {
    let sizes = curves.iter().flat_map(|curve| &curve.points).map(|point| point.0);
    let sizes = sizes.sorted_by(f64::total_cmp).dedup().collect_vec();
    let line = |curve: &&Scaling| {
        sizes.iter().fold(Line::default().text("engine", &curve.engine), |line, &size| {
            let point = curve.points.iter().find(|point| point.0 == size);
            line.number(&setting(&Value::Number(size)), "", point.map(|point| rate(point.1)))
        })
    };
    curves.iter().map(line).collect()
}
