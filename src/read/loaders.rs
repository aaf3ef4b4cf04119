//! Which Terraform modules and Pulumi programs load a data file, such as a policy template or a table of sizes.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Context, Reading, pulumi, terraform};

/// A file of each unit that loads one of `changed`. A hook is given only the data file, which means nothing alone.
pub(super) fn of(context: &Context<'_>, changed: &[PathBuf]) -> Vec<PathBuf> {
    let is_data = |path: &&PathBuf| !terraform::is_module_file(path) && !context.settings.is_excluded(path);
    let data: FxHashSet<&PathBuf> = changed.iter().filter(is_data).collect();
    if data.is_empty() {
        return Vec::new();
    }
    let is_code = |path: &&PathBuf| terraform::is_module_file(path) || pulumi::may_hold_yaml_program(path);
    let code = context.repository_files().par_iter().filter(is_code);
    let code: Vec<PathBuf> = code.filter(|path| reads_files(context, path)).cloned().collect();
    // A path may be put together in any way, so only evaluation tells what is loaded.
    let loads_some = |reading: &&Reading| reading.consulted.iter().any(|path| data.contains(path));
    let readings: Vec<Reading> = [terraform::read, pulumi::read].iter().flat_map(|read| read(context, &code)).collect();
    readings
        .iter()
        .filter(loads_some)
        .map(|reading| context.sources.file(reading.files[0]).path.to_path_buf())
        .collect()
}

fn reads_files(context: &Context<'_>, code: &Path) -> bool {
    const CALLS: [&str; 5] = ["file(", "fileset(", "fileexists(", "readFile", "ReadFile"];
    let has_call = |text: &str| CALLS.iter().any(|call| text.contains(call));
    matches!(context.sources.load_if(code, has_call), Ok(Some(_)))
}
