//! A program in postfix order, with the low bytes of each subterm.

use std::ops::Range;

use super::stock::Stock;
use super::{Bytes, LANES};
use crate::search::deduce::Workspace;
use crate::term::TermId;

#[derive(Clone, Copy, PartialEq)]
pub enum Node {
    /// An entry of the bank.
    Part(u32),
    /// One of the stock's operators.
    Apply(usize),
}

#[derive(Clone, Copy)]
pub struct Subterm {
    pub values: Bytes,
    pub size: u32,
    /// The places of its first and last operands. A part has its own place for both.
    pub operands: [usize; 2],
    /// The root has none.
    pub parent: Option<usize>,
    start: usize,
}

#[derive(Clone, Default)]
pub struct Tree {
    nodes: Vec<Node>,
    subterms: Vec<Subterm>,
}

impl Tree {
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn subterms(&self) -> &[Subterm] {
        &self.subterms
    }

    pub fn size(&self) -> u32 {
        self.subterms.last().map_or(0, |root| root.size)
    }

    /// The places of the nodes of the subterm at `at`.
    pub fn span(&self, at: usize) -> Range<usize> {
        self.subterms[at].start..at + 1
    }

    pub fn replace(&mut self, stock: &Stock, span: Range<usize>, nodes: &[Node]) {
        if self.nodes[span.clone()] == *nodes {
            return;
        }
        self.subterms.truncate(span.start);
        self.nodes.splice(span, nodes.iter().copied());
        for at in self.subterms.len()..self.nodes.len() {
            let subterm = self.measure(stock, at);
            self.subterms.push(subterm);
        }
    }

    fn measure(&mut self, stock: &Stock, at: usize) -> Subterm {
        let operator = match self.nodes[at] {
            Node::Apply(operator) => &stock.operators[operator],
            Node::Part(part) => {
                let (values, size) = (*stock.value(part), stock.size(part));
                return Subterm { values, size, operands: [at; 2], parent: None, start: at };
            }
        };
        let is_binary = operator.rule.holes.len() == 2;
        let operands = [if is_binary { self.subterms[at - 1].start } else { at } - 1, at - 1];
        operands.iter().for_each(|&operand| self.subterms[operand].parent = Some(at));
        let [first, last] = operands.map(|operand| &self.subterms[operand]);
        let mut values = Bytes::default();
        operator.kernel.run(LANES, &[&first.values, &last.values], &mut values);
        let size = 1 + first.size + if is_binary { last.size } else { 0 };
        Subterm { values, size, operands, parent: None, start: first.start }
    }

    pub fn term(&self, space: &mut Workspace, stock: &Stock) -> TermId {
        let mut stack = Vec::new();
        for &node in &self.nodes {
            let term = match node {
                Node::Part(part) => stock.bank.term(space.terms, space.pool, stock.start, part),
                Node::Apply(operator) => {
                    let rule = &stock.operators[operator].rule;
                    rule.fill(space.terms, &stack.split_off(stack.len() - rule.holes.len()))
                }
            };
            stack.push(term);
        }
        stack[0]
    }
}
