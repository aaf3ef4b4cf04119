//! How far a run may read: the repository, and what the command line names.

use std::path::{Path, PathBuf};

use super::Options;
use crate::source::{Sandbox, Sources, checkout, formats, paths};

/// The names of a bundle's root file, in the order that the CLI tries them.
pub const BUNDLE_ROOTS: [&str; 4] = ["databricks.yml", "databricks.yaml", "bundle.yml", "bundle.yaml"];

/// The names of a Pulumi project's file.
pub const PULUMI_PROJECTS: [&str; 2] = ["Pulumi.yaml", "Pulumi.yml"];

/// What a run may read. The files and folders in `also` are trusted as if the command line had named them.
pub(super) fn sandbox(sources: &Sources, root: &Path, options: &Options, also: &[PathBuf]) -> Sandbox {
    let mut sandbox = Sandbox::default();
    // A hook's paths are whatever the commit touched, so nobody vouches for them or for where they lead.
    let of_hook = checkout(&**sources.tree(), sources.cwd()).filter(|top| options.changed && root.starts_with(top));
    let repository = of_hook.or_else(|| project_around(sources, root)).unwrap_or(root);
    sandbox.allow_folder(repository);
    let inputs = options.paths.iter().filter(|_| !options.changed).chain(&options.policies).chain(also);
    for path in inputs.map(|path| sources.absolute(path)) {
        if !path.starts_with(repository) {
            let is_code = paths::has_extension(&path, formats::PROGRAMS);
            let project = project_around(sources, &path).or(path.parent().filter(|_| is_code));
            if let Some(folder) = project {
                sandbox.allow_folder(folder);
            }
        }
        // Only what has no extension is asked about, since there may be thousands of files.
        if (path.extension().is_none() || !path.starts_with(repository)) && sources.is_folder(&path) {
            sandbox.allow_folder(&path);
        }
        sandbox.allow_file(path);
    }
    options.var_files.iter().chain(&options.config).for_each(|path| sandbox.allow_file(sources.absolute(path)));
    sandbox
}

/// The git checkout that holds a path, else the bundle or Pulumi project.
fn project_around<'a>(sources: &Sources, path: &'a Path) -> Option<&'a Path> {
    let is_project =
        |folder: &&Path| BUNDLE_ROOTS.iter().chain(&PULUMI_PROJECTS).any(|name| sources.is_file(&folder.join(name)));
    checkout(&**sources.tree(), path).or_else(|| path.ancestors().find(is_project))
}
