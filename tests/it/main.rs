//! The integration tests: one binary, since each costs a link, with one module a topic.

mod arithmetic;
mod c_api;
mod cases;
mod circuits;
mod command;
mod enumerators;
mod evaluator;
mod examples;
mod gate;
mod horn;
mod horn_random;
mod llm;
mod manual;
mod paper_policies;
mod portfolio;
mod selection;
mod selection_commands;
mod smt;
mod state;
mod support;
mod syntax;
mod syntax_random;
mod syntax_replies;
mod templates;
