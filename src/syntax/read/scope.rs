//! What each name means. One lookup finds all of a name's meanings: as a variable, a function and a sort.

use std::hash::Hasher;
use std::ops::{Index, IndexMut};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::syntax::lexer::{Read, Token, malformed};
use crate::syntax::operators::{operator, sequence_operator, standard_name};
use crate::term::{DatatypeId, Name, Op, TermId, TermMap};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NameId(u32);

/// What a symbol depends on, which decides whether a grammar may use it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Closed,
    Synthesised,
    Universal,
}

/// What a name means on its own, with no arguments.
#[derive(Clone, Copy)]
pub enum Atom {
    Local(TermId),
    Universal(TermId),
    Nonterminal(usize),
}

/// What a name means at the head of an application.
#[derive(Clone, Copy, PartialEq)]
pub enum Head {
    Unknown,
    Builtin(Op),
    /// An operator under a name that answers should use too.
    Respelled(Op),
    /// cvc5's division that gives zero for a zero divisor.
    Total(Op),
    Truth(bool),
    Tuple,
    Declared(Op, Reach),
    /// A definition in an answer, by its index in [`Scope::helpers`].
    Helper(usize),
}

/// The reserved words that begin a term.
#[derive(Clone, Copy)]
pub enum Form {
    Let,
    Forall,
    Exists,
    Match,
    Annotation,
    Qualified,
    Indexed,
}

pub struct Entry {
    pub name: Name,
    pub atom: Option<Atom>,
    pub head: Head,
    pub form: Option<Form>,
    /// An index into the arena's named sorts.
    pub sort: Option<usize>,
    /// The variable that the last `define-fun` with a parameter of this name used.
    pub parameter: Option<TermId>,
    /// The last group of bindings that had this name.
    group: u64,
}

#[derive(Default)]
pub struct Scope {
    entries: Vec<Entry>,
    table: HashTable<NameId>,
    /// The meanings that bindings hide.
    hidden: Vec<(NameId, Option<Atom>)>,
    /// How many groups of names have been bound.
    pub(super) groups: u64,
    /// The parameters and the body of each.
    pub(super) helpers: Vec<(Vec<TermId>, TermId)>,
    /// The steps that expansions have taken or will take. See [`super::Reader::charge`].
    pub(super) work: usize,
    /// The steps that one expansion of each large body takes.
    pub(super) weights: TermMap<usize>,
    /// Integer terms that have been read as reals.
    pub(super) reals: TermMap<TermId>,
    /// Instances of parametric datatypes that have no constructors yet.
    pub(super) unfilled: Vec<DatatypeId>,
    pub(super) copied_members: usize,
    pub(super) is_declaring_datatypes: bool,
    /// Whether the text is in the form with `declare-rel`, `rule` and `query`.
    pub(super) has_relations: bool,
}

fn hash(name: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(name);
    hasher.finish()
}

impl Scope {
    #[inline]
    pub(super) fn find(&self, name: &[u8]) -> Option<NameId> {
        self.table.find(hash(name), |&id| self[id].name.as_bytes() == name).copied()
    }

    #[inline]
    pub(super) fn intern(&mut self, token: Token) -> Read<NameId> {
        match self.find(token.text) {
            Some(id) => Ok(id),
            None if token.text.contains(&0) => malformed(token.offset, "a symbol may not hold a NUL character"),
            None => Ok(self.add(token.as_str()?)),
        }
    }

    pub(super) fn entry(&mut self, name: &str) -> NameId {
        self.find(name.as_bytes()).unwrap_or_else(|| self.add(name))
    }

    fn add(&mut self, name: &str) -> NameId {
        /// Most problems have fewer, and growing the table hashes each name again.
        const USUAL_NAMES: usize = 100;
        if self.entries.is_empty() {
            (self.entries, self.table) = (Vec::with_capacity(USUAL_NAMES), HashTable::with_capacity(USUAL_NAMES));
        }
        let id = NameId(self.entries.len() as u32);
        let (head, form) = (builtin(name), form(name));
        self.entries.push(Entry { name: name.into(), atom: None, head, form, sort: None, parameter: None, group: 0 });
        self.table.insert_unique(hash(name.as_bytes()), id, |id| hash(self.entries[id.0 as usize].name.as_bytes()));
        id
    }

    /// The present bindings, for [`Scope::unbind`].
    pub(super) fn mark(&self) -> usize {
        self.hidden.len()
    }

    /// Binds names side by side, as one `let` or one list of parameters does.
    pub(super) fn bind<'a>(&mut self, bindings: impl IntoIterator<Item = (Token<'a>, NameId, Atom)>) -> Read<()> {
        self.groups += 1;
        for (token, id, atom) in bindings {
            let entry = &mut self.entries[id.0 as usize];
            if std::mem::replace(&mut entry.group, self.groups) == self.groups {
                return malformed(token.offset, format!("{token} is bound twice in one list"));
            }
            self.hidden.push((id, entry.atom.replace(atom)));
        }
        Ok(())
    }

    pub(super) fn unbind(&mut self, mark: usize) {
        for (id, atom) in self.hidden.drain(mark..).rev() {
            self.entries[id.0 as usize].atom = atom;
        }
    }
}

impl Index<NameId> for Scope {
    type Output = Entry;

    fn index(&self, id: NameId) -> &Entry {
        &self.entries[id.0 as usize]
    }
}

impl IndexMut<NameId> for Scope {
    fn index_mut(&mut self, id: NameId) -> &mut Entry {
        &mut self.entries[id.0 as usize]
    }
}

fn builtin(name: &str) -> Head {
    match (operator(name), name) {
        (Some(op), _) if standard_name(op) == Some(name) => Head::Builtin(op),
        (Some(op), _) => Head::Respelled(op),
        (_, "true" | "false") => Head::Truth(name == "true"),
        (_, "tuple" | "mkTuple" | "tuple.unit") => Head::Tuple,
        (_, "div_total") => Head::Total(Op::Div),
        (_, "mod_total") => Head::Total(Op::Mod),
        (_, "/_total") => Head::Total(Op::RealDiv),
        _ => sequence_operator(name).map_or(Head::Unknown, Head::Builtin),
    }
}

fn form(name: &str) -> Option<Form> {
    Some(match name {
        "let" => Form::Let,
        "forall" => Form::Forall,
        "exists" => Form::Exists,
        "match" => Form::Match,
        "!" => Form::Annotation,
        "as" => Form::Qualified,
        "_" => Form::Indexed,
        _ => return None,
    })
}
