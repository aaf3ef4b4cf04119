//! Python text to a syntax tree, within a depth that is safe to walk.

use std::mem;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, InterpolatedStringElement, ModModule, Pattern, PySourceType, Stmt};
use ruff_python_parser::{Mode, lexer, parse_unchecked_source};
use ruff_text_size::TextRange;

use crate::model::{Map, Node, Provenance, Value};
use crate::source::Span;

/// The most levels of nesting in a file. Python itself gives up well before this.
const DEEPEST_TREE: usize = 1_000;

/// A tree, or the first fault. A tree that is too deep is a fault with no message.
pub fn parse(text: &str, source_type: PySourceType) -> Result<ModModule, (TextRange, Option<String>)> {
    if has_too_many_open_brackets(text) {
        return Err(Default::default());
    }
    let parsed = parse_unchecked_source(text, source_type);
    let fault = parsed
        .errors()
        .first()
        .map(|error| (error.location, Some(crate::syntax::uncapitalise(&error.error.to_string()))));
    let mut gauge = Depth::default();
    gauge.visit_body(&parsed.syntax().body);
    if gauge.is_passed {
        // Dropping it would recurse as deep as it goes.
        mem::forget(parsed);
        return Err(fault.unwrap_or_default());
    }
    fault.map_or_else(|| Ok(parsed.into_syntax()), Err)
}

/// The value of a Python literal, as `ast.literal_eval` gives it. Every part of it is placed at `span`.
pub fn literal(text: &str, span: Span) -> Option<Node> {
    fn convert(expression: &Expr, span: Span) -> Option<Node> {
        let content = match expression {
            Expr::NoneLiteral(_) => Value::Null,
            Expr::BooleanLiteral(flag) => flag.value.into(),
            Expr::NumberLiteral(number) => number.value.as_int()?.as_i64()?.into(),
            Expr::StringLiteral(text) => text.value.to_str().into(),
            Expr::List(list) => list.elts.iter().map(|item| convert(item, span)).collect::<Option<Vec<_>>>()?.into(),
            Expr::Dict(dict) => {
                let entries = dict
                    .items
                    .iter()
                    .map(|item| Some((convert(item.key.as_ref()?, span)?.to_text()?, convert(&item.value, span)?)));
                entries.collect::<Option<Map>>()?.into()
            }
            _ => return None,
        };
        Some(Node::with(content, span, Provenance::Computed))
    }
    match &parse(text.trim(), PySourceType::Python).ok()?.body[..] {
        [Stmt::Expr(statement)] => convert(&statement.value, span),
        _ => None,
    }
}

/// Whether brackets are nested too deeply to parse. Each level takes kilobytes of stack, and f-strings take quadratic
/// time.
fn has_too_many_open_brackets(text: &str) -> bool {
    // So few do no harm even if all are open at once, and most files are spared a second reading.
    const HARMLESS: usize = 5_000;
    if text.bytes().filter(|byte| matches!(byte, b'(' | b'[' | b'{')).count() <= HARMLESS {
        return false;
    }
    let (mut tokens, mut open) = (lexer::lex(text, Mode::Module), 0_usize);
    while open <= DEEPEST_TREE {
        match tokens.next_token() {
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => open += 1,
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => open = open.saturating_sub(1),
            TokenKind::EndOfFile => return false,
            _ => {}
        }
    }
    true
}

#[derive(Default)]
struct Depth {
    current: usize,
    is_passed: bool,
}

impl Depth {
    fn descend(&mut self, walk: impl FnOnce(&mut Self)) {
        self.is_passed |= self.current >= DEEPEST_TREE;
        if !self.is_passed {
            self.current += 1;
            walk(self);
            self.current -= 1;
        }
    }
}

impl<'a> Visitor<'a> for Depth {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.descend(|gauge| visitor::walk_stmt(gauge, statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.descend(|gauge| visitor::walk_expr(gauge, expression));
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.descend(|gauge| visitor::walk_pattern(gauge, pattern));
    }

    fn visit_interpolated_string_element(&mut self, element: &'a InterpolatedStringElement) {
        self.descend(|gauge| visitor::walk_interpolated_string_element(gauge, element));
    }
}
