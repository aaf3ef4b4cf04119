//! The Python evaluator, seen through the cluster that a script would create.

use serde_json::{Value as Json, json};

use crate::support::Project;

use crate::support::python::{CLIENT, keys, plain, resources, script};

/// What `x` holds after this code.
fn x_after(code: &str) -> Json {
    plain(&resources(&script(&format!("{code}\nw.clusters.create(x=x)")), &[])[0]["spec"]["x"])
}

#[test]
fn expressions_give_what_python_gives() {
    let cases = [
        (
            "[7 // 2, -7 // 2, -7 % 3, 2 ** 10, 7 / 2, 1 << 4, int('12'), round(2.5)]",
            json!([3, -4, 2, 1024, 3.5, 16, 12, 2]),
        ),
        ("['%s-%02d%%' % ('a', 3), '%(k)s' % {'k': 1}, '{}{n}{{}}'.format(1, n=2)]", json!(["a-03%", "1", "12{}"])),
        (
            "[f'{5:03d}/{None}/{1.0}' 'z', 'é_b'.title(), 'a-b-c'.rsplit('-', 1)]",
            json!(["005/None/1.0z", "É_B", ["a-b", "c"]]),
        ),
        (
            "['héllo'[1:3], 'abc'[::-1], [1, 2, 3][-2:], [1, 2, 3][-1], 'ab' * 2]",
            json!(["él", "cba", [2, 3], 3, "abab"]),
        ),
        ("[1 < 2 <= 2, 'a' in 'cat', 3 not in (1, 2), [] or 'x', 0 and 1]", json!([true, true, true, "x", 0])),
        ("{k: v for k, v in zip('ab', range(5)) if v}", json!({"b": 1})),
        ("[i * n for i, n in enumerate(sorted([3, 1], reverse=True), 1)]", json!([3, 2])),
        ("[max(1, 4), min([2, 3]), len({1, 1}), sum([1, 2]), isinstance({}, dict)]", json!([4, 2, 1, 3, true])),
        ("[json.dumps({'a': [1, None]}), json.loads('{\"b\": 2}')]", json!(["{\"a\": [1, null]}", {"b": 2}])),
        ("[max('ab', 'c', 'de', key=len), max([(1, 5), (1, 2)]), sorted([])]", json!(["ab", [1, 5], []])),
        (
            "[int(0.29 * 100), int(7 / 3 * 3), 1 // 0.1, -7.5 % 2, str(0.1 + 0.2)]",
            json!([28, 7, 9, 0.5, "0.30000000000000004"]),
        ),
        ("[7 // -2, 7 % -2, -8 // 2, 1 / 0, 1 // 0, 1.5 % 0]", json!([-4, -1, -4, "?", "?", "?"])),
        ("functools.partial(lambda a, *b, c=1, **d: [a, b, c, d], 1, e=5)(2)", json!([1, [2], 1, {"e": 5}])),
    ];
    for (expression, expected) in cases {
        assert_eq!(x_after(&format!("x = {expression}")), expected, "{expression}");
    }
}

#[test]
fn containers_are_shared_until_copied() {
    let code = "a = {'t': {}}\nb, c, d = a, a.copy(), copy.deepcopy(a)\nb['n'] = 1\nc['t']['k'] = 2\nx = [a, c, d]";
    assert_eq!(x_after(code), json!([{"t": {"k": 2}, "n": 1}, {"t": {"k": 2}}, {"t": {}}]));
}

#[test]
fn control_flow_on_known_values_is_followed() {
    let code = "
x = []
for n in range(9):
    if n == 1:
        continue
    match n:
        case 0 | 2: x.append('even')
        case _: break
else:
    x.append('never')
def merge(a, b):
    return {**a, **{k: merge(a[k], v) if isinstance(v, dict) else v for k, v in b.items()}}
x += [merge({'a': {'b': {'c': {'d': 1}}}}, {'a': {'b': {'c': {'e': 2}}}})]";
    assert_eq!(x_after(code), json!(["even", "even", {"a": {"b": {"c": {"d": 1, "e": 2}}}}]));
}

