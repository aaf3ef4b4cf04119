//! Installing a release and commenting, as the Action and the recipes do it, against stand-ins on this machine.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::mpsc;

use serde_json::{Value as Json, json};

use crate::support::{Project, Run, isolated, repository};

const RELEASE: &str = "owner/bricklint/releases/download/v1.0.0";
const ARCHIVE: &str = "bricklint-x86_64-unknown-linux-gnu.tar.gz";

/// The block of a recipe's script that holds a word.
fn script(recipe: &str, word: &str) -> String {
    let text = std::fs::read_to_string(repository(&format!("docs/recipes/{recipe}.yml"))).unwrap();
    let block = |(at, _): (usize, &str)| {
        text[at..].lines().skip(1).map_while(|line| line.strip_prefix("      ")).collect::<Vec<_>>().join("\n")
    };
    text.match_indices("|\n").map(block).find(|block| block.contains(word)).unwrap()
}

/// Bash with nothing of this machine's but its system programs. Its `cargo` only says that it was called.
fn bash(runner: &Project, script: &str) -> Command {
    let mut command = isolated(Command::new("bash"), runner.path());
    command.env_clear().env("PATH", format!("{}/tools:/usr/bin:/bin", runner.path().display())).args(["-c", script]);
    command
}

/// A runner beside a release, which is packed as the release workflow packs it.
fn runner() -> Project {
    let runner =
        Project::new(&[("tools/cargo", "#!/bin/sh\necho cargo was called"), ("bricklint", "#!/bin/sh\necho released")]);
    for program in ["tools/cargo", "bricklint"] {
        std::fs::set_permissions(runner.path().join(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let pack = format!(
        "mkdir -p {RELEASE} && tar -czf {RELEASE}/{ARCHIVE} bricklint && cd {RELEASE} && touch bricklint.whl && sha256sum bricklint* >SHA256SUMS"
    );
    assert_eq!(Run::of(&mut bash(&runner, &pack)).code, 0);
    runner
}

/// How a service comes by the program for a revision: "downloaded", "built" or "refused".
fn install(service: &str, runner: &Project, revision: &str) -> &'static str {
    let root = runner.path().display();
    let script = match service {
        "github" => format!("bash '{}' locate", repository(".github/action.sh").display()),
        recipe => script(recipe, "SHA256SUMS"),
    };
    runner.write("path", "");
    runner.write("output", "");
    let mut command = bash(runner, &script);
    command.envs([
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
        ("ACTION_REPOSITORY", "owner/bricklint"),
        ("BRICKLINT_HOME", "home"),
    ]);
    command.envs([("ACTION_REF", revision), ("BRICKLINT_REV", revision)]).env("GITHUB_ACTION_PATH", repository(""));
    command
        .env("GITHUB_SERVER_URL", format!("file://{root}"))
        .env("BRICKLINT_URL", format!("file://{root}/owner/bricklint"));
    command.envs(
        [("RUNNER_TEMP", "temp"), ("GITHUB_PATH", "path"), ("GITHUB_OUTPUT", "output")]
            .map(|(name, file)| (name, runner.path().join(file))),
    );
    let run = Run::of(&mut command);
    let folder = if service == "github" { runner.read("path") } else { format!("{root}/home/bin") };
    let is_installed = Run::of(&mut bash(runner, &format!("'{}/bricklint'", folder.trim()))).stdout == "released\n";
    let is_built = run.stdout.contains("cargo was called") || runner.read("output").starts_with("key=");
    match (run.code, is_installed, is_built) {
        (0, true, false) => "downloaded",
        (0, false, true) => "built",
        (1.., false, false) => "refused",
        _ => panic!("{service}: {}", run.transcript()),
    }
}

#[test]
fn a_release_is_downloaded_and_checked_and_anything_else_is_built() {
    let sums = format!("{RELEASE}/SHA256SUMS");
    for service in ["github", "gitlab", "azure-pipelines"] {
        assert_eq!(install(service, &runner(), "v1.0.0"), "downloaded", "{service}");
        for revision in ["v1.0.1", "main"] {
            assert_eq!(install(service, &runner(), revision), "built", "{service} {revision}");
        }
        for damage in [format!("echo >>{RELEASE}/{ARCHIVE}"), format!("sed -i /linux/d {sums}"), format!("rm {sums}")] {
            let runner = runner();
            assert_eq!(Run::of(&mut bash(&runner, &damage)).code, 0);
            assert_eq!(install(service, &runner, "v1.0.0"), "refused", "{service} {damage}");
        }
    }
}

#[test]
fn the_action_names_every_program_that_a_release_has() {
    let [workflow, action] = [".github/workflows/release.yml", ".github/action.sh"]
        .map(|path| std::fs::read_to_string(repository(path)).unwrap());
    let targets =
        Vec::from_iter(workflow.lines().filter_map(|line| line.split_once(", target: ")?.1.strip_suffix('}')));
    assert!(!targets.is_empty());
    assert_eq!(targets.len(), action.matches(") echo bricklint-").count());
    assert!(targets.iter().all(|target| action.contains(&format!("bricklint-{target}."))), "{targets:?}");
}

const COMMENT: &str = "<!-- bricklint diff -->\n+$5 & \"more\"\n";

/// Runs a recipe's commenting script against a server that gives these answers in turn. Gives the last request and its body.
fn comment(recipe: &str, answers: Vec<Json>) -> (String, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for answer in answers {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head = Vec::from_iter(stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()));
            assert!(head.iter().any(|line| line.ends_with(" the-token")), "{head:?}");
            let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
            let mut body = String::new();
            stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
            sender.send((head[0].replace(" HTTP/1.1", ""), body)).unwrap();
            write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{answer}").unwrap();
        }
    });
    let runner = Project::new(&[("bricklint.md", COMMENT)]);
    // Without jq, the recipe would go on to install it.
    assert_eq!(Run::of(&mut bash(&runner, "command -v jq")).code, 0, "this test needs jq");
    let mut command = bash(&runner, &script(recipe, "api()"));
    command.env("CI_API_V4_URL", &address).env("SYSTEM_COLLECTIONURI", format!("{address}/"));
    command.envs([
        ("BRICKLINT_TOKEN", "the-token"),
        ("CI_MERGE_REQUEST_PROJECT_ID", "3"),
        ("CI_MERGE_REQUEST_IID", "7"),
    ]);
    command.envs([("SYSTEM_ACCESSTOKEN", "the-token"), ("AGENT_TEMPDIRECTORY", "."), ("SYSTEM_TEAMPROJECTID", "p")]);
    let run = Run::of(command.envs([("BUILD_REPOSITORY_ID", "r"), ("SYSTEM_PULLREQUEST_PULLREQUESTID", "7")]));
    assert_eq!(run.code, 0, "{}", run.transcript());
    requests.try_iter().last().unwrap()
}

