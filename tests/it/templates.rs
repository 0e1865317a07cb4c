//! The `templates` solver: constants, coefficients, fixed shapes and ranking functions.

use std::sync::Arc;
use std::time::Duration;

use cyanea::limits::{Limits, Stop, on_deep_stack};
use cyanea::smt::{Programs, Smt};
use cyanea::solvers::{BUILT_IN, Finding, Job};
use cyanea::{Outcome, Reason, Response};

use crate::support::solve;

/// Integer terms with no literal but 0 and 1.
const UNARY: &str =
    "((I Int) (B Bool)) ((I Int (x y 0 1 (+ I I) (- I I) (ite B I I))) (B Bool ((not B) (and B B) (< I I))))";

fn respond(logic: &str, commands: &str) -> Response {
    solve(&[("solvers", "templates")], &format!("(set-logic {logic}) {commands} (check-synth)"))
}

#[track_caller]
fn bodies(logic: &str, commands: &str) -> Vec<String> {
    let response = respond(logic, commands);
    assert_eq!(response.outcome, Outcome::Solved, "{}", response.detail);
    response.functions.into_iter().map(|function| function.body).collect()
}

/// Asks for a rank of the loop whose `step` relates x and y to u and v.
fn ranking(grammar: &str, step: &str) -> String {
    format!(
        "(synth-fun rank ((x Int) (y Int)) Int {grammar})
         (declare-var x Int) (declare-var y Int) (declare-var u Int) (declare-var v Int)
         (constraint (=> {step} (and (> (rank x y) (rank u v)) (>= (rank x y) 0))))"
    )
}

