//! Compares estimates with budgets.

use std::cmp::Reverse;
use std::ops::{Deref, Range};

use indexmap::IndexMap;
use rayon::prelude::*;
use rust_decimal::Decimal;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::config::budgets::{Covers, Limit, Table};
use crate::cost::{Cost, CostModel, Detail, Estimate, Pace, Reason, Tag, Unpriced, round};
use crate::model::{Kind, Resource};

/// Every budget, with what counts towards it.
pub struct Ledger<'a> {
    /// One for each budget and each thing that it limits, where a selected resource has a part in it.
    pub accounts: Vec<Account<'a>>,
    /// The budget tables of the config that match no resource.
    pub unmatched: Vec<Table<'a>>,
}

/// One limit, and what counts towards it.
#[derive(Debug, Clone)]
pub struct Account<'a> {
    pub budget: Budget<'a>,
    pub subject: Budgeted<'a>,
    /// What each resource adds, the most expensive first.
    pub entries: Vec<(&'a Resource, Decimal)>,
    /// What may add more, and why that is not known.
    pub doubts: Vec<(&'a Resource, Unpriced)>,
}

#[derive(Debug, Clone)]
pub struct Budget<'a> {
    pub limit: Decimal,
    pub is_per_run: bool,
    /// Its table and its place in the config, or nothing for `--budget`.
    pub written: Option<(Table<'a>, Range<usize>)>,
}

#[derive(Debug, Clone, Copy)]
pub enum Budgeted<'a> {
    Resource(&'a Resource),
    /// The sum of many resources in one target. With no project, it covers every project that has the target.
    Sum {
        project: Option<&'a str>,
        target: Option<&'a str>,
        tag: Option<(&'a str, &'a str)>,
    },
}

struct Priced<'a> {
    resource: &'a Resource,
    estimate: Estimate,
    /// Whether the paths being checked hold it, or hold something that can change its cost.
    is_affected: bool,
    /// Its month split by the values of each tag that has a budget.
    by_tag: FxHashMap<&'a str, Vec<(Tag, Option<Cost>)>>,
}

impl<A: Deref<Target = Analysis> + Sync> CostModel<A> {
    /// The budgets of the config and of `--budget`.
    pub fn ledger(&self) -> Ledger<'_> {
        let settings = &self.analysis().settings;
        let tables = settings.config.budgets.tables();
        let priced = self.price_all(&tables);
        let selected = || priced.iter().filter(|one| one.is_affected);

        let flag = settings.budget.map(|limit| Budget { limit: limit.0, is_per_run: false, written: None });
        let by_flag = flag.into_iter().flat_map(|budget| sums(&budget, selected()));
        // A config may have a table for each of thousands of jobs, so those are looked up by the job's key.
        let (mut general, mut by_job) = (Vec::new(), FxHashMap::<&str, Vec<Table>>::default());
        for table in &tables {
            match table.covers {
                Covers::Job(key) => by_job.entry(key).or_default().push(*table),
                Covers::Tag(..) | Covers::Everything => general.push(*table),
            }
        }
        let is_replaced_by_flag =
            |table: &Table| settings.budget.is_some() && table.covers == Covers::Everything && table.target.is_none();
        let by_config = general.iter().filter(|table| !is_replaced_by_flag(table)).flat_map(|table| {
            let members = priced.iter().filter(|one| governs_month(&general, table, one.resource));
            Budget::of(table, table.per_month, false).map(|budget| sums(&budget, members)).unwrap_or_default()
        });
        let own = selected().flat_map(|one| {
            let named = by_job.get(one.resource.key.as_str()).map_or(&[][..], Vec::as_slice);
            own_accounts(named, &general, one)
        });
        let mut by_key = FxHashMap::<&str, Vec<&Priced>>::default();
        for one in &priced {
            by_key.entry(&one.resource.key).or_default().push(one);
        }
        let is_unmatched = |table: &&Table| {
            let is_outside = |one: &Priced| one.is_covered(table) == Some(false);
            match table.covers {
                Covers::Job(key) => by_key.get(key).into_iter().flatten().copied().all(is_outside),
                Covers::Tag(..) | Covers::Everything => priced.iter().all(is_outside),
            }
        };
        Ledger {
            accounts: by_flag.chain(by_config).chain(own).collect(),
            unmatched: tables.iter().filter(is_unmatched).copied().collect(),
        }
    }

    /// Prices every resource that counts towards a budget, selected or not. Other people's, in a snapshot, do not
    /// count.
    fn price_all<'a>(&'a self, tables: &[Table<'a>]) -> Vec<Priced<'a>> {
        let resources = self.analysis().inventory.resources();
        let tags: FxHashSet<&str> = tables.iter().filter_map(|table| Some(table.tag()?.0)).collect();
        let affected = self.analysis().affected();
        let price = |resource: &'a Resource| {
            let estimate = self.estimate(resource, Detail::OwnCost)?;
            let by_tag = tags.iter().map(|name| (*name, self.tagged_costs(&estimate, name))).collect();
            Some(Priced { resource, estimate, by_tag, is_affected: affected.contains(&resource.id) })
        };
        resources.par_iter().filter(|resource| !resource.is_foreign()).filter_map(price).collect()
    }
}

