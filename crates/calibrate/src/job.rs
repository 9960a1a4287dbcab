//! A whole calibration: fit each engine, then score it on runs that it has not seen.

use std::path::Path;
use std::sync::Arc;

use realgap_engines::Engine;
use realgap_gap::{Candidate, Entrant, Journal, Progress, Selection, Study, fingerprint, run};
use realgap_model::{Error, Result, Values};
use realgap_results::{Calibration, Fit, Fitted, LeftOut, Results};
use realgap_scenarios::{Align, FlatValues, Library, Scenario};

use crate::diagnosis::{diagnose, mean_errors};
use crate::fit::Fitter;
use crate::memo::Memo;
use crate::objective::{Objective, Tracks, has_loose_track};
use crate::settling::{Suspect, suspects};
use crate::uncertainty::{describe, untouched};
use crate::{Axis, FitSpec, ParamsFile};

/// A scenario's runs, divided into those that are fitted and those that judge the fit.
pub struct Split {
    pub(crate) fit: Study,
    /// `None` if there are too few runs to hold any out.
    held_out: Option<Study>,
}

impl Split {
    /// Loads a scenario's recordings.
    pub fn load(
        scenario: &Scenario,
        library: &Library,
        align: Option<Align>,
        seed: u64,
    ) -> Result<Self> {
        let mut studies =
            Study::load_each(scenario, library, align, [Selection::Fit, Selection::HeldOut], seed)
                .or_else(|_| Study::load_each(scenario, library, align, [Selection::Fit], seed))?;
        let fit = studies.remove(0);
        fit.require_recordings()?;
        Ok(Self { fit, held_out: studies.pop() })
    }

    fn judge(&self) -> &Study {
        self.held_out.as_ref().unwrap_or(&self.fit)
    }
}

/// What to calibrate.
pub struct Plan<'a> {
    /// The scenarios, which are fitted together.
    pub splits: &'a [Split],
    /// Each engine, with the values that it starts from.
    pub candidates: Vec<Candidate>,
    /// A fast engine, for fitting what moves the robot.
    pub guide: Arc<dyn Engine>,
    /// What to fit. If empty: the scenarios' own lists, each engine's contact settings, and any
    /// command that the recordings contradict.
    pub fit: Vec<FitSpec>,
    /// The most parameter sets that each engine may try.
    pub budget: usize,
    /// The seed of the search and the resampling.
    pub seed: u64,
}

/// What [`calibrate`] gives.
pub struct Calibrated {
    /// Held-out scores before and after, the parameters and the diagnoses.
    pub results: Results,
    /// The values of each engine that could be fitted, the best on the fit runs first.
    pub files: Vec<ParamsFile>,
    /// To be finished once the results are written.
    pub journal: Journal,
}

/// Calibrates each engine. Progress is kept in `out`, so the same call resumes a killed one.
pub fn calibrate(plan: &Plan, out: &Path, progress: &dyn Progress) -> Result<Calibrated> {
    let mut inputs = Vec::new();
    for Candidate { engine, values, .. } in &plan.candidates {
        inputs.push((engine.name(), engine.version()?, values));
    }
    let everything =
        plan.registry(&Values::new(), plan.candidates.iter().flat_map(|c| c.engine.parameters()));
    for spec in plan.listed()?.iter().chain(&plan.fit) {
        spec.check(&everything)?;
    }
    let studies = Vec::from_iter(plan.splits.iter().map(|split| split.fit.fingerprint()));
    let memo = Memo::new(Journal::open(
        out,
        &fingerprint(&(inputs, studies, &plan.fit, plan.budget, plan.seed)),
    )?)?;
    let (mut done, mut notes, mut entrants) = (Vec::new(), Vec::new(), Vec::new());
    for candidate in &plan.candidates {
        let before = if candidate.params == "nominal" { "nominal" } else { "start" };
        entrants.push(Candidate { params: before.into(), ..candidate.clone() });
        match plan.calibrate_one(candidate, &memo, &mut notes, progress) {
            Ok((fit, file)) => {
                entrants.push(Candidate {
                    params: "calibrated".into(),
                    values: file.values.0.clone(),
                    ..candidate.clone()
                });
                done.push((fit, file));
            }
            Err(error) if plan.candidates.len() == 1 || matches!(error, Error::Input(_)) => {
                return Err(error.within(candidate.engine.name()));
            }
            Err(error) => {
                notes.push(format!("{} could not be fitted: {error}", candidate.engine.name()))
            }
        }
    }
    done.sort_by(|a, b| a.0.loss_mm[1].total_cmp(&b.0.loss_mm[1]));
    let work = plan.splits.iter().map(|split| {
        let enter = |c: &Candidate| {
            Entrant::Live(Candidate {
                fitted_on_reference: split.held_out.is_none() && c.params == "calibrated",
                ..c.clone()
            })
        };
        (split.judge(), entrants.iter().map(enter).collect())
    });
    let mut results = run(&Vec::from_iter(work), plan.seed, progress)?.results;
    let (fits, files): (_, Vec<ParamsFile>) = done.into_iter().unzip();
    results.command = "calibrate".into();
    results.diagnoses = files.iter().flat_map(|file| file.diagnoses.clone()).collect();
    results.corrections = files.first().map(|file| file.corrections.clone()).unwrap_or_default();
    results.calibration = Some(Calibration { scenarios: plan.names(), budget: plan.budget, fits });
    notes.dedup();
    results.scenarios[0].notes.extend(notes);
    Ok(Calibrated { results, files, journal: memo.journal })
}

