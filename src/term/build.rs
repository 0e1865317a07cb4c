//! Short ways to build common terms. Unlike [`Terms::apply`] they tidy up, so a result may leave a grammar.

use num_bigint::BigInt;

use super::{Op, Sort, TermId, TermSet, Terms, Value};

impl Terms {
    pub fn bool(&mut self, truth: bool) -> TermId {
        self.constant(Value::Bool(truth), Sort::Bool)
    }

    pub fn int(&mut self, number: impl Into<BigInt>) -> TermId {
        self.constant(Value::int(number), Sort::Int)
    }

    /// The truth of a Boolean literal.
    pub fn truth(&self, term: TermId) -> Option<bool> {
        self.value(term)?.as_bool()
    }

    pub fn not(&mut self, term: TermId) -> TermId {
        match (self.truth(term), self.view(term)) {
            (Some(truth), _) => self.bool(!truth),
            (_, (Op::Not, &[inner])) => inner,
            _ => self.apply(Op::Not, &[term]),
        }
    }

    pub fn and(&mut self, operands: &[TermId]) -> TermId {
        self.junction(Op::And, operands)
    }

    pub fn or(&mut self, operands: &[TermId]) -> TermId {
        self.junction(Op::Or, operands)
    }

    /// `and` or `or` of any number of operands, less repeats and literals.
    pub fn junction(&mut self, op: Op, operands: &[TermId]) -> TermId {
        let decisive = op == Op::Or;
        if operands.iter().any(|&operand| self.truth(operand) == Some(decisive)) {
            return self.bool(decisive);
        }
        let mut seen = TermSet::default();
        let mut kept = operands.to_vec();
        kept.retain(|&operand| self.truth(operand).is_none() && seen.insert(operand));
        match kept[..] {
            [] => self.bool(!decisive),
            [only] => only,
            _ => self.apply(op, &kept),
        }
    }

    /// `(or (not premise) conclusion)`, since some callers cannot read `=>`.
    pub fn implies(&mut self, premise: TermId, conclusion: TermId) -> TermId {
        let denied = self.not(premise);
        self.or(&[denied, conclusion])
    }

    pub fn equal(&mut self, left: TermId, right: TermId) -> TermId {
        if left == right { self.bool(true) } else { self.apply(Op::Eq, &[left, right]) }
    }

    pub fn ite(&mut self, condition: TermId, then: TermId, otherwise: TermId) -> TermId {
        match self.truth(condition) {
            Some(false) => otherwise,
            None if then != otherwise => self.apply(Op::Ite, &[condition, then, otherwise]),
            _ => then,
        }
    }

    /// `body` under a quantifier, or alone if there are no variables.
    pub fn quantify(&mut self, quantifier: Op, variables: &[TermId], body: TermId) -> TermId {
        if variables.is_empty() { body } else { self.apply(quantifier, &[variables, &[body]].concat()) }
    }
}
