//! A problem as a prompt states it: in SyGuS-IF or in words, and with only some of its examples if it has many.

use std::cell::Cell;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::words::{LARGEST_SENTENCE, Narrator};
use crate::syntax::{Naming, problem_text};
use crate::term::{DefinitionId, Has, Op, Problem, TermId, TermSet, Terms};

/// A problem of more nodes would fill the largest contexts, and take too long to write out between two polls.
const MOST_NODES: usize = 100_000;
/// The printer writes a term up to this size as a tree, and may share the parts of a larger one.
const LARGEST_TREE: usize = 20_000;

pub(super) struct Statement<'a> {
    terms: &'a Terms,
    /// The problem with the constraints that are shown.
    shown: Problem,
    /// Those that it uses, in order.
    definitions: Vec<DefinitionId>,
    /// The number of constraints that are left out. A counterexample brings one up when it matters.
    pub omitted: usize,
}

impl<'a> Statement<'a> {
    /// Keeps `most_examples` of the constraints that have no variable, evenly spaced, and all the others.
    /// It fails if the problem is still too large.
    pub fn new(terms: &'a Terms, problem: &Problem, most_examples: usize) -> Option<Statement<'a>> {
        let is_example = |constraint: TermId| !terms.has(constraint, Has::Variable);
        let count = problem.constraints.iter().filter(|&&constraint| is_example(constraint)).count();
        let mut positions = 0..;
        let mut is_picked = || positions.next().is_some_and(|at| at * most_examples % count < most_examples);
        let constraints = problem.constraints.iter().copied().filter(|&it| !is_example(it) || is_picked()).collect();
        // The logic that is stated depends on whether the clauses are linear.
        let clauses = problem.clauses.iter().copied().filter(|&clause| !is_example(clause)).collect();
        let derived = problem.derive(problem.functions.clone(), clauses);
        let shown = Problem { constraints, assumptions: problem.assumptions.clone(), ..derived };
        let definitions = definitions_within(terms, &shown, MOST_NODES)?;
        Some(Statement { terms, omitted: problem.constraints.len() - shown.constraints.len(), shown, definitions })
    }

    pub fn is_linear(&self) -> bool {
        !self.shown.allows_nonlinear(self.terms)
    }

    pub fn in_sygus(&self) -> String {
        problem_text(self.terms, &self.shown, Naming::User).trim_end().to_owned()
    }

    /// The declarations in SyGuS-IF, since an answer must match them exactly, and then the rest in words.
    pub fn in_words(&self) -> String {
        let terms = self.terms;
        let is_short = |id: &DefinitionId| !terms[*id].recursive && terms.size(terms[*id].body) <= LARGEST_SENTENCE;
        let worded: Vec<DefinitionId> = self.definitions.iter().copied().filter(is_short).collect();
        let names: FxHashSet<&str> = worded.iter().map(|&id| &*terms[id].name).collect();
        let is_worded = |line: &str| match line.strip_prefix("(define-fun ") {
            Some(rest) => rest.split(' ').next().is_some_and(|name| names.contains(name.trim_matches('|'))),
            None => line.starts_with("(declare-var ") && !line.contains("(->"),
        };
        let is_stated = |line: &str| ["(assume ", "(constraint ", "(check-synth"].iter().any(|it| line.starts_with(it));
        let sygus = self.in_sygus();
        let declarations = sygus.lines().take_while(|line| !is_stated(line)).filter(|line| !is_worded(line));
        let meanings: String = worded.iter().map(|&id| Narrator::new(terms).meaning(id) + "\n").collect();
        let requirements = Narrator::new(terms).requirements(&self.shown, &self.variables());
        format!("{}\n\n{meanings}{requirements}", declarations.collect::<Vec<_>>().join("\n"))
    }

    /// The universal variables, in order of declaration. A definition may be all that mentions one.
    fn variables(&self) -> Vec<TermId> {
        let definitions = || self.definitions.iter().map(|&id| &self.terms[id]);
        let stated = self.shown.assumptions.iter().chain(&self.shown.constraints).copied();
        let roots: Vec<TermId> = stated.chain(definitions().map(|definition| definition.body)).collect();
        let parameters: TermSet = definitions().flat_map(|definition| &definition.parameters).copied().collect();
        let mut variables = self.terms.free_variables(&roots);
        variables.retain(|variable| !parameters.contains(variable));
        variables.sort_unstable();
        variables
    }
}

/// The definitions that `problem` uses, unless its text has more than about `most` nodes. It takes no more steps.
fn definitions_within(terms: &Terms, problem: &Problem, most: usize) -> Option<Vec<DefinitionId>> {
    let grammars = problem.functions.iter().filter_map(|&function| terms[function].grammar.as_ref());
    let rules = grammars.flat_map(|grammar| grammar.rules()).map(|rule| rule.template);
    let mut roots: Vec<TermId> = problem.assumptions.iter().chain(&problem.constraints).copied().chain(rules).collect();
    let (mut defined, nodes) = (BTreeSet::new(), Cell::new(0));
    while let Some(root) = roots.pop() {
        let before = nodes.get();
        for term in
            terms.postorder_while(&[root], |it| nodes.replace(nodes.get() + 1 + terms.arguments(it).len()) <= most)
        {
            if let Op::Defined(definition) = terms.op(term)
                && defined.insert(definition)
            {
                roots.push(terms[definition].body);
            }
        }
        let tree = terms.size(root) as usize;
        nodes.set(if tree <= LARGEST_TREE { before + tree } else { nodes.get() });
        if nodes.get() > most {
            return None;
        }
    }
    Some(defined.into_iter().collect())
}
