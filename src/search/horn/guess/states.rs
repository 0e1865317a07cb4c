//! Reachable states, found by running the rules on columns, with random values for their locals.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::eval::{Assignment, Cell, Column, Layout, Pool, Program, Sampler, values_at};
use crate::limits::{Limits, Stop};
use crate::search::horn::{Fact, Rule, Step, System, predicate_of};
use crate::term::{FunctionId, Sort, TermId, Terms, Value};

/// How many choices of its locals a rule tries for each state that may be kept.
const TRIES: usize = 4;

#[derive(Clone, Copy, Debug)]
struct State {
    predicate: FunctionId,
    first_cell: usize,
    parent: Option<u32>,
}

/// A rule with at most one call in its body. Its outputs are the constraint and the head's arguments.
#[derive(Clone)]
struct Transition {
    program: Program,
    /// The source's parameters, then the locals.
    inputs: Vec<TermId>,
    target: Option<FunctionId>,
}

#[derive(Clone)]
pub struct States {
    pub pool: Pool,
    sampler: Sampler,
    transitions: FxHashMap<Option<FunctionId>, Vec<Transition>>,
    states: Vec<State>,
    cells: Vec<Cell>,
    seen: FxHashSet<u64>,
    /// The states from here on have not been stepped from.
    frontier: usize,
    /// A state at which a query fires.
    bad: Option<u32>,
}

impl States {
    /// No states yet, for an anchored system.
    pub fn new(terms: &Terms, system: &System, limits: &Limits) -> Result<States, Stop> {
        let mut pool = Pool::new();
        let mut transitions: FxHashMap<_, Vec<Transition>> = FxHashMap::default();
        for rule in system.rules.iter().filter(|rule| rule.body.len() <= 1) {
            limits.check()?;
            let arguments = rule.head.map_or(&[][..], |head| terms.arguments(head));
            let (roots, inputs) = ([&[rule.constraint], arguments].concat(), rule.variables(terms));
            let program = Program::compile(terms, &mut pool, &roots, &inputs);
            let transition = Transition { program, inputs, target: rule.target(terms) };
            transitions.entry(rule.source(terms)).or_default().push(transition);
        }
        let constraints: Vec<TermId> = system.rules.iter().map(|rule| rule.constraint).collect();
        let (sampler, seen) = (Sampler::new(terms, &constraints, 1), FxHashSet::default());
        Ok(States { pool, sampler, transitions, states: Vec::new(), cells: Vec::new(), seen, frontier: 0, bad: None })
    }

    pub fn count(&self) -> usize {
        self.states.len()
    }

    /// A copy that has only the first `count` states, and no run in progress.
    pub fn prefix(&self, count: usize) -> States {
        let cells = self.states.get(count).map_or(self.cells.len(), |next| next.first_cell);
        let states = self.states[..count.min(self.count())].to_vec();
        States {
            pool: self.pool.clone(),
            sampler: self.sampler.clone(),
            transitions: self.transitions.clone(),
            cells: self.cells[..cells].to_vec(),
            seen: FxHashSet::default(),
            frontier: states.len(),
            states,
            bad: None,
        }
    }

    pub fn bytes(&self) -> usize {
        (self.cells.capacity() + 2 * self.seen.capacity()) * size_of::<u64>()
            + self.states.capacity() * size_of::<State>()
            + self.pool.bytes()
    }

    pub fn predicate(&self, state: usize) -> FunctionId {
        self.states[state].predicate
    }

    /// The state that a run has stepped from to reach this one.
    pub fn parent(&self, state: usize) -> Option<usize> {
        self.states[state].parent.map(|parent| parent as usize)
    }

    /// A state at which a query has fired since the last call.
    pub fn take_bad(&mut self) -> Option<usize> {
        self.bad.take().map(|bad| bad as usize)
    }

    pub fn cells(&self, state: usize) -> &[Cell] {
        let end = self.states.get(state + 1).map_or(self.cells.len(), |next| next.first_cell);
        &self.cells[self.states[state].first_cell..end]
    }

    /// One column for each parameter, over states of one predicate.
    pub fn columns(&self, terms: &Terms, predicate: FunctionId, states: &[usize]) -> Vec<Column> {
        let column = |(at, &parameter): (usize, &TermId)| {
            Layout::of(terms.sort(parameter), states.len()).tabulate(|row| Some(self.cells(states[row])[at]))
        };
        terms[predicate].parameters.iter().enumerate().map(column).collect()
    }

    /// Adds the state that `call` describes, even if it has been seen, and returns its number.
    pub fn add_call(&mut self, terms: &Terms, call: TermId, values: &Assignment) -> Option<usize> {
        let arguments = values_at(terms, terms.arguments(call), values);
        let cells: Vec<Cell> = arguments.map(|value| Some(self.pool.cell(&value?))).collect::<Option<_>>()?;
        self.push(predicate_of(terms, call), &cells, None);
        Some(self.count() - 1)
    }

