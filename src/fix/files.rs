//! The files that a fix may edit, each parsed once.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::document::Document;
use super::embedded::Embedded;
use crate::analysis::Analysis;
use crate::model::Node;
use crate::source::{self, FileId, SourceFile, Span, formats, paths};

pub(super) struct Files<'a> {
    analysis: &'a Analysis,
    documents: RefCell<FxHashMap<FileId, Option<Rc<Document>>>>,
    embedded: RefCell<FxHashMap<Span, Option<Rc<Embedded>>>>,
}

impl<'a> Files<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        Self { analysis, documents: RefCell::default(), embedded: RefCell::default() }
    }

    pub fn document(&self, id: FileId) -> Option<Rc<Document>> {
        let parse = || {
            let file = Some(self.analysis.sources.file(id)).filter(|file| self.is_editable(file))?;
            Document::parse(file).map(Rc::new)
        };
        self.documents.borrow_mut().entry(id).or_insert_with(parse).clone()
    }

    pub fn embedded(&self, outer: &Document, string: &Node) -> Option<Rc<Embedded>> {
        let parse = || Embedded::new(outer, string).map(Rc::new);
        self.embedded.borrow_mut().entry(string.span()).or_insert_with(parse).clone()
    }

    fn is_editable(&self, file: &SourceFile) -> bool {
        let is_data = paths::has_extension(&file.path, formats::DOCUMENTS) && !formats::is_terraform_json(&file.path);
        is_data && !self.analysis.settings.is_excluded(&file.path) && can_be_saved(file)
    }
}

pub(super) fn can_be_saved(file: &SourceFile) -> bool {
    source::is_writable(&file.path) && !file.encoding.is_lossy
}
