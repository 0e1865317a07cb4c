//! Boolean functions of few inputs, on whole truth tables and with no SMT call.
//!
//! The clauses become a goal with don't-cares, and the grammar a network of gates. Each round, with more effort than
//! the last, lists the lowest layers in full, solves by linear algebra where `xor` is free, and decomposes the goal
//! from the top. Three things prove that there is no answer: too little room for the inputs, a goal outside the span,
//! and a search in which all the operands of the top gate were known.

mod descent;
mod gate;
mod network;
mod relation;
mod saturation;
mod span;
mod splits;
mod table;

use super::Descriptor;
use crate::limits::Stop;
use crate::search::{Finding, Solver, Task};
use crate::smt::Programs;
use crate::term::{Op, Rule, Sort, Terms};
use crate::verify::{Context, Proof};
use descent::{Descent, Memo};
use gate::{Circuit, Gate};
use network::Network;
use relation::Hints;
use saturation::{Distinct, Saturation};
use span::Spans;
use table::{Goal, Table};

pub const CIRCUITS: Descriptor = Descriptor { name: "circuits", applies, start: || Box::new(Circuits(None)) };

const MOST_INPUTS: usize = Table::<256>::INPUTS;
const MOST_NONTERMINALS: usize = 128;

/// The tuples that one gate may take in the first round, and the factor from one round to the next.
/// Before it comes a round that only copies the specification's circuit.
const FIRST_EFFORT: usize = 256;
const GROWTH: usize = 4;
const ROUNDS: u32 = 12;

/// A sum with no more nodes than this is not worth a search for a smaller circuit.
const SMALL_SUM: u32 = 48;

fn applies(terms: &Terms, task: &Task, _: &Programs) -> bool {
    let [function] = task.problem.functions[..] else { return false };
    let function = &terms[function];
    let is_finite = task.shape.domain_bits.is_some() && task.shape.one_call_per_clause;
    let has_bits = function.parameters.iter().all(|&parameter| terms.sort(parameter) == Sort::Bool);
    let makes_bits = function.grammar.as_ref().map_or(function.sort == Sort::Bool, |grammar| {
        let is_boolean = function.sort == Sort::Bool || relation::packing_rule(terms, grammar).is_some();
        is_boolean && grammar.nonterminals.len() <= MOST_NONTERMINALS
    });
    is_finite && has_bits && makes_bits && function.parameters.len() <= MOST_INPUTS
}

/// Holds the search for the width of table that the problem needs.
struct Circuits(Option<Box<dyn Solver>>);

impl Solver for Circuits {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        if self.0.is_none() {
            self.0 = match cx.terms[task.problem.functions[0]].parameters.len() {
                ..=6 => Search::<1>::start(cx, task)?,
                7..=8 => Search::<4>::start(cx, task)?,
                9..=10 => Search::<16>::start(cx, task)?,
                _ => Search::<256>::start(cx, task)?,
            };
        }
        let unfit = || Ok(Finding::gave_up("the constraints have no small truth table"));
        self.0.as_mut().map_or_else(unfit, |search| search.run(cx, task))
    }
}

struct Search<const W: usize> {
    relation: Gate<W>,
    network: Network<W>,
    hints: Hints<W>,
    known: Saturation<W, Distinct>,
    spans: Spans<W>,
    memo: Memo<W>,
    round: u32,
    /// The circuits found so far for the holes of the relation.
    outputs: Vec<Circuit<W>>,
}

