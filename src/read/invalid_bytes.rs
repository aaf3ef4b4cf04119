//! Values that hold bytes which were not valid text. What they were meant to be is unknown.

use crate::model::{Node, Resource, Unknown};
use crate::source::Sources;

pub(super) fn make_unknown(sources: &Sources, resources: &mut [Resource]) {
    if !sources.all_loaded().iter().any(|file| file.encoding.is_lossy) {
        return;
    }
    let is_damaged = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
    let mut replace = |node: &mut Node| {
        if node.as_str().is_some_and(is_damaged) {
            let hint = "it holds bytes that are not valid text, so its file must be saved as UTF-8";
            // The text is not quoted, since it may be a secret.
            node.value = Unknown::hinted("text with invalid bytes", hint).into();
        } else if let Some(map) = node.as_map_mut().filter(|map| map.keys().any(is_damaged)) {
            map.retain(|key, _| !is_damaged(key));
            map.open_if(true);
        }
    };
    for resource in resources {
        for spec in std::iter::once(&mut resource.spec).chain(&mut resource.facts.requests) {
            spec.visit_mut(&mut replace);
        }
    }
}
