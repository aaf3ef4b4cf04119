//! Functions that read files, which they may do only inside the repository.

use std::path::PathBuf;
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};

use super::Arguments;
use crate::model::Provenance;
use crate::read::terraform::eval::{Evaluator, ROOT, Scope};
use crate::read::terraform::gap::{Fault, Gap, Outcome};
use crate::read::terraform::syntax::{self, Expr};
use crate::read::terraform::value::{Data, Val};
use crate::source::{LONGEST_GLOB, SourceFile, is_tool_folder, paths};

const DEEPEST_FOLDER: usize = 16;
const STEPS_PER_ENTRY: usize = 20;

pub(super) fn call(evaluator: &mut Evaluator<'_>, name: &str, arguments: &Arguments) -> Outcome<Val> {
    let (sources, span) = (evaluator.context.sources, arguments.span);
    match name {
        "abspath" => Ok(arguments.result(&*locate(evaluator, arguments)?.to_string_lossy())),
        "file" => {
            let file = load(evaluator, arguments)?;
            Ok(Val::new(file.text.as_str(), file.span(0..file.text.len()), Provenance::Written).through(span))
        }
        "fileexists" => {
            let path = locate(evaluator, arguments)?;
            evaluator.consulted.insert(path.clone());
            Ok(arguments.result(sources.is_file(&path)))
        }
        "fileset" => file_set(evaluator, arguments).map(|set| arguments.result(set)),
        "templatefile" => {
            let file = load(evaluator, arguments)?;
            evaluator.spend(file.text.len() / 8, span)?;
            render(evaluator, syntax::parse_template(&file.text, &|range| file.span(range), sources), arguments)
        }
        "templatestring" => {
            render(evaluator, syntax::parse_template(&arguments.text(0)?, &|_| span, sources), arguments)
        }
        _ => Err(Fault::unsupported()),
    }
}

/// The path in the first argument. A relative one starts at the root module.
fn locate(evaluator: &Evaluator<'_>, arguments: &Arguments) -> Outcome<PathBuf> {
    let (written, root) = (arguments.text(0)?, &evaluator.frames[ROOT].module.folder);
    let path = paths::normalize(&root.join(&*written));
    if written.starts_with('~') || !evaluator.context.sources.is_within_reach(&path) {
        return Err(Fault::Unknown(Gap::hinting("files outside the repository are not read; check a plan instead")));
    }
    Ok(path)
}

fn load(evaluator: &mut Evaluator<'_>, arguments: &Arguments) -> Outcome<Arc<SourceFile>> {
    let path = locate(evaluator, arguments)?;
    evaluator.consulted.insert(path.clone());
    let file = evaluator.context.sources.load(&path).map_err(|_| Fault::Error)?;
    // Such a file is part of this module, and must not be read again as a spec of its own.
    if paths::has_extension(&file.path, &["json", "yaml", "yml"]) {
        evaluator.files.push(file.id);
    }
    Ok(file)
}

/// Renders a template, which sees only the variables in the second argument.
fn render(evaluator: &mut Evaluator<'_>, template: Option<Expr>, arguments: &Arguments) -> Outcome<Val> {
    const MOST_VARIABLES: usize = 1000;
    let variables =
        Some(arguments.get(1)?.fields()?).filter(|all| all.len() <= MOST_VARIABLES).ok_or_else(Fault::too_large)?;
    let scope = variables.into_iter().fold(Scope::default(), |scope, (name, val)| scope.with(&name, val));
    let val = evaluator.eval(&template.ok_or_else(Fault::unsupported)?, &scope)?;
    Ok(val.known()?.clone().through(arguments.span))
}

fn file_set(evaluator: &mut Evaluator<'_>, arguments: &Arguments) -> Outcome<Data> {
    let (sources, base, pattern) = (evaluator.context.sources, locate(evaluator, arguments)?, arguments.text(1)?);
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    if pattern.contains("..") {
        return Err(Fault::unsupported());
    }
    if pattern.len() > LONGEST_GLOB {
        return Err(Fault::too_large());
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().map_err(|_| Fault::unsupported())?;
    let glob = GlobSet::new([glob]).map_err(|_| Fault::too_large())?;
    let deepest = if pattern.contains("**") { usize::MAX } else { pattern.matches('/').count() };
    let (mut pending, mut found) = (vec![(base.clone(), 0)], Vec::new());
    while let Some((folder, depth)) = pending.pop() {
        for path in sources.list(&folder) {
            if depth > DEEPEST_FOLDER {
                return Err(Fault::too_large());
            }
            evaluator.spend(STEPS_PER_ENTRY, arguments.span)?;
            if sources.is_file(&path) {
                let name = paths::relative(&base, &path);
                if glob.is_match(&name) {
                    found.push(name);
                    evaluator.consulted.insert(path);
                }
            } else if depth < deepest && !is_tool_folder(paths::file_name(&path)) {
                pending.push((path, depth + 1));
            }
        }
    }
    Data::set(found.into_iter().map(|name| arguments.result(name)).collect())
}
