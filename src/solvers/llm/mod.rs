//! The paper's LLM solvers: a model, asked in one of six styles, and told what is wrong until its answer passes.
//!
//! A reply is data. Only the definitions that are parsed from it go further, and they go through the gate.

mod chat;
mod conversation;
mod examples;
mod extract;
mod judge;
mod model;
mod prompt;
#[cfg(feature = "http")]
pub mod remote;
mod statement;
mod words;

pub use chat::{Api, Message, ModelReply, ModelRequest, ModelStatus, Role, Transport};
pub use conversation::{Conversation, Ending, Turn};
pub use examples::{SHOTS, Solved};
pub use model::{Model, Purse};
pub use prompt::{STYLES, Style};

/// At most `most` characters of `text`.
fn shorten(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{} ...", &text[..end]))
}
