//! The region that a SKU's name ends in, such as `US_EAST_N_VIRGINIA`.

use std::sync::LazyLock;

use crate::pricing::Cloud;

/// On AWS and GCP, a label names a place. The first of these that it contains gives the region.
const AWS_PLACES: [(&[&str], &str); 18] = [
    (&["VIRGINIA"], "us-east-1"),
    (&["OHIO"], "us-east-2"),
    (&["CALIFORNIA"], "us-west-1"),
    (&["OREGON"], "us-west-2"),
    (&["CANADA"], "ca-central-1"),
    (&["BRAZIL", "PAULO"], "sa-east-1"),
    (&["IRELAND"], "eu-west-1"),
    (&["LONDON"], "eu-west-2"),
    (&["FRANCE", "PARIS"], "eu-west-3"),
    (&["FRANKFURT"], "eu-central-1"),
    (&["ZURICH"], "eu-central-2"),
    (&["STOCKHOLM"], "eu-north-1"),
    (&["TOKYO"], "ap-northeast-1"),
    (&["SEOUL"], "ap-northeast-2"),
    (&["MUMBAI"], "ap-south-1"),
    (&["SINGAPORE"], "ap-southeast-1"),
    (&["SYDNEY"], "ap-southeast-2"),
    (&["JAKARTA"], "ap-southeast-3"),
];

const GCP_PLACES: [(&[&str], &str); 18] = [
    (&["IOWA"], "us-central1"),
    (&["CAROLINA"], "us-east1"),
    (&["VIRGINIA"], "us-east4"),
    (&["OREGON"], "us-west1"),
    (&["ANGELES", "CALIFORNIA"], "us-west2"),
    (&["NEVADA", "VEGAS"], "us-west4"),
    (&["QUEBEC", "MONTREAL"], "northamerica-northeast1"),
    (&["BRAZIL", "PAULO"], "southamerica-east1"),
    (&["BELGIUM"], "europe-west1"),
    (&["ENGLAND", "LONDON"], "europe-west2"),
    (&["FRANKFURT"], "europe-west3"),
    (&["FRANCE", "PARIS"], "europe-west9"),
    (&["DAMMAM"], "me-central2"),
    (&["TOKYO"], "asia-northeast1"),
    (&["SEOUL"], "asia-northeast3"),
    (&["MUMBAI"], "asia-south1"),
    (&["SINGAPORE"], "asia-southeast1"),
    (&["SYDNEY"], "australia-southeast1"),
];

pub(super) fn region_of(cloud: Cloud, label: &str) -> Option<&'static str> {
    let by_place = |places: &[(&[&str], &'static str)]| {
        let is_named = |names: &[&str]| label.split('_').any(|word| names.contains(&word));
        places.iter().find(|(names, _)| is_named(names)).map(|(_, region)| *region)
    };
    match cloud {
        _ if label.contains("GOV") => None,
        Cloud::Aws if label.starts_with("CANADA_WEST") => None,
        Cloud::Aws => by_place(&AWS_PLACES),
        Cloud::Gcp => by_place(&GCP_PLACES),
        Cloud::Azure => azure_region(label),
    }
}

/// An Azure label has the words of the region's name, in another order: `EU_WEST` is westeurope.
fn azure_region(label: &str) -> Option<&'static str> {
    static REGIONS: LazyLock<Vec<&str>> = LazyLock::new(|| Cloud::Azure.regions());
    let spelt_out = |word: &str| match word {
        "EU" => "europe".into(),
        "AU" => "australia".into(),
        word => word.to_ascii_lowercase(),
    };
    let mut words: Vec<String> = label.split('_').map(spelt_out).collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    let is_made_of_words = |region: &&str| {
        let take = |rest: String, word: &String| rest.contains(word).then(|| rest.replacen(word, "", 1));
        words.iter().try_fold((*region).to_owned(), take).is_some_and(|rest| rest.is_empty())
    };
    REGIONS.iter().copied().find(is_made_of_words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_labels_or_says_that_it_cannot() {
        for (cloud, label, region) in [
            (Cloud::Aws, "US_EAST_N_VIRGINIA", Some("us-east-1")),
            (Cloud::Gcp, "US_VIRGINIA", Some("us-east4")),
            (Cloud::Azure, "US_EAST", Some("eastus")),
            (Cloud::Azure, "US_EAST_2", Some("eastus2")),
            (Cloud::Azure, "EU_WEST", Some("westeurope")),
            (Cloud::Azure, "AU_EAST", Some("australiaeast")),
            (Cloud::Aws, "MOON_BASE", None),
        ] {
            assert_eq!(region_of(cloud, label), region, "{label}");
        }
    }
}
