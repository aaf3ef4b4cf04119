//! Whether a call on a client, or a Pulumi resource, is a new resource or another version of an earlier one.

use rustc_hash::FxHashMap;

use crate::model::{Finding, Kind, Node, Resource, rule};
use crate::read::python::eval::{Machine, Mark};
use crate::source::Span;

/// The calls that have declared resources so far, by kind and key.
pub type Declared = FxHashMap<(Kind, String), Vec<Earlier>>;

pub struct Earlier {
    span: Span,
    mark: Mark,
    name: Option<Node>,
    id: Option<String>,
    one_time: bool,
    intent: Intent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Create,
    /// Replaces the spec of a resource that is there already.
    Edit,
    /// Replaces the spec of the resource with this key that the program itself has created.
    EditOwn,
}

pub fn declare(machine: &mut Machine<'_>, mut resource: Resource, intent: Intent) {
    let spec = &resource.spec;
    let name = spec.get(resource.kind.name_field()).cloned();
    // However often it is edited, a resource that the call names is one.
    let is_one = intent == Intent::EditOwn || (intent == Intent::Edit && resource.kind.name_in(spec).is_some());
    let (id, one_time) = (resource.facts.id.clone(), resource.facts.one_time);
    let call = Earlier { span: resource.span, mark: machine.mark(), name, id, one_time, intent };
    if machine.is_repeating() && !is_one {
        resource.facts.uncounted = true;
        let message = format!("this {} is made in a loop of unknown length, so it was read as one", resource.kind);
        let note = Finding::note(rule::NOT_ANALYSED, resource.span, message);
        machine.outcome.findings.push(note.help("loop over values that are written in the code").about(&resource));
    }
    let key = (resource.kind, resource.key.clone());
    let namesakes = machine.libraries.declared.get(&key).map_or(&[][..], Vec::as_slice);
    let first =
        namesakes.iter().rfind(|earlier| is_same(machine, earlier, &call)).map(|first| (first.span, first.mark));
    machine.charge(namesakes.len() / 16);
    match first {
        Some((_, mark)) => machine.pass(mark),
        None => machine.libraries.declared.entry(key).or_default().push(call),
    }
    super::record(machine, resource, first.map(|(span, _)| span));
}

/// Whether two calls with the same kind and key are about the same resource.
fn is_same(machine: &Machine<'_>, earlier: &Earlier, call: &Earlier) -> bool {
    let ids_differ = earlier.id.as_ref().zip(call.id.as_ref()).is_some_and(|(theirs, ours)| theirs != ours);
    if ids_differ || earlier.one_time != call.one_time {
        return false;
    }
    let either_edits = earlier.intent != Intent::Create || call.intent != Intent::Create;
    // An unknown name may differ from one edit to the next, but a create beside an edit is meant as one resource.
    let is_telling = |name: &Node| !name.is_unknown() || earlier.intent != call.intent;
    let are_alternatives = !machine.may_have_passed(earlier.mark);
    call.intent == Intent::EditOwn
        || are_alternatives
        || (either_edits && call.name.as_ref().is_some_and(is_telling) && call.name == earlier.name)
}
