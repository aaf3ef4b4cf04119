//! Raw calls to the REST API, through any HTTP client. They are recognised by their method and the end of their
//! address.

use super::{Handle, sdk, split_last};
use crate::model::Kind::{self, Pipeline};
use crate::model::{Finding, rule};
use crate::read::api;
use crate::read::python::eval::{Call, Data, HOLE, Machine, Value};
use crate::read::python::packages;
use crate::read::request::{ENDPOINTS, has_field};

/// The methods of a client that may send a spec.
pub const METHODS: [&str; 5] = ["post", "put", "request", "do", "Request"];

/// Libraries that stand in for a server, whose `json` is an answer.
const MOCKS: [&str; 4] = ["responses", "requests_mock", "respx", "httpretty"];

/// Whether a file holds the start of an address to which a spec may be sent. It need import nothing of Databricks.
pub fn starts_an_address(text: &str) -> bool {
    let may_lead_to_an_endpoint = |after: &str| {
        let after = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let written = after.split(|c: char| !(c.is_ascii_alphabetic() || "/-".contains(c))).next().unwrap_or_default();
        let written = written.trim_matches('/');
        written.starts_with("pipelines/") || ENDPOINTS.iter().any(|(end, ..)| end.starts_with(written))
    };
    text.split("api/2.").skip(1).any(may_lead_to_an_endpoint)
        || (text.contains("/api/{") && text.contains("databricks"))
}

/// Whether a file holds the end of an address to which a spec may be sent. The start may be in a module that it
/// imports.
pub fn ends_an_address(text: &str) -> bool {
    const ENDS: [&str; 7] = ["/create", "/submit", "/reset", "/edit", "/pipelines", "\"pipelines", "'pipelines"];
    ENDS.iter().any(|end| text.contains(end))
        || (starts_an_address(text) && ["create", "submit"].iter().any(|action| text.contains(action)))
}

pub fn call<'a>(machine: &mut Machine<'a>, path: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let (owner, name) = split_last(path);
    if packages::is_within(owner, "httpx") && name.ends_with("Client") {
        machine.libraries.base_urls.push(call.named.get("base_url")?.outline());
        return Some(Handle::HttpClient(machine.libraries.base_urls.len() - 1).at(call.span));
    }
    let is_client = match name {
        "do" => owner.ends_with("api_client") || owner.ends_with("ApiClient()"),
        "Request" => owner == "urllib.request",
        _ => METHODS.contains(&name) && !MOCKS.iter().any(|mock| packages::is_within(owner, mock)),
    };
    is_client.then(|| send(machine, "", name, call))?
}

/// A call on a client that has a `base_url`.
pub fn method<'a>(machine: &mut Machine<'a>, client: usize, name: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let base = format!("{}/", machine.libraries.base_urls[client]);
    send(machine, &base, name, call)
}

fn send<'a>(machine: &mut Machine<'a>, base: &str, name: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let (verb, url, body) = match name {
        "post" | "put" => {
            (name, call.argument(0, "url")?, body(call, call.at(1).filter(|it| !it.is_none()).or(call.at(2))))
        }
        "request" => (call.argument(0, "method")?.as_str()?, call.argument(1, "url")?, body(call, None)),
        "do" => (call.argument(0, "method")?.as_str()?, call.argument(1, "path")?, body(call, None)),
        "Request" => {
            let verb = call.named.get("method").map_or(Some("post"), Value::as_str)?;
            (verb, call.argument(0, "url")?, body(call, call.at(1)))
        }
        _ => return None,
    };
    let (kind, action) = endpoint(verb, &(base.to_owned() + &url.outline()))?;
    let body = body.or_else(|| call.named.open.then(|| Value::unknown(call.span)))?;
    let is_text = matches!(body.data, Data::Text(_) | Data::Json(_));
    let body = if is_text { machine.loads(&body).unwrap_or_else(|| Value::unknown(body.span())) } else { body };
    let mut spec = machine.export(&body);
    let id = spec.remove(kind.id_field());
    if action == "reset" && spec.as_map().is_some() {
        spec = spec.remove("new_settings")?;
    }
    if spec.as_map().is_none() {
        let message = format!("the request for this {kind} is made when the code runs, so it was not checked");
        let hint = spec.as_unknown().and_then(|unknown| unknown.hint.clone());
        machine.outcome.findings.push(Finding::note(rule::NOT_ANALYSED, call.span, message).help_if(hint));
        return Some(Value::unknown(call.span));
    }
    // Another service may have the same address, and a mock gives an answer that holds only an id.
    if !spec.fields().any(|(key, _)| has_field(kind, key)) {
        return None;
    }
    api::make_placeholders_unknown(&mut spec);
    Some(sdk::send(machine, kind, action, (id, spec), Vec::new(), call.span))
}

fn body<'a>(call: &Call<'a>, positional: Option<&Value<'a>>) -> Option<Value<'a>> {
    ["json", "body", "data", "content"].iter().find_map(|name| call.named.given(name)).or(positional).cloned()
}

/// The kind and the action of a request, given the outline of its address.
fn endpoint(verb: &str, address: &str) -> Option<(Kind, &'static str)> {
    let path = address.split('?').next().unwrap_or_default();
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let is_version = |part: &str| matches!(part.as_bytes(), [b'2', b'.', b'0'..=b'9']) || part.ends_with(HOLE);
    let is_root = |pair: &[&str]| pair[0].trim_start_matches(HOLE) == "api" && is_version(pair[1]);
    let rest = &parts[parts.windows(2).rposition(is_root)? + 2..];
    if verb.eq_ignore_ascii_case("put") {
        return matches!(rest, ["pipelines", _]).then_some((Pipeline, "edit"));
    }
    let found = ENDPOINTS.iter().find(|(end, ..)| verb.eq_ignore_ascii_case("post") && *end == rest.join("/"));
    found.map(|(_, kind, action)| (*kind, *action))
}
