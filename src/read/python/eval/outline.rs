//! What is known of text that is partly unknown. A call to the REST API is told by the end of its address, and its host
//! is nearly always unknown.

use super::value::Opaque;
use super::{Call, Data, List, Machine, Value, strings};
use crate::source::Span;

/// Stands for an unknown part of some text.
pub const HOLE: char = '\0';
/// How many bytes are kept from the end of the text.
const LONGEST: usize = 200;

impl<'a> Value<'a> {
    /// The end of what `str()` gives, with a [`HOLE`] for each unknown part.
    pub fn outline(&self) -> String {
        match &self.data {
            Data::Text(text) => end_of(text).to_owned(),
            Data::Unknown(opaque) if !opaque.outline.is_empty() => opaque.outline.clone(),
            _ => self.to_text().unwrap_or_else(|| HOLE.into()),
        }
    }

    /// The unknown text that these pieces make, with a separator between them.
    pub(super) fn unknown_text<'v>(
        span: Span,
        pieces: impl IntoIterator<Item = &'v Self> + Clone,
        separator: &str,
    ) -> Self
    where
        'a: 'v,
    {
        let outlines: Vec<String> = pieces.clone().into_iter().map(Self::outline).collect();
        Self::outlined(span, pieces.into_iter().find_map(Self::hint), &outlines.join(end_of(separator)))
    }

    /// An unknown that keeps the end of this outline, if it may be part of a URL.
    fn outlined(span: Span, hint: Option<&'static str>, outline: &str) -> Self {
        let outline = Some(end_of(outline)).filter(|end| end.contains('/')).unwrap_or_default().to_owned();
        Opaque { outline, ..Opaque::new(span, hint) }.into_value()
    }

    pub(super) fn has_outline(&self) -> bool {
        matches!(&self.data, Data::Unknown(opaque) if !opaque.outline.is_empty())
    }

    fn with_holes(&self) -> Self {
        if self.as_number().is_some() { self.clone() } else { Self::text(self.outline(), self.span()) }
    }
}

impl<'a> Machine<'a> {
    /// `template % operand`, where some of the operand is unknown.
    pub(super) fn percent_outline(&mut self, template: &str, operand: &Value<'a>, span: Span) -> Option<Value<'a>> {
        let arguments = self.list(operand).map_or(Some(std::slice::from_ref(operand)), List::whole)?;
        let (hint, holed) = (arguments.iter().find_map(Value::hint), arguments.iter().map(Value::with_holes).collect());
        let holed = self.new_list(List::of(holed), span);
        Some(Value::outlined(span, hint, self.percent_format(template, &holed, span)?.as_str()?))
    }
}

/// `template.format(…)`, where some argument is unknown.
pub(super) fn format<'a>(template: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let mut holed = call.clone();
    let named = holed.named.entries.values_mut().map(|(_, value)| value);
    holed.positional.items.iter_mut().chain(named).for_each(|value| *value = value.with_holes());
    Some(Value::outlined(call.span, call.values().find_map(Value::hint), &strings::format(template, &holed)?))
}

fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST))..]
}
