//! The configuration in a plan, which says where a value that is not yet known will come from.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Entry, text};
use crate::model::{Kind, Node, Reference};
use crate::read::provider;

const MOST_STEPS: usize = 500;

pub(super) struct Configuration<'a> {
    root_module: Option<&'a Node>,
    /// The instances of each resource block, by module address, type and name.
    instances: FxHashMap<[&'a str; 3], Vec<&'a Entry<'a>>>,
}

/// A name in an address, with the index after it: `team` and `["a"]`.
#[derive(Clone, Copy)]
struct Segment<'a> {
    name: &'a str,
    index: &'a str,
}

/// One search for the resources of a kind that an expression may be the id of.
struct Search<'a> {
    configuration: &'a Configuration<'a>,
    kind: Kind,
    keys: BTreeSet<String>,
    steps: usize,
}

impl<'a> Configuration<'a> {
    pub fn new(plan: &'a Node, entries: &'a [Entry<'a>]) -> Self {
        let mut instances: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for entry in entries {
            instances
                .entry([entry.module, text(entry.node, "type"), text(entry.node, "name")])
                .or_default()
                .push(entry);
        }
        Self { root_module: plan.at("configuration.root_module"), instances }
    }

    pub fn expressions_of(&self, entry: &Entry<'_>) -> Option<&'a Node> {
        let is_same =
            |found: &&Node| ["name", "type", "mode"].iter().all(|key| text(found, key) == text(entry.node, key));
        self.module(&calls(entry.module))?.items_of("resources").iter().find(is_same)?.get("expressions")
    }

    /// The resource whose id an expression gives, if its references end at exactly one.
    pub fn link(&self, from: &Entry<'_>, expression: &Node, kind: Kind) -> Option<Reference> {
        let mut search = Search { configuration: self, kind, keys: BTreeSet::new(), steps: 0 };
        search.follow(&calls(from.module), expression)?;
        let key = search.keys.pop_first()?;
        search.keys.is_empty().then_some(Reference { kind, key })
    }

    fn module(&self, path: &[Segment<'_>]) -> Option<&'a Node> {
        path.iter()
            .try_fold(self.root_module?, |module, call| module.get("module_calls")?.get(call.name)?.get("module"))
    }
}

impl Search<'_> {
    /// Follows the references of an expression. It gives `None` at one that a plan does not show, such as a local.
    fn follow(&mut self, path: &[Segment<'_>], expression: &Node) -> Option<()> {
        let references: Vec<&str> = expression.items_of("references").iter().filter_map(Node::as_str).collect();
        self.steps += references.len();
        if self.steps > MOST_STEPS {
            return None;
        }
        // A plan lists `a.b.id` together with `a.b`, and only the longest form counts.
        let extends =
            |longer: &str, start: &str| longer.strip_prefix(start).is_some_and(|rest| rest.starts_with(['.', '[']));
        let mut longest = references.iter().filter(|start| !references.iter().any(|longer| extends(longer, start)));
        longest.try_for_each(|reference| self.follow_reference(path, &segments(reference)))
    }

    fn follow_reference(&mut self, path: &[Segment<'_>], reference: &[Segment<'_>]) -> Option<()> {
        let [first, second, rest @ ..] = reference else { return None };
        match (first.name, path.split_last()) {
            // A root variable is known by now, so it is not what the value waits for.
            ("var", None) | ("count" | "path", _) => Some(()),
            ("each", _) => (second.name == "key").then_some(()),
            ("var", Some((call, outer))) => {
                let call = self.configuration.module(outer)?.get("module_calls")?.get(call.name)?;
                call.get("expressions")
                    .and_then(|all| all.get(second.name))
                    .map_or(Some(()), |given| self.follow(outer, given))
            }
            ("module", _) => {
                let inner = [path, &[*second]].concat();
                let output = self.configuration.module(&inner)?.get("outputs")?.get(rest.first()?.name)?;
                self.follow(&inner, output.get("expression")?)
            }
            (resource_type, _) => {
                let kind = provider::kind_of(resource_type)?;
                if kind != self.kind {
                    return Some(());
                }
                rest.first().is_none_or(|attribute| provider::is_own_id(kind, attribute.name)).then_some(())?;
                self.add_instances(path, resource_type, *second);
                Some(())
            }
        }
    }

    fn add_instances(&mut self, path: &[Segment<'_>], resource_type: &str, resource: Segment<'_>) {
        let module: Vec<String> = path.iter().map(|call| format!("module.{}{}", call.name, call.index)).collect();
        let module = module.join(".");
        let instances = self.configuration.instances.get(&[module.as_str(), resource_type, resource.name]);
        let is_meant = |entry: &&&Entry<'_>| resource.index.is_empty() || entry.index() == resource.index;
        self.keys.extend(instances.into_iter().flatten().filter(is_meant).take(2).map(|entry| entry.key()));
    }
}

/// The module calls in a module's address.
fn calls(address: &str) -> Vec<Segment<'_>> {
    segments(address).into_iter().skip(1).step_by(2).collect()
}

/// Splits an address at the dots that are not in a quoted index.
fn segments(address: &str) -> Vec<Segment<'_>> {
    let (mut quoted, mut escaped) = (false, false);
    let is_separator = move |c: char| {
        quoted ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        c == '.' && !quoted
    };
    let parts = address.split(is_separator).map(|part| part.split_at(part.find('[').unwrap_or(part.len())));
    parts.map(|(name, index)| Segment { name, index }).collect()
}
