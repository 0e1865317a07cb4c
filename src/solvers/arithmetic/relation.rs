//! A problem as a relation between one tuple of inputs and one output for each function.
//!
//! A clause `C(f(a))` becomes `inputs = a ⇒ C(output)`. The variables that this does not define stay as *hidden* ones.

use crate::eval::fold;
use crate::limits::{Limits, Stop};
use crate::search::rewrite::simplest_literal;
use crate::search::simplify::{has_plain_arguments, without_defined_variables};
use crate::term::{Op, Problem, Sort, TermId, TermMap, TermSet, Terms};

/// How deep tuples inside tuples are taken apart.
const DEEPEST_TUPLE: usize = 3;

/// What to do with a clause that calls one function twice, or one call inside another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    /// Every answer still meets the relation, so an input with no output proves that there is none.
    Ignore,
    /// Suppose that the calls give the same output. That is only a guess.
    Agree,
}

#[derive(Default)]
pub struct Relation {
    pub inputs: Vec<TermId>,
    /// One variable for each function.
    pub outputs: Vec<TermId>,
    pub clauses: Vec<TermId>,
    /// Whether some clause had repeated calls.
    pub is_approximate: bool,
    /// For each function, its inputs as terms over its parameters.
    accessors: Vec<TermMap<TermId>>,
    /// For each function, its arguments as terms over the inputs.
    arguments: Vec<Vec<TermId>>,
    /// A function, and two of its parameters that may change places.
    symmetries: Vec<(usize, [usize; 2])>,
}

impl Relation {
    pub fn new(terms: &mut Terms, problem: &Problem, repeats: Repeats, limits: &Limits) -> Result<Relation, Stop> {
        let mut relation = Relation::default();
        let clauses = fold(terms, &problem.clauses);
        relation.name_inputs(terms, problem, &terms.calls(&clauses));
        let kept: TermSet = relation.inputs.iter().chain(&relation.outputs).copied().collect();
        for clause in clauses {
            limits.check()?;
            let Some(pointwise) = relation.pointwise(terms, problem, clause, repeats) else { continue };
            let simpler = without_defined_variables(terms, pointwise, &kept);
            relation.clauses.extend(terms.conjuncts(simpler));
        }
        if let (&[_], &[(function, pair), ..]) = (&problem.functions[..], &relation.symmetries[..]) {
            let swap = swapping(pair.map(|at| relation.arguments[function][at]));
            let mirrored = terms.replace_all(&relation.clauses, &swap);
            relation.clauses.extend(mirrored);
        }
        let mut seen = TermSet::default();
        relation.clauses.retain(|&clause| terms.truth(clause) != Some(true) && seen.insert(clause));
        Ok(relation)
    }

    /// Functions share an input where their first calls have the same argument.
    fn name_inputs(&mut self, terms: &mut Terms, problem: &Problem, calls: &[TermId]) {
        let mut shared = TermMap::default();
        for &function in &problem.functions {
            let own = terms[function].clone();
            let call = calls.iter().find(|&&call| terms.op(call) == Op::Call(function));
            let written = call.map_or_else(|| own.parameters.clone(), |&call| terms.arguments(call).to_vec());
            let (mut arguments, mut accessors) = (Vec::new(), TermMap::default());
            for (&parameter, argument) in own.parameters.iter().zip(written) {
                let known = shared.get(&argument).copied().filter(|known| !arguments.contains(known));
                let input = known.unwrap_or_else(|| self.new_input(terms, parameter, 0));
                shared.entry(argument).or_insert(input);
                add_accessors(terms, input, parameter, &mut accessors);
                arguments.push(input);
            }
            self.arguments.push(arguments);
            self.accessors.push(accessors);
            self.outputs.push(terms.variable(own.name, own.sort));
        }
    }

    /// A variable like `model`, or for a tuple, a tuple of them.
    fn new_input(&mut self, terms: &mut Terms, model: TermId, depth: usize) -> TermId {
        if let (Sort::Datatype(datatype), true) = (terms.sort(model), depth < DEEPEST_TUPLE)
            && let [constructor] = terms[datatype].constructors[..]
        {
            let mut fields = Vec::new();
            for (name, sort) in terms[constructor].fields.clone() {
                let field = terms.variable(name, sort);
                fields.push(self.new_input(terms, field, depth + 1));
            }
            return terms.apply(Op::Construct(constructor), &fields);
        }
        self.inputs.push(terms.fresh_copy(model));
        self.inputs[self.inputs.len() - 1]
    }

