//! Putting fixed files on disk.

use super::Rewritten;
use crate::error::Fatal;
use crate::source::{Disk, SourceFile, Tree, write_atomically};

/// Writes the edited files. None is written if any has changed since it was read, because the edits were checked
/// together.
pub fn save(files: &[Rewritten]) -> Result<(), Fatal> {
    let has_changed = |old: &SourceFile| match Disk.read(&old.path) {
        Ok(bytes) => bytes != old.encoding.encode(&old.text),
        Err(error) => !(old.text.is_empty() && error.kind() == std::io::ErrorKind::NotFound),
    };
    if let Some(Rewritten { old, .. }) = files.iter().find(|file| has_changed(&file.old)) {
        return Err(Fatal(format!("{} changed while it was being checked, so nothing was fixed", old.name)));
    }
    for (done, Rewritten { old, new }) in files.iter().enumerate() {
        write_atomically(&old.path, &new.encoding.encode(&new.text)).map_err(|error| {
            let written: Vec<&str> = files[..done].iter().map(|file| file.old.name.as_str()).collect();
            let state =
                if done == 0 { "nothing".to_owned() } else { format!("only {}", crate::text::join(&written, "and")) };
            Fatal(format!("cannot write {}: {error}; {state} had been written", old.name))
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::Arc;

    use super::*;
    use crate::source::Sources;

    #[test]
    fn a_file_that_changed_meanwhile_stops_every_write() {
        let folder = tempfile::tempdir().unwrap();
        let sources = Sources::new(Arc::new(Disk), folder.path().to_owned());
        let paths = ["a.json", "b.json"].map(|name| folder.path().join(name));
        let files = paths.each_ref().map(|path| {
            fs::write(path, "old").unwrap();
            let old = sources.load(path).unwrap();
            Rewritten { new: Arc::new(old.with_text("new")), old }
        });
        let contents = || paths.each_ref().map(|path| fs::read_to_string(path).unwrap());

        fs::write(&paths[1], "theirs").unwrap();
        assert!(save(&files).unwrap_err().0.starts_with("b.json changed"));
        assert_eq!(contents(), ["old", "theirs"]);

        fs::write(&paths[1], "old").unwrap();
        save(&files).unwrap();
        assert_eq!(contents(), ["new", "new"]);
    }
}