#[test]
fn solves_for_constants_that_the_problem_does_not_mention() {
    let linear = "(synth-fun f ((x Int)) Int ((S Int) (C Int)) ((S Int ((+ (* C x) C))) (C Int ((Constant Int)))))
        (declare-var x Int) (constraint (= (f (+ x 3)) (+ (f x) 1233))) (constraint (= (f 2) 5))";
    assert_eq!(bodies("LIA", linear), ["(+ (* 411 x) (- 817))"]);
    let inverse = "(synth-fun f ((x (_ BitVec 16))) (_ BitVec 16) ((S (_ BitVec 16)) (C (_ BitVec 16)))
        ((S (_ BitVec 16) ((bvxor x C))) (C (_ BitVec 16) ((Constant (_ BitVec 16))))))
        (constraint (bvuge (bvmul (f #x0001) #x0003) #xffff))";
    assert_eq!(bodies("BV", inverse), ["(bvxor x #x5554)"]);
}

#[test]
fn fits_real_coefficients_of_several_functions() {
    let problem = "(synth-fun f ((x Real)) Real) (synth-fun g ((x Real)) Real) (declare-var x Real)
        (constraint (= (+ (f x) (g (+ x 1.0))) (* 2.0 x))) (constraint (= (f (+ x 2.0)) (- (f x) 1.0)))";
    assert_eq!(bodies("LRA", problem).len(), 2);
}

#[test]
fn a_fixed_shape_is_filled_or_proved_empty() {
    let problem = |constants: &str| {
        format!(
            "(synth-fun inv ((i Int) (s Int)) Bool ((S Bool) (A Bool) (T Int) (K Int) (V Int) (C Int))
               ((S Bool ((and A A))) (A Bool ((<= (+ T T) C) (= (+ T T) C))) (T Int ((* K V))) (K Int (0 1 (- 1)))
                (V Int (i s)) (C Int ({constants}))))
             (declare-var i Int) (declare-var s Int) (constraint (inv 0 7))
             (constraint (=> (and (inv i s) (< i 30)) (inv (+ i 1) (+ s 1))))
             (constraint (=> (and (inv i s) (>= i 30)) (= s 37)))"
        )
    };
    bodies("LIA", &problem("(+ C C) (- C C) 0 1"));
    let response = respond("LIA", &problem("(- 3) (- 2) (- 1) 0 1 2 3"));
    assert_eq!((response.outcome, response.reason), (Outcome::Infeasible, Reason::NothingInGrammar));
}

#[test]
fn recovers_linear_pieces_from_examples() {
    let truth = |x: i64, y: i64| if x < y { 7 * x + 3 * y + 11 } else { 9 * x - 4 * y };
    let example = |at: i64| (at * 17 % 41, at * at % 37);
    let examples = (1..40).map(example).map(|(x, y)| format!("(constraint (= (f {x} {y}) {}))", truth(x, y)));
    let body = &bodies("LIA", &format!("(synth-fun f ((x Int) (y Int)) Int) {}", examples.collect::<String>()))[0];
    assert_eq!(body.matches("ite").count(), 1, "{body}");
}

#[test]
fn ranks_loops_in_a_grammar_with_only_zero_and_one() {
    for step in [
        "(and (< x 45) (= u (+ x 2)) (= v y))",
        "(and (or (> x 0) (> y 0)) (=> (> x 0) (and (= u (- x 1)) (= v y))) (=> (<= x 0) (and (= u x) (= v (- y 1)))))",
        "(and (>= x 0) (<= (* x x) y) (= u (+ x 1)) (= v y))",
        "(and (> x 0) (= u (- 14 (* 2 x))) (= v y))",
    ] {
        let body = &bodies("NIA", &ranking(UNARY, step))[0];
        assert!(body.len() < 10_000, "{body}");
    }
}

#[test]
fn finds_a_lexicographic_rank_and_its_invariant() {
    let problem = "(synth-fun inv ((x Int) (y Int) (d Int)) Bool)
        (synth-fun outer ((x Int) (y Int) (d Int)) Int) (synth-fun inner ((x Int) (y Int) (d Int)) Int)
        (declare-var x Int) (declare-var y Int) (declare-var d Int) (declare-var u Int) (declare-var v Int)
        (constraint (inv x y 2))
        (constraint (=> (and (inv x y d) (> x 0) (ite (> y 0) (and (= u x) (= v (- y d))) (= u (- x 1))))
          (and (inv u v d)
               (or (and (> (outer x y d) (outer u v d)) (>= (outer x y d) 0))
                   (and (= (outer x y d) (outer u v d)) (> (inner x y d) (inner u v d)) (>= (inner x y d) 0))))))";
    assert_eq!(bodies("LIA", problem).len(), 3);
}

#[test]
fn a_cycle_proves_that_there_is_no_rank() {
    let response =
        respond("LIA", &ranking("", "(and (> (+ x y) 500) (ite (= x (+ y 777)) (= u x) (= u (- x 1))) (= v y))"));
    assert_eq!((response.outcome, response.reason), (Outcome::Infeasible, Reason::NoFunction));
    let swap = respond("LIA", &ranking("", "(and (> x 900) (> y 900) (distinct x y) (= u y) (= v x))"));
    assert_eq!((swap.outcome, swap.reason), (Outcome::Infeasible, Reason::NoFunction));
}

#[test]
fn a_grammar_of_sums_is_decided() {
    let problem = |total: &str| {
        let function =
            |name: &str| format!("(synth-fun {name} ((x Int) (y Int)) Int ((S Int)) ((S Int (x y (+ S S)))))");
        let constraint = format!("(constraint (= (+ (f x y) (g y x) (f y x)) {total}))");
        format!("{} {} (declare-var x Int) (declare-var y Int) {constraint}", function("f"), function("g"))
    };
    assert_eq!(bodies("LIA", &problem("(+ (* 9 x) (* 4 y))")).len(), 2);
    let response = respond("LIA", &problem("(+ (* 9 x) (* 4 y) 1)"));
    assert_eq!((response.outcome, response.reason), (Outcome::Infeasible, Reason::NothingInGrammar));
}

#[test]
fn slices_of_a_millisecond_add_up_to_an_answer() {
    let step = "(and (> x 0) (ite (> y 20) (and (= u (- x 1)) (= v (- y 2))) (and (= u (+ x 1)) (= v (+ y 3)))))";
    let text = format!("(set-logic LIA) {} (check-synth)", ranking("", step));
    on_deep_stack(|| {
        let parsed = cyanea::syntax::parse(text.as_bytes()).unwrap();
        let (mut job, mut smt) =
            (Job::new(parsed.terms, Arc::new(parsed.problem), false), Smt::new(Programs::on_path()));
        let solver = BUILT_IN.iter().find(|solver| solver.name == "templates").unwrap();
        let whole = Limits::for_time(Duration::from_secs(60));
        let slices = std::iter::repeat_with(|| job.run(solver, &mut smt, whole.slice(Duration::from_millis(1))));
        let (stops, finding) =
            slices.enumerate().find(|(_, ended)| *ended != Err(Stop::Time) || whole.check().is_err()).unwrap();
        assert!(stops > 0 && matches!(finding, Ok(Finding::Answer(_))), "{finding:?} after {stops} slices");
    });
}
