//! Sorts, operators, values, the hash-consed arena of terms, grammars and the problem.

mod arena;
mod build;
mod default_grammar;
mod grammar;
mod linear;
mod lower;
mod op;
mod problem;
mod shape;
mod symbols;
mod typing;
mod value;
mod walk;

pub use arena::{Has, TermId, TermMap, TermSet, Terms};
pub use grammar::{Grammar, Nonterminal, Rule};
pub use linear::{Comparison, Linear, Relation};
pub use op::Op;
pub use problem::{Dialect, Problem};
pub use shape::{Example, Shape};
pub use symbols::*;
pub use typing::MAX_WIDTH;
pub use value::{ArrayValue, Rational, Value};
