//! Drops the rules and the parameters that cannot affect a query.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reduce::{Origins, Place};
use super::{Rule, System, predicate_of};
use crate::limits::{Limits, Stop};
use crate::term::{FunctionId, Op, TermId, TermSet, Terms};

/// A parameter, by its predicate and its position.
type Slot = (FunctionId, usize);

/// Drops the parameters that every step of a transition system overwrites with an arbitrary value, as translators do with temporaries.
///
/// What the initial states say of them is lost, so the result may be unsafe although `system` is safe.
pub fn without_temporaries(terms: &mut Terms, system: &System, origins: &mut Origins) -> System {
    let (mut stepped, mut entered) = (FxHashSet::default(), FxHashSet::default());
    let mut constrained: FxHashSet<Slot> = FxHashSet::default();
    for rule in system.rules.iter().filter(|rule| !rule.body.is_empty()) {
        let Some(head) = rule.head else { continue };
        let (target, arguments) = (predicate_of(terms, head), terms.arguments(head));
        let compound = arguments.iter().copied().filter(|&argument| !terms.is_variable(argument));
        let others: Vec<TermId> = rule.body.iter().copied().chain([rule.constraint]).chain(compound).collect();
        let mut bound: TermSet = terms.free_variables(&others).into_iter().collect();
        let mut seen = TermSet::default();
        bound.extend(arguments.iter().filter(|&&argument| !terms.is_variable(argument) || !seen.insert(argument)));
        constrained.extend((0..arguments.len()).filter(|&at| bound.contains(&arguments[at])).map(|at| (target, at)));
        if rule.reads(terms, target) {
            stepped.insert(target)
        } else {
            entered.insert(target)
        };
    }
    project(terms, system, origins, |slot| {
        !stepped.contains(&slot.0) || entered.contains(&slot.0) || constrained.contains(&slot)
    })
}

/// Keeps the rules that can fire and that lead to a query.
pub fn drop_idle_rules(terms: &Terms, system: &mut System, limits: &Limits) -> Result<(), Stop> {
    let sources = |rule: &Rule| rule.body.iter().map(|&call| predicate_of(terms, call)).collect::<Vec<_>>();
    let can_fire = |rule: &Rule, reached: &FxHashSet<_>| sources(rule).iter().all(|source| reached.contains(source));
    let reached = closure(system.rules.iter(), limits, |rule, reached| {
        rule.target(terms).filter(|_| can_fire(rule, reached)).into_iter().collect()
    })?;
    system.rules.retain(|rule| can_fire(rule, &reached));
    system.predicates.retain(|predicate| reached.contains(predicate));
    let matters = |rule: &Rule, needed: &FxHashSet<_>| rule.target(terms).is_none_or(|it| needed.contains(&it));
    let needed =
        closure(
            system.rules.iter().rev(),
            limits,
            |rule, needed| {
                if matters(rule, needed) { sources(rule) } else { Vec::new() }
            },
        )?;
    system.rules.retain(|rule| matters(rule, &needed));
    Ok(())
}

/// Keeps the parameters of an anchored system whose values can reach a constraint.
pub fn without_dead_parameters(
    terms: &mut Terms,
    system: &System,
    origins: &mut Origins,
    limits: &Limits,
) -> Result<System, Stop> {
    let live = closure(system.rules.iter().rev(), limits, |rule, live: &FxHashSet<Slot>| {
        let Some((&first, others)) = rule.body.split_first() else { return Vec::new() };
        let slots = |call| (0..terms.arguments(call).len()).map(move |at| (call, at));
        let slot = |(call, at)| (predicate_of(terms, call), at);
        let passed = rule.head.into_iter().flat_map(slots).filter(|&place| live.contains(&slot(place)));
        let mut roots: Vec<TermId> = passed.map(|(call, at)| terms.arguments(call)[at]).collect();
        roots.extend(others.iter().chain([&rule.constraint]));
        let read: TermSet = terms.free_variables(&roots).into_iter().collect();
        let read = slots(first).filter(|&(_, at)| read.contains(&terms.arguments(first)[at]));
        read.chain(others.iter().copied().flat_map(slots)).map(slot).collect()
    })?;
    Ok(project(terms, system, origins, |slot| live.contains(&slot)))
}

/// The least set that holds all that `implied` draws from it by each rule.
fn closure<'a, T: Eq + std::hash::Hash>(
    rules: impl Iterator<Item = &'a Rule> + Clone,
    limits: &Limits,
    implied: impl Fn(&Rule, &FxHashSet<T>) -> Vec<T>,
) -> Result<FxHashSet<T>, Stop> {
    let mut found = FxHashSet::default();
    loop {
        let before = found.len();
        for rule in rules.clone() {
            limits.check()?;
            found.extend(implied(rule, &found));
        }
        if found.len() == before {
            return Ok(found);
        }
    }
}

/// The system over new predicates, which have only the parameters to `keep`.
fn project(terms: &mut Terms, system: &System, origins: &mut Origins, keep: impl Fn(Slot) -> bool) -> System {
    let mut projections = FxHashMap::default();
    for &predicate in &system.predicates {
        let kept: Vec<usize> = (0..terms[predicate].parameters.len()).filter(|&at| keep((predicate, at))).collect();
        projections.insert(predicate, (origins.derive(terms, &Place { predicate, fixed: Vec::new() }, &kept), kept));
    }
    let mut project_call = |term| {
        let Op::Call(predicate) = terms.op(term) else { return term };
        let (new, kept) = &projections[&predicate];
        terms.apply(Op::Call(*new), &kept.iter().map(|&at| terms.arguments(term)[at]).collect::<Vec<_>>())
    };
    let rules = system.rules.iter().map(|rule| rule.map(&mut project_call)).collect();
    System { predicates: system.predicates.iter().map(|predicate| projections[predicate].0).collect(), rules }
}
