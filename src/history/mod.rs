//! What a workspace recorded: run history, billed usage, node utilisation and list prices. Each export is streamed.

mod cell;
mod collector;
mod durations;
mod export;
mod failures;
mod list_runs;
mod names;
mod node_timeline;
mod outcome;
mod period;
mod prices;
mod records;
mod regions;
mod repeats;
mod saved;
mod series;
mod sku_name;
mod table;
mod timeline;
mod usage;
mod utilization;

use std::io;
use std::path::PathBuf;

use collector::Collector;
pub use durations::{Spread, Times};
pub use export::Export;
pub use prices::read_prices;
pub use records::{Billing, History, Record, Subject};
use repeats::Repeats;
use table::{Header, Table};
pub use usage::Charge;
pub use utilization::{ClusterUse, NodeUse};

use crate::error::Fatal;

const EXPECTED: &str = "run history: expected the JSON of `databricks jobs list-runs`, or a CSV file with a column \
                        period_start_time (a job timeline), usage_quantity (billed usage) or cpu_user_percent (a node \
                        timeline), or with the columns kind, id and name";

/// The kinds of CSV file.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    NodeTimeline,
    RunTimeline,
    BilledUsage,
    Names,
}

/// The columns by which each kind is recognised.
const LAYOUTS: [(&[&str], Layout); 4] = [
    (&["cpu_user_percent"], Layout::NodeTimeline),
    (&["period_start_time"], Layout::RunTimeline),
    (&["usage_quantity"], Layout::BilledUsage),
    (&["kind", "id", "name"], Layout::Names),
];

impl History {
    pub fn read(paths: &[PathBuf]) -> Result<Self, Fatal> {
        // A file that is named twice, even as `a.csv` and `./a.csv`, is read once.
        let mut seen = std::collections::HashSet::new();
        let is_new = |path: &&PathBuf| {
            seen.insert(crate::source::paths::normalize(&std::path::absolute(path).unwrap_or_default()))
        };
        Self::of_exports(paths.iter().filter(is_new).map(|path| Export::open(path)).collect::<Result<_, _>>()?)
    }

    pub fn of_exports(exports: Vec<Export>) -> Result<Self, Fatal> {
        let (mut history, warnings) = Export::read_all(exports, Self::collect)?;
        history.warnings.extend(warnings);
        Ok(history)
    }

    fn collect(exports: Vec<Export>) -> Result<Self, Fatal> {
        let (mut saved, mut unread) = (Vec::new(), Vec::new());
        for export in exports {
            if saved::is_start_of_one(&export.head) {
                let name = export.name.clone();
                let text = io::read_to_string(export.into_reader());
                let text = text.map_err(|error| Fatal(format!("cannot read {name}: {error}")))?;
                saved.push((Self::parse(&name, &text)?, name));
            } else if export.is_json() {
                unread.push(Unread::Runs(export));
            } else {
                let recognise = |header: &Header| {
                    LAYOUTS.into_iter().find(|(columns, _)| columns.iter().all(|column| header.has(column)))
                };
                let (table, (_, layout)) = Table::open(export, EXPECTED, recognise)?;
                unread.push(Unread::Table(Box::new(table), layout));
            }
        }
        // Node timelines go first, so that the other exports need remember the owners of only the measured clusters.
        unread.sort_by_key(|export| !export.is(Layout::NodeTimeline));
        let [mut node_rows, mut billed_rows] = [Layout::NodeTimeline, Layout::BilledUsage]
            .map(|layout| Repeats::among(unread.iter().filter(|export| export.is(layout)).count()));
        let mut collector = Collector::default();
        for export in unread {
            match export {
                Unread::Runs(export) => list_runs::read(export, &mut collector),
                Unread::Table(table, Layout::NodeTimeline) => {
                    node_timeline::read(*table, &mut collector, &mut node_rows)
                }
                Unread::Table(table, Layout::RunTimeline) => timeline::read(*table, &mut collector),
                Unread::Table(table, Layout::BilledUsage) => usage::read(*table, &mut collector, &mut billed_rows),
                Unread::Table(table, Layout::Names) => names::read(*table, &mut collector),
            }?;
        }
        let mut history = collector.finish();
        history.warnings = [billed_rows.warnings(), node_rows.warnings()].concat();
        for (other, name) in saved {
            history.fill_from(&name, other);
        }
        Ok(history)
    }
}

enum Unread {
    Runs(Export),
    Table(Box<Table>, Layout),
}

impl Unread {
    fn is(&self, wanted: Layout) -> bool {
        matches!(self, Self::Table(_, layout) if *layout == wanted)
    }
}
