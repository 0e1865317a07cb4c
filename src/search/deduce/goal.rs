//! Goals, and the links by which solving some solves another.

use crate::eval::{Cell, Column, Layout};
use crate::search::bank::Shelf;
use crate::term::{Sort, TermId};

/// The bits of a lane that a value of `sort` uses.
pub(super) fn whole_lane(sort: Sort) -> u64 {
    u64::MAX >> (64 - sort.bits().filter(|&bits| bits < 64).unwrap_or(64))
}

/// The set bits in a column's lanes.
pub(super) fn bits_in(layout: Layout, column: &[u64]) -> u32 {
    layout.lanes(column).iter().map(|word| word.count_ones()).sum()
}

/// A term of `nonterminal` is wanted whose column agrees with `target` on the bits of `care`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wish {
    pub(super) nonterminal: usize,
    /// Zero outside `care`.
    pub(super) target: Column,
    /// Over a whole column. Its last part marks the rows that matter, which must not be unknown.
    pub(super) care: Column,
}

impl Wish {
    /// A wish for `cell(row)` on the rows where that gives one.
    pub fn on_rows(nonterminal: usize, sort: Sort, rows: usize, mut cell: impl FnMut(usize) -> Option<Cell>) -> Wish {
        Wish::on_bits(nonterminal, sort, rows, |row| Some((cell(row)?, u64::MAX)))
    }

    /// [`Wish::on_rows`], where each cell comes with the bits of it that matter.
    pub fn on_bits(
        nonterminal: usize,
        sort: Sort,
        rows: usize,
        mut cell: impl FnMut(usize) -> Option<(Cell, u64)>,
    ) -> Wish {
        let layout = Layout::of(sort, rows);
        let (mut target, mut care) = (layout.zeroed(), layout.zeroed());
        for row in 0..layout.rows() {
            if let Some((cell, bits)) = cell(row) {
                layout.set(&mut target, row, Some(cell & bits));
                layout.set(&mut care, row, Some(whole_lane(sort) & bits));
                care[layout.lane_words() + row / 64] |= 1 << (row % 64);
            }
        }
        Wish { nonterminal, target, care }
    }

    /// A wish for `target` on `care`, in the same layout as this one.
    pub(super) fn with(&self, nonterminal: usize, layout: Layout, target: &[u64], care: &[u64]) -> Wish {
        let care: Column = layout.lanes(care).iter().chain(layout.unknown(&self.care)).copied().collect();
        let mut masked: Column = layout.lanes(target).iter().zip(&care).map(|(target, care)| target & care).collect();
        masked.resize(layout.words(), 0);
        Wish { nonterminal, target: masked, care }
    }

    #[inline]
    pub fn is_met_by(&self, column: &[u64]) -> bool {
        column.iter().zip(&self.target).zip(&self.care).all(|((column, target), care)| column & care == *target)
    }

    /// Whether each row matters either wholly or not at all.
    pub(super) fn is_on_whole_rows(&self, shelf: &Shelf) -> bool {
        let layout = shelf.layout();
        (0..layout.rows()).all(|row| [0, whole_lane(shelf.sort())].contains(&layout.lane(&self.care, row)))
    }

    /// How many of the bits that matter are to be set, or to be clear.
    pub(super) fn bits_at(&self, layout: Layout, set: bool) -> u32 {
        if set { bits_in(layout, &self.target) } else { bits_in(layout, &self.care) - bits_in(layout, &self.target) }
    }

    /// The rows that matter.
    pub fn rows(&self, layout: Layout) -> impl Iterator<Item = usize> + '_ {
        crate::eval::set_rows(layout.unknown(&self.care))
    }

    /// The one value that would do on all rows, if there is one.
    pub(super) fn uniform_cell(&self, layout: Layout) -> Option<Cell> {
        let cell = self.rows(layout).fold(0, |cell, row| cell | layout.lane(&self.target, row));
        self.rows(layout)
            .all(|row| cell & layout.lane(&self.care, row) == layout.lane(&self.target, row))
            .then_some(cell)
    }
}

/// How far one inversion has got with one goal.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// The entries tried as the known operand.
    pub seen: u32,
    /// Those among them that have been peeled off blindly, and those whose remainder has been scored.
    pub peeled: u32,
    pub scored: u32,
    /// The effort at which partners were last sought for the smallest entries.
    pub matched: u32,
    /// The best score of an entry that left a subgoal. A later, dearer entry has to come near it.
    pub best: f32,
}

#[derive(Debug)]
pub(super) struct Goal {
    pub wish: Wish,
    /// Every bit matters, so the shelf's own table can find it.
    pub is_exact: bool,
    pub is_posed: bool,
    /// Solved or withdrawn.
    pub is_closed: bool,
    pub solution: Option<TermId>,
    /// The links that it is a filler of.
    pub uses: Vec<usize>,
    /// The terms that met it, and were of no use further up.
    pub rejections: usize,
    pub weight: f32,
    pub work: u64,
    pub due: u64,
    pub effort: u32,
    pub scanned: u32,
    pub progress: Vec<Progress>,
    bank_at_start: usize,
}

impl Goal {
    pub fn new(sort: Sort, layout: Layout, wish: Wish, is_posed: bool) -> Goal {
        Goal {
            is_exact: bits_in(layout, &wish.care) == layout.rows() as u32 * whole_lane(sort).count_ones(),
            wish,
            is_posed,
            is_closed: false,
            solution: None,
            uses: Vec::new(),
            rejections: 0,
            weight: 0.0,
            work: 0,
            due: 0,
            effort: super::FIRST_EFFORT,
            scanned: 0,
            progress: Vec::new(),
            bank_at_start: 0,
        }
    }

    /// Entries tried long ago have not met those that came since.
    pub fn begin_again_if_outgrown(&mut self, bank_size: usize, inversions: usize) {
        self.progress.resize(inversions, Progress::default());
        if bank_size > 6 * self.bank_at_start {
            self.bank_at_start = bank_size;
            self.progress.iter_mut().for_each(|progress| progress.seen = 0);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Filler {
    Entry(u32),
    Goal(usize),
}

#[derive(Debug)]
pub(super) struct Link {
    pub goal: usize,
    pub production: usize,
    /// One for each hole.
    pub fillers: Vec<Filler>,
}

/// The few best of many scored things. Among equals the earliest stays, since entries come cheapest first.
pub(super) struct Best<T> {
    most: usize,
    floor: f32,
    pub items: Vec<(f32, T)>,
}

impl<T> Best<T> {
    /// Keeps `most` things that score above `floor`.
    pub fn new(most: usize, floor: f32) -> Best<T> {
        Best { most, floor, items: Vec::new() }
    }

    #[inline]
    pub fn offer(&mut self, score: f32, item: T) {
        if score > self.floor {
            self.items.insert(self.items.partition_point(|kept| kept.0 >= score), (score, item));
            self.items.truncate(self.most);
            if self.items.len() == self.most {
                self.floor = self.items[self.most - 1].0;
            }
        }
    }

    /// Each thing with its score, and a discount that falls with its rank. It raises `best` to the top score.
    pub fn ranked(self, best: &mut f32) -> impl Iterator<Item = (f32, f32, T)> + use<T> {
        *best = self.items.first().map_or(*best, |top| top.0.max(*best));
        self.items.into_iter().enumerate().map(|(rank, (score, item))| (score, 0.4f32.powi(rank as i32), item))
    }
}
