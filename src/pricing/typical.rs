//! Ranges for what a spec cannot tell, and the disks that every node has. None of it is ever in a total.

use rust_decimal::Decimal;

use super::table::{DISKS, Found, SELECTED_NODE_TYPES, SERVERLESS_RATES};
use super::{Architecture, Catalogue, Cloud, Market, NodeType, Quote, Sku};
use crate::memo::remember;
use crate::model::{Field, NodeQuery, Resource};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PerformanceMode {
    Optimized,
    Standard,
}

impl PerformanceMode {
    pub fn of(resource: &Resource) -> Self {
        let is_standard = resource.spec.field("performance_target").str() == Field::Known("STANDARD");
        if is_standard { Self::Standard } else { Self::Optimized }
    }

    /// The DBUs that small serverless work was measured to use in an hour of run time: low, middle and high.
    pub fn typical_dbus(self) -> Option<[Decimal; 3]> {
        let row = SERVERLESS_RATES.row(&[if self == Self::Standard { "standard" } else { "performance-optimized" }])?;
        Some([row.number(1)?, row.number(2)?, row.number(3)?])
    }
}

impl Catalogue {
    /// The cheapest and the most expensive node type that a selector is likely to choose.
    ///
    /// A workspace takes the smallest of its types that passes the filters, whatever the price.
    pub fn likely_node_types(&self, query: NodeQuery, market: &Market) -> Option<[&'static str; 2]> {
        let row = SELECTED_NODE_TYPES.row(&[market.cloud.name()])?;
        let usual = [row.text(1), row.text(2)];
        let passes = |name| NodeType::find(name).is_some_and(|node| node.passes(query));
        if usual.into_iter().all(passes) {
            return Some(usual);
        }
        let dbu = self.dbu_price(market, Sku::Jobs)?.value;
        let priced =
            NodeType::all(market.cloud).filter(|node| node.passes(query) && node.is_usual()).filter_map(|node| {
                let price = self.dbu_rate(node.name)?.value * dbu + self.on_demand(market, node.name)?.value;
                Some((node.cores?, price, node.name))
            });
        let mut priced: Vec<_> = priced.collect();
        priced.sort_unstable();
        let &(fewest_cores, _, cheapest) = priced.first()?;
        let (.., most_expensive) = priced.into_iter().rfind(|(cores, ..)| *cores == fewest_cores)?;
        Some([cheapest, most_expensive])
    }
}

impl NodeType {
    fn passes(&self, query: NodeQuery) -> bool {
        let [cores, memory, gpus] = [self.cores, self.memory_gb, self.gpus].map(Option::unwrap_or_default);
        cores >= query.min_cores.into()
            && memory >= Decimal::from(query.min_memory_gb).max(cores * Decimal::from(query.gb_per_core))
            && gpus >= query.min_gpus.into()
            && gpus.is_zero() == (query.min_gpus == 0)
    }

    /// Whether a selector considers it without being asked to.
    fn is_usual(&self) -> bool {
        !self.previous_generation && !self.burstable && self.architecture != Architecture::Arm
    }
}

impl Cloud {
    /// Dollars for an hour of the disks that one node has by default, in the cloud's default region.
    pub fn default_disks(self) -> Option<Quote> {
        thread_local!(static FOUND: Found<Quote> = Found::new(Cloud::ALL.len()));
        remember(&FOUND, self.name(), || {
            let disks = DISKS.rows(&[self.name()]).filter_map(|row| row.quote(4, 5));
            disks.reduce(|sum, disk| Quote { value: sum.value + disk.value, ..sum })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_range_holds_nearly_every_measurement() {
        let [low, _, high] = PerformanceMode::Optimized.typical_dbus().unwrap();
        let rows = include_str!("../../pricing/serverless_measurements.csv").lines().skip(1);
        let rows = rows.map(|line| line.split(',').collect::<Vec<_>>());
        let in_default_mode = rows.filter(|cells| !cells[1].starts_with("continuous") && cells[2] != "standard");
        let rates: Vec<Decimal> = in_default_mode.map(|cells| cells[7].parse().unwrap()).collect();
        assert_eq!((rates.iter().filter(|rate| (low..=high).contains(rate)).count(), rates.len()), (37, 39));
    }

    #[test]
    fn a_selector_gets_types_that_pass_its_filters() {
        let any = NodeQuery { min_cores: 0, min_memory_gb: 0, gb_per_core: 0, min_gpus: 0 };
        for market in Cloud::ALL.map(Market::default_for) {
            for query in [any, NodeQuery { min_cores: 16, ..any }, NodeQuery { min_gpus: 1, ..any }] {
                let chosen = Catalogue::default().likely_node_types(query, &market).unwrap();
                assert!(chosen.iter().all(|name| NodeType::find(name).unwrap().passes(query)), "{chosen:?}");
            }
            assert_eq!(Catalogue::default().likely_node_types(NodeQuery { min_cores: 9999, ..any }, &market), None);
        }
    }
}
