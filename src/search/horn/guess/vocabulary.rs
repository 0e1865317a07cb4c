//! What guesses about a predicate are made of: the rules' own atoms, and linear forms over its integers.

use rustc_hash::FxHashMap;

use crate::limits::{Limits, Stop};
use crate::search::horn::tidy::{Simplifier, atom_of, small_comparison};
use crate::search::horn::{Rule, System, predicate_of};
use crate::term::{FunctionId, Has, Linear, Op, Sort, TermId, TermMap, TermSet, Terms, Value};

/// Bounds on a vocabulary, which keep each question to the SMT solver small.
const MOST_ATOMS: usize = 160;
const LARGEST_ATOM: u32 = 60;
const MOST_INTEGERS: usize = 96;
const MOST_CONSTANTS: usize = 24;

/// Atoms travel this many rules from where they stand.
const HOPS: usize = 3;

/// The most parameters for which there are sums of two, of two with a factor of 2, and of three.
const MOST_FOR_PAIRS: usize = 16;
const MOST_FOR_FACTORS: usize = 6;
const MOST_FOR_TRIPLES: usize = 8;

/// `Σ coefficient · parameter`, with the parameters by position.
pub type Form = Vec<(usize, i64)>;

#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    pub parameters: Vec<TermId>,
    /// The positions of the integer parameters.
    pub integers: Vec<usize>,
    /// Formulas over the parameters. Those from nearby rules come first.
    pub atoms: Vec<TermId>,
    /// What the queries demand and what the facts give. In many protocols a part of these is inductive.
    claims: Vec<TermId>,
    /// The numbers in the rules, their neighbours and their negations, in order.
    pub thresholds: Vec<i64>,
}

/// How many terms the forms have, beyond those of the atoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    /// No forms at all, and the claims in place of the atoms.
    Claims,
    Singles,
    Pairs,
    Triples,
}

impl Vocabulary {
    /// One for each predicate of an anchored system.
    pub fn of(terms: &mut Terms, system: &System, limits: &Limits) -> Result<FxHashMap<FunctionId, Vocabulary>, Stop> {
        let thresholds = thresholds(terms, system);
        let mut all = FxHashMap::default();
        for &predicate in &system.predicates {
            let parameters = terms[predicate].parameters.clone();
            let integers = (0..parameters.len())
                .filter(|&at| terms.sort(parameters[at]) == Sort::Int)
                .take(MOST_INTEGERS)
                .collect();
            all.insert(
                predicate,
                Vocabulary { parameters, integers, thresholds: thresholds.clone(), ..Vocabulary::default() },
            );
        }
        let (queries, others): (Vec<&Rule>, Vec<&Rule>) = system.rules.iter().partition(|rule| rule.head.is_none());
        for rule in queries.iter().chain(&others) {
            limits.check()?;
            if let Some(vocabulary) = rule.source(terms).or(rule.target(terms)).and_then(|it| all.get_mut(&it)) {
                vocabulary.add_claims(terms, rule);
            }
            let atoms = atoms_of(terms, rule);
            share(terms, rule, &atoms, &mut all);
        }
        for rule in others.iter().cycle().take(HOPS * others.len()) {
            let (Some(source), Some(target), Some(head)) = (rule.source(terms), rule.target(terms), rule.head) else {
                continue;
            };
            if source != target {
                limits.check()?;
                let passed = all[&target].parameters.iter().copied().zip(terms.arguments(head).iter().copied());
                let mut before = Simplifier::new(passed);
                let mut atoms: Vec<TermId> = all[&target].atoms.iter().map(|&atom| before.term(terms, atom)).collect();
                atoms.extend(&all[&source].atoms);
                share(terms, rule, &atoms, &mut all);
            }
        }
        all.values_mut().for_each(|vocabulary| vocabulary.add_other_sorts(terms));
        Ok(all)
    }

    /// The vocabulary for a round of that breadth.
    pub fn at(&self, breadth: Breadth) -> Vocabulary {
        if breadth != Breadth::Claims {
            return self.clone();
        }
        Vocabulary { parameters: self.parameters.clone(), atoms: self.claims.clone(), ..Vocabulary::default() }
    }

