//! Declares what some terms need, each symbol once and after those that it depends on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::print::{Naming, Printer, put};
use crate::term::{DatatypeId, DefinitionId, Op, Sort, TermId, TermSet, Terms};

/// Something that has a declaration, or a sort that is made of such things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Symbol {
    Sort(Sort),
    Op(Op),
    Variable(TermId),
}

/// What a child has been told so far.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    known: FxHashSet<Symbol>,
    pub(super) order: Vec<Symbol>,
    outlives_pop: bool,
}

impl Declared {
    /// The present state, for [`Declared::roll_back`]. Take it at a `push`.
    pub fn mark(&self) -> usize {
        self.order.len()
    }

    /// Whether a datatype was ever declared. z3 4.8 keeps the first meaning of its name after a `pop`,
    /// so it needs a `reset` before another query's symbols take their names.
    pub fn outlives_pop(&self) -> bool {
        self.outlives_pop
    }

    /// Forgets what was declared since `mark`, as the child does at a `pop`.
    pub fn roll_back(&mut self, mark: usize) {
        for symbol in self.order.drain(mark.min(self.order.len())..) {
            self.known.remove(&symbol);
        }
    }
}

/// Appends SMT-LIB declarations, under child names, of all that `roots` need and `declared` lacks.
///
/// Free variables become constants, and functions to synthesise become uninterpreted.
pub fn declarations(terms: &Terms, roots: &[TermId], declared: &mut Declared, out: &mut String) {
    let mut declarer = Declarer { printer: Printer::child(terms), declared, is_sygus: false };
    let needed = declarer.mentioned(roots, &[]);
    declarer.declare(needed, out);
}

pub(super) struct Declarer<'a> {
    pub printer: Printer<'a>,
    pub declared: &'a mut Declared,
    /// SyGuS has commands of its own for variables and functions, and keeps definitions as written.
    pub is_sygus: bool,
}

