//! A whole calibration: fit each engine, then score it on runs that it has not seen.

use realgap_gap::{Candidate, Detail, Entrant, Study, run};
use realgap_model::checksum::fingerprint;
use realgap_model::{Error, Progress, Result, Values};
use realgap_optimise::{Journal, Memo};
use realgap_results::{Calibration, Command, Correction, Fit, Fitted, Params, Results};
use realgap_scenarios::{FlatValues, ParamsFile};
use std::path::Path;

use crate::Plan;
use crate::diagnosis::diagnose;
use crate::fit::Fitter;
use crate::objective::Objective;
use crate::settling::{Suspect, suspects};
use crate::terms::Scope;
use crate::uncertainty::{Description, describe};
use crate::wanted::can_build;
use crate::write_back::FittedModel;

/// What [`calibrate`] gives.
pub struct Calibrated {
    /// Held-out scores before and after, the parameters and the diagnoses.
    pub results: Results,
    /// The values of each engine that could be fitted, the best on the fit runs first.
    pub files: Vec<ParamsFile>,
    /// The best engine's values in a copy of each robot's own model file.
    pub models: Vec<FittedModel>,
    /// To be finished once the results are written.
    pub journal: Journal,
}

/// Calibrates each engine. Progress is kept in `out`, so the same call resumes a killed one.
pub fn calibrate(plan: &Plan, out: &Path, progress: &dyn Progress) -> Result<Calibrated> {
    if plan.studies().next().is_none() {
        return Err(Error::Input("every run is held out, so there is nothing to fit to".into()));
    }
    let mut inputs = Vec::new();
    for Candidate { engine, values, .. } in &plan.candidates {
        inputs.push((engine.name(), engine.version()?, values));
    }
    let everything =
        plan.registry(&Values::new(), plan.candidates.iter().flat_map(|c| c.engine.parameters()));
    for spec in plan.listed()?.iter().chain(&plan.fit) {
        spec.check(&everything)?;
    }
    let studies = Vec::from_iter(plan.studies().map(Study::identity));
    let memo = Memo::new(Journal::open(
        out,
        &fingerprint(&(inputs, studies, &plan.fit, &plan.effects, plan.budget, plan.seed)),
    )?)?;
    let (mut done, mut notes, mut entrants) = (Vec::new(), Notes::default(), Vec::new());
    for candidate in &plan.candidates {
        let before =
            if candidate.params == Params::Nominal { Params::Nominal } else { Params::Start };
        entrants.push(Candidate { params: before, ..candidate.clone() });
        match plan.calibrate_one(candidate, &memo, &mut notes, progress) {
            Ok((fit, (file, models))) => {
                entrants.push(Candidate {
                    params: Params::Calibrated,
                    values: file.values.0.clone(),
                    ..candidate.clone()
                });
                done.push((fit, (file, models)));
            }
            Err(error) if plan.candidates.len() == 1 || matches!(error, Error::Input(_)) => {
                return Err(error.within(candidate.engine.name()));
            }
            Err(error) => notes
                .general
                .push(format!("{} could not be fitted: {error}", candidate.engine.name())),
        }
    }
    done.sort_by(|a, b| a.0.loss[1].total_cmp(&b.0.loss[1]));
    let work = plan.splits.iter().map(|split| {
        let enter = |own: &Candidate| {
            let start_saw_it = own.params == Params::Start
                && plan.start.is_some_and(|file| split.judge().was_seen_by(file));
            let fitted_on_reference =
                start_saw_it || (split.held_out.is_none() && own.params == Params::Calibrated);
            Entrant::Live(Candidate { fitted_on_reference, ..own.clone() })
        };
        (split.judge(), entrants.iter().map(enter).collect())
    });
    let mut results = run(&Vec::from_iter(work), plan.seed, progress)?.results;
    let (fits, (files, models)): (_, (Vec<ParamsFile>, Vec<_>)) = done.into_iter().unzip();
    results.command = Command::Calibrate;
    results.diagnoses = files.iter().flat_map(|file| file.diagnoses.clone()).collect();
    results.corrections = files.first().map(|file| file.corrections.clone()).unwrap_or_default();
    results.calibration =
        Some(Calibration { scenarios: plan.names(), budget: plan.budget()?, fits });
    results.notes = notes.general;
    for (scenario, note) in notes.of_scenarios {
        let own = results.scenarios.iter_mut().find(|own| own.name == scenario);
        if let Some(own) = own.filter(|own| !own.notes.contains(&note)) {
            own.notes.push(note);
        }
    }
    Ok(Calibrated {
        results,
        files,
        models: models.into_iter().next().unwrap_or_default(),
        journal: memo.journal,
    })
}

/// Sentences for the report.
#[derive(Default)]
struct Notes {
    general: Vec<String>,
    /// Each with the name of the scenario that it is about.
    of_scenarios: Vec<(String, String)>,
}

