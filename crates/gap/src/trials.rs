//! Runs that each start from their own measured state.

use realgap_mocap::TrackedBody;
use realgap_model::{
    Binder, BodyMotion, Error, JointState, Parameter, Pose, Result, Rotation, State, Vector,
};
use realgap_scenarios::Experiment;

use crate::align::Sampled;
use crate::recordings::Run;

/// The most frames that may go into a start state.
const MOST_START_FRAMES: u32 = 5;

/// One run, scored from its own start.
#[derive(Clone)]
pub struct Trial {
    /// The times of the first track's samples, in s from its first.
    pub times: Vec<f64>,
    /// Each track at those times.
    pub real: Sampled,
    /// Each track's linear and angular velocity at the start, if the file gives them.
    given: Vec<Option<[Vector; 2]>>,
}

pub fn bind_start_frames(binder: &mut Binder) -> usize {
    let frames = Parameter::whole("start.frames", 1, [1, MOST_START_FRAMES])
        .help("a trial's start is its first frame, or a free-flight fit to this many");
    binder.whole(frames)
}

impl Trial {
    pub(crate) fn new(run: &Run, duration: f64) -> Result<Self> {
        let clock = &run.bodies[0].trajectory.times;
        let kept = &clock[..clock.partition_point(|time| time - clock[0] <= duration)];
        let real: Sampled = (run.bodies.iter())
            .map(|body| kept.iter().map(|&time| body.trajectory.at(time)).collect())
            .collect();
        if kept.len() < 2 || real.iter().any(|poses| poses[..2].contains(&None)) {
            return Err(Error::in_file(
                &run.path,
                "a trial needs every track in its first two frames",
            ));
        }
        let given = |body: &TrackedBody| {
            body.velocities.first().copied().filter(|_| body.trajectory.times[0] == clock[0])
        };
        let times = kept.iter().map(|time| time - clock[0]).collect();
        Ok(Self { times, real, given: run.bodies.iter().map(given).collect() })
    }

    /// How long it lasts, in s.
    pub fn duration(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The experiment's start, with each tracked free body where and as fast as it was measured.
    pub fn start(&self, experiment: &Experiment) -> State {
        let frames = bind_start_frames(&mut Binder::new(&experiment.values));
        let world_from_mocap = experiment.mocap_from_world.inverse();
        let gravity = experiment.mocap_from_world * experiment.scene.gravity;
        let mut state = experiment.start.clone();
        for (track, body_from_marker) in experiment.body_from_markers.iter().enumerate() {
            if let JointState::Free(motion) = &mut state[experiment.tracked[track]] {
                let marker = self.marker_motion(track, frames, gravity);
                let mocap_from_body = marker.world_from_body * body_from_marker.inverse();
                *motion = BodyMotion {
                    world_from_body: world_from_mocap * mocap_from_body,
                    linear: world_from_mocap
                        * marker.velocity_at(&mocap_from_body.translation.vector),
                    angular: world_from_mocap * marker.angular,
                };
            }
        }
        state
    }

    fn marker_motion(&self, track: usize, frames: usize, gravity: Vector) -> BodyMotion {
        let samples = self.times.iter().zip(&self.real[track]).take(frames.max(2));
        let samples: Vec<(f64, Pose)> =
            samples.filter_map(|(time, pose)| Some((*time, (*pose)?))).collect();
        let first = samples[0].1;
        if let (1, Some([linear, angular])) = (frames, self.given[track]) {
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
