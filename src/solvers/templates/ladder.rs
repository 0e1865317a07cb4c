//! Which sketches to try for a problem, and in what order.

use super::conditions::Conditions;
use super::conditions::Tier::{Derived, Generic, Stated};
use super::forms::Form::{self, *};
use super::forms::Junction::{self, Linear, Picked};
use super::forms::{Builder, Ranges};
use super::paths::Path;
use super::sketch::Sketch;
use super::unrolling::{self, Recursion, Unrolling};
use crate::search::Task;
use crate::search::sum::{Ring, number_of};
use crate::term::Op::{And, Or};
use crate::term::{Grammar, Has, Op, Rule, Sort, TermId, Terms};

/// Stands for no bound on coefficients and constants.
const ANY: i64 = 0;

/// The form of values, the form of predicates and the largest coefficient. Cheap and likely ones come first.
///
/// Bounds keep answers small, and let a few distant points refute a form that only a growing constant could fit.
const TEMPLATES: &[(Form, Junction, i64)] = &[
    (Affine, Picked(And, 1), 1),
    (Affine, Picked(And, 2), 1),
    (Affine, Linear(And, 1), 32),
    (Hinges(Stated), Picked(Or, 2), 2),
    (Countdown(1), Picked(And, 1), 4),
    (Affine, Picked(And, 3), 1),
    (Affine, Picked(Or, 2), 1),
    (Affine, Linear(And, 2), 1),
    (Hinges(Derived), Picked(And, 2), 2),
    (Countdown(3), Picked(And, 2), 4),
    (Chain(1, Generic), Picked(And, 2), 1),
    (Gated(Stated), Picked(And, 3), 4),
    (Maximum(2), Linear(Or, 2), 1),
    (Affine, Linear(And, 1), ANY),
    (Maximum(2), Linear(And, 2), 32),
    (Minimum(2), Linear(And, 3), 1),
    (Hinges(Generic), Picked(Or, 3), 4),
    (Countdown(6), Picked(And, 4), 8),
    (Chain(2, Derived), Picked(Or, 2), 2),
    (Gated(Derived), Linear(And, 2), 32),
    (FreeChain(1), Linear(Or, 2), 4),
    (Ramps(2), Linear(And, 3), 2),
    (Maximum(3), Linear(Or, 3), 2),
    (Chain(3, Generic), Linear(And, 4), 2),
    (FreeChain(2), Linear(And, 2), ANY),
];

/// How far the start symbol and the other nonterminals recur, in turn.
const UNROLLINGS: &[(usize, usize)] = &[(0, 0), (1, 0), (2, 0), (1, 1), (3, 0), (2, 1)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// A part is `None` if no function needs it.
    Template(Option<Form>, Option<Junction>, i64),
    Unrolled(Recursion),
}

pub struct Ladder {
    /// By function, as are the conditions.
    grammars: Vec<Grammar>,
    conditions: Vec<Conditions>,
    /// The literals of the clauses.
    numbers: Vec<i64>,
}

/// Whether a wanted operator can help to make the result of a normalised grammar, and not just a condition.
fn offers(terms: &mut Terms, grammar: &Grammar, is_wanted: impl Fn(Op) -> bool) -> bool {
    let mut results = grammar.clone();
    results.nonterminals.iter_mut().filter(|own| own.sort == Sort::Bool).for_each(|own| own.rules.clear());
    let rules = results.reachable().into_iter().flat_map(|at| &results.nonterminals[at].rules);
    has_operator(terms, rules, is_wanted)
}

/// It sees through macros.
fn has_operator<'r>(terms: &mut Terms, rules: impl Iterator<Item = &'r Rule>, is_wanted: impl Fn(Op) -> bool) -> bool {
    let templates: Vec<TermId> = rules.map(|rule| terms.lower(rule.template)).collect();
    terms.postorder(&templates).into_iter().any(|part| is_wanted(terms.op(part)))
}

impl Ladder {
    pub fn new(terms: &mut Terms, task: &Task, paths: &[Path]) -> Ladder {
        let problem = &task.problem;
        let mut literals = terms.postorder(&problem.clauses);
        literals.retain(|&term| terms.value(term).is_some() && terms.sort(term) != Sort::Bool);
        let grammars: Vec<Grammar> =
            problem.functions.iter().map(|&own| problem.grammar(terms, own).normalised(terms)).collect();
        let conditions = problem.functions.iter().zip(&grammars).map(|(&function, grammar)| {
            let may_divide = has_operator(terms, grammar.rules(), |op| matches!(op, Op::Div | Op::Mod));
            Conditions::of(terms, function, paths, &literals, may_divide)
        });
        let conditions = conditions.collect();
        let numbers = literals.iter().filter_map(|&term| number_of(terms.value(term)?));
        let numbers = numbers.filter_map(|number| i64::try_from(number.ceil().to_integer()).ok()).collect();
        Ladder { grammars, conditions, numbers }
    }

