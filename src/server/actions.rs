//! Fixes, savings and exceptions, as edits to buffers. Each is tried on a copy before it is offered.

use std::collections::HashMap;
use std::sync::Arc;

use gen_lsp_types::{CodeAction, CodeActionKind, CodeActionParams, CodeActionTriggerKind, TextEdit, WorkspaceEdit};
use similar::DiffTag;

use super::diagnostics::Converter;
use super::positions::Positions;
use super::uri;
use super::worker::OpenFile;
use crate::analysis::Analysis;
use crate::fix::{self, Outcome, Rewritten};
use crate::model::{Finding, Resource, Safety, rule};
use crate::optimize::{self, Risk, Step};
use crate::report::merge::{self, Merged};
use crate::source::{SourceFile, paths};
use crate::{report, text};

/// Trying a fix reads the project again, and a selection may cover thousands of findings.
const MOST_FINDINGS: usize = 8;
/// A resource is declared once for all its targets.
const MOST_RESOURCES: usize = 8;

pub fn offer(file: &OpenFile, params: &CodeActionParams) -> Vec<CodeAction> {
    let (analysis, source) = (&file.read.analysis, &file.positions.file);
    let is_asked_for = |kind: &CodeActionKind| {
        params
            .context
            .only
            .as_ref()
            .map(|only| only.iter().any(|asked| kind.to_string().starts_with(&asked.to_string())))
    };
    let in_file: Vec<Finding> =
        file.snapshot.findings().iter().filter(|one| one.span.file == source.id).cloned().collect();
    let mut actions = Vec::new();

    if is_asked_for(&CodeActionKind::QuickFix) != Some(false) {
        let lines = params.range.start.line as usize..=params.range.end.line as usize;
        let is_here = |merged: &Merged| lines.contains(&source.line_index(merged.first.span.start as usize));
        let here: Vec<Merged> = merge::for_people(&in_file).into_iter().filter(is_here).take(MOST_FINDINGS).collect();
        let mut converter = Converter::new(&analysis.sources);
        for offer in [fix_of, exception_for] {
            for merged in &here {
                let Some(action) = offer(file, merged) else { continue };
                let diagnostics = Some(vec![converter.diagnostic(merged)]);
                actions.push(CodeAction { kind: Some(CodeActionKind::QuickFix), diagnostics, ..action });
            }
        }
    }
    if is_asked_for(&CodeActionKind::RefactorRewrite) != Some(false) {
        actions.extend(savings(file, params));
    }
    if is_asked_for(&CodeActionKind::SourceFixAll) == Some(true) {
        let files = fix::files_after(analysis, &file.read.prices, &in_file, Safety::Safe);
        let action = action(file, "Apply bricklint's safe fixes".to_owned(), &files);
        actions.extend(action.map(|action| CodeAction { kind: Some(CodeActionKind::SourceFixAll), ..action }));
    }
    actions
}

fn fix_of(file: &OpenFile, merged: &Merged) -> Option<CodeAction> {
    let remedy = merged.first.remedy.as_ref()?;
    let findings: Vec<Finding> = merged.findings().cloned().collect();
    let files = fix::files_after(&file.read.analysis, &file.read.prices, &findings, Safety::Unsafe);
    let is_safe = remedy.safety == Safety::Safe;
    let title = format!("{}: {}", if is_safe { "Fix" } else { "Unsafe fix" }, remedy.outcome);
    Some(CodeAction { is_preferred: Some(is_safe), ..action(file, title, &files)? })
}

/// The steps of `optimize` for the resource that the cursor is in, in each target.
fn savings(file: &OpenFile, params: &CodeActionParams) -> Vec<CodeAction> {
    let (source, line) = (&file.positions.file, params.range.start.line as usize);
    let declared = || file.read.analysis.inventory.resources().iter().filter(|one| one.span.file == source.id);
    let line_of = |resource: &Resource| source.line_index(resource.span.start as usize);
    let nearest = declared().map(line_of).filter(|own| *own <= line).max();
    // Some editors ask at every move of the cursor, to know whether to show a light bulb.
    if params.context.trigger_kind == Some(CodeActionTriggerKind::Automatic) && nearest != Some(line) {
        return Vec::new();
    }
    let model = file.read.model();
    let offer = |resource: &Resource, steps: Vec<Step>| {
        let (step, written) = (steps.last()?, optimize::write(&model, &steps));
        let (risk, saves) = (step.lever.risk(), report::plan::saves(step));
        let target =
            text::named_target(resource.target.as_deref()).map(|name| format!(" in {name}")).unwrap_or_default();
        let label = if risk == Risk::Low { "low risk".to_owned() } else { format!("unsafe: {} risk", risk.name()) };
        let first = if steps.len() > 1 {
            format!(", after {}", text::count(steps.len() - 1, "other step"))
        } else {
            String::new()
        };
        let title = format!("{saves}{target}: {}{first} ({label})", step.description.trim_end_matches('.'));
        let action = action(file, title, &written.files)
            .filter(|_| written.outcomes.iter().all(|one| *one == Outcome::Applied))?;
        Some(CodeAction { kind: Some(CodeActionKind::RefactorRewrite), ..action })
    };
    let here = declared().filter(|resource| Some(line_of(resource)) == nearest).take(MOST_RESOURCES);
    let all =
        here.flat_map(|one| optimize::steps_for(&model, one.id, Risk::High).into_iter().map(move |steps| (one, steps)));
    let is_wanted = |_: &_| !file.snapshot.cancellation.is_cancelled();
    all.take_while(is_wanted).filter_map(|(resource, steps)| offer(resource, steps)).collect()
}

