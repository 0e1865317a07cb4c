//! Seeded fuzzing of what a server can send. Nothing may panic, and an answer that passes must be right.

use cyanea::{Outcome, Selector};
use fastrand::Rng;
use serde_json::json;

use super::server::{Act, Server, anthropic, openai, status};
use super::{DOUBLE, DOUBLE_ANSWER, Scripted, note_warnings, said, solve_on};
use crate::support::{config, cyanea, scratch};

const PIECES: &str = "( ) \" | ; \n ``` <think> </think> (define-fun (defun f x Int (let (( (_ (as -1 1.5 \
    #x é \0 \\u{ (+ (div (ite true null [ ] { } : , 1e999 18446744073709551616 \"error\": \"usage\": \"content\": \r\n";

/// Some cuts, copies and insertions.
fn damage(text: &[u8], random: &mut Rng) -> Vec<u8> {
    let (pieces, mut bytes) = (PIECES.split(' ').collect::<Vec<_>>(), text.to_vec());
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = (start + random.usize(..12)).min(bytes.len());
        let filler = match random.u8(..5) {
            0 => Vec::new(),
            1 => vec![random.u8(..)],
            2 => bytes[start..end].repeat(random.usize(..300)),
            _ => format!(" {} ", random.choice(&pieces).unwrap()).into_bytes(),
        };
        bytes.splice(start..if random.bool() { end } else { start }, filler);
    }
    bytes
}

#[test]
fn damaged_text_is_refused_or_right() {
    let helper = "(define-fun g ((y Int)) Int (let ((z y)) (* 2 z)))";
    let samples = [
        DOUBLE_ANSWER.to_owned(),
        format!("<think>a</think>So:\n```\n{helper}\n(define-fun f ((x Int)) Int (g x))\n```"),
    ];
    let model = Scripted::new(&[("solvers", "m-p3"), ("cost", "1e9")], move |turn, _| {
        said(String::from_utf8_lossy(&damage(samples[turn / 2 % 2].as_bytes(), &mut Rng::with_seed(turn as u64))))
    });
    let responses = (0..300).map(|_| model.solve(DOUBLE));
    let mut answers: Vec<String> = responses.filter(|it| it.outcome == Outcome::Solved).map(|it| it.text).collect();
    answers.sort();
    answers.dedup();
    assert!(answers.len() >= 2 && model.warnings.all().is_empty(), "{:?}", model.warnings.all());
    let folder = scratch("llm-fuzz");
    let [problem, answer] = ["problem.sl", "answer"].map(|name| folder.join(name).display().to_string());
    std::fs::write(&problem, format!("{DOUBLE} (check-synth)")).unwrap();
    for text in answers {
        std::fs::write(&answer, text).unwrap();
        cyanea(&["check", &problem, &answer], "").output();
    }
}

#[test]
fn a_damaged_response_is_survived_and_its_charge_is_a_number() {
    let overflow = json!({"error": {"message": "maximum context length is 2048 tokens", "code": 400, "n_ctx": 9}});
    let busy = json!([{"error": {"code": 429, "details": [{"retryDelay": "0s"}]}}]);
    let samples = [openai(DOUBLE_ANSWER), anthropic(DOUBLE_ANSWER), status(400, &[], overflow), status(429, &[], busy)];
    let server = Server::new(move |turn, _| {
        let Act::Send(bytes) = &samples[turn % samples.len()] else { unreachable!() };
        // With no length given, damage to the body leaves the response whole.
        let text = String::from_utf8_lossy(bytes).replace("Content-Length", "retry-after-ms: 0\r\nX");
        Act::Send(damage(text.as_bytes(), &mut Rng::with_seed(turn as u64)))
    });
    let mut config = config(&[("llm.m.url", &server.url()), ("solvers", "m-p4"), ("time", "0.2")]);
    let warnings = note_warnings(&mut config);
    for _ in 0..200 {
        let response = solve_on(&Selector::new(&config).unwrap(), DOUBLE);
        assert!(response.cost.is_finite() && response.cost >= 0.0 && response.outcome != Outcome::Infeasible);
    }
    assert!(warnings.all().iter().all(|warning| warning.contains("is unavailable")), "{:?}", warnings.all());
}

#[test]
fn replies_that_explode_or_nest_deeply_are_refused() {
    let doubling =
        |level: usize| format!("(define-fun g{} ((x Int)) Int (+ (g{level} (+ x 1)) (g{level} (* 2 x))))", level + 1);
    let helpers: String = (0..40).map(doubling).collect();
    let define = |body: String| format!("(define-fun f ((x Int)) Int {body})");
    for reply in [
        format!("(define-fun g0 ((x Int)) Int (+ x 1)) {helpers} {}", define("(g40 x)".into())),
        define(format!("{}x{}", "(- ".repeat(8000), ")".repeat(8000))),
        define("9".repeat(30_000)),
        "(define-fun ".repeat(80_000),
        "<think>".repeat(100_000),
    ] {
        let model = Scripted::saying(&[], &[&reply, DOUBLE_ANSWER]);
        let response = model.solve(DOUBLE);
        assert_eq!((response.outcome, model.asked.all().len()), (Outcome::Solved, 2), "{}", response.detail);
    }
}
