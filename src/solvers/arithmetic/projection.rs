//! The complete search: cover the inputs one region at a time, each with terms selected from a model.
//!
//! A clause with hidden variables is known only through instances. A counterexample to it selects terms for them.

use super::cases::{Case, assemble, tidy};
use super::relation::Relation;
use super::witness::select;
use crate::eval::{Assignment, fold};
use crate::limits::Stop;
use crate::smt::{Doubt, Reply};
use crate::term::{TermId, TermMap, Terms};
use crate::verify::{Context, Counterexample, Proof, Validity, check_formulas};

/// Up to this many regions are found afresh after a new instance, since the first ones were chosen blindly.
const FEW_REGIONS: usize = 4;

pub enum Step {
    Continue,
    /// Cases for each output that meet the relation.
    Covered(Vec<Vec<Case>>),
    /// Some input has no output.
    Impossible(Proof),
    Stuck(Doubt),
}

pub struct Projection {
    /// Clauses over inputs and outputs alone.
    known: Vec<TermId>,
    with_hidden: Vec<TermId>,
    /// Terms for the outputs, and the formula that says where they meet `known`.
    regions: Vec<(Vec<TermId>, TermId)>,
    /// An input that no region covers.
    uncovered: Option<Counterexample>,
}

impl Projection {
    pub fn new(terms: &Terms, relation: &Relation) -> Projection {
        let (known, with_hidden) =
            relation.clauses.iter().partition(|&&clause| relation.hidden(terms, clause).is_empty());
        Projection { known, with_hidden, regions: Vec::new(), uncovered: None }
    }

    pub fn step(&mut self, cx: &mut Context, relation: &Relation) -> Result<Step, Stop> {
        if let Some(uncovered) = self.uncovered.clone() {
            let step = self.cover(cx, relation, uncovered)?;
            self.uncovered = None;
            return Ok(step);
        }
        let covered = cx.terms.or(&Vec::from_iter(self.regions.iter().map(|&(_, guard)| guard)));
        match check_formulas(cx, &[covered])? {
            Validity::Valid => self.check_hidden(cx, relation),
            Validity::Undecided(doubt) => Ok(Step::Stuck(doubt)),
            Validity::Refuted(mut uncovered) => {
                complete(cx.terms, &mut uncovered.point, &relation.inputs);
                self.uncovered = Some(uncovered);
                Ok(Step::Continue)
            }
        }
    }

    fn cover(&mut self, cx: &mut Context, relation: &Relation, mut uncovered: Counterexample) -> Result<Step, Stop> {
        let formula = cx.terms.and(&self.known);
        let literal = |(&input, value): (&TermId, _)| Some((input, cx.terms.literal(value, cx.terms.sort(input))?));
        let inputs: TermMap<TermId> = uncovered.point.iter().filter_map(literal).collect();
        let at_point = cx.terms.replace_all(&[formula], &inputs);
        let at_point = fold(cx.terms, &at_point);
        match cx.satisfy(&at_point, &relation.outputs)? {
            Reply::Unsat => return Ok(Step::Impossible(no_output(cx.terms, &uncovered))),
            Reply::Unknown(doubt) => return Ok(Step::Stuck(doubt)),
            Reply::Sat(values) => {
                uncovered.point.extend(relation.outputs.iter().copied().zip(values.unwrap_or_default()))
            }
        }
        match select(cx.terms, formula, &relation.outputs, &uncovered.point, &cx.limits)? {
            Some(values) if self.regions.iter().all(|(own, _)| *own != values) => {
                self.add_region(cx.terms, relation, values);
                Ok(Step::Continue)
            }
            _ => Ok(Step::Stuck(Doubt::new("no term was found for an output"))),
        }
    }

    fn add_region(&mut self, terms: &mut Terms, relation: &Relation, values: Vec<TermId>) {
        let formula = terms.and(&self.known);
        let guard = terms.substitute(formula, &relation.outputs, &values);
        let guard = tidy(terms, &[guard])[0];
        if terms.truth(guard) == Some(true) {
            self.regions.clear();
        }
        self.regions.push((values, guard));
    }

    fn check_hidden(&mut self, cx: &mut Context, relation: &Relation) -> Result<Step, Stop> {
        let lists: Vec<Vec<Case>> = (0..relation.outputs.len()).map(|at| self.cases(cx.terms, at)).collect();
        let values: Vec<TermId> = lists.iter().map(|cases| assemble(cx.terms, cases.clone())).collect();
        let filled =
            cx.terms.replace_all(&self.with_hidden, &relation.outputs.iter().copied().zip(values.clone()).collect());
        let Counterexample { clause, mut point } = match check_formulas(cx, &filled)? {
            Validity::Valid => return Ok(Step::Covered(lists)),
            Validity::Undecided(doubt) => return Ok(Step::Stuck(doubt)),
            Validity::Refuted(counterexample) => counterexample,
        };
        let clause = self.with_hidden[filled.iter().position(|&own| own == clause).unwrap_or(0)];
        let (hidden, failure) = (relation.hidden(cx.terms, clause), cx.terms.not(clause));
        complete(cx.terms, &mut point, &[&relation.inputs[..], &hidden].concat());
        for (&output, &value) in relation.outputs.iter().zip(&values) {
            point.extend(crate::eval::value_at(cx.terms, value, &point).map(|value| (output, value)));
        }
        let chosen = select(cx.terms, failure, &hidden, &point, &cx.limits)?;
        let instance = chosen.map(|chosen| cx.terms.substitute(clause, &hidden, &chosen));
        let Some(instance) = instance.map(|own| tidy(cx.terms, &[own])[0]).filter(|own| !self.known.contains(own))
        else {
            return Ok(Step::Stuck(Doubt::new("a counterexample could not be evaluated")));
        };
        self.known.push(instance);
        let earlier = std::mem::take(&mut self.regions);
        if earlier.len() > FEW_REGIONS {
            earlier.into_iter().for_each(|(values, _)| self.add_region(cx.terms, relation, values));
        }
        Ok(Step::Continue)
    }

    fn cases(&self, terms: &mut Terms, output: usize) -> Vec<Case> {
        // The last guard is never written, so it had best be the largest.
        let mut regions: Vec<_> = self.regions.iter().collect();
        regions.sort_by_key(|(_, guard)| terms.size(*guard));
        let mut cases: Vec<Case> =
            regions.iter().map(|(values, guard)| Case::new(terms, &[*guard], values[output])).collect();
        cases.last_mut().into_iter().for_each(|last| last.guard.clear());
        cases
    }
}

/// Gives a plain value to those of `variables` that have none.
fn complete(terms: &Terms, point: &mut Assignment, variables: &[TermId]) {
    for &variable in variables {
        if !point.contains_key(&variable) {
            point.extend(terms.simplest_value(terms.sort(variable)).map(|value| (variable, value)));
        }
    }
}

fn no_output(terms: &Terms, input: &Counterexample) -> Proof {
    let bindings: Vec<String> = input.bindings(terms).iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let place = if bindings.is_empty() { String::new() } else { format!(" for the input {}", bindings.join(", ")) };
    Proof::no_function(format!("no output meets the constraints{place}"))
}
