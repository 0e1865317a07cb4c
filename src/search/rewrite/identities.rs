//! Identities of Booleans, comparisons and bit-vectors: other ways to say what one term says.

use num_traits::One;

use super::places::Place;
use crate::search::sum::{Order, Ring, Sum, literal, number, number_of};
use crate::term::{Op, Rational, Sort, TermId, Terms, Value};

/// A term to build, so that identities read as formulas.
enum Form {
    Is(TermId),
    /// A literal of the sort in hand.
    Literal(i64),
    Of(Op, Vec<Form>),
}

impl From<TermId> for Form {
    fn from(term: TermId) -> Form {
        Form::Is(term)
    }
}

impl From<i64> for Form {
    fn from(value: i64) -> Form {
        Form::Literal(value)
    }
}

/// `form!(And a (Not b))`, where a leaf is a term's name or a number.
macro_rules! form {
    (($($inner:tt)+)) => { form!($($inner)+) };
    ($number:literal) => { Form::Literal($number) };
    ($leaf:ident) => { Form::from($leaf) };
    ($op:ident $($part:tt)+) => { Form::Of(Op::$op, vec![$(form!($part)),+]) };
}

macro_rules! forms {
    ($($each:tt)*) => { vec![$(form!($each)),*] };
}

impl Form {
    /// Below the top, double negations cancel and literals fold, so that identities lead back to known goals.
    fn build(&self, terms: &mut Terms, sort: Sort, is_top: bool) -> TermId {
        let (op, parts) = match self {
            Form::Is(term) => return *term,
            Form::Literal(value) => return literal(terms, sort, &number(*value)),
            Form::Of(op, parts) => (*op, parts),
        };
        let parts: Vec<TermId> = parts.iter().map(|part| part.build(terms, sort, false)).collect();
        let term = terms.apply(op, &parts);
        match (op, terms.view(parts[0])) {
            _ if is_top => term,
            (Op::Not | Op::BvNot | Op::BvNeg | Op::Neg, (inner, &[core])) if inner == op => core,
            _ if parts.iter().all(|&part| terms.value(part).is_some()) => crate::eval::fold(terms, &[term])[0],
            _ => term,
        }
    }
}

/// Terms that mean the same as `goal`, the plainer first.
pub fn equals(terms: &mut Terms, goal: TermId) -> Vec<TermId> {
    let sort = terms.sort(goal);
    let mut found = if sort == Sort::Bool { spellings(terms, goal) } else { Vec::new() };
    let (forms, literal_sort) = match (sort, terms.arguments(goal)) {
        (Sort::Bool, parts) => {
            let literal_sort = parts.first().map_or(sort, |&part| terms.sort(part));
            (logical(terms, goal), literal_sort)
        }
        (Sort::BitVec(width), _) => (bitwise(terms, goal, width), sort),
        _ => (numeric(terms, goal), sort),
    };
    found.extend(forms.iter().map(|form| form.build(terms, literal_sort, true)));
    found.extend(lifted(terms, goal));
    found.retain(|&equal| equal != goal);
    found
}

/// The ways to write one comparison as one comparison, negated or not.
pub fn spellings(terms: &mut Terms, formula: TermId) -> Vec<TermId> {
    let mut found = Vec::new();
    if let (Op::Eq, &[left, right]) = terms.view(formula)
        && Ring::exists(terms.sort(left))
    {
        let difference = Sum::difference(terms, left, right);
        for (left, right) in [difference.negated(), difference].iter().flat_map(arrangements) {
            let sides = [left.to_term(terms), right.to_term(terms)];
            found.push(terms.apply(Op::Eq, &sides));
        }
    }
    let Some(order) = Order::of(terms, formula) else { return found };
    let mut orders = vec![order];
    if terms.sort(order.lesser).is_number() {
        let difference = Sum::difference(terms, order.lesser, order.greater);
        let mut readings = vec![(difference.clone(), order.strict)];
        if difference.sort == Sort::Int {
            readings.push((difference.shifted(number(if order.strict { 1 } else { -1 })), !order.strict));
        }
        for (difference, strict) in readings {
            let reversed = arrangements(&difference.negated()).into_iter().map(|(left, right)| (right, left));
            for (lesser, greater) in arrangements(&difference).into_iter().chain(reversed) {
                let other = Order { lesser: lesser.to_term(terms), greater: greater.to_term(terms), strict, ..order };
                orders.extend((!orders.contains(&other)).then_some(other));
            }
        }
    }
    for order in orders {
        found.extend([order.to_term(terms), order.to_mirrored(terms)]);
        let denials = [order.negated().to_term(terms), order.negated().to_mirrored(terms)];
        found.extend(denials.map(|denial| terms.not(denial)));
    }
    found
}