    fn pointwise(&mut self, terms: &mut Terms, problem: &Problem, clause: TermId, repeats: Repeats) -> Option<TermId> {
        let calls = terms.calls(&[clause]);
        let number = |terms: &Terms, call| problem.functions.iter().position(|&own| terms.op(call) == Op::Call(own));
        let (mut outputs, mut disjuncts, mut called) = (TermMap::default(), Vec::new(), Vec::new());
        let mut has_repeats = false;
        for &call in &calls {
            let (function, written) = (number(terms, call)?, terms.arguments(call).to_vec());
            outputs.insert(call, self.outputs[function]);
            if called.contains(&function) || !terms.calls(&written).is_empty() {
                has_repeats = true;
                continue;
            }
            called.push(function);
            for (&input, argument) in self.arguments[function].iter().zip(written) {
                let same = terms.equal(input, argument);
                disjuncts.push(terms.not(same));
            }
        }
        if has_repeats {
            self.is_approximate = true;
            self.symmetries.extend(transposition(terms, clause).map(|pair| (called[0], pair)));
        } else if terms.has(clause, crate::term::Has::Quantifier) && binds_an_argument(terms, clause, &calls) {
            self.is_approximate = true;
            return None;
        }
        (!has_repeats || repeats == Repeats::Agree).then(|| {
            disjuncts.extend(terms.replace_all(&[clause], &outputs));
            terms.or(&disjuncts)
        })
    }

    /// The variables of `term` that are neither inputs nor outputs.
    pub fn hidden(&self, terms: &Terms, term: TermId) -> Vec<TermId> {
        let mut variables = terms.free_variables(&[term]);
        variables.retain(|variable| !self.inputs.contains(variable) && !self.outputs.contains(variable));
        variables
    }

    /// `term` with a plain value for each variable that the nth function cannot see.
    pub fn confined(&self, terms: &mut Terms, function: usize, term: TermId) -> TermId {
        let mut unseen = terms.free_variables(&[term]);
        unseen.retain(|variable| !self.accessors[function].contains_key(variable));
        let plain = |&variable: &TermId| Some((variable, simplest_literal(terms, terms.sort(variable))?));
        let values: TermMap<TermId> = unseen.iter().filter_map(plain).collect();
        let replaced = terms.replace_all(&[term], &values);
        fold(terms, &replaced)[0]
    }

    /// The first input of the nth function that has the sort of its output.
    pub fn like_output(&self, terms: &Terms, function: usize) -> Option<TermId> {
        let sort = terms.sort(self.outputs[function]);
        self.arguments[function].iter().copied().find(|&input| terms.sort(input) == sort)
    }

    /// The functions' bodies, from a term over the inputs for each output.
    pub fn bodies(&self, terms: &mut Terms, outputs: &[TermId]) -> Vec<TermId> {
        let body = |(function, &output): (usize, &TermId)| {
            let confined = self.confined(terms, function, output);
            terms.replace_all(&[confined], &self.accessors[function])[0]
        };
        outputs.iter().enumerate().map(body).collect()
    }

    /// Outputs that put each symmetric pair of inputs in order first, if there is such a pair.
    pub fn symmetrised(&self, terms: &mut Terms, outputs: &[TermId]) -> Option<Vec<TermId>> {
        let mut ordered = outputs.to_vec();
        for &(function, pair) in &self.symmetries {
            let [lesser, greater] = pair.map(|at| self.arguments[function][at]);
            let family = if terms.sort(lesser).is_number() { Op::NUMBER_ORDER } else { Op::UNSIGNED_ORDER };
            let in_order = terms.try_apply(family[0], &[lesser, greater]).ok()?;
            let swapped = terms.replace_all(&[ordered[function]], &swapping([lesser, greater]))[0];
            ordered[function] = terms.ite(in_order, ordered[function], swapped);
        }
        (ordered != outputs).then_some(ordered)
    }
}

fn add_accessors(terms: &mut Terms, input: TermId, accessor: TermId, accessors: &mut TermMap<TermId>) {
    accessors.insert(input, accessor);
    if let Op::Construct(constructor) = terms.op(input) {
        for (at, field) in terms.arguments(input).to_vec().into_iter().enumerate() {
            let selected = terms.apply(Op::Field(constructor, at as u32), &[accessor]);
            add_accessors(terms, field, selected, accessors);
        }
    }
}

fn swapping([first, second]: [TermId; 2]) -> TermMap<TermId> {
    TermMap::from_iter([(first, second), (second, first)])
}

/// Reads `f(…, x, …, y, …) = f(…, y, …, x, …)` over distinct variables that are not tuples.
fn transposition(terms: &Terms, clause: TermId) -> Option<[usize; 2]> {
    let (Op::Eq, &[left, right]) = terms.view(clause) else { return None };
    let ((op @ Op::Call(_), first), (other, second)) = (terms.view(left), terms.view(right)) else { return None };
    if op != other || !has_plain_arguments(terms, left) {
        return None;
    }
    let [one, two] = Vec::from_iter((0..first.len()).filter(|&at| first[at] != second[at]))[..] else { return None };
    let is_swap = (first[one], first[two]) == (second[two], second[one]);
    (is_swap && !matches!(terms.sort(first[one]), Sort::Datatype(_))).then_some([one, two])
}

/// Such a call stands for many.
fn binds_an_argument(terms: &Terms, clause: TermId, calls: &[TermId]) -> bool {
    let free = terms.free_variables(&[clause]);
    terms.free_variables(calls).iter().any(|variable| !free.contains(variable))
}
