//! The check on real recordings: do randomised simulations surround what really happened?
//!
//! Each trial is simulated from its measured start in many worlds. Its region is the ball about the
//! mean of their resting positions that holds 90% of them. The ranges lie around calibrated values,
//! and their width is fitted so that the regions hold 90% of the fit trials' real resting positions.

use realgap_calibrate::ParamsFile;
use realgap_engines::{Catalogue, Engine};
use realgap_gap::{Detail, Progress, Sample, Selection, Study};
use realgap_model::{Error, Result, Vector, overridden};
use realgap_results::Coverage;
use realgap_scenarios::{Library, Scenario};

use crate::numbers::random_for;
use crate::{Effort, Ranges};

/// The share that a region claims to hold.
const CLAIMED: f64 = 0.9;
/// The widths that the fit looks between.
const WIDTHS: [f64; 2] = [0.25, 8.0];

/// Ranges to fit to a scenario's fit trials, and to check on its held-out ones.
pub struct RealCheck {
    /// A scenario of trials. Its first track is the body that comes to rest.
    pub scenario: Scenario,
    /// Its calibration, which names the engine.
    pub calibration: ParamsFile,
    /// The ranges at width 1.
    pub ranges: Ranges,
}

/// A trial's region, and how far from its centre the real body came to rest, in m.
struct Region {
    radius: f64,
    real_distance: f64,
}

fn position(last: Option<Sample>) -> Vector {
    last.map_or(Vector::zeros(), |own| own.value())
}

impl Region {
    fn new(simulated: &[Vector], real: Vector) -> Self {
        let centre = simulated.iter().sum::<Vector>() / simulated.len() as f64;
        let mut distances = Vec::from_iter(simulated.iter().map(|at| (at - centre).norm()));
        distances.sort_by(f64::total_cmp);
        let inside = (CLAIMED * simulated.len() as f64).ceil() as usize;
        Self { radius: distances[inside - 1], real_distance: (real - centre).norm() }
    }
}

fn held(regions: &[Region]) -> usize {
    regions.iter().filter(|region| region.real_distance <= region.radius).count()
}

impl RealCheck {
    /// The coverage, unless the data set is not installed, and a note on how it was found.
    pub fn run(
        &self,
        library: &Library,
        effort: Effort,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<(Option<Coverage>, String)> {
        let name = &self.scenario.name;
        let reference = (self.scenario.reference.as_ref())
            .filter(|reference| reference.has_trials() && !self.scenario.tracks.is_empty())
            .ok_or_else(|| Error::Input(format!("the real check needs trials; {name} has none")))?;
        if let Some(set) = &reference.dataset
            && !library
                .dataset(set)?
                .files
                .iter()
                .any(|file| library.data_dir.join(set).join(&file.path).exists())
        {
            let note = format!(
                "The check on real recordings is left out; `realgap data fetch {set}` installs them."
            );
            return Ok((None, note));
        }
        let engine = Catalogue::default().get(&self.calibration.engine)?;
        let load = |selection| Study::load(&self.scenario, library, None, selection, seed);
        let studies = [load(Selection::Fit)?, load(Selection::HeldOut)?];
        let (worlds, halvings) = if effort == Effort::QUICK { (10, 3) } else { (30, 6) };
        progress.begin("checking on real recordings", halvings + 1);
        let regions = |study, width| {
            self.regions(study, &*engine, width, worlds, seed).inspect(|_| progress.advance(1))
        };
        let [mut low, mut high] = WIDTHS;
        for _ in 0..halvings {
            let width = (low * high).sqrt();
            let fit = regions(&studies[0], width)?;
            if (held(&fit) as f64) < CLAIMED * fit.len() as f64 {
                low = width
            } else {
                high = width
            }
        }
        let width = (low * high).sqrt();
        let mut held_out = regions(&studies[1], width)?;
        held_out.sort_by(|a, b| a.radius.total_cmp(&b.radius));
        let coverage = Coverage {
            scenario: name.clone(),
            claimed: CLAIMED,
            trials: held_out.len(),
            held: held(&held_out),
            radius_mm: held_out[held_out.len() / 2].radius * 1e3,
        };
        let (runs, engine) = (studies[0].reference.runs, engine.name());
        let credit = studies[0].reference.credit.as_ref().map(|to| format!(" Recordings: {to}"));
        let note = format!(
            "The real check draws {worlds} worlds in {engine}, from ranges stretched {width:.2} times \
             to suit the {runs} fit trials of {name}.{}",
            credit.unwrap_or_default()
        );
        Ok((Some(coverage), note))
    }

    fn regions(
        &self,
        study: &Study,
        engine: &dyn Engine,
        width: f64,
        worlds: usize,
        seed: u64,
    ) -> Result<Vec<Region>> {
        let (real, mut random) = (study.episodes(), random_for("real check", seed));
        let mut rests = vec![Vec::new(); real.len()];
        for _ in 0..worlds {
            let world =
                overridden(&self.calibration.values.0, &self.ranges.draw(width, &mut random));
            let simulated =
                study.simulate(engine, &[study.setup(&world)], Detail::Errors).remove(0)?;
            if simulated.diverged_at().is_some() {
                let (engine, name) = (engine.name(), &self.scenario.name);
                return Err(Error::Input(format!(
                    "{engine} diverged on {name}; narrow its ranges"
                )));
            }
            rests
                .iter_mut()
                .zip(&simulated.episodes)
                .for_each(|(all, case)| all.push(position(case.last(0))));
        }
        Ok(rests
            .iter()
            .zip(real)
            .map(|(all, real)| Region::new(all, position(real.channels[0].present().next_back())))
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_leaves_out_the_furthest_tenth() {
        let simulated =
            Vec::from_iter((-10..=10).filter(|&x| x != 0).map(|x| Vector::x() * f64::from(x)));
        let regions = [8.9, 9.1].map(|y| Region::new(&simulated, Vector::y() * y));
        assert_eq!((regions[0].radius, held(&regions)), (9.0, 1));
    }
}
