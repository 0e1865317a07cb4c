//! Fits a sketch by local search, in this process: each row of the evaluator's columns is one guess at the unknowns.
//!
//! Where a sketch has many choices or is over bit-vectors, this is far quicker than the SMT solver, and its constants
//! stay near the problem's own. It proves nothing when it fails.

use fastrand::Rng;

use super::sketch::{Gene, Sketch};
use crate::eval::{Cell, Column, Layout, Pool, Program, set_rows};
use crate::limits::{Lease, Limits, Stop};
use crate::term::{Sort, TermId, Terms, Value};

/// The guesses judged together.
const GUESSES: usize = 128;

/// Generations with no gain after which the search starts afresh.
const PATIENCE: usize = 24;

/// A range of numbers up to this wide is drawn from evenly.
const NARROW: u64 = 16;

/// The subterms of all formulas. A generation then takes about 20 ms.
const MOST_STEPS: usize = 120_000;

pub struct Climber {
    /// One number for each unknown.
    current: Vec<i64>,
    sorts: Vec<Sort>,
    /// Each formula to meet, with a weight that grows while it fails.
    goals: Vec<(TermId, u32)>,
    /// For `goals`, once they have been compiled.
    program: Option<Program>,
    steps: usize,
    lease: Lease,
    pool: Pool,
    fewest_failures: usize,
    stale: usize,
    rng: Rng,
}

fn cell(sort: Sort, number: i64) -> Cell {
    number as Cell & sort.bits().map_or(u64::MAX, |width| u64::MAX >> (64 - width))
}

impl Climber {
    /// `None` unless each unknown fits a machine word.
    pub fn new(terms: &Terms, sketch: &Sketch, limits: &Limits) -> Option<Climber> {
        let sorts: Vec<Sort> = sketch.unknowns.iter().map(|&unknown| terms.sort(unknown)).collect();
        let fits = |&sort: &Sort| sort == Sort::Int || sort.bits().is_some_and(|width| width <= 64);
        (!sorts.is_empty() && sorts.iter().all(fits)).then(|| Climber {
            current: sketch.genes.iter().flat_map(Gene::simplest).collect(),
            sorts,
            goals: Vec::new(),
            program: None,
            steps: 0,
            lease: limits.meter().lease(),
            pool: Pool::new(),
            fewest_failures: usize::MAX,
            stale: 0,
            rng: Rng::with_seed(1),
        })
    }

    /// Adds a formula over the unknowns. Meeting some of its conjuncts counts as progress.
    ///
    /// It returns `None` once a generation would take too long or too much memory.
    pub fn require(mut self, terms: &mut Terms, formula: TermId) -> Option<Climber> {
        self.steps += terms.postorder(&[formula]).len();
        self.lease.resize(self.steps * GUESSES * size_of::<Cell>()).ok().filter(|()| self.steps <= MOST_STEPS)?;
        self.goals.extend(terms.conjuncts(formula).into_iter().map(|conjunct| (conjunct, 1)));
        (self.program, self.fewest_failures) = (None, usize::MAX);
        Some(self)
    }

    /// Values for the unknowns that meet all the formulas. Only `limits` end a search that finds none.
    pub fn climb(&mut self, terms: &Terms, sketch: &Sketch, limits: &Limits) -> Result<Vec<Value>, Stop> {
        loop {
            limits.check()?;
            let guesses = self.guesses(sketch);
            let failures = self.failures(terms, sketch, &guesses);
            let mut penalties = [0u32; GUESSES];
            for (failing, &(_, weight)) in failures.iter().zip(&self.goals) {
                set_rows(failing).for_each(|guess| penalties[guess] += weight);
            }
            // A solution with few changes is best. Short of one, a change for the same score is better than none.
            let solution = penalties.iter().position(|&penalty| penalty == 0);
            let best = solution.or_else(|| (0..GUESSES).rev().min_by_key(|&guess| penalties[guess])).unwrap_or(0);
            self.current = guesses.chunks(self.sorts.len()).nth(best).unwrap_or_default().to_vec();
            if solution.is_some() {
                let value = |(&sort, &number)| self.pool.value(cell(sort, number), sort);
                return Ok(self.sorts.iter().zip(&self.current).map(value).collect());
            }
            let failed = |at: &usize| failures[*at][best / 64] >> (best % 64) & 1 == 1;
            self.reweigh(sketch, &(0..failures.len()).filter(failed).collect::<Vec<_>>());
        }
    }