impl Priced<'_> {
    /// Whether a budget table covers any of its cost. `None` where that depends on a tag that is not known.
    fn is_covered(&self, table: &Table<'_>) -> Option<bool> {
        match table.covers {
            _ if !is_in_target(table, self.resource) => Some(false),
            Covers::Job(key) => Some(self.resource.kind == Kind::Job && self.resource.key == key),
            Covers::Tag(name, value) if self.tagged(name, value).next().is_some() => Some(true),
            Covers::Tag(name, _) => (!self.has_unknown_tag(name)).then_some(false),
            Covers::Everything => Some(true),
        }
    }

    fn tagged(&self, name: &str, value: &str) -> impl Iterator<Item = Option<Cost>> {
        let parts = self.by_tag.get(name).into_iter().flatten();
        parts.filter(move |(tag, _)| matches!(tag, Tag::Value(own) if own == value)).map(|(_, cost)| *cost)
    }

    fn has_unknown_tag(&self, name: &str) -> bool {
        self.by_tag.get(name).into_iter().flatten().any(|(tag, _)| *tag == Tag::Unknown)
    }

    /// What it adds to a month, or to a tag's month, and why that may not be all.
    fn month(&self, tag: Option<(&str, &str)>) -> (Option<Cost>, Option<Unpriced>) {
        let doubt = self.estimate.doubt_about_month().cloned();
        let Some((name, value)) = tag else { return (self.estimate.in_total, doubt) };
        let cost = Cost::sum_if_any(self.tagged(name, value).flatten());
        (cost, self.has_unknown_tag(name).then(unknown_tag).or(doubt))
    }

    fn run(&self) -> (Option<Cost>, Option<Unpriced>) {
        if self.estimate.pace == Pace::Continuous {
            return (None, Some(Unpriced::because(Reason::Continuous)));
        }
        (self.estimate.figures.per_run, self.estimate.unpriced.first().cloned())
    }
}

fn is_in_target(table: &Table<'_>, resource: &Resource) -> bool {
    table.target.is_none() || table.target == resource.target.as_deref()
}

/// Whether a table's monthly limit applies to a resource. A target's own limit replaces the one given for every target.
fn governs_month(tables: &[Table<'_>], table: &Table<'_>, resource: &Resource) -> bool {
    let replaces = |other: &Table| {
        other.target.is_some()
            && other.covers == table.covers
            && other.per_month.is_some()
            && is_in_target(other, resource)
    };
    is_in_target(table, resource) && (table.target.is_some() || !tables.iter().any(replaces))
}

fn sums<'a: 'p, 'p>(budget: &Budget<'a>, members: impl Iterator<Item = &'p Priced<'a>>) -> Vec<Account<'a>> {
    let table = budget.written.as_ref().map(|(table, _)| table);
    let tag = table.and_then(Table::tag);
    let is_for_each_project = tag.is_none() && table.is_none_or(|table| table.target.is_none());
    let mut accounts = IndexMap::<_, (Account, bool)>::new();
    for priced in members.filter(|one| table.is_none_or(|table| one.is_covered(table) != Some(false))) {
        let resource = priced.resource;
        let (project, target) = (is_for_each_project.then_some(resource.project.as_str()), resource.target.as_deref());
        let open = || (Account::new(budget.clone(), Budgeted::Sum { project, target, tag }), false);
        let (account, is_asked_for) = accounts.entry((project, target)).or_insert_with(open);
        *is_asked_for |= priced.is_affected;
        account.add(resource, priced.month(tag));
    }
    let mut accounts: Vec<Account> =
        accounts.into_values().filter(|(_, is_asked_for)| *is_asked_for).map(|(account, _)| account).collect();
    for account in &mut accounts {
        account.entries.sort_by_key(|(_, amount)| Reverse(*amount));
    }
    accounts
}

