//! Running the Databricks CLI. Its commands and output are as in the source of its release 1.13.0.

use std::io::{self, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fmt, thread};

use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::Value as Json;

use super::withhold::redact;
use crate::error::Fatal;
use crate::model::Snapshot;
use crate::text;

/// The first release whose `clusters list` can leave out the clusters of jobs.
const OLDEST: [u32; 3] = [0, 227, 0];
const INSTALL: &str = "https://docs.databricks.com/dev-tools/cli/install.html";

pub struct Databricks<'a> {
    pub program: &'a Path,
    pub profile: Option<&'a str>,
    /// Called with each line that the CLI writes to standard error while it succeeds.
    pub warn: &'a dyn Fn(&str),
    /// Called with what is being listed, and how many items have arrived.
    pub progress: &'a dyn Fn(&str, usize),
}

impl Databricks<'_> {
    pub(super) fn check_version(&self) -> Result<(), Fatal> {
        let said = self.run(&["--version".to_owned()], |output| io::read_to_string(output)).map_err(Fatal)?;
        let (said, program) = (said.trim(), self.program.display());
        let fault = match said.strip_prefix("Databricks CLI v") {
            // The Python package of the same name prints `Version 0.18.0`.
            None if said.starts_with("Version 0.") => format!("`{program}` is the legacy Python CLI"),
            None => format!("`{program}` does not answer --version as the Databricks CLI does"),
            Some(version) if version.contains("-dev") => return Ok(()),
            Some(version) => {
                let numbers: Vec<u32> = version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect();
                if numbers[..] >= OLDEST[..] {
                    return Ok(());
                }
                format!("`{program}` is release {}", text::shorten(version, 20))
            }
        };
        let oldest = OLDEST.map(|number| number.to_string()).join(".");
        Err(Fatal(format!(
            "{fault}, and sync needs the Databricks CLI {oldest} or later\nInstall it, or name it with --cli: {INSTALL}"
        )))
    }

    /// The address of the workspace that the CLI would call, and its id if the CLI tells it.
    pub(super) fn workspace(&self) -> Result<(String, Option<String>), Fatal> {
        // It exits 0 even when it cannot log in. Then the first listing says why.
        let described = self.get(&["auth", "describe"]).map_err(Fatal)?;
        let host = Snapshot::host_name(described["details"]["host"].as_str().unwrap_or_default());
        if host.is_empty() {
            // Only its text has the cause.
            let said = self.run(&self.arguments(&["auth", "describe"], "text"), |output| io::read_to_string(output));
            let cause = complaint(said.unwrap_or_default().split("\n-----").next().unwrap_or_default());
            return Err(Fatal(format!(
                "the Databricks CLI has no workspace to call\n{cause}\nPass --profile, or log in with `databricks auth login`."
            )));
        }
        let id = described["details"]["configuration"]["workspace_id"]["value"].as_str();
        let id = id.filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit()));
        Ok((format!("https://{host}"), id.map(str::to_owned)))
    }

    pub(super) fn get(&self, command: &[&str]) -> Result<Json, String> {
        self.run(&self.arguments(command, "json"), |output| Ok(serde_json::from_reader(BufReader::new(output))?))
    }

    /// Runs a command, and ignores its output.
    pub(super) fn call(&self, command: &[&str]) -> Result<(), String> {
        self.run(&self.arguments(command, "json"), |_| Ok(()))
    }

    /// Hands over each item as it comes. The CLI follows the pages itself, and prints one list.
    pub(super) fn list(&self, command: &[&str], mut each: impl FnMut(Json)) -> Result<(), String> {
        self.run(&self.arguments(command, "json"), |output| {
            let mut input = serde_json::Deserializer::from_reader(BufReader::new(output));
            (&mut input).deserialize_seq(Items(&mut each))?;
            Ok(input.end()?)
        })
    }

    fn arguments(&self, command: &[&str], format: &str) -> Vec<String> {
        let flags = [Some(format!("--output={format}")), self.profile.map(|name| format!("--profile={name}"))];
        command.iter().map(|word| (*word).to_owned()).chain(flags.into_iter().flatten()).collect()
    }

    fn run<T>(&self, arguments: &[String], read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> Result<T, String> {
        let program = self.program.display();
        let words: Vec<&str> = arguments.iter().take(2).map(String::as_str).collect();
        let name = format!("`databricks {}`", words.join(" "));
        // With no terminal on its input, it asks no questions.
        let mut command = Command::new(self.program);
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Ctrl-C must not stop a call that starts or cancels a statement, or the statement would run on unseen.
        #[cfg(unix)]
        if words == ["api", "post"] {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!(
                "sync needs the Databricks CLI, and `{program}` was not found\nInstall it, or name it with --cli: {INSTALL}"
            ),
            _ => format!("cannot run `{program}`: {error}"),
        })?;
        let (Some(mut stdout), Some(mut stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(format!("cannot read from {name}"));
        };
        let mut said = Vec::new();
        // Both pipes are emptied to their end, or the CLI would wait on a full one.
        let answer = thread::scope(|scope| {
            scope.spawn(|| stderr.read_to_end(&mut said));
            let answer = read(&mut stdout);
            io::copy(&mut stdout, &mut io::sink()).and(answer)
        });
        let status = child.wait().map_err(|error| format!("cannot wait for {name}: {error}"))?;
        let said = complaint(&String::from_utf8_lossy(&said));
        if !status.success() {
            return Err(format!("{name} failed: {}", if said.is_empty() { status.to_string() } else { said }));
        }
        said.lines().for_each(self.warn);
        // A parser's words may quote the output, which may hold a secret.
        answer.map_err(|_| format!("{name} did not print what the Databricks CLI prints"))
    }
}

/// What the CLI said, fit to repeat: short, and without its usage text or any credential.
pub(super) fn complaint(said: &str) -> String {
    const MOST_LINES: usize = 12;
    let said = redact(&anstream::adapter::strip_str(said).to_string());
    let lines = said.lines().map(str::trim).take_while(|line| *line != "Usage:").filter(|line| !line.is_empty());
    let lines: Vec<&str> = lines.collect();
    // Logging comes before the error.
    let error = lines.iter().position(|line| line.starts_with("Error: "));
    let kept = lines[error.unwrap_or(0)..].iter().take(MOST_LINES);
    kept.map(|line| text::shorten(line.trim_start_matches("Error: "), 400)).collect::<Vec<_>>().join("\n")
}

struct Items<'a>(&'a mut dyn FnMut(Json));

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            (self.0)(item);
        }
        Ok(())
    }
}
