//! The benchmark's inputs, generated from a fixed seed.

use cyanea::{Budget, Config, Observation, Outcome, Query, Selector};
use fastrand::Rng;
use serde_json::json;

/// A problem, with a solution.
pub struct Input {
    pub problem: String,
    pub answer: String,
}

/// Examples of a small function on 64-bit words.
pub fn examples(count: usize) -> Input {
    let mut random = Rng::with_seed(count as u64);
    let mut problem = "(set-logic BV)\n(synth-fun f ((x (_ BitVec 64))) (_ BitVec 64) ((B (_ BitVec 64)))\n\
        ((B (_ BitVec 64) (x #x0000000000000001 (bvnot B) (bvand B B) (bvor B B) \
        (bvxor B B) (bvadd B B) (bvlshr B B)))))\n"
        .to_owned();
    for input in std::iter::repeat_with(|| random.u64(..)).take(count) {
        problem += &format!("(constraint (= (f #x{input:016x}) #x{:016x}))\n", input ^ (input >> 1));
    }
    let answer = "(define-fun f ((x (_ BitVec 64))) (_ BitVec 64) (bvxor x (bvlshr x #x0000000000000001)))".into();
    Input { problem: problem + "(check-synth)\n", answer }
}

/// A loop with this many counters, each of which only grows.
pub fn transition_system(counters: usize) -> Input {
    let each = |part: &dyn Fn(usize) -> String| (0..counters).map(part).collect::<Vec<_>>().join(" ");
    let (now, next) = (each(&|i| format!("(c{i} Int)")), each(&|i| format!("(c{i}! Int)")));
    let start = each(&|i| format!("(= c{i} {i})"));
    let step = each(&|i| format!("(= c{i}! (ite (< c{i} c{}) (+ c{i} 2) (+ c{i} 1)))", (i + 1) % counters));
    let safe = each(&|i| format!("(>= c{i} 0)"));
    let problem = format!(
        "(set-logic LIA)\n(synth-inv inv ({now}))\n(define-fun start ({now}) Bool (and {start}))\n\
         (define-fun step ({now} {next}) Bool (and {step}))\n(define-fun safe ({now}) Bool (and {safe}))\n\
         (inv-constraint inv start step safe)\n(check-synth)\n"
    );
    Input { problem, answer: format!("(define-fun inv ({now}) Bool (and {safe}))") }
}

/// One of a family of easy logical queries, each of which needs an SMT solver to be verified.
pub fn logical(index: usize) -> Input {
    let (bound, relation) = (index + 2, [">=", "<="][index % 2]);
    let problem = format!(
        "(set-logic LIA)\n(synth-fun f ((x Int) (y Int)) Int ((I Int) (B Bool))\n\
         ((I Int (x y {bound} (+ I I) (ite B I I))) (B Bool ((<= I I)))))\n(declare-var x Int)\n(declare-var y Int)\n\
         (constraint (and ({relation} (f x y) x) ({relation} (f x y) {bound})))\n\
         (constraint (or (= (f x y) x) (= (f x y) {bound})))\n(check-synth)\n"
    );
    Input { problem, answer: String::new() }
}

/// The state of a selector that has seen this many problems of mixed kinds, on which a random step answered.
pub fn state(queries: usize) -> Vec<u8> {
    let (selector, mut random) = (Selector::new(&Config::new()).unwrap(), Rng::with_seed(1));
    for index in 0..queries {
        let input = [examples, transition_system, logical][index % 3](random.usize(2..30));
        let plan = selector.plan(&Query::parse(input.problem).unwrap(), Budget::seconds(10.0)).unwrap();
        for (index, step) in plan.steps().iter().enumerate() {
            let solved = random.bool();
            let (outcome, share) = if solved { (Outcome::Solved, random.f64()) } else { (Outcome::OutOfTime, 1.0) };
            plan.report(index, Observation::new(outcome, share * step.seconds, 0.4)).unwrap();
            if solved {
                break;
            }
        }
    }
    selector.save().unwrap()
}

/// A run table of five solvers, each of which is quick near its own feature.
pub fn table(queries: usize) -> String {
    let mut random = Rng::with_seed(2);
    let mut query = || {
        let features: Vec<f64> = (0..10).map(|_| random.f64()).collect();
        let seconds: Vec<Option<f64>> =
            features[..5].iter().map(|&x| (x < 0.6).then_some(0.01 + 20.0 * x * x)).collect();
        json!({"features": features, "seconds": seconds})
    };
    let queries: Vec<_> = (0..queries).map(|_| query()).collect();
    json!({"limit": 10.0, "solvers": ["a", "b", "c", "d", "e"], "queries": queries}).to_string()
}
