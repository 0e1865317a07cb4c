//! Brings a rule close to a guarded assignment.
//!
//! The arguments of the first call in the body become the predicate's own parameters. Every other variable is
//! *local*, and is replaced by its definition where an equation gives one.

use super::Rule;
use crate::eval::fold;
use crate::limits::{Limits, Stop};
use crate::term::{Comparison, Linear, Op, Relation, Sort, TermId, TermMap, TermSet, Terms};

/// Each pass follows one link of a chain of definitions. Locals that are left do no harm.
const MOST_PASSES: usize = 48;

/// Collecting a sum takes time quadratic in its size, so it is done for small terms, and for so many nodes in a pass.
const LARGEST_SUM: u32 = 100;
const MOST_COLLECTED: u32 = 50_000;

/// Substitutes and simplifies at once, and never visits a branch that the substitution decides.
pub struct Simplifier {
    done: TermMap<TermId>,
    collected: u32,
}

impl Simplifier {
    pub fn new(replacements: impl IntoIterator<Item = (TermId, TermId)>) -> Simplifier {
        Simplifier { done: replacements.into_iter().collect(), collected: 0 }
    }

    pub fn rule(&mut self, terms: &mut Terms, rule: &Rule) -> Rule {
        rule.map(|term| self.term(terms, term))
    }

    pub fn term(&mut self, terms: &mut Terms, term: TermId) -> TermId {
        if let Some(&known) = self.done.get(&term) {
            return known;
        }
        let mut arguments = terms.arguments(term).to_vec();
        let simple = match terms.op(term) {
            _ if arguments.is_empty() => return term,
            op @ (Op::And | Op::Or) => self.junction(terms, op, &arguments),
            Op::Ite => self.choice(terms, &arguments),
            _ => {
                arguments.iter_mut().for_each(|argument| *argument = self.term(terms, *argument));
                self.rebuild(terms, term, &mut arguments)
            }
        };
        self.done.insert(term, simple);
        simple
    }

    fn junction(&mut self, terms: &mut Terms, op: Op, operands: &[TermId]) -> TermId {
        let mut kept = Vec::new();
        for &operand in operands {
            let operand = self.term(terms, operand);
            if terms.truth(operand) == Some(op == Op::Or) {
                return operand;
            }
            kept.push(operand);
        }
        terms.junction(op, &kept)
    }

    fn choice(&mut self, terms: &mut Terms, arguments: &[TermId]) -> TermId {
        let condition = self.term(terms, arguments[0]);
        if let Some(truth) = terms.truth(condition) {
            return self.term(terms, arguments[if truth { 1 } else { 2 }]);
        }
        let (then, otherwise) = (self.term(terms, arguments[1]), self.term(terms, arguments[2]));
        terms.ite(condition, then, otherwise)
    }

    fn may_collect(&mut self, terms: &Terms, term: TermId) -> bool {
        let is_affordable = terms.size(term) <= LARGEST_SUM && self.collected < MOST_COLLECTED;
        self.collected += if is_affordable { terms.size(term) } else { 0 };
        is_affordable
    }

    /// `term`'s operator over simple arguments. Comparisons that mean the same, or the opposite, share one atom.
    fn rebuild(&mut self, terms: &mut Terms, term: TermId, arguments: &mut [TermId]) -> TermId {
        match (terms.op(term), &*arguments) {
            (Op::Not, &[operand]) => return terms.not(operand),
            (Op::Eq, &[left, right]) if left == right => return terms.bool(true),
            (Op::Eq, &[known, other]) | (Op::Eq, &[other, known]) if terms.truth(known).is_some() => {
                return if terms.truth(known) == Some(true) { other } else { terms.not(other) };
            }
            (Op::Call(_), _) => {
                for argument in arguments.iter_mut() {
                    if !terms.is_variable(*argument) && self.may_collect(terms, *argument) {
                        *argument = Linear::of(terms, *argument).map_or(*argument, |form| form.to_term(terms));
                    }
                }
            }
            _ => {}
        }
        let rebuilt = terms.with_arguments(term, arguments);
        if arguments.iter().all(|&argument| terms.value(argument).is_some()) {
            return fold(terms, &[rebuilt])[0];
        }
        if terms.sort(rebuilt) != Sort::Bool || !self.may_collect(terms, rebuilt) {
            return rebuilt;
        }
        Comparison::of(terms, rebuilt).map_or(rebuilt, |comparison| literal(terms, &comparison))
    }
}

