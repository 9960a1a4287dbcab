//! The scenario that a model stands for when it is given in place of one.

use std::path::Path;

use realgap_rollout::{BetweenRows, Program, SWING_PERIOD};

use crate::file::{LawName, RobotFile, ScenarioFile, Track};
use crate::program::Commands;
use crate::robot::Rig;

/// A joint without limits is taken to have this range, in rad or m.
const USUAL_RANGE: f64 = 2.0;

/// Whether a file is a model, by its ending.
pub fn is_model(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["xml", "mjcf", "urdf", "xacro", "sdf", "world", "usd", "usda", "usdc", "usdz"]
        .iter()
        .any(|own| ending.eq_ignore_ascii_case(own))
}

/// With `floating` as in a scenario's `[robot]`.
pub fn file(floating: Option<bool>) -> ScenarioFile {
    let mut file = ScenarioFile::default();
    file.description = "A probe of the model: each control swings about its starting value.".into();
    (file.duration, file.robots, file.is_probe) =
        (Some(SWING_PERIOD), vec![RobotFile::default()], true);
    file.robots[0].floating = floating;
    file
}

/// Every link that can move.
pub fn tracks(rig: &Rig) -> Vec<Track> {
    let scene = rig.robot.scene();
    let moving = rig.robot.links.iter().filter(|&&link| scene.moving_root(link).is_some());
    moving
        .map(|&link| Track {
            name: scene.bodies[link].name.clone(),
            body: None,
            recorded: None,
            width: None,
        })
        .collect()
}

/// Swings an MJCF file's controls, or a URDF's joints, by their whole range.
pub fn commands(rig: &Rig) -> Commands {
    let (law, mut swings): (_, Vec<[f64; 2]>) = match &rig.robot.mjcf {
        Some(model) => {
            (LawName::Model, model.actuators.iter().map(|own| [own.start, own.width]).collect())
        }
        None => {
            let limits = rig.driven().iter().map(|joint| rig.robot.bodies[joint.body].joint.limits);
            let swing = |[low, high]: [f64; 2]| {
                [0_f64.clamp(low, high), (high - low).min(std::f64::consts::TAU)]
            };
            (LawName::Velocity, limits.map(|own| own.map_or([0.0, USUAL_RANGE], swing)).collect())
        }
    };
    // Neighbours swing in opposite directions, which keeps the end of a chain near where it starts.
    swings.iter_mut().skip(1).step_by(2).for_each(|swing| swing[1] = -swing[1]);
    Commands {
        program: Program::Swing(swings),
        law,
        between_rows: BetweenRows::Hold,
        off_at: None,
        clock_origin: 0.0,
        fingerprint: String::new(),
    }
}
