//! The one counterexample-guided loop. A solver proposes; the gate refutes; the refutation becomes an [`Instance`].
//!
//! Each function has rows: the argument tuples that instances call it on. An instance speaks only of outputs on rows,
//! so terms that agree on all rows are interchangeable. That holds for nested calls too: the instance is then
//! conditional on the inner calls giving the values that the refuted candidate gave.

mod grounding;
mod instance;
mod violation;

use rustc_hash::{FxHashMap, FxHashSet};

pub use instance::{Instance, Site};

use super::Finding;
use super::bank::Inputs;
use crate::eval::{Assignment, Cell, Column, Domain, Layout, Pool, Sampler, unroll};
use crate::limits::{Limits, Stop};
use crate::smt::{Doubt, Reply};
use crate::term::{Example, Problem, Sort, TermId, TermMap, Terms};
use crate::verify::{self, Context, Proof, Validity};

/// Random points tried for each one that is wanted, since many satisfy the clauses whatever the outputs are.
const TRIES_PER_POINT: usize = 4;

/// The clauses whose literals the random points draw on.
const SAMPLED_CLAUSES: usize = 1000;

/// What became of a candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Feedback {
    Valid,
    /// A new instance rules it out.
    Refuted,
    /// It did not pass, but no instance rules it out, so skipping terms that agree with it may lose an answer.
    Unexplained(Doubt),
}

/// The argument tuples of one function.
#[derive(Debug, Default)]
struct Rows {
    arguments: Vec<Vec<Cell>>,
    sites: FxHashMap<Vec<Cell>, Site>,
}

#[derive(Debug)]
pub struct Cegis {
    /// All cells here, and in banks over these rows, are of this pool.
    pub pool: Pool,
    problem: Problem,
    /// Conjunctions of the clauses that have the same calls. A point is instantiated for a whole group.
    groups: Vec<TermId>,
    group_of: TermMap<usize>,
    rows: Vec<Rows>,
    instances: Vec<Instance>,
    stand_ins: FxHashMap<(Sort, Cell), TermId>,
    rejected: FxHashMap<Vec<TermId>, Doubt>,
    known: FxHashSet<TermId>,
    sampler: Sampler,
    /// How many instances there were when they were last found consistent.
    consistent: usize,
}

impl Cegis {
    pub fn new(terms: &mut Terms, problem: &Problem) -> Cegis {
        let (mut members, mut group_of) = (Vec::<Vec<TermId>>::new(), TermMap::default());
        let mut by_calls = FxHashMap::default();
        for (&clause, unrolled) in problem.clauses.iter().zip(unroll(terms, &problem.clauses)) {
            let mut calls = Example::of(terms, unrolled).map_or_else(|| terms.calls(&[unrolled]), |own| vec![own.call]);
            calls.sort_unstable();
            let group = *by_calls.entry(calls).or_insert(members.len());
            members.resize(members.len().max(group + 1), Vec::new());
            members[group].push(unrolled);
            group_of.insert(clause, group);
        }
        Cegis {
            pool: Pool::with_arbitrary_functions(),
            problem: problem.clone(),
            groups: members.iter().map(|clauses| terms.and(clauses)).collect(),
            group_of,
            rows: problem.functions.iter().map(|_| Rows::default()).collect(),
            instances: Vec::new(),
            stand_ins: FxHashMap::default(),
            rejected: FxHashMap::default(),
            known: FxHashSet::default(),
            sampler: Sampler::new(terms, &problem.clauses[..problem.clauses.len().min(SAMPLED_CLAUSES)], 1),
            consistent: 0,
        }
    }

    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// How many rows the nth function has.
    pub fn rows(&self, function: usize) -> usize {
        self.rows[function].arguments.len()
    }

    /// The arguments on one row.
    pub fn arguments(&self, function: usize, row: usize) -> &[Cell] {
        &self.rows[function].arguments[row]
    }

    /// The nth function's rows, for a bank. If it has none, it gets a random one.
    pub fn inputs(&mut self, terms: &mut Terms, function: usize) -> Inputs {
        if self.rows(function) == 0 {
            self.add_random_row(terms, function);
        }
        let (parameters, rows) =
            (terms[self.problem.functions[function]].parameters.clone(), &self.rows[function].arguments);
        let column = |(at, &parameter): (usize, _)| {
            Layout::of(terms.sort(parameter), rows.len()).tabulate(|row| Some(rows[row][at]))
        };
        Inputs { rows: rows.len(), columns: parameters.iter().enumerate().map(column).collect(), parameters }
    }

