//! Where a key may go. The command runs as a child here, so that each case has an environment of its own.

use std::process::Command;

use cyanea::{Config, Selector};
use serde_json::json;

use super::server::{Server, openai, status};
use super::{DOUBLE, DOUBLE_ANSWER};
use crate::manual::blocks;
use crate::support::{CYANEA, Ran, config, run, scratch};

const KEY: &str = "sk-test-4f9a2c71d8e0b356";

fn solve_with_key(server: &Server, options: &[&str], environment: &[(&str, &str)]) -> Ran {
    let mut command = Command::new(CYANEA);
    command.args(["solve", "--json", "--solvers", "m-p4"]).env("MODEL_KEY", KEY).env("OPENAI_API_KEY", KEY);
    for option in [&[&*format!("llm.m.url={}", server.url())], options].concat() {
        command.args(["--set", option]);
    }
    run(command.envs(environment.iter().copied()), &format!("{DOUBLE} (check-synth)"))
}

#[test]
fn each_api_has_its_own_header_and_no_key_is_sent_unasked() {
    let server = Server::acting(&[openai(DOUBLE_ANSWER)]);
    let bearer = format!("Bearer {KEY}");
    for (api, header, value) in
        [("openai", "authorization", &*bearer), ("azure", "api-key", KEY), ("anthropic", "x-api-key", KEY)]
    {
        solve_with_key(&server, &["llm.m.key-env=MODEL_KEY", &format!("llm.m.api={api}")], &[]).output();
        let seen = server.seen.all().pop().unwrap();
        assert_eq!((seen.header(header), seen.head.matches(KEY).count()), (Some(value), 1));
    }
    solve_with_key(&server, &[], &[]).output();
    assert!(!server.seen.all()[3].head.contains(KEY));
}

#[test]
fn a_key_in_the_environment_configures_no_model() {
    let server = Server::acting(&[openai(DOUBLE_ANSWER)]);
    let mut command = Command::new(CYANEA);
    command.env("OPENAI_API_KEY", KEY).env("ANTHROPIC_API_KEY", KEY).env("OPENAI_BASE_URL", server.url());
    let ran = run(command.args(["solve", "--solvers", "none-such"]), "");
    assert!(ran.stderr.contains("astar") && !ran.stderr.contains("-p4"), "{}", ran.stderr);
    assert!(server.seen.all().is_empty());
}

#[test]
fn a_key_that_the_server_quotes_reaches_no_output_and_no_state() {
    let quoting = json!({"error": {"message": format!("Bad key '{KEY}', or {}***{}.", &KEY[..6], &KEY[20..])}});
    for (index, act) in
        [status(401, &[], quoting), openai(&format!("(define-fun f ((x Int)) Int {KEY})"))].into_iter().enumerate()
    {
        let state = scratch(&format!("llm-key-{index}")).join("state");
        let options = ["llm.m.key-env=MODEL_KEY", "llm.examples=state", &format!("state={}", state.display())];
        let ran = solve_with_key(&Server::acting(&[act]), &options, &[]);
        let all = ran.stdout + &ran.stderr + &String::from_utf8_lossy(&std::fs::read(state).unwrap_or_default());
        assert!(all.contains("[key]") && !all.contains(&KEY[..6]) && !all.contains(&KEY[18..]), "{all}");
    }
}

#[test]
fn a_key_follows_no_redirect_and_no_proxy_off_loopback() {
    let elsewhere = Server::acting(&[status(403, &[], "")]);
    let options = ["llm.m.key-env=MODEL_KEY", "llm.m.api=anthropic"];
    for code in [302, 307] {
        let server = Server::acting(&[status(code, &[&format!("Location: {}/messages", elsewhere.url())], "")]);
        assert!(solve_with_key(&server, &options, &[]).output().contains("redirects are not followed"));
    }
    let proxy = format!("http://{}", elsewhere.address);
    let environment = [("ALL_PROXY", &*proxy), ("HTTPS_PROXY", &proxy), ("NO_PROXY", ""), ("no_proxy", "")];
    assert!(
        solve_with_key(&Server::acting(&[openai(DOUBLE_ANSWER)]), &options, &environment).output().contains("(+ x x)")
    );
    assert!(elsewhere.seen.all().is_empty());
}

/// Making a selector sends nothing, and nothing is solved here.
#[test]
fn unsafe_or_incomplete_settings_are_refused_without_quoting_them() {
    let refusal = |options: &[(&str, &str)]| Selector::new(&config(options)).err().map(|error| error.message);
    let plain = [("llm.m.url", "http://model.invalid/v1"), ("llm.m.key-env", "CYANEA_UNSET_VARIABLE")];
    assert!(refusal(&plain).unwrap().contains("in the clear"));
    let unset = refusal(&[&plain[..], &[("llm.m.plain-http", "allow")]].concat()).unwrap();
    assert!(unset.contains("unset") && !unset.contains("CYANEA_UNSET"), "{unset}");
    assert_eq!(refusal(&plain[..1]), None);
    assert!(refusal(&[("llm.m.model", "big")]).unwrap().contains("llm.m.url"));
    assert!(refusal(&[plain[0], ("llm.m.ca-file", "Cargo.toml")]).unwrap().contains("no PEM certificate"));
    for (key, value) in
        [("llm.m.key-env", KEY), ("llm.m.url", &format!("https://me:{KEY}@model.invalid")), ("llm.m.key", KEY)]
    {
        assert!(!Config::new().set(key, value).err().unwrap().message.contains(KEY));
    }
    assert!(Config::new().set("llm.astar.model", "big").is_err());
    assert!(config(&plain).add_host_solver("m-p2").is_err());
}

#[test]
fn the_manuals_commands_work_against_a_scripted_server() {
    let server = Server::acting(&[openai(DOUBLE_ANSWER)]);
    let folder = scratch("llm-manual");
    std::fs::write(folder.join("problem.sl"), format!("{DOUBLE} (check-synth)")).unwrap();
    // Whatever URL the page names, the commands get the server's.
    let redirect = |word: &str| word.split_once(".url=").map(|(model, _)| format!("{model}.url={}", server.url()));
    let block = blocks("docs/llms.md", "sh").concat().replace("cyanea solve", &format!("'{CYANEA}' solve"));
    let words: Vec<String> = block.split(' ').map(|word| redirect(word).unwrap_or(word.to_owned())).collect();
    let mut command = Command::new("sh");
    command.args(["-ec", &words.join(" ")]).current_dir(folder).env("ANTHROPIC_API_KEY", KEY);
    assert_eq!(run(&mut command, "").output().matches("(define-fun f ").count(), 2);
    assert_eq!(server.seen.all().pop().unwrap().header("x-api-key"), Some(KEY));
}
