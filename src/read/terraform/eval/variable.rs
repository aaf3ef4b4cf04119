//! Where input variables get their values.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Evaluator, ROOT, Scope};
use crate::model::{BlankVariable, Finding, Provenance};
use crate::read::terraform::gap::{CHECK_A_PLAN, Gap};
use crate::read::terraform::module::load_order;
use crate::read::terraform::syntax::{self, Block};
use crate::read::terraform::value::{Data, Val};

impl<'a> Evaluator<'a> {
    /// Sets the root module's variables from each source in turn, so that later sources override earlier ones.
    pub(super) fn load_root_variables(&mut self) {
        let settings = self.context.settings;
        for (name, text) in &settings.env {
            if let Some(name) = name.strip_prefix("TF_VAR_") {
                self.set_from_text(name, text);
            }
        }
        for path in self.automatic_variable_files() {
            self.load_variable_file(&path);
        }
        for (name, text) in settings.config.vars.as_flags() {
            self.set_from_text(name, &text);
        }
        if let Some(target) = self.target {
            self.load_variable_file(&target.file);
            for (name, text) in
                settings.config.targets.get(&target.name).into_iter().flat_map(|own| own.vars.as_flags())
            {
                self.set_from_text(name, &text);
            }
        }
        for path in &settings.var_files {
            self.load_variable_file(path);
        }
        for (name, text) in &settings.vars {
            self.set_from_text(name, text);
        }
    }

    fn automatic_variable_files(&self) -> Vec<PathBuf> {
        let mut files = self.context.sources.list(&self.frames[ROOT].module.folder);
        files.retain(|path| load_order(path).is_some());
        files.sort_by_key(|path| load_order(path));
        files
    }

    fn load_variable_file(&mut self, path: &Path) {
        let (context, root) = (self.context, self.frames[ROOT].module);
        let parsed =
            context.load(path).and_then(|file| Ok((file.id, syntax::parse_variable_file(&file, context.sources)?)));
        let (id, body) = match parsed {
            Ok(parsed) => parsed,
            Err(error) => return self.record_broken_variable_file(*error),
        };
        self.files.push(id);
        for attribute in &body.attributes {
            let Some(variable) = root.block("variable", &[&attribute.name]) else { continue };
            if is_sensitive(variable) {
                context.sources.mark_secret(attribute.value.span);
            }
            let val = self.value(&attribute.value, &Scope::default());
            self.root_variables.insert(variable.label(0), val);
        }
    }

    /// Makes every variable unknown, since a file that does not parse may set any of them. The file's text is hidden if
    /// it may hold a secret.
    fn record_broken_variable_file(&mut self, error: Finding) {
        let file = self.context.sources.file(error.span.file);
        let gap = Gap::hinting(&format!("it may be set in {}, which could not be read", file.name));
        for variable in self.frames[ROOT].module.blocks_of("variable") {
            self.root_variables.insert(variable.label(0), unset(variable, &gap));
        }
        if self.frames[ROOT].module.blocks_of("variable").any(is_sensitive) {
            self.context.sources.mark_secret(file.span(0..file.text.len()));
        }
        self.files.push(file.id);
        self.findings.push(error);
    }

    /// Sets a variable from a flag or the environment. The text is a string, or an expression if the variable's type is
    /// a collection.
    fn set_from_text(&mut self, name: &str, text: &str) {
        let Some(variable) = self.frames[ROOT].module.block("variable", &[name]) else { return };
        let header = variable.header;
        let is_plain = |declared: &syntax::Expr| matches!(declared.word(), Some("string" | "number" | "bool"));
        let val = if variable.body.value("type").is_none_or(is_plain) {
            Val::computed(text, header)
        } else {
            match syntax::parse_expression(text.trim(), &|_| header, self.context.sources) {
                Some(expr) => self.value(&expr, &Scope::default()),
                None => unset(variable, &Gap::hinting("the value given for it does not parse")),
            }
        };
        self.root_variables.insert(variable.label(0), val.placed_at(header, Provenance::External));
    }

    pub fn variable(&mut self, frame: usize, variable: &'a Block) -> Val {
        self.once(frame, variable.header, |this| {
            let given = match this.frames[frame].call {
                Some(call) => this.argument(call, variable.label(0)),
                None => this.root_variables.get(variable.label(0)).cloned(),
            };
            let given = given.filter(|val| !val.is_null() || variable.body.flag("nullable") != Some(false));
            let is_default = frame == ROOT && given.is_none();
            let default = || variable.body.value("default").map(|default| this.value(default, &Scope::default()));
            let Some(val) = given.or_else(default) else { return this.without_value(frame, variable) };
            if is_sensitive(variable) {
                return this.conceal(val, unset(variable, &Gap::sensitive()));
            }
            if is_default && matches!(&val.data, Data::Text(text) if text.is_empty()) {
                let (name, context) = (variable.label(0).to_owned(), this.context);
                if context.settings.set_elsewhere.contains(&name) {
                    return this.without_value(frame, variable);
                }
                let project = context.sources.display(&this.frames[ROOT].module.folder);
                this.blank_variables.push(BlankVariable { name, project, span: val.span });
            }
            let Some(declared) = variable.body.value("type") else { return val };
            let converted = this.spend(val.weight(), variable.header).and_then(|()| this.convert(&val, declared));
            converted.unwrap_or_else(|fault| unset(variable, &fault.into_gap()))
        })
    }

    fn without_value(&self, frame: usize, variable: &Block) -> Val {
        let name = variable.label(0);
        let hint = match frame {
            ROOT => format!("set `{name}` with --var or --var-file; {CHECK_A_PLAN}"),
            _ => format!("the module's caller does not set `{name}`"),
        };
        unset(variable, &Gap::hinting(&hint))
    }

    /// Keeps the values of a module's sensitive variables out of excerpts, whether or not anything uses them.
    pub fn conceal_variables(&mut self, frame: usize) {
        for variable in self.frames[frame].module.blocks_of("variable").filter(|variable| is_sensitive(variable)) {
            variable
                .body
                .value("default")
                .into_iter()
                .for_each(|default| self.context.sources.mark_secret(default.span));
            self.context.sources.mark_secret_variable(variable.label(0));
            self.variable(frame, variable);
        }
    }

    /// Replaces a sensitive value with `unknown`, and hides it in excerpts. Null and a resource's id are kept.
    pub fn conceal(&mut self, val: Val, unknown: Val) -> Val {
        if val.is_null() || val.is_id() {
            return val;
        }
        self.mark_literals(&val);
        unknown
    }

    fn mark_literals(&mut self, val: &Val) {
        if self.spend(1, val.span).is_err() || matches!(val.data, Data::Text(_) | Data::Number(_) | Data::Json(_)) {
            if val.provenance != Provenance::External {
                self.context.sources.mark_secret(val.span);
            }
            return;
        }
        val.pairs().into_iter().flatten().for_each(|(_, member)| self.mark_literals(&member));
    }
}

fn is_sensitive(variable: &Block) -> bool {
    ["sensitive", "ephemeral"].iter().any(|name| variable.body.flag(name) == Some(true))
}

/// An unknown that reports show as `var.NAME`.
fn unset(variable: &Block, why: &Gap) -> Val {
    let gap = Gap { name: Some(format!("var.{}", variable.label(0))), hint: why.hint.clone(), ..Gap::default() };
    Val::computed(Rc::new(gap), variable.header)
}
