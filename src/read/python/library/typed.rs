//! Plain dicts and text where databricks-sdk wants a dataclass or an enum. It raises before it sends anything.

use rustc_hash::FxHashSet;

use crate::model::{Finding, Provenance, rule};
use crate::read::python::eval::{Dict, Machine, Value};
use crate::schema::Shape;
use crate::source::Span;

/// The text fields that are enums in the SDK.
const ENUM_FIELDS: &[&str] = &[
    "accelerator_type",
    "availability",
    "condition",
    "confidential_compute_type",
    "data_security_mode",
    "dependency_mode",
    "ebs_volume_type",
    "edit_mode",
    "format",
    "gcp_availability",
    "git_provider",
    "hardware_accelerator",
    "kind",
    "metric",
    "mode",
    "op",
    "pause_status",
    "performance_target",
    "priority_class",
    "run_if",
    "runtime_engine",
    "source",
    "spot_instance_policy",
    "task_retry_mode",
    "unit",
    "warehouse_type",
];

/// The most values that are looked at in one call, since lists may hold each other.
const MOST_VALUES: usize = 20_000;

/// Where the dicts and text are written that `from_dict` or an enum's call has turned into the SDK's own objects.
pub type Converted = FxHashSet<Span>;

/// A value, with the name and the shape of the field that it is given for.
type Argument<'d, 'a> = (&'d str, &'d Value<'a>, &'d Shape);

/// Records that the SDK has converted a value, and all that it holds.
pub fn convert<'a>(machine: &mut Machine<'a>, value: &Value<'a>) {
    let (mut waiting, mut seen) = (vec![value.clone()], 0);
    while let Some(value) = waiting.pop().filter(|_| seen < MOST_VALUES) {
        seen += 1;
        machine.libraries.converted.insert(value.span());
        waiting.extend(machine.dict(&value).into_iter().flat_map(Dict::values).cloned());
        waiting.extend(machine.list(&value).into_iter().flat_map(|list| &list.items).cloned());
    }
    machine.charge(seen / 4);
}

/// A finding for each value in a call's arguments on which the SDK would raise an error.
pub fn faults<'d, 'a: 'd>(
    machine: &'d Machine<'a>,
    arguments: impl IntoIterator<Item = Argument<'d, 'a>>,
) -> Vec<Finding> {
    let (mut waiting, mut seen, mut findings) = (Vec::from_iter(arguments), 0, Vec::new());
    while let Some((name, value, shape)) = waiting.pop().filter(|_| seen < MOST_VALUES) {
        seen += 1;
        let is_plain = !machine.libraries.converted.contains(&value.span());
        // A member of an enum stands as computed text, and the SDK skips what is empty.
        let is_text =
            value.origin.provenance == Provenance::Written && value.as_str().is_some_and(|text| !text.is_empty());
        let wants_dataclass = matches!(shape, Shape::Object(_) | Shape::Map(_)) && !shape.is_map_of_text();
        let (given, wanted, help) = match (machine.dict(value), shape) {
            (Some(object), Shape::Object(_)) if object.class.is_some() => {
                waiting.extend(fields(object, shape));
                continue;
            }
            (Some(dict), _) if wants_dataclass && dict.class.is_none() && !dict.entries.is_empty() => {
                ("a dict", "a dataclass", "build the SDK's class, or pass the dict to its `from_dict`")
            }
            (None, Shape::List(item)) => {
                waiting.extend(
                    machine.list(value).into_iter().flat_map(|list| &list.items).map(|own| (name, own, &**item)),
                );
                continue;
            }
            _ if is_text && wants_dataclass => ("text", "a dataclass", "build the SDK's class for this field"),
            (_, Shape::Text) if is_text && ENUM_FIELDS.contains(&name) => {
                ("text", "an enum", "use the member of the SDK's enum")
            }
            _ => continue,
        };
        if is_plain {
            let message = format!("the SDK wants {wanted} for {name}, and raises AttributeError on {given}");
            let mut finding = Finding::error(rule::INVALID_SPEC, value.span(), message).attribute(name).help(help);
            if value.origin.use_site() != value.span() {
                finding = finding.related(value.origin.use_site(), "used here");
            }
            findings.push(finding);
        }
    }
    findings
}

/// The fields of an object or the arguments of a call, each with its shape.
pub fn fields<'d, 'a>(object: &'d Dict<'a>, shape: &'d Shape) -> impl Iterator<Item = Argument<'d, 'a>> {
    object.entries.values().filter_map(move |(key, value)| Some((key.as_str()?, value, shape.field(key.as_str()?)?)))
}
