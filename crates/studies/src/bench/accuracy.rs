//! An engine's error from its step size: how far it is from its own run at a much finer step.

use realgap_engines::Engine;
use realgap_gap::{Detail, Study};
use realgap_model::{Channel, Result, Values, Vector, overridden};
use realgap_rollout::{Job, roll_out};

/// The fine run takes this many steps for each one.
pub const FINER: f64 = 10.0;

/// Where the tracked bodies are at each instant, in m. `None` where there is no sample.
pub struct Positions(Vec<Option<Vector>>);

impl Positions {
    /// Those of a study with these values, at its step divided by `finer`. `None` if it diverges.
    pub fn of(
        study: &Study,
        engine: &dyn Engine,
        values: &Values,
        finer: f64,
    ) -> Result<Option<Self>> {
        let usual = study.experiment(values);
        let values = overridden(values, &[("dt".into(), (usual.dt / finer).into())].into());
        let is_track = |own: &usize| matches!(study.channels[*own].channel, Channel::Pose(_));
        let tracks = Vec::from_iter((0..study.channels.len()).filter(is_track));
        // With no reference there is nothing scored, and one run from the stated start.
        if study.channels.is_empty() {
            let rollout =
                roll_out(engine, &mut [Job::from(&study.experiment(&values))]).remove(0)?;
            let count = (usual.duration / usual.sample_interval) as usize;
            let times = (0..count).map(|own| own as f64 * usual.sample_interval);
            let poses =
                rollout.paths.iter().flat_map(|path| times.clone().map(|time| path.at(time)));
            let positions = poses.map(|pose| Some(pose?.translation.vector)).collect();
            return Ok(rollout.diverged_at.is_none().then_some(Self(positions)));
        }
        let every = vec![1; study.channels.len()];
        let simulated =
            study.simulate(engine, &[study.setup(&values)], Detail::Samples(&every)).remove(0)?;
        let mut positions = Vec::new();
        for (episode, compared) in study.episodes().iter().zip(&simulated.episodes) {
            for &track in &tracks {
                let samples =
                    (0..episode.channels[track].len()).map(|own| compared.sample(track, own));
                positions.extend(samples.map(|own| Some(own?.value())));
            }
        }
        Ok(simulated.diverged_at().is_none().then_some(Self(positions)))
    }

    /// The mean distance between the two, in mm.
    pub fn distance_mm(&self, other: &Self) -> Option<f64> {
        let pairs = self.0.iter().zip(&other.0);
        let distances = Vec::from_iter(pairs.filter_map(|(a, b)| Some(((*a)? - (*b)?).norm())));
        (!distances.is_empty())
            .then(|| 1e3 * distances.iter().sum::<f64>() / distances.len() as f64)
    }
}
