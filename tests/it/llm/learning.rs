//! The policies learn which model to ask. Each model is a script that is good at one kind of problem.
//!
//! Replies are instant, and each step is reported as taking its model's own time, so that load changes nothing.

use cyanea::{Budget, Cancel, ModelReply, ModelRequest, Observation, Query, Selector};

use super::said;
use crate::support::config;

const POLICIES: [&str; 3] = ["knn", "knn-double", "default"];
const QUERIES: usize = 60;
/// The queries at the end of the stream, on which what has been learned is judged.
const JUDGED: usize = 20;
const INPUT_TOKENS: u64 = 200;

/// A kind of problem: examples of one function.
#[derive(Clone, Copy)]
struct Kind {
    logic: &'static str,
    signature: &'static str,
    body: &'static str,
    example: fn(usize) -> String,
}

const TWICE: Kind =
    Kind { logic: "LIA", signature: "f ((x Int)) Int", body: "(* 2 x)", example: |x| format!("(f {x}) {}", 2 * x) };
/// Its features are those of `TWICE`.
const THRICE: Kind = Kind { body: "(* 3 x)", example: |x| format!("(f {x}) {}", 3 * x), ..TWICE };
const FLIP: Kind = Kind {
    logic: "BV",
    signature: "f ((w (_ BitVec 8))) (_ BitVec 8)",
    body: "(bvnot w)",
    example: |w| format!("(f #x{w:02x}) #x{:02x}", !(w as u8)),
};

#[derive(Clone, Copy)]
struct Model {
    name: &'static str,
    knows: Kind,
    /// For one request.
    seconds: f64,
    output_tokens: u64,
}

impl Model {
    fn reply(&self, request: &ModelRequest) -> ModelReply {
        let reply = said(format!("(define-fun {} {})", self.knows.signature, self.knows.body));
        let output = self.output_tokens.min(request.max_output);
        ModelReply { input_tokens: Some(INPUT_TOKENS), output_tokens: Some(output), ..reply }
    }
}

/// The judged queries' totals.
#[derive(Debug, Default)]
struct Score {
    right_model_first: usize,
    solved: usize,
    cost: f64,
}

/// The two models' kinds of problem come by turns, in several lengths.
fn stream(options: &[(&str, &str)], models: [Model; 2]) -> Score {
    let mut config = config(&[&[("solvers", &*format!("{},{}", models[0].name, models[1].name))], options].concat());
    for model in models {
        config.add_callback_model(model.name, move |request| model.reply(request)).unwrap();
    }
    let (selector, mut score) = (Selector::new(&config).unwrap(), Score::default());
    for number in 0..QUERIES {
        if number == QUERIES - JUDGED {
            score = Score::default();
        }
        let Model { name, knows: kind, .. } = models[number % 2];
        let examples = (0..2 + number % 3).map(|at| format!("(constraint (= {}))", (kind.example)(100 + number + at)));
        let text = format!("(set-logic {}) (synth-fun {}) {}", kind.logic, kind.signature, String::from_iter(examples));
        let plan = selector.plan(&Query::parse(text).unwrap(), Budget::default()).unwrap();
        score.right_model_first += usize::from(plan.steps()[0].solver.starts_with(name));
        for (index, step) in plan.steps().iter().enumerate() {
            let response = plan.run(index, &Cancel::new()).unwrap();
            let model = models[usize::from(step.solver.starts_with(models[1].name))];
            let seconds = model.seconds * response.cost / (INPUT_TOKENS + 3 * model.output_tokens) as f64;
            plan.report(index, Observation::new(response.outcome, seconds, response.cost)).unwrap();
            score.cost += response.cost;
            if response.outcome.is_answer() {
                score.solved += 1;
                break;
            }
        }
    }
    score
}

#[test]
fn each_policy_learns_which_model_to_ask() {
    let sums = Model { name: "sums", knows: TWICE, seconds: 1.0, output_tokens: 50 };
    for policy in POLICIES {
        let score = stream(&[("policy", policy)], [sums, Model { name: "bits", knows: FLIP, ..sums }]);
        println!("{policy}: {score:?}");
        assert!(score.right_model_first >= JUDGED - 2 && score.solved == JUDGED, "{policy}");
    }
}

/// Features do not tell the two kinds apart, so it is the reward that decides whom to ask first.
#[test]
fn aiming_at_cost_spends_fewer_tokens_than_aiming_at_time() {
    let quick = Model { name: "quick", knows: TWICE, seconds: 0.5, output_tokens: 1200 };
    let frugal = Model { name: "frugal", knows: THRICE, seconds: 6.0, output_tokens: 30 };
    for policy in POLICIES {
        let [for_cost, for_time] =
            ["cost", "time"].map(|reward| stream(&[("policy", policy), ("reward", reward)], [quick, frugal]));
        println!("{policy}: {for_cost:?} with reward=cost, {for_time:?} with reward=time");
        assert!(for_cost.cost < for_time.cost && for_cost.solved >= for_time.solved, "{policy}");
    }
}
