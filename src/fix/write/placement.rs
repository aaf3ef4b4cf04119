//! Decides where each change is written, so that it changes its own resource and no other.
//!
//! Text is edited in place if every resource that uses it needs the same edit. Otherwise the change goes into the
//! bundle's target.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::net;
use super::overrides::{self, Overrides};
use super::users::{Piece, Users};
use crate::analysis::Analysis;
use crate::fix::draft::Draft;
use crate::fix::edit::Operation;
use crate::fix::files::Files;
use crate::fix::locate;
use crate::fix::recheck::Intent;
use crate::fix::refusal::{Refusal, describe};
use crate::fix::sharing::Sharing;
use crate::fix::trial::{Fault, Trial};
use crate::model::{Action, Change, Node, Resource, ResourceId};
use crate::source::Span;

/// One change to one resource that is left when all the steps are combined.
pub(super) struct Wish<'a> {
    pub resource: &'a Resource,
    /// The resource's whole new spec.
    pub wanted: &'a Node,
    pub change: Change,
    /// The steps that ask for it.
    pub steps: Vec<usize>,
}

/// The ways to make a change without overriding the resource in its target, best first.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// Where the value is defined, which may be in a variable or under an anchor.
    AtSource,
    /// By giving its variable another value in the target.
    TargetVariable,
    /// In place of the reference or the alias, or beside the `<<` that brings it in.
    AtUse,
}

/// An edit to one piece of text. Wishes that need the same edit share it.
#[derive(PartialEq, Eq, Hash)]
struct Candidate {
    piece: Piece,
    operations: Vec<Operation>,
    /// The one target that it is limited to.
    target: Option<Span>,
}

struct Placer<'a> {
    files: &'a Files<'a>,
    intent: &'a Intent<'a>,
    users: Users<'a>,
    sharing: Sharing<'a>,
    overrides: Overrides<'a>,
    trial: &'a mut Trial,
}

