//! The paper's policies, pinned by examples small enough to check with a calculator.

use cyanea::select::{
    self, Arm, Budgets, Features, History, Observation, Outcome, Policy, Record, Request, Reward, Settings,
};

/// The query's one feature, the solver that answered it, the seconds and the cost.
type Answer = (f64, &'static str, f64, f64);

const KNN: Settings =
    Settings { policy: Policy::Knn, budgets: Budgets::Fitted, reward: Reward::Time, k: 15, delta: 0.05, seed: 0 };

fn arm(name: &str) -> Arm {
    if name.contains("-p") { Arm::prompt(name) } else { Arm::native(name) }
}

/// Checks the solver, seconds and cost of each step for a query at 0, with T = 100 and C = 1000.
#[track_caller]
fn assert_plan(settings: Settings, solvers: &[&str], answers: &[Answer], expected: &[(&str, f64, f64)]) {
    let mut history = History::default();
    let record = |history: &History, at| Record::new(history.next_stamp(0, 0), Features::new(&[at]).unwrap(), 1e2, 1e3);
    for &(feature, solver, seconds, cost) in answers {
        let mut record = record(&history, feature);
        // The paper learns nothing from a failure.
        record.observe(&arm("failing"), Observation::new(Outcome::OutOfTime, 1.0, 0.4)).unwrap();
        record.observe(&arm(solver), Observation::new(Outcome::Solved, seconds, cost)).unwrap();
        history.insert(&record).unwrap();
    }
    let arms: Vec<Arm> = solvers.iter().copied().map(arm).collect();
    let steps = select::plan(&settings, &history, &Request::whole(&arms, &record(&history, 0.0))).unwrap();
    let rounded = |amount: f64| (amount * 100.0).round() / 100.0;
    let found: Vec<_> =
        steps.iter().map(|step| (solvers[step.arm], rounded(step.seconds), rounded(step.cost))).collect();
    assert_eq!(found, expected);
}

#[test]
fn the_three_rewards() {
    let rewards = [Reward::Time, Reward::Cost, Reward::Binary].map(|reward| reward.of_answer(50.0, 100.0, 250.0, 1e3));
    assert_eq!(rewards, [0.0625, 0.31640625, 1.0]);
}

#[test]
fn each_reward_gives_its_own_ranking() {
    // Time: a 0.96, b 0.06, c 0.003. Cost: a 0.06, b 0.96, c 0.003. Binary: a 1, b 1, c 2.
    let answers = [(1.0, "a", 1.0, 500.0), (2.0, "b", 50.0, 10.0), (3.0, "c", 80.0, 800.0), (4.0, "c", 80.0, 800.0)];
    let linear = |reward| Settings { budgets: Budgets::Linear, reward, ..KNN };
    let thirds = |order: [&'static str; 3]| order.map(|solver| (solver, 33.33, 333.33));
    assert_plan(linear(Reward::Time), &["a", "b", "c"], &answers, &thirds(["a", "b", "c"]));
    assert_plan(linear(Reward::Cost), &["a", "b", "c"], &answers, &thirds(["b", "a", "c"]));
    assert_plan(linear(Reward::Binary), &["a", "c"], &answers, &[("c", 50.0, 500.0), ("a", 50.0, 500.0)]);
}

#[test]
fn only_the_k_nearest_vote() {
    let answers = [(1.0, "a", 1.0, 0.4), (-2.0, "b", 1.0, 0.4), (3.0, "b", 1.0, 0.4)];
    let linear = |k| Settings { budgets: Budgets::Linear, k, ..KNN };
    assert_plan(linear(1), &["a", "b"], &answers, &[("a", 50.0, 500.0), ("b", 50.0, 500.0)]);
    assert_plan(linear(3), &["a", "b"], &answers, &[("b", 50.0, 500.0), ("a", 50.0, 500.0)]);
}

#[test]
fn fitted_budgets_follow_the_formula_and_the_last_solver_gets_the_rest() {
    // m-p1: the means are 3 s and 100, and -ln(0.05) is 2.996. With k = 2, its far sample is left out.
    // m-p2: -20 ln(0.05 + exp(-100 / 20)) = 57.39 s, and -50 ln(0.05) = 149.79.
    let answers =
        [(1.0, "m-p1", 2.0, 50.0), (2.0, "m-p2", 20.0, 50.0), (3.0, "m-p1", 4.0, 150.0), (9.0, "m-p1", 90.0, 9.0)];
    let expected = [("m-p1", 8.99, 299.48), ("m-p2", 57.39, 149.79), ("failing", 33.63, 550.73)];
    assert_plan(Settings { k: 2, ..KNN }, &["failing", "m-p1", "m-p2"], &answers, &expected);
}

#[test]
fn a_model_with_no_tokens_gets_no_time() {
    // Each asks for -400 ln(0.05 + exp(-2.5)) = 809.72, so the second gets the 190.28 left, and the third none.
    let answers = [(1.0, "m-p1", 1.0, 400.0), (1.0, "m-p2", 2.0, 400.0), (1.0, "m-p3", 3.0, 400.0)];
    let expected = [("m-p1", 3.0, 809.72), ("m-p2", 5.99, 190.28), ("free", 91.01, 0.0)];
    assert_plan(KNN, &["free", "m-p1", "m-p2", "m-p3"], &answers, &expected);
}

#[test]
fn two_layers_choose_a_model_and_then_its_prompt() {
    // Alone, e leads with 3 answers. Together, the prompts of m have 4.
    let mut answers = vec![(1.0, "m-p1", 2.0, 50.0); 2];
    answers.extend([(1.0, "m-p2", 1.0, 50.0); 2]);
    answers.extend([(1.0, "e", 1.0, 0.4); 3]);
    let (solvers, single) = (["e", "m-p1", "m-p2"], Settings { budgets: Budgets::Linear, ..KNN });
    assert_plan(single, &solvers, &answers, &["e", "m-p2", "m-p1"].map(|solver| (solver, 33.33, 333.33)));
    let double = Settings { policy: Policy::KnnDouble, ..single };
    assert_plan(double, &solvers, &answers, &[("m-p2", 25.0, 250.0), ("m-p1", 25.0, 250.0), ("e", 50.0, 500.0)]);
    // Fitted, m gets -1.5 ln(0.05) = 4.49 s and 149.79. Of those, m-p2 gets -ln(0.05 + exp(-4.49)) = 2.79 s,
    // and -50 ln(0.05 + 0.05) = 115.13.
    let expected = [("m-p2", 2.79, 115.13), ("m-p1", 1.7, 34.66), ("e", 95.51, 850.21)];
    assert_plan(Settings { budgets: Budgets::Fitted, ..double }, &solvers, &answers, &expected);
}
