//! Where the rows come from: the problem's own examples, or instances of a specification that fixes the output.

use rustc_hash::FxHashSet;

use super::impossible;
use crate::eval::Cell;
use crate::limits::Stop;
use crate::search::cegis::{Cegis, Feedback};
use crate::search::{Finding, Task};
use crate::term::{Grammar, Op, Sort, TermId, Terms};
use crate::verify::{Context, Examples};

/// The rows taken at first. The rest of a longer list come in as counterexamples.
const MOST_ROWS: usize = 1024;

/// The rows sampled from a specification.
const SAMPLED_ROWS: usize = 24;

/// The widest output for which a choice of values is turned into bits that matter.
const WIDEST_CHOICE: u32 = 5;

/// Making the first rows takes some milliseconds at most, and being cut short would lose them all.
const SETUP_GRACE: std::time::Duration = std::time::Duration::from_millis(200);

fn is_narrow(sort: Sort) -> bool {
    sort.bits().is_some_and(|bits| bits <= WIDEST_CHOICE)
}

/// A narrow function's whole truth table is used if it has at most this many rows.
const LARGEST_TRUTH_TABLE: usize = 512;

/// Whether the clauses could say what the output is: it has few values, or its calls are only equated.
pub fn may_fix_outputs(terms: &Terms, task: &Task) -> bool {
    let is_call = |&term: &TermId| matches!(terms.op(term), Op::Call(_));
    let only_equates = |term| terms.op(term) == Op::Eq || !terms.arguments(term).iter().any(is_call);
    task.shape.examples_only
        || is_narrow(terms[task.problem.functions[0]].sort)
        || terms.postorder(&task.problem.clauses).into_iter().all(only_equates)
}

pub struct Source {
    /// No two have the same inputs.
    examples: Examples,
    /// For each, the bits of its output that matter.
    cares: Vec<u64>,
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
        let mut source = Source { cares: vec![u64::MAX; examples.outputs.len()], examples, cegis: None };
        if !is_all {
            let mut cegis = Cegis::new(cx.terms, problem);

            let limits = cx.limits.with_grace(SETUP_GRACE);
            if !is_narrow(cx.terms[function].sort) || !cegis.cover_domain(cx.terms, LARGEST_TRUTH_TABLE, &limits)? {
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

    pub fn cares(&self) -> &[u64] {
        &self.cares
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
        let mut is_fixed = true;
        for index in std::mem::replace(absorbed, cegis.instances().len())..cegis.instances().len() {
            let Some((target, care)) = demand(cx, cegis, index, function.sort)? else {
                is_fixed = false;
                break;
            };
            let cells = cegis.arguments(0, cegis.instances()[index].sites[0].row).iter().zip(&function.parameters);
            let inputs = cells.map(|(&cell, &parameter)| cegis.pool.value(cell, cx.terms.sort(parameter))).collect();
            let output = cegis.pool.value(target, function.sort);
            match self.examples.inputs.iter().position(|known| *known == inputs) {
                Some(row) => is_fixed &= self.examples.outputs[row] == output && self.cares[row] & care == care,
                None => {
                    self.examples.inputs.push(inputs);
                    self.examples.outputs.push(output);
                    self.cares.push(care);
                }
            }
        }
        if is_fixed {
            return Ok(Review::Extended);
        }
        let loose = || Finding::gave_up("the constraints do not fix one output for each input");
        Ok(Review::Ended(cegis.plain_contradiction(cx.terms).map_or_else(loose, Finding::Infeasible)))
    }
}

/// An output that meets the nth instance, and the bits of it that matter.
///
/// Where a narrow bit-vector may take several values, it is the largest set of them that some bits alone pick out.
fn demand(cx: &Context, cegis: &mut Cegis, index: usize, sort: Sort) -> Result<Option<(Cell, u64)>, Stop> {
    let instance = &cegis.instances()[index];
    let (None, [_], Sort::BitVec(width @ ..=WIDEST_CHOICE)) = (instance.target, &instance.sites[..], sort) else {
        return Ok(instance.target.map(|target| (target, u64::MAX)));
    };
    let (formula, mut allowed): (_, Vec<u32>) = (instance.formula, (0..1 << width).collect());
    let limits = cx.limits.with_grace(SETUP_GRACE);
    cegis.retain(cx.terms, &mut allowed, |own| own.formula == formula, |_, value| Some(value.into()), &limits)?;
    let is_within = |&(value, care): &(u32, u32)| {
        allowed.iter().filter(|&&other| (other ^ value) & care == 0).count() == 1 << (width - care.count_ones())
    };
    let choices = (0..1 << width).flat_map(|care| allowed.iter().map(move |&value| (value, care)));
    Ok(choices
        .filter(is_within)
        .min_by_key(|(_, care)| care.count_ones())
        .map(|(value, care)| (value.into(), care.into())))
}
