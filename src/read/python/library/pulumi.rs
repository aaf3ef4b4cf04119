//! Pulumi programs: resources, their `Args` classes, and the configuration of the stack being read.

use super::{Handle, Intent, classes, declared, split_last};
use crate::model::{Kind, parse_number};
use crate::read::pulumi::{Declaration, SET_IN_A_STACK, kind_of_class};
use crate::read::python::eval::{Call, Data, Machine, Value};
use crate::read::python::packages;
use crate::source::Span;

const SECRET: &str = "it is a secret";

pub fn call<'a>(machine: &mut Machine<'a>, path: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let stack = machine.libraries.stack;
    match path {
        "pulumi.get_stack" => return Some(Value::text(stack.name.as_deref()?, call.span)),
        "pulumi.get_project" => return Some(Value::text(stack.project.as_deref()?, call.span)),
        "pulumi.Output.from_input" => return call.at(0).cloned(),
        "pulumi.Output.secret" => {
            call.values().for_each(|secret| machine.files.sources.mark_secret(secret.span()));
            // Its source ends before the argument, so that no report repeats it.
            let end = call.values().next().map_or(call.span.end, |secret| secret.origin.use_site().start);
            return Some(Value::hinted(Span { end: end.clamp(call.span.start, call.span.end), ..call.span }, SECRET));
        }
        "pulumi.Config" | "pulumi.config.Config" => {
            machine.libraries.configs.push(call.argument(0, "name").filter(|name| !name.is_none()).cloned());
            return Some(Handle::Config(machine.libraries.configs.len() - 1).at(call.span));
        }
        _ => {}
    }
    let (module, class) = split_last(path);
    if !packages::is_within(module, packages::PULUMI) || !class.starts_with(char::is_uppercase) || path.contains('(') {
        return None;
    }
    match kind_of_class(class) {
        Some(kind) => Some(declare(machine, kind, call)),
        // With a name in front it is some other resource, whose outputs are unknown.
        None if call.argument(0, "resource_name").is_some() => None,
        None => Some(classes::object(machine, class, call.bind(&[]), call.span)),
    }
}

fn declare<'a>(machine: &mut Machine<'a>, kind: Kind, call: &Call<'a>) -> Value<'a> {
    let mut inputs = call.bind(&["resource_name", "args", "opts"]);
    let name = inputs.remove("resource_name").and_then(|name| name.as_str().map(str::to_owned));
    let name = name.unwrap_or_else(|| super::stem(machine, call.span));
    inputs.remove("opts");
    // The second argument is the options where the inputs are keywords.
    let is_options = |second: &Value<'a>| second.is_none() || second.path().starts_with("pulumi.ResourceOptions");
    let whole = inputs.remove("args").filter(|second| !is_options(second) && inputs.entries.is_empty());
    let spec = match &whole {
        Some(args) => {
            inputs = machine.entries(args);
            machine.export(args)
        }
        None => machine.export_arguments(inputs.clone(), call.span),
    };
    let declaration = Declaration { kind, name: name.clone(), inputs: spec, span: call.span };
    let (libraries, findings) = (&machine.libraries, &mut machine.outcome.findings);
    let resource = declaration.into_resource(&libraries.project, libraries.stack, machine.files.sources, findings);
    declared::declare(machine, resource, Intent::Create);
    machine.libraries.create(kind, name, Some(inputs), call.span)
}

/// Evaluates `get` or `require` of a `pulumi.Config`, or one of their typed forms.
pub fn config<'a>(machine: &mut Machine<'a>, config: usize, method: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let span = call.span;
    let wanted_type = method.strip_prefix("get").or_else(|| method.strip_prefix("require"))?;
    if wanted_type.starts_with("_secret") {
        return Some(Value::hinted(span, SECRET));
    }
    let namespace = match &machine.libraries.configs[config] {
        Some(namespace) => Some(namespace.as_str()?),
        None => None,
    };
    let Some(node) = machine.libraries.stack.config(namespace, call.argument(0, "key")?.as_str()?, span) else {
        let default = call.argument(1, "default").cloned().unwrap_or_else(|| Value::computed(Data::None, span));
        return Some(if method.starts_with("get") { default } else { Value::hinted(span, SET_IN_A_STACK) });
    };
    if let Some(unknown) = node.as_unknown() {
        return Some(Value::hinted(span, if unknown.hint.is_some() { SET_IN_A_STACK } else { SECRET }));
    }
    let value = machine.import_node(&node);
    let data = match wanted_type {
        "" => Data::Text(node.to_text()?.into()),
        "_int" => Data::Int(node.as_integer()?),
        "_float" => Data::Float(parse_number(&node.to_text()?)?),
        "_bool" => Data::Bool(node.as_bool()?),
        "_object" if node.as_str().is_some() => return machine.loads(&value),
        "_object" => return Some(value),
        _ => return None,
    };
    Some(Value { data, ..value })
}
