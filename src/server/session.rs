//! The open buffers and their projects, and the diagnostics that the editor has been given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use gen_lsp_types::{
    Diagnostic, DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidChangeWorkspaceFoldersParams,
    DidOpenTextDocumentParams, MessageType, PublishDiagnosticsParams, TextDocumentContentChangeEvent as Change, Uri,
};
use lsp_server::{ErrorCode, Notification, Request};
use serde::Deserialize;
use serde_json::Value as Json;

use super::client::Client;
use super::diagnostics::ByFile;
use super::handshake::Editor;
use super::positions::Positions;
use super::project::{Project, Verdict};
use super::snapshot::Snapshot;
use super::worker::{Question, Worker};
use super::{lenses, uri};
use crate::config;
use crate::source::{SourceFile, is_cache_folder, paths};
use crate::workspace::Workspace;

pub struct Session {
    template: Workspace,
    editor: Editor,
    client: Arc<Client>,
    worker: Worker,
    /// By root folder.
    projects: BTreeMap<PathBuf, Project>,
    buffers: BTreeMap<PathBuf, Buffer>,
    /// The buffers that have changed since they were last checked.
    edited: BTreeSet<PathBuf>,
    published: ByFile,
}

struct Buffer {
    /// As the editor spells it.
    uri: Uri,
    version: i32,
    text: String,
    /// The last text that parsed. The project is read with it while `faults` lasts, so other findings stay as they are.
    last_sound: Option<String>,
    faults: Option<Vec<Diagnostic>>,
}

impl Session {
    pub fn new(template: Workspace, editor: Editor, client: Arc<Client>, worker: Worker) -> Self {
        let (projects, buffers, edited, published) = Default::default();
        Self { template, editor, client, worker, projects, buffers, edited, published }
    }

    pub fn on_notice(&mut self, Notification { method, params }: Notification) {
        let handled = match method.as_str() {
            "initialized" => {
                self.editor.watch_files(&self.client);
                self.find_projects();
                Ok(())
            }
            "textDocument/didOpen" => serde_json::from_value(params).map(|params| self.open(params)),
            "textDocument/didChange" => serde_json::from_value(params).map(|params| self.change(params)),
            "textDocument/didSave" | "textDocument/didClose" => {
                match document_in(&params).filter(|path| self.buffers.contains_key(path)) {
                    Some(path) if method == "textDocument/didSave" => self.save(&path),
                    Some(path) => self.close(&path),
                    None => {}
                }
                Ok(())
            }
            "workspace/didChangeWatchedFiles" => serde_json::from_value(params).map(|params| self.disk_changed(params)),
            "workspace/didChangeWorkspaceFolders" => serde_json::from_value(params).map(|params| self.move_to(params)),
            "$/cancelRequest" => Deserialize::deserialize(&params["id"]).map(|id| self.worker.cancel(id)),
            _ => Ok(()),
        };
        if handled.is_err() {
            self.template.warn(&format!("a malformed {method} was skipped"));
        }
    }

    pub fn on_request(&mut self, Request { id, method, params }: Request) {
        if method == "workspace/executeCommand" && params["command"] == lenses::SHOW_DETAILS {
            self.client.show(MessageType::Info, params["arguments"][0].as_str().unwrap_or_default().to_owned());
            return self.client.respond(id, ());
        }
        let question = match Question::parse(&method, &params) {
            Some(Ok(question)) => question,
            Some(Err(error)) => return self.client.refuse(id, ErrorCode::InvalidParams, error.to_string()),
            None => return self.client.refuse(id, ErrorCode::MethodNotFound, format!("{method} is not offered")),
        };
        self.check_edits();
        let path = document_in(&params);
        let is_asked = |root: &&PathBuf| path.as_deref().is_none_or(|path| self.owner_of(path) == Some(root));
        let roots: Vec<PathBuf> = self.projects.keys().filter(is_asked).cloned().collect();
        let snapshots = roots.iter().filter_map(|root| Some(self.projects.get_mut(root)?.snapshot())).collect();
        let broken = self.buffers.iter().filter(|(_, buffer)| buffer.faults.is_some());
        let broken = broken.map(|(path, buffer)| (path.clone(), buffer.text.clone())).collect();
        self.worker.answer(id, question, snapshots, broken);
    }

