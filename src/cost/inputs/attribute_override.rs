//! `--set PATH=VALUE`: one attribute changed before it is priced, in everything that has it or in what the path starts
//! by naming.

use std::fmt;
use std::str::FromStr;

use super::selector::Selector;
use crate::model::priced::{self, OF_CLUSTERS, Takes};
use crate::model::{Cluster, Kind, Value, parse_number};
use crate::text::did_you_mean;

/// One `--set`: an attribute, its new value, and which resources it applies to.
#[derive(Debug, Clone, PartialEq)]
pub struct AttributeOverride {
    pub path: String,
    /// Null removes the attribute.
    pub value: Value,
    /// `None` for every cluster.
    pub selector: Option<Selector>,
}

impl AttributeOverride {
    pub fn new(path: &str, text: &str) -> Result<Self, String> {
        let takes = settable().find(|(name, _)| *name == path).map(|(_, takes)| takes);
        let value = match takes {
            _ if text == "null" => Value::Null,
            Some(Takes::Count) => {
                let count = text.parse::<u32>().map_err(|_| format!("{path} takes a whole number, not `{text}`"))?;
                i64::from(count).into()
            }
            Some(Takes::Number) => {
                parse_number(text).ok_or_else(|| format!("{path} takes a number, not `{text}`"))?.into()
            }
            Some(Takes::OneOf(values)) => {
                let value = values.iter().find(|value| value.eq_ignore_ascii_case(text));
                scalar(value.ok_or_else(|| format!("{path} takes one of {}, not `{text}`", values.join(", ")))?)
            }
            Some(Takes::Text) => text.into(),
            None if path == "autoscale" => return Err("set autoscale.min_workers and autoscale.max_workers".into()),
            Some(Takes::Block) | None => scalar(text),
        };
        Ok(Self { path: path.into(), value, selector: None })
    }

    pub fn within(self, selector: Selector) -> Self {
        Self { selector: Some(selector), ..self }
    }

    pub fn reaches(&self, cluster: &Cluster) -> bool {
        let is_for_others =
            Kind::ALL.into_iter().flat_map(Kind::settable).any(|(path, _)| priced::name(path) == self.path);
        !is_for_others
            && self.selector.as_ref().is_none_or(|selector| {
                selector.matches(cluster)
                    || cluster.inherits(&self.path).is_some_and(|default| selector.matches(&default))
            })
    }

    /// Whether the attribute holds the id of a pool or a policy.
    pub fn names_a_resource(&self) -> bool {
        Kind::named_by(&self.path).is_some()
    }

    /// A warning, if no figure depends on this attribute.
    pub fn no_effect_warning(&self) -> Option<String> {
        let paths = || settable().map(|(path, _)| path);
        let is_block = OF_CLUSTERS.iter().any(|(path, _)| path.split('.').next() == Some(&self.path));
        if is_block || paths().any(|path| path == self.path) {
            return None;
        }
        let by_end = paths().find(|path| path.rsplit('.').next() == Some(&self.path));
        let advice = by_end.map(|path| format!("did you mean `{path}`?")).or_else(|| did_you_mean(&self.path, paths()));
        Some(format!("no price depends on {}{}", self.path, advice.map(|text| format!("; {text}")).unwrap_or_default()))
    }
}

/// Every attribute that `--set` can change, by its name there.
fn settable() -> impl Iterator<Item = (&'static str, Takes)> {
    let all = OF_CLUSTERS.iter().chain(Kind::ALL.into_iter().flat_map(Kind::settable));
    all.map(|(path, takes)| (priced::name(path), *takes))
}

fn scalar(text: &str) -> Value {
    let flag = text.parse::<bool>().ok().map(Value::from);
    flag.or_else(|| parse_number(text).map(Value::from)).unwrap_or_else(|| text.into())
}

impl FromStr for AttributeOverride {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const DEEPEST: usize = 8;
        let is_path = |path: &str| path.split('.').all(|key| !key.is_empty()) && path.split('.').count() <= DEEPEST;
        // A quoted name may hold `=`.
        if let Some((key, value)) = text.rsplit_once('=')
            && let Some((selector, path)) = Selector::split(key).filter(|(_, path)| is_path(path))
        {
            return Ok(Self::new(&path, value.trim())?.within(selector));
        }
        let pair = text.split_once('=').filter(|(path, _)| is_path(path.trim()));
        let (path, value) = pair.ok_or("expected PATH=VALUE, such as num_workers=4")?;
        Self::new(path.trim(), value.trim())
    }
}

impl fmt::Display for AttributeOverride {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.value {
            Value::Text(text) => write!(f, "{}={text}", self.path),
            Value::Number(number) => write!(f, "{}={}", self.path, number.decimal()),
            Value::Bool(flag) => write!(f, "{}={flag}", self.path),
            _ => write!(f, "{}=null", self.path),
        }
    }
}
