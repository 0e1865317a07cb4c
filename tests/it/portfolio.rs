//! The Rust API: budgets, external commands, the host's solvers, and state.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

use cyanea::{
    Budget, Cancel, Config, ErrorKind, HostReply, HostRequest, Level, Outcome, Query, Reason, Response, Selector,
};
use serde_json::json;

use crate::support::{config, scratch, solve};

const DOUBLE: &str = "(set-logic LIA) (synth-fun f ((x Int)) Int ((I Int)) ((I Int (x 1 (+ I I)))))
    (declare-var x Int) (constraint (= (f x) (* 2 x)))";
const ANSWER: &str = "(\n(define-fun f ((x Int)) Int (+ x x))\n)";

fn double_on(selector: &Selector, budget: Budget) -> Response {
    selector.solve(&Query::parse(DOUBLE).unwrap(), budget, &Cancel::new()).unwrap()
}

fn by_script(script: &str, seconds: &str) -> Response {
    let command = json!(["sh", "-c", script]).to_string();
    solve(&[("command.mine", &command), ("solvers", "mine"), ("time", seconds)], DOUBLE)
}

#[test]
fn a_command_gets_the_problem_and_its_answer_is_verified() {
    let right = by_script(&format!("grep -q 'synth-fun f' /dev/stdin && echo noise >&2 && echo '{ANSWER}'"), "60");
    assert_eq!((right.text.as_str(), right.solver.as_str()), (ANSWER, "mine"));
    for (script, cause) in [
        ("echo '(define-fun f ((x Int)) Int x)'", "fails at x ="),
        ("echo infeasible", "could not be proved"),
        ("kill -SEGV $$", "nothing"),
    ] {
        let response = by_script(script, "60");
        assert!(response.outcome == Outcome::GaveUp && response.detail.contains(cause), "{response:?}");
    }
    assert_eq!(by_script("sleep 100", "0.1").outcome, Outcome::OutOfTime);
}

#[test]
fn a_commands_arguments_meet_no_shell() {
    let command = json!(["echo", "$(echo a); *"]).to_string();
    assert!(solve(&[("command.mine", &command), ("solvers", "mine")], DOUBLE).detail.contains("$(echo a); *"));
}

#[test]
fn a_solve_goes_on_when_a_solver_gives_up() {
    let (mut config, calls) = (config(&[("solvers", "a,b,c")]), Arc::new(AtomicUsize::new(0)));
    for name in ["a", "b", "c"] {
        let calls = calls.clone();
        let last_to_run_answers = move |_: &HostRequest| match calls.fetch_add(1, Relaxed) {
            2 => HostReply::new(Outcome::Solved, ANSWER),
            _ => HostReply::new(Outcome::GaveUp, "too hard"),
        };
        config.add_callback_solver(name, last_to_run_answers).unwrap();
    }
    let response = double_on(&Selector::new(&config).unwrap(), Budget::default());
    let outcomes: Vec<Outcome> = response.attempts.iter().map(|attempt| attempt.outcome).collect();
    assert_eq!(outcomes, [Outcome::GaveUp, Outcome::GaveUp, Outcome::Solved]);
}

#[test]
fn steps_never_get_more_cost_than_is_left() {
    let mut config = config(&[("solvers", "a,b")]);
    for name in ["a", "b"] {
        let spend_all =
            |request: &HostRequest| HostReply { cost: request.cost, ..HostReply::new(Outcome::OutOfCost, "") };
        config.add_callback_solver(name, spend_all).unwrap();
    }
    let response = double_on(&Selector::new(&config).unwrap(), Budget { seconds: None, cost: Some(100.0) });
    assert!(response.outcome == Outcome::OutOfCost && response.cost <= 100.0 + 1e-9, "{response:?}");
}

#[test]
fn solves_on_one_selector_run_side_by_side() {
    let (mut config, both) = (config(&[("solvers", "meet")]), Barrier::new(2));
    let meet = move |_: &HostRequest| {
        both.wait();
        HostReply::new(Outcome::Solved, ANSWER)
    };
    let selector = Selector::new(config.add_callback_solver("meet", meet).unwrap()).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(double_on(&selector, Budget::default()).text, ANSWER));
        }
    });
}

#[test]
fn no_time_is_out_of_time_and_teaches_nothing() {
    let selector = Selector::new(&Config::new()).unwrap();
    let response = double_on(&selector, Budget::seconds(0.0));
    assert_eq!((response.outcome, response.text.as_str()), (Outcome::OutOfTime, "fail"));
    assert!(selector.with_history(|history| history.is_empty()));
}

#[test]
fn an_answer_survives_a_state_file_that_cannot_be_written() {
    let (folder, warnings) = (scratch("vanishing-state"), Arc::new(AtomicUsize::new(0)));
    let mut config = config(&[("state", folder.join("state").to_str().unwrap())]);
    let counted = warnings.clone();
    config.set_log(move |level, _| match level {
        Level::Progress => drop(std::fs::remove_dir(&folder)),
        Level::Warning => _ = counted.fetch_add(1, Relaxed),
    });
    assert_eq!(double_on(&Selector::new(&config).unwrap(), Budget::default()).outcome, Outcome::Solved);
    assert_eq!(warnings.load(Relaxed), 1);
}

#[test]
fn ignoring_the_grammar_allows_the_whole_logic() {
    let narrow = DOUBLE.replace("(+ I I)", "");
    assert_eq!(solve(&[], &narrow).reason, Reason::NothingInGrammar);
    assert_eq!(solve(&[("grammar", "ignore")], &narrow).outcome, Outcome::Solved);
}

#[test]
fn a_chosen_solver_that_is_not_installed_is_named() {
    let selector = Selector::new(&config(&[("solvers", "cvc5"), ("path.cvc5", "")])).unwrap();
    let error = selector.solve(&Query::parse(DOUBLE).unwrap(), Budget::default(), &Cancel::new()).unwrap_err();
    assert!(error.kind == ErrorKind::MissingSolver && error.message.contains("install cvc5"), "{error}");
}
