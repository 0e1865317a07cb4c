//! The conditions that a function's pieces are likely to split on, read from the paths of the problem.

use super::paths::{Path, is_connective};
use crate::eval::fold;
use crate::term::{Comparison, FunctionId, Has, Linear, Op, Relation, Sort, TermId, TermSet, Terms};

/// The conditions kept up to the end of each tier.
const MOST_CONDITIONS: [usize; 3] = [12, 24, 48];

/// The paths that are read, and the atoms in each.
const MOST_READ: usize = 64;

/// The steps of a loop that are followed ahead.
const MOST_STEPS: usize = 8;

/// The literals that a parameter is compared with.
const MOST_LITERALS: usize = 6;

/// Where conditions come from. Each tier has those before it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// The problem's own atoms.
    Stated,
    /// Whether those hold a step later, and whether a step makes a guard or a variable grow.
    Derived,
    /// Comparisons of the parameters with each other and with literals.
    Generic,
}

/// One path through a loop, over a function's parameters.
struct Step {
    guard: TermId,
    next: Vec<TermId>,
}

pub struct Conditions {
    parameters: Vec<TermId>,
    /// Whether the grammar has `div` or `mod`.
    may_divide: bool,
    /// No two are the same or opposite, as far as linear forms tell.
    all: Vec<TermId>,
    ends: Vec<usize>,
    steps: Vec<Step>,
}

impl Conditions {
    pub fn of(
        terms: &mut Terms,
        function: FunctionId,
        paths: &[Path],
        literals: &[TermId],
        may_divide: bool,
    ) -> Conditions {
        let parameters = terms[function].parameters.clone();
        let mut conditions =
            Conditions { parameters, may_divide, all: Vec::new(), ends: Vec::new(), steps: Vec::new() };
        for path in paths.iter().take(MOST_READ) {
            conditions.read(terms, Op::Call(function), path);
        }
        conditions.ends.push(conditions.all.len());
        conditions.derive(terms);
        conditions.ends.push(conditions.all.len());
        conditions.compare_parameters(terms, literals);
        conditions.ends.push(conditions.all.len());
        conditions
    }

    pub fn up_to(&self, tier: Tier) -> &[TermId] {
        &self.all[..self.ends[tier as usize]]
    }

    /// Whether the problem relates the function before and after a step.
    pub fn has_loop(&self) -> bool {
        !self.steps.is_empty()
    }

    /// For each n from 1 to `count`, a condition that holds if a loop that can make n - 1 steps can make n.
    pub fn lasts(&self, terms: &mut Terms, count: usize) -> Vec<TermId> {
        let mut lasts = terms.bool(true);
        let longer = |_| {
            let through = |step: &Step| {
                let later = terms.substitute(lasts, &self.parameters, &step.next);
                let later = if self.is_usable(terms, later) { later } else { terms.bool(true) };
                terms.and(&[step.guard, later])
            };
            let ways: Vec<TermId> = self.steps.iter().map(through).collect();
            let known = terms.conjuncts(lasts);
            lasts = terms.or(&ways);
            let mut news = terms.conjuncts(lasts);
            news.retain(|conjunct| !known.contains(conjunct));
            terms.and(&news)
        };
        (0..count).map(longer).collect()
    }

    /// Whether `term` is linear, and a function of the parameters alone.
    fn is_usable(&self, terms: &Terms, term: TermId) -> bool {
        let is_foreign = [Has::Call, Has::Quantifier, Has::Uninterpreted].iter().any(|&what| terms.has(term, what));
        let divides = |part: TermId| matches!(terms.op(part), Op::Div | Op::Mod);
        !is_foreign
            && terms.free_variables(&[term]).iter().all(|variable| self.parameters.contains(variable))
            && !terms.is_nonlinear(&[term])
            && (self.may_divide || !terms.postorder(&[term]).into_iter().any(divides))
    }

    fn read(&mut self, terms: &mut Terms, op: Op, path: &Path) {
        if let Some((state, nexts)) = path.step(terms, op).filter(|_| self.steps.len() < MOST_STEPS) {
            let mut over_parameters = |term: TermId| terms.substitute(term, state, &self.parameters);
            let next = nexts[0].iter().copied().map(&mut over_parameters).collect();
            let guards = path.guards(terms).into_iter().map(|guard| terms.substitute(guard, state, &self.parameters));
            let guards: Vec<TermId> =
                guards.collect::<Vec<_>>().into_iter().filter(|&own| self.is_usable(terms, own)).collect();
            self.steps.push(Step { guard: terms.and(&guards), next });
        }
        if self.is_full() {
            return;
        }
        let mut atoms = terms.postorder(&path.facts);
        atoms.retain(|&atom| {
            terms.sort(atom) == Sort::Bool && !is_connective(terms, atom) && !terms.has(atom, Has::Call)
        });
        atoms.truncate(MOST_READ);
        let is_plain =
            |&call: &TermId| terms.op(call) == op && terms.arguments(call).iter().any(|&own| terms.is_variable(own));
        let calls = terms.calls(&path.facts).into_iter().filter(is_plain);
        let Some(call) = calls.min_by_key(|&call| terms.arguments(call) != path.state) else { return };
        let pairs = terms.arguments(call).iter().copied().zip(self.parameters.iter().copied());
        let names = pairs.filter(|&(argument, _)| terms.value(argument).is_none()).collect();
        for atom in terms.replace_all(&atoms, &names) {
            let atom = linearised(terms, atom);
            self.add(terms, atom);
        }
    }