    /// The outputs that instances fix for the nth function. The other rows are marked unknown.
    pub fn targets(&self, terms: &Terms, function: usize) -> Column {
        let layout = Layout::of(terms[self.problem.functions[function]].sort, self.rows(function));
        let mut column = layout.tabulate(|_| None);
        for instance in
            self.instances.iter().filter(|instance| instance.target.is_some() && instance.sites[0].function == function)
        {
            layout.set(&mut column, instance.sites[0].row, instance.target);
        }
        column
    }

    /// Adds a row that no instance speaks of, so that a bank keeps more terms apart.
    pub fn add_random_row(&mut self, terms: &mut Terms, function: usize) {
        let sorts: Vec<Sort> =
            terms[self.problem.functions[function]].parameters.iter().map(|&own| terms.sort(own)).collect();
        let values: Option<Vec<_>> = sorts.into_iter().map(|sort| self.sampler.value(terms, sort)).collect();
        if let Some(values) = values {
            let arguments = values.iter().map(|value| self.pool.cell(value)).collect();
            self.site(terms, function, arguments);
        }
    }

    /// Adds up to `count` instances at random points, so that fewer counterexamples are needed.
    pub fn sample(&mut self, terms: &mut Terms, count: usize, limits: &Limits) -> Result<(), Stop> {
        let wanted = self.instances.len() + count;
        for attempt in 0..count * TRIES_PER_POINT {
            if self.instances.len() >= wanted || self.groups.is_empty() {
                break;
            }
            limits.check()?;
            let group = self.groups[attempt % self.groups.len()];
            let variables = terms.free_variables(&[group]);
            let sorts: Vec<Sort> = variables.iter().map(|&variable| terms.sort(variable)).collect();
            // The sampler's rows take turns at being spread out, small and mixed.
            let (rows, row) = (4, self.instances.len() % 4);
            let columns = self.sampler.columns(terms, &mut self.pool, &sorts, rows);
            let point = self.point(terms, &variables, &columns, rows, row);
            self.add_instance(terms, group, &point, None);
        }
        Ok(())
    }

    /// Adds an instance at every point, if there are at most `most_points`, and tells whether it did.
    pub fn cover_domain(&mut self, terms: &mut Terms, most_points: usize, limits: &Limits) -> Result<bool, Stop> {
        let variables = terms.free_variables(&self.groups);
        let sorts: Vec<Sort> = variables.iter().map(|&variable| terms.sort(variable)).collect();
        let most_rows = most_points / self.groups.len().max(1);
        let Some(domain) = Domain::of(terms, &mut self.pool, &sorts, most_rows) else { return Ok(false) };
        let columns = domain.columns(0, domain.rows);
        for row in 0..domain.rows {
            limits.check()?;
            let point = self.point(terms, &variables, &columns, domain.rows, row);
            for group in self.groups.clone() {
                self.add_instance(terms, group, &point, None);
            }
        }
        Ok(true)
    }

    fn point(&self, terms: &Terms, variables: &[TermId], columns: &[Column], rows: usize, row: usize) -> Assignment {
        let value = |(&variable, column): (_, &Column)| {
            Some((variable, self.pool.value_in(column, terms.sort(variable), rows, row)?))
        };
        variables.iter().zip(columns).filter_map(value).collect()
    }

    /// Puts a candidate to the gate's check of the constraints, and learns from a refutation.
    ///
    /// After a [`Stop`], submit the same candidate again.
    pub fn submit(&mut self, cx: &mut Context, bodies: &[TermId]) -> Result<Feedback, Stop> {
        if let Some(doubt) = self.rejected.get(bodies) {
            return Ok(Feedback::Unexplained(doubt.clone()));
        }
        let doubt = match verify::check_constraints(cx, &self.problem, bodies)? {
            Validity::Valid => return Ok(Feedback::Valid),
            Validity::Undecided(doubt) => doubt,
            Validity::Refuted(counterexample) => {
                let group = self.groups[self.group_of[&counterexample.clause]];
                if self.add_instance(cx.terms, group, &counterexample.point, Some(bodies))
                    && !self.meets_newest(cx.terms, bodies)
                {
                    return Ok(Feedback::Refuted);
                }
                Doubt::new("a counterexample could not be evaluated")
            }
        };
        self.rejected.insert(bodies.to_vec(), doubt.clone());
        Ok(Feedback::Unexplained(doubt))
    }

