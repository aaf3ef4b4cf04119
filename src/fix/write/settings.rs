//! Keys of `bricklint.toml`, set with its comments and layout kept.

use std::fmt;
use std::sync::Arc;

use toml_edit::{DocumentMut, Item, Key, Table, TableLike, Value};

use crate::analysis::Analysis;
use crate::config::{Config, FILE_NAME, FORMAT_VERSION};
use crate::fix::files::can_be_saved;
use crate::fix::trial::{Fault, Trial};
use crate::fix::{Refusal, Rewritten};
use crate::source::SourceFile;

/// A key of the config, and the value to give it.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    pub path: Vec<String>,
    /// The value. It is written as a number or a boolean if it is one, and otherwise as a string.
    pub value: String,
}

impl Setting {
    /// A setting whose `key` is dotted as in TOML: `usage.jobs."nightly load".duration`.
    pub fn new(key: &str, value: &str) -> Option<Self> {
        Some(Self { path: Key::parse(key).ok()?.iter().map(|key| key.get().to_owned()).collect(), value: value.into() })
    }

    fn toml_value(&self) -> Value {
        let typed =
            self.value.parse().ok().filter(|value: &Value| value.is_integer() || value.is_float() || value.is_bool());
        typed.unwrap_or_else(|| self.value.as_str().into())
    }

    /// Sets the key in a config. `None` if something on its path is not a table.
    fn apply(&self, document: &mut DocumentMut) -> Option<()> {
        let (key, tables) = self.path.split_last()?;
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for name in tables {
            if !table.contains_key(name) {
                let mut new = Table::new();
                new.set_implicit(true);
                // A job's tasks read best as lines of the job's own table.
                new.set_dotted(table.is_dotted() || name == "tasks");
                table.insert(name, Item::Table(new));
            }
            table = table.get_mut(name)?.as_table_like_mut()?;
        }
        let mut value = self.toml_value();
        match table.get_mut(key) {
            Some(old) => {
                *value.decor_mut() = old.as_value()?.decor().clone();
                *old = Item::Value(value);
            }
            None => drop(table.insert(key, Item::Value(value))),
        }
        Some(())
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let keys: Vec<String> = self.path.iter().map(|key| Key::new(key).to_string()).collect();
        write!(f, "{} = {}", keys.join("."), self.toml_value())
    }
}

/// The config, or an empty stand-in at the place where one would be found.
pub(super) fn file(analysis: &Analysis) -> Arc<SourceFile> {
    let settings = &analysis.settings;
    settings.config_file.clone().unwrap_or_else(|| analysis.sources.placeholder(&settings.root.join(FILE_NAME)))
}

/// The config with these settings, each given with its step. `None` if there are none.
pub(super) fn rewritten(
    analysis: &Analysis,
    settings: &[(usize, &Setting)],
    trial: &Trial,
) -> Result<Option<Rewritten>, Vec<Fault>> {
    if settings.is_empty() {
        return Ok(None);
    }
    let old = file(analysis);
    let refuse_all = |reason: Refusal| {
        let fault = |(step, _): &(usize, &Setting)| trial.fault([*step], Some(reason.clone()));
        Vec::from_iter(settings.iter().map(fault))
    };
    let exists = analysis.settings.config_file.is_some();
    let text = if exists { old.text.clone() } else { format!("version = {FORMAT_VERSION}\n") };
    let document = text.parse::<DocumentMut>().ok().filter(|_| !exists || can_be_saved(&old));
    let mut document = document.ok_or_else(|| refuse_all(Refusal::NotEditable(old.name.clone())))?;
    let mut faults = Vec::new();
    for (step, setting) in settings {
        let alone =
            toml::from_str::<Config>(&setting.to_string()).map_err(|error| crate::config::reword(error.message()));
        let applied =
            alone.and_then(|_| setting.apply(&mut document).ok_or_else(|| format!("it has no place for {setting}")));
        faults.extend(applied.err().map(|error| trial.fault([*step], Some(Refusal::InvalidSetting(error)))));
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    // toml_edit writes Unix line ends.
    let line_end = if old.text.contains("\r\n") { "\r\n" } else { "\n" };
    let new = old.with_text(&document.to_string().replace("\r\n", "\n").replace('\n', line_end));
    Config::parse(&new).map_err(|error| refuse_all(Refusal::InvalidSetting(error.0)))?;
    Ok(Some(Rewritten { old, new: Arc::new(new) }))
}
