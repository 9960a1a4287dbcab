//! Finds waypoints at which the real robot comes to rest away from its commanded pose, and the one
//! joint whose target would explain it.

use realgap_gap::Study;
use realgap_model::{JointState, Pose, Values};
use realgap_results::Correction;
use realgap_rollout::{Control, Experiment, Program};
use realgap_scenarios::{ScenarioJoint, correction_name};

use crate::terms::loose_channels;

/// The robot is looked at this long, in s, before the next waypoint, and as long again before that.
const DWELL: f64 = 0.4;
/// It is at rest if it moved less than this between the two, in mm.
const STILL: f64 = 4.0;
/// A smaller miss, in mm, is left to joint and frame offsets.
const MIN_MISS: f64 = 20.0;
/// A correction must remove all but this share of the miss.
const MAX_REMAINDER: f64 = 0.4;
/// In choosing the joint, a turn of one radian counts as this many mm.
const LEVER: f64 = 200.0;
/// Corrections are tried up to this far, in rad or m, in steps of a thousandth of it.
const WIDEST: f64 = 1.0;

/// A suspect command, and the change that would explain it, in rad or m.
pub struct Suspect {
    pub correction: Correction,
    pub change: f64,
    /// Degrees or mm for each rad or m.
    pub shown_per_si: f64,
    /// Whether its scenario allows corrections.
    pub may_be_fitted: bool,
}

/// `zero` is the time in a simulation at which the study's scored times begin.
pub fn suspects(study: &Study, values: &Values, zero: f64) -> Vec<Suspect> {
    let experiment = study.experiment(values);
    let track = loose_channels(study)
        .iter()
        .take(study.scenario.tracks.len())
        .position(|is_loose| !is_loose);
    let (Some(repeats), Some(control), Some(track)) = (study.repeats(), &experiment.control, track)
    else {
        return Vec::new();
    };
    let Program::Waypoints(waypoints) = &control.program else { return Vec::new() };
    let mean = &repeats.mean.channels[track];
    let real_at = |time: f64| mean.get(mean.samples_until(time).max(1) - 1)?.pose();
    let (mut found, mut settled) = (Vec::new(), 0);
    for (index, waypoint) in waypoints.iter().enumerate() {
        let until = waypoints.get(index + 1).map_or(experiment.duration, |next| next.time);
        let look = (until - zero - DWELL).min(repeats.mean.span[1]);
        let (Some(real), Some(earlier)) = (real_at(look), real_at(look - DWELL)) else { continue };
        if look - 2.0 * DWELL < waypoint.time - zero || mm_apart(&real, &earlier) > STILL {
            continue;
        }
        settled += 1;
        let pose = |joint, change| {
            commanded(&experiment, control, track, &waypoint.targets, joint, change)
        };
        let angle = |pose: &Pose| {
            if study.channels[track].has_orientation {
                pose.rotation.angle_to(&real.rotation)
            } else {
                0.0
            }
        };
        let miss_mm = mm_apart(&pose(0, 0.0), &real);
        if miss_mm < MIN_MISS {
            continue;
        }
        let tries = (0..waypoint.targets.len())
            .flat_map(|joint| (-1000..=1000).map(move |k| (joint, f64::from(k) * WIDEST / 1e3)));
        let scored = tries.map(|(joint, change)| (joint, change, pose(joint, change)));
        let scored = scored.map(|(joint, change, pose)| {
            (mm_apart(&pose, &real).hypot(LEVER * angle(&pose)), joint, change, pose)
        });
        let Some((_, joint, change, best)) = scored.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            continue;
        };
        if mm_apart(&best, &real) > MAX_REMAINDER * miss_mm {
            continue;
        }
        let ScenarioJoint { name, turns, .. } = study.scenario.joints()[joint].clone();
        let (unit, shown_per_si) = if turns { ("°", 1.0_f64.to_degrees()) } else { ("mm", 1e3) };
        let correction = Correction {
            scenario: study.scenario.name.clone(),
            parameter: correction_name(&study.scenario.name, index, &name).to_string(),
            from: waypoint.time,
            until,
            joint: name.clone(),
            unit: unit.into(),
            published: waypoint.targets[joint] * shown_per_si,
            inferred: (waypoint.targets[joint] + change) * shown_per_si,
            miss_mm,
            remaining_mm: mm_apart(&best, &real),
        };
        let may_be_fitted = study.scenario.infer_corrections;
        found.push(Suspect { correction, change, shown_per_si, may_be_fitted });
    }
    // A joint that is off at most waypoints has a wrong zero or scale, and not a wrong command.
    let blamed: Vec<_> = found.iter().map(|suspect| suspect.correction.joint.clone()).collect();
    found.retain(|suspect| {
        let times = blamed.iter().filter(|&joint| *joint == suspect.correction.joint).count();
        times == 1 || 2 * times <= settled
    });
    found
}

fn mm_apart(a: &Pose, b: &Pose) -> f64 {
    (a.translation.vector - b.translation.vector).norm() * 1e3
}

/// What the cameras would see of a track at these targets with one of them changed, its rotation
/// taken from the start.
fn commanded(
    experiment: &Experiment,
    control: &Control,
    track: usize,
    targets: &[f64],
    joint: usize,
    change: f64,
) -> Pose {
    let (scene, mut state) = (&experiment.scene, experiment.start.clone());
    let seen = |state: &[JointState]| {
        experiment
            .as_recorded(track, &scene.motions(state)[experiment.tracked[track]].world_from_body)
    };
    for (index, (motor, target)) in scene.motors.iter().zip(targets).enumerate() {
        let position =
            control.encoders[index].position(target + if index == joint { change } else { 0.0 });
        state[motor.body] = JointState::Axis { position, velocity: 0.0 };
    }
    scene.follow_leaders(&mut state);
    let pose = seen(&state);
    Pose { rotation: pose.rotation * seen(&experiment.start).rotation.inverse(), ..pose }
}