/// [`Comparison::of`], for formulas that are small enough.
pub fn small_comparison(terms: &Terms, formula: TermId) -> Option<Comparison> {
    (terms.size(formula) <= LARGEST_SUM).then(|| Comparison::of(terms, formula))?
}

/// The comparison as an atom whose first coefficient is positive, or as the negation of one.
pub fn literal(terms: &mut Terms, comparison: &Comparison) -> TermId {
    let starts_negative = comparison.form.coefficients.values().next().is_some_and(|&first| first < 0);
    match comparison.negated().filter(|_| starts_negative) {
        Some(opposite) => {
            let atom = opposite.to_term(terms);
            terms.not(atom)
        }
        None => comparison.to_term(terms),
    }
}

/// Formulas whose disjunction is `formula`.
pub fn disjuncts(terms: &mut Terms, formula: TermId) -> Vec<TermId> {
    if let (Op::Ite, &[condition, then, otherwise]) = terms.view(formula) {
        let denied = terms.not(condition);
        return vec![terms.and(&[condition, then]), terms.and(&[denied, otherwise])];
    }
    let denial = terms.not(formula);
    terms.conjuncts(denial).into_iter().map(|conjunct| terms.not(conjunct)).collect()
}

/// A literal's atom, and the value that the literal gives it.
pub fn atom_of(terms: &Terms, literal: TermId) -> (TermId, bool) {
    if let (Op::Not, &[atom]) = terms.view(literal) { (atom, false) } else { (literal, true) }
}

impl Rule {
    /// The same rule, with the predicate's parameters as the arguments of the first call in the body.
    pub fn anchored(&self, terms: &mut Terms) -> Rule {
        let Some(source) = self.source(terms) else { return Simplifier::new([]).rule(terms, self) };
        let parameters = terms[source].parameters.clone();
        let own: TermSet = parameters.iter().copied().collect();
        if self.variables(terms).iter().any(|variable| own.contains(variable)) {
            return self.renamed(terms).anchored(terms);
        }
        let mut renaming = TermMap::default();
        let mut conditions = vec![self.constraint];
        for (&parameter, argument) in parameters.iter().zip(terms.arguments(self.body[0]).to_vec()) {
            if terms.is_variable(argument) && !renaming.contains_key(&argument) {
                renaming.insert(argument, parameter);
            } else {
                conditions.push(terms.equal(parameter, argument));
            }
        }
        let mut rule = Rule { constraint: terms.and(&conditions), ..self.clone() };
        rule.body[0] = terms.apply(Op::Call(source), &parameters);
        Simplifier::new(renaming).rule(terms, &rule)
    }

    /// The variables that are not local, in an anchored rule.
    pub fn state(&self, terms: &Terms) -> TermSet {
        self.body.first().map(|&call| terms.free_variables(&[call]).into_iter().collect()).unwrap_or_default()
    }

    /// An anchored rule with as few locals as equations allow, or `None` if it plainly says nothing.
    pub fn settled(mut self, terms: &mut Terms, limits: &Limits) -> Result<Option<Rule>, Stop> {
        let state = self.state(terms);
        for _ in 0..MOST_PASSES {
            limits.check()?;
            let conjuncts = terms.conjuncts(self.constraint);
            let definitions = definitions(terms, &conjuncts, &state, limits)?;
            if !definitions.is_empty() {
                self = Simplifier::new(definitions).rule(terms, &self);
                continue;
            }
            let propagated = propagate(terms, &conjuncts);
            if std::mem::replace(&mut self.constraint, propagated) == propagated {
                break;
            }
        }
        self.drop_free_choices(terms, &state, limits)?;
        let is_tautology = self.head.is_some_and(|head| self.body.contains(&head));
        Ok((terms.truth(self.constraint) != Some(false) && !is_tautology).then_some(self))
    }

