//! Constants and coefficients solved for, not enumerated: linear templates, ranking functions and fixed shapes.
//!
//! A ladder of sketches shares one CEGIS loop, so a point that refutes one helps with the next. A sketch that takes
//! long goes to the back of the queue, and gets more time on its next turn.

mod climb;
mod conditions;
mod cycles;
mod fit;
mod forms;
mod ladder;
mod paths;
mod pieces;
mod sketch;
mod unrolling;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Descriptor;
use crate::limits::{Lease, Stop};
use crate::search::cegis::Cegis;
use crate::search::rewrite::into_grammar;
use crate::search::sum::Ring;
use crate::search::{Finding, Solver, Task};
use crate::smt::{Doubt, Programs};
use crate::term::{Problem, Sort, TermId, Terms};
use crate::verify::{Context, refute_everywhere};
use cycles::Cycles;
use fit::{Fit, Outcome};
use ladder::{Ladder, Recipe};
use pieces::Pieces;

pub const TEMPLATES: Descriptor = Descriptor { name: "templates", applies, start: || Box::new(Templates(None)) };

/// With more parameters in all, there are too many unknowns to fit.
const MOST_PARAMETERS: usize = 40;

/// Random points to begin with. They are cheaper than counterexamples, and lie further apart.
const FIRST_POINTS: usize = 8;

/// The first turn of a rung, and the factor from one turn to the next.
const FIRST_TURN: Duration = Duration::from_millis(200);
const GROWTH: u32 = 3;

/// Where in the queue the search for a cycle of each length goes.
const CYCLES: [(usize, usize); 4] = [(2, 1), (6, 2), (12, 3), (16, 4)];

/// Where the SMT solver is asked whether any function will do. Points alone cannot show that for nested calls.
const REFUTATION: usize = 3;

fn applies(terms: &Terms, task: &Task, _: &Programs) -> bool {
    let functions = || task.problem.functions.iter().map(|&function| &terms[function]);
    let sorts = || functions().flat_map(|own| own.parameters.iter().map(|&each| terms.sort(each)).chain([own.sort]));
    let takes_constants = functions()
        .filter_map(|own| own.grammar.as_ref())
        .flat_map(|own| &own.nonterminals)
        .any(|own| own.any_constant);
    let parameters: usize = functions().map(|function| function.parameters.len()).sum();
    // Examples of other theories have solvers of their own.
    let is_arithmetic = if task.shape.examples_only { sorts().all(Sort::is_number) } else { sorts().any(Ring::exists) };
    parameters <= MOST_PARAMETERS && (is_arithmetic || takes_constants)
}

struct Templates(Option<Search>);

impl Solver for Templates {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        let search = match &mut self.0 {
            Some(search) => search,
            None => self.0.insert(Search::new(cx, task)?),
        };
        search.run(cx, task)
    }
}

enum Work {
    Planned(Recipe),
    Fitting(Box<Fit>),
    Pieces(Pieces),
    Cycles(Cycles),
    /// Whether the points so far contradict each other.
    Consistency,
    Refutation,
    /// Every term of the grammars has been ruled out.
    Conclusion,
    /// Bodies that are valid, and must be put into the grammars.
    Rewriting(Vec<TermId>),
}

/// What a turn came to.
enum Progress {
    Found(Finding),
    Next(Work),
    Failed,
}

struct Rung {
    work: Work,
    turn: Duration,
    spent: Duration,
}

impl Rung {
    fn new(work: Work) -> Rung {
        Rung { work, turn: FIRST_TURN, spent: Duration::ZERO }
    }
}

struct Search {
    /// The task's problem, with one clause for each path.
    problem: Problem,
    cegis: Cegis,
    ladder: Ladder,
    queue: VecDeque<Rung>,
    doubt: Doubt,
    /// The growth of the arena during this solver's turns.
    bytes: usize,
    lease: Lease,
}

