//! The `realgap` command.

fn main() -> std::process::ExitCode {
    realgap::cli::main(std::env::args_os()).into()
}
