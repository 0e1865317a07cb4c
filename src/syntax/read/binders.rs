//! The forms that bind names. `let` is substituted, and `match` becomes `ite` over testers and selectors.

use rustc_hash::FxHashSet;

use super::Reader;
use super::scope::{Atom, Head, NameId};
use crate::syntax::lexer::{Read, Token, malformed, past_limit};
use crate::term::{ConstructorId, Op, Sort, TermId};

/// Printing walks a term once for each quantifier around it.
const MAX_QUANTIFIER_NESTING: u32 = 1_000;

/// One `(name Sort)`.
#[derive(Clone, Copy)]
pub struct Sorted<'a> {
    pub token: Token<'a>,
    pub id: NameId,
    pub sort: Sort,
}

impl<'a> Reader<'a> {
    pub(super) fn sorted_names(&mut self) -> Read<Vec<Sorted<'a>>> {
        self.list("a list of names with sorts", Self::sorted_name)
    }

    pub(super) fn sorted_name(&mut self) -> Read<Sorted<'a>> {
        self.lexer.open("a name with its sort")?;
        let (token, id) = self.name("a name")?;
        let sort = self.sort()?;
        self.lexer.close("a name with its sort")?;
        Ok(Sorted { token, id, sort })
    }

    pub(super) fn fresh_variables(&mut self, names: &[Sorted]) -> Vec<TermId> {
        names.iter().map(|name| self.terms.variable(self.scope[name.id].name.clone(), name.sort)).collect()
    }

    /// Runs `inside` with `names` standing for `values`.
    pub(super) fn with_bound<T>(
        &mut self,
        names: &[Sorted],
        values: &[TermId],
        inside: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        let mark = self.scope.mark();
        let bindings = names.iter().zip(values).map(|(name, &value)| (name.token, name.id, Atom::Local(value)));
        let result = self.scope.bind(bindings).and_then(|()| inside(self));
        self.scope.unbind(mark);
        result
    }

    pub(super) fn let_term(&mut self) -> Read<TermId> {
        let bindings = self.list("the bindings of `let`", |reader| {
            reader.lexer.open("a binding")?;
            let (token, id) = reader.name("a name")?;
            // Version 1 gives the sort too.
            let value = if reader.is_at_sort() {
                let sort = reader.sort()?;
                reader.term_of(sort, "the bound term")?
            } else {
                reader.term()?
            };
            reader.note_let_variable(id, value);
            reader.lexer.close("the binding")?;
            Ok((token, id, Atom::Local(value)))
        })?;
        let mark = self.scope.mark();
        self.scope.bind(bindings)?;
        let body = self.term()?;
        self.scope.unbind(mark);
        self.lexer.close("`let`, which has one body").and(Ok(body))
    }

    pub(super) fn quantified(&mut self, quantifier: Op, head: Token) -> Read<TermId> {
        if self.quantifier_nesting >= MAX_QUANTIFIER_NESTING {
            return past_limit(head.offset, "the nesting of quantifiers", MAX_QUANTIFIER_NESTING);
        }
        let names = self.sorted_names()?;
        let mut arguments = self.fresh_variables(&names);
        self.quantifier_nesting += 1;
        let body = self.with_bound(&names, &arguments, |reader| reader.term_of(Sort::Bool, "a quantifier's body"));
        self.quantifier_nesting -= 1;
        arguments.push(body?);
        self.lexer.close("the quantifier")?;
        if let [body] = arguments[..] { Ok(body) } else { self.apply_to(quantifier, head, &arguments) }
    }

    pub(super) fn match_term(&mut self, head: Token) -> Read<TermId> {
        let subject = self.term()?;
        let Sort::Datatype(datatype) = self.terms.sort(subject) else {
            return malformed(head.offset, "`match` needs a value of a datatype");
        };
        let mut cases = self.list("the cases of `match`", |reader| reader.case(subject))?;
        self.lexer.close("`match`")?;
        self.charge(self.terms[datatype].constructors.len(), head.offset)?;
        // Cases after the one that completes the match are never reached.
        let mut missing: FxHashSet<_> = self.terms[datatype].constructors.iter().copied().collect();
        let completes =
            |case: &(Option<ConstructorId>, _)| case.0.is_none_or(|it| missing.remove(&it) && missing.is_empty());
        let Some(last) = cases.iter().position(completes) else {
            return malformed(head.offset, "this `match` does not cover every constructor");
        };
        let mut result = cases[last].1;
        for (constructor, body) in cases.drain(..last).rev().filter_map(|(it, body)| Some((it?, body))) {
            let test = self.apply_to(Op::Is(constructor), head, &[subject])?;
            result = self.apply_to(Op::Ite, head, &[test, body, result])?;
        }
        Ok(result)
    }

    /// The constructor that one case matches, or `None` if it matches all, and its body.
    fn case(&mut self, subject: TermId) -> Read<(Option<ConstructorId>, TermId)> {
        self.lexer.open("a case")?;
        let has_fields = self.lexer.take(b'(');
        let (token, id) = self.name("a pattern")?;
        let mark = self.scope.mark();
        let constructor = match self.scope[id].head {
            Head::Declared(Op::Construct(it), _) => Some(self.constructor_in(self.terms.sort(subject), it)),
            _ if has_fields => return token.unexpected("a constructor"),
            _ => None,
        };
        let mut bindings = Vec::new();
        if let Some(constructor) = constructor {
            let names = if has_fields { self.until_close(|reader| reader.name("a name"))? } else { Vec::new() };
            let declared = &self.terms[constructor];
            if names.len() != declared.fields.len() || Sort::Datatype(declared.datatype) != self.terms.sort(subject) {
                return malformed(token.offset, format!("the pattern for {token} does not fit the matched value"));
            }
            for (at, (name, id)) in names.into_iter().enumerate().filter(|(_, (name, _))| !name.is_word("_")) {
                let field = self.apply_to(Op::Field(constructor, at as u32), token, &[subject])?;
                bindings.push((name, id, Atom::Local(field)));
            }
        } else {
            bindings.push((token, id, Atom::Local(subject)));
        }
        self.scope.bind(bindings)?;
        let body = self.term()?;
        self.scope.unbind(mark);
        self.lexer.close("the case").and(Ok((constructor, body)))
    }
}
