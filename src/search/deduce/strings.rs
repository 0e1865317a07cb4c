//! Inverses of the string operators. Strings are compared where they lie in the pool, and only goals are interned.

use std::ops::Range;

use super::goal::{Best, Filler, Wish};
use super::{Attempt, Deducer, Workspace};
use crate::eval::text::{find, from_int, to_int};
use crate::eval::{Cell, Layout, Pool};
use crate::limits::Stop;
use crate::term::{Op, Sort};

/// An entry this cheap is a literal or an input, which is worth splitting a target at.
const SEPARATOR_COST: u32 = 1;

/// Digits that surely fit a small integer.
const MOST_DIGITS: usize = 18;

pub(super) fn is_invertible(op: Op, first: Sort, result: Sort) -> bool {
    match op {
        Op::StrConcat | Op::StrSubstr | Op::StrAt | Op::StrReplace => first == Sort::String && result == Sort::String,
        _ => matches!(op, Op::StrFromInt | Op::StrToInt),
    }
}

/// A goal's rows, and the cell wanted on each.
struct Targets {
    layout: Layout,
    cells: Vec<(usize, Cell)>,
}

impl Targets {
    fn all(&self, pool: &Pool, column: &[u64], holds: impl Fn(&[u32], &[u32]) -> bool) -> bool {
        self.cells.iter().all(|&(row, target)| holds(pool.string(target), pool.string(column[row])))
    }

    fn mean_length(&self, pool: &Pool, column: &[u64]) -> f32 {
        self.cells.iter().map(|&(row, _)| pool.string(column[row]).len()).sum::<usize>() as f32
            / self.cells.len() as f32
    }

    /// A wish for `cell(row, target)` on the goal's rows, where that gives one. Integers are laid out as strings are.
    fn wish(&self, nonterminal: usize, mut cell: impl FnMut(usize, Cell) -> Option<Cell>) -> Wish {
        let mut cells = self.cells.iter().peekable();
        Wish::on_rows(nonterminal, Sort::String, self.layout.rows(), |row| {
            cell(row, cells.next_if(|own| own.0 == row)?.1)
        })
    }

    /// A wish for a part of each target.
    fn part(&self, pool: &mut Pool, nonterminal: usize, range: impl Fn(&Pool, usize, &[u32]) -> Range<usize>) -> Wish {
        self.wish(nonterminal, |row, target| Some(pool.substring_cell(target, range(pool, row, pool.string(target)))))
    }
}

/// How a concatenation uses a known entry.
#[derive(Clone, Copy)]
enum Place {
    Start,
    End,
    Inside,
}

impl Deducer {
    pub(super) fn take_apart(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let goal = &self.goals[attempt.goal];
        let layout = self.bank.shelf(goal.wish.nonterminal).layout();
        let targets =
            Targets { layout, cells: goal.wish.rows(layout).map(|row| (row, goal.wish.target[row])).collect() };
        let fresh = attempt.entries.start.max(goal.progress[attempt.at].scored)..attempt.entries.end;
        if fresh.is_empty() || targets.cells.is_empty() || !self.has_room(attempt.goal, 0.5) {
            return Ok(1);
        }
        space.limits.tick(4 * fresh.len())?;
        let attempt = &Attempt { entries: fresh.clone(), ..*attempt };
        match attempt.inversion.forward.op() {
            Op::StrConcat => self.split(space, attempt, &targets),
            Op::StrSubstr | Op::StrAt => self.locate(space, attempt, &targets),
            Op::StrReplace => self.restore(space, attempt, &targets),
            _ => self.convert(space, attempt, &targets),
        }
        self.goals[attempt.goal].progress[attempt.at].scored = fresh.end;
        Ok(2 * fresh.len() as u64)
    }

    fn holes(&self, attempt: &Attempt) -> Vec<usize> {
        self.bank.productions()[attempt.inversion.production].rule.holes.clone()
    }

