//! Where the rows come from: the problem's own examples, or instances of a specification that fixes the output.

use rustc_hash::FxHashSet;

use super::impossible;
use crate::limits::Stop;
use crate::search::cegis::{Cegis, Feedback};
use crate::search::{Finding, Task};
use crate::term::{Grammar, Op, Sort, TermId, Terms};
use crate::verify::{Context, Examples};

/// The rows taken at first. The rest of a longer list come in as counterexamples.
const MOST_ROWS: usize = 1024;

/// The rows sampled from a specification.
const SAMPLED_ROWS: usize = 24;

/// A predicate's whole truth table is used if it has at most this many rows.
const LARGEST_TRUTH_TABLE: usize = 512;

/// Whether the clauses could say what the output is: the function is a predicate, or its calls are only equated.
pub fn may_fix_outputs(terms: &Terms, task: &Task) -> bool {
    let is_call = |&term: &TermId| matches!(terms.op(term), Op::Call(_));
    let only_equates = |term| terms.op(term) == Op::Eq || !terms.arguments(term).iter().any(is_call);
    task.shape.examples_only
        || terms[task.problem.functions[0]].sort == Sort::Bool
        || terms.postorder(&task.problem.clauses).into_iter().all(only_equates)
}

pub struct Source {
    /// No two have the same inputs.
    examples: Examples,
    /// With how many of its instances have become examples. There is none if the examples are all there is.
    cegis: Option<(Cegis, usize)>,
}

pub enum Review {
    Valid,
    /// There are more examples.
    Extended,
    Ended(Finding),
}

impl Source {
    pub fn new(cx: &mut Context, task: &Task, grammar: &Grammar) -> Result<Result<Source, Finding>, Stop> {
        let (problem, function) = (&task.problem, task.problem.functions[0]);
        let mut examples = Examples::among(cx.terms, function, &problem.clauses);
        if let Some(proof) = impossible::prove(cx.terms, &examples, grammar) {
            return Ok(Err(Finding::Infeasible(proof)));
        }
        let is_all = examples.clauses.len() == problem.clauses.len() && examples.clauses.len() <= MOST_ROWS;
        let mut seen = FxHashSet::default();
        let rows = std::mem::take(&mut examples.inputs).into_iter().zip(std::mem::take(&mut examples.outputs));
        (examples.inputs, examples.outputs) =
            rows.filter(|(inputs, _)| seen.insert(inputs.clone())).take(MOST_ROWS).unzip();
        let mut source = Source { examples, cegis: None };
        if !is_all {
            let mut cegis = Cegis::new(cx.terms, problem);
            // Being cut short would lose all of this, and it takes some milliseconds at most.
            let limits = cx.limits.with_grace(std::time::Duration::from_millis(200));
            if cx.terms[function].sort != Sort::Bool || !cegis.cover_domain(cx.terms, LARGEST_TRUTH_TABLE, &limits)? {
                cegis.sample(cx.terms, SAMPLED_ROWS, &limits)?;
            }
            source.cegis = Some((cegis, 0));
            if let Review::Ended(finding) = source.absorb(cx)? {
                return Ok(Err(finding));
            }
        }
        if source.examples.outputs.is_empty() {
            let simplest = cx
                .terms
                .simplest_value(cx.terms[function].sort)
                .and_then(|value| cx.terms.literal(&value, cx.terms[function].sort));
            match simplest.map(|body| source.review(cx, body)).transpose()? {
                Some(Review::Extended) => {}
                Some(Review::Ended(finding)) => return Ok(Err(finding)),
                _ => return Ok(Err(Finding::gave_up("the constraints give no example"))),
            }
        }
        Ok(Ok(source))
    }

    pub fn examples(&self) -> &Examples {
        &self.examples
    }

    /// Judges a body that fits the examples so far.
    pub fn review(&mut self, cx: &mut Context, body: TermId) -> Result<Review, Stop> {
        let Some((cegis, _)) = &mut self.cegis else { return Ok(Review::Valid) };
        match cegis.submit(cx, &[body])? {
            Feedback::Valid => Ok(Review::Valid),
            Feedback::Refuted => self.absorb(cx),
            Feedback::Unexplained(doubt) => Ok(Review::Ended(Finding::GaveUp(doubt))),
        }
    }

    /// Turns the new instances into examples.
    fn absorb(&mut self, cx: &mut Context) -> Result<Review, Stop> {
        let Some((cegis, absorbed)) = &mut self.cegis else { return Ok(Review::Extended) };
        let function = &cx.terms[self.examples.function];
        let sorts: Vec<Sort> = function.parameters.iter().map(|&parameter| cx.terms.sort(parameter)).collect();
        let mut is_fixed = true;
        for instance in &cegis.instances()[std::mem::replace(absorbed, cegis.instances().len())..] {
            let Some(target) = instance.target else {
                is_fixed = false;
                break;
            };
            let cells = cegis.arguments(0, instance.sites[0].row).iter().zip(&sorts);
            let (inputs, output) = (
                cells.map(|(&cell, &sort)| cegis.pool.value(cell, sort)).collect(),
                cegis.pool.value(target, function.sort),
            );
            match self.examples.inputs.iter().position(|known| *known == inputs) {
                Some(row) => is_fixed &= self.examples.outputs[row] == output,
                None => {
                    self.examples.inputs.push(inputs);
                    self.examples.outputs.push(output);
                }
            }
        }
        if is_fixed {
            return Ok(Review::Extended);
        }
        let proof = cegis.plain_contradiction(cx.terms);
        Ok(Review::Ended(proof.map_or_else(
            || Finding::gave_up("the constraints do not fix one output for each input"),
            Finding::Infeasible,
        )))
    }
}
