//! Constants and coefficients solved for, not enumerated: linear templates, ranking functions and fixed shapes.
//!
//! A ladder of sketches shares one CEGIS loop, so a point that refutes one helps with the next. A sketch that takes
//! long waits while the next ones have their turns.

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
const MOST_NONTERMINALS: usize = 128;

/// A sketch's subterms times the calls in a clause. Putting in a larger one would overrun a deadline.
const LARGEST_INSTANCE: usize = 50_000;

/// Random points to begin with. They are cheaper than counterexamples, and lie further apart.
const FIRST_POINTS: usize = 8;

/// The first turn of a rung. Each later one is as long as all before it.
const FIRST_TURN: Duration = Duration::from_millis(120);

/// Where on the ladder the search for a cycle of each length goes.
const CYCLES: [(usize, usize); 4] = [(2, 1), (6, 2), (12, 3), (16, 4)];

/// Where the SMT solver is asked whether any function will do. Points alone cannot show that for nested calls.
const REFUTATION: usize = 3;

fn applies(terms: &Terms, task: &Task, _: &Programs) -> bool {
    let functions = || task.problem.functions.iter().map(|&function| &terms[function]);
    let sorts = || functions().flat_map(|own| own.parameters.iter().map(|&each| terms.sort(each)).chain([own.sort]));
    let nonterminals = || functions().filter_map(|own| own.grammar.as_ref()).flat_map(|own| &own.nonterminals);
    let takes_constants = nonterminals().any(|own| own.any_constant);
    let parameters: usize = functions().map(|function| function.parameters.len()).sum();
    // Examples of other theories have solvers of their own.
    let is_arithmetic = if task.shape.examples_only { sorts().all(Sort::is_number) } else { sorts().any(Ring::exists) };
    parameters <= MOST_PARAMETERS && nonterminals().count() <= MOST_NONTERMINALS && (is_arithmetic || takes_constants)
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
    /// The time that it has had, and what that will be at the end of its turn.
    spent: Duration,
    allowed: Duration,
}

impl Rung {
    fn new(work: Work) -> Rung {
        Rung { work, spent: Duration::ZERO, allowed: FIRST_TURN }
    }
}

struct Search {
    /// The task's problem, with one clause for each path.
    problem: Problem,
    /// In any one of its clauses.
    most_calls: usize,
    cegis: Cegis,
    ladder: Ladder,
    /// The work that is left, the most promising first.
    rungs: Vec<Rung>,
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
        let most_calls = problem.clauses.iter().map(|&clause| terms.calls(&[clause]).len()).max().unwrap_or(0);
        let mut cegis = Cegis::new(terms, &problem);
        cegis.sample(terms, FIRST_POINTS, limits)?;
        let (rungs, doubt) = (works.into_iter().map(Rung::new).collect(), Doubt::new("no template fits"));
        Ok(Search { problem, most_calls, cegis, ladder, rungs, doubt, bytes: 0, lease: limits.meter().lease() })
    }

    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        while let Some(at) = self.next_rung() {
            let (mut rung, started, bytes) = (self.rungs.remove(at), Instant::now(), cx.terms.bytes());
            let limits = cx.limits.slice(rung.allowed.saturating_sub(rung.spent));
            let progress = self.advance(&mut cx.under(limits), task, &mut rung.work);
            rung.spent += started.elapsed();
            match progress {
                Ok(Progress::Found(finding)) => return Ok(finding),
                Ok(Progress::Next(work)) => self.rungs.insert(at, Rung::new(work)),
                Ok(Progress::Failed) | Err(Stop::Memory) => {}
                Err(_) if rung.spent >= rung.allowed => self.rungs.insert(at, Rung { allowed: 2 * rung.spent, ..rung }),
                Err(_) => self.rungs.insert(at, rung),
            }
            self.bytes += cx.terms.bytes() - bytes;
            self.lease.resize(self.bytes)?;
            cx.limits.check()?;
        }
        Ok(Finding::GaveUp(self.doubt.clone()))
    }

    /// The nth rung that is left gets time in proportion to 1/√n.
    fn next_rung(&self) -> Option<usize> {
        (0..self.rungs.len()).min_by_key(|&at| self.rungs[at].allowed.mul_f64((at as f64 + 1.0).sqrt()))
    }

    fn advance(&mut self, cx: &mut Context, task: &Task, work: &mut Work) -> Result<Progress, Stop> {
        let proved = |proof: Option<_>| proof.map(Finding::Infeasible).map_or(Progress::Failed, Progress::Found);
        let then = |work: Option<Work>| work.map_or(Progress::Failed, Progress::Next);
        Ok(match work {
            Work::Planned(recipe) => {
                let sketch = self.ladder.sketch(cx.terms, task, *recipe);
                let sketch =
                    sketch.filter(|own| cx.terms.postorder(&own.bodies).len() * self.most_calls <= LARGEST_INSTANCE);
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
