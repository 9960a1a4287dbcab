//! The `realgap` command: arguments, progress and exit codes.

mod commands;
mod options;
mod progress;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use realgap::model::{Error, Result};

use commands::{
    bench, calibrate, compare, conform, data, excite, init, inspect, list, report, run, sweep,
    transfer,
};

/// How far is your simulator from your real robot, why, and which engine and settings close the gap?
#[derive(Parser)]
#[command(name = "realgap", version, after_help = "Example:\n  realgap run")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one for each core]. Results do not depend on it
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Sweep(sweep::Sweep),
    Calibrate(calibrate::Calibrate),
    Excite(excite::Excite),
    Compare(compare::Compare),
    Inspect(inspect::Inspect),
    Init(init::Init),
    Transfer(transfer::Transfer),
    Bench(bench::Bench),
    Conform(conform::Conform),
    Report(report::Report),
    List(list::List),
    Show(list::Show),
    Data(data::Data),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  realgap completions bash > ~/.local/share/bash-completion/completions/realgap"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn execute(cli: Cli) -> Result<()> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(cli.jobs.map_or(0, usize::from));
    threads.build_global().map_err(|cause| Error::Failure(cause.to_string()))?;
    let library = realgap::library();
    match cli.command {
        Command::Run(command) => command.execute(&library),
        Command::Sweep(command) => command.execute(&library),
        Command::Calibrate(command) => command.execute(&library),
        Command::Excite(command) => command.execute(&library),
        Command::Compare(command) => command.execute(),
        Command::Inspect(command) => command.execute(),
        Command::Init(command) => command.execute(&library),
        Command::Transfer(command) => command.execute(&library),
        Command::Bench(command) => command.execute(&library),
        Command::Conform(command) => command.execute(&library),
        Command::Report(command) => command.execute(),
        Command::List(command) => command.execute(&library),
        Command::Show(command) => command.execute(&library),
        Command::Data(command) => command.execute(&library),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut <Cli as clap::CommandFactory>::command(),
                "realgap",
                &mut script,
            );
            commands::print(&String::from_utf8_lossy(&script))
        }
    }
}

fn main() -> ExitCode {
    let Err(error) = execute(Cli::parse()) else { return ExitCode::SUCCESS };
    // With nowhere to write the message, the status must still be right.
    let _ = writeln!(std::io::stderr(), "error: {error}");
    ExitCode::from(if matches!(error, Error::Failure(_)) { 1 } else { 2 })
}