#[test]
fn only_what_differs_between_unknown_branches_is_unknown() {
    let cases = [
        ("x = {'a': 1, 'b': 2}\nif os.getenv('E'):\n  x['b'] = 3\n  x['c'] = 4", json!({"a": 1, "b": "?", "c": "?"})),
        ("x = {'a': 1, 'b': 2} if os.getenv('E') else {'a': 1, 'b': 3}", json!({"a": 1, "b": "?"})),
        ("x = {'a': 1}\ndef f():\n  if os.getenv('E'):\n    return\n  x['a'] = 2\nf()", json!({"a": "?"})),
        ("x = 1\nif os.getenv('E'):\n  x = 2\n  raise ValueError", json!(1)),
        ("x = [1]\nif os.getenv('E'):\n  x.append(2)", json!([1, "?"])),
        ("x = 0\nfor _ in os.listdir():\n  x += 1", json!("?")),
        ("x = [{'a': 1, 'b': name} for name in os.listdir()]", json!([{"a": 1, "b": "?"}, "?"])),
        ("x = {'a': 1, **os.environ}", json!("?")),
        ("x = {'a': 1}\nx.update(os.environ)", json!("?")),
        ("x = dict({'a': 1}, **os.environ)", json!("?")),
        ("x = {}\nx.update({'a': 1}, b=2, **os.environ)", json!({"b": 2})),
        ("x = os.getenv('N', 2)", json!("?")),
        (
            "d = {}\nif os.getenv('E'): d['a'] = 1\nx = ['a' in d, 'b' in d, bool(d), len(d)]",
            json!(["?", false, "?", "?"]),
        ),
        ("d = {'a': 1}\nif os.getenv('E'): d['a'] = 2\nx = ['a' in d, bool(d), len(d)]", json!([true, true, 1])),
        (
            "class C: a = b = c = 1\nc = C()\nif os.getenv('E'): c.a = 2\nelse: c.b = 2\nx = [c.a, c.b, c.c]",
            json!(["?", "?", 1]),
        ),
        ("class B: a = 1\nclass C(B):\n  if os.getenv('E'): a = b = 2\nx = [C.a, C.b]", json!(["?", 2])),
    ];
    for (code, expected) in cases {
        assert_eq!(x_after(code), expected, "{code}");
    }
}

#[test]
fn classes_of_the_project_are_followed() {
    let code = "
import dataclasses, enum
size = 4
class Node(str, enum.Enum):
    BIG = 'r5'
@dataclasses.dataclass
class Shape:
    node: Node
    tags: dict = dataclasses.field(default_factory=dict)
class Base:
    def __init__(self, extra):
        self.extra = extra
    @property
    def size(self):
        return size + self.extra
class Child(Base):
    def __init__(self):
        super().__init__(1)
x = [dataclasses.asdict(Shape(Node.BIG)), Node.BIG.value, Child().size]";
    assert_eq!(x_after(code), json!([{"node": "r5", "tags": {}}, "r5", 5]));
}

#[test]
fn attributes_fields_and_keys_are_those_that_python_finds() {
    let cases = [
        ("class A: n = 1\nclass B(A): pass\nclass C(A): n = 9\nclass D(B, C): pass\nx = D.n", json!(9)),
        (
            "@dataclass\nclass C:\n  most: typing.ClassVar[int] = 9\n  n: int = 1\nx = [C(2).n, C(2).most]",
            json!([2, 9]),
        ),
        ("class E(str, enum.Enum): A = 'a'\nx = [{'a': 8}.get(E.A, 2), {E.A: 8}.get('a', 2)]", json!([8, 8])),
        ("class E(enum.Enum): A = 'a'\nx = [{'a': 8}.get(E.A, 2), {E.A: 8}.get(E.A, 2)]", json!([2, 8])),
    ];
    for (code, expected) in cases {
        assert_eq!(
            x_after(&format!("import enum, typing\nfrom dataclasses import dataclass\n{code}")),
            expected,
            "{code}"
        );
    }
}

