//! The HTTP transport, in OpenAI's shape and in Anthropic's. A key goes into one header, and comes out nowhere.

mod decode;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;

use super::chat::MOST_REPLY_BYTES;
use super::{Api, ModelReply, ModelRequest, ModelStatus, Transport};
use crate::limits::on_deep_stack;
use crate::sys::http::{Endpoint, Failure};

/// Servers quote the ends of a key that they refuse. A word that shares this many bytes with the key is hidden.
const TELLING_BYTES: usize = 8;
/// Only the start of a server's message is reported, so only that much is searched.
const LONGEST_MESSAGE: usize = 2000;

/// A model behind a server.
pub struct Remote {
    pub endpoint: Endpoint,
    pub model: Option<String>,
    pub temperature: Option<f64>,
    api: Api,
    key: String,
    /// Set once the server has refused `max_tokens`. That name comes first, since Ollama ignores the other.
    wants_completion_cap: AtomicBool,
}

impl Remote {
    pub fn new(url: &str, api: Api) -> Result<Remote, String> {
        let mut endpoint = Endpoint::new(url, if api == Api::Anthropic { "/messages" } else { "/chat/completions" })?;
        if api == Api::Anthropic {
            endpoint.add_header("anthropic-version", "2023-06-01");
        }
        let (key, wants_completion_cap) = (String::new(), AtomicBool::new(false));
        Ok(Remote { endpoint, model: None, temperature: None, api, key, wants_completion_cap })
    }

    /// It fails if a header cannot hold `key`.
    pub fn authenticate(&mut self, key: &str) -> Option<()> {
        self.key = key.to_owned();
        match self.api {
            Api::OpenAi => self.endpoint.add_header("authorization", &format!("Bearer {key}")),
            Api::Azure => self.endpoint.add_header("api-key", key),
            Api::Anthropic => self.endpoint.add_header("x-api-key", key),
        }
    }

    pub fn into_transport(self) -> Transport {
        // TLS and JSON need more stack than a host may have.
        Arc::new(move |request| on_deep_stack(|| self.hide_key(self.call(request))))
    }

    fn call(&self, request: &ModelRequest) -> ModelReply {
        let uses_completion_cap = self.wants_completion_cap.load(Relaxed);
        let mut body = json!({"messages": request.messages_json()});
        body[if uses_completion_cap { "max_completion_tokens" } else { "max_tokens" }] = request.max_output.into();
        self.model.iter().for_each(|model| body["model"] = model.as_str().into());
        self.temperature.iter().for_each(|&temperature| body["temperature"] = temperature.into());
        let response = match self.endpoint.post(&body.to_string(), MOST_REPLY_BYTES, request.limits) {
            Ok(response) => response,
            Err(failure) => return unanswered(failure, request),
        };
        if !uses_completion_cap && self.api != Api::Anthropic && decode::refuses_max_tokens(&response) {
            self.wants_completion_cap.store(true, Relaxed);
            return self.call(request);
        }
        decode::reply(&response, request.max_output)
    }

    fn hide_key(&self, mut reply: ModelReply) -> ModelReply {
        if self.key.is_empty() {
            return reply;
        }
        if matches!(reply.status, ModelStatus::Complete | ModelStatus::Truncated) {
            // A key as short as `x` is a placeholder for a server that wants none, and may well occur in an answer.
            if self.key.len() >= TELLING_BYTES {
                reply.text = reply.text.replace(&self.key, "[key]");
            }
            return reply;
        }
        let pieces = self.key.as_bytes().windows(TELLING_BYTES.min(self.key.len()));
        let pieces: Vec<&str> = pieces.filter_map(|piece| str::from_utf8(piece).ok()).collect();
        let hide = |word| if is_telling(word, &pieces) { "[key]" } else { word };
        let message = super::shorten(&reply.text, LONGEST_MESSAGE);
        ModelReply { text: message.split(' ').map(hide).collect::<Vec<_>>().join(" "), ..reply }
    }
}

fn is_telling(word: &str, pieces: &[&str]) -> bool {
    word.contains("***") || pieces.iter().any(|piece| word.contains(piece))
}

fn unanswered(Failure { cause, connected }: Failure, request: &ModelRequest) -> ModelReply {
    match (connected, request.limits.check()) {
        (false, _) => ModelReply::new(ModelStatus::Unavailable, format!("cannot reach the server: {cause}")),
        (true, Err(_)) => ModelReply::new(ModelStatus::Lost, cause),
        (true, Ok(())) => ModelReply::new(ModelStatus::Busy(None), format!("the server gave no response: {cause}")),
    }
}
