//! `examples`: deduction from inputs and outputs, for any theory.
//!
//! Three searches share the time. One deduces a single term that fits every row. One collects terms that fit some
//! rows, and joins them with a decision tree. One anneals a whole bit-vector program. A specification that fixes the
//! output for each input is served the same way: its rows are sampled, or come from counterexamples.

mod anneal;
mod conditional;
mod impossible;
mod language;
mod leaves;
mod phrases;
mod source;
mod splitter;
mod straight;
mod table;
mod wrapper;

use std::time::Duration;

use super::Descriptor;
use crate::eval::Pool;
use crate::limits::Stop;
use crate::search::bank::search_grammar;
use crate::search::deduce::Workspace;
use crate::search::{Finding, Solver, Task, rewrite};
use crate::smt::Programs;
use crate::term::{Has, Sort, TermId, Terms};
use crate::verify::Context;
use anneal::Annealer;
use conditional::Conditional;
use leaves::Leaves;
use source::{Review, Source};
use splitter::Splitter;
use straight::Straight;
use table::Table;
use wrapper::Wrapper;

pub const EXAMPLES: Descriptor = Descriptor { name: "examples", applies, start: || Box::new(ByExamples(None)) };

/// A millisecond, in the units that searches count their work in.
const MILLISECOND: u64 = 100_000;

/// With less than this left in the whole call, a tree that is being held back is given at the end of the slice.
const LAST_CALL: Duration = Duration::from_secs(1);

fn applies(terms: &Terms, task: &Task, _: &Programs) -> bool {
    let [function] = task.problem.functions[..] else { return false };
    let is_uninterpreted = task.problem.clauses.iter().any(|&clause| terms.has(clause, Has::Uninterpreted));
    task.shape.one_call_per_clause
        && !terms[function].parameters.is_empty()
        && !is_uninterpreted
        && source::may_fix_outputs(terms, task)
}

struct ByExamples(Option<Box<Search>>);

struct Search {
    pool: Pool,
    source: Source,
    table: Table,
    wrapper: Option<Wrapper>,
    straight: Vec<Straight>,
    cases: Option<(Leaves, Splitter)>,
    annealer: Option<Annealer>,
    /// A term that fits the table, and has yet to be reviewed.
    candidate: Option<TermId>,
}

impl Solver for ByExamples {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        let search = match &mut self.0 {
            Some(search) => search,
            None => match Search::new(cx, task)? {
                Ok(search) => self.0.insert(Box::new(search)),
                Err(finding) => return Ok(finding),
            },
        };
        loop {
            let body = match search.next_candidate(cx) {
                Ok(Some(body)) => body,
                Ok(None) => return Ok(Finding::gave_up("deduction has nothing more to try")),
                Err(Stop::Time) if cx.limits.with_grace(Duration::MAX).remaining() < LAST_CALL => {
                    search.tree().ok_or(Stop::Time)?
                }
                Err(Stop::Memory) => search.tree().ok_or(Stop::Memory)?,
                Err(stop) => return Err(stop),
            };
            search.candidate = Some(body);
            match search.source.review(cx, body)? {
                Review::Valid => {
                    let body = search.wrapper.as_ref().map_or(body, |wrapper| wrapper.wrap(cx.terms, body));
                    let body = rewrite::into_grammar(cx, &task.problem, task.problem.functions[0], body)?;
                    return Ok(body.map_or_else(
                        || Finding::gave_up("its answer cannot be put in the grammar"),
                        |body| Finding::Answer(vec![body]),
                    ));
                }
                Review::Ended(finding) => return Ok(finding),
                Review::Extended => search.take_new_rows(cx.terms),
            }
        }
    }
}

