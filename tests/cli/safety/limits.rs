//! Each row of `docs/limits.md`: input within its figure is read, and input past it is refused by name.

use std::fs;

use serde_json::json;

use super::limit_constants::{CONSTANTS, values};
use crate::support::factory::{execute, notebook, part, pipeline, service, trigger, with};
use crate::support::specs::{Files, bundle, cluster, file, lines, matched, nested, project, pulumi, python, terraform};
use crate::support::ulimit;
use crate::support::{assert_none, repository};

const MIB: usize = 1 << 20;

struct Limit {
    /// How its row starts.
    row: &'static str,
    /// Input that has this much.
    input: fn(usize) -> Files,
    /// Whether `input` gives the very amount. Otherwise it is tried at half the figure and at twice it.
    is_exact: bool,
    command: &'static str,
    refusal: &'static str,
}

const fn exact(row: &'static str, refusal: &'static str, input: fn(usize) -> Files) -> Limit {
    Limit { row, input, is_exact: true, command: "check --notes", refusal }
}

const fn rough(row: &'static str, refusal: &'static str, input: fn(usize) -> Files) -> Limit {
    Limit { is_exact: false, ..exact(row, refusal, input) }
}

const fn under(command: &'static str, limit: Limit) -> Limit {
    Limit { command, ..limit }
}

/// Past this limit, the cluster's number of workers is unknown.
const fn unknown(limit: Limit) -> Limit {
    Limit { command: "resolve", refusal: "num_workers: unknown", ..limit }
}

const fn unpriced(row: &'static str, input: fn(usize) -> Files) -> Limit {
    under("cost", exact(row, "is not a usable value", input))
}

