//! The machines that clusters are made of.

use rust_decimal::Decimal;

use super::Cloud;
use super::table::{Found, MOST_REMEMBERED, NODE_TYPES, Row};
use crate::memo::remember;

/// An AWS fleet type becomes some real type of its size at launch, and has no published price.
const FLEET_STAND_INS: [(&str, &str); 11] = [
    ("m-fleet", "m5"),
    ("md-fleet", "m5d"),
    ("mg-fleet", "m6g"),
    ("mgd-fleet", "m6gd"),
    ("r-fleet", "r5"),
    ("rd-fleet", "r5d"),
    ("rg-fleet", "r6g"),
    ("rgd-fleet", "r6gd"),
    ("c-fleet", "c5"),
    ("cd-fleet", "c5d"),
    ("cgd-fleet", "c6gd"),
];

/// A listed node type. One that is not listed is unpriced, not invalid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NodeType {
    pub cloud: Cloud,
    pub name: &'static str,
    pub cores: Option<Decimal>,
    pub memory_gb: Option<Decimal>,
    pub gpus: Option<Decimal>,
    pub architecture: Architecture,
    /// Whether it has a disk of its own, for shuffles and the disk cache.
    pub local_disk: Option<bool>,
    /// Whether it runs at full speed only while it has credits.
    pub burstable: bool,
    /// Whether its cloud lists it as retired, about to be, or of a previous generation.
    pub previous_generation: bool,
    /// Whether Photon runs on it. `None` where no source says.
    pub photon_capable: Option<bool>,
    /// The built-in rate. `Catalogue::dbu_rate` adds overrides and stand-ins.
    pub(super) dbu_per_hour: Option<Decimal>,
}

/// The family of a node's processor. One cluster cannot mix the two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    X86,
    Arm,
}

impl NodeType {
    /// Finds a node type by its name, in upper or lower case. No two clouds share a name.
    pub fn find(name: &str) -> Option<Self> {
        thread_local!(static FOUND: Found<NodeType> = Found::new(MOST_REMEMBERED));
        let on = |cloud: Cloud| Some(Self::read(cloud, NODE_TYPES.row(&[cloud.name(), name])?));
        remember(&FOUND, name, || Cloud::ALL.into_iter().find_map(on))
    }

    pub fn all(cloud: Cloud) -> impl Iterator<Item = Self> {
        NODE_TYPES.rows(&[cloud.name()]).map(move |row| Self::read(cloud, row))
    }

    /// The listed name that `name` may be a slip for.
    pub fn nearest(name: &str) -> Option<&'static str> {
        let name = name.to_ascii_lowercase();
        let distance =
            |listed: Self| (strsim::damerau_levenshtein(&name, &listed.name.to_ascii_lowercase()), listed.name);
        let listed =
            Cloud::ALL.into_iter().flat_map(Self::all).filter(|listed| listed.name.len().abs_diff(name.len()) <= 2);
        listed.map(distance).min().filter(|&(distance, _)| distance <= 2).map(|(_, name)| name)
    }

    fn read(cloud: Cloud, row: Row) -> Self {
        let flag = |column| row.text(column).parse::<bool>().ok();
        Self {
            cloud,
            name: row.text(1),
            cores: row.number(2),
            memory_gb: row.number(3),
            gpus: row.number(4),
            dbu_per_hour: row.number(5),
            architecture: Architecture::on(cloud, row.text(1)),
            photon_capable: flag(6),
            local_disk: flag(7),
            burstable: flag(8) == Some(true),
            previous_generation: flag(9) == Some(true),
        }
    }
}

impl Architecture {
    /// The architecture of a node type, listed or not. `None` for a name that is no cloud's.
    pub fn of(node_type: &str) -> Option<Self> {
        Some(Self::on(Cloud::of_node_type(node_type)?, node_type))
    }

    /// Every cloud marks Arm in the name: `m6gd.large`, `rg-fleet.large`, `Standard_D4pds_v6`, `c4a-standard-4`.
    fn on(cloud: Cloud, node_type: &str) -> Self {
        let name = node_type.to_ascii_lowercase();
        let family = name.trim_start_matches("standard_").split(['.', '_']).next().unwrap_or_default();
        let options = family
            .trim_start_matches(|c: char| c.is_ascii_alphabetic())
            .trim_start_matches(|c: char| c.is_ascii_digit());
        let is_arm = match cloud {
            Cloud::Aws => match family.strip_suffix("-fleet") {
                Some(fleet) => fleet.chars().nth(1) == Some('g'),
                None => options.starts_with('g') || family == "a1",
            },
            Cloud::Azure => options.starts_with('p'),
            Cloud::Gcp => options.starts_with("a-"),
        };
        if is_arm { Self::Arm } else { Self::X86 }
    }
}

pub(super) fn fleet_stand_in(name: &str) -> Option<String> {
    let (family, size) = name.split_once('.')?;
    let (_, stand_in) = FLEET_STAND_INS.iter().find(|(fleet, _)| fleet.eq_ignore_ascii_case(family))?;
    Some(format!("{stand_in}.{size}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_tells_the_architecture() {
        for name in
            ["m6gd.large", "is4gen.large", "m9g.large", "rg-fleet.xlarge", "Standard_D4pds_v6", "c4a-standard-4"]
        {
            assert_eq!(Architecture::of(name), Some(Architecture::Arm), "{name}");
        }
        for name in
            ["g5.xlarge", "gr6.4xlarge", "rd-fleet.xlarge", "Standard_D4ads_v5", "a2-highgpu-1g", "g2-standard-4"]
        {
            assert_eq!(Architecture::of(name), Some(Architecture::X86), "{name}");
        }
        assert_eq!(Architecture::of("big"), None);
    }

    #[test]
    fn a_listed_type_has_its_traits() {
        let traits =
            |name| NodeType::find(name).map(|own| (own.local_disk, own.previous_generation, own.photon_capable));
        assert_eq!(traits("m5d.xlarge"), Some((Some(true), false, Some(true))));
        assert_eq!(traits("m4.xlarge"), Some((Some(false), true, None)));
        assert_eq!(traits("g5.xlarge"), Some((Some(true), false, Some(false))));
        assert_eq!(traits("Standard_DS3_v2"), Some((Some(true), true, Some(true))));
        assert_eq!(traits("Standard_D4s_v5"), Some((Some(false), false, Some(true))));
    }
}
