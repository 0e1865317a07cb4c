//! The `circuits` solver, against brute force on small grammars and on the kinds of grammar that it is meant for.

use std::collections::BTreeSet;

use cyanea::Outcome;
use fastrand::Rng;

use crate::support::solve;

/// A rule with `?` for each hole, and what it computes on truth tables of three inputs.
type Gate = (&'static str, fn(&[u8]) -> u8);

const INPUTS: [u8; 3] = [0xaa, 0xcc, 0xf0];
const GATES: [Gate; 14] = [
    ("x0", |_| INPUTS[0]),
    ("x1", |_| INPUTS[1]),
    ("x2", |_| INPUTS[2]),
    ("true", |_| 0xff),
    ("?", |a| a[0]),
    ("(not ?)", |a| !a[0]),
    ("(and x1 ?)", |a| INPUTS[1] & a[0]),
    ("(and ? ?)", |a| a[0] & a[1]),
    ("(or ? ?)", |a| a[0] | a[1]),
    ("(xor ? ?)", |a| a[0] ^ a[1]),
    ("(= ? ?)", |a| !(a[0] ^ a[1])),
    ("(=> ? ?)", |a| !a[0] | a[1]),
    ("(not (and ? ?))", |a| !(a[0] & a[1])),
    ("(ite ? ? x2)", |a| a[0] & a[1] | !a[0] & INPUTS[2]),
];

/// For each nonterminal, its gates with the nonterminals of their holes.
type Grammar = Vec<Vec<(Gate, Vec<usize>)>>;

/// Mostly layered, with now and then a hole that points anywhere.
fn random_grammar(rng: &mut Rng) -> Grammar {
    let count = rng.usize(2..=5);
    let mut rule = |layer: usize| {
        let gate = GATES[if layer + 1 == count { rng.usize(..4) } else { rng.usize(..GATES.len()) }];
        let hole = |_| if rng.u8(..6) == 0 { rng.usize(..count) } else { layer + 1 };
        (gate, gate.0.matches('?').map(hole).collect())
    };
    (0..count).map(|layer| (0..4).map(|_| rule(layer)).collect()).collect()
}

fn derivable(grammar: &Grammar) -> BTreeSet<u8> {
    let mut sets = vec![BTreeSet::new(); grammar.len()];
    loop {
        let before = sets.clone();
        for (nonterminal, rules) in grammar.iter().enumerate() {
            for (gate, holes) in rules {
                let operands = |at: usize| holes.get(at).map_or(BTreeSet::from([0]), |&hole| before[hole].clone());
                let seconds = operands(1);
                for first in operands(0) {
                    sets[nonterminal].extend(seconds.iter().map(|&second| gate.1(&[first, second])));
                }
            }
        }
        if sets == before {
            return sets.swap_remove(0);
        }
    }
}

fn grammar_text(grammar: &Grammar) -> String {
    let rule = |(gate, holes): &(Gate, Vec<usize>)| {
        holes.iter().fold(gate.0.to_string(), |text, hole| text.replacen('?', &format!("N{hole}"), 1))
    };
    layers(grammar.len(), |at| grammar[at].iter().map(rule).collect::<Vec<_>>().join(" "))
}

/// Boolean nonterminals `N0`, `N1` and so on.
fn layers(count: usize, rules: impl Fn(usize) -> String) -> String {
    let names: String = (0..count).map(|at| format!("(N{at} Bool)")).collect();
    let groups: String = (0..count).map(|at| format!("(N{at} Bool ({}))", rules(at))).collect();
    format!("({names}) ({groups})")
}

fn problem(inputs: usize, sort: &str, grammar: &str, constraint: impl Fn(&str) -> String) -> String {
    let each = |pattern: &str| (0..inputs).map(|at| pattern.replace('#', &at.to_string())).collect::<String>();
    let (parameters, variables, call) = (each("(x# Bool)"), each("(declare-var x# Bool)"), each(" x#"));
    let constraint = constraint(&format!("(f{call})"));
    format!(
        "(set-logic LIA) (synth-fun f ({parameters}) {sort} {grammar}) {variables} (constraint {constraint}) (check-synth)"
    )
}

fn outcome(problem: &str) -> Outcome {
    solve(&[("solvers", "circuits")], problem).outcome
}

fn equal_to(inputs: usize, grammar: &str, reference: &str) -> Outcome {
    outcome(&problem(inputs, "Bool", grammar, |call| format!("(= {call} {reference})")))
}

#[test]
fn agrees_with_brute_force_on_random_grammars() {
    let mut rng = Rng::with_seed(7);
    let mut counts = [0; 2];
    for _ in 0..600 {
        let grammar = random_grammar(&mut rng);
        let (target, care) = (rng.u8(..), if rng.bool() { 0xff } else { rng.u8(..) | rng.u8(..) });
        let derivable = derivable(&grammar);
        let target = rng.choice(&derivable).filter(|_| rng.bool()).map_or(target, |&table| table);
        let row = |call: &str, row: u8| {
            let inputs: String = (0..3).map(|at| format!(" (= x{at} {})", row >> at & 1 == 1)).collect();
            format!(" (=> (and{inputs}) (= {call} {}))", target >> row & 1 == 1)
        };
        let text = problem(3, "Bool", &grammar_text(&grammar), |call| {
            format!("(and true{})", (0..8).filter(|at| care >> at & 1 == 1).map(|at| row(call, at)).collect::<String>())
        });
        let exists = derivable.iter().any(|table| (table ^ target) & care == 0);
        assert_eq!(outcome(&text), if exists { Outcome::Solved } else { Outcome::Infeasible }, "{text}");
        counts[usize::from(exists)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 120), "{counts:?}");
}

#[test]
fn balances_a_chain_into_the_least_depth() {
    let grammar = |depth: usize| {
        layers(depth + 1, |at| match at == depth {
            true => "x0 x1 x2 x3 x4 x5 x6 x7".into(),
            false => "(and ? ?) (or ? ?) (xor ? ?) (not ?)".replace('?', &format!("N{}", at + 1)),
        })
    };
    let chain = "(xor x0 (xor (and x1 (and x2 (and x3 x4))) (xor x5 (or x6 x7))))";
    assert_eq!(equal_to(8, &grammar(3), chain), Outcome::Solved);
    assert_eq!(equal_to(8, &grammar(2), chain), Outcome::Infeasible);
}

#[test]
fn a_late_input_bounds_the_degree() {
    let grammar = layers(4, |at| {
        let products =
            format!("(and ? ?) ? {}", if at == 1 { "x0 x1" } else { "" }).replace('?', &format!("N{}", at + 1));
        format!("(xor N{at} N{at}) (not N{at}) {}", if at == 3 { "x2 x3 x4 x5" } else { &products })
    });
    assert_eq!(equal_to(6, &grammar, "(xor x1 (and x0 (or x2 x3) x4 (not x5)))"), Outcome::Solved);
    assert_eq!(equal_to(6, &grammar, "(and x0 x1 x2)"), Outcome::Infeasible);
}

#[test]
fn builds_any_function_from_nand() {
    let grammar = layers(1, |_| "(not (and N0 N0)) x0 x1 x2 x3 x4 x5 x6".into());
    assert_eq!(equal_to(7, &grammar, "(ite (xor x0 x1 x2) (= x3 (or x4 x0)) (ite x5 x6 (not x3)))"), Outcome::Solved);
}

#[test]
fn fills_the_bits_of_a_number() {
    let grammar = "((S Int) (B Bool)) ((S Int ((+ (ite B 1 0) (ite B 2 0)))) (B Bool ((and B B) (xor B B) x0 x1 x2)))";
    let adder = |call: &str| format!("(= {call} (+ (ite x0 1 0) (ite x1 1 0) (ite x2 1 0)))");
    assert_eq!(outcome(&problem(3, "Int", grammar, adder)), Outcome::Solved);
    assert_eq!(outcome(&problem(3, "Int", grammar, |call| format!("(= {call} (ite x0 4 0))"))), Outcome::Infeasible);
}
