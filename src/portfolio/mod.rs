//! The safe Rust API: configure, plan, run, report, persist.
//!
//! ```
//! use cyanea::{Budget, Cancel, Config, Outcome, Query, Selector};
//!
//! let selector = Selector::new(Config::new().set("time", "30")?)?;
//! let query = Query::parse(
//!     "(set-logic LIA) (synth-fun f ((x Int)) Int) (constraint (= (f 1) 2)) (constraint (= (f 4) 8))",
//! )?;
//! let response = selector.solve(&query, Budget::default(), &Cancel::new())?;
//! assert_eq!(response.outcome, Outcome::Solved);
//! println!("{}", response.text);
//! # Ok::<(), cyanea::Error>(())
//! ```

mod config;
mod host;
mod models;
mod options;
mod plan;
mod pool;
mod query;
mod response;
mod roster;
mod selector;
mod session;
mod solve;
pub mod state;
mod verdict;

use std::any::Any;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use config::{Config, Level};
pub use host::{HostReply, HostRequest};
pub use options::{OPTIONS, OptionInfo};
pub use plan::{Plan, Step};
pub use query::{Query, Script};
pub use response::{Attempt, Definition, Reason, Response, outcome_name};
pub use selector::{Budget, Selector};
pub use verdict::{Status, Verdict};

use crate::error::{Error, ErrorKind};
use crate::select;

/// Locks even after a panic, so that the handle can still be used and freed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Error {
    pub(crate) fn from_panic(panic: &(dyn Any + Send)) -> Error {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Error::new(ErrorKind::Internal, format!("internal error: {}", cause.unwrap_or("a panic")))
    }
}

impl From<select::Error> for Error {
    fn from(error: select::Error) -> Error {
        match error {
            select::Error::Misuse(message) => Error::new(ErrorKind::Misuse, message),
            select::Error::PastLimit(message) => Error::new(ErrorKind::Limit, message),
            select::Error::BadState(message) => Error::new(ErrorKind::Malformed, message),
        }
    }
}

impl From<state::Error> for Error {
    fn from(error: state::Error) -> Error {
        match error {
            state::Error::Select(error) => error.into(),
            state::Error::Io(message) => Error::new(ErrorKind::Io, message),
        }
    }
}
