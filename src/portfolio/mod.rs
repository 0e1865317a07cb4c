//! The safe Rust API: configure, plan, run, report, persist.

pub mod state;