    /// Links the attempt's production over fillers that are entries or wishes.
    fn propose(
        &mut self,
        space: &mut Workspace,
        attempt: &Attempt,
        share: f32,
        parts: Vec<Result<u32, Wish>>,
    ) -> Vec<Filler> {
        let filler =
            |part: Result<u32, Wish>| part.map_or_else(|wish| self.subgoal(attempt.goal, wish, share), Filler::Entry);
        let fillers: Vec<Filler> = parts.into_iter().map(filler).collect();
        self.link(space, attempt.goal, attempt.inversion.production, fillers.clone());
        fillers
    }

    /// `str.++`: an entry that starts, ends or lies inside every target leaves the rest as goals.
    fn split(&mut self, space: &mut Workspace, attempt: &Attempt, targets: &Targets) {
        let holes = self.holes(attempt);
        let (pool, shelf) = (&*space.pool, self.bank.shelf(holes[0]));
        let floor = self.goals[attempt.goal].progress[attempt.at].best * 0.5;
        let mut best = [Best::new(2, floor), Best::new(2, floor), Best::new(3, 0.0)];
        for entry in attempt.entries.clone() {
            let column = shelf.column(entry);
            let place = if targets.all(pool, column, <[u32]>::starts_with) {
                Place::Start
            } else if holes[0] == holes[1] && targets.all(pool, column, <[u32]>::ends_with) {
                Place::End
            } else if entry < shelf.of_cost(SEPARATOR_COST).end
                && targets.all(pool, column, |target, own| find(target, own, 0).is_some())
            {
                Place::Inside
            } else {
                continue;
            };
            best[place as usize].offer(targets.mean_length(pool, column) / shelf.cost(entry) as f32, (place, entry));
        }
        for kind in best {
            for (score, discount, (place, entry)) in
                kind.ranked(&mut self.goals[attempt.goal].progress[attempt.at].best)
            {
                let column = self.bank.shelf(holes[0]).column(entry).to_vec();
                let cut = |pool: &Pool, row: usize, target: &[u32]| match (place, pool.string(column[row])) {
                    (Place::Start, own) => own.len(),
                    (Place::End, own) => target.len() - own.len(),
                    (Place::Inside, own) => find(target, own, 0).unwrap_or(0),
                };
                let known = match place {
                    Place::Start => [Some(entry), None],
                    Place::End => [None, Some(entry)],
                    Place::Inside => [None, None],
                };
                self.cut(space, attempt, targets, discount * 0.8 * score / (score + 0.5), known, cut);
            }
        }
        if attempt.entries.start == 0 {
            self.split_at_borrowings(space, attempt, targets);
        }
    }

    /// Cuts the targets where they stop being a piece of one input, or where they stop being all the same.
    fn split_at_borrowings(&mut self, space: &mut Workspace, attempt: &Attempt, targets: &Targets) {
        let inputs = self.bank.inputs().clone();
        for (&parameter, column) in inputs.parameters.iter().zip(&inputs.columns) {
            let borrowed = |pool: &Pool, row: usize, target: &[u32]| {
                let source = pool.string(column[row]);
                (0..source.len()).map(|start| common_prefix(&source[start..], target)).max().unwrap_or(0)
            };
            if space.terms.sort(parameter) == Sort::String {
                self.cut_if_proper(space, attempt, targets, borrowed);
            }
        }
        if self.bank.takes_any_literal(self.holes(attempt)[0]) {
            let first = space.pool.string(targets.cells[0].1);
            let shared = targets.cells.iter().map(|&(_, target)| common_prefix(first, space.pool.string(target))).min();
            self.cut_if_proper(space, attempt, targets, |_, _, _| shared.unwrap_or(0));
        }
    }

