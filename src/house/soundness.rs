//! The check that no way of filling in a job's unknowns contradicts a verdict, for the property test and the fuzzer.

use rust_decimal::Decimal;
use serde_json::{Value as Json, json};

use super::{Expression, HouseRule, Input, On, Part, Verdict};
use crate::model::{Kind, Node, RuleId, Severity};
use crate::source::Span;

const ON: On = On::Resource(Kind::Job);

/// Stands for an unknown value, or as a key for the unknown rest of a map.
const UNKNOWN: &str = "?";

/// The job with each kind of unknown: text, a number, a map, a list, items and blocks of a list, and an open map.
fn with_unknowns() -> Json {
    json!({
        "name": UNKNOWN, "description": "a", "timeout_seconds": UNKNOWN, "max_concurrent_runs": "2", "run_as": UNKNOWN,
        "job_clusters": UNKNOWN, "tags": {"a": "b", "b": UNKNOWN, UNKNOWN: 0},
        "email_notifications": {"on_failure": ["a", UNKNOWN], "on_success": ["a", "b"]},
        "tasks": [{"task_key": "a", "max_retries": 1}, UNKNOWN, {"task_key": UNKNOWN, "max_retries": 2}],
    })
}

/// One of the jobs that [`with_unknowns`] may turn out to be, and its monthly cost.
fn filled(way: usize) -> (Json, Decimal) {
    let pick = |slot: usize, choices: Json| {
        let choices = choices.as_array().expect("a list");
        choices[(way + way / choices.len() * slot) % choices.len()].clone()
    };
    let text = |slot| pick(slot, json!(["a", "b", "", "ab"]));
    let mut tags = pick(1, json!([{}, {"c": "a"}, {"c": "b", "user_name": "b"}]));
    (tags["a"], tags["b"]) = (json!("b"), text(0));
    let blocks = pick(2, json!([[], [{"task_key": "b"}], [{"task_key": "a", "max_retries": 0}, {"max_retries": 2}]]));
    let mut tasks = vec![json!({"task_key": "a", "max_retries": 1})];
    tasks.extend(
        blocks.as_array().into_iter().flatten().cloned().chain([json!({"task_key": text(1), "max_retries": 2})]),
    );
    let job = json!({
        "name": text(2), "description": "a", "timeout_seconds": pick(0, json!([0, 1, 2])), "max_concurrent_runs": "2",
        "run_as": pick(1, json!([{}, {"user_name": "a"}])),
        "job_clusters": pick(0, json!([[], [{"job_cluster_key": "a"}], [{"job_cluster_key": "b"}, {}]])), "tags": tags,
        "email_notifications": {"on_failure": ["a", text(3)], "on_success": ["a", "b"]}, "tasks": tasks,
    });
    (job, Decimal::from(way % 4))
}

/// Decides expressions over the job with unknowns, and over twelve ways of filling them in.
pub struct Trial {
    unknown: Node,
    filled: Vec<(Node, Decimal)>,
}

impl Trial {
    pub fn new() -> Self {
        let node = |json: &Json| Node::from_json(json, Span::NOWHERE);
        let mut unknown = node(&with_unknowns());
        unknown.visit_mut(&mut |node| {
            if node.as_str() == Some(UNKNOWN) {
                *node = Node::unknown(UNKNOWN, node.span());
            } else if let Some(map) = node.as_map_mut() {
                let had_unknown = map.remove(UNKNOWN).is_some();
                map.open_if(had_unknown);
            }
        });
        Self { unknown, filled: (0..12).map(filled).map(|(job, cost)| (node(&job), cost)).collect() }
    }

    /// Whether the expression holds, if it parses and the unknowns do not matter. Panics if a filling says otherwise.
    pub fn verdict(&self, text: &str) -> Option<bool> {
        let rule = HouseRule {
            id: RuleId("trial"),
            on: ON,
            when: None,
            require: Expression::parse(text, ON).ok()?,
            message: String::new(),
            help: None,
            severity: Severity::Warning,
            examples: Vec::new(),
            id_span: Span::NOWHERE,
            span: Span::NOWHERE,
        };
        let decide = |node: &Node, cost: Option<Decimal>| {
            let spec = Part { node, shape: ON.shape(), may_grow: false };
            match rule.judge(&Input {
                spec,
                job: Some(spec),
                scheduled: None,
                target: "a",
                mode: "",
                file: "",
                fact: &|_| cost,
            }) {
                Verdict::Pass => Some(true),
                Verdict::Fail { .. } => Some(false),
                Verdict::Unchecked(_) | Verdict::Broken(_) => None,
            }
        };
        let verdict = decide(&self.unknown, None)?;
        for (way, (job, cost)) in self.filled.iter().enumerate() {
            assert_ne!(decide(job, Some(*cost)), Some(!verdict), "`{text}` is contradicted by {}", filled(way).0);
        }
        Some(verdict)
    }
}

#[cfg(test)]
mod tests {
    use proptest::strategy::{Strategy, ValueTree};
    use proptest::test_runner::TestRunner;

    use super::*;