/// Pairs of sides whose difference is `sum`: by sign, against a constant, against 0 or 1, or with one variable alone.
fn arrangements(sum: &Sum) -> Vec<(Sum, Sum)> {
    let (added, _) = sum.sides();
    let alone = added.coefficients.iter().take(2).map(|(&atom, by)| Sum::collect(sum.sort, [(Some(atom), by.clone())]));
    let lefts = [added.clone(), sum.shifted(-&sum.constant), sum.clone(), sum.shifted(Rational::one())];
    lefts.into_iter().chain(alone).map(|left| (left.clone(), left.minus(sum))).collect()
}

fn logical(terms: &mut Terms, goal: TermId) -> Vec<Form> {
    let is_bool = |term| terms.sort(term) == Sort::Bool;
    let mut found = match terms.view(goal) {
        (Op::Not, &[inner]) => return denied(terms, inner),
        (Op::Eq, &[a, b]) if is_bool(a) => forms![
            (Not (Xor a b)) (Xor (Not a) b) (Or (And a b) (And (Not a) (Not b)))
            (And (Or (Not a) b) (Or a (Not b))) (Ite a b (Not b))
        ],
        (Op::Xor, &[a, b]) => forms![
            (Not (Eq a b)) (Eq (Not a) b) (Or (And a (Not b)) (And (Not a) b))
            (And (Or a b) (Not (And a b))) (Ite a (Not b) b)
        ],
        (Op::Eq, &[a, b]) if terms.sort(a).is_number() => forms![(And (Le a b) (Le b a))],
        (Op::Eq, &[a, b]) if terms.sort(a).bits().is_some() => {
            forms![(And (BvUle a b) (BvUle b a)) (And (BvSle a b) (BvSle b a)) (Eq (BvXor a b) 0)]
        }
        (Op::Ite, &[c, a, b]) => forms![(Or (And c a) (And (Not c) b)) (And (Or (Not c) a) (Or c b))],
        (op @ (Op::And | Op::Or), &[a, ref rest @ ..]) => {
            let b = terms.junction(op, &Vec::from(rest));
            let neutral = terms.bool(op == Op::Or);
            match op {
                Op::And => forms![(Not (Or (Not a) (Not b))) (Ite a b neutral) (Ite a b a)],
                _ => forms![(Not (And (Not a) (Not b))) (Ite a neutral b) (Ite a a b) (Xor (Xor a b) (And a b))],
            }
        }
        _ => Vec::new(),
    };
    found.extend(with_equality(terms, goal));
    found.push(form!(Not (Not goal)));
    found
}

fn denied(terms: &mut Terms, inner: TermId) -> Vec<Form> {
    let (yes, no) = (terms.bool(true), terms.bool(false));
    let each_denied = |parts: &[TermId]| parts.iter().map(|&part| form!(Not part)).collect();
    let mut found = match terms.view(inner) {
        (Op::And, parts) => vec![Form::Of(Op::Or, each_denied(parts))],
        (Op::Or, parts) => vec![Form::Of(Op::And, each_denied(parts))],
        (Op::Xor, &[a, b]) => forms![(Eq a b) (Xor (Not a) b) (And (Or (Not a) b) (Or a (Not b)))],
        (Op::Eq, &[a, b]) if terms.sort(a) == Sort::Bool => forms![(Xor a b) (And (Or a b) (Not (And a b)))],
        (Op::Eq, &[a, b]) if terms.sort(a).is_number() => forms![(Or (Lt a b) (Lt b a))],
        (Op::Eq, &[a, b]) if terms.sort(a).bits().is_some() => {
            forms![(Or (BvUlt a b) (BvUlt b a)) (Or (BvSlt a b) (BvSlt b a))]
        }
        (Op::Ite, &[c, a, b]) => forms![(Ite c (Not a) (Not b))],
        _ => Vec::new(),
    };
    let goal = terms.not(inner);
    found.extend(with_equality(terms, goal));
    found.extend(forms![(Ite inner no yes) (Xor inner yes) (Eq inner no)]);
    found
}

