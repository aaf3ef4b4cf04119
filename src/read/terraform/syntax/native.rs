//! The native syntax, parsed by `hcl-edit`.

use std::ops::Range;

use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, TraversalOperator};
use hcl_edit::{parser, structure};

use super::template::Layout;
use super::{Attribute, Block, Body, Call, Expr, For, Form, Loop, Step, repair};
use crate::model::{Finding, parse_number, rule};
use crate::source::{SourceFile, Sources, Span};
use crate::syntax::{SyntaxError, likely_cause};

/// Finds the place in a file of a range of the parsed text.
pub type Locate<'a> = &'a dyn Fn(Range<usize>) -> Span;

pub fn parse_body(file: &SourceFile, sources: &Sources) -> Result<Body, SyntaxError> {
    let (body, renamed_keys) = repair::parse(&file.text, parser::parse_body).map_err(|error| {
        let at = error.location().offset();
        let message = format!("not valid Terraform: {}", describe(error.message()));
        Box::new(
            Finding::error(rule::SYNTAX_ERROR, file.span(at..at + 1), message).help_if(likely_cause(&file.text, at)),
        )
    })?;
    Ok(Lowering { text: &file.text, locate: &|range| file.span(range), renamed_keys, sources }.body(&body))
}

pub fn parse_expression(text: &str, locate: Locate<'_>, sources: &Sources) -> Option<Expr> {
    let (expression, renamed_keys) = repair::parse(text, parser::parse_expr).ok()?;
    Some(Lowering { text, locate, renamed_keys, sources }.expr(&expression))
}

pub fn parse_template(text: &str, locate: Locate<'_>, sources: &Sources) -> Option<Expr> {
    let template = parser::parse_template(text).ok()?;
    let form = Lowering { text, locate, renamed_keys: Vec::new(), sources }.template(&template, Layout::Lines);
    Some(Expr { span: locate(0..text.len()), form })
}

/// The parser's message, without its long list of the characters that may start an expression.
fn describe(message: &str) -> &str {
    if message.starts_with("invalid expression") { "expected a value" } else { message }
}

pub(super) struct Lowering<'a> {
    /// The text as it is written, before any repair.
    pub text: &'a str,
    locate: Locate<'a>,
    renamed_keys: Vec<Range<usize>>,
    sources: &'a Sources,
}

