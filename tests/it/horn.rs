//! The solvers for invariants and Horn clauses, each on the kinds of problem that it is there for.

use std::sync::Arc;
use std::time::Duration;

use cyanea::limits::{Limits, on_deep_stack};
use cyanea::smt::{Programs, Smt};
use cyanea::solvers::{BUILT_IN, Finding, Job};
use cyanea::term::Shape;
use cyanea::{Outcome, Response, syntax};

use crate::support::{AMPLE_SECONDS, solve};

/// Those that can prove a system safe. Spacer is left out where z3 is not installed.
pub fn provers() -> &'static [&'static str] {
    if Programs::on_path().z3.is_some() { &["invariants", "spacer-guided", "spacer"] } else { &["invariants"] }
}

fn guessers() -> impl Iterator<Item = &'static str> {
    provers().iter().copied().filter(|&solver| solver != "spacer")
}

#[track_caller]
fn expect(solver: &str, problem: &str, outcome: Outcome) -> Response {
    let response = solve(&[("solvers", solver)], problem);
    assert_eq!(response.outcome, outcome, "{solver}: {:?}", response.attempts);
    response
}

/// A transition system over `variables`, whose next values end in `!`.
pub fn system(variables: &[(&str, &str)], start: &str, step: &str, property: &str) -> String {
    let list =
        |suffix: &str| variables.iter().map(|(name, sort)| format!("({name}{suffix} {sort})")).collect::<String>();
    let (now, next) = (list(""), list("!"));
    format!(
        "(set-logic ALL) (synth-inv inv ({now})) (define-fun start ({now}) Bool {start})
         (define-fun step ({now} {next}) Bool {step}) (define-fun property ({now}) Bool {property})
         (inv-constraint inv start step property) (check-synth)"
    )
}

const X_Y: [(&str, &str); 2] = [("x", "Int"), ("y", "Int")];

fn two_phases() -> String {
    let step = "(and (< x 1000) (= x! (+ x 1)) (= y! (ite (< x 500) y (+ y 1))))";
    system(&X_Y, "(and (= x 0) (= y 500))", step, "(=> (>= x 1000) (= y 1000))")
}

fn parity() -> String {
    system(&X_Y[..1], "(= x 0)", "(or (= x! (+ x 4)) (= x! (- x 6)))", "(distinct x 1001)")
}

fn counter(bad: usize) -> String {
    system(&X_Y, "(and (= x 0) (= y 0))", "(and (= x! (+ x 1)) (= y! (+ y 2)))", &format!("(distinct x {bad})"))
}

#[test]
fn guessing_finds_equations_congruences_and_phases() {
    let origin = "(and (= x 0) (= y 0))";
    let equation = system(&X_Y, origin, "(and (= x! (+ x 3)) (= y! (- y 7)))", "(=> (= x 30000) (= y (- 70000)))");
    for solver in guessers() {
        expect(solver, &equation, Outcome::Solved);
        expect(solver, &parity(), Outcome::Solved);
    }
    expect("invariants", &two_phases(), Outcome::Solved);
}

#[test]
fn a_tree_finds_what_no_rule_mentions() {
    let step = "(and (distinct (bvadd x #x1) #xa) (= x! (bvadd x #x1)))";
    expect("invariants", &system(&[("x", "(_ BitVec 4)")], "(= x #x0)", step, "(distinct x #xe)"), Outcome::Solved);
}

#[test]
fn reals_and_arrays_have_invariants_too() {
    let step = "(and (= x! (+ x 0.5)) (= y! (+ y 1.5)))";
    let reals = system(&[("x", "Real"), ("y", "Real")], "(and (= x 0.0) (= y 0.0))", step, "(not (< y 0.0))");
    let (start, step) = ("(and (= i 1) (= (select a 0) 7))", "(and (= a! (store a i 0)) (= i! (+ i 1)))");
    let arrays = system(&[("a", "(Array Int Int)"), ("i", "Int")], start, step, "(= (select a 0) 7)");
    for solver in provers() {
        expect(solver, &reals, Outcome::Solved);
        expect(solver, &arrays, Outcome::Solved);
    }
}

