//! Databricks Runtime version keys, such as `15.4.x-cpu-ml-scala2.12`, and how long each release is supported.

use std::fmt;
use std::sync::LazyLock;

use jiff::civil::Date;

const VARIANTS: &[&str] = &["cpu", "gpu", "ml", "photon", "aarch64", "hls", "conda", "esr", "rc", "snapshot"];

static RELEASES: LazyLock<Vec<Support>> =
    LazyLock::new(|| include_str!("../rules/runtimes.csv").lines().skip(1).filter_map(Support::parse).collect());

/// From 18 on, a release may have no minor number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub major: u32,
    pub minor: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionKey<'a> {
    pub release: Release,
    variants: Vec<&'a str>,
    /// `12` for Scala 2.12.
    pub scala: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Support {
    pub release: Release,
    pub is_lts: bool,
    pub released: Option<Date>,
    pub end: Option<Date>,
    /// The dates were checked against a published table.
    pub is_confirmed: bool,
}

impl<'a> VersionKey<'a> {
    pub fn parse(key: &'a str) -> Option<Self> {
        let (rest, scala) = key.rsplit_once('-')?;
        let scala = scala.strip_prefix("scala2.")?;
        let mut parts = rest.split('-');
        let release = Release::parse(parts.next()?.strip_suffix(".x")?)?;
        let variants: Vec<&str> = parts.collect();
        variants.iter().all(|variant| VARIANTS.contains(variant)).then_some(Self {
            release,
            variants,
            scala: scala.parse().ok()?,
        })
    }

    pub fn has(&self, variant: &str) -> bool {
        self.variants.contains(&variant)
    }

    /// The key with a variant added after those it has, where it lacks that one.
    pub fn with(&self, variant: &'a str) -> Self {
        let mut key = self.clone();
        key.variants.extend(variant.split('-').filter(|part| !self.has(part)));
        key
    }
}

impl Release {
    /// The release of a key, which before 3.0 could also read `2.1.1-db6-scala2.11`.
    pub fn of_key(key: &str) -> Option<Self> {
        let of_old_form = || {
            let (version, _) = key.split_once("-db")?;
            Self::parse(version.rsplit_once('.')?.0).filter(|release| release.major < 3 && release.minor.is_some())
        };
        VersionKey::parse(key).map(|key| key.release).or_else(of_old_form)
    }

    fn parse(text: &str) -> Option<Self> {
        Some(match text.split_once('.') {
            Some((major, minor)) => Self { major: major.parse().ok()?, minor: Some(minor.parse().ok()?) },
            None => Self { major: text.parse().ok()?, minor: None },
        })
    }

    pub fn is_at_least(self, major: u32, minor: u32) -> bool {
        (self.major, self.minor.unwrap_or(u32::MAX)) >= (major, minor)
    }

    pub fn support(self) -> Option<Support> {
        RELEASES.iter().copied().find(|support| support.release == self)
    }

    /// The Scala 2 versions that it is built for, where that is known.
    pub fn scala_versions(self) -> Option<&'static [u32]> {
        match (self.major, self.minor) {
            (17.., _) => Some(&[13]),
            (16, Some(4)) => Some(&[12, 13]),
            (7.., _) => Some(&[12]),
            _ => None,
        }
    }
}

impl Support {
    fn parse(row: &str) -> Option<Self> {
        let [version, lts, released, end, source] = row.splitn(5, ',').collect::<Vec<_>>()[..] else { return None };
        Some(Self {
            release: Release::parse(version)?,
            is_lts: lts == "true",
            released: released.parse().ok(),
            end: end.parse().ok(),
            is_confirmed: source != "unconfirmed",
        })
    }
}

/// The long-term releases that are out on a date, newest first.
pub fn long_term_releases(on: Date) -> impl Iterator<Item = Support> {
    released_by(on).filter(|support| support.is_lts)
}

/// The release that an `auto:` value of a policy stands for on a date, as far as the table knows.
pub fn automatic(value: &str, on: Date) -> Option<Release> {
    let newest = released_by(on).next()?;
    let found = match value.strip_prefix("auto:")?.trim_end_matches("-ml") {
        "latest" => Some(newest),
        "latest-lts" => long_term_releases(on).next(),
        "prev-lts" => long_term_releases(on).nth(1),
        "prev-major" => released_by(on).find(|support| support.release.major < newest.release.major),
        _ => None,
    };
    found.map(|support| support.release)
}

pub fn released_by(on: Date) -> impl Iterator<Item = Support> {
    RELEASES.iter().copied().filter(move |support| support.released.is_some_and(|released| released <= on))
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.major)?;
        self.minor.map_or(Ok(()), |minor| write!(f, ".{minor}"))
    }
}

impl fmt::Display for VersionKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.x", self.release)?;
        self.variants.iter().try_for_each(|variant| write!(f, "-{variant}"))?;
        write!(f, "-scala2.{}", self.scala)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_the_newest_is_first() {
        assert_eq!(RELEASES.len(), include_str!("../rules/runtimes.csv").lines().count() - 1);
        assert!(RELEASES.iter().filter_map(|support| support.released).is_sorted_by(|a, b| a >= b));
    }

    #[test]
    fn keys_round_trip() {
        for key in ["15.4.x-scala2.12", "18.x-scala2.13", "13.3.x-aarch64-photon-scala2.12", "16.4.x-gpu-ml-scala2.12"]
        {
            assert_eq!(VersionKey::parse(key).unwrap().to_string(), key);
        }
        assert_eq!(VersionKey::parse("15.4 LTS"), None);
    }

    #[test]
    fn automatic_values_follow_the_date() {
        let on = |value, year| automatic(value, jiff::civil::date(year, 1, 1)).unwrap().to_string();
        assert_eq!(
            [on("auto:latest-lts", 2027), on("auto:prev-lts-ml", 2027), on("auto:latest-lts", 2026)],
            ["18", "17.3", "17.3"]
        );
    }
}
