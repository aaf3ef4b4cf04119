//! Runs the cases of `tests/conformance/`, whose README gives their format.

use std::fs;

use serde_json::{Value as Json, json};

use crate::support::{Project, Run, command, repository};

macro_rules! groups {
    ($($group:ident),*) => {
        $(#[test]
        fn $group() {
            let text = fs::read_to_string(repository(&format!("tests/conformance/cases/{}.toml", stringify!($group).replace('_', "-"))));
            let group: Json = toml::from_str(&text.unwrap()).unwrap();
            assert_all_pass(list(&group["case"]));
        })*

        #[test]
        fn every_file_of_cases_is_run() {
            let files = fs::read_dir(repository("tests/conformance/cases")).unwrap();
            assert_eq!(files.count(), [$(stringify!($group)),*].len());
        }
    };
}

groups!(
    interface,
    house_rules,
    policy,
    cluster,
    job,
    bundle,
    cost,
    terraform,
    airflow,
    sdk,
    pulumi,
    model,
    refusals,
    false_alarms,
    orchestrators,
    whole_bill
);

/// Each row is a schedule that is refused, or that fires as often in 2027 as Quartz says.
#[test]
fn quartz() {
    let mut table = csv::Reader::from_path(repository("tests/conformance/quartz.csv")).unwrap();
    let case = |row: std::collections::HashMap<String, String>| {
        let job = json!({
            "name": "j",
            "schedule": {"quartz_cron_expression": row["expression"], "timezone_id": row["timezone"]},
            "tasks": [{"task_key": "t", "notebook_task": {"notebook_path": "/Shared/t"}}],
        });
        let mut case = json!({"name": row["expression"], "files": {"job.json": job.to_string()}});
        if row["valid"].eq_ignore_ascii_case("true") {
            let fires = row["fires_in_2027"].parse::<f64>().unwrap() / 12.0;
            case["args"] = json!(["cost", "--as-of", "2027-01-01"]);
            case["estimates"] = json!([{"resource": "job.j", "values": {"fires_per_month": fires.to_string()}}]);
        } else {
            case["args"] = json!(["check"]);
            case["findings"] = json!([{"rule": "invalid-schedule"}]);
        }
        case
    };
    assert_all_pass(&table.deserialize().map(|row| case(row.unwrap())).collect::<Vec<_>>());
}

fn assert_all_pass(cases: &[Json]) {
    assert!(!cases.is_empty());
    let failures = |case: &Json| {
        problems(case).into_iter().map(|problem| format!("{}: {problem}", case["name"])).collect::<Vec<_>>()
    };
    let failures: Vec<String> = cases.iter().flat_map(failures).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn problems(case: &Json) -> Vec<String> {
    let project =
        Project::new(&entries(&case["files"]).map(|(name, content)| (name, text(content))).collect::<Vec<_>>());
    let mut command = command(project.path());
    command.args(list(&case["args"]).iter().map(text)).args(["--format", "json"]);
    let run = Run::of(command.envs(entries(&case["env"]).map(|(name, value)| (name, text(value)))));
    let exit_fits = case["exit"].as_i64().map_or(matches!(run.code, 0 | 1), |code| code == i64::from(run.code));
    if !exit_fits || !run.stderr.contains(text(&case["stderr"])) {
        return vec![run.transcript()];
    }
    if run.code == 2 {
        return Vec::new();
    }
    let report = run.json();
    assert_eq!(report["schema_version"], 1);
    [finding_problems(case, &report), resource_problems(case, &report), estimate_problems(case, &report)].concat()
}

fn finding_problems(case: &Json, report: &Json) -> Vec<String> {
    let (reported, wanted) = (list(&report["findings"]), list(&case["findings"]));
    let mut taken = vec![None; reported.len()];
    let mut problems = Vec::new();
    for want in 0..wanted.len() {
        if !assign(want, wanted, reported, &mut taken, &mut vec![false; reported.len()]) {
            problems.push(format!("no finding like {}", wanted[want]));
        }
    }
    let unexpected =
        reported.iter().zip(taken).filter(|(got, taken)| taken.is_none() && list(&case["only"]).contains(&got["rule"]));
    problems.extend(unexpected.map(|(got, _)| format!("unexpected {got}")));
    problems
}

/// Gives a wanted finding a reported one of its own, moving earlier choices where that helps.
fn assign(want: usize, wanted: &[Json], reported: &[Json], taken: &mut [Option<usize>], seen: &mut [bool]) -> bool {
    for (index, got) in reported.iter().enumerate() {
        let words = format!("{} {}", text(&got["message"]), text(&got["help"]));
        let fits = entries(&wanted[want])
            .all(|(key, value)| if key == "mentions" { words.contains(text(value)) } else { got[key] == *value });
        if fits
            && !std::mem::replace(&mut seen[index], true)
            && taken[index].is_none_or(|other| assign(other, wanted, reported, taken, seen))
        {
            taken[index] = Some(want);
            return true;
        }
    }
    false
}

fn resource_problems(case: &Json, report: &Json) -> Vec<String> {
    let resources = list(&report["resources"]);
    let mut problems = Vec::new();
    for (kind, count) in entries(&case["count"]) {
        let got = resources.iter().filter(|resource| resource["kind"] == kind).count();
        problems.extend((*count != got).then(|| format!("{got} of kind {kind}, expected {count}")));
    }
    for want in list(&case["resources"]) {
        let found = matching(resources, want, &["kind", "key", "target", "file", "line"]);
        let attempts = found.iter().map(|resource| value_problems(&resource["spec"], want, "spec", same));
        problems.extend(attempts.min_by_key(Vec::len).unwrap_or_else(|| vec![format!("not found: {want}")]));
    }
    problems
}

fn estimate_problems(case: &Json, report: &Json) -> Vec<String> {
    let close = |got: &Json, want: &Json| match (text(got).parse::<f64>(), text(want).parse::<f64>()) {
        (Ok(got), Ok(want)) => (got - want).abs() <= 0.005,
        _ => same(got, want),
    };
    let mut problems = Vec::new();
    for section in ["estimates", "totals"] {
        for want in list(&case[section]) {
            match matching(list(&report[section]), want, &["resource", "target"]).as_slice() {
                [found] => problems.extend(value_problems(found, want, "values", close)),
                found => problems.push(format!("{} {section} like {want}", found.len())),
            }
        }
    }
    problems
}

fn matching<'a>(items: &'a [Json], want: &Json, keys: &[&str]) -> Vec<&'a Json> {
    items.iter().filter(|item| keys.iter().all(|key| want.get(key).is_none_or(|value| item[key] == *value))).collect()
}

