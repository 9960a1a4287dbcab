//! What can be read of the worlds of a [`Batch`] besides their state, and what its numbers are called.

use realgap_model::{Error, JointKind, Result, Vector, pose_numbers};

use crate::batch::Batch;

impl Batch {
    /// What each world's motors exerted during the last step, in N·m or N.
    pub fn efforts(&mut self) -> Result<Vec<f64>> {
        self.read(self.actuators(), |group, lane, experiment, row| {
            group.efforts(lane, experiment, row)
        })
    }

    /// `world_from_body` of each world's bodies: x y z in m, then w x y z.
    pub fn body_poses(&mut self) -> Result<Vec<f64>> {
        self.read(7 * self.experiment(0).scene.bodies.len(), |group, lane, experiment, row| {
            let motions = experiment.scene.motions(&group.simulation.state(lane)?);
            for (own, motion) in row.as_chunks_mut().0.iter_mut().zip(motions) {
                *own = pose_numbers(&motion.world_from_body);
            }
            Ok(())
        })
    }

    /// The sum of the contact forces on each world's bodies during the last step: x y z in the world
    /// frame, in N.
    pub fn contact_forces(&mut self) -> Result<Vec<f64>> {
        self.read(3 * self.experiment(0).scene.bodies.len(), |group, lane, experiment, row| {
            if !group.has_stepped(lane) {
                return Ok(());
            }
            let Some(contacts) = group.simulation.contacts(lane)? else {
                let state = group.simulation.state(lane)?;
                row.fill(f64::NAN);
                let is_lost = realgap_model::flatten(&state).0.iter().any(|own| own.is_nan());
                let refusal = "the engine does not report its contact forces";
                return if is_lost { Ok(()) } else { Err(Error::Unsupported(refusal.into())) };
            };
            for contact in contacts {
                for (body, sign) in contact.bodies.into_iter().zip([-1.0, 1.0]) {
                    let sum = &mut row[3 * body..][..3];
                    let force =
                        Vector::from_column_slice(sum) + contact.impulse * (sign / experiment.dt);
                    sum.copy_from_slice(force.as_slice());
                }
            }
            Ok(())
        })
    }

    /// A name for each of a world's positions, and for each of its velocities.
    pub fn state_names(&self) -> [Vec<String>; 2] {
        let mut names = [Vec::new(), Vec::new()];
        for body in &self.experiment(0).scene.bodies {
            let (name, parts) = match body.joint.kind {
                JointKind::Fixed => continue,
                JointKind::Free => (
                    &body.name,
                    [".x .y .z .qw .qx .qy .qz", ".vx .vy .vz .spin_x .spin_y .spin_z"],
                ),
                JointKind::Ball => {
                    (&body.joint.name, [".qw .qx .qy .qz", ".spin_x .spin_y .spin_z"])
                }
                JointKind::Revolute(_) | JointKind::Prismatic(_) => (&body.joint.name, [""; 2]),
            };
            for (names, parts) in names.iter_mut().zip(parts) {
                names.extend(parts.split(' ').map(|part| format!("{name}{part}")));
            }
        }
        names
    }

    /// For each control of the first world: its least and its greatest value, which may be infinite,
    /// and the one that holds the robot where it starts.
    pub fn control_ranges(&self) -> Vec<[f64; 3]> {
        let experiment = self.experiment(0);
        Vec::from_iter((0..self.actuators()).map(|motor| experiment.control_range(motor)))
    }
}
