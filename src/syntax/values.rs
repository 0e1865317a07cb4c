//! Reads a child's reply to `get-value`, in the shapes that cvc5 and z3 print, guided by the sorts that were asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use num_traits::Zero;
use rustc_hash::FxHashMap;

use super::lexer::{Kind, Lexer, Token, small_natural};
use super::read::MAX_NESTING;
use crate::limits::on_deep_stack;
use crate::term::{ArrayValue, ConstructorId, Sort, Terms, Value};

/// The values in `((term value) ...)`, one for each of `sorts`, under child names.
///
/// It gives `None` for a reply of another shape, and for a value with no exact form here, such as an irrational.
pub fn parse_values(terms: &Terms, text: &str, sorts: &[Sort]) -> Option<Vec<Value>> {
    let mut lexer = Lexer::new(text.as_bytes());
    lexer.open("").ok()?;
    let mut values = Vec::with_capacity(sorts.len());
    for &sort in sorts {
        lexer.open("").ok()?;
        lexer.skip().ok()?;
        let mut tree = Tree { terms, nodes: Vec::new(), bound: FxHashMap::default(), known: FxHashMap::default() };
        values.push(if sort.is_number() || sort.bits().is_some() || sort == Sort::String {
            scalar(&mut lexer, sort)?
        } else {
            on_deep_stack(|| tree.read(&mut lexer, 0).and_then(|root| tree.value(root, sort, 0)))?
        });
        lexer.close("").ok()?;
    }
    (lexer.take(b')') && lexer.peek().is_none()).then_some(values)
}

/// A Boolean, number, bit-vector or string.
fn scalar(lexer: &mut Lexer, sort: Sort) -> Option<Value> {
    scalar_within(lexer, sort, 3)
}

/// `levels` bounds the nesting, which is deepest in `(- (/ 1.0 3.0))`.
fn scalar_within(lexer: &mut Lexer, sort: Sort, levels: u32) -> Option<Value> {
    let token = lexer.token().ok()?;
    if token.kind != Kind::Open {
        return atom(token, sort);
    }
    let head = lexer.token().ok()?;
    let mut operand = || scalar_within(lexer, sort, levels.checked_sub(1)?);
    let value = match (head.text, sort) {
        (b"-", Sort::Int) => Value::Int(-operand()?.as_int()?.clone()),
        (b"-", Sort::Real) => Value::real(-operand()?.as_rational()?),
        (b"/", Sort::Real) => {
            Value::real(operand()?.as_rational()? / operand()?.as_rational().filter(|it| !it.is_zero())?)
        }
        (b"_", Sort::BitVec(width)) => {
            let name = lexer.token().ok()?;
            let bits = name.natural(name.text.strip_prefix(b"bv")?, 10).ok()?;
            (lexer.index().ok()? == width).then(|| Value::bit_vector(width, bits))?
        }
        _ => return None,
    };
    lexer.take(b')').then_some(value)
}

fn atom(token: Token, sort: Sort) -> Option<Value> {
    if token.is_symbol() {
        return (sort == Sort::Bool && matches!(token.text, b"true" | b"false"))
            .then(|| Value::Bool(token.text == b"true"));
    }
    match (token.value().ok()?, sort) {
        (Value::Int(number), Sort::Int | Sort::Real) => Value::number(sort, number),
        (value @ Value::Real(_), Sort::Real) | (value @ Value::String(_), Sort::String) => Some(value),
        (value @ (Value::Bits(width, _) | Value::WideBits(width, _)), _) if sort == Sort::BitVec(width) => Some(value),
        _ => None,
    }
}

struct Node<'a> {
    /// Where its text begins.
    start: Lexer<'a>,
    /// Empty for a list.
    word: &'a [u8],
    items: Vec<usize>,
}

/// One value as an S-expression, with each name that a `let` binds replaced by a link.
struct Tree<'a> {
    terms: &'a Terms,
    nodes: Vec<Node<'a>>,
    bound: FxHashMap<&'a [u8], Vec<usize>>,
    known: FxHashMap<(usize, Sort), Value>,
}