/// `≤` from `<` and `=`, and the reverse.
fn with_equality(terms: &mut Terms, goal: TermId) -> Option<Form> {
    let order = Order::of(terms, goal)?;
    let (a, b, other) = (order.lesser, order.greater, Order { strict: !order.strict, ..order }.to_term(terms));
    Some(if order.strict { form!(And other (Not (Eq a b))) } else { form!(Or other (Eq a b)) })
}

fn numeric(terms: &mut Terms, goal: TermId) -> Vec<Form> {
    let is_positive = |term| terms.value(term).and_then(number_of).is_some_and(|value| value > number(0));
    match terms.view(goal) {
        (Op::Abs, &[a]) => forms![(Ite (Lt a 0) (Neg a) a)],
        (Op::Mod, &[a, b]) if is_positive(b) => forms![(Sub a (Mul b (Div a b)))],
        (Op::Ite, &[c, a, b]) => forms![(Ite (Not c) b a)],
        _ if terms.sort(goal).is_number() => forms![(Neg (Neg goal)) (Sub 0 (Neg goal))],
        _ => Vec::new(),
    }
}

fn bitwise(terms: &mut Terms, goal: TermId, width: u32) -> Vec<Form> {
    let mut found = match terms.view(goal) {
        (Op::BvAnd, &[a, b]) => forms![
            (BvNot (BvOr (BvNot a) (BvNot b))) (BvNot (BvNand a b)) (BvNor (BvNot a) (BvNot b))
            (BvXor (BvOr a b) (BvXor a b)) (BvSub (BvAdd a b) (BvOr a b))
        ],
        (Op::BvOr, &[a, b]) => forms![
            (BvNot (BvAnd (BvNot a) (BvNot b))) (BvNot (BvNor a b)) (BvNand (BvNot a) (BvNot b))
            (BvXor (BvAnd a b) (BvXor a b)) (BvSub (BvAdd a b) (BvAnd a b))
        ],
        (Op::BvXor, &[a, b]) => forms![
            (BvSub (BvOr a b) (BvAnd a b)) (BvAnd (BvOr a b) (BvNot (BvAnd a b)))
            (BvOr (BvAnd a (BvNot b)) (BvAnd (BvNot a) b)) (BvNot (BvXnor a b))
        ],
        (Op::BvNand, &[a, b]) => forms![(BvNot (BvAnd a b))],
        (Op::BvNor, &[a, b]) => forms![(BvNot (BvOr a b))],
        (Op::BvXnor, &[a, b]) => forms![(BvNot (BvXor a b))],
        (Op::BvNot, &[a]) => forms![(BvXor a (BvNeg 1)) (BvNand a a) (BvNor a a)],
        (Op::BvNeg, &[a]) => forms![(BvAdd (BvNot a) 1) (BvNot (BvSub a 1))],
        (Op::BvSub, &[a, b]) => forms![(BvNot (BvAdd (BvNot a) b))],
        (Op::BvUrem, &[a, b]) => forms![(BvSub a (BvMul b (BvUdiv a b)))],
        (Op::Ite, &[c, a, b]) => forms![(Ite (Not c) b a)],
        (op @ (Op::BvLshr | Op::BvAshr | Op::BvShl | Op::BvUdiv), &[a, b]) => match terms.value(b) {
            Some(&Value::Bits(_, bits)) => shifted(op, a, bits, width),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    found.extend(forms![(BvNot (BvNot goal)) (BvNeg (BvNeg goal))]);
    found
}

/// A shift by a literal as two shorter ones, which macros such as "shift by 4" need, or as a division.
fn shifted(op: Op, operand: TermId, bits: u64, width: u32) -> Vec<Form> {
    let apply = |op, inner, by: u64| Form::Of(op, vec![inner, Form::from(by as i64)]);
    if op == Op::BvUdiv {
        return Vec::from_iter(bits.is_power_of_two().then(|| apply(Op::BvLshr, operand.into(), bits.ilog2().into())));
    } else if bits == 0 || bits >= u64::from(width) {
        return Vec::new();
    }
    let mut found = Vec::from_iter((op == Op::BvLshr).then(|| apply(Op::BvUdiv, operand.into(), 1 << bits)));
    let steps = (0..6).rev().map(|power| 1 << power).filter(|&step| step < bits);
    found.extend(steps.map(|step| apply(op, apply(op, operand.into(), bits - step), step)));
    found
}

/// `goal` with a conditional operand, or a conditional summand of one, moved to the top.
fn lifted(terms: &mut Terms, goal: TermId) -> Option<TermId> {
    const LARGEST: u32 = 200;
    if terms.size(goal) > LARGEST || terms.op(goal) == Op::Ite {
        return None;
    }
    let is_passed = |term| term == goal || !matches!(terms.sort(term), Sort::Bool) && terms.op(term) != Op::Ite;
    let parts = terms.postorder_while(&[goal], is_passed);
    let choice = parts.into_iter().find(|&part| terms.op(part) == Op::Ite && terms.sort(part) != Sort::Bool)?;
    let &[condition, then, otherwise] = terms.arguments(choice) else { return None };
    let cases = [then, otherwise].map(|branch| terms.substitute(goal, &[choice], &[branch]));
    let cases = crate::eval::fold(terms, &cases);
    Some(terms.ite(condition, cases[0], cases[1]))
}

/// A conjunction or disjunction regrouped to each number of operands that `place` takes.
pub fn groupings(terms: &mut Terms, place: &Place, goal: TermId) -> Vec<TermId> {
    let op = terms.op(goal);
    let ways = place.ways.iter().filter(|way| matches!(op, Op::And | Op::Or) && terms.op(way.pattern) == op);
    let mut arities: Vec<usize> = ways.map(|way| terms.arguments(way.pattern).len()).collect();
    arities.dedup();
    let mut found = Vec::new();
    for arity in arities {
        let operands = terms.operands(op, goal);
        let count = operands.len();
        let even =
            (0..arity).map(|at| &operands[at * count / arity..((at + 1) * count / arity).max(at * count / arity + 1)]);
        let singles = operands.chunks(1).take(arity - 1).chain(operands.get(arity - 1..).filter(|_| count > arity));
        for groups in [even.collect::<Vec<_>>(), singles.collect()].into_iter().filter(|groups| groups.len() == arity) {
            let groups: Vec<TermId> = groups.into_iter().map(|group| terms.junction(op, group)).collect();
            found.push(terms.apply(op, &groups));
        }
    }
    found
}

/// Terms with the operator of the flat `pattern` on top that equal `goal`. `samples` has any term for each hole.
pub fn paddings(terms: &mut Terms, pattern: TermId, samples: &[TermId], goal: TermId) -> Vec<TermId> {
    let (op, sort, arity) = (terms.op(pattern), terms.sort(goal), terms.arguments(pattern).len());
    let operand_sort = terms.sort(terms.arguments(pattern)[0]);
    let beside = |other: Form| vec![Form::Of(op, vec![goal.into(), other])];
    let forms = match (op, samples) {
        (Op::And | Op::Or | Op::BvAnd | Op::BvOr, _) => {
            let mut forms = vec![Form::Of(op, (0..arity).map(|_| goal.into()).collect())];
            forms.extend(
                (sort == Sort::Bool && arity == 2)
                    .then(|| beside(terms.bool(op == Op::And).into()))
                    .into_iter()
                    .flatten(),
            );
            forms
        }
        (Op::Not | Op::Neg | Op::BvNot | Op::BvNeg, _) => vec![Form::Of(op, vec![Form::Of(op, vec![goal.into()])])],
        (Op::Add | Op::Sub | Op::BvAdd | Op::BvSub | Op::BvXor, _) => beside(form!(0)),
        (Op::Mul | Op::BvMul, _) => beside(form!(1)),
        (Op::Ite, &[any, ..]) => forms![(Ite any goal goal)],
        (_, &[left, right]) if terms.truth(goal).is_some() && Ring::exists(operand_sort) => {
            return decided_comparisons(terms, op, [left, right], goal);
        }
        _ => Vec::new(),
    };
    forms.iter().map(|form| form.build(terms, sort, true)).collect()
}

/// Comparisons by `op` that always have the value `truth`.
fn decided_comparisons(terms: &mut Terms, op: Op, samples: [TermId; 2], truth: TermId) -> Vec<TermId> {
    let sort = terms.sort(samples[0]);
    let [zero, one, negative] = [0, 1, -1].map(|value| literal(terms, sort, &number(value)));
    let mut found = Vec::new();
    for sides in [[samples[0]; 2], [samples[1]; 2], [zero, zero], [zero, one], [one, zero], [zero, negative]] {
        let instance = sides.map(|side| if sides[0] == sides[1] { zero } else { side });
        let Ok(instance) = terms.try_apply(op, &instance) else { continue };
        if crate::eval::closed_value(terms, instance).as_ref() == terms.value(truth) {
            found.push(terms.apply(op, &sides));
        }
    }
    found
}
