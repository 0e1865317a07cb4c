//! Writes terms, for the user or for a child solver.

use super::names::{Names, push_symbol};
use super::sharing::{let_levels, rebound};
use crate::limits::on_deep_stack;
use crate::syntax::operators::{indexed_name, sequence_name, standard_name};
use crate::term::{ConstructorId, Has, Op, Sort, Spellings, TermId, TermMap, TermSet, Terms};

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt($out, format_args!($($format)*));
    }};
}
pub(super) use put;

/// The user gets `let` only if the tree has more nodes than this,
const LARGEST_TREE: u32 = 20_000;
/// and is this many times the size of the shared term.
const LEAST_SAVING: usize = 8;
/// A child's term up to this size is not worth searching for sharing.
const SMALL_TREE: u32 = 8;
/// A term up to this deep fits on any stack.
const SHALLOW: u32 = 32;

/// Whose names a text uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// The problem's own.
    User,
    /// A letter and an id: `v` variable, `f` function to synthesise, `d` definition, `u` uninterpreted function,
    /// `c` constructor, `s` selector, `D` datatype, `U` declared sort. The text is ASCII that cvc5 and z3 both read.
    Child,
}

/// Appends terms, sorts and values to a string. Within one printer, distinct variables get distinct names.
pub struct Printer<'a> {
    pub(super) terms: &'a Terms,
    pub(super) naming: Naming,
    /// `None` for the standard ones.
    pub(super) spellings: Option<&'a Spellings>,
    pub(super) names: Names,
    /// The text of each hole of the rule being written.
    pub(super) holes: Vec<String>,
    /// The terms that an enclosing `let` has named, each with the number in its name.
    named: TermMap<usize>,
    names_given: usize,
    shares: bool,
}

