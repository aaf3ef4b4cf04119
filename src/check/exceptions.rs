//! Ignore comments and `[[ignore]]` entries. One that silences nothing, or has expired, is itself reported.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Registry;
use super::comments::{self, Comment};
use crate::analysis::Analysis;
use crate::config::snapshot::Part;
use crate::config::{Ignore, Patterns};
use crate::model::{Finding, rule};
use crate::source::{FileId, Span};
use crate::text;

/// Removes the findings that are ignored, and returns findings about the exceptions themselves.
pub(super) fn apply(analysis: &Analysis, findings: &mut Vec<Finding>) -> Vec<Finding> {
    let registry = Registry::new(&analysis.settings.config);
    [apply_comments(analysis, &registry, findings), apply_entries(analysis, &registry, findings)].concat()
}

fn apply_comments(analysis: &Analysis, registry: &Registry, findings: &mut Vec<Finding>) -> Vec<Finding> {
    let sources = &analysis.sources;
    let checked: FxHashSet<FileId> = analysis.inventory.files.iter().copied().collect();
    let mut files = checked.clone();
    files.extend(findings.iter().map(|finding| finding.span.file));
    let comments: Vec<Comment> =
        files.into_par_iter().flat_map_iter(|file| comments::find(&sources.file(file))).collect();
    let mut used: FxHashMap<(FileId, usize, &str), bool> = FxHashMap::default();
    for comment in &comments {
        used.extend(
            comment.rules.iter().flatten().map(|name| ((comment.span.file, comment.line, name.as_str()), false)),
        );
    }
    findings.retain(|finding| {
        let line = || sources.file(finding.span.file).line_index(finding.span.start as usize);
        used.is_empty() || used.get_mut(&(finding.span.file, line(), finding.rule.0)).map(|used| *used = true).is_none()
    });

    let mut faults = Vec::new();
    for comment in comments.iter().filter(|comment| checked.contains(&comment.span.file)) {
        if comment.rules.is_none() {
            faults.push(
                unused(comment.span, "this comment names no rule, so it silences nothing")
                    .help("write `bricklint: ignore[RULE] reason`"),
            );
        }
        for name in comment.rules.iter().flatten() {
            match registry.find(name) {
                Err(reason) => faults.push(unused(comment.span, reason)),
                Ok(rule) if !registry.is_on(rule.id) => {}
                Ok(_) if used[&(comment.span.file, comment.line, name.as_str())] || !sees_every_variant(analysis) => {}
                Ok(_) => faults
                    .push(unused(comment.span, format!("`{name}` finds nothing here to silence")).help("remove it")),
            }
        }
    }
    faults
}

fn apply_entries(analysis: &Analysis, registry: &Registry, findings: &mut Vec<Finding>) -> Vec<Finding> {
    let settings = &analysis.settings;
    let Some(config_file) = &settings.config_file else { return Vec::new() };
    let mut silenced = vec![false; findings.len()];
    let by_word = if settings.config.ignore.is_empty() { ByWord::default() } else { by_word(analysis, findings) };
    let mut faults = Vec::new();
    for ignore in &settings.config.ignore {
        let span = config_file.span(ignore.rule.span());
        if let Some(until) = ignore.expired_after(settings.as_of) {
            let mut finding = unused(span, format!("this exception expired after {until}"))
                .help("fix what it covered and remove it, or move `until`");
            finding.notes.extend(ignore.reason.iter().map(|reason| format!("its reason was: {reason}")));
            faults.push(finding);
            continue;
        }
        let mut covered = candidates(ignore, &by_word);
        covered.retain(|index| covers(analysis, ignore, &findings[*index]));
        let is_on = |name: &String| registry.find(name).is_ok_and(|rule| registry.is_on(rule.id));
        if covered.is_empty()
            && ignore.rule.get_ref().0.iter().all(is_on)
            && sees_every_variant(analysis)
            && settings.covers_repository()
            && !is_for_an_audit(analysis, ignore)
        {
            faults.push(unused(span, "this exception matches no finding").help("remove it"));
        }
        for index in covered {
            silenced[index] = true;
        }
    }
    let mut silenced = silenced.into_iter();
    findings.retain(|_| silenced.next() != Some(true));
    faults
}

/// The findings, by index, under their rule, their resource's address and key, and each word of their files' paths.
type ByWord = FxHashMap<String, Vec<usize>>;

fn by_word(analysis: &Analysis, findings: &[Finding]) -> ByWord {
    let mut by_word = ByWord::default();
    for (index, finding) in findings.iter().enumerate() {
        let path = |span: Span| analysis.settings.relative_to_config(&analysis.sources.file(span.file).path);
        let paths =
            [Some(finding.span), finding.owner(&analysis.inventory).map(|owner| owner.span)].map(|span| span.map(path));
        let names = [Some(finding.rule.0), finding.resource.as_deref(), key_of(finding)].into_iter().flatten();
        for word in text::distinct(paths.iter().flatten().flat_map(|path| Patterns::words(path)).chain(names)) {
            by_word.entry(word.to_owned()).or_default().push(index);
        }
    }
    by_word
}

/// A short list that holds every finding which an entry covers, so that no entry is tried on all of them.
fn candidates(ignore: &Ignore, by_word: &ByWord) -> Vec<usize> {
    let having = |word: &str| by_word.get(word).map_or(&[][..], Vec::as_slice);
    let any_of = |names: &[String]| (!names.is_empty()).then(|| Vec::from_iter(names.iter().map(|name| having(name))));
    let rarest = |words: Vec<&str>| words.into_iter().map(having).min_by_key(|found| found.len());
    let by_path =
        ignore.path.needed_words().map(rarest).collect::<Option<Vec<_>>>().filter(|_| !ignore.path.is_empty());
    let choices = [any_of(&ignore.rule.get_ref().0), any_of(&ignore.resource.0), by_path].into_iter().flatten();
    choices.min_by_key(|lists| lists.iter().map(|found| found.len()).sum::<usize>()).unwrap_or_default().concat()
}

fn key_of(finding: &Finding) -> Option<&str> {
    finding.resource.as_deref()?.split_once('.').map(|(_, key)| key)
}

/// Whether an entry's `path` takes in a snapshot that this run does not report on.
fn is_for_an_audit(analysis: &Analysis, ignore: &Ignore) -> bool {
    let settings = &analysis.settings;
    let mut files = settings.snapshots.iter().flat_map(|folder| Part::ALL.map(|part| part.file_in(folder)));
    files.any(|file| settings.passes_over(&file) && settings.matches(&ignore.path, &file))
}

pub(super) fn covers(analysis: &Analysis, ignore: &Ignore, finding: &Finding) -> bool {
    ignore.rule.get_ref().0.iter().any(|name| name == finding.rule.0)
        && ignore.target.admits(finding.target.as_deref())
        && (ignore.resource.admits(finding.resource.as_deref()) || ignore.resource.admits(key_of(finding)))
        && super::is_within(analysis, finding, &ignore.path)
}

/// Whether every target was read and every file parsed. If not, an exception may be needed by what this run cannot see.
pub(super) fn sees_every_variant(analysis: &Analysis) -> bool {
    analysis.settings.targets.is_empty()
        && !analysis.inventory.findings.iter().any(|finding| finding.rule == rule::SYNTAX_ERROR)
}

pub(super) fn unused(span: Span, message: impl Into<String>) -> Finding {
    Finding::warning(rule::UNUSED_EXCEPTION, span, message)
}
