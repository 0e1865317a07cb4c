//! Random programs with an encoded program counter, whose verdicts are known from visiting all of their states.

use std::collections::BTreeSet;

use cyanea::Outcome;
use fastrand::Rng;

use crate::horn::{provers, system};
use crate::support::solve;

const LOCATIONS: usize = 6;

type State = (usize, i64, i64);
type Guard = (&'static str, fn(i64, i64) -> bool);
type Update = (&'static str, fn(i64, i64) -> Vec<(i64, i64)>);
type Statement = (Guard, [(Update, usize); 2]);

const GUARDS: [Guard; 4] =
    [("true", |_, _| true), ("(< x y)", |x, y| x < y), ("(= x 2)", |x, _| x == 2), ("(> y 1)", |_, y| y > 1)];

const UPDATES: [Update; 5] = [
    ("(and (= x! x) (= y! y))", |x, y| vec![(x, y)]),
    ("(and (= (- x! x) (ite (< x 4) 1 0)) (= y! y))", |x, y| vec![((x + 1).min(4), y)]),
    ("(and (= x! y) (= y! x))", |x, y| vec![(y, x)]),
    ("(and (= x! x) (<= 0 y! 2))", |x, _| (0..=2).map(|y| (x, y)).collect()),
    ("(and (or (= x! 0) (= x! y)) (= y! 3))", |_, y| vec![(0, 3), (y, 3)]),
];

/// For each location, a guard, and an update and a next location for each of its sides.
struct Program(Vec<Statement>);

impl Program {
    fn random(rng: &mut Rng) -> Program {
        let statement = |_| {
            let sides = [(); 2].map(|()| (UPDATES[rng.usize(..UPDATES.len())], rng.usize(..LOCATIONS)));
            (GUARDS[rng.usize(..GUARDS.len())], sides)
        };
        Program((0..LOCATIONS).map(statement).collect())
    }

    fn states(&self) -> Vec<State> {
        let (mut seen, mut open) = (BTreeSet::new(), vec![(0, 0, 1)]);
        while let Some((at, x, y)) = open.pop() {
            if seen.insert((at, x, y)) {
                let (guard, sides) = &self.0[at];
                let (update, next) = sides[usize::from(!guard.1(x, y))];
                open.extend(update.1(x, y).into_iter().map(|(x, y)| (next, x, y)));
            }
        }
        seen.into_iter().collect()
    }

    /// That `bad` is never reached, with the counter in Booleans or as a number.
    fn text(&self, (place, x, y): State, in_bits: bool) -> String {
        let bit = |location: usize, at: usize, suffix: &str| format!("(= b{at}{suffix} {})", location >> at & 1 == 1);
        let at = |location, suffix| match in_bits {
            true => format!("(and {})", [0, 1, 2].map(|at| bit(location, at, suffix)).concat()),
            false => format!("(= pc{suffix} {location})"),
        };
        let statement = |(location, (guard, sides)): (usize, &Statement)| {
            let [then, otherwise] = sides.map(|(update, next)| format!("(and {} {})", update.0, at(next, "!")));
            format!("(=> {} (ite {} {then} {otherwise}))", at(location, ""), guard.0)
        };
        let counter: &[_] = if in_bits { &[("b0", "Bool"), ("b1", "Bool"), ("b2", "Bool")] } else { &[("pc", "Int")] };
        system(
            &[counter, &[("x", "Int"), ("y", "Int")]].concat(),
            &format!("(and {} (= x 0) (= y 1))", at(0, "")),
            &format!("(and {})", self.0.iter().enumerate().map(statement).collect::<String>()),
            &format!("(not (and {} (= x {x}) (= y {y})))", at(place, "")),
        )
    }
}

#[test]
fn verdicts_agree_with_a_visit_of_all_states() {
    for seed in 0..16 {
        let rng = &mut Rng::with_seed(seed);
        let program = Program::random(rng);
        let states = program.states();
        let (place, x, y) = states[rng.usize(..states.len())];
        let bad = (place, if seed % 2 == 0 { x } else { rng.i64(0..5) }, y);
        let problem = program.text(bad, seed % 4 < 2);
        let (outcome, more): (_, &[_]) =
            if states.contains(&bad) { (Outcome::Infeasible, &["unroll"]) } else { (Outcome::Solved, &[]) };
        for solver in provers().iter().chain(more) {
            let response = solve(&[("solvers", solver)], &problem);
            assert_eq!(response.outcome, outcome, "seed {seed}, {solver}: {:?}\n{problem}", response.attempts);
        }
    }
}
