//! One call of a model within a budget: the output cap, retries, the charge, and what is learned of its context.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::chat::{MOST_REPLY_BYTES, estimate_input, estimate_tokens};
use super::{Ending, Message, ModelReply, ModelRequest, ModelStatus, Transport, shorten};
use crate::limits::{Limits, Stop};

/// The paper's price of an output token, in input tokens.
const OUTPUT_PRICE: u64 = 3;
/// A reply of fewer tokens could hardly hold a definition, so the request is not worth sending.
const LEAST_OUTPUT: u64 = 32;
/// Room for most replies. Older messages are dropped to leave this much.
const FAIR_OUTPUT: u64 = 512;
/// Some servers drop input silently past their context, and this is the smallest in common use.
const SMALLEST_CONTEXT: u64 = 4096;
/// Waits before each retry, unless the server names its own.
const BACKOFF: [Duration; 3] = [Duration::from_millis(250), Duration::from_millis(500), Duration::from_secs(1)];
/// The most, in percent, that estimates are scaled up. One absurd count must not price a model out for good.
const MOST_DENSITY: u64 = 1600;
const LONGEST_CAUSE: usize = 400;

/// A model, as all of a selector's queries and threads share it.
pub struct Model {
    transport: Transport,
    max_output: u64,
    timeout: Duration,
    /// In tokens. `u64::MAX` until the user or the server says otherwise.
    context: AtomicU64,
    /// The provider's last count of input tokens, in percent of our estimate, but at least 100.
    density: AtomicU64,
}

/// The cost that one step may spend, and has spent.
#[derive(Clone, Copy, Debug)]
pub struct Purse {
    step: f64,
    query: f64,
    pub spent: f64,
}

impl Purse {
    /// A step that is too small for even one request may draw on what its `query` has left, for that one request.
    pub fn new(step: f64, query: f64) -> Purse {
        Purse { step: step.min(query), query, spent: 0.0 }
    }

    fn left(&self) -> u64 {
        (self.step - self.spent) as u64
    }
}

/// What came of a call, short of the end of the step.
pub(super) enum Said {
    Text {
        text: String,
        truncated: bool,
    },
    /// The model's context is now known to be smaller.
    Overflow,
    Lost(String),
}

impl Model {
    /// `timeout` bounds each request.
    pub fn new(transport: Transport, max_output: u64, context: Option<u64>, timeout: Duration) -> Model {
        let context = AtomicU64::new(context.unwrap_or(u64::MAX));
        Model { transport, max_output, timeout, context, density: AtomicU64::new(100) }
    }

    pub(super) fn input_tokens(&self, messages: &[Message]) -> u64 {
        (estimate_input(messages) * self.density.load(Relaxed)).div_ceil(100)
    }

    /// The most input that leaves the context room for a fair reply.
    pub(super) fn room(&self) -> u64 {
        let context = self.context.load(Relaxed);
        context - self.fair_output().min(context / 4)
    }

    /// The input past which earlier repairs are not worth keeping.
    pub(super) fn room_for_history(&self, purse: &Purse) -> u64 {
        let is_known = self.context.load(Relaxed) != u64::MAX;
        let room = if is_known { self.room() } else { SMALLEST_CONTEXT - FAIR_OUTPUT };
        room.min(purse.left().saturating_sub(OUTPUT_PRICE * self.fair_output()))
    }

    fn fair_output(&self) -> u64 {
        FAIR_OUTPUT.min(self.max_output)
    }

    /// Sends `messages`, which fit the context, and again while the server is busy.
    pub(super) fn ask(&self, messages: &[Message], purse: &mut Purse, limits: &Limits) -> Result<Said, Ending> {
        let input = self.input_tokens(messages);
        if purse.spent == 0.0 {
            purse.step = purse.step.max(purse.query.min((input + OUTPUT_PRICE * self.fair_output()) as f64));
        }
        let mut backoff = BACKOFF.into_iter();
        loop {
            limits.check()?;
            let max_output = self.output_cap(input, purse).ok_or(Ending::OutOfCost)?;
            let reply = (self.transport)(&ModelRequest { messages, max_output, limits: &limits.slice(self.timeout) });
            purse.spent += charge(&reply, input, max_output);
            let cause = shorten(&reply.text, LONGEST_CAUSE).replace(char::is_control, " ");
            if matches!(reply.status, ModelStatus::Complete | ModelStatus::Truncated) {
                return Ok(self.receive(messages, reply));
            }
            // A failure that our own stop brought about says nothing of the server.
            limits.check()?;
            match reply.status {
                ModelStatus::Overflow(stated) => {
                    let tried = input + max_output;
                    self.context.fetch_min(stated.filter(|&it| it < tried).unwrap_or(tried / 3 * 2), Relaxed);
                    return Ok(Said::Overflow);
                }
                ModelStatus::Busy(asked) => match backoff.next().map(|wait| asked.unwrap_or(wait)) {
                    Some(wait) if wait < limits.remaining() => sleep(wait, limits)?,
                    _ => return Err(Ending::Outage(cause)),
                },
                ModelStatus::Lost => return Ok(Said::Lost(cause)),
                _ => return Err(Ending::Outage(cause)),
            }
        }
    }

    /// As many tokens as the settings, the context and the purse all allow, if the purse allows enough.
    fn output_cap(&self, input: u64, purse: &Purse) -> Option<u64> {
        let affordable = purse.left().saturating_sub(input) / OUTPUT_PRICE;
        let allowed = self.max_output.min(self.context.load(Relaxed).saturating_sub(input)).max(1);
        (affordable >= LEAST_OUTPUT.min(allowed)).then_some(allowed.min(affordable))
    }

    fn receive(&self, messages: &[Message], reply: ModelReply) -> Said {
        if let Some(counted) = reply.input_tokens {
            let density = counted.saturating_mul(100).div_ceil(estimate_input(messages));
            self.density.store(density.clamp(100, MOST_DENSITY), Relaxed);
        }
        if reply.text.len() > MOST_REPLY_BYTES {
            return Said::Lost(format!("the reply is longer than {MOST_REPLY_BYTES} bytes"));
        }
        Said::Text { truncated: reply.status == ModelStatus::Truncated, text: reply.text }
    }
}

/// The provider's counts where it gave them. A call that was lost is taken to have run to its cap.
fn charge(reply: &ModelReply, input: u64, max_output: u64) -> f64 {
    let (input, output) = match reply.status {
        ModelStatus::Complete if reply.text.len() <= MOST_REPLY_BYTES => {
            (input, estimate_tokens(&reply.text).min(max_output))
        }
        ModelStatus::Complete | ModelStatus::Truncated | ModelStatus::Lost => (input, max_output),
        ModelStatus::Overflow(_) | ModelStatus::Busy(_) | ModelStatus::Unavailable => (0, 0),
    };
    reply.input_tokens.unwrap_or(input) as f64 + OUTPUT_PRICE as f64 * reply.output_tokens.unwrap_or(output) as f64
}

fn sleep(time: Duration, limits: &Limits) -> Result<(), Stop> {
    const TURN: Duration = Duration::from_millis(4);
    let wait = limits.slice(time);
    while wait.check().is_ok() {
        std::thread::sleep(wait.remaining().min(TURN));
    }
    limits.check()
}
