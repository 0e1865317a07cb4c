//! What real servers do: their shapes, their counts, their errors and their silences.

use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant, SystemTime};

use cyanea::{Budget, Cancel, Outcome, Query, Reason, Selector};
use serde_json::{Value, json};

use super::server::{Act, Seen, Server, anthropic, ok, openai, status};
use super::{DOUBLE, DOUBLE_ANSWER, MAX, MAX_ANSWER, note_warnings, solve_on, wrong_answer};
use crate::support::{config, solve};

/// Solves with a server that does `acts` and then answers, and gives the cost and the requests.
#[track_caller]
fn recovers_from(acts: &[Act]) -> (f64, Vec<Seen>) {
    let server = Server::acting(&[acts, &[openai(DOUBLE_ANSWER)]].concat());
    let response = server.solve(&[]);
    assert_eq!((response.outcome, server.seen.all().len()), (Outcome::Solved, acts.len() + 1), "{}", response.detail);
    (response.cost, server.seen.all())
}

fn message(message: Value, finish_reason: &str) -> Act {
    ok(json!({"choices": [{"message": message, "finish_reason": finish_reason}]}))
}

fn error(code: u16, error: Value) -> Act {
    status(code, &["retry-after-ms: 1"], json!({"error": error}))
}

#[test]
fn every_style_works_in_every_shape() {
    for (api, path, reply) in
        [("openai", "chat/completions", openai as fn(&str) -> Act), ("anthropic", "messages", anthropic)]
    {
        for style in 1..=6 {
            let lisp = "```lisp\n(defun f (x y) (max x y))\n```";
            let server = Server::new(move |_, seen| {
                reply(if seen.last_message().contains("in Lisp") { lisp } else { MAX_ANSWER })
            });
            let solver = format!("m-p{style}");
            let response =
                solve_on(&server.selector(&[("llm.m.api", api), ("llm.m.model", "big"), ("solvers", &solver)]), MAX);
            let (seen, requests) = (server.seen.all(), if style == 4 { 1 } else { 2 });
            assert_eq!((response.outcome, &response.solver, seen.len()), (Outcome::Solved, &solver, requests));
            assert_eq!(response.cost, 130.0 * requests as f64);
            assert!(seen[0].head.starts_with(&format!("POST /v1/{path} ")));
            assert_eq!(seen[0].header("anthropic-version"), (api == "anthropic").then_some("2023-06-01"));
            assert_eq!(
                seen[0].body.as_object().unwrap().keys().collect::<Vec<_>>(),
                ["max_tokens", "messages", "model"]
            );
            assert_eq!(seen[0].body["model"], "big");
        }
    }
}

#[test]
fn a_temperature_is_sent_only_when_set_and_odd_text_is_valid_json() {
    let server = Server::acting(&[openai("(define-fun |f\"é| () String \"\\\")")]);
    let problem = "(set-logic SLIA) (synth-fun |f\"é| () String) (constraint (= |f\"é| \"\\\"))";
    assert_eq!(solve_on(&server.selector(&[("llm.m.temperature", "0.5")]), problem).outcome, Outcome::Solved);
    assert_eq!(server.seen.all()[0].body["temperature"], 0.5);
    assert!(server.seen.all()[0].last_message().contains("|f\"é|"));
}

#[test]
fn the_cap_changes_its_name_once_and_is_never_sent_twice() {
    let refusal = json!({"param": "max_tokens", "code": "unsupported_parameter"});
    let server = Server::new(move |_, seen| match seen.body["max_tokens"] {
        Value::Null => openai(DOUBLE_ANSWER),
        _ => error(400, refusal.clone()),
    });
    let selector = server.selector(&[("llm.m.max-output", "777")]);
    assert_eq!([(); 2].map(|()| solve_on(&selector, DOUBLE).cost), [130.0; 2]);
    let caps = |seen: &Seen| (seen.body["max_tokens"].as_u64(), seen.body["max_completion_tokens"].as_u64());
    let caps: Vec<_> = server.seen.all().iter().map(caps).collect();
    assert_eq!(caps, [(Some(777), None), (None, Some(777)), (None, Some(777))]);
}

#[test]
fn the_charge_is_the_providers_usage_or_else_an_estimate() {
    let cost = |usage: Value| {
        let body = json!({"choices": [{"message": {"content": DOUBLE_ANSWER}}], "usage": usage});
        Server::acting(&[ok(body)]).solve(&[]).cost
    };
    let details = json!({"reasoning_tokens": 40});
    assert_eq!(cost(json!({"prompt_tokens": 7, "completion_tokens": 50, "completion_tokens_details": details})), 157.0);
    assert_eq!(cost(json!({"prompt_tokens": 7, "completion_tokens": 5, "total_tokens": 107})), 307.0);
    let cached = json!({"input_tokens": 1, "cache_creation_input_tokens": 20,
        "cache_read_input_tokens": 300, "output_tokens": 2});
    assert_eq!(cost(cached), 327.0);
    let estimate = cost(Value::Null);
    assert!((100.0..600.0).contains(&estimate), "{estimate}");
    assert_eq!(cost(json!({"prompt_tokens": 0, "completion_tokens": 0})), estimate);
    assert_eq!(cost(json!({"prompt_tokens": -4, "completion_tokens": "many"})), estimate);
}

