//! The commands of SyGuS-IF, and those that it shares with SMT-LIB.

use super::Reader;
use super::binders::Sorted;
use super::scope::{Atom, Head, NameId, Reach};
use crate::syntax::lexer::{Read, Token, malformed, unsupported};
use crate::term::{Definition, DefinitionId, Dialect, Function, Op, Problem, Sort, TermId, Uninterpreted};

/// What a command asks of whoever reads the script.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It leaves the problem as it was.
    Nothing,
    Changed,
    /// The problem is to be solved, with one more constraint that later checks do not get.
    Check(Option<TermId>),
    Reset,
    Exit,
}

const UNSUPPORTED: &str = "check-synth-next optimize-synth declare-weight declare-oracle-fun oracle-assume \
    oracle-constraint oracle-constraint-io oracle-constraint-cex oracle-constraint-membership \
    oracle-constraint-poswitness oracle-constraint-negwitness declare-correctness-oracle \
    declare-correctness-cex-oracle find-synth find-synth-next push pop reset-assertions check-sat-assuming \
    check-sat-using get-value get-abduct get-interpolant declare-codatatype declare-codatatypes declare-heap \
    declare-pool declare-sort-parameter echo include";

/// A definition whose body is still to be read.
struct Signature<'a> {
    token: Token<'a>,
    id: NameId,
    names: Vec<Sorted<'a>>,
    sort: Sort,
}

impl<'a> Reader<'a> {
    pub fn command(&mut self, problem: &mut Problem) -> Read<Effect> {
        self.lexer.open("a command")?;
        let name = self.lexer.symbol("a command")?;
        let effect = match name.text {
            b"set-info" | b"set-option" | b"set-options" | b"set-feature" => {
                return self.lexer.skip_rest().and(Ok(Effect::Nothing));
            }
            b"check-synth" if problem.dialect == Dialect::Sygus => Effect::Check(None),
            b"reset" => Effect::Reset,
            b"exit" => Effect::Exit,
            _ => self.change(name, problem)?,
        };
        self.lexer.close("the command").and(Ok(effect))
    }

    fn change(&mut self, name: Token, problem: &mut Problem) -> Read<Effect> {
        let is_sygus = problem.dialect == Dialect::Sygus;
        match name.text {
            b"constraint" if is_sygus => problem.constraints.push(self.term_of(Sort::Bool, "a constraint")?),
            b"assume" if is_sygus => problem.assumptions.push(self.term_of(Sort::Bool, "an assumption")?),
            b"inv-constraint" if is_sygus => problem.constraints.extend(self.invariant_constraints()?),
            b"chc-constraint" if is_sygus => problem.constraints.push(self.horn_constraint(name)?),
            b"synth-fun" if is_sygus => self.synth_fun(None, problem)?,
            b"synth-inv" if is_sygus => self.synth_fun(Some(Sort::Bool), problem)?,
            b"declare-fun" if is_sygus => self.declare_fun()?,
            b"declare-const" if is_sygus => self.declare_var()?,
            b"declare-var" => self.declare_var()?,
            b"declare-primed-var" => self.declare_primed_var()?,
            b"define-fun" => self.define_fun(true)?,
            b"define-const" => self.define_fun(false)?,
            b"define-fun-rec" => self.define_fun_rec()?,
            b"define-funs-rec" => self.define_funs_rec()?,
            b"declare-sort" => self.declare_sort()?,
            b"define-sort" => self.define_sort()?,
            b"declare-datatype" => self.declare_datatype()?,
            b"declare-datatypes" => self.declare_datatypes()?,
            b"set-logic" => self.set_logic(problem)?,
            _ if UNSUPPORTED.split_whitespace().any(|word| name.is_word(word)) => {
                return unsupported(name.offset, format_args!("the command {name}"));
            }
            _ => return self.horn_command(name, problem),
        }
        Ok(Effect::Changed)
    }

    fn set_logic(&mut self, problem: &mut Problem) -> Read<()> {
        let logic = self.lexer.symbol("the name of a logic")?;
        if !problem.logic.is_empty() && problem.logic != logic.as_str()? {
            return malformed(logic.offset, "the logic is set already");
        }
        problem.logic = logic.as_str()?.into();
        if problem.logic == "HORN" {
            problem.dialect = Dialect::Horn;
        }
        Ok(())
    }

    /// Gives `id` its meaning as a function. It may take the name of a theory's operator, but not of a core one.
    pub(super) fn declare_function(&mut self, token: Token, id: NameId, op: Op, reach: Reach) -> Read<()> {
        let is_constant = self.declared_parameters(op).is_some_and(|parameters| parameters.is_empty());
        match self.scope[id].head {
            Head::Builtin(Op::Not | Op::And | Op::Or | Op::Eq | Op::Ite) | Head::Truth(_) => {
                return malformed(token.offset, format!("{token} is built in, and cannot be declared"));
            }
            Head::Declared(..) => return declared_twice(token),
            _ if is_constant && matches!(self.scope[id].atom, Some(Atom::Universal(_))) => {
                return declared_twice(token);
            }
            Head::Builtin(hidden) => self.terms.symbols.spellings.hidden.push((hidden, self.scope[id].name.clone())),
            _ => {}
        }
        self.scope[id].head = Head::Declared(op, reach);
        Ok(())
    }

