//! Reads a term: literals, names, and the heads of applications.

use std::sync::Arc;

use super::scope::{Atom, Form, Head, NameId, Reach};
use super::{Reader, Source};
use crate::syntax::lexer::{Kind, Read, Token, checked_width, malformed, unsupported};
use crate::syntax::operators::{indexed_operator, is_unsupported};
use crate::term::{Op, Sort, Spellings, TermId, Value};

impl<'a> Reader<'a> {
    pub(super) fn term(&mut self) -> Read<TermId> {
        let token = self.lexer.token()?;
        match token.kind {
            Kind::Open => self.nested(token.offset, Self::compound),
            Kind::Symbol | Kind::Quoted => self.atom(token),
            Kind::Number | Kind::String => self.literal(token),
            _ => token.unexpected("a term"),
        }
    }

    /// A term that must have `sort`. `what` names it in the error.
    pub(super) fn term_of(&mut self, sort: Sort, what: &str) -> Read<TermId> {
        let offset = self.lexer.here();
        let term = self.term()?;
        let term = self.coerced(term, sort);
        if self.terms.sort(term) == sort {
            return Ok(term);
        }
        let (wanted, found) = (self.show([sort]), self.show([self.terms.sort(term)]));
        malformed(offset, format!("{what} must have sort {wanted}, but has sort {found}"))
    }

    /// Notes how the problem spells something. An answer's spellings do not count.
    pub(super) fn note(&mut self, spelling: impl FnOnce(&mut Spellings)) {
        if self.source == Source::Problem {
            spelling(&mut self.terms.symbols.spellings);
        }
    }

    fn literal(&mut self, token: Token) -> Read<TermId> {
        let value = token.value()?;
        let sort = match value {
            Value::Bits(width, _) | Value::WideBits(width, _) => {
                self.note(|own| if token.text[1] == b'x' { own.hexadecimal = true } else { own.binary = true });
                Sort::BitVec(width)
            }
            Value::String(_) => Sort::String,
            _ => {
                self.note(|own| own.signed_numerals |= token.text[0] == b'-');
                if let Value::Int(_) = value { Sort::Int } else { Sort::Real }
            }
        };
        Ok(self.terms.constant(value, sort))
    }

    fn atom(&mut self, token: Token) -> Read<TermId> {
        let id = self.scope.intern(token)?;
        match self.scope[id].atom {
            Some(Atom::Local(term)) => Ok(term),
            Some(Atom::Universal(variable)) => self.reaches(Reach::Universal, token).and(Ok(variable)),
            Some(Atom::Nonterminal(index)) => Ok(self.hole(index)),
            None if matches!(self.scope[id].head, Head::Builtin(Op::And | Op::Or)) => token.unexpected("a term"),
            None => self.call(token, id, self.arguments.len()),
        }
    }

    /// Notes that the term being read depends on `token`, which a grammar may not.
    pub(super) fn reaches(&mut self, reach: Reach, token: Token) -> Read<()> {
        self.reach = self.reach.max(reach);
        match reach {
            Reach::Universal if self.grammar.is_some() => {
                malformed(token.offset, format!("a grammar may not depend on a universal variable, as {token} does"))
            }
            Reach::Synthesised if self.grammar.is_some() => {
                unsupported(token.offset, format_args!("a grammar that calls a function to synthesise ({token})"))
            }
            _ => Ok(()),
        }
    }

    /// What follows a `(`.
    fn compound(&mut self) -> Read<TermId> {
        let head = self.lexer.token()?;
        if head.kind == Kind::Open {
            return self.application_of_compound();
        } else if !head.is_symbol() {
            return head.unexpected("a function");
        }
        let id = self.scope.intern(head)?;
        match self.scope[id].form.filter(|_| head.kind == Kind::Symbol) {
            Some(Form::Let) => self.let_term(),
            Some(Form::Forall) => self.quantified(Op::Forall, head),
            Some(Form::Exists) => self.quantified(Op::Exists, head),
            Some(Form::Match) => self.match_term(head),
            Some(Form::Annotation) => self.annotated(),
            Some(Form::Qualified) => self.qualified(false),
            Some(Form::Indexed) => self.indexed_constant(),
            None if self.scope[id].head == Head::Unknown => self.application_of_unknown(head, id),
            None => {
                let base = self.operands()?;
                self.call(head, id, base)
            }
        }
    }

    /// Reads terms up to `)` onto the stack of arguments, and gives the place of the first.
    #[inline]
    pub(super) fn operands(&mut self) -> Read<usize> {
        let base = self.arguments.len();
        while !self.lexer.take(b')') {
            let argument = self.term()?;
            self.arguments.push(argument);
        }
        Ok(base)
    }

    /// Applies the function named `id` to the arguments from `base` on.
    #[inline]
    fn call(&mut self, head: Token, id: NameId, base: usize) -> Read<TermId> {
        match self.scope[id].head {
            Head::Builtin(op) => self.apply_builtin(op, head, base),
            Head::Declared(op, reach) => {
                self.reaches(reach, head)?;
                self.apply_declared(op, head, base)
            }
            Head::Respelled(op) => {
                let name = self.scope[id].name.clone();
                self.note(|own| own.operators.push((op, name)));
                self.scope[id].head = Head::Builtin(op);
                self.apply_builtin(op, head, base)
            }
            Head::Truth(truth) if base == self.arguments.len() => Ok(self.terms.bool(truth)),
            Head::Truth(_) => malformed(head.offset, format!("{head} takes no arguments")),
            Head::Tuple => {
                self.note(|own| own.old_tuples |= head.text == b"mkTuple");
                let sorts = self.arguments[base..].iter().map(|&argument| self.terms.sort(argument)).collect();
                let tuple = self.tuple(sorts, head.offset)?;
                self.apply(Op::Construct(self.terms[tuple].constructors[0]), head, base)
            }
            Head::Total(op) => self.apply_total(op, head, base),
            Head::Helper(index) => self.inline(index, head, base),
            Head::Unknown => unknown("symbol", head),
        }
    }

