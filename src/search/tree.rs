//! The one decision-tree learner. Rows, leaves and conditions are all bitsets, so it knows no theory.
//!
//! At each node it picks a few leaves that cover the rows, and then the condition that best separates the rows that
//! only one of them covers. Among equals it takes the earliest, so list small terms first.

use crate::limits::{Limits, Stop};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree {
    Leaf(usize),
    Split { condition: usize, then: Box<Tree>, otherwise: Box<Tree> },
}

impl Tree {
    pub fn leaves(&self) -> usize {
        self.fold(&mut |_| 1, &mut |_, then, otherwise| then + otherwise)
    }

    /// Combines the tree from the leaves up.
    pub fn fold<T>(&self, leaf: &mut impl FnMut(usize) -> T, split: &mut impl FnMut(usize, T, T) -> T) -> T {
        match self {
            Tree::Leaf(index) => leaf(*index),
            Tree::Split { condition, then, otherwise } => {
                let (then, otherwise) = (then.fold(leaf, split), otherwise.fold(leaf, split));
                split(*condition, then, otherwise)
            }
        }
    }
}

/// The bitset of rows 0 to `count` - 1.
pub fn all_rows(count: usize) -> Vec<u64> {
    (0..count.div_ceil(64)).map(|word| u64::MAX >> (64 * (word + 1)).saturating_sub(count)).collect()
}

/// How many rows two bitsets share.
#[inline]
pub fn shared(left: &[u64], right: &[u64]) -> u32 {
    left.iter().zip(right).map(|(left, right)| (left & right).count_ones()).sum()
}

/// The rows of `rows` that are in `other`, or that are not.
pub fn restrict(rows: &[u64], other: &[u64], inside: bool) -> Vec<u64> {
    rows.iter().zip(other).map(|(rows, other)| rows & if inside { *other } else { !other }).collect()
}

/// A tree that sends each of `rows` to a leaf that covers it, or `None` if these leaves and conditions allow none of
/// at most `most_leaves` leaves that the greedy search can find.
pub fn learn(
    rows: &[u64],
    leaves: &[&[u64]],
    conditions: &[&[u64]],
    most_leaves: usize,
    limits: &Limits,
) -> Result<Option<Tree>, Stop> {
    Learner { leaves, conditions, limits, splits_left: most_leaves.saturating_sub(1) }
        .node(rows, &(0..conditions.len() as u32).collect::<Vec<_>>())
}

/// Few leaves that together cover `rows`, none of them needless, or `None` if some row has no leaf.
pub fn cover(rows: &[u64], leaves: &[&[u64]], limits: &Limits) -> Result<Option<Vec<usize>>, Stop> {
    let (mut open, mut chosen) = (rows.to_vec(), Vec::new());
    while chosen.is_empty() || open.iter().any(|&word| word != 0) {
        limits.tick(leaves.len() * rows.len())?;
        let best = (0..leaves.len()).rev().max_by_key(|&leaf| shared(&open, leaves[leaf]));
        match best.filter(|&leaf| shared(&open, leaves[leaf]) > 0 || shared(&open, &open) == 0) {
            Some(leaf) => chosen.push(leaf),
            None => return Ok(None),
        }
        open = restrict(&open, leaves[chosen[chosen.len() - 1]], false);
    }
    for at in (0..chosen.len()).rev() {
        limits.tick(chosen.len() * rows.len())?;
        if chosen.len() > 1 && exclusive(rows, leaves, &chosen, at).iter().all(|&word| word == 0) {
            chosen.remove(at);
        }
    }
    Ok(Some(chosen))
}

/// The rows that `chosen[at]` has to itself.
fn exclusive(rows: &[u64], leaves: &[&[u64]], chosen: &[usize], at: usize) -> Vec<u64> {
    let mut own = rows.to_vec();
    for &other in chosen.iter().filter(|&&other| other != chosen[at]) {
        own.iter_mut().zip(leaves[other]).for_each(|(own, other)| *own &= !other);
    }
    own
}

struct Learner<'a> {
    leaves: &'a [&'a [u64]],
    conditions: &'a [&'a [u64]],
    limits: &'a Limits,
    splits_left: usize,
}

impl Learner<'_> {
    /// `usable` lists the conditions that split the parent's rows.
    fn node(&mut self, rows: &[u64], usable: &[u32]) -> Result<Option<Tree>, Stop> {
        let Some(chosen) = cover(rows, self.leaves, self.limits)? else { return Ok(None) };
        if let [only] = chosen[..] {
            return Ok(Some(Tree::Leaf(only)));
        }
        if self.splits_left < chosen.len() - 1 {
            return Ok(None);
        }
        self.splits_left -= 1;
        let classes: Vec<Vec<u64>> = (0..chosen.len()).map(|at| exclusive(rows, self.leaves, &chosen, at)).collect();
        let sizes: Vec<u32> = classes.iter().map(|class| shared(class, class)).collect();
        let total = shared(rows, rows);
        // n·ln n, from which the entropy of any split of the classes is a sum.
        let weights: Vec<f64> =
            (0..=sizes.iter().sum()).map(|count: u32| f64::from(count) * f64::from(count.max(1)).ln()).collect();
        let (mut splitting, mut best) = (Vec::new(), (f64::INFINITY, None));
        for &condition in usable {
            self.limits.tick(rows.len() * classes.len())?;
            let truth = self.conditions[condition as usize];
            if [0, total].contains(&shared(rows, truth)) {
                continue;
            }
            splitting.push(condition);
            let (mut inside, mut entropy) = (0, 0.0);
            for (class, &size) in classes.iter().zip(&sizes) {
                let count = shared(class, truth);
                inside += count as usize;
                entropy -= weights[count as usize] + weights[(size - count) as usize];
            }
            entropy += weights[inside] + weights[weights.len() - 1 - inside];
            if entropy < best.0 - 1e-9 {
                best = (entropy, Some(condition as usize));
            }
        }
        let Some(condition) = best.1 else { return Ok(None) };
        let Some(then) = self.node(&restrict(rows, self.conditions[condition], true), &splitting)? else {
            return Ok(None);
        };
        let otherwise = self.node(&restrict(rows, self.conditions[condition], false), &splitting)?;
        Ok(otherwise.map(|otherwise| Tree::Split { condition, then: then.into(), otherwise: otherwise.into() }))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn learned(leaves: &[&[u64]], conditions: &[&[u64]], most_leaves: usize) -> Option<Tree> {
        learn(&all_rows(6), leaves, conditions, most_leaves, &Limits::for_time(Duration::from_secs(60))).unwrap()
    }

    #[test]
    fn takes_the_condition_that_separates_the_leaves() {
        let tree = learned(&[&[0b000001], &[0b001111], &[0b111000]], &[&[0b010101], &[0b000111]], 9);
        assert_eq!(
            tree,
            Some(Tree::Split { condition: 1, then: Tree::Leaf(1).into(), otherwise: Tree::Leaf(2).into() })
        );
    }

    #[test]
    fn fails_without_a_cover_a_separation_or_room() {
        let (leaves, conditions): ([&[u64]; 2], [&[u64]; 2]) = ([&[0b100110], &[0b011001]], [&[0b001010], &[0b011100]]);
        assert_eq!(learned(&leaves[..1], &conditions, 9), None);
        assert_eq!(learned(&leaves, &conditions, 9), None);
        let enough: [&[u64]; 2] = [&[0b000110], &[0b100000]];
        assert_eq!(learned(&leaves, &enough, 2), None);
        assert_eq!(learned(&leaves, &enough, 3).map(|tree| tree.leaves()), Some(3));
    }
}
