//! Regular expressions, matched by the sets of positions where a match can end.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::term::{Op, Value};

/// Positions handled before a match is left to the SMT solver. It bounds the time of one evaluation.
const FUEL: usize = 200_000;

type Positions = BTreeSet<usize>;

pub struct Matcher<'a> {
    text: &'a [u32],
    fuel: usize,
}

impl Matcher<'_> {
    pub fn new(text: &[u32]) -> Matcher<'_> {
        Matcher { text, fuel: FUEL }
    }

    /// If so, the matcher's answers are void.
    pub fn gave_up(&self) -> bool {
        self.fuel == 0
    }

    pub fn matches(&mut self, regex: &Value) -> bool {
        self.ends(regex, &Positions::from([0])).contains(&self.text.len())
    }

    /// The leftmost match from `from` on of at least `shortest` characters, and the shortest such.
    pub fn find(&mut self, regex: &Value, from: usize, shortest: usize) -> Option<Range<usize>> {
        (from..=self.text.len()).find_map(|start| {
            self.ends(regex, &Positions::from([start])).range(start + shortest..).next().map(|&end| start..end)
        })
    }

    fn ends(&mut self, regex: &Value, starts: &Positions) -> Positions {
        self.fuel = self.fuel.saturating_sub(starts.len() + 1);
        let (Value::Regex(op, parts), Some(&first), false) = (regex, starts.first(), self.gave_up()) else {
            return Positions::new();
        };
        let text = self.text;
        let step = |accepts: &dyn Fn(u32) -> bool| {
            starts.iter().filter(|&&at| text.get(at).is_some_and(|&next| accepts(next))).map(|at| at + 1).collect()
        };
        match (*op, &parts[..]) {
            (Op::StrToRe, [Value::String(word)]) => {
                starts.iter().filter(|&&at| text[at..].starts_with(word)).map(|at| at + word.len()).collect()
            }
            (Op::ReRange, [Value::String(low), Value::String(high)]) => {
                step(&|next| matches!((&low[..], &high[..]), (&[low], &[high]) if (low..=high).contains(&next)))
            }
            (Op::ReAllChar, _) => step(&|_| true),
            (Op::ReAll, _) => (first..=text.len()).collect(),
            (Op::ReConcat, [left, right]) => {
                let middles = self.ends(left, starts);
                self.ends(right, &middles)
            }
            (Op::ReUnion, [left, right]) => &self.ends(left, starts) | &self.ends(right, starts),
            (Op::ReInter | Op::ReDiff | Op::ReComp, _) => {
                starts.iter().flat_map(|&at| self.compared(*op, parts, at)).collect()
            }
            (Op::ReStar, [inner]) => self.repeated(inner, 0, u32::MAX, starts),
            (Op::RePlus, [inner]) => self.repeated(inner, 1, u32::MAX, starts),
            (Op::ReOpt, [inner]) => self.repeated(inner, 0, 1, starts),
            (Op::ReLoop(fewest, most), [inner]) if fewest <= most => self.repeated(inner, fewest, most, starts),
            (Op::RePower(times), [inner]) => self.repeated(inner, times, times, starts),
            _ => Positions::new(),
        }
    }

    /// Intersection, difference and complement compare matches that share their start.
    fn compared(&mut self, op: Op, parts: &[Value], start: usize) -> Positions {
        let starts = Positions::from([start]);
        let last = self.ends(&parts[parts.len() - 1], &starts);
        match op {
            Op::ReInter => &self.ends(&parts[0], &starts) & &last,
            Op::ReDiff => &self.ends(&parts[0], &starts) - &last,
            _ if self.gave_up() => Positions::new(),
            _ => {
                self.fuel = self.fuel.saturating_sub(self.text.len() - start);
                (start..=self.text.len()).filter(|end| !last.contains(end)).collect()
            }
        }
    }

    fn repeated(&mut self, inner: &Value, fewest: u32, most: u32, starts: &Positions) -> Positions {
        let mut frontier = starts.clone();
        for _ in 0..fewest {
            let next = self.ends(inner, &frontier);
            if next == frontier {
                break;
            }
            frontier = next;
        }
        let mut reached = frontier.clone();
        for _ in fewest..most {
            frontier = &self.ends(inner, &frontier) - &reached;
            if frontier.is_empty() {
                break;
            }
            reached.extend(&frontier);
        }
        reached
    }
}
