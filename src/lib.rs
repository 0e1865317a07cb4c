//! Answers program synthesis (SyGuS) queries, and learns online which solver to try and for how long.
//!
//! The API is what this page re-exports; [`portfolio`] has an example. The other modules are its layers, each of which
//! uses only those before it: [`limits`], [`term`], [`syntax`], [`eval`], [`sys`], [`smt`], [`verify`], [`search`],
//! [`solvers`], [`select`], [`portfolio`].

pub mod error;
pub mod eval;
pub mod ffi;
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

pub use error::{Error, ErrorKind};
pub use limits::Cancel;
pub use portfolio::{
    Attempt, Budget, Config, Definition, HostReply, HostRequest, Level, Plan, Query, Reason, Response, Script,
    Selector, Status, Step, Verdict,
};
pub use select::{Observation, Outcome};
pub use solvers::llm::{Message, ModelReply, ModelRequest, ModelStatus, Role};

/// Runs the manual's Rust.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;
