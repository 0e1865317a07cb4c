//! What passes between a conversation and a transport, and how many tokens that is likely to be.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::limits::Limits;

/// Far more than any output cap yields, and little enough to parse within the time that a stop may take.
pub(super) const MOST_REPLY_BYTES: usize = 1 << 20;

/// What a chat template adds to each message, and to the whole, such as a default system prompt.
const TOKENS_PER_MESSAGE: u64 = 8;
const TOKENS_PER_REQUEST: u64 = 32;

/// Makes one call of a model, on the caller's thread.
pub type Transport = Arc<dyn Fn(&ModelRequest) -> ModelReply + Send + Sync>;

/// The shape of a server's requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Api {
    #[default]
    OpenAi,
    /// OpenAI's shape, with the key in another header.
    Azure,
    Anthropic,
}

impl FromStr for Api {
    type Err = String;

    fn from_str(word: &str) -> Result<Api, String> {
        match word {
            "openai" => Ok(Api::OpenAi),
            "azure" => Ok(Api::Azure),
            "anthropic" => Ok(Api::Anthropic),
            _ => Err(format!("expected openai, azure or anthropic, but found `{word}`")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub role: Role,
    pub text: String,
}

/// One call of a model.
pub struct ModelRequest<'a> {
    /// They alternate, and the first and the last are the user's. None is empty.
    pub messages: &'a [Message],
    /// The most tokens that the reply may take, reasoning included. The cost limit holds only if this does.
    pub max_output: u64,
    /// The library cannot interrupt a callback, so it must keep to these itself.
    pub limits: &'a Limits,
}

impl ModelRequest<'_> {
    /// `[{"role": "user", "content": "..."}, ...]`, which both the OpenAI and the Anthropic API take.
    pub fn messages_json(&self) -> Value {
        let role = |message: &Message| if message.role == Role::User { "user" } else { "assistant" };
        self.messages.iter().map(|message| json!({"role": role(message), "content": message.text})).collect()
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelStatus {
    Complete,
    /// The reply was cut off at the output cap.
    Truncated,
    /// The request is too long for the model's context, whose size in tokens the server may have stated.
    Overflow(Option<u64>),
    /// A failure that is worth another try, after the wait that the server may have asked for.
    Busy(Option<Duration>),
    /// A failure that another try would not mend: a refused key, an empty quota, a dead server.
    Unavailable,
    /// The request was sent, but no readable reply came of it. It has probably been billed.
    Lost,
}

#[derive(Clone, Debug)]
pub struct ModelReply {
    pub status: ModelStatus,
    /// What the model wrote, with any thinking in `<think>` tags. For a failure, its cause.
    pub text: String,
    /// The provider's count. Where it is `None`, it is estimated.
    pub input_tokens: Option<u64>,
    /// Likewise, with reasoning included.
    pub output_tokens: Option<u64>,
}

impl ModelReply {
    pub fn new(status: ModelStatus, text: impl Into<String>) -> ModelReply {
        ModelReply { status, text: text.into(), input_tokens: None, output_tokens: None }
    }
}

/// A count that errs high for common tokenisers: a token for four letters, and one for any other byte but a space.
pub(super) fn estimate_tokens(text: &str) -> u64 {
    let (mut tokens, mut letters) = (0, 0);
    for byte in text.bytes() {
        letters = if byte.is_ascii_alphabetic() { letters + 1 } else { 0_u64 };
        tokens += u64::from(if letters > 0 { letters % 4 == 1 } else { byte != b' ' });
    }
    tokens
}

pub(super) fn estimate_input(messages: &[Message]) -> u64 {
    TOKENS_PER_REQUEST + messages.iter().map(|message| TOKENS_PER_MESSAGE + estimate_tokens(&message.text)).sum::<u64>()
}