#[test]
fn a_script_is_found_however_its_import_is_laid_out() {
    for import in [
        "from databricks.sdk \\\n    import WorkspaceClient",
        "from databricks.sdk \\\r\n    import WorkspaceClient",
        "from databricks.sdk import(WorkspaceClient)",
        "from databricks.sdk\timport\tWorkspaceClient",
        "import os, \\\n    databricks.sdk",
    ] {
        let project = Project::new(&[("run.py", &format!("{import}\nWorkspaceClient().jobs.create(name='a')\n"))]);
        assert_eq!(keys(&project, &[]), ["a"], "{import}");
    }
}

#[test]
fn calls_are_found_wherever_they_stand() {
    let code = "
TOKEN = ''
if not TOKEN:
    raise SystemExit('set a token')
try:
    w.clusters.get('0101')
except LookupError:
    w.clusters.create(cluster_name='handler')
later(lambda: w.clusters.create(cluster_name='lambda'))
class Deployer:
    def __init__(self, client):
        self.api, self.name = client.clusters, 'method'
    def deploy(self):
        self.api.create(cluster_name=self.name)";
    assert_eq!(keys(&script(code), &[]), ["handler", "method", "lambda"]);
}

#[test]
fn a_default_is_a_value_only_in_a_real_call() {
    let helper = "def make(n=2):\n  w.clusters.create(num_workers=n)\n";
    let workers = |code: &str| {
        plain(&resources(&script(code), &[]).iter().map(|found| found["spec"]["num_workers"].clone()).collect())
    };
    assert_eq!(workers(helper), json!(["?"]));
    assert_eq!(workers(&format!("def main():\n  make()\n{helper}")), json!([2]));
    assert_eq!(workers(&format!("{helper}make(1)\nmake(3)")), json!(["?"]));
}

#[test]
fn nothing_is_called_missing_where_unseen_code_may_add_it() {
    let errors = |code: &str| script(code).findings(&[]).iter().filter(|line| line.starts_with("error")).count();
    let spec = "import acme\nspec = dict(node_type_id='m5d.large', num_workers=1)\n";
    assert_eq!(errors(&format!("{spec}print(spec)\nw.clusters.create(**spec)")), 1);
    assert_eq!(errors(&format!("{spec}w.clusters.create(**spec, **acme.defaults())")), 0);
    assert_eq!(errors(&format!("{spec}acme.add_defaults(spec)\nw.clusters.create(**spec)")), 0);
}

#[test]
fn a_request_that_is_unknown_as_a_whole_is_a_note() {
    assert_eq!(
        script("w.jobs.create(**json.load(open('job.json')))").findings(&[]),
        ["note not-analysed run.py:4 the whole request for this job is made when the code runs, so it was not checked"]
    );
}