/// The accounts of one resource: its month if a table names it, and its run if it is a job or a pipeline.
fn own_accounts<'a>(named: &[Table<'a>], general: &[Table<'a>], priced: &Priced<'a>) -> Vec<Account<'a>> {
    let Priced { resource, estimate, .. } = priced;
    let has_runs = matches!(resource.kind, Kind::Job | Kind::Pipeline) && estimate.pace != Pace::Continuous;
    let months = named.iter().filter_map(|table| Budget::of(table, table.per_month, false));
    let tables = named.iter().chain(general.iter().filter(|_| has_runs));
    let runs = tables.filter_map(|table| Budget::of(table, table.per_run, true));
    let account = |(budget, is_sure): (Budget<'a>, bool)| {
        let figure = if budget.is_per_run { priced.run() } else { priced.month(None) };
        let mut account = Account::new(budget, Budgeted::Resource(resource));
        account.add(resource, figure);
        if !is_sure && account.is_over() {
            account.entries.clear();
            account.doubts.push((resource, unknown_tag()));
        }
        account
    };
    [narrowest(priced, months), narrowest(priced, runs)].into_iter().flatten().map(account).collect()
}

/// The budget that applies, and whether it surely does: a job's, else the lowest of its tags', else the general one.
fn narrowest<'a>(priced: &Priced<'_>, budgets: impl Iterator<Item = Budget<'a>>) -> Option<(Budget<'a>, bool)> {
    let rank = |budget: Budget<'a>| {
        let table = budget.written.as_ref()?.0;
        let covered = priced.is_covered(&table);
        let breadth = match table.covers {
            Covers::Job(_) => 0,
            Covers::Tag(..) => 1,
            Covers::Everything => 2,
        };
        (covered != Some(false))
            .then_some(((breadth, table.target.is_none(), budget.limit), (budget, covered.is_some())))
    };
    budgets.filter_map(rank).min_by_key(|(rank, _)| *rank).map(|(_, found)| found)
}

fn unknown_tag() -> Unpriced {
    Unpriced::because(Reason::UnknownTag)
}

impl<'a> Budget<'a> {
    fn of(table: &Table<'a>, limit: &Limit, is_per_run: bool) -> Option<Self> {
        let limit = limit.as_ref()?;
        Some(Self { limit: limit.get_ref().0, is_per_run, written: Some((*table, limit.span())) })
    }
}

impl<'a> Account<'a> {
    /// The sum of the entries. It leaves out whatever is in `doubts`.
    pub fn spent(&self) -> Decimal {
        self.entries.iter().map(|(_, amount)| *amount).fold(Decimal::ZERO, Decimal::saturating_add)
    }

    /// Whether the budget is exceeded. Amounts are compared in cents, as they are shown.
    pub fn is_over(&self) -> bool {
        round(self.spent(), 2) > self.budget.limit
    }

    pub fn excess(&self) -> Decimal {
        self.spent().saturating_sub(self.budget.limit)
    }

    fn new(budget: Budget<'a>, subject: Budgeted<'a>) -> Self {
        Self { budget, subject, entries: Vec::new(), doubts: Vec::new() }
    }

    fn add(&mut self, resource: &'a Resource, (cost, doubt): (Option<Cost>, Option<Unpriced>)) {
        self.entries.extend(cost.map(|cost| (resource, cost.total)));
        self.doubts.extend(doubt.map(|doubt| (resource, doubt)));
    }
}