    pub fn on_checked(&mut self, snapshot: &Snapshot, mut found: ByFile) {
        let root = &snapshot.root;
        let Some(project) = self.projects.get_mut(root).filter(|_| !snapshot.cancellation.is_cancelled()) else {
            return;
        };
        project.adopt(snapshot);
        // A buffer with nothing to report is told so too, since that is an answer.
        let files = found.keys().chain(self.published.keys()).chain(self.buffers.keys());
        let own: BTreeSet<PathBuf> = files.filter(|path| self.owner_of(path) == Some(root)).cloned().collect();
        let is_config = |path: &Path| path == root.join(config::FILE_NAME);
        for path in own {
            let diagnostics = found.remove(&path).filter(|_| self.is_in_view(&path) || is_config(&path));
            let faults = self.buffers.get(&path).and_then(|buffer| buffer.faults.clone());
            let diagnostics = faults.or(diagnostics).unwrap_or_default();
            if self.published.get(&path) != Some(&diagnostics) {
                self.publish(path, diagnostics);
            }
        }
        self.refresh_prices();
    }

    /// Does what waited for a gap in the messages, and says when to be called again.
    pub fn catch_up(&mut self) -> Option<Instant> {
        self.check_edits();
        for project in self.projects.values_mut() {
            if project.check_due.take_if(|due| *due <= Instant::now()).is_some() {
                self.worker.check(project.snapshot());
            }
        }
        self.projects.values().filter_map(|project| project.check_due).min()
    }

    fn open(&mut self, DidOpenTextDocumentParams { text_document: document }: DidOpenTextDocumentParams) {
        // A pattern for JSON also brings the editor's own settings.
        let is_wanted = |path: &PathBuf| self.editor.folders.is_empty() || self.is_in_view(path);
        let Some(path) = uri::to_path(&document.uri.0).filter(is_wanted) else { return };
        let (uri, version, text) = (document.uri, document.version, String::new());
        self.buffers.insert(path.clone(), Buffer { uri, version, text, last_sound: None, faults: None });
        self.set_text(&path, document.text);
        self.add_project_around(&path);
        self.reread_unless_watched(&path);
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some(path) = uri::to_path(&params.text_document.text_document_identifier.uri.0) else { return };
        let Some(buffer) = self.buffers.get_mut(&path) else { return };
        buffer.version = params.text_document.version;
        let text = params.content_changes.into_iter().fold(std::mem::take(&mut buffer.text), with_change);
        self.set_text(&path, text);
    }

    fn save(&mut self, path: &Path) {
        if paths::file_name(path) == config::FILE_NAME {
            self.find_projects();
        } else {
            self.reread_unless_watched(path);
        }
    }

    fn close(&mut self, path: &Path) {
        self.edited.remove(path);
        self.buffers.remove(path);
        self.projects_around(path).for_each(|project| project.replace(path, None));
    }

    fn disk_changed(&mut self, params: DidChangeWatchedFilesParams) {
        // Editors differ on whether a new file is created or changed, so the kind of event is not looked at.
        for path in params.changes.iter().filter_map(|change| uri::to_path(&change.uri.0)) {
            let is_in = |is_folder: fn(&str) -> bool| {
                let inside = self.owner_of(&path).and_then(|root| path.strip_prefix(root).ok()).unwrap_or(&path);
                inside.iter().any(|name| name.to_str().is_some_and(is_folder))
            };
            if is_in(|name| name == ".git") {
                self.refresh_prices();
            } else if is_in(is_cache_folder) {
                continue;
            } else if paths::file_name(&path) == config::FILE_NAME {
                self.find_projects();
            } else if self.buffers.get(&path).is_none_or(|buffer| buffer.last_sound.is_none()) {
                self.projects_around(&path).for_each(Project::forget);
            }
        }
    }

    fn move_to(&mut self, DidChangeWorkspaceFoldersParams { event }: DidChangeWorkspaceFoldersParams) {
        let [removed, added] = [event.removed, event.added]
            .map(|folders| Vec::from_iter(folders.iter().filter_map(|folder| uri::to_path(&folder.uri.0))));
        self.editor.folders.retain(|folder| !removed.contains(folder));
        self.editor.folders.extend(added);
        self.find_projects();
    }

    /// Starts afresh, since a config that comes or goes moves the borders between projects.
    fn find_projects(&mut self) {
        self.projects.clear();
        for path in [self.editor.folders.clone(), self.buffers.keys().cloned().collect()].concat() {
            self.add_project_around(&path);
        }
        for path in Vec::from_iter(self.published.keys().filter(|path| self.owner_of(path).is_none()).cloned()) {
            self.publish(path, Vec::new());
        }
    }

