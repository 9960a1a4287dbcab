//! What each joint does in a study's logs, which sets the scale of what could act on it.

use realgap_model::{Quantity, Values};
use realgap_rollout::Experiment;

use crate::episode::Episode;
use crate::study::Study;

/// Each joint is looked at this many times, over all episodes.
const SAMPLES: usize = 2000;

/// One joint at one time, in SI.
#[derive(Clone, Copy, Debug)]
pub struct JointSample {
    /// As it was logged.
    pub position: f64,
    /// Logged, or derived from the position.
    pub velocity: f64,
    /// Logged, or else what its commands ask of its motor, or else 0.
    pub effort: f64,
}

impl Episode {
    /// A joint's logged position and velocity at a time.
    pub fn joint_motion(&self, joint: usize, time: f64) -> Option<[f64; 2]> {
        self.log
            .as_ref()?
            .motion(joint, time)
            .filter(|own: &[f64; 2]| (own[0] + own[1]).is_finite())
    }

    fn joint_sample(
        &self,
        experiment: &Experiment,
        joint: usize,
        time: f64,
    ) -> Option<JointSample> {
        let ([position, velocity], log) = (self.joint_motion(joint, time)?, self.log.as_ref()?);
        let measured = log.measured[joint][Quantity::Effort as usize]
            .as_ref()
            .and_then(|own| log.value_at(own, time));
        let asked = || experiment.asked_effort(self.commands(), joint, time, (position, velocity));
        Some(JointSample { position, velocity, effort: measured.or_else(asked).unwrap_or(0.0) })
    }
}

impl Study {
    /// Evenly spread samples of each joint. There are none of a joint whose position is not logged.
    pub fn activity(&self, values: &Values) -> Vec<Vec<JointSample>> {
        let (setup, mut joints) =
            (self.setup(values), vec![Vec::new(); self.scenario.joints().len()]);
        for (episode, &condition) in self.episodes().iter().zip(&self.condition_of) {
            let count = (SAMPLES as f64 * episode.duration() / self.duration()).ceil();
            for time in (0..count as usize)
                .map(|k| episode.span[0] + episode.duration() * (k as f64 + 0.5) / count)
            {
                for (joint, samples) in joints.iter_mut().enumerate() {
                    samples.extend(episode.joint_sample(
                        &setup.experiments[condition],
                        joint,
                        time,
                    ));
                }
            }
        }
        joints
    }
}
