//! One move: take a subterm, try every way to rebuild it from a piece of itself and one more operand, and pick one.

use fastrand::Rng;

use super::choice::Chooser;
use super::stock::{Deck, OWN_LANES, Operator, Stock};
use super::tree::{Node, Tree};
use super::{Block, LANES, spread};
use crate::eval::Vectors;

/// How a new subterm is made from the piece that is kept and the new operand.
#[derive(Clone, Copy)]
enum Shape {
    Alone,
    Unary(usize),
    KeptFirst(usize),
    KeptLast(usize),
}

pub struct Walk {
    tree: Tree,
    shapes: Vec<Shape>,
    chooser: Chooser,
    vectors: Vectors,
    target: Block,
    /// A block for each shape, and as many to compute the next ones in.
    blocks: [Vec<Block>; 2],
    nodes: Vec<Node>,
}

impl Walk {
    pub fn new(stock: &Stock, rng: &mut Rng) -> Walk {
        let mut shapes = vec![Shape::Alone];
        for (index, operator) in stock.operators.iter().enumerate() {
            let is_binary = operator.rule.holes.len() == 2;
            shapes.push(if is_binary { Shape::KeptFirst(index) } else { Shape::Unary(index) });
            shapes.extend((is_binary && !operator.op.is_commutative()).then_some(Shape::KeptLast(index)));
        }
        let mut tree = Tree::default();
        tree.replace(stock, 0..0, &[Node::Part(0)]);
        let blocks = [(); 2].map(|()| vec![Block::default(); shapes.len()]);
        let (chooser, target) = (Chooser::new(rng), spread(&stock.target));
        Walk { tree, shapes, chooser, vectors: Vectors::detect(), target, blocks, nodes: Vec::new() }
    }

    /// The smallest program seen in some more moves that `fits` at full width, as one that fits the low bytes may not.
    pub fn shortened(
        &mut self,
        stock: &Stock,
        rng: &mut Rng,
        moves: usize,
        mut fits: impl FnMut(&Tree) -> bool,
    ) -> Option<Tree> {
        let mut shortest = fits(&self.tree).then(|| self.tree.clone());
        let mut bound = self.tree.size();
        for _ in 0..moves {
            if !self.step(stock, rng) || self.tree.size() >= bound {
                continue;
            }
            bound = self.tree.size();
            if fits(&self.tree) {
                shortest = Some(self.tree.clone());
            } else if let Some(shortest) = &shortest {
                (self.tree, bound) = (shortest.clone(), shortest.size());
            }
        }
        shortest
    }

    /// It returns whether the program now fits the low bytes.
    pub fn step(&mut self, stock: &Stock, rng: &mut Rng) -> bool {
        let subterms = self.tree.subterms();
        let at = rng.usize(..subterms.len());
        let [first, last] = subterms[at].operands;
        let (kept, other) = [(at, first), (first, last), (last, first)][rng.usize(..3)];
        let own: [usize; OWN_LANES] = [at, kept, other, rng.usize(..subterms.len()), rng.usize(..subterms.len())];
        let mut deck = stock.decks[rng.usize(..stock.decks.len())].clone();
        (0..).zip(own).for_each(|(lane, own)| deck.put(lane, &subterms[own].values, subterms[own].size));
        let (outside, kept_size) = (self.tree.size() - subterms[at].size, subterms[kept].size);

        self.evaluate(stock, &deck, at, kept);
        let sizes = self.shapes.iter().map(|shape| match shape {
            Shape::Alone => outside as f32,
            Shape::Unary(_) => (outside + 1) as f32,
            Shape::KeptFirst(_) | Shape::KeptLast(_) => (outside + 1 + kept_size) as f32,
        });
        let choice = self.vectors.run(
            #[inline(always)]
            || self.chooser.choose(rng, &self.target[..stock.rows], &self.blocks[0], sizes, &deck.sizes),
        );

        let Walk { tree, nodes, .. } = self;
        let (shape, piece) = (self.shapes[choice.block], |at| &tree.nodes()[tree.span(at)]);
        nodes.clear();
        if let Shape::KeptFirst(_) = shape {
            nodes.extend(piece(kept));
        }
        match own.get(choice.lane) {
            Some(&own) => nodes.extend(piece(own)),
            None => stock.unfold(deck.parts[choice.lane], nodes),
        }
        if let Shape::KeptLast(_) = shape {
            nodes.extend(piece(kept));
        }
        if let Shape::Unary(operator) | Shape::KeptFirst(operator) | Shape::KeptLast(operator) = shape {
            nodes.push(Node::Apply(operator));
        }
        tree.replace(stock, tree.span(at), nodes);
        choice.is_exact
    }

    /// Leaves in the first blocks what the whole program gives, with each new subterm in the place of `at`.
    fn evaluate(&mut self, stock: &Stock, deck: &Deck, mut at: usize, kept: usize) {
        let apply = |operator: &Operator, first: &Block, last: &Block, out: &mut Block| {
            let operands = [first, last].map(|block| block[..stock.rows].as_flattened());
            operator.kernel.run(stock.rows * LANES, &operands, out[..stock.rows].as_flattened_mut());
        };
        let (subterms, [current, next]) = (self.tree.subterms(), &mut self.blocks);
        let kept = spread(&subterms[kept].values);
        for (&shape, out) in self.shapes.iter().zip(&mut *current) {
            match shape {
                Shape::Alone => *out = deck.values,
                Shape::Unary(operator) => apply(&stock.operators[operator], &deck.values, &deck.values, out),
                Shape::KeptFirst(operator) => apply(&stock.operators[operator], &kept, &deck.values, out),
                Shape::KeptLast(operator) => apply(&stock.operators[operator], &deck.values, &kept, out),
            }
        }
        while let Some((parent, Node::Apply(operator))) = subterms[at].parent.map(|own| (own, self.tree.nodes()[own])) {
            let operands = subterms[parent].operands;
            let sibling = spread(&subterms[operands[usize::from(operands[0] == at)]].values);
            for (changed, out) in current.iter().zip(&mut *next) {
                let [first, last] = operands.map(|operand| if operand == at { changed } else { &sibling });
                apply(&stock.operators[operator], first, last, out);
            }
            std::mem::swap(current, next);
            at = parent;
        }
    }
}
