//! The search: from the top of a term down, find a way for each place to say what its goal means.
//!
//! Steps that make a goal simpler are free. Identities, which could go on for ever, spend *slack*. Each subterm of the
//! original term starts again from no slack and takes more only as it needs, so the result stays near the original.

use rustc_hash::FxHashMap;

use super::by_value::Dictionary;
use super::places::{Places, Way, bind};
use super::{branches, identities, sums};
use crate::limits::{Limits, Stop};
use crate::search::sum::Ring;
use crate::term::{Op, TermId, TermSet, Terms};
use crate::verify::literal_value;

/// The identities that may be chained on one subterm.
const MOST_SLACK: u32 = 4;

/// Goals that may be tried: some tens of milliseconds, and more for each subterm.
const FUEL: usize = 20_000;
const FUEL_PER_SUBTERM: usize = 100;

type Goal = (usize, TermId);
type Found = Result<Option<TermId>, Stop>;

#[derive(Clone, Copy)]
enum Status {
    /// Being tried, and whether it has been met again on the way.
    Open(bool),
    /// With this much slack.
    Failed(u32),
    Done(TermId),
}

pub struct Descent<'a> {
    terms: &'a mut Terms,
    places: &'a Places,
    limits: &'a Limits,
    dictionary: Option<&'a Dictionary>,
    originals: TermSet,
    /// The original subterm that is being worked on.
    anchor: Option<TermId>,
    status: FxHashMap<Goal, Status>,
    failures: Vec<Goal>,
    fuel: usize,
}

