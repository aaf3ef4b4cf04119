//! The rules of one project, and running those that are on.

use std::cell::LazyCell;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::config::Config;
use crate::cost::{CostModel, Detail, Estimate};
use crate::house::HouseRule;
use crate::lint::{Priced, RuleContext};
use crate::model::{Facts, Finding, Kind, Node, Resource, RuleId, rule};
use crate::rules::{self, Rule, budget};

pub struct Registry {
    pub rules: Vec<Rule>,
    /// The rules that are off for every path and target.
    off: Vec<RuleId>,
}

impl Registry {
    pub fn new(config: &Config) -> Self {
        let rules =
            Vec::from_iter(rules::BUILT_IN.iter().cloned().chain(config.house_rules.iter().map(Rule::from_config)));
        Self { off: rules.iter().map(|rule| rule.id).filter(|id| config.turns_off(*id)).collect(), rules }
    }

    /// The rule of this name, or a message that says there is none.
    pub fn find(&self, name: &str) -> Result<&Rule, String> {
        self.rules.iter().find(|rule| rule.id.0 == name).ok_or_else(|| {
            let advice = crate::text::did_you_mean(name, self.rules.iter().map(|rule| rule.id.0));
            format!("there is no rule `{name}`; {}", advice.as_deref().unwrap_or("`bricklint explain` lists them"))
        })
    }

    pub fn is_on(&self, rule: RuleId) -> bool {
        !self.off.contains(&rule)
    }

    /// Whether a verdict rests on prices.
    pub fn needs_prices(&self, analysis: &Analysis) -> bool {
        self.checks_budgets(analysis) || self.house_rules().any(HouseRule::needs_prices)
    }

    /// What the house rules make of a resource, which may be a changed copy. `estimate` gives its price, if one asks.
    pub fn house_findings<'a>(
        &self,
        analysis: &Analysis,
        resource: &Resource,
        estimate: &dyn Fn() -> Option<&'a Estimate>,
    ) -> Vec<Finding> {
        let rules = Vec::from_iter(self.house_rules());
        if rules.is_empty() {
            return Vec::new();
        }
        run_house_rules(&rules, &RuleContext::new(analysis, resource), estimate)
    }

    fn house_rules(&self) -> impl Iterator<Item = &HouseRule> {
        self.rules[rules::BUILT_IN.len()..]
            .iter()
            .filter_map(|rule| rule.house.as_deref())
            .filter(|rule| self.is_on(rule.id))
    }

    pub fn checks_budgets(&self, analysis: &Analysis) -> bool {
        budget::is_wanted(analysis) && (self.is_on(rule::OVER_BUDGET) || self.is_on(rule::UNCHECKED_BUDGET))
    }

    /// What is wrong with these resources, and with the policies in force. Budgets, and house rules that read a
    /// price, are checked only given a model.
    pub(super) fn run(
        &self,
        analysis: &Analysis,
        model: Option<&CostModel<&Analysis>>,
        resources: &[&Resource],
    ) -> Vec<Finding> {
        let mut findings = self.run_on_each(analysis, model, resources);
        findings.extend(rules::policy::faults(analysis));
        findings.extend(model.filter(|_| self.checks_budgets(analysis)).into_iter().flat_map(budget::check));
        findings
    }

    /// What is wrong with each of these resources by itself.
    pub(super) fn run_on_each(
        &self,
        analysis: &Analysis,
        model: Option<&CostModel<&Analysis>>,
        resources: &[&Resource],
    ) -> Vec<Finding> {
        let select = &analysis.settings.select;
        let is_asked_for =
            |id: &RuleId| self.is_on(*id) && (select.is_empty() || select.iter().any(|name| name == id.0));
        let is_wanted = |rule: &&Rule| rule.check.is_some() && rule.also.iter().chain([&rule.id]).any(is_asked_for);
        let wanted: Vec<&Rule> = self.rules.iter().filter(is_wanted).collect();
        let resources = resources.par_iter().filter(|_| !analysis.settings.cancellation.is_cancelled());
        let house = Vec::from_iter(self.house_rules().filter(|rule| model.is_some() || !rule.needs_prices()));
        let on_one = |resource: &&Resource| {
            let estimate = LazyCell::new(|| model?.estimate(resource, Detail::OwnCost));
            run_on(&wanted, &|context| run_house_rules(&house, context, &|| estimate.as_ref()), analysis, resource)
        };
        resources.flat_map_iter(on_one).collect()
    }

    /// Whether [`Self::attach_amounts`] may add to this finding.
    pub fn has_amounts(&self, finding: &Finding) -> bool {
        self.rules.iter().any(|rule| rule.amounts.is_some() && rule.id == finding.rule)
    }

    /// Adds to these findings a note on what each costs. Each resource is priced once, and only if a finding asks.
    pub fn attach_amounts<'a>(
        &self,
        model: &CostModel<&Analysis>,
        findings: impl IntoIterator<Item = &'a mut Finding>,
    ) {
        let inventory = &model.analysis().inventory;
        let mut by_resource = FxHashMap::<_, (&Resource, Vec<&mut Finding>)>::default();
        for finding in findings.into_iter().filter(|finding| self.has_amounts(finding)) {
            // No one of several requests has a price by itself.
            if let Some(owner) = finding.owner(inventory).filter(|owner| owner.facts.requests.len() <= 1) {
                by_resource.entry(owner.id).or_insert((owner, Vec::new())).1.push(finding);
            }
        }
        by_resource.into_par_iter().for_each(|(_, (resource, mut findings))| {
            let priced = Priced::new(model, resource);
            for (id, amounts) in self.rules.iter().filter_map(|rule| Some((rule.id, rule.amounts?))) {
                let mut notes = None;
                for finding in findings.iter_mut().filter(|finding| finding.rule == id) {
                    finding.notes.splice(..0, notes.get_or_insert_with(|| amounts(&priced)).clone());
                }
            }
        });
    }
}