/// The variable of a `lambda`, and the index that it stands for: `None` is any that the body does not mention.
struct Point<'a> {
    variable: &'a [u8],
    sort: Sort,
    index: Option<Value>,
    /// The indices that the variable has been compared with.
    mentioned: BTreeSet<Value>,
    truths: FxHashMap<usize, bool>,
}

fn deeper(depth: u32) -> Option<u32> {
    (depth < MAX_NESTING).then_some(depth + 1)
}

impl<'a> Tree<'a> {
    fn read(&mut self, lexer: &mut Lexer<'a>, depth: u32) -> Option<usize> {
        let (start, depth) = (*lexer, deeper(depth)?);
        if lexer.take_form("let") {
            return self.read_let(lexer, depth);
        }
        let token = lexer.token().ok().filter(|token| !matches!(token.kind, Kind::Close | Kind::End))?;
        if let Some(&link) = self.bound.get(token.text).and_then(|links| links.last()).filter(|_| token.is_symbol()) {
            return Some(link);
        }
        let mut items = Vec::new();
        while token.kind == Kind::Open && !lexer.take(b')') {
            items.push(self.read(lexer, depth)?);
        }
        self.nodes.push(Node { start, word: if token.is_symbol() { token.text } else { b"" }, items });
        Some(self.nodes.len() - 1)
    }

    fn read_let(&mut self, lexer: &mut Lexer<'a>, depth: u32) -> Option<usize> {
        let mut bindings = Vec::new();
        lexer.open("").ok()?;
        while lexer.take(b'(') {
            bindings.push((lexer.symbol("").ok()?.text, self.read(lexer, depth)?));
            lexer.close("").ok()?;
        }
        lexer.close("").ok()?;
        bindings.iter().for_each(|&(name, node)| self.bound.entry(name).or_default().push(node));
        let body = self.read(lexer, depth)?;
        bindings.iter().for_each(|(name, _)| _ = self.bound.entry(name).or_default().pop());
        lexer.take(b')').then_some(body)
    }

    /// The name at the head of `node`, less any `as`, and its arguments.
    fn view(&self, node: usize) -> (&'a [u8], Vec<usize>) {
        let name = |node: usize| match self.nodes[node].items[..] {
            [word, name, _] if self.nodes[word].word == b"as" => self.nodes[name].word,
            _ => self.nodes[node].word,
        };
        match self.nodes[node].items.split_first() {
            Some((&head, arguments)) if name(node).is_empty() => (name(head), arguments.to_vec()),
            _ => (name(node), Vec::new()),
        }
    }

    fn value(&mut self, node: usize, sort: Sort, depth: u32) -> Option<Value> {
        if let Some(known) = self.known.get(&(node, sort)) {
            return Some(known.clone());
        }
        let (terms, depth) = (self.terms, deeper(depth)?);
        let value = match sort {
            Sort::Array(index, element) => self.array(node, terms[index], terms[element], depth)?,
            Sort::Seq(element) => self.sequence(node, terms[element], depth)?,
            Sort::Datatype(_) => self.constructed(node, sort, depth)?,
            // `@U0_1` or `U0!val!1`
            Sort::Opaque(_) => {
                let digits = self.view(node).0.rsplit(|byte| !byte.is_ascii_digit()).next()?;
                Value::Opaque(small_natural(digits, 10)?.try_into().ok()?)
            }
            _ => scalar(&mut { self.nodes[node].start }, sort)?,
        };
        self.known.insert((node, sort), value.clone());
        Some(value)
    }

    fn constructed(&mut self, node: usize, sort: Sort, depth: u32) -> Option<Value> {
        let (terms, (name, arguments)) = (self.terms, self.view(node));
        let id = u32::try_from(small_natural(name.strip_prefix(b"c")?, 10)?).ok()?;
        let constructor = terms.symbols.constructors.get(id as usize)?;
        if Sort::Datatype(constructor.datatype) != sort || constructor.fields.len() != arguments.len() {
            return None;
        }
        let fields = arguments.into_iter().zip(&constructor.fields).map(|(node, it)| self.value(node, it.1, depth));
        Some(Value::Data(ConstructorId(id), fields.collect::<Option<_>>()?))
    }

