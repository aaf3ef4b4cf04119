//! Merges findings, so that people see one for each cause, however many targets and resources share it.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::model::Finding;
use crate::text::{self, distinct};

/// Findings that say the same thing at the same place.
pub struct Merged<'a> {
    pub first: &'a Finding,
    all: Vec<&'a Finding>,
    /// How many more tasks, written elsewhere, have the same cause.
    more_tasks: usize,
}

/// One finding for each rule, place and message.
pub fn for_people(findings: &[Finding]) -> Vec<Merged<'_>> {
    let mut groups: IndexMap<_, Merged<'_>> = IndexMap::new();
    for finding in findings {
        let cause = (finding.rule, finding.severity, finding.span, &finding.message);
        groups
            .entry(cause)
            .or_insert_with(|| Merged { first: finding, all: Vec::new(), more_tasks: 0 })
            .all
            .push(finding);
    }
    groups.into_values().collect()
}

/// As [`for_people`], and the tasks of a job that share a cause are one finding too, wherever each is written.
pub fn by_cause(findings: &[Finding]) -> Vec<Merged<'_>> {
    let (mut groups, mut by_job) = (Vec::<Merged<'_>>::new(), FxHashMap::<_, Vec<usize>>::default());
    for merged in for_people(findings) {
        if let Some(cause) = &merged.first.shared_cause {
            let Finding { rule, severity, project, declared_at, .. } = merged.first;
            let earlier =
                by_job.entry((rule, severity, project, declared_at, merged.resources(), merged.targets())).or_default();
            let is_same =
                |at: &&usize| groups[**at].first.shared_cause.as_ref().is_some_and(|own| own.value == cause.value);
            if let Some(at) = earlier.iter().find(is_same) {
                groups[*at].more_tasks += cause.tasks;
                continue;
            }
            earlier.push(groups.len());
        }
        groups.push(merged);
    }
    groups
}

impl<'a> Merged<'a> {
    pub fn findings(&self) -> impl Iterator<Item = &'a Finding> {
        self.all.iter().copied()
    }

    /// The message with its targets, on one line.
    pub fn headline(&self) -> String {
        let targets = self.in_targets().filter(|targets| !self.first.message.contains(targets));
        format!("{}{}", self.message(), targets.map(|targets| format!(" ({targets})")).unwrap_or_default())
    }

    /// The notes, then the help, a line each.
    pub fn details(&self) -> Vec<String> {
        self.notes().into_iter().chain(self.first.help.iter().map(|help| format!("help: {help}"))).collect()
    }

    pub fn message(&self) -> String {
        match self.first.shared_cause.as_ref().filter(|_| self.more_tasks > 0) {
            Some(cause) => format!("{} {}", text::count(cause.tasks + self.more_tasks, "task"), cause.predicate),
            None => self.first.message.clone(),
        }
    }

    /// The targets in which it occurs.
    pub fn targets(&self) -> Vec<&'a str> {
        distinct(self.all.iter().filter_map(|finding| text::named_target(finding.target.as_deref())))
    }

    pub fn resources(&self) -> Vec<&'a str> {
        distinct(self.all.iter().filter_map(|finding| finding.resource.as_deref()))
    }

    /// "target prod", "targets dev and prod".
    pub fn in_targets(&self) -> Option<String> {
        match self.targets().as_slice() {
            [] => None,
            [only] => Some(format!("target {only}")),
            several => Some(format!("targets {}", text::join(several, "and"))),
        }
    }

    /// The words under the span, with the targets.
    pub fn label(&self) -> String {
        let Some(targets) = self.in_targets() else { return self.first.label.clone().unwrap_or_default() };
        match &self.first.label {
            Some(label) => format!("{label}, in {targets}"),
            None if self.first.related.is_empty() => format!("in {targets}"),
            None => format!("set here for {targets}"),
        }
    }

    /// The notes, each with its targets where they differ, and the other resources that share the cause.
    pub fn notes(&self) -> Vec<String> {
        const MOST_NAMED: usize = 5;
        let own: Vec<&Finding> =
            self.all.iter().copied().filter(|finding| finding.resource == self.first.resource).collect();
        let mut notes: Vec<String> = Vec::new();
        for note in distinct(own.iter().flat_map(|finding| &finding.notes).map(String::as_str)) {
            let holders: Vec<&&Finding> =
                own.iter().filter(|finding| finding.notes.iter().any(|held| held == note)).collect();
            let targets = distinct(holders.iter().filter_map(|finding| finding.target.as_deref()));
            let everywhere = holders.len() == own.len() || targets.is_empty();
            notes.push(if everywhere {
                note.to_owned()
            } else {
                format!("in {}: {note}", text::join(&targets, "and"))
            });
        }
        if self.more_tasks > 0 {
            notes.push("only the first is shown here; `bricklint check --format concise` lists each one".to_owned());
        }
        if let [_, others @ ..] = self.resources().as_slice()
            && !others.is_empty()
        {
            let named = text::first_few(others.iter().map(|name| (*name).to_owned()), MOST_NAMED);
            notes.push(format!("the same for {}", text::join(&named, "and")));
        }
        notes
    }
}
