//! The `${a.b[0].c}` references in a string.

use std::ops::Range;

pub(super) struct Reference<'a> {
    /// From the `$` to the `}`.
    pub range: Range<usize>,
    /// What stands between the braces.
    pub path: &'a str,
}

impl<'a> Reference<'a> {
    /// The keys and indexes along the path.
    pub fn steps(&self) -> Vec<&'a str> {
        self.path.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect()
    }

    pub fn root(&self) -> &'a str {
        self.path.split(['.', '[']).next().unwrap_or_default()
    }
}

pub(super) fn find(text: &str) -> impl Iterator<Item = Reference<'_>> {
    text.match_indices("${").filter_map(|(start, _)| {
        let rest = &text[start + 2..];
        let path = &rest[..rest.find(|c: char| !c.is_alphanumeric() && !"_-.[]".contains(c))?];
        let is_reference = rest[path.len()..].starts_with('}') && path.split('.').all(is_segment);
        is_reference.then(|| Reference { range: start..start + path.len() + 3, path })
    })
}

/// Whether the text is one reference and nothing else, and so takes the value with its type.
pub(super) fn is_whole(text: &str) -> bool {
    text.starts_with("${")
        && find(text).next().is_some_and(|reference| reference.range == (0..text.len()) || is_nested(text))
}

/// `${var.size_${bundle.target}}`, which is whole once its inner reference is replaced.
fn is_nested(text: &str) -> bool {
    let mut depth = 0_i32;
    let closes_at = text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'}' && depth == 0
    });
    closes_at == Some(text.len() - 1)
}

fn is_segment(segment: &str) -> bool {
    let mut parts = segment.split('[');
    let name = parts.next().unwrap_or_default();
    let is_index = |part: &str| part.strip_suffix(']').is_some_and(|digits| digits.parse::<usize>().is_ok());
    name.starts_with(char::is_alphabetic)
        && name.ends_with(char::is_alphanumeric)
        && !name.contains(']')
        && parts.all(is_index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_clis_form_is_a_reference() {
        let paths = |text| find(text).map(|reference| reference.path).collect::<Vec<_>>();
        assert_eq!(paths("$${var.x}-${var.menu.nodes[1]}/${var.größe}"), ["var.x", "var.menu.nodes[1]", "var.größe"]);
        assert_eq!(paths("${var.size_${bundle.target}}"), ["bundle.target"]);
        assert!(paths("${var._x} ${var.x_} ${ var.x } ${var.m[\"k\"]} ${X:-y} ${var.x").is_empty());
    }

    #[test]
    fn whole_means_nothing_else() {
        assert!(is_whole("${var.x}") && is_whole("${var.size_${bundle.target}}"));
        assert!(!is_whole("${var.x}${var.y}") && !is_whole("${var.x} ") && !is_whole("${X:-y}"));
    }
}
