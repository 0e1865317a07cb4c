//! Walks and substitutions. Each visits a shared subterm once, and none recurses.

use super::{FunctionId, Has, Op, TermId, TermMap, TermSet, Terms};
use crate::limits::{Limits, Stop};

/// The new term for each old one: in an array if the old ones fill a fair share of the arena.
enum Rebuilt {
    Dense(Vec<TermId>),
    Sparse(TermMap<TermId>),
}

impl Rebuilt {
    fn for_terms(old: &[TermId]) -> Rebuilt {
        match old.iter().max() {
            Some(&newest) if newest.index() < 32 * old.len() => Rebuilt::Dense(vec![newest; newest.index() + 1]),
            _ => Rebuilt::Sparse(TermMap::with_capacity_and_hasher(old.len(), Default::default())),
        }
    }

    fn get(&self, old: TermId) -> TermId {
        match self {
            Rebuilt::Dense(array) => array[old.index()],
            Rebuilt::Sparse(map) => map[&old],
        }
    }

    fn set(&mut self, old: TermId, new: TermId) {
        match self {
            Rebuilt::Dense(array) => array[old.index()] = new,
            Rebuilt::Sparse(map) => _ = map.insert(old, new),
        }
    }
}

impl Terms {
    /// The subterms of `roots`, each once, arguments first. A term that fails `enter` is listed, but not entered.
    pub fn postorder_while(&self, roots: &[TermId], enter: impl Fn(TermId) -> bool) -> Vec<TermId> {
        let words = roots.iter().map(|root| root.index() / 64 + 1).max().unwrap_or(0);
        let tree_size: usize = roots.iter().map(|&root| self.size(root) as usize).sum();
        // A bitset is far quicker than a hash set, unless clearing it would outweigh the walk.
        if words <= 16 * tree_size {
            let mut seen = vec![0u64; words];
            self.walk(roots, enter, |term| {
                let (word, bit) = (&mut seen[term.index() / 64], 1 << (term.index() % 64));
                std::mem::replace(word, *word | bit) & bit == 0
            })
        } else {
            let mut seen = TermSet::default();
            self.walk(roots, enter, |term| seen.insert(term))
        }
    }

