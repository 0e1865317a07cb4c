//! Reads the ground facts in the proof that z3 prints for unsatisfiable Horn clauses.
//!
//! Each `((_ hyper-res ...) rule premises... fact)` is a step. The rules are ignored, since z3 has rewritten them.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Lexer};
use super::parse_values;
use crate::term::{FunctionId, Sort, Terms, Value};

/// The longest text of one fact, once the names that `let` binds are expanded.
const LONGEST_FACT: usize = 1 << 20;

/// The deepest nesting of a value.
const DEEPEST_VALUE: usize = 1000;

/// A step's premises, as positions of earlier steps, and its fact. A query has no fact.
pub type Inference = (Vec<usize>, Option<(FunctionId, Vec<Value>)>);

/// The steps up to the first query, premises first, for a proof under child names.
pub fn parse_refutation(terms: &Terms, text: &str) -> Option<Vec<Inference>> {
    let tree = Tree::of(text.as_bytes())?;
    let mut positions: FxHashMap<usize, usize> = FxHashMap::default();
    let mut steps = Vec::new();
    // A list ends after its parts, and a name is bound before it is used.
    for node in 0..tree.nodes.len() {
        let [rule, _, premises @ .., fact] = tree.parts(node) else { continue };
        if tree.parts(*rule).get(1).is_none_or(|&name| tree.word(name) != b"hyper-res") {
            continue;
        }
        let premises = premises.iter().map(|premise| positions.get(premise).copied()).collect::<Option<_>>()?;
        let name = tree.word(tree.parts(*fact).first().copied().unwrap_or(*fact));
        let number = name.strip_prefix(b"f").and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
        let Some(predicate) = number.filter(|&it| (it as usize) < terms.symbols.functions.len()).map(FunctionId) else {
            steps.push((premises, None));
            return Some(steps);
        };
        positions.insert(node, steps.len());
        steps.push((premises, Some((predicate, tree.arguments(terms, predicate, *fact)?))));
    }
    // A query with a ground body needs no step of its own.
    steps.push(((0..steps.len()).collect(), None));
    Some(steps)
}

enum Node<'a> {
    Word(&'a [u8]),
    List(Vec<usize>),
}

/// S-expressions in which a bound name stands for the very node that it is bound to.
struct Tree<'a> {
    nodes: Vec<Node<'a>>,
}

impl<'a> Tree<'a> {
    fn of(text: &'a [u8]) -> Option<Tree<'a>> {
        let (mut tree, mut lexer) = (Tree { nodes: Vec::new() }, Lexer::new(text));
        let mut names: FxHashMap<&[u8], usize> = FxHashMap::default();
        let mut open: Vec<Vec<usize>> = vec![Vec::new()];
        while lexer.peek().is_some() {
            let start = lexer.offset;
            let is_binding =
                matches!(&open[..], [.., outer, _, _] if matches!(outer[..], [it] if tree.word(it) == b"let"));
            let node = match lexer.token().ok()?.kind {
                Kind::Open => {
                    open.push(Vec::new());
                    continue;
                }
                Kind::Close => {
                    let parts = open.pop()?;
                    if let (true, &[name, value]) = (is_binding, &parts[..]) {
                        names.insert(tree.word(name), value);
                    }
                    match parts[..] {
                        [first, _, body] if tree.word(first) == b"let" => body,
                        _ => tree.add(Node::List(parts)),
                    }
                }
                _ => match names.get(&text[start..lexer.offset]) {
                    Some(&bound) if !is_binding || !open.last()?.is_empty() => bound,
                    _ => tree.add(Node::Word(&text[start..lexer.offset])),
                },
            };
            open.last_mut()?.push(node);
        }
        Some(tree)
    }

    fn add(&mut self, node: Node<'a>) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn word(&self, node: usize) -> &'a [u8] {
        if let Node::Word(word) = self.nodes[node] { word } else { b"" }
    }

    fn parts(&self, node: usize) -> &[usize] {
        if let Node::List(parts) = &self.nodes[node] { parts } else { &[] }
    }

    fn arguments(&self, terms: &Terms, predicate: FunctionId, fact: usize) -> Option<Vec<Value>> {
        let mut pairs = b"(".to_vec();
        for &argument in self.parts(fact).iter().skip(1) {
            pairs.extend(b"(x ");
            self.write(argument, 0, &mut pairs)?;
            pairs.push(b')');
        }
        pairs.push(b')');
        let sorts: Vec<Sort> = terms[predicate].parameters.iter().map(|&parameter| terms.sort(parameter)).collect();
        parse_values(terms, str::from_utf8(&pairs).ok()?, &sorts)
    }

    fn write(&self, node: usize, depth: usize, out: &mut Vec<u8>) -> Option<()> {
        match &self.nodes[node] {
            _ if depth > DEEPEST_VALUE || out.len() > LONGEST_FACT => return None,
            Node::Word(word) => out.extend(*word),
            Node::List(parts) => {
                out.push(b'(');
                parts.iter().try_for_each(|&part| self.write(part, depth + 1, out))?;
                out.push(b')');
            }
        }
        out.push(b' ');
        Some(())
    }
}
