//! Answers program synthesis (SyGuS) queries, and learns online which solver to try and for how long.
pub mod error;
pub mod eval;
pub mod limits;
pub mod portfolio;
pub mod search;
pub mod select;
pub mod smt;
pub mod solvers;
pub mod syntax;
pub mod sys;
pub mod term;
pub mod verify;