enum Outcome<const W: usize> {
    Found(Circuit<W>),
    Impossible(&'static str),
    Open,
}

impl<const W: usize> Search<W> {
    fn start(cx: &mut Context, task: &Task) -> Result<Option<Box<dyn Solver>>, Stop> {
        let (problem, limits) = (&task.problem, &cx.limits);
        let function = cx.terms[problem.functions[0]].clone();
        let grammar = problem.grammar(cx.terms, problem.functions[0]);
        let top = match relation::packing_rule(cx.terms, &grammar) {
            Some(rule) if function.sort != Sort::Bool => rule.clone(),
            _ => Rule { template: cx.terms.apply(Op::Hole(0, Sort::Bool), &[]), holes: vec![0] },
        };
        let Some(relation) = relation::relation(cx.terms, problem, &top, limits)? else { return Ok(None) };
        let mut network = Network::of(cx.terms, &grammar, &function.parameters, &top.holes, limits)?;
        network.is_whole &= function.grammar.is_some();
        Ok(Some(Box::new(Search::<W> {
            relation,
            hints: Hints::of(cx.terms, problem),
            known: Saturation::new(&network, limits),
            spans: Saturation::new(&network, limits),
            network,
            memo: Memo::new(limits),
            round: 0,
            outputs: Vec::new(),
        })))
    }

    /// One round on one output.
    fn attempt(&mut self, cx: &mut Context, root: usize, goal: Goal<W>) -> Result<Outcome<W>, Stop> {
        let (network, limits) = (&self.network, &cx.limits);
        if !network.has_room(root, goal.essential()) {
            return Ok(Outcome::Impossible("no term of the grammar has room for all the inputs that matter"));
        }
        let effort = FIRST_EFFORT * GROWTH.pow(self.round.saturating_sub(1));
        let mut sum = None;
        if self.round > 1 || network.routes(root).iter().any(|route| network.adder(route.end).is_some()) {
            self.spans.advance(network, 32 * effort / W, limits)?;
            if self.spans.layers[root].is_closed && self.spans.summands(root, goal, limits)?.is_none() {
                return Ok(Outcome::Impossible("no sum over GF(2) of the grammar's terms meets the constraints"));
            }
            sum = self.spans.solve(cx.terms, network, root, goal, limits)?;
        }
        if let Some(sum) = sum.filter(|sum| cx.terms.size(sum.term) <= SMALL_SUM) {
            return Ok(Outcome::Found(sum));
        }
        self.known.advance(network, effort, limits)?;
        let mut descent = Descent {
            terms: cx.terms,
            limits,
            network,
            known: &self.known,
            hints: &self.hints,
            memo: &mut self.memo,
            width: 3 * self.round as usize,
            most_goals: 16 * effort.isqrt(),
        };
        let (found, is_exhaustive) = (descent.solve(root, goal, 0)?, descent.is_exhaustive(root));
        Ok(match found.into_iter().chain(sum).min_by_key(|circuit| cx.terms.size(circuit.term)) {
            Some(circuit) => Outcome::Found(circuit),
            None if is_exhaustive => Outcome::Impossible("every function that the grammar derives has been tried"),
            None => Outcome::Open,
        })
    }
}

impl<const W: usize> Solver for Search<W> {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        let (allowed, is_boolean) =
            (Goal::exactly(Table::TRUE), cx.terms[task.problem.functions[0]].sort == Sort::Bool);
        while let Some(&root) = self.relation.rule.holes.get(self.outputs.len()) {
            let earlier: Vec<Table<W>> = self.outputs.iter().map(|output| output.table).collect();
            let Some(goal) = self.relation.demand(allowed, &earlier, earlier.len()) else {
                let proof = if is_boolean { Proof::no_function } else { Proof::nothing_in_grammar };
                return Ok(Finding::Infeasible(proof("for some inputs, the constraints allow no output")));
            };
            // A failure proves nothing if the goal depends on the choice of the earlier outputs.
            let is_forced = self.relation.demand(allowed, &[], earlier.len()) == Some(goal);
            match self.attempt(cx, root, goal)? {
                Outcome::Found(circuit) => {
                    self.outputs.push(circuit);
                    self.round = 0;
                }
                Outcome::Impossible(why) if is_forced && self.network.is_whole => {
                    return Ok(Finding::Infeasible(Proof::nothing_in_grammar(why)));
                }
                Outcome::Open if self.round + 1 < ROUNDS => self.round += 1,
                _ => return Ok(Finding::gave_up("it found no decomposition into the grammar's Boolean rules")),
            }
            self.memo = Memo::new(&cx.limits);
        }
        Ok(Finding::Answer(vec![self.relation.join(cx.terms, &self.outputs).term]))
    }
}
