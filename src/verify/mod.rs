//! The one gate that every answer passes: the right signature, in the grammar, and valid.

mod context;
mod examples;
mod membership;
mod ordering;
mod proof;
mod validity;

pub use context::{Context, Knowledge};
pub use examples::Examples;
pub use membership::{Membership, literal_value};
pub use proof::{Proof, Reason, refute_everywhere};
pub use validity::{Counterexample, Validity, check_formulas};

use std::time::Duration;

use crate::limits::Stop;
use crate::smt::Doubt;
use crate::syntax::{Naming, Printer};
use crate::term::{FunctionId, Has, Op, Problem, TermId, Terms};

/// Putting an answer into the clauses cannot resume, so it may run this far past a slice.
const GRACE: Duration = Duration::from_millis(100);

const CLAUSES_AT_ONCE: usize = 2048;

#[derive(Clone, Debug)]
pub enum Verdict {
    Valid,
    /// A wrong signature, or a body that its grammar does not derive.
    Inadmissible(String),
    Refuted(Counterexample),
    Undecided(Doubt),
}

impl Verdict {
    /// Why the answer did not pass, in words, or `None` if it did.
    pub fn objection(&self, terms: &Terms) -> Option<Doubt> {
        match self {
            Verdict::Valid => None,
            Verdict::Inadmissible(cause) => Some(Doubt::new(cause)),
            Verdict::Refuted(counterexample) => Some(Doubt::new(counterexample.describe(terms))),
            Verdict::Undecided(doubt) => Some(doubt.clone()),
        }
    }
}

/// Judges one body for each function of `problem`. Judging the same answer again costs no SMT call.
pub fn check(cx: &mut Context, problem: &Problem, bodies: &[TermId]) -> Result<Verdict, Stop> {
    if bodies.len() != problem.functions.len() {
        return Ok(Verdict::Inadmissible(format!("expected {} definitions", problem.functions.len())));
    }
    for (&function, &body) in problem.functions.iter().zip(bodies) {
        if let Err(cause) = admit(cx.terms, problem, function, body) {
            return Ok(Verdict::Inadmissible(format!("the body of {} {cause}", cx.terms[function].name)));
        }
    }
    Ok(match check_constraints(cx, problem, bodies)? {
        Validity::Valid => Verdict::Valid,
        Validity::Refuted(counterexample) => Verdict::Refuted(counterexample),
        Validity::Undecided(doubt) => Verdict::Undecided(doubt),
    })
}

/// The last part of the gate alone: whether well-formed bodies meet the clauses, whatever the grammar.
pub fn check_constraints(cx: &mut Context, problem: &Problem, bodies: &[TermId]) -> Result<Validity, Stop> {
    // The first clauses refute nearly every wrong body, and then the rest cost nothing.
    for clauses in problem.clauses.chunks(CLAUSES_AT_ONCE) {
        match check_clauses(cx, problem, clauses.to_vec(), bodies)? {
            Validity::Valid => {}
            other => return Ok(other),
        }
    }
    Ok(Validity::Valid)
}

fn check_clauses(
    cx: &mut Context,
    problem: &Problem,
    mut open: Vec<TermId>,
    bodies: &[TermId],
) -> Result<Validity, Stop> {
    for (&function, &body) in problem.functions.iter().zip(bodies) {
        let met = Examples::among(cx.terms, function, &open).met_by(cx.terms, body, &cx.limits)?;
        open.retain(|clause| !met.contains(clause));
    }
    let formulas = cx.terms.instantiate_within(&open, &problem.functions, bodies, &cx.limits.with_grace(GRACE))?;
    let mut validity = check_formulas(cx, &formulas)?;
    if let Validity::Refuted(counterexample) = &mut validity {
        let failed = formulas.iter().position(|&formula| formula == counterexample.clause);
        counterexample.clause = failed.map_or(counterexample.clause, |at| open[at]);
        counterexample.complete(cx.terms);
    }
    Ok(validity)
}

/// Whether `body` may stand for `function`. The error finishes a sentence about the body.
pub fn admit(terms: &mut Terms, problem: &Problem, function: FunctionId, body: TermId) -> Result<(), String> {
    if terms.sort(body) != terms[function].sort {
        return Err("has the wrong sort".into());
    }
    let lowered = terms.lower(body);
    for (forbidden, what) in [(Has::Call, "a function to synthesise"), (Has::Hole, "a nonterminal")] {
        if terms.has(lowered, forbidden) {
            return Err(format!("refers to {what}"));
        }
    }
    if terms.has(lowered, Has::Quantifier)
        && terms.postorder(&[body]).iter().any(|&term| terms.op(term).is_quantifier())
    {
        return Err("has a quantifier".into());
    }
    if let Some(name) = terms.hidden_operator(body) {
        return Err(format!("uses the operator {name}, which the problem has redefined"));
    }
    let parameters: crate::term::TermSet = terms[function].parameters.iter().copied().collect();
    if let Some(&stray) = terms.free_variables(&[lowered]).iter().find(|variable| !parameters.contains(variable)) {
        return Err(format!("uses {}, which is not a parameter", excerpt(terms, stray)));
    }
    match terms[function].grammar.clone() {
        Some(grammar) => match Membership::new(terms, &grammar).culprit(terms, body) {
            Some(culprit) => Err(format!("is outside its grammar at {}", excerpt(terms, culprit))),
            None => Ok(()),
        },
        None if terms.postorder(&[lowered]).iter().any(|&term| matches!(terms.op(term), Op::Uninterpreted(_))) => {
            Err("uses an uninterpreted function".into())
        }
        None if terms.is_nonlinear(&[lowered]) && !problem.allows_nonlinear(terms) => {
            Err(format!("is not linear, as the logic {} requires", problem.logic))
        }
        None => Ok(()),
    }
}

/// The start of a term's text, for a message.
pub fn excerpt(terms: &Terms, term: TermId) -> String {
    const LONGEST: usize = 300;
    let mut text = String::new();
    Printer::new(terms, Naming::User).term(term, &mut text);
    if let Some((end, _)) = text.char_indices().nth(LONGEST) {
        text.replace_range(end.., " ...");
    }
    text
}