    fn cut_if_proper(
        &mut self,
        space: &mut Workspace,
        attempt: &Attempt,
        targets: &Targets,
        cut: impl Fn(&Pool, usize, &[u32]) -> usize,
    ) {
        let pool = &*space.pool;
        let cuts: Vec<usize> = targets.cells.iter().map(|&(row, target)| cut(pool, row, pool.string(target))).collect();
        if !cuts.contains(&0)
            && targets.cells.iter().zip(&cuts).any(|(&(_, target), &at)| at < pool.string(target).len())
        {
            let mean = cuts.iter().sum::<usize>() as f32 / cuts.len() as f32;
            self.cut(space, attempt, targets, 0.5 * mean / (mean + 2.0), [None, None], cut);
        }
    }

    fn cut(
        &mut self,
        space: &mut Workspace,
        attempt: &Attempt,
        targets: &Targets,
        share: f32,
        known: [Option<u32>; 2],
        cut: impl Fn(&Pool, usize, &[u32]) -> usize,
    ) {
        let holes = self.holes(attempt);
        let left =
            known[0].ok_or_else(|| targets.part(space.pool, holes[0], |pool, row, target| 0..cut(pool, row, target)));
        let right = known[1].ok_or_else(|| {
            targets.part(space.pool, holes[1], |pool, row, target| cut(pool, row, target)..target.len())
        });
        self.propose(space, attempt, share, vec![left, right]);
    }

    /// `str.substr` and `str.at`: an entry that contains every target leaves goals for a position and a length.
    fn locate(&mut self, space: &mut Workspace, attempt: &Attempt, targets: &Targets) {
        let holes = self.holes(attempt);
        let (pool, shelf) = (&*space.pool, self.bank.shelf(holes[0]));
        if holes.len() == 2 && targets.cells.iter().any(|&(_, target)| pool.string(target).len() > 1) {
            return;
        }
        let wanted = targets.mean_length(pool, &self.goals[attempt.goal].wish.target);
        // Inputs are always worth a try. A made string has to be nearer to the target than those before it.
        let (mut inputs, mut made) = (Vec::new(), Best::new(2, self.goals[attempt.goal].progress[attempt.at].best));
        for entry in attempt.entries.clone() {
            if targets.all(pool, shelf.column(entry), |target, own| find(own, target, 0).is_some()) {
                let closeness = (wanted + 1.0) / (targets.mean_length(pool, shelf.column(entry)) + 1.0);
                if shelf.cost(entry) <= SEPARATOR_COST {
                    inputs.push((0.8, entry))
                } else {
                    made.offer(closeness, entry)
                }
            }
        }
        let made = made.ranked(&mut self.goals[attempt.goal].progress[attempt.at].best);
        for (share, entry) in
            inputs.into_iter().chain(made.map(|(closeness, discount, entry)| (0.4 * closeness * discount, entry)))
        {
            let source = self.bank.shelf(holes[0]).column(entry).to_vec();
            let starts = |pool: &Pool, row: usize, target: Cell| {
                let (source, target) = (pool.string(source[row]), pool.string(target));
                let all = std::iter::successors(find(source, target, 0), |at| find(source, target, at + 1));
                all.fold(None, |ends: Option<[usize; 2]>, at| Some([ends.map_or(at, |ends| ends[0]), at]))
            };
            let ends: Vec<[usize; 2]> = targets
                .cells
                .iter()
                .map(|&(row, target)| starts(space.pool, row, target).unwrap_or_default())
                .collect();
            // Where a target occurs twice: the first place, the last, or whichever the other rows imply.
            let is_ambiguous = ends.iter().any(|[first, last]| first != last);
            for choice in 0..if is_ambiguous { 3 } else { 1 } {
                let positions: Vec<Option<usize>> = ends
                    .iter()
                    .map(|ends| ends.get(choice).or((ends[0] == ends[1]).then_some(&ends[0])).copied())
                    .collect();
                self.extract(
                    space,
                    attempt,
                    targets,
                    (entry, &source),
                    &positions,
                    if is_ambiguous { share / 2.0 } else { share },
                );
            }
        }
    }

