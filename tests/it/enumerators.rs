//! `astar` and `bottom-up`, and the bank and CEGIS loop under them.

use cyanea::{Outcome, Reason};

use crate::support::solve;

const ENUMERATORS: [&str; 2] = ["astar", "bottom-up"];

#[track_caller]
fn bodies(solver: &str, problem: &str) -> Vec<String> {
    let response = solve(&[("solvers", solver)], problem);
    assert_eq!(response.outcome, Outcome::Solved, "{solver}: {}", response.detail);
    response.functions.into_iter().map(|function| function.body).collect()
}

#[test]
fn a_constant_that_the_problem_never_mentions_is_found() {
    let problem = "(synth-fun f ((x Int)) Int ((S Int) (K Int)) ((S Int ((+ x K))) (K Int ((Constant Int)))))
        (declare-var x Int) (constraint (= (+ (f x) (f x) 74) (+ x x)))";
    for solver in ENUMERATORS {
        assert_eq!(bodies(solver, problem), ["(+ x (- 37))"]);
    }
}

#[test]
fn two_functions_are_found_together_through_a_nested_call() {
    let problem = "(synth-fun f ((x Int)) Int ((S Int)) ((S Int (x 1 (+ S S)))))
        (synth-fun g ((x Int)) Int ((S Int)) ((S Int (x 1 (- S S)))))
        (declare-var x Int) (constraint (= (g (f x)) x)) (constraint (> (f x) x))";
    for solver in ENUMERATORS {
        let found = bodies(solver, problem);
        assert!(found[0].starts_with("(+ ") && found[1] == "(- x 1)", "{solver}: {found:?}");
    }
}

#[test]
fn a_rule_may_have_many_holes() {
    let problem =
        "(synth-fun f ((a Int) (b Int)) Int ((S Int) (V Int)) ((S Int ((ite (<= V V) (+ V V) V))) (V Int (a b))))
        (declare-var a Int) (declare-var b Int) (constraint (>= (f a b) (ite (> b a) (* 2 b) a)))
        (constraint (=> (< b a) (<= (f a b) a))) (constraint (=> (= a b) (= (f a b) a)))
        (constraint (=> (> b a) (<= (f a b) (* 2 b))))";
    for solver in ENUMERATORS {
        assert_eq!(solve(&[("solvers", solver)], problem).reason, Reason::NothingInGrammar, "{solver}");
        let relaxed = problem.replace("(> b a)", "(>= b a)").replace("(=> (= a b) (= (f a b) a))", "true");
        assert_eq!(bodies(solver, &relaxed), ["(ite (<= a b) (+ b b) a)"]);
    }
}

#[test]
fn an_endless_grammar_with_few_values_is_exhausted() {
    let problem =
        "(synth-fun f ((x (_ BitVec 8))) (_ BitVec 8) ((S (_ BitVec 8))) ((S (_ BitVec 8) (x (bvnot S) (bvand S S)))))
        (declare-var x (_ BitVec 8)) (constraint (bvult (bvsub (f x) x #x01) #x02))";
    let response = solve(&[("solvers", "bottom-up")], problem);
    assert_eq!((response.outcome, response.reason), (Outcome::Infeasible, Reason::NothingInGrammar));
}

#[test]
fn values_that_are_not_fixed_never_make_a_proof() {
    // The second term is valid, although neither has a value that the evaluator knows.
    let problem = "(synth-fun f ((x Int)) Int ((S Int)) ((S Int ((mod x 0) (div x 0)))))
        (constraint (<= (f 3) (div 3 0))) (constraint (>= (f 3) (div 3 0)))";
    for solver in ENUMERATORS {
        assert_ne!(solve(&[("solvers", solver)], problem).outcome, Outcome::Infeasible, "{solver}");
    }
}

#[test]
fn a_search_without_end_stops_at_the_memory_limit() {
    let problem = "(synth-fun f ((x Int) (y Int)) Int ((S Int)) ((S Int (2 (+ x x) (+ y y) (+ S S) (- S S) (* S S)))))
        (declare-var x Int) (declare-var y Int) (constraint (= (mod (f x y) 2) 1))";
    for solver in ENUMERATORS {
        assert_eq!(solve(&[("solvers", solver), ("memory", "16")], problem).outcome, Outcome::OutOfMemory, "{solver}");
    }
}
