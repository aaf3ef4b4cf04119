//! Path arithmetic that never asks the file system.

use std::path::{Component, Path, PathBuf, is_separator};

/// The name under which standard input is read, in the current folder.
pub const STDIN: &str = "<stdin>";

/// Removes `.` and `..`.
pub fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}

/// `path` as seen from `base`, with `/` between its parts; `.` for the folder itself.
pub fn relative(base: &Path, path: &Path) -> String {
    let below = path.to_str().zip(base.to_str()).and_then(|(path, base)| path.strip_prefix(base)?.strip_prefix('/'));
    if let Some(below) = below.filter(|below| cfg!(unix) && !below.is_empty()) {
        return below.to_owned();
    }
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string_lossy().replace('\\', "/");
    }
    let up = base.components().skip(shared).map(|_| "..".into());
    let parts: Vec<_> =
        up.chain(path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy())).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// The last part of a path, or nothing if it is not text.
pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether the path ends in one of these extensions, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    // Each reader asks this of every file in the repository, and `Path::extension` parses the whole last part.
    let bytes = path.as_os_str().as_encoded_bytes();
    extensions.iter().any(|wanted| {
        let (stem, found) = bytes.split_at(bytes.len().saturating_sub(wanted.len()));
        matches!(stem, [.., last, b'.'] if !is_separator(char::from(*last)))
            && found.eq_ignore_ascii_case(wanted.as_bytes())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_is_what_the_standard_library_says() {
        for path in
            ["a.json", "/a/b.JSON", "a.b.json", ".json", "a/.json", "..json", "json", "ajson", "a.json/b", "é.json", ""]
        {
            let expected = Path::new(path).extension().is_some_and(|found| found.eq_ignore_ascii_case("json"));
            assert_eq!(has_extension(Path::new(path), &["yml", "json"]), expected, "{path}");
        }
    }

    #[test]
    fn relative_paths_climb_where_they_must() {
        assert_eq!(relative(Path::new("/a/b"), Path::new("/a/b/c/d.yml")), "c/d.yml");
        assert_eq!(relative(Path::new("/a/b"), &normalize(Path::new("/a/b/../c/./d.yml"))), "../c/d.yml");
        assert_eq!(relative(Path::new("/a/b"), Path::new("/a/b")), ".");
    }
}
