//! Energy that an engine has made up.

use realgap_model::{JointKind, Result, Scene, State};

use crate::job::Job;

/// A gain is ignored up to the energy that lifts every body by this much, in m. Contact gives as much.
const CONTACT_GIVE: f64 = 1e-4;

/// See [`crate::Rollout::energy_gain`]. `end` gives the state at the end of the job.
pub(crate) fn energy_gain(job: &Job, end: impl FnOnce() -> Result<State>) -> f64 {
    let scene = &job.experiment.scene;
    let Some(Ok(end)) = is_passive(scene).then(end) else { return 0.0 };
    let (mut weight, mut potential) = (0.0, 0.0);
    for (index, (body, motion)) in scene.bodies.iter().zip(scene.motions(&end)).enumerate() {
        let inertia = body.inertia.transformed(&motion.world_from_body);
        potential -= inertia.mass * scene.gravity.dot(&inertia.centre);
        weight += scene.free_root(index).map_or(0.0, |_| inertia.mass * scene.gravity.norm());
    }
    let energy = scene.energy(&end);
    let kinetic = energy - potential;
    let gain = (energy - scene.energy(job.start)).min(kinetic);
    if gain > CONTACT_GIVE * weight { gain / kinetic } else { 0.0 }
}

fn is_passive(scene: &Scene) -> bool {
    scene.bodies.iter().all(|body| matches!(body.joint.kind, JointKind::Fixed | JointKind::Free))
        && scene.tendons.is_empty()
        && scene.fluid.is_none()
        && scene.gravity_compensation.is_empty()
}
