//! Designs the motion that best determines some parameters.
//!
//! The design is D-optimal (Swevers et al., IEEE T. Robotics and Automation 1997): it maximises the
//! information that the joints' efforts give beyond what is known already. So after a fit it goes
//! for what is still uncertain.

mod information;
mod limits;
mod motion;

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Progress, Result, Values, require};
use realgap_optimise::minimise;
use realgap_scenarios::{ParamsFile, Scenario};

use crate::FitSpec;
use crate::write_back::summarised;
use information::Unknowns;
use limits::{Demand, Limits, instant};
use motion::{Basis, JointMotion, NUMBERS};

/// A design is judged by its efforts at this many instants.
const INSTANTS: usize = 150;
/// Its ranges and speeds are judged at this many instants in each of its shortest periods.
const SAMPLES_A_PERIOD: f64 = 16.0;
/// An effort is taken to be known to this share of the largest in a random motion, once in so many s.
const NOISE: (f64, f64) = (0.02, 0.1);
/// A motion that is not allowed is shrunk by these factors: during the search, and at its end.
const SHRINKING: [f64; 2] = [0.8, 0.97];
/// The most rows of a log.
const MAX_ROWS: f64 = 1e6;

/// What to design.
pub struct ExcitationPlan<'a> {
    /// The robot, with all that it must stay clear of.
    pub scenario: &'a Scenario,
    /// The values of its parameters.
    pub values: Values,
    /// The file that those are from. Its ranges say what is known already.
    pub start: Option<&'a ParamsFile>,
    /// What to determine. If empty: what that file has ranges of, or else the links' mass properties
    /// and the joints' armature and friction.
    pub fit: Vec<FitSpec>,
    /// An engine with inverse dynamics.
    pub engine: &'a dyn Engine,
    /// In s.
    pub duration: f64,
    /// Rows of the log in each s.
    pub rate: f64,
    /// Of the fastest sine, in Hz.
    pub top_frequency: f64,
    /// A speed limit for all joints, in rad/s or m/s, where the model's is not lower.
    pub max_speed: Option<f64>,
    /// The share of each range, speed limit and effort limit that may be used.
    pub share: f64,
    /// The most motions to try.
    pub budget: usize,
    /// The seed of the search.
    pub seed: u64,
}

/// A designed motion.
pub struct Excitation {
    /// The driven joints.
    pub joints: Vec<String>,
    /// In s.
    pub times: Vec<f64>,
    /// For each time and joint: the position, the velocity, and the effort that the model needs for it.
    pub rows: Vec<Vec<[f64; 3]>>,
    /// Each parameter, with the share of its standard deviation that the motion should leave.
    pub left: Vec<(String, f64)>,
    /// What it should tell of them, and what a random motion within the same limits does, in bits.
    pub information: [f64; 2],
    /// How many pairs of shapes it keeps apart.
    pub pairs: usize,
    /// What a user should know before running it.
    pub notes: Vec<String>,
}

/// Numbers without a pattern, from −1 to 1.
fn scattered(count: usize, seed: u64) -> Vec<f64> {
    (1..=count)
        .map(|k| {
            ((k * k) as f64 * 0.618_034 + (seed % 1000 * k as u64) as f64 * 0.414_214).fract() * 2.0
                - 1.0
        })
        .collect()
}

