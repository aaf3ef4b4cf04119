//! The JSON syntax: a block is an object or a list of them, and a string is a template.

use std::ops::Range;

use super::{Attribute, Block, Body, Expr, Form, native};
use crate::model::{Map, Node, Value};
use crate::source::{SourceFile, Sources, Span};
use crate::syntax::{self, SyntaxError};

const COMMENT: &str = "//";

/// The blocks that matter here, with their number of labels.
const TOP_LEVEL: &[(&str, usize)] =
    &[("resource", 2), ("data", 2), ("module", 1), ("variable", 1), ("output", 1), ("locals", 0), ("provider", 1)];

pub(super) fn parse_module_file(file: &SourceFile, sources: &Sources) -> Result<Body, SyntaxError> {
    let root = syntax::parse_json(file)?.root;
    let lowering = Lowering { file, sources };
    let mut body = Body::default();
    for (kind, span, node) in entries(&root) {
        if let Some((_, labels)) = TOP_LEVEL.iter().find(|(known, _)| *known == kind) {
            lowering.blocks(kind, *labels, &[], span, node, &mut body.blocks);
        }
    }
    Ok(body)
}

pub(super) fn parse_variable_file(file: &SourceFile, sources: &Sources) -> Result<Body, SyntaxError> {
    let root = syntax::parse_json(file)?.root;
    let lowering = Lowering { file, sources };
    let attribute = |(name, name_span, node): (&str, Span, &Node)| Attribute {
        name: name.to_owned(),
        name_span,
        value: lowering.expr(node, Strings::Literal),
    };
    Ok(Body { attributes: entries(&root).map(attribute).collect(), blocks: Vec::new() })
}

#[derive(Clone, Copy, PartialEq)]
enum Strings {
    Literal,
    Templates,
    Expressions,
}

struct Lowering<'a> {
    file: &'a SourceFile,
    sources: &'a Sources,
}

impl Lowering<'_> {
    fn blocks(&self, kind: &str, depth: usize, labels: &[String], header: Span, node: &Node, out: &mut Vec<Block>) {
        if node.is_list() {
            for item in node.items() {
                self.blocks(kind, depth, labels, item.span(), item, out);
            }
        } else if labels.len() < depth {
            for (label, span, inner) in entries(node) {
                self.blocks(kind, depth, &[labels, &[label.to_owned()]].concat(), span, inner, out);
            }
        } else {
            out.push(Block { kind: kind.to_owned(), labels: labels.to_vec(), header, body: self.body(kind, node) });
        }
    }

    /// The body of a block. JSON does not tell a nested block from an argument, so only what involves `dynamic` is read
    /// as a block.
    fn body(&self, kind: &str, node: &Node) -> Body {
        let mut body = Body::default();
        let nests = !matches!(kind, "locals" | "variable" | "module" | "output");
        for (name, name_span, value) in entries(node) {
            if nests && name == "dynamic" {
                self.blocks(name, 1, &[], name_span, value, &mut body.blocks);
            } else if nests && ((kind == "dynamic" && name == "content") || holds_dynamic(value)) {
                self.blocks(name, 0, &[], name_span, value, &mut body.blocks);
            } else {
                let strings = match (kind, name) {
                    ("variable", "type") => Strings::Expressions,
                    ("variable", _) => Strings::Literal,
                    _ => Strings::Templates,
                };
                body.attributes.push(Attribute { name: name.to_owned(), name_span, value: self.expr(value, strings) });
            }
        }
        body
    }

    fn expr(&self, node: &Node, strings: Strings) -> Expr {
        let form = match &node.value {
            Value::Null => Form::Null,
            Value::Bool(flag) => Form::Bool(*flag),
            Value::Number(number) => Form::Number(number.decimal()),
            Value::Text(text) => return self.string(text, node.span(), strings),
            Value::List(items) => Form::List(items.iter().map(|item| self.expr(item, strings)).collect()),
            Value::Map(_) => {
                let pair = |(key, span, value)| (self.string(key, span, strings), self.expr(value, strings));
                Form::Object(entries(node).map(pair).collect())
            }
            Value::Unknown(_) | Value::Ref(_) => Form::Opaque,
        };
        Expr { span: node.span(), form }
    }

    fn string(&self, text: &str, span: Span, strings: Strings) -> Expr {
        let has_no_escapes = span.range().len() == text.len() + 2;
        let start = span.start as usize + 1;
        let locate = |range: Range<usize>| {
            if has_no_escapes { self.file.span(start + range.start..start + range.end) } else { span }
        };
        let parsed = match strings {
            Strings::Expressions => native::parse_expression(text, &locate, self.sources),
            Strings::Templates if text.contains("${") || text.contains("%{") => {
                native::parse_template(text, &locate, self.sources)
            }
            _ => return Expr { span, form: Form::Text(text.into()) },
        };
        Expr { span, form: parsed.map_or(Form::Opaque, |expr| expr.form) }
    }
}

fn entries(node: &Node) -> impl Iterator<Item = (&str, Span, &Node)> {
    let entries = node.as_map().into_iter().flat_map(Map::entries);
    entries.filter(|(key, _)| *key != COMMENT).map(|(key, entry)| (key, entry.key_span, &entry.node))
}

fn holds_dynamic(node: &Node) -> bool {
    let mut found = false;
    node.visit(&mut |inner| found |= inner.get("dynamic").is_some_and(|blocks| !blocks.is_scalar()));
    found
}
