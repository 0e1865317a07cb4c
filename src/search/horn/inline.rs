//! Joins chains of rules into one rule for each path between loop heads.
//!
//! Only a predicate whose outgoing rules have no locals is inlined. Its weakest precondition then needs no quantifier.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tidy::Simplifier;
use super::{Rule, System};
use crate::limits::{Limits, Stop};
use crate::term::{FunctionId, TermId, Terms};

/// Inlining one predicate may add this many rules. More paths make the answer larger and its check slower.
const MOST_GROWTH: usize = 2;

/// An inlined predicate is repeated in the answer for each path that leaves it, and so is the path.
const MOST_EXITS: usize = 16;
const LONGEST_PATH: usize = 200;

/// Inlines what it can of an anchored system. It returns each such predicate with a formula that may stand for it,
/// which calls only predicates that are later in the list or still in the system.
pub fn inline(terms: &mut Terms, system: &mut System, limits: &Limits) -> Result<Vec<(FunctionId, TermId)>, Stop> {
    let loop_heads = loop_heads(terms, system);
    let mut inlined = Vec::new();
    for growth in [0, MOST_GROWTH] {
        let mut kept = Vec::new();
        for predicate in std::mem::take(&mut system.predicates) {
            limits.check()?;
            if loop_heads.contains(&predicate) || !is_worthwhile(terms, system, predicate, growth) {
                kept.push(predicate);
                continue;
            }
            let exits: Vec<Rule> = system.rules.extract_if(.., |rule| rule.reads(terms, predicate)).collect();
            let entries: Vec<Rule> =
                system.rules.extract_if(.., |rule| rule.target(terms) == Some(predicate)).collect();
            for (entry, exit) in entries.iter().flat_map(|entry| exits.iter().map(move |exit| (entry, exit))) {
                system.rules.extend(joined(terms, entry, exit).settled(terms, limits)?);
            }
            inlined.push((predicate, weakest_precondition(terms, &exits)));
        }
        system.predicates = kept;
    }
    Ok(inlined)
}

fn is_worthwhile(terms: &Terms, system: &System, predicate: FunctionId, growth: usize) -> bool {
    let exits: Vec<&Rule> = system.rules.iter().filter(|rule| rule.reads(terms, predicate)).collect();
    let entries: Vec<&Rule> = system.rules.iter().filter(|rule| rule.target(terms) == Some(predicate)).collect();
    let is_plain = |exit: &&Rule| {
        exit.body.len() == 1
            && exit.target(terms) != Some(predicate)
            && exit.variables(terms).len() == terms[predicate].parameters.len()
    };
    exits.len() <= MOST_EXITS
        && entries.len() * exits.len() <= entries.len() + exits.len() + growth
        && entries.iter().chain(&exits).all(|rule| rule.via.len() < LONGEST_PATH)
        && exits.iter().all(is_plain)
}

fn joined(terms: &mut Terms, entry: &Rule, exit: &Rule) -> Rule {
    let middle = entry.head.unwrap_or(exit.body[0]);
    let passed = terms.arguments(exit.body[0]).iter().copied().zip(terms.arguments(middle).iter().copied());
    let exit = Simplifier::new(passed).rule(terms, exit);
    let via = [&entry.via[..], &[middle], &exit.via].concat();
    Rule { head: exit.head, via, ..entry.and(terms, exit.constraint) }
}

fn weakest_precondition(terms: &mut Terms, exits: &[Rule]) -> TermId {
    let obligation = |exit: &Rule| {
        let head = exit.head.unwrap_or_else(|| terms.bool(false));
        terms.implies(exit.constraint, head)
    };
    let obligations: Vec<TermId> = exits.iter().map(obligation).collect();
    terms.and(&obligations)
}

/// The predicates that a depth-first search from the facts comes back to.
fn loop_heads(terms: &Terms, system: &System) -> FxHashSet<FunctionId> {
    let mut unexplored: FxHashMap<Option<FunctionId>, Vec<FunctionId>> = FxHashMap::default();
    for rule in &system.rules {
        unexplored.entry(rule.source(terms)).or_default().extend(rule.target(terms));
    }
    let (mut heads, mut seen, mut path) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    loop {
        match unexplored.get_mut(&path.last().copied()).and_then(Vec::pop) {
            Some(next) if seen.insert(next) => path.push(next),
            Some(next) => heads.extend(path.contains(&next).then_some(next)),
            None if path.pop().is_none() => return heads,
            None => {}
        }
    }
}
