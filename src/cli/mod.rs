//! The command line: one file a command.

mod baseline;
mod check;
mod check_format;
mod completions;
mod cost;
mod cost_args;
mod diff;
mod explain;
mod fix;
mod gate;
mod init;
mod input;
mod optimize;
mod output;
mod policy;
mod prices;
mod report_args;
mod resolve;
mod server;
mod sync;
mod test;
mod whatif;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};

use crate::error::Fatal;
use crate::text;

/// Check Databricks clusters and jobs against their compute policies, and price them. It works offline and needs no
/// credentials.
#[derive(Parser)]
#[command(name = "bricklint", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

// Only the flags of the command that runs are built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Check clusters and jobs against their policies, and for mistakes that Databricks would refuse
    Check(Box<check::Args>),
    /// Write a first bricklint.toml that suits this repository
    Init(init::Args),
    /// Show a rule's page, or list the rules
    Explain(explain::Args),
    /// Run the examples of the house rules in bricklint.toml
    Test(test::Args),
    /// Estimate what each job and cluster costs, and what it would cost on other compute
    Cost(Box<cost::Args>),
    /// Find the savings that your policies allow, largest first; --apply makes the edits
    Optimize(Box<optimize::Args>),
    /// Compare the files with a git revision, and show the change in cost and the new findings
    Diff(Box<diff::Args>),
    /// Open a local page where you change a job and see its cost and its policy verdict at once
    Whatif(Box<whatif::Args>),
    /// Explain a policy, try a change to one, or draft one
    #[command(subcommand)]
    Policy(policy::Command),
    /// Save a snapshot of a workspace, through your Databricks CLI, for the other commands to use offline
    Sync(sync::Args),
    /// Show the price catalogue and its dates
    Prices(prices::Args),
    /// Show each resource that was read, as its deploy tool would send it to Databricks
    Resolve(resolve::Args),
    /// Run the language server, which shows findings and prices in an editor
    Server(Box<server::Args>),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
}

/// Whether a command that ran to its end passed (exit 0) or failed (exit 1).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Passed }
    }
}

/// Skips freeing a value, since the process is about to end. For a large project that saves a tenth of the time.
fn leave_for_exit<T>(value: T) {
    if !cfg!(fuzzing) {
        std::mem::forget(value);
    }
}

/// The stack of each thread, in bytes. Parsers and evaluators recurse as deep as their input, within limits of their
/// own.
pub const STACK_SIZE: usize = 64 << 20;

pub fn run(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    let args = Vec::from_iter(args);
    let parse_and_run = || {
        crate::rules::warm_up();
        let cli = Cli::parse_from(args);
        output::choose_color(cli.color);
        dispatch(cli.command)
    };
    match threads().and_then(|workers| workers.install(parse_and_run)) {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::from(1),
        Err(Fatal(cause)) => {
            let lines: Vec<_> = cause.lines().map(text::printable).collect();
            output::tell(&format!("error: {}\n", lines.join("\n")));
            ExitCode::from(2)
        }
    }
}

fn threads() -> Result<rayon::ThreadPool, Fatal> {
    // Zero leaves the number to rayon.
    pool_of(0)
}

fn pool_of(threads: usize) -> Result<rayon::ThreadPool, Fatal> {
    let built = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE).build();
    built.map_err(|error| Fatal(format!("cannot start threads: {error}")))
}

fn dispatch(command: Command) -> Result<Outcome, Fatal> {
    match command {
        Command::Init(args) => init::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Completions(args) => completions::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Test(args) => test::run(&args),
        Command::Cost(args) => cost::run(&args),
        Command::Optimize(args) => optimize::run(&args),
        Command::Whatif(args) => whatif::run(&args),
        Command::Policy(command) => policy::run(&command),
        Command::Sync(args) => sync::run(&args),
        Command::Prices(args) => prices::run(&args),
        Command::Server(args) => server::run(&args),
        Command::Resolve(args) => resolve::run(&args),
    }
}