    fn meets_newest(&mut self, terms: &mut Terms, bodies: &[TermId]) -> bool {
        let newest = self.instances.len() - 1;
        let sites = self.instances[newest].sites.clone();
        let outputs: TermMap<Option<Cell>> =
            sites.iter().map(|site| (site.output, self.output_at(terms, *site, bodies[site.function]))).collect();
        let mut candidates = vec![0];
        self.instances[newest].retain(terms, &mut self.pool, &mut candidates, |site, _| outputs[&site.output]);
        !candidates.is_empty()
    }

    fn output_at(&mut self, terms: &mut Terms, site: Site, body: TermId) -> Option<Cell> {
        let parameters = terms[self.problem.functions[site.function]].parameters.clone();
        let known: Vec<(TermId, Cell)> =
            parameters.into_iter().zip(self.arguments(site.function, site.row).iter().copied()).collect();
        let body = terms.lower(body);
        grounding::cell_of(terms, &mut self.pool, body, &known)
    }

    /// Keeps the candidates that may meet every instance that `is_relevant`. Testing hundreds at once is cheapest.
    pub fn retain(
        &mut self,
        terms: &Terms,
        candidates: &mut Vec<u32>,
        is_relevant: impl Fn(&Instance) -> bool,
        output: impl Fn(Site, u32) -> Option<Cell>,
        limits: &Limits,
    ) -> Result<(), Stop> {
        // The newest instances have caught the candidates that got furthest.
        for instance in self.instances.iter_mut().rev().filter(|instance| is_relevant(instance)) {
            if candidates.is_empty() {
                break;
            }
            limits.tick(instance.steps() * (8 + candidates.len() / 4))?;
            instance.retain(terms, &mut self.pool, candidates, &output);
        }
        Ok(())
    }

    /// What it means that no candidate is left. `is_complete` says that every term of the grammars was ruled out by an
    /// instance or submitted.
    pub fn conclude(&mut self, cx: &mut Context, is_complete: bool) -> Result<Finding, Stop> {
        if let Some(proof) = self.contradiction(cx)? {
            return Ok(Finding::Infeasible(proof));
        }
        if let Some(doubt) = self.rejected.values().next() {
            return Ok(Finding::GaveUp(doubt.clone()));
        }
        if !is_complete || self.problem.functions.iter().any(|&function| cx.terms[function].grammar.is_none()) {
            return Ok(Finding::gave_up("it has no more terms to try"));
        }
        let points = self.instances.len();
        Ok(Finding::Infeasible(Proof::nothing_in_grammar(format!(
            "every term of the grammar fails at one of {points} points"
        ))))
    }

    /// A proof that no function at all meets the instances so far, if one is found. It may start an SMT child.
    pub fn contradiction(&mut self, cx: &mut Context) -> Result<Option<Proof>, Stop> {
        let fresh = &self.instances[self.consistent..];
        let mut proof = if fresh.is_empty() { None } else { self.plain_contradiction(cx.terms) };
        if proof.is_none() && !fresh.is_empty() && self.instances.iter().any(|instance| instance.target.is_none()) {
            let formulas: Vec<TermId> = self.instances.iter().map(|instance| instance.formula).collect();
            proof = (cx.satisfy(&formulas, &[])? == Reply::Unsat).then(|| self.no_outputs());
        }
        self.consistent = if proof.is_some() { 0 } else { self.instances.len() };
        Ok(proof)
    }

    /// [`Cegis::contradiction`], where it shows without an SMT solver.
    pub fn plain_contradiction(&self, terms: &Terms) -> Option<Proof> {
        let mut targets = TermMap::default();
        let is_contradictory = self.instances.iter().any(|instance| {
            let clashes = |target| *targets.entry(instance.sites[0].output).or_insert(target) != target;
            terms.truth(instance.formula) == Some(false) || instance.target.is_some_and(clashes)
        });
        is_contradictory.then(|| self.no_outputs())
    }

    fn no_outputs(&self) -> Proof {
        Proof::no_function(format!("no outputs meet the constraints at {} points", self.instances.len()))
    }
}
