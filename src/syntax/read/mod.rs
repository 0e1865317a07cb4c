//! Reads commands, sorts and terms in one pass, from tokens straight into the arena, checking sorts as it goes.

mod answer;
mod application;
mod binders;
mod commands;
mod datatypes;
mod grammar;
mod horn;
mod scope;
mod sorts;
mod terms;

pub use answer::{parse_answer, parse_child_answer};
pub(super) use commands::Effect;
pub(super) use scope::Scope;

use super::lexer::{Lexer, Read, Token, past_limit};
use super::{Naming, Printer};
use crate::limits::MAX_DEPTH;
use crate::term::{Sort, TermId, Terms};
use scope::{NameId, Reach};

/// A `let` nests the text without deepening the term, so text may nest deeper than terms.
pub(super) const MAX_NESTING: u32 = 2 * MAX_DEPTH;

/// The terms that expanding definitions may add, beyond one for each byte of text.
pub(super) const EXPANSION_TERMS: usize = 1 << 20;

/// The steps of expansion that are allowed for each term that is.
const WORK_PER_TERM: usize = 16;

/// What the text is, which decides a few points of the language.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Problem,
    Answer { has_grammar: bool },
}

pub(super) struct Reader<'a> {
    pub lexer: Lexer<'a>,
    terms: &'a mut Terms,
    scope: &'a mut Scope,
    source: Source,
    most_terms: usize,
    /// The arguments of the applications that are open.
    arguments: Vec<TermId>,
    nesting: u32,
    quantifier_nesting: u32,
    /// The furthest reach of any symbol read since this was reset.
    reach: Reach,
    /// The grammar being read.
    grammar: Option<grammar::Draft>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a [u8], terms: &'a mut Terms, scope: &'a mut Scope, most_terms: usize) -> Reader<'a> {
        Reader {
            lexer: Lexer::new(text),
            terms,
            scope,
            source: Source::Problem,
            most_terms,
            arguments: Vec::new(),
            nesting: 0,
            quantifier_nesting: 0,
            reach: Reach::Closed,
            grammar: None,
        }
    }

    /// Reads the rest of a list, one `item` after another, and its `)`.
    fn until_close<T>(&mut self, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.lexer.take(b')') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn list<T>(&mut self, what: &str, item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        self.lexer.open(what)?;
        self.until_close(item)
    }

    /// Runs `inside` one level deeper.
    #[inline]
    fn nested<T>(&mut self, offset: usize, inside: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.nesting >= MAX_NESTING {
            return past_limit(offset, "the nesting of this text", MAX_NESTING);
        }
        self.nesting += 1;
        let result = inside(self);
        self.nesting -= 1;
        result
    }

    fn name(&mut self, what: &str) -> Read<(Token<'a>, NameId)> {
        let token = self.lexer.symbol(what)?;
        Ok((token, self.scope.intern(token)?))
    }

    /// Sorts as a message shows them.
    fn show(&self, sorts: impl IntoIterator<Item = Sort>) -> String {
        /// More would bury the cause.
        const MOST_SHOWN: usize = 12;
        let printer = Printer::new(self.terms, Naming::User);
        let mut out = String::new();
        for (at, sort) in sorts.into_iter().enumerate().take(MOST_SHOWN + 1) {
            out.push_str(if at == 0 { "" } else { ", " });
            if at < MOST_SHOWN { printer.sort(sort, &mut out) } else { out.push_str("...") }
        }
        if out.is_empty() { "none".into() } else { out }
    }

    /// Counts work that is not paid for by the text's length. Without a bound, short texts could take hours.
    fn charge(&mut self, work: usize, offset: usize) -> Read<()> {
        self.scope.work = self.scope.work.saturating_add(work);
        let most = self.most_terms.saturating_mul(WORK_PER_TERM);
        if self.scope.work <= most {
            Ok(())
        } else {
            past_limit(offset, "the work of expansion", format!("{most} steps"))
        }
    }

    /// Charges for one substitution into `body`.
    fn charge_copy(&mut self, body: TermId, offset: usize) -> Read<()> {
        /// Up to this size, a body is charged as a tree, which saves a walk.
        const SMALL_BODY: u32 = 4096;
        let terms = &*self.terms;
        let edges = || terms.postorder(&[body]).into_iter().map(|term| terms.arguments(term).len()).sum();
        let work = match terms.size(body) {
            size @ ..=SMALL_BODY => size as usize,
            _ => *self.scope.weights.entry(body).or_insert_with(edges),
        };
        self.charge(work, offset)
    }

    /// `term` with its definitions expanded, if that keeps within the limits.
    fn lowered(&mut self, term: TermId, offset: usize) -> Read<TermId> {
        match self.terms.lower_within(term, self.most_terms) {
            Some(lowered) => within_depth(self.terms, lowered, offset),
            None => too_many_terms(offset, self.most_terms),
        }
    }
}

pub(super) fn too_many_terms<T>(offset: usize, most_terms: usize) -> Read<T> {
    past_limit(offset, "the expansion of definitions", format!("{most_terms} terms"))
}

#[inline]
pub(super) fn within_depth(terms: &Terms, term: TermId, offset: usize) -> Read<TermId> {
    if terms.depth(term) <= MAX_DEPTH {
        Ok(term)
    } else {
        past_limit(offset, "the depth of an expanded term", MAX_DEPTH)
    }
}