#[test]
fn gitlab_edits_our_comment_or_adds_one() {
    let note = |id: usize, author: usize| json!({"id": id, "author": {"id": author}, "body": COMMENT});
    let of_others: Json = (0..100).map(|id| note(id, 2)).collect();
    for (second_page, expected) in [
        (json!([]), "POST /projects/3/merge_requests/7/notes"),
        (json!([note(142, 1)]), "PUT /projects/3/merge_requests/7/notes/142"),
    ] {
        let (request, body) = comment("gitlab", vec![json!({"id": 1}), of_others.clone(), second_page, json!({})]);
        assert_eq!(request, expected);
        assert_eq!(Vec::from_iter(form_urlencoded::parse(body.as_bytes())), [("body".into(), COMMENT.into())]);
    }
}

#[test]
fn azure_edits_our_comment_or_adds_one() {
    let threads = "/p/_apis/git/repositories/r/pullRequests/7/threads";
    let mut listed = vec![
        json!({"id": 1, "comments": [{"content": "Looks good"}]}),
        json!({"id": 2, "comments": [{"isDeleted": true}]}),
    ];
    let (request, body) = comment("azure-pipelines", vec![json!({"value": listed}), json!({})]);
    assert_eq!(request, format!("POST {threads}?api-version=7.1"));
    assert_eq!(body.parse::<Json>().unwrap()["comments"][0]["content"], COMMENT);

    listed.push(json!({"id": 42, "comments": [{"content": COMMENT}]}));
    let (request, body) = comment("azure-pipelines", vec![json!({"value": listed}), json!({})]);
    assert_eq!(request, format!("PATCH {threads}/42/comments/1?api-version=7.1"));
    assert_eq!(body.parse::<Json>().unwrap(), json!({"content": COMMENT}));
}
