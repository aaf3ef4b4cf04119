//! A Pulumi resource's inputs, in any language's spelling, as the request that the provider sends.

use super::Stack;
use crate::model::{Field, Finding, Kind, Map, Node, Provenance, ProviderTool, Resource, Unknown};
use crate::read::provider::{self, Arguments};
use crate::schema::{self, Shape};
use crate::source::{Sources, Span};

/// Fields whose keys are the user's, and are never renamed.
const USERS_MAPS: &[&str] = &[
    "custom_tags",
    "tags",
    "spark_conf",
    "spark_env_vars",
    "configuration",
    "parameters",
    "options",
    "filters",
    "definition",
    "policy_family_definition_overrides",
];

/// Lists that Pulumi makes plural although the provider does not, and that the API's schema does not have.
const OTHER_PLURALS: &[&str] = &["cluster_mount_infos", "__apply_policy_default_values_allow_lists"];

/// One resource as a program declares it.
pub struct Declaration {
    pub kind: Kind,
    /// Its logical name.
    pub name: String,
    /// An object with snake_case or camelCase keys, without the resource's options.
    pub inputs: Node,
    pub span: Span,
}

impl Declaration {
    /// The finished resource of a stack. `project` is the program's folder, as reports show it.
    pub fn into_resource(
        self,
        project: &str,
        stack: &Stack,
        sources: &Sources,
        findings: &mut Vec<Finding>,
    ) -> Resource {
        let Self { kind, name, mut inputs, span } = self;
        rename(&mut inputs, schema::shape(kind));
        if kind.name_field() == "name" && inputs.field("name") == Field::Absent {
            let source = format!("{name}, with the random suffix that Pulumi adds");
            inputs.set("name", Node::with(Unknown::hinted(source, "give it a `name`"), span, Provenance::Computed));
        }
        let mut resource = Resource { target: stack.name.clone(), ..Resource::new(kind, name, project, span, inputs) };
        resource.facts.provider = Some(ProviderTool::Pulumi);
        provider::apply(&mut resource, Arguments::Written, sources, findings);
        resource
    }
}

/// The kind of a class of the Databricks package, such as `ClusterPolicy`.
pub fn kind_of_class(class: &str) -> Option<Kind> {
    provider::kind_of(&format!("databricks{}", snake_case(class)))
}

/// The kind of a type token: `databricks:index/cluster:Cluster`, or a short form of it.
pub(super) fn kind_of_token(token: &str) -> Option<Kind> {
    kind_of_class(token.strip_prefix("databricks:")?.rsplit(':').next()?)
}

/// `nodeTypeId` as `node_type_id`. A name that is already so stays as it is.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 4);
    for c in name.chars() {
        if c.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

fn rename(node: &mut Node, shape: &Shape) {
    node.items_mut().into_iter().flatten().for_each(|item| rename(item, shape.item()));
    let Some(written) = node.as_map() else { return };
    let mut fields = Map::default();
    fields.open_if(written.is_open());
    for (key, entry) in written.entries() {
        let name = provider_name(key, shape);
        let field_shape = shape.field_or_any(&name);
        let mut child = entry.node.clone();
        if !is_users_map(&name, field_shape) {
            rename(&mut child, field_shape);
        }
        fields.insert(&name, entry.key_span, child);
    }
    node.value = fields.into();
}

/// The provider's name for one of Pulumi's inputs. Pulumi makes the name of every list plural, as in `depends_ons`.
fn provider_name(key: &str, shape: &Shape) -> String {
    let name = snake_case(key);
    if shape.field(&name).is_some() {
        return name;
    }
    let is_list = |singular: &&str| matches!(shape.field(singular), Some(Shape::List(_)));
    let singular = match OTHER_PLURALS.contains(&name.as_str()) {
        true => name.strip_suffix('s'),
        false => ["s", "es"].iter().filter_map(|ending| name.strip_suffix(ending)).find(is_list),
    };
    singular.unwrap_or(&name).to_owned()
}

fn is_users_map(name: &str, shape: &Shape) -> bool {
    match shape {
        Shape::Any => USERS_MAPS.contains(&name) || name.ends_with("_params") || name.ends_with("_parameters"),
        _ => shape.is_map_of_text(),
    }
}
