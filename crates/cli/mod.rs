//! The `realgap` command, for a program that runs it within its own process.

mod commands;
mod console;
mod options;
mod progress;

use std::ffi::OsString;
use std::io::Write;

use clap::{Parser, Subcommand};
use realgap::model::{Error, Result};

use commands::{
    bench, calibrate, compare, conform, data, excite, init, inspect, list, report, run, sweep,
    transfer,
};
pub use console::{Console, Terminal};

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

fn dispatch(cli: Cli, words: &[OsString], console: &dyn Console) -> Result<()> {
    let library = realgap::library();
    match cli.command {
        Command::Run(command) => command.execute(&library, console),
        Command::Sweep(command) => command.execute(&library, console),
        Command::Calibrate(command) => command.execute(&library, words, console),
        Command::Excite(command) => command.execute(&library, console),
        Command::Compare(command) => command.execute(console),
        Command::Inspect(command) => command.execute(console),
        Command::Init(command) => command.execute(&library, console),
        Command::Transfer(command) => command.execute(&library, console),
        Command::Bench(command) => command.execute(&library, console),
        Command::Conform(command) => command.execute(&library, console),
        Command::Report(command) => command.execute(console),
        Command::List(command) => command.execute(&library, console),
        Command::Show(command) => command.execute(&library, console),
        Command::Data(command) => command.execute(&library, console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut <Cli as clap::CommandFactory>::command(),
                "realgap",
                &mut script,
            );
            console.print(&String::from_utf8_lossy(&script))
        }
    }
}

/// Runs the command in these words, of which the first is the program's name, on the present rayon pool.
pub fn execute(words: &[OsString], console: &dyn Console) -> Result<()> {
    let cli = Cli::try_parse_from(words).map_err(|cause| {
        let text = cause.to_string();
        let message =
            text.split("\n\nUsage:").next().and_then(|own| own.split("\n\nFor more").next());
        Error::Input(message.unwrap_or_default().trim_start_matches("error: ").into())
    })?;
    dispatch(cli, words, console)
}

/// Runs them as a whole program does, with its own threads and messages. Gives the exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let words = Vec::from_iter(words);
    let cli = Cli::parse_from(&words);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(cli.jobs.map_or(0, usize::from));
    let started = threads.build_global().map_err(|cause| Error::Failure(cause.to_string()));
    let Err(error) = started.and_then(|()| dispatch(cli, &words, &Terminal)) else { return 0 };
    // With nowhere to write the message, the status must still be right.
    let _ = writeln!(std::io::stderr(), "error: {error}");
    if matches!(error, Error::Failure(_)) { 1 } else { 2 }
}
