//! JSON, YAML, CSV, Base64 and URL encoding.

use std::sync::Arc;

use data_encoding::BASE64;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Arguments;
use crate::model::{Node, Provenance};
use crate::read::terraform::gap::{Fault, Outcome};
use crate::read::terraform::value::{Data, Fields, Val};
use crate::source::Sources;
use crate::syntax::{self, SyntaxError};

pub(super) fn call(name: &str, arguments: &Arguments) -> Outcome<Option<Val>> {
    let data: Data = match name {
        "base64decode" => {
            let bytes =
                BASE64.decode(arguments.text(0)?.replace(['\r', '\n'], "").as_bytes()).map_err(|_| Fault::Error)?;
            String::from_utf8(bytes).map_err(|_| Fault::Error)?.into()
        }
        "base64encode" => BASE64.encode(arguments.text(0)?.as_bytes()).into(),
        "csvdecode" => decode_csv(arguments)?,
        "jsonencode" => Data::json(arguments.get(0)?.clone()),
        "urlencode" => encode_url(&arguments.text(0)?).into(),
        _ => return Ok(None),
    };
    Ok(Some(arguments.result(data)))
}

pub(super) fn decode_json(sources: &Sources, arguments: &Arguments) -> Outcome<Val> {
    let val = arguments.get(0)?;
    if let Data::Json(inner) = &val.data {
        return Ok(val.member(inner));
    }
    let text = val.text()?;
    let string = Node::with(&*text, val.span, val.provenance);
    let document = syntax::parse_embedded_json(&string, &sources.file(val.span.file)).map_err(|_| Fault::Error)?;
    // A comment or a trailing comma is an error to Terraform, and a repeated key is not.
    if text.trim().is_empty() || document.warnings.iter().any(|warning| warning.attribute.is_none()) {
        return Err(Fault::Error);
    }
    let decoded = Val::of_node(&document.root);
    let is_external = val.provenance == Provenance::External;
    Ok(val.member(&if is_external { decoded.placed_at(val.span, val.provenance) } else { decoded }))
}

pub(super) fn decode_yaml(sources: &Sources, arguments: &Arguments) -> Outcome<Val> {
    let val = arguments.get(0)?;
    let (text, holder) = (val.text()?, sources.file(val.span.file));
    let is_whole_file = *text == holder.text;
    let other = (!is_whole_file).then(|| holder.with_text(&text));
    let file = other.as_ref().unwrap_or(&holder);
    let fault = |error: SyntaxError| if syntax::is_alias_bomb(&error) { Fault::too_large() } else { Fault::Error };
    let mut root = syntax::parse_yaml(file).map_err(fault)?.root;
    // Terraform reads YAML 1.1.
    root.visit_mut(&mut |node| {
        let unquoted = node.as_str().filter(|word| *word == file.slice(node.span()));
        if let Some(flag) = unquoted.and_then(syntax::yaml_1_1_boolean) {
            node.value = flag.into();
        }
    });
    let root = if is_whole_file { root } else { root.placed_at(arguments.span, Provenance::Computed) };
    Ok(val.member(&Val::of_node(&root)))
}

fn decode_csv(arguments: &Arguments) -> Outcome<Data> {
    let text = arguments.text(0)?;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names: Vec<Arc<str>> = reader.headers().map_err(|_| Fault::Error)?.iter().map(Into::into).collect();
    let row = |record: csv::StringRecord| -> Fields {
        names.iter().cloned().zip(record.iter().map(|cell| arguments.result(cell))).collect()
    };
    let rows: Result<Vec<Fields>, _> = reader.records().map(|record| record.map(row)).collect();
    Ok(arguments.list(rows.map_err(|_| Fault::Error)?))
}

fn encode_url(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    utf8_percent_encode(text, ESCAPED).to_string().replace(' ', "+")
}
