//! Deduction over the term bank: a target becomes goals for an operator's arguments, which meet the enumeration.
//!
//! Every goal has a weight, and gets that share of the work. A step of a goal looks at twice as many entries as the
//! step before. It may solve the goal outright, or find entries that explain a part of it and leave smaller goals.
//! Nothing here has to be sound: a term is evaluated before it counts as a solution.

mod bounds;
mod goal;
mod inverse;
mod join;
mod peel;
mod slices;
mod strings;
mod texture;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

pub use goal::Wish;

use super::bank::{Bank, Growth};
use crate::eval::Pool;
use crate::limits::{Lease, Limits, Stop};
use crate::term::{Sort, TermId, Terms};
use goal::{Filler, Goal, Link};
use inverse::{Inversion, Method};

/// The entries that a goal's first step looks at, and the most that one step adds.
const FIRST_EFFORT: u32 = 32;
const LARGEST_STEP: u32 = 1 << 15;

/// How posed goals, deduced goals and the bank divide the work.
const SHARES: [u64; 3] = [1, 4, 1];

/// What a step costs apart from its entries, in the units of [`Deducer::work`].
const STEP_WORK: u64 = 400;

/// The terms that one step tries for a goal before it moves on, and what each costs.
const MOST_TRIES: usize = 8;
const TRY_WORK: u64 = 600;

/// The bits of a target that one more node of an entry must explain, since among more entries some do by chance.
const BITS_PER_NODE: f32 = 6.0;

/// A goal that has been met in vain so often says too little, and is dropped.
const MOST_REJECTIONS: usize = 12;

/// The work spent on looking for a short answer before a long one is tried.
const FIRST_DIVE: u64 = 3_000_000;

/// Past this, a goal is no longer split. It also bounds the time to free them.
const MOST_GOALS: usize = 60_000;

/// What the search is lent for a step.
pub struct Workspace<'a> {
    pub terms: &'a mut Terms,
    pub pool: &'a mut Pool,
    pub limits: &'a Limits,
}

#[derive(Clone, Debug)]
pub enum Event {
    Grew(Growth),
    Worked,
    /// Neither the bank nor any goal can go on.
    Exhausted,
}

pub struct Deducer {
    bank: Bank,
    /// By the nonterminal of the result.
    inversions: Vec<std::sync::Arc<[Inversion]>>,
    goals: Vec<Goal>,
    by_wish: FxHashMap<Wish, usize>,
    links: Vec<Link>,
    /// The goals that the caller posed, and those that were deduced, each by when it is due.
    queues: [BinaryHeap<Reverse<(u64, usize)>>; 2],
    /// Goals that have seen the whole bank, and the size at which they wake.
    asleep: (Vec<usize>, usize),
    /// Work so far on posed goals, on deduced goals and on the bank.
    spent: [u64; 3],
    can_grow: bool,
    solutions: Vec<TermId>,
    projections: join::Projections,
    /// By nonterminal.
    slices: Vec<slices::Slices>,
    /// The work after which narrow goals get a dive.
    next_dive: u64,
    texture: Option<texture::Texture>,
    lease: Lease,
}

impl Deducer {
    pub fn new(space: &mut Workspace, bank: Bank) -> Deducer {
        Deducer {
            inversions: inverse::of_bank(space, &bank),
            texture: texture::Texture::of(space.terms, bank.inputs()),
            slices: (0..bank.nonterminals()).map(|_| Default::default()).collect(),
            next_dive: FIRST_DIVE,
            bank,
            goals: Vec::new(),
            by_wish: FxHashMap::default(),
            links: Vec::new(),
            queues: Default::default(),
            asleep: (Vec::new(), 0),
            spent: [0; 3],
            can_grow: true,
            solutions: Vec::new(),
            projections: join::Projections::default(),
            lease: space.limits.meter().lease(),
        }
    }

    pub fn bank(&self) -> &Bank {
        &self.bank
    }

    /// Counted rather than timed, so that a search is repeatable. A unit is about ten nanoseconds.
    pub fn work(&self) -> u64 {
        self.spent.iter().sum()
    }

    /// Asks for a term. Posed goals share their work by `weight`, which is at most 1.
    pub fn pose(&mut self, wish: Wish, weight: f32) {
        let goal = self.goal_for(wish, weight, true);
        self.goals[goal].is_posed = true;
    }

