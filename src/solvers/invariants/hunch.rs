//! Saves asking a hard question twice.
//!
//! A counterexample to a guess comes quickly, so a guess whose check is slow is probably inductive. If it also proves
//! the queries it goes straight to the gate, which would otherwise repeat the slow proof.

use std::time::{Duration, Instant};

use crate::limits::Stop;
use crate::search::Task;
use crate::search::horn::guess::Guesser;
use crate::search::horn::{Induction, Lemmas, Outcome, Reduced};
use crate::verify::{self, Context, Validity};

/// Guesses that have stood for this long are a hunch.
const PATIENCE: Duration = Duration::from_millis(80);

#[derive(Default)]
pub struct Hunches {
    guesses: Option<Lemmas>,
    stood: Duration,
    /// How many rules the hunch has got past. The gate comes after the last, and after that the hunch is spent.
    checked: usize,
}

impl Hunches {
    /// Runs `guesser` to its end, or until a hunch proves right.
    pub fn guess(
        &mut self,
        cx: &mut Context,
        task: &Task,
        reduced: &Reduced,
        guesser: &mut Guesser,
    ) -> Result<Option<Outcome>, Stop> {
        loop {
            if self.stood >= PATIENCE
                && let Some(outcome) = self.test(cx, task, reduced)?
            {
                return Ok(Some(outcome));
            }
            let (started, limits) = (Instant::now(), cx.limits.slice(PATIENCE / 2));
            match guesser.finish(&mut cx.under(limits), &reduced.system) {
                Err(Stop::Time) => self.stood += started.elapsed(),
                ended => return ended.map(|()| guesser.outcome()),
            }
            let guesses = guesser.guesses();
            if guesses != self.guesses {
                *self = Hunches { guesses, ..Hunches::default() };
            }
            cx.limits.check()?;
        }
    }

    fn test(&mut self, cx: &mut Context, task: &Task, reduced: &Reduced) -> Result<Option<Outcome>, Stop> {
        let rules = &reduced.system.rules;
        let Some(guesses) = self.guesses.as_ref().filter(|_| self.checked <= rules.len()) else { return Ok(None) };
        while let Some(rule) = rules.get(self.checked) {
            if rule.head.is_none() && !matches!(guesses.induction(cx, rule, &Lemmas::default())?, Induction::Holds) {
                self.checked = usize::MAX;
                return Ok(None);
            }
            self.checked += 1;
        }
        let formulas = guesses.formulas(cx.terms, &reduced.system.predicates);
        let bodies = reduced.model(cx.terms, &formulas, &cx.limits)?;
        let validity = verify::check_constraints(cx, &task.problem, &bodies)?;
        self.checked = usize::MAX;
        Ok(matches!(validity, Validity::Valid).then_some(Outcome::Safe(formulas)))
    }
}
