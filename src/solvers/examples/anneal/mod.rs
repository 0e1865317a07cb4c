//! A random walk over whole bit-vector programs, for those that deduction cannot take apart.
//!
//! Under sums, products and bitwise operators, the low byte of a result depends only on the operands' low bytes. So
//! the walk works on bytes, where it can try hundreds of changes in a microsecond, and checks the full width last.

mod choice;
mod stock;
mod tree;
mod walk;

use fastrand::Rng;

use super::MILLISECOND;
use super::language::Language;
use super::table::Table;
use crate::eval::set_rows;
use crate::limits::Stop;
use crate::search::deduce::Workspace;
use crate::term::{Sort, TermId};
use stock::Stock;
use tree::Tree;
use walk::Walk;

/// With fewer rows than this, too many programs fit their low bytes by chance.
const FEWEST_ROWS: usize = 6;
const MOST_ROWS: usize = 20;
/// The changes of one shape that are tried together.
const LANES: usize = 32;

/// A byte for each lane, or for each row.
type Bytes = [u64; LANES / 8];
/// For each row, a byte for each lane.
type Block = [Bytes; MOST_ROWS];

/// Several short walks beat one long one, which gets stuck.
const MOVES_PER_WALK: usize = 2000;
const MOVES_PER_CALL: usize = 250;
const WORK_PER_MOVE: u64 = MILLISECOND / 800;

pub struct Annealer {
    language: Language,
    rng: Rng,
    state: Option<Box<(Stock, Walk)>>,
    moves: usize,
    /// The programs that fitted the low bytes and no more. Each makes it likelier that the answer is of another kind.
    false_leads: u64,
    work: u64,
}

impl Annealer {
    pub fn new(language: &Language, table: &Table) -> Option<Annealer> {
        matches!(table.sort, Sort::BitVec(8..=64)).then(|| Annealer {
            language: language.clone(),
            rng: Rng::with_seed(0),
            state: None,
            moves: 0,
            false_leads: 0,
            work: 0,
        })
    }

    pub fn work(&self) -> u64 {
        self.work
    }

    /// It may give a term that fits every row.
    pub fn advance(&mut self, space: &mut Workspace, table: &Table) -> Result<Option<TermId>, Stop> {
        self.work += MOVES_PER_CALL as u64 * WORK_PER_MOVE * (1 + self.false_leads / 4);
        let Some((stock, walk)) = self.state.as_deref_mut() else {
            self.start(space, table)?;
            return Ok(None);
        };
        if !(0..MOVES_PER_CALL).any(|_| walk.step(stock, &mut self.rng)) {
            self.moves += MOVES_PER_CALL;
            if self.moves.is_multiple_of(MOVES_PER_WALK) {
                *walk = Walk::new(stock, &mut self.rng);
            }
            return Ok(None);
        }
        let fits = |tree: &Tree| {
            let term = tree.term(space, stock);
            set_rows(&table.fit(space.terms, space.pool, term)).count() == table.rows()
        };
        if let Some(tree) = walk.shortened(stock, &mut self.rng, MOVES_PER_WALK, fits) {
            return Ok(Some(tree.term(space, stock)));
        }
        (self.state, self.moves, self.false_leads) = (None, 0, self.false_leads + 1);
        Ok(None)
    }

    /// Draws new rows, since the last ones may be what let a wrong program through.
    fn start(&mut self, space: &mut Workspace, table: &Table) -> Result<(), Stop> {
        let whole_bytes = (0..table.rows()).filter(|&row| table.cares[row] & 0xff == 0xff);
        let rows = self.rng.choose_multiple(whole_bytes, MOST_ROWS);
        let stock = if rows.len() < FEWEST_ROWS {
            None
        } else {
            Stock::new(space, table, &self.language, &rows, &mut self.rng)?
        };
        match stock {
            Some(stock) => {
                let walk = Walk::new(&stock, &mut self.rng);
                self.state = Some(Box::new((stock, walk)));
            }
            // Counterexamples may yet bring rows, so it looks again, ever more seldom.
            None => self.work = self.work.saturating_mul(2),
        }
        Ok(())
    }
}

#[inline(always)]
fn bytes(words: &Bytes) -> &[u8; LANES] {
    bytemuck::cast_ref(words)
}

#[inline(always)]
fn bytes_mut(words: &mut Bytes) -> &mut [u8; LANES] {
    bytemuck::cast_mut(words)
}

/// Each row's byte, in every lane.
fn spread(values: &Bytes) -> Block {
    std::array::from_fn(|row| bytemuck::cast([bytes(values)[row]; LANES]))
}