    /// What each capital may become: a Boolean, Text, a Number, a List of text, a Map of text, or the tasKs.
    /// The forms before the empty one hold no capital, so they end an expression.
    #[rustfmt::skip]
    const GRAMMAR: [(char, &[&str]); 6] = [
        ('B', &[
            "true", "false", "has(job.name)", "has(job.schedule)", "has(job.tags.c)", "has(job.run_as.user_name)",
            "job.?run_as.user_name.hasValue()", "'name' in job", "'schedule' in job", "",
            "(B || B)", "(B && B)", "!(B)", "(B ? B : B)", "T == T", "T != T", "N < N", "N == N", "T in L", "T in M",
            "L == L", "M == M", "T.startsWith(T)", "T.matches('^a')", "L.all(x, x == T)", "L.exists(x, x == T || B)",
            "L.exists_one(x, x == T)", "M.all(x, x != T)", "M.exists(x, x == T)", "K.all(t, B)", "K.exists(t, B)",
            "K.all(t, has(t.max_retries))", "K.exists(t, t.?max_retries.orValue(0) == N)",
        ]),
        ('T', &[
            "'a'", "'b'", "'c'", "target", "job.name", "job.description", "job.tags.a", "job.tags.b", "",
            "(T + T)", "M[?T].orValue(T)", "L[?0].orValue(T)", "L[?1].orValue(T)", "(B ? T : T)", "job.?name.orValue(T)",
            "K[?2].task_key.orValue(T)", "job.?run_as.user_name.or(job.?description).value()",
        ]),
        ('N', &[
            "0", "1", "2", "2.0", "job.timeout_seconds", "job.max_concurrent_runs", "cost.monthly", "",
            "size(L)", "size(M)", "size(K)", "size(T)", "(N + N)", "K[?1].max_retries.orValue(0)", "K[?2].max_retries.orValue(0)",
        ]),
        ('L', &[
            "['a', 'b']", "[]", "job.email_notifications.on_failure", "job.email_notifications.on_success", "",
            "[T, T]", "(L + L)", "L.filter(x, x != T)", "L.map(x, T)", "K.map(t, t.?task_key.orValue(''))",
            "job.?job_clusters.orValue([]).map(c, c.?job_cluster_key.orValue(T))",
        ]),
        ('M', &["{'a': 'b'}", "{}", "job.tags", "job.?run_as.orValue({})", "", "{'a': T, 'b': T}", "(B ? M : M)"]),
        ('K', &["job.tasks", "", "job.?tasks.orValue([])", "K.filter(t, B)"]),
    ];

    fn expand(form: &str, depth: usize, runner: &mut TestRunner) -> String {
        let mut text = String::new();
        for letter in form.chars() {
            // A capital inside a name, as in `hasValue`, stands for itself.
            let rule = GRAMMAR.iter().find(|(name, _)| *name == letter && !text.ends_with(char::is_alphabetic));
            let Some((_, forms)) = rule else {
                text.push(letter);
                continue;
            };
            let allowed = forms.iter().take_while(|form| depth > 0 || !form.is_empty()).filter(|form| !form.is_empty());
            let allowed = Vec::from_iter(allowed);
            let chosen = allowed[(0..allowed.len()).new_tree(runner).unwrap().current()];
            text += &expand(chosen, depth.saturating_sub(1), runner);
        }
        text
    }

    #[test]
    fn no_way_of_filling_in_the_unknowns_contradicts_a_verdict() {
        let (trial, mut runner) = (Trial::new(), TestRunner::deterministic());
        let verdicts = Vec::from_iter((0..2_000).map(|turn| trial.verdict(&expand("B", 1 + turn % 3, &mut runner))));
        for outcome in [Some(true), Some(false), None] {
            let times = verdicts.iter().filter(|verdict| **verdict == outcome).count();
            assert!(times > 300, "only {times} gave {outcome:?}");
        }
    }

    #[test]
    fn what_is_known_decides_and_what_is_not_does_not() {
        let trial = Trial::new();
        for (text, expected) in [
            ("job.name == 'a' || true", Some(true)),
            ("job.name == 'a' && false", Some(false)),
            ("job.name == 'a' || false", None),
            ("job.?job_clusters.orValue([]).all(c, false)", None),
            ("'name' in job", Some(true)),
            ("has(job.name)", None),
            ("'b' in job.tags", Some(true)),
            ("'c' in job.tags", None),
            ("size(job.tags) == 2", None),
            ("size(job.email_notifications.on_failure) == 2", Some(true)),
            ("'a' in job.email_notifications.on_failure", Some(true)),
            ("'b' in job.email_notifications.on_failure", None),
            ("job.tasks.all(t, t.max_retries < 2)", Some(false)),
            ("job.tasks.all(t, t.max_retries < 3)", None),
            ("job.tasks[2].max_retries == 2", None),
            ("job.max_concurrent_runs == 2 && job.max_concurrent_runs * 1.5 == 3", Some(true)),
            ("job.email_notifications.on_success == ['a', 'b']", Some(true)),
            ("'a-b'.split('-').map(x, x.upperAscii()) == ['A', 'B']", Some(true)),
        ] {
            assert!(Expression::parse(text, ON).is_ok(), "{text}");
            assert_eq!(trial.verdict(text), expected, "{text}");
        }
    }
}