    fn add_project_around(&mut self, path: &Path) {
        let folder = self.editor.folders.iter().filter(|folder| path.starts_with(folder)).max();
        let root = self.template.root_around(path, folder.map(PathBuf::as_path).or(path.parent()).unwrap_or(path));
        self.projects.entry(root.clone()).or_insert_with(|| {
            let mut project = Project::new(root.clone(), &self.template);
            for (path, buffer) in self.buffers.iter().filter(|(path, _)| path.starts_with(&root)) {
                project.replace(
                    path,
                    if buffer.faults.is_some() { buffer.last_sound.as_deref() } else { Some(&buffer.text) },
                );
            }
            project
        });
    }

    fn reread_unless_watched(&mut self, path: &Path) {
        if !self.editor.watches_files {
            self.projects_around(path).for_each(Project::forget);
        }
    }

    fn set_text(&mut self, path: &Path, text: String) {
        self.projects_around(path).for_each(|project| project.replace(path, Some(&text)));
        self.buffers.entry(path.to_owned()).and_modify(|buffer| buffer.text = text);
        self.edited.insert(path.to_owned());
    }

    fn check_edits(&mut self) {
        let mut by_project = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
        for path in std::mem::take(&mut self.edited) {
            if let Some(root) = self.owner_of(&path) {
                by_project.entry(root.clone()).or_default().push(path);
            }
        }
        for (root, mut files) in by_project {
            // A file that does not parse may hide or cause findings in the others, which are then checked again.
            while let Some(project) = self.projects.get_mut(&root).filter(|_| !files.is_empty()) {
                let verdicts = project.check_files(&files);
                let is_broken = |verdict: &Verdict| matches!(verdict, Verdict::DoesNotParse(_));
                let has_broken = verdicts.iter().any(is_broken);
                for (path, verdict) in std::mem::take(&mut files).into_iter().zip(verdicts) {
                    if has_broken && !is_broken(&verdict) {
                        files.push(path);
                    } else {
                        self.accept(path, verdict);
                    }
                }
            }
        }
    }

    fn accept(&mut self, path: PathBuf, verdict: Verdict) {
        let Some(buffer) = self.buffers.get_mut(&path) else { return };
        if let Verdict::DoesNotParse(faults) = verdict {
            buffer.faults = Some(faults.clone());
            if buffer.last_sound.is_none() && !self.template.sources().is_file(&path) {
                buffer.last_sound = Some(String::new());
            }
            let text = buffer.last_sound.clone();
            self.publish(path.clone(), faults);
            return self.projects_around(&path).for_each(|project| project.replace(&path, text.as_deref()));
        }
        (buffer.faults, buffer.last_sound) = (None, Some(buffer.text.clone()));
        if let Verdict::Found(diagnostics) = verdict {
            self.publish(path, diagnostics);
        }
    }

    fn publish(&mut self, path: PathBuf, diagnostics: Vec<Diagnostic>) {
        let buffer = self.buffers.get(&path);
        let params = PublishDiagnosticsParams {
            uri: buffer.map_or_else(|| uri::of_path(&path), |buffer| buffer.uri.clone()),
            version: buffer.map(|buffer| buffer.version),
            diagnostics,
        };
        self.client.notify("textDocument/publishDiagnostics", &params);
        if params.diagnostics.is_empty() && buffer.is_none() {
            self.published.remove(&path);
        } else {
            self.published.insert(path, params.diagnostics);
        }
    }

    fn refresh_prices(&self) {
        self.editor.refreshes.iter().for_each(|method| self.client.ask(method, ()));
    }

    /// The root of the innermost project that holds a file.
    fn owner_of(&self, path: &Path) -> Option<&PathBuf> {
        self.projects.keys().rfind(|root| path.starts_with(root))
    }

    fn projects_around(&mut self, path: &Path) -> impl Iterator<Item = &mut Project> {
        self.projects.iter_mut().filter(move |(root, _)| path.starts_with(root)).map(|(_, project)| project)
    }

    /// A project may reach beyond the folders that the editor has open.
    fn is_in_view(&self, path: &Path) -> bool {
        self.buffers.contains_key(path) || self.editor.folders.iter().any(|folder| path.starts_with(folder))
    }
}

fn document_in(params: &Json) -> Option<PathBuf> {
    uri::to_path(params["textDocument"]["uri"].as_str()?)
}

fn with_change(mut text: String, change: Change) -> String {
    match change {
        Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
        Change::TextDocumentContentChangePartial(part) => {
            let span = Positions::new(SourceFile::of("", &text).into()).span(part.range);
            text.replace_range(span.range(), &part.text);
            text
        }
    }
}