#[test]
fn a_fallback_for_a_secret_is_never_shown() {
    let code = "w.clusters.create(spark_env_vars={'A': os.getenv('DB_PASSWORD', 'hunter22'), \
                'API_TOKEN': os.getenv('T', 'hunter23'), \
                'B': json.dumps({'password': 'hunter24'})})";
    let project = script(code);
    project.write("policy.json", r#"{"spark_env_vars.A": {"type": "fixed", "value": "x"}}"#);
    for args in [&["resolve", "run.py"][..], &["check", "run.py", "--policy", "policy.json"]] {
        let output = project.run(args).transcript();
        assert!(output.contains("DB_PASSWORD") && !output.contains("hunter"), "{output}");
    }
}

#[test]
fn a_setting_after_an_environment_variable_is_masked_too() {
    let project = script("w.clusters.create(spark_env_vars={'A': os.getenv('SITE', 'hunter22'), 'B': 'hunter23'})");
    let output = project.run(&["check"]).transcript();
    assert!(output.contains("os.getenv('SITE'") && !output.contains("hunter"), "{output}");
}

#[test]
fn endless_and_huge_programs_end() {
    let programs = [
        "x = 0\nwhile True:\n  x += 1".to_owned(),
        "def f(n):\n  return f(n + 1) + f(n + 2)\nx = f(0)".to_owned(),
        "x = 'ab'\nfor _ in range(99):\n  x += x".to_owned(),
        "x = [1]\nfor _ in range(99):\n  x += x\nx = len(x)".to_owned(),
        "x = 9 ** 9 ** 9 * len(range(10 ** 18)) // 0".to_owned(),
        "a = []\nfor _ in range(99):\n  a = [a, a]\nx = copy.deepcopy(a) == a".to_owned(),
        "for a in range(9999):\n  for b in range(9999):\n    x = a".to_owned(),
        format!("x = {}1", "1 + ".repeat(200_000)),
    ];
    for code in programs {
        let project = script(&format!("{code}\nw.clusters.create(x=x)"));
        let run = project.run(&["resolve", "--format", "json"]);
        let is_unknown = plain(&run.json()["resources"][0]["spec"]["x"]) == "?";
        assert!(run.code == 0 && (is_unknown || run.stderr.contains("not-analysed")), "{code:.80}");
    }
}

#[test]
fn a_dict_that_holds_itself_is_cut_short() {
    assert_eq!(x_after("x = {'n': 1}\nx['x'] = x")["x"]["x"]["n"], 1);
}

#[test]
fn broken_python_is_an_error_only_where_it_is_named_or_plainly_a_spec() {
    let broken = format!("{CLIENT}w.jobs.create(name=)\n");
    let project = Project::new(&[("other.py", "print 'databricks'\n"), ("deploy.py", &broken)]);
    assert_eq!(project.findings(&[]), ["error syntax-error deploy.py:4 not valid Python: expected an expression"]);
    assert!(project.findings(&["other.py"])[0].starts_with("error syntax-error other.py:1"));
}

#[test]
fn tests_are_read_only_when_named() {
    let project =
        Project::new(&[("test_deploy.py", &format!("{CLIENT}def test_it():\n  w.jobs.create(name='fake')\n"))]);
    assert!(keys(&project, &[]).is_empty());
    assert_eq!(keys(&project, &["test_deploy.py"]), ["fake"]);
}

#[test]
fn a_module_stands_for_the_scripts_that_import_it() {
    let client = format!(
        "{CLIENT}from . import sizes\ndef make(name):\n  w.clusters.create(cluster_name=name, num_workers=sizes.N)\n"
    );
    let project = Project::new(&[
        ("lib/sizes.py", "N = 3\n"),
        ("lib/client.py", &client),
        ("jobs/a.py", "import lib.client\nlib.client.make('a')\n"),
        ("jobs/b.py", "from lib.client import *\nmake('b')\n"),
    ]);
    for paths in [&[][..], &["lib/sizes.py"], &["lib/client.py"]] {
        assert_eq!(keys(&project, paths), ["a", "b"], "{paths:?}");
    }
    assert_eq!(keys(&project, &["jobs/b.py"]), ["b"]);
    assert!(project.run(&["resolve"]).stdout.ends_with("Read 2 resources from 4 files.\n"));
}

#[test]
fn a_value_that_may_have_been_replaced_is_not_kept() {
    let object = "class C:\n  n = 2\nc = C()\n";
    let cases = [
        (format!("{object}setattr(c, 'n', 20)\nx = c.n"), json!(20)),
        (format!("{object}setattr(c, name, 20)\nx = [c.n, C.n]"), json!(["?", 2])),
        (format!("{object}c.__dict__.update(n=20)\nx = c.n"), json!(20)),
        (format!("{object}vars(c).update(loaded)\nx = c.n"), json!("?")),
        ("x = 2\nglobals()['x'] = 20".to_owned(), json!(20)),
        ("x = 2\nglobals().update(loaded)".to_owned(), json!("?")),
        ("import click\n@click.command()\ndef f(a, b=2): return [a, b]\nx = f(1)".to_owned(), json!([1, "?"])),
        ("@functools.cache\ndef f(a=2): return a\nx = f()".to_owned(), json!(2)),
        ("a = 1\nfrom local_settings import *\nb = 2\nx = [a, b]".to_owned(), json!(["?", 2])),
        ("x = 2\nfrom pyspark.sql.functions import *".to_owned(), json!(2)),
    ];
    for (code, expected) in cases {
        assert_eq!(x_after(&code), expected, "{code}");
    }
}
