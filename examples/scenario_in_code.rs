//! A scene built in code and rolled out in a batch: `cargo run --release --example scenario_in_code`.

use realgap::engines::Catalogue;
use realgap::model::{Body, JointKind, JointState, Material, Pose, Result, Scene, Shape, Vector};
use realgap::scenarios::{Experiment, Job, roll_out};

/// A puck that is launched at 1 m/s along a floor.
fn shove(friction: f64) -> Experiment {
    let floor = Body::solid("floor", Shape::Plane, 0.0, JointKind::Fixed, Pose::identity(), 0);
    let shape = Shape::Cylinder { half_length: 0.01, radius: 0.04 };
    let puck =
        Body::solid("puck", shape, 0.17, JointKind::Free, Pose::translation(0.0, 0.0, 0.01), 1);
    let scene = Scene {
        gravity: Vector::new(0.0, 0.0, -9.81),
        bodies: vec![floor, puck],
        material: Material { friction, restitution: 0.0 },
        ..Scene::default()
    };
    let mut experiment = Experiment::new(scene, vec![1], 1.5);
    if let JointState::Free(puck) = &mut experiment.start[1] {
        puck.linear.x = 1.0;
    }
    experiment
}

fn main() -> Result<()> {
    let frictions = [0.1, 0.2, 0.4, 0.8];
    let experiments = frictions.map(shove);
    let rollouts =
        roll_out(&*Catalogue::default().get("pgs")?, &mut experiments.each_ref().map(Job::from));
    for (friction, rollout) in frictions.into_iter().zip(rollouts) {
        let distance = rollout?.paths[0].poses.last().map_or(0.0, |pose| pose.translation.x);
        println!(
            "μ = {friction}: it slides {distance:.3} m; Coulomb says {:.3} m",
            1.0 / (2.0 * friction * 9.81)
        );
    }
    Ok(())
}