impl<'a> Printer<'a> {
    pub fn new(terms: &'a Terms, naming: Naming) -> Printer<'a> {
        let spellings = (naming == Naming::User).then_some(&terms.symbols.spellings);
        let (names, named) = (Names::default(), TermMap::default());
        Printer { terms, naming, spellings, names, holes: Vec::new(), named, names_given: 0, shares: false }
    }

    pub fn user(terms: &'a Terms) -> Printer<'a> {
        Printer::new(terms, Naming::User)
    }

    pub fn child(terms: &'a Terms) -> Printer<'a> {
        Printer::new(terms, Naming::Child)
    }

    /// [`Printer::term`] as a new string.
    pub fn text(&mut self, term: TermId) -> String {
        let mut out = String::new();
        self.term(term, &mut out);
        out
    }

    pub fn term(&mut self, term: TermId, out: &mut String) {
        let (terms, size) = (self.terms, self.terms.size(term));
        self.names_given = 0;
        self.shares = match self.naming {
            Naming::Child => size > SMALL_TREE,
            Naming::User => size > LARGEST_TREE && size as usize / LEAST_SAVING > terms.postorder(&[term]).len(),
        };
        if self.naming == Naming::User && terms.has(term, Has::Quantifier) {
            // Where names clash, it is the bound variable that gives way.
            for variable in terms.free_variables(&[term]) {
                self.names.of(terms, variable);
            }
        }
        if terms.depth(term) <= SHALLOW { self.scope(term, out) } else { on_deep_stack(|| self.scope(term, out)) }
    }

    /// Writes `((x Int) ...)`, then runs `inside` with those variables in scope.
    pub(super) fn with_variables(
        &mut self,
        variables: &[TermId],
        are_parameters: bool,
        out: &mut String,
        inside: impl FnOnce(&mut Self, &mut String),
    ) {
        let mut outer_names = Vec::new();
        out.push('(');
        for (at, &variable) in variables.iter().enumerate() {
            if self.naming == Naming::User {
                outer_names.push(self.names.bind(self.terms, variable, are_parameters));
            }
            out.push_str(if at == 0 { "(" } else { " (" });
            self.node(variable, out);
            out.push(' ');
            self.sort(self.terms.sort(variable), out);
            out.push(')');
        }
        out.push_str(") ");
        inside(self, out);
        variables.iter().zip(outer_names).rev().for_each(|(&variable, outer)| self.names.unbind(variable, outer));
    }

    fn scope(&mut self, root: TermId, out: &mut String) {
        let levels = if self.shares { let_levels(self.terms, root, &self.named) } else { Vec::new() };
        for level in &levels {
            let first = self.names_given + 1;
            self.names_given += level.len();
            out.push_str("(let (");
            for (at, &shared) in level.iter().enumerate() {
                out.push_str(if at == 0 { "(" } else { " (" });
                self.let_name(first + at, out);
                out.push(' ');
                self.node(shared, out);
                out.push(')');
            }
            out.push_str(") ");
            self.named.extend(level.iter().copied().zip(first..));
        }
        self.subterm(root, out);
        for level in levels {
            out.push(')');
            level.iter().for_each(|shared| _ = self.named.remove(shared));
        }
    }

    fn let_name(&mut self, number: usize, out: &mut String) {
        let prefix = if self.naming == Naming::User { self.names.let_prefix(self.terms) } else { "t" };
        put!(out, "{prefix}{number}");
    }

    fn subterm(&mut self, term: TermId, out: &mut String) {
        match self.named.get(&term) {
            Some(&number) => self.let_name(number, out),
            None => self.node(term, out),
        }
    }

    fn node(&mut self, term: TermId, out: &mut String) {
        let terms = self.terms;
        if let Some(value) = terms.value(term) {
            return self.value(value, terms.sort(term), out);
        }
        let for_child = self.naming == Naming::Child;
        match terms.view(term) {
            (Op::Variable(_), _) if !for_child => push_symbol(self.names.of(terms, term), out),
            (Op::Hole(at, _), _) if (at as usize) < self.holes.len() => out.push_str(&self.holes[at as usize]),
            (Op::Forall | Op::Exists, _) => self.quantified(term, out),
            (op, []) => self.operator(op, false, out),
            (op, &[only]) if for_child && op.is_left_associative() => self.subterm(only, out),
            (op @ (Op::BvRedor | Op::BvRedand), &[bits]) if for_child => self.reduction(op, bits, out),
            (op @ (Op::BvSub | Op::BvXnor), arguments) if for_child => self.nested_pairs(op, arguments, out),
            (op, arguments) => {
                out.push('(');
                self.operator(op, matches!(terms.sort(arguments[0]), Sort::Seq(_)), out);
                for &argument in arguments {
                    out.push(' ');
                    self.subterm(argument, out);
                }
                out.push(')');
            }
        }
    }

    fn quantified(&mut self, term: TermId, out: &mut String) {
        let (variables, body) = self.terms.binding(term);
        let stale = if self.named.is_empty() { TermSet::default() } else { rebound(self.terms, term) };
        let hidden: Vec<_> = stale.iter().filter_map(|term| self.named.remove_entry(term)).collect();
        out.push_str(if self.terms.op(term) == Op::Forall { "(forall " } else { "(exists " });
        self.with_variables(variables, false, out, |printer, out| printer.scope(body, out));
        out.push(')');
        self.named.extend(hidden);
    }

    /// Solvers disagree on the sort of `bvredor` and `bvredand`, but not on `bvcomp`.
    fn reduction(&mut self, op: Op, bits: TermId, out: &mut String) {
        let width = self.terms.sort(bits).bits().unwrap_or(1);
        out.push_str(if op == Op::BvRedor { "(bvnot (bvcomp " } else { "(bvcomp (bvnot " });
        self.subterm(bits, out);
        if op == Op::BvRedor { put!(out, " (_ bv0 {width})))") } else { put!(out, ") (_ bv0 {width}))") }
    }

    /// For the operators that solvers take only two arguments for.
    fn nested_pairs(&mut self, op: Op, arguments: &[TermId], out: &mut String) {
        for _ in 1..arguments.len() {
            out.push('(');
            self.operator(op, false, out);
            out.push(' ');
        }
        self.subterm(arguments[0], out);
        for &argument in &arguments[1..] {
            out.push(' ');
            self.subterm(argument, out);
            out.push(')');
        }
    }

    pub(super) fn symbol(&self, letter: char, id: u32, name: &str, out: &mut String) {
        if self.naming == Naming::Child { put!(out, "{letter}{id}") } else { push_symbol(name, out) }
    }

    /// The head of an application: a declared symbol's name, or a built-in operator's.
    pub fn operator(&self, op: Op, on_sequences: bool, out: &mut String) {
        let terms = self.terms;
        let is_builtin_tuple = |id: ConstructorId| self.naming == Naming::User && terms[terms[id].datatype].is_tuple;
        let old_tuples = self.spellings.is_some_and(|own| own.old_tuples);
        match op {
            Op::Variable(id) => self.symbol('v', id.0, &terms[id].name, out),
            Op::Call(id) => self.symbol('f', id.0, &terms[id].name, out),
            Op::Defined(id) => self.symbol('d', id.0, &terms[id].name, out),
            Op::Uninterpreted(id) => self.symbol('u', id.0, &terms[id].name, out),
            Op::Hole(at, _) => put!(out, "?{at}"),
            Op::ConstArray(sort) => self.qualified("const", sort, out),
            Op::Construct(id) if is_builtin_tuple(id) => out.push_str(if old_tuples { "mkTuple" } else { "tuple" }),
            Op::Construct(id) if self.naming == Naming::User && self.is_ambiguous(id) => {
                let mut name = String::new();
                self.constructor_name(id, &mut name);
                self.qualified(&name, Sort::Datatype(terms[id].datatype), out);
            }
            Op::Construct(id) => self.constructor_name(id, out),
            Op::Field(id, at) if is_builtin_tuple(id) => {
                put!(out, "(_ {} {at})", if old_tuples { "tupSel" } else { "tuple.select" });
            }
            Op::Field(id, at) if self.naming == Naming::Child => put!(out, "s{}_{at}", id.0),
            Op::Field(id, at) => push_symbol(&terms[id].fields[at as usize].0, out),
            Op::Is(id) => {
                out.push_str("(_ is ");
                self.constructor_name(id, out);
                out.push(')');
            }
            _ => self.builtin(op, on_sequences, out),
        }
    }

    pub(super) fn constructor_name(&self, id: ConstructorId, out: &mut String) {
        self.symbol('c', id.0, &self.terms[id].name, out);
    }

    /// Whether a constructor's arguments may leave its parametric sort open.
    fn is_ambiguous(&self, id: ConstructorId) -> bool {
        let terms = self.terms;
        let Some(generic) = terms[terms[id].datatype].generic.map(|generic| &terms[generic]) else { return false };
        let mut declared = generic.constructors.iter().map(|&it| &terms[it]).filter(|it| it.name == terms[id].name);
        declared
            .any(|it| !generic.arguments.iter().all(|&parameter| it.fields.iter().any(|field| field.1 == parameter)))
    }

    fn builtin(&self, op: Op, on_sequences: bool, out: &mut String) {
        let key = if let Op::IntToBv(_) = op { Op::IntToBv(0) } else { op };
        let own = self.spellings.and_then(|own| own.operators.iter().find(|it| it.0 == key)).map(|it| &*it.1);
        match indexed_name(op) {
            Some((name, index, None)) => put!(out, "(_ {} {index})", own.unwrap_or(name)),
            Some((name, first, Some(second))) => put!(out, "(_ {name} {first} {second})"),
            // Negation alone has no entry, since it shares its name with subtraction.
            None => {
                out.push_str(sequence_name(op).filter(|_| on_sequences).or(own).or(standard_name(op)).unwrap_or("-"))
            }
        }
    }

    /// `name ((x Int) ...) Sort`, and then whatever `rest` writes with the parameters in scope.
    pub(super) fn signature(
        &mut self,
        op: Op,
        parameters: &[TermId],
        sort: Sort,
        out: &mut String,
        rest: impl FnOnce(&mut Self, &mut String),
    ) {
        self.operator(op, false, out);
        out.push(' ');
        self.with_variables(parameters, true, out, |printer, out| {
            printer.sort(sort, out);
            rest(printer, out);
        });
    }

    /// `(define-fun ...)` for the function or definition `op`, with no newline.
    pub fn define_fun(&mut self, op: Op, parameters: &[TermId], body: TermId, out: &mut String) {
        out.push_str("(define-fun ");
        self.signature(op, parameters, self.terms.sort(body), out, |printer, out| {
            out.push(' ');
            printer.term(body, out);
        });
        out.push(')');
    }
}