/// The corrections that were fitted. Any other suspect command is flagged in `notes`.
fn corrections(suspects: &[Suspect], parameters: &[Fitted], notes: &mut Notes) -> Vec<Correction> {
    let mut corrections = Vec::new();
    for Suspect { correction, shown_per_si, .. } in suspects {
        let Correction {
            scenario, parameter, miss_mm, joint, unit, published, inferred, from, ..
        } = correction;
        match parameters.iter().find(|own| own.name == *parameter && own.after != own.before) {
            Some(fitted) => corrections.push(Correction {
                inferred: published + (fitted.after - fitted.before) * shown_per_si,
                ..correction.clone()
            }),
            None => notes.of_scenarios.push((scenario.clone(), format!(
                "Suspect command: from {from} s the real robot settles {miss_mm:.0} mm from its commanded pose, as if {joint} were {inferred:.1}{unit} and not {published:.1}{unit}. The command was left as it is. Check it; to fit a correction, set `infer_corrections = true` in [controller], or add `--fit {parameter}`."
            ))),
        }
    }
    corrections
}

impl Plan<'_> {
    fn names(&self) -> Vec<String> {
        self.studies().map(|study| study.scenario.name.clone()).collect()
    }

    /// Waypoints that the fit runs contradict. Also proves that the engine can run each scenario.
    fn suspects(&self, candidate: &Candidate) -> Result<Vec<Suspect>> {
        let mut found = Vec::new();
        for study in self.studies() {
            let simulated = study
                .simulate(&*candidate.engine, &[study.setup(&candidate.values)], Detail::Errors)
                .remove(0)?;
            found.extend(suspects(
                study,
                &candidate.values,
                simulated.episodes[0].zero.unwrap_or(0.0),
            ));
        }
        Ok(found)
    }

    /// What the values have been fitted to, by this fit and by the one that it started from.
    fn provenance(&self) -> ParamsFile {
        let joined = |mut own: Vec<String>, earlier: Option<&Vec<String>>| {
            let more =
                Vec::from_iter(earlier.into_iter().flatten().filter(|item| !own.contains(item)));
            own.extend(more.into_iter().cloned());
            own
        };
        let runs =
            self.studies().flat_map(|study| study.runs().iter().map(|run| run.id())).collect();
        ParamsFile {
            format: 1,
            scenarios: joined(self.names(), self.start.map(|file| &file.scenarios)),
            fit_runs: joined(runs, self.start.map(|file| &file.fit_runs)),
            ..ParamsFile::default()
        }
    }

    fn calibrate_one(
        &self,
        candidate: &Candidate,
        memo: &Memo,
        notes: &mut Notes,
        progress: &dyn Progress,
    ) -> Result<(Fit, (ParamsFile, Vec<FittedModel>))> {
        let (engine, before) = (&*candidate.engine, &candidate.values);
        let studies: Vec<_> = self.studies().collect();
        let suspects = self.suspects(candidate)?;
        let axes = self.axes(candidate, &suspects, &mut notes.general)?;
        let can_guide = studies.iter().all(|study| can_build(&self.guide, study, before).is_ok());
        let guide = if can_guide { &*self.guide } else { engine };
        let (effects, budget) = (&self.chosen_effects()?, self.budget()?);
        let fitter = Fitter { engine, guide, effects, budget, seed: self.seed, memo, progress };
        progress.begin(&format!("fitting {}", engine.name()), budget);
        let solution = fitter.fit(&studies, &axes, before, true)?;

        progress.begin(&format!("intervals for {}", engine.name()), 2 * axes.len() + 4);
        let whole = Objective::new(engine, &studies, Scope::All, before.clone(), progress);
        let Description { parameters, ranges, combinations } = describe(&axes, &solution, &whole)?;
        let differences = whole.differences(&[before.clone(), solution.values.clone()])?;

        progress.begin(&format!("diagnosing {}", engine.name()), self.splits.len());
        // What was chosen for an effect, and not fitted, changes nothing until that is mended.
        let mut unmended = solution.values.clone();
        unmended.retain(|name, _| parameters.iter().all(|own| own.name != *name));
        unmended.extend(before.clone());
        let mut diagnoses = Vec::new();
        for split in self.splits {
            diagnoses.extend(diagnose(engine, split.judge(), &unmended, &parameters, memo)?);
            progress.advance(1);
        }
        let corrections = corrections(&suspects, &parameters, notes);
        let models = self.write_back(&fitter, &solution, &parameters, before)?;
        let fit = Fit {
            engine: engine.name().into(),
            evaluations: solution.evaluations,
            out_of_budget: !solution.converged,
            kept_start: solution.stages.is_empty(),
            loss: [0, 1].map(|k| whole.misfit(&differences[k])),
            parameters,
            combinations,
            window_s: solution.window_s,
            growth: solution.growth,
            written_back: Vec::new(),
            left_out: self.leave_out(&fitter, candidate, &suspects)?,
        };
        let (engine, values) = (fit.engine.clone(), FlatValues(solution.values));
        let file =
            ParamsFile { engine, values, corrections, diagnoses, ranges, ..self.provenance() };
        Ok((fit, (file, models)))
    }
}
