//! The repair loop: what a model is told, and when it is no longer asked.

use cyanea::{
    Budget, Cancel, ErrorKind, ModelReply, ModelRequest, ModelStatus, Observation, Outcome, Query, Reason, Role,
};

use super::{DOUBLE, DOUBLE_ANSWER, MAX, MAX_ANSWER, Scripted, said, wrong_answer};

const MAX_IN_GRAMMAR: &str = "(set-logic LIA)
    (synth-fun f ((x Int) (y Int)) Int ((I Int) (B Bool))
        ((I Int (x y 1 (+ I I) (ite B I I))) (B Bool ((<= I I) (not B)))))
    (declare-var x Int) (declare-var y Int) (constraint (= (f x y) (ite (>= x y) x (+ y 5))))";

#[test]
fn each_kind_of_fault_is_fed_back() {
    let define = |body: &str| format!("(define-fun f ((x Int) (y Int)) Int {body})");
    for (reply, feedback) in [
        ("def f(x, y): return max(x, y)".to_owned(), "no define-fun"),
        (define("(ite (<= x y) y x"), "cannot be read"),
        (define("(max x y)"), "`max`"),
        (define("(<= x y)"), "Bool"),
        (define("(f y x)"), "`f`"),
        ("(define-fun g ((x Int)) Int x)".to_owned(), "for `f`"),
        (define("x"), "(>= (f x y) y) fails at x = "),
        (define("7"), "(f x y) gives 7"),
        (define("(* x y)"), "not linear"),
    ] {
        let model = Scripted::saying(&[], &[&reply, MAX_ANSWER]);
        assert_eq!(model.solve(MAX).outcome, Outcome::Solved);
        let repair = &model.asked.all()[1];
        assert!(repair.last().contains(feedback), "{reply}: {}", repair.last());
        assert_eq!((repair.messages[1].role, &repair.messages[1].text), (Role::Assistant, &reply));
    }
}

#[test]
fn a_valid_answer_outside_the_grammar_is_rewritten_without_another_attempt() {
    let model = Scripted::saying(&[], &["(define-fun f ((a Int) (b Int)) Int (ite (< a b) (+ b 5) a))"]);
    let response = model.solve(MAX_IN_GRAMMAR);
    assert_eq!((response.outcome, model.asked.all().len()), (Outcome::Solved, 1), "{}", response.detail);
    assert!(!response.text.contains("(< ") && !response.text.contains('5'), "{}", response.text);
}

#[test]
fn a_valid_answer_that_the_grammar_cannot_say_is_refused() {
    let problem = DOUBLE.replace("((x Int)) Int", "((x Int)) Int ((I Int)) ((I Int (x 0)))");
    let model = Scripted::saying(&[], &[DOUBLE_ANSWER]);
    assert_eq!(model.solve(&problem).outcome, Outcome::GaveUp);
    assert!(model.asked.all()[1].last().contains("outside its grammar"));
    let model = Scripted::saying(&[("grammar", "ignore")], &[DOUBLE_ANSWER]);
    assert_eq!(model.solve(&problem).outcome, Outcome::Solved);
    assert!(!model.asked.all()[0].last().contains("grammar") && !model.asked.all()[0].last().contains("(I Int"));
}

#[test]
fn there_are_sixteen_attempts_and_a_repeat_ends_them_early() {
    let model = Scripted::new(&[], |turn, _| said(wrong_answer(turn)));
    assert_eq!((model.solve(DOUBLE).outcome, model.asked.all().len()), (Outcome::GaveUp, 16));
    let model = Scripted::saying(&[], &[&wrong_answer(1), &wrong_answer(2), "So:\n(define-fun f ((y Int)) Int\n  1)"]);
    let response = model.solve(DOUBLE);
    assert!(response.detail.contains("repeated") && model.asked.all().len() == 3, "{}", response.detail);
}

#[test]
fn only_the_definitions_of_a_reply_count() {
    let reply = format!("(constraint false) infeasible\n(set-option :x 1) {DOUBLE_ANSWER} (exit) (define-fun f ...)");
    assert_eq!(Scripted::saying(&[], &[&reply]).solve(DOUBLE).text, format!("(\n{DOUBLE_ANSWER}\n)"));
    assert_eq!(Scripted::saying(&[], &["infeasible"]).solve(DOUBLE).outcome, Outcome::GaveUp);
}

