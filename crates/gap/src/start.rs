//! The state that an episode was measured to be in, from which its simulation starts.

use realgap_model::{Binder, BodyMotion, JointState, Parameter, Pose, Rotation, State, Vector};
use realgap_rollout::Experiment;

use crate::episode::Episode;

/// The most frames that may go into a body's start.
const MAX_START_FRAMES: u32 = 5;

pub(crate) fn bind_start_frames(binder: &mut Binder) -> usize {
    let frames = Parameter::whole("start.frames", 1, [1, MAX_START_FRAMES])
        .help("a trial's start is its first frame, or a free-flight fit to this many");
    binder.whole(frames)
}

/// What a scenario says of how its trials start.
#[derive(Clone, Copy)]
pub(crate) struct StartRules {
    /// How many frames go into a loose body's start.
    pub frames: usize,
    /// Whether a joint that was not measured starts at its commanded position.
    pub from_commands: bool,
    pub at_rest: bool,
}

impl Episode {
    /// The experiment's start, with the joints and the tracked free bodies as they were at `time`.
    pub(crate) fn state_at(&self, time: f64, experiment: &Experiment, rules: StartRules) -> State {
        let (scene, mut state) = (&experiment.scene, experiment.start.clone());
        let speed = f64::from(!rules.at_rest);
        for (joint, sensor) in experiment.joints.iter().enumerate() {
            let commanded = || {
                let commands = self.commands().filter(|_| rules.from_commands)?;
                Some([commands.joints.get(joint)?[0].as_ref()?.between(commands.locate(time)), 0.0])
            };
            if let Some([position, velocity]) =
                self.log.as_ref().and_then(|log| log.motion(joint, time)).or_else(commanded)
            {
                let (position, velocity) =
                    (sensor.encoder.position(position), speed * sensor.encoder.scale * velocity);
                state[sensor.body] = JointState::Axis { position, velocity };
            }
        }
        scene.follow_leaders(&mut state);
        // The first track on a free tree places it, so they are gone through backwards.
        for track in (0..self.tracks.len()).rev() {
            let body = experiment.tracked[track];
            let Some(root) = scene.free_root(body) else { continue };
            let stated = scene.motions(&experiment.start)[body];
            let measured = self.body_motion(track, time, experiment, rules.frames, &stated);
            // The tracked body's pose and motion in its root, which the joints alone decide.
            state[root] = JointState::Free(BodyMotion::default());
            let inner = scene.motions(&state)[body];
            let world_from_root = measured.world_from_body * inner.world_from_body.inverse();
            let angular = measured.angular - world_from_root * inner.angular;
            let at_body = BodyMotion {
                linear: measured.linear - world_from_root * inner.linear,
                angular,
                ..measured
            };
            let linear = at_body.velocity_at(&world_from_root.translation.vector);
            state[root] = JointState::Free(BodyMotion {
                world_from_body: world_from_root,
                linear: linear * speed,
                angular: angular * speed,
            });
        }
        state
    }

    /// A tracked body's motion in the world. If its orientation was not recorded, that is as `stated`.
    fn body_motion(
        &self,
        track: usize,
        time: f64,
        experiment: &Experiment,
        frames: usize,
        stated: &BodyMotion,
    ) -> BodyMotion {
        let (mocap_from_world, body_from_marker) =
            (experiment.mocap_from_world, experiment.body_from_markers[track]);
        let sample = self.channels[track].samples_until(time) - 1;
        let mut marker =
            self.marker_motion(track, sample, frames, mocap_from_world * experiment.scene.gravity);
        if !self.tracks[track].has_orientation {
            marker.world_from_body.rotation =
                experiment.as_recorded(track, &stated.world_from_body).rotation;
            marker.angular = mocap_from_world * stated.angular;
        }
        let (world_from_mocap, mocap_from_body) =
            (mocap_from_world.inverse(), marker.world_from_body * body_from_marker.inverse());
        BodyMotion {
            world_from_body: world_from_mocap * mocap_from_body,
            linear: world_from_mocap * marker.velocity_at(&mocap_from_body.translation.vector),
            angular: world_from_mocap * marker.angular,
        }
    }

    fn marker_motion(
        &self,
        track: usize,
        first: usize,
        frames: usize,
        gravity: Vector,
    ) -> BodyMotion {
        let channel = &self.channels[track];
        let at = |sample: usize| {
            Some((channel.time(sample) - channel.time(first), channel.get(sample)?.pose()?))
        };
        let samples: Vec<(f64, Pose)> =
            (first..channel.len()).take(frames.max(2)).filter_map(at).collect();
        let given =
            self.tracks[track].velocities.get(channel.rows.start + first).copied().flatten();
        let first = samples[0].1;
        if let (1, Some([linear, angular])) = (frames, given) {
            return BodyMotion { world_from_body: first, linear, angular };
        }
        // Two frames alone say nothing of whether it is in flight.
        let fall = if frames > 1 { gravity / 2.0 } else { Vector::zeros() };
        let [position, linear] =
            fit_line(&samples, |time, pose| pose.translation.vector - fall * time * time);
        let [turn, angular] =
            fit_line(&samples, |_, pose| (pose.rotation * first.rotation.inverse()).scaled_axis());
        let world_from_body =
            Pose::from_parts(position.into(), Rotation::from_scaled_axis(turn) * first.rotation);
        BodyMotion { world_from_body, linear, angular }
    }
}

/// The least-squares line through a value of each sample: its value at time 0, and its slope.
fn fit_line(samples: &[(f64, Pose)], value: impl Fn(f64, &Pose) -> Vector) -> [Vector; 2] {
    let count = samples.len() as f64;
    let middle = samples.iter().map(|sample| sample.0).sum::<f64>() / count;
    let spread: f64 = samples.iter().map(|sample| (sample.0 - middle).powi(2)).sum();
    let weighted = |weight: &dyn Fn(f64) -> f64| -> Vector {
        samples.iter().map(|(time, pose)| value(*time, pose) * weight(*time)).sum()
    };
    let slope = weighted(&|time| (time - middle) / spread);
    [weighted(&|_| 1.0 / count) - slope * middle, slope]
}
