//! A pipeline's own settings.

use super::Report;
use crate::model::Field;
use crate::text;

pub(super) fn check(report: &mut Report<'_, '_>) {
    let spec = &report.resource.spec;
    if spec.field("serverless").flag() == Field::Known(true) && !spec.items_of("clusters").is_empty() {
        report.refuse_field(spec, "clusters", "a serverless pipeline cannot have clusters");
    }
    for (field, values) in [("edition", &["CORE", "PRO", "ADVANCED"][..]), ("channel", &["CURRENT", "PREVIEW"])] {
        let is_stranger = |written: &str| !values.iter().any(|value| value.eq_ignore_ascii_case(written));
        if let Some(node) = spec.get(field).filter(|node| node.as_str().is_some_and(is_stranger)) {
            report.warn(node, format!("{field} is {}, not {}", node.quote(field), text::join(values, "or")));
        }
    }
}