    fn sequence(&mut self, node: usize, element: Sort, depth: u32) -> Option<Value> {
        /// Sharing could make a short reply stand for any length.
        const MOST_PARTS: usize = 1 << 20;
        let (mut items, mut waiting) = (Vec::new(), vec![node]);
        for _ in 0..MOST_PARTS {
            let Some(part) = waiting.pop() else { return Some(Value::Seq(items.into())) };
            let (name, arguments) = self.view(part);
            match (name, &arguments[..]) {
                (b"seq.empty", []) => {}
                (b"seq.unit", &[item]) => items.push(self.value(item, element, depth)?),
                (b"seq.++" | b"str.++", parts) if waiting.len() < MOST_PARTS => waiting.extend(parts.iter().rev()),
                _ => return None,
            }
        }
        None
    }

    fn array(&mut self, mut node: usize, index: Sort, element: Sort, depth: u32) -> Option<Value> {
        let mut entries = BTreeMap::new();
        let default = loop {
            let (name, arguments) = self.view(node);
            match (name, &arguments[..]) {
                (b"store", &[rest, at, held]) => {
                    let held = self.value(held, element, depth)?;
                    entries.entry(self.value(at, index, depth)?).or_insert(held);
                    node = rest;
                }
                (b"const", &[default]) => break self.value(default, element, depth)?,
                (b"lambda", &[variables, body]) => {
                    let &[variable] = &self.nodes[variables].items[..] else { return None };
                    let (mentioned, truths) = Default::default();
                    let mut point =
                        Point { variable: self.view(variable).0, sort: index, index: None, mentioned, truths };
                    break self.tabulate(body, element, &mut point, &mut entries, depth)?;
                }
                _ => return None,
            }
        };
        entries.retain(|_, held| *held != default);
        Some(Value::Array(Arc::new(ArrayValue { default, entries })))
    }

    /// Adds the value of a `lambda`'s body at each index that it mentions, and gives its value at the others.
    fn tabulate(
        &mut self,
        body: usize,
        element: Sort,
        point: &mut Point,
        entries: &mut BTreeMap<Value, Value>,
        depth: u32,
    ) -> Option<Value> {
        let default = self.value_at(body, element, point, depth)?;
        // An index that this first pass did not meet follows the same path, and so has the default.
        for index in std::mem::take(&mut point.mentioned) {
            (point.index, point.truths) = (Some(index.clone()), FxHashMap::default());
            let held = self.value_at(body, element, point, depth)?;
            entries.entry(index).or_insert(held);
        }
        Some(default)
    }

    fn value_at(&mut self, mut node: usize, sort: Sort, point: &mut Point, depth: u32) -> Option<Value> {
        loop {
            let (name, arguments) = self.view(node);
            match (name, &arguments[..]) {
                (b"ite", &[test, then, otherwise]) => {
                    node = if self.truth(test, point, depth)? { then } else { otherwise }
                }
                _ if sort == Sort::Bool => return self.truth(node, point, depth).map(Value::Bool),
                _ => return self.value(node, sort, depth),
            }
        }
    }

    fn truth(&mut self, node: usize, point: &mut Point, depth: u32) -> Option<bool> {
        if let Some(&known) = point.truths.get(&node) {
            return Some(known);
        }
        let ((name, arguments), depth) = (self.view(node), deeper(depth)?);
        let truth = match (name, &arguments[..]) {
            (b"true" | b"false", []) => name == b"true",
            (b"not", &[inner]) => !self.truth(inner, point, depth)?,
            (b"and" | b"or", parts) => {
                let truths: Vec<bool> = parts.iter().map(|&it| self.truth(it, point, depth)).collect::<Option<_>>()?;
                if name == b"and" { !truths.contains(&false) } else { truths.contains(&true) }
            }
            (b"=", &[variable, other] | &[other, variable]) if self.nodes[variable].word == point.variable => {
                let index = self.value(other, point.sort, depth)?;
                point.mentioned.insert(index.clone());
                point.index == Some(index)
            }
            _ => return None,
        };
        point.truths.insert(node, truth);
        Some(truth)
    }
}