/// A comment above the line. JSON has no comments, so there it is an entry in the config.
fn exception_for(file: &OpenFile, merged: &Merged) -> Option<CodeAction> {
    let (Finding { rule, span, resource, .. }, source) = (merged.first, &file.positions.file);
    if [rule::SYNTAX_ERROR, rule::UNUSED_EXCEPTION].contains(rule) {
        return None;
    }
    if paths::has_extension(&source.path, &["json", "jsonc"]) {
        let settings = &file.read.analysis.settings;
        let config = settings.config_file.as_ref()?;
        let path = format!("/{}", globset::escape(&paths::relative(config.folder(), &source.path)));
        let keys = [("rule", Some(rule.0)), ("path", Some(&path)), ("resource", resource.as_deref())];
        let lines = keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", toml_edit::value(value?))));
        let entry = format!("\n[[ignore]]\n{}", lines.collect::<String>());
        let edited = with_insertion(config, config.text.len(), &entry);
        return silencing(file, merged, format!("Ignore {rule} here, in {}", config.name), edited);
    }
    let line = source.line_range(source.line_index(span.start as usize));
    let text = &source.text[line.clone()];
    let comment = format!("{}# bricklint: ignore[{rule}]\n", &text[..text.len() - text.trim_start().len()]);
    silencing(file, merged, format!("Ignore {rule} on this line"), with_insertion(source, line.start, &comment))
}

fn with_insertion(old: &Arc<SourceFile>, at: usize, lines: &str) -> Rewritten {
    let mut text = old.text.clone();
    text.insert_str(at, &if text.contains("\r\n") { lines.replace('\n', "\r\n") } else { lines.to_owned() });
    Rewritten { new: old.with_text(&text).into(), old: old.clone() }
}

/// The action, if the edit changes no spec. Inside a text of several lines, a comment would become part of the value.
fn silencing(file: &OpenFile, merged: &Merged, title: String, edited: Rewritten) -> Option<CodeAction> {
    let (mut workspace, around) = (file.read.workspace.clone(), [file.positions.file.path.to_path_buf()]);
    let before = workspace.analyse_around(&around).ok()?;
    workspace.replace(&edited.new.path, Some(edited.new.text.as_str().into()));
    let after = workspace.analyse_around(&around).ok()?;
    let specs = |analysis: &Analysis| {
        let own =
            analysis.inventory.resources().iter().filter(|one| merged.resources().contains(&one.address().as_str()));
        own.map(|resource| resource.spec.clone()).collect::<Vec<_>>()
    };
    let is_harmless = specs(&before) == specs(&after) && before.has_unreadable_input() >= after.has_unreadable_input();
    action(file, title, &[edited]).filter(|_| is_harmless)
}

/// `None` if nothing changes, or if a buffer to be changed does not hold the text that was edited.
fn action(file: &OpenFile, title: String, files: &[Rewritten]) -> Option<CodeAction> {
    if files.is_empty() || files.iter().any(|one| file.broken.contains_key(&*one.old.path)) {
        return None;
    }
    let changes: HashMap<_, _> = files.iter().map(|one| (uri::of_path(&one.old.path), text_edits(one))).collect();
    let edit = WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() };
    Some(CodeAction { title, edit: Some(edit), ..CodeAction::default() })
}

/// Only the lines that differ, so that the cursor and the folds stay where they are.
fn text_edits(file @ Rewritten { old, new }: &Rewritten) -> Vec<TextEdit> {
    let positions = Positions::new(old.clone());
    let bytes = |file: &SourceFile, lines: std::ops::Range<usize>| {
        file.span(file.line_range(lines.start).start..file.line_range(lines.end).start)
    };
    let edit = |change: &similar::DiffOp| TextEdit {
        range: positions.range(bytes(old, change.old_range())),
        new_text: new.slice(bytes(new, change.new_range())).to_owned(),
    };
    file.line_diff().iter().filter(|change| change.tag() != DiffTag::Equal).map(edit).collect()
}