impl Lowering<'_> {
    fn body(&self, body: &structure::Body) -> Body {
        let attribute = |attribute: &structure::Attribute| {
            let value = self.expr(&attribute.value);
            let name_span = hcl_edit::Span::span(&attribute.key).map_or(value.span, self.locate);
            Attribute { name: attribute.key.as_str().to_owned(), name_span, value }
        };
        Body {
            attributes: body.attributes().map(attribute).collect(),
            blocks: body.blocks().map(|block| self.block(block)).collect(),
        }
    }

    fn block(&self, block: &structure::Block) -> Block {
        let kind = range(&block.ident);
        let end = block.labels.last().map_or(kind.end, |label| range(label).end.max(kind.end));
        Block {
            kind: block.ident.as_str().to_owned(),
            labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
            header: (self.locate)(kind.start..end),
            body: self.body(&block.body),
        }
    }

    pub fn expr(&self, expression: &Expression) -> Expr {
        let mut range = range(expression);
        let form = match expression {
            Expression::Null(_) => Form::Null,
            Expression::Bool(flag) => Form::Bool(*flag.value()),
            // The parser holds a fraction as a float.
            Expression::Number(number) => {
                let written = self.text.get(range.clone()).and_then(parse_number);
                written.or_else(|| parse_number(&number.value().to_string())).map_or(Form::Opaque, Form::Number)
            }
            Expression::String(text) => Form::Text(text.as_str().into()),
            Expression::Array(items) => Form::List(items.iter().map(|item| self.expr(item)).collect()),
            Expression::Object(object) => {
                Form::Object(object.iter().map(|(key, value)| (self.key(key), self.expr(value.expr()))).collect())
            }
            Expression::StringTemplate(template) => self.template(template, Layout::Quoted),
            Expression::HeredocTemplate(heredoc) => {
                let is_indented = self.text.get(range.clone()).is_some_and(|text| text.starts_with("<<-"));
                self.template(&heredoc.template, if is_indented { Layout::IndentedLines } else { Layout::Lines })
            }
            Expression::Parenthesis(inner) => return self.expr(inner.inner()),
            Expression::Variable(name) => Form::Name(name.as_str().to_owned()),
            Expression::Conditional(choice) => {
                let parts = [&choice.cond_expr, &choice.true_expr, &choice.false_expr];
                Form::Conditional(Box::new(parts.map(|part| self.expr(part))))
            }
            Expression::FuncCall(call) => Form::Call(self.call(call)),
            Expression::Traversal(traversal) => {
                let steps = traversal.operators.iter().map(|operator| self.step(operator.value(), &range));
                Form::Traversal(Box::new(self.expr(&traversal.expr)), steps.collect())
            }
            Expression::UnaryOp(unary) => Form::Unary(*unary.operator.value(), Box::new(self.expr(&unary.expr))),
            Expression::BinaryOp(binary) => {
                range = outer_range(expression);
                let operands = [&binary.lhs_expr, &binary.rhs_expr].map(|operand| self.expr(operand));
                Form::Binary(*binary.operator.value(), Box::new(operands))
            }
            Expression::ForExpr(comprehension) => Form::For(Box::new(self.comprehension(comprehension))),
        };
        Expr { span: (self.locate)(range), form }
    }

    fn key(&self, key: &ObjectKey) -> Expr {
        let name = match key {
            ObjectKey::Expression(null @ Expression::Null(_)) => {
                return Expr { form: Form::Text("null".into()), ..self.expr(null) };
            }
            ObjectKey::Expression(expression) => return self.expr(expression),
            ObjectKey::Ident(name) => name,
        };
        let range = range(key);
        let written = self.renamed_keys.iter().find(|renamed| renamed.start == range.start);
        let name = written.map_or(name.as_str(), |renamed| self.text[renamed.clone()].trim_matches('"'));
        Expr { span: (self.locate)(range), form: Form::Text(name.into()) }
    }

    fn call(&self, call: &FuncCall) -> Call {
        let names = call.name.namespace.iter().chain([&call.name.name]).map(|name| name.as_str());
        let name = names.collect::<Vec<_>>().join("::");
        let arguments: Vec<Expr> = call.args.iter().map(|argument| self.expr(argument)).collect();
        if name == "sensitive" {
            let is_reference = |argument: &&Expr| matches!(argument.form, Form::Name(_) | Form::Traversal(..));
            arguments
                .iter()
                .filter(|found| !is_reference(found))
                .for_each(|found| self.sources.mark_secret(found.span));
        }
        Call { name, arguments, expands: call.args.expand_final() }
    }

    fn step(&self, operator: &TraversalOperator, within: &Range<usize>) -> Step {
        match operator {
            TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().to_owned()),
            TraversalOperator::Index(index) => Step::Index(self.expr(index)),
            TraversalOperator::LegacyIndex(index) => {
                Step::Index(Expr { span: (self.locate)(within.clone()), form: Form::Number((*index.value()).into()) })
            }
            TraversalOperator::FullSplat(_) => Step::Splat,
            TraversalOperator::AttrSplat(_) => Step::AttributeSplat,
        }
    }

    fn comprehension(&self, comprehension: &ForExpr) -> For {
        let intro = &comprehension.intro;
        For {
            over: Loop {
                key: intro.key_var.as_ref().map(|name| name.as_str().to_owned()),
                value: intro.value_var.as_str().to_owned(),
                collection: self.expr(&intro.collection_expr),
            },
            key: comprehension.key_expr.as_ref().map(|key| self.expr(key)),
            value: self.expr(&comprehension.value_expr),
            groups: comprehension.grouping,
            condition: comprehension.cond.as_ref().map(|condition| self.expr(&condition.expr)),
        }
    }
}

pub(super) fn range(spanned: &impl hcl_edit::Span) -> Range<usize> {
    spanned.span().unwrap_or_default()
}

/// The range of an expression. The parser gives none to an operation inside a chain such as `a + b + c`.
fn outer_range(expression: &Expression) -> Range<usize> {
    match (hcl_edit::Span::span(expression), expression) {
        (None, Expression::BinaryOp(binary)) => outer_range(&binary.lhs_expr).start..outer_range(&binary.rhs_expr).end,
        (range, _) => range.unwrap_or_default(),
    }
}
