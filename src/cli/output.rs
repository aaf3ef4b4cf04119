//! Reports go to standard output or a file; everything else to standard error.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use crate::error::Fatal;
use crate::source::write_atomically;

#[derive(clap::Args, Debug, Clone, Default)]
pub struct OutputArgs {
    /// Write the report to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl OutputArgs {
    /// Writes a report. Its colours are dropped unless it goes to a terminal that wants them.
    pub fn write(&self, report: &str) -> Result<(), Fatal> {
        match &self.output {
            Some(path) => write_atomically(path, anstream::adapter::strip_str(report).to_string().as_bytes())
                .map_err(|error| Fatal(format!("cannot write {}: {error}", path.display()))),
            None => print(report),
        }
    }
}

/// Writes to standard output. A reader that stops early, such as `head`, is no error.
pub fn print(text: &str) -> Result<(), Fatal> {
    let mut stdout = std::io::stdout().lock();
    let written = if text.contains('\u{1b}') && anstream::AutoStream::choice(&stdout) == anstream::ColorChoice::Never {
        // Stripped first, since a stripping stream writes each uncoloured run on its own.
        stdout.write_all(anstream::adapter::strip_str(text).to_string().as_bytes())
    } else if text.contains('\u{1b}') {
        anstream::AutoStream::auto(stdout).write_all(text.as_bytes())
    } else {
        stdout.write_all(text.as_bytes())
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Fatal(format!("cannot write the report: {error}"))),
        _ => Ok(()),
    }
}

/// Writes to standard error. If that fails there is nowhere left to say so.
pub fn tell(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn choose_color(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
        clap::ColorChoice::Always => anstream::ColorChoice::Always,
        clap::ColorChoice::Never => anstream::ColorChoice::Never,
    }
    .write_global();
}
