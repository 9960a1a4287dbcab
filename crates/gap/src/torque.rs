//! Scores by the effort that an episode's measured motion needs.

use realgap_model::{Channel, JointState, Result};
use realgap_rollout::{EffortMeter, Experiment, JointFrames};

use crate::collector::{Collector, Compared, Detail};
use crate::residual::Sample;
use crate::segments::Segment;
use crate::study::Study;

impl Study {
    /// Compares a segment's measured efforts with those that `meter` says it needs.
    pub(crate) fn compare_efforts(
        &self,
        meter: &mut EffortMeter,
        experiment: &Experiment,
        segment: Segment,
        detail: Detail,
    ) -> Result<Compared> {
        let (episode, scene) = (&self.episodes()[segment.episode], &experiment.scene);
        let log = episode.log.as_ref().expect("efforts come from a log");
        let mut collector = Collector::new(self, episode, segment, detail);
        let (mut state, mut accelerations) =
            (experiment.start.clone(), vec![0.0; scene.bodies.len()]);
        for sample in collector.pending(0) {
            let time = episode.channels[0].time(sample);
            for (joint, sensor) in experiment.joints.iter().enumerate() {
                let [position, velocity, acceleration] =
                    log.motion(joint, time).expect("every position is logged");
                let (position, scale) = (sensor.encoder.position(position), sensor.encoder.scale);
                state[sensor.body] = JointState::Axis { position, velocity: scale * velocity };
                accelerations[sensor.body] = scale * acceleration;
            }
            scene.follow_leaders(&mut state);
            for (body, mimic) in
                scene.bodies.iter().enumerate().filter_map(|(k, own)| Some((k, own.joint.mimic?)))
            {
                accelerations[body] = mimic.multiplier * accelerations[mimic.leader];
            }
            let efforts = meter.efforts(&state, &accelerations)?;
            if !efforts.iter().all(|effort| effort.is_finite()) {
                return Ok(collector.finish(
                    &[],
                    &JointFrames::default(),
                    Some(time - segment.span[0]),
                ));
            }
            for (channel, scored) in self.channels.iter().enumerate() {
                let Channel::Joint(joint, _) = scored.channel else { continue };
                collector.add(
                    channel,
                    sample,
                    Some(Sample::Joint(efforts[experiment.joints[joint].body])),
                );
            }
        }
        Ok(collector.finish(&[], &JointFrames::default(), None))
    }
}
