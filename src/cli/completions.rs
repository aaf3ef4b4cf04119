//! `bricklint completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Outcome, output};
use crate::error::Fatal;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum)]
    shell: Shell,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "bricklint", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Outcome::Passed)
}
