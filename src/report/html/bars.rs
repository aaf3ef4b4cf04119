//! A bill as one stacked bar.

use askama::Template;
use rust_decimal::Decimal;

use super::Figure;
use crate::cost::{Axis, Cost, Split, round};
use crate::words::dollars;

/// The class and name of each part, in the order that they are stacked.
pub(super) const PARTS: [(&str, &str); 4] =
    [("dbus", "DBUs"), ("vms", "VMs"), ("idle", "Idle"), ("startup", "Start-up")];

#[derive(Template)]
#[template(path = "stack.html", config = "src/report/html/askama.toml")]
pub(super) struct Stack {
    segments: Vec<Segment>,
}

impl askama::filters::HtmlSafe for Stack {}

struct Segment {
    class: &'static str,
    title: String,
    /// In percent.
    x: Decimal,
    width: Decimal,
}

impl Stack {
    pub fn new(cost: &Cost, axis: &Axis) -> Self {
        Self::of_parts(PARTS.into_iter().zip(amounts(cost)).map(|((class, name), amount)| (class, name, amount)), axis)
    }

    /// Each part has a class, a name and an amount.
    pub fn of_parts(parts: impl IntoIterator<Item = (&'static str, &'static str, Decimal)>, axis: &Axis) -> Self {
        let (mut segments, mut x) = (Vec::new(), Decimal::ZERO);
        for (class, name, amount) in parts {
            let width = axis.percent(amount);
            if !width.is_zero() {
                segments.push(Segment { class, title: format!("{name} {}", dollars(amount)), x, width });
            }
            x += width;
        }
        Self { segments }
    }

    fn summary(&self) -> String {
        self.segments.iter().map(|segment| segment.title.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// The parts that come to at least a cent, each with its class and name.
pub(super) fn parts(cost: &Cost) -> Vec<(&'static str, &'static str, Figure)> {
    let parts = PARTS.into_iter().zip(amounts(cost)).filter(|(_, amount)| !round(*amount, 2).is_zero());
    parts.map(|((class, name), amount)| (class, name, Figure::dollars(amount))).collect()
}

fn amounts(cost: &Cost) -> [Decimal; 4] {
    let Split { dbus, vms, idle, startup } = cost.split();
    [dbus, vms, idle, startup]
}
