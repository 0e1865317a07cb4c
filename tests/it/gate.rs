//! The gate: what it refuses, and that it agrees with an SMT solver on random problems with a known answer.

use std::time::Duration;

use cyanea::limits::Limits;
use cyanea::smt::{Programs, Question, Reply, Smt};
use cyanea::syntax::parse;
use cyanea::{Budget, Cancel, ErrorKind, Outcome, Query, Selector, Status};
use fastrand::Rng;

use crate::support::config;

fn status(options: &[(&str, &str)], problem: &str, answer: &str) -> Status {
    let selector = Selector::new(&config(options)).unwrap();
    selector.verify(&Query::parse(problem).unwrap(), answer, None, &Cancel::new()).unwrap().status
}

const NO_SMT: [(&str, &str); 2] = [("path.cvc5", ""), ("path.z3", "")];

#[test]
fn a_valid_body_must_also_be_in_its_grammar() {
    let problem = "(synth-fun f ((x Int)) Int ((S Int) (K Int)) ((S Int (x (+ S K) (- K))) (K Int (1 (- 2)))))
        (declare-var x Int) (constraint (< (f x) x))";
    let judge = |options, body| status(options, problem, &format!("(define-fun f ((y Int)) Int {body})"));
    assert_eq!(judge(&[], "(+ (+ y 1) -2)"), Status::Valid);
    assert_eq!(judge(&[], "(- 1)"), Status::Refuted);
    for outside in ["(+ y (- 1))", "(- y 1)", "(+ y 1 (- 2))", "(+ (- 2) y)"] {
        assert_eq!(judge(&[], outside), Status::NotAllowed, "{outside}");
        assert_eq!(judge(&[("grammar", "ignore")], outside), Status::Valid, "{outside}");
    }
}

#[test]
fn without_a_grammar_a_body_keeps_to_the_logic() {
    let problem = "(set-logic LIA) (synth-fun f ((x Int)) Int) (declare-var x Int) (constraint (>= (f x) x))";
    assert_eq!(status(&[], problem, "(define-fun f ((x Int)) Int (* x x))"), Status::NotAllowed);
    assert_eq!(status(&[], &problem.replace("LIA", "NIA"), "(define-fun f ((x Int)) Int (* x x))"), Status::Valid);
}

#[test]
fn a_rare_counterexample_needs_an_smt_solver_and_a_small_domain_does_not() {
    let problem = |width| {
        format!(
            "(synth-fun f ((x (_ BitVec {width}))) Bool) (declare-var x (_ BitVec {width})) (constraint (or (f x) (distinct (bvmul x (_ bv77 {width})) (_ bv5 {width}))))"
        )
    };
    let answer = |width, body| format!("(define-fun f ((x (_ BitVec {width}))) Bool {body})");
    assert_eq!(status(&NO_SMT, &problem(14), &answer(14, "false")), Status::Refuted);
    assert_eq!(status(&NO_SMT, &problem(14), &answer(14, "(= ((_ extract 0 0) x) #b1)")), Status::Valid);
    assert_eq!(status(&[], &problem(60), &answer(60, "false")), Status::Refuted);
    let selector = Selector::new(&config(&[NO_SMT[0], NO_SMT[1], ("solvers", "bottom-up")])).unwrap();
    let error = selector.solve(&Query::parse(problem(60)).unwrap(), Budget::default(), &Cancel::new()).unwrap_err();
    assert!(error.kind == ErrorKind::MissingSolver && error.message.contains("install cvc5 or z3"), "{error}");
}

/// A sort, its literals, its operators of two operands, and its comparison.
type Theory = (&'static str, [&'static str; 2], &'static [&'static str], &'static str);

const THEORIES: [Theory; 4] = [
    ("Int", ["1", "3"], &["+", "-"], "<="),
    ("Real", ["0.5", "2.0"], &["+", "-"], "<"),
    ("(_ BitVec 4)", ["#x1", "#x9"], &["bvadd", "bvand", "bvlshr", "bvsdiv"], "bvslt"),
    ("(_ BitVec 32)", ["#x00000001", "#x000000ff"], &["bvsub", "bvor", "bvxor", "bvshl"], "bvule"),
];