#[test]
fn the_answer_is_found_beside_or_inside_thinking() {
    let draft = wrong_answer(0);
    let blocks = json!([{"type": "thinking", "thinking": draft}, {"type": "text", "text": &DOUBLE_ANSWER[..9]},
        {"type": "text", "text": &DOUBLE_ANSWER[9..]}, {"type": "tool_use", "text": draft}]);
    for act in [
        message(json!({"content": DOUBLE_ANSWER, "reasoning": draft}), "stop"),
        message(json!({"content": DOUBLE_ANSWER, "reasoning_content": draft}), "stop"),
        message(json!({"content": format!("{draft}</think>{DOUBLE_ANSWER}")}), "stop"),
        message(json!({"content": null, "reasoning_content": DOUBLE_ANSWER}), "length"),
        ok(json!({"content": blocks, "stop_reason": "end_turn"})),
    ] {
        let server = Server::acting(&[act]);
        assert_eq!((server.solve(&[]).outcome, server.seen.all().len()), (Outcome::Solved, 1));
    }
}

#[test]
fn a_refusal_an_empty_reply_and_a_cut_one_each_get_another_attempt() {
    let cut = |reason: &str| ok(json!({"content": [], "stop_reason": reason}));
    for (act, feedback) in [
        (message(json!({"content": null, "refusal": "I cannot"}), "stop"), "no define-fun"),
        (message(json!({"content": ""}), "length"), "cut off"),
        (message(json!({"reasoning": "hmm"}), "length"), "cut off"),
        (message(json!({"content": &DOUBLE_ANSWER[..30]}), "length"), "cut off"),
        (cut("max_tokens"), "cut off"),
        (cut("model_context_window_exceeded"), "cut off"),
    ] {
        let (_, seen) = recovers_from(&[act]);
        assert!(seen[1].last_message().contains(feedback), "{}", seen[1].last_message());
        assert_ne!(seen[1].body["messages"][1]["content"], "");
    }
}

#[test]
fn passing_failures_are_retried_at_no_cost() {
    let mut acts = Vec::from([408, 409, 429, 500, 502, 503, 529].map(|code| error(code, json!({"code": null}))));
    acts.extend([
        status(400, &["x-should-retry: true", "Retry-After: 0"], "{}"),
        status(502, &["Retry-After: Wed, 21 Oct 2015 07:28:00 GMT"], "<html>Bad gateway</html>"),
        error(200, json!({"code": 502, "message": "the provider failed"})),
        ok(json!({"choices": [{"message": {"content": ""}, "error": {"code": 429}}]})),
        ok(json!({"type": "error", "error": {"type": "overloaded_error"}})),
        Act::Send(Vec::new()),
    ]);
    for act in acts {
        assert_eq!(recovers_from(&[act]).0, 130.0);
    }
}

#[test]
fn the_servers_wait_is_obeyed() {
    let gemini = json!([{"error": {"code": 429, "details": [{"@type": "RetryInfo", "retryDelay": "0.4s"}]}}]);
    let in_order = ["retry-after-ms: 400", "Retry-After: 3000"];
    for act in [status(429, &in_order, ""), status(503, &["Retry-After: 0.4"], ""), status(429, &[], gemini)] {
        let start = Instant::now();
        recovers_from(&[act]);
        assert!(start.elapsed() >= Duration::from_millis(400));
    }
}

#[test]
fn an_outage_is_reported_once_teaches_nothing_and_leaves_the_rest_to_others() {
    let later = format!("Retry-After: {}", httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(9000)));
    let limit = json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}});
    for (act, requests, cause) in [
        (
            error(401, json!({"message": "no such key", "code": "invalid_api_key"})),
            1,
            "refused (HTTP 401): no such key",
        ),
        (error(429, json!({"type": "insufficient_quota"})), 1, "quota"),
        (status(429, &[], json!({"type": "error", "error": limit})), 1, "quota"),
        (error(402, json!({"code": 402})), 1, "quota"),
        (error(200, json!({"code": 402, "message": "no credits"})), 1, "no credits"),
        (status(404, &[], json!({"object": "error", "message": "no such model"})), 1, "no such model"),
        (status(400, &[], json!([{"error": {"message": "bad temperature"}}])), 1, "bad temperature"),
        (status(500, &["x-should-retry: false"], ""), 1, "HTTP 500"),
        (status(429, &[&later], ""), 1, "HTTP 429"),
        (error(503, json!("down")), 4, "down"),
    ] {
        let server = Server::acting(&[act]);
        let mut config = config(&[("llm.m.url", &server.url()), ("solvers", "m")]);
        let warnings = note_warnings(&mut config);
        let selector = Selector::new(&config).unwrap();
        for response in [solve_on(&selector, DOUBLE), solve_on(&selector, DOUBLE)] {
            assert_eq!((response.outcome, response.reason, response.cost), (Outcome::GaveUp, Reason::Outage, 0.0));
            assert!(response.detail.contains(cause) && response.attempts.len() == 1, "{}", response.detail);
        }
        assert_eq!((server.seen.all().len(), warnings.all().len()), (requests, 1), "{cause}");
        assert!(warnings.all()[0].contains(cause) && selector.with_history(|history| history.is_empty()));
    }
}

