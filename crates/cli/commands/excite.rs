use std::fs::File;
use std::path::PathBuf;

use realgap::calibrate::{Excitation, ExcitationPlan, FitSpec, excite};
use realgap::engines::Catalogue;
use realgap::gap::{Chosen, ParamsSource};
use realgap::model::{Error, Quantity, Result, Value, Values, overridden, require};
use realgap::recordings::write_command_log;
use realgap::report::printable;
use realgap::scenarios::Library;

use super::list::columns;
use crate::cli::Console;
use crate::cli::options::name_and_text;

/// So many of the parameters that stay least certain are named.
const MAX_NAMED: usize = 5;

fn positive(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|own: &f64| own.is_normal() && *own > 0.0)
        .ok_or("it must be a number above 0")
}

/// Design the commands that best determine a robot's parameters, within its limits
#[derive(clap::Args)]
#[command(
    after_help = "The motion starts and ends at rest, where the model or the scenario starts. A model's base is held fixed.\n\nExamples:\n  realgap excite arm.urdf --duration 20\n  realgap excite my-arm/scenario.toml --params reports/calibrate/params.toml --out second.csv"
)]
pub struct Excite {
    /// A URDF, an MJCF file, or a scenario with all that the robot must stay clear of
    #[arg(value_name = "MODEL")]
    scenario: String,
    /// What to determine, where * matches any text [default: what --params has ranges of, or else mass properties, armature and friction]
    #[arg(long, value_name = "NAME")]
    fit: Vec<FitSpec>,
    /// An earlier fit. The motion then goes for what that leaves uncertain
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,
    /// Set a parameter (see `realgap list parameters`)
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_text)]
    set: Vec<(String, String)>,
    /// How long the motion lasts
    #[arg(long, default_value_t = 20.0, value_name = "SECONDS", value_parser = positive)]
    duration: f64,
    /// Rows of the log in each second
    #[arg(long, default_value_t = 200.0, value_name = "HZ", value_parser = positive)]
    rate: f64,
    /// The fastest sine in it
    #[arg(long, default_value_t = 1.5, value_name = "HZ", value_parser = positive)]
    top_frequency: f64,
    /// A speed limit in rad/s or m/s, where the model's is not lower
    #[arg(long, value_name = "SPEED", value_parser = positive)]
    max_speed: Option<f64>,
    /// The share of each range, speed limit and effort limit that it may use
    #[arg(long, default_value_t = 0.8, value_name = "SHARE", value_parser = positive)]
    share: f64,
    /// The most motions to try
    #[arg(long, default_value_t = 800, value_name = "N", value_parser = clap::value_parser!(u32).range(8..=1_000_000))]
    budget: u32,
    /// The seed of the search
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// The command log to write. It must not exist yet
    #[arg(long, default_value = "excitation.csv", value_name = "FILE")]
    out: PathBuf,
}

impl Excite {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        require(self.share <= 1.0, "--share must be at most 1")?;
        require(
            !self.out.exists(),
            format!("{} exists already; give another --out", self.out.display()),
        )?;
        let folder = self.out.parent().filter(|own| !own.as_os_str().is_empty());
        folder
            .map_or(Ok(()), std::fs::create_dir_all)
            .map_err(|cause| Error::writing(&self.out, cause))?;
        let (scenario, engine) = (
            library.scenario_on_fixed_base(&self.scenario, None)?,
            Catalogue::default().get("pgs")?,
        );
        let set = Values::from_iter(
            self.set.iter().map(|(name, text)| (name.clone(), Value::parse(text))),
        );
        let source = self.params.map_or(ParamsSource::Nominal, ParamsSource::File);
        let chosen = Chosen::new(
            source,
            set.clone(),
            std::slice::from_ref(&scenario),
            std::slice::from_ref(&engine),
            library,
        )?;
        let mut values = chosen.file().map_or(set.clone(), |file| overridden(&file.values.0, &set));
        // A probe's velocity motors come with a rotor, of which the model says nothing.
        if scenario.is_probe {
            values.entry("actuator.armature".into()).or_insert(0.0.into());
        }
        let Self { fit, duration, rate, top_frequency, max_speed, share, seed, .. } = self;
        let (start, engine, budget) = (chosen.file(), &*engine, self.budget as usize);
        let plan = ExcitationPlan {
            scenario: &scenario,
            values,
            start,
            fit,
            engine,
            duration,
            rate,
            top_frequency,
            max_speed,
            share,
            budget,
            seed,
        };
        let designed = excite(&plan, &*console.progress())
            .map_err(|error| error.within(scenario.path.display()))?;
        let rows = designed.times.iter().copied().zip(designed.rows.iter().map(Vec::as_slice));
        File::create_new(&self.out)
            .and_then(|file| {
                write_command_log(
                    file,
                    &designed.joints,
                    &[Quantity::Position, Quantity::Velocity],
                    rows,
                )
            })
            .map_err(|cause| Error::writing(&self.out, cause))?;
        let notes = String::from_iter(
            designed.notes.iter().chain(&chosen.notes()).map(|note| printable(note) + "\n"),
        );
        console.print(&format!(
            "{}\n{}{notes}\nWrote {}. Run it slowly first, since the checks know only the model.\n",
            extent(&designed),
            gain(&designed),
            self.out.display()
        ))
    }
}

/// A table of what each joint does.
fn extent(designed: &Excitation) -> String {
    let of_joint = |(joint, name): (usize, &String)| {
        let most = |of: fn([f64; 3]) -> f64| {
            designed.rows.iter().map(|row| of(row[joint])).fold(f64::MIN, f64::max)
        };
        let numbers = [
            -most(|own| -own[0]),
            most(|own| own[0]),
            most(|own| own[1].abs()),
            most(|own| own[2].abs()),
        ];
        let [low, high, speed, effort] = numbers.map(|own| format!("{own:.3}"));
        [printable(name), low, high, speed, effort]
    };
    let heading = ["JOINT", "FROM", "TO", "TOP SPEED", "TOP EFFORT"].map(String::from);
    columns(&Vec::from_iter(
        [heading].into_iter().chain(designed.joints.iter().enumerate().map(of_joint)),
    ))
}

/// Sentences on what the motion should tell.
fn gain(Excitation { left, information: [designed, random], pairs, .. }: &Excitation) -> String {
    let mut open = Vec::from_iter(left.iter().filter(|own| own.1 > 0.5));
    open.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (count, halved) = (left.len(), left.len() - open.len());
    let mut text = format!(
        "It should tell {designed:.0} bits about {count} parameters, where a random motion tells {random:.0}, and halve the uncertainty of {halved}.\n"
    );
    if !open.is_empty() {
        let names = Vec::from_iter(open.iter().take(MAX_NAMED).map(|own| printable(&own.0)));
        text += &format!(
            "Least determined, or only in combination with others: {}.\n",
            names.join(", ")
        );
    }
    text + &match pairs {
        0 => "The model has no shapes that could collide, so clearance was not checked.\n".into(),
        _ => format!("It keeps {pairs} pairs of shapes apart.\n"),
    }
}
