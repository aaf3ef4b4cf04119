//! The hourly price beside each cluster.

use gen_lsp_types::{InlayHint, Label, Range, Tooltip};
use indexmap::IndexMap;

use super::worker::OpenFile;
use crate::cost::HourlyPrice;
use crate::text::{self, distinct};
use crate::words::dollars;

/// The most prices on one line.
const MOST_PRICES: usize = 3;

pub fn within(file: &OpenFile, range: Range) -> Vec<InlayHint> {
    let (source, model) = (&file.positions.file, file.read.model());
    let mut by_line = IndexMap::<usize, Vec<(HourlyPrice, Option<&str>)>>::new();
    for resource in file.resources() {
        for cluster in resource.clusters().iter().filter(|cluster| cluster.span.file == source.id) {
            let line = source.line_index(cluster.span.start as usize);
            let is_shown = (range.start.line..=range.end.line).contains(&(line as u32));
            if let Some(price) = is_shown.then(|| model.hourly_price(cluster)).flatten() {
                by_line.entry(line).or_default().push((price, text::named_target(resource.target.as_deref())));
            }
        }
    }
    let hint = |(line, prices): (usize, Vec<(HourlyPrice, Option<&str>)>)| {
        let described = prices.iter().map(|(price, target)| match target {
            Some(target) => format!("{target}: {}", price.machines),
            None => price.machines.clone(),
        });
        let tooltip = distinct(described).join("\n") + "\nDBUs and VMs, while the cluster is busy.";
        Some(InlayHint {
            position: file.in_buffer(source.line_range(line).end)?,
            label: Label::String(label(&prices)),
            tooltip: Some(Tooltip::String(tooltip)),
            padding_left: Some(true),
            kind: None,
            text_edits: None,
            padding_right: None,
            data: None,
        })
    };
    by_line.into_iter().filter_map(hint).collect()
}

/// "$2.31 an hour", or "dev $0.92, prod $5.08 an hour". VS Code cuts a hint off at about 40 characters.
fn label(prices: &[(HourlyPrice, Option<&str>)]) -> String {
    let mut targets = IndexMap::<String, Vec<&str>>::new();
    for (price, target) in prices {
        let unpriced = if price.is_complete { "" } else { " + ?" };
        targets.entry(format!("{}{unpriced}", dollars(price.cost.total))).or_default().extend(target);
    }
    let differ = targets.len() > 1;
    let said = targets.into_iter().map(|(price, targets)| match distinct(targets) {
        targets if differ && !targets.is_empty() => format!("{} {price}", text::join(&targets, "and")),
        _ => price,
    });
    format!("{} an hour", text::first_few(said, MOST_PRICES).join(", "))
}
