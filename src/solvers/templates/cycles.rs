//! A loop that comes back to a state has no ranking function. This looks for such a run, and checks that it is a proof.

use super::paths::Path;
use crate::limits::Stop;
use crate::smt::Reply;
use crate::term::{FunctionId, Op, TermId, TermMap, Terms};
use crate::verify::{Context, Proof, excerpt};

/// Runs of this many steps that end where they start.
pub struct Cycles {
    /// For each step, that one of the paths is taken.
    steps: Vec<TermId>,
    /// The clauses of those paths, over the same variables.
    clauses: Vec<TermId>,
    /// The calls on the states of the run.
    calls: Vec<TermId>,
}

impl Cycles {
    /// `None` if no path relates two calls of `function`.
    pub fn new(terms: &mut Terms, function: FunctionId, paths: &[Path], length: usize) -> Option<Cycles> {
        let (op, parameters) = (Op::Call(function), terms[function].parameters.clone());
        let states: Vec<Vec<TermId>> =
            (0..length).map(|_| parameters.iter().map(|&parameter| terms.fresh_copy(parameter)).collect()).collect();
        let calls = states.iter().map(|state| terms.apply(op, state)).collect();
        let mut cycles = Cycles { steps: Vec::new(), clauses: Vec::new(), calls };
        for (at, state) in states.iter().enumerate() {
            let mut ways = Vec::new();
            for path in paths {
                let Some((before, afters)) = path.step(terms, op) else { continue };
                let variables = terms.free_variables(&path.facts);
                let mut names: TermMap<TermId> =
                    variables.into_iter().map(|own| (own, terms.fresh_copy(own))).collect();
                names.extend(before.iter().copied().zip(state.iter().copied()));
                let mut way = terms.replace_all(&path.guards(terms), &names);
                for (value, &next) in terms.replace_all(&afters[0], &names).into_iter().zip(&states[(at + 1) % length])
                {
                    way.push(terms.equal(next, value));
                }
                ways.push(terms.and(&way));
                let facts = terms.replace_all(&path.facts, &names);
                let taken = terms.and(&facts);
                cycles.clauses.push(terms.not(taken));
            }
            cycles.steps.push(terms.or(&ways));
        }
        (!cycles.clauses.is_empty()).then_some(cycles)
    }

    pub fn refute(&self, cx: &mut Context) -> Result<Option<Proof>, Stop> {
        let variables = cx.terms.free_variables(&[&self.clauses[..], &self.calls].concat());
        let Reply::Sat(Some(values)) = cx.satisfy(&self.steps, &variables)? else { return Ok(None) };
        let literal = |(&variable, value)| Some((variable, cx.terms.literal(value, cx.terms.sort(variable))?));
        let point: TermMap<TermId> = variables.iter().zip(&values).filter_map(literal).collect();
        let instances = cx.terms.replace_all(&self.clauses, &point);
        if cx.satisfy(&instances, &[])? != Reply::Unsat {
            return Ok(None);
        }
        let calls: Vec<String> =
            cx.terms.replace_all(&self.calls, &point).iter().map(|&own| excerpt(cx.terms, own)).collect();
        Ok(Some(Proof::no_function(format!("no outputs meet the constraints around the cycle {}", calls.join(", ")))))
    }
}