#[test]
fn a_dead_server_is_an_outage() {
    // The near end of a connection is a port that is ours, and that nothing listens on.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = format!("http://{}/v1", holder.local_addr().unwrap());
    let response = solve(&[("llm.m.url", &url), ("solvers", "m")], DOUBLE);
    assert_eq!((response.reason, response.cost, response.attempts.len()), (Reason::Outage, 0.0, 1));
    assert!(response.detail.contains("cannot reach the server"), "{}", response.detail);
}

#[test]
fn an_overflow_makes_the_next_request_smaller() {
    for (refusal, context) in [
        (json!({"code": "context_length_exceeded"}), 3000),
        (json!({"message": "This model's maximum context length is 2048 tokens. However, you requested 4300"}), 2048),
        (json!({"type": "invalid_request_error", "message": "prompt is too long: 4300 tokens > 1500 maximum"}), 1500),
        (json!({"message": "The input token count (4300) exceeds the maximum number of tokens allowed (1024)."}), 1024),
        (json!({"code": 400, "type": "exceed_context_size_error", "n_prompt_tokens": 4300, "n_ctx": 512}), 512),
    ] {
        let (cost, seen) = recovers_from(&[error(400, refusal)]);
        let cap = seen[1].body["max_tokens"].as_u64().unwrap();
        assert!(cost == 130.0 && (context - 400..context - 100).contains(&cap), "{cap} of {context}");
    }
}

#[test]
fn a_malformed_huge_or_endless_reply_ends_that_attempt_only() {
    let (cost, _) = recovers_from(&[
        ok("<html>"),
        ok(json!({"choices": []})),
        ok("[".repeat(100_000)),
        Act::Send(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{\"choi".to_vec()),
        openai(&"(".repeat(11 << 20)),
        Act::Endless(1 << 16, Duration::ZERO),
    ]);
    assert!(cost > 3.0 * 4096.0 * 3.0, "a call that is lost is charged to its cap, but the cost is {cost}");
    let server = Server::acting(&[Act::Endless(1, Duration::from_millis(5)), Act::Silence, openai(DOUBLE_ANSWER)]);
    assert_eq!(server.solve(&[("llm.m.timeout", "0.3")]).outcome, Outcome::Solved);
    assert_eq!(Server::acting(&[ok("<html>")]).solve(&[]).reason, Reason::Outage);
}

#[test]
fn a_cancel_or_a_deadline_ends_any_wait() {
    let acts = [Act::Silence, Act::Endless(1, Duration::from_millis(1)), status(429, &["Retry-After: 50"], "")];
    for (index, act) in acts.into_iter().enumerate() {
        let (cancel, query) = (Cancel::new(), Query::parse(DOUBLE).unwrap());
        let server = Server::acting(&[act]);
        let selector = server.selector(&[]);
        let response = std::thread::scope(|scope| {
            let solving = scope.spawn(|| selector.solve(&query, Budget::default(), &cancel).unwrap());
            while server.seen.all().is_empty() && !solving.is_finished() {
                std::thread::sleep(Duration::from_millis(20));
            }
            cancel.request();
            solving.join().unwrap()
        });
        assert!(response.outcome == Outcome::Cancelled && response.seconds < 20.0, "{response:?}");
        if index < 2 {
            assert!(response.cost > 3.0 * 4096.0, "an abandoned call is charged");
            let response = selector.solve(&query, Budget::seconds(0.2), &Cancel::new()).unwrap();
            assert!(response.outcome == Outcome::OutOfTime && response.seconds < 20.0, "{response:?}");
        }
    }
}

#[test]
fn a_silent_handshake_is_ended_too_and_costs_nothing() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/v1", listener.local_addr().unwrap());
    let response = solve(&[("llm.m.url", &url), ("solvers", "m-p4"), ("time", "0.2")], DOUBLE);
    assert!((response.outcome, response.cost) == (Outcome::OutOfTime, 0.0) && response.seconds < 20.0, "{response:?}");
}
