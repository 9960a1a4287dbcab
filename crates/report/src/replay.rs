//! The replay's controls, and the data that its script plays.

use maud::{Markup, html};
use plotters::style::RGBColor;
use realgap_results::{ReferenceKind, Row, ScenarioResult, StoredPose};
use serde_json::{Value, json};

use crate::names::printable;
use crate::plots::Palette;
use crate::sections::{row_label, truth_name};

/// Poses are stored as whole numbers of this many to the metre; `replay.js` divides by it.
const STEPS: f64 = 1e4;

/// The player of one scenario; `None` if no row has any motion.
pub fn player(scenario: &ScenarioResult, palette: &Palette) -> Option<Markup> {
    let rows: Vec<_> = scenario.rows.iter().filter(|row| !row.series.is_empty()).collect();
    if rows.is_empty() || scenario.times.len() < 2 {
        return None;
    }
    let bodies = scenario.bodies.iter().map(|body| {
        json!({ "name": printable(&body.name), "poses": packed(body.poses.iter().copied()) })
    });
    let data = json!({
        "steps": STEPS,
        "times": scenario.times,
        "frameTimes": scenario.replay_times,
        "figures": scenario.figures,
        "bodies": Value::from_iter(bodies),
        "rows": Value::from_iter(rows.iter().map(|row| motion(row, palette))),
    });
    let is_scored = scenario.reference.kind != ReferenceKind::None;
    Some(html! {
        h3 { "Replay" }
        div.replay data-replay=(data.to_string()) {
            canvas.scene role="img" aria-label="The simulated motion beside the reference" {}
            div.panel {
                div.controls {
                    button.play type="button" { "Play" }
                    select.engine aria-label="Engine" {
                        @for row in &rows { option { (printable(&row_label(row))) } }
                    }
                    select.focus aria-label="View" {
                        option { "whole scene" }
                        @for body in &scenario.bodies { option { "near " (printable(&body.name)) } }
                    }
                    input type="range" min="0" max="1" step="0.001" value="0" aria-label="Time";
                }
                canvas.errors hidden[!is_scored] role="img" aria-label="Position error against time" {}
                output {}
                p.note {
                    @if is_scored {
                        "In colour: simulated. Black outlines and rings: "
                        (truth_name(&scenario.reference)) ". "
                    }
                    @if scenario.reference.trials {
                        "The scene shows the first trial, and the errors are means over all. "
                    }
                    "Drag the scene to orbit it."
                }
            }
        }
    })
}

fn motion(row: &Row, palette: &Palette) -> Value {
    let RGBColor(red, green, blue) = palette.engine(&row.engine).colour;
    let tracks = row.series.iter().map(|series| packed(series.poses.iter().copied()));
    let frames = row.replay.iter().map(|poses| packed(poses.iter().copied().map(Some)));
    json!({
        "colour": [red, green, blue],
        "tracks": Value::from_iter(tracks),
        "errors": Value::from_iter(row.series.iter().map(|series| json!(series.error_mm))),
        "frames": Value::from_iter(frames),
    })
}

/// Each pose as its difference from the one before, in whole steps: a third of the digits.
fn packed(poses: impl Iterator<Item = Option<StoredPose>>) -> Value {
    let mut last = [0_i64; 7];
    let differences = poses.map(|pose| {
        let now = pose?.map(|value| (value * STEPS).round() as i64);
        let before = std::mem::replace(&mut last, now);
        Some(Vec::from_iter(now.iter().zip(before).map(|(now, before)| now.saturating_sub(before))))
    });
    differences.collect()
}