    /// Stops the work on each posed goal that is no longer `wanted`, and on what was deduced from it alone.
    pub fn withdraw(&mut self, wanted: impl Fn(&Wish) -> bool) {
        self.goals
            .iter_mut()
            .filter(|goal| goal.is_posed && !wanted(&goal.wish))
            .for_each(|goal| goal.is_closed = true);
    }

    /// A term for a posed goal that has not been given out before.
    pub fn take_solution(&mut self) -> Option<TermId> {
        self.solutions.pop()
    }

    /// Does one small piece of work. A [`Stop`] loses at most that piece.
    pub fn advance(&mut self, space: &mut Workspace) -> Result<Event, Stop> {
        if !self.asleep.0.is_empty() && (self.bank.count() >= self.asleep.1 || !self.can_grow && self.asleep.1 > 0) {
            self.asleep.1 = 0;
            std::mem::take(&mut self.asleep.0).into_iter().for_each(|goal| self.enqueue(goal));
        }
        if self.work() > self.next_dive {
            let is_narrow =
                |goal: &Goal| self.bank.shelf(goal.wish.nonterminal).sort().bits().is_some_and(|bits| bits <= 8);
            if let Some(goal) = self.goals.iter().position(|goal| goal.is_posed && !goal.is_closed && is_narrow(goal)) {
                self.spent[1] += self.dive(space, goal)?;
            }
            self.next_dive = 2 * self.work();
        }
        let is_ready = |&turn: &usize| self.queues.get(turn).map_or(self.can_grow, |queue| !queue.is_empty());
        // A goal is never worked before the bank has its leaves.
        let turn = if self.can_grow && self.bank.cost() < 2 {
            Some(2)
        } else {
            (0..3).filter(is_ready).min_by_key(|&turn| self.spent[turn] / SHARES[turn])
        };
        let Some(turn) = turn else { return Ok(Event::Exhausted) };
        let (event, work) =
            if turn == 2 { self.grow(space)? } else { (Event::Worked, self.work_on_next(space, turn)?) };
        // A queue that was idle must not save up its share.
        let floor = self.spent[turn] / SHARES[turn];
        self.spent[turn] += work;
        (0..2)
            .filter(|&idle| self.queues[idle].is_empty())
            .for_each(|idle| self.spent[idle] = self.spent[idle].max(floor / 2));
        Ok(event)
    }

    fn grow(&mut self, space: &mut Workspace) -> Result<(Event, u64), Stop> {
        let before = self.bank.work();
        // The goals may need memory too, and can go on for long with the bank as it is.
        let meter = space.limits.meter();
        let grown = if meter.used() < meter.limit() / 4 * 3 {
            self.bank.grow(space.terms, space.pool, space.limits)
        } else {
            Err(Stop::Memory)
        };
        let growth = match grown {
            Err(Stop::Memory) if self.bank.cost() > 2 => None,
            other => other?,
        };
        self.can_grow = growth.is_some();
        Ok((growth.map_or(Event::Worked, Event::Grew), self.bank.work() - before + 10))
    }

    fn work_on_next(&mut self, space: &mut Workspace, queue: usize) -> Result<u64, Stop> {
        let Some(Reverse((due, goal))) = self.queues[queue].pop() else { return Ok(0) };
        if due != self.goals[goal].due || !self.is_wanted(goal) {
            return Ok(10);
        }
        let per_goal = 400 + 4 * size_of_val(&self.goals[goal].wish.target[..]);
        let stepped = self
            .lease
            .resize(
                self.goals.len() * per_goal
                    + self.projections.bytes()
                    + self.slices.iter().map(slices::Slices::bytes).sum::<usize>(),
            )
            .and_then(|()| self.step(space, goal));
        let work = stepped.inspect_err(|_| self.queues[queue].push(Reverse((due, goal))))?;
        let goal_state = &mut self.goals[goal];
        goal_state.work += work + STEP_WORK;
        if work > 0 {
            goal_state.effort = goal_state.effort.saturating_add(goal_state.effort.min(LARGEST_STEP));
            self.enqueue(goal);
        } else if self.can_grow {
            if self.asleep.0.is_empty() {
                self.asleep.1 = self.bank.count() * 3 / 2 + 1;
            }
            self.asleep.0.push(goal);
        }
        Ok(work + STEP_WORK)
    }