    fn add_claims(&mut self, terms: &mut Terms, rule: &Rule) {
        let formula = match (rule.head, &rule.body[..]) {
            (None, [_]) => terms.not(rule.constraint),
            (Some(head), []) => {
                let pairs: Vec<_> =
                    terms.arguments(head).iter().copied().zip(self.parameters.iter().copied()).collect();
                let (free, fixed): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|&(it, _)| terms.is_variable(it));
                let given = fixed.into_iter().map(|(value, parameter)| terms.equal(parameter, value));
                let given: Vec<TermId> = given.chain([rule.constraint]).collect();
                let all = terms.and(&given);
                Simplifier::new(free).term(terms, all)
            }
            _ => return,
        };
        for claim in terms.conjuncts(formula) {
            let is_own = || terms.free_variables(&[claim]).iter().all(|variable| self.parameters.contains(variable));
            if self.claims.len() < MOST_ATOMS && is_usable(terms, claim) && is_own() {
                self.claims.push(claim);
            }
        }
    }

    fn add(&mut self, terms: &Terms, formula: TermId) {
        let atom = atom_of(terms, formula).0;
        if self.atoms.len() < MOST_ATOMS && terms.has(atom, Has::Variable) && !self.atoms.contains(&atom) {
            self.atoms.push(atom);
        }
    }

    /// Forms speak of integers alone, so the simplest relations on other sorts become atoms.
    fn add_other_sorts(&mut self, terms: &mut Terms) {
        let parameters = self.parameters.clone();
        for &parameter in parameters.iter().filter(|&&it| terms.sort(it) == Sort::Bool) {
            self.add(terms, parameter);
        }
        for (at, &left) in parameters.iter().enumerate() {
            let sort = terms.sort(left);
            let Some(order) = order_of(sort).filter(|_| self.atoms.len() < MOST_ATOMS) else { continue };
            let number = |number| Value::number(sort, number).map(|value| terms.constant(value, sort));
            let mut others: Vec<TermId> = [0, 1].into_iter().filter_map(number).collect();
            if let (Sort::BitVec(_), &[zero, one]) = (sort, &others[..]) {
                let low = terms.apply(Op::BvAnd, &[left, one]);
                let is_even = terms.equal(low, zero);
                self.add(terms, is_even);
            }
            others.extend(parameters[..at].iter().filter(|&&other| terms.sort(other) == sort));
            for sides in others.into_iter().flat_map(|other| [[left, other], [other, left]]) {
                let atom = terms.apply(order, &sides);
                self.add(terms, atom);
            }
        }
    }

    /// An atom as a form and the number that it is compared with.
    pub fn comparison(&self, terms: &Terms, atom: TermId) -> Option<(Form, i64)> {
        let Linear { coefficients, constant } = small_comparison(terms, atom)?.form;
        let term =
            |(atom, coefficient)| Some((*self.integers.iter().find(|&&at| self.parameters[at] == atom)?, coefficient));
        let mut form: Form = coefficients.into_iter().map(term).collect::<Option<_>>()?;
        form.sort_unstable();
        Some((form, constant.checked_neg()?))
    }

    /// Forms of both signs, each with the bounds that the atoms suggest for it. Shorter ones come first.
    pub fn forms(&self, terms: &Terms, breadth: Breadth) -> Vec<(Form, Vec<i64>)> {
        let mut positions: FxHashMap<Form, usize> = FxHashMap::default();
        let mut forms: Vec<(Form, Vec<i64>)> = Vec::new();
        let singles = self.integers.iter().map(|&at| (vec![(at, 1)], None));
        let written = self.atoms.iter().filter_map(|&atom| self.comparison(terms, atom));
        let sums = self.sums(breadth).into_iter().map(|form| (form, None));
        for (form, bound) in singles.chain(written.map(|(form, bound)| (form, Some(bound)))).chain(sums) {
            for sign in [1, -1] {
                let at =
                    *positions.entry(form.iter().map(|&(at, c)| (at, c * sign)).collect()).or_insert_with_key(|it| {
                        forms.push((it.clone(), Vec::new()));
                        forms.len() - 1
                    });
                forms[at].1.extend(bound.into_iter().flat_map(|bound| neighbours(bound.saturating_mul(sign))));
            }
        }
        forms
    }

    fn sums(&self, breadth: Breadth) -> Vec<Form> {
        let count = self.integers.len();
        let mut pairs: Vec<Form> = Vec::new();
        let mut longer: Vec<Form> = Vec::new();
        if breadth < Breadth::Pairs || count > MOST_FOR_PAIRS {
            return pairs;
        }
        for (skipped, &first) in self.integers.iter().enumerate() {
            for (&second, sign) in self.integers[skipped + 1..].iter().flat_map(|second| [(second, -1), (second, 1)]) {
                pairs.push(vec![(first, 1), (second, sign)]);
                if breadth == Breadth::Triples && count <= MOST_FOR_FACTORS {
                    longer.extend([vec![(first, 2), (second, sign)], vec![(first, 1), (second, 2 * sign)]]);
                }
                if breadth == Breadth::Triples && count <= MOST_FOR_TRIPLES {
                    let thirds = self.integers.iter().filter(|&&third| third > second);
                    longer.extend(
                        thirds.flat_map(|&third| [-1, 1].map(|c| vec![(first, 1), (second, sign), (third, c)])),
                    );
                }
            }
        }
        [pairs, longer].concat()
    }

    /// `form + constant`, over the parameters themselves.
    pub fn linear(&self, form: &[(usize, i64)], constant: i64) -> Linear {
        let coefficients = form.iter().filter(|(_, c)| *c != 0).map(|&(at, c)| (self.parameters[at], c)).collect();
        Linear { coefficients, constant }
    }
}

