//! Bounded model checking of the rules that have at most one call in their body.
//!
//! A frame has a flag and fresh arguments for each predicate that can be reached in so many steps. A raised flag
//! demands a rule that leads there from a raised flag of the frame before.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::limits::{Lease, Stop};
use crate::search::horn::{Analysis, Analyst, Fact, Outcome, Replay, Rule, Step, System, same_arguments};
use crate::search::{Finding, Task};
use crate::smt::{Question, Reply};
use crate::term::{FunctionId, Op, Sort, TermId, Terms, Value};
use crate::verify::Context;

/// The questions get slower with depth, and running the system finds longer paths.
const DEEPEST: usize = 300;

/// Building a frame cannot resume, so it may run this far past a slice.
const GRACE: Duration = Duration::from_millis(300);

/// For each predicate, a flag and a call.
type Frame = BTreeMap<FunctionId, (TermId, TermId)>;

#[derive(Default)]
pub struct Unroll {
    frames: Vec<Frame>,
    /// What each frame demands, and that at most one of its flags is raised.
    demands: Vec<TermId>,
    /// That a query fires after the last frame.
    goal: Option<TermId>,
    outcome: Option<Outcome>,
    /// The growth of the arena.
    bytes: usize,
    lease: Option<Lease>,
}

impl Analyst for Unroll {
    fn run(&mut self, cx: &mut Context, task: &Task, Analysis { reduced, .. }: &mut Analysis) -> Result<Finding, Stop> {
        loop {
            if let Some(outcome) = &mut self.outcome {
                return outcome.conclude(cx, task, reduced);
            }
            if self.frames.len() > DEEPEST || self.frames.last().is_some_and(Frame::is_empty) {
                return Ok(Finding::gave_up("it found no short path to a bad state"));
            }
            match self.ask(cx, &reduced.system)? {
                Reply::Unsat => self.deepen(cx, &reduced.system)?,
                Reply::Sat(Some(values)) => self.outcome = Some(self.path(cx.terms, values)),
                Reply::Sat(None) => return Ok(Finding::gave_up("a path has values that cannot be written")),
                Reply::Unknown(doubt) => return Ok(Finding::GaveUp(doubt)),
            }
        }
    }
}

impl Unroll {
    fn ask(&mut self, cx: &mut Context, system: &System) -> Result<Reply, Stop> {
        let goal = self.goal.unwrap_or_else(|| {
            let queries = system.rules.iter().filter(|rule| rule.head.is_none());
            let options: Vec<TermId> =
                queries.filter_map(|rule| Some(self.firing(cx.terms, rule)?.constraint)).collect();
            cx.terms.or(&options)
        });
        self.goal = Some(goal);
        let places = self.frames.iter().flat_map(Frame::values);
        let wanted: Vec<TermId> =
            places.flat_map(|&(flag, call)| [&[flag], cx.terms.arguments(call)].concat()).collect();
        cx.ask(Question { background: &self.demands, assertions: &[goal], wanted: &wanted })
    }

    /// A copy of `rule` whose constraint says that it fires after the last frame, if it can.
    fn firing(&self, terms: &mut Terms, rule: &Rule) -> Option<Rule> {
        let Some(source) = rule.source(terms) else { return self.frames.is_empty().then(|| rule.renamed(terms)) };
        let &(flag, call) = self.frames.last()?.get(&source).filter(|_| rule.body.len() == 1)?;
        let rule = Rule { via: Vec::new(), ..rule.clone() };
        // The rule is anchored, so its variables begin with the source's parameters.
        let (old, mut new) = (rule.variables(terms), terms.arguments(call).to_vec());
        new.extend(old[new.len()..].iter().map(|&local| terms.fresh_copy(local)).collect::<Vec<_>>());
        Some(rule.substitute(terms, &old, &new).and(terms, flag))
    }

    fn deepen(&mut self, cx: &mut Context, system: &System) -> Result<(), Stop> {
        self.lease.get_or_insert_with(|| cx.limits.meter().lease()).resize(self.bytes)?;
        let limits = cx.limits.with_grace(GRACE);
        let (before, terms) = (cx.terms.bytes(), &mut *cx.terms);
        let mut frame = Frame::new();
        let mut options: BTreeMap<TermId, Vec<TermId>> = BTreeMap::new();
        for rule in &system.rules {
            limits.check()?;
            let Some(target) = rule.target(terms) else { continue };
            let Some(Rule { constraint, head: Some(head), .. }) = self.firing(terms, rule) else { continue };
            let &mut (flag, call) = frame.entry(target).or_insert_with(|| fresh_place(terms, target));
            let link = same_arguments(terms, call, head);
            options.entry(flag).or_default().push(terms.and(&[constraint, link]));
        }
        let mut demands = Vec::new();
        let mut earlier = terms.bool(false);
        for (&flag, options) in &options {
            let (led_to, alone) = (terms.or(options), terms.not(earlier));
            let demand = terms.and(&[led_to, alone]);
            demands.push(terms.implies(flag, demand));
            earlier = terms.or(&[earlier, flag]);
        }
        demands.push(earlier);
        self.demands.push(terms.and(&demands));
        self.frames.push(frame);
        (self.goal, self.bytes) = (None, self.bytes + terms.bytes() - before);
        Ok(())
    }

    fn path(&self, terms: &Terms, values: Vec<Value>) -> Outcome {
        let mut values = values.into_iter();
        let facts = self.frames.iter().flat_map(Frame::keys).filter_map(|&predicate| {
            let is_raised = values.next()? == Value::Bool(true);
            let values = values.by_ref().take(terms[predicate].parameters.len()).map(Some).collect();
            is_raised.then_some(Fact { predicate, values })
        });
        Outcome::Unsafe(Box::new(Replay::new(Step::chain(facts))))
    }
}

fn fresh_place(terms: &mut Terms, predicate: FunctionId) -> (TermId, TermId) {
    let arguments: Vec<TermId> = terms[predicate].parameters.clone().iter().map(|&it| terms.fresh_copy(it)).collect();
    (terms.variable("reached", Sort::Bool), terms.apply(Op::Call(predicate), &arguments))
}
