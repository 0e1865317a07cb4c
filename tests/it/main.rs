//! The integration tests: one binary, since each costs a link, with one module a topic.

mod c_api;
mod cases;
mod circuits;
mod command;
mod llm;
mod manual;
mod paper_policies;
mod portfolio;
mod selection;
mod selection_commands;
mod state;
mod support;
mod syntax;
mod syntax_random;
mod syntax_replies;
