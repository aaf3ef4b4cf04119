//! CSV files that say what each id is called, with the columns `kind`, `id` and `name`.

use super::collector::{Collector, Identity};
use super::table::Table;
use crate::error::Fatal;
use crate::model::Kind;

pub(super) fn read(table: Table, collector: &mut Collector) -> Result<(), Fatal> {
    let (kind, id, name) = (table.require(&["kind"])?, table.require(&["id"])?, table.require(&["name"])?);
    let workspace = table.header.column(&["workspace_id"]);
    table.each(|row| {
        let kind = kind.needed(row.parse(kind, |word| kind_named(word).ok_or("is not a kind such as job"))?)?;
        let (id, name, workspace) = (id.needed(row.id(id)?)?, row.text(name), row.id(workspace)?);
        collector.position(&Identity { kind, id: Some(&id), name, workspace: workspace.as_deref() });
        Ok(())
    })
}

pub(super) fn kind_named(word: &str) -> Option<Kind> {
    Kind::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(word))
}
