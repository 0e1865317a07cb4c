//! A smaller system that stands in for the one posed, and the way back for its models and its facts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::replay::Fact;
use super::tidy::Simplifier;
use super::{System, inline, slice, split};
use crate::limits::{Limits, Stop};
use crate::term::{Function, FunctionId, Has, Op, TermId, Terms};

/// A predicate, where some of its parameters have literal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub predicate: FunctionId,
    pub fixed: Vec<(TermId, TermId)>,
}

/// The place in the posed system that each derived predicate describes.
#[derive(Debug, Default)]
pub struct Origins(FxHashMap<FunctionId, Place>);

impl Origins {
    /// A new predicate for `place`. It shares the parameters at the `kept` positions, so formulas need no renaming.
    pub fn derive(&mut self, terms: &mut Terms, place: &Place, kept: &[usize]) -> FunctionId {
        let old = &terms[place.predicate];
        let parameters = kept.iter().map(|&at| old.parameters[at]).collect();
        let new = terms.add_function(Function { name: old.name.clone(), parameters, sort: old.sort, grammar: None });
        let mut origin = self.of(place.predicate);
        origin.fixed.extend(&place.fixed);
        self.0.insert(new, origin);
        new
    }

    fn of(&self, predicate: FunctionId) -> Place {
        self.0.get(&predicate).cloned().unwrap_or(Place { predicate, fixed: Vec::new() })
    }
}

/// A model of `system` gives one of `posed`. A path to a query of `system` nearly always gives one too.
#[derive(Debug)]
pub struct Reduced {
    pub posed: System,
    pub system: System,
    origins: Origins,
    inlined: Vec<(FunctionId, TermId)>,
}

impl Reduced {
    /// The system as it is.
    pub fn identity(posed: System) -> Reduced {
        Reduced { system: posed.clone(), posed, origins: Origins::default(), inlined: Vec::new() }
    }

    /// Slices, splits by location, and inlines. The rules of the result are anchored.
    ///
    /// Unless it `is_exact`, it drops temporaries too, which can make a safe system unsafe.
    pub fn of(terms: &mut Terms, posed: System, is_exact: bool, limits: &Limits) -> Result<Reduced, Stop> {
        let mut origins = Origins::default();
        let mut system = if is_exact { posed.clone() } else { slice::without_temporaries(terms, &posed, &mut origins) };
        for rule in &mut system.rules {
            limits.check()?;
            *rule = rule.anchored(terms);
        }
        if let Some(split) = split::by_location(terms, &system, &mut origins, limits)? {
            system = split;
        } else {
            for rule in std::mem::take(&mut system.rules) {
                let Some(rule) = rule.settled(terms, limits)? else { continue };
                system.rules.extend(split::cases(terms, rule.clone(), &[], limits)?.unwrap_or(vec![rule]));
            }
        }
        slice::drop_idle_rules(terms, &mut system, limits)?;
        let mut system = slice::without_dead_parameters(terms, &system, &mut origins, limits)?;
        let mut seen = FxHashSet::default();
        system
            .rules
            .retain(|rule| rule.head.is_none_or(|head| !rule.body.contains(&head)) && seen.insert(rule.clone()));
        let inlined = inline::inline(terms, &mut system, limits)?;
        Ok(Reduced { posed, system, origins, inlined })
    }

    /// One formula for each posed predicate, from one for each predicate of `system`.
    pub fn model(&self, terms: &mut Terms, formulas: &[TermId], limits: &Limits) -> Result<Vec<TermId>, Stop> {
        let limits = limits.with_grace(super::GRACE);
        let mut meanings: FxHashMap<FunctionId, TermId> =
            self.system.predicates.iter().copied().zip(formulas.iter().copied()).collect();
        for &(predicate, formula) in self.inlined.iter().rev() {
            limits.check()?;
            meanings.insert(predicate, expand(terms, formula, &meanings));
        }
        let mut cases: FxHashMap<FunctionId, Vec<TermId>> = FxHashMap::default();
        for predicate in self.system.predicates.iter().chain(self.inlined.iter().map(|(predicate, _)| predicate)) {
            let place = self.origins.of(*predicate);
            let tests = place.fixed.iter().map(|&(parameter, value)| {
                let test = terms.equal(parameter, value);
                Simplifier::new([]).term(terms, test)
            });
            let conditions: Vec<TermId> = tests.chain([meanings[predicate]]).collect();
            cases.entry(place.predicate).or_default().push(terms.and(&conditions));
        }
        Ok(self.posed.predicates.iter().map(|it| terms.or(cases.get(it).map_or(&[], Vec::as_slice))).collect())
    }

    /// What a fact about a derived predicate says of the posed one.
    pub(super) fn posed_fact(&self, terms: &Terms, fact: &Fact) -> Fact {
        let place = self.origins.of(fact.predicate);
        // The derived predicate's parameters are in the order of the posed one's.
        let mut kept = terms[fact.predicate].parameters.iter().zip(&fact.values).peekable();
        let value = |parameter: &TermId| match kept.next_if(|(it, _)| *it == parameter) {
            Some((_, value)) => value.clone(),
            None => place.fixed.iter().find(|(it, _)| it == parameter).and_then(|&(_, it)| terms.value(it).cloned()),
        };
        Fact { predicate: place.predicate, values: terms[place.predicate].parameters.iter().map(value).collect() }
    }
}

/// `formula` with the meaning of each predicate in place of its calls.
fn expand(terms: &mut Terms, formula: TermId, meanings: &FxHashMap<FunctionId, TermId>) -> TermId {
    let rebuild = |terms: &mut Terms, term, arguments: &[TermId]| match terms.op(term) {
        Op::Call(predicate) => {
            let passed = terms[predicate].parameters.iter().copied().zip(arguments.iter().copied());
            Simplifier::new(passed).term(terms, meanings[&predicate])
        }
        op @ (Op::And | Op::Or) => terms.junction(op, arguments),
        _ => terms.with_arguments(term, arguments),
    };
    terms.transform(&[formula], |terms, term| terms.has(term, Has::Call), rebuild)[0]
}
