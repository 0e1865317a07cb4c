//! What a walk builds with: the grammar's operators that work on low bytes, and small terms to use as operands.

use fastrand::Rng;

use super::super::language::Language;
use super::super::table::Table;
use super::tree::Node;
use super::{Block, Bytes, LANES, bytes, bytes_mut};
use crate::eval::{Kernel, Layout};
use crate::limits::Stop;
use crate::search::bank::{Bank, Production};
use crate::search::deduce::Workspace;
use crate::term::{Op, Rule, Sort};

const DEAREST_PART: u32 = 5;
const MOST_PARTS: u32 = 2500;
/// Bounds the effort, where most of the bank's terms belong to other nonterminals.
const MOST_GROWTH: usize = 200;
const DECKS: usize = 128;

/// The lanes of a deck that a walk fills with its own subterms.
pub const OWN_LANES: usize = 5;

pub struct Operator {
    pub op: Op,
    pub rule: Rule,
    pub kernel: Kernel,
}

/// One operand for each lane, laid out in advance, since that takes longer than to try them.
#[derive(Clone)]
pub struct Deck {
    pub values: Block,
    pub sizes: [f32; LANES],
    pub parts: [u32; LANES],
}

pub struct Stock {
    pub bank: Bank,
    pub start: usize,
    pub operators: Vec<Operator>,
    pub decks: Vec<Deck>,
    pub rows: usize,
    pub target: Bytes,
    /// For each entry of the bank.
    values: Vec<Bytes>,
}

impl Stock {
    /// `None` if the grammar has too little to walk with.
    pub fn new(
        space: &mut Workspace,
        table: &Table,
        language: &Language,
        rows: &[usize],
        rng: &mut Rng,
    ) -> Result<Option<Stock>, Stop> {
        let mut bank = table.bank(space, language, rows);
        let start = bank.representative(language.start);
        let mut operators: Vec<Operator> = Vec::new();
        for production in bank.productions() {
            if let Some(op) = low_operator(production, start).filter(|&op| operators.iter().all(|own| own.op != op)) {
                operators.push(Operator {
                    op,
                    rule: production.rule.clone(),
                    kernel: Kernel::new(op, Sort::BitVec(8)),
                });
            }
        }
        if operators.iter().filter(|operator| operator.rule.holes.len() == 2).count() < 2 {
            return Ok(None);
        }
        for _ in 0..MOST_GROWTH {
            let is_enough = bank.cost() > DEAREST_PART || bank.shelf(start).count() >= MOST_PARTS;
            if is_enough || bank.grow(space.terms, space.pool, space.limits)?.is_none() {
                break;
            }
        }
        let shelf = bank.shelf(start);
        let values: Vec<Bytes> =
            (0..shelf.count()).map(|entry| low_bytes(shelf.layout(), shelf.column(entry))).collect();
        if values.is_empty() {
            return Ok(None);
        }
        let target = low_bytes(shelf.layout(), &table.layout().gather(&table.outputs, rows));
        let mut stock = Stock { bank, start, operators, decks: Vec::new(), rows: rows.len(), target, values };
        stock.decks = (0..DECKS).map(|_| stock.deal(rng)).collect();
        Ok(Some(stock))
    }

    /// Half of a deck comes from the very smallest terms, which most programs are made of.
    fn deal(&self, rng: &mut Rng) -> Deck {
        let count = self.values.len();
        let smallest = (self.bank.shelf(self.start).of_cost(2).end as usize).clamp(1, count);
        let first = rng.usize(..smallest);
        let mut deck = Deck { values: Block::default(), sizes: [0.0; LANES], parts: [0; LANES] };
        for (at, lane) in (OWN_LANES..LANES).enumerate() {
            let part = if at < smallest.min(LANES / 2) { (first + at) % smallest } else { rng.usize(..count) } as u32;
            deck.put(lane, self.value(part), self.size(part));
            deck.parts[lane] = part;
        }
        deck
    }

    pub fn value(&self, part: u32) -> &Bytes {
        &self.values[part as usize]
    }

    pub fn size(&self, part: u32) -> u32 {
        self.bank.shelf(self.start).cost(part)
    }

    /// Appends a part's nodes, as far down as the walk's own operators go.
    pub fn unfold(&self, part: u32, nodes: &mut Vec<Node>) {
        let unfolded = self.bank.parts(self.start, part).and_then(|(production, children)| {
            let op = low_operator(production, self.start)?;
            Some((self.operators.iter().position(|own| own.op == op)?, children))
        });
        let Some((operator, children)) = unfolded else { return nodes.push(Node::Part(part)) };
        children.iter().for_each(|&child| self.unfold(child, nodes));
        nodes.push(Node::Apply(operator));
    }
}

impl Deck {
    #[inline]
    pub fn put(&mut self, lane: usize, values: &Bytes, size: u32) {
        self.values.iter_mut().zip(bytes(values)).for_each(|(row, &value)| bytes_mut(row)[lane] = value);
        self.sizes[lane] = size as f32;
    }
}

/// The operator of a rule from `start` to itself, if no bit of its result depends on a higher one.
fn low_operator(production: &Production, start: usize) -> Option<Op> {
    use Op::*;
    let holes = &production.rule.holes;
    let is_closed = production.nonterminal == start && holes.len() <= 2 && holes.iter().all(|&hole| hole == start);
    production.operator().filter(|op| {
        is_closed
            && matches!(op, BvAdd | BvSub | BvMul | BvNeg | BvNot | BvAnd | BvOr | BvXor | BvNand | BvNor | BvXnor)
    })
}

fn low_bytes(layout: Layout, column: &[u64]) -> Bytes {
    bytemuck::cast::<[u8; LANES], _>(std::array::from_fn(|row| {
        if row < layout.rows() { layout.lane(column, row) as u8 } else { 0 }
    }))
}
