//! The hash-consed arena. Equal terms have equal ids, and a term's id is greater than its arguments' ids.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Name, Op, Sort, Symbols, Value, Variable};
use crate::limits::Alarm;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(u32);

pub type TermMap<T> = FxHashMap<TermId, T>;
pub type TermSet = FxHashSet<TermId>;

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something that a term may hold anywhere inside it. Definitions count with what their bodies hold.
#[derive(Clone, Copy, Debug)]
pub enum Has {
    /// Free or bound, but not a definition's own parameter.
    Variable = 1,
    Call = 2,
    Hole = 4,
    Quantifier = 8,
    Uninterpreted = 16,
    Definition = 32,
    /// A form that [`Terms::lower`] rewrites.
    Sugar = 64,
    /// An operator whose value the standard leaves open for some arguments, such as `div`.
    Partial = 128,
}

#[derive(Clone, Debug)]
struct Node {
    op: Op,
    sort: Sort,
    first_argument: u32,
    arity: u32,
    depth: u32,
    size: u32,
    holds: u8,
}

/// Every term of one query, with the symbols that they refer to. Index it with a symbol's id.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub symbols: Symbols,
    /// Once it has rung, the evaluator gives up on values that are slow to compute.
    pub alarm: Alarm,
    nodes: Vec<Node>,
    arguments: Vec<TermId>,
    values: Vec<Value>,
    /// Each entry keeps its hash, so that growing the table reads no node.
    table: HashTable<(u32, TermId)>,
}

/// Spreads a 32-bit hash, since the table reads both ends of its 64 bits.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Terms {
    pub fn new() -> Terms {
        Terms::default()
    }

    /// How many terms there are.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Roughly the memory that the arena holds.
    pub fn bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>()
            + self.arguments.capacity() * size_of::<TermId>()
            + self.values.capacity() * size_of::<Value>()
            + self.table.allocation_size()
    }

    pub fn op(&self, term: TermId) -> Op {
        self.nodes[term.index()].op
    }

    pub fn sort(&self, term: TermId) -> Sort {
        self.nodes[term.index()].sort
    }

    pub fn arguments(&self, term: TermId) -> &[TermId] {
        let node = &self.nodes[term.index()];
        &self.arguments[node.first_argument as usize..][..node.arity as usize]
    }

    /// The operator and the arguments, for matching on both.
    pub fn view(&self, term: TermId) -> (Op, &[TermId]) {
        (self.op(term), self.arguments(term))
    }

    /// The nodes on the longest path down; 1 for a leaf.
    pub fn depth(&self, term: TermId) -> u32 {
        self.nodes[term.index()].depth
    }

    /// The nodes that the term has as a tree, without sharing. It saturates.
    pub fn size(&self, term: TermId) -> u32 {
        self.nodes[term.index()].size
    }

    pub fn has(&self, term: TermId, what: Has) -> bool {
        self.nodes[term.index()].holds & what as u8 != 0
    }

    /// The value of a literal.
    pub fn value(&self, term: TermId) -> Option<&Value> {
        if let Op::Constant(index) = self.op(term) { Some(&self.values[index as usize]) } else { None }
    }

    pub fn is_variable(&self, term: TermId) -> bool {
        matches!(self.op(term), Op::Variable(_))
    }

    /// A Boolean, number, bit-vector or string literal, or the empty sequence. For others see [`Terms::literal`].
    pub fn constant(&mut self, value: Value, sort: Sort) -> TermId {
        let hash = FxBuildHasher.hash_one(&value) as u32;
        let same =
            |&(seen, term): &(u32, TermId)| seen == hash && self.value(term) == Some(&value) && self.sort(term) == sort;
        if let Some(&(_, term)) = self.table.find(widened(hash), same) {
            return term;
        }
        self.values.push(value);
        self.push(hash, Op::Constant(self.values.len() as u32 - 1), &[], sort)
    }

    /// A new variable, distinct from every other.
    pub fn variable(&mut self, name: impl Into<Name>, sort: Sort) -> TermId {
        let id = self.add_variable(Variable { name: name.into(), sort });
        self.apply(Op::Variable(id), &[])
    }

    /// A new variable with the name and sort of `variable`.
    pub fn fresh_copy(&mut self, variable: TermId) -> TermId {
        let name = if let Op::Variable(id) = self.op(variable) { self[id].name.clone() } else { "v".into() };
        self.variable(name, self.sort(variable))
    }

    /// Exactly `(op arguments...)`, with no simplification, or why that is ill-sorted.
    pub fn try_apply(&mut self, op: Op, arguments: &[TermId]) -> Result<TermId, &'static str> {
        let hash = FxBuildHasher.hash_one((op, arguments)) as u32;
        let same = |&(seen, term): &(u32, TermId)| seen == hash && self.view(term) == (op, arguments);
        if let Some(&(_, term)) = self.table.find(widened(hash), same) {
            return Ok(term);
        }
        let sort = self.result_sort(op, arguments)?;
        Ok(self.push(hash, op, arguments, sort))
    }

    /// [`Terms::try_apply`], for terms that are well-sorted by construction.
    pub fn apply(&mut self, op: Op, arguments: &[TermId]) -> TermId {
        self.try_apply(op, arguments).unwrap_or_else(|cause| panic!("built an ill-sorted {op:?}: {cause}"))
    }

    fn push(&mut self, hash: u32, op: Op, arguments: &[TermId], sort: Sort) -> TermId {
        let mut node = Node {
            op,
            sort,
            first_argument: self.arguments.len() as u32,
            arity: arguments.len() as u32,
            depth: 1,
            size: 1,
            holds: self.own_holdings(op, arguments),
        };
        for argument in arguments {
            let below = &self.nodes[argument.index()];
            node.depth = node.depth.max(below.depth + 1);
            node.size = node.size.saturating_add(below.size);
            node.holds |= below.holds;
        }
        let term = TermId(self.nodes.len() as u32);
        self.nodes.push(node);
        self.arguments.extend_from_slice(arguments);
        self.table.insert_unique(widened(hash), (hash, term), |&(hash, _)| widened(hash));
        term
    }

    fn own_holdings(&self, op: Op, arguments: &[TermId]) -> u8 {
        let is_nonzero =
            |&term: &TermId| self.value(term).is_some_and(|v| Some(v) != Value::number(self.sort(term), 0).as_ref());
        let held = match op {
            Op::Variable(_) => Has::Variable as u8,
            Op::Call(_) => Has::Call as u8,
            Op::Hole(..) => Has::Hole as u8,
            Op::Forall | Op::Exists => Has::Quantifier as u8,
            Op::Uninterpreted(_) => Has::Uninterpreted as u8,
            Op::Defined(id) if self[id].recursive => Has::Definition as u8 | Has::Partial as u8,
            Op::Defined(id) => {
                Has::Definition as u8 | self.nodes[self[id].lowered.index()].holds & !(Has::Variable as u8)
            }
            Op::Div | Op::Mod | Op::RealDiv if !arguments[1..].iter().all(is_nonzero) => Has::Partial as u8,
            Op::Field(id, _) if self[self[id].datatype].constructors.len() > 1 => Has::Partial as u8,
            Op::SeqNth => Has::Partial as u8,
            _ => 0,
        };
        if self.is_sugar(op, arguments.len()) { held | Has::Sugar as u8 } else { held }
    }
}