impl Search {
    fn new(cx: &mut Context, task: &Task) -> Result<Result<Search, Finding>, Stop> {
        let function = task.problem.functions[0];
        let grammar = search_grammar(cx.terms, &task.problem, function);
        let source = match Source::new(cx, task, &grammar)? {
            Ok(source) => source,
            Err(finding) => return Ok(Err(finding)),
        };
        let mut pool = Pool::new();
        let table = Table::new(cx.terms, &mut pool, &source);
        let conditional = Conditional::find(cx.terms, &grammar).filter(|_| table.sort != Sort::Bool);
        let wrapper = Wrapper::find(cx.terms, &grammar);
        let inner = wrapper.as_ref().map(|wrapper| wrapper.inner);
        let conditional = conditional.filter(|conditional| inner.is_none_or(|inner| inner == conditional.nonterminal));
        let start = conditional.as_ref().map(|conditional| conditional.nonterminal).or(inner).unwrap_or(0);
        let plain = conditional::without_conditionals(cx.terms, grammar, start, table.sort == Sort::Bool);
        let languages = language::languages(cx.terms, plain, start, source.examples());
        let cases = conditional.map(|conditional| {
            (Leaves::new(languages[0].clone()), Splitter::new(cx.terms, conditional, &languages[0]))
        });
        let annealer = Annealer::new(&languages[0], &table);
        let straight = languages.into_iter().map(|language| Straight::new(language, &table)).collect();
        Ok(Ok(Search { pool, source, table, wrapper, straight, cases, annealer, candidate: None }))
    }

    fn tree(&self) -> Option<TermId> {
        Some(self.cases.as_ref()?.1.best()?.term)
    }

    fn take_new_rows(&mut self, terms: &mut Terms) {
        self.candidate = None;
        self.table = Table::new(terms, &mut self.pool, &self.source);
        if let Some((leaves, splitter)) = &mut self.cases {
            leaves.measure_again(terms, &mut self.pool, &self.table);
            splitter.take_in(self.table.rows() - 1);
        }
    }

    fn next_candidate(&mut self, cx: &mut Context) -> Result<Option<TermId>, Stop> {
        // One piece of work can take some milliseconds, and would be lost if it were cut short.
        let graced = cx.limits.with_grace(Duration::from_millis(30));
        let space = &mut Workspace { terms: cx.terms, pool: &mut self.pool, limits: &graced };
        while self.candidate.is_none() {
            cx.limits.check()?;
            let Search { table, straight, cases, annealer, .. } = self;
            let straight_work: u64 = straight.iter().map(Straight::work).sum();
            let case_work = cases.as_ref().map_or(0, |(leaves, splitter)| leaves.work() + splitter.work());
            let share = annealing_share(straight_work + case_work, cases.is_some());
            if let Some(annealer) = annealer.as_mut().filter(|annealer| annealer.work() < share) {
                self.candidate = annealer.advance(space, table)?;
                continue;
            }
            let next = straight.iter_mut().filter(|own| !own.is_exhausted()).min_by_key(|own| own.weighted_work());
            let Some((leaves, splitter)) = cases else {
                let Some(next) = next else { return Ok(None) };
                self.candidate = next.advance(space, table)?.filter(|found| found.is_complete).map(|found| found.term);
                continue;
            };
            let is_stuck = leaves.is_exhausted() && !splitter.can_advance(leaves);
            if let Some(best) = splitter
                .best()
                .filter(|best| next.is_none() && is_stuck || straight_work + case_work >= patience(table, best.leaves))
            {
                self.candidate = Some(best.term);
            } else if let Some(next) = next.filter(|_| is_stuck || straight_work <= leaves.work() + splitter.work() / 4)
            {
                if let Some(found) = next.advance(space, table)? {
                    self.candidate = found.is_complete.then_some(found.term);
                    leaves.offer(space, table, found.term);
                }
            } else if splitter.can_advance(leaves) && (leaves.is_exhausted() || splitter.work() <= 2 * leaves.work()) {
                splitter.advance(space, table, leaves)?;
            } else if is_stuck {
                return Ok(None);
            } else {
                leaves.advance(space, table)?;
            }
        }
        Ok(self.candidate)
    }
}

/// The work that annealing is due. Deduction has a head start, since it is far quicker where it works at all.
fn annealing_share(deduced: u64, has_cases: bool) -> u64 {
    if has_cases {
        deduced.saturating_sub(20 * MILLISECOND) / 2
    } else {
        deduced.saturating_sub(3 * MILLISECOND) * 3 / 2
    }
}

/// The work to spend on finding something better than a tree with so many leaves. A tree that has a leaf for every
/// few rows only repeats the examples.
fn patience(table: &Table, leaves: usize) -> u64 {
    let milliseconds = 40.0 * leaves as f64 / table.rows() as f64 + leaves.clamp(4, 60) as f64 / 4.0 - 1.0;
    // Strings fit by accident far more easily than numbers do, and take longer to search.
    let milliseconds = if table.sort == Sort::String { 20.0 + 10.0 * milliseconds } else { milliseconds };
    if leaves == 1 { 0 } else { (milliseconds.min(400.0) * MILLISECOND as f64) as u64 }
}