    fn reweigh(&mut self, sketch: &Sketch, failed: &[usize]) {
        failed.iter().for_each(|&at| self.goals[at].1 += 1);
        self.stale = if failed.len() < self.fewest_failures { 0 } else { self.stale + 1 };
        self.fewest_failures = self.fewest_failures.min(failed.len());
        if self.stale > PATIENCE {
            self.goals.iter_mut().for_each(|goal| goal.1 = 1);
            self.fewest_failures = usize::MAX;
            for gene in &sketch.genes {
                self.current[gene.unknowns.clone()].fill(gene.simplest().next().unwrap_or(0));
                if gene.is_choice {
                    mutate(&mut self.rng, gene, &sketch.literals, &mut self.current);
                }
            }
        }
    }

    /// The current guess, and then copies with more and more changes, one after another.
    fn guesses(&mut self, sketch: &Sketch) -> Vec<i64> {
        let mut guesses = self.current.repeat(GUESSES);
        let most_changes = 3 + sketch.genes.len() / 4;
        for (at, guess) in guesses.chunks_mut(self.sorts.len()).enumerate().skip(1) {
            for _ in 0..=at * most_changes / GUESSES {
                let gene = &sketch.genes[self.rng.usize(..sketch.genes.len())];
                mutate(&mut self.rng, gene, &sketch.literals, guess);
            }
        }
        guesses
    }

    /// For each goal, the guesses that do not surely meet it.
    fn failures(&mut self, terms: &Terms, sketch: &Sketch, guesses: &[i64]) -> Vec<[u64; GUESSES / 64]> {
        let column = |(at, &sort): (usize, &Sort)| {
            Layout::of(sort, GUESSES).tabulate(|guess| Some(cell(sort, guesses[guess * self.sorts.len() + at])))
        };
        let columns: Vec<Column> = self.sorts.iter().enumerate().map(column).collect();
        let inputs: Vec<&[u64]> = columns.iter().map(Vec::as_slice).collect();
        let program = self.program.get_or_insert_with(|| {
            let roots: Vec<TermId> = self.goals.iter().map(|goal| goal.0).collect();
            Program::compile(terms, &mut self.pool, &roots, &sketch.unknowns)
        });
        program.run(terms, &mut self.pool, GUESSES, &inputs);
        (0..self.goals.len()).map(|root| std::array::from_fn(|word| !program.output(root, &inputs)[word])).collect()
    }
}

fn mutate(rng: &mut Rng, gene: &Gene, literals: &[i64], guess: &mut [i64]) {
    let (least, most) = (gene.least, gene.most);
    for number in &mut guess[gene.unknowns.clone()] {
        let literal = rng.choice(literals).copied().unwrap_or(1);
        let signed = if rng.u8(..4) == 0 { literal.saturating_neg() } else { literal };
        let drawn = match rng.u8(..8) {
            _ if most.abs_diff(least) <= NARROW => rng.i64(least..=most),
            0 | 1 => rng.i64(-2..=2),
            2 if least == i64::MIN && rng.u8(..4) == 0 => 1 << rng.u32(..64),
            2 => rng.i64(-8..=8),
            3 => signed,
            4 => signed.saturating_add(rng.i64(-1..=1)),
            5 => number.saturating_add(signed),
            6 => number.saturating_add(rng.i64(-2..=2)),
            _ => number.saturating_add(rng.i64(-1..=1).saturating_mul(rng.i64(0..=literal.saturating_abs()))),
        };
        *number = drawn.clamp(least, most);
    }
}
