//! `astar`: the paper's enumerator. CEGIS, with A* search from the start symbol down.

mod frontier;

use super::Descriptor;
use crate::eval::{Column, Layout};
use crate::limits::Stop;
use crate::search::bank::{Inputs, Production, nth_literal, search_grammar};
use crate::search::cegis::{Cegis, Feedback, Site};
use crate::search::{Finding, Solver, Task};
use crate::term::{Grammar, Rule, TermId};
use crate::verify::Context;
use frontier::{Choice, Frontier};

pub const ASTAR: Descriptor = Descriptor {
    name: "astar",
    applies: |_, task, _| !task.problem.functions.is_empty(),
    start: || Box::new(AStar(None)),
};

struct AStar(Option<Search>);

struct Search {
    cegis: Cegis,
    grammars: Vec<Grammar>,
    frontier: Frontier,
    /// A derivation that has not been judged yet, last step first.
    choices: Vec<Choice>,
    /// Every rule, compiled for the present rows, with its function.
    productions: Vec<(usize, Production)>,
    inputs: Vec<Inputs>,
}

impl Solver for AStar {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        let search = self.0.get_or_insert_with(|| Search::new(cx, task));
        while !search.choices.is_empty() || search.frontier.next(&mut search.choices, &cx.limits)? {
            if search.meets_instances(cx)? {
                let bodies = search.bodies(cx);
                match search.cegis.submit(cx, &bodies)? {
                    Feedback::Valid => return Ok(Finding::Answer(bodies)),
                    Feedback::Unexplained(doubt) if doubt.missing_solver => return Ok(Finding::GaveUp(doubt)),
                    _ => search.compile(cx),
                }
            }
            search.choices.clear();
        }
        let has_literals = search.grammars.iter().flat_map(|grammar| &grammar.nonterminals).any(|own| own.any_constant);
        search.cegis.conclude(cx, !has_literals)
    }
}

impl Search {
    fn new(cx: &mut Context, task: &Task) -> Search {
        let problem = &task.problem;
        let grammars: Vec<Grammar> =
            problem.functions.iter().map(|&function| search_grammar(cx.terms, problem, function)).collect();
        let (cegis, frontier) = (Cegis::new(cx.terms, problem), Frontier::new(&grammars, &cx.limits));
        let mut search =
            Search { cegis, grammars, frontier, choices: Vec::new(), productions: Vec::new(), inputs: Vec::new() };
        search.compile(cx);
        search
    }

    fn compile(&mut self, cx: &mut Context) {
        self.inputs = (0..self.grammars.len()).map(|function| self.cegis.inputs(cx.terms, function)).collect();
        self.productions.clear();
        for (function, grammar) in self.grammars.iter().enumerate() {
            for (at, nonterminal) in grammar.nonterminals.iter().enumerate() {
                let compile = |rule| {
                    (function, Production::compile(cx.terms, &mut self.cegis.pool, at, rule, 1, &self.inputs[function]))
                };
                self.productions.extend(nonterminal.rules.iter().map(compile));
            }
        }
    }

    /// Runs the derivation as a stack program, which leaves the last function's column at the bottom.
    fn meets_instances(&mut self, cx: &mut Context) -> Result<bool, Stop> {
        let mut stack: Vec<Column> = Vec::new();
        for (at, choice) in self.choices.iter().enumerate() {
            let column = match *choice {
                Choice::Rule(rule) => {
                    let (function, production) = &mut self.productions[rule];
                    let children = stack.split_off(stack.len() - production.rule.holes.len());
                    let children: Vec<&[u64]> = children.iter().rev().map(Vec::as_slice).collect();
                    let inputs = &self.inputs[*function];
                    let mut column = Layout::of(cx.terms.sort(production.meaning), inputs.rows).zeroed();
                    production.apply(cx.terms, &mut self.cegis.pool, inputs, &children, &mut column);
                    column
                }
                Choice::Literal(sort, index) => {
                    let cell = nth_literal(sort, index).map_or(0, |value| self.cegis.pool.cell(&value));
                    Layout::of(sort, self.inputs[self.function_at(at)].rows).filled(cell)
                }
            };
            cx.limits.tick(16 + column.len())?;
            stack.push(column);
        }
        let output = |site: Site, _| {
            let layout = Layout::of(cx.terms.sort(site.output), self.inputs[site.function].rows);
            layout.get(&stack[stack.len() - 1 - site.function], site.row)
        };
        let mut candidates = vec![0];
        self.cegis.retain(cx.terms, &mut candidates, |_| true, output, &cx.limits)?;
        Ok(!candidates.is_empty())
    }

    /// The function that a choice belongs to: the number of whole terms that the derivation has before it.
    fn function_at(&self, at: usize) -> usize {
        let (mut function, mut open) = (0, 1);
        for choice in self.choices[at + 1..].iter().rev() {
            open = open + self.rule(choice).map_or(0, |rule| rule.holes.len()) - 1;
            if open == 0 {
                (function, open) = (function + 1, 1);
            }
        }
        function
    }

    fn rule(&self, choice: &Choice) -> Option<&Rule> {
        if let Choice::Rule(rule) = *choice { Some(&self.productions[rule].1.rule) } else { None }
    }

    fn bodies(&self, cx: &mut Context) -> Vec<TermId> {
        let mut stack = Vec::new();
        for choice in &self.choices {
            if let Some(rule) = self.rule(choice) {
                let children: Vec<TermId> = stack.drain(stack.len() - rule.holes.len()..).rev().collect();
                stack.push(rule.fill(cx.terms, &children));
            } else if let Choice::Literal(sort, index) = *choice {
                stack.extend(nth_literal(sort, index).map(|value| cx.terms.constant(value, sort)));
            }
        }
        stack.reverse();
        stack
    }
}
