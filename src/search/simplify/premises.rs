//! Removes the universal variables that a clause's premises define: `x = t ⇒ P(x)` holds just when `P(t)` does.

use crate::eval::fold;
use crate::search::sum::isolate;
use crate::term::{Has, Op, TermId, TermMap, TermSet, Terms};

/// Each round removes the variables that do not depend on each other.
const MOST_ROUNDS: usize = 16;

/// A larger equation is not solved, which keeps a round linear in the clause.
const LARGEST_EQUATION: u32 = 200;

/// A clause that is valid exactly when `clause` is, whatever the functions and the `kept` variables are.
///
/// If no variable can be removed, it is `clause` itself.
pub fn without_defined_variables(terms: &mut Terms, clause: TermId, kept: &TermSet) -> TermId {
    let (mut failure, mut result) = (terms.not(clause), clause);
    for _ in 0..MOST_ROUNDS {
        let premises = terms.conjuncts(failure);
        if premises.len() < 2 {
            break;
        }
        let values = definitions(terms, &premises, kept);
        let simpler =
            if values.is_empty() { propagate(terms, &premises) } else { terms.replace_all(&premises, &values) };
        if simpler == premises {
            break;
        }
        let denials: Vec<TermId> = fold(terms, &simpler).into_iter().map(|premise| terms.not(premise)).collect();
        let whole = terms.or(&denials);
        failure = terms.not(whole);
        if !values.is_empty() || result != clause {
            result = whole;
        }
    }
    result
}

/// Values for variables, none of which mentions another of them.
fn definitions(terms: &mut Terms, premises: &[TermId], kept: &TermSet) -> TermMap<TermId> {
    let (mut values, mut mentioned) = (TermMap::default(), TermSet::default());
    for &premise in premises {
        let (left, right) = match terms.view(premise) {
            (Op::Eq, &[left, right]) => (left, right),
            (Op::Not, &[flag]) if terms.is_variable(flag) => (flag, terms.bool(false)),
            (Op::Variable(_), _) => (premise, terms.bool(true)),
            _ => continue,
        };
        if terms.has(premise, Has::Call)
            || terms.has(premise, Has::Quantifier)
            || terms.size(premise) > LARGEST_EQUATION
        {
            continue;
        }
        let variables = terms.free_variables(&[premise]);
        if variables.iter().any(|variable| values.contains_key(variable)) {
            continue;
        }
        // A variable that stands alone needs no solving.
        let alone = [left, right].into_iter().filter(|&side| terms.is_variable(side));
        let mut open: Vec<TermId> = alone.chain(variables.iter().copied()).collect();
        open.retain(|variable| !kept.contains(variable) && !mentioned.contains(variable));
        let solved = open.into_iter().take(4).find_map(|own| Some((own, isolate(terms, left, right, own)?)));
        if let Some((variable, value)) = solved {
            values.insert(variable, value);
            mentioned.extend(variables);
        }
    }
    values
}

/// Uses each premise inside the others, and splits equations between constructed values.
fn propagate(terms: &mut Terms, premises: &[TermId]) -> Vec<TermId> {
    let core = |terms: &Terms, premise| if let (Op::Not, &[inner]) = terms.view(premise) { inner } else { premise };
    let truths: TermMap<TermId> =
        premises.iter().map(|&premise| (core(terms, premise), terms.bool(core(terms, premise) == premise))).collect();
    let parts: Vec<TermId> =
        premises.iter().flat_map(|&premise| terms.arguments(core(terms, premise))).copied().collect();
    let mut parts = terms.replace_all(&parts, &truths).into_iter();
    let rebuild = |&premise: &TermId| {
        let core = core(terms, premise);
        let arguments: Vec<TermId> = parts.by_ref().take(terms.arguments(core).len()).collect();
        let rebuilt = terms.with_arguments(core, &arguments);
        if core == premise { by_fields(terms, rebuilt) } else { terms.not(rebuilt) }
    };
    premises.iter().map(rebuild).collect()
}

/// `x = C(a, b)` as `first(x) = a ∧ second(x) = b`, for a datatype with one constructor.
fn by_fields(terms: &mut Terms, premise: TermId) -> TermId {
    let (Op::Eq, &[left, right]) = terms.view(premise) else { return premise };
    let (whole, built) = if matches!(terms.op(right), Op::Construct(_)) { (left, right) } else { (right, left) };
    let Op::Construct(constructor) = terms.op(built) else { return premise };
    if terms[terms[constructor].datatype].constructors.len() > 1 {
        return premise;
    }
    let parts = terms.arguments(built).to_vec();
    let equate = |(at, part): (usize, TermId)| {
        let field = terms.apply(Op::Field(constructor, at as u32), &[whole]);
        terms.equal(field, part)
    };
    let equations: Vec<TermId> = parts.into_iter().enumerate().map(equate).collect();
    terms.and(&equations)
}
