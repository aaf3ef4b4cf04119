//! Templates, with their white space as Terraform leaves it.

use hcl_edit::template::{Directive, Element, Strip, Template};

use super::native::{Lowering, range};
use super::{Form, Loop, Part};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Quoted,
    /// A heredoc or a template file, in which `~` reaches no further than its own line.
    Lines,
    /// A `<<-` heredoc.
    IndentedLines,
}

impl Lowering<'_> {
    pub fn template(&self, template: &Template, layout: Layout) -> Form {
        let mut parts = self.parts(template, layout, Strip::None, Strip::None);
        if layout == Layout::IndentedLines {
            remove_shared_indent(&mut parts);
        }
        let literals = parts.iter().map(|part| if let Part::Literal(text) = part { Some(text.as_str()) } else { None });
        match literals.collect::<Option<String>>() {
            Some(text) => Form::Text(text.into()),
            None => Form::Template(parts),
        }
    }

    /// The parts of a template. `before` and `after` are the `~` markers of the directives around it.
    fn parts(&self, template: &Template, layout: Layout, before: Strip, after: Strip) -> Vec<Part> {
        let parts_of = |(index, element): (usize, &Element)| match element {
            Element::Literal(literal) => {
                let previous = index.checked_sub(1).and_then(|index| template.get(index));
                let before = previous.map_or(before, |element| markers(element).1);
                let after = template.get(index + 1).map_or(after, |element| markers(element).0);
                if layout == Layout::Quoted {
                    return stripped(vec![literal], before, after);
                }
                // The parser removes an indent by rules of its own, so the text is taken as written.
                let written =
                    self.text.get(range(literal)).unwrap_or_default().replace("$${", "${").replace("%%{", "%{");
                stripped(written.split_inclusive('\n').collect(), before, after)
            }
            Element::Interpolation(value) => vec![Part::Value(self.expr(&value.expr))],
            Element::Directive(directive) => vec![self.directive(directive, layout)],
        };
        template.iter().enumerate().flat_map(parts_of).collect()
    }

    fn directive(&self, directive: &Directive, layout: Layout) -> Part {
        match directive {
            Directive::If(choice) => {
                let (start, other, end) = (&choice.if_expr, choice.else_expr.as_ref(), choice.endif_expr.strip);
                let then = self.parts(&start.template, layout, start.strip, other.map_or(end, |other| other.strip));
                let otherwise = other.map(|other| self.parts(&other.template, layout, other.strip, end));
                Part::If(self.expr(&start.cond_expr), then, otherwise.unwrap_or_default())
            }
            Directive::For(repeat) => {
                let start = &repeat.for_expr;
                let over = Loop {
                    key: start.key_var.as_ref().map(|name| name.as_str().to_owned()),
                    value: start.value_var.as_str().to_owned(),
                    collection: self.expr(&start.collection_expr),
                };
                Part::For(over, self.parts(&start.template, layout, start.strip, repeat.endfor_expr.strip))
            }
        }
    }
}

/// The markers on an element's first and last braces.
fn markers(element: &Element) -> (Strip, Strip) {
    match element {
        Element::Literal(_) => (Strip::None, Strip::None),
        Element::Interpolation(value) => (value.strip, value.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => (choice.if_expr.strip, choice.endif_expr.strip),
            Directive::For(repeat) => (repeat.for_expr.strip, repeat.endfor_expr.strip),
        },
    }
}

fn stripped(mut lines: Vec<&str>, before: Strip, after: Strip) -> Vec<Part> {
    if let Some(first) = lines.first_mut().filter(|_| before.strip_end()) {
        *first = first.trim_start();
    }
    if let Some(last) = lines.last_mut().filter(|_| after.strip_start()) {
        *last = last.trim_end();
    }
    lines.into_iter().map(|line| Part::Literal(line.to_owned())).collect()
}

/// Removes the indent that all lines of a `<<-` heredoc share. Blank lines do not count, nor does a line that `~` has
/// joined to the one before.
fn remove_shared_indent(parts: &mut [Part]) {
    let mut tokens = Vec::new();
    flatten(parts, &mut tokens);
    let (mut line_starts, mut is_line_start) = (Vec::new(), true);
    for token in tokens {
        let ends_line = token.as_ref().is_some_and(|text| text.ends_with('\n'));
        let is_blank = ends_line && token.as_ref().is_some_and(|text| text.trim().is_empty());
        if is_line_start && !is_blank {
            let Some(text) = token else { return };
            line_starts.push(text);
        }
        is_line_start = ends_line;
    }
    let indent = line_starts.iter().map(|text| text.len() - text.trim_ascii_start().len()).min().unwrap_or(0);
    for text in line_starts {
        text.replace_range(..indent, "");
    }
}

/// The literals in written order, with `None` for each interpolation and each brace of a directive.
fn flatten<'a>(parts: &'a mut [Part], tokens: &mut Vec<Option<&'a mut String>>) {
    for part in parts {
        let bodies = match part {
            Part::Literal(text) => {
                tokens.push(Some(text));
                continue;
            }
            Part::Value(_) => Vec::new(),
            Part::If(_, then, otherwise) => vec![then, otherwise],
            Part::For(_, body) => vec![body],
        };
        tokens.push(None);
        for body in bodies {
            flatten(body, tokens);
            tokens.push(None);
        }
    }
}
