//! The exact value of a term at one point. It is lazy, so it also runs recursive definitions.

use super::exact;
use crate::term::{Op, Sort, TermId, TermMap, Terms, Value};

/// Values for variables, or for any other terms such as calls.
pub type Assignment = TermMap<Value>;

/// Operators applied inside recursive definitions before the value counts as unknown.
pub(super) const FUEL: usize = 100_000;

/// Nested evaluations inside recursive definitions. It also bounds how deep a value can be.
const DEEPEST: usize = 10_000;

/// The value of a lowered term, or `None` if `assignment` and the standard do not fix it.
pub fn value_at(terms: &Terms, term: TermId, assignment: &Assignment) -> Option<Value> {
    values_at(terms, &[term], assignment).next()?
}

/// [`value_at`] for each of `roots`, lazily. What they share is evaluated once.
pub fn values_at<'a>(
    terms: &'a Terms,
    roots: &'a [TermId],
    assignment: &'a Assignment,
) -> impl Iterator<Item = Option<Value>> {
    let mut known = TermMap::default();
    roots.iter().map(move |&root| {
        let mut fuel = FUEL;
        let mut frame = Frame { terms, assignment, known: std::mem::take(&mut known), fuel: &mut fuel, depth: None };
        let value = frame.value(root);
        known = frame.known;
        value
    })
}

/// The value of a lowered term that has no variable.
pub fn closed_value(terms: &Terms, term: TermId) -> Option<Value> {
    terms.value(term).cloned().or_else(|| value_at(terms, term, &Assignment::default()))
}

/// Any lowered operator on known arguments. A recursive definition draws on `fuel`.
pub(super) fn call(
    terms: &Terms,
    op: Op,
    sort: Sort,
    arguments: &[Value],
    fuel: &mut usize,
    depth: usize,
) -> Option<Value> {
    if (matches!(op, Op::Defined(_)) || arguments.iter().any(is_bulky)) && terms.alarm.has_rung() {
        return None;
    }
    let Op::Defined(id) = op else { return exact::apply(terms, op, sort, arguments) };
    let assignment = &terms[id].parameters.iter().copied().zip(arguments.iter().cloned()).collect();
    Frame { terms, assignment, known: TermMap::default(), fuel, depth: Some(depth) }.value(terms[id].lowered)
}

/// Whether an operator on `value` may take longer than a look at the clock does.
fn is_bulky(value: &Value) -> bool {
    !matches!(value, Value::Bool(_) | Value::Bits(..)) && value.as_i64().is_none()
}

struct Frame<'a> {
    terms: &'a Terms,
    assignment: &'a Assignment,
    known: TermMap<Option<Value>>,
    fuel: &'a mut usize,
    /// Counted only inside a recursive definition.
    depth: Option<usize>,
}

impl Frame<'_> {
    fn value(&mut self, term: TermId) -> Option<Value> {
        if let Some(value) = self.terms.value(term).or_else(|| self.assignment.get(&term)) {
            return Some(value.clone());
        }
        if let Some(known) = self.known.get(&term) {
            return known.clone();
        }
        let outer = self.depth;
        if let Some(depth) = outer {
            *self.fuel = self.fuel.checked_sub(1).filter(|_| depth < DEEPEST)?;
            self.depth = Some(depth + 1);
        }
        let value = self.compute(term);
        self.depth = outer;
        self.known.insert(term, value.clone());
        value
    }

    fn compute(&mut self, term: TermId) -> Option<Value> {
        match self.terms.view(term) {
            (Op::Ite, &[condition, then, otherwise]) => {
                let branch = if self.value(condition)?.as_bool()? { then } else { otherwise };
                self.value(branch)
            }
            (op @ (Op::And | Op::Or), operands) => {
                let decisive = Some(Value::Bool(op == Op::Or));
                let mut result = Some(Value::Bool(op == Op::And));
                for &operand in operands {
                    match self.value(operand) {
                        None => result = None,
                        value if value == decisive => return value,
                        _ => {}
                    }
                }
                result
            }
            (Op::Variable(_) | Op::Hole(..) | Op::Call(_) | Op::Uninterpreted(_) | Op::Forall | Op::Exists, _) => None,
            (op, arguments) => {
                let arguments: Vec<Value> =
                    arguments.iter().map(|&argument| self.value(argument)).collect::<Option<_>>()?;
                call(self.terms, op, self.terms.sort(term), &arguments, self.fuel, self.depth.unwrap_or(0))
            }
        }
    }
}