impl Search {
    fn new(cx: &mut Context, task: &Task) -> Result<Search, Stop> {
        // Setting up cannot resume, and takes about a millisecond.
        let (terms, limits) = (&mut *cx.terms, &cx.limits.with_grace(FIRST_TURN));
        let paths = paths::paths(terms, &task.problem, limits)?;
        let clauses = paths.iter().map(|path| path.clause(terms, limits)).collect::<Result<_, _>>()?;
        let problem = task.problem.derive(task.problem.functions.clone(), clauses);
        let ladder = Ladder::new(terms, task, &paths);
        let mut works: Vec<Work> = ladder.recipes(terms, task).into_iter().map(Work::Planned).collect();
        for &function in problem.functions.iter().filter(|&&own| terms[own].sort != Sort::Bool).collect::<Vec<_>>() {
            for (place, length) in CYCLES {
                let place = place.min(works.len());
                works.splice(place..place, Cycles::new(terms, function, &paths, length).map(Work::Cycles));
            }
        }
        if task.shape.nested_calls {
            works.insert(REFUTATION.min(works.len()), Work::Refutation);
        }
        works.splice(..0, Pieces::of(terms, &problem).map(Work::Pieces));
        let mut cegis = Cegis::new(terms, &problem);
        cegis.sample(terms, FIRST_POINTS, limits)?;
        let (queue, doubt) = (works.into_iter().map(Rung::new).collect(), Doubt::new("no template fits"));
        Ok(Search { problem, cegis, ladder, queue, doubt, bytes: 0, lease: limits.meter().lease() })
    }

    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        while let Some(mut rung) = self.queue.pop_front() {
            let (started, bytes) = (Instant::now(), cx.terms.bytes());
            let limits = cx.limits.slice(rung.turn.saturating_sub(rung.spent));
            let progress = self.advance(&mut cx.under(limits), task, &mut rung.work);
            rung.spent += started.elapsed();
            self.bytes += cx.terms.bytes() - bytes;
            self.lease.resize(self.bytes)?;
            match progress {
                Ok(Progress::Found(finding)) => return Ok(finding),
                Ok(Progress::Next(work)) => self.queue.push_front(Rung::new(work)),
                Ok(Progress::Failed) => {}
                Err(Stop::Time) if rung.spent >= rung.turn => {
                    self.queue.push_back(Rung { turn: rung.turn * GROWTH, spent: Duration::ZERO, ..rung });
                }
                Err(stop) => {
                    self.queue.push_front(rung);
                    return Err(stop);
                }
            }
            cx.limits.check()?;
        }
        Ok(Finding::GaveUp(self.doubt.clone()))
    }

    fn advance(&mut self, cx: &mut Context, task: &Task, work: &mut Work) -> Result<Progress, Stop> {
        let proved = |proof: Option<_>| proof.map(Finding::Infeasible).map_or(Progress::Failed, Progress::Found);
        let then = |work: Option<Work>| work.map_or(Progress::Failed, Progress::Next);
        Ok(match work {
            Work::Planned(recipe) => {
                let sketch = self.ladder.sketch(cx.terms, task, *recipe);
                then(sketch.map(|sketch| Work::Fitting(Box::new(Fit::new(cx.terms, sketch, &cx.limits)))))
            }
            Work::Fitting(fit) => match fit.run(cx, &self.problem, &mut self.cegis)? {
                Outcome::Valid(bodies) => Progress::Next(Work::Rewriting(bodies)),
                Outcome::Refuted { covers_grammars: true } => Progress::Next(Work::Conclusion),
                Outcome::Refuted { covers_grammars: false } => Progress::Next(Work::Consistency),
                Outcome::Abandoned(Some(doubt)) if doubt.missing_solver => Progress::Found(Finding::GaveUp(doubt)),
                Outcome::Abandoned(_) => Progress::Failed,
            },
            Work::Pieces(pieces) => then(pieces.solve(cx.terms, &cx.limits)?.map(|body| Work::Rewriting(vec![body]))),
            Work::Cycles(cycles) => proved(cycles.refute(cx)?),
            Work::Consistency => proved(self.cegis.contradiction(cx)?),
            Work::Refutation => proved(refute_everywhere(cx, &task.problem)?),
            Work::Conclusion => Progress::Found(self.cegis.conclude(cx, true)?),
            Work::Rewriting(bodies) => {
                for (body, &function) in bodies.iter_mut().zip(&task.problem.functions) {
                    let Some(rewritten) = into_grammar(cx, &task.problem, function, *body)? else {
                        self.doubt = Doubt::new("it could not write its answer in the grammar");
                        return Ok(Progress::Failed);
                    };
                    *body = rewritten;
                }
                Progress::Found(Finding::Answer(bodies.clone()))
            }
        })
    }
}
