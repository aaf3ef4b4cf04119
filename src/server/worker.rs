//! The thread that checks whole projects and answers requests, so that neither holds up a keystroke.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use gen_lsp_types::{CodeActionParams, CodeLensParams, HoverParams, InlayHintParams, MessageType, Position, Uri};
use lsp_server::{ErrorCode, RequestId};
use rayon::ThreadPool;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::client::Client;
use super::diagnostics::{self, ByFile};
use super::positions::Positions;
use super::snapshot::{Read, Snapshot};
use super::{Event, actions, hints, hover, lenses, survive, uri};
use crate::check::Registry;
use crate::config;
use crate::model::Resource;

type Work = Box<dyn FnOnce() + Send>;

pub struct Worker {
    work: Sender<Work>,
    client: Arc<Client>,
    events: Sender<Event>,
    /// Whoever takes a request out of here answers it.
    unanswered: Arc<Mutex<FxHashSet<RequestId>>>,
}

pub enum Question {
    Lenses(CodeLensParams),
    Hints(InlayHintParams),
    Hover(HoverParams),
    Actions(CodeActionParams),
    RulePage(Uri),
}

/// The text of each buffer that does not parse. The project holds an earlier text in its place.
pub type Broken = BTreeMap<PathBuf, String>;

/// A file that a request is about.
pub struct OpenFile<'a> {
    pub snapshot: &'a Snapshot,
    pub read: &'a Read,
    pub positions: Positions,
    pub broken: &'a Broken,
    /// Its buffer, if that does not parse.
    typed: Option<Positions>,
}

impl Worker {
    pub(super) fn start(pool: ThreadPool, client: Arc<Client>, events: Sender<Event>) -> Self {
        let (work, waiting) = mpsc::channel::<Work>();
        std::thread::spawn(move || waiting.into_iter().for_each(|work| _ = survive(|| pool.install(work))));
        Self { work, client, events, unanswered: Arc::default() }
    }

    pub fn check(&self, snapshot: Arc<Snapshot>) {
        let (events, client) = (self.events.clone(), self.client.clone());
        self.run(move || {
            let is_wanted = || !snapshot.cancellation.is_cancelled();
            let found = match is_wanted().then(|| snapshot.read()).filter(|_| is_wanted()) {
                None => return,
                Some(Ok(read)) => diagnostics::by_file(&read.analysis.sources, snapshot.findings()),
                Some(Err(fatal)) => {
                    let (sources, config) = (snapshot.workspace.sources(), snapshot.root.join(config::FILE_NAME));
                    let (path, diagnostic) = diagnostics::of_fatal(&sources, fatal, config);
                    if !sources.is_file(&path) {
                        return client.show(MessageType::Error, format!("bricklint: {fatal}"));
                    }
                    ByFile::from([(path, vec![diagnostic])])
                }
            };
            let _ = events.send(Event::Checked(snapshot, found));
        });
    }

    pub fn answer(&self, id: RequestId, question: Question, snapshots: Vec<Arc<Snapshot>>, broken: Broken) {
        let (client, unanswered) = (self.client.clone(), self.unanswered.clone());
        lock(&unanswered).insert(id.clone());
        self.run(move || {
            let is_outdated = || snapshots.iter().any(|snapshot| snapshot.cancellation.is_cancelled());
            let is_wanted = lock(&unanswered).contains(&id) && !is_outdated();
            let answer = is_wanted.then(|| survive(|| question.answer(&snapshots, &broken))).flatten();
            if !lock(&unanswered).remove(&id) {
                return;
            }
            match answer {
                _ if is_outdated() => client.refuse(id, ErrorCode::ContentModified, "the project has changed"),
                Some(answer) => client.respond(id, answer),
                None => client.refuse(id, ErrorCode::InternalError, "bricklint failed; its log says where"),
            }
        });
    }

    pub fn cancel(&self, id: RequestId) {
        if lock(&self.unanswered).remove(&id) {
            self.client.refuse(id, ErrorCode::RequestCanceled, "cancelled");
        }
    }

    fn run(&self, work: impl FnOnce() + Send + 'static) {
        let _ = self.work.send(Box::new(work));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Question {
    /// `None` for a method that is not offered.
    pub fn parse(method: &str, params: &Json) -> Option<serde_json::Result<Self>> {
        Some(match method {
            "textDocument/codeLens" => Deserialize::deserialize(params).map(Self::Lenses),
            "textDocument/inlayHint" => Deserialize::deserialize(params).map(Self::Hints),
            "textDocument/hover" => Deserialize::deserialize(params).map(Self::Hover),
            "textDocument/codeAction" => Deserialize::deserialize(params).map(Self::Actions),
            "workspace/textDocumentContent" => Deserialize::deserialize(&params["uri"]).map(Self::RulePage),
            _ => return None,
        })
    }

    /// The answer, or `None` for a file that bricklint does not read.
    fn answer(&self, snapshots: &[Arc<Snapshot>], broken: &Broken) -> Option<Json> {
        let open = |uri: &Uri| OpenFile::new(snapshots.first()?, &uri::to_path(&uri.0)?, broken);
        // The cursor's place in a text that does not parse says nothing about the earlier one.
        let open_if_sound = |uri| open(uri).filter(|file| file.typed.is_none());
        Some(match self {
            Self::Lenses(params) => json!(lenses::of(&open(&params.text_document.uri)?)),
            Self::Hints(params) => json!(hints::within(&open(&params.text_document.uri)?, params.range)),
            Self::Hover(HoverParams { text_document_position_params: params, .. }) => {
                json!(hover::at(&open_if_sound(&params.text_document.uri)?, params.position)?)
            }
            Self::Actions(params) => json!(actions::offer(&open_if_sound(&params.text_document.uri)?, params)),
            Self::RulePage(uri) => {
                let name = uri::to_rule(&uri.0)?;
                let configs = snapshots.iter().filter_map(|one| Some(&one.read().ok()?.analysis.settings.config));
                let page = |config| Some(Registry::new(config).find(name).ok()?.page.to_string());
                json!({"text": configs.chain([&Default::default()]).find_map(page)?})
            }
        })
    }
}

impl<'a> OpenFile<'a> {
    fn new(snapshot: &'a Snapshot, path: &Path, broken: &'a Broken) -> Option<Self> {
        let read = snapshot.read().ok()?;
        let file = read.analysis.sources.loaded(path)?;
        let typed = broken.get(path).map(|text| Positions::new(file.with_text(text).into()));
        Some(Self { snapshot, read, positions: Positions::new(file), broken, typed })
    }

    /// Where an offset in the text that was read is in the buffer.
    pub fn in_buffer(&self, offset: usize) -> Option<Position> {
        match &self.typed {
            Some(typed) => typed.follow(&self.positions.file.text, offset),
            None => Some(self.positions.position(offset)),
        }
    }

    /// The resources that are declared here, or take a value from here.
    pub fn resources(&self) -> impl Iterator<Item = &'a Resource> + use<'a> {
        let id = self.positions.file.id;
        self.read.analysis.inventory.resources().iter().filter(move |resource| resource.draws_on(|file| file == id))
    }
}