pub(super) fn place(
    analysis: &Analysis,
    files: &Files<'_>,
    wishes: &[Wish<'_>],
    intent: &Intent<'_>,
    trial: &mut Trial,
) -> Result<(), Vec<Fault>> {
    let users = Users::of(&analysis.inventory, wishes.iter().flat_map(Wish::pieces));
    let (sharing, overrides) = (Sharing::new(analysis, files), Overrides::new(files));
    let mut placer = Placer { files, intent, users, sharing, overrides, trial };
    let mut left: Vec<&Wish> = wishes.iter().collect();
    let mut refused = Vec::new();
    for way in [Way::AtSource, Way::TargetVariable, Way::AtUse] {
        left = placer.try_way(way, left);
    }
    let removed =
        left.iter().filter(|wish| wish.change.removes()).filter_map(|wish| Some((wish.resource.id, wish.key()?)));
    let removed: FxHashSet<(ResourceId, Piece)> = removed.collect();
    for wish in left {
        if placer.put_in_target(wish, &removed).is_none() {
            refused.push((wish.steps.clone(), placer.refusal(wish)));
        }
    }
    refused.extend(placer.overrides.write(placer.trial));
    let faults = Vec::from_iter(refused.into_iter().map(|(steps, reason)| placer.trial.fault(steps, Some(reason))));
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

impl Wish<'_> {
    fn key(&self) -> Option<Piece> {
        Piece::key(&self.resource.spec, &self.change.path)
    }

    fn holder(&self) -> Option<&Node> {
        self.resource.spec.descendant(self.change.path.split_last()?.1)
    }

    /// Every piece of text that may be edited for this wish.
    fn pieces(&self) -> impl Iterator<Item = Piece> + Clone {
        [Piece::at_source(&self.resource.spec, &self.change), self.key(), self.holder().map(Piece::whole)]
            .into_iter()
            .flatten()
    }

    pub fn not_editable(&self) -> Refusal {
        let key = self.change.path.last().map_or("", String::as_str);
        Refusal::NotEditable(format!("`{key}` of {}", describe(self.resource)))
    }
}

impl<'a> Placer<'a> {
    /// Makes the wishes that can be made in this way, and gives back the others.
    fn try_way<'w>(&mut self, way: Way, wishes: Vec<&'w Wish<'w>>) -> Vec<&'w Wish<'w>> {
        let mut groups: IndexMap<Candidate, Vec<usize>> = IndexMap::new();
        for (at, wish) in wishes.iter().enumerate() {
            if let Some(candidate) = self.candidate(way, wish) {
                groups.entry(candidate).or_default().push(at);
            }
        }
        let mut chosen: Vec<Option<&[Operation]>> = vec![None; wishes.len()];
        for (Candidate { piece, operations, target }, group) in &groups {
            let mut reached =
                self.users.get(*piece).iter().filter(|user| target.is_none() || user.facts.target_key == *target);
            let is_shared = reached.nth(group.len()).is_some();
            if !is_shared && (way != Way::TargetVariable || self.overrides.set_variable(wishes[group[0]]).is_some()) {
                for at in group {
                    chosen[*at] = Some(operations);
                }
            }
        }
        let (mut left, mut at_source) = (Vec::new(), Vec::new());
        for (wish, operations) in wishes.into_iter().zip(chosen) {
            match (operations, way) {
                (Some(operations), Way::AtSource) => at_source.push((wish, operations)),
                (Some(operations), Way::AtUse) => self.add(wish, operations),
                (Some(_), Way::TargetVariable) => {}
                (None, _) => left.push(wish),
            }
        }
        for of_one in at_source.chunk_by(|(a, _), (b, _)| a.resource.id == b.resource.id) {
            self.add_together(of_one);
        }
        left
    }

    fn candidate(&self, way: Way, wish: &Wish<'_>) -> Option<Candidate> {
        let Wish { resource, change, .. } = wish;
        if way == Way::AtUse {
            let (piece, operations) = self.at_use(wish)?;
            return self.sharing.other_use([], &operations).is_none().then_some(Candidate {
                piece,
                operations,
                target: None,
            });
        }
        let target = if way == Way::TargetVariable { Some(resource.facts.target_key?) } else { None };
        let (piece, operations) = (Piece::at_source(&resource.spec, change)?, self.operations(resource, change)?);
        let is_alone = self.sharing.other_use([(*resource, change)], &operations).is_none();
        is_alone.then_some(Candidate { piece, operations, target })
    }

    fn operations(&self, resource: &Resource, change: &Change) -> Option<Vec<Operation>> {
        let is_ours = resource.facts.snapshot.is_none();
        locate::operations(self.files, resource, std::slice::from_ref(change)).filter(|_| is_ours)
    }

    fn at_use(&self, wish: &Wish<'_>) -> Option<(Piece, Vec<Operation>)> {
        let (Action::Set(value), Some(key)) = (&wish.change.action, wish.change.path.last()) else { return None };
        let holder = wish.holder()?;
        let written = self.files.document(holder.span().file)?.value(holder.span())?.clone();
        if written.key_span(key).is_some_and(|span| !written.span().contains(span)) {
            let insert =
                Operation::Insert { map: written.span(), key: key.clone(), value: Draft::scalar(value, None)? };
            return Some((Piece::whole(holder), vec![insert]));
        }
        let entry = (key.clone(), Node::made(value.clone(), holder));
        let change = Change::new(&wish.change.path, Action::Replace(vec![entry]));
        Some((wish.key()?, self.operations(wish.resource, &change)?))
    }

    fn add(&mut self, wish: &Wish<'_>, operations: &[Operation]) {
        for operation in operations {
            for step in &wish.steps {
                self.trial.add(*step, operation.clone());
            }
        }
    }

    /// Locates one resource's changes as a whole, so that what moves takes its place and its comments with it.
    fn add_together(&mut self, wishes: &[(&Wish<'_>, &[Operation])]) {
        let Some((Wish { resource, wanted, .. }, _)) = wishes.first() else { return };
        let changes = net::paired(&resource.spec, wanted, wishes.iter().map(|(wish, _)| wish.change.clone()).collect());
        let moves_something = wishes.iter().any(|(wish, _)| wish.change.removes());
        let together = moves_something.then(|| locate::operations(self.files, resource, &changes)).flatten();
        for (wish, own) in wishes {
            self.add(wish, together.as_deref().unwrap_or(own));
        }
    }

    /// Makes a change in the resource's target. `removed` has the entries that each resource is to lose.
    fn put_in_target(&mut self, wish: &Wish<'_>, removed: &FxHashSet<(ResourceId, Piece)>) -> Option<()> {
        let Wish { resource, wanted, change, steps } = wish;
        resource.facts.target_key?;
        if overrides::can_override(self.files, wish)? {
            return self.overrides.set(resource, wanted, change, steps);
        }
        // The entry leaves the top level, and each target that is to have one gets its own.
        let key = wish.key()?;
        let users = self.users.get(key).to_vec();
        let is_itself = |user: &&Resource| user.span == resource.span && user.project == resource.project;
        if !users.iter().all(is_itself) {
            return None;
        }
        let removal = self.operations(resource, &Change::new(&change.path, Action::Replace(Vec::new())))?;
        for user in users.into_iter().filter(|user| !removed.contains(&(user.id, key))) {
            let path = overrides::same_path(&resource.spec, &change.path, &user.spec)?;
            let wanted = self.intent.specs.get(&user.id).unwrap_or(&user.spec);
            let entry = (path.last()?.clone(), wanted.descendant(&path)?.clone());
            self.overrides.set(user, wanted, &Change::new(path, Action::Replace(vec![entry])), steps)?;
        }
        self.add(wish, &removal);
        Some(())
    }

    fn refusal(&self, wish: &Wish<'_>) -> Refusal {
        let Wish { resource, change, .. } = wish;
        let Some(operations) = self.operations(resource, change) else { return wish.not_editable() };
        let mut users = wish.pieces().flat_map(|piece| self.users.get(piece));
        let other =
            users.clone().find(|user| user.span != resource.span).or_else(|| users.find(|user| user.id != resource.id));
        match (other, self.sharing.other_use([(*resource, change)], &operations)) {
            (Some(other), _) => Refusal::AlsoChanges(describe(other)),
            (None, Some(place)) => Refusal::AlsoReaches(place),
            (None, None) => Refusal::Inexact(describe(resource)),
        }
    }
}