    fn derive(&mut self, terms: &mut Terms) {
        let stated = self.all.clone();
        let mut measures: Vec<Linear> =
            stated.iter().filter_map(|&own| Some(Comparison::of(terms, own)?.form)).collect();
        measures.extend(self.parameters.iter().filter_map(|&parameter| Linear::of(terms, parameter)));
        for next in self.steps.iter().map(|step| step.next.clone()).collect::<Vec<_>>() {
            for &condition in &stated {
                let later = terms.substitute(condition, &self.parameters, &next);
                // A guard that only shifts tells nothing new.
                let slope = |condition| Comparison::of(terms, condition).map(|own| own.form.coefficients);
                if slope(later).is_none() || slope(later) != slope(condition) {
                    self.add(terms, later);
                }
            }
            for measure in &measures {
                let now = measure.to_term(terms);
                let later = terms.substitute(now, &self.parameters, &next);
                let stays = terms.equal(later, now);
                self.add(terms, stays);
            }
        }
    }

    fn compare_parameters(&mut self, terms: &mut Terms, literals: &[TermId]) {
        let parameters = self.parameters.clone();
        let mut comparands: Vec<TermId> = Vec::new();
        for &parameter in &parameters {
            let zero = terms.simplest_value(terms.sort(parameter));
            comparands.extend(zero.and_then(|zero| terms.literal(&zero, terms.sort(parameter))));
        }
        comparands.extend(parameters.iter().chain(literals.iter().take(MOST_LITERALS)));
        let mut seen = TermSet::default();
        for other in comparands.into_iter().filter(|&other| seen.insert(other)) {
            for &parameter in &parameters {
                let ops: &[Op] = match terms.sort(parameter) {
                    sort if sort != terms.sort(other) || parameter == other || self.is_full() => &[],
                    Sort::Real => &[Op::Le, Op::Lt],
                    Sort::BitVec(_) if terms.is_variable(other) => &[Op::Eq, Op::BvUle],
                    Sort::BitVec(_) => &[Op::Eq, Op::BvUle, Op::BvUlt],
                    _ => &[Op::Eq],
                };
                for &op in ops {
                    let sides =
                        if op == Op::Eq { [parameter.min(other), parameter.max(other)] } else { [parameter, other] };
                    let comparison = terms.apply(op, &sides);
                    self.add(terms, comparison);
                }
            }
        }
    }

    fn is_full(&self) -> bool {
        self.all.len() >= MOST_CONDITIONS[self.ends.len()]
    }

    /// Adds an atom. An equation of integers becomes its two inequalities.
    fn add(&mut self, terms: &mut Terms, atom: TermId) {
        let atom = fold(terms, &[atom])[0];
        let comparisons = match Comparison::of(terms, atom) {
            Some(Comparison { form, relation: Relation::Zero }) => {
                let sides = [form.scaled(-1), Some(form)].into_iter().flatten();
                sides.map(|side| Comparison::new(side, Relation::AtMostZero)).collect()
            }
            other => Vec::from_iter(other),
        };
        let mut pairs: Vec<[TermId; 2]> = Vec::from_iter(comparisons.is_empty().then_some([atom; 2]));
        for comparison in comparisons {
            pairs.extend(comparison.negated().map(|opposite| [comparison.to_term(terms), opposite.to_term(terms)]));
        }
        for pair in pairs {
            let is_new = !pair.iter().any(|own| self.all.contains(own));
            if is_new && !self.is_full() && terms.has(pair[0], Has::Variable) && self.is_usable(terms, pair[0]) {
                self.all.push(pair[0]);
            }
        }
    }
}

/// A comparison with each product of variables replaced by one of them: what bounds `a·a` also bounds `a`.
fn linearised(terms: &mut Terms, atom: TermId) -> TermId {
    let Some(Comparison { form, relation }) = Comparison::of(terms, atom) else { return atom };
    let mut linear = Some(Linear::constant(form.constant));
    for (&summand, &coefficient) in &form.coefficients {
        let factor = terms.free_variables(&[summand]).first().copied().filter(|_| terms.op(summand) == Op::Mul);
        let (scale, summand) = factor.map_or((coefficient, summand), |factor| (coefficient.signum(), factor));
        linear = linear.and_then(|linear| linear.plus(scale, &Linear::atom(summand)));
    }
    linear.map_or(atom, |linear| Comparison::new(linear, relation).to_term(terms))
}