/// Designs a motion.
pub fn excite(plan: &ExcitationPlan, progress: &dyn Progress) -> Result<Excitation> {
    let ExcitationPlan { scenario, duration, rate, top_frequency, .. } = *plan;
    require(
        duration * rate <= MAX_ROWS,
        format!("duration × rate is over the limit of {MAX_ROWS:e} rows"),
    )?;
    require(
        rate >= SAMPLES_A_PERIOD * top_frequency,
        format!("the rate must be at least {SAMPLES_A_PERIOD} times the top frequency"),
    )?;
    let nominal = scenario.experiment(&plan.values);
    let limits = Limits::new(plan, &nominal)?;
    let basis = |steps: f64, jitter: f64| {
        let shifts = scattered(steps as usize + 1, 0).into_iter().enumerate();
        Basis::new(
            shifts
                .map(|(k, shift)| {
                    ((k as f64 + jitter * shift) / steps * duration).clamp(0.0, duration)
                })
                .collect(),
            duration,
            top_frequency,
        )
    };
    // Uneven instants cannot fall in step with a sine.
    let (sparse, dense) = (
        basis(INSTANTS as f64, 0.5),
        basis((SAMPLES_A_PERIOD * top_frequency * duration).ceil().clamp(200.0, 2000.0), 0.0),
    );
    let shaped = |numbers: &[f64], basis: &Basis| {
        Vec::from_iter(
            numbers
                .chunks(NUMBERS)
                .zip(&limits.rooms)
                .map(|(own, room)| JointMotion::new(own, room, basis)),
        )
    };
    let sampled = |motions: &[JointMotion], basis: &Basis| {
        Vec::from_iter((0..basis.times.len()).map(|sample| instant(motions, basis, sample)))
    };
    let tried = |numbers: &[f64]| {
        Ok(sampled(&limits.shrunk(shaped(numbers, &dense), &sparse, SHRINKING[0])?, &sparse))
    };
    let efforts_of = |motion: &[Vec<[f64; 3]>]| {
        let mut demand = Demand::new(plan, &nominal)?;
        motion.iter().map(|own| demand.efforts(own)).collect::<Result<Vec<_>>>()
    };

    let start = scattered(NUMBERS * limits.rooms.len(), plan.seed);
    let random: Vec<_> = tried(&start)?;
    let (unknowns, efforts) = (Unknowns::new(plan, &nominal, &random)?, efforts_of(&random)?);
    let largest = |joint: usize| efforts.iter().map(|own| own[joint].abs()).fold(0.0, f64::max);
    let overall = (0..limits.rooms.len()).map(largest).fold(f64::MIN_POSITIVE, f64::max);
    let averaging = (NOISE.1 * INSTANTS as f64 / duration).sqrt();
    let noise = Vec::from_iter(
        (0..limits.rooms.len())
            .map(|joint| NOISE.0 * largest(joint).max(NOISE.0 * overall) * averaging),
    );
    let forecast = |motion: &[Vec<[f64; 3]>]| unknowns.forecast(plan, &nominal, motion, &noise);

    progress.begin("designing", plan.budget);
    let losses = |points: &[Vec<f64>]| {
        let losses = points.par_iter().map(|own| Ok(-forecast(&tried(own)?)?.1)).collect();
        progress.advance(points.len());
        losses
    };
    let best = minimise(&start, 0.7, plan.budget, plan.seed, losses)?.point;
    let rows = basis((duration * rate).round().max(1.0), 0.0);
    let motions = limits.shrunk(shaped(&best, &rows), &rows, SHRINKING[1])?;
    let (mut motion, (left, information)) =
        (sampled(&motions, &rows), forecast(&sampled(&motions, &sparse))?);
    require(
        information > 0.0,
        "no motion keeps within its limits; raise --share, or start elsewhere",
    )?;
    for (efforts, instant) in efforts_of(&motion)?.into_iter().zip(&mut motion) {
        instant.iter_mut().zip(efforts).for_each(|(own, effort)| own[2] = effort);
    }
    let mut notes = limits.notes.clone();
    if !plan.fit.is_empty() && !unknowns.idle.is_empty() {
        notes.push(format!(
            "It was not designed for what changes no effort: {}.",
            summarised(&unknowns.idle).join(", ")
        ));
    }
    Ok(Excitation {
        joints: scenario.joints()[..limits.rooms.len()]
            .iter()
            .map(|own| own.name.clone())
            .collect(),
        information: [information, forecast(&random)?.1].map(|own| own / std::f64::consts::LN_2),
        left: unknowns.names.iter().cloned().zip(left).collect(),
        pairs: limits.margins.pairs(),
        times: rows.times,
        rows: motion,
        notes,
    })
}
