//! Turning blocks and values into the [`Node`]s that a spec is made of.

use indexmap::IndexMap;

use super::{Evaluator, Scope};
use crate::model::{DEFINITION_FIELDS, Map, Node, Provenance, Unknown, Value};
use crate::read::terraform::gap::{Gap, Outcome};
use crate::read::terraform::syntax::{Block, Body, Expr};
use crate::read::terraform::value::{Data, Val};
use crate::source::Span;

/// The arguments and blocks of a resource that Terraform reads itself, and does not pass to the provider.
const META_ARGUMENTS: &[&str] =
    &["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection", "timeouts"];

impl Evaluator<'_> {
    /// The arguments that Terraform passes to the provider for one instance of a resource.
    pub fn export_resource(&mut self, block: &Block, scope: &Scope) -> Node {
        self.export_body(&block.body, block.header, scope, META_ARGUMENTS)
    }

    /// A body as an object, in which each type of nested block is a list.
    fn export_body(&mut self, body: &Body, header: Span, scope: &Scope, skipped: &[&str]) -> Node {
        let mut fields = Map::default();
        for attribute in body.attributes.iter().filter(|attribute| !skipped.contains(&attribute.name.as_str())) {
            fields.insert(
                &attribute.name,
                attribute.name_span,
                self.export_argument(&attribute.name, &attribute.value, scope),
            );
        }
        let mut by_field: IndexMap<&str, Vec<&Block>> = IndexMap::new();
        for block in body.blocks.iter().filter(|block| !skipped.contains(&block.field())) {
            by_field.entry(block.field()).or_default().push(block);
        }
        for (name, blocks) in by_field {
            // In the JSON syntax the static blocks are an argument.
            let written =
                fields.get(name).map(|node| if node.is_list() { node.items().to_vec() } else { vec![node.clone()] });
            fields.insert(name, blocks[0].header, self.export_blocks(&blocks, written.unwrap_or_default(), scope));
        }
        Node::new(fields, header)
    }

    fn export_blocks(&mut self, blocks: &[&Block], mut items: Vec<Node>, scope: &Scope) -> Node {
        for block in blocks {
            if block.kind != "dynamic" {
                items.push(self.export_body(&block.body, block.header, scope, &[]));
                continue;
            }
            match self.export_dynamic(block, scope) {
                Ok(generated) => items.extend(generated),
                Err(fault) => {
                    let span = block.body.value("for_each").map_or(block.header, |collection| collection.span);
                    return self.export(&Val::computed(fault.into_gap(), span));
                }
            }
        }
        Node::new(items, blocks[0].header)
    }

    fn export_dynamic(&mut self, block: &Block, scope: &Scope) -> Outcome<Vec<Node>> {
        let content = block.body.blocks.iter().find(|nested| nested.kind == "content");
        let (Some(collection), Some(content)) = (block.body.value("for_each"), content) else { return Ok(Vec::new()) };
        let iterator = block.body.value("iterator").and_then(Expr::word).unwrap_or(block.label(0));
        let pairs = self.eval(collection, scope)?.pairs()?;
        let generate = |(key, value)| {
            self.spend(content.body.size(), block.header)?;
            Ok(self.export_body(&content.body, block.header, &scope.with_pair(iterator, key, value), &[]))
        };
        pairs.into_iter().map(generate).collect()
    }

    fn export_argument(&mut self, name: &str, expr: &Expr, scope: &Scope) -> Node {
        let mut val = self.value(expr, scope);
        if val.weight() > 1
            && let Err(fault) = self.spend(val.weight(), expr.span)
        {
            val = Val::computed(fault.into_gap(), expr.span);
        }
        let holds_rules = DEFINITION_FIELDS.contains(&name);
        match &val.data {
            Data::Json(rules) if holds_rules && matches!(rules.data, Data::Object(_)) => {
                self.export(&val.member(rules))
            }
            _ => self.export(&val),
        }
    }

    /// A value as a node, which records the references that led to it.
    pub fn export(&self, val: &Val) -> Node {
        let value: Value = match &val.data {
            Data::Null => Value::Null,
            Data::Bool(flag) => (*flag).into(),
            Data::Number(number) => (*number).into(),
            Data::Id(reference) => Value::Ref(reference.clone()),
            Data::Unknown(gap) => self.export_unknown(gap, val.span),
            Data::List(list) | Data::Set(list) => {
                list.members.iter().map(|item| self.export(&val.member(item))).collect::<Vec<_>>().into()
            }
            Data::Object(object) => {
                let mut map = Map::default();
                for (key, member) in &object.members {
                    let node = self.export(&val.member(member));
                    let key_span = member.key_span.filter(|_| member.provenance != Provenance::External);
                    map.insert(key, key_span.unwrap_or(node.span()), node);
                }
                map.into()
            }
            _ => val
                .text()
                .map_or_else(|fault| self.export_unknown(&fault.into_gap(), val.span), |text| Value::Text(text.into())),
        };
        let mut node = Node::with(value, val.span, val.provenance);
        // A value that is not written in any file is shown where it is used.
        if node.is_unknown() || val.provenance == Provenance::External {
            node.origin.span = val.trail.last().copied().unwrap_or(val.span);
        } else {
            for span in &val.trail {
                node.origin.pass(*span);
            }
        }
        node
    }

    fn export_unknown(&self, gap: &Gap, span: Span) -> Value {
        /// More words than an unknown's source has room for.
        const MOST_WORDS: usize = 200;
        let sources = self.context.sources;
        let written = || {
            if sources.secrets_in(span.file).iter().any(|secret| span.contains(*secret) || secret.contains(span)) {
                return "a sensitive value".to_owned();
            }
            sources.file(span.file).slice(span).split_whitespace().take(MOST_WORDS).collect::<Vec<_>>().join(" ")
        };
        let unknown = Unknown::of_expression(&gap.name.clone().unwrap_or_else(written), gap.hint.as_deref());
        Unknown { lookup: gap.lookup.clone(), node_query: gap.node_query, ..unknown }.into()
    }
}
