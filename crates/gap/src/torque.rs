//! Scores by the effort that an episode's measured motion needs.

use realgap_engines::Engine;
use realgap_model::{Channel, JointState, Result, State};
use realgap_rollout::{EffortMeter, Experiment, JointFrames};

use crate::collector::{Collector, Compared, Detail};
use crate::residual::Sample;
use crate::segments::Segment;
use crate::study::Study;

/// Friction that remembers the motion is shown this many samples before a segment's first.
const LEAD_SAMPLES: usize = 512;

/// What the joints read in a segment, which is the same for every set of values.
pub(crate) struct Readings {
    /// The numbers of the samples: first `lead` from before the segment, and then its own.
    samples: Vec<usize>,
    lead: usize,
    /// For each of them and then each joint: its position, velocity and acceleration.
    motion: Vec<[f64; 3]>,
}

/// Puts a robot where its encoders read this motion, and fills in each body's acceleration.
pub fn assume_motion(
    experiment: &Experiment,
    motion: &[[f64; 3]],
    state: &mut State,
    accelerations: &mut [f64],
) {
    for (sensor, &[position, velocity, acceleration]) in experiment.joints.iter().zip(motion) {
        let (position, scale) = (sensor.encoder.position(position), sensor.encoder.scale);
        state[sensor.body] = JointState::Axis { position, velocity: scale * velocity };
        accelerations[sensor.body] = scale * acceleration;
    }
    experiment.scene.follow_leaders(state);
    for (index, body) in experiment.scene.bodies.iter().enumerate() {
        if let Some(mimic) = body.joint.mimic {
            accelerations[index] = mimic.multiplier * accelerations[mimic.leader];
        }
    }
}

impl Study {
    pub(crate) fn readings(&self, segment: Segment, detail: Detail) -> Readings {
        let episode = &self.episodes()[segment.episode];
        let log = episode.log.as_ref().expect("efforts come from a log");
        let collector = Collector::new(self, episode, segment, detail);
        let first = collector.pending(0).next().unwrap_or(0);
        let mut samples = Vec::from_iter(
            (first.saturating_sub(LEAD_SAMPLES)..first).step_by(collector.stride(0)),
        );
        let lead = samples.len();
        samples.extend(collector.pending(0));
        let of_sample = |&sample: &usize| {
            let time = episode.channels[0].time(sample);
            (0..self.scenario.joints().len())
                .map(move |joint| log.motion(joint, time).expect("every position is logged"))
        };
        Readings { motion: samples.iter().flat_map(of_sample).collect(), samples, lead }
    }

    /// Compares a segment's measured efforts with those that an engine says it needs.
    pub(crate) fn compare_efforts(
        &self,
        engine: &dyn Engine,
        experiment: &Experiment,
        (segment, readings): (Segment, &Readings),
        detail: Detail,
    ) -> Result<Compared> {
        let (episode, mut meter) =
            (&self.episodes()[segment.episode], EffortMeter::new(engine, experiment)?);
        let mut collector = Collector::new(self, episode, segment, detail);
        let (mut state, mut accelerations) =
            (experiment.start.clone(), vec![0.0; experiment.start.len()]);
        let rows = readings
            .samples
            .iter()
            .zip(readings.motion.chunks(experiment.joints.len()))
            .enumerate();
        let mut diverged_at = None;
        for (row, (&sample, motion)) in
            rows.skip(if meter.has_memory() { 0 } else { readings.lead })
        {
            assume_motion(experiment, motion, &mut state, &mut accelerations);
            if row < readings.lead {
                meter.follow(&state);
                continue;
            }
            let efforts = meter.efforts(&state, &accelerations)?;
            if !efforts.iter().all(|effort| effort.is_finite()) {
                diverged_at = Some(episode.channels[0].time(sample) - segment.span[0]);
                break;
            }
            for (channel, scored) in self.channels.iter().enumerate() {
                let Channel::Joint(joint, _) = scored.channel else { continue };
                let sensor = &experiment.joints[joint];
                collector.add(
                    channel,
                    sample,
                    Some(Sample::Joint(efforts[sensor.body] + sensor.effort_offset)),
                );
            }
        }
        Ok(collector.finish(&[], &JointFrames::default(), diverged_at))
    }
}