const LIMITS: &[Limit] = &[
    exact("Levels of JSON", "nested more than 512 levels", |levels| {
        file("team.json", cluster(&nested(levels - 1, "[", "", "]"), ""))
    }),
    exact("Levels of YAML", "nested more than 255 levels", |levels| {
        file("team.yml", cluster(&nested(levels - 1, "[", "", "]"), ""))
    }),
    rough("Levels of Terraform", "at most 64 nested levels", |levels| terraform("", &nested(levels, "[", "", "]"))),
    exact("Levels of Python", "nested too deeply", |levels| python(&nested(levels - 1, "[", "", "]"), "1")),
    exact("Levels of `bricklint.toml`", "max recursion depth", |levels| {
        file("bricklint.toml", format!("exclude = {}", nested(levels, "[", "", "]")))
    }),
    exact("Values that YAML aliases", "aliases make this file too large", |values| {
        let uses = "*text, ".repeat(values / 1000) + &"*one, ".repeat(values % 1000);
        bundle(&format!("definitions: [&one 1, &text {}, {uses}]", "x".repeat(999 * 32)), "1")
    }),
    exact("Bytes in a pattern", "longer than 1000 bytes", |bytes| {
        bundle(&format!("include: ['{}']", "?".repeat(bytes)), "1")
    }),
    under(
        "resolve",
        exact("Rounds of references", "x${var.a}", |rounds| {
            let text = nested(rounds, "${var.a", "", "}");
            bundle(&format!("variables: {{a: {{default: ''}}}}\npresets: {{name_prefix: 'x{text}'}}"), "1")
        }),
    ),
    exact("Bundle variables that wait", "nested too deeply", |length| {
        let waiting = lines(length, |next, this| format!("  v{this}: {{default: '${{var.v{next}}}'}}"));
        bundle(&format!("variables:\n{waiting}  v{length}: {{default: 1}}"), "1")
    }),
    exact("MiB of text built", "longer than 1 MiB", |mib| {
        let variables =
            format!("{{a: {{default: {}}}, b: {{default: '{}'}}}}", "x".repeat(MIB / 2), "${var.a}".repeat(2 * mib));
        bundle(&format!("variables: {variables}"), "1")
    }),
    rough("Values that a bundle's references", "variables grow too large", |values| {
        let uses = "'${var.a}', ".repeat(values / 1000);
        bundle(
            &format!(
                "variables: {{a: {{default: {}}}, b: {{type: complex, default: [{uses}]}}}}",
                "x".repeat(999 * 32)
            ),
            "1",
        )
    }),
    under(
        "resolve",
        exact("Instances of a `count`", "more than 10000 instances", |count| {
            terraform("", &format!("1\ncount = {count}"))
        }),
    ),
    under(
        "resolve",
        exact("Instances of a `for_each`", "more than 10000 instances", |count| {
            terraform("", &format!("1\nfor_each = {{\n{}}}", lines(count, |key, _| format!("k{key} = 1"))))
        }),
    ),
    exact("Terraform modules that call", "over 32 calls deep", |calls| {
        let call = |n: usize| {
            file(&format!("m{n}/main.tf"), format!("module \"databricks\" {{ source = \"../m{}\" }}", n + 1))
        };
        (0..calls).flat_map(call).chain(file(&format!("m{calls}/main.tf"), terraform("", "1").remove(0).1)).collect()
    }),
    rough("Values in a Terraform collection", "its limit on the size of a value", |values| {
        terraform("locals { row = range(1000) }", &format!("length([{}])", "local.row, ".repeat(values / 1000)))
    }),
    exact("MiB in a Terraform string", "its limit on the size of a value", |mib| {
        terraform(
            &format!("locals {{ text = \"{}\" }}", "x".repeat(MIB / 16)),
            &format!("length(\"{}\")", "${local.text}".repeat(16 * mib)),
        )
    }),
    rough("Steps for a root module", "its limit on steps", |steps| {
        let row = "length([for b in local.row : 1 if false])";
        terraform(
            "locals { row = split(\"\", format(\"%1000s\", \"\")) }",
            &format!("length([{}])", format!("{row}, ").repeat(steps / 1000)),
        )
    }),
    rough("Steps for a Python program", "does too much to follow", |steps| {
        python(&format!("for a in range({}):\n{}", steps / 1000, "  pass\n".repeat(1000)), "1")
    }),
    under(
        "resolve",
        exact("Items in a Python list", "unknown: len", |items| python("", &format!("len([0] * {items})"))),
    ),
    under(
        "resolve",
        exact("Bytes in a string that Python", "unknown: 1 if", |bytes| {
            python("", &format!("1 if 'x' * {bytes} else 2"))
        }),
    ),
    rough("Values and bytes that Pulumi", "variables grow too large", |bytes| {
        pulumi(
            &format!("variables: {{a: {}}}", "x".repeat(10_000)),
            &format!("[{}]", "'${a}', ".repeat(bytes / 10_000)),
        )
    }),
    exact("Activities in a Data Factory", "over 500 activities", |count| {
        pipeline("etl", &(0..count).map(|number| notebook(&number.to_string())).collect::<Vec<_>>())
    }),
    exact("Triggers of a Data Factory", "or 100 triggers", |count| {
        let triggers =
            (0..count).flat_map(|number| trigger(&number.to_string(), json!({"frequency": "Day"}), json!({})));
        triggers.chain(pipeline("etl", &[notebook("Load")])).collect()
    }),
    under(
        "resolve",
        exact("Levels of calls in a Data Factory", "num_workers: unknown", |levels| {
            service(json!({"newClusterNumOfWorker": format!("@{}", nested(levels, "string(", "2", ")"))}))
        }),
    ),
    under(
        "resolve",
        exact("Pipelines that pass a Data Factory", "notebook_path: unknown", |count| {
            let (given, declared) = ("@pipeline().parameters.p", json!({"p": {"defaultValue": "/load"}}));
            let numbered = |number: usize| {
                let activity = match number {
                    0 => with(notebook("Load"), json!({"typeProperties": {"notebookPath": given}})),
                    _ => execute(&(number - 1).to_string(), json!({"parameters": {"p": given}})),
                };
                part("pipeline", &number.to_string(), json!({"activities": [activity], "parameters": declared}))
            };
            (0..count).flat_map(numbered).collect()
        }),
    ),
    under(
        "resolve --format json",
        rough("Values that Data Factory expressions", "too large to follow", |values| {
            let activities: Vec<_> = (0..values / 10_000).map(|number| notebook(&number.to_string())).collect();
            [service(json!({"newClusterCustomTags": {"a": "x".repeat(32 * 10_000)}})), pipeline("etl", &activities)]
                .concat()
        }),
    ),
    rough("Steps back", "was not checked against policy", |steps| {
        // Each of 100 alternatives is tried, and given up, at each letter.
        matched(&format!("(?:{}a)*", "(?=a)b|".repeat(100)), &"a".repeat(steps / 100))
    }),
    exact("Bytes that a policy's pattern", "was not checked against policy", |bytes| matched("a*", &"a".repeat(bytes))),
    exact("Bytes in a house rule", "longer than 10000 bytes", |bytes| house_rule(&format!("{:bytes$}", "true"))),
    rough("Levels of brackets", "nested more than 32 levels", |levels| house_rule(&nested(levels, "(", "true", ")"))),
    rough("Steps for a house rule", "more than 1000000 steps", |steps| {
        // Each turn of the inner loop takes about nine.
        let list = |items| format!("[{}]", "0,".repeat(items));
        house_rule(&format!("{}.all(a, {}.all(b, true))", list(steps / 9000), list(1000)))
    }),
    unpriced("Workers in a cluster", |workers| file("team.json", cluster(&workers.to_string(), ""))),
    under(
        "cost --format json",
        exact("Ways in which other jobs start", "too many to follow", |ways| {
            let call = |this, last| {
                let after = if last == 0 { String::new() } else { format!(", depends_on: [{{task_key: t{last}}}]") };
                format!("    - {{task_key: t{this}, run_job_task: {{job_id: 2}}{after}}}")
            };
            let schedule = "{quartz_cron_expression: '0 0 0 1 1 ?', timezone_id: UTC}";
            let parent =
                format!("job_id: 1\nsettings:\n  name: a\n  schedule: {schedule}\n  tasks:\n{}", lines(ways, call));
            let task = "{task_key: t, notebook_task: {notebook_path: /t}, existing_cluster_id: c}";
            let child = format!("job_id: 2\nsettings: {{name: b, tasks: [{task}]}}");
            [file("a.yml", parent), file("b.yml", child), file("c.json", cluster("1", r#", "cluster_id": "c""#))]
                .concat()
        }),
    ),
    rough("Levels of a value that YAML aliases", "aliases make this file too large", |levels| {
        let stacked = lines(levels, |this, last| format!("- &v{this} [*v{last}]"));
        bundle(&format!("definitions:\n- &v0 1\n{stacked}"), "1")
    }),
    rough("Levels of a bundle variable's", "nested too deeply", |levels| {
        let deeper = |last| nested(50, "[", &format!("'${{var.v{last}}}'"), "]");
        let stacked =
            lines(levels / 50, |this, last| format!("  v{this}: {{type: complex, default: {}}}", deeper(last)));
        bundle(&format!("variables:\n  v0: {{default: 1}}\n{stacked}"), "1")
    }),
    exact("Repeated object keys", "redefined object key", |keys| {
        terraform("", &format!("length({{\n{}}})", lines(keys, |key, _| format!("k{key} = 1\nk{key} = 1"))))
    }),
    rough("Levels of a Terraform value", "its limit on the size of a value", |levels| {
        let stacked = lines(levels, |this, last| format!("v{this} = [local.v{last}]"));
        terraform(&format!("locals {{\nv0 = 1\n{stacked}}}"), &format!("length(local.v{levels})"))
    }),
    rough("Levels of evaluation", "its limit on depth", |levels| {
        let chain = lines(levels, |this, last| format!("v{this} = local.v{last}"));
        terraform(&format!("locals {{\nv0 = 1\n{chain}}}"), &format!("local.v{levels}"))
    }),
    exact("Attributes and indexes", "its limit on depth", |steps| terraform("", &format!("a{}", ".b".repeat(steps)))),
    exact("Variables of a `templatefile`", "its limit on the size of a value", |count| {
        let call = format!("templatefile(\"t\", {{\n{}}})", lines(count, |key, _| format!("k{key} = 1")));
        [terraform("", &call), file("t", "1")].concat()
    }),
    exact("Width in a `format`", "its limit on the size of a value", |width| {
        terraform("", &format!("length(format(\"%{width}s\", \"\"))"))
    }),
    unknown(exact("Decimal places", "", |places| terraform("", &format!("length(format(\"%.{places}f\", 1))")))),
    unknown(exact("Exponent of a `pow`", "", |exponent| terraform("", &format!("pow(1, {exponent})")))),
    under(
        "resolve",
        exact("Levels of folders", "its limit on the size of a value", |levels| {
            [terraform("", "length(fileset(\".\", \"**/x\"))"), file(&("d/".repeat(levels) + "x"), "")].concat()
        }),
    ),
    rough("Levels of calls, statements", "does too much to follow", |levels| {
        // Each call is a statement, an expression and a call.
        let chain = lines(levels / 3, |this, last| format!("def f{this}(): return f{last}()"));
        python(&format!("def f0(): return 1\n{chain}"), &format!("f{}()", levels / 3))
    }),
    unknown(exact("Calls of one function", "", |calls| {
        python("def f(n): return 1 if n == 1 else f(n - 1)", &format!("f({calls})"))
    })),
    unknown(rough("Base classes", "", |bases| {
        let classes = lines(bases, |this, last| format!("class C{this}(C{last}): pass"));
        python(&format!("class C0: size = 1\n{classes}"), &format!("C{bases}.size"))
    })),
    under(
        "resolve",
        rough("Levels of a list or dict", "too large to follow", |levels| python("", &nested(levels, "[", "1", "]"))),
    ),
    rough("Values in all the specs", "does too much to follow", |values| {
        python("row = 'x' * 32000", &format!("[row] * {}", values / 1000))
    }),
    rough("Levels of values and references", "nested too deeply", |levels| {
        let chain = lines(levels, |this, last| format!("  v{this}: ${{v{last}}}"));
        pulumi(&format!("variables:\n  v0: 1\n{chain}"), &format!("'${{v{levels}}}'"))
    }),
    exact("The `interval`", "are not counted", |interval| {
        let every = trigger("t", json!({"frequency": "Minute", "interval": interval}), json!({}));
        [service(json!({})), pipeline("etl", &[notebook("Load")]), every].concat()
    }),
    under(
        "resolve",
        rough("Levels of a Data Factory value", "too large to follow", |levels| {
            let value = (0..levels).fold(json!(1), |inner, _| json!([inner]));
            [service(json!({"newClusterCustomTags": {"a": value}})), pipeline("etl", &[notebook("Load")])].concat()
        }),
    ),
    // Each letter of these two patterns takes 32 bytes.
    rough("MiB of a function's", "its limit on the size of a value", |mib| {
        terraform("", &format!("length(regexall(\"(?:a{{512}}){{{}}}\", \"a\"))", mib * MIB / 32 / 512))
    }),
    rough("MiB of a house rule's", "exceeds size limit", |mib| {
        house_rule(&format!("\"a\".matches(\"a{{{}}}\")", mib * MIB / 32))
    }),
    exact("A price, a rate", "is not a number from 0", |rate| {
        file("bricklint.toml", format!("usage.dbus_per_hour = {rate}"))
    }),
    exact("Days in a setting", "longer than a year", |days| {
        file("bricklint.toml", format!("usage.duration = '{days}d'"))
    }),
    unpriced("Minutes of auto-termination", |minutes| {
        file("team.json", cluster("1", &format!(", \"autotermination_minutes\": {minutes}")))
    }),
    unpriced("Clusters of a SQL warehouse", |most| {
        declared("sql_warehouses", json!({"name": "w", "cluster_size": "Small", "max_num_clusters": most}))
    }),
    unpriced("Idle VMs", |idle| {
        declared(
            "instance_pools",
            json!({"instance_pool_name": "p", "node_type_id": "i3.xlarge", "min_idle_instances": idle}),
        )
    }),
    unpriced("Units of a service", |most| {
        let entity = json!({"entity_name": "a", "min_provisioned_concurrency": 4, "max_provisioned_concurrency": most});
        declared("model_serving_endpoints", json!({"name": "e", "config": {"served_entities": [entity]}}))
    }),
    under(
        "cost",
        exact("Rows of a CSV file", "is not run history", |rows| history("title\n".repeat(rows - 1) + USAGE)),
    ),
    under(
        "cost",
        rough("KiB of a CSV file", "is not run history", |kib| history("x".repeat(kib << 10) + "\n" + USAGE)),
    ),
    under(
        "cost",
        exact("A number in an export", "is too large", |dbus| {
            history(format!("{USAGE}PREMIUM_JOBS_COMPUTE,2026-11-01,{dbus},7"))
        }),
    ),
    under(
        "cost",
        exact("Days in one row", "over a year after it", |days| {
            let end = 1_700_000_000 + days * 86_400;
            history(format!("job_id,run_id,period_start_time,period_end_time\n7,1,1700000000,{end}"))
        }),
    ),
    under(
        "cost --format html",
        exact("Resources that have charts", "Charts follow for the", |count| {
            let numbered = |n| file(&format!("{n}.json"), cluster("1", "").replace("team", &format!("team{n}")));
            (0..count).flat_map(numbered).collect()
        }),
    ),
];

const USAGE: &str = "sku_name,usage_date,usage_quantity,job_id\n";

fn history(export: String) -> Files {
    [file("bricklint.toml", "history = 'h.csv'"), file("h.csv", export), file("team.json", cluster("1", ""))].concat()
}

fn declared(group: &str, resource: serde_json::Value) -> Files {
    file("databricks.yml", json!({"bundle": {"name": "b"}, "resources": {group: {"one": resource}}}).to_string())
}

fn house_rule(require: &str) -> Files {
    let rule = format!("[[house_rules]]\nid = 'r'\non = 'cluster'\nmessage = 'm'\nrequire = '{require}'");
    [file("bricklint.toml", rule), file("team.json", cluster("1", ""))].concat()
}

/// The rows of the tables, each with its figure.
fn documented() -> Vec<(String, usize)> {
    let page = fs::read_to_string(repository("docs/limits.md")).unwrap();
    let row = |line: &str| {
        let (what, rest) = line.strip_prefix("| ")?.split_once(" | ")?;
        Some((what.to_owned(), rest.split_once(" | ")?.0.replace(',', "").parse().ok()?))
    };
    page.lines().filter_map(row).collect()
}

/// The figure in the only row that starts so.
fn figure_of(row: &str) -> usize {
    let found: Vec<_> = documented().into_iter().filter(|(what, _)| what.starts_with(row)).collect();
    assert_eq!(found.len(), 1, "{row}: {found:?}");
    found[0].1
}

#[test]
fn every_row_has_a_test() {
    let tested = LIMITS.iter().map(|limit| limit.row).chain(CONSTANTS.iter().map(|(row, ..)| *row));
    let tested: Vec<&str> = tested.chain(["MiB in a file", "Keys in the path"]).collect();
    let untested = documented().into_iter().filter(|(what, _)| !tested.iter().any(|row| what.starts_with(row)));
    assert_none(untested.map(|(what, _)| what));
}

#[test]
fn each_constant_is_what_the_page_says() {
    for (row, folder, name) in CONSTANTS {
        assert_eq!(values(folder, name), [figure_of(row)], "{name} in {folder}");
    }
}

#[test]
fn a_path_that_is_too_long_is_not_set() {
    let (project, most) = (project(&file("team.json", cluster("1", ""))), figure_of("Keys in the path"));
    let code = |keys: usize| project.run(&["cost", "--set", &format!("spark_conf{}=1", ".a".repeat(keys - 1))]).code;
    assert_eq!([code(most), code(most + 1)], [0, 2]);
}

#[test]
fn each_limit_is_where_the_page_says() {
    let mut wrong = Vec::new();
    for limit in LIMITS {
        let (what, figure) = (limit.row, figure_of(limit.row));
        let amounts = if limit.is_exact { [figure, figure + 1] } else { [figure / 2, figure * 2] };
        for amount in amounts {
            let run = ulimit::run(&project(&(limit.input)(amount)), &limit.command.split(' ').collect::<Vec<_>>());
            if !(0..=2).contains(&run.code) || run.transcript().contains(limit.refusal) != (amount > figure) {
                wrong.push(format!("{what}, at {amount}: {:.700}", run.transcript()));
            }
        }
    }
    assert_none(wrong);
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let mib = figure_of("MiB in a file");
    let project = project(&file("team.json", cluster("1", "")));
    let huge = fs::File::create(project.path().join("huge.json")).unwrap();
    huge.set_len((mib * MIB + 1) as u64).unwrap();
    let refusal = format!("it is larger than {mib} MiB");

    let named = ulimit::run(&project, &["check", "huge.json", "team.json"]);
    assert!(named.stdout.contains(&refusal) && named.stdout.contains("Checked 1 cluster"), "{}", named.transcript());
    assert_eq!(ulimit::run(&project, &["check"]).code, 0);
    let input = fs::File::open(project.path().join("huge.json")).unwrap();
    let piped = crate::support::Run::of(crate::support::command(project.path()).args(["check", "-"]).stdin(input));
    assert!(piped.code == 2 && piped.stderr.contains(&refusal), "{}", piped.transcript());
}
