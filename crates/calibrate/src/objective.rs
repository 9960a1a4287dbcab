//! The loss of a fit: the mean distance and angle from the recordings, averaged over bodies.

use realgap_engines::Engine;
use realgap_gap::{Progress, Study};
use realgap_model::{Error, JointKind, Pose, Result, Values, Vector};

use crate::Axis;

/// An error of one degree counts as this many mm.
const MM_A_DEGREE: f64 = 0.5;
/// Errors below this, in mm, count as their square, and larger ones as themselves.
const KNEE: f64 = 1.0;
/// Being one deviation from the prior's mean costs the square of this, in mm.
pub const PRIOR_WEIGHT: f64 = 0.08;
/// The error, in mm, of every sample of a rollout that diverged or was refused.
const LOST: f64 = 1e4;
/// A parameter that moves the tracks by less than this, in mm for each deviation, has no effect.
pub const NO_EFFECT: f64 = 0.002;
/// A track's samples are thinned to about this many.
const MOST_SAMPLES: usize = 12_000;
/// The most experiments whose rollouts are held in memory together.
const MOST_AT_ONCE: usize = 16;

/// Which of a study's tracks count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tracks {
    /// Those on a robot, whose motion is smooth in its parameters.
    Robot,
    All,
}

/// Whether a track is on a free body.
pub fn is_loose(study: &Study, track: usize) -> bool {
    let experiment = study.experiment(&Values::new());
    let mut chain = std::iter::successors(Some(experiment.tracked[track]), |&body| {
        experiment.scene.bodies[body].parent
    });
    chain.any(|body| experiment.scene.bodies[body].joint.kind == JointKind::Free)
}

pub fn has_loose_track(study: &Study) -> bool {
    (0..study.scenario.tracks.len()).any(|track| is_loose(study, track))
}

/// One compared position or orientation.
#[derive(Clone, Copy)]
pub struct Term {
    pub study: usize,
    pub case: usize,
    pub track: usize,
    pub sample: usize,
    pub real: Pose,
    is_angle: bool,
    /// Its weight in the mean.
    share: f64,
}

impl Term {
    /// How far a pose is from the real one, in mm.
    pub fn difference(&self, pose: &Pose) -> Vector {
        if self.is_angle {
            (pose.rotation * self.real.rotation.inverse()).scaled_axis() * MM_A_DEGREE.to_degrees()
        } else {
            (pose.translation.vector - self.real.translation.vector) * 1e3
        }
    }

    /// Its share of the loss, in mm.
    pub fn loss(&self, difference: &Vector) -> f64 {
        self.weight(difference) * difference.norm_squared()
    }

    /// The w for which its loss is w ‖difference‖².
    pub fn weight(&self, difference: &Vector) -> f64 {
        self.share / (difference.norm_squared() + KNEE * KNEE).sqrt()
    }
}

pub struct Objective<'a> {
    pub engine: &'a dyn Engine,
    pub studies: Vec<&'a Study>,
    pub axes: Vec<Axis>,
    /// The values of all that is not fitted.
    pub base: Values,
    pub terms: Vec<Term>,
    progress: &'a dyn Progress,
}

