//! Matches the jobs, clusters and other subjects of a history to the resources that were read.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::history::Subject;
use crate::model::{Inventory, Kind, Resource, ResourceId};

/// Why a subject may be a resource, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Id,
    /// An id that the config or a snapshot gives it, perhaps in several targets. The name then tells the target, and
    /// failing that it is not one for development.
    BoundId(NameLikeness, bool),
    Name(NameLikeness),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameLikeness {
    Deployed,
    /// Its name after a prefix such as `[dev ann] ` that fits the target.
    InTarget,
    /// Its name after some prefix, or none. The longer name is the better.
    Plain(Reverse<usize>),
    Key,
    None,
}

/// The resources that match a subject, in order, each with the positions of its subjects. Only those for which
/// `takes_part` holds are considered.
///
/// Each subject goes to the resources most like it, and each resource keeps the subjects most like it.
pub(super) fn match_subjects(
    subjects: &[Subject],
    inventory: &Inventory,
    takes_part: &dyn Fn(&Resource) -> bool,
) -> Vec<(ResourceId, Vec<usize>)> {
    let resources = inventory.resources();
    let ids: Vec<Vec<&str>> = resources.iter().map(|resource| ids_of(resource, inventory)).collect();
    let candidates = Candidates::new(resources, &ids);
    let mut found = vec![Vec::new(); resources.len()];
    for (index, subject) in subjects.iter().enumerate() {
        let like = candidates
            .of(subject)
            .filter(|position| takes_part(&resources[*position]))
            .filter_map(|position| Some((likeness(subject, &resources[position], &ids[position])?, position)));
        for (likeness, position) in best(like.collect()) {
            let is_by_id = !matches!(likeness, Likeness::Name(_));
            found[position].push((if is_by_id { Likeness::Id } else { likeness }, index));
        }
    }
    let matched = resources.iter().zip(found).filter(|(_, found)| !found.is_empty());
    matched.map(|(resource, found)| (resource.id, best(found).map(|(_, subject)| subject).collect())).collect()
}

/// A resource's own workspace ids, and those of its deployed copies in snapshots.
fn ids_of<'a>(resource: &'a Resource, inventory: &'a Inventory) -> Vec<&'a str> {
    // A job goes by its name, so that one which was deployed anew keeps the runs of its old id.
    let counterparts = if resource.kind == Kind::Job { Vec::new() } else { inventory.counterparts(resource) };
    [resource].into_iter().chain(counterparts).flat_map(Resource::workspace_ids).collect()
}

fn best(mut like: Vec<(Likeness, usize)>) -> impl Iterator<Item = (Likeness, usize)> {
    like.sort_unstable();
    like.dedup();
    let best = like.first().map(|(likeness, _)| *likeness);
    like.into_iter().take_while(move |(likeness, _)| Some(*likeness) == best)
}

fn likeness(subject: &Subject, resource: &Resource, ids: &[&str]) -> Option<Likeness> {
    if subject.kind != resource.kind {
        return None;
    }
    let name = subject.names.iter().filter_map(|name| likeness_of_name(name, resource)).min();
    match &subject.id {
        Some(id) if Some(id) == resource.facts.id.as_ref() => Some(Likeness::Id),
        Some(id) if ids.contains(&id.as_str()) => {
            Some(Likeness::BoundId(name.unwrap_or(NameLikeness::None), resource.facts.development))
        }
        _ => name.filter(|_| resource.facts.proxy.is_none()).map(Likeness::Name),
    }
}

fn likeness_of_name(name: &str, resource: &Resource) -> Option<NameLikeness> {
    let deployed = resource.kind.name_in(&resource.spec);
    let (bare, plain) = (without_prefixes(name), plain_name(resource));
    let prefix = plain.and_then(|plain| name.strip_suffix(plain));
    // Where the deployed name is unknown, so is what its prefix looks like.
    let prefix =
        prefix.filter(|prefix| Some(bare) == plain || (deployed.is_none() && !prefix.ends_with(char::is_alphanumeric)));
    match prefix {
        _ if deployed == Some(name) => Some(NameLikeness::Deployed),
        Some(prefix) if fits_target(prefix, resource) => Some(NameLikeness::InTarget),
        Some(prefix) => Some(NameLikeness::Plain(Reverse(name.len() - prefix.len()))),
        None => (bare == resource.key).then_some(NameLikeness::Key),
    }
}

fn fits_target(prefix: &str, resource: &Resource) -> bool {
    let first_word = prefix.strip_prefix('[').and_then(|rest| rest.split([' ', ']']).next());
    first_word
        .is_some_and(|word| Some(word) == resource.target.as_deref() || (word == "dev" && resource.facts.development))
}

fn plain_name(resource: &Resource) -> Option<&str> {
    resource.facts.plain_name.as_deref().or(resource.name()).map(without_prefixes)
}

/// A name without its bracketed prefixes: `[dev ann] etl` gives `etl`.
fn without_prefixes(mut name: &str) -> &str {
    while let Some((_, rest)) =
        name.strip_prefix('[').and_then(|rest| rest.split_once(']')).filter(|(_, rest)| !rest.trim().is_empty())
    {
        name = rest.trim_start();
    }
    name
}

/// The positions of resources by id, name and key, so that a subject is not compared with all of them.
struct Candidates<'a>(FxHashMap<&'a str, Vec<usize>>);

impl<'a> Candidates<'a> {
    fn new(resources: &'a [Resource], ids: &[Vec<&'a str>]) -> Self {
        let mut index = FxHashMap::<&str, Vec<usize>>::default();
        for (position, resource) in resources.iter().enumerate() {
            let names = [resource.name(), plain_name(resource), Some(&resource.key)];
            for handle in names.into_iter().flatten().chain(ids[position].iter().copied()) {
                index.entry(handle).or_default().push(position);
            }
        }
        Self(index)
    }

    fn of(&self, subject: &'a Subject) -> impl Iterator<Item = usize> {
        let with_endings = |name: &'a String| {
            let breaks = name.char_indices().filter(|(_, c)| !c.is_alphanumeric());
            breaks.map(|(at, c)| &name[at + c.len_utf8()..]).chain([name.as_str()])
        };
        let handles = subject.id.as_deref().into_iter().chain(subject.names.iter().flat_map(with_endings));
        handles.filter_map(|handle| self.0.get(handle)).flatten().copied()
    }
}
