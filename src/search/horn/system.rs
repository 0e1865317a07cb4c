//! Horn clauses as rules, and how they are read from a problem's clauses.

use crate::term::{FunctionId, Has, Op, Problem, TermId, Terms};

/// Reading gives up after this many steps, since distributing `or` over `and` can be exponential.
const MOST_WORK: usize = 1 << 20;

/// `body ∧ constraint → head`, for all values of the variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// Calls of predicates.
    pub body: Vec<TermId>,
    pub constraint: TermId,
    /// A call. A query has none: its body must never hold.
    pub head: Option<TermId>,
    /// The calls of inlined predicates that the rule passes through, in order.
    pub via: Vec<TermId>,
}

#[derive(Clone, Debug, Default)]
pub struct System {
    pub predicates: Vec<FunctionId>,
    pub rules: Vec<Rule>,
}

pub fn predicate_of(terms: &Terms, call: TermId) -> FunctionId {
    let Op::Call(predicate) = terms.op(call) else { unreachable!("a rule's atoms are calls") };
    predicate
}

/// `formula`, which is over a predicate's parameters, at the arguments of a call of that predicate.
pub fn at_call(terms: &mut Terms, formula: TermId, call: TermId) -> TermId {
    let parameters = terms[predicate_of(terms, call)].parameters.clone();
    let arguments = terms.arguments(call).to_vec();
    terms.substitute(formula, &parameters, &arguments)
}

impl Rule {
    /// The predicate of the first call in the body.
    pub fn source(&self, terms: &Terms) -> Option<FunctionId> {
        self.body.first().map(|&call| predicate_of(terms, call))
    }

    pub fn target(&self, terms: &Terms) -> Option<FunctionId> {
        self.head.map(|call| predicate_of(terms, call))
    }

    pub fn reads(&self, terms: &Terms, predicate: FunctionId) -> bool {
        self.body.iter().any(|&call| predicate_of(terms, call) == predicate)
    }

    /// The body's calls, then the head.
    pub fn calls(&self) -> impl Iterator<Item = TermId> {
        self.body.iter().copied().chain(self.head)
    }

    pub fn variables(&self, terms: &Terms) -> Vec<TermId> {
        let roots: Vec<TermId> = self.calls().chain([self.constraint]).chain(self.via.iter().copied()).collect();
        terms.free_variables(&roots)
    }

    /// The rule with `change` applied to its constraint and to each call.
    pub fn map(&self, mut change: impl FnMut(TermId) -> TermId) -> Rule {
        Rule {
            body: self.body.iter().map(|&call| change(call)).collect(),
            constraint: change(self.constraint),
            head: self.head.map(&mut change),
            via: self.via.iter().map(|&call| change(call)).collect(),
        }
    }

    /// The rule with each of `old` replaced by its partner in `new`.
    pub fn substitute(&self, terms: &mut Terms, old: &[TermId], new: &[TermId]) -> Rule {
        self.map(|term| terms.substitute(term, old, new))
    }

    /// The rule over fresh variables.
    pub fn renamed(&self, terms: &mut Terms) -> Rule {
        let old = self.variables(terms);
        let new: Vec<TermId> = old.iter().map(|&variable| terms.fresh_copy(variable)).collect();
        self.substitute(terms, &old, &new)
    }

    pub fn and(&self, terms: &mut Terms, condition: TermId) -> Rule {
        Rule { constraint: terms.and(&[self.constraint, condition]), ..self.clone() }
    }
}

impl System {
    /// The rules that mean the same as the problem's clauses, if those are Horn clauses.
    pub fn of(terms: &mut Terms, problem: &Problem) -> Option<System> {
        let mut work = MOST_WORK;
        let mut rules = Vec::new();
        for &clause in &problem.clauses {
            rules.extend(rules_of(terms, clause, true, &mut work)?);
        }
        Some(System { predicates: problem.functions.clone(), rules })
    }

    /// Whether no rule has two calls in its body.
    pub fn is_linear(&self) -> bool {
        self.rules.iter().all(|rule| rule.body.len() <= 1)
    }
}

/// Rules that together say that `formula` has the value `truth`.
fn rules_of(terms: &mut Terms, formula: TermId, truth: bool, work: &mut usize) -> Option<Vec<Rule>> {
    *work = work.checked_sub(1)?;
    let contradiction = Rule { body: Vec::new(), constraint: terms.bool(true), head: None, via: Vec::new() };
    if !terms.has(formula, Has::Call) {
        let constraint = if truth { terms.not(formula) } else { formula };
        return Some(vec![Rule { constraint, ..contradiction }]);
    }
    let (op, operands) = (terms.op(formula), terms.arguments(formula).to_vec());
    match (op, truth) {
        (Op::Call(_), true) => Some(vec![Rule { head: Some(formula), ..contradiction }]),
        (Op::Call(_), false) => Some(vec![Rule { body: vec![formula], ..contradiction }]),
        (Op::Not, _) => rules_of(terms, operands[0], !truth, work),
        (Op::And, true) | (Op::Or, false) => {
            let parts: Option<Vec<_>> = operands.iter().map(|&operand| rules_of(terms, operand, truth, work)).collect();
            Some(parts?.concat())
        }
        (Op::Or, true) | (Op::And, false) => {
            let (calling, plain): (Vec<TermId>, _) = operands.iter().partition(|&&it| terms.has(it, Has::Call));
            let plain = terms.junction(op, &plain);
            calling.iter().try_fold(rules_of(terms, plain, truth, work)?, |rules, &operand| {
                let others = rules_of(terms, operand, truth, work)?;
                *work = work.checked_sub(rules.len() * others.len())?;
                let pairs = rules.iter().flat_map(|rule| others.iter().map(move |other| (rule, other)));
                pairs.map(|(rule, other)| either(terms, rule, other)).collect()
            })
        }
        (Op::Ite, _) if !terms.has(operands[0], Has::Call) => {
            let mut rules = Vec::new();
            for (condition, branch) in [(operands[0], operands[1]), (terms.not(operands[0]), operands[2])] {
                rules.extend(rules_of(terms, branch, truth, work)?.iter().map(|rule| rule.and(terms, condition)));
            }
            Some(rules)
        }
        _ => None,
    }
}

/// The disjunction of two rules, unless it has two heads.
fn either(terms: &mut Terms, first: &Rule, second: &Rule) -> Option<Rule> {
    if first.head.zip(second.head).is_some_and(|(one, other)| one != other) {
        return None;
    }
    let mut rule = first.and(terms, second.constraint);
    rule.body.extend(second.body.iter().filter(|call| !first.body.contains(call)));
    Some(Rule { head: first.head.or(second.head), ..rule })
}
