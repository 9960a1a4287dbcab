//! The state that an episode was measured to be in, from which its simulation starts.

use std::f64::consts::FRAC_PI_2;

use realgap_model::{
    Binder, BodyMotion, Cause, JointState, Parameter, Pose, Prior, Rotation, State, Vector,
};
use realgap_rollout::Experiment;

use crate::episode::Episode;

/// Up to this many frames, a start is a straight fit. With more, it is that of a simulated flight.
pub(crate) const LINE_FRAMES: usize = 5;
const MAX_START_FRAMES: u32 = 200;

/// The parameters of trials that track a body: the frames of a start, and the slope along and across it.
pub(crate) fn bind_trials(binder: &mut Binder) -> (usize, [f64; 2]) {
    let frames = Parameter::whole("start.frames", 1, [1, MAX_START_FRAMES])
        .help("a trial's start is its first frame, or a free-flight fit to up to this many");
    let slope = |way| {
        let help = format!("makes each trial's own {way} direction downhill");
        let parameter =
            Parameter::real(format!("gravity.slope_{way}"), 0.0, [-FRAC_PI_2, FRAC_PI_2], "rad");
        parameter.help(help).fits(Cause::Bodies, Prior::Normal(0.01))
    };
    (binder.whole(frames), ["forward", "left"].map(|way| binder.real(slope(way))))
}

/// What a trial's first frames show once they are fitted by a flight without gravity.
pub(crate) struct Flight {
    /// The first track at the start, in the recording's frame.
    pub marker: BodyMotion,
    /// The time of each frame, and how far the track is then from that flight.
    pub misses: Vec<(f64, Vector)>,
    /// Every joint at the start.
    pub joints: State,
}

impl Flight {
    /// The first track at the start, if it falls by this gravity.
    fn under(&self, gravity: Vector) -> BodyMotion {
        let [shift, faster] =
            fit_line(&self.misses, |time, miss| miss - gravity * (time * time / 2.0));
        let mut marker = self.marker;
        marker.world_from_body.translation.vector += shift;
        BodyMotion { linear: marker.linear + faster, ..marker }
    }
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
    /// The experiment's gravity, tilted towards the way in which the first track starts, and to its left.
    pub(crate) fn sloped_gravity(
        &self,
        experiment: &Experiment,
        rules: StartRules,
        [forward, left]: [f64; 2],
    ) -> Vector {
        let (scene, start) =
            (&experiment.scene, self.state_at(self.span[0], experiment, rules, None));
        let velocity = scene.motions(&start)[experiment.tracked[0]].linear;
        let heading = velocity.xy().push(0.0).try_normalize(0.0).unwrap_or_default();
        Rotation::from_scaled_axis(heading * left - Vector::z().cross(&heading) * forward)
            * scene.gravity
    }

    /// The experiment's start, with the joints and the tracked free bodies as they were at `time`.
    pub(crate) fn state_at(
        &self,
        time: f64,
        experiment: &Experiment,
        rules: StartRules,
        flight: Option<&Flight>,
    ) -> State {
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
        flight.inspect(|flight| state.clone_from(&flight.joints));
        scene.follow_leaders(&mut state);
        // The first track on a free tree places it, so they are gone through backwards.
        for track in (0..self.tracks.len()).rev() {
            let body = experiment.tracked[track];
            let Some(root) = scene.free_root(body) else { continue };
            let stated = scene.motions(&experiment.start)[body];
            let gravity = experiment.mocap_from_world * scene.gravity;
            let sample = self.channels[track].samples_until(time) - 1;
            let marker = match flight {
                Some(flight) => flight.under(gravity),
                None => self.marker_motion(track, sample, rules.frames.min(LINE_FRAMES), gravity),
            };
            let measured = self.body_motion(track, marker, experiment, &stated);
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

    /// A tracked body's motion in the world, from its marker's. If its orientation was not recorded, that is as `stated`.
    fn body_motion(
        &self,
        track: usize,
        mut marker: BodyMotion,
        experiment: &Experiment,
        stated: &BodyMotion,
    ) -> BodyMotion {
        let (mocap_from_world, body_from_marker) =
            (experiment.mocap_from_world, experiment.body_from_markers[track]);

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
fn fit_line<S>(samples: &[(f64, S)], value: impl Fn(f64, &S) -> Vector) -> [Vector; 2] {
    let count = samples.len() as f64;
    let middle = samples.iter().map(|sample| sample.0).sum::<f64>() / count;
    let spread: f64 = samples.iter().map(|sample| (sample.0 - middle).powi(2)).sum();
    let weighted = |weight: &dyn Fn(f64) -> f64| -> Vector {
        samples.iter().map(|(time, sample)| value(*time, sample) * weight(*time)).sum()
    };
    let slope = weighted(&|time| (time - middle) / spread);
    [weighted(&|_| 1.0 / count) - slope * middle, slope]
}
