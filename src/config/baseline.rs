//! The baseline file: findings that a team has accepted for now.

use serde::{Deserialize, Serialize};

use crate::error::Fatal;
use crate::source::{SourceFile, Sources, Span};

const FORMAT: &str = "bricklint-baseline";
const VERSION: u32 = 1;

#[derive(Debug, Clone)]
pub struct Baseline {
    pub entries: Vec<BaselineEntry>,
    pub file: std::sync::Arc<SourceFile>,
}

/// One accepted finding. Findings are matched by `fingerprint`. The other fields are for people who review the file,
/// and tell whether a run checked what the entry is about.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BaselineEntry {
    /// Relative to the repository.
    pub file: String,
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attribute: Option<String>,
    /// Given with an amount, since the entry then also matches findings with other fingerprints.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The figure that was beyond its limit. A finding with a worse one is new.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amount: Option<String>,
    pub fingerprint: String,
}

impl BaselineEntry {
    pub fn amount(&self) -> Option<rust_decimal::Decimal> {
        crate::model::parse_number(self.amount.as_ref()?)
    }
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Deserialize)]
struct Body {
    findings: Vec<BaselineEntry>,
}

impl Baseline {
    pub fn load(sources: &Sources, path: &std::path::Path) -> Result<Self, Fatal> {
        let name = sources.display(path);
        let advice = format!("`bricklint check --write-baseline {name}` writes it");
        let file =
            sources.load(path).map_err(|error| Fatal(format!("cannot read the baseline {name}: {error}; {advice}")))?;
        let unusable =
            |reason: &dyn std::fmt::Display| Fatal(format!("{} is not a usable baseline: {reason}", file.name));
        let header: Header = serde_json::from_str(&file.text).map_err(|error| unusable(&error))?;
        if header.format != FORMAT {
            return Err(unusable(&format_args!("its format is not {FORMAT}")));
        }
        if header.version != VERSION {
            return Err(unusable(&format_args!(
                "it has version {}, and this bricklint reads version {VERSION}",
                header.version
            )));
        }
        let body: Body = serde_json::from_str(&file.text).map_err(|error| unusable(&error))?;
        Ok(Self { entries: body.findings, file })
    }

    /// The text of a baseline: sorted, an entry a line, so that changes to it read well and merge easily.
    pub fn render(mut entries: Vec<BaselineEntry>) -> String {
        entries.sort();
        entries.dedup();
        let lines: Vec<String> = entries.iter().map(|entry| format!("\n    {}", serde_json::json!(entry))).collect();
        format!(
            "{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION},\n  \"findings\": [{}\n  ]\n}}\n",
            lines.join(",")
        )
    }

    pub fn span_of(&self, entry: &BaselineEntry) -> Span {
        let start = self.file.text.find(&entry.fingerprint).unwrap_or(0);
        self.file.span(start..start + entry.fingerprint.len())
    }
}
