//! `bricklint server`.

use super::Outcome;
use super::cost_args::CostArgs;
use super::input::InputArgs;
use crate::error::Fatal;
use crate::workspace::BaselineChoice;

#[derive(clap::Args)]
#[command(mut_arg("paths", |arg| arg.hide(true)), mut_arg("changed", |arg| arg.hide(true)))]
#[command(mut_arg("stdin_filename", |arg| arg.hide(true)))]
pub struct Args {
    /// Some editors add this flag. The server always uses standard input and output
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    cost: CostArgs,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    if !args.input.paths.is_empty() || args.input.changed || args.input.reads_stdin() {
        return Err(Fatal("the server takes no paths: it reads the folders that the editor has open".to_owned()));
    }
    let mut workspace = args.input.priced(args.cost.options()?)?;
    workspace.baseline = BaselineChoice::Configured;
    Ok(Outcome::failed_if(!crate::server::serve(workspace, super::threads()?)))
}
