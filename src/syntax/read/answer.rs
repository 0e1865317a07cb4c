//! Reads the `define-fun`s of an answer, wherever they stand in the text and in whatever order.
//!
//! Only those that the problem's functions need are read, and the others among them are inlined.

use rustc_hash::FxHashMap;

use super::scope::{Head, Reach, Scope};
use super::{Reader, Source};
use crate::error::{Error, ErrorKind};
use crate::limits::on_deep_stack;
use crate::syntax::lexer::{FIRST_POSITION, Fault, Kind, Lexer, Read, Token, malformed};
use crate::syntax::{MAX_TEXT_BYTES, Naming, Printer};
use crate::term::{ConstructorId, DatatypeId, DefinitionId, FunctionId, Has, OpaqueId};
use crate::term::{Op, Problem, Sort, TermId, TermSet, Terms};

/// An answer may add this many terms, and [`TERMS_PER_BYTE`] more for each byte, beyond one copy of the largest definition.
/// It is read under a deadline that nothing here polls, so it gets far less room than a problem.
const SPARE_TERMS: usize = 10_000;
const TERMS_PER_BYTE: usize = 4;

/// One body for each of the problem's functions, over that function's own parameters.
///
/// The bodies may use the problem's definitions and datatypes, but no universal variable. They are not verified.
pub fn parse_answer(terms: &mut Terms, problem: &Problem, text: &str) -> Result<Vec<TermId>, Error> {
    read_answer(terms, problem, text, Naming::User)
}

/// [`parse_answer`] for the answer to a text under [`Naming::Child`].
pub fn parse_child_answer(terms: &mut Terms, problem: &Problem, text: &str) -> Result<Vec<TermId>, Error> {
    let mut text = format!("{text}\n");
    problem.functions.iter().for_each(|&function| Printer::child(terms).rule_macros(function, &mut text));
    read_answer(terms, problem, &text, Naming::Child)
}

fn read_answer(terms: &mut Terms, problem: &Problem, text: &str, naming: Naming) -> Result<Vec<TermId>, Error> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::new(ErrorKind::Limit, format!("the answer is past the limit of {MAX_TEXT_BYTES} bytes")));
    }
    let text = text.trim_start_matches('\u{feff}').as_bytes();
    let name = |&id: &FunctionId| name_of(terms, Op::Call(id), naming);
    let names: Vec<String> = problem.functions.iter().map(name).collect();
    let mut places = find_definitions(text);
    if let Some(at) = names.iter().position(|name| !places.contains_key(name.as_bytes())) {
        let name = &terms[problem.functions[at]].name;
        return Err(Error::new(ErrorKind::Malformed, format!("the answer has no `define-fun` for `{name}`")));
    }
    let (mut scope, named_sorts) = (Scope::default(), terms.symbols.named_sorts.len());
    let most_terms = terms.count() + TERMS_PER_BYTE * text.len() + SPARE_TERMS + largest_macro(terms);
    let mut reader = Reader::new(text, terms, &mut scope, most_terms);
    reader.declare_problem_symbols(naming);
    let order = reading_order(&names, &mut places);
    let wanted = names.iter().map(|name| name.as_bytes()).zip(problem.functions.iter().copied()).collect();
    let bodies = on_deep_stack(|| reader.definitions(order, &wanted));
    terms.symbols.named_sorts.truncate(named_sorts);
    let bodies = bodies.map_err(|fault| fault.located(text, FIRST_POSITION))?;
    Ok(problem.functions.iter().map(|function| bodies[function]).collect())
}

fn largest_macro(terms: &Terms) -> usize {
    let sizes = terms.symbols.definitions.iter().map(|definition| terms.size(definition.lowered) as usize);
    sizes.max().unwrap_or(0).min(terms.count())
}

fn name_of(terms: &Terms, op: Op, naming: Naming) -> String {
    let mut name = String::new();
    match op {
        // With no `as` around it.
        Op::Construct(id) if naming == Naming::User => name.push_str(&terms[id].name),
        _ => Printer::new(terms, naming).operator(op, false, &mut name),
    }
    name.trim_matches('|').into()
}

/// Where the last `define-fun` of each name has its name. Text around them that is no S-expression is passed over.
fn find_definitions(text: &[u8]) -> FxHashMap<&[u8], Lexer<'_>> {
    let mut places = FxHashMap::default();
    let mut lexer = Lexer::new(text);
    while lexer.peek().is_some() {
        if lexer.take_form("define-fun") {
            places.extend({ lexer }.symbol("").map(|name| (name.text, lexer)));
        } else if lexer.token().is_err() {
            lexer.offset += 1;
        }
    }
    places
}

/// The definitions that `wanted` lead to, each after those that it mentions.
fn reading_order<'a>(wanted: &[String], places: &mut FxHashMap<&'a [u8], Lexer<'a>>) -> Vec<Lexer<'a>> {
    let mut order = Vec::new();
    for name in wanted {
        let mut path = Vec::from_iter(places.remove(name.as_bytes()).map(|start| (start, start, 1usize)));
        while let Some((start, lexer, depth)) = path.last_mut() {
            match lexer.token().ok().filter(|it| *depth > 0 && it.kind != Kind::End && !it.is_word("define-fun")) {
                Some(Token { kind: Kind::Open, .. }) => *depth += 1,
                Some(Token { kind: Kind::Close, .. }) => *depth -= 1,
                Some(token) => path.extend(places.remove(token.text).map(|start| (start, start, 1))),
                None => {
                    order.push(*start);
                    path.pop();
                }
            }
        }
    }
    order
}