    fn application_of_unknown(&mut self, head: Token, id: NameId) -> Read<TermId> {
        if let Some(hole) = self.nested_class(head)? {
            return Ok(hole);
        }
        let constructor = head.text.strip_prefix(b"is-").and_then(|name| self.scope.find(name));
        match constructor.map(|id| self.scope[id].head) {
            Some(Head::Declared(Op::Construct(constructor), _)) => {
                self.scope[id].head = Head::Declared(Op::Is(constructor), Reach::Closed);
                let base = self.operands()?;
                self.call(head, id, base)
            }
            _ if self.scope[id].atom.is_some() => malformed(head.offset, format!("{head} is not a function")),
            _ => unknown("function", head),
        }
    }

    /// `((_ ...) arguments)` or `((as ...) arguments)`, after both `(`.
    fn application_of_compound(&mut self) -> Read<TermId> {
        let word = self.lexer.token()?;
        if word.is_word("as") {
            return self.qualified(true);
        } else if !word.is_word("_") {
            return if word.is_word("lambda") { unknown("function", word) } else { word.unexpected("`_` or `as`") };
        }
        let name = self.lexer.symbol("an indexed operator")?;
        if name.text == b"is" {
            let constructor = self.constructor()?;
            self.lexer.close("the tester")?;
            let base = self.operands()?;
            return self.apply_declared(Op::Is(constructor), name, base);
        } else if is_unsupported(name.as_str()?) {
            return unknown("operator", name);
        }
        let indices = self.until_close(|reader| reader.lexer.index())?;
        let base = self.operands()?;
        let op = match (name.as_str()?, &indices[..]) {
            (spelling @ ("tuple.select" | "tupSel"), &[index]) => {
                self.note(|own| own.old_tuples |= spelling == "tupSel");
                self.tuple_field(index, name, base)?
            }
            (spelling, _) => self.indexed_operator(spelling, &indices, name)?,
        };
        self.apply(op, name, base)
    }

    fn indexed_operator(&mut self, spelling: &str, indices: &[u32], name: Token) -> Read<Op> {
        let Some(op) = indexed_operator(spelling, indices) else {
            return malformed(name.offset, format!("there is no operator {name} with {} indices", indices.len()));
        };
        if let Op::IntToBv(_) = op {
            self.note(|own| {
                if own.operators.iter().all(|it| it.0 != Op::IntToBv(0)) {
                    own.operators.push((Op::IntToBv(0), spelling.into()));
                }
            });
        }
        Ok(op)
    }

    /// `(_ bv5 8)` or `(_ char #x41)`, after the `_`.
    fn indexed_constant(&mut self) -> Read<TermId> {
        let name = self.lexer.symbol("an indexed constant")?;
        let (value, sort) = match name.text {
            [b'b', b'v', digits @ ..] if digits.first().is_some_and(u8::is_ascii_digit) => {
                let width = checked_width(self.lexer.index()?.into(), name.offset)?;
                self.note(|own| own.indexed_bits = true);
                (Value::bit_vector(width, name.natural(digits, 10)?), Sort::BitVec(width))
            }
            b"char" => {
                let code = self.lexer.token()?;
                match code.value() {
                    Ok(Value::Bits(_, code @ ..0x30000)) => (Value::String(Arc::new([code as u32])), Sort::String),
                    _ => return code.unexpected("a code point in hexadecimal"),
                }
            }
            _ => return unknown("indexed constant", name),
        };
        self.lexer.close("the constant")?;
        Ok(self.terms.constant(value, sort))
    }

    /// `(as name Sort)` after the `as`, and then its arguments if it `is_applied`.
    fn qualified(&mut self, is_applied: bool) -> Read<TermId> {
        let (name, id) = self.name("a name")?;
        let sort = self.sort()?;
        self.lexer.close("`as`")?;
        let base = if is_applied { self.operands()? } else { self.arguments.len() };
        let term = match (self.scope[id].head, name.text, sort) {
            _ if !is_applied && self.scope[id].atom.is_some() => self.atom(name)?,
            (Head::Declared(Op::Construct(constructor), _), _, _) => {
                self.apply(Op::Construct(self.constructor_in(sort, constructor)), name, base)?
            }
            (_, b"const", _) if is_applied => self.apply(Op::ConstArray(sort), name, base)?,
            (_, b"seq.empty", Sort::Seq(_)) if !is_applied => self.terms.constant(Value::Seq(Arc::new([])), sort),
            _ => self.call(name, id, base)?,
        };
        if self.terms.sort(term) != sort {
            return malformed(name.offset, format!("{name} does not have sort {}", self.show([sort])));
        }
        Ok(term)
    }

    /// `(! term :attribute ...)`, after the `!`. Attributes do not change a term's meaning.
    fn annotated(&mut self) -> Read<TermId> {
        let term = self.term()?;
        if self.lexer.peek() != Some(b':') {
            return self.lexer.token()?.unexpected("an attribute");
        }
        self.lexer.skip_rest().and(Ok(term))
    }
}

/// The error for a name with no meaning, which may be one from a theory that is not supported.
pub(super) fn unknown<T>(what: &str, name: Token) -> Read<T> {
    if is_unsupported(name.as_str()?) {
        unsupported(name.offset, name)
    } else {
        malformed(name.offset, format!("unknown {what} {name}"))
    }
}
