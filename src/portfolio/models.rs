//! A selector's models: their six solvers each, their outages, and one step of one of them.

mod examples;
pub(super) mod settings;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub(super) use examples::{Examples, Keeping};
pub(super) use settings::ModelSettings;

use super::roster::{Engine, Roster};
use super::session::Session;
use super::{Level, Reason, Response, lock};
use crate::limits::Limits;
use crate::select::{Arm, Outcome};
use crate::solvers::Finding;
use crate::solvers::llm::{Conversation, Ending, Model, Purse, STYLES, Turn};

/// How long a model is left alone after an outage. It doubles while the outage lasts.
const FIRST_REST: Duration = Duration::from_secs(15);
const LONGEST_REST: Duration = Duration::from_secs(600);

/// A configured model, which its six solvers share.
pub(super) struct Service {
    name: String,
    model: Model,
    outage: Mutex<Option<Outage>>,
}

struct Outage {
    cause: String,
    since: Instant,
    rest: Duration,
}

/// What the models' steps on one query leave for its later steps.
#[derive(Default)]
pub(super) struct Consultations {
    /// What the whole query has left to spend, when the library drives.
    pub cost_left: Option<f64>,
    conversations: Vec<(String, Conversation)>,
    /// Set when an answer could not be checked for want of an SMT solver. No other is worth paying for.
    unverifiable: Option<Response>,
}

/// The names of a model's solvers, in the order of [`STYLES`].
pub(super) fn solver_names(model: &str) -> impl Iterator<Item = String> {
    (1..=STYLES.len()).map(move |number| format!("{model}-p{number}"))
}

impl Service {
    pub fn new(name: &str, model: Model) -> Arc<Service> {
        Arc::new(Service { name: name.to_owned(), model, outage: Mutex::new(None) })
    }

    /// The cause of an outage that is too recent for another try.
    fn resting(&self) -> Option<String> {
        let outage = lock(&self.outage);
        outage.as_ref().filter(|outage| outage.since.elapsed() < outage.rest).map(|outage| outage.cause.clone())
    }

    /// Notes an outage, and says whether it is a new one.
    fn go_down(&self, cause: &str) -> bool {
        let mut outage = lock(&self.outage);
        let rest = outage.as_ref().map_or(FIRST_REST, |earlier| LONGEST_REST.min(earlier.rest * 2));
        outage.replace(Outage { cause: cause.to_owned(), since: Instant::now(), rest }).is_none()
    }
}

impl Roster {
    /// Leaves out the models that are down, unless nothing else is left. Their steps then say why at once.
    pub fn skip_outages(&self, arms: &mut Vec<Arm>) {
        let is_up = |arm: &Arm| match &self.member(&arm.name).engine {
            Engine::Model(service, _) => service.resting().is_none(),
            _ => true,
        };
        if self.members.iter().any(|member| matches!(member.engine, Engine::Model(..))) && arms.iter().any(is_up) {
            arms.retain(is_up);
        }
    }
}

impl Session {
    /// Runs one step of `solver`, which asks `service` in the style with that index.
    pub(super) fn consult(
        &mut self,
        solver: &str,
        service: &Service,
        style: usize,
        cost: f64,
        slice: &Limits,
    ) -> Response {
        if let Some(response) = &self.consultations.unverifiable {
            return response.clone();
        }
        if let Some(cause) = service.resting() {
            return Response::new(Outcome::GaveUp, Reason::Outage, cause);
        }
        let earlier = &mut self.consultations.conversations;
        let mut conversation = match earlier.iter().position(|(name, _)| name == solver) {
            Some(at) => earlier.swap_remove(at).1,
            None => Conversation::new(STYLES[style], self.shared.nearest_examples(self.query.features())),
        };
        let mut purse = Purse::new(cost, self.consultations.cost_left.unwrap_or(cost));
        let ended = self.converse(&mut conversation, &service.model, &mut purse, slice);
        if conversation.has_heard() && !matches!(ended, Err(Ending::Outage(_))) && service.resting().is_none() {
            *lock(&service.outage) = None;
        }
        self.consultations.conversations.push((solver.to_owned(), conversation));
        let response = ended.unwrap_or_else(|ending| self.describe_ending(ending, service));
        Response { cost: purse.spent, ..response }
    }

    /// Terms are worked on within `search`, on the deep stack, and the model is called outside it.
    fn converse(
        &mut self,
        conversation: &mut Conversation,
        model: &Model,
        purse: &mut Purse,
        slice: &Limits,
    ) -> Result<Response, Ending> {
        loop {
            let mut next = None;
            let response = self.search(|job, smt| {
                match job
                    .with_context(smt, slice.clone(), |cx, problem| conversation.advance(cx, problem, model, purse))
                {
                    Ok(Turn::Answer(bodies)) => return Ok(Finding::Answer(bodies)),
                    Ok(Turn::Ask(messages)) => next = Some(Ok(messages)),
                    Err(ending) => next = Some(Err(ending)),
                }
                Ok(Finding::gave_up("no answer yet"))
            });
            let Some(messages) = next.transpose()? else { return Ok(response) };
            conversation.ask(model, &messages, purse, slice)?;
        }
    }

    fn describe_ending(&mut self, ending: Ending, service: &Service) -> Response {
        match ending {
            Ending::Stopped(stop) => Response::new(stop.into(), Reason::None, ""),
            Ending::OutOfCost => Response::new(Outcome::OutOfCost, Reason::None, "no further request fits"),
            Ending::GaveUp(cause) => Response::new(Outcome::GaveUp, Reason::None, cause),
            Ending::MissingSolver(cause) => {
                let response = Response::new(Outcome::GaveUp, Reason::MissingSolver, cause);
                self.consultations.unverifiable.insert(response).clone()
            }
            Ending::Outage(cause) => {
                if service.go_down(&cause) {
                    self.shared.log(Level::Warning, format_args!("model `{}` is unavailable: {cause}", service.name));
                }
                Response::new(Outcome::GaveUp, Reason::Outage, cause)
            }
        }
    }
}
