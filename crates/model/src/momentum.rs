//! The effort that a step took, from the change of momentum over it.

use crate::{BodyMotion, Contact, Inertia, JointKind, JointState, Scene, Vector};

/// Linear momentum, and angular momentum about the world's origin.
fn momentum(inertia: &Inertia, motion: &BodyMotion) -> [Vector; 2] {
    let placed = inertia.transformed(&motion.world_from_body);
    let linear = motion.velocity_at(&placed.centre) * placed.mass;
    [linear, placed.tensor * motion.angular + placed.centre.cross(&linear)]
}

impl Scene {
    /// The effort of each motor during a step of `dt` s between two states, in N·m or N.
    ///
    /// It is what the joint's subtree gained in momentum beyond gravity and contact, plus the
    /// joint's own losses. A joint's limit and its static friction count as the motor's doing.
    pub fn motor_efforts(
        &self,
        states: [&[JointState]; 2],
        dt: f64,
        contacts: &[Contact],
    ) -> Vec<f64> {
        let [before, after] = states.map(|state| self.motions(state));
        let mut wrenches = Vec::with_capacity(self.bodies.len());
        for (index, body) in self.bodies.iter().enumerate() {
            let [was, is] = [&before, &after].map(|all| momentum(&body.inertia, &all[index]));
            let centre = before[index].world_from_body.transform_point(&body.inertia.centre.into());
            let weight = self.gravity * body.inertia.mass;
            let of_gravity = [weight, centre.coords.cross(&weight)];
            wrenches.push([0, 1].map(|k| (is[k] - was[k]) / dt - of_gravity[k]));
        }
        for contact in contacts {
            for (body, sign) in contact.bodies.into_iter().zip([1.0, -1.0]) {
                let force = contact.impulse * (sign / dt);
                wrenches[body][0] += force;
                wrenches[body][1] += contact.point.cross(&force);
            }
        }
        let mut efforts = vec![0.0; self.bodies.len()];
        for (index, body) in self.bodies.iter().enumerate().rev() {
            let ([force, moment], pose) = (wrenches[index], before[index].world_from_body);
            let carried = match body.joint.kind {
                JointKind::Revolute(axis) => {
                    (pose * axis).dot(&(moment - pose.translation.vector.cross(&force)))
                }
                JointKind::Prismatic(axis) => (pose * axis).dot(&force),
                JointKind::Fixed | JointKind::Ball | JointKind::Free => 0.0,
            };
            let [was, is] = states.map(|state| state[index].axis().1);
            efforts[index] = carried
                + body.joint.armature * (is - was) / dt
                + body.joint.losses((states[0][index].axis().0, is));
            if let Some(parent) = body.parent {
                wrenches[parent] = [wrenches[parent][0] + force, wrenches[parent][1] + moment];
            }
        }
        self.pass_to_leaders(&mut efforts);
        let limited =
            |motor: &crate::Motor| efforts[motor.body].clamp(-motor.max_effort, motor.max_effort);
        self.motors.iter().map(limited).collect()
    }

    /// Moves each mimic joint's effort onto the joint that drives it through its gearing.
    pub fn pass_to_leaders(&self, efforts: &mut [f64]) {
        for (index, body) in self.bodies.iter().enumerate() {
            if let Some(mimic) = body.joint.mimic {
                efforts[mimic.leader] += mimic.multiplier * std::mem::take(&mut efforts[index]);
            }
        }
    }
}