impl<'a> Reader<'a> {
    fn declare_problem_symbols(&mut self, naming: Naming) {
        let symbols = &self.terms.symbols;
        let mut ops: Vec<Op> = (0..symbols.definitions.len() as u32).map(|id| Op::Defined(DefinitionId(id))).collect();
        for (id, constructor) in (0..).map(ConstructorId).zip(&symbols.constructors) {
            let datatype = &self.terms[constructor.datatype];
            if naming == Naming::Child || (datatype.generic.is_none() && !datatype.is_tuple) {
                ops.extend((0..constructor.fields.len() as u32).map(|at| Op::Field(id, at)).chain([Op::Construct(id)]));
            }
        }
        let datatypes = (0..symbols.datatypes.len() as u32).map(|id| Sort::Datatype(DatatypeId(id)));
        let sorts = datatypes.chain((0..symbols.opaque_sorts.len() as u32).map(|id| Sort::Opaque(OpaqueId(id))));
        for op in ops {
            let id = self.scope.entry(&name_of(self.terms, op, naming));
            self.scope[id].head = Head::Declared(op, Reach::Closed);
        }
        if naming == Naming::User {
            for (index, named) in self.terms.symbols.named_sorts.iter().enumerate() {
                let id = self.scope.entry(&named.name);
                self.scope[id].sort = Some(index);
            }
            return;
        }
        for sort in sorts {
            let mut name = String::new();
            Printer::child(self.terms).sort(sort, &mut name);
            let id = self.scope.entry(&name);
            self.name_sort(id, Vec::new(), sort);
        }
    }

    fn definitions(
        &mut self,
        order: Vec<Lexer<'a>>,
        wanted: &FxHashMap<&[u8], FunctionId>,
    ) -> Read<FxHashMap<FunctionId, TermId>> {
        let has_grammar = wanted.values().any(|&function| self.terms[function].grammar.is_some());
        self.source = Source::Answer { has_grammar };
        let mut bodies = FxHashMap::default();
        // A helper may only seem to be needed, as when a parameter has its name, so its fault waits for a function's.
        let mut first_fault: Option<Box<Fault>> = None;
        for lexer in order {
            self.lexer = lexer;
            let function = wanted.get({ lexer }.token()?.text).copied();
            match (self.definition(function), function) {
                (Ok(body), Some(function)) => _ = bodies.insert(function, body),
                (Err(fault), Some(_)) => return Err(first_fault.unwrap_or(fault)),
                (Err(fault), None) => _ = first_fault.get_or_insert(fault),
                (Ok(_), None) => {}
            }
        }
        Ok(bodies)
    }

    /// Reads one definition from its name on. It is that of `function`, or else a helper.
    fn definition(&mut self, function: Option<FunctionId>) -> Read<TermId> {
        let (token, id) = self.name("a name")?;
        let (names, sort) = (self.sorted_names()?, self.sort()?);
        let parameters = match function {
            Some(function) => self.own_parameters(function, names.iter().map(|it| it.sort).collect(), sort, token)?,
            None => self.fresh_variables(&names),
        };
        let body = self.with_bound(&names, &parameters, |reader| reader.term_of(sort, "the body"))?;
        self.lexer.close("the definition")?;
        let lowered = self.lowered(body, token.offset)?;
        if function.is_some() && !self.is_closed(lowered, &parameters) {
            let cause = "depends, through a definition, on a universal variable or a function to synthesise";
            return malformed(token.offset, format!("{token} {cause}"));
        }
        if !self.restates(self.scope[id].head, &parameters, lowered) {
            self.scope[id].head = Head::Helper(self.scope.helpers.len());
            self.scope.helpers.push((parameters, body));
        }
        Ok(body)
    }

    fn own_parameters(&self, id: FunctionId, given: Vec<Sort>, sort: Sort, name: Token) -> Read<Vec<TermId>> {
        let function = &self.terms[id];
        let declared = self.sorts_of(&function.parameters);
        if (&given, sort) == (&declared, function.sort) {
            return Ok(function.parameters.clone());
        }
        let show = |parameters, sort| format!("({}) to {}", self.show(parameters), self.show([sort]));
        let (wanted, found) = (show(declared, function.sort), show(given, sort));
        malformed(name.offset, format!("{name} must take {wanted}, but takes {found}"))
    }

    fn is_closed(&self, lowered: TermId, parameters: &[TermId]) -> bool {
        let parameters: TermSet = parameters.iter().copied().collect();
        !self.terms.has(lowered, Has::Call)
            && !self.terms.has(lowered, Has::Uninterpreted)
            && self.terms.free_variables(&[lowered]).iter().all(|variable| parameters.contains(variable))
    }

    /// Whether a definition only repeats the problem's own `head`. Inlining that could leave the grammar.
    fn restates(&mut self, head: Head, parameters: &[TermId], lowered: TermId) -> bool {
        let Head::Declared(Op::Defined(id), _) = head else { return false };
        let own = self.terms[id].parameters.clone();
        self.sorts_of(&own) == self.sorts_of(parameters)
            && self.terms.substitute(lowered, parameters, &own) == self.terms[id].lowered
    }
}
