//! Chooses the subterms that get a `let`, so that a text is as small as the shared term and not as its tree.
//!
//! Each scope (the whole term, or a quantifier's body) names the shared subterms whose variables are all in scope
//! there. Names that do not depend on each other share one `let`, which keeps the text shallow.

use crate::term::{Has, TermId, TermMap, TermSet, Terms, Value};

/// A string literal up to this long is cheaper to repeat than to name.
const LONGEST_REPEATED_STRING: usize = 64;

#[derive(Clone, Copy, Default)]
struct Use {
    count: u32,
    /// How many `let`s must come before this term can be written.
    level: usize,
    /// The outermost quantifier of this scope that binds a variable free in the term.
    binder: Option<TermId>,
}

/// The subterms to name around `root`, one list for each `let`, outermost first. Those in `named` have names already.
pub(super) fn let_levels(terms: &Terms, root: TermId, named: &TermMap<usize>) -> Vec<Vec<TermId>> {
    let mut order = terms.postorder_while(&[root], |term| !named.contains_key(&term));
    order.retain(|term| !named.contains_key(term));
    let mut uses: TermMap<Use> = order.iter().map(|&term| (term, Use::default())).collect();
    for &term in &order {
        let bound = if terms.op(term).is_quantifier() { terms.binding(term).0.len() } else { 0 };
        for (at, argument) in terms.arguments(term).iter().enumerate() {
            uses.entry(*argument).and_modify(|used| {
                used.count += 1;
                used.binder = used.binder.max((at < bound).then_some(term));
            });
        }
    }
    let unquantified: TermSet = if terms.has(root, Has::Quantifier) {
        let enter = |term| !named.contains_key(&term) && !terms.op(term).is_quantifier();
        terms.postorder_while(&[root], enter).into_iter().collect()
    } else {
        TermSet::default()
    };
    let mut levels: Vec<Vec<TermId>> = Vec::new();
    for term in order {
        let mut used = uses[&term];
        for below in terms.arguments(term).iter().filter_map(|argument| uses.get(argument)) {
            used.level = used.level.max(below.level);
            // A quantifier's id is greater than that of any term inside it.
            used.binder = used.binder.max(below.binder.filter(|&binder| binder > term));
        }
        if used.count > 1 && is_worth_naming(terms, term) && (used.binder.is_none() || unquantified.contains(&term)) {
            levels.resize(levels.len().max(used.level + 1), Vec::new());
            levels[used.level].push(term);
            used.level += 1;
        }
        uses.insert(term, used);
    }
    levels
}

fn is_worth_naming(terms: &Terms, term: TermId) -> bool {
    let is_long = |text: &[u32]| text.len() > LONGEST_REPEATED_STRING;
    !terms.arguments(term).is_empty() || terms.value(term).and_then(Value::as_string).is_some_and(is_long)
}

/// The subterms of a quantifier's body that mention its variables. A name from outside means something else there.
pub(super) fn rebound(terms: &Terms, quantified: TermId) -> TermSet {
    let (variables, body) = terms.binding(quantified);
    let mut found: TermSet = variables.iter().copied().collect();
    let oldest = variables.iter().copied().min();
    for term in terms.postorder_while(&[body], |term| Some(term) > oldest && terms.has(term, Has::Variable)) {
        if terms.arguments(term).iter().any(|argument| found.contains(argument)) {
            found.insert(term);
        }
    }
    found
}
