//! Picks few of many inductive lemmas, by adding one only when a counterexample calls for it.

use std::collections::BTreeSet;

use crate::eval::{Assignment, values_at};
use crate::limits::Stop;
use crate::search::horn::lemmas::Induction;
use crate::search::horn::{Lemmas, System, predicate_of};
use crate::smt::{Question, Reply};
use crate::term::{FunctionId, TermId, Terms, Value};
use crate::verify::Context;

/// A question about a rule of more subterms can take longer than a smaller answer saves.
const LARGEST_RULE: usize = 600;

fn first_violated(terms: &Terms, lemmas: &[TermId], state: &Assignment) -> Option<TermId> {
    Some(lemmas[values_at(terms, lemmas, state).position(|value| value == Some(Value::Bool(false)))?])
}

/// The search for the lemmas that a proof of the queries needs.
pub struct Needed {
    pub lemmas: Lemmas,
    /// The rules that may fail under `lemmas`. Queries come first, and the others only once a lemma needs them.
    unchecked: BTreeSet<(bool, usize)>,
}

impl Needed {
    pub fn new(system: &System) -> Needed {
        let queries = (0..system.rules.len()).filter(|&at| system.rules[at].head.is_none());
        Needed { lemmas: Lemmas::default(), unchecked: queries.map(|at| (false, at)).collect() }
    }

    /// Whether the inductive lemmas `all` prove the queries.
    pub fn run(&mut self, cx: &mut Context, system: &System, all: &Lemmas) -> Result<bool, Stop> {
        while let Some(&(is_step, at)) = self.unchecked.first() {
            let rule = &system.rules[at];
            let roots: Vec<TermId> = rule.calls().chain([rule.constraint]).collect();
            if is_step && cx.terms.postorder(&roots).len() > LARGEST_RULE {
                self.lemmas = all.clone();
                break;
            }
            let values = match self.lemmas.induction(cx, rule, &Lemmas::default())? {
                Induction::Holds => {
                    self.unchecked.pop_first();
                    continue;
                }
                Induction::Fails(values) => values,
                Induction::Unknown => return Ok(false),
            };
            let excluding = |&call: &TermId| {
                let predicate = predicate_of(cx.terms, call);
                let given = values_at(cx.terms, cx.terms.arguments(call), &values);
                let pairs = cx.terms[predicate].parameters.iter().zip(given);
                let state = pairs.filter_map(|(&parameter, value)| Some((parameter, value?))).collect();
                Some((predicate, first_violated(cx.terms, all.of(predicate), &state)?))
            };
            let found = rule.body.iter().find_map(excluding);
            let Some((predicate, lemma)) = found.filter(|&(it, lemma)| !self.lemmas.of(it).contains(&lemma)) else {
                return Ok(false);
            };
            self.lemmas.of_mut(predicate).push(lemma);
            let entries = (0..system.rules.len()).filter(|&at| system.rules[at].target(cx.terms) == Some(predicate));
            self.unchecked.extend(entries.map(|at| (true, at)));
        }
        Ok(true)
    }
}

/// Moves lemmas from `offered` to `kept` until those imply the rest. It resumes, since `kept` only grows.
pub fn keep_enough(
    cx: &mut Context,
    predicate: FunctionId,
    kept: &mut Vec<TermId>,
    offered: &mut Vec<TermId>,
) -> Result<(), Stop> {
    let parameters = cx.terms[predicate].parameters.clone();
    offered.retain(|lemma| !kept.contains(lemma));
    while !offered.is_empty() {
        let all = cx.terms.and(offered);
        let background = [cx.terms.not(all)];
        let question = Question { background: &background, assertions: kept, wanted: &parameters };
        let missing = match cx.ask(question)? {
            Reply::Unsat => break,
            Reply::Sat(Some(values)) => {
                first_violated(cx.terms, offered, &parameters.iter().copied().zip(values).collect())
            }
            _ => None,
        };
        match missing.filter(|lemma| !kept.contains(lemma)) {
            Some(lemma) => kept.push(lemma),
            None => kept.append(offered),
        }
    }
    offered.clear();
    Ok(())
}
