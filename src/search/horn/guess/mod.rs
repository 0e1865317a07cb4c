//! Guess and check: runs the system, guesses what its states have in common, and keeps the inductive part.
//!
//! Each round guesses more widely than the last, and may assume the lemmas that earlier rounds have proved.

mod affine;
mod hull;
mod needed;
mod round;
mod states;
mod vocabulary;

use rustc_hash::FxHashMap;

pub use hull::{integers, value_of};
pub use states::States;
pub use vocabulary::{Breadth, Vocabulary, order_of};

use super::lemmas::Induction;
use super::{Lemmas, Outcome, Replay, Step, System};
use crate::limits::{Lease, Stop};
use crate::term::{FunctionId, TermId};
use crate::verify::Context;
use hull::Scope;
use needed::Needed;
use round::Round;

enum Stage {
    /// Begins runs at the facts, with the SMT solver's help where random values fail.
    Begin {
        width: usize,
    },
    /// Continues the runs until they end, or there are so many states.
    Run {
        width: usize,
        states: usize,
    },
    Guess(Scope),
}

/// Narrow runs go deep, where loops with large bounds end.
const STAGES: [Stage; 11] = [
    Stage::Begin { width: 24 },
    Stage::Run { width: 24, states: 800 },
    Stage::Guess(Scope { breadth: Breadth::Claims, congruences: false, guards: 0 }),
    Stage::Guess(Scope { breadth: Breadth::Singles, congruences: false, guards: 0 }),
    Stage::Run { width: 2, states: 4000 },
    Stage::Guess(Scope { breadth: Breadth::Pairs, congruences: true, guards: 0 }),
    Stage::Guess(Scope { breadth: Breadth::Triples, congruences: false, guards: 0 }),
    Stage::Guess(Scope { breadth: Breadth::Singles, congruences: false, guards: 12 }),
    Stage::Guess(Scope { breadth: Breadth::Pairs, congruences: true, guards: 8 }),
    Stage::Begin { width: 2 },
    Stage::Run { width: 2, states: 100_000 },
];

/// Runs end when their states take the memory limit divided by this.
const RUN_SHARE: usize = 16;

/// The stages before the first with guards.
const CONJUNCTIVE_STAGES: usize = 7;

/// A round in progress.
enum Phase {
    Weakening(Box<Round>),
    /// The round's lemmas, which are being sifted into the known ones.
    Sifting(Lemmas),
    Proving(Needed),
}

pub struct Guesser {
    stage: usize,
    phase: Option<Phase>,
    /// How many rules a `Begin` stage has seen to.
    begun: usize,
    states: States,
    vocabularies: FxHashMap<FunctionId, Vocabulary>,
    lemmas: Lemmas,
    verdict: Option<Result<Vec<TermId>, Vec<Step>>>,
    lease: Lease,
}

impl Guesser {
    /// For an anchored system, which every later call must be given too.
    pub fn new(cx: &mut Context, system: &System) -> Result<Guesser, Stop> {
        Ok(Guesser {
            stage: 0,
            phase: None,
            begun: 0,
            states: States::new(cx.terms, system, &cx.limits)?,
            vocabularies: Vocabulary::of(cx.terms, system, &cx.limits)?,
            lemmas: Lemmas::default(),
            verdict: None,
            lease: cx.limits.meter().lease(),
        })
    }

    /// Formulas that hold in all reachable states. Together they are inductive.
    pub fn lemmas(&self) -> Lemmas {
        if let Some(Phase::Sifting(offered)) = &self.phase { self.lemmas.and(offered) } else { self.lemmas.clone() }
    }

    pub fn states(&self) -> &States {
        &self.states
    }

    pub fn vocabulary(&self, predicate: FunctionId) -> &Vocabulary {
        &self.vocabularies[&predicate]
    }

