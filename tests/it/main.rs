//! The integration tests: one binary, since each costs a link, with one module a topic.

mod cases;
mod circuits;
mod support;