    pub fn recipes(&self, terms: &mut Terms, task: &Task) -> Vec<Recipe> {
        let unrolled = UNROLLINGS.iter().map(|&(start, others)| Recipe::Unrolled(Recursion { start, others }));
        if self.grammars.iter().all(|grammar| unrolling::is_bounded(terms, grammar)) {
            return unrolled.take(1).collect();
        }
        let values: Vec<&Grammar> = self.grammars.iter().filter(|own| own.nonterminals[0].sort != Sort::Bool).collect();
        let has_predicates = values.len() < self.grammars.len();
        let can_branch = values.iter().all(|grammar| offers(terms, grammar, |op| op == Op::Ite));
        let can_add = values.iter().all(|grammar| {
            let (sort, ring) = (grammar.nonterminals[0].sort, Ring::of(grammar.nonterminals[0].sort));
            !Ring::exists(sort) || offers(terms, grammar, |op| op == ring.add || op == ring.sub)
        });
        let mut recipes = Vec::new();
        let has_loop = self.conditions.iter().any(Conditions::has_loop);
        // Around a loop, an unbounded constant keeps growing for ever where a piece is missing.
        let suits = |form: Form, largest: i64| if can_branch { !has_loop || largest != ANY } else { form == Affine };
        for &(form, junction, largest) in TEMPLATES.iter().filter(|own| can_add && suits(own.0, own.2)) {
            let form = (!values.is_empty()).then_some(form);
            let largest = if form.is_none() && matches!(junction, Picked(..)) { 1 } else { largest };
            let recipe = Recipe::Template(form, has_predicates.then_some(junction), largest);
            if !recipes.contains(&recipe) {
                recipes.push(recipe);
            }
        }
        // Without constants to solve for, enumeration does better, unless nested calls blunt its counterexamples.
        if task.shape.nested_calls || self.grammars.iter().any(|grammar| unrolling::has_constants(terms, grammar)) {
            let is_given = task.shape.has_grammar;
            let stride = if is_given { 2 } else { 6 };
            for (at, recipe) in unrolled.enumerate().skip(usize::from(!is_given)) {
                recipes.insert((at * stride).min(recipes.len()), recipe);
            }
        }
        recipes
    }

    pub fn sketch(&self, terms: &mut Terms, task: &Task, recipe: Recipe) -> Option<Sketch> {
        let mut sketch = Sketch::default();
        (sketch.literals, sketch.covers_grammars) = (self.numbers.clone(), true);
        for (at, &function) in task.problem.functions.iter().enumerate() {
            let (grammar, function) = (&self.grammars[at], terms[function].clone());
            let is_bounded = unrolling::is_bounded(terms, grammar);
            let recipe = if is_bounded { Recipe::Unrolled(Recursion { start: 0, others: 0 }) } else { recipe };
            sketch.is_template.push(matches!(recipe, Recipe::Template(..)));
            let body = match recipe {
                Recipe::Unrolled(recursion) => Unrolling::body(terms, &mut sketch, grammar, recursion)?,
                Recipe::Template(form, junction, largest) => {
                    sketch.covers_grammars &= form == Some(Affine) && largest == ANY && is_additive(terms, grammar);
                    let ranges = self.ranges(terms, grammar, largest);
                    let mut builder = Builder {
                        terms,
                        sketch: &mut sketch,
                        parameters: &function.parameters,
                        conditions: &self.conditions[at],
                        ranges,
                        is_nested: task.shape.nested_calls,
                    };
                    match function.sort {
                        Sort::Bool => builder.predicate(junction?)?,
                        sort if function.parameters.is_empty() => builder.value(Affine, sort)?,
                        sort => builder.value(form?, sort)?,
                    }
                }
            };
            sketch.bodies.push(body);
        }
        Some(sketch)
    }

    fn ranges(&self, terms: &mut Terms, grammar: &Grammar, largest: i64) -> Ranges {
        let is_constant = |&part: &TermId| !terms.has(part, Has::Variable) && !terms.has(part, Has::Hole);
        let templates: Vec<TermId> = grammar.rules().map(|rule| rule.template).collect();
        let has_constants =
            unrolling::has_constants(terms, grammar) || terms.postorder(&templates).iter().any(is_constant);
        let is_additive = is_additive(terms, grammar);
        let literal = self.numbers.iter().map(|number| number.saturating_abs().min(1 << 40)).max().unwrap_or(0);
        let coefficient = (largest != ANY).then_some(largest);
        let constant = coefficient.map(|coefficient| coefficient.min(4) * (literal + 1) + 2);
        let subtracts = has_operator(terms, grammar.rules(), |op| matches!(op, Op::Sub | Op::Neg));
        Ranges {
            coefficient,
            constant: if has_constants || !is_additive { constant } else { Some(0) },
            only_adds: is_additive && !has_constants && !subtracts && grammar.nonterminals[0].sort.is_number(),
        }
    }
}

/// Whether a normalised grammar has nothing but sums and differences of parameters and literals.
fn is_additive(terms: &Terms, grammar: &Grammar) -> bool {
    let (sort, templates) = (grammar.nonterminals[0].sort, Vec::from_iter(grammar.rules().map(|rule| rule.template)));
    let ring = Ring::of(sort);
    let is_linear = |part: TermId| match terms.op(part) {
        Op::Variable(_) | Op::Constant(_) | Op::Hole(..) => true,
        op => [ring.add, ring.sub, ring.neg].contains(&op),
    };
    Ring::exists(sort) && terms.postorder(&templates).into_iter().all(is_linear)
}
