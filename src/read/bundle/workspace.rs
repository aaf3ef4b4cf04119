//! What `${var.…}`, `${bundle.…}` and `${workspace.…}` refer to in one target.

use super::Bundle;
use super::substitute::{Missing, Namespace, Substitution, descend};
use super::variables::{self, Assigned};
use crate::model::{Map, Node, Provenance, Unknown};
use crate::source::Span;
use crate::text;

/// Fields that are empty when nothing sets them.
const BUNDLE_FIELDS: &[&str] =
    &["name", "uuid", "cluster_id", "compute_id", "databricks_cli_version", "mode", "engine"];
/// Fields that Git, a profile or the workspace may supply.
const BUNDLE_UNKNOWNS: &[&str] = &["git", "deployment", "terraform"];
const WORKSPACE_UNKNOWNS: &[&str] = &[
    "current_user",
    "host",
    "profile",
    "auth_type",
    "client_id",
    "workspace_id",
    "account_id",
    "azure_client_id",
    "azure_environment",
    "azure_login_app_id",
    "azure_tenant_id",
    "azure_use_msi",
    "azure_workspace_resource_id",
    "google_service_account",
    "metadata_service_url",
    "experimental_is_unified_host",
    "snapshot_path",
    "root_path",
];
const DERIVED_PATHS: &[(&str, &str)] =
    &[("file_path", "files"), ("artifact_path", "artifacts"), ("resource_path", "resources"), ("state_path", "state")];

pub(super) struct Scope<'a> {
    bundle: &'a Bundle,
    /// The `bundle` and `workspace` sections, with what the CLI works out filled in.
    sections: Node,
    declarations: Option<&'a Node>,
    variables: Map,
    span: Span,
}

impl<'a> Scope<'a> {
    /// `config` has the target merged in.
    pub fn new(bundle: &'a Bundle, config: &Node, target: &str, variables: Vec<(String, Assigned)>) -> Self {
        let span = config.span();
        let section = |name: &str| {
            config
                .get(name)
                .filter(|node| node.as_map().is_some())
                .cloned()
                .unwrap_or_else(|| Node::new(Map::default(), span))
        };
        let (mut about, mut workspace) = (section("bundle"), section("workspace"));
        for field in ["target", "environment"] {
            about.set(field, Node::with(target, span, Provenance::External));
        }
        complete_paths(&mut workspace);
        let sections = Node::new(Map::from_iter([("bundle", about), ("workspace", workspace)]), span);
        let mut scope =
            Self { bundle, sections, declarations: bundle.config.get("variables"), variables: Map::default(), span };

        let mut lookups = Vec::new();
        for (name, assigned) in variables {
            let value = match assigned {
                Assigned::Value(value) => value,
                Assigned::Lookup(kind, object) => {
                    lookups.push((name.clone(), kind, object.clone()));
                    variables::lookup_value(None, &object)
                }
            };
            scope.variables.insert(&name, span, value);
        }
        // One substitution for them all, so that they share its bounds.
        let mut substitution = Substitution::new(&scope);
        lookups.iter_mut().for_each(|(.., object)| *object = substitution.apply_untyped(object));
        for (name, kind, object) in lookups {
            scope.variables.insert(&name, span, variables::lookup_value(kind, &object));
        }
        scope
    }

    /// Every variable's name, the place of its declaration, and its value as written.
    pub fn variables(&self) -> impl Iterator<Item = (&str, Span, &Node)> {
        let declared_at = |name| self.declarations.and_then(|all| all.key_span(name)).unwrap_or(self.span);
        self.variables.iter().map(move |(name, value)| (name, declared_at(name), value))
    }

    fn variable(&self, name: &str, steps: &[&str]) -> Result<Node, Missing> {
        match self.variables.get(name) {
            Some(value) => descend(value, &format!("the variable `{name}`"), steps),
            None if self.bundle.has_gaps => Ok(Node::unknown(name, self.span)),
            None => Err(Missing {
                reason: format!("no variable `{name}` is declared"),
                help: text::did_you_mean(name, self.variables.keys()),
            }),
        }
    }

    fn setting(&self, section: &str, steps: &[&str]) -> Result<Node, Missing> {
        let written = self.sections.get(section).unwrap_or(&self.sections);
        let found = descend(written, &format!("`{section}`"), steps).and_then(|node| {
            if node.is_null() { Err(Missing { reason: "it has no value".to_owned(), help: None }) } else { Ok(node) }
        });
        let (Err(missing), Some(field)) = (&found, steps.first()) else { return found };
        let (empty, unknown) =
            if section == "bundle" { (BUNDLE_FIELDS, BUNDLE_UNKNOWNS) } else { (&[][..], WORKSPACE_UNKNOWNS) };
        if unknown.contains(field) || self.bundle.has_gaps {
            let hint = Some("it is known only when the bundle is deployed".to_owned());
            return Ok(Node::new(Unknown { hint, ..Unknown::default() }, self.span));
        }
        if empty.contains(field) {
            return Ok(Node::with("", self.span, Provenance::External));
        }
        let help = missing.help.clone().or_else(|| text::did_you_mean(field, empty.iter().chain(unknown).copied()));
        Err(Missing { reason: missing.reason.clone(), help })
    }
}

impl Namespace for Scope<'_> {
    fn covers(&self, root: &str) -> bool {
        matches!(root, "var" | "variables" | "bundle" | "workspace")
    }

    fn find(&self, steps: &[&str]) -> Result<Node, Missing> {
        match steps {
            ["var", name, rest @ ..] | ["variables", name, "value", rest @ ..] => self.variable(name, rest),
            ["variables", rest @ ..] => descend(self.declarations.unwrap_or(&self.sections), "`variables`", rest),
            [section @ ("bundle" | "workspace"), rest @ ..] => self.setting(section, rest),
            _ => Err(Missing { reason: "it names no variable".to_owned(), help: None }),
        }
    }
}

/// Derives the paths that are not set from the root path, and puts `/Workspace` in front of absolute ones.
fn complete_paths(workspace: &mut Node) {
    for field in DERIVED_PATHS.iter().map(|(field, _)| *field).chain(["root_path"]) {
        let Some(node) = workspace.get_mut(field) else { continue };
        let path = node.as_str().unwrap_or_default();
        if let Some(rest) = path.strip_prefix('~') {
            node.value = format!("/Workspace/Users/${{workspace.current_user.userName}}{rest}").into();
        } else if path.starts_with('/') && !path.starts_with("/Workspace/") && !path.starts_with("/Volumes/") {
            node.value = format!("/Workspace{path}").into();
        }
    }
    for (field, folder) in DERIVED_PATHS {
        if !workspace.has(field) {
            let root = workspace
                .field("root_path")
                .str()
                .known()
                .map_or("${workspace.root_path}", |root| root.trim_end_matches('/'));
            workspace.set(field, Node::with(format!("{root}/{folder}"), workspace.span(), Provenance::Computed));
        }
    }
}

/// Drops a `/Workspace` written in front of a path that already starts with it.
pub(super) fn without_doubled_prefix(text: &str) -> Option<String> {
    if !text.as_bytes().contains(&b'$') || !text.contains("/Workspace") {
        return None;
    }
    let fields = DERIVED_PATHS.iter().map(|(field, _)| *field).chain(["root_path"]);
    let clean = fields.fold(text.to_owned(), |text, field| {
        let path = format!("${{workspace.{field}}}");
        text.replace(&format!("/Workspace/{path}"), &path).replace(&format!("/Workspace{path}"), &path)
    });
    (clean != text).then_some(clean)
}
