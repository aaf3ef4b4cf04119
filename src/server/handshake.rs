//! What the editor and the server tell each other at the start.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use lsp_server::{ErrorCode, Message};
use serde_json::{Value as Json, json};

use super::client::Client;
use super::{Event, lenses, uri};
use crate::source::formats;

/// What an editor has open, and what it can do.
pub struct Editor {
    pub folders: Vec<PathBuf>,
    pub watches_files: bool,
    /// The requests that make it ask for lenses and hints again.
    pub refreshes: Vec<&'static str>,
}

/// Answers `initialize`. `None` if the editor leaves first.
pub(super) fn await_editor(events: &Receiver<Event>, client: &Client) -> Option<Editor> {
    loop {
        match events.recv().ok()? {
            Event::Message(Message::Request(request)) if request.method == "initialize" => {
                client.respond(request.id, abilities());
                return Some(Editor::of(&request.params));
            }
            Event::Message(Message::Request(request)) => {
                client.refuse(request.id, ErrorCode::ServerNotInitialized, "`initialize` must come first");
            }
            Event::Message(Message::Notification(notice)) if notice.method == "exit" => return None,
            Event::Disconnected => return None,
            Event::Message(_) | Event::Checked(..) => {}
        }
    }
}

fn abilities() -> Json {
    json!({
        "serverInfo": {"name": "bricklint", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "positionEncoding": "utf-16",
            // With whole texts, a message that was lost cannot leave a buffer out of step for good.
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "hoverProvider": true,
            "inlayHintProvider": true,
            "codeLensProvider": {},
            "codeActionProvider": {"codeActionKinds": ["quickfix", "refactor.rewrite", "source.fixAll"]},
            "executeCommandProvider": {"commands": [lenses::SHOW_DETAILS]},
            "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
        },
    })
}

impl Editor {
    fn of(params: &Json) -> Self {
        let listed = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let mut folders: Vec<PathBuf> = listed.filter_map(|uri| uri::to_path(uri.as_str()?)).collect();
        if folders.is_empty() {
            folders.extend(params["rootUri"].as_str().and_then(uri::to_path));
        }
        let can = &params["capabilities"]["workspace"];
        let refreshes = [("codeLens", "workspace/codeLens/refresh"), ("inlayHint", "workspace/inlayHint/refresh")];
        let refreshes = refreshes.into_iter().filter(|(feature, _)| can[feature]["refreshSupport"] == true);
        Self {
            folders,
            watches_files: can["didChangeWatchedFiles"]["dynamicRegistration"] == true,
            refreshes: refreshes.map(|(_, method)| method).collect(),
        }
    }

    pub fn watch_files(&self, client: &Client) {
        const CREATED_OR_DELETED: u8 = 5;
        // The text of these files can change a finding or a price. Of any other file, only whether it exists can.
        let read_files = [format!("**/*.{{{},toml,csv,tsv}}", formats::SPECS.join(",")), "**/.*ignore".to_owned()];
        let mut watchers = read_files.map(|pattern| json!({"globPattern": pattern})).to_vec();
        watchers.push(json!({"globPattern": "**/*", "kind": CREATED_OR_DELETED}));
        let method = "workspace/didChangeWatchedFiles";
        let registration = json!({"id": "files", "method": method, "registerOptions": {"watchers": watchers}});
        if self.watches_files {
            client.ask("client/registerCapability", json!({"registrations": [registration]}));
        }
    }
}