    /// `positions` has one for each of the targets' rows, where it is known.
    fn extract(
        &mut self,
        space: &mut Workspace,
        attempt: &Attempt,
        targets: &Targets,
        (entry, source): (u32, &[u64]),
        positions: &[Option<usize>],
        share: f32,
    ) {
        let (holes, pool) = (self.holes(attempt), &*space.pool);
        let numbers = |nonterminal, number: &dyn Fn(Option<usize>, usize, usize) -> Option<usize>| {
            let mut positions = positions.iter();
            targets.wish(nonterminal, |row, target| {
                number(*positions.next()?, pool.string(target).len(), pool.string(source[row]).len())
                    .map(|number| number as Cell)
            })
        };
        let start = numbers(holes[1], &|position, length, _| position.filter(|_| length > 0));
        let Some(&counter) = holes.get(2) else {
            self.propose(space, attempt, share, vec![Ok(entry), Err(start)]);
            return;
        };
        let length = numbers(counter, &|_, length, _| Some(length));
        let end = numbers(counter, &|position, length, _| Some(position? + length));
        // A target that runs to the end of its source takes any length that is enough.
        let short = numbers(counter, &|position, length, whole| (position? + length < whole).then_some(length));
        let whole = numbers(counter, &|_, _, whole| Some(whole));
        let lenient = if short.rows(targets.layout).next().is_none() { whole } else { short };
        if lenient != length {
            self.propose(space, attempt, share, vec![Ok(entry), Err(start.clone()), Err(lenient)]);
        }
        let fillers = self.propose(space, attempt, share, vec![Ok(entry), Err(start), Err(length)]);
        let is_difference = |own: &crate::search::bank::Production| {
            own.nonterminal == counter && own.operator() == Some(Op::Sub) && own.rule.holes == [counter, holes[1]]
        };
        if let (Some(difference), Filler::Goal(length)) =
            (self.bank.productions().iter().position(is_difference), fillers[2])
        {
            let end = self.subgoal(attempt.goal, end, share);
            self.link(space, length, difference, vec![end, fillers[1]]);
        }
    }

    /// `str.replace`: an entry that differs from every target in one place leaves goals for what goes and what comes.
    /// And a literal in every target may have taken the place of another.
    fn restore(&mut self, space: &mut Workspace, attempt: &Attempt, targets: &Targets) {
        let holes = self.holes(attempt);
        let (pool, shelf) = (&*space.pool, self.bank.shelf(holes[0]));
        let wanted = targets.mean_length(pool, &self.goals[attempt.goal].wish.target);
        let mut best = Best::new(1, self.goals[attempt.goal].progress[attempt.at].best.max(0.3));
        for entry in attempt.entries.clone() {
            let column = shelf.column(entry);
            if targets.all(pool, column, |target, own| target.first() == own.first() || target.last() == own.last()) {
                let kept = |&(row, target): &(usize, Cell)| {
                    margins(pool.string(column[row]), pool.string(target)).iter().sum::<usize>()
                };
                let kept = targets.cells.iter().map(kept).sum::<usize>() as f32 / targets.cells.len() as f32;
                best.offer(kept / wanted.max(1.0) - 0.02 * shelf.cost(entry) as f32, entry);
            }
        }
        for (kept, _, entry) in best.ranked(&mut self.goals[attempt.goal].progress[attempt.at].best) {
            let source = self.bank.shelf(holes[0]).column(entry).to_vec();
            let middle = |pool: &mut Pool, nonterminal, of_target: bool| {
                targets.wish(nonterminal, |row, target| {
                    let [before, after] = margins(pool.string(source[row]), pool.string(target));
                    let whole = if of_target { target } else { source[row] };
                    (source[row] != target)
                        .then(|| pool.substring_cell(whole, before..pool.string(whole).len() - after))
                })
            };
            let parts =
                vec![Ok(entry), Err(middle(space.pool, holes[1], false)), Err(middle(space.pool, holes[2], true))];
            self.propose(space, attempt, 0.25 * kept, parts);
        }
        if attempt.entries.start == 0 {
            self.undo_replacements(space, attempt, targets);
        }
    }