    /// Drops each inequality that can be met by the choice of a local that nothing else mentions.
    fn drop_free_choices(&mut self, terms: &mut Terms, state: &TermSet, limits: &Limits) -> Result<(), Stop> {
        if self.variables(terms).iter().all(|variable| state.contains(variable)) {
            return Ok(());
        }
        let mut conjuncts = terms.conjuncts(self.constraint);
        let roots: Vec<TermId> = self.calls().chain(self.via.iter().copied()).chain(conjuncts.clone()).collect();
        let mut uses: TermMap<usize> = TermMap::default();
        for root in roots {
            limits.tick(terms.size(root) as usize)?;
            terms.free_variables(&[root]).into_iter().for_each(|variable| *uses.entry(variable).or_default() += 1);
        }
        conjuncts.retain(|&conjunct| {
            let Some(Comparison { form, .. }) = small_comparison(terms, atom_of(terms, conjunct).0) else {
                return true;
            };
            terms.op(conjunct) == Op::Eq
                || !form.coefficients.keys().all(|&atom| terms.is_variable(atom))
                || form.coefficients.keys().all(|variable| uses.get(variable) != Some(&1))
        });
        self.constraint = terms.and(&conjuncts);
        Ok(())
    }
}

/// Definitions of locals, none of which mentions a local that another defines.
fn definitions(
    terms: &mut Terms,
    conjuncts: &[TermId],
    state: &TermSet,
    limits: &Limits,
) -> Result<TermMap<TermId>, Stop> {
    let mut found = TermMap::default();
    let mut used = TermSet::default();
    for &conjunct in conjuncts {
        limits.tick(LARGEST_SUM as usize)?;
        let is_open =
            |variable| !state.contains(&variable) && !used.contains(&variable) && !found.contains_key(&variable);
        let Some((variable, value)) = definition(terms, conjunct, is_open) else { continue };
        limits.tick(terms.size(value) as usize)?;
        let mentioned = terms.free_variables(&[value]);
        if mentioned.iter().all(|other| *other != variable && !found.contains_key(other)) {
            used.extend(mentioned);
            found.insert(variable, value);
        }
    }
    Ok(found)
}

/// `conjunct` solved for a variable that `is_open`.
fn definition(terms: &mut Terms, conjunct: TermId, is_open: impl Fn(TermId) -> bool) -> Option<(TermId, TermId)> {
    let is_open = |terms: &Terms, term| terms.is_variable(term) && is_open(term);
    let (atom, truth) = atom_of(terms, conjunct);
    match terms.view(atom) {
        _ if is_open(terms, atom) => Some((atom, terms.bool(truth))),
        (Op::Eq, &[variable, value]) | (Op::Eq, &[value, variable])
            if is_open(terms, variable) && (truth || terms.sort(value) == Sort::Bool) =>
        {
            Some((variable, if truth { value } else { terms.not(value) }))
        }
        _ => {
            let form = small_comparison(terms, conjunct).filter(|it| it.relation == Relation::Zero)?.form;
            let (&variable, &sign) =
                form.coefficients.iter().find(|&(&atom, c)| c.abs() == 1 && is_open(terms, atom))?;
            Some((variable, Linear::atom(variable).plus(-sign, &form)?.to_term(terms)))
        }
    }
}

/// The conjunction, with its literals assumed inside its other parts.
fn propagate(terms: &mut Terms, conjuncts: &[TermId]) -> TermId {
    let is_compound = |terms: &Terms, term| matches!(terms.op(atom_of(terms, term).0), Op::And | Op::Or | Op::Ite);
    let mut assumed = TermMap::default();
    for &conjunct in conjuncts {
        if !is_compound(terms, conjunct) {
            let (atom, truth) = atom_of(terms, conjunct);
            let truth = terms.bool(truth);
            if assumed.insert(atom, truth).is_some_and(|earlier| earlier != truth) {
                return terms.bool(false);
            }
        }
    }
    let mut simplifier = Simplifier::new(assumed);
    let simplify = |&part: &TermId| if is_compound(terms, part) { simplifier.term(terms, part) } else { part };
    let parts: Vec<TermId> = conjuncts.iter().map(simplify).collect();
    terms.and(&parts)
}
