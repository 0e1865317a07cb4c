//! The cost limit holds, whatever the model does with what it is allowed.

use cyanea::{Budget, Cancel, ModelReply, ModelRequest, Outcome, Query};

use super::{DOUBLE, DOUBLE_ANSWER, Scripted, said, wrong_answer};

/// A model that is always wrong, uses all of its cap, and has a token for every three bytes.
fn spendthrift(turn: usize, request: &ModelRequest) -> ModelReply {
    let input = request.messages.iter().map(|message| message.text.len() as u64 / 3).sum();
    ModelReply { input_tokens: Some(input), output_tokens: Some(request.max_output), ..said(wrong_answer(turn)) }
}

#[test]
fn a_solve_never_spends_more_than_its_limit() {
    for policy in ["default", "knn", "knn-double"] {
        for limit in [400, 1000, 5000, 40_000] {
            let options = [("solvers", "m"), ("policy", policy), ("cost", &limit.to_string())];
            let model = Scripted::new(&options, spendthrift);
            let response = model.solve(DOUBLE);
            assert_eq!(response.outcome, Outcome::OutOfCost, "{policy} {limit}: {}", response.detail);
            assert!(response.cost <= f64::from(limit), "{policy} spent {} of {limit}", response.cost);
            assert!(model.asked.all().iter().all(|request| (32..=4096).contains(&request.max_output)));
            assert!(
                limit < 1000 || response.cost > f64::from(limit) / 2.0,
                "{policy} spent {} of {limit}",
                response.cost
            );
        }
    }
}

#[test]
fn a_step_that_the_host_runs_keeps_to_its_own_cost() {
    let model = Scripted::new(&[("solvers", "m"), ("policy", "knn"), ("cost", "6000")], spendthrift);
    let plan = model.selector.plan(&Query::parse(DOUBLE).unwrap(), Budget::default()).unwrap();
    assert_eq!(plan.steps().len(), 6);
    for (index, step) in plan.steps().iter().enumerate() {
        let response = plan.run(index, &Cancel::new()).unwrap();
        assert!(response.outcome == Outcome::OutOfCost && 0.0 < response.cost && response.cost <= step.cost);
    }
}

#[test]
fn nothing_is_sent_that_cannot_fit() {
    for limit in ["0", "150"] {
        let model = Scripted::saying(&[("solvers", "m"), ("cost", limit)], &[DOUBLE_ANSWER]);
        let response = model.solve(DOUBLE);
        assert_eq!((response.outcome, response.cost, model.asked.all().len()), (Outcome::OutOfCost, 0.0, 0));
    }
}

#[test]
fn a_budget_fitted_to_cheap_answers_still_buys_a_request() {
    let cheap =
        |_, _: &ModelRequest| ModelReply { input_tokens: Some(5), output_tokens: Some(1), ..said(DOUBLE_ANSWER) };
    let model = Scripted::new(&[("solvers", "m"), ("policy", "knn")], cheap);
    let first = model.solve(DOUBLE).solver;
    assert_eq!(model.solve(DOUBLE).solver, first);
}