#[test]
fn every_solver_gives_the_path_to_a_bad_state() {
    for solver in provers().iter().chain(&["unroll"]) {
        // `y` cannot affect the property, so its values have to be recovered.
        assert_eq!(expect(solver, &counter(2), Outcome::Infeasible).path, ["(inv 0 0)", "(inv 1 2)", "(inv 2 4)"]);
    }
}

#[test]
fn a_path_may_have_thousands_of_steps() {
    let path = expect("invariants", &counter(5000), Outcome::Infeasible).path;
    assert_eq!((path.len(), &*path[5000]), (5001, "(inv 5000 10000)"));
}

#[test]
fn dropping_a_temporary_does_not_lose_a_proof() {
    // Only the first value of `y` is constrained, and only the first step reads it.
    let step = "(and (= x 0) (= x! (ite (> y 5) 2 1)))";
    for solver in guessers() {
        expect(solver, &system(&X_Y, "(and (= x 0) (= y 0))", step, "(< x 2)"), Outcome::Solved);
    }
}

fn doubling(query: &str) -> String {
    format!(
        "(set-logic HORN) (declare-fun tree (Int Int) Bool) (declare-fun done (Int) Bool) (declare-fun idle (Int) Bool)
         (assert (tree 0 1))
         (assert (forall ((h Int) (l Int) (r Int)) (=> (and (tree h l) (tree h r)) (tree (+ h 1) (+ l r)))))
         (assert (forall ((h Int) (n Int)) (=> (and (tree h n) (>= h 2)) (done n))))
         (assert (forall ((n Int)) (=> (and (done n) {query}) false))) (check-sat)"
    )
}

#[test]
fn clauses_may_have_several_calls() {
    for solver in provers() {
        assert!(expect(solver, &doubling("(< n 1)"), Outcome::Solved).text.starts_with("sat"));
    }
    for solver in provers().iter().filter(|solver| solver.starts_with("spacer")) {
        let response = expect(solver, &doubling("(= n 4)"), Outcome::Infeasible);
        assert_eq!(response.text, "unsat");
        assert_eq!(response.path, ["(tree 0 1)", "(tree 1 2)", "(tree 2 4)", "(done 4)"]);
    }
}

#[test]
fn horn_form_is_recognised_by_structure() {
    let is_horn = |constraint: &str| {
        let text = format!("(synth-fun p ((x Int)) Bool) (declare-var x Int) (constraint {constraint}) (check-synth)");
        let parsed = syntax::parse(text.as_bytes()).unwrap();
        Shape::of(&parsed.terms, &parsed.problem).horn
    };
    assert!(is_horn("(or (not (p x)) (and (p (+ x 1)) (p (+ x 2))))"));
    assert!(is_horn("(ite (> x 0) (p x) (not (p x)))"));
    assert!(!is_horn("(or (p x) (p (+ x 1)))"));
    assert!(!is_horn("(= (p x) (> x 0))"));
}

#[test]
fn every_solver_resumes_after_a_millisecond() {
    let unsafe_cases = provers().iter().chain(&["unroll"]).map(|&solver| (solver, counter(12), false));
    for (solver, problem, is_safe) in guessers().map(|solver| (solver, parity(), true)).chain(unsafe_cases) {
        let descriptor = BUILT_IN.iter().find(|descriptor| descriptor.name == solver).unwrap();
        let finding = on_deep_stack(|| {
            let parsed = syntax::parse(problem.as_bytes()).unwrap();
            let mut job = Job::new(parsed.terms, Arc::new(parsed.problem), false);
            let (mut smt, limits) =
                (Smt::new(Programs::on_path()), Limits::for_time(Duration::from_secs_f64(AMPLE_SECONDS)));
            loop {
                limits.check().unwrap();
                if let Ok(finding) = job.run(descriptor, &mut smt, limits.slice(Duration::from_millis(1))) {
                    break finding;
                }
            }
        });
        let is_right =
            if is_safe { matches!(finding, Finding::Answer(_)) } else { matches!(finding, Finding::Infeasible(_)) };
        assert!(is_right, "{solver}: {finding:?}");
    }
}