impl<'a> Objective<'a> {
    pub fn new(
        engine: &'a dyn Engine,
        all: &[&'a Study],
        tracks: Tracks,
        base: Values,
        progress: &'a dyn Progress,
    ) -> Self {
        let (mut studies, mut terms, mut bodies) = (Vec::new(), Vec::new(), 0.0);
        for &study in all {
            let (recorded, first) = (study.recorded(), terms.len());
            for track in (0..study.scenario.tracks.len())
                .filter(|&track| tracks == Tracks::All || !is_loose(study, track))
            {
                bodies += 1.0;
                let every = recorded
                    .iter()
                    .map(|case| case[track].len())
                    .sum::<usize>()
                    .div_ceil(MOST_SAMPLES);
                for (case, poses) in recorded.iter().enumerate() {
                    let samples = poses[track].iter().enumerate().step_by(every);
                    let samples: Vec<_> =
                        samples.filter_map(|(sample, pose)| Some((sample, (*pose)?))).collect();
                    let share = 1.0 / (samples.len() * recorded.len()) as f64;
                    for (sample, real) in samples {
                        let term = Term {
                            study: studies.len(),
                            case,
                            track,
                            sample,
                            real,
                            is_angle: false,
                            share,
                        };
                        terms.push(term);
                        terms.extend(
                            study.has_orientation[track].then_some(Term { is_angle: true, ..term }),
                        );
                    }
                }
            }
            studies.extend((terms.len() > first).then_some(study));
        }
        terms.iter_mut().for_each(|term| term.share /= bodies);
        Self { engine, studies, axes: Vec::new(), base, terms, progress }
    }

    /// All that its losses depend on, besides the studies' content.
    pub fn key(&self) -> impl serde::Serialize {
        let names = Vec::from_iter(self.studies.iter().map(|study| &study.scenario.name));
        (self.engine.name(), names, self.terms.len(), &self.axes, &self.base)
    }

    pub fn values(&self, point: &[f64]) -> Values {
        Axis::values(&self.axes, point, &self.base)
    }

    pub fn start(&self) -> Vec<f64> {
        self.axes.iter().map(Axis::start).collect()
    }

    /// For each set of values, each term's difference in mm.
    pub fn differences(&self, sets: &[Values]) -> Result<Vec<Vec<Vector>>> {
        let mut all = Vec::with_capacity(sets.len());
        for sets in sets.chunks(MOST_AT_ONCE) {
            let mut differences = vec![Vec::with_capacity(self.terms.len()); sets.len()];
            for (study, terms) in
                self.studies.iter().zip(self.terms.chunk_by(|a, b| a.study == b.study))
            {
                let experiments: Vec<_> =
                    sets.iter().map(|values| study.experiment(values)).collect();
                for (differences, simulated) in
                    differences.iter_mut().zip(study.simulate(self.engine, &experiments))
                {
                    let simulated = match simulated {
                        Ok(simulated) => {
                            Some(simulated).filter(|simulated| simulated.diverged_at.is_none())
                        }
                        Err(Error::Unsupported(_)) => None,
                        Err(error) => return Err(error),
                    };
                    differences.extend(terms.iter().map(|term| {
                        // Samples after the simulation's end are compared with its last pose.
                        let poses = simulated
                            .as_ref()
                            .map(|s| &s.cases[term.case][term.track][..=term.sample]);
                        let pose =
                            poses.and_then(|poses| poses.iter().rev().find_map(Option::as_ref));
                        pose.map_or(Vector::x() * LOST, |pose| term.difference(pose))
                    }));
                }
            }
            self.progress.advance(sets.len());
            all.extend(differences);
        }
        Ok(all)
    }

    /// The loss of some differences, without the prior's part.
    pub fn misfit(&self, differences: &[Vector]) -> f64 {
        self.terms.iter().zip(differences).map(|(term, d)| term.loss(d)).sum()
    }

    /// Each term's difference at each point of the search.
    pub fn differences_at(&self, points: &[Vec<f64>]) -> Result<Vec<Vec<Vector>>> {
        self.differences(&Vec::from_iter(points.iter().map(|point| self.values(point))))
    }

    /// The numbers whose squares are the prior's part of the loss.
    pub fn prior_residuals(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        self.axes.iter().zip(point).map(|(axis, &x)| PRIOR_WEIGHT * axis.bent(x))
    }

    /// The whole loss at a point that has these differences.
    pub fn loss(&self, point: &[f64], differences: &[Vector]) -> f64 {
        self.misfit(differences) + self.prior_residuals(point).map(|x| x * x).sum::<f64>()
    }

    pub fn losses(&self, points: &[Vec<f64>]) -> Result<Vec<f64>> {
        let mut losses = Vec::new();
        for points in points.chunks(MOST_AT_ONCE) {
            let differences = self.differences_at(points)?;
            losses.extend(points.iter().zip(differences).map(|(point, d)| self.loss(point, &d)));
        }
        Ok(losses)
    }

    /// Each term's differences with one axis at a time moved `step` deviations down and up.
    pub fn either_side(&self, point: &[f64], step: f64) -> Result<Vec<Vec<Vector>>> {
        let mut sets = Vec::new();
        for (axis, &x) in self.axes.iter().zip(point) {
            for moved in axis.around(x, step) {
                let mut values = self.values(point);
                values.insert(axis.parameter.name.clone(), axis.unbent_value(moved).into());
                sets.push(values);
            }
        }
        self.differences(&sets)
    }

    /// Whether moving each axis one deviation either way from `centre` moves the tracks at all.
    /// Where `centre` itself diverges, nothing shows that an axis does not.
    pub fn has_effects(&self, axes: &[Axis], centre: &Values) -> Result<Vec<bool>> {
        let here = self.differences(std::slice::from_ref(centre))?.remove(0);
        let is_lost = here.iter().any(|difference| difference.x == LOST);
        let moved = |axis: &Axis| {
            axis.around(axis.start(), 1.0).map(|side| {
                let mut values = centre.clone();
                values.insert(axis.parameter.name.clone(), axis.unbent_value(side).into());
                values
            })
        };
        let mut effects = Vec::new();
        for axes in axes.chunks(MOST_AT_ONCE / 2) {
            let sides = self.differences(&Vec::from_iter(axes.iter().flat_map(moved)))?;
            let moves = |side: &Vec<Vector>| is_lost || self.distance(side, &here) > NO_EFFECT;
            effects.extend(sides.chunks(2).map(|sides| sides.iter().any(moves)));
        }
        Ok(effects)
    }

    /// The root mean square distance between two sets of differences, in mm.
    pub fn distance(&self, a: &[Vector], b: &[Vector]) -> f64 {
        let squares = self
            .terms
            .iter()
            .zip(a.iter().zip(b))
            .map(|(term, (a, b))| term.share * (a - b).norm_squared());
        squares.sum::<f64>().sqrt()
    }
}