    fn enqueue(&mut self, index: usize) {
        let goal = &mut self.goals[index];
        goal.due = ((goal.work + STEP_WORK) as f32 / goal.weight) as u64;
        self.queues[usize::from(!goal.is_posed)].push(Reverse((goal.due, index)));
    }

    /// Whether solving `goal` could still help. Only the first of its uses is followed upwards, which is cheap.
    fn is_wanted(&self, mut index: usize) -> bool {
        loop {
            let goal = &self.goals[index];
            let open =
                goal.uses.iter().map(|&link| self.links[link].goal).find(|&parent| !self.goals[parent].is_closed);
            match open {
                _ if goal.is_closed => return false,
                Some(parent) if !goal.is_posed && parent < index => index = parent,
                _ => return goal.is_posed || open.is_some(),
            }
        }
    }

    /// Applies each inversion to the entries that the goal's effort has newly reached. It gives the work done.
    fn step(&mut self, space: &mut Workspace, goal: usize) -> Result<u64, Stop> {
        let nonterminal = self.goals[goal].wish.nonterminal;
        let mut work = self.look_up(space, goal)?;
        let inversions = self.inversions[nonterminal].clone();
        self.goals[goal].begin_again_if_outgrown(self.bank.count(), inversions.len());
        for (at, inversion) in inversions.iter().enumerate() {
            if self.goals[goal].is_closed {
                break;
            }
            let (seen, effort) = (self.goals[goal].progress[at].seen, self.goals[goal].effort);
            let entries = seen..inversion.known.count(&self.bank).min(effort).min(seen + 2 * LARGEST_STEP);
            if !entries.is_empty() {
                let attempt = Attempt { goal, inversion, at, entries: entries.clone() };
                work += match inversion.method {
                    Method::Undo(..) | Method::Divide => {
                        self.join(space, &attempt)?
                            + self.match_remainders(space, &attempt)?
                            + self.peel(space, &attempt)?
                    }
                    Method::Bound(_) | Method::Unshift(_) => self.bound(space, &attempt)?,
                    Method::Text => self.take_apart(space, &attempt)?,
                };
                self.goals[goal].progress[at].seen = entries.end;
            }
        }
        Ok(work)
    }

    /// The entries that a goal scans for some bits, which is far cheaper than to join them.
    fn reach(&self, goal: usize) -> u32 {
        let goal = &self.goals[goal];
        let is_sliced = matches!(self.bank.shelf(goal.wish.nonterminal).sort(), Sort::BitVec(16..=64));
        goal.effort.saturating_mul(if is_sliced { 32 } else { 4 })
    }

    /// Looks for an entry that meets the goal as it is.
    fn look_up(&mut self, space: &mut Workspace, index: usize) -> Result<u64, Stop> {
        let reach = self.reach(index);
        let goal = &mut self.goals[index];
        let (nonterminal, shelf) = (goal.wish.nonterminal, self.bank.shelf(goal.wish.nonterminal));
        let entries = goal.scanned..shelf.count().min(reach).min(goal.scanned + 32 * LARGEST_STEP);
        let (mut found, mut work) = (Vec::new(), 0);
        if goal.is_exact {
            found.extend(shelf.find(&goal.wish.target));
        } else if !entries.is_empty() {
            work = self.slices[nonterminal].extend(shelf, entries.end, space.limits)?;
            goal.scanned = entries.end;
            work +=
                1 + self.slices[nonterminal].each_match(shelf, &goal.wish.target, &goal.wish.care, entries, |entry| {
                    found.push(entry);
                    found.len() < MOST_TRIES
                });
        }
        let literal =
            self.bank.takes_any_literal(nonterminal).then(|| goal.wish.uniform_cell(shelf.layout())).flatten();
        let literal = literal.and_then(|cell| space.terms.literal(&space.pool.value(cell, shelf.sort()), shelf.sort()));
        let found: Vec<TermId> =
            found.into_iter().map(|entry| self.bank.term(space.terms, space.pool, nonterminal, entry)).collect();
        let tries = literal.into_iter().chain(found).take_while(|&term| !self.solve(space, index, term)).count();
        Ok(if work > 0 { work + TRY_WORK * tries as u64 } else { 0 })
    }