    fn declare_universal(&mut self, token: Token, id: NameId, parameters: Vec<Sort>, sort: Sort) -> Read<()> {
        let name = self.scope[id].name.clone();
        if !parameters.is_empty() {
            let function = self.terms.add_uninterpreted(Uninterpreted { name, parameters, sort });
            return self.declare_function(token, id, Op::Uninterpreted(function), Reach::Universal);
        }
        let is_constant = match self.scope[id].head {
            Head::Declared(op, _) => self.declared_parameters(op).is_some_and(|parameters| parameters.is_empty()),
            head => matches!(head, Head::Truth(_)),
        };
        if is_constant || self.scope[id].atom.is_some() {
            return declared_twice(token);
        }
        self.scope[id].atom = Some(Atom::Universal(self.terms.variable(name, sort)));
        Ok(())
    }

    fn declare_var(&mut self) -> Read<()> {
        let (token, id) = self.name("the name of a variable")?;
        let mut sorts = if self.lexer.take_form("->") { self.until_close(Self::sort)? } else { vec![self.sort()?] };
        let Some(sort) = sorts.pop() else { return malformed(token.offset, "a function's sort needs a result") };
        self.declare_universal(token, id, sorts, sort)
    }

    fn declare_primed_var(&mut self) -> Read<()> {
        let (token, id) = self.name("the name of a variable")?;
        let sort = self.sort()?;
        let primed = self.scope.entry(&format!("{}!", token.as_str()?));
        [id, primed].into_iter().try_for_each(|id| self.declare_universal(token, id, Vec::new(), sort))
    }

    fn declare_fun(&mut self) -> Read<()> {
        let (token, id) = self.name("the name of a function")?;
        let parameters = self.list("the sorts of the parameters", Self::sort)?;
        let sort = self.sort()?;
        self.declare_universal(token, id, parameters, sort)
    }

    fn signature(&mut self, has_parameters: bool, sort: Option<Sort>) -> Read<Signature<'a>> {
        let (token, id) = self.name("the name of a function")?;
        let names = if has_parameters { self.sorted_names()? } else { Vec::new() };
        Ok(Signature { token, id, names, sort: sort.map_or_else(|| self.sort(), Ok)? })
    }

    fn synth_fun(&mut self, sort: Option<Sort>, problem: &mut Problem) -> Read<()> {
        let Signature { token, id, names, sort } = self.signature(true, sort)?;
        let parameters = self.fresh_variables(&names);
        let name = self.scope[id].name.clone();
        let function = self.terms.add_function(Function { name, parameters: parameters.clone(), sort, grammar: None });
        self.declare_function(token, id, Op::Call(function), Reach::Synthesised)?;
        self.terms[function].grammar = self.with_bound(&names, &parameters, |reader| {
            (reader.lexer.peek() != Some(b')')).then(|| reader.read_grammar(function)).transpose()
        })?;
        problem.functions.push(function);
        Ok(())
    }

    /// Definitions share the parameters that agree in name and sort, so a call that passes them on copies nothing.
    fn shared_parameter(&mut self, name: &Sorted) -> TermId {
        let entry = &mut self.scope[name.id];
        let known = entry.parameter.filter(|&variable| self.terms.sort(variable) == name.sort);
        *entry.parameter.insert(known.unwrap_or_else(|| self.terms.variable(entry.name.clone(), name.sort)))
    }

    /// The body of a definition, as written and lowered. It leaves the body's reach in `self.reach`.
    fn body(&mut self, signature: &Signature, parameters: &[TermId]) -> Read<(TermId, TermId)> {
        self.reach = Reach::Closed;
        let body = self.with_bound(&signature.names, parameters, |it| it.term_of(signature.sort, "the body"))?;
        Ok((body, self.lowered(body, signature.token.offset)?))
    }

    fn define_fun(&mut self, has_parameters: bool) -> Read<()> {
        let signature = self.signature(has_parameters, None)?;
        let parameters: Vec<TermId> = signature.names.iter().map(|name| self.shared_parameter(name)).collect();
        let (body, lowered) = self.body(&signature, &parameters)?;
        let (name, sort) = (self.scope[signature.id].name.clone(), signature.sort);
        let id = self.terms.add_definition(Definition { name, parameters, sort, body, lowered, recursive: false });
        self.declare_function(signature.token, signature.id, Op::Defined(id), self.reach)
    }

    fn declare_recursive(&mut self) -> Read<(Signature<'a>, DefinitionId)> {
        let signature = self.signature(true, None)?;
        let (name, sort) = (self.scope[signature.id].name.clone(), signature.sort);
        let (parameters, body) = (self.fresh_variables(&signature.names), self.terms.bool(false));
        let id = self.terms.add_definition(Definition { name, parameters, sort, body, lowered: body, recursive: true });
        self.declare_function(signature.token, signature.id, Op::Defined(id), Reach::Closed)?;
        Ok((signature, id))
    }

    fn recursive_body(&mut self, (signature, id): &(Signature, DefinitionId)) -> Read<()> {
        (self.terms[*id].body, self.terms[*id].lowered) = self.body(signature, &self.terms[*id].parameters.clone())?;
        if self.reach != Reach::Closed {
            let what = "a recursive definition that uses a universal variable or a function to synthesise";
            return unsupported(signature.token.offset, what);
        }
        Ok(())
    }

    fn define_fun_rec(&mut self) -> Read<()> {
        let declared = self.declare_recursive()?;
        self.recursive_body(&declared)
    }

    fn define_funs_rec(&mut self) -> Read<()> {
        let group = self.list("the list of signatures", |reader| {
            reader.lexer.open("a signature")?;
            let declared = reader.declare_recursive()?;
            reader.lexer.close("the signature").and(Ok(declared))
        })?;
        self.lexer.open("the list of bodies")?;
        group.iter().try_for_each(|declared| self.recursive_body(declared))?;
        self.lexer.close("the list of bodies")
    }
}

fn declared_twice<T>(name: Token) -> Read<T> {
    malformed(name.offset, format!("{name} is declared already"))
}