    fn push(&mut self, predicate: FunctionId, cells: &[Cell], parent: Option<u32>) {
        self.states.push(State { predicate, first_cell: self.cells.len(), parent });
        self.cells.extend_from_slice(cells);
    }

    /// Abandons the runs in progress.
    pub fn halt(&mut self) {
        self.frontier = self.count();
    }

    pub fn is_halted(&self) -> bool {
        self.frontier == self.count()
    }

    /// Begins up to `width` runs at each fact.
    pub fn begin(&mut self, terms: &Terms, width: usize) {
        self.fire(terms, None, &[], width);
    }

    /// Takes one step from the frontier, and keeps up to `width` new states for each rule.
    pub fn step(&mut self, terms: &Terms, width: usize, limits: &Limits) -> Result<(), Stop> {
        limits.check()?;
        let mut frontier: Vec<usize> = (self.frontier..self.count()).collect();
        self.halt();
        self.sampler.rng().shuffle(&mut frontier);
        frontier.sort_by_key(|&state| self.predicate(state));
        let predicates: Vec<FunctionId> = frontier.iter().map(|&state| self.predicate(state)).collect();
        let mut rest = &frontier[..];
        for group in predicates.chunk_by(|one, other| one == other) {
            let (states, later) = rest.split_at(group.len());
            self.fire(terms, Some(group[0]), &states[..states.len().min(width)], width);
            rest = later;
        }
        Ok(())
    }

    fn fire(&mut self, terms: &Terms, source: Option<FunctionId>, parents: &[usize], width: usize) {
        let Some(mut transitions) = self.transitions.remove(&source) else { return };
        let arity = source.map_or(0, |source| terms[source].parameters.len());
        for transition in &mut transitions {
            let locals = &transition.inputs[arity..];
            let rows = if locals.is_empty() { parents.len().max(1) } else { TRIES * width };
            let parents: Vec<usize> = parents.iter().copied().cycle().take(rows).collect();
            let mut columns = source.map(|source| self.columns(terms, source, &parents)).unwrap_or_default();
            columns.extend(locals.iter().map(|&local| self.random_column(terms, terms.sort(local), rows)));
            let inputs: Vec<&[u64]> = columns.iter().map(Vec::as_slice).collect();
            transition.program.run(terms, &mut self.pool, rows, &inputs);
            // A run ends where an integer outgrows a word, since it may be squared at every step.
            let output = |at, sort, row| {
                let cell = Layout::of(sort, rows).get(transition.program.output(at, &inputs), row);
                cell.filter(|&cell| sort != Sort::Int || Pool::is_small(cell))
            };
            let most = self.count() + width;
            for row in (0..rows).filter(|&row| output(0, Sort::Bool, row) == Some(1)) {
                let parent = parents.get(row).map(|&parent| parent as u32);
                let Some(target) = transition.target else {
                    self.bad = self.bad.or(parent);
                    break;
                };
                let parameters = terms[target].parameters.iter().enumerate();
                let cells: Option<Vec<Cell>> =
                    parameters.map(|(at, &it)| output(at + 1, terms.sort(it), row)).collect();
                if let Some(cells) = cells.filter(|_| self.count() < most)
                    && self.seen.insert(FxBuildHasher.hash_one((target, &cells)))
                {
                    self.push(target, &cells, parent);
                }
            }
        }
        self.transitions.insert(source, transitions);
    }

    /// Mostly small numbers, so that loops end and later code is reached.
    fn random_column(&mut self, terms: &Terms, sort: Sort, rows: usize) -> Column {
        Layout::of(sort, rows).tabulate(|_| {
            let small = match self.sampler.rng().u8(..8) {
                0..=2 => Some(self.sampler.rng().i64(-1..=2)),
                3..=6 => Some(self.sampler.rng().i64(-3..=12)),
                _ => None,
            };
            match (sort, small) {
                (Sort::Bool, _) => Some(self.sampler.rng().bool().into()),
                (Sort::Int, Some(small)) => Some(small as Cell),
                _ => {
                    let value = small.and_then(|small| Value::number(sort, small));
                    Some(self.pool.cell(&value.or_else(|| self.sampler.value(terms, sort))?))
                }
            }
        })
    }

    /// Whether some state is known for the head of `rule`.
    pub fn has_reached(&self, terms: &Terms, rule: &Rule) -> bool {
        self.states.iter().any(|state| Some(state.predicate) == rule.target(terms))
    }

    /// The derivation that leads back from `bad`, by way of `parent`, to a state that a fact gives.
    pub fn derivation(&self, terms: &Terms, bad: usize, parent: impl Fn(usize) -> Option<usize>) -> Vec<Step> {
        let run: Vec<usize> = std::iter::successors(Some(bad), |&state| parent(state)).collect();
        Step::chain(run.iter().rev().map(|&state| {
            let predicate = self.predicate(state);
            let typed = self.cells(state).iter().zip(&terms[predicate].parameters);
            Fact { predicate, values: typed.map(|(&cell, &it)| Some(self.pool.value(cell, terms.sort(it)))).collect() }
        }))
    }
}
