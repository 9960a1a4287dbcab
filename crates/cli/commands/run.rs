use std::path::PathBuf;

use realgap::engines::Catalogue;
use realgap::gap::ParamsSource;
use realgap::gap::{Entrant, SavedJoints, SavedPath, Study, run};
use realgap::model::{Error, Quantity, Result};
use realgap::report::{check_writable, file_stem};
use realgap::results::{Results, Tolerance};
use realgap::scenarios::{Library, is_model};

use crate::cli::Console;
use crate::cli::options::{PUBLISHED, Runs, Setup};

const ENGINES: [&str; 5] = ["rapier", "pgs", "admm", "convex", "compliant"];

/// Simulate scenarios, score them against their ground truth, and rank the engines
#[derive(clap::Args)]
#[command(
    after_help = "Without -e it runs rapier, pgs, admm, convex and compliant, and on a model also mujoco if that is installed. Without --params it shows nominal and calibrated rows.\n\nExample:\n  realgap run cube-push -e rapier -e pgs --set dt=0.002"
)]
pub struct Run {
    /// Built-in names (see `realgap list scenarios`), scenario files, or MJCF or URDF models to probe
    #[arg(value_name = "SCENARIO", default_values = ["single-joint", "two-joint", "cube-push"])]
    scenarios: Vec<String>,
    #[command(flatten)]
    setup: Setup,
    /// Which recorded runs to score against [default: held-out if any row is fitted, else all]
    #[arg(long)]
    runs: Option<Runs>,
    /// Fail if a gap has grown since this results.json
    #[arg(long, value_name = "RESULTS")]
    baseline: Option<PathBuf>,
    /// How much a mean error may grow, in percent; 0.05 mm or degrees is always allowed
    #[arg(long, default_value_t = 5.0, value_name = "PERCENT", requires = "baseline")]
    tolerance: f64,
    /// The folder for the report
    #[arg(long, default_value = "reports/run", value_name = "DIR")]
    out: PathBuf,
}

impl Run {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        // A model's own simulator is what the others are compared with.
        let probes = self.scenarios.iter().all(|name| is_model(name.as_ref()));
        let has_mujoco =
            || Catalogue::default().get("mujoco").is_ok_and(|own| own.version().is_ok());
        let engines =
            Vec::from_iter(ENGINES.into_iter().chain((probes && has_mujoco()).then_some("mujoco")));
        let checked = self.setup.check(&self.scenarios, &engines, ParamsSource::Both, library)?;
        let baseline = self.load_baseline()?;
        check_writable(&self.out, &["summary.csv", "episodes.csv"])?;
        let studies = checked.studies(library, self.runs, self.setup.seed)?;
        let mut work = Vec::new();
        for study in &studies {
            let mut entrants = published(study, &checked.published)?;
            let live = checked.lines(std::slice::from_ref(study))?;
            entrants.extend(live.into_iter().map(|(_, candidate)| Entrant::Live(candidate)));
            work.push((study, entrants));
        }
        let mut outcome = run(&work, self.setup.seed, &*console.progress())?;
        checked.chosen.annotate(&mut outcome.results, &checked.scenarios);
        let tolerance = Tolerance { relative: self.tolerance / 100.0, absolute: 0.05 };
        let grown = baseline.map(|baseline| outcome.results.grown_since(&baseline, tolerance));
        let grown = grown.transpose().map_err(|error| error.within("--baseline"))?;
        console.publish(
            &outcome.results,
            &Vec::from_iter(
                outcome.paths.iter().map(tum_file).chain(outcome.joints.iter().map(joint_file)),
            ),
            &self.out,
        )?;
        match grown {
            None => Ok(()),
            Some(grown) if grown.is_empty() => {
                console.print("No gap has grown past the tolerance.\n")
            }
            Some(grown) => {
                let lines = Vec::from_iter(grown.iter().map(ToString::to_string)).join("\n  ");
                Err(Error::Failure(format!("gaps have grown past the tolerance:\n  {lines}")))
            }
        }
    }

    fn load_baseline(&self) -> Result<Option<Results>> {
        let Some(path) = &self.baseline else { return Ok(None) };
        let baseline = Results::load(path)?;
        if !(0.0..).contains(&self.tolerance) {
            return Err(Error::Input("--tolerance must be 0 or more".into()));
        }
        if [self.out.clone(), self.out.join("results.json")]
            .iter()
            .any(|ours| ours.canonicalize().ok() == path.canonicalize().ok())
        {
            return Err(Error::in_file(
                path,
                "this run would overwrite its own baseline; give another --out",
            ));
        }
        Ok(Some(baseline))
    }
}

/// The recorded runs that `published` or `published:NAME` ask for.
fn published(study: &Study, asked: &[String]) -> Result<Vec<Entrant>> {
    let name = |run: &realgap::scenarios::PublishedRun| format!("{PUBLISHED}:{}", run.name);
    let known: Vec<_> = study.published().iter().map(name).collect();
    if let Some(stray) = asked
        .iter()
        .find(|asked| known.is_empty() || (*asked != PUBLISHED && !known.contains(asked)))
    {
        return Err(
            Error::unknown("recorded simulator", stray, &known).within(&study.scenario.name)
        );
    }
    let wanted = study
        .published()
        .iter()
        .filter(|run| asked.iter().any(|asked| asked == PUBLISHED || *asked == name(run)));
    Ok(wanted.cloned().map(Entrant::Published).collect())
}

fn tum_file(SavedPath { names, path }: &SavedPath) -> (String, Vec<u8>) {
    let mut text = Vec::new();
    realgap::recordings::write_tum(&mut text, path).expect("writing to memory cannot fail");
    (format!("trajectories/{}.tum", file_stem(&names.each_ref().map(String::as_str))), text)
}

fn joint_file(
    SavedJoints { names, joints, has_efforts, frames }: &SavedJoints,
) -> (String, Vec<u8>) {
    let (mut text, quantities) = (Vec::new(), &Quantity::ALL[..2 + usize::from(*has_efforts)]);
    let rows = frames.times.iter().enumerate().map(|(frame, &time)| (time, frames.frame(frame)));
    realgap::recordings::write_joint_log(&mut text, joints, quantities, rows)
        .expect("writing to memory cannot fail");
    (format!("trajectories/{}.csv", file_stem(&names.each_ref().map(String::as_str))), text)
}
