//! The structure of a problem: what decides which solvers apply, and what the selector learns from.

use rustc_hash::FxHashSet;

use super::{Has, Op, Problem, Sort, TermId, TermMap, Terms};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// There is one function, and each clause gives its output for literal inputs.
    pub examples_only: bool,
    /// No clause has a variable.
    pub ground: bool,
    /// Each function is called with one list of arguments throughout, and no call is inside another.
    pub single_invocation: bool,
    /// Each clause has at most one distinct call.
    pub one_call_per_clause: bool,
    /// Some call is inside the arguments of another.
    pub nested_calls: bool,
    /// The functions are predicates, the clauses amount to Horn clauses, and some clause has a variable.
    pub horn: bool,
    /// A quantifier is left that is not universal in effect.
    pub quantified: bool,
    pub nonlinear: bool,
    /// Some function has a grammar.
    pub has_grammar: bool,
    /// The bits in all the variables, if they are all Booleans and bit-vectors.
    pub domain_bits: Option<u32>,
    /// The sorts of all subterms, in order.
    pub sorts: Vec<Sort>,
    /// How many distinct calls there are.
    pub calls: usize,
}

/// A clause that fixes the output of one call.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub call: TermId,
    /// `None` for a call that is the whole clause, or its negation; `holds` then tells which.
    pub output: Option<TermId>,
    pub holds: bool,
}

impl Example {
    /// Reads `(= (f ...) output)` either way round, `(f ...)` or `(not (f ...))`, with no other call in it.
    pub fn of(terms: &Terms, clause: TermId) -> Option<Example> {
        let is_flat_call = |term| {
            matches!(terms.op(term), Op::Call(_))
                && terms.arguments(term).iter().all(|&input| !terms.has(input, Has::Call))
        };
        let (call, output, holds) = match terms.view(clause) {
            (Op::Eq, &[call, output]) | (Op::Eq, &[output, call])
                if is_flat_call(call) && !terms.has(output, Has::Call) =>
            {
                (call, Some(output), true)
            }
            (Op::Not, &[call]) => (call, None, false),
            _ => (clause, None, true),
        };
        is_flat_call(call).then_some(Example { call, output, holds })
    }
}

impl Shape {
    pub fn of(terms: &Terms, problem: &Problem) -> Shape {
        let clauses = &problem.clauses;
        let any = |what| clauses.iter().any(|&clause| terms.has(clause, what));
        let subterms = terms.postorder(clauses);
        let calls: Vec<TermId> =
            subterms.iter().copied().filter(|&term| matches!(terms.op(term), Op::Call(_))).collect();
        let nested_calls =
            calls.iter().flat_map(|&call| terms.arguments(call)).any(|&input| terms.has(input, Has::Call));
        let called: FxHashSet<Op> = calls.iter().map(|&call| terms.op(call)).collect();
        let ground = !any(Has::Variable) && !any(Has::Uninterpreted);
        let all_examples = clauses.iter().all(|&clause| Example::of(terms, clause).is_some());
        let mut sorts: Vec<Sort> =
            subterms.iter().map(|&term| terms.sort(term)).collect::<FxHashSet<_>>().into_iter().collect();
        sorts.sort_unstable();
        let variables = subterms.iter().filter(|&&term| terms.is_variable(term));
        let predicates = problem.functions.iter().all(|&function| terms[function].sort == Sort::Bool);
        Shape {
            examples_only: ground && all_examples && problem.functions.len() == 1 && !clauses.is_empty(),
            ground,
            single_invocation: !nested_calls && called.len() == calls.len(),
            one_call_per_clause: all_examples || clauses.iter().all(|&clause| terms.calls(&[clause]).len() <= 1),
            nested_calls,
            horn: predicates && !ground && !nested_calls && !any(Has::Uninterpreted) && are_horn(terms, clauses),
            quantified: any(Has::Quantifier),
            nonlinear: !ground && terms.is_nonlinear(clauses),
            has_grammar: problem.functions.iter().any(|&function| terms[function].grammar.is_some()),
            domain_bits: variables
                .copied()
                .try_fold(0u32, |bits, variable| bits.checked_add(terms.sort(variable).bits()?)),
            sorts,
            calls: calls.len(),
        }
    }
}

/// Whether calls are reached through `and`, `or`, `not` and the branches of `ite` alone, and no clause of the
/// conjunctive normal form asserts two.
fn are_horn(terms: &Terms, clauses: &[TermId]) -> bool {
    // The most calls that one such clause asserts, for a term and for its negation.
    let mut heads: TermMap<[u8; 2]> = TermMap::default();
    for term in terms.postorder_while(clauses, |term| terms.has(term, Has::Call)) {
        let (op, arguments) = terms.view(term);
        let counts = |side: usize| arguments.iter().filter_map(|it| heads.get(it)).map(move |counts| counts[side]);
        let most = |side| counts(side).max().unwrap_or(0);
        let sum = |side| counts(side).fold(0, u8::saturating_add);
        let counts = match op {
            _ if !terms.has(term, Has::Call) => continue,
            Op::Call(_) => [1, 0],
            Op::Not => [most(1), most(0)],
            Op::And => [most(0), sum(1)],
            Op::Or => [sum(0), most(1)],
            Op::Ite if !terms.has(arguments[0], Has::Call) => [most(0), most(1)],
            _ => return false,
        };
        heads.insert(term, counts);
    }
    clauses.iter().filter_map(|clause| heads.get(clause)).all(|counts| counts[0] <= 1)
}
