//! Reads a provider's response: its text, its usage, or what kind of failure it is.
//!
//! The shapes do not overlap, and servers mix them, so one reader takes them all.

use std::time::Duration;

use serde_json::Value;

use crate::solvers::llm::{ModelReply, ModelStatus};
use crate::sys::http::Response;

/// A body with more brackets and commas is no reply, and would take too long to parse when a stop is due.
const MOST_VALUES: usize = 30_000;
/// What servers say, in lower case, when a request is too long for the context.
const OVERFLOW_SIGNS: [&str; 5] = [
    "context_length_exceeded",
    "maximum context length",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "exceed_context_size_error",
];
/// What comes just before the size of the context in those errors.
const CONTEXT_SIZE_LEADS: [&str; 4] = ["\"n_ctx\":", "maximum context length is ", " tokens > ", "tokens allowed ("];
/// What tells a 429 that waiting will not mend.
const QUOTA_SIGNS: [&str; 2] = ["insufficient_quota", "enforced_spend_limit_reached"];
/// The status that an error inside a 200 stands for, by its type or code, where it has no number.
const STATUS_SIGNS: [(&str, u64); 5] = [
    ("authentication_error", 401),
    ("invalid_api_key", 401),
    ("permission_error", 403),
    ("not_found", 404),
    ("invalid_request_error", 400),
];

pub(super) fn refuses_max_tokens(response: &Response) -> bool {
    let text = String::from_utf8_lossy(response.body.as_deref().unwrap_or_default());
    let is_unsupported = text.contains("unsupported_parameter") || text.contains("Unsupported parameter");
    response.status == 400 && is_unsupported && text.contains("max_tokens")
}

pub(super) fn reply(response: &Response, max_output: u64) -> ModelReply {
    let bytes = response.body.as_deref().unwrap_or_default();
    let values = bytes.iter().filter(|byte| matches!(byte, b'{' | b'[' | b',')).count();
    let parsed: Value =
        if values <= MOST_VALUES { serde_json::from_slice(bytes).unwrap_or_default() } else { Value::Null };
    // Gemini wraps its errors in an array.
    let body = parsed.get(0).unwrap_or(&parsed);
    let error = [&body["error"], &body["choices"][0]["error"]].into_iter().find(|error| !error.is_null());
    let reply = match (error, &response.body) {
        (Some(error), _) => failure(response, error),
        _ if !(200..300).contains(&response.status) => failure(response, body),
        (None, Err(cause)) => return ModelReply::new(ModelStatus::Lost, format!("the reply broke off: {cause}")),
        (None, Ok(_)) => completion(body).unwrap_or_else(|| ModelReply {
            // No more can have been generated than was sent.
            output_tokens: Some(max_output.min(bytes.len() as u64)),
            ..ModelReply::new(ModelStatus::Lost, "the reply is not a chat completion")
        }),
    };
    let (input_tokens, output_tokens) = usage(&body["usage"]);
    ModelReply { input_tokens, output_tokens: output_tokens.or(reply.output_tokens), ..reply }
}

fn completion(body: &Value) -> Option<ModelReply> {
    let choice = &body["choices"][0];
    let (message, end) = match &choice["message"] {
        message @ Value::Object(_) => (message, &choice["finish_reason"]),
        _ if body["content"].is_array() || body["stop_reason"].is_string() => (body, &body["stop_reason"]),
        _ => return None,
    };
    let blocks = |kind: &str| -> String {
        let blocks = message["content"].as_array().into_iter().flatten().filter(|block| block["type"] == kind);
        blocks.filter_map(|block| block[kind].as_str()).collect()
    };
    let field = |names: [&str; 2]| names.into_iter().find_map(|name| message[name].as_str()).map(str::to_owned);
    let said = field(["content", "refusal"]).unwrap_or_else(|| blocks("text"));
    let thought = field(["reasoning", "reasoning_content"]).unwrap_or_else(|| blocks("thinking"));
    let text = if thought.is_empty() { said } else { format!("<think>{thought}</think>{said}") };
    let is_cut = matches!(end.as_str(), Some("length" | "max_tokens" | "model_context_window_exceeded"));
    Some(ModelReply::new(if is_cut { ModelStatus::Truncated } else { ModelStatus::Complete }, text))
}

/// Input and output tokens. No request has no input, so a server that says so is not counting.
fn usage(usage: &Value) -> (Option<u64>, Option<u64>) {
    let count = |name: &str| usage[name].as_f64().filter(|&count| count >= 0.0).map(|count| count as u64);
    let anthropic = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"].map(count);
    let input = count("prompt_tokens").or(anthropic.into_iter().flatten().reduce(u64::saturating_add));
    // Gemini counts thinking only in the total.
    let beyond_input = count("total_tokens").zip(input).map(|(total, input)| total.saturating_sub(input));
    let output = count("completion_tokens").or(count("output_tokens")).max(beyond_input);
    if input == Some(0) { (None, output.filter(|&count| count > 0)) } else { (input, output) }
}

fn failure(response: &Response, error: &Value) -> ModelReply {
    let whole = error.to_string().to_lowercase();
    let says = |signs: &[&str]| signs.iter().any(|sign| whole.contains(sign));
    let status = match response.status {
        200..300 => {
            let named = STATUS_SIGNS.iter().find(|(sign, _)| whole.contains(sign)).map(|&(_, status)| status);
            error["code"].as_u64().filter(|code| (400..600).contains(code)).or(named).unwrap_or(500)
        }
        status => status.into(),
    };
    let is_transient = match response.header("x-should-retry") {
        Some(verdict @ ("true" | "false")) => verdict == "true",
        _ => matches!(status, 408 | 409 | 429 | 500..),
    };
    let (kind, summary) = match status {
        300..=399 => (ModelStatus::Unavailable, "the server redirects, and redirects are not followed"),
        _ if status == 402 || says(&QUOTA_SIGNS) => (ModelStatus::Unavailable, "the quota is used up"),
        _ if status == 413 || says(&OVERFLOW_SIGNS) => (ModelStatus::Overflow(context_size(&whole)), "it is too long"),
        _ if is_transient => {
            (ModelStatus::Busy(response.retry_after().or_else(|| retry_delay(error))), "the server is busy or failing")
        }
        401 | 403 => (ModelStatus::Unavailable, "the key was refused"),
        _ => (ModelStatus::Unavailable, "the request was refused"),
    };
    let message = error["message"].as_str().or(error.as_str()).map_or(String::new(), |message| format!(": {message}"));
    ModelReply::new(kind, format!("{summary} (HTTP {status}){message}"))
}

fn context_size(error: &str) -> Option<u64> {
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    CONTEXT_SIZE_LEADS.iter().find_map(|lead| number(error.split_once(lead)?.1)).filter(|&size| size > 0)
}

/// Gemini's `"retryDelay": "7s"`.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}