    /// What has been settled, if anything.
    pub fn outcome(&self) -> Option<Outcome> {
        Some(self.verdict.clone()?.map_or_else(|steps| Outcome::Unsafe(Box::new(Replay::new(steps))), Outcome::Safe))
    }

    /// The guesses of the round in progress, if there is one, together with the lemmas.
    pub fn guesses(&self) -> Option<Lemmas> {
        let Some(Phase::Weakening(round)) = &self.phase else { return None };
        Some(self.lemmas.and(&round.guesses))
    }

    /// Works until there is an outcome, or the rounds that guess conjunctions are over.
    pub fn conjunctions(&mut self, cx: &mut Context, system: &System) -> Result<(), Stop> {
        self.advance(cx, system, CONJUNCTIVE_STAGES)
    }

    /// Works until there is an outcome, or nothing is left to guess.
    pub fn finish(&mut self, cx: &mut Context, system: &System) -> Result<(), Stop> {
        self.advance(cx, system, STAGES.len())
    }

    fn advance(&mut self, cx: &mut Context, system: &System, end: usize) -> Result<(), Stop> {
        while self.verdict.is_none() && self.stage < end {
            match STAGES[self.stage] {
                Stage::Begin { width } => self.begin(cx, system, width)?,
                Stage::Run { width, states } => self.run(cx, width, states)?,
                Stage::Guess(scope) => self.guess(cx, system, scope)?,
            }
            self.stage += 1;
        }
        Ok(())
    }

    fn begin(&mut self, cx: &mut Context, system: &System, width: usize) -> Result<(), Stop> {
        if self.begun == 0 {
            self.states.begin(cx.terms, width);
        }
        for rule in &system.rules[self.begun..] {
            if rule.body.is_empty() && !self.states.has_reached(cx.terms, rule) {
                let unreached = Lemmas::unreached(cx.terms, rule.target(cx.terms));
                match (unreached.induction(cx, rule, &self.lemmas)?, rule.head) {
                    (Induction::Fails(values), Some(head)) => _ = self.states.add_call(cx.terms, head, &values),
                    (Induction::Fails(_), None) => self.verdict = Some(Err(Step::chain([]))),
                    _ => {}
                }
            }
            self.begun += 1;
        }
        self.begun = 0;
        Ok(())
    }

    fn run(&mut self, cx: &mut Context, width: usize, most_states: usize) -> Result<(), Stop> {
        let has_room =
            |states: &States| states.count() < most_states && states.bytes() < cx.limits.meter().limit() / RUN_SHARE;
        while self.verdict.is_none() && !self.states.is_halted() && has_room(&self.states) {
            self.lease.resize(self.states.bytes())?;
            self.states.step(cx.terms, width, &cx.limits)?;
            let bad = self.states.take_bad();
            self.verdict = bad.map(|bad| Err(self.states.derivation(cx.terms, bad, |state| self.states.parent(state))));
        }
        Ok(())
    }

    fn guess(&mut self, cx: &mut Context, system: &System, scope: Scope) -> Result<(), Stop> {
        loop {
            self.phase = Some(match &mut self.phase {
                None => Phase::Weakening(Box::new(Round::new(cx, system, &self.states, scope))),
                Some(Phase::Weakening(round)) => {
                    round.run(cx, system, &self.vocabularies, &self.lemmas)?;
                    Phase::Sifting(std::mem::take(&mut round.guesses))
                }
                Some(Phase::Sifting(offered)) => {
                    for &predicate in &system.predicates {
                        needed::keep_enough(cx, predicate, self.lemmas.of_mut(predicate), offered.of_mut(predicate))?;
                    }
                    Phase::Proving(Needed::new(system))
                }
                Some(Phase::Proving(needed)) => {
                    if needed.run(cx, system, &self.lemmas)? {
                        self.verdict = Some(Ok(needed.lemmas.formulas(cx.terms, &system.predicates)));
                    }
                    self.phase = None;
                    return Ok(());
                }
            });
        }
    }
}
