//! The one error that stops a run. Faults in the files being checked are findings instead.

use std::fmt;

/// Why bricklint could not run (exit code 2), in words that name the cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fatal(pub String);

impl Fatal {
    /// The file, the line and the cause, for an error that starts `file:line:` or `file:line:column:`.
    pub fn place(&self) -> Option<(&str, usize, &str)> {
        let (place, cause) = self.0.split_once(": ")?;
        // A path may hold a colon, after a drive's letter.
        let (file, numbers) = place.split_at(place.trim_end_matches(|c: char| c == ':' || c.is_ascii_digit()).len());
        let (rest_of_name, numbers) = numbers.split_once(':')?;
        Some((&place[..file.len() + rest_of_name.len()], numbers.split(':').next()?.parse().ok()?, cause))
    }
}

impl fmt::Display for Fatal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Fatal {}

#[cfg(test)]
mod tests {
    use super::Fatal;

    #[test]
    fn a_place_is_found_in_any_path() {
        for (place, file) in [("a.toml:3", "a.toml"), ("D:/a.toml:3:14", "D:/a.toml"), ("prices2:3:14", "prices2")] {
            assert_eq!(Fatal(format!("{place}: it: fails")).place(), Some((file, 3, "it: fails")));
        }
        assert_eq!(Fatal("--var: no".into()).place(), None);
    }
}