fn random_term(rng: &mut Rng, theory: &Theory, depth: u32) -> String {
    let (_, literals, operators, comparison) = theory;
    let kind = if depth == 0 { 0 } else { rng.u8(1..6) };
    let (leaf, operator) =
        (rng.choice(["x", "y", "x", literals[0], literals[1]]).unwrap(), rng.choice(*operators).unwrap());
    let mut part = |depth| random_term(rng, theory, depth);
    match kind {
        0 => leaf.to_owned(),
        1 => format!("(ite ({comparison} {} {}) {} {})", part(0), part(depth - 1), part(0), part(depth - 1)),
        _ => format!("({operator} {} {})", part(depth - 1), part(0)),
    }
}

/// Declarations, a grammar, and a constraint that the last part, a term of that grammar, meets.
fn random_problem(rng: &mut Rng, theory: &Theory) -> [String; 4] {
    let (sort, literals, operators, comparison) = theory;
    let rules: String = operators.iter().map(|operator| format!("({operator} S S)")).collect();
    let grammar =
        format!("((S {sort})) ((S {sort} (x y {} {rules} (ite ({comparison} S S) S S))))", literals.join(" "));
    let (answer, guard) = (random_term(rng, theory, 2), random_term(rng, theory, 1));
    let at = |x: &str, y: &str| format!("(let ((x {x}) (y {y})) {answer})");
    let constraint = match rng.u8(..4) {
        0 => format!("(= (f x y) {answer})"),
        1 => format!("(=> ({comparison} {guard} y) (not ({comparison} (f x y) {answer}) ))")
            .replace("(not (<=", "(not (<")
            .replace("(not (bvule", "(not (bvult"),
        2 => format!("(= ({comparison} (f x y) (f y {guard})) ({comparison} {answer} {}))", at("y", &guard)),
        _ => format!("(= (f (f x y) x) {})", at(&answer, "x")),
    };
    [format!("(declare-var x {sort}) (declare-var y {sort})"), grammar, constraint, answer]
}

#[test]
fn a_problem_with_an_answer_is_never_called_infeasible() {
    let mut rng = Rng::with_seed(11);
    let mut solved = 0;
    for theory in THEORIES.iter().cycle().take(24) {
        let ([variables, grammar, constraint, _], sort) = (random_problem(&mut rng, theory), theory.0);
        let problem =
            format!("(synth-fun f ((x {sort}) (y {sort})) {sort} {grammar}) {variables} (constraint {constraint})");
        let query = Query::parse(&problem).unwrap();
        for solver in cyanea::solvers::BUILT_IN.iter().filter(|solver| !solver.name.starts_with("cvc5")) {
            let selector = Selector::new(&config(&[("solvers", solver.name)])).unwrap();
            let outcome =
                selector.solve(&query, cyanea::Budget::seconds(0.1), &Cancel::new()).map(|response| response.outcome);
            assert_ne!(outcome, Ok(Outcome::Infeasible), "{}: {problem}", solver.name);
            solved += usize::from(outcome == Ok(Outcome::Solved));
        }
    }
    assert!(solved > 0);
}

#[test]
fn the_gate_agrees_with_an_smt_solver_on_damaged_answers() {
    let (mut rng, mut counts) = (Rng::with_seed(12), [0; 2]);
    let selector = Selector::new(&config(&[])).unwrap();
    let mut smt = Smt::new(Programs::on_path());
    for theory in THEORIES.iter().cycle().take(120) {
        let ([variables, grammar, constraint, answer], sort) = (random_problem(&mut rng, theory), theory.0);
        let damaged = answer.replacen(
            [" x", " y", theory.1[0]][rng.usize(..3)],
            &format!(" {}", random_term(&mut rng, theory, 0)),
            1,
        );
        let signature = format!("f ((x {sort}) (y {sort})) {sort}");
        let definition = format!("(define-fun {signature} {damaged})");
        let query =
            Query::parse(format!("(synth-fun {signature} {grammar}) {variables} (constraint {constraint})")).unwrap();
        let status = selector.verify(&query, &definition, None, &Cancel::new()).unwrap().status;

        let mut plain =
            parse(format!("(synth-fun g () Bool) {definition} {variables} (constraint (not {constraint}))").as_bytes())
                .unwrap();
        let denial = plain.terms.lower(plain.problem.constraints[0]);
        smt.serve(&Default::default());
        let reply = smt.ask(
            &plain.terms,
            Question { assertions: &[denial], ..Question::default() },
            &Limits::for_time(Duration::from_secs(60)),
        );
        let is_valid = reply == Ok(Reply::Unsat);
        assert_eq!(
            status,
            if is_valid { Status::Valid } else { Status::Refuted },
            "{definition} for {constraint}: {reply:?}"
        );
        counts[usize::from(is_valid)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 10), "{counts:?}");
}
