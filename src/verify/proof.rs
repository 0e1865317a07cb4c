//! Grounds for answering `infeasible`.

use super::Context;
use crate::limits::Stop;
use crate::smt::Reply;
use crate::term::{Has, Op, Problem, TermId};

/// A host widens the grammar on one, and reports a bug on the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// No term of the grammar meets the constraints. Some function outside it may.
    NothingInGrammar,
    NoFunctionAtAll,
}

/// An account of a proof that a solver has carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub reason: Reason,
    pub explanation: String,
    /// For an unsafe system, the facts that lead to the bad state, such as `(inv 0 1)`, in order.
    pub path: Vec<String>,
}

impl Proof {
    pub fn no_function(explanation: impl Into<String>) -> Proof {
        Proof { reason: Reason::NoFunctionAtAll, explanation: explanation.into(), path: Vec::new() }
    }

    pub fn nothing_in_grammar(explanation: impl Into<String>) -> Proof {
        Proof { reason: Reason::NothingInGrammar, ..Proof::no_function(explanation) }
    }
}

/// Asks the SMT solver whether the clauses contradict each other with the functions left free.
pub fn refute_everywhere(cx: &mut Context, problem: &Problem) -> Result<Option<Proof>, Stop> {
    let close = |&clause: &TermId| {
        let variables = cx.terms.free_variables(&[clause]);
        cx.terms.quantify(Op::Forall, &variables, clause)
    };
    let closed: Vec<TermId> = problem.clauses.iter().map(close).collect();
    let is_quantified = closed.iter().any(|&clause| cx.terms.has(clause, Has::Quantifier));
    let explanation =
        if is_quantified { "the constraints contradict each other" } else { "the examples contradict each other" };
    Ok((cx.satisfy(&closed, &[])? == Reply::Unsat).then(|| Proof::no_function(explanation)))
}