    fn walk(
        &self,
        roots: &[TermId],
        enter: impl Fn(TermId) -> bool,
        mut is_new: impl FnMut(TermId) -> bool,
    ) -> Vec<TermId> {
        let mut order = Vec::with_capacity(16);
        let mut stack: Vec<(TermId, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, entered)) = stack.pop() {
            if entered {
                order.push(term);
            } else if is_new(term) {
                stack.push((term, true));
                if enter(term) {
                    stack.extend(self.arguments(term).iter().rev().map(|&argument| (argument, false)));
                }
            }
        }
        order
    }

    /// The subterms of `roots`, each once, arguments first.
    pub fn postorder(&self, roots: &[TermId]) -> Vec<TermId> {
        self.postorder_while(roots, |_| true)
    }

    /// The variables in `roots` that no quantifier there binds, in order of first use.
    pub fn free_variables(&self, roots: &[TermId]) -> Vec<TermId> {
        let mut order = self.postorder_while(roots, |term| self.has(term, Has::Variable));
        let binders = order.iter().filter(|&&term| self.op(term).is_quantifier());
        let bound: TermSet = binders.flat_map(|&binder| self.binding(binder).0).copied().collect();
        order.retain(|term| self.is_variable(*term) && !bound.contains(term));
        order
    }

    /// The variables and the body of a quantified term.
    pub fn binding(&self, quantified: TermId) -> (&[TermId], TermId) {
        let arguments = self.arguments(quantified);
        (&arguments[..arguments.len() - 1], arguments[arguments.len() - 1])
    }

    /// The distinct calls of functions to synthesise in the lowered `roots`, inner ones first.
    pub fn calls(&self, roots: &[TermId]) -> Vec<TermId> {
        let mut order = self.postorder_while(roots, |term| self.has(term, Has::Call));
        order.retain(|&term| matches!(self.op(term), Op::Call(_)));
        order
    }

    /// The operands of `term` under any nesting of `op`, each once. Meant for `and` and `or`.
    pub fn operands(&self, op: Op, term: TermId) -> Vec<TermId> {
        let mut order = self.postorder_while(&[term], |term| self.op(term) == op);
        order.retain(|&term| self.op(term) != op);
        order
    }

    /// Rebuilds `roots` from the leaves up. `rebuild` gets each old term and its new arguments.
    ///
    /// A term that fails `enter` gets its old arguments.
    pub fn transform(
        &mut self,
        roots: &[TermId],
        enter: impl Fn(&Terms, TermId) -> bool,
        mut rebuild: impl FnMut(&mut Terms, TermId, &[TermId]) -> TermId,
    ) -> Vec<TermId> {
        let order = self.postorder_while(roots, |term| enter(self, term));
        let mut rebuilt = Rebuilt::for_terms(&order);
        let mut arguments = Vec::new();
        for term in order {
            let entered = enter(self, term);
            arguments.clear();
            arguments.extend(self.arguments(term).iter().map(|old| if entered { rebuilt.get(*old) } else { *old }));
            rebuilt.set(term, rebuild(self, term, &arguments));
        }
        roots.iter().map(|&root| rebuilt.get(root)).collect()
    }

    /// `term`'s operator over other arguments.
    pub fn with_arguments(&mut self, term: TermId, arguments: &[TermId]) -> TermId {
        if self.arguments(term) == arguments { term } else { self.apply(self.op(term), arguments) }
    }

    /// Replaces each key of `replacements`, which may be any term, by its value, all at once.
    pub fn replace_all(&mut self, roots: &[TermId], replacements: &TermMap<TermId>) -> Vec<TermId> {
        self.transform(
            roots,
            |_, term| !replacements.contains_key(&term),
            |terms, term, arguments| match replacements.get(&term) {
                Some(&replacement) => replacement,
                None => terms.with_arguments(term, arguments),
            },
        )
    }

    /// `term` with each of `old` replaced by its partner in `new`.
    pub fn substitute(&mut self, term: TermId, old: &[TermId], new: &[TermId]) -> TermId {
        if old == new {
            return term;
        }
        self.replace_all(&[term], &old.iter().copied().zip(new.iter().copied()).collect())[0]
    }

    /// The lowered `roots` with each call of `functions[i]` replaced by `bodies[i]`. Other calls stay.
    pub fn instantiate(&mut self, roots: &[TermId], functions: &[FunctionId], bodies: &[TermId]) -> Vec<TermId> {
        self.instantiate_while(roots, functions, bodies, |_| true)
    }

    /// [`Terms::instantiate`], within `limits`. A large body times many calls can take long, and fill the memory.
    pub fn instantiate_within(
        &mut self,
        roots: &[TermId],
        functions: &[FunctionId],
        bodies: &[TermId],
        limits: &Limits,
    ) -> Result<Vec<TermId>, Stop> {
        let (mut lease, before, mut state) = (limits.meter().lease(), self.bytes(), Ok(()));
        let instances = self.instantiate_while(roots, functions, bodies, |terms| {
            // Doubled, since the arena's next growth must fit too.
            state = state.and_then(|()| limits.check()).and_then(|()| lease.resize(2 * (terms.bytes() - before)));
            state.is_ok()
        });
        state.and(Ok(instances))
    }

    fn instantiate_while(
        &mut self,
        roots: &[TermId],
        functions: &[FunctionId],
        bodies: &[TermId],
        mut goes_on: impl FnMut(&Terms) -> bool,
    ) -> Vec<TermId> {
        let bodies: Vec<TermId> = bodies.iter().map(|&body| self.lower(body)).collect();
        self.transform(
            roots,
            |terms, term| terms.has(term, Has::Call),
            |terms, term, arguments| match functions.iter().position(|&function| terms.op(term) == Op::Call(function)) {
                Some(at) if goes_on(terms) => {
                    terms.substitute(bodies[at], &terms[functions[at]].parameters.clone(), arguments)
                }
                _ => terms.with_arguments(term, arguments),
            },
        )
    }
}
