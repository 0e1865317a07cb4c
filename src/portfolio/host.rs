//! What passes between the library and a solver callback of the host's.

use std::sync::Arc;

use super::Query;
use crate::limits::Cancel;
use crate::select::Outcome;

pub(super) type HostSolver = Arc<dyn Fn(&HostRequest) -> HostReply + Send + Sync>;

/// One step for a solver callback. Each is a fresh start.
pub struct HostRequest<'a> {
    pub query: &'a Query,
    /// The library cannot interrupt a callback, so it must keep to this time and watch `cancel` itself.
    pub seconds: f64,
    pub cost: f64,
    pub cancel: &'a Cancel,
}

/// How a callback's step ended.
///
/// On a problem, a solution is verified, and `Infeasible` counts as giving up, since it comes with no proof. On a
/// query that is only features there is nothing to check, and the reply stands.
#[derive(Clone, Debug)]
pub struct HostReply {
    pub outcome: Outcome,
    /// For a solution, its `define-fun`s. Otherwise the cause, if any, for the trace.
    pub text: String,
    pub cost: f64,
}

impl HostReply {
    pub fn new(outcome: Outcome, text: impl Into<String>) -> HostReply {
        HostReply { outcome, text: text.into(), cost: 0.0 }
    }
}