#[test]
fn the_conversation_keeps_within_the_context() {
    let model = Scripted::new(&[("llm.m.context", "700")], |turn, _| said(wrong_answer(turn)));
    model.solve(DOUBLE);
    let asked = model.asked.all();
    assert_eq!(asked.len(), 16);
    for (turn, request) in asked.iter().enumerate().skip(1) {
        assert!(request.text().len() as u64 / 3 + request.max_output <= 700);
        assert_eq!(request.messages[0], asked[0].messages[0]);
        assert_eq!(request.messages[request.messages.len() - 2].text, wrong_answer(turn - 1));
    }
    let model = Scripted::saying(&[("llm.m.context", "100")], &[DOUBLE_ANSWER]);
    assert!(model.solve(DOUBLE).detail.contains("does not fit") && model.asked.all().is_empty());
}

#[test]
fn an_example_that_the_prompt_left_out_comes_back_as_a_counterexample() {
    let examples: String =
        (0..2000).map(|x| format!("(constraint (= (f {x}) {}))", if x == 1234 { 0 } else { x })).collect();
    let replies = ["(define-fun f ((x Int)) Int x)", "(define-fun f ((x Int)) Int (ite (= x 1234) 0 x))"];
    let model = Scripted::saying(&[], &replies);
    assert_eq!(
        model.solve(&format!("(set-logic LIA) (synth-fun f ((x Int)) Int) {examples}")).outcome,
        Outcome::Solved
    );
    let asked = model.asked.all();
    assert!(asked[0].last().contains("1960 more examples") && !asked[0].last().contains("1234"));
    assert!(asked[1].last().contains("(f 1234) gives 1234"));
}

#[test]
fn with_no_smt_solver_one_answer_is_paid_for_and_the_error_says_what_to_install() {
    let model = Scripted::saying(&[("path.cvc5", ""), ("path.z3", ""), ("solvers", "m")], &[MAX_ANSWER]);
    let error = model.selector.solve(&Query::parse(MAX).unwrap(), Budget::default(), &Cancel::new()).unwrap_err();
    assert!(error.kind == ErrorKind::MissingSolver && model.asked.all().len() <= 2, "{error}");
}

#[test]
fn after_an_outage_other_solvers_go_on_and_the_model_leaves_the_plans() {
    let options = [("solvers", "m,astar"), ("policy", "knn")];
    let refusing = |_, _: &ModelRequest| ModelReply::new(ModelStatus::Unavailable, "no key");
    let model = Scripted::new(&options, refusing);
    let (query, cancel) = (Query::parse(DOUBLE).unwrap(), Cancel::new());
    let plan = model.selector.plan(&query, Budget::default()).unwrap();
    let step = plan.steps().iter().position(|step| step.solver != "astar").unwrap();
    let response = plan.run(step, &cancel).unwrap();
    assert_eq!((response.outcome, response.reason), (Outcome::GaveUp, Reason::Outage));
    plan.report(step, Observation::new(response.outcome, response.seconds, response.cost)).unwrap();
    assert!(model.selector.with_history(|history| history.is_empty()));
    assert_eq!(model.selector.plan(&query, Budget::default()).unwrap().steps().len(), 1);
    assert_eq!(
        (model.asked.all().len(), model.warnings.all()),
        (1, vec!["model `m` is unavailable: no key".to_owned()])
    );

    // The paper's policy shuffles solvers that it knows nothing of, so some seed puts the model first.
    let steps = |seed: u32| {
        let seed = seed.to_string();
        let model = Scripted::new(&[&options[..], &[("seed", &*seed)]].concat(), refusing);
        Vec::from_iter(model.solve(DOUBLE).attempts.into_iter().map(|attempt| (attempt.reason, attempt.outcome)))
    };
    let model_first = (0..20).map(steps).find(|steps| steps.len() > 1);
    assert_eq!(model_first.unwrap(), [(Reason::Outage, Outcome::GaveUp), (Reason::None, Outcome::Solved)]);
}
