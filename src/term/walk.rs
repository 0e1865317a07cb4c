//! Walks and substitutions. Each visits a shared subterm once, and none recurses.

use super::{FunctionId, Has, Op, TermId, TermMap, TermSet, Terms};

impl Terms {
    /// The subterms of `roots`, each once, arguments first. A term that fails `enter` is listed, but not entered.
    pub fn postorder_while(&self, roots: &[TermId], enter: impl Fn(TermId) -> bool) -> Vec<TermId> {
        let mut order = Vec::new();
        let mut seen = TermSet::default();
        let mut stack: Vec<(TermId, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, entered)) = stack.pop() {
            if entered {
                order.push(term);
            } else if seen.insert(term) {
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
        let mut rebuilt = TermMap::with_capacity_and_hasher(order.len(), Default::default());
        let mut arguments = Vec::new();
        for term in order {
            let entered = enter(self, term);
            arguments.clear();
            arguments.extend(self.arguments(term).iter().map(|old| if entered { rebuilt[old] } else { *old }));
            rebuilt.insert(term, rebuild(self, term, &arguments));
        }
        roots.iter().map(|root| rebuilt[root]).collect()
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
        let bodies: Vec<TermId> = bodies.iter().map(|&body| self.lower(body)).collect();
        self.transform(
            roots,
            |terms, term| terms.has(term, Has::Call),
            |terms, term, arguments| match functions.iter().position(|&function| terms.op(term) == Op::Call(function)) {
                Some(at) => terms.substitute(bodies[at], &terms[functions[at]].parameters.clone(), arguments),
                None => terms.with_arguments(term, arguments),
            },
        )
    }
}
