//! The `arithmetic` solver, with the simplifying before it and the rewriting after it.

use cyanea::{Outcome, Reason, Response};

use crate::support::solve;

const XY: &str = "(declare-var x Int) (declare-var y Int)";

fn respond(commands: &str) -> Response {
    solve(&[("solvers", "arithmetic")], &format!("(set-logic ALL) {commands}"))
}

#[track_caller]
fn bodies(commands: &str) -> Vec<String> {
    let response = respond(commands);
    assert_eq!(response.outcome, Outcome::Solved, "{}", response.detail);
    response.functions.into_iter().map(|function| function.body).collect()
}

fn maximum(sort: &str, at_least: &str, count: usize) -> String {
    let each = |pattern: &str| (0..count).map(|at| pattern.replace('@', &format!("x{at}"))).collect::<String>();
    let call = format!("(f{})", each(" @"));
    let [parameters, variables] = [format!("(@ {sort})"), format!("(declare-var @ {sort})")].map(|it| each(&it));
    let [bounds, choices] =
        [format!("(constraint ({at_least} {call} @))"), format!("(= {call} @)")].map(|it| each(&it));
    format!("(synth-fun f ({parameters}) {sort}) {variables} {bounds} (constraint (or {choices}))")
}

#[test]
fn a_maximum_is_read_off_its_bounds_in_any_order() {
    assert_eq!(bodies(&maximum("Int", ">=", 2)), ["(ite (<= x1 x0) x0 x1)"]);
    for (sort, at_least) in [("Int", ">="), ("Real", "<="), ("(_ BitVec 32)", "bvuge"), ("(_ BitVec 64)", "bvsle")] {
        assert!(bodies(&maximum(sort, at_least, 12))[0].contains("x11"));
    }
}

#[test]
fn words_that_are_only_compared_keep_their_sign_and_their_range() {
    let problem = |order: &str, bound: &str| {
        let words: String = (0..10).map(|at| format!("(declare-var x{at} (_ BitVec 32))")).collect();
        let chain: String = (0..9).map(|at| format!("({order} x{at} x{})", at + 1)).collect();
        let premise = format!("(and ({order} #x7fffffff x0) {chain})");
        respond(&format!("(synth-fun p () Bool) {words} (constraint (=> {premise} ({order} {bound} x9)))")).outcome
    };
    assert_eq!(problem("bvult", "#x80000000"), Outcome::Solved);
    assert_eq!(problem("bvult", "#x90000000"), Outcome::Infeasible);
    // Nothing is above the greatest signed word, though an integer is.
    assert_eq!(problem("bvslt", "#x7fffffff"), Outcome::Solved);
}

#[test]
fn outputs_that_no_clause_names_are_projected_from_models() {
    let halves = "(constraint (and (<= (* 2 (f x y)) (+ x y)) (< (+ x y) (+ 2 (* 2 (f x y))))))";
    assert!(bodies(&format!("(synth-fun f ((x Int) (y Int)) Int) {XY} {halves}"))[0].contains("(div "));
    let between = "(synth-fun f ((a Real) (b Real)) Real) (declare-var a Real) (declare-var b Real)
        (constraint (=> (< a b) (< a (f a b) b)))";
    assert_eq!(bodies(between).len(), 1);
}

#[test]
fn an_input_with_no_output_is_named() {
    let response = respond(&format!("(synth-fun f ((x Int)) Int) {XY} (constraint (or (distinct x 7) (< x (f x) 8)))"));
    assert_eq!((response.outcome, response.reason), (Outcome::Infeasible, Reason::NoFunction));
    let unseen = respond(&format!("(synth-fun f ((x Int)) Int) {XY} (constraint (> (f x) y))"));
    assert_ne!(unseen.outcome, Outcome::Solved);
    let odd = respond(&format!("(synth-fun f ((x Int)) Int) {XY} (constraint (= (* 2 (f x)) x))"));
    assert!(odd.outcome == Outcome::Infeasible && odd.detail.contains("for the input x = "), "{}", odd.detail);
}

#[test]
fn calls_that_cannot_agree_prove_nothing() {
    let response = respond(&format!("(synth-fun f ((x Int)) Int) {XY} (constraint (= (f x) (+ (f (+ x 1)) 3)))"));
    assert_eq!(response.outcome, Outcome::GaveUp);
}

#[test]
fn an_answer_is_rewritten_into_what_the_grammar_has() {
    let rewritten = |prelude: &str, rules: &str, tests: &str, value: &str| {
        let grammar = format!("((S Int) (B Bool)) ((S Int (x y {rules})) (B Bool ({tests})))");
        let function = format!("(synth-fun f ((x Int) (y Int)) Int {grammar})");
        bodies(&format!("{prelude} {function} {XY} (constraint (= (f x y) {value}))")).remove(0)
    };
    assert_eq!(rewritten("", "1 (+ S S)", "true", "(+ (* 3 x) 5)").matches(['x', '1']).count(), 8);
    assert!(rewritten("", "0 (ite B S S)", "(<= S S)", "(ite (and (< x y) (= x 0)) y 0)").contains("<="));
    let negative_first = "(define-fun pick ((a Int) (b Int)) Int (ite (< a 0) b a))";
    assert!(rewritten(negative_first, "(+ S S) (- S S) (pick S S)", "true", "(ite (< x y) y x)").contains("(pick "));
}

#[test]
fn functions_that_are_defined_independent_or_unused_are_settled_apart() {
    let functions: String = ["f", "g", "h", "idle"].map(|name| format!("(synth-fun {name} ((x Int)) Int)")).concat();
    let constraints =
        "(constraint (= (+ (f x) (g x)) (* 4 x))) (constraint (= (f y) (+ y 1))) (constraint (> (h x) x))";
    assert_eq!(bodies(&format!("{functions} {XY} {constraints}")).len(), 4);
}