impl Plan<'_> {
    fn names(&self) -> Vec<String> {
        self.splits.iter().map(|split| split.fit.scenario.name.clone()).collect()
    }

    /// Waypoints that the fit runs contradict. Also proves that the engine can run each scenario.
    fn suspects(&self, candidate: &Candidate) -> Result<Vec<Suspect>> {
        let mut found = Vec::new();
        for study in self.splits.iter().map(|split| &split.fit) {
            let simulated = study
                .simulate(&*candidate.engine, &[study.experiment(&candidate.values)])
                .remove(0)?;
            found.extend(suspects(study, &candidate.values, simulated.zero.unwrap_or(0.0)));
        }
        Ok(found)
    }

    fn calibrate_one(
        &self,
        candidate: &Candidate,
        memo: &Memo,
        notes: &mut Vec<String>,
        progress: &dyn Progress,
    ) -> Result<(Fit, ParamsFile)> {
        let (engine, before) = (&*candidate.engine, &candidate.values);
        let studies: Vec<_> = self.splits.iter().map(|split| &split.fit).collect();
        let suspects = self.suspects(candidate)?;
        let axes = self.axes(candidate, &suspects, notes)?;
        let can_guide = studies
            .iter()
            .all(|study| self.guide.build(&[study.experiment(before).world()]).is_ok());
        let guide = if can_guide { &*self.guide } else { engine };
        let fitter = Fitter { engine, guide, budget: self.budget, seed: self.seed, memo, progress };
        progress.begin(&format!("fitting {}", engine.name()), 2 * self.budget);
        let solution = fitter.fit(&studies, &axes, before, true)?;

        progress.begin(&format!("intervals for {}", engine.name()), 2 * axes.len() + 4);
        let mut described = solution
            .stages
            .iter()
            .map(|stage| describe(stage, self.seed))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let kept = |axis: &Axis| Fitted {
            no_effect: false,
            at_bound: axis.began_on_bound(),
            ..untouched(axis)
        };
        described.extend(solution.kept.iter().map(kept));
        let of_axis = |axis: &Axis| {
            described
                .iter()
                .find(|f| f.name == axis.parameter.name)
                .cloned()
                .unwrap_or_else(|| untouched(axis))
        };
        let parameters: Vec<Fitted> = axes.iter().map(of_axis).collect();
        let whole = Objective::new(engine, &studies, Tracks::All, before.clone(), progress);
        let differences = whole.differences(&[before.clone(), solution.values.clone()])?;

        progress.begin(&format!("diagnosing {}", engine.name()), self.splits.len());
        let mut diagnoses = Vec::new();
        for split in self.splits {
            diagnoses.extend(diagnose(engine, split.judge(), before, &parameters, memo)?);
            progress.advance(1);
        }
        let mut corrections = Vec::new();
        for Suspect { mut correction, shown_per_si, .. } in suspects {
            let Some(fitted) = parameters.iter().find(|fitted| fitted.name == correction.parameter)
            else {
                notes.push(format!(
                    "In {} the real robot settles {:.0} mm from its commanded pose, as if {} were {:.1}{} and not {:.1}{4} from {} s. To fit that too, add --fit {}.",
                    correction.scenario, correction.miss_mm, correction.joint, correction.inferred, correction.unit, correction.published, correction.from, correction.parameter
                ));
                continue;
            };
            correction.inferred =
                correction.published + (fitted.after - fitted.before) * shown_per_si;
            corrections.push(correction);
        }
        let fit = Fit {
            engine: engine.name().into(),
            evaluations: solution.evaluations + solution.guided,
            loss_mm: [0, 1].map(|k| whole.misfit(&differences[k])),
            parameters,
            left_out: self.leave_each_out(&fitter, &axes, before)?,
        };
        let (engine, scenarios, values) =
            (fit.engine.clone(), self.names(), FlatValues(solution.values));
        Ok((
            fit,
            ParamsFile {
                format: 1,
                command: String::new(),
                engine,
                scenarios,
                values,
                corrections,
                diagnoses,
            },
        ))
    }

    /// Fits all scenarios but one, in turn, and scores that one.
    fn leave_each_out<'a>(
        &'a self,
        fitter: &Fitter<'a>,
        axes: &[Axis],
        before: &Values,
    ) -> Result<Vec<LeftOut>> {
        let mut left_out = Vec::new();
        for (index, split) in self.splits.iter().enumerate().filter(|_| self.splits.len() > 1) {
            let (judge, name) = (split.judge(), &split.fit.scenario.name);
            fitter
                .progress
                .begin(&format!("fitting {} without {name}", fitter.engine.name()), self.budget);
            let others: Vec<_> = (self.splits.iter().enumerate())
                .filter(|other| other.0 != index)
                .map(|other| &other.1.fit)
                .collect();
            let values = fitter.fit(&others, axes, before, has_loose_track(judge))?.values;
            let errors = mean_errors(fitter.engine, judge, &[before.clone(), values], fitter.memo)?;
            left_out.extend(judge.scenario.tracks.iter().enumerate().map(|(track, body)| {
                let [nominal_mm, mean_mm] =
                    [0, 1].map(|k| Some(errors[k][track]).filter(|error| error.is_finite()));
                LeftOut { scenario: name.clone(), body: body.name.clone(), nominal_mm, mean_mm }
            }));
        }
        Ok(left_out)
    }
}