/// How to compare two values of a sort that neither forms nor truth values cover.
pub fn order_of(sort: Sort) -> Option<Op> {
    match sort {
        Sort::Int | Sort::Bool => None,
        Sort::Real => Some(Op::Le),
        Sort::BitVec(_) => Some(Op::BvUle),
        _ => Some(Op::Eq),
    }
}

fn neighbours(number: i64) -> [i64; 3] {
    [number.saturating_sub(1), number, number.saturating_add(1)]
}

fn thresholds(terms: &Terms, system: &System) -> Vec<i64> {
    let roots: Vec<TermId> = system.rules.iter().flat_map(|rule| rule.calls().chain([rule.constraint])).collect();
    let numbers = terms.postorder(&roots).into_iter().filter_map(|term| terms.value(term)?.as_i64()?.checked_abs());
    let numbers = [0, 1].into_iter().chain(numbers.take(MOST_CONSTANTS));
    let mut thresholds: Vec<i64> = numbers.flat_map(|number| [number, -number]).flat_map(neighbours).collect();
    thresholds.sort_unstable();
    thresholds.dedup();
    thresholds
}

/// The small atoms of a rule. A query also gives its whole constraint, and a fact its conjuncts.
fn atoms_of(terms: &mut Terms, rule: &Rule) -> Vec<TermId> {
    let is_atom = |&term: &TermId| {
        terms.sort(term) == Sort::Bool
            && terms.size(term) <= LARGEST_ATOM
            && !matches!(terms.op(term), Op::Call(_))
            && terms.arguments(term).iter().all(|&argument| terms.sort(argument) != Sort::Bool)
    };
    let roots: Vec<TermId> = [rule.constraint].into_iter().chain(rule.head).collect();
    let mut atoms: Vec<TermId> = terms.postorder(&roots).into_iter().filter(is_atom).collect();
    if rule.head.is_none() {
        atoms.insert(0, rule.constraint);
    }
    if rule.head.is_none() || rule.body.is_empty() {
        atoms.extend(terms.conjuncts(rule.constraint));
    }
    atoms.retain(|&atom| is_usable(terms, atom));
    atoms
}

/// Whether a formula can be evaluated in every state, and may be part of an answer.
fn is_usable(terms: &Terms, formula: TermId) -> bool {
    !terms.has(formula, Has::Quantifier) && !terms.has(formula, Has::Partial)
}

/// Gives each predicate of `rule` those `atoms` whose variables are all among its arguments.
fn share(terms: &mut Terms, rule: &Rule, atoms: &[TermId], all: &mut FxHashMap<FunctionId, Vocabulary>) {
    for call in rule.calls() {
        let Some(vocabulary) = all.get_mut(&predicate_of(terms, call)) else { continue };
        let pairs = terms.arguments(call).iter().copied().zip(vocabulary.parameters.iter().copied());
        let renaming: TermMap<TermId> = pairs.filter(|&(argument, _)| terms.is_variable(argument)).collect();
        let passed: TermSet = renaming.keys().copied().collect();
        let mut renamer = Simplifier::new(renaming);
        for &atom in atoms {
            if vocabulary.atoms.len() < MOST_ATOMS && terms.free_variables(&[atom]).iter().all(|it| passed.contains(it))
            {
                let renamed = renamer.term(terms, atom);
                vocabulary.add(terms, renamed);
            }
        }
    }
}