    fn undo_replacements(&mut self, space: &mut Workspace, attempt: &Attempt, targets: &Targets) {
        const MOST_PAIRS: usize = 4;
        let (holes, inputs) = (self.holes(attempt), self.bank.inputs());
        let literals = |hole: usize| {
            let shelf = self.bank.shelf(hole);
            let is_literal =
                |&entry: &u32| shelf.layout().lanes(shelf.column(entry)).array_windows().all(|[a, b]| a == b);
            shelf
                .of_cost(SEPARATOR_COST)
                .filter(is_literal)
                .map(|entry| (entry, shelf.column(entry)[0]))
                .filter(|own| own.1 != 0)
                .collect::<Vec<_>>()
        };
        let pool = &*space.pool;
        let has = |text: Cell, part: Cell| find(pool.string(text), pool.string(part), 0).is_some();
        let sources =
            || inputs.parameters.iter().zip(&inputs.columns).filter(|own| space.terms.sort(*own.0) == Sort::String);
        let is_given = |row: usize, part| sources().any(|(_, column)| has(column[row], part));
        // What came must be new in some target, and what went must be in that row's inputs.
        let is_likely = |went, came| {
            targets.cells.iter().any(|&(row, target)| has(target, came) && !is_given(row, came) && is_given(row, went))
        };
        let (going, coming) = (literals(holes[1]), literals(holes[2]));
        let pairs = going.iter().flat_map(|&went| coming.iter().map(move |&came| (went, came)));
        let pairs: Vec<_> = pairs.filter(|(went, came)| is_likely(went.1, came.1)).take(MOST_PAIRS).collect();
        for (went, came) in pairs {
            let before = targets.wish(holes[0], |_, target| {
                let (text, pattern) = (space.pool.string(target), space.pool.string(came.1));
                let Some(at) = find(text, pattern, 0) else { return Some(target) };
                let restored = [&text[..at], space.pool.string(went.1), &text[at + pattern.len()..]].concat();
                Some(space.pool.string_cell(&restored))
            });
            self.propose(space, attempt, 0.1, vec![Err(before), Ok(went.0), Ok(came.0)]);
        }
    }

    /// Between numbers and their digits.
    fn convert(&mut self, space: &mut Workspace, attempt: &Attempt, targets: &Targets) {
        let (mut digits, mut is_possible) = (Vec::new(), true);
        let wish = targets.wish(attempt.inversion.open.1, |_, target| {
            if attempt.inversion.forward.op() == Op::StrToInt {
                is_possible &= target as i64 >= -1;
                from_int(&(target as i64), &mut digits);
                return (!digits.is_empty()).then(|| space.pool.string_cell(&digits));
            }
            let text = space.pool.string(target);
            let number: i64 = if text.len() <= MOST_DIGITS { to_int(text) } else { -1 };
            from_int(&number, &mut digits);
            is_possible &= digits == text;
            Some(number as Cell)
        });
        if is_possible {
            self.propose(
                space,
                attempt,
                if attempt.inversion.forward.op() == Op::StrToInt { 0.1 } else { 0.5 },
                vec![Err(wish)],
            );
        }
    }
}

fn common_prefix(left: &[u32], right: &[u32]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}

/// The lengths that two strings share at the start and, apart from that, at the end.
fn margins(left: &[u32], right: &[u32]) -> [usize; 2] {
    let before = common_prefix(left, right);
    [
        before,
        left[before..].iter().rev().zip(right[before..].iter().rev()).take_while(|(left, right)| left == right).count(),
    ]
}
