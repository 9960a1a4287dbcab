//! Episodes of the push that their caller steps, a tick at a time, as learning libraries do.

use std::sync::Arc;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use realgap_engines::Engine;
use realgap_model::{Binder, Result, Trajectory, Values, flatten, require, unflatten};
use realgap_scenarios::Worlds;

use super::file::TaskFile;
use super::task::{Eye, FRAME, Sight};
use crate::{Case, Score, Task};

/// One world's episode so far.
struct Attempt {
    eye: Eye,
    /// Of the object, at the camera's frames.
    path: Trajectory,
    steps: usize,
    sight: Sight,
    score: Score,
}

/// A batch of worlds, each in an episode of its own.
pub struct Episodes {
    /// Its worlds.
    pub worlds: Worlds,
    file: TaskFile,
    attempts: Vec<Attempt>,
}

impl Episodes {
    /// `count` nominal worlds, each at the start of an episode.
    pub fn new(file: TaskFile, engine: Arc<dyn Engine>, count: usize) -> Result<Self> {
        let worlds = Worlds::new(&file.task.scenario, engine, count)?;
        let mut episodes = Self { worlds, file, attempts: Vec::new() };
        episodes.reset(&vec![Some(0); count], 0.0).map(|()| episodes)
    }

    /// How many features a world shows, and how many actions it takes.
    pub fn shape(&self) -> [usize; 2] {
        let weights = self.file.task.first_weights();
        [weights[0].len(), weights.len()]
    }

    /// Begins an episode in each world that is given a seed. With a `width` above 0, its parameters are
    /// drawn from the task's ranges, stretched by that much.
    pub fn reset(&mut self, seeds: &[Option<u64>], width: f64) -> Result<()> {
        let (task, count) = (&self.file.task, self.worlds.batch.worlds());
        require(seeds.len() == count, format!("{} seeds for {count} worlds", seeds.len()))?;
        require((0.0..=100.0).contains(&width), "the width of the ranges must be from 0 to 100")?;
        let draw = |(world, seed): (usize, &Option<u64>)| {
            let mut random = ChaCha8Rng::seed_from_u64((*seed)?);
            let case = Case::draw(&mut random);
            let values =
                if width > 0.0 { self.file.ranges.draw(width, &mut random) } else { Values::new() };
            Some((world, case, values))
        };
        let drawn = Vec::from_iter(seeds.iter().enumerate().filter_map(draw));
        let of_world = |(world, _, values): &(usize, Case, Values)| {
            let mut values = values.clone();
            values.retain(|name, _| self.worlds.registry.find(name).is_some());
            (*world, values)
        };
        self.worlds.set_each(drawn.iter().map(of_world).collect())?;
        let mut positions = self.worlds.batch.positions().to_vec();
        for (world, case, values) in drawn {
            let experiment = self.worlds.batch.experiment(world);
            let start = task.start(experiment, case.start);
            let own = flatten(&start).0;
            positions[world * own.len()..][..own.len()].copy_from_slice(&own);
            let pose = experiment.scene.motions(&start)[experiment.tracked[0]].world_from_body;
            let path = Trajectory::from_iter([(0.0, pose)]);
            let mut eye = Eye::new(task.camera(&mut Binder::new(&values)), case.noise);
            let sight = task.look(experiment, &mut eye, &path, 0.0, &experiment.readings(&start));
            let attempt =
                Attempt { eye, path, steps: 0, sight, score: task.score(experiment, Some(&pose)) };
            match self.attempts.get_mut(world) {
                Some(own) => *own = attempt,
                None => self.attempts.push(attempt),
            }
        }
        let mask = Vec::from_iter(seeds.iter().map(Option::is_some));
        self.worlds.batch.reset_to(&mask, Some(&positions), None)
    }

    /// Takes one tick of the controller. Actions beyond ±1 count as ±1.
    pub fn step(&mut self, actions: &[f64]) -> Result<()> {
        let (width, task, batch) = (self.shape()[1], &self.file.task, &mut self.worlds.batch);
        require(
            actions.len() == width * batch.worlds(),
            format!("each world takes {width} actions"),
        )?;
        require(actions.iter().all(|own| own.is_finite()), "an action is not a finite number")?;
        let mut controls = vec![0.0; batch.worlds() * batch.actuators()];
        let each = self.attempts.iter().zip(actions.chunks(width));
        for ((attempt, action), commands) in each.zip(controls.chunks_mut(batch.actuators())) {
            let action = Vec::from_iter(action.iter().map(|own| own.clamp(-1.0, 1.0)));
            task.steer(&attempt.sight, &action, commands);
        }
        // A world that has blown up is given 0 in place of NaN.
        controls.iter_mut().filter(|own| !own.is_finite()).for_each(|own| *own = 0.0);
        let (dt, control) = (batch.experiment(0).dt, batch.experiment(0).control.as_ref());
        let steps_in = |time: f64| ((time / dt).round() as usize).max(1);
        let mut left = steps_in(control.map_or(dt, |own| own.period));
        while left > 0 {
            let steps = left.min(steps_in(FRAME));
            batch.step(&controls, steps)?;
            left -= steps;
            let widths =
                [batch.positions(), batch.velocities()].map(|own| own.len() / batch.worlds());
            for (world, attempt) in self.attempts.iter_mut().enumerate() {
                let experiment = batch.experiment(world);
                let mut state = experiment.start.clone();
                let (positions, velocities) = (
                    &batch.positions()[world * widths[0]..],
                    &batch.velocities()[world * widths[1]..],
                );
                unflatten(positions, velocities, &mut state);
                let pose = experiment.scene.motions(&state)[experiment.tracked[0]].world_from_body;
                attempt.steps += steps;
                let time = attempt.steps as f64 * dt;
                attempt.path.push(time, pose);
                if left == 0 {
                    let is_sound = positions[..widths[0]].iter().all(|own| own.is_finite());
                    attempt.score = task.score(experiment, Some(&pose).filter(|_| is_sound));
                    let readings = experiment.readings(&state);
                    attempt.sight =
                        task.look(experiment, &mut attempt.eye, &attempt.path, time, &readings);
                }
            }
        }
        Ok(())
    }

    /// What each world's policy sees.
    pub fn features(&self) -> Vec<f64> {
        self.attempts.iter().flat_map(|own| own.sight.features).collect()
    }

    /// For each world, its score if its episode ended now, and whether it does.
    pub fn scores(&self) -> impl Iterator<Item = (Score, bool)> {
        let experiment = self.worlds.batch.experiment(0);
        let is_over =
            |own: &Attempt| (own.steps as f64 + 0.5) * experiment.dt > experiment.duration;
        self.attempts.iter().map(move |own| (own.score, is_over(own)))
    }
}