    /// The goal for `wish`, made if need be. Its weight is the most that anyone has given it.
    fn goal_for(&mut self, mut wish: Wish, weight: f32, is_posed: bool) -> usize {
        wish.nonterminal = self.bank.representative(wish.nonterminal);
        let index = self.by_wish.get(&wish).copied().unwrap_or_else(|| {
            let shelf = self.bank.shelf(wish.nonterminal);
            self.by_wish.insert(wish.clone(), self.goals.len());
            self.goals.push(Goal::new(shelf.sort(), shelf.layout(), wish, is_posed));
            self.goals.len() - 1
        });
        if weight > self.goals[index].weight {
            self.goals[index].weight = weight;
            self.enqueue(index);
        }
        index
    }

    /// A filler that is still to be found, with `share` of its parent's weight.
    fn subgoal(&mut self, parent: usize, wish: Wish, share: f32) -> Filler {
        Filler::Goal(self.goal_for(wish, self.goals[parent].weight * share, false))
    }

    /// Whether a subgoal with `share` of its parent's weight may be made. The last places are kept for weighty ones.
    fn has_room(&self, parent: usize, share: f32) -> bool {
        let fullness = self.goals.len() as f32 / MOST_GOALS as f32;
        fullness < 0.5 || self.goals[parent].weight * share > 1e-6f32.powf(2.0 * (1.0 - fullness))
    }

    /// Records that `production` over `fillers` may solve `goal`, once they are all found.
    fn link(&mut self, space: &mut Workspace, goal: usize, production: usize, fillers: Vec<Filler>) {
        for filler in &fillers {
            if let Filler::Goal(child) = *filler {
                self.goals[child].uses.push(self.links.len());
            }
        }
        self.links.push(Link { goal, production, fillers });
        if let Some(term) = self.assemble(space, self.links.len() - 1) {
            self.solve(space, goal, term);
        }
    }

    /// The link's term, if its fillers are found and it does meet its goal.
    fn assemble(&self, space: &mut Workspace, link: usize) -> Option<TermId> {
        let Link { goal, production, fillers } = &self.links[link];
        let is_open = |filler: &Filler| matches!(*filler, Filler::Goal(child) if self.goals[child].solution.is_none());
        if self.goals[*goal].is_closed || fillers.iter().any(is_open) {
            return None;
        }
        let rule = &self.bank.productions()[*production].rule;
        let child = |(filler, &hole): (&Filler, _)| match *filler {
            Filler::Entry(entry) => Some(self.bank.term(space.terms, space.pool, hole, entry)),
            Filler::Goal(child) => self.goals[child].solution,
        };
        let children: Vec<TermId> = fillers.iter().zip(&rule.holes).map(child).collect::<Option<_>>()?;
        let term = rule.fill(space.terms, &children);
        self.goals[*goal].wish.is_met_by(&self.bank.inputs().evaluate(space.terms, space.pool, term)).then_some(term)
    }

    /// Closes a goal with a term that meets it, unless that is of no use to any goal above. It tells whether it did.
    ///
    /// A goal that has lost bits on the way down is met by terms that fail further up, and so must stay open.
    fn solve(&mut self, space: &mut Workspace, index: usize, term: TermId) -> bool {
        if self.goals[index].is_closed {
            return self.goals[index].solution.is_some();
        }
        (self.goals[index].is_closed, self.goals[index].solution) = (true, Some(term));
        self.solutions.extend(self.goals[index].is_posed.then_some(term));
        let mut is_of_use = self.goals[index].is_posed || self.goals[index].is_exact;
        for link in self.goals[index].uses.clone() {
            let Link { goal, ref fillers, .. } = self.links[link];
            let has_others = fillers.iter().any(|filler| matches!(*filler, Filler::Goal(other) if other != index));
            is_of_use |= self.assemble(space, link).is_some_and(|whole| self.solve(space, goal, whole)) || has_others;
        }
        if !is_of_use {
            let goal = &mut self.goals[index];
            goal.rejections += 1;
            (goal.is_closed, goal.solution) = (goal.rejections == MOST_REJECTIONS, None);
        }
        is_of_use
    }
}

/// One inversion, tried on one goal with some entries as its known operand.
struct Attempt<'a> {
    goal: usize,
    inversion: &'a Inversion,
    /// The inversion's place among its nonterminal's.
    at: usize,
    entries: std::ops::Range<u32>,
}