impl Declarer<'_> {
    /// The symbols in `roots`, less `parameters` and the variables that are bound there.
    pub fn mentioned(&self, roots: &[TermId], parameters: &[TermId]) -> Vec<Symbol> {
        let terms = self.printer.terms;
        let order = terms.postorder(&[parameters, roots].concat());
        // A solver may quantify a variable that is also free, and a spare constant does an SMT child no harm.
        let binders = order.iter().filter(|&&term| self.is_sygus && terms.op(term).is_quantifier());
        let bound: TermSet = binders.flat_map(|&binder| terms.binding(binder).0).chain(parameters).copied().collect();
        let mut found = Vec::new();
        for term in order {
            if terms.sort(term).bits().is_none() && !terms.sort(term).is_number() {
                found.push(Symbol::Sort(terms.sort(term)));
            }
            match terms.op(term) {
                Op::Variable(_) if bound.contains(&term) => {}
                Op::Variable(_) => found.push(Symbol::Variable(term)),
                op @ (Op::Call(_) | Op::Defined(_) | Op::Uninterpreted(_)) => found.push(Symbol::Op(op)),
                _ => {}
            }
        }
        found
    }

    fn body(&self, id: DefinitionId) -> TermId {
        let definition = &self.printer.terms[id];
        if self.is_sygus { definition.body } else { definition.lowered }
    }

    fn dependencies(&self, symbol: Symbol) -> Vec<Symbol> {
        let terms = self.printer.terms;
        let sorts = match symbol {
            Symbol::Variable(variable) => vec![terms.sort(variable)],
            Symbol::Op(Op::Defined(id)) => return self.mentioned(&[self.body(id)], &terms[id].parameters),
            Symbol::Op(Op::Uninterpreted(id)) => [&terms[id].parameters[..], &[terms[id].sort]].concat(),
            Symbol::Op(Op::Call(id)) => {
                let grammar = terms[id].grammar.iter().filter(|_| self.is_sygus);
                let templates: Vec<TermId> = grammar.clone().flat_map(|it| it.rules()).map(|it| it.template).collect();
                let sorts = grammar.flat_map(|it| &it.nonterminals).map(|it| it.sort).chain([terms[id].sort]);
                return sorts.map(Symbol::Sort).chain(self.mentioned(&templates, &terms[id].parameters)).collect();
            }
            Symbol::Sort(Sort::Array(index, element)) => vec![terms[index], terms[element]],
            Symbol::Sort(Sort::Seq(element)) => vec![terms[element]],
            Symbol::Sort(Sort::Datatype(id)) if self.has_declaration(id) => {
                terms[id].constructors.iter().flat_map(|&it| &terms[it].fields).map(|field| field.1).collect()
            }
            Symbol::Sort(Sort::Datatype(id)) => {
                terms[id].arguments.iter().copied().chain(terms[id].generic.map(Sort::Datatype)).collect()
            }
            _ => Vec::new(),
        };
        sorts.into_iter().map(Symbol::Sort).collect()
    }

    /// For the user, tuples are built in and a parametric datatype is declared once for all its instances.
    fn has_declaration(&self, id: DatatypeId) -> bool {
        let datatype = &self.printer.terms[id];
        self.printer.naming == Naming::Child || (!datatype.is_tuple && datatype.generic.is_none())
    }

    /// Gabow's search for strongly connected components, which are the groups that must be declared together.
    pub fn declare(&mut self, mut needed: Vec<Symbol>, out: &mut String) {
        needed.reverse();
        let mut open: Vec<Symbol> = Vec::new();
        let mut places: FxHashMap<Symbol, usize> = FxHashMap::default();
        let mut group_starts: Vec<usize> = Vec::new();
        let mut path = vec![(usize::MAX, needed)];
        while let Some((place, waiting)) = path.last_mut() {
            match waiting.pop() {
                Some(next) if self.declared.known.contains(&next) => {}
                Some(next) if places.contains_key(&next) => {
                    group_starts.truncate(group_starts.partition_point(|&start| start <= places[&next]));
                }
                Some(next) => {
                    places.insert(next, open.len());
                    group_starts.push(open.len());
                    path.push((open.len(), self.dependencies(next).into_iter().rev().collect()));
                    open.push(next);
                }
                None => {
                    if let Some(start) = group_starts.pop_if(|start| start == place) {
                        self.write_group(open.split_off(start), out);
                    }
                    path.pop();
                }
            }
        }
    }

    fn write_group(&mut self, mut group: Vec<Symbol>, out: &mut String) {
        let terms = self.printer.terms;
        group.sort_unstable();
        let (mut datatypes, mut recursive) = (Vec::new(), Vec::new());
        for &symbol in &group {
            match symbol {
                Symbol::Sort(Sort::Datatype(id)) if self.has_declaration(id) => datatypes.push(id),
                Symbol::Op(Op::Defined(id)) if terms[id].recursive => recursive.push(id),
                _ => self.write_single(symbol, out),
            }
        }
        if !datatypes.is_empty() {
            self.write_datatypes(&datatypes, out);
        }
        if !recursive.is_empty() {
            self.write_recursive(&recursive, out);
        }
        self.declared.outlives_pop |= !datatypes.is_empty();
        self.declared.known.extend(&group);
        self.declared.order.extend(group);
    }

    fn write_single(&mut self, symbol: Symbol, out: &mut String) {
        let terms = self.printer.terms;
        match symbol {
            Symbol::Sort(sort @ Sort::Opaque(_)) if !is_sort_parameter(terms, sort) => {
                out.push_str("(declare-sort ");
                self.printer.sort(sort, out);
                out.push_str(" 0)");
            }
            Symbol::Variable(variable) => {
                out.push_str(if self.is_sygus { "(declare-var " } else { "(declare-const " });
                self.printer.term(variable, out);
                self.write_sorts(" ", &[terms.sort(variable)], ")", out);
            }
            Symbol::Op(op @ Op::Defined(id)) => self.printer.define_fun(op, &terms[id].parameters, self.body(id), out),
            Symbol::Op(Op::Call(id)) if self.is_sygus => self.printer.synth_fun(id, out),
            Symbol::Op(op @ Op::Call(id)) => {
                let parameters: Vec<Sort> = terms[id].parameters.iter().map(|&it| terms.sort(it)).collect();
                self.write_function(op, &parameters, terms[id].sort, out);
            }
            Symbol::Op(op @ Op::Uninterpreted(id)) => {
                self.write_function(op, &terms[id].parameters, terms[id].sort, out)
            }
            _ => return,
        }
        out.push('\n');
    }

    fn write_sorts(&self, before: &str, sorts: &[Sort], after: &str, out: &mut String) {
        out.push_str(before);
        for (at, &sort) in sorts.iter().enumerate() {
            out.push_str(if at == 0 { "" } else { " " });
            self.printer.sort(sort, out);
        }
        out.push_str(after);
    }

    fn write_function(&self, op: Op, parameters: &[Sort], sort: Sort, out: &mut String) {
        // cvc5 refuses `declare-fun` in SyGuS.
        let as_variable = self.is_sygus && self.printer.naming == Naming::Child;
        out.push_str(if as_variable { "(declare-var " } else { "(declare-fun " });
        self.printer.operator(op, false, out);
        if !as_variable {
            self.write_sorts(" (", parameters, ")", out);
        } else if !parameters.is_empty() {
            return self.write_sorts(" (-> ", &[parameters, &[sort]].concat(), "))", out);
        }
        self.write_sorts(" ", &[sort], ")", out);
    }

    fn write_datatypes(&self, group: &[DatatypeId], out: &mut String) {
        let (terms, printer) = (self.printer.terms, &self.printer);
        let parameters = |id: DatatypeId| if printer.naming == Naming::User { &terms[id].arguments[..] } else { &[] };
        out.push_str("(declare-datatypes (");
        for &id in group {
            out.push('(');
            printer.datatype_name(id, out);
            put!(out, " {})", parameters(id).len());
        }
        out.push_str(") (");
        for &id in group {
            if !parameters(id).is_empty() {
                self.write_sorts("(par (", parameters(id), ") ", out);
            }
            out.push('(');
            for (at, &constructor) in terms[id].constructors.iter().enumerate() {
                out.push_str(if at == 0 { "(" } else { " (" });
                printer.constructor_name(constructor, out);
                for (at, field) in terms[constructor].fields.iter().enumerate() {
                    out.push_str(" (");
                    printer.operator(Op::Field(constructor, at as u32), false, out);
                    self.write_sorts(" ", &[field.1], ")", out);
                }
                out.push(')');
            }
            out.push_str(if parameters(id).is_empty() { ")" } else { "))" });
        }
        out.push_str("))\n");
    }

    fn write_recursive(&mut self, group: &[DefinitionId], out: &mut String) {
        let terms = self.printer.terms;
        let mut bodies = String::new();
        out.push_str("(define-funs-rec (");
        for &id in group {
            let body = self.body(id);
            out.push('(');
            bodies.push_str(if bodies.is_empty() { "" } else { " " });
            let write_body = |printer: &mut Printer, _: &mut String| printer.term(body, &mut bodies);
            self.printer.signature(Op::Defined(id), &terms[id].parameters, terms[id].sort, out, write_body);
            out.push(')');
        }
        put!(out, ") ({bodies}))\n");
    }
}

fn is_sort_parameter(terms: &Terms, sort: Sort) -> bool {
    terms.symbols.datatypes.iter().any(|it| it.generic.is_none() && !it.is_tuple && it.arguments.contains(&sort))
}