fn value_problems(node: &Json, want: &Json, table: &str, equal: impl Fn(&Json, &Json) -> bool) -> Vec<String> {
    let mut problems = Vec::new();
    let mut expect = |path: &str, expected: &str, holds: &dyn Fn(&Json) -> bool| {
        let got = lookup(node, path).unwrap_or(&Json::Null);
        problems.extend((!holds(got)).then(|| format!("{path} is {got}, expected {expected}")));
    };
    for (path, value) in flatten(&want[table]) {
        expect(&path, &value.to_string(), &|got| equal(got, value));
    }
    for (path, resource) in flatten(&want["refs"]) {
        expect(&path, text(resource), &|got| *got == json!({"$ref": resource}));
    }
    list(&want["unknown"])
        .iter()
        .for_each(|path| expect(text(path), "an unknown", &|got| got.get("$unknown").is_some()));
    list(&want["present"]).iter().for_each(|path| expect(text(path), "something", &|got| !got.is_null()));
    list(&want["absent"]).iter().for_each(|path| expect(text(path), "nothing", &Json::is_null));
    problems
}

fn same(got: &Json, want: &Json) -> bool {
    got == want || (got.is_number() && got.as_f64() == want.as_f64())
}

/// The value at a dotted path, where a key may itself hold dots and `[field=value]` picks a list item.
fn lookup<'a>(node: &'a Json, path: &str) -> Option<&'a Json> {
    let below = |child: &'a Json, rest: &str| {
        if rest.is_empty() { Some(child) } else { lookup(child, rest.strip_prefix('.')?) }
    };
    if let Some((selector, rest)) =
        path.strip_prefix('[').and_then(|path| path.split_once(']')).filter(|_| node.is_array())
    {
        let (field, value) = selector.split_once('=')?;
        return below(list(node).iter().find(|item| item[field] == value)?, rest);
    }
    let by_index =
        list(node).iter().enumerate().find_map(|(index, item)| below(item, path.strip_prefix(&index.to_string())?));
    by_index.or_else(|| entries(node).find_map(|(key, child)| below(child, path.strip_prefix(key)?)))
}

fn flatten(table: &Json) -> Vec<(String, &Json)> {
    let mut leaves = Vec::new();
    for (key, value) in entries(table) {
        match flatten(value) {
            inner if inner.is_empty() => leaves.push((key.to_owned(), value)),
            inner => leaves.extend(inner.into_iter().map(|(path, leaf)| (format!("{key}.{path}"), leaf))),
        }
    }
    leaves
}

fn list(value: &Json) -> &[Json] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn entries(value: &Json) -> impl Iterator<Item = (&str, &Json)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}
