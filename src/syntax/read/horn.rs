//! Horn clauses in each of their forms: `inv-constraint`, `chc-constraint`, SMT-LIB's `HORN` logic, and z3's rules.

use super::commands::Effect;
use super::scope::{Head, Reach};
use super::terms::unknown;
use super::{Reader, WORK_PER_TERM};
use crate::syntax::lexer::{Read, Token, malformed, unsupported};
use crate::term::{Dialect, Function, Op, Problem, Sort, TermId};

impl<'a> Reader<'a> {
    fn declared_function(&mut self) -> Read<(Token<'a>, Op)> {
        let (token, id) = self.name("the name of a function")?;
        if let Head::Declared(op, _) = self.scope[id].head { Ok((token, op)) } else { unknown("function", token) }
    }

    fn holds(&mut self, (token, op): (Token, Op), arguments: &[TermId]) -> Read<TermId> {
        let term = self.apply_to(op, token, arguments)?;
        if self.terms.sort(term) == Sort::Bool { Ok(term) } else { token.unexpected("a function of sort Bool") }
    }

    /// Fresh variables named after the parameters of the function to synthesise `op`.
    fn state(&mut self, (token, op): (Token, Op), suffix: &str) -> Read<Vec<TermId>> {
        let Op::Call(function) = op else { return token.unexpected("a function to synthesise") };
        let parameters = self.terms[function].parameters.clone();
        self.charge(parameters.len() * WORK_PER_TERM, token.offset)?;
        let copy = |parameter: TermId| {
            let name = if let Op::Variable(id) = self.terms.op(parameter) { &*self.terms[id].name } else { "x" };
            self.terms.variable([name, suffix].concat(), self.terms.sort(parameter))
        };
        Ok(parameters.into_iter().map(copy).collect())
    }

    /// That the invariant holds at the start, is kept by each step, and implies the property.
    pub(super) fn invariant_constraints(&mut self) -> Read<[TermId; 3]> {
        let invariant = self.declared_function()?;
        let (now, next) = (self.state(invariant, "")?, self.state(invariant, "!")?);
        let (before, after) = (self.holds(invariant, &now)?, self.holds(invariant, &next)?);
        let mut call = |arguments: &[TermId]| self.declared_function().and_then(|it| self.holds(it, arguments));
        let (start, step, property) = (call(&now)?, call(&[&now[..], &next].concat())?, call(&now)?);
        let stepped = self.terms.apply(Op::And, &[before, step]);
        Ok([[start, before], [stepped, after], [before, property]].map(|sides| self.terms.apply(Op::Implies, &sides)))
    }

    pub(super) fn horn_constraint(&mut self, command: Token) -> Read<TermId> {
        let names = self.sorted_names()?;
        let variables = self.fresh_variables(&names);
        self.with_bound(&names, &variables, |reader| {
            let sides =
                [reader.term_of(Sort::Bool, "a clause's body")?, reader.term_of(Sort::Bool, "a clause's head")?];
            reader.apply_to(Op::Implies, command, &sides)
        })
    }

    /// The commands of Horn files, which are the last that `name` can be.
    pub(super) fn horn_command(&mut self, name: Token, problem: &mut Problem) -> Read<Effect> {
        let is_sygus = problem.dialect == Dialect::Sygus;
        match name.text {
            b"declare-rel" if !is_sygus || problem.functions.is_empty() => {
                (problem.dialect, self.scope.has_relations) = (Dialect::Horn, true);
                self.declare_predicate(name, problem)?;
            }
            b"assert" | b"check-sat" if is_sygus => {
                return unsupported(name.offset, format_args!("{name} without `(set-logic HORN)`"));
            }
            _ if is_sygus => return unknown("command", name),
            b"declare-fun" | b"declare-const" => self.declare_predicate(name, problem)?,
            b"assert" if self.scope.has_relations => return unsupported(name.offset, "`assert` beside `declare-rel`"),
            b"assert" => problem.constraints.push(self.term_of(Sort::Bool, "an assertion")?),
            b"rule" => {
                problem.constraints.push(self.term_of(Sort::Bool, "a rule")?);
                if self.lexer.peek() != Some(b')') {
                    self.lexer.symbol("the rule's name")?;
                }
            }
            b"query" => return Ok(Effect::Check(Some(self.query()?))),
            b"check-sat" => return Ok(Effect::Check(None)),
            b"get-model" | b"get-proof" | b"get-info" => return self.skip_attributes().and(Ok(Effect::Nothing)),
            _ => return malformed(name.offset, format!("{name} is not a command of Horn files")),
        }
        Ok(Effect::Changed)
    }

    fn skip_attributes(&mut self) -> Read<()> {
        while self.lexer.peek().is_some_and(|byte| byte != b')') {
            self.lexer.skip()?;
        }
        Ok(())
    }

    fn declare_predicate(&mut self, command: Token, problem: &mut Problem) -> Read<()> {
        let (token, id) = self.name("the name of a predicate")?;
        let has_parameters = command.text != b"declare-const";
        let sorts = if has_parameters { self.list("the sorts of the parameters", Self::sort)? } else { Vec::new() };
        if command.text == b"declare-rel" {
            self.skip_attributes()?;
        } else if self.scope.has_relations || self.sort()? != Sort::Bool {
            return unsupported(
                token.offset,
                format_args!("in a Horn file, a function that is no predicate ({token})"),
            );
        }
        let parameter = |(at, &sort): (usize, &Sort)| self.terms.variable(format!("x!{at}"), sort);
        let parameters = sorts.iter().enumerate().map(parameter).collect();
        let name = self.scope[id].name.clone();
        let function = self.terms.add_function(Function { name, parameters, sort: Sort::Bool, grammar: None });
        problem.functions.push(function);
        self.declare_function(token, id, Op::Call(function), Reach::Synthesised)
    }

    /// The clause that says that the query, a predicate's name or a formula, never holds.
    fn query(&mut self) -> Read<TermId> {
        let reached = if self.lexer.peek() == Some(b'(') {
            self.term_of(Sort::Bool, "a query")?
        } else {
            let predicate = self.declared_function()?;
            let arguments = self.state(predicate, "")?;
            self.holds(predicate, &arguments)?
        };
        self.skip_attributes()?;
        Ok(self.terms.not(reached))
    }
}