fn run_on(
    rules: &[&Rule],
    house: &dyn Fn(&RuleContext<'_>) -> Vec<Finding>,
    analysis: &Analysis,
    resource: &Resource,
) -> Vec<Finding> {
    if resource.facts.requests.len() > 1 {
        // Databricks judges each request by itself.
        let alone = |spec: &Node| {
            let facts = Box::new(Facts { requests: Vec::new(), ..Facts::clone(&resource.facts) });
            run_on(
                rules,
                house,
                analysis,
                &Resource { spec: spec.clone(), span: spec.span(), facts, ..resource.clone() },
            )
        };
        let of_the_whole = |finding: Finding| Finding { remedy: None, ..finding }.about(resource);
        return resource.facts.requests.iter().flat_map(alone).map(of_the_whole).collect();
    }
    let context = RuleContext::new(analysis, resource);
    let mut findings = house(&context);
    for (rule, check) in rules.iter().filter_map(|rule| Some((rule, rule.check?))) {
        let mut own = Vec::new();
        check(&context, &mut own);
        for finding in own {
            let is_listed = finding.rule == rule.id || rule.also.contains(&finding.rule);
            debug_assert!(is_listed, "the row of {} in `rules::BUILT_IN` must list {}", rule.id, finding.rule);
            let finding = finding.about(resource);
            findings.push(match resource.facts.dialect {
                Some(dialect) => dialect.translate(finding),
                None => finding,
            });
        }
    }
    if resource.kind == Kind::Pipeline && context.clusters.len() > 1 {
        // What its clusters inherit from `default` is written once, and reported once.
        let mut seen = FxHashSet::default();
        findings.retain(|finding| seen.insert((finding.rule, finding.span, finding.message.clone())));
    }
    findings
}

fn run_house_rules<'a>(
    rules: &[&HouseRule],
    context: &RuleContext<'_>,
    estimate: &dyn Fn() -> Option<&'a Estimate>,
) -> Vec<Finding> {
    if rules.is_empty() {
        return Vec::new();
    }
    let as_configured = |(rule, finding): (&HouseRule, Finding)| {
        // A rule that cannot be decided matters as much as the rule does there, and not at all where it is off.
        let (reported, own) = (finding.rule, finding.severity);
        let finding = Finding { rule: rule.id, severity: rule.severity, ..finding.about(context.resource) };
        let severity = super::levels::severity(context.analysis, &finding)?;
        let severity = if reported == rule::BROKEN_HOUSE_RULE { severity.max(own) } else { own };
        Some(Finding { rule: reported, severity, ..finding })
    };
    rules::house::check(rules, context, estimate).into_iter().filter_map(as_configured).collect()
}
