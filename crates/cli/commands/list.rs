use realgap::calibrate::EFFECTS;
use realgap::gap::Study;
use realgap::model::{Parameter, Registry, Result, Values};
use realgap::scenarios::Library;

use crate::cli::Console;
use crate::cli::options::{PUBLISHED, Workers};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Topic {
    Engines,
    Scenarios,
    Parameters,
    Effects,
}

/// List the engines, the built-in scenarios, the parameters, or the effects that a model can grow by
#[derive(clap::Args)]
#[command(after_help = "Example:\n  realgap list parameters cube-toss -e convex")]
pub struct List {
    /// What to list [default: engines and scenarios]
    topic: Option<Topic>,
    /// Whose parameters to list [default: cube-push, unless only engines are named]
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    /// Whose settings to list [default: every engine's, unless only scenarios are named]
    #[arg(short, long = "engine", value_name = "ENGINE", value_delimiter = ',')]
    engines: Vec<String>,
    #[command(flatten)]
    workers: Workers,
}

/// Lines whose cells are padded into columns.
pub fn columns<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|k| rows.iter().map(|row| row[k].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

impl List {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        console.print(&match self.topic {
            Some(Topic::Engines) => self.engines()?,
            Some(Topic::Scenarios) => scenarios(library)?,
            Some(Topic::Parameters) => self.parameters(library)?,
            Some(Topic::Effects) => {
                let rows = EFFECTS.iter().map(|own| [own.name, own.summary]);
                columns(&Vec::from_iter(
                    [["EFFECT", "WHAT IT IS"]]
                        .into_iter()
                        .chain(rows)
                        .map(|row| row.map(String::from)),
                ))
            }
            None => format!("{}\n{}", self.engines()?, scenarios(library)?),
        })
    }

    fn engines(&self) -> Result<String> {
        let (mut rows, mut advice) =
            (vec![["ENGINE", "VERSION", "METHOD"].map(String::from)], String::new());
        for engine in self.workers.catalogue()?.iter() {
            let version = engine.version().inspect_err(|cause| advice += &format!("\n{cause}\n"));
            rows.push([
                engine.name().into(),
                version.unwrap_or("not installed".into()),
                engine.summary().into(),
            ]);
        }
        rows.push(
            [PUBLISHED, "", "the recorded runs of the seven simulators in Collins et al. 2019"]
                .map(String::from),
        );
        Ok(columns(&rows) + &advice)
    }

    fn parameters(&self, library: &Library) -> Result<String> {
        let (catalogue, mut registry) = (self.workers.catalogue()?, Registry::default());
        let mut stated = Values::new();
        let everything = self.scenarios.is_empty() && self.engines.is_empty();
        for name in
            self.scenarios.iter().map(String::as_str).chain(everything.then_some("cube-push"))
        {
            let scenario = library.scenario(name, None)?;
            registry.extend(Study::parameters_of(&scenario, &Values::new()));
            stated.extend(scenario.values);
        }
        for name in &self.engines {
            let as_stated = |own: Parameter| Parameter {
                default: stated.get(&own.name).unwrap_or(&own.default).clone(),
                ..own
            };
            registry.extend(catalogue.get(name)?.parameters().into_iter().map(as_stated));
        }
        registry
            .extend(catalogue.iter().filter(|_| everything).flat_map(|engine| engine.parameters()));
        let row = |p: &Parameter| {
            [
                p.name.clone(),
                p.default.to_string(),
                p.unit.clone(),
                format!("{} ({})", p.help, p.domain),
            ]
        };
        let heading = ["PARAMETER", "DEFAULT", "UNIT", "MEANING (RANGE)"].map(String::from);
        Ok(columns(&Vec::from_iter([heading].into_iter().chain(registry.iter().map(row)))))
    }
}

fn scenarios(library: &Library) -> Result<String> {
    let mut rows = vec![["SCENARIO", "REFERENCE", "WHAT HAPPENS"].map(String::from)];
    for name in library.scenario_names() {
        let scenario = library.outline(name)?;
        let dataset = scenario.reference.dataset;
        rows.push([name.into(), dataset.unwrap_or("closed form".into()), scenario.description]);
    }
    rows[1..].sort_by_key(|row| row[1] == "closed form");
    Ok(columns(&rows))
}

/// Print a built-in scenario's file, to copy and edit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  realgap show cube-push > my-push.toml")]
pub struct Show {
    /// Its name
    scenario: String,
}

impl Show {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        console.print(library.scenario_text(&self.scenario)?)
    }
}
