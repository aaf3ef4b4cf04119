//! Which resource an address opens, and what it carries from one view to the next.

use super::project::Project;
use super::query::Query;
use crate::analysis::Analysis;
use crate::model::{Resource, ResourceId};

/// Starts the name of each step of the savings plan.
pub const STEP: &str = "step.";

/// Whether a name says which resource is shown.
pub fn is_identity(name: &str) -> bool {
    ["resource", "project", "target", "copy", "cloud"].contains(&name)
}

pub fn is_price(name: &str) -> bool {
    ["region", "tier", "dbu_discount", "vm_discount"].contains(&name)
}

pub fn is_of_the_plan(name: &str) -> bool {
    name == "steps" || name.starts_with(STEP)
}

/// Whether a name says how the overview is shown. A resource's address keeps these for the way back.
pub fn is_of_the_overview(name: &str) -> bool {
    ["find", "sort", "reverse", "show"].contains(&name) || is_of_the_plan(name)
}

/// The overview's address, as seen from any view.
pub fn home(query: &Query) -> Query {
    query.only(|name| is_price(name) || is_of_the_overview(name))
}

/// The query that opens a resource from the overview at `home`.
pub fn of(analysis: &Analysis, id: ResourceId, home: &Query) -> Query {
    let resource = &analysis.inventory[id];
    let address = resource.address();
    let earlier =
        analysis.inventory.addressed(&address).filter(|other| other.id < id && other.is_beside(resource)).count();
    let mut query = Query::default().with("resource", &address);
    query.set("project", Some(resource.project.as_str()).filter(|project| *project != "."));
    query.set("target", resource.target.as_deref());
    query.set("copy", (earlier > 0).then(|| earlier.to_string()).as_deref());
    query.followed_by(home.clone())
}

/// The resource that an address opens, or `None` for the whole project.
pub fn chosen<'a>(project: &'a Project, query: &Query) -> Result<Option<&'a Resource>, String> {
    let mut priced = project.analysis().priced_resources();
    let Some(address) = query.get("resource") else { return Ok(project.calculator.and_then(|_| priced.next())) };
    let mut named = priced.filter(|resource| {
        address.split_once('.') == Some((resource.kind.as_str(), &resource.key))
            && resource.project == query.get("project").unwrap_or(".")
            && resource.target.as_deref() == query.get("target")
    });
    let found = named.nth(query.get("copy").and_then(|copy| copy.parse().ok()).unwrap_or(0));
    let target = query.get("target").map(|target| format!(" in target {target}")).unwrap_or_default();
    found.map(Some).ok_or_else(|| format!("The files have no {address}{target}."))
}