impl Descent<'_> {
    /// A term of the start symbol that means `body`, which must be lowered and folded.
    pub fn run(
        terms: &mut Terms,
        places: &Places,
        dictionary: Option<&Dictionary>,
        body: TermId,
        limits: &Limits,
    ) -> Found {
        let originals: TermSet = terms.postorder(&[body]).into_iter().collect();
        let fuel = FUEL + FUEL_PER_SUBTERM * originals.len();
        let (status, failures) = Default::default();
        Descent { terms, places, limits, dictionary, originals, anchor: None, status, failures, fuel }
            .express(0, body, 0)
    }

    fn express(&mut self, place: usize, goal: TermId, slack: u32) -> Found {
        let own = &self.places.all[place];
        if let Some(&text) = own.leaves.get(&goal) {
            return Ok(Some(text));
        } else if own.any_constant && literal_value(self.terms, goal).is_some() {
            return Ok(Some(goal));
        }
        let core = if let (Op::Not, &[inner]) = self.terms.view(goal) { inner } else { goal };
        let is_anchor = self.originals.contains(&core) && self.anchor != Some(core);
        let slacks = if is_anchor { 0..=MOST_SLACK } else { slack..=slack };
        match self.status.get_mut(&(place, goal)) {
            Some(Status::Done(found)) => return Ok(Some(*found)),
            Some(Status::Failed(tried)) if *tried >= *slacks.end() => return Ok(None),
            Some(Status::Open(is_met_again)) => {
                *is_met_again = true;
                return Ok(None);
            }
            _ => {}
        }
        let (outer, earlier_failures) = (self.anchor, self.failures.len());
        self.anchor = if is_anchor { Some(core) } else { outer };
        self.status.insert((place, goal), Status::Open(false));
        let found = first(slacks.clone(), |slack| self.attempt(place, goal, slack))?;
        self.anchor = outer;
        let status = self.status.insert((place, goal), found.map_or(Status::Failed(*slacks.end()), Status::Done));
        if found.is_none() {
            self.failures.push((place, goal));
        } else if matches!(status, Some(Status::Open(true))) {
            self.forget_failures(earlier_failures);
        }
        Ok(found)
    }

    /// They may have been for want of a goal that was open then and is done now.
    fn forget_failures(&mut self, from: usize) {
        for goal in self.failures.drain(from..) {
            if matches!(self.status.get(&goal), Some(Status::Failed(_))) {
                self.status.remove(&goal);
            }
        }
    }

    fn attempt(&mut self, place: usize, goal: TermId, slack: u32) -> Found {
        if self.fuel == 0 || self.places.all[place].ways.is_empty() && self.terms.arguments(goal).is_empty() {
            return Ok(None);
        }
        self.fuel -= 1;
        self.limits.tick(512)?;
        let steps = [Self::look_up, Self::spell, Self::decompose, Self::respell, Self::pad];
        first(steps, |step| step(self, place, goal, slack))
    }

    fn look_up(&mut self, place: usize, goal: TermId, _: u32) -> Found {
        let dictionary = self.dictionary.filter(|_| self.originals.contains(&goal));
        Ok(dictionary.and_then(|dictionary| dictionary.find(self.terms, place, goal)))
    }

    /// Uses the operator at the top of `goal` as it is.
    fn spell(&mut self, place: usize, goal: TermId, slack: u32) -> Found {
        first(&self.places.all[place].ways, |way| self.follow(way, goal, slack))
    }

    fn follow(&mut self, way: &Way, goal: TermId, slack: u32) -> Found {
        let op = self.terms.op(way.pattern);
        if op != self.terms.op(goal) && !matches!(op, Op::Hole(..)) {
            return Ok(None);
        }
        let mut orders = vec![goal];
        if let (true, &[left, right]) = (op.is_commutative(), self.terms.arguments(goal))
            && (!way.is_flat || way.holes[0] != way.holes[1])
        {
            orders.push(self.terms.apply(op, &[right, left]));
        }
        first(orders, |goal| {
            let Some(mut fillers) = bind(self.terms, way.pattern, goal, way.holes.len()) else { return Ok(None) };
            // A hole that takes only leaves fails at once, which saves work on the others.
            let mut holes: Vec<_> = fillers.iter_mut().zip(&way.holes).collect();
            holes.sort_by_key(|&(_, &hole)| !self.places.all[hole].ways.is_empty());
            for (filler, &hole) in holes {
                let Some(part) = *filler else { continue };
                let Some(found) = self.express(hole, part, slack)? else { return Ok(None) };
                *filler = Some(found);
            }
            Ok(self.places.build(self.terms, way, fillers))
        })
    }

    fn decompose(&mut self, place: usize, goal: TermId, slack: u32) -> Found {
        let own = &self.places.all[place];
        let mut simpler = branches::unfoldings(self.terms, own, goal);
        let mut splits = identities::groupings(self.terms, own, goal);
        if Ring::exists(self.terms.sort(goal)) {
            let (tidied, sums) = sums::splits(self.terms, self.places, own, goal);
            simpler.extend((tidied != goal).then_some(tidied));
            splits.extend(sums);
        }
        let found = first(simpler, |simpler| self.express(place, simpler, slack))?;
        if found.is_some() { Ok(found) } else { first(splits, |split| self.spell(place, split, slack)) }
    }

    fn respell(&mut self, place: usize, goal: TermId, slack: u32) -> Found {
        let Some(slack) = slack.checked_sub(1) else { return Ok(None) };
        let equals = identities::equals(self.terms, goal);
        self.fuel = self.fuel.saturating_sub(equals.len() / 4);
        let own = &self.places.all[place];
        let found = first(&equals, |&equal| match own.leaves.get(&equal) {
            Some(&text) => Ok(Some(text)),
            None => self.spell(place, equal, slack),
        })?;
        // The spellings of an inequality are complete, so none needs spelling anew.
        if found.is_some() || slack == 0 || crate::search::sum::Order::of(self.terms, goal).is_some() {
            return Ok(found);
        }
        first(equals, |equal| self.express(place, equal, slack - 1))
    }

    /// Passes `goal` on to another place under an operator that changes nothing, as fixed shapes and layers need.
    fn pad(&mut self, place: usize, goal: TermId, slack: u32) -> Found {
        let own = &self.places.all[place];
        let leads_elsewhere = |way: &&Way| slack > 0 && way.is_flat && way.holes.iter().any(|&hole| hole != place);
        first(own.ways.iter().filter(leads_elsewhere), |way| {
            let samples: Option<Vec<TermId>> = way.holes.iter().map(|&hole| self.places.all[hole].sample).collect();
            let padded = identities::paddings(self.terms, way.pattern, &samples.unwrap_or_default(), goal);
            first(padded, |padded| self.follow(way, padded, slack))
        })
    }
}

fn first<T>(options: impl IntoIterator<Item = T>, attempt: impl FnMut(T) -> Found) -> Found {
    options.into_iter().map(attempt).find(|found| *found != Ok(None)).unwrap_or(Ok(None))
}
