//! Terraform's two syntaxes, native and JSON, as one tree.

mod json;
mod native;
mod repair;
mod template;

use std::sync::Arc;

pub use hcl_edit::expr::{BinaryOperator, UnaryOperator};
pub use native::{parse_expression, parse_template};
use rust_decimal::Decimal;

use crate::source::{SourceFile, Sources, Span, paths};
use crate::syntax::SyntaxError;

#[derive(Debug, Default)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: String,
    pub name_span: Span,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    /// The kind and the labels.
    pub header: Span,
    pub body: Body,
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub form: Form,
}

#[derive(Debug)]
pub enum Form {
    Null,
    Bool(bool),
    Number(Decimal),
    Text(Arc<str>),
    /// Something that cannot be represented, such as a number of forty digits.
    Opaque,
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    Template(Vec<Part>),
    Name(String),
    Traversal(Box<Expr>, Vec<Step>),
    Call(Call),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
}

#[derive(Debug)]
pub struct Call {
    pub name: String,
    pub arguments: Vec<Expr>,
    /// The last argument is followed by `...`.
    pub expands: bool,
}

#[derive(Debug)]
pub enum Step {
    Attribute(String),
    Index(Expr),
    /// `[*]`, which takes all the steps after it.
    Splat,
    /// `.*`, which takes only the attributes after it.
    AttributeSplat,
}

#[derive(Debug)]
pub enum Part {
    Literal(String),
    Value(Expr),
    If(Expr, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}

/// `for key, value in collection`.
#[derive(Debug)]
pub struct Loop {
    pub key: Option<String>,
    pub value: String,
    pub collection: Expr,
}

#[derive(Debug)]
pub struct For {
    pub over: Loop,
    pub key: Option<Expr>,
    pub value: Expr,
    pub groups: bool,
    pub condition: Option<Expr>,
}

pub fn parse_module_file(file: &SourceFile, sources: &Sources) -> Result<Body, SyntaxError> {
    if is_json(file) { json::parse_module_file(file, sources) } else { native::parse_body(file, sources) }
}

pub fn parse_variable_file(file: &SourceFile, sources: &Sources) -> Result<Body, SyntaxError> {
    if is_json(file) { json::parse_variable_file(file, sources) } else { native::parse_body(file, sources) }
}

fn is_json(file: &SourceFile) -> bool {
    paths::has_extension(&file.path, &["json"])
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn value(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.value)
    }

    /// How many arguments and blocks it holds, itself included.
    pub fn size(&self) -> usize {
        1 + self.attributes.len() + self.blocks.iter().map(|block| block.body.size()).sum::<usize>()
    }

    /// The value of an argument that must be a literal boolean, such as `sensitive`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        match &self.value(name)?.form {
            Form::Bool(flag) => Some(*flag),
            Form::Text(text) => text.parse().ok(),
            _ => None,
        }
    }
}

impl Block {
    pub fn label(&self, index: usize) -> &str {
        self.labels.get(index).map_or("", String::as_str)
    }

    /// The field that a nested block fills, whether or not it is `dynamic`.
    pub fn field(&self) -> &str {
        if self.kind == "dynamic" { self.label(0) } else { &self.kind }
    }
}

impl Expr {
    /// A literal string, or a bare name.
    pub fn word(&self) -> Option<&str> {
        match &self.form {
            Form::Text(text) => Some(text),
            Form::Name(name) => Some(name),
            _ => None,
        }
    }
}
