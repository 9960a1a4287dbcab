use std::ffi::OsString;
use std::path::PathBuf;

use realgap::calibrate::{Effects, FitSpec, FittedModel, Plan, Split, calibrate, export_model};
use realgap::engines::Catalogue;
use realgap::gap::{ParamsSource, require_engine_of};
use realgap::model::Result;
use realgap::report::{check_writable, file_stem};
use realgap::scenarios::Library;

use crate::cli::Console;
use crate::cli::options::Setup;

/// The fastest engine: the default, and the one that fits the robot's free motion for all others.
const GUIDE: &str = "pgs";

/// Fit parameters to the recordings, score the fit on held-out runs, and explain the gap
#[derive(clap::Args)]
#[command(
    after_help = "Without -e it fits pgs; with several it ranks them. A killed fit resumes when the same command is given again.\n\nExample:\n  realgap calibrate single-joint two-joint cube-push -e pgs"
)]
pub struct Calibrate {
    /// Built-in names or scenario files, fitted together
    #[arg(value_name = "SCENARIO", required = true)]
    scenarios: Vec<String>,
    #[command(flatten)]
    setup: Setup,
    /// What to fit: NAME[=LOW:HIGH][~MEAN,DEVIATION], where * matches any text [default: the scenario's list]
    #[arg(long, value_name = "NAME")]
    fit: Vec<FitSpec>,
    /// What the model may grow by: auto, all, none, or names from `realgap list effects`
    #[arg(long, default_value = "auto", value_name = "NAMES")]
    effects: Effects,
    /// The most parameter sets that each engine may try [default: 1600, or 12000 if the model grows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(8..=1_000_000))]
    budget: Option<u32>,
    /// Do not refit with each scenario left out in turn
    #[arg(long)]
    no_left_out: bool,
    /// The folder for the report, params.toml and the exported model
    #[arg(long, default_value = "reports/calibrate", value_name = "DIR")]
    out: PathBuf,
}

impl Calibrate {
    pub fn execute(
        self,
        library: &Library,
        words: &[OsString],
        console: &dyn Console,
    ) -> Result<()> {
        let seed = self.setup.seed;
        let checked =
            self.setup.check(&self.scenarios, &[GUIDE], ParamsSource::Nominal, library)?;
        checked.refuse_published()?;
        for spec in &self.fit {
            require_engine_of(spec.name(), &checked.chosen.registry)?;
        }
        check_writable(&self.out, &["summary.csv", "episodes.csv", "params.toml"])?;
        let splits: Vec<_> = checked
            .scenarios
            .iter()
            .map(|s| Split::load(s, library, checked.align, seed))
            .collect::<Result<_>>()?;
        let starts = checked
            .engines
            .iter()
            .map(|engine| checked.chosen.candidates(splits[0].judge(), engine));
        let candidates = starts.collect::<Result<Vec<_>>>()?.concat();
        let guide = Catalogue::default().get(GUIDE)?;
        let plan = Plan {
            splits: &splits,
            candidates,
            guide,
            nominal: checked.set.clone(),
            start: checked.chosen.fits(&checked.scenarios[0], &checked.engines).next(),
            refit_left_out: !self.no_left_out,
            fit: self.fit,
            effects: self.effects,
            budget: self.budget.map(|own| own as usize),
            seed,
        };
        let mut calibrated = calibrate(&plan, &self.out, &*console.progress())?;
        calibrated.results.notes.extend(checked.chosen.notes());
        let mut files = Vec::new();
        for (rank, file) in calibrated.files.iter_mut().enumerate() {
            file.command = command_line(words);
            if checked.engines.len() > 1 {
                files.push((
                    format!("params/{}.toml", file_stem(&[&file.engine])),
                    file.to_toml()?.into(),
                ));
            }
            if rank == 0 {
                files.push(("params.toml".into(), file.to_toml()?.into()));
                for scenario in &checked.scenarios {
                    let (folder, model) =
                        (file_stem(&[&scenario.name]), export_model(scenario, &file.values.0));
                    files.extend(
                        model
                            .into_iter()
                            .map(|(name, text)| (format!("model/{folder}/{name}"), text.into())),
                    );
                }
            }
        }
        if let Some(best) =
            calibrated.results.calibration.as_mut().and_then(|own| own.fits.first_mut())
        {
            for FittedModel { robot, files: copies, mut report } in calibrated.models {
                let robot = robot.map_or(String::new(), |name| file_stem(&[&name]) + "/");
                let folder = format!("model/{}/fitted/{robot}", file_stem(&[&report.scenario]));
                report.file.insert_str(0, &folder);
                best.written_back.push(report);
                files.extend(
                    copies.into_iter().map(|(name, content)| (format!("{folder}{name}"), content)),
                );
            }
        }
        console.publish(&calibrated.results, &files, &self.out)?;
        calibrated.journal.finish();
        Ok(())
    }
}

/// This command as typed, without the options that do not change its result.
fn command_line(typed: &[OsString]) -> String {
    let (mut words, mut typed) = (vec!["realgap".to_owned()], typed.iter().skip(1));
    while let Some(word) = typed.next().map(|word| word.to_string_lossy().into_owned()) {
        if ["--out", "--jobs", "-j"].contains(&&word[..]) {
            typed.next();
        } else if !["--out=", "--jobs=", "-j"].iter().any(|option| word.starts_with(option)) {
            words.push(word);
        }
    }
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
