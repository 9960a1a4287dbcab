use std::path::{Path, PathBuf};

use realgap::model::{Result, Values};
use realgap::scenarios::Library;
use realgap::transfer::{
    Comparison, Effort, GivenRange, METHODS, Method, RealCheck, SavedPolicy, Simulator, TaskFile,
};

use crate::cli::Console;
use crate::cli::options::Workers;

/// Compare sim-to-real methods, with a second engine standing in for reality
#[derive(clap::Args)]
#[command(
    after_help = "Methods: randomisation, adversarial, fine-tuning, both-ways, active, maml, memory, relational.\n\nExamples:\n  realgap transfer --quick\n  realgap transfer --evaluate reports/transfer/policies/both-ways-seed0.json -e convex"
)]
pub struct Transfer {
    /// The methods to set beside the baselines `none` and `oracle` [default: all]
    #[arg(value_name = "METHOD")]
    methods: Vec<String>,
    /// A built-in task or a task file
    #[arg(long, default_value = "push-to-goal", value_name = "FILE")]
    task: String,
    /// The engine that policies are trained in
    #[arg(long, default_value = "pgs", value_name = "ENGINE")]
    source: String,
    /// The engine that stands in for reality
    #[arg(long, default_value = "rapier", value_name = "ENGINE")]
    target: String,
    /// Give the methods this range in place of the calibrated one; the target does not change
    #[arg(long, value_name = "NAME=LOW:HIGH")]
    range: Vec<GivenRange>,
    /// Give the methods the ranges and correlations of the fit in this params.toml
    #[arg(long, value_name = "FILE")]
    ranges: Option<PathBuf>,
    /// The target episodes that each method may spend
    #[arg(long, default_value_t = 20, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=200))]
    budget: u16,
    /// How many seeds, each with a target of its own [default: 5, or 2 with --quick]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    seeds: Option<u16>,
    /// The first seed
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Train and score briefly, for a first look
    #[arg(long)]
    quick: bool,
    /// Score a saved policy again, and train nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["methods", "source", "range", "ranges", "budget", "seeds", "seed", "quick", "out"])]
    evaluate: Option<PathBuf>,
    /// An engine to score it in; repeat it or use commas for several [default: the target]
    #[arg(
        short,
        long = "engine",
        value_name = "ENGINE",
        value_delimiter = ',',
        requires = "evaluate"
    )]
    engines: Vec<String>,
    /// The folder for the report and the policies
    #[arg(long, default_value = "reports/transfer", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    workers: Workers,
}

impl Transfer {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        let file = TaskFile::load(&self.task, library)?;
        match &self.evaluate {
            Some(path) => self.score_again(path, &file, console),
            None => self.compare(&file, library, console),
        }
    }

    fn compare(&self, file: &TaskFile, library: &Library, console: &dyn Console) -> Result<()> {
        self.methods.iter().try_for_each(|name| Method::named(name).map(drop))?;
        let mut methods = METHODS.to_vec();
        methods
            .retain(|method| self.methods.is_empty() || self.methods.contains(&method.name.into()));
        let (effort, seeds) = if self.quick { (Effort::QUICK, 2) } else { (Effort::FULL, 5) };
        let catalogue = self.workers.catalogue()?;
        let source = &*catalogue.get(&self.source)?;
        let comparison = Comparison {
            task: &file.task,
            source,
            target: &*catalogue.get(&self.target)?,
            hidden: &file.ranges,
            known: &file.ranges_from(self.ranges.as_deref(), &self.range, source)?,
            methods: &methods,
            budget: self.budget.into(),
            seed: self.seed,
            seeds: self.seeds.unwrap_or(seeds).into(),
            effort,
        };
        realgap::report::check_writable(&self.out, &[])?;
        let check = |check: &RealCheck| check.run(library, effort, self.seed, &*console.progress());
        let checked = file.real_check.as_ref().map(check).transpose()?;
        let mut compared = comparison.run(&*console.progress())?;
        if let (Some(transfer), Some((coverage, note))) = (&mut compared.results.transfer, checked)
        {
            transfer.coverage = coverage;
            transfer.notes.push(note);
        }
        let policies = Vec::from_iter(compared.policies.iter().flat_map(SavedPolicy::files));
        console.publish(&compared.results, &policies, &self.out)
    }

    fn score_again(&self, path: &Path, file: &TaskFile, console: &dyn Console) -> Result<()> {
        let (saved, catalogue) = (SavedPolicy::load(path)?, self.workers.catalogue()?);
        let names = if self.engines.is_empty() {
            std::slice::from_ref(&self.target)
        } else {
            &self.engines
        };
        let engines: Vec<_> =
            names.iter().map(|name| catalogue.get(name)).collect::<Result<_>>()?;
        let SavedPolicy { method, seed, scoring_episodes, hidden, .. } = &saved;
        file.registry.check(hidden).map_err(|error| error.within(path.display()))?;
        let mut text =
            format!("{method}, seed {seed}: success in {scoring_episodes} episodes (sim-to-sim)\n");
        for engine in engines {
            let simulator = Simulator { task: &file.task, engine: &*engine };
            let [hidden, nominal] = [hidden, &Values::new()].map(|world| {
                saved.success_rate(simulator, world).map_err(|error| error.within(path.display()))
            });
            let (name, hidden, nominal) = (engine.name(), 100.0 * hidden?, 100.0 * nominal?);
            text += &format!(
                "{name}: {hidden:.0}% with the target's parameters, {nominal:.0}% with nominal ones\n"
            );
        }
        console.print(&text)
    }
}
